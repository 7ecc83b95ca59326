"""The network that separates tone from everything that should scale with the page."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

from .._core.weights import Network
from .blocks import pad_to
from .matching import VIEWS, matched_views


class Layers(NamedTuple):
    """Logits, each (B, 1, H, W). After a sigmoid, `page = coverage * tone + (1 - coverage) * cover`.

    Attributes:
        coverage: How much of the pixel shows tone.
        cover: The grey of what hides the rest, near tone: mostly the ink of a line.
        grey: The mean grey of the tone.
        seam: Whether two sheets of tone meet here.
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


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.block = _block(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.block(x)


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
    """A U-Net over the page and its `matched_views`. It never works at full resolution, so that it is quick on a CPU.

    Args:
        widths: Channels at 1/2, 1/4, ... of the page's size.
        head: Channels of the last hidden layer.
    """

    def __init__(self, widths: Sequence[int] = (24, 32, 48, 64, 96), head: int = 16) -> None:
        super().__init__()
        self.multiple = 2 ** len(widths)
        self.stem = _block(1 + VIEWS, widths[0], 4, 2)
        self.down = nn.ModuleList(
            nn.Sequential(_block(a, b, 2, 2), _block(b, b), *([_Residual(b)] if level else []))
            for level, (a, b) in enumerate(pairwise(widths))
        )
        self.lift = nn.ModuleList(_Lift(b, a) for a, b in pairwise(widths))
        self.up = nn.ModuleList([_block(widths[0], head), *(_block(width, width) for width in widths[1:-1])])
        self.head = nn.Linear(head, 4 * len(Layers._fields))

    def forward(self, page: Tensor, views: Tensor | None = None) -> Layers:
        """Decompose `page`, (B, 1, H, W) in 0..1 with 1 for paper, of any size.

        `views`, (B, 4, H, W) in 0..1, are its `matched_views`. They are found on the CPU if not given.
        """
        if views is None:
            pixels = (page.detach()[:, 0].clamp(0, 1) * 255).round().byte().cpu().numpy()
            views = torch.from_numpy(np.stack([matched_views(one) for one in pixels])).to(page) / 255
        height, width = page.shape[-2:]
        both = pad_to(torch.cat([page, views], 1), self.multiple)
        layers = F.pixel_shuffle(self.packed(both).permute(0, 3, 1, 2), 2)
        return Layers(*layers[..., :height, :width].split(1, 1))

    def packed(self, both: Tensor) -> Tensor:
        """From the page and its views, (B, 5, H, W) with sides that divide by `multiple`, to the layers before the
        pixel shuffle, (B, H / 2, W / 2, 20)."""
        page = both[:, :1]
        inputs = torch.cat([2 * page - 1, 3 * (both[:, 1:] - page)], 1)
        skips = [self.stem(inputs.contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            skips.append(down(skips[-1]))
        x = skips.pop()
        for level in reversed(range(len(self.up))):
            x = self.up[level](self.lift[level](x, skips.pop()))
        return self.head(x.permute(0, 2, 3, 1))

    def fuse(self) -> "Decomposer":
        """Fold the batch norms into the convolutions, in place, for inference only."""
        for block in list(self.eval().modules()):
            if isinstance(block, nn.Sequential) and isinstance(block[0], nn.Conv2d):
                block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()  # type: ignore[arg-type]
        return self.to(memory_format=torch.channels_last)
