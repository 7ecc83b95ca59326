"""The training step of a GAN."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

import torch
from lightning.pytorch.utilities.memory import recursive_detach
from torch import Tensor, nn
from torch.optim import Optimizer

from ..errors import InputError
from .module import TrainingModule


class AdversarialModule(TrainingModule):
    """On each batch: generate once, update the discriminator, then update the generator against it.

    A subclass sets `self.generator` and `self.discriminator` (a container will do for several), and writes
    `generate`, `discriminator_losses` and `generator_losses`. A step is one update of both, so `max_steps=N` trains
    N batches, times `accumulate`.

    Args:
        lr: Adam's learning rate.
        discriminator_lr: The discriminator's, if it differs.
        betas: Adam's betas.
        loss_weights: Factors of the loss terms, by name. Terms that it does not name count once.
        accumulate: Batches whose gradients make one step. It stands for the Trainer's `accumulate_grad_batches`.
        clip_norm: The limit on each network's gradient norm. It stands for the Trainer's `gradient_clip_val`.
    """

    exported: ClassVar[str] = "generator"
    generator: Any
    discriminator: Any

    def __init__(
        self,
        lr: float = 2e-4,
        discriminator_lr: float | None = None,
        betas: tuple[float, float] = (0.5, 0.999),
        loss_weights: dict[str, float] | None = None,
        accumulate: int = 1,
        clip_norm: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if accumulate < 1:
            raise InputError(f"accumulate must be at least 1, not {accumulate}")
        self.automatic_optimization = False
        self.lr, self.discriminator_lr, self.betas = lr, lr if discriminator_lr is None else discriminator_lr, betas
        self.loss_weights, self.accumulate, self.clip_norm = dict(loss_weights or {}), accumulate, clip_norm

    def generate(self, batch: Any) -> Any:
        """The generator's output with its graph: a tensor, or a NamedTuple, dict or list that holds tensors."""
        raise NotImplementedError

    def discriminator_losses(self, batch: Any, generated: Any) -> Mapping[str, Tensor]:
        """Scalar terms by name; `generated` is detached. With none, as in a warm-up, the discriminator rests."""
        raise NotImplementedError

    def generator_losses(self, batch: Any, generated: Any) -> Mapping[str, Tensor]:
        """Scalar terms by name. The discriminator has just been updated, and takes no gradient here."""
        raise NotImplementedError

    def configure_optimizers(self) -> Any:
        """An override returns the generator's optimiser, then the discriminator's. Schedulers advance every step."""
        return [
            torch.optim.Adam([p for p in network.parameters() if p.requires_grad], rate, self.betas, fused=True)
            for network, rate in [(self.generator, self.lr), (self.discriminator, self.discriminator_lr)]
        ]

    def training_step(self, batch: Any, batch_idx: int) -> None:
        generator, discriminator = self.trainer.optimizers
        due = self.batches_seen % self.accumulate == 0
        generated = self.generate(batch)
        with _resting(generator):
            self._backward(self.discriminator_losses(batch, recursive_detach(generated)), "discriminator")
        if due:
            self._step_discriminator(discriminator, generator)
        with _resting(discriminator):
            self._backward(self.generator_losses(batch, generated), "generator")
        if due:
            self.optimizers()[0].step()  # type: ignore[index]
            generator.zero_grad()
            for config in self.trainer.lr_scheduler_configs:
                config.scheduler.step()  # type: ignore[call-arg]

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        # Here the gradients have been averaged over the processes, and unscaled unless the optimiser does that itself.
        if self.clip_norm is not None:
            if self._scaler is not None and getattr(optimizer, "_step_supports_amp_scaling", False):
                self._scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(_parameters(optimizer), self.clip_norm)

    @property
    def _scaler(self) -> Any:
        return getattr(self.trainer.precision_plugin, "scaler", None)

    def _backward(self, terms: Mapping[str, Tensor], name: str) -> None:
        if terms:
            loss = self.total_loss(terms, self.loss_weights, name=name)
            with torch.autocast(self.device.type, enabled=False):
                self.manual_backward(loss / self.accumulate if self.accumulate > 1 else loss)

    def _step_discriminator(self, optimizer: Optimizer, generator: Optimizer) -> None:
        if self.trainer.world_size == 1 or self._scaler is not None:
            resting = all(parameter.grad is None for parameter in _parameters(optimizer))
            if self.trainer.strategy.reduce_boolean_decision(resting):  # a loss scaler refuses a step of nothing
                return
        scale = self._scaler.get_scale() if self._scaler is not None and self.accumulate > 1 else None
        # Through the strategy and not Lightning's wrapper, which would count it as a second step.
        self.trainer.strategy.optimizer_step(optimizer, lambda: None)
        optimizer.zero_grad()
        if scale is not None and (change := self._scaler.get_scale() / scale) != 1:
            for parameter in _parameters(generator):  # what the generator has accumulated is at the old loss scale
                if parameter.grad is not None:
                    parameter.grad.mul_(change)


def _parameters(optimizer: Optimizer) -> list[Tensor]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


@contextmanager
def _resting(optimizer: Optimizer) -> Iterator[None]:
    """Compute no gradients for the optimiser's parameters."""
    trained = [parameter for parameter in _parameters(optimizer) if parameter.requires_grad]
    for parameter in trained:
        parameter.requires_grad_(False)
    try:
        yield
    finally:
        for parameter in trained:
            parameter.requires_grad_(True)
