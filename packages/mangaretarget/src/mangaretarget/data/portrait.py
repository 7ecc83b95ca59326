"""One composed panel, for the demo: a cat on a wall at moonrise."""

import numpy as np
from PIL import Image
from scipy.interpolate import CubicSpline

from .page import Fill, Region, Solid, Stroke, Text, VectorPage
from .pen import heading
from .tones import spot_tone


def portrait() -> VectorPage:
    """A 512 px panel with flat and graded tones, solids, thin lines and lettering."""
    sky = Image.fromarray(np.array([[0.3, 0.3], [0.65, 0.65], [0.97, 0.97]], np.float32))
    page = VectorPage(512, [Fill(sky, spot_tone("dot", 3.6, 45))])

    def shape(
        points: np.ndarray, grey: float = 1.0, tone: tuple[str, float, float] | None = None, line: float = 3
    ) -> None:
        page.fills.append(Fill(grey, spot_tone(*tone) if tone else None))
        page.shapes.append(Region(points, len(page.fills) - 1))
        if line:
            stroke(np.concatenate([points, points[:1]]), line)

    def stroke(points: np.ndarray, width: float, taper: bool = False) -> None:
        profile = np.sin(np.linspace(0.3, 2.9, len(points))) if taper else np.ones(len(points))
        page.shapes.append(Stroke(points, width * profile))

    shape(_oval(410, 105, 72, 72), line=0)
    for x, top, width in [(-10, 300, 80), (70, 340, 50), (380, 320, 60), (440, 270, 90)]:
        shape(_path(x, top, x + width, top, x + width, 440, x, 440, smooth=False), 0.55, ("line", 2.9, 135), 2)
        page.shapes += [Solid(_oval(x + dx, top + dy, 4, 6), 1.0) for dx in range(14, width, 22) for dy in (20, 46)]
    shape(_path(-10, 430, 522, 430, 522, 522, -10, 522, smooth=False), 0.7, ("grid", 4.2, 0), 4)
    shape(_path(320, 425, 395, 410, 415, 345, 440, 335, 442, 380, 410, 440, 330, 455, 320, 425), 0.45, ("dot", 3.1, 45))
    shape(_path(190, 300, 165, 380, 172, 445, 255, 456, 338, 445, 345, 380, 320, 300, 190, 300), 0.75, ("dot", 3.1, 45))
    shape(_oval(255, 385, 42, 62), line=0)
    for side in (-1, 1):
        mirrored = np.array([side, 1])
        shape(_path(25, 165, 98, 112, 102, 215, smooth=False) * mirrored + [255, 0], 0.45, ("dot", 3.1, 45))
        shape(_oval(255 + 34 * side, 446, 27, 16))
    shape(_oval(255, 245, 112, 88), 0.75, ("dot", 3.1, 45), 0)
    shape(_path(255, 205, 225, 262, 185, 300, 255, 333, 325, 300, 285, 262, 255, 205), line=0)
    stroke(_oval(255, 245, 112, 88)[np.arange(65) % 64], 3.5)
    for side in (-1, 1):
        mirrored = np.array([side, 1])
        shape(_oval(255 + 50 * side, 238, 21, 25))
        page.shapes += [Solid(_oval(255 + 47 * side, 240, 13, 20)), Solid(_oval(250 + 47 * side, 230, 5, 6), 1.0)]
        stroke(_path(0, 282, 12, 298, 30, 290) * mirrored + [255, 0], 2.6, True)
        for dy in (-14, 4, 22):
            stroke(_path(70, 280 + dy / 3, 110, 276 + dy, 155, 280 + 1.6 * dy) * mirrored + [255, 0], 2, True)
    page.shapes.append(Solid(_path(245, 272, 265, 272, 255, 284, smooth=False)))
    balloon = np.roll(_oval(100, 78, 84, 54), -13, 0)[:-3]
    shape(np.concatenate([balloon, np.linspace(balloon[-1], [148, 162], 20), np.linspace([148, 162], balloon[0], 20)]))
    page.shapes.append(Text("Keep my\ndots crisp!", np.array([46.0, 48]), 24, 0.5))
    return page


def _oval(x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
    return heading(np.linspace(0, 2 * np.pi, 64, endpoint=False)) * [half_width, half_height] + [x, y]


def _path(*coordinates: float, smooth: bool = True) -> np.ndarray:
    """Points close together along x, y, x, y, ...: a curve through them, or the polygon that they close."""
    knots = np.reshape(coordinates, (-1, 2))
    if smooth:
        return CubicSpline(range(len(knots)), knots)(np.linspace(0, len(knots) - 1, 12 * len(knots)))
    return np.concatenate(
        [np.linspace(a, b, 40, endpoint=False) for a, b in zip(knots, np.roll(knots, -1, 0), strict=True)]
    )
