"""Whole batches of text and picture pairs, gathered from a `Store` with a few array operations."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .store import Store


class Batch(NamedTuple):
    pixels: Tensor
    """``(n, 3, size, size)`` uint8."""
    vectors: Tensor
    """``(n, width)``: a text of each picture."""
    styles: Tensor
    pictures: Tensor
    """``(n,)`` positions in the store, as `texts` and `pairs` are."""
    texts: Tensor
    pairs: Tensor
    wrong_vectors: Tensor
    """``(n, width)``: a text that is not the picture's. Empty unless mismatches were asked for."""
    wrong_found: Tensor
    """``(n,)`` bool: False where the data offered no such text, as when all pictures share their captions."""


class Pairs:
    """Every whole caption of a split with its picture, as the paper trains."""

    def __init__(self, store: Store, split: str, mismatches: bool = False) -> None:
        self.store, self.mismatches = store, mismatches
        span = store.pair_range(split)
        self.pairs = np.flatnonzero(~store.pairs["keyword"][span.start : span.stop]) + span.start

    def __len__(self) -> int:
        return len(self.pairs)

    def get_batch(self, indices: Tensor) -> Batch:
        return self.gather(self.pairs[indices.numpy()])

    def gather(self, pairs: np.ndarray) -> Batch:
        store, chosen = self.store, self.store.pairs[pairs]
        pictures, texts = chosen["picture"].astype(np.int64), chosen["text"].astype(np.int64)
        wrong, found = self.mismatched(pictures) if self.mismatches else (texts[:0], np.zeros(0, bool))
        columns = (store.pictures["style"][pictures].astype(np.int64), pictures, texts, pairs)
        return Batch(
            store.pixels(pictures),
            store.text_vectors(texts),
            *map(torch.from_numpy, columns),  # type: ignore[call-arg]
            store.text_vectors(wrong),
            torch.from_numpy(found),
        )

    def mismatched(self, pictures: np.ndarray, tries: int = 16) -> tuple[np.ndarray, np.ndarray]:
        """For each picture, a text of another concept that is none of its own, even where captions repeat."""
        store, rows = self.store, self.store.pictures[pictures]
        places = np.minimum(np.arange(rows["pairs"].max()), rows["pairs"][:, None] - 1) + rows["first"][:, None]
        drawn = store.pairs[self.pairs[np.random.randint(len(self.pairs), size=(len(pictures), tries))]]
        foreign = (drawn["text"][:, :, None] != store.pairs["text"][places][:, None]).all(2)
        foreign &= store.pictures["concept"][drawn["picture"]] != rows["concept"][:, None]
        return drawn["text"][np.arange(len(pictures)), foreign.argmax(1)], foreign.any(1)


class Pictures(Pairs):
    """Every training picture, with one of its captions or keywords drawn anew each time."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, "train")

    def __len__(self) -> int:
        return len(self.store.picture_range("train"))

    def get_batch(self, indices: Tensor) -> Batch:
        rows = self.store.pictures[indices.numpy()]
        choices = np.where(np.random.random(len(rows)) < 0.7, rows["captions"], rows["pairs"])
        return self.gather(rows["first"] + np.random.randint(choices))

    def chances(self) -> Tensor:
        """Sampling weights under which a concept with many variants gets more practice, but not in proportion."""
        rows = self.store.pictures[: len(self)]
        kinds = rows["concept"].astype(np.int64) * len(self.store.styles) + rows["style"]
        _, kind, counts = np.unique(kinds, return_inverse=True, return_counts=True)
        return torch.from_numpy(counts[kind] ** -0.6)
