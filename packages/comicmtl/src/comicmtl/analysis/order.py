"""Reading order, by cutting a page into rows and columns again and again."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .layout import Region

_SLOPES = np.array([0, -0.05, 0.05, -0.1, 0.1, -0.18, 0.18, -0.3, 0.3])
_CLEAN, _TOLERATED = 0.04, 0.22
"""Shares of a panel that a cut may leave on the wrong side."""
_LEVELS = np.linspace(0, 1, 51)


def reading_order(panels: Sequence[Region], size: tuple[int, int], rtl: bool = False) -> list[int]:
    """The indices of `panels` in reading order, on a page of `size` (width, height).

    Rows come before columns, so three stacked panels beside a tall one are read together. Cuts may slant, and may
    shave a panel that overlaps the next row. A two-page spread is read a page at a time.
    """
    points = [_sample(panel) * (-1 if rtl else 1, 1) for panel in panels]
    indices = list(range(len(panels)))
    width, height = size
    spine = [r.box_xyxy[0] < 0.515 * width and r.box_xyxy[2] > 0.485 * width for r in panels]
    if 1.2 < width / height < 1.75 and not any(spine):
        first = [i for i in indices if (panels[i].box_xyxy[0] > width / 2) == rtl]
        if 2 < len(first) < len(panels) - 2:
            return _order(first, points) + _order([i for i in indices if i not in first], points)
    return _order(indices, points)


def _order(indices: list[int], points: list[np.ndarray]) -> list[int]:
    if len(indices) < 2:
        return indices
    rows, columns = _cuts(indices, points, 1), _cuts(indices, points, 0)
    whole = _breadth(indices, points)
    full_rows = [
        (cost, before, after)
        for cost, before, after in rows
        if cost < _CLEAN or (cost < _TOLERATED and min(_breadth(before, points), _breadth(after, points)) > 0.7 * whole)
    ]
    _, before, after = min(full_rows or rows + columns)
    return _order(before, points) + _order(after, points)


def _cuts(indices: list[int], points: list[np.ndarray], axis: int) -> list[tuple[float, list[int], list[int]]]:
    """Each way to part the panels along `axis`, with the largest share of a panel that the best line misplaces."""
    cuts = []
    for slope in _SLOPES:
        along = np.array([np.quantile(points[i][:, axis] + slope * points[i][:, 1 - axis], _LEVELS) for i in indices])
        ranked = np.argsort(along[:, len(_LEVELS) // 2], kind="stable")
        ends = np.maximum.accumulate(along[ranked, ::-1])[:-1]
        starts = np.minimum.accumulate(along[ranked[::-1]])[-2::-1]
        costs = _LEVELS[(ends <= starts).argmax(1)] + 0.1 * abs(slope)
        ordered = [indices[i] for i in ranked]
        cuts += [(float(cost), ordered[:count], ordered[count:]) for count, cost in enumerate(costs, 1)]
    return cuts


def _breadth(indices: list[int], points: list[np.ndarray]) -> float:
    return float(np.ptp(np.concatenate([points[i][:, 0] for i in indices])))


def _sample(region: Region) -> np.ndarray:
    """(N, 2) points spread evenly over a region."""
    x0, y0, x1, y1 = region.box_xyxy
    scale = 32 / max(x1 - x0, 1e-3), 32 / max(y1 - y0, 1e-3)
    cells = np.argwhere(region.moved(-x0, -y0).paint(np.zeros((32, 32), np.uint8), 1, scale))[:, ::-1]
    return (cells + 0.5) / scale + (x0, y0) if len(cells) else region.polygon
