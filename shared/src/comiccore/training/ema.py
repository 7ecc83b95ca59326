"""An exponential moving average of a network's weights."""

import copy

import torch
from torch import Tensor, nn

from ..weights.frozen import is_frozen_pretrained


def averaged_copy(network: nn.Module) -> nn.Module:
    """A copy to hold the average. Frozen pretrained parts are shared, not copied."""
    shared = {id(part): part for part in network.modules() if is_frozen_pretrained(part)}
    return copy.deepcopy(network, shared).requires_grad_(False).eval()


@torch.no_grad()
def update_average(average: nn.Module, network: nn.Module, decay: float, step: int) -> None:
    """Move `average` towards `network` after optimiser step `step`. The decay ramps up, to forget the random start."""
    weights = zip(average.parameters(), network.parameters(), strict=True)
    blended: list[tuple[Tensor, Tensor]] = [(kept, live) for kept, live in weights if kept is not live]
    copied: list[tuple[Tensor, Tensor]] = []
    for (name, kept), live in zip(average.named_buffers(), network.buffers(), strict=True):
        if kept is not live:
            # Batch statistics belong with their weights; counters and power-iteration vectors do not blend.
            (blended if name.endswith(("running_mean", "running_var")) else copied).append((kept, live))
    if blended:
        targets, sources = zip(*blended, strict=True)
        torch._foreach_lerp_(targets, sources, 1 - min(decay, step / (9 + step)))
    if copied:
        targets, sources = zip(*copied, strict=True)
        torch._foreach_copy_(targets, sources)
