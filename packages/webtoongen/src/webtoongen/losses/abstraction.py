"""A filter that flattens a photo and inks its edges, after Winnemöller, Olsen and Gooch (2006)."""

from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor


def abstract(photos: Tensor) -> Tensor:
    """``(n, 3, h, w)`` in -1..1, to the same."""
    calm = _flatten(photos, (1, 2), 0.2)
    flat = _flatten(calm, (4, 2, 1, 4, 2, 1), 0.13)
    grey = flat.mean(1, keepdim=True)
    bright = 2 * ((grey + 1) / 2).clamp_min(0) ** 0.75 - 1
    near = _blur(calm.mean(1, keepdim=True), 1)
    ink = torch.sigmoid((_blur(near, 3) - near - 0.03) * 130)
    return torch.lerp((bright + 1.5 * (flat - grey)).clamp(-1, 1), photos.new_tensor(-0.85), 0.85 * ink)


def _flatten(images: Tensor, reaches: tuple[int, ...], tolerance: float) -> Tensor:
    """For each reach, average every pixel with those of its eight neighbours at that distance that are like it."""
    height, width = images.shape[-2:]
    for reach in reaches:
        padded, starts = F.pad(images, (reach,) * 4, mode="replicate"), (0, reach, 2 * reach)
        around = torch.stack([padded[..., y : y + height, x : x + width] for y, x in product(starts, starts)])
        weights = ((around - images).square().mean(2, keepdim=True) / -(tolerance**2)).clamp_min(-30).exp()
        images = (around * weights).sum(0) / weights.sum(0)
    return images


def _blur(grey: Tensor, times: int) -> Tensor:
    for _ in range(times):
        grey = F.avg_pool2d(F.avg_pool2d(F.pad(grey, (1, 1, 1, 1), mode="replicate"), 2, 1), 2, 1)
    return grey
