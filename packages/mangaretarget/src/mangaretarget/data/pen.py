"""Random marks that look drawn: outlines, hair, hatching and lettering."""

import string
from dataclasses import dataclass

import numpy as np

from .page import Solid, Stroke, Text


def heading(angle: float | np.ndarray) -> np.ndarray:
    """Unit vectors (..., 2) as (x, y)."""
    return np.stack([np.cos(angle), np.sin(angle)], -1)


@dataclass
class Pen:
    """Draws with lines about `width` pixels wide, and marks sized in units of `zoom`."""

    rng: np.random.Generator
    zoom: float
    width: float

    def wobble(self, count: int, knots: int = 5) -> np.ndarray:
        """A smooth random signal of unit size."""
        waves = np.arange(1, knots + 1)[:, None]
        turns = np.linspace(0, 2 * np.pi, count) * waves + self.rng.uniform(0, 7, (knots, 1))
        return (self.rng.normal(size=(knots, 1)) * np.sin(turns) / waves).sum(0)

    def blob(self, centre: np.ndarray, radius: float) -> np.ndarray:
        """A closed outline: rounded, spiky or straight-sided."""
        rng, kind = self.rng, self.rng.random()
        turn = np.linspace(0, 2 * np.pi, 97)
        if kind < 0.3:
            corners = heading((np.arange(4) + rng.normal(0, rng.choice([0, 0.2]), 4) + 0.5) * np.pi / 2)
            points = np.stack([np.interp(turn, turn[:-1:24], axis, period=2 * np.pi) for axis in corners.T], 1) * 1.2
        else:
            spikes = rng.uniform(0.1, 0.35) * abs(np.sin(turn * rng.choice([3, 4, 6, 8]))) * (kind > 0.8)
            points = heading(turn) * np.exp(0.2 * self.wobble(97, 7) - spikes)[:, None]
        angle = 0 if kind < 0.12 else rng.uniform(0, np.pi)
        stretch = np.exp(rng.normal(0, 0.35) * np.array([1, -1]))
        return centre + radius * (points * stretch) @ heading(np.array([angle, angle + np.pi / 2]))

    def curve(self, start: np.ndarray, length: float, angle: float, bend: float) -> np.ndarray:
        """An open path that turns by about `bend` radians."""
        turn = angle + bend * (np.linspace(-1, 1, 20) * self.rng.normal() + 0.3 * self.wobble(20, 3))
        return start + np.cumsum(heading(turn), 0) * length / 20

    def stroke(self, points: np.ndarray, weight: float = 1.0, grey: float = 0.0, taper: bool = True) -> Stroke:
        """A line along `points` under changing pressure."""
        widths = self.width * weight * np.exp(self.rng.uniform(0, 0.3) * self.wobble(len(points)))
        if taper:
            widths *= np.sin(np.linspace(0.15, np.pi - 0.1, len(points))) ** 0.6
        return Stroke(points, widths, grey)

    def contour(self, points: np.ndarray) -> list[Stroke]:
        """An outline in one line, or in several strokes that overlap, stray or leave gaps."""
        weight = self.rng.uniform(0.7, 1.8)
        if self.rng.random() < 0.15:  # Sketched: gone over several times.
            strays = [np.stack([self.wobble(len(points), 9) for _ in "xy"], 1) for _ in range(3)]
            return [self.stroke(points + 0.7 * self.width * stray, 0.6 * weight) for stray in strays]
        if self.rng.random() < 0.6:
            return [self.stroke(points, weight, taper=False)]
        cuts = [0, *sorted(self.rng.choice(np.arange(8, len(points) - 8, 8), 2, replace=False)), len(points)]
        return [self.stroke(points[cuts[i] : cuts[i + 1] + self.rng.integers(-2, 5)], 1.2 * weight) for i in range(3)]

    def hatching(self, centre: np.ndarray, grey: float) -> list[Stroke]:
        """Uneven strokes side by side, as in shading, hair and speed lines."""
        rng = self.rng
        angle, length = rng.uniform(0, 2 * np.pi), self.zoom * np.exp(rng.uniform(2.2, 5))
        gap, fan = self.width * rng.uniform(1.5, 5) + 0.5, rng.normal(0, 0.03)
        path = self.curve(np.zeros(2), length, 0, rng.choice([0, 0.1, 0.5]))[::3]
        strokes, weight = [], rng.uniform(0.4, 1)
        for i, place in enumerate(np.cumsum(gap * rng.uniform(0.55, 1.45, rng.integers(4, 22)))):
            turn = angle + fan * i + rng.normal(0, 0.025)
            start = centre + place * heading(angle + np.pi / 2) + heading(angle) * rng.normal(0, 0.1 * length)
            points = start + rng.uniform(0.6, 1.2) * path @ heading(np.array([turn, turn + np.pi / 2]))
            strokes.append(self.stroke(points, weight * rng.uniform(0.7, 1.3), grey))
        return strokes

    def lettering(self, corner: np.ndarray, size: float, grey: float, halo: bool) -> list[Solid | Stroke | Text]:
        """Three lines of Latin letters, or of square glyphs built from strokes as kanji are."""
        rng = self.rng
        if rng.random() < 0.4:
            letters = list(rng.choice([string.ascii_uppercase, string.ascii_lowercase]) + "  ..!")
            text = Text("\n".join("".join(rng.choice(letters, 7)) for _ in range(3)), corner, size, grey=grey)
            text = text._replace(bold=size * rng.choice([0, 0.03]))
            return [text._replace(bold=0.2 * size, grey=1 - grey), text] if halo else [text]
        strokes, weight = [], size * rng.uniform(0.05, 0.11)
        for cell in np.ndindex(3, 3):
            origin = corner + np.array(cell) * size * [1.35, 1.05]
            bars = np.linspace(0.08, 0.92, rng.integers(2, 7))
            paths = [np.array([[rng.uniform(0, 0.4), bar], [rng.uniform(0.6, 1), bar]]) for bar in bars]
            paths = paths[: rng.integers(len(bars) + 2)]
            paths += [
                np.array([[x, rng.uniform(0, 0.4)], [x, rng.uniform(0.6, 1)]]) for x in rng.random(len(paths) // 2)
            ]
            paths += [
                self.curve(rng.uniform(0.2, 0.6, 2), rng.uniform(0.15, 0.7), rng.uniform(0, 3), 1)[::3] for _ in "ab"
            ]
            strokes += [Stroke(origin + 0.9 * size * path, np.full(len(path), weight), grey) for path in paths]
        halos = [Stroke(mark.points, mark.widths + 0.3 * size, 1 - grey) for mark in strokes if halo]
        return [*halos, *strokes]
