"""A synthetic panel or page while it is being drawn."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from .picture import Picture

MAX_PANELS = 32


@dataclass
class Sheet:
    """A picture with layout labels, each uint8 (H, W).

    Attributes:
        panels: one value for each panel, from 1; 0 in gutters. A panel goes on underneath its balloons.
        text: one value for each balloon or caption, from 1, without the tail.
        lettering: 1 on sound effects and titles.
    """

    picture: Picture
    panels: np.ndarray
    text: np.ndarray
    lettering: np.ndarray

    @classmethod
    def of(cls, picture: Picture, panel: int = 0) -> Sheet:
        blank = np.zeros(picture.shape, np.uint8)
        return cls(picture, blank + np.uint8(panel), blank.copy(), blank)

    def arrays(self) -> dict[str, np.ndarray]:
        """The sample as a batch holds it; see `SyntheticBatches`."""
        half = np.s_[::2, ::2]
        panels = np.ascontiguousarray(self.panels[half])
        boxes = np.zeros((MAX_PANELS, 4), np.float32)
        for value in range(1, panels.max() + 1):
            x, y, width, height = cv2.boundingRect((panels == value).view(np.uint8))
            boxes[value] = x, y, x + width, y + height
        return {
            "image": self.picture.image,
            "classes": self.picture.classes[2::4, 2::4],
            "nearness": self.picture.nearness[2::4, 2::4],
            "panels": panels,
            "boxes": boxes,
            "text": self.text[half],
            "lettering": self.lettering[half],
        }
