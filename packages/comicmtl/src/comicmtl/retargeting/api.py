"""Retarget one panel."""

from __future__ import annotations

import math
import os
import re
from typing import NamedTuple

import numpy as np
from PIL import Image

from .._core.books import normalise, read_image
from .._core.errors import InputError
from .._core.screens import MAX_PIXELS
from ..analysis.predictor import PathLike, Predictor, default_predictor
from .guide import Guide
from .solver import solve
from .warp import Warp


class Retargeted(NamedTuple):
    """The new `image`, the `warp` that made it, and what was `protected`: a small bool mask that covers the input."""

    image: Image.Image
    warp: Warp
    protected: np.ndarray


def retarget(
    image: Image.Image | PathLike,
    aspect: str | float,
    *,
    protect: Image.Image | PathLike | np.ndarray | None = None,
    crop: bool = True,
    predictor: Predictor | None = None,
) -> Retargeted:
    """Narrow or widen a panel, keeping its height. Characters and text are scaled uniformly and never cropped.

    Args:
        image: the panel, or its file.
        aspect: the new shape, as "W:H" or as width over height.
        protect: more regions to keep rigid, at the panel's size: a bool array, or a picture that is light or opaque
            there and black or transparent elsewhere.
        crop: whether margins that hold only background may be cut off.
        predictor: the networks; by default the shipped ones.
    """
    ratio = parse_aspect(aspect)
    panel = normalise(image) if isinstance(image, Image.Image) else read_image(image)
    size = max(1, round(min(panel.height * ratio, 1e12))), panel.height
    if size[0] * size[1] > MAX_PIXELS:
        raise InputError(f"aspect {aspect} would make a picture of over {MAX_PIXELS // 10**6} megapixels")
    mask = None if protect is None else _read_mask(protect, panel.size)
    guide = Guide.of(panel, (predictor or default_predictor())(panel), mask)
    warp = solve(guide, panel.size, size, crop=crop)
    return Retargeted(warp.render(panel, _margin_colour(panel)), warp, guide.protected)


def parse_aspect(aspect: str | float) -> float:
    """Width over height, from "9:16", "9x16", "9/16" or a number."""
    try:
        width, height = (*re.split("[:：x×/]", str(aspect).lower(), maxsplit=1), "1")[:2]
        ratio = float(width) / float(height) if float(height) > 0 else 0
    except ValueError:
        ratio = 0
    if not (math.isfinite(ratio) and ratio > 0):
        raise InputError(f"aspect {aspect!r} is not W:H with two positive numbers, such as 9:16")
    return ratio


def _read_mask(protect: Image.Image | PathLike | np.ndarray, size: tuple[int, int]) -> np.ndarray:
    name = os.fspath(protect) if isinstance(protect, str | os.PathLike) else "protect"
    if isinstance(protect, np.ndarray):
        mask = protect != 0
    elif isinstance(protect, Image.Image):
        mask = _painted(protect, normalise(protect))
    else:
        flat = read_image(protect)
        with Image.open(protect) as stored:
            mask = _painted(stored, flat)
    if mask.shape != size[::-1]:
        found = "x".join(map(str, mask.shape[::-1]))
        raise InputError(f"{name}: the mask is {found}, but the panel is {size[0]}x{size[1]}")
    if not mask.any() and not isinstance(protect, np.ndarray):
        raise InputError(f"{name}: the mask marks nothing; paint the regions to protect in white on black")
    rim = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    if rim.mean() > 0.75 and not mask.all() and not isinstance(protect, np.ndarray):
        raise InputError(f"{name}: the mask seems inverted; paint the regions to protect in white on black")
    return np.ascontiguousarray(mask)


def _painted(stored: Image.Image, flat: Image.Image) -> np.ndarray:
    """A layer saved with transparency marks what is painted, in any colour. Otherwise anything but black does."""
    if stored.has_transparency_data and (alpha := np.asarray(stored.convert("RGBA").getchannel("A"))).min() == 0:
        return alpha > 0
    levels = np.atleast_3d(np.asarray(flat)).max(2)
    return levels > levels.max() // 4


def _margin_colour(image: Image.Image) -> tuple[int, ...]:
    """The colour round the panel's edge if there is one, and white otherwise."""
    pixels = np.atleast_3d(np.asarray(image))
    ring = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]).astype(int)
    colour = np.median(ring, 0).astype(int)
    even = (np.abs(ring - colour).max(1) < 24).mean() > 0.7
    return tuple(colour.tolist()) if even else (255,) * len(colour)
