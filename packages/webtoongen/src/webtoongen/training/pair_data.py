"""The DataModule of both text-to-image recipes."""

from pathlib import Path
from typing import Any, Literal

from .._core.errors import InputError
from .._core.training import DataModule
from ..data.batches import Pairs, Pictures
from ..data.store import Store


class PairData(DataModule):
    """Batches from a prepared dataset.

    Args:
        path: The folder that `webtoongen prepare` wrote.
        sample: `pairs` goes through every caption and adds a mismatched one, as the paper does. `pictures` draws
            pictures, balanced by concept, each with one of its texts.
        test_split: What `test` scores. The paper's published figures use all of val2014, which is `held-out`.
    """

    def __init__(
        self,
        path: Path,
        sample: Literal["pairs", "pictures"] = "pairs",
        test_split: Literal["test", "validation", "held-out"] = "test",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.store, self.sample, self.test_split = Store(path), sample, test_split

    def setup(self, stage: str) -> None:
        needed = {"fit": "train", "validate": "validation"}.get(stage, self.test_split)
        if not self.store.picture_range(needed):
            raise InputError(f"{self.store.folder}: has no {needed} pictures; prepare it with another --held-out")
        if self.sample == "pictures":
            self.train_set = Pictures(self.store)
            self.sample_weights = self.train_set.chances()
        else:
            self.train_set = Pairs(self.store, "train", mismatches=True)
        self.val_set = Pairs(self.store, "validation")
        self.test_set = self.predict_set = Pairs(self.store, self.test_split)
