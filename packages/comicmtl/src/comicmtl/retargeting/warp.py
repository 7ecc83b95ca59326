"""A differentiable warp that moves whole rows and whole columns, so uprights and horizons stay straight."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor

_BLOCK = 64


@dataclass(frozen=True)
class Axis:
    """A piecewise linear map of one axis: position `source[i]` goes to `target[i]`, both in pixels from the edge.

    Both are 1-D and rising. Where `target` stands still the source is cut out, and beyond its ends is padding.
    """

    source: Tensor
    target: Tensor
    length: int

    def to_target(self, positions: np.ndarray) -> np.ndarray:
        """Where source positions end up."""
        return np.interp(positions, self.source.detach().cpu().numpy(), self.target.detach().cpu().numpy())

    def covered(self) -> slice:
        """The output pixels that are picture and not padding."""
        start = min(round(self.target[0].item()), self.length - 1)
        return slice(start, max(round(self.target[-1].item()), start + 1))

    def resample(self, image: Tensor) -> Tensor:
        """Warp dimension -2 of (..., N, M) with an antialiased bicubic filter. Gives only the covered part."""
        source, target, covered = self.source.to(image.device), self.target.to(image.device), self.covered()
        centres = torch.arange(covered.start, covered.stop, device=image.device, dtype=target.dtype) + 0.5
        piece = torch.searchsorted(target[1:-1].detach().contiguous(), centres)
        step = source.diff()[piece] / target.diff()[piece].clamp_min(1e-6)
        origin = (source[piece] + (centres - target[piece]) * step).clamp(0, image.shape[-2])
        spread = step.clamp(1, image.shape[-2])
        rows = []
        # The filter is a banded matrix. Dense blocks along the band are small, and multiply at full speed.
        for where, width in zip(origin.split(_BLOCK), spread.split(_BLOCK), strict=True):
            first = max(int((where - 2 * width).min().item()), 0)
            last = min(int((where + 2 * width).max().item()) + 1, image.shape[-2])
            taps = torch.arange(first, last, device=image.device) + 0.5
            weights = _cubic((taps - where[:, None]) / width[:, None])
            rows.append((weights / weights.sum(1, keepdim=True)).to(image.dtype) @ image[..., first:last, :])
        return torch.cat(rows, -2)


@dataclass(frozen=True)
class Warp:
    """Maps a picture onto a canvas of `size`. Gradients reach the picture and the knots of both axes.

    Attributes:
        x: the columns' map.
        y: the rows' map.
        scale: how much protected regions are enlarged, the same along both axes.
    """

    x: Axis
    y: Axis
    scale: float

    @property
    def size(self) -> tuple[int, int]:
        return self.x.length, self.y.length

    @property
    def padding(self) -> float:
        """The share of the canvas that the picture does not cover."""
        rows, columns = self.y.covered(), self.x.covered()
        return 1 - (rows.stop - rows.start) * (columns.stop - columns.start) / (self.x.length * self.y.length)

    def __call__(self, image: Tensor, fill: float = 1.0) -> Tensor:
        """Warp float (..., H, W), such as a batch of images, masks or depth, and pad it with `fill`."""
        rows, columns = self.y.covered(), self.x.covered()
        margins = columns.start, self.x.length - columns.stop, rows.start, self.y.length - rows.stop
        return torch.nn.functional.pad(self._covered(image), margins, value=fill)

    def render(self, image: Image.Image, fill: int | tuple[int, ...]) -> Image.Image:
        """Warp a picture in mode L or RGB, and pad it with the colour `fill`."""
        planes = [
            Image.fromarray(
                self._covered(torch.from_numpy(np.array(band)).float()).round_().clamp_(0, 255).byte().numpy()
            )
            for band in image.split()
        ]
        canvas = Image.new(image.mode, self.size, fill)
        canvas.paste(Image.merge(image.mode, planes), (self.x.covered().start, self.y.covered().start))
        canvas.info = dict(image.info)
        return canvas

    def _covered(self, image: Tensor) -> Tensor:
        return self.y.resample(self.x.resample(image.mT).mT)


def _cubic(distance: Tensor) -> Tensor:
    """Keys' kernel with a = -0.5, as Pillow uses."""
    d = distance.abs().clamp_max(2)
    return torch.where(d < 1, (1.5 * d - 2.5) * d * d + 1, ((-0.5 * d + 2.5) * d - 4) * d + 2)
