"""One captioned picture, and how a row of a JSON Lines or CSV file becomes one."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .._core.errors import InputError

FILE_FIELDS = ("file", "file_name", "filename", "file_path", "image", "path")
TEXT_FIELD = re.compile(r"(text|captions?|prompt|name|keywords)(?:[_ .-]([a-z]{2}(?:-[a-z]+)?))?|(en|ko|ja|zh)")
SPLITS = ("train", "validation", "test")
UNKNOWN_LANGUAGE = "und"


class Caption(NamedTuple):
    text: str
    language: str
    keyword: bool = False
    """A keyword only hints at its picture. It is used to choose a concept, and is never scored."""


class Record(NamedTuple):
    path: Path
    captions: list[Caption]
    style: str
    concept: str | None = None
    """Pictures of one concept show the same thing, in other styles or variants. None: the picture is its own."""
    group: str | None = None
    """Pictures of one group, such as a story, fall in the same split. None: its concept."""
    split: str | None = None
    """One of `SPLITS`; `held-out` to go 8:2 to validation and test; None to be drawn by lot."""
    unique: bool = False
    """No other file holds the same picture, so it need not be read to find its copies."""


def from_row(row: Mapping[Any, Any], folder: Path, where: str) -> Record:
    """Read a row whose file names are relative to ``folder``. ``where`` names the row in messages."""
    fields = {str(key).strip().lower(): "" if value is None else value for key, value in row.items()}

    def first(*names: str) -> str | None:
        return next((text for name in names if (text := str(fields.get(name, "")).strip())), None)

    if not (file := first(*FILE_FIELDS)):
        raise InputError(f"{where}: names no picture; one of these fields is needed: {', '.join(FILE_FIELDS)}")
    matches = [(match, value) for key, value in fields.items() if (match := TEXT_FIELD.fullmatch(key))]
    if not matches:
        raise InputError(f"{where}: has no caption; call its field text or caption, or caption_ko and the like")
    captions = [
        Caption(text, language, match[1] == "keywords")
        for match, value in matches
        for text, language in _texts(value, match[2] or match[3] or first("language", "lang"), where)
    ]
    concept = first("concept", "base")
    if concept:  # "woman biking: dark skin tone" is also a picture of "woman biking"
        captions += [c._replace(text=c.text.split(": ")[0]) for c in captions if ": " in c.text and not c.keyword]
    split = (first("split") or "").lower()
    split = {"val": "validation", "valid": "validation"}.get(split, split)
    if split and split not in SPLITS:
        raise InputError(f"{where}: the split {split!r} is not one of {', '.join(SPLITS)}")
    style = first("style") or folder.resolve().name
    return Record(folder / file.replace("\\", "/"), captions, style, concept, first("story"), split or None)


def _texts(value: Any, language: str | None, where: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield value, (language or UNKNOWN_LANGUAGE).lower()
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, language, where)
    elif isinstance(value, dict):
        for code, item in value.items():
            yield from _texts(item, code, where)
    elif value is not None:
        raise InputError(f"{where}: the caption {value!r} is not text; put it in quotes")
