"""A page or other file of a book, read only when it is needed."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from PIL import Image

from .images import DamagedPage, profile_for


@dataclass(frozen=True)
class Entry:
    """A file in a folder or archive."""

    name: str
    """A safe relative path."""
    label: str
    """What messages call it."""
    open: Callable[[], IO[bytes]]
    """Open it for reading. Reading a damaged entry to its end fails."""
    salvage: Callable[[], bytes] = bytes
    """What can be had of a damaged entry."""

    @classmethod
    def on_disk(cls, name: str, label: str, path: Path) -> "Entry":
        """The file at ``path``."""
        return cls(name, label, lambda: path.open("rb"))

    def read(self) -> bytes:
        """Its bytes, or as many of them as can be had."""
        with suppress(Exception), self.open() as file:
            return file.read()
        return self.salvage()


@dataclass
class Page:
    """One page. It holds its pixels from the first use of ``image`` until it is dropped."""

    name: str
    """Its path in the book, such as ``ch1/001.jpg``."""
    label: str
    """What messages call it, such as ``book.cbz: ch1/001.jpg``."""
    pixels: int
    """About how many pixels it has, from its header; 0 if that cannot be read."""
    decode: Callable[[], Image.Image] = field(repr=False)
    """Decode it afresh."""
    read: Callable[[], bytes] = field(repr=False)
    """Its bytes as stored."""
    stem: str = ""
    """Its path without the suffix, unique in the book: the name to give to what is made from it."""
    index: int = 0
    """Its place in the book, from 0."""
    rtl: bool | None = None
    """Whether it reads right to left, by the nearest ComicInfo.xml or its PDF; None if they do not say."""
    error: DamagedPage | None = None
    """Why ``image`` failed, once it has."""
    profile: bytes | None = field(default=None, repr=False)
    """Its ICC profile, once it has been decoded."""
    _image: Image.Image | None = field(default=None, init=False, repr=False)

    @property
    def image(self) -> Image.Image:
        """The page in mode L or RGB. Raises ``DamagedPage``."""
        if self._image is None:
            try:
                self._image = self.decode()
            except DamagedPage as error:
                self.error = DamagedPage(str(error))  # Without the traceback, which holds the decoder's memory.
                raise
            self.profile = profile_for(self._image.mode, self._image)
        return self._image

    def release(self) -> None:
        """Drop the pixels. ``image`` would decode them again."""
        self._image = None


@dataclass
class Contents:
    """What one input holds."""

    pages: list[Page] = field(default_factory=list)
    extras: list[Entry] = field(default_factory=list)
    loose: bool = False
    """It is an image and no book."""

    def extend(self, other: "Contents", prefix: str) -> None:
        """Add what ``other`` holds, with ``prefix`` before each name."""
        self.pages += [replace(page, name=prefix + page.name) for page in other.pages]
        self.extras += [replace(extra, name=prefix + extra.name) for extra in other.extras]
