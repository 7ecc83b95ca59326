"""Photos in COCO's layout, with panoptic masks or instance masks."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .._core.errors import InputError
from .._core.progress import note
from ..classes import ANY_STUFF, IGNORE, class_named
from .jsonfile import read_json
from .picture import Picture, read_array
from .rgbd import read_nearness

MAX_SEGMENTS = 199
"""Segment values above this are kept for pasted layers."""


@dataclass(frozen=True, eq=False)
class CocoPhoto:
    """One photo and its annotations; `load` reads the pixels.

    Attributes:
        segments: COCO's records, largest first, each with the class index under "label". The record at position
            `i` has the value `i + 1` in `Picture.segments`.
        mask: the panoptic PNG, or None for a photo that has only instances.
        depth: a file as in `LabelledPhoto`, if the photo has one.
    """

    image: Path
    segments: tuple[dict[str, Any], ...]
    mask: Path | None
    depth: Path | None = None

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
        if self.depth:
            picture.nearness = read_nearness(self.depth, picture.shape)
        return picture


def read_coco(root: Path, split: str = "held out") -> list[CocoPhoto]:
    """The photos of `root/annotations/{panoptic,instances}_SPLIT.json`, as COCO or CVAT's COCO export has them.

    Pictures are in `root/SPLIT/`, `root/images/SPLIT/` or `root/images/`, and any depth is `NAME.depth.png` beside
    them or in `root/depth/`. A photo in both files is taken with its panoptic mask. Categories are matched to ours
    by name.

    Args:
        root: the data set's folder.
        split: a split's name. "held out" means those that start with val or test, and "training" the others; where
            there are none such, both mean all.
    """
    files = [(kind, f) for kind in ("instances", "panoptic") for f in sorted(root.glob(f"annotations/{kind}_*.json"))]
    names = {file.stem.partition("_")[2] for _, file in files}
    held = {name for name in names if name.lower().startswith(("val", "test"))}
    wanted = {"held out": held or names, "training": names - held or names}.get(split, {split})
    photos: dict[Path, CocoPhoto] = {}
    for kind, file in files:
        if file.stem.partition("_")[2] in wanted:
            content = read_json(file)
            try:
                photos.update((photo.image, photo) for photo in _photos(content, file, kind))
            except (AttributeError, ValueError, KeyError, TypeError) as error:
                raise InputError(f"{file}: not a COCO {kind} file ({type(error).__name__}: {error})") from error
    return list(photos.values())


def _photos(content: Any, file: Path, kind: str) -> list[CocoPhoto]:
    named = {category["id"]: class_named(category["name"]) for category in content["categories"]}
    labels = {key: IGNORE if index is None else index for key, index in named.items()}
    if unknown := [category["name"] for category in content["categories"] if named[category["id"]] is None]:
        note(f"{file}: these categories are not among our classes, and are ignored: {', '.join(unknown)}")
    segments, masks = defaultdict(list), {}
    for annotation in content["annotations"]:
        if kind == "panoptic":
            masks[annotation["image_id"]] = file.with_suffix("") / annotation["file_name"]
        for record in annotation["segments_info"] if kind == "panoptic" else [annotation]:
            if kind == "panoptic" or record["segmentation"]:  # CVAT gives a plain box no segmentation
                segments[annotation["image_id"]].append({**record, "label": labels[record["category_id"]]})
    root, split = file.parent.parent, file.stem.removeprefix(f"{kind}_")
    folder = next(filter(Path.is_dir, (root / split, root / "images" / split, root / "images")), root / split)

    def depth(name: str) -> Path | None:
        places = (Path(place, name).with_suffix(".depth.png") for place in (folder, root / "depth"))
        return next(filter(Path.is_file, places), None)

    return [
        CocoPhoto(
            folder / image["file_name"],
            tuple(sorted(segments[image["id"]], key=lambda record: -record["area"])[:MAX_SEGMENTS]),
            masks.get(image["id"]),
            depth(image["file_name"]),
        )
        for image in content["images"]
        if segments[image["id"]]
    ]


def _rasterise(segmentation: Any, shape: tuple[int, int]) -> np.ndarray:
    """COCO's polygons, or its column-major run lengths, as a bool mask."""
    if isinstance(segmentation, dict):
        counts = segmentation["counts"]
        counts = _run_lengths(counts) if isinstance(counts, str) else counts
        if sum(counts) != shape[0] * shape[1]:
            raise InputError(f"a mask of {segmentation.get('size')} does not fit its picture of {list(shape)}")
        return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(shape[::-1]).T
    mask = np.zeros(shape, np.uint8)
    for polygon in segmentation:
        cv2.fillPoly(mask, [np.reshape(polygon, (-1, 2)).astype(np.int32)], 1)
    return mask.view(bool)


def _run_lengths(text: str) -> list[int]:
    """COCO's compressed counts: signed, in groups of five bits; from the fourth on, less the last but one."""
    counts: list[int] = []
    value = bits = 0
    for group in (ord(letter) - 48 for letter in text):
        value, bits = value | (group & 31) << bits, bits + 5
        if not group & 32:
            counts.append(value - (1 << bits if group & 16 else 0) + (counts[-2] if len(counts) > 2 else 0))
            value = bits = 0
    return counts
