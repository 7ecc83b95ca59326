"""Adversarial losses. They take logits and compute in fp32, so they are safe under 16-bit autocast."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional as F

GanLoss = Literal["bce", "hinge", "least_squares"]


def real_loss(logits: Tensor, kind: GanLoss = "bce", label: float = 1.0) -> Tensor:
    """The discriminator's mean loss on real samples, of any shape. A `label` under 1 smooths it (not for hinge)."""
    if kind == "hinge":
        return F.relu(1 - logits.float()).mean()
    return _towards(logits, kind, label)


def fake_loss(logits: Tensor, kind: GanLoss = "bce") -> Tensor:
    """The discriminator's mean loss on fake samples, of any shape."""
    if kind == "hinge":
        return F.relu(1 + logits.float()).mean()
    return _towards(logits, kind, 0.0)


def generator_loss(logits: Tensor, kind: GanLoss = "bce") -> Tensor:
    """The generator's mean loss, from the logits of its fakes; for "bce", the non-saturating form."""
    if kind == "hinge":
        return -logits.float().mean()
    return _towards(logits, kind, 1.0)


def _towards(logits: Tensor, kind: GanLoss, label: float) -> Tensor:
    losses: dict[str, Callable[..., Tensor]] = {"bce": F.binary_cross_entropy_with_logits, "least_squares": F.mse_loss}
    return losses[kind](logits.float(), torch.full_like(logits, label, dtype=torch.float32))
