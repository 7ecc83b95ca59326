"""A DataModule that resumes exactly and shards evaluation without repeats."""

import os
from typing import Any

from lightning.pytorch import LightningDataModule
from torch import Tensor
from torch.utils.data import default_collate

from .loaders import EvaluationLoader, Placement, TrainingLoader
from .seeding import run_seed


class DataModule(LightningDataModule):
    """A subclass sets `train_set`, and any of `val_set`, `test_set` and `predict_set`, in `setup`.

    `loaders` says what a dataset is. Set `shuffle = False` for a synthesiser of vast length, `sample_weights` to draw
    some samples more often, and override `collate` for samples that do not stack.

    Args:
        batch_size: Samples a batch, in each process.
        num_workers: Loading processes for each device. By default the spare cores, at most 8; none when training on
            the CPU, or when the dataset makes whole batches.
        batches_per_epoch: The length of an epoch; by default one pass over the training set.
        seed: Of the order and the augmentation; by default that of `seed_everything`.
    """

    train_set: Any = None
    val_set: Any = None
    test_set: Any = None
    predict_set: Any = None
    shuffle: bool = True
    sample_weights: Tensor | None = None

    def __init__(
        self,
        batch_size: int = 8,
        num_workers: int | None = None,
        batches_per_epoch: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__()
        self.batch_size, self.num_workers, self.batches_per_epoch = batch_size, num_workers, batches_per_epoch
        self.seed = run_seed() if seed is None else seed

    @staticmethod
    def collate(samples: list[Any]) -> Any:
        """Make a batch of samples. It is static, so that workers can be sent it."""
        return default_collate(samples)

    def train_dataloader(self) -> TrainingLoader:
        return TrainingLoader(
            self.train_set,
            self.batch_size,
            shuffle=self.shuffle,
            sample_weights=self.sample_weights,
            batches_per_epoch=self.batches_per_epoch,
            **self._settings(self.train_set),
        )

    def val_dataloader(self) -> Any:
        return self.evaluation_loader(self.val_set)

    def test_dataloader(self) -> Any:
        return self.evaluation_loader(self.test_set)

    def predict_dataloader(self) -> Any:
        return self.evaluation_loader(self.predict_set)

    def evaluation_loader(self, dataset: Any) -> EvaluationLoader | list[Any]:
        """This process's shard of `dataset`; nothing if there is no such dataset."""
        if dataset is None or len(dataset) == 0:
            return []
        return EvaluationLoader(dataset, self.batch_size, **self._settings(dataset))

    def _settings(self, dataset: Any) -> dict[str, Any]:
        trainer, placement, workers = self.trainer, Placement(), 0
        if trainer is not None:
            placement = Placement(trainer.global_rank, trainer.world_size, trainer.strategy.root_device)
            if placement.device.type != "cpu" and not hasattr(dataset, "get_batch"):
                cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
                workers = max(0, min(8, cores // trainer.num_devices - 1))
        workers = workers if self.num_workers is None else self.num_workers
        return {"seed": self.seed, "num_workers": workers, "collate": self.collate, "placement": placement}
