"""The conditional discriminator of the paper's equation 5."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from .._core.weights import Network
from .blocks import conv, he_initialise, pad_to
from .screenvae import CHANNELS


class Discriminator(Network):
    """Five strided blocks, under spectral norm. `width` is the first one's channels; they double up to 8 times that."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        widths = [2 + CHANNELS, *(width * min(2**level, 8) for level in range(5))]
        blocks = [he_initialise(conv(a, b, 2)) for a, b in pairwise(widths)]
        for block in blocks:
            spectral_norm(block[0])
        self.layers = nn.Sequential(*blocks, nn.Conv2d(widths[-1], 1, 3, padding=1))

    def forward(self, page: Tensor, lines: Tensor, tones: Tensor) -> Tensor:
        """Logits (B, 1, H / 32, W / 32) for `page` and `lines`, (B, 1, H, W) in 0..1, and the map (B, 4, H, W)."""
        inputs = pad_to(torch.cat([2 * page - 1, 2 * lines - 1, tones], 1), 32)
        return self.layers(inputs.contiguous(memory_format=torch.channels_last))
