"""Text as people type and save it."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ._core.errors import InputError

SURROGATE = re.compile("[\ud800-\udfff]")
"""What Python makes of a command line in another encoding than the locale's, or of half an escape in JSON."""


def quoted(text: str) -> str:
    """The start of a text, for a one-line message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def clean(text: str) -> str:
    """Compose Hangul and accents (NFC), and collapse white space. BERT reads decomposed Hangul as ``[UNK]``."""
    if SURROGATE.search(text):
        raise InputError(f"{quoted(text)} is not valid UTF-8")
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "").split())


@contextmanager
def open_text(path: Path, encoding: str = "utf-8", newline: str | None = None) -> Iterator[TextIO]:
    """Open for reading, whatever the locale. A UTF-8 BOM is skipped, and the encoding is never guessed."""
    try:
        codec = codecs.lookup(encoding).name
        file = path.open(encoding="utf-8-sig" if codec == "utf-8" else codec, newline=newline)
    except LookupError:
        raise InputError(f"--encoding {encoding}: no such text encoding") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    with file:
        try:
            yield file
        except UnicodeError as error:
            raise InputError(
                f"{path}: not valid {encoding.upper()}; save it as UTF-8, or name its encoding, as in "
                "`--encoding cp949` or `--encoding utf-16`"
            ) from error


def read_lines(path: Path, encoding: str = "utf-8") -> list[str]:
    """Every line, blank ones included, without its line end."""
    with open_text(path, encoding) as file:
        text = file.read()
        if "\0" in text:  # UTF-16 without a BOM, or no text file at all
            raise UnicodeError
    return text.split("\n")
