"""Hold the grey that a reader sees to that of a plain resample."""

import numba
import numpy as np

_UNSEEN = 2.0  # Levels. Less than this is mostly the ripple of the tone itself.


def hold_grey(page: np.ndarray, plain: np.ndarray, give: np.ndarray, sigma: float, ink: float) -> None:
    """Change `page` in place, in proportion to `give`, until it matches `plain` when both are blurred by `sigma`.

    All are (h, w): the pages in 0..255 and `give` in 0..1. No pixel is made darker than `ink`.
    """
    error = blur(plain - page, sigma)
    error -= error.clip(-_UNSEEN, _UNSEEN)
    page += np.maximum(1.3 * give * error / (blur(give, sigma) + np.float32(0.03)), np.minimum(ink - page, 0))


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of float32 (h, w), with zeros beyond the edges."""
    radius = int(2.7 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return _blur(image, (taps / taps.sum()).astype(np.float32))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _blur(image: np.ndarray, taps: np.ndarray) -> np.ndarray:
    (height, width), radius = image.shape, len(taps) // 2
    out, padded = np.zeros_like(image), np.zeros(width + 2 * radius, np.float32)
    row = padded[radius : radius + width]
    for y in range(height):
        row[:] = 0
        for v in range(max(y - radius, 0), min(y + radius + 1, height)):
            _add(row, image[v], taps[v - y + radius])
        for i in range(len(taps)):
            _add(out[y], padded[i : i + width], taps[i])
    return out


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add(total: np.ndarray, values: np.ndarray, weight: float) -> None:
    for x in range(len(total)):
        total[x] += weight * values[x]
