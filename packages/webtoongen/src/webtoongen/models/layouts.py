"""A layout is a coarse grid of numbers that says what lies where. Training starts it from a picture's broad strokes."""

import torch
import torch.nn.functional as F
from torch import Tensor

CELL = 8
"""Pixels to a side of a layout's cell."""
BRIGHTNESS = [(u, v) for u in range(5) for v in range(5) if u**2 + v**2 <= 18]
COLOUR = [(0, 0), (0, 1), (1, 0)]
CHANNELS = len(BRIGHTNESS) + 2 * len(COLOUR)


def broad_strokes(images: Tensor) -> Tensor:
    """``(n, 3, s, s)`` in -1..1 to ``(n, CHANNELS, s / 8, s / 8)``: each cell's lowest cosines, at about unit size."""
    waves = F.normalize((torch.arange(5)[:, None] * (torch.arange(CELL) + 0.5) * torch.pi / CELL).cos(), dim=1)
    axes = F.normalize(torch.tensor([[1.0, 1, 1], [1, 0, -1], [1, -2, 1]]), dim=1)
    kernels = [
        axis[:, None, None] * waves[u, :, None] * waves[v] * gain * (1 + u + v)
        for axis, gain, frequencies in zip(axes, (0.15, 0.3, 0.5), (BRIGHTNESS, COLOUR, COLOUR), strict=True)
        for u, v in frequencies
    ]
    return F.conv2d(images, torch.stack(kernels), stride=CELL)
