"""Scores that forgive a screentone its phase: each region of the reference is first shifted to fit the result."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..shift_min import shift_min_loss, shifted
from .base import require_same_shape, unit_range
from .pictures import LPIPS, PSNR, SSIM, PictureMetric


@torch.no_grad()
def align_regions(
    preds: Tensor, target: Tensor, labels: Tensor, templates: Tensor | None = None, radius: int = 5
) -> Tensor:
    """The best-matched ground truth of the manga paper's section 5.2, as (B, C, H, W) in 0..1.

    Args:
        preds: (B, C, H, W), uint8 or in 0..1.
        target: The same. Its pixels stay as they are where no region is labelled, as on lines.
        labels: (B, H, W) regions 0..R-1; negative where there is none.
        templates: (B, R, C, H + 2r, W + 2r), each region's tone laid over the whole page and a margin r, the
            search radius. Without them `target` itself is shifted, which drags its lines into the regions, so
            that a perfect result with another phase scores less than perfectly.
        radius: The search radius when there are no `templates`.
    """
    require_same_shape(4, "(B, C, H, W)", preds, target)
    preds, target = unit_range(preds), unit_range(target)
    if templates is None:
        padded = F.pad(target, (radius,) * 4, mode="replicate")
        templates = padded.unsqueeze(1).expand(-1, max(0, int(labels.max())) + 1, -1, -1, -1)
    else:
        templates = unit_range(templates)
    return shifted(templates, labels, shift_min_loss(preds, templates, labels).offsets, target)


class _Aligned(PictureMetric):
    def __init__(self, radius: int = 5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.radius = radius

    def update(self, preds: Tensor, target: Tensor, labels: Tensor, templates: Tensor | None = None) -> None:  # type: ignore[override]
        """The arguments are those of `align_regions`."""
        super().update(preds, align_regions(preds, target, labels, templates, self.radius))


class AlignedPSNR(_Aligned, PSNR):
    """`PSNR` against `align_regions`."""


class AlignedSSIM(_Aligned, SSIM):
    """`SSIM` against `align_regions`."""


class AlignedLPIPS(_Aligned, LPIPS):
    """`LPIPS` against `align_regions`."""
