"""Read the pages of a PDF: a scan at its own pixels, and any other page at print resolution."""

import atexit
import ctypes
import io
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from .images import DamagedPage, blame, normalise, open_header
from .limits import check_count, check_pixels, locked, unreadable
from .names import safe_name
from .page import Contents, Entry, Page
from .pdf_render import plan_page, render_page

_PDFIUM = threading.RLock()  # It is not thread-safe, even across documents.
_PAGES_PER_OPENING = 8


def pdf_contents(path: Path, stack: ExitStack) -> Contents:
    """The pages, attachments and direction of the PDF at ``path``, readable until ``stack`` closes."""
    reader = stack.enter_context(closing(_Reader(path)))
    atexit.register(reader.close)  # Before PDFium shuts down, which reports each document left open.
    stack.callback(atexit.unregister, reader.close)
    try:
        with reader.document() as document:
            count = len(document)
            check_count(str(path), count + document.count_attachments())
            names = [safe_name(document.get_attachment(i).get_name()) for i in range(document.count_attachments())]
            direction = ctypes.create_string_buffer(8)
            raw.FPDF_VIEWERREF_GetName(document, b"Direction", direction, len(direction))
    except pdfium.PdfiumError as error:
        raise locked(path) if error.err_code == raw.FPDF_ERR_PASSWORD else unreadable(path, "PDF", error) from error
    return Contents(
        [reader.page(index, True if direction.value == b"R2L" else None) for index in range(count)],
        [Entry(name, f"{path}: {name}", partial(reader.attachment, index)) for index, name in enumerate(names)],
    )


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._document: pdfium.PdfDocument | None = None
        self._uses = 0

    @contextmanager
    def document(self) -> Iterator[pdfium.PdfDocument]:
        """PDFium keeps every stream that it has read, so the file is opened afresh now and then."""
        with _PDFIUM:
            self._uses += 1
            if self._document is None or self._uses % _PAGES_PER_OPENING == 0:
                self.close()
                self._document = pdfium.PdfDocument(self._path)
            yield self._document

    def close(self) -> None:
        with _PDFIUM:
            if self._document is not None:
                self._document.close()
            self._document = None

    def page(self, index: int, rtl: bool | None) -> Page:
        label = f"{self._path}: page {index + 1}"
        try:
            with blame(label), self.document() as document, closing(document[index]) as page:
                plan = plan_page(page)
                for size in (plan.size, *(image.get_px_size() for image in plan.images)):
                    check_pixels(label, size)
            pixels = plan.size[0] * plan.size[1]
        except DamagedPage:
            pixels = 0
        entry = Entry(f"{index + 1:04d}.pdf", label, partial(self._page_alone, index))
        return Page(entry.name, label, pixels, partial(self._decode, index, label), entry.read, rtl=rtl)

    def attachment(self, index: int) -> IO[bytes]:
        with blame(str(self._path)), self.document() as document:
            return io.BytesIO(bytes(document.get_attachment(index).get_data()))

    def _decode(self, index: int, label: str) -> Image.Image:
        with blame(label):
            with self.document() as document, closing(document[index]) as page:
                plan = plan_page(page)
                streams = [(image.get_filters(), bytes(image.get_data())) for image in plan.images]
                rendered = render_page(page, plan)
            for filters, data in streams:
                _verify(filters, data, label)
            return normalise(rendered)

    def _page_alone(self, index: int) -> IO[bytes]:
        file = io.BytesIO()
        with self.document() as document, closing(pdfium.PdfDocument.new()) as single:
            single.import_pages(document, [index])
            single.save(file)
        file.seek(0)
        return file


def _verify(filters: list[str], data: bytes, label: str) -> None:
    """PDFium draws what it can of a damaged image, perhaps nothing, and reports no error."""
    if filters == ["DCTDecode"]:
        image = open_header(io.BytesIO(data), label)
        image.draft(None, (1, 1))
        image.load()
    elif filters == ["FlateDecode"]:
        inflate = zlib.decompressobj(-zlib.MAX_WBITS)  # Without the checksum, which some writers get wrong.
        for start in range(2, len(data), 2**14):
            inflate.decompress(data[start : start + 2**14])
