"""Scores of predicted depth."""

from typing import Any

import torch
from torch import Tensor

from .base import MeanOverImages, require_same_shape


class DepthRMSE(MeanOverImages):
    """Root mean squared error over each image's valid pixels, averaged over the images that have any.

    Args:
        align: First fit each prediction to its target by a least-squares scale and shift, for relative depth.
            Otherwise both are taken in the same unit, such as metres.
    """

    higher_is_better = False

    def __init__(self, align: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.align = align

    def update(self, preds: Tensor, target: Tensor, valid: Tensor) -> None:
        """All three are (B, H, W) or (B, 1, H, W). Pixels that are not `valid` may hold anything."""
        preds, target, valid = (t.squeeze(1) if t.ndim == 4 else t for t in (preds, target, valid))
        require_same_shape(3, "(B, H, W)", preds, target, valid)
        valid = valid.flatten(1).bool()
        pixels = valid.sum(1, keepdim=True)

        def mean(values: Tensor) -> Tensor:
            return values.where(valid, 0).sum(1, keepdim=True) / pixels.clamp_min(1)

        preds, target = preds.flatten(1).float(), target.flatten(1).float()
        if self.align:
            preds, target = preds - mean(preds), target - mean(target)
            variance = mean(preds * preds)
            preds = preds * torch.where(variance == 0, 0, mean(preds * target) / variance)
        self.add(mean((preds - target).square()).sqrt(), counted=pixels > 0)


class OrdinalAccuracy(MeanOverImages):
    """The share of point pairs of different rank that are put in the right order, averaged over images.

    A predicted tie is wrong. An image whose points all share one rank is left out.
    """

    higher_is_better = True

    def update(self, nearness: Tensor, ranks: Tensor) -> None:
        """One image's points.

        Args:
            nearness: (N,) predictions, where larger is nearer.
            ranks: (N,) true ranks, where lower is nearer.
        """
        require_same_shape(1, "(N,)", nearness, ranks)
        in_front = ranks.unsqueeze(1) < ranks
        agreed = in_front & (nearness.unsqueeze(1) > nearness)
        self.add(agreed.sum() / in_front.sum(), counted=in_front.any())
