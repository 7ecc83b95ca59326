"""Hierarchical anchor-based proposals (the paper's section 4.2)."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

GRIDS = (1, 2, 4, 8)


def anchor_indices(source: int, output: int, grids: Sequence[int] = GRIDS) -> Tensor:
    """Along one axis, the source place that each output place of each proposal reads: int64 (L, output).

    A grid of n cuts the output into n patches. Each is read, unscaled, round the point of the source that its centre
    lies over. When enlarging, some places fall outside 0..source-1.
    """
    count, place = torch.tensor(grids)[:, None], torch.arange(output)
    patch = ((place + 1) * count - 1) // output
    twice_centre = patch * output // count + (patch + 1) * output // count
    return place + (twice_centre * (source - output) + output) // (2 * output)


def gather_proposals(features: Tensor, rows: Tensor, columns: Tensor, empty: float = 0) -> Tensor:
    """Read `features` (B, C, H, W) at `rows` (L, h) and `columns` (L, w), with `empty` outside: (B, L, C, h, w)."""
    height, width = features.shape[2:]
    rows, columns = rows.to(features.device).clamp(-1, height) + 1, columns.to(features.device).clamp(-1, width) + 1
    places = rows[:, :, None] * (width + 2) + columns[:, None]
    padded = F.pad(features, (1, 1, 1, 1), value=empty).permute(0, 2, 3, 1).flatten(1, 2)
    return padded.index_select(1, places.flatten()).unflatten(1, places.shape).permute(0, 1, 4, 2, 3)


def anchor_proposals(features: Tensor, size: Sequence[int], grids: Sequence[int] = GRIDS, empty: float = 0) -> Tensor:
    """One proposal of `size` (h, w) for each grid, from `features` (B, C, H, W), in one gather: (B, L, C, h, w)."""
    rows, columns = (anchor_indices(old, new, grids) for old, new in zip(features.shape[2:], size, strict=True))
    return gather_proposals(features, rows, columns, empty)
