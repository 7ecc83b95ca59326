"""Layers that the paper's networks share. None looks at the whole page, so a tile gives what the page would."""

from typing import TypeVar

from torch import Tensor, nn
from torch.nn import functional as F

M = TypeVar("M", bound=nn.Module)
_SLOPE = 0.2


class LocalNorm(nn.LayerNorm):
    """Layer norm over the channels of each pixel of (B, C, H, W)."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class ResidualBlock(nn.Module):
    """Two 3x3 convolutions, the first dilated, added to their input (B, width, H, W)."""

    def __init__(self, width: int, dilation: int = 1, gain: float = 0.3) -> None:
        super().__init__()
        self.gain = gain  # Below 1, or He initialisation would double the variance in every block.
        self.first, self.second = conv(width, width, dilation=dilation), nn.Conv2d(width, width, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return x.add(self.second(self.first(x)), alpha=self.gain)


class Up(nn.Module):
    """Doubles the size of (B, inputs, H, W), adds a skip (B, outputs, 2H, 2W) if given, and convolves."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.lift, self.mix = nn.Conv2d(inputs, 4 * outputs, 1), conv(outputs, outputs)

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        x = F.pixel_shuffle(self.lift(x), 2)
        return self.mix(x if skip is None else x + skip)


def conv(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    """A 3x3 convolution, or a 4x4 one of stride 2, and a leaky ReLU."""
    layer = nn.Conv2d(inputs, outputs, 2 + stride, stride, dilation, dilation)
    return nn.Sequential(layer, nn.LeakyReLU(_SLOPE, inplace=True))


def he_initialise(module: M) -> M:
    """Initialise every convolution as He et al. (2015) do."""
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d) and layer.bias is not None:
            nn.init.kaiming_normal_(layer.weight, _SLOPE)
            nn.init.zeros_(layer.bias)
    return module


def pad_to(x: Tensor, multiple: int) -> Tensor:
    """Repeat the last row and column of (B, C, H, W) until both sides divide by `multiple`."""
    right, bottom = -x.shape[-1] % multiple, -x.shape[-2] % multiple
    return F.pad(x, (0, right, 0, bottom), "replicate") if right or bottom else x
