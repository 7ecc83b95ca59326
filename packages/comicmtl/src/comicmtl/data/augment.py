"""Geometric augmentation that moves a picture and its labels together."""

from __future__ import annotations

from collections.abc import Mapping

import torch
from kornia.augmentation import RandomAffine
from kornia.geometry.transform import warp_affine
from torch import Tensor

from ..classes import IGNORE


def augment(group: Mapping[str, Tensor], degrees: float = 8.0, zoom: float = 1.6) -> dict[str, Tensor]:
    """Turn, enlarge, shift and mirror each picture at random, with its `classes`, `nearness` and `boxes`.

    `image` is uint8 (B, H, W, 3). What comes in from beyond its edges is a reflection, and has no labels.
    """
    image = group["image"].permute(0, 3, 1, 2).float()
    count, _, height, width = image.shape
    affine = RandomAffine(degrees, (0.1, 0.1), (1.0, zoom), p=1.0)
    matrices = affine.compute_transformation(image, affine.forward_parameters(image.shape), affine.flags)
    mirror = image.new_tensor([[-1, 0, width - 1], [0, 1, 0], [0, 0, 1]])
    matrices = torch.where((torch.rand(count, 1, 1) < 0.5).to(image.device), mirror @ matrices, matrices)[:, :2]
    moved = {"image": warp_affine(image, matrices, (height, width), padding_mode="reflection")}
    moved["image"] = moved["image"].round().byte().permute(0, 2, 3, 1).contiguous()
    if "classes" in group:
        nearness = group["nearness"]
        planes = torch.stack([IGNORE - group["classes"].float(), nearness.nan_to_num(), nearness.isfinite().float()], 1)
        classes, nearness, known = warp_affine(planes, matrices, (height, width), "nearest").unbind(1)
        moved |= {"classes": (IGNORE - classes).byte(), "nearness": nearness.where(known > 0, torch.nan)}
    if "boxes" in group:
        size = image.new_tensor([width, height])
        corners = group["boxes"][..., [0, 1, 2, 1, 2, 3, 0, 3]].unflatten(-1, (4, 2)) * size - 0.5
        corners = (corners @ matrices[:, None, :, :2].mT + matrices[:, None, None, :, 2] + 0.5) / size
        low, high = corners.amin(2).clamp(0, 1), corners.amax(2).clamp(0, 1)
        kept = (group["boxes"] != 0).any(-1) & (high - low > 0.02).all(-1)
        moved["boxes"] = torch.cat([low, high], -1) * kept[..., None]
    return moved
