"""What in a panel must keep its shape, and how much the rest would suffer from being squeezed."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from ..analysis.masks import components, dilate, resize_mask
from ..analysis.predictor import Prediction

_CELLS = 160_000


@dataclass(frozen=True)
class Guide:
    """Maps of one size, (h, w), that cover a panel.

    Attributes:
        grey: the panel itself, uint8.
        protected: bool; characters, text and the artist's own regions.
        weight: float; how much a line drawn here matters, from 0.25 for far background to 2 for a near object.
    """

    grey: np.ndarray
    protected: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, image: Image.Image, prediction: Prediction, protect: np.ndarray | None = None) -> Guide:
        """From a panel and its segmentation, depth and layout. `protect` is a bool mask of any size that covers it."""
        shrink = min(1, (_CELLS / (image.width * image.height)) ** 0.5)
        size = max(1, round(image.width * shrink)), max(1, round(image.height * shrink))
        protected = protected_mask(prediction, size)
        if protect is not None:
            protected |= dilate(resize_mask(protect, size), 1)
        nearness = prediction.nearness(size)
        far, near = np.quantile(nearness[::4, ::4], [0.02, 0.98])
        closeness = ((nearness - far) / max(near - far, 0.5)).clip(0, 1)
        things = cv2.resize(prediction.figures()[1], size)
        grey = np.asarray(image.convert("L").resize(size, Image.Resampling.BOX))
        return cls(grey, protected, (0.25 + 0.75 * closeness) * (1 + things))

    def harm(self, axis: int, weighted: bool = True) -> np.ndarray:
        """For each column (axis 0) or row (axis 1), how plainly a change of its width would show: 0 to about 1."""
        slope = cv2.Sobel(cv2.GaussianBlur(self.grey, (0, 0), 1), cv2.CV_32F, 1 - axis, axis)
        drawn = cv2.blur(np.minimum(np.abs(slope) / 60, 1), (7, 7))
        return np.sqrt(np.square(drawn * self.weight if weighted else drawn).mean(axis))

    def diagonals(self) -> np.ndarray:
        """The long slanting lines outside the protected regions, as boxes (N, 2, 2): two corners, each x and y."""
        side = np.sqrt(self.grey.size)
        found = cv2.createLineSegmentDetector().detect(self.grey)[0] if min(self.grey.shape) > 16 else None
        ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2)
        ends = ends.clip(0, np.subtract(self.grey.shape[::-1], 1))
        extent = np.ptp(ends, axis=1)
        x, y = (ends[:, :1] + np.linspace(0, 1, 9)[:, None] * np.diff(ends, axis=1)).astype(int).T
        exposed = self.protected[y, x].mean(0) < 0.7
        return np.sort(ends[(np.hypot(*extent.T) > 0.1 * side) & (extent.min(1) > 0.03 * side) & exposed], 1).astype(
            int
        )

    def frame(self, axis: int) -> tuple[int, int]:
        """How many columns (axis 0) or rows at each end hold the frame, which is neither cropped nor stretched."""
        dark = (cv2.erode(self.grey, np.ones((3, 3), np.uint8)) < 150).mean(axis) > 0.6
        reach = max(4, round(0.04 * np.sqrt(self.grey.size)))
        depths = []
        for edge in (dark[:reach], dark[::-1][:reach]):
            ends = np.flatnonzero(edge[:-1] & ~edge[1:])
            depths.append(int(ends[0]) + 1 if len(ends) else reach // 3)
        return depths[0], depths[1]


def protected_mask(prediction: Prediction, size: tuple[int, int]) -> np.ndarray:
    """Characters, balloons and lettering, as a bool mask at (width, height), with a margin for the model's errors."""
    maps = prediction.layout()
    protected = np.zeros(size[::-1], bool)
    for probability in (prediction.figures()[0], maps.text, maps.lettering):
        probability = cv2.resize(probability, size)
        # A doubtful pixel counts where it joins a sure one.
        parts = components(probability > 0.25, 0.0004 * probability.size)
        sure = np.bincount(parts.ravel(), probability.ravel() > 0.5) > 0
        sure[0] = False
        protected |= sure[parts]
    return dilate(protected, max(1, round(0.008 * np.sqrt(protected.size))))
