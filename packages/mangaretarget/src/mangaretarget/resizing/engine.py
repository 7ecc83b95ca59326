"""Resize one page by lattice copy, tile by tile."""

from collections.abc import Iterator
from itertools import pairwise, product
from math import ceil, floor
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from ..models.decomposer import Decomposer
from .assignment import assign
from .colour import Inks, find_inks
from .copying import copy_tone, locate
from .decomposition import Planes, take_page_apart
from .holding import hold_grey
from .pieces import cut
from .sheets import Sheet, find_sheets
from .translates import describe

ToneMode = Literal["keep", "smooth"]
TILE_PIXELS = 10_000_000
"""The most source pixels in a tile, and twice the most output pixels. This bounds the memory."""


class _Span(NamedTuple):
    """A tile along one axis: the output pixels that it owns, those that it computes, and the source that it reads."""

    owned: range
    computed: range
    source: range


def resize_page(page: Image.Image, size: tuple[int, int], network: Decomposer, tone: ToneMode = "keep") -> Image.Image:
    """Resize a mode L or RGB `page` to `size` (width, height), keeping its mode."""
    if size == page.size and tone == "keep":
        return page.copy()
    result, inks, step = Image.new(page.mode, size), find_inks(page), np.divide(page.size, size)[::-1]
    sheets: list[Sheet] = []
    for rows, columns in _tiles(page.size[::-1], size[::-1]):
        origin = np.array([rows.source.start, columns.source.start])
        corner = np.array([rows.computed.start, columns.computed.start])
        box = (columns.source.start, rows.source.start, columns.source.stop, rows.source.stop)
        source = page if box == (0, 0, *page.size) else page.crop(box)
        frame = _Frame(origin, corner, step, (len(columns.computed), len(rows.computed)))
        tile = _resize_tile(source, frame, inks, sheets, network, tone)
        left, top = columns.owned.start - columns.computed.start, rows.owned.start - rows.computed.start
        owned = tile.crop((left, top, left + len(columns.owned), top + len(rows.owned)))
        result.paste(owned, (columns.owned.start, rows.owned.start))
    return result


def _tiles(source: tuple[int, ...], output: tuple[int, ...]) -> Iterator[tuple[_Span, ...]]:
    load = max(source[0] * source[1], 2 * output[0] * output[1]) / TILE_PIXELS
    across = min(max(round(np.sqrt(load * source[1] / source[0])), 1), ceil(load))
    return product(_spans(source[0], output[0], ceil(load / across)), _spans(source[1], output[1], across))


def _spans(source: int, output: int, count: int) -> Iterator[_Span]:
    step = source / output
    margin, context = ceil(32 * max(1, 1 / step)), 64 + 3 * step
    for first, last in pairwise(np.unique(np.linspace(0, output, count + 1).astype(int)).tolist()):
        computed = range(max(first - margin, 0), min(last + margin, output))
        # Tiles start on the network's stride, so that it sees their overlap alike.
        start = max(floor(computed.start * step - context), 0) // 32 * 32
        yield _Span(range(first, last), computed, range(start, min(ceil(computed.stop * step + context), source)))


class _Frame(NamedTuple):
    """Where a tile lies: `origin` on the source page and `corner` on the output, as (y, x), and its output `size`."""

    origin: np.ndarray
    corner: np.ndarray
    step: np.ndarray
    size: tuple[int, int]

    @property
    def start(self) -> np.ndarray:
        """The point of the source tile under the centre of the first output pixel."""
        return (self.corner + 0.5) * self.step - 0.5 - self.origin

    def resample(self, image: Image.Image | np.ndarray) -> np.ndarray:
        """Lanczos."""
        image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
        first = (self.corner * self.step - self.origin)[::-1]
        last = np.minimum(first + self.size * self.step[::-1], image.size)
        return np.asarray(image.resize(self.size, Image.Resampling.LANCZOS, (*first, *last)))


def _resize_tile(
    source: Image.Image, frame: _Frame, inks: Inks, sheets: list[Sheet], network: Decomposer, tone: ToneMode
) -> Image.Image:
    plain, colour = frame.resample(source), source.mode == "RGB"
    planes = take_page_apart(source, network, inks)
    if not planes.coverage.any():
        return Image.fromarray(plain)
    plain_grey = np.asarray(Image.fromarray(plain).convert("L"), np.float32)
    change = _retone(planes, plain_grey, frame, inks, sheets, tone) - plain_grey
    change = change[..., None] * inks.slope if colour else change
    change += plain
    return Image.fromarray(np.rint(change, out=change).clip(0, 255, out=change).astype(np.uint8))


def _retone(
    planes: Planes, plain: np.ndarray, frame: _Frame, inks: Inks, sheets: list[Sheet], mode: ToneMode
) -> np.ndarray:
    """The resized grey tile, float32 in 0..255. It equals `plain` wherever no tone was found."""
    pieces = cut(planes)
    assignment = assign(pieces)
    sheet_of_piece = find_sheets(planes.page, pieces, assignment, frame.origin, sheets)
    shown = frame.resample(planes.coverage)
    piece = locate(pieces, shown, frame.start, frame.step)
    sheet = np.append(sheet_of_piece, np.int32(-1))[piece]
    weighted = ((planes.coverage * planes.grey.astype(np.uint16) + 127) // 255).astype(np.uint8)
    coverage = shown * np.float32(1 / 255)
    grey = np.minimum(frame.resample(weighted) / np.maximum(coverage, 1e-3), 255)
    table = describe(sheets, frame.step, frame.corner - frame.origin)
    tone = grey
    if mode == "keep":
        tone = copy_tone(
            planes,
            pieces.index,
            assignment.family,
            assignment.phase,
            table,
            piece,
            sheet,
            grey,
            frame.start,
            frame.step,
        )
    page = np.where(sheet >= 0, frame.resample(planes.structure) + coverage * tone, plain)
    ink, paper = inks.levels
    dark = ((paper - tone) / (paper - ink)).clip(0, 1)
    give = coverage * dark * (3 - 2.6 * dark)  # Dots grow or fade; paper stays clean.
    pitch = np.append(np.where(table["noise"], 12, table["pitch"]) * max(1, 1 / frame.step.min()), 0)
    octave = np.where(pitch > 0, np.ceil(np.log2(np.maximum(pitch / 6, 1))), -1)
    for number in np.unique(octave[sheet_of_piece]):
        if number >= 0:
            hold_grey(page, plain, give * (octave == number)[sheet], 2.5 * 2**number, ink)
    return page
