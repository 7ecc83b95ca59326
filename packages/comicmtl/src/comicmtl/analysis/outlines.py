"""Trace masks as polygons."""

from __future__ import annotations

import cv2
import numpy as np

_WOBBLE = 3.0
"""How many pixels of a mask a predicted border strays from the ruled line."""


def trace(mask: np.ndarray, ruled: bool) -> np.ndarray:
    """The outline (N, 2) of a bool mask, or the convex hull of one in several parts, in its pixels.

    A `ruled` outline has its long sides fitted with straight lines, as a panel's frame is drawn.
    """
    # Contours run through pixel centres. On a doubled mask that is a quarter of a pixel from the true edge.
    doubled = cv2.resize(mask.view(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    parts, _ = cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    largest = max(map(cv2.contourArea, parts))
    parts = [part for part in parts if cv2.contourArea(part) >= 0.05 * largest]
    outline = parts[0] if len(parts) == 1 else cv2.convexHull(np.concatenate(parts))
    if ruled and len(parts) == 1:
        return _ruled((outline[:, 0] + 1) // 2)
    corners = cv2.approxPolyDP(outline, 1, True)[:, 0]
    return ((corners if len(corners) > 2 else outline[:, 0]) + 1) // 2


def _ruled(points: np.ndarray) -> np.ndarray:
    corners = cv2.approxPolyDP(points, _WOBBLE, True)[:, 0]
    if len(corners) < 3:
        return points
    stops = sorted({int((points == corner).all(1).argmax()) for corner in corners})
    twice = np.concatenate([points, points]).astype(np.float32)
    sides = [twice[start : end + 1] for start, end in zip(stops, [*stops[1:], stops[0] + len(points)], strict=True)]
    lines = [_line(side) for side in sides]
    outline = []
    for index, (side, line) in enumerate(zip(sides, lines, strict=True)):
        if line is None:
            outline += list(cv2.approxPolyDP(side, 1, False)[:-1, 0])
            continue
        for end, neighbour in ((side[0], lines[index - 1]), (side[-1], lines[(index + 1) % len(lines)])):
            corner = np.cross(line, neighbour) if neighbour is not None else np.zeros(3)
            meets = abs(corner[2]) > 0.3 and np.abs(corner[:2] / corner[2] - end).max() < 3 * _WOBBLE
            outline.append(corner[:2] / corner[2] if meets else end - line[:2] * (line[:2] @ end + line[2]))
    return cv2.approxPolyDP(np.array(outline, np.float32).clip(0, points.max(0)).astype(np.float32), 0.3, True)[:, 0]


def _line(side: np.ndarray) -> np.ndarray | None:
    """a, b, c of ax + by + c = 0, with (a, b) of length 1; None for a side that is short or curved."""
    if len(side) < 50:
        return None
    across, down, x, y = cv2.fitLine(side, cv2.DIST_L1, 0, 0.01, 0.01).ravel()
    line = np.array([down, -across, across * y - down * x], float)
    return line if np.median(np.abs(side @ line[:2] + line[2])) < 0.7 else None
