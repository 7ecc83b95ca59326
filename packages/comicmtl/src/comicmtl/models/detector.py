"""A frozen object detector whose boxes are differentiable in the picture."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .layers import normalised


class Detections(NamedTuple):
    """`boxes` (B, K, 4) are x0, y0, x1, y1 as shares of the picture, and `scores` (B, K) are from 0 to 1."""

    boxes: Tensor
    scores: Tensor


class Detector(nn.Module):
    """DETR, by its Hugging Face id or folder. It takes RGB (B, 3, H, W) in [0, 1]."""

    def __init__(self, source: str) -> None:
        super().__init__()
        from .hub import load_pretrained

        self.model = load_pretrained(source, "DetrForObjectDetection")

    def forward(self, image: Tensor) -> Detections:
        output = self.model(pixel_values=normalised(image))
        centres, sizes = output.pred_boxes.float().split(2, -1)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], -1)
        return Detections(boxes, output.logits.float().softmax(-1)[..., :-1].amax(-1))

    @torch.no_grad()
    def instances(self, image: Tensor, limit: int, threshold: float = 0.5) -> Tensor:
        """The surest boxes, (B, at most `limit`, 4). Those that score under `threshold` are all zero."""
        boxes, scores = self(image)
        scores, order = scores.topk(min(limit, scores.shape[1]))
        return boxes.take_along_dim(order[..., None], 1).clamp(0, 1) * (scores > threshold)[..., None]
