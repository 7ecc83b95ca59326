"""Find what is drawn over a tone that the network took for part of it, such as a faint line or a coarser pattern."""

import numba
import numpy as np

from .decomposition import Planes
from .pieces import SIDE, Pieces

_COARSEST = 7.0  # Pixels. Under a coarser tone, detail cannot be told from the edge of a region.


def lift_detail(
    planes: Planes, pieces: Pieces, pitch: np.ndarray, ignored: np.ndarray, levels: tuple[float, float]
) -> Planes:
    """Where a tone's mean over about one cell is plainly not its grey, count that as ink or paper lying over it.

    The detail then scales with the page, and is not copied from. `pitch` is each piece's, or 0 for none, and
    `ignored` the levels that its mean may ripple by: both float (P,). `levels` are the greys of ink and paper.
    """
    lifted = planes._replace(structure=planes.structure.copy(), coverage=planes.coverage.copy())
    chosen = np.flatnonzero((pitch > 0) & (pitch < _COARSEST))
    _lift(planes, pieces.index, pieces.corner, chosen, np.maximum(0.42 * pitch, 1.0), ignored, levels, lifted)
    return lifted


@numba.njit(cache=True, nogil=True, fastmath=True)
def _lift(
    planes: Planes,
    index: np.ndarray,
    corner: np.ndarray,
    chosen: np.ndarray,
    sigmas: np.ndarray,
    ignored: np.ndarray,
    levels: tuple[float, float],
    lifted: Planes,
) -> None:
    height, width = index.shape
    ripple, rows = np.zeros((3 * SIDE, 3 * SIDE), np.float32), np.empty((SIDE, 3 * SIDE), np.float32)
    taps = np.empty(2 * SIDE + 1, np.float32)
    for piece in chosen:
        radius, top, left = int(2.7 * sigmas[piece] + 0.5), corner[piece, 0], corner[piece, 1]
        if not (radius <= top <= height - SIDE - radius and radius <= left <= width - SIDE - radius):
            continue
        for i in range(2 * radius + 1):
            taps[i] = np.exp(-0.5 * ((i - radius) / sigmas[piece]) ** 2) / (2.5066 * sigmas[piece])
        for i in range(SIDE + 2 * radius):
            for j in range(SIDE + 2 * radius):
                y, x = np.uint64(top - radius + i), np.uint64(left - radius + j)
                smooth = planes.structure[y, x] + np.float32(planes.coverage[y, x] * planes.grey[y, x]) / np.float32(
                    255
                )
                ripple[i, j] = planes.page[y, x] - smooth
        rows[:] = 0
        for i in range(SIDE):
            for tap in range(2 * radius + 1):
                for j in range(3 * SIDE):
                    rows[i, j] += taps[tap] * ripple[i + tap, j]
            for j in range(SIDE):
                if index[top + i, left + j] == piece:
                    mean = 0.0
                    for tap in range(2 * radius + 1):
                        mean += taps[tap] * rows[i, j + tap]
                    if abs(mean) > ignored[piece]:
                        at, over = (top + i, left + j), levels[1] if mean > 0 else levels[0]
                        change = min(2 * (abs(mean) - ignored[piece]), abs(mean))
                        hidden = planes.coverage[at] * min(change / (abs(over - planes.grey[at]) + 20), 1)
                        lifted.coverage[at] -= int(hidden)
                        lifted.structure[at] += int(int(hidden) * over / 255)
