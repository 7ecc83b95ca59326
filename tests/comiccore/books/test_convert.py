import errno
import io
import threading
import weakref
import zipfile
from xml.etree import ElementTree as ET

import pytest
import rars
from PIL import Image, ImageCms

from comiccore import books
from comiccore.books import pipeline
from comiccore.errors import InputError

KINDS = ["out", "out.cbz", "out.pdf", "out.epub"]
INFO = b"""<ComicInfo><Title>A &lt;b&gt; {x}</Title><PageCount>2</PageCount><Pages>
<Page Image="0" Type="FrontCover" ImageWidth="30" ImageHeight="40" ImageSize="1"/><Page Image="1" Bookmark="Two"/>
</Pages></ComicInfo>"""


def unchanged(page):
    return page.image


@pytest.mark.parametrize("name", ["out", "out.v2", "out.CBZ", "out.pdf"])
def test_books_are_lossless_and_grey_stays_grey(make, same, tmp_path, name):
    pages = [make.page(colour=True), make.page(1), Image.new("L", (1, 1)), Image.new("L", (80, 40), 255)]
    source = make.zip({f"{i}.png": make.encoded(page.convert("RGB")) for i, page in enumerate(pages)})
    assert books.convert(source, tmp_path / name, unchanged).pages_written == 4
    assert all(same(read.image, page) for read, page in zip(books.open_book(tmp_path / name), pages, strict=True))
    assert (tmp_path / name).is_dir() == (name in ("out", "out.v2"))


@pytest.mark.parametrize("suffix", ["png", "webp", "tif", "bmp"])
def test_one_image(make, same, tmp_path, suffix):
    books.convert(make.file("in.png", make.png(colour=True)), tmp_path / f"out.{suffix}", unchanged)
    assert same(Image.open(tmp_path / f"out.{suffix}"), make.page(colour=True))


@pytest.mark.parametrize(
    ("name", "format", "cause"),
    [("a.png", None, "several"), ("a.cbr", None, "not written"), ("a.pdf", "webp", "hold"), ("a.png", "jpg", "asks")],
)
def test_an_impossible_output_is_refused_before_any_work(make, tmp_path, name, format, cause):
    with pytest.raises(InputError, match=cause):
        books.convert(make.book(), tmp_path / name, pytest.fail, format=format)


def test_format_quality_and_bytes_that_are_already_encoded(make, same, tmp_path, unzip):
    source, jpeg = make.book(1), make.encoded(make.page(), "JPEG")
    for quality in (20, 90):
        books.convert(source, tmp_path / f"{quality}.cbz", unchanged, quality=quality)
    assert len(unzip(tmp_path / "20.cbz")["1.jpg"]) < len(unzip(tmp_path / "90.cbz")["1.jpg"])
    for name in KINDS[1:]:
        books.convert(source, tmp_path / name, lambda page: jpeg)
        assert jpeg in (tmp_path / name).read_bytes()
    books.convert(source, tmp_path / "palette.pdf", lambda page: make.encoded(page.image.convert("P")))
    assert same(books.open_book(tmp_path / "palette.pdf")[0].image, make.page())


def test_a_result_inherits_the_profile(make, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    source = make.file("in.png", make.encoded(make.page(colour=True), icc_profile=profile))
    books.convert(source, tmp_path / "out.png", lambda page: make.page(1, colour=True))
    assert Image.open(tmp_path / "out.png").info["icc_profile"] == profile


def test_names_never_collide_or_leave_the_output(make, same, tmp_path):
    names = ["../../up.png", f"{tmp_path}/abs.png", "C:\\win\\x.png", "a.bmp", "a.png", "A.png", "a~2.png"]
    source = make.zip({name: make.png(i) for i, name in enumerate(names)} | {"../notes.txt": b"hi"})
    books.convert(source, tmp_path / "a/b/out", unchanged)
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path != source]
    assert len({str(path).casefold() for path in files}) == 8
    assert all(path.is_relative_to(tmp_path / "a/b/out") for path in files)
    written = {page.image.tobytes() for page in books.open_book(tmp_path / "a/b/out")}
    assert written == {make.page(i).tobytes() for i in range(7)}


def test_a_chosen_order_survives_in_a_cbz(make, same, tmp_path):
    books.convert([make.file("b.png", make.png(0)), make.file("a.png", make.png(1))], tmp_path / "o.cbz", unchanged)
    assert [same(page.image, make.page(page.index)) for page in books.open_book(tmp_path / "o.cbz")] == [True, True]


def test_slices_and_comicinfo(make, tmp_path, unzip):
    source = make.book(2, ComicInfo=INFO, other=b"<kept/>")
    books.convert(source, tmp_path / "out.cbz", lambda page: [page.image.reduce(2)] * 2, rtl=True)
    files = unzip(tmp_path / "out.cbz")
    assert list(files) == ["1-001.png", "1-002.png", "2-001.png", "2-002.png", "ComicInfo.xml", "other.xml"]
    info = ET.fromstring(files["ComicInfo.xml"])
    assert [child.text for child in info[:3]] == ["A <b> {x}", "4", "YesAndRightToLeft"]
    sizes = {"ImageWidth": "15", "ImageHeight": "20", "ImageSize": str(len(files["1-001.png"]))}
    assert [page.attrib for page in info[3]] == [
        {"Image": "0", "Type": "FrontCover"} | sizes,
        {"Image": "2", "Bookmark": "Two"},
    ]


def test_direction_is_added_kept_and_removed(make, tmp_path):
    source = make.book(1)
    for step, (rtl, expected) in enumerate([(True, True), (None, True), (False, False)]):
        source = books.convert(source, tmp_path / f"{step}.cbz", unchanged, rtl=rtl).output
        assert bool(books.open_book(source).rtl) == expected


def test_epub(make, same, tmp_path, unzip):
    books.convert(make.book(2, ComicInfo=INFO), tmp_path / "out.epub", unchanged, rtl=True)
    assert (tmp_path / "out.epub").read_bytes()[30:58] == b"mimetypeapplication/epub+zip"
    files = unzip(tmp_path / "out.epub")
    package = ET.fromstring(files[ET.fromstring(files["META-INF/container.xml"])[0][0].get("full-path")])
    metas = {meta.get("name") or meta.get("property"): meta.get("content") or meta.text for meta in package[0]}
    assert package.findtext(".//{*}title") == "A <b> {x}"
    assert (metas["rendition:layout"], metas["original-resolution"]) == ("pre-paginated", "30x40")
    assert (metas["primary-writing-mode"], package[2].get("page-progression-direction")) == ("horizontal-rl", "rtl")
    items = {item.get("id"): files["OEBPS/" + item.get("href")] for item in package[1]}
    assert len(package[2]) == 2 and "META-INF/extras/ComicInfo.xml" in files
    for index, reference in enumerate(package[2]):
        page = ET.fromstring(items[reference.get("idref")])
        assert page.find(".//{*}meta").get("content") == "width=30, height=40"
        assert same(Image.open(io.BytesIO(files["OEBPS/" + page.find(".//{*}img").get("src")])), make.page(index))


@pytest.mark.parametrize("name", KINDS)
def test_damaged_pages_are_named_and_copied_and_the_rest_done(make, tmp_path, unzip, capsys, name):
    bad = {"2.png": make.png()[:500], "3.jxl": b"\xff\x0a" + bytes(20)}
    with pytest.raises(books.DamagedPages, match="2 of 4") as caught:
        books.convert(make.zip({"1.png": make.png(), "4.png": make.png()} | bad), tmp_path / name, unchanged)
    lines, output = capsys.readouterr().err.splitlines(), tmp_path / name
    assert caught.value.names == list(bad) and len(lines) == 2
    assert "book.cbz: 2.png" in lines[0] and "book.cbz: 3.jxl" in lines[1]
    if name == "out.epub":
        files = unzip(output)
        count, kept = sum("/images/" in file for file in files), list(files.values())
    else:
        book = books.open_book(output)
        count, kept = len(book), [item.read() for item in (*book, *book.extras)]
    assert count == 4 and all(data in kept for data in bad.values())


@pytest.mark.parametrize("kind", ["zip", "rar"])
def test_a_failed_checksum_is_damage_even_if_the_image_decodes(make, tmp_path, unzip, kind):
    good = make.encoded(make.page(), "BMP")
    flipped, source = good[:-9] + b"X" + good[-8:], make.zip({"1.bmp": good, "2.png": make.png(1)})
    if kind == "rar":
        builder = rars.RarBuilder(store=True)
        for name, data in unzip(source).items():
            builder.add_bytes(data, name)
        source = make.file("book.cbr", builder.to_bytes())
    source.write_bytes(source.read_bytes().replace(good, flipped))
    with pytest.raises(books.DamagedPages, match=r"1\.bmp"):
        books.convert(source, tmp_path / "out.cbz", unchanged)
    assert list(unzip(tmp_path / "out.cbz")) == ["1.bmp", "2.png"]
    assert kind == "rar" or unzip(tmp_path / "out.cbz")["1.bmp"] == flipped


@pytest.mark.parametrize("name", ["out.png", "out.cbz"])
def test_nothing_is_written_when_no_page_can_be_decoded(make, tmp_path, capsys, name):
    with pytest.raises(InputError, match=r"in\.png"):
        books.convert(make.file("in.png", b"junk"), tmp_path / name, unchanged)
    assert [path.name for path in tmp_path.iterdir()] == ["in.png"] and not capsys.readouterr().err


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize(
    ("fault", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)]
)
def test_an_interruption_leaves_everything_as_it_was(make, tmp_path, name, fault, seen):
    def fail_late(page):
        if page.index == 2:
            raise fault
        return page.image.reduce(2)

    def state():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    source = make.book()
    for _ in ("a new output", "an existing one"):
        before = state()
        with pytest.raises(seen):
            books.convert(source, tmp_path / name, fail_late, overwrite=True)
        assert state() == before
        books.convert(source, tmp_path / name, unchanged, overwrite=True)


def test_pages_overlap_and_stay_in_order(make):
    second_done = threading.Event()

    def work(page):
        return second_done.wait(20) if page.index == 0 else second_done.set()

    results = [(page.index, result) for page, result in books.map_pages(books.open_book(make.book(2)), work, workers=2)]
    assert results == [(0, True), (1, None)]


def test_pixels_in_memory_are_bounded_and_a_huge_page_runs_alone(make, monkeypatch):
    monkeypatch.setattr(pipeline, "PIXELS_IN_FLIGHT", 3 * 1200)
    source = make.zip({f"{i}.png": make.png(i, size=(99, 99) if i == 9 else (30, 40)) for i in range(20)})
    images = []

    def count_alive(page):
        images.append(weakref.ref(page.image))
        return sum(image() is not None for image in images)

    alive = [result for _, result in books.map_pages(books.open_book(source), count_alive, workers=4)]
    assert max(alive) <= 3 and alive[9] == 1


def test_a_writer_without_a_book(make, tmp_path):
    with books.open_writer(tmp_path / "out.cbz") as writer:
        for _ in range(2):
            writer.add("../slice.png", make.page())
    assert zipfile.ZipFile(tmp_path / "out.cbz").namelist() == ["slice.png", "slice~2.png"]
