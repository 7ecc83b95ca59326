import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from comiccore import books
from comiccore.errors import InputError

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "AVIF", "TIFF", "GIF", "BMP"])
def test_every_format_is_read_by_content_and_grey_stays_grey(make, format):
    page = Image.linear_gradient("L").resize((64, 64))
    read = books.read_image(make.file("page.JPG", make.encoded(page.convert("RGB"), format, quality=95)))
    assert read.mode == "L"
    assert np.abs(np.asarray(read, int) - np.asarray(page)).mean() < 2


@pytest.mark.parametrize("mode", ["P", "RGB", "RGBA", "LA", "CMYK", "I;16", "I;16B", "I", "F"])
def test_any_storage_of_a_grey_page_gives_the_8_bit_page(make, same, mode):
    page = make.page()
    if mode[0] == "I":
        stored = Image.fromarray((np.asarray(page, int) * 257).astype({"I": "i4", "I;16": "<u2", "I;16B": ">u2"}[mode]))
    else:
        stored = page.convert(mode)
    assert stored.mode == mode
    assert same(books.read_image(make.file("page.tif", make.encoded(stored, "TIFF"))), page)


def test_one_bit_and_dark_16_bit_pages(make, same):
    bits = make.page().convert("1")
    assert same(books.read_image(make.file("a.png", make.encoded(bits))), bits.convert("L"))
    dark = Image.fromarray(np.full((2, 2), 200, np.uint16))
    assert books.read_image(make.file("b.png", make.encoded(dark))).getextrema() == (1, 1)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "I;16"])
def test_a_transparent_colour_becomes_white(make, mode):
    data = make.encoded(Image.new(mode, (2, 2)), transparency=(0, 0, 0) if mode == "RGB" else 0)
    page = books.read_image(make.file("a.png", data))
    assert (page.mode, page.getextrema()) == ("L", (255, 255))


def test_alpha_is_composited_on_white():
    assert books.normalise(Image.new("RGBA", (1, 1), (255, 0, 0, 128))).getpixel((0, 0)) == (255, 127, 127)
    assert books.normalise(Image.new("LA", (1, 1), (0, 128))).getpixel((0, 0)) == 127
    assert books.normalise(Image.new("RGBA", (1, 1), (255, 0, 0, 0))).getpixel((0, 0)) == 255


@pytest.mark.parametrize("colour", [(35, 31, 32), (42, 42, 41), (240, 230, 190)])
def test_one_tinted_pixel_keeps_the_page_in_colour(same, colour):
    page = Image.new("RGB", (500, 700), "white")
    page.putpixel((499, 699), colour)
    assert same(books.normalise(page.convert("RGBA")), page)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once_and_cleared(make, same, format, orientation):
    stored = make.page(colour=True)
    stored.getexif()[274] = orientation
    read = books.read_image(make.file("a", make.encoded(stored, format, exif=stored.getexif(), lossless=True)))
    assert same(read, ImageOps.exif_transpose(stored))
    assert same(books.normalise(read), read)
    assert 274 not in Image.open(io.BytesIO(books.encode(read, "jpeg"))).getexif()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["PNG", "JPEG"])
@pytest.mark.parametrize("exif", [b"Exif\0\0nonsense", b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12\x01"])
def test_broken_exif_is_ignored(make, format, exif):
    assert books.read_image(make.file("a", make.encoded(make.page(), format, exif=exif))).size == (30, 40)


def test_a_profile_is_kept_only_where_it_applies(make):
    colour = books.read_image(make.file("a", make.encoded(make.page(colour=True).convert("RGBA"), icc_profile=SRGB)))
    assert Image.open(io.BytesIO(books.encode(colour))).info["icc_profile"] == SRGB
    grey = books.read_image(make.file("b", make.encoded(make.page().convert("RGB"), icc_profile=SRGB)))
    assert "icc_profile" not in grey.info


@given(st.integers(1, 700), st.integers(1, 500), st.booleans(), st.integers(0, 2))
def test_png_is_lossless_under_each_filter(width, height, colour, axis):
    values = np.random.default_rng(0).integers(0, 3, (height, width, 3), np.uint8).cumsum(axis, np.uint8)
    values[..., 0] = values[..., 1] + 1
    values = values if colour else values[..., 2]
    data = books.encode(Image.fromarray(values))
    Image.open(io.BytesIO(data)).verify()
    assert np.array_equal(Image.open(io.BytesIO(data)), values)


@pytest.mark.parametrize(
    ("format", "quality", "size", "message"),
    [
        ("png", 80, 1, "no quality"),
        ("jpg", 0, 1, "between"),
        ("eps", None, 1, "unknown"),
        ("webp", None, 20000, "16383"),
    ],
)
def test_bad_encoding_options(format, quality, size, message):
    with pytest.raises(InputError, match=message):
        books.encode(Image.new("L", (1, size)), format, quality)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(("size", "refused"), [((11060, 16590), False), ((23000, 23000), True), ((90000, 90000), True)])
def test_the_pixel_limit_is_judged_from_the_header(make, size, refused):
    header = b"IHDR" + struct.pack(">2I5B", *size, 8, 0, 0, 0, 0)
    data = make.png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + make.png()[33:]
    for path in (make.file("big.png", data), make.zip({"1.png": make.png(), "big.png": data})):
        if refused:
            with pytest.raises(InputError, match=r"big\.png.*500 megapixels"):
                books.open_book(path)
        else:
            assert books.open_book(path)[-1].pixels == size[0] * size[1]


def test_importing_loads_no_heavy_library():
    code = "import sys, comiccore.books; sys.exit(bool({'torch', 'pypdfium2', 'py7zr', 'rich'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
