"""Decode an image in any mode to an upright 8-bit page."""

import importlib
import importlib.util
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ..errors import InputError
from ..outputs import PathLike
from ..screens import MAX_PIXELS
from .limits import check_pixels, page_too_large

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_PROFILE_SPACE = {"L": b"GRAY", "RGB": b"RGB ", "CMYK": b"CMYK"}
_JXL_SIGNATURES = (b"\xff\x0a", b"\0\0\0\x0cJXL ")


class DamagedPage(InputError):
    """One page cannot be decoded. The rest of its book still can."""


def read_image(path: PathLike) -> Image.Image:
    """Read one image file as a page in mode L or RGB."""
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    with file:
        return decode(file, str(path))


def decode(file: IO[bytes], label: str, frame: int = 0) -> Image.Image:
    """Decode a page in mode L or RGB, or raise ``DamagedPage`` under the name ``label``."""
    with blame(label):
        image = open_header(file, label)
        if frame:
            image.seek(frame)
            check_pixels(label, image.size)
        return normalise(image)


def open_header(file: IO[bytes], label: str) -> Image.Image:
    """Open an image without decoding it, and refuse it if it is too large."""
    try:
        image = Image.open(file, formats=_formats())
    except Image.DecompressionBombError as error:
        raise page_too_large(label, "the image") from error
    except UnidentifiedImageError as error:
        file.seek(0)
        start = file.read(12)
        if start.startswith(_JXL_SIGNATURES):
            raise DamagedPage(f"{label}: JPEG XL needs a plugin: pip install pillow-jxl-plugin") from error
        raise DamagedPage(f"{label}: {'is not an image in a known format' if start else 'is empty'}") from error
    check_pixels(label, image.size)
    return image


@contextmanager
def blame(label: str) -> Iterator[None]:
    """Turn a decoder's failure into ``DamagedPage``. Decoders raise nearly every kind of exception."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise DamagedPage(f"{label}: cannot be decoded: {error}") from error


def normalise(image: Image.Image) -> Image.Image:
    """Return the page upright and on white, in mode L if it is grey and RGB otherwise.

    ``image`` is not changed, and is itself returned if it needs nothing. An ICC profile that still applies is in
    ``info["icc_profile"]``.
    """
    image.load()
    page = image
    with suppress(Exception):  # Broken metadata is ignored.
        turn = image.getexif().get(ExifTags.Base.Orientation)
        if turn in _UPRIGHT:
            page = image.transpose(_UPRIGHT[turn])
    page = _on_white(_to_8_bits(page))
    # WebP has no grey mode, and its conversion from YUV rounds each channel differently.
    if page.mode != "L" and _is_grey(page, tolerance=2 if image.format == "WEBP" else 0):
        page = page.getchannel("G")
    elif page.mode == "RGBA":
        page = page.convert("RGB")
    if page is not image:
        profile = profile_for(page.mode, image)
        page.info = {"icc_profile": profile} if profile else {}
    return page


def profile_for(mode: str, image: Image.Image) -> bytes | None:
    """The ICC profile of ``image``, if it describes pixels of this mode."""
    profile = image.info.get("icc_profile")
    return profile if isinstance(profile, bytes) and profile[16:20] == _PROFILE_SPACE[mode] else None


def _to_8_bits(image: Image.Image) -> Image.Image:
    """To L, LA, RGB or RGBA."""
    if image.mode[0] in "IF":
        return _from_deep_grey(image)
    if image.mode == "CMYK" and (profile := profile_for("CMYK", image)):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            managed = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
            # A page printed with the black plate alone is grey, whatever tint the profile gives that ink.
            if managed and not _is_grey(image):
                return managed
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    return image if image.mode == mode else image.convert(mode)


def _from_deep_grey(image: Image.Image) -> Image.Image:
    values = np.asarray(image)
    if image.mode == "F":
        scaled = np.nan_to_num(values) * (255 if np.nanmax(values) <= 1 else 1)
        return Image.fromarray(scaled.clip(0, 255).round().astype(np.uint8))
    if image.mode == "I":  # Holds 8-bit or 16-bit values, and does not say which.
        values = values.clip(0, 65535) * (257 if values.max() <= 255 else 1)
    table = (np.arange(65536) / 257).round().astype(np.uint8)
    if isinstance(clear := image.info.get("transparency"), int):
        table[clear] = 255
    return Image.fromarray(table[values])


def _on_white(image: Image.Image) -> Image.Image:
    """To L, RGB or opaque RGBA, which is left alone since a grey page needs only one channel of it."""
    if image.mode in ("L", "RGB") or (image.mode == "RGBA" and image.getchannel("A").getextrema() == (255, 255)):
        return image
    paper = Image.new(image.mode[:-1], image.size, "white")
    paper.paste(image, mask=image)
    return paper


def _is_grey(image: Image.Image, tolerance: int = 0) -> bool:
    """Whether the first three channels agree everywhere. Works in bands, so colour is found early and cheaply."""
    rows = max(1, 2**17 // max(1, image.width))
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        first, second, third = (np.asarray(band.getchannel(channel)) for channel in range(3))
        for other in (first, third):
            if (np.maximum(second, other) - np.minimum(second, other)).max(initial=0) > tolerance:
                return False
    return True


@cache
def _formats() -> list[str]:
    """The formats that pages come in. Others that Pillow knows have no signature, or start a program."""
    for plugin in ("WebP", "Avif", "Tiff", "Jpeg2K"):
        importlib.import_module(f"PIL.{plugin}ImagePlugin")
    Image.preinit()
    if importlib.util.find_spec("pillow_jxl"):
        importlib.import_module("pillow_jxl")
    known = ("PNG", "JPEG", "WEBP", "AVIF", "TIFF", "GIF", "BMP", "JPEG2000", "PPM", "JXL", "HEIF")
    return [name for name in known if name in Image.OPEN]


# Pillow's own limit is process-wide, also stops `crop`, and is below a 1200 dpi scan. `check_pixels` takes its place.
if Image.MAX_IMAGE_PIXELS is not None and Image.MAX_IMAGE_PIXELS < MAX_PIXELS:
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", "(Possibly c|C)orrupt EXIF|Truncated File Read|Metadata Warning", module=r"PIL\.")
