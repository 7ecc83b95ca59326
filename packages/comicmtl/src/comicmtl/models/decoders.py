"""Light decoders for `DinoEncoder`. Departure from the paper, whose decoders mirror its Swin encoder."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .encoder import DETAIL
from .layers import GuidedUpsampler, Mixer, Residual, conv, upsample
from .network import Decoder

LAYOUT_MAPS = ("panel", "panel_edge", "text", "text_edge", "lettering")
"""The logits that open a layout prediction. Four more channels hold the box of each pixel's panel."""


class DenseDecoder(Decoder):
    """Predicts from DINOv2's tokens alone, then enlarges along the picture's edges: (B, outputs, H/4, W/4).

    Args:
        outputs: the classes of a segmentation, or 1 for depth.
        tokens: how many of the encoder's token channels are read, counted from the last.
        width: channels of the hidden tokens.
        blocks: transformer blocks, which let distant tokens compare themselves.
        dropout: the share of token channels dropped in training.
        context: also give each token the mean of those that resemble it, which steadies the class of an object.
    """

    def __init__(
        self,
        outputs: int,
        tokens: int = 1536,
        width: int = 128,
        blocks: int = 0,
        dropout: float = 0.1,
        context: bool = False,
    ) -> None:
        super().__init__()
        self.tokens, self.context, inputs = tokens, context, tokens * (2 if context else 1)
        self.drop = nn.Dropout(dropout)
        self.linear, self.embed = nn.Linear(inputs, outputs), nn.Linear(inputs, width)
        self.blocks = nn.Sequential(*(Mixer(width, 7) for _ in range(blocks)), nn.LayerNorm(width))
        self.head = nn.Sequential(nn.GELU(), nn.Linear(width, outputs))
        self.enlarge = GuidedUpsampler(DETAIL[1], DETAIL[2], width)
        nn.init.zeros_(self.linear.weight)

    def forward(self, features: list[Tensor]) -> Tensor:
        tokens = features[-1][:, -self.tokens :].permute(0, 2, 3, 1)
        if self.context:
            flat = tokens.flatten(1, 2)[:, None]
            keys = F.normalize(flat - flat.mean(2, keepdim=True), dim=-1)
            tokens = torch.cat(
                [tokens, F.scaled_dot_product_attention(keys, keys, flat, scale=8).reshape_as(tokens)], -1
            )
        tokens = self.drop(tokens)
        hidden = self.blocks(self.embed(tokens))
        values = self.linear(tokens) * (32 / tokens.shape[-1]) ** 0.5 + self.head(hidden)
        return self.enlarge(values, hidden, features[1], features[2])


class LayoutDecoder(Decoder):
    """Finds panels and text: float32 (B, 9, H/2, W/2).

    The channels are the logits of `LAYOUT_MAPS`, then x0, y0, x1, y1 of the panel that the pixel lies in, in pixels
    of this map. Edges give exact borders, and boxes say which pieces belong together.

    Args:
        tokens: the encoder's token channels.
        width: channels of the hidden tokens.
        blocks: transformer blocks.
    """

    def __init__(self, tokens: int = 1536, width: int = 192, blocks: int = 3) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Dropout(0.1), nn.Linear(tokens, width))
        self.lines, self.place = nn.Linear(DETAIL[3], width), nn.Linear(4, width)
        self.blocks = nn.Sequential(*(Mixer(width, 15) for _ in range(blocks)), nn.LayerNorm(width))
        self.down = nn.ModuleList([conv(width, 96, 1, gain=0.5), conv(96, 56, 1, gain=0.5), conv(56, 16, 1, gain=0.5)])
        self.skips = nn.ModuleList([conv(DETAIL[2], 96, 1), conv(DETAIL[1], 56, 1), conv(DETAIL[0], 16, 1)])
        self.stages = nn.ModuleList([nn.Sequential(Residual(96), Residual(96, 3)), Residual(56), nn.ReLU()])
        self.maps, self.sides = conv(16, 8, gain=0.1), conv(96, 4, 1, gain=0.05)

    def forward(self, features: list[Tensor]) -> Tensor:
        *detail, tokens = features
        centres = _centres(tokens)
        place = torch.cat([centres, centres.flip(0, 1)], -1) / 16 - 1
        hidden = self.embed(tokens.permute(0, 2, 3, 1)) + self.lines(detail[3].permute(0, 2, 3, 1)) + self.place(place)
        levels = [self.blocks(hidden).permute(0, 3, 1, 2)]
        for down, skip, stage, lines in zip(self.down, self.skips, self.stages, detail[2::-1], strict=True):
            levels.append(stage(upsample(down(levels[-1])) + skip(lines)))
        reach = 48 * F.softplus(self.sides(levels[1]).float())
        centres = 4 * _centres(reach).permute(2, 0, 1)
        boxes = torch.cat([centres - reach[:, :2], centres + reach[:, 2:]], 1)
        # The head has eight channels because tensor cores want a multiple of eight.
        maps = self.maps(levels[-1])[:, : len(LAYOUT_MAPS)].float() - 1
        return torch.cat([maps, F.interpolate(boxes, scale_factor=4)], 1)


def _centres(maps: Tensor) -> Tensor:
    """(h, w, 2): x and y of the centre of each cell."""
    rows, columns = (torch.arange(side, device=maps.device) + 0.5 for side in maps.shape[-2:])
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)
