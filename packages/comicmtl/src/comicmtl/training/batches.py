"""A batch is a mapping of groups, each with `image` and whatever labels it has."""

from torch import Tensor

from ..losses.base import Batch


def pixels(group: Batch) -> Tensor:
    """A group's uint8 (B, H, W, 3) `image` as RGB (B, 3, H, W) in [0, 1]."""
    return group["image"].permute(0, 3, 1, 2) / 255
