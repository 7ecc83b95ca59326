"""The DCM772 comics, and the depth ranks that ComicsDepth gives their panels."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from .._core.errors import InputError
from .panels import ComicPanel
from .points import PointedPanel

_PANEL, _FIGURES = 8, (1, 5, 6)


def is_dcm(root: Path) -> bool:
    return (root / "groundtruth").is_dir() and (root / "images").is_dir()


def read_dcm(root: Path, split: str) -> dict[str, ComicPanel]:
    """The panels of the pages in `root/SPLIT.txt`, with their figures, by ComicsDepth's names: page, then counter."""
    panels = {}
    for name in _lines(root / f"{split}.txt"):
        rows = _numbers(root / "groundtruth" / f"{name}.txt", 5, "class x1 y1 x2 y2")
        figures = rows[np.isin(rows[:, 0], _FIGURES), 1:]
        for counter, (x0, y0, x1, y1) in enumerate(rows[rows[:, 0] == _PANEL, 1:].tolist(), 1):
            if x1 > x0 and y1 > y0:
                shares = (figures - (x0, y0) * 2) / ((x1 - x0, y1 - y0) * 2)
                inside = (np.abs(shares[:, :2] + shares[:, 2:] - 1) < 1).all(1)
                page = root / "images" / f"{name}.jpg"
                panels[f"{name}{counter}"] = ComicPanel(page, (x0, y0, x1, y1), shares[inside].clip(0, 1))
    return panels


def read_ranks(root: Path, split: str) -> list[PointedPanel]:
    """The panels of a split that have a file `root/depth/NAME.txt`."""
    ranked = []
    for name, panel in read_dcm(root, split).items():
        if (file := root / "depth" / f"{name}.txt").is_file() and len(rows := _numbers(file, 4, "l1 l2 x y")):
            points = rows[:, 2:].clip(0, np.subtract(panel.box[2:], panel.box[:2]) - 1)
            ranked.append(PointedPanel(panel.page, panel.box, points, rows[:, 0], (None,) * len(rows), rows[:, 1]))
    return ranked


def _lines(file: Path) -> list[str]:
    try:
        return [line.strip() for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: not valid UTF-8; save it as UTF-8") from error


def _numbers(file: Path, columns: int, meaning: str) -> np.ndarray:
    lines = [line.split()[:columns] for line in _lines(file)]
    try:
        return np.array(lines, float).astype(int).reshape(len(lines), columns)
    except ValueError as error:
        raise InputError(f"{file}: each line must be `{meaning}`") from error
