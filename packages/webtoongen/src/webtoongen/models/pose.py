"""A small seeded change of pose: tilt, proportions and a gentle bend."""

import torch
import torch.nn.functional as F
from torch import Tensor

POSE = 5 + 2 * 3 * 3
"""Normal numbers that a pose takes."""


def repose(images: Tensor, noise: Tensor, variation: float = 1.0) -> Tensor:
    """Warp ``(n, 3, s, s)`` images by ``(n, POSE)`` standard normal noise.

    A figure on white is drawn a little smaller, so that it stays whole. A full-bleed scene is cropped instead.
    """
    if not variation:
        return images
    count, side = len(images), images.shape[-1]
    amounts = noise.tanh() * variation
    tilt, stretch, zoom = amounts[:, 0] * 0.13, (amounts[:, 1] * 0.05).exp(), amounts[:, 2].abs()
    corners = images[:, :, :: side - 1, :: side - 1].flatten(2).amin(1)
    on_white = (corners > 0.85).sum(1) >= 3
    room = 0.6 * tilt.abs() + stretch.log().abs() + 0.03 * variation + 0.04 * zoom
    scale = torch.where(on_white, 1 + room, 1 / (1 + 1.5 * room))
    cos, sin, shift = scale * tilt.cos(), scale * tilt.sin(), amounts[:, 3:5] * 0.02
    matrix = torch.stack([cos * stretch, -sin, shift[:, 0], sin, cos / stretch, shift[:, 1]], 1).view(count, 2, 3)
    bend = F.interpolate(amounts[:, 5:].reshape(count, 2, 3, 3) * 0.035, side, mode="bicubic", align_corners=True)
    grid = F.affine_grid(matrix, list(images.shape), align_corners=False) + bend.permute(0, 2, 3, 1)
    # Outside the picture lies white paper, or the scene's own edge.
    padded = F.pad(images, (2, 2, 2, 2), mode="replicate")
    padded = torch.where(on_white.view(-1, 1, 1, 1), F.pad(images, (2, 2, 2, 2), value=1.0), padded)
    return F.grid_sample(padded, grid * (side / (side + 4)), "bicubic", "border", align_corners=False)
