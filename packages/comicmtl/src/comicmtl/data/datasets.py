"""The datasets that `ComicDataModule` hands out."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from .pages import synthetic_page, synthetic_panel
from .scenes import Shape
from .sheet import Sheet
from .sources import Photo, Sources, load_photo, pick

Group = dict[str, Tensor]


class SyntheticBatches:
    """An endless supply of batches, each with a group of "pages" and a group of single "panels".

    A group has one size, (H, W), and holds:

    - `image`: uint8 (B, H, W, 3).
    - `classes` (uint8) and `nearness` (float32): (B, H/4, W/4), as in `Picture`. Only single panels have them,
      since classes and depth are predicted panel by panel.
    - `panels`, `text` and `lettering`: uint8 (B, H/2, W/2), as in `Sheet`.
    - `boxes`: float32 (B, 32, 4), each panel's x0, y0, x1, y1 in pixels of `panels`, by its value.

    Args:
        sources: what the pictures are made from.
        page_sizes: heights and widths, multiples of 16, of which each batch takes one.
        panel_sizes: likewise.
        panels_per_page: single panels in a batch for each page.
    """

    def __init__(
        self, sources: Sources, page_sizes: Sequence[Shape], panel_sizes: Sequence[Shape], panels_per_page: int
    ) -> None:
        self.sources, self.panels_per_page = sources, panels_per_page
        self.page_sizes, self.panel_sizes = page_sizes, panel_sizes

    def __len__(self) -> int:
        return 2**31

    def get_batch(self, indices: Tensor) -> dict[str, Group]:
        """As many pages as there are indices, drawn with torch's global generator."""
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        page, panel = pick(rng, self.page_sizes), pick(rng, self.panel_sizes)
        groups = {
            "pages": [synthetic_page(rng, self.sources, page) for _ in indices],
            "panels": [synthetic_panel(rng, self.sources, panel) for _ in range(len(indices) * self.panels_per_page)],
        }
        batch = {name: _stack(sheets) for name, sheets in groups.items() if sheets}
        del batch["pages"]["classes"], batch["pages"]["nearness"]
        return batch


class PhotoSet:
    """Labelled photos as they are, stretched to one size, as a group "photos" of `image`, `classes` and `nearness`."""

    def __init__(self, photos: Sequence[Photo], size: Shape) -> None:
        self.photos, self.size = photos, size

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: int) -> dict[str, Group]:
        arrays = Sheet.of(load_photo(self.photos[index]).resized(*self.size)).arrays()
        return {"photos": {name: torch.tensor(arrays[name]) for name in ("image", "classes", "nearness")}}


def _stack(sheets: list[Sheet]) -> Group:
    samples = [sheet.arrays() for sheet in sheets]
    return {name: torch.from_numpy(np.stack([sample[name] for sample in samples])) for name in samples[0]}
