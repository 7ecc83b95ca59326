"""Rough depth for a photo that has only masks.

Departure from the paper, which labels COCO with a depth network: here the sky is farthest, the ground recedes
upward, a thing stands at the depth of its foot, and of two people the larger is nearer. It is good for order only.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..classes import ANY_STUFF, IGNORE, INDEX, PERSON, THINGS
from .picture import Picture

_GROUND_NAMES = (
    "floor-wood, floor-other-merged, gravel, platform, playingfield, railroad, river, road, sand, sea, snow, "
    "water-other, pavement-merged, grass-merged, dirt-merged, rug-merged, stairs, counter, table-merged, dining table, "
    "bed, blanket"
)
GROUND = tuple(INDEX[name] for name in _GROUND_NAMES.split(", "))
SKY, CEILING = INDEX["sky-other-merged"], INDEX["ceiling-merged"]
_FARTHEST = 0.12
"""Inverse depth at the horizon, where the bottom edge of the picture has 1."""


def nearness_from_masks(picture: Picture) -> np.ndarray:
    """Log inverse depth, float32 (H, W), from `picture.classes` and `picture.segments`."""
    height = picture.shape[0]
    values, first = np.unique(picture.segments, return_index=True)
    labels = dict(zip(values.tolist(), picture.classes.ravel()[first].tolist(), strict=True))
    masks = {value: picture.segments == value for value in labels}
    spans = {value: np.flatnonzero(mask.any(1))[[0, -1]] for value, mask in masks.items()}
    things = [value for value, label in labels.items() if label < len(THINGS) and label not in GROUND]

    tops = [spans[v][0] for v, label in labels.items() if label in GROUND] or [spans[v][1] for v in things]
    horizon = min(min(tops, default=height) - 0.1 * height, 0.55 * height)
    rows = np.arange(height, dtype=np.float32)
    ground = np.log(_FARTHEST + (1 - _FARTHEST) * np.clip((rows - horizon) / (height - horizon), 0, 1))

    level = {value: float(ground[spans[value][1]]) for value in things}
    _order_people(level, {value: masks[value] for value in things if labels[value] == PERSON})
    _attach_small_things(level, masks, labels, picture.segments)

    nearness = np.full(picture.shape, np.nan, np.float32)
    for value, mask in masks.items():
        label, (top, foot) = labels[value], spans[value]
        if value in level:
            profile = level[value] + 0.1 + 0.08 * (rows - foot) / max(foot - top, 1)
        elif label in GROUND:
            profile = ground
        elif label == SKY:
            profile = np.full(height, np.log(_FARTHEST) - 1.2)
        elif label == CEILING:
            profile = np.log(_FARTHEST) + 0.8 * (foot - rows) / max(foot - top, 1)
        elif label == IGNORE:
            continue
        else:
            around = [level[v] for v in _neighbours(mask, picture.segments) if v in level and labels[v] == PERSON]
            upright = min(ground[foot] - 0.15, min(around, default=0) - 0.25, -0.5)
            profile = np.minimum(ground - 0.15, -0.2) if label == ANY_STUFF else np.full(height, upright)
        np.copyto(nearness, profile[:, None].astype(np.float32), where=mask)
    return nearness


def girth(mask: np.ndarray) -> float:
    """The radius of the largest disc inside a mask: a size that holds when part of a person is hidden."""
    return float(cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3).max())


def _order_people(level: dict[int, float], people: dict[int, np.ndarray]) -> None:
    """Feet are often hidden or out of the picture, so size counts for more than they do."""
    sizes = {value: np.log(girth(mask) * mask.sum() ** 0.5) / 2 for value, mask in people.items()}
    if sizes:
        largest = max(sizes, key=sizes.__getitem__)
        anchor = level[largest] - sizes[largest]
        level.update({value: 0.35 * level[value] + 0.65 * (anchor + size) for value, size in sizes.items()})


def _attach_small_things(
    level: dict[int, float], masks: dict[int, np.ndarray], labels: dict[int, int], segments: np.ndarray
) -> None:
    """What is held, worn or put on something larger is just in front of it."""
    areas = {value: int(masks[value].sum()) for value in level}
    for value in sorted(level, key=lambda v: -areas[v]):
        if labels[value] == PERSON and areas[value] < 0.01 * segments.size:
            continue
        for other, share in _neighbours(masks[value], segments).items():
            if other in level and areas[other] > 1.5 * areas[value] and labels[value] != PERSON and share > 0.35:
                level[value] = max(level[value], level[other] + 0.15)


def _neighbours(mask: np.ndarray, segments: np.ndarray) -> dict[int, float]:
    """The share of a mask's outline that each other segment takes."""
    ring = cv2.dilate(mask.view(np.uint8), np.ones((7, 7), np.uint8)).view(bool) & ~mask
    counts = np.bincount(segments[ring])
    return {int(value): counts[value] / counts.sum() for value in np.flatnonzero(counts)}
