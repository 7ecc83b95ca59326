"""Distributed data parallel training that also suits several optimisers taking turns."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.strategies import DDPStrategy
from torch import Tensor, distributed, nn


class AlternatingDDPStrategy(DDPStrategy):
    """Lightning's DDP, for one or many nodes, with the same arguments.

    Under automatic optimisation it is the stock strategy. Under manual optimisation the model is not wrapped:
    `DistributedDataParallel` expects every parameter in every backward pass, and even when told otherwise it sends
    all of them each time. Here each `optimizer.step()` first averages the gradients of that optimiser alone. So a
    step may run any number of forward and backward passes, and accumulation sends nothing until it steps.
    """

    def configure_ddp(self) -> None:
        module = self.lightning_module
        assert module is not None
        if module.automatic_optimization:
            if getattr(module, "has_unused_parameters", False):
                self._ddp_kwargs.setdefault("find_unused_parameters", True)
            super().configure_ddp()
        else:
            _collective(chain(module.parameters(), module.buffers()), _from_first)

    def training_step(self, *args: Any, **kwargs: Any) -> Any:
        if self.lightning_module is not None and not self.lightning_module.automatic_optimization:
            broadcast_buffers(self.lightning_module)  # as the wrapper does before each forward pass
        return super().training_step(*args, **kwargs)

    def optimizer_step(
        self,
        optimizer: torch.optim.Optimizer,
        closure: Callable[[], Any],
        model: LightningModule | nn.Module | None = None,
        **kwargs: Any,
    ) -> Any:
        if self.lightning_module is None or self.lightning_module.automatic_optimization:
            return super().optimizer_step(optimizer, closure, model, **kwargs)

        def closure_then_average() -> Any:
            result = closure()
            average_gradients(p for group in optimizer.param_groups for p in group["params"])
            return result

        return super().optimizer_step(optimizer, closure_then_average, model, **kwargs)


def average_gradients(parameters: Iterable[Tensor]) -> None:
    """Average gradients over the processes. A parameter that no process used keeps None, as with one process."""
    trained = [parameter for parameter in parameters if parameter.requires_grad]
    if not trained:
        return
    used = [parameter.grad is not None for parameter in trained]
    gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in trained]
    users = gradients[0].new_ones(len(used)) if all(used) else gradients[0].new_tensor(used)
    _collective([*gradients, users], _mean)
    if not all(used):
        for parameter, gradient, share in zip(trained, gradients, users.tolist(), strict=True):
            parameter.grad = gradient if share else None


def broadcast_buffers(module: LightningModule) -> None:
    """Give every process the first one's buffers, such as batch statistics."""
    if module.trainer.world_size > 1:
        _collective(module.buffers(), _from_first)


def _mean(flat: Tensor) -> None:
    distributed.all_reduce(flat.div_(distributed.get_world_size()))


def _from_first(flat: Tensor) -> None:
    distributed.broadcast(flat, src=0)


@torch.no_grad()
def _collective(tensors: Iterable[Tensor], operation: Callable[[Tensor], None]) -> None:
    """Apply an in-place collective to many tensors, with one message for each dtype."""
    groups = defaultdict(list)
    for tensor in tensors:
        groups[tensor.dtype, tensor.device].append(tensor)
    for group in groups.values():
        flat = torch.cat([tensor.reshape(-1) for tensor in group])
        operation(flat)
        pieces = flat.split([tensor.numel() for tensor in group])
        torch._foreach_copy_(group, [piece.view(tensor.shape) for piece, tensor in zip(pieces, group, strict=True)])
