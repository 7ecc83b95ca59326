"""Read each pixel from its own region's template, at that region's offset."""

import torch
from torch import Tensor


def shifted(moving: Tensor, labels: Tensor, offsets: Tensor, background: Tensor | float = 0.0) -> Tensor:
    """The (B, C, H, W) picture that the templates make at `offsets`, with `background` at ignored pixels.

    `moving` (B, R, C, H + 2r, W + 2r), `labels` (B, H, W) and `offsets` (B, R, 2) are as in `shift_min_loss`.
    """
    regions = labels.long().clamp(0, moving.shape[1] - 1)
    templates = distinct_templates(moving)
    picture = read(templates, pixel_index(templates, regions, offsets))
    return torch.where((regions == labels).unsqueeze(1), picture, background)


def margins(moving: Tensor, labels: Tensor) -> tuple[int, int]:
    """How far the templates extend past the picture, along y and x."""
    return (moving.shape[3] - labels.shape[1]) // 2, (moving.shape[4] - labels.shape[2]) // 2


def distinct_templates(moving: Tensor) -> Tensor:
    """`moving`, or its one template if the regions share it through `expand`."""
    return moving[:, :1] if moving.stride(1) == 0 else moving


def per_pixel(values: Tensor, regions: Tensor) -> Tensor:
    """Spread (B, R) values over (B, H, W) regions, as (B, 1, H, W)."""
    return values.gather(1, regions.flatten(1)).view(regions.shape).unsqueeze(1)


def pixel_index(templates: Tensor, regions: Tensor, offsets: Tensor) -> Tensor:
    """(B, C, H, W) positions in `templates.flatten(1)`. `regions` is (B, H, W), all within 0..R-1."""
    _, count, channels, rows, columns = templates.shape
    (top, left), size = margins(templates, regions), channels * rows * columns
    starts = torch.add(offsets[..., 1], offsets[..., 0], alpha=columns)
    starts = starts + torch.arange(0, count * size, size, device=regions.device)
    lines = torch.arange(0, size, columns, device=regions.device).view(channels, rows, 1)[:, top : rows - top]
    return (per_pixel(starts, regions) + lines).add_(torch.arange(left, columns - left, device=regions.device))


def read(templates: Tensor, index: Tensor) -> Tensor:
    """The values at a `pixel_index`."""
    return templates.flatten(1).gather(1, index.flatten(1)).view(index.shape)
