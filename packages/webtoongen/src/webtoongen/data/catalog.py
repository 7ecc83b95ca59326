"""The first stage of `prepare`: list pictures, texts and pairs in SQLite, so that memory does not grow with them."""

import hashlib
import os
import sqlite3
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ..texts import clean
from .records import SPLITS, Record

SCHEMA = """
CREATE TEMP TABLE seen (id INTEGER PRIMARY KEY, content TEXT, style TEXT, concept TEXT, path BLOB, split INT,
                        UNIQUE (content, style, concept));
CREATE TEMP TABLE said (picture INT, text TEXT, language TEXT, keyword INT);
CREATE TABLE skipped (reason TEXT, path BLOB, PRIMARY KEY (reason, path)) WITHOUT ROWID;
"""
# A picture that any training group uses is a training picture, so that no held-out picture was trained on.
# Texts go longest first: batches need no padding, and an overlong text is refused at once.
FINISH = """
CREATE TABLE concepts (id INTEGER PRIMARY KEY, name TEXT UNIQUE);
CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT UNIQUE);
CREATE TABLE pictures (id INTEGER PRIMARY KEY, seen INT UNIQUE, path BLOB, style TEXT, concept INT, split INT);
CREATE TABLE pairs (picture INT, keyword INT, position INT, text INT, language TEXT,
                    PRIMARY KEY (picture, keyword, position)) WITHOUT ROWID;
INSERT INTO concepts (name) SELECT DISTINCT concept FROM seen ORDER BY concept;
INSERT INTO texts (text) SELECT text FROM said GROUP BY text ORDER BY length(text) DESC, text;
INSERT INTO pictures (seen, path, style, concept, split)
    SELECT seen.id, path, style, concepts.id, min(split) OVER (PARTITION BY content) AS part
    FROM seen JOIN concepts ON name = concept ORDER BY part, concepts.id, seen.id;
INSERT INTO pairs SELECT pictures.id, min(keyword), min(said.rowid), texts.id, language
    FROM said JOIN pictures ON pictures.seen = picture JOIN texts USING (text) GROUP BY pictures.id, texts.id, language;
DROP TABLE seen;
DROP TABLE said;
"""


def lot(name: str, seed: int) -> float:
    """A number in [0, 1) that depends on nothing but its arguments, so adding data moves nothing between splits."""
    return int.from_bytes(hashlib.sha256(f"{seed}:{name}".encode(errors="replace")).digest()[:6]) / 2**48


def build_catalog(database: sqlite3.Connection, records: Iterable[Record], held_out: float, seed: int) -> None:
    """Fill an empty database. Ids count from 1. Records without a picture or a caption go to the table `skipped`."""
    database.executescript(SCHEMA)
    for record in records:
        captions = [(text, c.language, c.keyword) for c in record.captions if (text := clean(c.text))]
        path = _existing(record.path)
        if path is None or all(keyword for *_, keyword in captions):
            reason = "missing" if path is None else "without a caption"
            database.execute("INSERT OR IGNORE INTO skipped VALUES (?, ?)", (reason, os.fsencode(record.path)))
            continue
        content = f"{path.parent.name}/{path.name}" if record.unique else _digest(path)
        concept = record.concept or content
        split = _split(record.split, lot(record.group or concept, seed), held_out)
        (picture,) = database.execute(
            "INSERT INTO seen (content, style, concept, path, split) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (content, style, concept) DO UPDATE SET split = min(split, excluded.split) RETURNING id",
            (content, clean(record.style), concept, os.fsencode(path), split),
        ).fetchone()
        database.executemany("INSERT INTO said VALUES (?, ?, ?, ?)", [(picture, *caption) for caption in captions])
    database.executescript(FINISH)


def _split(named: str | None, draw: float, held_out: float) -> int:
    if named == "held-out":
        return 1 if draw < 0.8 else 2
    if named:
        return SPLITS.index(named)
    return 0 if draw >= held_out else 1 if draw < held_out / 2 else 2


def _existing(path: Path) -> Path | None:
    """macOS decomposes the Hangul in file names, while a caption file has it composed."""
    forms = (Path(unicodedata.normalize(form, str(path))) for form in ("NFC", "NFD"))
    found = path if os.path.isfile(path) else next(filter(os.path.isfile, forms), None)  # noqa: PTH113
    return found and found.absolute()


@lru_cache(maxsize=64)
def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
