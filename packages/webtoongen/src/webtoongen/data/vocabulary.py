"""The default model's vocabulary: which concepts a dataset has, and the router that finds them from text."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .._core.errors import InputError
from ..models.base import to_float
from ..models.layouts import CELL, CHANNELS, broad_strokes
from ..models.router import MAX_PHRASES, Links, Router, whitening
from .store import Store

CHUNK = 4096


class Vocabulary(NamedTuple):
    shown: Tensor
    """``(3, training pictures)`` int32: each picture's style, its place in the vocabulary, and its kind."""
    router: Router


def build_vocabulary(store: Store, limit: int) -> Vocabulary:
    """Each training concept gets a place. Past ``limit``, as on COCO, concepts with like captions share one."""
    pictures = store.pictures[: len(store.picture_range("train"))]
    if not len(pictures):
        raise InputError(f"{store.folder}: has no training pictures")
    slots = np.unique(pictures["concept"], return_inverse=True)[1]
    if slots.max() >= limit:
        slots = np.unique(_cluster(_concept_vectors(store, slots), limit).numpy()[slots], return_inverse=True)[1]
    count = int(slots.max()) + 1

    pairs = store.pairs[: len(store.pair_range("train"))]
    pairs = pairs[np.argsort(pairs["keyword"], kind="stable")]  # where a text is both, it counts as a caption
    pairs = pairs[np.unique(pairs["text"].astype(np.int64) * count + slots[pairs["picture"]], return_index=True)[1]]
    if len(np.unique(pairs["text"])) > MAX_PHRASES:
        pairs = _deal(pairs, slots[pairs["picture"]])
    texts, phrase = np.unique(pairs["text"], return_inverse=True)
    links = Links(*(torch.tensor(column.copy()) for column in (phrase, slots[pairs["picture"]], pairs["keyword"])))
    router = Router.fit(store.texts(texts), store.text_vectors(texts), links, count)
    kinds = np.unique(slots * len(store.styles) + pictures["style"], return_inverse=True)[1]
    return Vocabulary(torch.from_numpy(np.stack([pictures["style"], slots, kinds])).int(), router)


def mean_pictures(store: Store, kinds: Tensor) -> tuple[Tensor, Tensor]:
    """Each kind's mean picture, as broad strokes ``(kinds, cells * CHANNELS)`` and as ``(kinds, 3, 16, 16)``."""
    counts = kinds.bincount()
    strokes = torch.zeros(len(counts), (store.size // CELL) ** 2 * CHANNELS)
    small = torch.zeros(len(counts), 3, 16, 16)
    for rows in torch.arange(len(kinds)).split(256):
        images, own = to_float(store.pixels(rows.numpy())), kinds[rows]
        strokes.index_add_(0, own, broad_strokes(images).permute(0, 2, 3, 1).flatten(1))
        small.index_add_(0, own, F.adaptive_avg_pool2d(images, 16))
    return strokes / counts[:, None], small / counts.view(-1, 1, 1, 1)


def _deal(pairs: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """`MAX_PHRASES` of the pairs, taken from each concept in turn, captions before keywords."""
    order = np.lexsort((np.random.default_rng(0).random(len(pairs)), pairs["keyword"], slots))
    turn = np.arange(len(order)) - np.searchsorted(slots[order], slots[order])
    return pairs[order[np.argsort(turn, kind="stable")[:MAX_PHRASES]]]


def _concept_vectors(store: Store, slots: np.ndarray) -> Tensor:
    pairs = store.pairs[: len(store.pair_range("train"))]
    centre, whiten = whitening(store.text_vectors(pairs["text"][:: max(1, len(pairs) // 20_000)]))
    sums = torch.zeros(int(slots.max()) + 1, store.width)
    for start in range(0, len(pairs), CHUNK):
        chunk = pairs[start : start + CHUNK]
        vectors = F.normalize(store.text_vectors(chunk["text"]), dim=1) - centre
        sums.index_add_(0, torch.from_numpy(slots[chunk["picture"]]), vectors)
    return F.normalize(sums @ whiten, dim=1)


def _cluster(points: Tensor, count: int, rounds: int = 4) -> Tensor:
    """Spherical k-means. It is seeded, so every process and every resumed run finds the same clusters."""
    centres = points[torch.randperm(len(points), generator=torch.Generator().manual_seed(0))[:count]]
    for _ in range(rounds):
        nearest = torch.cat([(chunk @ centres.T).argmax(1) for chunk in points.split(CHUNK)])
        centres = F.normalize((1e-6 * centres).index_add_(0, nearest, points), dim=1)
    return nearest
