"""The DCGAN's layers, with quicker paths under autocast on a CPU. Elsewhere they are the stock ones.

On a map of a few pixels, oneDNN spends most of a convolution reordering the kernel. A channels-last kernel already is
the matrix of a product with the map's patches, and that takes a third of the time.
"""

from itertools import product
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

FEW = 4
"""The largest side, on a layer's coarse end, at which the product wins."""


class Halving(nn.Conv2d):
    """A 4x4 convolution of stride 2, or for the ``last`` step from 2 px to 1, a 2x2 one."""

    def __init__(self, before: int, after: int, last: bool = False) -> None:
        super().__init__(before, after, *((2, 1, 0) if last else (4, 2, 1)), bias=False)

    def forward(self, input: Tensor) -> Tensor:
        if not _quick(input) or input.shape[-1] > 2 * FEW:
            return super().forward(input)
        pixels = input.permute(0, 2, 3, 1)
        patches = _Gather.apply(pixels) if self.stride[0] == 2 else pixels.reshape(len(input), 1, 1, -1)
        return F.linear(patches, _matrix(self.weight)).permute(0, 3, 1, 2)


class Doubling(nn.ConvTranspose2d):
    """A 4x4 transposed convolution of stride 2, or for the ``first`` step from 1 px to 2, a 2x2 one."""

    def __init__(self, before: int, after: int, first: bool = False) -> None:
        super().__init__(before, after, *((2, 1, 0) if first else (4, 2, 1)), bias=False)

    def forward(self, input: Tensor, output_size: list[int] | None = None) -> Tensor:
        if not _quick(input) or input.shape[-1] > FEW:
            return super().forward(input, output_size)
        patches = input.permute(0, 2, 3, 1) @ _matrix(self.weight)
        pixels = _Scatter.apply(patches) if self.stride[0] == 2 else patches.view(len(input), 2, 2, -1)
        return pixels.permute(0, 3, 1, 2)


class Dropout(nn.Dropout):
    """Cuts each random 64-bit number into four lots, where the stock layer draws one number a value."""

    def forward(self, input: Tensor) -> Tensor:
        if not (_quick(input) and self.training and 0 < self.p < 0.99):
            return super().forward(input)
        lots = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        kept = lots[: input.numel()].view(input.permute(0, 2, 3, 1).shape) >= round(self.p * 2**16) - 2**15
        return input * kept.permute(0, 3, 1, 2).to(input.dtype).div_(1 - self.p)


def _quick(features: Tensor) -> bool:
    return features.is_cpu and torch.is_autocast_enabled("cpu")


def _matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).flatten(1)


def _gather(pixels: Tensor) -> Tensor:
    """``(n, h, w, c)`` to its 4x4 patches at stride 2, ``(n, h / 2, w / 2, 16 c)``."""
    return F.pad(pixels, (0, 0, 1, 1, 1, 1)).unfold(1, 4, 2).unfold(2, 4, 2).permute(0, 1, 2, 4, 5, 3).flatten(3)


def _scatter(patches: Tensor) -> Tensor:
    """The transpose of `_gather`: overlapping patches add up. A quarter of each is added at a time."""
    count, height, width, _ = patches.shape
    quarters = patches.unflatten(3, (2, 2, 2, -1))
    pixels = patches.new_zeros(count, height + 1, 2, width + 1, quarters.shape[-1])
    for y, x in product((0, 1), (0, 1)):
        pixels[:, y : y + height, :, x : x + width] += quarters[:, :, :, y, :, x].transpose(2, 3)
    return pixels.view(count, 2 * height + 2, 2 * width + 2, -1)[:, 1:-1, 1:-1].contiguous()


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pixels: Tensor) -> Tensor:
        return _gather(pixels)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _scatter(gradient)


class _Scatter(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, patches: Tensor) -> Tensor:
        return _scatter(patches)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _gather(gradient)
