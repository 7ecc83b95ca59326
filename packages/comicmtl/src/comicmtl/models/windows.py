"""Swin's shifted-window block, which the paper's encoder and decoders share (sections 3.3.1 and 3.3.2)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Gate = Callable[[Tensor], Tensor]
"""Gives each key (N, heads, tokens, depth) a factor (N, heads, tokens, 1) for its share of the attention."""


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor, gate: Gate | None = None) -> Tensor:
    """(softmax(q kᵀ / √d + bias) ⊙ gate(k)) v, on the fused kernel. All are (N, heads, tokens, ...).

    With a gate this is the paper's equation 3, whose text lacks the K. Scaling v is the same product.
    """
    if gate is not None:
        value = value * gate(key).to(value.dtype)
    bias = bias.to(query.dtype)
    if query.device.type == "cpu" and bias.requires_grad:
        return _LearnedBias.apply(query, key, value, bias)
    return F.scaled_dot_product_attention(query, key, value, bias)


class _LearnedBias(torch.autograd.Function):
    """The CPU's fused kernel has no gradient for a bias, and torch would fall back to unfused fp32 for both passes."""

    @staticmethod
    def forward(ctx: Any, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(query, key, value, bias)
        return F.scaled_dot_product_attention(query, key, value, bias.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        query, key, value, bias = (tensor.contiguous() for tensor in ctx.saved_tensors)
        gradient, scale = gradient.contiguous(), query.shape[-1] ** -0.5
        weights = torch.add(bias, query @ key.mT, alpha=scale).softmax(-1)
        scores = torch._softmax_backward_data(gradient @ value.mT, weights, -1, weights.dtype)
        return scores @ key * scale, scores.mT @ query * scale, weights.mT @ gradient, scores.sum_to_size(bias.shape)


class WindowBlock(nn.Module):
    """Attention within windows, then an MLP (equation 5); (B, H, W, width) in and out, for any H and W.

    Args:
        shifted: move the windows by half their size.
        borrows: take queries and keys from the caller, as in MulT's shared attention.
    """

    def __init__(self, width: int, heads: int, window: int, shifted: bool, borrows: bool = False) -> None:
        super().__init__()
        self.heads, self.window, self.shifted = heads, window, shifted
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, width if borrows else 3 * width), nn.Linear(width, width)
        self.fc1, self.fc2 = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.table = nn.Parameter(torch.zeros((2 * window - 1) ** 2, heads))
        cells = torch.cartesian_prod(torch.arange(window), torch.arange(window))
        offsets = cells[:, None] - cells + window - 1
        self.register_buffer("index", offsets[..., 0] * (2 * window - 1) + offsets[..., 1], persistent=False)

    def forward(self, tokens: Tensor, gate: Gate | None = None, query_key: Tensor | None = None) -> Tensor:
        """`query_key` is (B, H, W, 2 x width), for a block that borrows."""
        batch, height, width, channels = tokens.shape
        shift = self.window // 2 if self.shifted and min(height, width) > self.window else 0
        cells, sides = self._cells(height, width, shift, tokens.device)

        def partition(maps: Tensor) -> Tensor:
            padded = F.pad(maps.flatten(1, 2), (0, 0, 0, 1)) if cells.numel() > height * width else maps.flatten(1, 2)
            return padded.index_select(1, cells.flatten()).view(-1, self.window**2, maps.shape[-1])

        qkv = self.qkv(partition(self.norm1(tokens)))
        if query_key is not None:
            qkv = torch.cat([partition(query_key), qkv], -1)
        query, key, value = (part.transpose(1, 2) for part in qkv.unflatten(-1, (3, self.heads, -1)).unbind(2))
        bias = self.table[self.get_buffer("index")].permute(2, 0, 1)[None].to(qkv.dtype).contiguous()
        if shift:  # cells that the shift brings together from opposite edges do not see each other
            bias = bias.masked_fill((sides[:, :, None] != sides[:, None])[:, None], -100).repeat(batch, 1, 1, 1)
        mixed = attend(query, key, value, bias, gate).transpose(1, 2).reshape(batch, -1, channels)
        back = cells.flatten().argsort()[: height * width]
        tokens = tokens + self.out(mixed.index_select(1, back)).view(tokens.shape)
        return tokens + self.fc2(F.gelu(self.fc1(self.norm2(tokens))))

    def _cells(self, height: int, width: int, shift: int, device: torch.device) -> tuple[Tensor, Tensor]:
        """For each place in each window: its token, or H x W for padding; and which edges it has wrapped round."""
        y, x = (
            torch.arange(side + -side % self.window, device=device).roll(-shift).view(-1, self.window)
            for side in (height, width)
        )
        y, x = y[:, None, :, None], x[None, :, None, :]
        cells = torch.where((y < height) & (x < width), y * width + x, height * width)
        return cells.view(-1, self.window**2), (2 * (y < shift) + (x < shift)).view(-1, self.window**2)
