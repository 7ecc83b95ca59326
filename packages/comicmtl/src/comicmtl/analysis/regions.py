"""Turn the layout decoder's maps into separate panels and balloons."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from .masks import components, dilate, erode, grow, nearest, overlaps

MIN_PANEL = 0.008
"""The smallest panel, as a share of the page."""
_CLEAR_EDGE, _MOST_GAPS = 0.5, 0.22
"""Two panels are one if over this share of their border lacks an edge of this probability."""


class LayoutMaps(NamedTuple):
    """Probabilities (h, w) in the order of `LAYOUT_MAPS`, and `boxes` (h, w, 4): each pixel's panel, as xyxy."""

    panel: np.ndarray
    panel_edge: np.ndarray
    text: np.ndarray
    text_edge: np.ndarray
    lettering: np.ndarray
    boxes: np.ndarray


def box_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of (N, 4) and (M, 4) boxes, as (N, M)."""
    a, b = first.T[:, :, None], second.T[:, None]
    width, height = (np.maximum(np.minimum(a[i + 2], b[i + 2]) - np.maximum(a[i], b[i]), 0) for i in (0, 1))
    areas = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1])
    return width * height / (areas - width * height + 1e-9)


def find_panels(maps: LayoutMaps) -> np.ndarray:
    """Number the panels, (h, w) uint16 with 0 in gutters.

    Pixels vote for boxes, each box gets the pixels that agree with it, and these spread up to the edges.
    """
    inside = maps.panel > 0.5
    core = erode(inside & (maps.panel_edge < 0.3), 1)
    boxes = _vote(maps.boxes[2::8, 2::8][core[2::8, 2::8]], 64, inside.size)
    if not len(boxes):
        return np.zeros(inside.shape, np.uint16)
    cells = maps.boxes[2::4, 2::4]
    agreement = box_iou(cells.reshape(-1, 4), boxes)
    choice: np.ndarray = (
        np.where(agreement.max(1) > 0.6, agreement.argmax(1) + 1, 0).reshape(cells.shape[:2]).astype(np.uint16)
    )
    choice = cv2.resize(choice, inside.shape[::-1], interpolation=cv2.INTER_NEAREST)
    labels = np.zeros(inside.shape, np.uint16)
    for value in range(1, len(boxes) + 1):
        parts = components(erode(core & (choice == value), 3))
        sizes = np.bincount(parts.ravel())[1:]
        labels[np.isin(parts, np.flatnonzero(sizes > 0.2 * sizes.max(initial=0)) + 1)] = value
    for level, steps in ((0.1, 60), (0.3, 60), (0.5, 20)):
        labels = grow(labels, inside & (maps.panel_edge < level), steps)
    # A framed area that no box claimed is a panel too.
    missed = components(core & (labels == 0), MIN_PANEL * inside.size)
    labels = grow(np.where(missed > 0, missed + len(boxes), labels), inside, 12)
    return _merge_unparted(labels, maps)


def find_text(maps: LayoutMaps) -> np.ndarray:
    """Number the balloons and captions, (h, w) uint16. Lobes that touch are parted along the predicted edge."""
    inside = maps.text > 0.5
    core = cv2.morphologyEx((inside & (maps.text_edge < 0.4)).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    labels = grow(components(core.view(bool), 12), inside, 5)
    sizes = np.bincount(labels.ravel())
    sureness = np.bincount(labels.ravel(), maps.text.ravel()) / np.maximum(sizes, 1)
    kept = (sizes > 40) & (sureness > np.where(sizes > 300, 0.85, 0.9))
    return np.where(kept[labels], labels, 0)


def _vote(boxes: np.ndarray, cell_area: float, page_area: int) -> np.ndarray:
    """The boxes that enough of their own pixels predict, (K, 4)."""
    iou = box_iou(boxes, boxes)
    alike, free, found = (iou > 0.7).astype(np.float32), np.ones(len(boxes), np.float32), []
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    while free.any():
        votes = alike @ free * free
        best = int((votes / np.sqrt(areas + 1)).argmax())
        support = votes[best] * cell_area
        if support > max(0.25 * areas[best], 0.5 * MIN_PANEL * page_area):
            found.append(np.median(boxes[alike[best] * free > 0], 0))
            free[iou[best] > 0.5] = 0
        free[alike[best] > 0] = free[best] = 0
    return np.array(found).reshape(-1, 4)


def _merge_unparted(labels: np.ndarray, maps: LayoutMaps) -> np.ndarray:
    """Join panels that meet with no edge between them, since a cut there would go through the drawing."""
    weakness = (1 - cv2.dilate(maps.panel_edge, np.ones((5, 5), np.uint8)) / _CLEAR_EDGE).clip(0)
    # A caption's outline looks like a frame, and a balloon hides one, so neither is evidence by itself.
    weakness[dilate(maps.text > 0.5, 3)] = 1.35 * _MOST_GAPS
    while True:
        sizes = np.bincount(labels.ravel())
        labels = np.where((sizes >= MIN_PANEL * labels.size)[labels], labels, 0)
        filled = nearest(labels)
        other = cv2.dilate(filled, np.ones((3, 3), np.uint8))
        border = other != filled
        lengths = overlaps(filled[border], other[border])
        gaps: np.ndarray = np.zeros(lengths.shape)
        np.add.at(gaps, (filled[border], other[border]), (weakness * (labels > 0))[border])
        # A part that is mostly lettering is more often a caption of its neighbour than a panel.
        wordy = (np.bincount(labels.ravel(), maps.text.ravel()) / np.maximum(sizes[: labels.max() + 1], 1) - 0.25).clip(
            0
        )
        # A ragged border is long, so its gaps are also measured against the side of the smaller part.
        sides = np.sqrt(sizes[: labels.max() + 1])
        lengths = np.minimum(lengths, 1.2 * np.minimum.outer(sides[: len(gaps)], sides[: gaps.shape[1]]))
        share = gaps / (lengths + 8) * (1 + 4 * np.maximum.outer(wordy[: len(gaps)], wordy[: gaps.shape[1]]))
        if share.max() < _MOST_GAPS:
            return labels
        kept, joined = np.unravel_index(share.argmax(), share.shape)
        labels[labels == joined] = kept
