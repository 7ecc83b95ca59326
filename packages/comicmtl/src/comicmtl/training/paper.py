"""Train the paper's multitask network, or one of its baselines (sections 3.3 and 4.3)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from .._core.errors import InputError
from .._core.gan_losses import fake_loss, real_loss
from ..losses import CrossTaskConsistency, GradNorm, TaskLoss
from ..losses.base import Batch
from ..models import MultitaskNetwork, SwinEncoder, Translator
from .batches import pixels
from .module import MultitaskModule


class PaperModule(MultitaskModule):
    """Learns the tasks from labelled "photos", and domain transferable attention from those and unlabelled "comics".

    Other arguments are those of `MultitaskModule`.

    Args:
        network: the encoder and decoders.
        losses: by task name.
        pretrained: the Hugging Face id or folder of the Swin that the encoder starts from.
        translator: the weight file or checkpoint of a `Translator`. Comics pass through it, in training and after.
        domain_weight: of the token discriminator's loss (equation 2).
        gradnorm_every: steps between GradNorm's updates of the task weights; 0 keeps them fixed.
        asymmetry: GradNorm's α.
        consistency: the weight of the cross-task consistency baseline's terms; 0 for none.
        lr: AdamW's peak learning rate; a cosine brings it to 0.
        weight_decay: of matrices and kernels.
        warmup_steps: of linear warm-up.
    """

    shipped_weights = None
    betas = (0.9, 0.999)

    def __init__(
        self,
        network: MultitaskNetwork,
        losses: dict[str, TaskLoss],
        pretrained: str | None = None,
        translator: Path | None = None,
        domain_weight: float = 0.1,
        gradnorm_every: int = 1,
        asymmetry: float = 1.5,
        consistency: float = 0.0,
        lr: float = 5e-5,
        weight_decay: float = 0.05,
        warmup_steps: int = 2000,
        **kwargs: Any,
    ) -> None:
        super().__init__(network, losses, lr=lr, weight_decay=weight_decay, warmup_steps=warmup_steps, **kwargs)
        if pretrained and not isinstance(network.encoder, SwinEncoder):
            raise InputError(f"pretrained={pretrained}: only a Swin encoder takes pretrained weights")
        if consistency and not {"segmentation", "depth"} <= set(losses):
            raise InputError("cross-task consistency needs both segmentation and depth")
        if translator is not None:
            network.put_in_front(Translator.load(translator))
        self.pretrained, self.domain_weight, self.consistency_weight = pretrained, domain_weight, consistency
        self.gradnorm_every = gradnorm_every if len(losses) > 1 else 0
        self.gradnorm = GradNorm(len(losses), asymmetry)
        self.consistency = CrossTaskConsistency() if consistency else None
        self.cells: int | None = None

    def configure_model(self) -> None:
        encoder, resuming = self.network.encoder, self._trainer is not None and self.trainer.ckpt_path
        if self.pretrained and isinstance(encoder, SwinEncoder) and self.initial_weights is None and not resuming:
            encoder.load_pretrained(self.pretrained)
        self.pretrained = None
        super().configure_model()

    def training_step(self, batch: Mapping[str, Batch], batch_idx: int) -> Tensor:
        photos = batch["photos"]
        features, terms = self._encode(pixels(photos), batch.get("comics"))
        predictions = self.network.decode(features, list(self.tasks))
        losses = {task: loss(predictions[task], photos) for task, loss in self.tasks.items()}
        if self.gradnorm_every and self.global_step % self.gradnorm_every == 0:
            scaler = getattr(self.trainer.precision_plugin, "scaler", None)
            self.gradnorm.update(
                [loss * self.tasks[task].weight for task, loss in losses.items()],
                self.network.encoder.last_shared_weight(),
                scaler.get_scale() if scaler else 1.0,
            )
        weights: dict[str, Any] = {"domain": self.domain_weight}
        for (task, loss), learned in zip(self.tasks.items(), self.gradnorm.weights.clone(), strict=True):
            weights[task] = loss.weight * learned
            self.log(f"gradnorm/{task}", learned, batch_size=1)
        if self.consistency is not None:
            terms |= self.consistency(predictions, photos)
            weights |= {f"consistency/{task}": self.consistency_weight for task in self.tasks}
        self.cells = photos["image"][0, ..., 0].numel() // 256
        return self.total_loss(losses | terms, weights)

    def export_notes(self) -> dict[str, Any]:
        return super().export_notes() | {"cells": self.cells or self.network.notes.get("cells")}

    def _encode(self, photos: Tensor, comics: Batch | None) -> tuple[list[Tensor], dict[str, Tensor]]:
        """The photos' features, and the domain loss if the encoder has transferable attention."""
        encoder = self.network.encoder
        if not (isinstance(encoder, SwinEncoder) and encoder.judges):
            return encoder(photos), {}
        if comics is None:
            raise InputError("domain transferable attention needs comics; name their folder with --data.comics")
        drawn = pixels(comics)
        if self.network.translator is not None:
            with torch.no_grad():
                drawn = self.network.translator(drawn, comics.get("boxes"))
        # Apart, so that GradNorm's passes and the decoders' gradients do not run over the comics.
        reversal = 2 / (1 + math.exp(-10 * self.progress)) - 1
        features, photographed = encoder.encode(photos, reversal)
        _, judged = encoder.encode(drawn, reversal)
        losses = [real_loss(comic) + fake_loss(photo) for comic, photo in zip(judged, photographed, strict=True)]
        return features, {"domain": torch.stack(losses).mean() / 2}
