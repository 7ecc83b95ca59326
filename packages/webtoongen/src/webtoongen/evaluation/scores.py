"""Draw prompts whose right pictures are known, and score the result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .._core.metrics import FID, Features
from .._core.progress import track
from ..data.store import Store
from ..drawing import Artist
from ..models import Requests
from .judge import Judge

MIN_FOR_FRECHET = 50
REDRAWN = 32


class Prompts(NamedTuple):
    texts: Sequence[str]
    vectors: Tensor
    pictures: np.ndarray
    """For each text, the picture of the dataset that it describes."""


class Scores(NamedTuple):
    """Distances are cosine distances between the judge's features. Means weigh each concept equally."""

    pictures: int
    frechet: float | None
    """Fréchet distance between the drawn and the real pictures. None under 50; compare only at equal counts."""
    top10: float
    """The share of prompts for which a picture of their own concept is among the ten nearest of the same style."""
    chance: float
    nearest_training: float | None
    """None if a style has no training picture."""
    variety: float
    """Between two seeds of one prompt."""

    def cells(self) -> tuple[str, ...]:
        """The fields as a table shows them."""
        distances = ("" if value is None else f"{value:.3f}" for value in (self.nearest_training, self.variety))
        frechet = "" if self.frechet is None else f"{self.frechet:.0f}"
        return str(self.pictures), frechet, f"{self.top10:.1%}", f"{self.chance:.1%}", *distances


def choose_prompts(
    store: Store, artist: Artist, pictures: np.ndarray, language: str, limit: int, seed: int = 0
) -> Prompts:
    """The first caption in ``language`` of at most ``limit`` of the ``pictures``, from each concept in turn."""
    pairs = store.pairs[(store.pairs["language"] == store.languages.index(language)) & ~store.pairs["keyword"]]
    pairs = pairs[np.unique(pairs["picture"], return_index=True)[1]]
    pairs = pairs[np.isin(pairs["picture"], pictures)]
    # Lots are drawn for every picture and concept, so that each language gets the same ones.
    random, concepts = np.random.default_rng(seed), store.pictures["concept"][pairs["picture"]]
    lots = random.random(len(store.pictures))[pairs["picture"]]
    order = np.lexsort((lots, concepts))
    turn = np.arange(len(order)) - np.searchsorted(concepts[order], concepts[order])
    luck = random.random(store.pictures["concept"].max() + 1)[concepts[order]]
    pairs = pairs[order[np.lexsort((luck, turn))[:limit]]]
    texts = store.texts(pairs["text"])
    reusable = store.encoder == artist.network.encoder or not texts
    return Prompts(texts, store.text_vectors(pairs["text"]) if reusable else artist.encoder(texts), pairs["picture"])


def draw_prompts(store: Store, artist: Artist, prompts: Prompts, seed: int = 0, variation: float = 1.0) -> Tensor:
    """``(n, 3, size, size)`` uint8, each in its picture's style where the model has that, and with its own seed."""
    known = artist.network.styles
    places = torch.tensor([known.index(style if style in known else artist.style()) for style in store.styles])
    styles = places[store.pictures["style"][prompts.pictures]]
    requests = Requests(prompts.texts, prompts.vectors, styles, range(seed, seed + len(styles)))
    return torch.cat(list(artist.batches(requests, variation)))


def score(artist: Artist, judge: Judge, prompts: Prompts, seed: int = 0, variation: float = 1.0) -> Scores:
    store, count = judge.store, len(prompts.texts)

    def judged(start: int, stop: int, first_seed: int) -> Tensor:
        some = Prompts(prompts.texts[start:stop], prompts.vectors[start:stop], prompts.pictures[start:stop])
        return judge.features(draw_prompts(store, artist, some, first_seed + start, variation))

    starts = range(0, count, 128)
    drawn = torch.cat([judged(start, start + 128, seed) for start in track(starts, "Judging", len(starts))])
    variety = 1 - F.cosine_similarity(drawn[:REDRAWN], judged(0, REDRAWN, seed + count))
    _, concept, sizes = np.unique(store.pictures["concept"][prompts.pictures], return_inverse=True, return_counts=True)
    neighbours = judge.neighbours(drawn, prompts.pictures)
    found, chance, apart = (float(np.average(values, weights=1 / sizes[concept])) for values in neighbours)
    distance = frechet(judge, drawn, judge.real(prompts.pictures)) if count >= MIN_FOR_FRECHET else None
    return Scores(count, distance, found, chance, None if np.isnan(apart) else apart, float(variety.mean()))


def frechet(judge: Judge, drawn: Tensor, real: Tensor) -> float:
    """The Fréchet distance between two sets of the judge's features."""
    metric = FID(judge.extractor, MIN_FOR_FRECHET)
    for features, is_real in ((drawn, False), (real, True)):
        metric.update(Features(judge.extractor.name, features, None), real=is_real)
    return float(*metric.compute().values())
