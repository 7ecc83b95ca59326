"""The UNet of the paper's convolutional baselines, as an encoder and a decoder."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .layers import conv, normalised, upsample
from .network import Decoder, Encoder


class UNetEncoder(Encoder):
    """Gives maps at strides 1, 2, 4, 8 and 16, whose channels start at `width` and double."""

    multiple = 16

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.stages = nn.ModuleList(_pair(width << (i - 1) if i else 3, width << i) for i in range(5))

    def forward(self, image: Tensor) -> list[Tensor]:
        maps: list[Tensor] = []
        for stage in self.stages:
            maps.append(stage(F.max_pool2d(maps[-1], 2) if maps else normalised(image)))
        return maps

    def last_shared_weight(self) -> Tensor:
        return self.get_parameter("stages.4.3.weight")


class UNetDecoder(Decoder):
    """(B, outputs, H, W) from a `UNetEncoder` of the same `width`. One output is depth, as in `SwinDecoder`."""

    def __init__(self, outputs: int, width: int = 64) -> None:
        super().__init__()
        self.halve = nn.ModuleList(conv(2 * width << i, width << i, 1) for i in range(4))
        self.stages = nn.ModuleList(_pair(2 * width << i, width << i) for i in range(4))
        self.head = nn.Conv2d(width, outputs, 1)

    def forward(self, features: list[Tensor]) -> Tensor:
        maps = features[4]
        for stage in (3, 2, 1, 0):
            maps = self.stages[stage](torch.cat([upsample(self.halve[stage](maps)), features[stage]], 1))
        output = self.head(maps)
        return F.logsigmoid(output.float()) if output.shape[1] == 1 else output


class TaskMapping(nn.Module):
    """A small UNet from one task's map (B, inputs, h, w) to another's, for the cross-task consistency baseline."""

    def __init__(self, inputs: int, outputs: int, width: int = 32) -> None:
        super().__init__()
        self.down = nn.ModuleList([_pair(inputs, width), _pair(width, width), _pair(width, width)])
        self.up, self.head = nn.ModuleList(_pair(width, width) for _ in range(2)), nn.Conv2d(width, outputs, 1)

    def forward(self, maps: Tensor) -> Tensor:
        skips = [self.down[0](maps)]
        for stage in self.down[1:]:
            skips.append(stage(F.max_pool2d(skips[-1], 2, ceil_mode=True)))
        maps = skips.pop()
        for stage, skip in zip(self.up, reversed(skips), strict=True):
            maps = stage(F.interpolate(maps, skip.shape[-2:]) + skip)
        return self.head(maps)


def _pair(inputs: int, outputs: int) -> nn.Sequential:
    """Group norm, since a batch of 8 spread over devices is too small for batch statistics."""
    return nn.Sequential(
        *(layer for width in (inputs, outputs) for layer in (conv(width, outputs), nn.GroupNorm(4, outputs), nn.ReLU()))
    )
