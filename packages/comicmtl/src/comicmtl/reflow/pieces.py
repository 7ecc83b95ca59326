"""Cut a page into one picture a panel. Every drawn pixel goes to some panel, and each balloon whole to one."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from ..analysis.layout import Layout
from ..analysis.masks import bounds, components, dilate, nearest, overlaps

Colour = tuple[int, ...]
_WORKING_PIXELS = 800_000
_DRAWN = 28
"""A pixel this far from the paper's colour, in any channel, is drawn."""


class Piece(NamedTuple):
    """A panel on bare paper: its `image`, and how many of its pixels make one pixel of the page."""

    image: Image.Image
    scale: float = 1.0


class Cut(NamedTuple):
    """A page's `pieces` in reading order, and the colour of its `paper`."""

    pieces: list[Piece]
    paper: Colour


def cut_page(image: Image.Image, layout: Layout) -> Cut:
    """Cut a page in mode L or RGB. One with fewer than two panels, or with doubtful borders, stays whole.

    An inset panel stays visible in the panel round it, and is also a piece of its own.
    """
    shrink = min(1, (_WORKING_PIXELS / (image.width * image.height)) ** 0.5)
    size = max(1, round(image.width * shrink)), max(1, round(image.height * shrink))
    scale = size[0] / image.width, size[1] / image.height
    pixels = np.atleast_3d(np.asarray(image.resize(size, Image.Resampling.BOX)))
    shapes = [panel.paint(np.zeros(size[::-1], np.uint8), 1, scale).view(bool) for panel in layout.panels]
    panels = np.zeros(size[::-1], np.uint16)
    for index in sorted(range(len(shapes)), key=lambda i: -layout.panels[i].area):
        panels[shapes[index]] = index + 1
    paper = _paper(pixels, panels)
    if len(shapes) < 2 or not layout.confident:
        return Cut([Piece(image)], paper)

    drawn = ~cv2.inRange(pixels, np.subtract(paper, _DRAWN), np.add(paper, _DRAWN)).astype(bool)
    balloons = [region.paint(np.zeros_like(panels, np.uint8), 1, scale).view(bool) for region in layout.text]
    claimed = _claim(panels, drawn, [balloon for balloon in balloons if balloon.any()])
    lettered = dilate(np.any([np.zeros_like(drawn), *balloons], 0), 3)
    owners, areas = nearest(claimed), [np.count_nonzero(shape) for shape in shapes]
    pieces = []
    for value, shape in enumerate(shapes, 1):
        within = np.bincount(panels[shape], minlength=len(shapes) + 1)[1:]
        shown = np.zeros(len(shapes) + 1, bool)
        shown[1:] = within > 0.95 * np.array(areas)
        shown[value] = True
        content = (claimed == value) | (shape & shown[owners]) if shown.sum() > 1 else claimed == value
        if (inked := content & drawn).any():
            window = bounds(dilate(inked, 2))
            # Two panels that share one ruled line both show it.
            mask = shown[owners[window]] | (dilate(shape[window], 2) & ~lettered[window])
            pieces.append(Piece(_lift(image, window, mask, scale, paper)))
    return Cut(pieces or [Piece(image)], paper)


def _paper(pixels: np.ndarray, panels: np.ndarray) -> Colour:
    gutters = pixels[::2, ::2][panels[::2, ::2] == 0]
    if len(gutters) < 0.001 * panels.size:
        return (255,) * pixels.shape[2]
    # The commonest shade, since thin gutters are half frame.
    shades = gutters.mean(1).astype(int) // 16
    return tuple(np.median(gutters[shades == np.bincount(shades).argmax()], 0).astype(int).tolist())


def _claim(panels: np.ndarray, drawn: np.ndarray, balloons: list[np.ndarray]) -> np.ndarray:
    """Number every pixel of a panel, and all that is drawn outside the panels, by the panel that will show it."""
    closest = nearest(panels)
    # Predicted borders are a few pixels off, so ink just outside one is its frame.
    claimed = np.where(drawn & dilate(panels > 0, 5), closest, panels)

    # What is left is titles, page numbers and limbs that reach far out. Each goes whole, unless it spans panels.
    loose = components(drawn & (claimed == 0), 3) > 0
    groups = components(dilate(loose, 4)) * loose
    groups[np.isin(groups, _scanner_edges(groups))] = 0
    votes = overlaps(groups[groups > 0], closest[groups > 0])
    agreed = np.where(votes.max(1) > 0.7 * votes.sum(1), votes.argmax(1), 0).astype(np.uint16)[groups]
    claimed = np.where(groups == 0, claimed, np.where(agreed > 0, agreed, closest))

    _give_balloons(claimed, panels, closest, balloons)
    return claimed


def _give_balloons(claimed: np.ndarray, panels: np.ndarray, closest: np.ndarray, balloons: list[np.ndarray]) -> None:
    """A balloon goes to the panel that holds most of it, or follows a lobe that it is joined to."""
    count = int(panels.max()) + 1
    windows = [tuple(slice(max(s.start - 4, 0), s.stop + 4) for s in bounds(balloon)) for balloon in balloons]
    shares = []
    for balloon, window in zip(balloons, windows, strict=True):
        inside = np.bincount(panels[window][balloon[window]], minlength=count) * (np.arange(count) > 0)
        votes = inside + 0.01 * np.bincount(closest[window][balloon[window]], minlength=count)
        shares.append(votes / votes.sum())
    owners = [int(share.argmax()) for share in shares]
    for index in sorted(range(len(balloons)), key=lambda i: -shares[i].max()):
        window, share = windows[index], shares[index]
        body = np.ascontiguousarray(balloons[index][window])
        crossing = (panels[window][body] != owners[index]).mean() > 0.03
        if crossing:
            for other, balloon in enumerate(balloons):
                joined = other != index and (balloon[window] & dilate(body, 1)).any()
                beside = (closest[window][dilate(body, 3)] == owners[other]).any()
                if joined and beside and shares[other].max() >= share.max():
                    owners[index] = owners[other]
        claimed[window][dilate(body, 3) if crossing else body] = owners[index]


def _scanner_edges(groups: np.ndarray) -> np.ndarray:
    """The groups that lie wholly in the outermost hundredth of the page: shadows and torn edges of a scan."""
    rim = max(2, min(groups.shape) // 100)
    return np.setdiff1d(np.arange(groups.max() + 1), groups[rim:-rim, rim:-rim][groups[rim:-rim, rim:-rim] > 0])


def _lift(
    image: Image.Image, window: tuple[slice, slice], mask: np.ndarray, scale: tuple[float, float], paper: Colour
) -> Image.Image:
    """The part of the page under a window of the working maps, with all outside `mask` turned to paper."""
    rows, columns = window
    box = columns.start / scale[0], rows.start / scale[1], columns.stop / scale[0], rows.stop / scale[1]
    piece = image.crop((round(box[0]), round(box[1]), round(box[2]), round(box[3])))
    foreign = Image.fromarray(~mask * np.uint8(255)).resize(piece.size, Image.Resampling.BILINEAR)
    piece.paste(paper, mask=foreign)
    return piece
