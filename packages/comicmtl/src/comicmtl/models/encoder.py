"""The default encoder: frozen DINOv2 for meaning, beside a small trained pyramid for lines."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .._core.weights import freeze_pretrained
from .dinov2 import Dinov2
from .layers import Residual, conv, normalised
from .network import Encoder

DETAIL = (24, 48, 80, 128)
"""Channels of the pyramid, at strides 2, 4, 8 and 16."""


class DinoEncoder(Encoder):
    """Gives the four maps of the pyramid, then DINOv2's tokens at stride 16 with the chosen layers side by side.

    Departure from the paper, which trains Swin-B behind a comics-to-photo translator: DINOv2 finds drawn characters
    without translation, and needs far fewer labels.

    Args:
        source: a Hugging Face id or folder of DINOv2. Its weights are never stored with ours.
        layers: the blocks whose tokens are taken, counted from 1.
    """

    multiple = 16

    def __init__(self, source: str = "facebook/dinov2-small", layers: tuple[int, ...] = (4, 8, 10, 12)) -> None:
        super().__init__()
        self.layers = layers
        self.backbone = freeze_pretrained(Dinov2(source))
        self.pyramid = nn.ModuleList(
            [
                conv(3, DETAIL[0], 4, 2),
                nn.Sequential(nn.ReLU(), conv(DETAIL[0], DETAIL[1], 4, 2), Residual(DETAIL[1])),
                nn.Sequential(nn.ReLU(), conv(DETAIL[1], DETAIL[2], 4, 2), Residual(DETAIL[2])),
                nn.Sequential(nn.ReLU(), conv(DETAIL[2], DETAIL[3], 4, 2)),
            ]
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        pixels = normalised(image)
        size = [side // self.multiple * self.backbone.patch for side in image.shape[-2:]]
        layers = self.backbone(F.interpolate(pixels, size, mode="bilinear"), self.layers)
        maps = [pixels / 2]
        for stage in self.pyramid:
            maps.append(stage(maps[-1]))
        tokens = torch.cat([F.layer_norm(layer, layer.shape[-1:]).to(maps[-1].dtype) for layer in layers], -1)
        return [*maps[1:], tokens.permute(0, 3, 1, 2)]
