"""Show each pixel what the page looks like a whole number of tone cells away.

A tone repeats and a line does not, so these views set the two apart at any pitch and angle. A network small enough
for whole books cannot learn that search by itself.
"""

import numba
import numpy as np

VIEWS = 4
_CELL, _RING, _REACH = 8, 3, 13
_MARGIN = _RING + _REACH
_SIDE = _CELL + 2 * _MARGIN


def _samples() -> np.ndarray:
    """48 places in a cell's surroundings, flattened: half of the cell, and a sprinkling of the ring round it."""
    y, x = np.indices((_CELL + 2 * _RING,) * 2).reshape(2, -1)
    inside = (np.minimum(y, x) >= _RING) & (np.maximum(y, x) < _RING + _CELL)
    places, scattered = y * _SIDE + x, np.argsort((0.7548776662 * y + 0.5698402910 * x) % 1)
    return np.concatenate([places[scattered][inside[scattered]][:28], places[scattered][~inside[scattered]][:20]])


def _shifts() -> tuple[np.ndarray, np.ndarray]:
    """The flattened shifts of each quarter turn, and a small charge for their length."""
    y, x = np.indices((_REACH, _REACH + 1)).reshape(2, -1) + np.array([[1], [0]])
    length = np.hypot(y, x)
    y, x, length = (values[(length > 2.5) & (length < _REACH + 1.5)] for values in (y, x, length))
    turns = [(y, x), (x, -y), (-y, -x), (-x, y)]
    return np.stack([(v + _REACH) * _SIDE + u + _REACH for v, u in turns]), (2 * length).astype(np.int64)


_SAMPLES, (_SHIFTS, _CHARGES) = _samples(), _shifts()


def matched_views(page: np.ndarray) -> np.ndarray:
    """Four predictions of `page`, uint8 (H, W), as uint8 (4, H, W), sorted at each pixel from dark to light.

    Each 8x8 cell is matched to its surroundings once in every quarter turn, so a line can follow itself in at most
    two views, and some view looks away from a region's edge.
    """
    height, width = page.shape
    padded = np.pad(page, [(_MARGIN, _MARGIN + -length % _CELL) for length in page.shape], "edge")
    return _match(padded, _SAMPLES, _SHIFTS, _CHARGES)[:, :height, :width]


@numba.njit(cache=True, nogil=True)
def _match(padded: np.ndarray, samples: np.ndarray, shifts: np.ndarray, charges: np.ndarray) -> np.ndarray:
    views = np.empty((VIEWS, padded.shape[0] - 2 * _MARGIN, padded.shape[1] - 2 * _MARGIN), np.uint8)
    coarse, patch = padded >> np.uint8(2), np.zeros((_SIDE + 1) * _SIDE, np.uint8)
    cost, best = np.empty((2 * _REACH + 1) * _SIDE + 8, np.uint16), np.empty((VIEWS, 2), np.uint64)
    centre = _REACH * _SIDE + _REACH
    for top in range(0, views.shape[1], _CELL):
        for left in range(0, views.shape[2], _CELL):
            low, high = 255, 0
            for at in samples:
                value = coarse[top + _REACH + at // _SIDE, left + _REACH + at % _SIDE]
                low, high = min(low, value), max(high, value)
            best[:, 0], best[:, 1] = top + _MARGIN, left + _MARGIN
            if high - low > 2:
                for y in range(_SIDE):
                    for x in range(_SIDE):
                        patch[y * _SIDE + x] = coarse[np.uint64(top + y), np.uint64(left + x)]
                cost[:] = 0
                for i in range(0, len(samples), 4):
                    _add_differences(cost, patch, samples[i], samples[i + 1], samples[i + 2], samples[i + 3], centre)
                for view in range(VIEWS):
                    lowest = 1 << 40
                    for i in range(len(charges)):
                        lowest = min(lowest, (cost[np.uint64(shifts[view, i])] + charges[i]) << 16 | shifts[view, i])
                    y, x = divmod(lowest & 0xFFFF, _SIDE)
                    best[view, 0], best[view, 1] = top + _RING + y, left + _RING + x
            for view in range(VIEWS):
                for v in range(np.uint64(_CELL)):
                    for u in range(np.uint64(_CELL)):
                        views[view, np.uint64(top) + v, np.uint64(left) + u] = padded[
                            best[view, 0] + v, best[view, 1] + u
                        ]
    for a, b in ((0, 1), (2, 3), (0, 2), (1, 3), (1, 2)):
        first, second = views[a].reshape(-1), views[b].reshape(-1)
        for i in range(len(first)):
            first[i], second[i] = min(first[i], second[i]), max(first[i], second[i])
    return views


@numba.njit(cache=True, nogil=True)
def _add_differences(cost: np.ndarray, patch: np.ndarray, a: int, b: int, c: int, d: int, centre: int) -> None:
    """All shifts of a sample are one run of the flat patch. Four 6-bit differences fit a byte, so this is all SIMD."""
    at_a, at_b, at_c, at_d = patch[a + centre], patch[b + centre], patch[c + centre], patch[d + centre]
    for i in range(np.uint64(len(cost))):
        p, q = patch[np.uint64(a) + i], patch[np.uint64(b) + i]
        r, s = patch[np.uint64(c) + i], patch[np.uint64(d) + i]
        high = max(p, at_a) + max(q, at_b) + max(r, at_c) + max(s, at_d)
        cost[i] += np.uint8(high - min(p, at_a) - min(q, at_b) - min(r, at_c) - min(s, at_d))
