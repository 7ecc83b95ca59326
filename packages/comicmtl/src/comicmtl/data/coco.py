"""Photos in COCO's layout, with panoptic masks or instance masks."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .._core.errors import InputError
from ..classes import ANY_STUFF, IGNORE, INDEX
from .picture import Picture, read_array

MAX_SEGMENTS = 199
"""Segment values above this are kept for pasted layers."""


@dataclass(frozen=True, eq=False)
class CocoPhoto:
    """One photo and its annotations; `load` reads the pixels.

    Attributes:
        segments: COCO's records, largest first, each with the class index under "label". The record at position
            `i` has the value `i + 1` in `Picture.segments`.
        mask: the panoptic PNG, or None for a photo that has only instances.
    """

    image: Path
    segments: tuple[dict[str, Any], ...]
    mask: Path | None

    def load(self) -> Picture:
        """The photo with classes and segments. Without a panoptic mask, all that is not a thing is `ANY_STUFF`."""
        picture = Picture.unlabelled(read_array(self.image))
        if self.mask:
            ids = read_array(self.mask).astype(np.int32) @ np.array([1, 256, 256**2], np.int32)
            if ids.shape != picture.shape:
                raise InputError(f"{self.mask}: its size differs from that of {self.image.name}")
        for value, record in enumerate(self.segments, 1):
            inside = ids == record["id"] if self.mask else _rasterise(record["segmentation"], picture.shape)
            picture.segments[inside] = value
        labels = [IGNORE if self.mask else ANY_STUFF, *(record["label"] for record in self.segments)]
        picture.classes = np.array(labels, np.uint8)[picture.segments]
        return picture


def read_coco(root: Path, split: str = "*") -> list[CocoPhoto]:
    """The photos of `root/annotations/{panoptic,instances}_SPLIT.json`, whose pictures are in `root/SPLIT/`.

    A photo in both files is taken with its panoptic mask. Categories are matched to ours by name.
    """
    photos: dict[Path, CocoPhoto] = {}
    for kind in ("instances", "panoptic"):
        for file in sorted(root.glob(f"annotations/{kind}_{split}.json")):
            try:
                photos.update((photo.image, photo) for photo in _read_file(file, kind))
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"{file}: not a COCO {kind} file ({type(error).__name__}: {error})") from error
    return list(photos.values())


def _read_file(file: Path, kind: str) -> list[CocoPhoto]:
    content = json.loads(file.read_bytes())
    labels = {category["id"]: INDEX.get(category["name"], IGNORE) for category in content["categories"]}
    segments, masks = defaultdict(list), {}
    for annotation in content["annotations"]:
        if kind == "panoptic":
            masks[annotation["image_id"]] = file.with_suffix("") / annotation["file_name"]
        for record in annotation["segments_info"] if kind == "panoptic" else [annotation]:
            segments[annotation["image_id"]].append({**record, "label": labels[record["category_id"]]})
    folder = file.parent.parent / file.stem.removeprefix(f"{kind}_")
    return [
        CocoPhoto(
            folder / image["file_name"],
            tuple(sorted(segments[image["id"]], key=lambda record: -record["area"])[:MAX_SEGMENTS]),
            masks.get(image["id"]),
        )
        for image in content["images"]
        if segments[image["id"]]
    ]


def _rasterise(segmentation: Any, shape: tuple[int, int]) -> np.ndarray:
    """COCO's polygons, or the uncompressed column-major run lengths of its crowds, as a bool mask."""
    if isinstance(segmentation, dict):
        counts = segmentation["counts"]
        return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(shape[::-1]).T
    mask = np.zeros(shape, np.uint8)
    for polygon in segmentation:
        cv2.fillPoly(mask, [np.reshape(polygon, (-1, 2)).astype(np.int32)], 1)
    return mask.view(bool)
