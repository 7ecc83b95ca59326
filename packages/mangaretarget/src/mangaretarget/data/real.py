"""Crops of a user's own unlabelled pages."""

from math import ceil
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from .._core import books
from .._core.errors import InputError
from .pairs import extract_lines


def real_crops(inputs: list[Path], side: int, count: int, seed: int = 0) -> Tensor:
    """Up to `count` crops spread evenly over the pages of `inputs`, each with its lines: uint8 (N, 2, side, side).

    Pages are cut at their own pixels, and a small one is padded with paper. Blank crops are left out. A damaged page
    is named on stderr and skipped.
    """

    def cut(page: books.Page) -> list[Tensor]:
        rng, grey = np.random.default_rng((seed, page.index)), np.asarray(page.image.convert("L"))
        grey = np.pad(grey, [(0, max(0, side - length)) for length in grey.shape], constant_values=255)
        share = ceil(count * (page.index + 1) / len(book)) - ceil(count * page.index / len(book))
        corners = rng.integers(np.subtract(grey.shape, side - 1), size=(min(share, 2 * grey.size // side**2), 2))
        crops = [torch.tensor(grey[None, y : y + side, x : x + side]) for y, x in corners]
        return [torch.cat([crop, extract_lines(crop)]) for crop in crops if crop.float().std() > 12]

    with books.open_book(inputs) as book:
        crops = [crop for _, found in books.map_pages(book, cut, description="Real pages") for crop in found or ()]
    if not crops:
        raise InputError(f"{', '.join(map(str, inputs))}: every page is blank")
    return torch.stack(crops)
