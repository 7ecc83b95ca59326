"""The decomposition's loss."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ..models.decomposer import Layers


def layer_losses(predicted: Layers, target: Layers) -> dict[str, Tensor]:
    """Weighted terms to sum. `predicted` holds logits and `target` values in 0..1, each (B, 1, H, W).

    A layer counts most where it shows in the resized page.
    """
    logits = Layers(*(layer.float() for layer in predicted))
    coverage, tone = logits.coverage.sigmoid(), target.coverage
    hidden = (1 - tone) * (4 * torch.maximum(coverage.detach(), tone)).clamp(0.02, 1)
    seam_weight = 0.3 + 0.7 * tone + 2 * target.seam
    return {
        "coverage": F.binary_cross_entropy_with_logits(logits.coverage, tone) + 2 * (coverage - tone).abs().mean(),
        "cover": 2 * (hidden * (logits.cover.sigmoid() - target.cover).abs()).mean(),
        "grey": 5 * ((tone + 0.02) * (logits.grey.sigmoid() - target.grey).abs()).mean(),
        "seam": F.binary_cross_entropy_with_logits(logits.seam, target.seam, seam_weight),
        "noise": 0.3 * F.binary_cross_entropy_with_logits(logits.noise, target.noise, tone + 0.02),
    }
