"""Synthetic pages for the decomposition."""

import os
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from .._core.progress import track
from .._core.training import DataModule
from ..data.layers import PLANES, LayerPages
from ..data.synthesiser import Synthesiser, pictures_in
from ..data.tones import PITCHES


class LayerData(DataModule):
    """Pages and their layers, uint8 (B, 10, size, size).

    Args:
        size: The side of a page.
        pool: Draw this many pages once, keep them on the training device (10 x size x size bytes each), and reuse
            them turned and mirrored. A GPU needs this, as it learns far faster than pages are drawn. With 0, every
            page is new.
        validation_pages: Pages for `validate`, `test` and `predict`, which training never sees.
        pitches: The range of tone pitches, in pixels.
        drawings: A folder of your own line drawings.
        sheets: A folder of your own tone sheets, each a picture that tiles.
        pictures: A folder of paintings or photos without tone, shown as continuous grey and halftoned.
        batch_size: Pages a batch, in each process.
        num_workers: Processes that draw pages.
        seed: Of the pages; by default that of `seed_everything`.
    """

    def __init__(
        self,
        size: int = 256,
        pool: int = 0,
        validation_pages: int = 32,
        pitches: tuple[float, float] = PITCHES,
        drawings: Path | None = None,
        sheets: Path | None = None,
        pictures: Path | None = None,
        batch_size: int = 8,
        num_workers: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(batch_size, 0 if pool else num_workers, batches_per_epoch=1000, seed=seed)
        self.synthesiser = Synthesiser(
            size, pitches, drawings=pictures_in(drawings), sheets=pictures_in(sheets), pictures=pictures_in(pictures)
        )
        self.pool, self.validation_pages, self.shuffle = pool, validation_pages, pool > 0
        self.pool_workers = min(os.cpu_count() or 1, pool // 64) if num_workers is None else num_workers

    def setup(self, stage: str) -> None:
        self.val_set = self.test_set = self.predict_set = LayerPages(self.synthesiser, self.validation_pages, (0, 0))
        if stage == "fit":
            self.train_set = LayerPages(self.synthesiser, self.pool or 2**40, (1, self.seed))
            if self.pool:
                device = self.trainer.strategy.root_device if self.trainer else torch.device("cpu")
                self.train_set = _Pool(self.train_set, self.pool_workers, device)


class _Pool:
    def __init__(self, pages: LayerPages, workers: int, device: torch.device) -> None:
        side = pages.synthesiser.size
        self.planes = torch.empty(len(pages), sum(PLANES), side, side, dtype=torch.uint8, device=device)
        batches = track(DataLoader(pages, 8, num_workers=workers), "Drawing pages")
        for batch, place in zip(batches, self.planes.split(8), strict=True):
            place.copy_(batch)

    def __len__(self) -> int:
        return len(self.planes)

    def get_batch(self, indices: Tensor) -> Tensor:
        *flips, turn = (torch.rand(3) < 0.5).tolist()
        batch = self.planes[indices.to(self.planes.device, non_blocking=True)]
        batch = batch.flip([axis for axis, flip in zip((2, 3), flips, strict=True) if flip])
        return batch.mT.contiguous() if turn else batch
