"""Resize one page by lattice copy."""

from typing import Literal

import numpy as np
from PIL import Image
from scipy import ndimage

from ..models.decomposer import Decomposer
from .assignment import assign
from .colour import Inks, find_inks, recolour
from .copying import copy_tone, locate
from .decomposition import Planes, take_page_apart
from .detail import lift_detail
from .holding import hold_grey
from .pieces import cut
from .sheets import Sheet, find_sheets
from .tiling import Frame, in_tiles
from .translates import describe

ToneMode = Literal["keep", "smooth"]


def lattice_copy(
    page: Image.Image, size: tuple[int, int], network: Decomposer, tone: ToneMode = "keep", tile_pixels: int = 10**7
) -> Image.Image:
    """Resize a mode L or RGB `page` to `size` (width, height), keeping its mode."""
    inks, sheets = find_inks(page), list[Sheet]()

    def resize_tile(source: Image.Image, frame: Frame) -> Image.Image:
        planes, plain = take_page_apart(source, network, inks), Image.fromarray(frame.resample(source))
        if not planes.coverage.any():
            return plain
        grey = np.asarray(plain.convert("L"), np.float32)
        return recolour(plain, _retone(planes, grey, frame, inks, sheets, tone) - grey, inks)

    return in_tiles(page, size, resize_tile, pixels=tile_pixels, margin=32, context=64)


def _retone(
    planes: Planes, plain: np.ndarray, frame: Frame, inks: Inks, sheets: list[Sheet], mode: ToneMode
) -> np.ndarray:
    """The resized grey tile, float32 in 0..255. It equals `plain` wherever no tone was found."""
    pieces = cut(planes)
    assignment = assign(pieces)
    sheet_of_piece = find_sheets(planes.page, pieces, assignment, frame.origin, sheets)
    table = describe(sheets, frame.step, frame.corner - frame.origin)
    periodic, bitonal = np.append(table["pitch"] * ~table["noise"], 0), np.append(table["bitonal"], False)
    ripple = np.where(bitonal, 40.0, 14.0)[sheet_of_piece]
    planes = lift_detail(planes, pieces, periodic[sheet_of_piece], ripple, inks.levels)
    shown = frame.resample(planes.coverage)
    piece = locate(pieces, shown, frame.start, frame.step)
    sheet = np.append(sheet_of_piece, np.int32(-1))[piece]
    weighted = ((planes.coverage * planes.grey.astype(np.uint16) + 127) // 255).astype(np.uint8)
    coverage = shown * np.float32(1 / 255)
    grey = np.minimum(frame.resample(weighted) / np.maximum(coverage, 1e-3), 255)
    tone = grey
    if mode == "keep":
        tone, missed = copy_tone(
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
        sheet[missed] = -1
    page = np.where(sheet >= 0, frame.resample(planes.structure) + coverage * tone, plain)
    ink, paper = inks.levels
    dark = ((paper - tone) / (paper - ink)).clip(0, 1)
    give = coverage * dark * (3 - 2.6 * dark)  # Dots grow or fade; paper stays clean.
    pitch = np.append(np.where(table["noise"], 12, table["pitch"]) * max(1, 1 / frame.step.min()), 0)
    octave = np.where(pitch > 0, np.ceil(np.log2(np.maximum(pitch / 3, 2))), 0).astype(np.uint8)[sheet]
    seen = frame.resample(planes.page, Image.Resampling.BILINEAR)  # Lanczos is clipped, which shifts a tone's grey.
    for number, box in enumerate(ndimage.find_objects(octave), 1):
        if box is not None:
            hold_grey(page[box], seen[box], give[box] * (octave[box] == number), 1.25 * 2**number, ink)
    return page
