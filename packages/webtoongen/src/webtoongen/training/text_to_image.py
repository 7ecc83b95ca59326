"""What the two text-to-image recipes share: their data, validation, test and sample pictures."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from .._core.errors import InputError
from .._core.metrics import FID, InceptionScore, load_extractor
from .._core.training import AdversarialModule
from ..data.batches import Batch
from ..data.store import Store
from ..models.base import Requests, TextToImage, to_bytes, to_float


class TextToImageModule(AdversarialModule):
    """`validate` gives the pixel L1 to the real pictures. `test` gives IS and FID, and `predict` pictures in 0..1.

    Args:
        data: The prepared dataset; the command line takes it from `--data.path`.
        extractor: The network behind IS and FID. Published figures use `inception`; `dinov2` gives FID only.
        extractor_weights: A local copy of it.
        pictures_per_text: How many `test` draws; the paper draws four.
    """

    generator: TextToImage

    def __init__(
        self,
        data: Path,
        extractor: Literal["inception", "resnet50", "dinov2"] = "inception",
        extractor_weights: Path | None = None,
        pictures_per_text: int = 4,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.store, self.pictures_per_text = Store(data), pictures_per_text
        self.extractor, self.extractor_weights = extractor, extractor_weights
        self._scores: list[Any] = []  # in lists, and so out of checkpoints
        self._given: list[TextToImage] = []

    def configure_model(self) -> None:
        if self.initial_weights is not None and self._trainer is not None and self.trainer.state.fn != "fit":
            # Only scored, so it may come from another dataset and have other sizes.
            self._given, self.initial_weights = [TextToImage.load(self.weights_file())], None
        super().configure_model()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        self._given = []  # a tuned run's config still names the weights that it started from

    def weights_file(self) -> Path:
        """The file that `weights` names."""
        path = self.shipped_weights if self.initial_weights == "default" else self.initial_weights
        if path is None:
            raise InputError("the shipped weights are the default recipe's; give a weight file or a checkpoint")
        return Path(path)

    def draw(self, batch: Batch, copy: int = 0) -> Tensor:
        """``(n, 3, size, size)`` in -1..1. Seeds follow the pairs, so batches and processes do not matter."""
        texts, seeds = self.store.texts(batch.texts.tolist()), (batch.pairs * self.pictures_per_text + copy).tolist()
        network = self._given[0].to(self.device) if self._given else self.averaged
        if network.text_width != self.store.width or not {*self.store.styles} <= {*network.styles}:
            raise InputError(
                f"{self.store.folder}: the weights have another text encoder or other styles than this dataset; "
                "`webtoongen evaluate` can score them on it"
            )
        styles = batch.styles.new_tensor([network.styles.index(style) for style in self.store.styles])
        return network.draw(Requests(texts, batch.vectors, styles[batch.styles], seeds)).float()

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        drawn = torch.nn.functional.interpolate(self.draw(batch), self.store.size, mode="area")
        self.log_terms({"l1": (drawn - to_float(batch.pixels)).abs().mean()}, len(drawn))

    def on_test_start(self) -> None:
        extractor = load_extractor(self.extractor, self.extractor_weights)
        kinds = [FID, InceptionScore] if extractor.num_classes else [FID]
        self._scores = [kind(extractor).to(self.device) for kind in kinds]

    def test_step(self, batch: Batch, batch_idx: int) -> None:
        fid, *others = self._scores
        # A real picture counts once, with its first caption.
        first = self.store.pictures["first"][batch.pictures.cpu().numpy()] == batch.pairs.cpu().numpy()
        if np.any(first):
            fid.update(batch.pixels[torch.from_numpy(first)], real=True)
        for copy in range(self.pictures_per_text):
            features = fid.extractor(to_bytes(self.draw(batch, copy)))
            fid.update(features, real=False)
            for metric in others:
                metric.update(features)

    def on_test_epoch_end(self) -> None:
        for metric in self._scores:
            self.log_dict({f"test/{name}": value for name, value in metric.compute().items()}, sync_dist=True)

    def predict_step(self, batch: Batch, batch_idx: int) -> Tensor:
        return self.draw(batch) / 2 + 0.5

    def sample_pictures(self, batch: Batch) -> Mapping[str, Tensor]:
        batch = Batch(*(field[:16] for field in batch))
        return {"drawn": self.predict_step(batch, 0), "real": batch.pixels / 255}
