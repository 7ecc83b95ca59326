"""What the metrics share: the mean over images, and the form of a picture."""

from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from ..errors import InputError


class MeanOverImages(Metric):
    """Each image counts once, so the result does not depend on batches or processes."""

    full_state_update = False
    is_differentiable = False
    total: Tensor
    images: Tensor

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.add_state("total", torch.tensor(0.0), dist_reduce_fx="sum")
        self.add_state("images", torch.tensor(0), dist_reduce_fx="sum")

    def add(self, scores: Tensor, counted: Tensor | None = None) -> None:
        """Add (B,) scores, or only those that are `counted`."""
        self.total = self.total + (scores if counted is None else scores.where(counted, 0)).sum().to(self.total)
        self.images = self.images + (scores.numel() if counted is None else counted.sum().to(self.images))

    def compute(self) -> Tensor:
        if self.images == 0:
            raise InputError(f"{type(self).__name__} was given no image with anything to score")
        return self.total / self.images


def unit_range(pictures: Tensor) -> Tensor:
    """uint8 in 0..255, or floats in 0..1, as fp32 in 0..1. Ringing is clipped; plainly another range is refused."""
    if pictures.dtype == torch.uint8:
        return pictures / 255
    if not pictures.is_floating_point():
        raise InputError(f"pictures must be uint8 or floating point, not {pictures.dtype}")
    low, high = (float(bound) for bound in pictures.detach().aminmax()) if pictures.numel() else (0, 0)
    if not -0.5 <= low <= high <= 1.5:
        raise InputError(f"floating-point pictures must lie in 0..1, but these span {low:.3g}..{high:.3g}")
    return pictures.float() if low >= 0 and high <= 1 else pictures.float().clamp(0, 1)


def require_same_shape(ndim: int, layout: str, *tensors: Tensor) -> None:
    """Broadcasting would give a wrong score without a word."""
    if any(tensor.ndim != ndim or tensor.shape != tensors[0].shape for tensor in tensors):
        shapes = " and ".join(str(tuple(tensor.shape)) for tensor in tensors)
        raise InputError(f"expected tensors of one shape {layout}, not {shapes}")
