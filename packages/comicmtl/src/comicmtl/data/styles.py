"""Comic-style augmentation: redraw a labelled picture as painted, flat-coloured or black-and-white art."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from .picture import Picture, put

KINDS = ("photo", "painted", "flat", "manga")


@dataclass(frozen=True)
class Style:
    """How one artist draws. All panels of a page share it.

    Attributes:
        kind: one of `KINDS`.
        pen: the blur, in pixels, that sets the width of ink lines.
        ink: how strongly edges are inked.
        outlines: whether objects get a drawn outline.
        colours: a 3x4 affine map of RGB.
        recolour: the spread of the arbitrary colour that each object gets, in grey levels.
    """

    kind: str
    pen: float
    ink: float
    outlines: bool
    colours: np.ndarray
    recolour: float

    @classmethod
    def random(cls, rng: np.random.Generator, shares: tuple[float, ...]) -> Style:
        """A style whose kind is drawn with the given probabilities, in the order of `KINDS`."""
        kind = str(rng.choice(KINDS, p=shares))
        photo = kind == "photo"
        saturation = rng.uniform(0.7, 1.3) if photo else 0 if rng.random() < 0.15 else rng.uniform(0.5, 2)
        mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
        gain = rng.uniform(0.75, 1.25) * rng.normal(1, 0.03 if photo else 0.1, (3, 1))
        colours = np.hstack([mix * gain, np.full((3, 1), rng.uniform(-15, 15 if photo else 40))])
        recolour = 0 if photo or not saturation else rng.uniform(0, 60 if kind == "flat" else 25)
        pen, ink = 0.45 + 0.7 * rng.random() ** 2, np.exp(rng.uniform(np.log(8), np.log(42)))
        return cls(kind, pen, ink, rng.random() < 0.7, colours, recolour)

    def draw(self, rng: np.random.Generator, picture: Picture) -> np.ndarray:
        """The picture's image, uint8 RGB, in this style."""
        if self.kind == "photo":
            return cv2.transform(picture.image, self.colours)
        grey = cv2.cvtColor(picture.image, cv2.COLOR_RGB2GRAY)
        if self.kind == "manga":
            return cv2.cvtColor(_darken(_tone(rng, grey, picture), self._lines(grey, picture)), cv2.COLOR_GRAY2RGB)
        fill = cv2.transform(cv2.medianBlur(picture.image, 3 if self.kind == "painted" else 5), self.colours)
        if self.kind == "flat":
            fill = _flatten(rng, fill, grey)
        if self.recolour:
            shifts = rng.normal(128, self.recolour, (256, 1, 3)).clip(0, 255).astype(np.uint8)
            fill = cv2.addWeighted(fill, 1, cv2.applyColorMap(picture.segments, shifts), 1, -128)
        return _darken(fill, cv2.cvtColor(self._lines(grey, picture), cv2.COLOR_GRAY2RGB))

    def _lines(self, grey: np.ndarray, picture: Picture) -> np.ndarray:
        """Ink on white, by a difference of Gaussians."""
        level = grey.astype(np.float32)
        detail = cv2.GaussianBlur(level, (5, 5), self.pen) - cv2.GaussianBlur(level, (9, 9), self.pen * 1.7)
        lines = cv2.addWeighted(detail, 2 * self.ink, detail, 0, 255 + 2 * self.ink, dtype=cv2.CV_8U)
        if self.outlines:
            size = 2 if self.pen < 1.05 else 3
            edges = cv2.morphologyEx(picture.segments, cv2.MORPH_GRADIENT, np.ones((size, size), np.uint8))
            stroke = cv2.GaussianBlur((edges > 0) * np.uint8(255), (3, 3), 0.5)
            lines = cv2.addWeighted(lines, 1, stroke, -min(1, 0.35 + self.ink / 40), 0)
        return lines


def age(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """What printing, time and a scanner do: yellow paper, grey ink, stains, blur, grain and JPEG blocks."""
    height, width = image.shape[:2]
    if rng.random() < 0.3:
        paper = 255 - rng.uniform(0.2, 1) * np.array([25, 50, 100]) * rng.uniform(0.7, 1.3, 3)
        stains = (paper * rng.uniform(0.92, 1.03, (5, 4, 1))).clip(0, 255).astype(np.uint8)
        black = rng.uniform(0, 50)
        image = _darken(cv2.convertScaleAbs(image, None, 1 - black / 255, black), cv2.resize(stains, (width, height)))
    if rng.random() < 0.5:
        image = cv2.GaussianBlur(image, (3, 3), rng.uniform(0.3, 0.8))
    if rng.random() < 0.3:
        grain = np.tile(rng.integers(0, 256, (96, 96, 3), np.uint8), (height // 96 + 1, width // 96 + 1, 1))
        amount = rng.uniform(0.02, 0.12)
        image = cv2.addWeighted(image, 1, grain[:height, :width], amount, -128 * amount)
    if rng.random() < 0.25:
        _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])
        image = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    return image


def _darken(image: np.ndarray, by: np.ndarray) -> np.ndarray:
    return cv2.multiply(image, by, scale=1 / 255)


def _flatten(rng: np.random.Generator, image: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """A few bright flat colours, with solid black shadows."""
    levels = rng.integers(3, 7)
    table = np.round((np.arange(256) / 255) ** rng.uniform(0.5, 0.9) * levels) / levels * 255
    flat = cv2.medianBlur(cv2.LUT(cv2.blur(image, (3, 3)), table.astype(np.uint8)), 3)
    put(flat, np.full_like(flat, 15), cv2.blur(grey, (3, 3)) < rng.uniform(10, 60))
    return flat


def _tone(rng: np.random.Generator, grey: np.ndarray, picture: Picture) -> np.ndarray:
    """Mostly bare paper, with grey or dotted tone in the shadows and a little solid black."""
    smooth = cv2.medianBlur(grey, 5)
    black, white = np.quantile(smooth[::6, ::6], [rng.uniform(0, 0.15), rng.uniform(0.12, 0.75)])
    ramp = np.clip((np.arange(256) - black) / max(white - black, 8), 0, 1)
    if rng.random() < 0.5:
        ramp = np.where(ramp < 0.1, 0.05, np.where(ramp < 1, rng.uniform(0.45, 0.9), 1))
    ramp = 1 - (1 - ramp) * rng.choice([1, 1, 0.7, 0.3])
    tone = cv2.LUT(smooth, (ramp * 255).astype(np.uint8))
    bare = (rng.random(256) < 0.35).astype(np.uint8) * 255
    tone = cv2.max(tone, cv2.LUT(picture.segments, bare))
    if rng.random() < 0.35:
        height, width = grey.shape
        pitch = int(rng.integers(3, 9))
        screen = np.tile(_dots(pitch), (height // pitch + 1, width // pitch + 1))[:height, :width]
        amount = rng.uniform(0.3, 1)
        tone = cv2.addWeighted(tone, 1 - amount, cv2.compare(tone, screen, cv2.CMP_GT), amount, 0)
    return tone


@cache
def _dots(pitch: int) -> np.ndarray:
    wave = np.cos(np.arange(pitch) * 2 * np.pi / pitch)
    return (127 + 125 * np.outer(wave, wave)).astype(np.uint8)
