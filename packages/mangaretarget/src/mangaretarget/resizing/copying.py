"""Lattice copy: give each output pixel the tone of a source pixel that is a whole number of cells away."""

import numba
import numpy as np

from .decomposition import Planes
from .pieces import Pieces
from .quilt import quilt
from .translates import MOST, rank

_HOPELESS = 0.3  # A copy that costs more than this is worse than none.


def locate(pieces: Pieces, coverage: np.ndarray, start: np.ndarray, step: np.ndarray) -> np.ndarray:
    """The piece under or nearest to each output pixel that has `coverage`, or -1: int32 (h, w).

    Output pixel y lies over the source point `start + y * step`.
    """
    radius = int(4 + step.max())
    around = np.indices((2 * radius + 1,) * 2).reshape(2, -1).T - radius
    distance = np.hypot(*around.T)
    return _locate(
        pieces.index, coverage, start, step, around[distance.argsort(kind="stable")[: (distance <= radius).sum()]]
    )


@numba.njit(cache=True, nogil=True)
def _locate(
    index: np.ndarray, coverage: np.ndarray, start: np.ndarray, step: np.ndarray, around: np.ndarray
) -> np.ndarray:
    found = np.full(coverage.shape, -1, np.int32)
    for y in range(coverage.shape[0]):
        for x in range(coverage.shape[1]):
            if coverage[y, x]:
                over_y, over_x = int(start[0] + y * step[0] + 0.5), int(start[1] + x * step[1] + 0.5)
                for i in range(len(around)):
                    v, u = over_y + around[i, 0], over_x + around[i, 1]
                    if 0 <= v < index.shape[0] and 0 <= u < index.shape[1] and index[v, u] >= 0:
                        found[y, x] = index[v, u]
                        break
    return found


def copy_tone(
    planes: Planes,
    index: np.ndarray,
    family: np.ndarray,
    phase: np.ndarray,
    table: np.ndarray,
    piece: np.ndarray,
    sheet: np.ndarray,
    grey: np.ndarray,
    start: np.ndarray,
    step: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The output's tone, float32 (h, w) in 0..255, and where nothing fit to copy was near, bool (h, w).

    There, and where `sheet` is -1, the tone is `grey`.

    Args:
        planes: The decomposed source.
        index: Each source pixel's piece.
        family: Each piece's family.
        phase: Each piece's phase.
        table: Each sheet's `STEPS`.
        piece: Each output pixel's piece.
        sheet: Each output pixel's sheet.
        grey: The mean grey that each output pixel's tone should have.
        start: The source point (y, x) under output pixel (0, 0).
        step: Source pixels per output pixel.
    """
    patches = np.zeros((0, 0, 2), np.int32)
    if table["noise"].any():
        patches = quilt(planes.page, start, step, np.append(table["noise"], False)[sheet])
    block = int(np.clip(16 / step.max(), 2, 8))
    return _copy(planes, index, family, phase, table, patches, piece, sheet.copy(), grey, start, step, block)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _copy(
    planes: Planes,
    index: np.ndarray,
    family: np.ndarray,
    phase: np.ndarray,
    table: np.ndarray,
    patches: np.ndarray,
    piece: np.ndarray,
    pending: np.ndarray,
    grey: np.ndarray,
    start: np.ndarray,
    step: np.ndarray,
    block: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The pixels of a block share one ranking of translates, so that they mostly copy one patch."""
    height, width = grey.shape
    page, structure, coverage, source_grey = planes.page, planes.structure, planes.coverage, planes.grey
    tone, missed, ranked = grey.copy(), np.zeros(grey.shape, np.bool_), np.empty((MOST + 1, 5))
    for top in range(0, height, block):
        for left in range(0, width, block):
            bottom, right = min(top + block, height), min(left + block, width)
            want_y = start[0] + (top + bottom - 1) / 2 * (step[0] - 1)
            want_x = start[1] + (left + right - 1) / 2 * (step[1] - 1)
            while True:
                sheet = pending[top:bottom, left:right].max()
                if sheet < 0:
                    break
                noise, bitonal = table[sheet]["noise"], table[sheet]["bitonal"]
                count = 1 + rank(table[sheet], want_y, want_x, ranked[1:])
                slack = 20.0 if noise else 5.0
                for y in range(top, bottom):
                    for x in range(left, right):
                        if pending[y, x] != sheet:
                            continue
                        pending[y, x], own, best, choice = -1, piece[y, x], _HOPELESS, -1
                        if noise:  # Its own patch comes first.
                            ranked[0] = -0.05, np.float64(patches[y, x, 0]), np.float64(patches[y, x, 1]), 0.0, 0.0
                        for i in range(0 if noise else 1, count):
                            cost = ranked[i, 0]
                            if cost >= best:
                                break
                            v, u = y + int(ranked[i, 1]), x + int(ranked[i, 2])
                            if not (0 <= v < page.shape[0] and 0 <= u < page.shape[1]):
                                continue
                            other = index[v, u]
                            if other < 0 or family[other] != family[own]:
                                continue
                            cost += (255 - coverage[v, u]) * (0.4 / 255)
                            cost += max(abs(source_grey[v, u] - grey[y, x]) - slack, 0) * (
                                (0.8 if bitonal and not noise else 0.4) / 255
                            )
                            if cost < best and other != own and not noise:
                                agreement = 0.0
                                for axis in range(phase.shape[1]):
                                    agreement += phase[own, axis] * phase[other, axis]
                                cost += 0.3 * max(0.97 - agreement, 0)
                            if cost < best:
                                best, choice = cost, i
                        if choice < 0:
                            missed[y, x] = True
                            continue
                        v, u = y + int(ranked[choice, 1]), x + int(ranked[choice, 2])
                        value = 1.0 * page[v, u]
                        if not bitonal:
                            value = _between(page, coverage, v, u, ranked[choice, 3], ranked[choice, 4])
                        lack = grey[y, x] - source_grey[v, u]
                        lack -= min(max(lack, -3 * slack), 3 * slack)
                        tone[y, x] = (value - structure[v, u]) * 255 / coverage[v, u] + lack
    return tone, missed


@numba.njit(cache=True, nogil=True, fastmath=True)
def _between(page: np.ndarray, coverage: np.ndarray, y: int, x: int, dy: float, dx: float) -> float:
    """The page at (y + dy, x + dx), by a five-tap Lagrange polynomial on each axis that does not read lines."""
    value = np.float64(page[y, x])
    if not (2 <= y < page.shape[0] - 2 and 2 <= x < page.shape[1] - 2):
        return value
    down, across, change = _lagrange(dy), _lagrange(dx), 0.0
    for i in range(5):
        row = 0.0
        for j in range(5):
            row += across[j] * (page[y + i - 2, x + j - 2] - value) * (coverage[y + i - 2, x + j - 2] > 200)
        change += down[i] * row
    return value + change


@numba.njit(cache=True, nogil=True, fastmath=True)
def _lagrange(t: float) -> tuple[float, float, float, float, float]:
    inner, outer = t * t - 1, t * t - 4
    return (
        inner * t * (t - 2) / 24,
        -outer * t * (t - 1) / 6,
        inner * outer / 4,
        -outer * t * (t + 1) / 6,
        inner * t * (t + 2) / 24,
    )
