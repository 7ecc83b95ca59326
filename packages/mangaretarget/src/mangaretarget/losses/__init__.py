"""Losses for any training loop."""

from .layers import layer_losses

__all__ = ["layer_losses"]
