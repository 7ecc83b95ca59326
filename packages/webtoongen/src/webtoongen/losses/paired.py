"""The default recipe's losses."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ..models.painter import Gaussian


def divergence(q: Gaussian, p: Gaussian | None = None) -> Tensor:
    """KL(q || p) in nats, summed over the latent and averaged over the batch. None is the standard normal."""
    if p is not None:
        q = Gaussian((q.mean - p.mean) * (-p.log_spread).exp(), q.log_spread - p.log_spread)
    return ((q.mean**2 + (2 * q.log_spread).exp() - 1) / 2 - q.log_spread).sum(1).mean()


def edge_loss(drawn: Tensor, real: Tensor) -> Tensor:
    """L1 between the differences of neighbouring pixels, which blur does not satisfy."""
    error = drawn - real
    return error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()


def magnitude(features: Tensor) -> Tensor:
    """The mean of non-negative ``features``, as a constant."""
    return features.detach().mean(dtype=torch.float32) + 1e-6


def relative_l1(drawn: Sequence[Tensor], real: Sequence[Tensor], sizes: Sequence[Tensor]) -> Tensor:
    """The mean over feature maps of their L1 distance, each in units of its own size."""
    with torch.autocast(drawn[0].device.type, enabled=False):  # autocast would copy every map to float32
        terms = [F.l1_loss(a, b).float() / size for a, b, size in zip(drawn, real, sizes, strict=True)]
    return torch.stack(terms).mean()


def steady_push(maps: Sequence[Tensor], gradients: Sequence[Tensor], sizes: Sequence[Tensor]) -> Tensor:
    """A loss whose gradient on each map points along ``gradients``, and is as long as that of `relative_l1`.

    The critic then sets the direction alone. However sure of itself it grows, it cannot drown the paired losses.
    """
    terms = []
    for features, gradient, size in zip(maps, gradients, sizes, strict=True):
        spread = torch.linalg.vector_norm(gradient, dtype=torch.float32) / gradient.numel() ** 0.5
        terms.append((features * gradient).mean(dtype=torch.float32) / (size * (spread + 1e-12)))
    return torch.stack(terms).mean()
