"""Find each region's best shift. Arguments are as in `shift_min_loss`, already checked and detached."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional as F

from .shifted import distinct_templates, margins
from .table import cost_table


def search(
    fixed: Tensor, moving: Tensor, labels: Tensor, p: int, radii: tuple[int, int], centres: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The least (B, R) sums of |difference|^p, and their (B, R, 2) offsets, within `radii` of `centres` or of zero."""
    table = cost_table(fixed, distinct_templates(moving), labels, centres, moving.shape[1], *radii, p)
    order, shifts = (_window if torch.compiler.is_compiling() else _cached_window)(*radii, fixed.device)
    if centres is None:
        costs, best = table.index_select(2, order).min(2)
        return costs, shifts[best]
    return _least(table.index_select(2, order), centres.unsqueeze(2) + shifts, max(moving.shape[3:]))


def search_coarse_to_fine(
    fixed: Tensor, moving: Tensor, labels: Tensor, p: int, radius: int, refine: int, literal: bool
) -> tuple[Tensor, Tensor]:
    """As `search`, by the scheme that `coarse_to_fine_loss` describes."""
    top, left = margins(moving, labels)
    centres = 2 * _half_size_offsets(fixed, moving, labels, p, radius)
    if literal:
        return search(fixed, moving, labels, p, (0, 0), centres)
    inside = [centres[..., axis].clamp(refine - margin, margin - refine) for axis, margin in enumerate((top, left))]
    far = search(fixed, moving, labels, p, (refine, refine), torch.stack(inside, -1))
    near = search(fixed, moving, labels, p, (radius, radius))
    return _least(torch.stack([near[0], far[0]], 2), torch.stack([near[1], far[1]], 2), max(moving.shape[3:]))


def _half_size_offsets(fixed: Tensor, moving: Tensor, labels: Tensor, p: int, radius: int) -> Tensor:
    height, width = (side // 2 * 2 for side in labels.shape[1:])
    if height == 0 or width == 0:
        return labels.new_zeros(*moving.shape[:2], 2)
    top, left = (margin - 2 * radius for margin in margins(moving, labels))
    templates = distinct_templates(moving)[..., top : top + height + 4 * radius, left : left + width + 4 * radius]
    halved = _halve(templates).expand(-1, moving.shape[1], -1, -1, -1)
    # A half-size pixel counts only if its four pixels belong to one region.
    first, *others = (labels[:, y:height:2, x:width:2] for y in (0, 1) for x in (0, 1))
    whole = (first == others[0]) & (first == others[1]) & (first == others[2])
    return search(_halve(fixed[..., :height, :width]), halved, torch.where(whole, first, -1), p, (radius, radius))[1]


def _halve(pictures: Tensor) -> Tensor:
    planes = pictures.to(torch.promote_types(pictures.dtype, torch.float32)).flatten(0, -3)
    return F.avg_pool2d(planes, 2).unflatten(0, pictures.shape[:-2])


def _tie_rank(offsets: Tensor, bound: int) -> Tensor:
    """Orders (..., 2) offsets, each coordinate within `bound`, by length, then dy, then dx."""
    dy, dx = offsets.unbind(-1)
    return ((dy * dy + dx * dx) * (2 * bound + 1) + dy) * (2 * bound + 1) + dx


def _least(costs: Tensor, offsets: Tensor, bound: int) -> tuple[Tensor, Tensor]:
    """The best of N candidates: costs (B, R, N) at offsets (B, R, N, 2)."""
    least = costs.amin(2, keepdim=True)
    best = _tie_rank(offsets, bound).masked_fill(costs > least, torch.iinfo(torch.int64).max).argmin(2)
    return least.squeeze(2), offsets.gather(2, best[..., None, None].expand(-1, -1, 1, 2)).squeeze(2)


def _window(radius_y: int, radius_x: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The cost table's columns in the order that ties are won, and the (dy, dx) of each."""
    axes = [torch.arange(-radius, radius + 1, device=device) for radius in (radius_y, radius_x)]
    shifts = torch.stack(torch.meshgrid(axes, indexing="ij"), -1).flatten(0, 1)
    order = _tie_rank(shifts, max(radius_y, radius_x)).argsort()
    return order, shifts[order]


_cached_window = lru_cache(maxsize=32)(_window)
