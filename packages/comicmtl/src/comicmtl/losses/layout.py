"""The loss of `LayoutDecoder`."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional as F

from ..models.decoders import LAYOUT_MAPS
from .base import Batch, TaskLoss


class LayoutLoss(TaskLoss):
    """Cross-entropy and Dice on each map, and the overlap of each pixel's box with that of its panel."""

    needs = ("panels", "boxes", "text", "lettering")

    def forward(self, prediction: Tensor, batch: Batch) -> Tensor:
        """`prediction` is (B, 9, h, w). The batch has `panels`, `text` and `lettering` (B, h, w), and `boxes`."""
        logits, truth = prediction[:, : len(LAYOUT_MAPS)], layout_maps(batch)
        probability = logits.sigmoid()
        dice = 1 - (2 * (probability * truth).sum((0, 2, 3)) + 50) / ((probability + truth).sum((0, 2, 3)) + 50)
        # Where two panels or two balloons touch, a few pixels of edge decide whether they come apart.
        surrounded = -F.max_pool2d(-F.max_pool2d(truth[:, 0:3:2], 3, 1, 1), 5, 1, 2)
        stress = torch.ones_like(truth)
        stress[:, 1:4:2] += truth[:, 1:4:2] * surrounded * torch.arange(1, 8, 6, device=truth.device)[:, None, None]
        maps = 5 * F.binary_cross_entropy_with_logits(logits, truth, stress) + dice[:4].sum() / 2 + dice[4] / 10

        panels = batch["panels"][:, 2::4, 2::4].flatten(1).long()
        found = prediction[:, len(LAYOUT_MAPS) :, 2::4, 2::4].flatten(2).transpose(1, 2)
        wanted = batch["boxes"].gather(1, panels[..., None].expand(-1, -1, 4))
        shared = _area(found[..., :2].maximum(wanted[..., :2]), found[..., 2:].minimum(wanted[..., 2:]))
        area = _area(wanted[..., :2], wanted[..., 2:])
        overlap = (shared + 1) / (_area(found[..., :2], found[..., 2:]) + area - shared + 1)
        # A small panel matters as much as a large one, but has fewer pixels.
        weights = (panels > 0) * (area + 100) ** -0.5
        return maps - (overlap.log() * weights).sum() / weights.sum().clamp_min(1e-9)


def layout_maps(batch: Batch) -> Tensor:
    """The true `LAYOUT_MAPS`, (B, 5, h, w) of 0 and 1. An edge is a pixel beside one of another value."""
    regions = torch.stack([batch["panels"], batch["text"]], 1).float()
    edges = F.max_pool2d(regions, 3, 1, 1) != -F.max_pool2d(-regions, 3, 1, 1)
    inside = regions > 0
    return torch.stack([inside[:, 0], edges[:, 0], inside[:, 1], edges[:, 1], batch["lettering"] > 0], 1).float()


def _area(low: Tensor, high: Tensor) -> Tensor:
    width, height = (high - low).clamp_min(0).unbind(-1)
    return width * height
