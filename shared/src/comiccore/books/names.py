"""Entry names: made safe, put in order, and kept apart."""

import re
import unicodedata
from pathlib import PurePosixPath
from typing import Any

from natsort import natsort_keygen, ns

from ..outputs import PARTIAL_PREFIX
from ..progress import printable

IMAGE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in [
        "png",
        "jpg",
        "jpeg",
        "jpe",
        "jfif",
        "webp",
        "avif",
        "tif",
        "tiff",
        "gif",
        "bmp",
        "jxl",
        "jp2",
        "heic",
        "heif",
        "pbm",
        "pgm",
        "ppm",
    ]
)
_PAGE_SUFFIXES = IMAGE_SUFFIXES | {".pdf"}
_JUNK = frozenset(
    [
        "__macosx",
        ".ds_store",
        "thumbs.db",
        "ehthumbs.db",
        "desktop.ini",
        "@eadir",
        ".thumbnails",
        ".git",
        ".ipynb_checkpoints",
    ]
)
_whole_numbers = natsort_keygen(alg=ns.INT | ns.IGNORECASE)


def safe_name(name: str) -> str:
    """A relative path with ``/`` that cannot leave its folder on any system."""
    name = re.sub(r"^[A-Za-z]:(?=[/\\])", "", unicodedata.normalize("NFC", name))
    name = "".join(c if c == "\u3000" else printable(c) for c in name)  # Japanese titles have the wide space.
    parts = (re.sub(r"^(.):", r"\1_", part) for part in re.split(r"[/\\]", name) if part.strip(". "))
    return "/".join(parts) or "_"


def is_junk(name: str) -> bool:
    """Whether an operating system or tool left this entry behind. A leading dot alone is not enough: titles have it."""
    return any(part in _JUNK or part.startswith(("._", PARTIAL_PREFIX)) for part in name.lower().split("/"))


def suffix_of(name: str) -> str:
    """The lower-case suffix, with its dot."""
    return PurePosixPath(name).suffix.lower()


def stem_of(name: str) -> str:
    """The whole path without a page's suffix."""
    return name.rpartition(".")[0] if suffix_of(name) in _PAGE_SUFFIXES else name


def reading_order(name: str) -> tuple[Any, ...]:
    """Sort key: by number within each path component, so ``2`` < ``10`` and ``ch2/`` < ``ch2.5/`` < ``ch3/``.

    A dot separates whole numbers (``1.9`` < ``1.10``, ``Ch.2`` < ``Ch.10``). A folder's own pages, such as a cover,
    sort among its subfolders by name.
    """
    # The dot in a number sorts last, so that ch2.5_1 follows ch2_9.
    plain = re.sub(r"(?<=\d)\.(?=\d)", "\uffff", unicodedata.normalize("NFKC", stem_of(name)))
    return tuple((_whole_numbers(part), part) for part in plain.split("/")), name


class UniqueNames:
    """Hands out names that differ even where case is ignored."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def claim(self, stem: str, suffix: str = "") -> str:
        """``stem + suffix`` the first time, then with ``~2``, ``~3`` between them, which sorts just after."""
        name = stem + suffix
        first = name.casefold()
        while name.casefold() in self._uses:
            self._uses[first] += 1
            name = f"{stem}~{self._uses[first]}{suffix}"
        self._uses[name.casefold()] = 1
        return name
