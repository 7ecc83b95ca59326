"""The default model's decoder: a layout, a style and a latent become a picture in one pass."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .layouts import CHANNELS


class Block(nn.Module):
    """A residual block whose channels are scaled and shifted by the steering vector, as in DF-GAN."""

    def __init__(self, width: int, steering: int) -> None:
        super().__init__()
        self.steer = nn.Linear(steering, 2 * width)
        self.first = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.second = nn.Conv2d(width, width, 3, padding=1, bias=False)
        nn.init.kaiming_normal_(self.first.weight)
        for start_as_identity in (self.second.weight, self.steer.weight, self.steer.bias):
            nn.init.zeros_(start_as_identity)

    def forward(self, features: Tensor, steering: Tensor) -> Tensor:
        scale, shift = self.steer(steering)[:, :, None, None].chunk(2, 1)
        return features + self.second(F.silu(torch.addcmul(shift, self.first(features), scale + 1)))


class Decoder(nn.Module):
    """Fully convolutional, so one decoder serves every size of picture.

    Args:
        inputs: Width of the vector that steers it.
        hidden: Width of the steering vector made of that.
        widths: Channels at an eighth, a quarter, a half and the whole of the picture's side.
    """

    def __init__(self, inputs: int, hidden: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.steering = nn.Sequential(
            nn.Linear(inputs, hidden), nn.LayerNorm(hidden), nn.SiLU(), nn.Linear(hidden, hidden), nn.LayerNorm(hidden)
        )
        self.start = nn.Conv2d(CHANNELS, widths[0], 3, padding=1)
        self.first = Block(widths[0], hidden)
        self.blocks = nn.ModuleList(Block(width, hidden) for width in widths[:-1])
        self.doublings = nn.ModuleList(_doubling(before, after) for before, after in pairwise(widths))
        self.colour = nn.Conv2d(widths[-1], 3, 3, padding=1)
        nn.init.constant_(self.colour.bias, 0.4)  # type: ignore[arg-type]

    def forward(self, layouts: Tensor, inputs: Tensor) -> Tensor:
        """``(n, CHANNELS, g, g)`` and ``(n, inputs)`` to ``(n, 3, 8 g, 8 g)``, in about -1..1 and not clamped."""
        steering = self.steering(inputs)
        features = self.first(self.start(layouts), steering)
        for block, doubling in zip(self.blocks, self.doublings, strict=True):
            features = doubling(block(features, steering))
        return self.colour(F.silu(features))


def _doubling(before: int, after: int) -> nn.ConvTranspose2d:
    """A transposed convolution that starts as bilinear upsampling, and so without a checkerboard."""
    layer = nn.ConvTranspose2d(before, after, 4, 2, 1, bias=False)
    taps = torch.tensor([0.25, 0.75, 0.75, 0.25])
    layer.weight.data.copy_(torch.randn(before, after, 1, 1) * before**-0.5 * taps[:, None] * taps)
    return layer
