"""Muon (Jordan et al., 2024) for matrices and kernels, Adam, and a rule for tables, as one optimiser.

`torch.optim.Muon` takes neither convolution kernels nor a second kind of parameter.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .._core.hardware import compute_dtype
from .._core.training.newton_schulz import newton_schulz


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring each singular value of ``(n, rows, columns)`` near 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-20)
    x = x.bfloat16() if compute_dtype(x.device) == torch.bfloat16 else x
    return newton_schulz(x)


def split_matrices(network: nn.Module) -> tuple[list[Tensor], list[Tensor]]:
    """The parameters that suit Muon, and the rest: vectors, and the layers that read or write colours."""
    parts: dict[bool, list[Tensor]] = {True: [], False: []}
    for parameter in network.parameters():
        parts[parameter.ndim > 1 and min(parameter.shape[:2]) > 3].append(parameter)
    return parts[True], parts[False]


class Muon(torch.optim.Optimizer):
    """Each parameter group names its ``"rule"``: `muon`, `adam` (the default) or `rows`. Weight decay is decoupled.

    Muon's step is scaled to the usual size of Adam's, so the two share a learning rate. `rows` is for a table of which
    a batch meets few rows: each of those moves by the learning rate, as a root mean square, and nothing is remembered.
    """

    def __init__(self, groups: list[dict[str, Any]], lr: float, betas: tuple[float, float]) -> None:
        super().__init__(groups, {"lr": lr, "betas": betas, "weight_decay": 0.0, "rule": "adam"})

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            if not (weights := [weight for weight in group["params"] if weight.grad is not None]):
                continue
            if group["rule"] == "rows":
                for table in weights:
                    lengths = table.grad.norm(dim=1, keepdim=True).clamp_min_(1e-20)
                    table.addcdiv_(table.grad, lengths, value=-group["lr"] * table.shape[1] ** 0.5)
                continue
            for weight in weights:
                if not (state := self.state[weight]):
                    state.update(count=0, mean=torch.zeros_like(weight))
                    if group["rule"] == "adam":
                        state["square"] = torch.zeros_like(weight)
                state["count"] += 1
            gradients, means = [w.grad for w in weights], [self.state[w]["mean"] for w in weights]
            torch._foreach_lerp_(means, gradients, 1 - group["betas"][0])
            if group["weight_decay"]:
                torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            with torch.autocast(weights[0].device.type, enabled=False):
                (self._muon if group["rule"] == "muon" else self._adam)(group, weights, gradients, means)
        return loss

    def _muon(self, group: dict[str, Any], weights: list[Tensor], gradients: list[Tensor], means: list[Tensor]) -> None:
        alike = defaultdict(list)
        for weight, ahead in zip(weights, torch._foreach_lerp(gradients, means, group["betas"][0]), strict=True):
            alike[weight.shape].append((weight, ahead))
        for members in alike.values():
            updates = orthogonalise(torch.stack([ahead.flatten(1) for _, ahead in members]))
            for (weight, _), update in zip(members, updates, strict=True):
                weight.add_(update.reshape(weight.shape), alpha=-group["lr"] * 0.2 * max(update.shape) ** 0.5)

    def _adam(self, group: dict[str, Any], weights: list[Tensor], gradients: list[Tensor], means: list[Tensor]) -> None:
        (first, second), count = group["betas"], self.state[weights[0]]["count"]
        squares = [self.state[weight]["square"] for weight in weights]
        torch._foreach_mul_(squares, second)
        torch._foreach_addcmul_(squares, gradients, gradients, 1 - second)
        spreads = torch._foreach_sqrt(squares)
        torch._foreach_add_(spreads, 1e-10)
        torch._foreach_addcdiv_(weights, means, spreads, -group["lr"] * (1 - second**count) ** 0.5 / (1 - first**count))
