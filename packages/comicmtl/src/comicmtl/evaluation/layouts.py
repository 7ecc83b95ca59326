"""Scores of found panels and text against true ones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ..analysis.layout import Layout, Region
from ..analysis.regions import box_iou


def match(found: Sequence[Region], true: Sequence[Region]) -> dict[int, int]:
    """Pair regions one to one, best first, while their boxes have an IoU of 0.5. Maps found indices to true ones."""
    iou = box_iou(*(np.reshape([region.box_xyxy for region in regions], (-1, 4)) for regions in (found, true)))
    pairs = {}
    while iou.size and iou.max() >= 0.5:
        row, column = divmod(int(iou.argmax()), len(true))
        pairs[row] = column
        iou[row], iou[:, column] = 0, 0
    return pairs


def score_layouts(pages: Iterable[tuple[Layout, Layout]]) -> dict[str, float]:
    """Scores of (found, true) layouts. Text is scored only if some page has true text."""
    panels, text, ordered = np.zeros(3), np.zeros(3), []
    for found, true in pages:
        pairs = match(found.panels, true.panels)
        panels += len(pairs), len(found.panels), len(true.panels)
        text += len(match(found.text, true.text)), len(found.text), len(true.text)
        ordered.append([pairs[index] for index in sorted(pairs)] == list(range(len(true.panels))))
    scores = {"panel_f1": 2 * panels[0] / max(panels[1:].sum(), 1), "pages_in_order": np.mean(ordered)}
    if text[2]:
        scores |= {"text_recall": text[0] / text[2], "text_precision": text[0] / max(text[1], 1)}
    return {name: float(value) for name, value in scores.items()}
