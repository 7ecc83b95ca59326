"""Synthetic and real pages for the paper's networks."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import default_collate

from .._core.errors import InputError
from .._core.training.loaders import EvaluationLoader
from ..data.pairs import Example, PagePairs
from ..data.real import real_crops
from .synthetic import SyntheticData


class PairData(SyntheticData):
    """Batches of `data.pairs.Example`, each at one scale. With real pages they also hold `real`, uint8 (B, 2, H, W).

    Args:
        scales: The range of scales. ScreenVAE needs no resized page, and takes null.
        scale_steps: How many evenly spaced scales there are. Each resized side is rounded to a multiple of 4.
        pages: Synthetic pages to train on, where there is no `pool`.
        regions: Regions of a page that get a template, largest first.
        real: Your own unlabelled pages or books.
        real_crops: At most this many crops are cut from them, and kept in memory at 2 x size x size bytes each.
    """

    def __init__(
        self,
        scales: tuple[float, float] | None = (0.5, 1.25),
        scale_steps: int = 13,
        pages: int = 6000,
        regions: int = 12,
        real: list[Path] | Path | None = None,
        real_crops: int = 4000,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        size = self.synthesiser.size
        if size % 4 or size < 32 or (scales and min(scales) * size < 16):
            raise InputError(f"size {size} must divide by 4, be at least 32, and stay at least 16 when scaled")
        if scale_steps < 1 or regions < 2:
            raise InputError(f"scale_steps must be at least 1 and regions at least 2, not {scale_steps} and {regions}")
        if real and not scales:
            raise InputError("real pages have no regions, which ScreenVAE needs; they are for the retargeting network")
        self.sides = [4 * round(size * scale / 4) for scale in np.linspace(*scales, scale_steps)] if scales else []
        self.pages, self.regions, self.real_crops, self.shuffle = self.pool or pages, regions, real_crops, True
        self.real = [real] if isinstance(real, Path) else real

    def setup(self, stage: str) -> None:
        kinds = max(1, len(self.sides))

        def pairs(count: int, seed: tuple[int, int]) -> PagePairs:
            return PagePairs(self.synthesiser, -(-count // kinds) * kinds, seed, self.sides, self.regions)

        self.val_set = self.test_set = self.predict_set = pairs(self.validation_pages, (0, 0))
        if stage == "fit":
            real = real_crops(self.real, self.synthesiser.size, self.real_crops, self.seed) if self.real else None
            self.train_set = _OneScale(self.pooled(pairs(self.pages, (1, self.seed)), kinds), kinds, real)

    def evaluation_loader(self, dataset: Any) -> Any:
        """A page at a time, since their scales differ."""
        return EvaluationLoader(dataset, 1, **self._settings(dataset)) if dataset else []


class _OneScale:
    """Moves each index of a batch to the nearest example that has the scale of the first."""

    def __init__(self, examples: Any, kinds: int, real: Tensor | None) -> None:
        self.examples, self.kinds, self.real = examples, kinds, real

    def __len__(self) -> int:
        return len(self.examples)

    def get_batch(self, indices: Tensor) -> Example:
        indices = indices - indices % self.kinds + indices[0] % self.kinds
        if hasattr(self.examples, "get_batch"):
            batch = self.examples.get_batch(indices)
        else:
            batch = default_collate([self.examples[index] for index in indices.tolist()])
        return batch if self.real is None else batch | {"real": self.real[torch.randint(len(self.real), indices.shape)]}
