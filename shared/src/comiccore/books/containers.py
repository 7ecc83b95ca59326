"""Where encoded pages go: one image, a folder or a CBZ."""

import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

from .comicinfo import ComicInfo
from .encoding import FORMATS, Encoded


class Container:
    """Stores files one at a time under names that are already safe and unique."""

    formats: tuple[str, ...] = FORMATS
    """The formats that its pages can have."""
    shows_every_page = False
    """A damaged page needs a stand-in, since readers reject the whole book otherwise."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path

    def accepts(self, page: Encoded) -> bool:
        """Whether it can store these bytes as they are."""
        return page.format in self.formats

    def add_page(self, name: str, page: Encoded) -> None:
        """Store the next page."""
        raise NotImplementedError

    def add_file(self, name: str, data: bytes) -> None:
        """Store a file that is not shown as a page."""

    def finish(self, info: ComicInfo) -> None:
        """Write what follows the pages."""


class OneImage(Container):
    """An image file, which has no room for extras."""

    def add_page(self, name: str, page: Encoded) -> None:
        self.path.write_bytes(page.data)


class Folder(Container):
    """Files under a folder."""

    def add_page(self, name: str, page: Encoded) -> None:
        self._place(name).write_bytes(page.data)

    def add_file(self, name: str, data: bytes) -> None:
        self._place(name).write_bytes(data)

    def _place(self, name: str) -> Path:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


class Cbz(Container):
    """A ZIP. Pages are compressed already, so they are stored as they are."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.zip = stack.enter_context(zipfile.ZipFile(path, "w"))

    def add_page(self, name: str, page: Encoded) -> None:
        self.zip.writestr(self._header(name, zipfile.ZIP_STORED), page.data)

    def add_file(self, name: str, data: bytes) -> None:
        self.zip.writestr(self._header(name, zipfile.ZIP_DEFLATED), data)

    @staticmethod
    def _header(name: str, compression: int) -> zipfile.ZipInfo:
        header = zipfile.ZipInfo(name, time.localtime()[:6])
        header.compress_type, header.external_attr = compression, 0o100644 << 16
        return header
