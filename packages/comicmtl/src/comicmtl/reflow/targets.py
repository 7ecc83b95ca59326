"""The screens that pages are laid out for, and how panels are placed on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from .._core.errors import InputError
from .._core.screens import parse_size, screen_size
from .pieces import Colour, Piece

MAX_ZOOM = 2.6
"""No panel is enlarged more than this over a page that would fill the screen, so that lettering stays even."""
_SHARING = 0.8
"""Panels share a screen while each keeps this much of the size that it would have alone."""


@dataclass(frozen=True)
class Target:
    """A screen in pixels. One that scrolls gets slices of any height up to `height`, each at most `max_bytes`."""

    width: int
    height: int
    scrolls: bool = False
    max_bytes: int | None = None

    @property
    def gap(self) -> int:
        """Pixels between panels."""
        return round(min(self.width, self.height) * (0.07 if self.scrolls else 0.025))

    @property
    def room(self) -> tuple[int, int]:
        """The width and height that a panel may take."""
        if self.scrolls:
            return self.width - self.gap // 2, self.height - self.gap
        return self.width - self.gap, self.height - self.gap

    def zoom(self, piece: Piece, page: tuple[int, int]) -> float:
        """How much a piece's image is enlarged when it has the screen to itself."""
        even = MAX_ZOOM * (self.width * self.height / (page[0] * page[1])) ** 0.5 / piece.scale
        return min(self.room[0] / piece.image.width, self.room[1] / piece.image.height, even)


TARGETS = {
    "webtoon": Target(800, 1280, scrolls=True, max_bytes=2_000_000),
    "phone": Target(1080, 1920),
    "square": Target(1080, 1080),
    "slides": Target(1920, 1080),
}


def choose_target(to: str | None, size: str | tuple[int, int] | None, screen: str | None) -> Target:
    """The target that one of the three names; a webtoon if none does."""
    if sum(choice is not None for choice in (to, size, screen)) > 1:
        raise InputError("give only one of --to, --size and --screen")
    if screen is not None:
        return Target(*screen_size(screen))
    if size is not None:
        pixels = parse_size(size if isinstance(size, str) else f"{size[0]}x{size[1]}")
        if min(pixels) < 64:
            raise InputError(f"size {size} is too small to read: each side needs 64 pixels")
        return Target(*pixels)
    if (to or "webtoon") not in TARGETS:
        raise InputError(f"unknown target {to!r}; choose from {', '.join(TARGETS)}")
    return TARGETS[to or "webtoon"]


def lay_out(
    pieces: Sequence[Piece], page: tuple[int, int], target: Target, paper: Colour, rtl: bool
) -> Iterator[Image.Image]:
    """Screens or slices that show the pieces of a page in order, none of them cut."""
    sizes = np.array([np.multiply(piece.image.size, target.zoom(piece, page)) for piece in pieces])
    start = 0
    while start < len(pieces):
        count, axis, shrink = _fill(sizes[start:], target)
        group = np.maximum(np.floor(sizes[start : start + count] * shrink + 1e-6), 1).astype(int)
        extent = group[:, axis].sum() + target.gap * (count - 1)
        canvas_size = np.array([target.width, extent + target.gap if target.scrolls else target.height])
        canvas = Image.new(pieces[start].image.mode, (int(canvas_size[0]), int(canvas_size[1])), paper)
        position = (canvas_size[axis] - extent) // 2
        for index in range(count)[:: -1 if rtl and axis == 0 else 1]:
            corner = (canvas_size - group[index]) // 2
            corner[axis] = position
            shown = pieces[start + index].image.resize(group[index].tolist(), Image.Resampling.LANCZOS, reducing_gap=3)
            canvas.paste(shown, tuple(corner.tolist()))
            position += group[index, axis] + target.gap
        yield canvas
        start += count


def _fill(sizes: np.ndarray, target: Target) -> tuple[int, int, float]:
    """How many of the next pieces share a screen, along which axis (0 is a row), and how much they shrink for it."""
    best = (1, 1, 1.0)
    for axis in (1,) if target.scrolls else (1, 0):
        shrinks = (target.room[axis] - target.gap * np.arange(len(sizes))) / np.cumsum(sizes[:, axis])
        count = int((shrinks >= (1 if target.scrolls else _SHARING)).sum())
        if count > best[0]:
            best = (count, axis, min(1.0, float(shrinks[count - 1])))
    return best
