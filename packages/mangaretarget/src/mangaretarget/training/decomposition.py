"""Train the decomposition."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from .._core.training import TrainingModule
from ..data.layers import PLANES
from ..losses.layers import layer_losses
from ..models.decomposer import Decomposer, Layers
from ..weights import DECOMPOSER


class DecompositionModule(TrainingModule):
    """Learns from batches of `LayerData`: uint8 (B, 10, H, W), the page, its four views and its five layers.

    Args:
        network: The network to train.
        learning_rate: AdamW's peak rate, which falls on a cosine over the run.
        warmup_steps: Steps to reach that rate.
        weights: A weight file or checkpoint to start from, or "default" for the shipped weights.
        compiled: Compile the training step. On a GPU this takes about a minute and pays back within two.
        sample_every: Steps between sample pictures in TensorBoard.
    """

    shipped_weights = DECOMPOSER

    def __init__(
        self,
        network: Decomposer,
        learning_rate: float = 5e-3,
        warmup_steps: int = 100,
        weights: str | Path | None = None,
        compiled: bool = False,
        sample_every: int = 500,
    ) -> None:
        super().__init__(weights, sample_every=sample_every)
        self.network, self.learning_rate, self.warmup_steps = network, learning_rate, warmup_steps
        self.step_losses = (
            torch.compile(self.losses, mode="reduce-overhead", dynamic=False) if compiled else self.losses
        )

    def losses(self, planes: Tensor) -> dict[str, Tensor]:
        page, views, layers = (planes / 255).split(PLANES, 1)
        return layer_losses(self.network(page, views), Layers(*layers.split(1, 1)))

    def training_step(self, batch: dict[str, Tensor]) -> Tensor:
        return self.total_loss(self.step_losses(batch["planes"]))

    def validation_step(self, batch: dict[str, Tensor]) -> None:
        terms = self.losses(batch["planes"])
        self.log_terms({**terms, "loss": self.total_loss(terms)}, len(batch["planes"]))

    test_step = validation_step

    def predict_step(self, batch: dict[str, Tensor]) -> Layers:
        """The layers of each page, in 0..1."""
        return Layers(*(layer.float().sigmoid() for layer in self.network(batch["planes"][:, :1] / 255)))

    def sample_pictures(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        planes = batch["planes"][:4]
        return {"page": planes[:, :1] / 255, **self.predict_step({"planes": planes})._asdict()}

    def configure_optimizers(self) -> Any:
        fused = self.device.type == "cuda"
        optimizer = torch.optim.AdamW(
            self.parameters(), self.learning_rate, (0.9, 0.98), weight_decay=0.02, fused=fused
        )
        return {"optimizer": optimizer, "lr_scheduler": self.warmup_cosine(optimizer, self.warmup_steps)}
