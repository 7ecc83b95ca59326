"""The paper's depth loss, which despite its name rotates nothing."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional as F

from .._core.shift_min import shift_min_loss
from .base import Batch, TaskLoss, at_size_of


class RotateLoss(TaskLoss):
    """Masked L1 of inverse depth, least over the nine shifts of at most a pixel, image by image."""

    needs = ("nearness",)

    def forward(self, prediction: Tensor, batch: Batch) -> Tensor:
        """`prediction` (B, 1, h, w) and `batch["nearness"]` (B, H, W), NaN where unknown, are log inverse depth."""
        truth, known = inverse_depth(batch["nearness"])
        moving = F.pad(at_size_of(prediction, truth).exp(), (1, 1, 1, 1), mode="replicate")
        return shift_min_loss(truth, moving[:, None], torch.where(known[:, 0], 0, -1), 1, reduction="mean").loss


def inverse_depth(nearness: Tensor) -> tuple[Tensor, Tensor]:
    """Inverse depth (B, 1, H, W), 1 at each image's nearest point and 0 where unknown; and where it is known."""
    known = nearness.isfinite()[:, None]
    nearness = nearness[:, None].where(known, -1e4)
    return (nearness - nearness.amax((2, 3), keepdim=True)).exp() * known, known
