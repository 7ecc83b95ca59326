"""The base of every LightningModule in the libraries."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, TypeGuard

import torch
from lightning.pytorch import Callback, LightningModule
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.utilities import rank_zero_warn
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from .. import hardware
from ..errors import InputError
from ..weights import Network
from ..weights.files import FORMAT_VERSION, KEY, check_version, first_difference
from .ema import averaged_copy
from .guard import LossGuard
from .housekeeping import Housekeeping
from .seeding import run_seed


class TrainingModule(LightningModule):
    """Adds named, guarded losses, an average of the weights, sample pictures, exact resume and `export`.

    A subclass holds its `Network` as `self.network`, and its `training_step` returns `self.total_loss({...})`. One
    that overrides `configure_model`, `configure_callbacks` or a checkpoint hook calls the base's too. It should not
    call `save_hyperparameters`: the config is saved beside the checkpoints, and the networks record their arguments.

    Args:
        weights: A weight file or checkpoint to start from, or "default" for the weights that ship with the library.
        ema_decay: Keep a moving average of the network with this decay, such as 0.999, and export that. 0 keeps none.
        sample_every: Steps between sample pictures in TensorBoard. 0 logs none.
    """

    exported: ClassVar[str] = "network"
    """The attribute that `weights` fills, the average follows and `export` writes."""
    shipped_weights: ClassVar[Path | None] = None
    """What `weights="default"` means."""
    channels_last: ClassVar[bool] = True
    """False keeps the weights contiguous whatever the hardware."""
    has_unused_parameters: ClassVar[bool] = False
    """True if, under automatic optimisation, some step leaves a trainable parameter without a gradient."""

    def __init__(self, weights: str | Path | None = None, ema_decay: float = 0.0, sample_every: int = 500) -> None:
        super().__init__()
        if not 0 <= ema_decay < 1:
            raise InputError(f"ema_decay must be at least 0 and below 1, not {ema_decay}")
        self.initial_weights, self.ema_decay, self.sample_every = weights, ema_decay, sample_every
        self.ema: nn.Module | None = None
        self.guard = LossGuard()
        self.term_sums: dict[str, tuple[Tensor | float, int]] = {}
        self.run_seed = run_seed()
        self.batches_seen = 0
        """Training batches begun by this process, the current one included."""
        self.progress = 0.0
        """From 0 to 1: the share used of `max_steps`, `max_epochs` or `max_time`, whichever is furthest along."""
        self._configured = False

    @property
    def averaged(self) -> Any:
        """The network to validate and sample: the moving average if one is kept, else the network itself."""
        return self.get_submodule(self.exported) if self.ema is None else self.ema.eval()

    def total_loss(
        self, terms: Mapping[str, Tensor], weights: Mapping[str, float] | None = None, *, name: str = "loss"
    ) -> Tensor:
        """The weighted sum of scalar `terms`; a term that `weights` does not name counts once.

        In training, the terms and their sum (as `name`) are logged under `train/`, and one that is not finite stops
        the run. In validation it only sums: use `log_terms` there.
        """
        weights = weights or {}
        first, *rest = (term * weights[key] if key in weights else term for key, term in terms.items())
        total = sum(rest, first)
        if self._trainer is not None and self.trainer.training:
            self.guard.record(self.global_step, {**terms, name: total})
        return total

    def log_terms(self, terms: Mapping[str, Tensor | float], batch_size: int) -> None:
        """In validation or test, log batch means under `val/` or `test/`, averaged over all samples and processes.

        Use this or a torchmetrics `Metric`. `self.log(sync_dist=True)` rounds the mean sample count down, which
        biases the result when shards are uneven.
        """
        stage = "test" if self.trainer.testing else "val"
        for key, term in terms.items():
            total, count = self.term_sums.get(f"{stage}/{key}", (0.0, 0))
            mean = term.detach().float() if isinstance(term, Tensor) else term
            self.term_sums[f"{stage}/{key}"] = (total + mean * batch_size, count + batch_size)

    def sample_pictures(self, batch: Any) -> Mapping[str, Tensor]:
        """Override to show pictures of a training batch: (N, 1 or 3, H, W) in 0..1, by name.

        It runs every `sample_every` steps, on the first process only, in eval mode and without gradients.
        """
        return {}

    def log_pictures(self, pictures: Mapping[str, Tensor], limit: int = 16) -> None:
        """Write the first `limit` of each (N, 1 or 3, H, W) batch in 0..1 to TensorBoard, as a grid."""
        for logger in self.loggers:
            if isinstance(logger, TensorBoardLogger):
                for name, batch in pictures.items():
                    shown = batch[:limit].detach().float().nan_to_num().clamp(0, 1).cpu()
                    logger.experiment.add_images(f"samples/{name}", shown.expand(-1, 3, -1, -1), self.global_step)

    def export_notes(self) -> dict[str, Any]:
        """Facts to store beside the weights, as plain values. Extend it with what a user of the weights must know."""
        return {"steps": self.global_step, "ema_decay": self.ema_decay}

    def warmup_cosine(self, optimizer: torch.optim.Optimizer, warmup_steps: int = 0, floor: float = 0.0) -> Any:
        """An `lr_scheduler` entry: linear warm-up, times a cosine from 1 to `floor` over `progress`.

        As it follows `progress`, it also anneals a run that is bounded by `max_time` alone.
        """

        def factor(step: int) -> float:
            cosine = (1 + math.cos(math.pi * self.progress)) / 2
            return min(1.0, (step + 1) / max(1, warmup_steps)) * (floor + (1 - floor) * cosine)

        return {"scheduler": LambdaLR(optimizer, factor), "interval": "step"}

    def configure_model(self) -> None:
        if self._configured:
            return
        self._configured = True
        if self.initial_weights is not None:
            path = self.shipped_weights if self.initial_weights == "default" else self.initial_weights
            network = self.get_submodule(self.exported)
            if path is None or not _is_network(network):
                raise InputError(f"weights={self.initial_weights}: {type(self).__name__} has no such weights to load")
            network.load_weights(path)
        if self.ema_decay:
            self.ema = averaged_copy(self.get_submodule(self.exported))
        if self.channels_last and self._trainer is not None:
            layout = hardware.memory_format(self.trainer.strategy.root_device)
            for parameter in self.parameters():
                if parameter.ndim == 4:
                    parameter.data = parameter.data.to(memory_format=layout)

    def configure_callbacks(self) -> list[Callback]:
        return [Housekeeping()]

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.guard.check(self, weights=True)
        networks = {}
        children = {name: child for name, child in self.named_children() if name != "ema"}
        for name in sorted(children, key=lambda name: name != self.exported):
            if _is_network(network := children[name]):
                try:
                    prefix = "ema" if name == self.exported and self.ema is not None else name
                    networks[name] = {"prefix": f"{prefix}.", "architecture": network.architecture()}
                except TypeError as error:
                    rank_zero_warn(f"{error}. The checkpoint can be resumed, but not exported.")
        if self.exported not in networks:  # or a discriminator would pass for the main network
            networks = {}
        checkpoint[KEY] = {
            "format_version": FORMAT_VERSION,
            "networks": networks,
            "notes": self.export_notes(),
            "seed": self.run_seed,
            "batches_seen": self.batches_seen,
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        path = self.trainer.ckpt_path if self._trainer is not None else "the checkpoint"
        check_version(path, checkpoint.get(KEY))
        self.run_seed, self.batches_seen = checkpoint[KEY]["seed"], checkpoint[KEY]["batches_seen"]
        strict = self._trainer is not None and self.strict_loading
        if strict and (difference := first_difference(checkpoint["state_dict"], self.state_dict())):
            raise InputError(f"{path}: does not fit this model ({difference}); give the config of its own run")


def _is_network(module: nn.Module) -> TypeGuard[Network]:
    """Not `isinstance`, since the network may come from another library, which has its own copy of the class."""
    return hasattr(module, "architecture") and hasattr(module, "load_weights")
