"""A vector manga page, and its rendering with labels at any scale."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from .tones import Tone

_SUPER = 5  # Shapes are drawn this many times larger, then averaged.
_TYPE = 64


@dataclass(frozen=True, eq=False)
class Fill:
    """What a region holds: a `shade` (one grey in 0..1, or a mode F picture stretched over the page),
    printed with a `tone` or left as continuous grey."""

    shade: float | Image.Image = 1.0
    tone: Tone | None = None


class Region(NamedTuple):
    """A polygon, (N, 2) as (x, y), that hides what is under it and holds `fills[fill]`."""

    points: np.ndarray
    fill: int


class Solid(NamedTuple):
    """A polygon of one `grey` that lies over the fills: ink, a highlight or a balloon."""

    points: np.ndarray
    grey: float = 0.0


class Stroke(NamedTuple):
    """A pen line through `points` (N, 2), with a width for each."""

    points: np.ndarray
    widths: np.ndarray
    grey: float = 0.0


class Text(NamedTuple):
    """Lettering whose top left corner is `at` (x, y)."""

    text: str
    at: np.ndarray
    size: float
    bold: float = 0.0
    grey: float = 0.0


class Rendering(NamedTuple):
    """A page and its layers, each (H, W). Floats are in 0..1, with 1 for paper.

    `image = structure + coverage * tone`, where `tone` is the printed tone of each pixel's region.

    Attributes:
        image: The page.
        structure: Everything but tone, weighted by how much of the pixel it takes.
        coverage: How much of the pixel shows tone.
        grey: The mean grey of that tone.
        labels: int64 index of the region's fill, continued under lines.
    """

    image: np.ndarray
    structure: np.ndarray
    coverage: np.ndarray
    grey: np.ndarray
    labels: np.ndarray


@dataclass
class VectorPage:
    """Shapes in painting order on a square page of `size` pixels at scale 1. Fill 0 is the background.

    `drawing` is a mode L line drawing stretched over the page, and `areas` gives its closed areas' fills.
    """

    size: int
    fills: list[Fill] = field(default_factory=list)
    shapes: list[Region | Solid | Stroke | Text] = field(default_factory=list)
    drawing: Image.Image | None = None
    areas: Image.Image | None = None

    def render(self, scale: float = 1.0) -> Rendering:
        """The ideal page at `scale`: shapes and gradients are scaled, and tones keep their pitch."""
        side = round(self.size * scale)
        labels, opacity, paint = self._paint(side)
        printed, grey = np.ones((2, side, side), np.float32)
        toned = np.zeros((side, side), bool)
        for index in np.flatnonzero(np.bincount(labels.ravel())):
            fill, (ys, xs) = self.fills[index], np.nonzero(labels == index)
            shade = values = _shade(fill, side)[ys, xs]
            if fill.tone:
                values = fill.tone.print(ys, xs, shade)
                toned[ys, xs] = fill.tone.fixed | ((shade > 0.015) & (shade < 0.985))
                if fill.tone.fixed:
                    shade = fill.tone.table.mean()
                elif len(ys) > 1000 and isinstance(fill.shade, float):
                    shade = values.mean()  # Whole pixels cannot print every level.
                else:
                    shade = fill.tone.tinted(shade)
            printed[ys, xs], grey[ys, xs] = values, shade
        coverage = (1 - opacity) * toned
        image = paint + (1 - opacity) * printed
        return Rendering(image, image - coverage * printed, coverage, grey, labels)

    def templates(self, labels: np.ndarray, fills: Sequence[int], margin: int) -> np.ndarray:
        """Each of `fills` printed with nothing over it, wherever `labels` of a rendering shows it and `margin` beyond.

        Returns:
            (len(fills), H + 2 * margin, W + 2 * margin) float32 in 0..1.
        """
        out = np.empty((len(fills), *np.add(labels.shape, 2 * margin)), np.float32)
        for index, template in zip(fills, out, strict=True):
            fill = self.fills[index]
            template[:] = np.pad(_shade(fill, len(labels)), margin, "edge")
            if fill.tone:
                ys, xs = np.nonzero(ndimage.maximum_filter(np.pad(labels == index, margin), 2 * margin + 1))
                template[ys, xs] = fill.tone.print(ys - margin, xs - margin, template[ys, xs])
        return out

    def _paint(self, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Labels, then the opacity and opacity-weighted grey of what lies over the fills."""
        large, zoom = (side * _SUPER,) * 2, side * _SUPER / self.size
        canvases = [Image.new("L", large) for _ in range(3)]
        if self.drawing and self.areas:
            canvases[0] = self.areas.resize(large, Image.Resampling.NEAREST)
            canvases[1] = self.drawing.point(lambda value: 255 - value).resize(large, Image.Resampling.BICUBIC)
        labels, opacity, paint = (ImageDraw.Draw(canvas) for canvas in canvases)
        for shape in self.shapes:
            if isinstance(shape, Region):
                pens = [(labels, shape.fill), (opacity, 0), (paint, 0)]
            else:
                pens = [(opacity, 255), (paint, round(255 * shape.grey))]
            if isinstance(shape, Text):
                corner, mask = _letters(shape, zoom)
                for pen, value in pens:
                    pen.bitmap(corner, mask, value)
                continue
            points = _outline(shape, zoom) if isinstance(shape, Stroke) else shape.points * zoom
            for pen, value in pens:
                pen.polygon(points.ravel().tolist(), value)
        centres = np.asarray(canvases[0].resize((side, side), Image.Resampling.NEAREST), np.int64)
        over, grey = (np.asarray(canvas.reduce(_SUPER), np.float32) / 255 for canvas in canvases[1:])
        return centres, over, grey


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(_TYPE)


def _letters(text: Text, zoom: float) -> tuple[tuple[int, int], Image.Image]:
    """A corner and a mask. Text is set at one size and then scaled, since hinting would move the letters."""
    lines, ratio = text.text.split("\n"), text.size * zoom / _TYPE
    mask = Image.new("L", ((max(map(len, lines)) + 1) * _TYPE, round((1.1 * len(lines) + 1) * _TYPE)))
    for row, line in enumerate(lines):
        place = (_TYPE / 2, (1.1 * row + 0.5) * _TYPE)
        ImageDraw.Draw(mask).text(place, line, 255, _font(), stroke_width=round(text.bold / text.size * _TYPE))
    x, y = (text.at - text.size / 2) * zoom
    size = (max(1, round(mask.width * ratio)), max(1, round(mask.height * ratio)))
    return (round(x), round(y)), mask.resize(size, Image.Resampling.BILINEAR)


def _shade(fill: Fill, side: int) -> np.ndarray:
    if isinstance(fill.shade, Image.Image):
        return np.asarray(fill.shade.resize((side, side), Image.Resampling.BICUBIC)).clip(0, 1)
    return np.full((side, side), fill.shade, np.float32)


def _outline(stroke: Stroke, zoom: float) -> np.ndarray:
    points = stroke.points * zoom
    along = np.concatenate([points[1:], points[-1:]]) - np.concatenate([points[:1], points[:-1]])
    # Pillow paints a polygon's border too, which adds most of a pixel to the width.
    half = np.maximum(stroke.widths * zoom - 0.8, 0) / (2 * np.hypot(*along.T) + 1e-9)
    across = along[:, ::-1] * [1, -1] * half[:, None]
    return np.concatenate([points + across, (points - across)[::-1]])
