"""What happens around each training step. It is a callback, so that a module's own hooks stay free."""

from typing import TYPE_CHECKING, Any

import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import Timer
from torch import distributed

from .ema import update_average
from .loaders import TrainingLoader
from .seeding import reseed
from .strategy import broadcast_buffers

if TYPE_CHECKING:
    from .module import TrainingModule

_TOTALS = ("train/loss", "train/generator", "train/discriminator")


class Housekeeping(Callback):
    """Seeds each step, tracks progress, updates the average, and logs losses and pictures."""

    def __init__(self) -> None:
        self._step_before = 0

    def on_train_batch_start(self, trainer: Trainer, module: Any, batch: Any, batch_idx: int) -> None:
        module.batches_seen += 1
        module.progress = _progress(trainer, module)
        self._step_before = trainer.global_step
        reseed(module.run_seed, "step", trainer.global_rank, module.batches_seen, device=module.device)

    def on_train_batch_end(self, trainer: Trainer, module: Any, outputs: Any, batch: Any, batch_idx: int) -> None:
        step = trainer.global_step
        stepped = step != self._step_before
        if stepped and module.ema is not None:
            update_average(module.ema, module.get_submodule(module.exported), module.ema_decay, step)
        logging = stepped and step % (trainer.log_every_n_steps or 50) == 0  # type: ignore[attr-defined]
        if logging or (module.device.type == "cpu" and trainer.world_size == 1):  # elsewhere checking means waiting
            module.guard.check(module)
        if logging or (stepped and step in (1, trainer.max_steps)):
            _log_losses(module)
        if stepped and module.sample_every and step % module.sample_every == 0:
            broadcast_buffers(module)
            if trainer.is_global_zero and trainer.loggers:
                _log_samples(module, batch)

    def on_validation_start(self, trainer: Trainer, module: Any) -> None:
        module.guard.check(module)
        broadcast_buffers(module)

    def on_validation_epoch_end(self, trainer: Trainer, module: Any) -> None:
        _log_evaluation(module)

    def on_test_epoch_end(self, trainer: Trainer, module: Any) -> None:
        _log_evaluation(module)

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        module.guard.check(module, weights=True)
        broadcast_buffers(module)
        if isinstance(trainer.train_dataloader, TrainingLoader):
            trainer.train_dataloader.close()


def _progress(trainer: Trainer, module: "TrainingModule") -> float:
    shares = [0.0]
    if trainer.max_steps > 0:
        shares.append(trainer.global_step / trainer.max_steps)
    if trainer.max_epochs and trainer.max_epochs > 0:
        shares.append((module.batches_seen - 1) / (trainer.max_epochs * trainer.num_training_batches))
    for timer in trainer.callbacks:  # type: ignore[attr-defined]
        if isinstance(timer, Timer) and (remaining := timer.time_remaining()) is not None:
            elapsed = timer.time_elapsed()
            # Clocks differ between processes, and with them would the learning rates and then the weights.
            shares.append(trainer.strategy.broadcast(elapsed / max(elapsed + remaining, 1e-9)))
    return min(1.0, max(shares))


def _log_losses(module: "TrainingModule") -> None:
    module.guard.check(module)
    means = {f"train/{name}": mean for name, mean in module.guard.means().items()}
    for name, mean in means.items():
        module.log(name, mean, prog_bar=name in _TOTALS, logger=False, batch_size=1)
    # Directly, since Lightning's logging counts a GAN's batches and not its steps.
    for logger in module.loggers if module.trainer.is_global_zero else ():
        logger.log_metrics(means, module.global_step)


def _log_evaluation(module: "TrainingModule") -> None:
    own = {name: (float(total), count) for name, (total, count) in module.term_sums.items()}
    module.term_sums.clear()
    shards = [own] * module.trainer.world_size
    if len(shards) > 1:
        distributed.all_gather_object(shards, own)
    for name in sorted({name for shard in shards for name in shard}):
        totals, counts = zip(*(shard[name] for shard in shards if name in shard), strict=True)
        if sum(counts):  # every process has the same value, which the maximum leaves as it is
            module.log(name, sum(totals) / sum(counts), sync_dist=True, reduce_fx="max")


def _log_samples(module: "TrainingModule", batch: Any) -> None:
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    with torch.no_grad(), module.trainer.precision_plugin.forward_context():
        module.log_pictures(module.sample_pictures(batch))
    for part, training in modes:
        part.training = training
