"""Domain transferable attention (the paper's section 3.3.3, completed from TVT by Yang et al.)."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def reverse_gradient(values: Tensor, strength: float) -> Tensor:
    """`values` itself, whose gradient is multiplied by minus `strength`."""
    return _Reversal.apply(values, strength)


class _Reversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, strength: float) -> Tensor:
        ctx.strength = strength
        return values.view_as(values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return -ctx.strength * gradient, None


def transferability(logits: Tensor) -> Tensor:
    """T: the entropy in bits of the discriminator's verdict. 1 where it cannot tell the domains apart."""
    logits = logits.detach().float()
    return F.binary_cross_entropy_with_logits(logits, logits.sigmoid(), reduction="none") / math.log(2)


class TokenDiscriminator(nn.Module):
    """Gives each head's key, (..., depth), the logit (..., 1) that it comes from a comic."""

    def __init__(self, depth: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(depth, depth), nn.ReLU(), nn.Linear(depth, depth), nn.ReLU(), nn.Linear(depth, 1)
        )

    def forward(self, keys: Tensor, reversal: float = 1.0) -> Tensor:
        return self.layers(reverse_gradient(keys, reversal))
