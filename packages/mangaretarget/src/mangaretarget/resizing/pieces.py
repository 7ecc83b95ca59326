"""Cut a page's tone into small pieces that never straddle a line, and link those that touch."""

from typing import NamedTuple

import numba
import numpy as np

from .decomposition import NOISE, SEAM, Planes

SIDE = 8
"""A piece is a connected part of one SIDE x SIDE square of the page."""

_OPEN = 170  # Coverage below this is a line.


class Pieces(NamedTuple):
    """P pieces and the E links between them.

    Attributes:
        index: int32 (H, W), each pixel's piece, or -1.
        corner: int32 (P, 2), the (y, x) of each piece's square.
        ripple: float32 (P, SIDE * SIDE), the tone less its mean grey over that square, 0 outside the piece.
        area: float32 (P,), in pixels.
        noisy: float32 (P,), how many of them the network takes for noise.
        doubt: float32 (P,), the sum of what their coverage lacks of 1. Lettering that passes for tone lacks much.
        links: int32 (E, 2).
        contact: float32 (E,), the length of each link's border as a share of SIDE.
    """

    index: np.ndarray  # type: ignore[assignment]
    corner: np.ndarray
    ripple: np.ndarray
    area: np.ndarray
    noisy: np.ndarray
    doubt: np.ndarray
    links: np.ndarray
    contact: np.ndarray


def cut(planes: Planes) -> Pieces:
    """The pieces of a decomposed page."""
    index, count = _number(planes.coverage, planes.flags)
    return Pieces(index, *_gather(index, count, *planes), *_link(index))


@numba.njit(cache=True, nogil=True)
def _number(coverage: np.ndarray, flags: np.ndarray) -> tuple[np.ndarray, int]:
    height, width = coverage.shape
    index = np.empty((height, width), np.int32)
    for y in range(height):
        for x in range(width):
            index[y, x] = -2 if (coverage[y, x] >= _OPEN) & (flags[y, x] & SEAM == 0) else -1
    stack, count = np.empty((SIDE * SIDE, 2), np.int64), 0
    for top in range(0, height, SIDE):
        for left in range(0, width, SIDE):
            square = index[top : top + SIDE, left : left + SIDE]
            rows, columns = square.shape
            for start in range(rows):
                for column in range(columns):
                    if square[start, column] != -2:
                        continue
                    square[start, column], stack[0, 0], stack[0, 1], depth = count, start, column, 1
                    while depth:
                        depth -= 1
                        y, x = stack[depth, 0], stack[depth, 1]
                        for v, u in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                            if 0 <= v < rows and 0 <= u < columns and square[v, u] == -2:
                                square[v, u], stack[depth, 0], stack[depth, 1] = count, v, u
                                depth += 1
                    count += 1
    return index, count


@numba.njit(cache=True, nogil=True)
def _gather(
    index: np.ndarray,
    count: int,
    page: np.ndarray,
    structure: np.ndarray,
    coverage: np.ndarray,
    grey: np.ndarray,
    flags: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    corner, ripple = np.empty((count, 2), np.int32), np.zeros((count, SIDE * SIDE), np.float32)
    area, noisy, doubt = np.zeros(count, np.float32), np.zeros(count, np.float32), np.zeros(count, np.float32)
    for y in range(index.shape[0]):
        for x in range(index.shape[1]):
            piece = index[y, x]
            if piece >= 0:
                smooth = structure[y, x] + coverage[y, x] * grey[y, x] * (1 / 255)
                ripple[piece, y % SIDE * SIDE + x % SIDE] = (page[y, x] - smooth) * (1 / 255)
                corner[piece, 0], corner[piece, 1] = y - y % SIDE, x - x % SIDE
                area[piece] += 1
                noisy[piece] += flags[y, x] & NOISE != 0
                doubt[piece] += 1 - coverage[y, x] * (1 / 255)
    return corner, ripple, area, noisy, doubt


def _link(index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    borders = [(view[SIDE - 1 : -1 : SIDE], view[SIDE::SIDE]) for view in (index, index.T)]
    pairs = np.concatenate([np.stack([a.ravel(), b.ravel()], 1) for a, b in borders])
    pairs = pairs[(pairs[:, 0] | pairs[:, 1]) >= 0]
    starts = np.flatnonzero(np.diff(pairs.view(np.int64)[:, 0], prepend=-1))
    return pairs[starts], (np.diff(starts, append=len(pairs)) / SIDE).astype(np.float32)


@numba.njit(cache=True, nogil=True, fastmath=True)
def spread(values: np.ndarray, links: np.ndarray, contact: np.ndarray, steps: int) -> np.ndarray:
    """Sum `values`, float32 (P, C), over about 5 px times the root of `steps` round each piece, up to any line."""
    for _ in range(steps):
        total = values.copy()
        for link in range(len(links)):
            a, b, weight = links[link, 0], links[link, 1], contact[link]
            for channel in range(values.shape[1]):
                total[a, channel] += weight * values[b, channel]
                total[b, channel] += weight * values[a, channel]
        values = total
    return values


@numba.njit(cache=True, nogil=True)
def connect(count: int, links: np.ndarray) -> np.ndarray:
    """For each of `count` pieces, the lowest piece that `links` join it to."""
    root = np.arange(count)
    for link in range(len(links)):
        a, b = np.int64(links[link, 0]), np.int64(links[link, 1])
        while root[a] != root[b]:
            if root[a] < root[b]:
                a, b = b, a
            above = root[a]
            root[a] = root[b]
            if above == a:
                break
            a = above
    for piece in range(count):
        root[piece] = root[root[piece]]
    return root
