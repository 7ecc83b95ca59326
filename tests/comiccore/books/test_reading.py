import struct
import tempfile
import zipfile
from pathlib import PurePosixPath, PureWindowsPath

import py7zr
import pytest
import rars
from hypothesis import given
from hypothesis import strategies as st

from comiccore import books
from comiccore.books import limits
from comiccore.books.names import safe_name
from comiccore.errors import InputError

RTL = b"<ComicInfo><Series>Tom &amp; Co</Series><Number>3</Number><Manga>YesAndRightToLeft</Manga></ComicInfo>"
ARCHIVES = ["zip", "7z", "rar29", "rar29-solid", "rar50", "rar50-solid"]


def pack(make, kind, entries, password=None):
    """Always named .cbr, whatever it is."""
    path = make.folder / "book.cbr"
    if kind == "folder":
        for name, data in entries.items():
            make.file(f"book.cbr/{name}", data)
    elif kind == "zip":
        make.zip(entries, path.name, zipfile.ZIP_DEFLATED)
    elif kind == "7z":
        with py7zr.SevenZipFile(path, "w", password=password) as archive:
            for name, data in entries.items():
                archive.writestr(data, name)
    else:
        builder = rars.RarBuilder(format=kind[:5], solid="solid" in kind, password=password)
        for name, data in entries.items():
            builder.add_bytes(data, name)
        builder.write(path)
    return path


@pytest.mark.parametrize("kind", ["folder", *ARCHIVES])
def test_every_container_gives_the_same_book(make, same, kind, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path_factory.mktemp("scratch")))
    names = [".hack 1.png", "ch2/2.png", "ch2/10.PNG", "ch2.5/1.png", "ch10/3", "ch10/표지.png"]
    junk = dict.fromkeys(["__MACOSX/ch2/2.png", "ch2/._2.png", "Thumbs.db", ".DS_Store"], b"junk")
    pages = {name: make.png(seed) for seed, name in reversed(list(enumerate(names)))}
    with books.open_book(pack(make, kind, {"empty.txt": b""} | pages | junk | {"ComicInfo.xml": RTL})) as book:
        assert book.names == names
        assert all(same(page.image, make.page(page.index)) and page.rtl for page in book)
        assert {extra.name: extra.read() for extra in book.extras} == {"ComicInfo.xml": RTL, "empty.txt": b""}
        assert (len(book), book.title, book.rtl) == (6, "Tom & Co #3", True)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("kind", ["rar29-solid", "rar50-solid"])
def test_a_solid_archive_is_decoded_once(make, same, kind):
    path = pack(make, kind, {f"{i}.png": make.png(i) for i in range(3)})
    with books.open_book(path) as book:
        path.write_bytes(b"")
        assert same(book[2].image, make.page(2))


@pytest.mark.parametrize(
    "names",
    [
        ["1.png", "1a.png", "2.png", "10.png"],
        ["ch2_9.png", "ch2.5_1.png", "ch3_1.png"],
        ["2화/1.png", "2.5화/1.png", "10화/1.png"],
        ["Ch.2/1.png", "ch.10/1.png"],
        ["1.9.png", "1.10.png"],
        ["２.png", "１０.png"],
        ["01/1.png", "01/2.png", "1/1.png"],
    ],
)
def test_natural_order(make, names):
    assert books.open_book(make.zip(dict.fromkeys(reversed(names), make.png()))).names == names


@pytest.mark.parametrize(
    ("name", "encoding"), [("표지", "cp949"), ("表紙", "cp932"), ("표지", "utf-8"), ("é", "cp437")]
)
def test_zip_names_without_the_utf8_flag(make, tmp_path, name, encoding):
    stand_in = "Q" * len(name.encode(encoding))
    path = make.zip({f"{stand_in}{i}.png": make.png(i) for i in (1, 2)})
    data = path.read_bytes()
    for i in (1, 2):
        data = data.replace(f"{stand_in}{i}.png".encode(), f"{name}{i}.png".encode(encoding))
    path.write_bytes(data)
    books.convert(path, tmp_path / "out.cbz", lambda page: page.image)
    written = zipfile.ZipFile(tmp_path / "out.cbz").infolist()
    assert [(info.filename, info.flag_bits & 0x800) for info in written] == [(f"{name}{i}.png", 0x800) for i in (1, 2)]


@given(st.text("./\\:Ca \0\n", max_size=12) | st.text())
def test_a_safe_name_stays_inside_on_any_system(name):
    safe = safe_name(name)
    for path in (PurePosixPath(safe), PureWindowsPath(safe)):
        assert path.parts and not path.anchor and ".." not in path.parts
    assert safe_name(safe) == safe


def test_a_multi_page_tiff(make, same):
    data = make.encoded(make.page(0), "TIFF", save_all=True, append_images=[make.page(1, (5, 6))])
    book = books.open_book(make.file("scan.tif", data))
    assert len(book) == 2 and same(book[0].image, make.page(0)) and same(book[1].image, make.page(1, (5, 6)))


def test_several_inputs(make):
    one, two, ten, other = (make.file(name, make.png()) for name in ("a/1.png", "a/2.png", "a/10.png", "b/1.png"))
    assert books.open_book([one, ten, two]).names == ["1.png", "2.png", "10.png"]  # As a shell lists them.
    assert books.open_book([two, one]).names == ["2.png", "1.png"]
    assert books.open_book([one, two, other]).names == ["a/1.png", "a/2.png", "b/1.png"]
    book = books.open_book([make.book(1, ComicInfo=RTL), other.parent])
    assert [(page.name, page.rtl) for page in book] == [("book/1.png", True), ("b/1.png", None)]


def test_a_folder_of_volumes(make, tmp_path):
    for name in ("v10.cbz", "v2.CBZ"):
        make.zip({"1.png": make.png()}, name)
    make.file("cover.png", make.png())
    (tmp_path / "loop").symlink_to(tmp_path)
    assert books.open_book(tmp_path).names == ["cover.png", "v2/1.png", "v10/1.png"]


@pytest.mark.parametrize("info", [b"<ComicInfo><Manga>", b"", b'<?xml version="1.0" encoding="x"?><a/>'])
def test_broken_comicinfo_is_ignored_and_carried(make, tmp_path, unzip, capsys, info):
    books.convert(make.book(1, ComicInfo=info), tmp_path / "out.cbz", lambda page: page.image)
    assert unzip(tmp_path / "out.cbz")["ComicInfo.xml"] == info
    assert capsys.readouterr().err.count("ComicInfo.xml: is not valid XML") == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_comicinfo_as_windows_saves_it(make, encoding):
    assert books.open_book(make.book(1, comicinfo=RTL.decode().encode(encoding))).rtl


def test_what_is_no_book_is_refused_by_name(make, tmp_path):
    (tmp_path / "bare").mkdir()
    for path, cause in {
        tmp_path / "missing.cbz": "No such file",
        tmp_path / "bare": "no pages",
        make.file("empty.cbz", b""): "is empty",
        make.file("notes.txt", b"hello"): "not an image",
        make.file("cut.pdf", b"%PDF-1.4\n"): "damaged",
        make.zip({"v1.cbz": b""}, "nested.zip"): "only other books",
        make.zip({"META-INF/container.xml": b"", "1.png": make.png()}, "a.epub"): "EPUB",
    }.items():
        with pytest.raises(InputError, match=f"{path.name}.*{cause}"):
            books.open_book(path)


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_incomplete_download_is_refused(make, kind):
    path = pack(make, kind, {f"{i}.png": make.png(i) for i in range(4)})
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match=r"book\.cbr.*damaged"):
        books.open_book(path)


@pytest.mark.parametrize("kind", ["7z", "rar29", "rar50"])
def test_a_password_is_named(make, kind):
    with pytest.raises(InputError, match="password"):
        books.open_book(pack(make, kind, {"1.png": make.png()}, password="secret"))


@pytest.mark.parametrize("kind", ["zip", "7z", "rar50-solid"])
@pytest.mark.parametrize("limit", ["MAX_ENTRIES", "MAX_ENTRY_BYTES", "MAX_ARCHIVE_BYTES", "EXPANSION_FREE_BYTES"])
def test_each_archive_limit(make, monkeypatch, kind, limit):
    path = pack(make, kind, {"1.png": make.png(size=(1, 1)), "zeros.bin": bytes(100_000)})
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=r"book\.cbr.*limit of"):
        books.open_book(path)


def test_a_zip_is_refused_on_what_its_header_states(make):
    data = make.book(1).read_bytes()
    at = data.index(b"PK\x01\x02") + 24
    with pytest.raises(InputError, match="limit of 100 times"):
        books.open_book(make.file("bomb.cbz", data[:at] + struct.pack("<I", 2**30) + data[at + 4 :]))
    record = struct.pack("<4sQ2H2I4Q", b"PK\x06\x06", 44, 45, 45, 0, 0, 10**7, 10**7, 0, 0)
    with pytest.raises(InputError, match="50,000 entries"):
        books.open_book(make.file("many.cbz", data[:-22] + record + bytes(20) + data[-22:]))
