"""What the paper's generator and the default one have in common."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from .._core.weights import Network, Weights
from .encoders import EncoderSpec
from .packing import unpack


class Requests(NamedTuple):
    """A batch of pictures to draw."""

    texts: Sequence[str]
    vectors: Tensor
    """``(n, width)``, from the model's text encoder."""
    styles: Tensor
    """``(n,)`` positions in the model's `styles`."""
    seeds: Sequence[int]


class TextToImage(Network):
    """A generator that knows its text encoder, its styles and the side of its pictures."""

    def __init__(self, encoder: Sequence[str], styles: Sequence[str], size: int, text_width: int) -> None:
        super().__init__()
        self.encoder = EncoderSpec._make(encoder)
        self.styles = list(styles)
        self.size, self.text_width = size, text_width

    def draw(self, requests: Requests, variation: float = 1.0) -> Tensor:
        """``(n, 3, size, size)`` in -1..1. ``variation`` scales all that the seed decides; 0 ignores the seed."""
        raise NotImplementedError

    @classmethod
    def _stored(cls, path: str | os.PathLike[str]) -> Weights:
        return unpack(super()._stored(path))


def seeded_noise(seeds: Sequence[int], width: int, device: torch.device) -> Tensor:
    """``(n, width)`` standard normal. Each row depends on its seed alone, and is the same on every device."""
    rows = [torch.randn(width, generator=torch.Generator().manual_seed(seed)) for seed in seeds]
    return torch.stack(rows).to(device)


def to_float(pixels: Tensor) -> Tensor:
    """uint8 to -1..1."""
    return pixels.float().div_(127.5).sub_(1)


def to_bytes(images: Tensor) -> Tensor:
    """-1..1 to uint8."""
    return images.float().add(1).mul_(127.5).round_().clamp_(0, 255).to(torch.uint8)
