"""Small blocks of the encoders and decoders. None of them holds batch statistics."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def normalised(image: Tensor) -> Tensor:
    """RGB (B, 3, H, W) in [0, 1], as networks pretrained on ImageNet take it."""
    mean, spread = image.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (image - mean) / spread


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1, gain: float = 1) -> nn.Conv2d:
    """A convolution that keeps the size (or divides it by `stride`), initialised for a ReLU before it."""
    layer = nn.Conv2d(inputs, outputs, kernel, stride, dilation * ((kernel - stride + 1) // 2), dilation)
    nn.init.normal_(layer.weight, std=gain * (2 / layer.weight[0].numel()) ** 0.5)
    return layer


def upsample(maps: Tensor, factor: int = 2) -> Tensor:
    """Bilinear, in the type of `maps` also under autocast."""
    with torch.autocast(maps.device.type, enabled=False):
        return F.interpolate(maps, scale_factor=factor, mode="bilinear")


def attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Attention over all tokens: (B, heads, N, depth) in, and (B, N, heads x depth) out."""
    if query.device.type != "cpu" or query.dtype != torch.bfloat16:
        return F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
    # The CPU's fused kernel does not use AVX-512's bf16 units. Plain products do, and one head stays in the cache.
    heads = zip(*(part.flatten(0, 1) for part in (query * query.shape[-1] ** -0.5, key, value)), strict=True)
    mixed = torch.stack([(q @ k.contiguous().mT).softmax(-1) @ v.contiguous() for q, k, v in heads])
    return mixed.view(query.shape).transpose(1, 2).flatten(2)


class Residual(nn.Module):
    """Two 3x3 convolutions beside a skip; (B, width, H, W) in and out."""

    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.first, self.second = conv(width, width, dilation=dilation), conv(width, width, gain=0.3)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.second(self.first(maps.relu()).relu_())


class Mixer(nn.Module):
    """A transformer block over (B, H, W, width) tokens that first looks along each token's row and column.

    Args:
        reach: the length of the row and column filters, in tokens. Frames and horizons are long and straight.
    """

    def __init__(self, width: int, reach: int, dropout: float = 0) -> None:
        super().__init__()
        self.heads = max(1, width // 32)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.row = nn.Conv2d(width, width, (1, reach), padding=(0, reach // 2), groups=width)
        self.column = nn.Conv2d(width, width, (reach, 1), padding=(reach // 2, 0), groups=width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 3 * width), nn.GELU(), nn.Dropout(dropout), nn.Linear(3 * width, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        maps = self.norms[0](tokens).permute(0, 3, 1, 2)
        tokens = tokens + (self.row(maps) + self.column(maps)).permute(0, 2, 3, 1)
        qkv = self.qkv(self.norms[1](tokens)).flatten(1, 2)
        query, key, value = qkv.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        tokens = tokens + self.out(attention(query, key, value).reshape(tokens.shape))
        return tokens + self.mlp(self.norms[2](tokens))


class GuidedUpsampler(nn.Module):
    """Enlarge a prediction four times so that its edges follow the ink.

    Each fine pixel is a weighted mean of the 5x5 coarse cells round it, by how much it resembles them. The weights
    know nothing of classes, so they carry over from photos to drawings.
    """

    def __init__(self, fine: int, middle: int, coarse: int, width: int = 32) -> None:
        super().__init__()
        self.fine, self.middle, self.coarse = conv(fine, width, 1), conv(middle, width, 1), nn.Linear(coarse, width)
        self.refine = Residual(width, dilation=2)
        self.query, self.key = nn.Linear(width, width + 25), nn.Linear(width, width)
        pixels = torch.cartesian_prod(*[(torch.arange(4) - 1.5) / 4] * 2)
        cells = torch.cartesian_prod(*[torch.arange(5) - 2.0] * 2)
        self.prior = nn.Parameter(-1.5 * torch.cdist(pixels, cells) ** 2)

    def forward(self, values: Tensor, tokens: Tensor, fine: Tensor, middle: Tensor) -> Tensor:
        """`values` (B, h, w, C) as (B, C, 4h, 4w), given `tokens` (B, h, w, coarse) and maps at 4 and 2 times."""
        batch, height, width, _ = values.shape
        context = upsample(self.coarse(tokens).permute(0, 3, 1, 2)) + self.middle(middle)
        guide = self.refine(self.fine(fine) + upsample(context)).permute(0, 2, 3, 1)
        cells = guide.reshape(batch, height, 4, width, 4, -1).transpose(2, 3).flatten(3, 4)
        query, direct = self.query(cells).split([cells.shape[-1], 25], -1)
        likeness = query @ _around(self.key(cells.mean(3))).transpose(-1, -2) * cells.shape[-1] ** -0.5
        enlarged = (likeness + direct + self.prior).softmax(-1) @ _around(values)
        enlarged = enlarged.unflatten(3, (4, 4)).transpose(2, 3).reshape(batch, 4 * height, 4 * width, -1)
        return enlarged.permute(0, 3, 1, 2)


def _around(cells: Tensor) -> Tensor:
    """(B, h, w, C) to (B, h, w, 25, C): each cell's 5x5 neighbours, repeated at the edges."""
    padded = F.pad(cells.permute(0, 3, 1, 2), (2, 2, 2, 2), mode="replicate").permute(0, 2, 3, 1).contiguous()
    return padded.unfold(1, 5, 1).unfold(2, 5, 1).permute(0, 1, 2, 4, 5, 3).flatten(3, 4)
