"""Folders of pictures with a label file beside each: `NAME.jpg` with `NAME.depth.png`, `NAME.seg.png` or both."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from .._core.errors import InputError
from ..classes import CLASSES, IGNORE, NOT_TEXT
from .picture import Picture, read_array

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
NEARNESS_KEY = "comicmtl 1: larger is nearer; span of log inverse depth"
"""The PNG text entry that marks the depth files that we write."""


@dataclass(frozen=True)
class LabelledPhoto:
    """A picture and its label files, which may be smaller than it; `load` reads the pixels.

    Attributes:
        depth: 16-bit distances in any unit (larger is farther), 0 where unknown; or a file that we wrote, which
            says in its header that larger is nearer.
        classes: 8-bit or palette class indices, 255 where unknown.
    """

    image: Path
    depth: Path | None
    classes: Path | None

    def load(self) -> Picture:
        picture = Picture.unlabelled(read_array(self.image), NOT_TEXT)
        if self.depth:
            picture.nearness = read_nearness(self.depth, picture.shape)
        if self.classes:
            classes = _read_labels(self.classes, picture.shape)
            if ((classes >= len(CLASSES)) & (classes != IGNORE)).any():
                raise InputError(f"{self.classes}: class indices must be below {len(CLASSES)}, or {IGNORE}")
            picture.classes = picture.segments = classes.astype(np.uint8)
        return picture


def read_nearness(path: Path, shape: tuple[int, int]) -> np.ndarray:
    """A depth file as log inverse depth, float32 at (height, width), NaN where unknown."""
    values = _read_labels(path, shape).astype(np.float32)
    values[values == 0] = np.nan
    with Image.open(path) as file:
        span = file.info.get(NEARNESS_KEY)
    return -np.log(values / 1000) if span is None else (values / 65535 - 1) * float(span)


def list_pictures(folder: Path) -> list[Path]:
    """The pictures under a folder, without hidden files and label files."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in PICTURE_SUFFIXES
        and not path.name.startswith(".")
        and not path.stem.endswith((".depth", ".seg", ".overlay"))
    )


def read_labelled(folder: Path) -> list[LabelledPhoto]:
    """Every picture under `folder` that has a label file."""
    photos = []
    for image in list_pictures(folder):
        depth, classes = (path if path.is_file() else None for path in map(image.with_suffix, _LABEL_SUFFIXES))
        if depth or classes:
            photos.append(LabelledPhoto(image, depth, classes))
    return photos


_LABEL_SUFFIXES = (".depth.png", ".seg.png")


def _read_labels(path: Path, shape: tuple[int, int]) -> np.ndarray:
    labels = read_array(path, None)
    if labels.ndim != 2:
        raise InputError(f"{path}: a label file has one channel, and this has {labels.shape[2]}")
    return cv2.resize(labels.astype(np.uint16), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
