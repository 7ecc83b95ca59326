"""The terms of DUNIT's loss that are neither adversarial nor a plain L1."""

from __future__ import annotations

import torch
from torch import Tensor

from ..models.detector import Detections


def style_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL divergence of (B, style) normal distributions from the standard one, averaged over the batch."""
    return (mean.square() + log_variance.exp() - 1 - log_variance).sum(1).mean() / 2


def instance_consistency(found: Detections, boxes: Tensor) -> Tensor:
    """Mean L1 between the corners of each instance (B, K, 4; all zero if unused) and of its detection in `found`.

    Its detection is the nearest one, sure ones first, as in DETR's own matching.
    """
    distances = (boxes[:, :, None] - found.boxes[:, None]).abs().sum(-1)
    nearest = (5 * distances - found.scores[:, None]).argmin(2, keepdim=True)
    used = torch.any(boxes != 0, -1)
    return (distances.gather(2, nearest)[..., 0] * used).sum() / used.sum().clamp_min(1)
