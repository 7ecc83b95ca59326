"""Stream records from COCO captions, AI Hub's Korean MSCOCO, JSON Lines and CSV."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import ijson

from .._core.errors import InputError
from ..texts import open_text
from .records import FILE_FIELDS, Caption, Record, from_row

TABLES = (".jsonl", ".csv", ".tsv")
COCO_STYLE = "photo"
FILE_COLUMN = re.compile(rf'(?=.*[,;\t])(?:^|[,;\t])[ "]*(?:{"|".join(FILE_FIELDS)})[ "]*(?:[,;\t]|\s*$)', re.I)


def caption_files(source: Path) -> list[Path]:
    """The caption files that a file or folder stands for."""
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise InputError(f"{source}: no such file or folder")
    tables = sorted(p for p in source.iterdir() if p.suffix.lower() in TABLES and not p.name.startswith("."))
    named = [path for path in tables if path.stem.lower() in ("captions", "metadata")]
    if found := named or sorted(source.glob("annotations/captions_*.json")) or tables:
        return found
    raise InputError(f"{source}: holds no captions.jsonl, captions.csv or annotations/captions_*.json")


def read_records(path: Path, images: Path | None = None, encoding: str = "utf-8") -> Iterator[Record]:
    """The records of one caption file. ``images`` is the folder that its file names start from, if not the usual."""
    suffix = path.suffix.lower()
    if suffix not in (*TABLES, ".json"):
        raise InputError(f"{path}: captions must be a .json, .jsonl, .csv or .tsv file")
    with open_text(path, encoding, newline="") as file:
        if suffix == ".json":
            yield from _json(file, path, images)
        else:
            for line, row in (_json_lines if suffix == ".jsonl" else _csv_rows)(file, path):
                yield from_row(row, images or path.parent, f"{path}, line {line}")


def _json_lines(file: TextIO, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(file, 1):
        if line.strip():
            try:
                row = json.loads(line)
            except json.JSONDecodeError as error:
                raise InputError(f"{path}, line {number}: not valid JSON ({error.msg})") from None
            if not isinstance(row, dict):
                raise InputError(f"{path}, line {number}: each line must be one JSON object")
            yield number, row


def _csv_rows(file: TextIO, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    # The header is the first line that names a file column. A title, or Excel's `sep=;`, may stand above it.
    skipped, header = next(((n, line) for n, line in enumerate(file) if FILE_COLUMN.search(line)), (0, ""))
    if not header:
        raise InputError(f"{path}: has no header line with a caption column and one of: {', '.join(FILE_FIELDS)}")
    reader = csv.reader(
        chain([header], file), delimiter=max(",;\t", key=header.count), skipinitialspace=True, strict=True
    )
    try:
        names = next(reader, [])
        for cells in reader:
            line = skipped + reader.line_num
            if any(cell.strip() for cell in cells[len(names) :]):
                raise InputError(f"{path}, line {line}: more cells than the header has; quote a caption with a comma")
            if any(cell.strip() for cell in cells):
                yield line, dict(zip(names, cells + [""] * len(names), strict=False))
    except csv.Error as error:
        raise InputError(f"{path}, line {skipped + reader.line_num}: not valid CSV ({error})") from None


class _Utf8:
    """ijson reads bytes, in UTF-8 only."""

    def __init__(self, file: TextIO) -> None:
        self.file = file
        file.seek(0)

    def read(self, size: int) -> bytes:
        return self.file.read(size).encode()


def _json(file: TextIO, path: Path, images: Path | None) -> Iterator[Record]:
    listed = file.read(4096).lstrip().startswith("[")
    try:
        yield from (_ai_hub if listed else _coco)(file, path, images)
    except ijson.JSONError as error:
        raise InputError(f"{path}: not valid JSON ({str(error).splitlines()[0]})") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: neither COCO captions nor AI Hub's Korean MSCOCO (at {error})") from None


def _coco(file: TextIO, path: Path, images: Path | None) -> Iterator[Record]:
    names = {image["id"]: image["file_name"] for image in ijson.items(_Utf8(file), "images.item")}
    part = path.stem.rpartition("_")[2]  # captions_val2014.json describes val2014/
    places = [place for root in _roots(path, images) for place in (root / part, root)]
    folder = _holding(places, list(names.values())[:100])
    for note in ijson.items(_Utf8(file), "annotations.item"):
        name = names.get(note["image_id"], f"(image {note['image_id']})")
        yield Record(
            folder / name, [Caption(note["caption"].strip(), "en")], COCO_STYLE, None, None, _split(part), True
        )


def _ai_hub(file: TextIO, path: Path, images: Path | None) -> Iterator[Record]:
    roots, folders = _roots(path, images), dict[str, Path]()
    for number, row in enumerate(ijson.items(_Utf8(file), "item"), 1):
        name = row["file_path"]
        part = name.partition("/")[0]
        if part not in folders:
            folders[part] = _holding(roots, [part])
        captions = from_row(row, folders[part], f"{path}, entry {number}").captions
        captions = [c._replace(language="en") if c.language == "und" else c for c in captions]
        yield Record(folders[part] / name, captions, COCO_STYLE, None, None, _split(part), True)


def _roots(path: Path, images: Path | None) -> list[Path]:
    folder = path.absolute().parent
    return [images] if images else [folder, folder.parent, folder / "images", folder.parent / "images"]


def _holding(places: list[Path], names: list[str]) -> Path:
    return next((place for place in places if any((place / name).exists() for name in names)), places[0])


def _split(part: str) -> str | None:
    """As in the paper: train2014 trains, and val2014 goes 8:2 to validation and test."""
    return "train" if part.startswith("train") else "held-out" if part.startswith("val") else None
