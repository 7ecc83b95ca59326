"""Synthetic pages for the decomposition."""

from ..data.layers import LayerPages
from .synthetic import SyntheticData


class LayerData(SyntheticData):
    """Pages and their layers, as `{"planes": uint8 (B, 10, size, size)}`."""

    def setup(self, stage: str) -> None:
        self.val_set = self.test_set = self.predict_set = LayerPages(self.synthesiser, self.validation_pages, (0, 0))
        if stage == "fit":
            self.train_set = self.pooled(LayerPages(self.synthesiser, self.pool or 2**40, (1, self.seed)))
