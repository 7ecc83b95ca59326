"""A page or other file of a book, read only when it is needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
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
    """Open it for reading. Of a damaged entry this gives as much as can be had."""

    def read(self) -> bytes:
        """Its bytes."""
        with self.open() as file:
            return file.read()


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
    """Whether it reads right to left, by the nearest ComicInfo.xml; None if that does not say."""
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
