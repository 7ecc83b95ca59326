"""Training examples for the decomposition: scanned-looking pages with their true layers."""

import numpy as np
import torch
from scipy import ndimage
from torch.utils.data import Dataset

from ..models.decomposer import Layers
from ..models.matching import VIEWS, matched_views
from .page import VectorPage
from .scanning import scan
from .synthesiser import Synthesiser

PLANES = (1, VIEWS, len(Layers._fields))
"""The channels of an example: the page, its matched views, and its `Layers`."""


def planes(page: VectorPage, rng: np.random.Generator | None = None) -> torch.Tensor:
    """The page at scale 1, scanned if `rng` is given, and its layers: uint8 (10, H, W), split by `PLANES`."""
    image, structure, coverage, grey, labels = page.render() if rng is None else scan(page.render(), rng)
    tones = [fill.tone for fill in page.fills]
    sheet = np.array([0 if tone is None else tones.index(tone) + 1 for tone in tones], np.int16)[labels]
    seam = ndimage.maximum_filter(sheet, 3) > ndimage.minimum_filter(np.where(sheet > 0, sheet, 999), 3)
    noise = np.array([tone is not None and not tone.periodic for tone in tones])[labels]
    stack = np.stack([image, coverage, structure / np.maximum(1 - coverage, 0.01), grey, seam, noise])
    pixels = (stack.clip(0, 1) * 255).round().astype(np.uint8)
    return torch.from_numpy(np.concatenate([pixels[:1], matched_views(pixels[0]), pixels[1:]]))


class LayerPages(Dataset[dict[str, torch.Tensor]]):
    """`count` examples as `planes` gives them. Each depends only on `seed` and its index."""

    def __init__(self, synthesiser: Synthesiser, count: int, seed: tuple[int, ...]) -> None:
        self.synthesiser, self.count, self.seed = synthesiser, count, seed

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        seed = (*self.seed, int(index))
        return {"planes": planes(self.synthesiser.page(seed), np.random.default_rng((*seed, 1)))}
