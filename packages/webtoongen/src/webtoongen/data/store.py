"""A prepared dataset: memory-mapped pictures and text vectors, and the pairs between them."""

import json
import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._core.errors import InputError
from ..models.encoders import EncoderSpec
from .records import SPLITS

FORMAT_VERSION = 1
HEADER, CATALOG = "store.json", "catalog.sqlite"
IMAGES, VECTORS, PICTURES, PAIRS = "images.u8", "vectors.f16", "pictures.bin", "pairs.bin"
PICTURE = np.dtype(
    [("row", "<i4"), ("style", "<i4"), ("concept", "<i4"), ("first", "<i8"), ("captions", "<i4"), ("pairs", "<i4")]
)
"""`row` is in the images file. Its pairs start at `first`: `captions` whole captions, then keywords up to `pairs`."""
PAIR = np.dtype([("picture", "<i4"), ("text", "<i4"), ("language", "<i2"), ("keyword", "?")])


class Store:
    """Opens the folder that `prepare` wrote. Nothing is read until it is used.

    Attributes:
        images: ``(rows, size, size, 3)`` uint8.
        vectors: ``(texts, width)`` float16.
        pictures: One `PICTURE` each, ordered by split and then by concept.
        pairs: One `PAIR` each, ordered by picture.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        if not (self.folder / HEADER).is_file():
            raise InputError(f"{folder}: not a prepared dataset; make or finish one with `webtoongen prepare`")
        try:
            header = json.loads((self.folder / HEADER).read_bytes())
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder}: a later release prepared this dataset; upgrade webtoongen")
            self.size: int = header["size"]
            self.width: int = header["width"]
            self.encoder = EncoderSpec(*header["encoder"])
            self.styles: list[str] = header["styles"]
            self.languages: list[str] = header["languages"]
            self._ends = np.cumsum([0, *(header["pictures"][split] for split in SPLITS)]).tolist()
            self.images = self._map(IMAGES, np.uint8, header["rows"], self.size, self.size, 3)
            self.vectors = self._map(VECTORS, np.dtype("<f2"), header["texts"], self.width)
            self.pictures = self._map(PICTURES, PICTURE, self._ends[-1])
            self.pairs = self._map(PAIRS, PAIR, header["pairs"])
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder}: the dataset is damaged ({error}); prepare it again") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.folder,)  # a worker process maps the files itself

    def _map(self, name: str, dtype: Any, *shape: int) -> np.ndarray:
        return np.asarray(np.memmap(self.folder / name, dtype, "r", shape=shape))

    def picture_range(self, split: str) -> range:
        """The pictures of `train`, `validation` or `test`, or of `held-out`, which is the last two together."""
        first, last = (1, 2) if split == "held-out" else (SPLITS.index(split),) * 2
        return range(self._ends[first], self._ends[last + 1])

    def pair_range(self, split: str) -> range:
        if not (pictures := self.picture_range(split)):
            return range(0)
        last = self.pictures[pictures[-1]]
        return range(int(self.pictures[pictures[0]]["first"]), int(last["first"] + last["pairs"]))

    def pixels(self, pictures: np.ndarray) -> Tensor:
        """``(n, 3, size, size)`` uint8, channels last."""
        return torch.from_numpy(self.images[self.pictures["row"][pictures]]).permute(0, 3, 1, 2)

    def text_vectors(self, texts: np.ndarray) -> Tensor:
        """``(n, width)`` float32."""
        return torch.from_numpy(self.vectors[texts]).float()

    def texts(self, texts: Iterable[int]) -> list[str]:
        return self._look_up("SELECT text FROM texts WHERE id = ?", texts)

    def concept_names(self, concepts: Iterable[int]) -> list[str]:
        return self._look_up("SELECT name FROM concepts WHERE id = ?", concepts)

    def _look_up(self, query: str, ids: Iterable[int]) -> list[str]:
        address = f"{(self.folder / CATALOG).absolute().as_uri()}?immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as database:
            return [database.execute(query, (int(index) + 1,)).fetchone()[0] for index in ids]
