"""A feature extractor over one dataset, which looks at each real picture only once."""

import hashlib
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from scipy.stats import hypergeom
from torch import Tensor

from .._core.hardware import autocast
from .._core.metrics import Extractor
from .._core.progress import track
from ..data.store import IMAGES, Store

NEAREST = 10


class Neighbours(NamedTuple):
    """One value for each judged picture."""

    found: np.ndarray
    """Whether a real picture of its concept is among the ten nearest of its style."""
    chance: np.ndarray
    """The same for ten pictures drawn at random."""
    training_distance: np.ndarray
    """Cosine distance to the nearest training picture of its style."""


class Judge:
    """Features of real pictures are kept in the dataset's folder `features`, where that can be written.

    Args:
        store: The dataset.
        extractor: The judging network, on the device to use.
        device: That device.
        gallery: In a larger dataset, neighbours are sought among about this many pictures and those asked about.
    """

    def __init__(self, store: Store, extractor: Extractor, device: torch.device, gallery: int = 20_000) -> None:
        self.store, self.extractor, self.device, self.gallery = store, extractor.to(device), device, gallery
        shape = (len(store.pictures), extractor.num_features)
        stamp = hashlib.sha256(f"{extractor.name} {shape} {(store.folder / IMAGES).stat().st_mtime_ns}".encode())
        self.cache = store.folder / "features" / f"{stamp.hexdigest()[:16]}.f16"
        try:
            self.cache.parent.mkdir(exist_ok=True)
            self._real: np.ndarray = np.memmap(self.cache, "<f2", "r+" if self.cache.exists() else "w+", shape=shape)
        except OSError:
            self._real = np.zeros(shape, "<f2")

    def features(self, pixels: Tensor) -> Tensor:
        """``(n, 3, size, size)`` uint8 to ``(n, width)`` on the CPU. A processor with bf16 units uses them."""
        with autocast(self.device) if self.device.type == "cpu" else nullcontext():
            parts = pixels.to(self.device).split(8 if self.device.type == "cpu" else 128)
            return torch.cat([self.extractor.extract(part)[0].float().cpu() for part in parts])

    def real(self, pictures: np.ndarray) -> Tensor:
        """The features of these pictures of the dataset."""
        missing = np.unique(pictures[~self._real[pictures].any(1)])
        starts = range(0, len(missing), 256)
        for start in track(starts, "Judging real pictures", len(starts)) if starts else ():
            chunk = missing[start : start + 256]
            self._real[chunk] = self.features(self.store.pixels(chunk)).numpy()
        return torch.from_numpy(np.asarray(self._real[pictures])).float()

    def neighbours(self, features: Tensor, pictures: np.ndarray) -> Neighbours:
        """Look up drawn pictures' ``features``, each meant to show the dataset's picture in ``pictures``."""
        rows, result = self.store.pictures, Neighbours(*np.full((3, len(pictures)), np.nan))
        shown = np.isin(rows["concept"], rows["concept"][pictures])
        shown[:: -(-len(rows) // self.gallery)] = True
        for style in np.unique(rows["style"][pictures]):
            gallery = np.flatnonzero(shown & (rows["style"] == style))
            real, trained = F.normalize(self.real(gallery), dim=1), gallery < len(self.store.picture_range("train"))
            members, top = np.flatnonzero(rows["style"][pictures] == style), min(NEAREST, len(gallery))
            for asked in np.array_split(members, -(-len(members) // 512)):
                likeness = F.normalize(features[asked], dim=1) @ real.T
                own = rows["concept"][gallery] == rows["concept"][pictures[asked], None]
                result.found[asked] = np.take_along_axis(own, likeness.topk(top).indices.numpy(), 1).any(1)
                result.chance[asked] = hypergeom.sf(0, len(gallery), own.sum(1), top)
                if trained.any():
                    result.training_distance[asked] = 1 - likeness.numpy()[:, trained].max(1)
        return result
