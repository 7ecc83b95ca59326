"""The paper's equations 1 to 5.

The paper does not say how its norms are scaled. Here none grows with the size of the page or the batch, so that the
weights 10, 100, 5 and 1 mean the same at every scale.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from .._core.gan_losses import generator_loss
from .._core.shift_min import coarse_to_fine_loss
from ..models.proposals import GRIDS, anchor_proposals
from ..models.retargeter import STRIDE

MARGIN = 10
"""How far templates must reach beyond the page: an 11x11 window at half size."""


def screentone_loss(page: Tensor, templates: Tensor, labels: Tensor, literal: bool = False) -> Tensor:
    """Equation 1: each region's distance from its tone at the best shift, summed, over the root of the pixel count.

    Args:
        page: (B, 1, H, W) in 0..1.
        templates: (B, R, 1, H + 2 * MARGIN, W + 2 * MARGIN) in 0..1, each region's tone.
        labels: (B, H, W), each pixel's region, or -1 for none.
        literal: Take twice the half-size offset as it is, as the paper does; see `coarse_to_fine_loss`.
    """
    total = coarse_to_fine_loss(page, templates, labels, radius=MARGIN // 2, literal=literal).loss
    return total / (len(page) * labels[0].numel() ** 0.5)


def screenvae_map_loss(tones: Tensor, target: Tensor) -> Tensor:
    """Equation 2, as a mean square: the result's ScreenVAE map against the true one, both (B, 4, H, W)."""
    return F.mse_loss(tones, target)


def attention_loss(attention: Tensor, target: Tensor | None = None) -> Tensor:
    """Equation 4 if there is a `target`, and else equation 3, which only asks for 0 or 1. Both are (B, L, h, w).

    The norm is a root mean square over each map, summed over the L maps.
    """
    error = (attention - 0.5).abs() - 0.5 if target is None else attention - target
    return (error.square().mean((2, 3)) + 1e-8).sqrt().sum(1).mean()


def adversarial_loss(logits: Tensor) -> Tensor:
    """The generator's side of equation 5, in its non-saturating form, from the discriminator's logits (B, 1, h, w).

    A 512 px page has 256 of them, and equation 1 is divided by 512, so their sum comes to half their mean. A quarter
    of that is used at every size: with more, the discriminator wins and the tones turn to noise.
    """
    return generator_loss(logits) / 8


def attention_target(source: Tensor, resized: Tensor, grids: Sequence[int] = GRIDS) -> Tensor:
    """Where each proposal brings the right region: (B, L, h / 4, w / 4) in 0..1.

    `source` (B, H, W) and `resized` (B, h, w) number the regions alike, and are negative on lines and bare paper.
    Their sides divide by 4. A feature's value is the share of its pixels of tone that a proposal gets right.
    """
    source, resized = (F.pixel_unshuffle(labels[:, None], STRIDE) for labels in (source, resized))
    brought, resized = anchor_proposals(source, resized.shape[2:], grids, empty=-1), resized[:, None]
    right = ((brought == resized) & (resized >= 0)).sum(2)
    return right / torch.clamp((resized >= 0).sum(2), min=1)
