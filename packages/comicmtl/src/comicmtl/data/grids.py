"""Random page layouts: the polygons of the panels, in the order in which they are drawn."""

from __future__ import annotations

import numpy as np

from .sheet import MAX_PANELS


def random_grid(rng: np.random.Generator, height: int, width: int, manga: bool) -> list[np.ndarray]:
    """Convex polygons, float (N, 2) as x, y. A later one may cover part of an earlier one.

    Pages are rows split into columns, some split again. Gutters may be wide, thin, absent or slanted; panels may
    bleed off the page, overlap like a collage, be round, or lie inset in another.
    """
    side = np.sqrt(height * width)
    margin = rng.uniform(0.01, 0.08, 2) * side * (rng.random() < 0.9)
    (x0, y0), (x1, y1) = margin, (width, height) - margin * rng.uniform(0.7, 1.4, 2)
    page = np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]])
    if rng.random() < 0.06:
        return [page if rng.random() < 0.5 else _bleed(page, page, height, width, np.ones(4, bool))]

    gutter = 0 if rng.random() < 0.08 else side * np.exp(rng.uniform(np.log(0.004), np.log(0.028)))
    gutters = (gutter * (rng.uniform(1, 2.5) if manga else 1), gutter * (rng.uniform(0.4, 1) if manga else 1))
    slant = rng.choice([0, 0.25, 0.7], p=[0.4, 0.4, 0.2] if manga else [0.75, 0.17, 0.08])
    cells = _split(rng, page, int(rng.random() < 0.1), gutters, slant, side, 0)

    bleed = rng.choice([0, 0.35, 0.8], p=[0.25, 0.45, 0.3] if manga else [0.75, 0.2, 0.05])
    cells = [_bleed(cell, page, height, width, (rng.random() < bleed) & (rng.random(4) < 0.85)) for cell in cells]
    collage = rng.random() < 0.25
    cells = [_loosen(rng, cell, side) if rng.random() < (0.6 if collage else 0.03) else cell for cell in cells]
    cells = [cells[i] for i in rng.permutation(len(cells))]
    if rng.random() < 0.2:
        under = cells.pop(0)
        centre, limits = under.mean(0), (page[0], page[2]) if not bleed else (-4, (width + 4, height + 4))
        cells.insert(0, (centre + (under - centre) * rng.uniform(1.1, 2.5, 2)).clip(*limits))
    for cell in list(cells):
        size = np.ptp(cell, axis=0)
        if size.prod() > 0.17 * side**2 and rng.random() < 0.12:
            half = np.maximum(size * rng.uniform(0.12, 0.22, 2), 0.07 * side)
            centre = cell.min(0) + half * 0.8 + (size - 1.6 * half) * rng.beta(0.3, 0.3, 2)
            cells.append(_ellipse(centre, half) if rng.random() < 0.15 else centre + half * _SQUARE)
    wobble = rng.choice([0, 0.002]) * side
    return [cell + rng.normal(0, wobble, cell.shape) * (len(cell) == 4) for cell in cells[: MAX_PANELS - 1]]


_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def _split(
    rng: np.random.Generator,
    quad: np.ndarray,
    axis: int,
    gutters: tuple[float, float],
    slant: float,
    side: float,
    level: int,
) -> list[np.ndarray]:
    """Cut a quadrilateral (clockwise from the top left) into rows (axis 0) or columns (axis 1)."""
    first, second = (quad[[0, 3]], quad[[1, 2]]) if axis == 0 else (quad[[0, 1]], quad[[3, 2]])
    length = float(np.linalg.norm(first[1] - first[0]))
    shares = [[0, 0.2, 0.5, 0.24, 0.06], [0.28, 0.46, 0.22, 0.04, 0], [0.8, 0.17, 0.03, 0, 0]][level]
    count = max(1, min(rng.choice(5, p=shares) + 1, int(length / (0.15 * side))))
    sizes = rng.uniform(1, rng.choice([1.05, 1.6, 2.6]), count)
    cuts = np.concatenate([[0], np.cumsum(sizes) / sizes.sum()])
    tilt = rng.uniform(-0.22, 0.22, count + 1) / count * (rng.random(count + 1) < slant)
    gap = np.full(count + 1, gutters[axis] / 2 / length)
    tilt[[0, -1]] = gap[[0, -1]] = 0
    cells = []
    for i in range(count):
        span = np.array([cuts[i] + gap[i], cuts[i + 1] - gap[i + 1]])[:, None]
        a = first[0] + (span + tilt[i : i + 2, None]) * (first[1] - first[0])
        b = second[0] + (span - tilt[i : i + 2, None]) * (second[1] - second[0])
        cell = np.array([a[0], b[0], b[1], a[1]] if axis == 0 else [a[0], a[1], b[1], b[0]])
        deeper = level == 0 or (level == 1 and count > 1)
        cells += _split(rng, cell, 1 - axis, gutters, slant, side, level + 1) if deeper else [cell]
    return cells


def _bleed(cell: np.ndarray, page: np.ndarray, height: int, width: int, sides: np.ndarray) -> np.ndarray:
    """Run the chosen sides of a cell off the page, where they lie on its margin."""
    cell = cell.copy()
    edges = [(0, page[0, 0], -4), (1, page[0, 1], -4), (0, page[2, 0], width + 4), (1, page[2, 1], height + 4)]
    for chosen, (axis, margin, beyond) in zip(sides, edges, strict=True):
        if chosen:
            cell[np.abs(cell[:, axis] - margin) < 0.5, axis] = beyond
    return cell


def _loosen(rng: np.random.Generator, cell: np.ndarray, side: float) -> np.ndarray:
    centre, half = cell.mean(0), np.ptp(cell, axis=0) / 2
    if rng.random() < 0.07:
        return _ellipse(centre, half * 1.08)
    angle = rng.normal(0, 0.08) * (rng.random() < 0.15)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return centre + rng.normal(0, 0.015 * side, 2) + (cell - centre) * rng.uniform(0.8, 1.25, 2) @ turn


def _ellipse(centre: np.ndarray, half: np.ndarray) -> np.ndarray:
    turns = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    return centre + half * np.stack([np.cos(turns), np.sin(turns)], 1)
