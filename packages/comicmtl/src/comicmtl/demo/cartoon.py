"""A small comic page, drawn from shapes."""

from __future__ import annotations

from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from ..analysis.layout import Layout, Region

Box = tuple[int, int, int, int]
SIZE = (900, 1300)
PANELS: tuple[Box, ...] = ((30, 30, 870, 400), (30, 420, 440, 850), (460, 420, 870, 850), (30, 870, 870, 1270))
_INK, _FINE = "#1c1a22", 2
_ADA, _BO = ("#f2c29b", "#7a3b1d", "#d8433b"), ("#a8704a", "#20202a", "#f0b429")
_SCENES = (
    ("#a9dcf5", [(290, 195, 36, _ADA), (480, 205, 34, _BO)], (190, 75, "THE LAST TRAIN\nHAS GONE.")),
    ("#fbe3b0", [(190, 250, 78, _BO)], (250, 75, "THEN WE WALK.\nIT IS NOT FAR.")),
    ("#f7c6b8", [(220, 255, 78, _ADA)], (160, 75, "YOU SAID THAT\nON TUESDAY!")),
    ("#c9b8ee", [(380, 235, 30, _ADA), (510, 240, 29, _BO)], (620, 95, "AND ON TUESDAY\nIT WAS FARTHER.")),
)


class Cartoon(NamedTuple):
    """An RGB page and its true layout."""

    image: Image.Image
    layout: Layout


def draw_page(paper: str = "white") -> Cartoon:
    """Four panels, each with people in a landscape and one balloon, on `paper`."""
    page, balloons = Image.new("RGB", SIZE, paper), []
    for (x0, y0, x1, y1), (sky, people, (x, y, words)) in zip(PANELS, _SCENES, strict=True):
        pen = _Pen(x1 - x0, y1 - y0, sky)
        _landscape(pen, x1 - x0, y1 - y0)
        for person in people:
            _person(pen, *person)
        speaker = min(people, key=lambda person: abs(person[0] - x))
        pen.polygon([(x - 14, y), (x + 14, y), ((x + 2 * speaker[0]) / 3, y + 80)], "white")
        pen.oval(x, y, 110, 48, "white")
        pen.draw.text(pen.at([(x, y)])[0], words, _INK, ImageFont.load_default(19 * _FINE), "mm", align="center")
        pen.draw.rectangle((0, 0, pen.image.width - 1, pen.image.height - 1), None, _INK, 4 * _FINE)
        page.paste(pen.image.reduce(_FINE), (x0, y0))
        balloons.append(Region.from_box(x - 110, y - 48, x + 110, y + 48).moved(x0, y0))
    return Cartoon(page, Layout(SIZE, [Region.from_box(*box) for box in PANELS], balloons))


class _Pen:
    """Outlined shapes, drawn large so that reducing them smooths their edges."""

    def __init__(self, width: int, height: int, colour: str) -> None:
        self.image = Image.new("RGB", (width * _FINE, height * _FINE), colour)
        self.draw = ImageDraw.Draw(self.image)

    @staticmethod
    def at(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
        return [(x * _FINE, y * _FINE) for x, y in points]

    def polygon(self, points: list[tuple[float, float]], colour: str) -> None:
        self.draw.polygon(self.at(points), colour)
        self.draw.line(self.at([*points, points[0]]), _INK, 2 * _FINE, "curve")

    def oval(self, x: float, y: float, across: float, down: float, colour: str) -> None:
        self.draw.ellipse(self.at([(x - across, y - down), (x + across, y + down)]), colour, _INK, 2 * _FINE)


def _landscape(pen: _Pen, width: int, height: int) -> None:
    horizon = 0.66 * height
    for x in range(60, width + 200, 270):
        pen.polygon([(x - 190, horizon), (x, horizon - 90 - x % 50), (x + 190, horizon)], "#8fa6c4")
    pen.polygon([(-5, horizon), (width + 5, horizon), (width + 5, height + 5), (-5, height + 5)], "#8cc063")
    for x in (width - 55, width - 130):
        pen.polygon(
            [(x - 6, horizon + 25), (x - 4, horizon - 30), (x + 4, horizon - 30), (x + 6, horizon + 25)], "#75502f"
        )
        pen.oval(x, horizon - 52, 30, 38, "#3f8f4f")


def _person(pen: _Pen, x: float, y: float, head: float, colours: tuple[str, str, str]) -> None:
    """A figure whose head has its centre at (x, y) and the radius `head`."""
    skin, hair, shirt = colours

    def shape(points: list[tuple[float, float]], colour: str, side: int = 1) -> None:
        pen.polygon([(x + side * across * head, y + down * head) for across, down in points], colour)

    pen.oval(x, y - 0.1 * head, 1.05 * head, 1.15 * head, hair)
    for side in (-1, 1):
        shape([(0, 3.2), (0.8, 3.2), (0.7, 4.8), (0.15, 4.8)], "#35507a", side)
        pen.oval(x + side * 0.5 * head, y + 4.85 * head, 0.4 * head, 0.16 * head, _INK)
        pen.oval(x + side * 1.3 * head, y + 3.1 * head, 0.22 * head, 0.28 * head, skin)
        shape([(0.6, 1.15), (1.05, 1.35), (1.55, 2.9), (1.05, 3.0)], shirt, side)
    shape([(-0.8, 1.2), (0, 1.05), (0.8, 1.2), (0.85, 3.3), (-0.85, 3.3)], shirt)
    shape([(-0.25, 0.8), (0.25, 0.8), (0.25, 1.15), (0, 1.4), (-0.25, 1.15)], skin)
    pen.oval(x, y + 0.05 * head, 0.82 * head, 0.95 * head, skin)
    shape([(-0.88, -0.1), (-0.7, -0.8), (0, -1.05), (0.7, -0.8), (0.88, -0.1), (0.3, -0.55), (-0.4, -0.4)], hair)
    for side in (-1, 1):
        pen.oval(x + side * 0.33 * head, y + 0.02 * head, 0.19 * head, 0.15 * head, "white")
        pen.oval(x + side * 0.31 * head, y + 0.02 * head, 0.08 * head, 0.1 * head, _INK)
    shape([(0, 0.15), (0.08, 0.36), (-0.04, 0.38)], skin)
    shape([(-0.28, 0.55), (0.28, 0.55), (0.12, 0.72), (-0.12, 0.72)], "#9c2f2f")
