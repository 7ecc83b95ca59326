import io
import zlib

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from comiccore import books
from comiccore.errors import InputError

GREY = "/Subtype /Image /Width 300 /Height 400 /ColorSpace /DeviceGray /BitsPerComponent 8"
FULL = "q 150 0 0 200 0 0 cm /X0 Do Q "
TEXT = "BT /F 20 Tf 20 20 Td (Hello) Tj ET"


@pytest.fixture
def scan(make):
    return make.page(size=(300, 400))


@pytest.fixture
def pdf(make, scan):
    """A page of these drawing commands. Object 5 + N is named /XN; by default the only one is the scan."""

    def build(content, page="/MediaBox [0 0 150 200]", xobjects=None):
        xobjects = xobjects or [(GREY, scan.tobytes())]
        names = " ".join(f"/X{i} {5 + i} 0 R" for i in range(len(xobjects)))
        font = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
        objects = [
            ("/Type /Catalog /Pages 2 0 R", None),
            ("/Type /Pages /Count 1 /Kids [3 0 R]", None),
            (f"/Type /Page /Parent 2 0 R {page} /Contents 4 0 R /Resources << /XObject << {names} >> {font} >>", None),
            ("", content.encode()),
            *xobjects,
        ]
        data = b"%PDF-1.7\n"
        for number, (entries, stream) in enumerate(objects, 1):
            tail = b">>" if stream is None else b"/Length %d >>\nstream\n%s\nendstream" % (len(stream), stream)
            data += b"%d 0 obj\n<< %s %s\nendobj\n" % (number, entries.encode(), tail)
        with books.open_book(make.file("a.pdf", data + b"trailer\n<< /Root 1 0 R >>\n%%EOF")) as book:
            return book[0].image

    return build


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0.1, 3), st.floats(-20, 20), st.floats(0, 0.2), st.sampled_from([0, 90, 180, 270]))
def test_a_scan_comes_at_its_own_pixels_wherever_it_lies(pdf, scan, same, scale, origin, margin, turn):
    width, height, start = 300 * scale, 400 * scale, origin + margin * 300 * scale
    box = f"{origin:f} {origin:f} {2 * start - origin + width:f} {2 * start - origin + height:f}"
    page = pdf(f"{width:f} 0 0 {height:f} {start:f} {start:f} cm /X0 Do", f"/MediaBox [{box}] /Rotate {turn}")
    assert same(page, scan.rotate(-turn, expand=True))


def test_a_scan_that_is_turned_flipped_grouped_or_cropped(pdf, scan, same):
    assert same(pdf("0 150 -200 0 200 0 cm /X0 Do", "/MediaBox [0 0 200 150]"), scan.rotate(90, expand=True))
    assert same(pdf("150 0 0 -200 0 200 cm /X0 Do"), scan.transpose(Image.Transpose.FLIP_TOP_BOTTOM))
    group = ("/Subtype /Form /BBox [0 0 150 200] /Matrix [2 0 0 2 0 0]", FULL.encode())
    assert same(pdf(".5 0 0 .5 0 0 cm /X1 Do", xobjects=[(GREY, scan.tobytes()), group]), scan)
    assert same(pdf(FULL, "/MediaBox [0 0 150 200] /CropBox [10 20 150 200]"), scan.crop((20, 0, 300, 360)))


def test_a_scan_in_bands(pdf, scan, same):
    bands = [(GREY.replace("400", "200"), scan.crop((0, y, 300, y + 200)).tobytes()) for y in (0, 200)]
    content = "q 99.9 0 0 66.6 0 66.6 cm /X0 Do Q 99.9 0 0 66.6 0 0 cm /X1 Do"
    assert same(pdf(content, "/MediaBox [0 0 99.9 133.2]", bands), scan)


def test_masks_and_decode_arrays(pdf, scan, same):
    bits = scan.convert("1")
    stencil = "/Subtype /Image /Width 300 /Height 400 /ImageMask true"
    assert same(pdf(FULL, xobjects=[(stencil, bits.tobytes())]), bits.convert("L"))
    assert same(pdf(FULL, xobjects=[(GREY + " /Decode [1 0]", scan.tobytes())]), scan.point(lambda v: 255 - v))
    masked = pdf(FULL, xobjects=[(GREY + " /SMask 6 0 R", bytes(120_000)), (GREY, scan.tobytes())])
    assert same(masked, scan.point(lambda v: 255 - v))


def test_hidden_text_changes_nothing_and_visible_marks_are_kept(pdf, scan, same):
    assert same(pdf(FULL + "3 Tr " + TEXT), scan)
    for marks in (TEXT, "20 20 40 10 re f"):
        changed = np.asarray(pdf(FULL + marks)) != np.asarray(scan)
        assert changed[320:370].sum() > 300 and not changed[:320].any()


def test_other_pages_are_rendered_at_300_dpi(pdf):
    backdrop = [(GREY.replace("300", "3").replace("400", "4"), b"\xff" * 12)]
    for page in (pdf(TEXT), pdf(FULL + TEXT, xobjects=backdrop), pdf("9 0 0 12 0 0 cm /X0 Do")):
        assert (page.size, page.mode) == ((625, 833), "L") and page.getextrema()[0] < 128
    assert pdf("").getextrema() == (255, 255)


def test_jpeg_scans_whole_and_damaged(pdf, scan, make):
    jpeg = make.encoded(scan, "JPEG")
    page = pdf(FULL, xobjects=[(GREY + " /Filter /DCTDecode", jpeg)])
    assert np.abs(np.asarray(page, int) - np.asarray(Image.open(io.BytesIO(jpeg)))).max() <= 1
    for name, data in (("DCT", jpeg[:9000]), ("DCT", b"junk"), ("Flate", zlib.compress(b"")[:2] + b"\xff" * 99)):
        with pytest.raises(books.DamagedPage, match=r"a\.pdf: page 1"):
            pdf(FULL, xobjects=[(f"{GREY} /Filter /{name}Decode", data)])


def test_a_huge_scan_is_refused_from_its_header(pdf):
    with pytest.raises(InputError, match="500 megapixels"):
        pdf(FULL, xobjects=[(GREY.replace("300", "30000").replace("400", "40000"), b"")])


def test_a_written_pdf_reads_back_exactly(make, same, tmp_path):
    pages = [make.page(i, colour=i % 2) for i in range(10)] + [make.page(size=(1, 1)), make.page(size=(40, 100_000))]
    entries = {f"{i}.png": make.encoded(page) for i, page in enumerate(pages)}
    books.convert(make.zip(entries | {"노트 (1).txt": b"hi"}), tmp_path / "out.pdf", lambda page: page.image, rtl=True)
    with books.open_book(tmp_path / "out.pdf") as book:
        assert [same(read.image, page) for read, page in zip(book, pages, strict=True)] == [True] * 12
        assert book.rtl and [(extra.name, extra.read()) for extra in book.extras] == [("노트 (1).txt", b"hi")]
