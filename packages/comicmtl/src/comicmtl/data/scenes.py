"""Scenes with exact depth order: a backdrop, then people and objects pasted on it from far to near."""

from __future__ import annotations

import cv2
import numpy as np

from ..classes import ANY_STUFF, PERSON, THINGS
from .coco import MAX_SEGMENTS
from .geometry import girth
from .picture import Picture, overlap
from .sources import Cutout, Sources

Shape = tuple[int, int]


def crop(rng: np.random.Generator, picture: Picture, shape: Shape, zoom: float = 2.5) -> Picture:
    """A random view of a picture at the given size, half of the time centred on one of its objects."""
    height, width = picture.shape
    scale = min(height / shape[0], width / shape[1]) / zoom ** (rng.random() ** 1.5)
    h, w = max(1, int(shape[0] * scale * rng.uniform(0.9, 1))), max(1, int(shape[1] * scale * rng.uniform(0.9, 1)))
    top, left = rng.integers(height - h + 1), rng.integers(width - w + 1)
    if rng.random() < 0.5:
        coarse = picture.classes[::8, ::8]
        spots = np.argwhere(coarse == rng.choice(np.unique(coarse)))
        y, x = spots[rng.integers(len(spots))] * 8
        top, left = np.clip(y - h // 2, 0, height - h), np.clip(x - w // 2, 0, width - w)
    view = picture[top : top + h, left : left + w].resized(*shape)
    return view.mirrored() if rng.random() < 0.5 else view


def plain_backdrop(rng: np.random.Generator, shape: Shape, white: bool = False) -> Picture:
    """What artists put behind a close-up: nothing, a wash, a gradient or speed lines."""
    height, width = shape
    if white or rng.random() < 0.3:
        image: np.ndarray = np.full((height, width, 3), 255, np.uint8)
    else:
        cells = (rng.integers(1, 6), rng.integers(1, 6), 1)
        colours = rng.uniform(20, 255, 3) + rng.normal(0, rng.uniform(0, 50), cells)
        image = cv2.resize(colours.clip(0, 255).astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)
    if not white and rng.random() < 0.4:
        centre = rng.uniform(0.2, 0.8, 2) * (width, height) * (1 if rng.random() < 0.7 else rng.normal(0, 9, 2))
        count = rng.integers(20, 160)
        rim = rng.random((count, 2)) * (width, height)
        rim[np.arange(count), rng.integers(2, size=count)] *= 0
        rim = np.where(rng.random((count, 1)) < 0.5, rim, (width, height) - rim)
        ends = rim + (centre - rim) * rng.uniform(0.2, 0.7, (count, 1))
        cv2.polylines(image, list(np.stack([rim, ends], 1).astype(np.int32)), False, (0, 0, 0), int(rng.integers(1, 3)))
    return Picture.unlabelled(image, ANY_STUFF, -2.5)


def layered_scene(rng: np.random.Generator, sources: Sources, shape: Shape, backdrop: Picture) -> Picture:
    """Paste distant objects, a cast of people and things in front of them onto `backdrop`, in place."""
    height, width = shape
    horizon = rng.uniform(0.15, 0.5) * height
    for _ in range(rng.integers(3)):
        size = rng.uniform(0.2, 0.6) * height
        foot = horizon + size * rng.uniform(0.4, 0.9)
        _paste(rng, backdrop, sources.cutout(rng, False), size, foot, rng.uniform(0, width), -9)

    count = rng.choice([0, 1, 2, 3, 4, 6], p=[0.08, 0.3, 0.32, 0.15, 0.1, 0.05])
    nearest = np.exp(rng.uniform(np.log(0.07), np.log(0.3))) * min(height, 1.5 * width)
    girths = np.sort(nearest * np.exp(-rng.random(count) * rng.choice([0.15, 0.7, 1.2])))
    places = (rng.permutation(count) + rng.uniform(0.1, 0.9, count)) / max(count, 1) * width
    known = backdrop.nearness[::8, ::8][np.isfinite(backdrop.nearness[::8, ::8])]
    base = np.percentile(known, 85) + rng.uniform(0.1, 0.6) if known.size else 0
    for wanted, x in zip(girths, places, strict=True):
        if person := sources.cutout(rng, True):
            size = min(person.mask.shape[0] * wanted / (2 * girth(person.mask[::2, ::2].copy())), 3 * height)
            foot = horizon + size * rng.uniform(0.75, 0.95) - min(wanted * rng.uniform(0, 1), horizon)
            if person.truncated and foot < height and (size > 0.45 * height or rng.random() < 0.5):
                foot = height + 2
            level = base + np.log(wanted / girths[-1])
            _paste(rng, backdrop, person, size, foot, x, level)
            if rng.random() < 0.3:
                held = min(foot - size * rng.uniform(0.1, 0.4), height)
                _paste(rng, backdrop, sources.cutout(rng, False), wanted * rng.uniform(1, 2.5), held, x, level + 0.15)

    for _ in range(rng.choice(4, p=[0.45, 0.3, 0.15, 0.1])):
        size = rng.uniform(0.15, 0.5) * height
        foot = height + size * rng.uniform(-0.2, 0.4)
        _paste(rng, backdrop, sources.cutout(rng, False), size, foot, rng.uniform(0, width), base + 0.25)
    if rng.random() < 0.15:
        size, side = rng.uniform(0.6, 1.2) * height, rng.integers(2)
        x = side * width + (2 * side - 1) * size * rng.uniform(0, 0.3)
        _paste(rng, backdrop, sources.cutout(rng, False), size, height * rng.uniform(1, 1.2), x, base + 0.4)
    return backdrop


def scaled_cutout(
    rng: np.random.Generator, cutout: Cutout, size: float, limit: float = np.inf
) -> tuple[Picture, np.ndarray]:
    """A cut-out scaled to `size` pixels high and at most `limit` wide, and its mask."""
    h, w = cutout.mask.shape
    scale = min(size / h, limit / w)
    shape = max(2, int(w * scale * rng.uniform(0.9, 1.1))), max(2, int(h * scale))
    image = cv2.resize(cutout.image, shape, interpolation=cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR)
    mask = cv2.resize(cutout.mask.view(np.uint8) * 255, shape)
    if rng.random() < 0.5:
        image, mask = cv2.flip(image, 1), cv2.flip(mask, 1)
    layer = Picture.unlabelled(image, cutout.label)
    layer.segments[:] = rng.integers(MAX_SEGMENTS + 1, 256)
    return layer, mask > 127


def _paste(
    rng: np.random.Generator, scene: Picture, cutout: Cutout | None, size: float, foot: float, x: float, level: float
) -> None:
    """Stand a cut-out with its foot at (x, foot), at nearness `level` or just in front of whatever it covers."""
    if cutout is None:
        return
    wide = cutout.label == PERSON or cutout.label >= len(THINGS)
    layer, mask = scaled_cutout(rng, cutout, size, size * (3 if wide else 1.5))
    top, left = int(foot) - layer.shape[0], int(x) - layer.shape[1] // 2
    here, there = overlap(scene.shape, layer.shape, top, left)
    covered = scene.nearness[here][::4, ::4][mask[there][::4, ::4]]
    covered = covered[np.isfinite(covered)]
    if covered.size:
        rank = int(0.93 * covered.size)
        level = max(level, np.partition(covered, rank)[rank] + 0.15)
    layer.nearness[:] = level if level > -9 else np.nan
    scene.paste(layer, mask, top, left)
