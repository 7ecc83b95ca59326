"""Collect loss terms on their device, and stop on one that is not finite."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean

import torch
from lightning.pytorch import LightningModule
from torch import Tensor, distributed

from ..errors import InputError


class NonFiniteLoss(InputError):
    """Training diverged. No checkpoint is written from then on."""


class LossGuard:
    """Reading a loss makes the host wait for a GPU, so terms are read several steps at a time."""

    def __init__(self) -> None:
        self._pending: list[tuple[int, tuple[str, ...], Tensor]] = []

    def record(self, step: int, terms: Mapping[str, Tensor]) -> None:
        """Note the scalar `terms` of one step."""
        with torch.no_grad():
            self._pending.append((step, tuple(terms), torch.stack([term.reshape(()) for term in terms.values()])))

    def means(self) -> dict[str, float]:
        """The mean of each term since the last call, on this process."""
        seen = defaultdict(list)
        for _, name, value in self._read():
            seen[name].append(value)
        self._pending.clear()
        return {name: fmean(values) for name, values in seen.items()}

    def check(self, module: LightningModule, *, weights: bool = False) -> None:
        """Raise on every process if a term, or with `weights` a parameter, is not finite on any. All must call it."""
        fault = next(
            (
                (step, f"the loss term {name!r} is {value} at step {step}")
                for step, name, value in self._read()
                if value - value != 0
            ),
            None,
        )
        if fault is None and weights:
            trained = (item for item in module.named_parameters() if item[1].requires_grad)
            if name := next((name for name, parameter in trained if not parameter.isfinite().all()), None):
                fault = (module.global_step, f"the weight {name!r} is not finite at step {module.global_step}")
        trainer = module.trainer
        if trainer.world_size > 1 and trainer.strategy.reduce_boolean_decision(fault is not None, all=False):
            # One process's NaN reaches all a step later, so the earliest report names the cause.
            faults: list[tuple[int, str] | None] = [None] * trainer.world_size
            distributed.all_gather_object(faults, fault)
            fault = min(filter(None, faults))
        if fault is not None:
            kept = next((path for c in trainer.checkpoint_callbacks if (path := getattr(c, "last_model_path", ""))), "")
            kept = kept or trainer.ckpt_path
            where = f"the last good checkpoint is {kept}" if kept else "no checkpoint had been saved"
            raise NonFiniteLoss(f"training stopped: {fault[1]}; {where}")

    def _read(self) -> list[tuple[int, str, float]]:
        if not self._pending:
            return []
        values = iter(torch.cat([values for _, _, values in self._pending]).tolist())
        return [(step, name, next(values)) for step, names, _ in self._pending for name in names]
