"""Cut a strip to a site's upload limits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PIL import Image

from .._core.books import encode


class Limits(NamedTuple):
    width: int
    height: int
    size: int
    """Bytes a slice."""


SITES = {"webtoon": Limits(800, 1280, 2_000_000), "tapas": Limits(940, 4000, 2_000_000)}
"""As creators report them for WEBTOON Canvas and Tapas."""


def cuts(gaps: Sequence[int], height: int) -> Iterator[tuple[int, int]]:
    """The top and bottom of each slice. Cuts fall on ``gaps``, the last of which is the strip's end, where they can."""
    top = 0
    while top < gaps[-1]:
        bottom = max((gap for gap in gaps if top < gap <= top + height), default=top + height)
        yield top, bottom
        top = bottom


def within(image: Image.Image, size: int) -> bytes:
    """A PNG if that fits in ``size`` bytes, or else the best JPEG that does."""
    data = encode(image, "png")
    for quality in range(95, 0, -10):
        if len(data) <= size:
            break
        data = encode(image, "jpeg", quality)
    return data
