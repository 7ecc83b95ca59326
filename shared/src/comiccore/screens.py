"""Screens by name, sizes as people type them, and the rule that fits a page in a box."""

import difflib
import re
from typing import NamedTuple

from .errors import InputError


class Size(NamedTuple):
    """Pixels, in Pillow's order."""

    width: int
    height: int


class Fit(NamedTuple):
    """Resize the page to ``size``. To pad it, paste it at ``offset`` (x, y) on a ``canvas``."""

    size: Size
    canvas: Size
    offset: tuple[int, int]


SCREENS: dict[str, Size] = {
    name: size
    for size, names in {
        Size(1072, 1448): "kindle-11 kindle-paperwhite-3 kindle-paperwhite-4 kobo-clara",
        Size(1236, 1648): "kindle-paperwhite-5",
        Size(1272, 1696): "kindle-paperwhite-6 kindle-colorsoft",
        Size(1264, 1680): "kindle-oasis-2 kindle-oasis-3 kobo-libra",
        Size(1860, 2480): "kindle-scribe-1 kindle-scribe-2",
        Size(1440, 1920): "kobo-sage kobo-forma",
        Size(1404, 1872): "kobo-elipsa remarkable-1 remarkable-2",
        Size(1620, 2160): "remarkable-paper-pro",
    }.items()
    for name in names.split()
}
MAX_PIXELS = 500_000_000
STRIP_ASPECT = 3
"""A page more than this many times as tall as it is wide is a strip, made for scrolling."""


def screen_size(name: str) -> Size:
    """The pixels of a screen. Case, spaces, hyphens and a leading ``kindle`` do not matter."""
    by_key = {_key(known): known for known in SCREENS}
    if _key(name) in by_key:
        return SCREENS[by_key[_key(name)]]
    close = [key for key in by_key if _key(name) in key] or difflib.get_close_matches(_key(name), by_key)
    choices = ", ".join(by_key[key] for key in close or by_key)
    raise InputError(f"unknown screen {name!r}; choose from {choices}, or give its pixels with --size")


def parse_size(text: str) -> Size:
    """Read ``WIDTHxHEIGHT``, such as ``1236x1648``."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*[x×*]\s*(\d{1,9})\s*(?:px)?\s*", text, re.IGNORECASE)
    if not match or 0 in (size := Size(int(match[1]), int(match[2]))):
        raise InputError(f"size {text!r} is not WIDTHxHEIGHT in pixels, such as 1236x1648")
    if size.width * size.height > MAX_PIXELS:
        raise InputError(f"size {text!r} is over the limit of {MAX_PIXELS // 10**6} megapixels a page")
    return size


def is_strip(size: tuple[int, int]) -> bool:
    """Whether a page of this (width, height) is made for scrolling."""
    return size[1] > STRIP_ASPECT * size[0]


def fit(size: tuple[int, int], box: tuple[int, int], *, stretch: bool = False) -> Fit:
    """Fit a page of ``size`` in ``box``, both (width, height), enlarging it if it is smaller. Nothing is cut.

    The page keeps its shape, or with ``stretch`` fills the box. A strip always keeps its shape and is fitted by width,
    so its canvas is taller than the box.
    """
    (width, height), canvas = size, Size(*box)
    scale = min(canvas.width / width, canvas.height / height)
    # A sliver such as the scan of a spine is tall too, but filling the width would blow it up.
    if is_strip(size) and width * 4 >= canvas.width:
        scale = canvas.width / width
    elif stretch:
        return Fit(canvas, canvas, (0, 0))
    fitted = Size(max(1, round(width * scale)), max(1, round(height * scale)))
    canvas = Size(canvas.width, max(canvas.height, fitted.height))
    return Fit(fitted, canvas, ((canvas.width - fitted.width) // 2, (canvas.height - fitted.height) // 2))


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower()).removeprefix("kindle")
