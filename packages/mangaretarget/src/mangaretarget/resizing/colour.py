"""Tell a tinted black-and-white page from colour art."""

from typing import NamedTuple

import numba
import numpy as np
from PIL import Image, ImageFilter

_LUMA = np.array([0.299, 0.587, 0.114])


class Inks(NamedTuple):
    """A page's ink and paper, each (3,) RGB in 0..255."""

    ink: np.ndarray
    paper: np.ndarray

    @property
    def levels(self) -> tuple[float, float]:
        """Their greys."""
        return float(self.ink @ _LUMA), float(self.paper @ _LUMA)

    @property
    def slope(self) -> np.ndarray:
        """(3,), the change of each channel for one level of grey."""
        return ((self.paper - self.ink) / ((self.paper - self.ink) @ _LUMA)).astype(np.float32)


def find_inks(page: Image.Image) -> Inks:
    """The colours of the darkest and lightest parts of a mode L or RGB page; black and white if it has no such pair."""
    sample = page.resize((min(page.width, 400), min(page.height, 400)), Image.Resampling.NEAREST)
    colours, grey = np.asarray(sample.convert("RGB")).reshape(-1, 3), np.asarray(sample.convert("L")).ravel()
    low, high = np.percentile(grey, [0.5, 85])
    if high - low < 100:
        return Inks(np.zeros(3), np.full(3, 255.0))
    return Inks(np.median(colours[grey <= low + 12], 0), np.median(colours[grey >= high - 6], 0))


def recolour(plain: Image.Image, change: np.ndarray, inks: Inks) -> Image.Image:
    """`plain`, mode L or RGB, with its grey moved by `change`, float32 (H, W), along the line from ink to paper."""
    slopes = inks.slope if plain.mode == "RGB" else [np.float32(1)]
    bands = [change * slope + np.asarray(band) for slope, band in zip(slopes, plain.split(), strict=True)]
    return Image.merge(plain.mode, [Image.fromarray(np.rint(band).clip(0, 255).astype(np.uint8)) for band in bands])


def monochrome(page: np.ndarray, grey: np.ndarray, inks: Inks) -> np.ndarray:
    """Where `page`, uint8 (H, W, 3) with the luma `grey` (H, W), holds only ink, paper and their blends: bool (H, W).

    Judged by squares of 8 px, so that a scan's colour fringes and JPEG noise cancel. Grey amid colour is colour art.
    """
    tint = inks.ink + np.outer(np.arange(256) - inks.levels[0], inks.slope)
    squares = _monochrome(page, grey, np.rint(tint).astype(np.int32))
    around = Image.fromarray(squares).convert("L").filter(ImageFilter.BoxBlur(14))
    squares &= np.asarray(around) > 127
    return np.ascontiguousarray(squares.repeat(8, 1).repeat(8, 0)[: grey.shape[0], : grey.shape[1]])


@numba.njit(cache=True, nogil=True)
def _monochrome(page: np.ndarray, grey: np.ndarray, tint: np.ndarray) -> np.ndarray:
    out = np.empty((-(-grey.shape[0] // 8), -(-grey.shape[1] // 8)), np.bool_)
    for top in range(0, grey.shape[0], 8):
        for left in range(0, grey.shape[1], 8):
            square = grey[top : top + 8, left : left + 8]
            red = blue = neutral = 0
            for y in range(top, top + square.shape[0]):
                for x in range(left, left + square.shape[1]):
                    level = np.int64(grey[y, x])
                    red += page[y, x, 0] - tint[level, 0]
                    blue += page[y, x, 2] - tint[level, 2]
                    neutral += abs(page[y, x, 0] - level) + abs(page[y, x, 2] - level)
            out[top // 8, left // 8] = min(abs(red) + abs(blue), 3 * neutral) < 20 * square.size
    return out
