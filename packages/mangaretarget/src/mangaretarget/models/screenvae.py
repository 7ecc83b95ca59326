"""ScreenVAE (Xie et al. 2020): screentone as a smooth four-channel map, which survives interpolation."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .._core.weights import Network
from .blocks import LocalNorm, ResidualBlock, Up, conv, he_initialise, pad_to

CHANNELS = 4


class Latent(NamedTuple):
    """A Gaussian at each pixel, as two (B, 4, H, W). The mean is the ScreenVAE map S."""

    mean: Tensor
    log_variance: Tensor


class ScreenEncoder(Network):
    """Three strides, residual blocks and three upsamplings.

    The original normalises over the whole image, which would make a tile differ from its page. These norms are local.

    Args:
        width: Channels at full size. Each stride doubles them.
        blocks: Residual blocks at an eighth of the size.
    """

    def __init__(self, width: int = 24, blocks: int = 6) -> None:
        super().__init__()
        widths = [width * 2**level for level in range(4)]
        self.layers = nn.Sequential(
            conv(2, width),
            *(conv(a, b, 2) for a, b in pairwise(widths)),
            LocalNorm(widths[-1]),
            *(ResidualBlock(widths[-1]) for _ in range(blocks)),
            LocalNorm(widths[-1]),
            *(Up(a, b) for a, b in pairwise(widths[::-1])),
        )
        self.head = nn.Conv2d(width, 2 * CHANNELS, 1)
        he_initialise(self.layers)

    def forward(self, page: Tensor, lines: Tensor) -> Latent:
        """Encode `page` given its `lines`, both (B, 1, H, W) in 0..1 with 1 for paper, of any size."""
        whitened = (page + 1 - lines).clamp(0, 1)
        inputs = pad_to(2 * torch.cat([whitened, lines], 1) - 1, 8).contiguous(memory_format=torch.channels_last)
        mean, log_variance = self.head(self.layers(inputs))[..., : page.shape[2], : page.shape[3]].float().chunk(2, 1)
        return Latent(mean, (log_variance - 5).clamp(-6, 2))


class ScreenDecoder(nn.Module):
    """A U-Net that draws tone from a map and noise. `width` is its channels at full size."""

    def __init__(self, width: int = 24) -> None:
        super().__init__()
        widths = [width * 2**level for level in range(4)]
        self.stem = conv(CHANNELS + 1, width)
        self.down = nn.ModuleList(conv(a, b, 2) for a, b in pairwise(widths))
        self.middle = nn.Sequential(ResidualBlock(widths[-1]), ResidualBlock(widths[-1], 2))
        self.up = nn.ModuleList(Up(a, b) for a, b in pairwise(widths[::-1]))
        he_initialise(self)
        self.head = nn.Conv2d(width, 1, 3, padding=1)

    def forward(self, tones: Tensor, noise: Tensor | None = None) -> Tensor:
        """From a map (B, 4, H, W) and unit Gaussian `noise` (B, 1, H, W), the tone (B, 1, H, W) in 0..1."""
        noise = torch.randn_like(tones[:, :1]) if noise is None else noise
        skips = [self.stem(pad_to(torch.cat([tones, noise], 1), 8).contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            skips.append(down(skips[-1]))
        x = self.middle(skips.pop())
        for up in self.up:
            x = up(x, skips.pop())
        return self.head(x)[..., : tones.shape[2], : tones.shape[3]].float().sigmoid()


class ScreenVAE(Network):
    """A `ScreenEncoder` and a `ScreenDecoder`, with the arguments of the first."""

    def __init__(self, width: int = 24, blocks: int = 6) -> None:
        super().__init__()
        self.encoder, self.decoder = ScreenEncoder(width, blocks), ScreenDecoder(width)

    def forward(self, page: Tensor, lines: Tensor, size: tuple[int, int] | None = None) -> Tensor:
        """Redraw `page` under its `lines`, both (B, 1, H, W) in 0..1.

        With a `size` (height, width), the map and the lines are resampled first: the paper's ScreenVAE baseline.
        """
        tones = self.encoder(page, lines).mean
        if size is not None:
            lines, tones = resample(lines, tones, size)
        return lines * self.decoder(tones)


def resample(lines: Tensor, tones: Tensor, size: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """The line map (B, 1, H, W) and the ScreenVAE map (B, 4, H, W) at `size` (height, width)."""
    both = nn.functional.interpolate(torch.cat([lines, tones], 1).float(), size, mode="bicubic", antialias=True)
    return both[:, :1].clamp(0, 1), both[:, 1:]
