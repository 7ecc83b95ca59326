"""A depth loss for labels that are right about order and only roughly right about distance."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional as F

from ..classes import ANY_STUFF
from .base import Batch, TaskLoss, at_size_of, labels_at


class RankingLoss(TaskLoss):
    """Compares pairs of pixels of one panel. It is least when the prediction is log inverse depth plus any shift.

    Departure from the paper's rotate loss, which needs dense true depth: a large error in the size of a step between
    two layers costs little here, and a wrong sign costs much.

    Args:
        weight: the task's share of the total loss.
        sharpness: the slope that turns a difference in log depth into the odds of "nearer".
        shifts: how many offsets, short and long, pair up the pixels.
    """

    needs = ("nearness",)

    def __init__(self, weight: float = 1.0, sharpness: float = 5.0, shifts: int = 24) -> None:
        super().__init__(weight)
        self.sharpness = sharpness
        # A sunflower spiral covers all directions and distances evenly.
        steps = torch.arange(shifts)
        radius = 0.015 * (0.75 / 0.015) ** ((steps + 0.5) / shifts) ** 0.6
        offsets = radius * torch.stack([(2.39996 * steps).sin(), (2.39996 * steps).cos()])
        self.register_buffer("offsets", offsets, persistent=False)

    def forward(self, prediction: Tensor, batch: Batch) -> Tensor:
        """`prediction` is (B, 1, h, w); `batch["nearness"]` is (B, H, W) log inverse depth, NaN where unknown.

        With `batch["panels"]`, only pixels of one panel are paired. With `batch["classes"]`, two pixels of unnamed
        background are not, since their depth is a guess.
        """
        truth = batch["nearness"]
        panels, classes = (
            labels_at(batch[name], truth) if name in batch else torch.zeros_like(truth)
            for name in ("panels", "classes")
        )
        first, second = self._pairs(torch.stack([truth, panels, (classes == ANY_STUFF).float()], 1))
        near, far = self._pairs(at_size_of(prediction, truth))
        wanted, found = first[:, 0] - second[:, 0], (near - far)[:, 0]
        valid = wanted.isfinite() & (first[:, 1] == second[:, 1]) & (first[:, 2] * second[:, 2] == 0)
        wanted = torch.where(valid, wanted, 0)
        odds = (self.sharpness * wanted).sigmoid()
        order = F.binary_cross_entropy_with_logits(self.sharpness * found, odds, reduction="none")
        order = order - F.binary_cross_entropy_with_logits(self.sharpness * wanted, odds, reduction="none")
        return ((order + 0.2 * (found - wanted).abs()) * valid).sum() / valid.sum().clamp_min(1)

    def _pairs(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """(B, C, 1, H, W) pixels and their (B, C, shifts, H, W) partners, wrapping round the edges."""
        height, width = maps.shape[-2:]
        down, across = (self.get_buffer("offsets") * min(height, width)).round().long()
        rows = (torch.arange(height, device=maps.device) + down[:, None]) % height
        columns = (torch.arange(width, device=maps.device) + across[:, None]) % width
        partners = maps.flatten(2).index_select(2, (rows[:, :, None] * width + columns[:, None]).flatten())
        return maps[:, :, None], partners.unflatten(2, (-1, height, width))
