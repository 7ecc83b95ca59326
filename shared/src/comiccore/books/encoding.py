"""Encode a page, losslessly unless asked otherwise."""

import io
from typing import Any, NamedTuple

from PIL import Image

from ..errors import InputError
from .images import blame, normalise, open_header, profile_for
from .png import encode_png

FORMATS = ("png", "jpeg", "webp", "avif", "tiff", "bmp", "gif")
_ALIASES = {"jpg": "jpeg", "tif": "tiff", "mpo": "jpeg"}
_LOSSY = ("jpeg", "webp", "avif")
_MAX_SIDE = {"jpeg": 65500, "webp": 16383, "avif": 16384, "gif": 65535}


class Encoded(NamedTuple):
    """An image file's bytes, and what its header says."""

    data: bytes
    format: str
    size: tuple[int, int]
    mode: str
    profile: bytes | None

    @property
    def suffix(self) -> str:
        """With its dot."""
        return {"jpeg": ".jpg", "tiff": ".tif", "jpeg2000": ".jp2"}.get(self.format, f".{self.format}")


def format_named(name: str) -> str:
    """The format that a name or suffix means, such as ``jpeg`` for ``.JPG``."""
    name = name.lower().lstrip(".")
    return _ALIASES.get(name, name)


def choose_format(format: str | None, quality: int | None) -> str:
    """Check the two options together. With neither the format is PNG; a quality alone means JPEG."""
    chosen = format_named(format) if format else "png" if quality is None else "jpeg"
    if chosen not in FORMATS:
        raise InputError(f"unknown image format {format!r}; choose from {', '.join(FORMATS)}")
    if quality is not None and chosen not in _LOSSY:
        raise InputError(f"{chosen} has no quality setting; that is for {', '.join(_LOSSY)}")
    if quality is not None and not 1 <= quality <= 100:
        raise InputError(f"quality {quality} is not between 1 and 100")
    return chosen


def encode(image: Image.Image, format: str | None = None, quality: int | None = None) -> bytes:
    """The bytes of an image file. A grey page is saved as grey, and of the metadata only an ICC profile is kept.

    ``quality`` is 1 to 100. Without it WebP is lossless, and JPEG and AVIF use 92.
    """
    format = choose_format(format, quality)
    page = normalise(image)
    if max(page.size) > _MAX_SIDE.get(format, 2**31):
        raise InputError(
            f"{format} holds at most {_MAX_SIDE[format]} px a side, not {page.width}x{page.height}; use png"
        )
    if format == "png":
        return encode_png(page)
    # Colour is not subsampled: that smears the edges of lettering and tone.
    options: dict[str, Any] = {
        "jpeg": {"quality": quality or 92, "subsampling": "4:4:4"},
        "avif": {"quality": quality or 92, "subsampling": "4:4:4", "speed": 8},
        "webp": {"quality": quality} if quality else {"lossless": True, "quality": 25, "method": 1},
        "tiff": {"compression": "tiff_adobe_deflate"},
    }
    profile = profile_for("RGB" if format in ("webp", "avif") else page.mode, page)
    file = io.BytesIO()
    page.save(file, format, icc_profile=profile, **options.get(format, {}))
    return file.getvalue()


def describe(data: bytes, label: str) -> Encoded:
    """Read the header of an image file."""
    with blame(label):
        image = open_header(io.BytesIO(data), label)
    profile = profile_for(image.mode, image) if image.mode in ("L", "RGB") else None
    return Encoded(data, format_named(image.format or ""), image.size, image.mode, profile)
