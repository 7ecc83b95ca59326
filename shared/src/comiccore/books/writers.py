"""Write pages to the kind of output that a name asks for."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath

from PIL import Image, ImageDraw

from ..errors import InputError
from ..outputs import PathLike, atomic_file, atomic_folder
from ..progress import note
from . import comicinfo
from .book import Book
from .comicinfo import ComicInfo, WrittenPage
from .containers import Cbz, Container, Folder, OneImage
from .encoding import FORMATS, Encoded, choose_format, describe, encode, format_named
from .epub import Epub
from .images import DamagedPage, blame, decode
from .names import IMAGE_SUFFIXES, UniqueNames, reading_order, safe_name, stem_of, suffix_of
from .page import Page
from .pdf_writer import Pdf

Content = Image.Image | bytes | Encoded
_BOOKS: dict[str, type[Container]] = {".cbz": Cbz, ".zip": Cbz, ".pdf": Pdf, ".epub": Epub}
_NOT_WRITTEN = IMAGE_SUFFIXES | {".cbr", ".cb7", ".cbt", ".rar", ".7z", ".tar", ".mobi", ".azw3", ".kfx", ".kepub"}


class Writer:
    """Takes pages in reading order. Made by ``open_writer``."""

    def __init__(self, output: PathLike, container: Container, format: str, quality: int | None, number: bool) -> None:
        self.pages: list[WrittenPage] = []
        """What has been written so far."""
        self._output, self._container, self._format, self._quality = output, container, format, quality
        self._number = number
        self._stems, self._names = UniqueNames(), UniqueNames()

    def prepare(self, content: Content, page: Page | None = None) -> Encoded:
        """Encode ``content`` for this output. ``add`` does so by itself; this can run on other threads beforehand.

        Bytes are kept as they are wherever the output can hold them. An image inherits the ICC profile of ``page``.
        """
        label = page.label if page else str(self._output)
        if isinstance(content, bytes):
            content = describe(content, label)
        if isinstance(content, Encoded):
            if self._container.accepts(content):
                return content
            content = decode(io.BytesIO(content.data), label)
        if page and page.profile and "icc_profile" not in content.info:
            content = content.copy()
            content.info["icc_profile"] = page.profile
        try:
            return describe(encode(content, self._format, self._quality), label)
        except InputError as error:
            raise InputError(f"{label}: {error}") from error

    def add(self, stem: str, content: Content, page: Page | None = None) -> None:
        """Write the next page, from an image or an image file's bytes, as ``stem`` plus the format's suffix.

        ``page`` is the page that it was made from, whose type and bookmark in ComicInfo.xml then follow it.
        """
        if isinstance(self._container, OneImage) and self.pages:
            raise _one_image_only(self._output)
        encoded = self.prepare(content, page)
        name = self._claim(stem if page and stem == page.stem else stem_of(safe_name(stem)), encoded.suffix)
        self._container.add_page(name, encoded)
        self.pages.append(WrittenPage(name, page.index if page else None, encoded.size, len(encoded.data)))

    def copy(self, page: Page, stem: str | None = None) -> None:
        """Pass a damaged page through unchanged, under its own name or ``stem``.

        A PDF or EPUB gets a page that says so, and carries the damaged file as an attachment.
        """
        if isinstance(self._container, OneImage):
            raise page.error or InputError(f"{page.label}: cannot be copied into {self._output}")
        data = page.read()
        name = self._claim(safe_name(stem or page.stem), PurePosixPath(page.name).suffix)
        self._container.add_file(name, data)
        if self._container.shows_every_page:
            size = next((done.size for done in reversed(self.pages) if done.size), (1200, 1600))
            self._container.add_page(name, describe(encode(_stand_in(page.index + 1, size)), name))
        self.pages.append(WrittenPage(name, page.index, None, len(data)))

    def _claim(self, stem: str, suffix: str) -> str:
        stem = f"{len(self.pages) + 1:05d}-{stem}" if self._number else stem
        return self._names.claim(self._stems.claim(stem), suffix)

    def _finish(self, book: Book | None, rtl: bool | None, title: str) -> None:
        if not self.pages:
            raise InputError(f"{self._output}: there are no pages to write")
        extras = book.extras if book else []
        for extra in extras:
            suffix = PurePosixPath(extra.name).suffix
            name = self._names.claim(extra.name.removesuffix(suffix), suffix)
            try:
                with blame(extra.label), extra.open() as file:
                    data = file.read()
            except DamagedPage:
                note(f"{extra.label}: is damaged or unreadable; what could be read of it is carried")
                data = extra.read()
            if book and comicinfo.is_comicinfo(extra.name):
                data = comicinfo.mend(data, self._described_by(extra.name, book.names), rtl)
            self._container.add_file(name, data)
        info = book.info if book else ComicInfo()
        rtl = book.rtl if rtl is None and book else rtl
        # Readers take the direction of a CBZ from this file alone.
        if rtl and type(self._container) is Cbz and comicinfo.NAME.lower() not in (e.name.lower() for e in extras):
            self._container.add_file(comicinfo.NAME, comicinfo.mend(b"<ComicInfo/>", [], rtl))
        self._container.finish(info._replace(title=title, rtl=rtl))

    def _described_by(self, info_name: str, names: list[str]) -> list[WrittenPage]:
        """The pages made from those in the folder of a ComicInfo.xml, with ``source`` counted from there."""
        folder = info_name[: -len(comicinfo.NAME)]
        inside = [index for index, name in enumerate(names) if name.startswith(folder)]
        if len(inside) in (0, len(names)):
            return self.pages
        local: dict[int | None, int] = {index: place for place, index in enumerate(inside)}
        return [page._replace(source=local[page.source]) for page in self.pages if page.source in local]


@contextmanager
def open_writer(
    output: PathLike,
    book: Book | None = None,
    *,
    overwrite: bool = False,
    rtl: bool | None = None,
    format: str | None = None,
    quality: int | None = None,
    title: str | None = None,
    inputs: Iterable[PathLike] = (),
) -> Iterator[Writer]:
    """Write an image, a ``.cbz``, ``.pdf`` or ``.epub``, or else a folder. It appears only if the block succeeds.

    ``book`` lends its extras, title and direction, and its files are never overwritten; nor are ``inputs``.
    ``rtl=None`` keeps the book's direction. ``format`` and ``quality`` are those of ``encode``.
    """
    kind = _kind(output)
    if kind is OneImage:
        named = format_named(suffix_of(os.fspath(output)))
        if format and format_named(format) != named:
            raise InputError(f"{output}: its name asks for {named}, not {format}")
        if book and len(book) > 1:
            raise _one_image_only(output)
        format = named
    format = choose_format(format, quality)
    if format not in kind.formats:
        raise InputError(f"{output}: cannot hold {format} pages; choose from {', '.join(kind.formats)}")
    protected = [*inputs, *(book.inputs if book else ())]
    atomic = atomic_folder if kind is Folder else atomic_file
    with atomic(output, inputs=protected, overwrite=overwrite) as path, ExitStack() as stack:
        container = kind(path, stack)
        if kind is OneImage:
            container.formats = (format,)
        # Readers sort a CBZ by name, so inputs given in another order need numbers.
        order = [reading_order(page.stem) for page in book or ()]
        writer = Writer(output, container, format, quality, number=kind is Cbz and order != sorted(order))
        yield writer
        writer._finish(book, rtl, title or (book.title if book else "") or Path(output).stem.removesuffix(".kepub"))
    if kind is Folder and overwrite:
        _note_leftovers(Path(output), writer.pages)


def write_image(
    image: Image.Image,
    output: PathLike,
    *,
    overwrite: bool = False,
    quality: int | None = None,
    inputs: Iterable[PathLike] = (),
) -> None:
    """Save one picture in the format that its name asks for, whole or not at all."""
    if _kind(output) is not OneImage:
        raise InputError(f"{output}: is not the name of an image; end it with .png or .jpg")
    with open_writer(output, overwrite=overwrite, quality=quality, inputs=inputs) as writer:
        writer.add(Path(output).stem, image)


def _kind(output: PathLike) -> type[Container]:
    name = os.fspath(output)
    if not name:
        raise InputError("the output's name is empty")
    suffix = "" if name.endswith(("/", os.sep)) else suffix_of(name)
    if suffix in _BOOKS:
        return _BOOKS[suffix]
    if format_named(suffix) in FORMATS:
        return OneImage
    if suffix in _NOT_WRITTEN:
        raise InputError(f"{output}: {suffix} is not written; choose .cbz, .pdf, .epub, .png, .jpg, .webp or a folder")
    return Folder


def _one_image_only(output: PathLike) -> InputError:
    return InputError(f"{output}: one image cannot hold several pages; name a folder, .cbz, .pdf or .epub")


def _stand_in(number: int, size: tuple[int, int]) -> Image.Image:
    image = Image.new("L", (max(size[0], 300), max(min(size[1], 2 * size[0]), 100)), 255)
    middle, text = (image.width / 2, image.height / 2), f"Page {number} could not be decoded."
    ImageDraw.Draw(image).text(middle, text, fill=0, anchor="mm", font_size=image.width // 24)
    return image


def _note_leftovers(folder: Path, pages: list[WrittenPage]) -> None:
    written = {folder / page.name for page in pages}
    others = sum(suffix_of(path.name) in IMAGE_SUFFIXES and path not in written for path in folder.rglob("*"))
    if others:
        note(f"{folder}: {others} other image{'s were' if others > 1 else ' was'} there already and left in place")
