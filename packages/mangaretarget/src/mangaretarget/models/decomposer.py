"""The network that separates tone from everything that should scale with the page."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

from .._core.weights import Network


class Layers(NamedTuple):
    """Logits, each (B, 1, H, W). After a sigmoid, `page = coverage * tone + (1 - coverage) * cover`.

    Attributes:
        coverage: How much of the pixel shows tone.
        cover: The grey of what hides the rest, near tone: mostly the ink of a line.
        grey: The mean grey of the tone.
        seam: Whether two sheets of tone meet here with no line between them.
        noise: Whether the tone is aperiodic.
    """

    coverage: Tensor
    cover: Tensor
    grey: Tensor
    seam: Tensor
    noise: Tensor


def _block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride) // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Lift(nn.Module):
    """A 2x2 transposed convolution added to a skip, as a matrix product: several times faster on a CPU."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, 4 * outputs, bias=False)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        batch, _, height, width = x.shape
        lifted = self.linear(x.permute(0, 2, 3, 1)).view(batch, height, width, 2, -1).transpose(2, 3)
        total = skip.permute(0, 2, 3, 1).reshape(lifted.shape) + lifted
        return total.reshape(batch, 2 * height, 2 * width, -1).permute(0, 3, 1, 2)


class Decomposer(Network):
    """A U-Net that never works at full resolution, so that it can run on whole books on a CPU.

    Args:
        widths: Channels at 1/2, 1/4, ... of the page's size.
    """

    def __init__(self, widths: Sequence[int] = (16, 32, 48, 64, 96)) -> None:
        super().__init__()
        self.multiple = 2 ** len(widths)
        self.stem = _block(1, widths[0], 6, 2)
        self.down = nn.ModuleList(nn.Sequential(_block(a, b, 2, 2), _block(b, b)) for a, b in pairwise(widths))
        self.lift = nn.ModuleList(_Lift(b, a) for a, b in pairwise(widths))
        self.up = nn.ModuleList(_block(width, width) for width in widths[:-1])
        self.head = nn.Linear(widths[0], 4 * len(Layers._fields))

    def forward(self, page: Tensor) -> Layers:
        """Decompose `page`, (B, 1, H, W) in 0..1 with 1 for paper, of any size."""
        height, width = page.shape[-2:]
        layers = F.pixel_shuffle(self.packed(page).permute(0, 3, 1, 2), 2)
        return Layers(*layers[..., :height, :width].split(1, 1))

    def packed(self, page: Tensor) -> Tensor:
        """The layers before the pixel shuffle: (B, H' / 2, W' / 2, 20), for the page padded to H' x W'."""
        height, width = page.shape[-2:]
        page = F.pad(page * 2 - 1, (0, -width % self.multiple, 0, -height % self.multiple), "replicate")
        skips = [self.stem(page).contiguous(memory_format=torch.channels_last)]
        for down in self.down:
            skips.append(down(skips[-1]))
        x = skips.pop()
        for level in reversed(range(len(self.up))):
            x = self.up[level](self.lift[level](x, skips.pop()))
        return self.head(x.permute(0, 2, 3, 1))

    def fuse(self) -> "Decomposer":
        """Fold the batch norms into the convolutions, in place, for inference only."""
        for block in list(self.eval().modules()):
            if isinstance(block, nn.Sequential) and isinstance(block[1], nn.BatchNorm2d):
                block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()  # type: ignore[type-var]
        return self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
