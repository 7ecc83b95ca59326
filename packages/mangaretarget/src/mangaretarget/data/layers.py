"""Training examples for the decomposition: scanned-looking pages with their true layers."""

import numpy as np
import torch
from scipy import ndimage
from torch.utils.data import Dataset

from .page import VectorPage
from .scanning import scan
from .synthesiser import Synthesiser

PLANES = ("image", "coverage", "cover", "grey", "seam", "noise")


def planes(page: VectorPage, rng: np.random.Generator | None = None) -> torch.Tensor:
    """The page at scale 1, scanned if `rng` is given, and its layers: uint8 (6, H, W) in the order of `PLANES`."""
    image, structure, coverage, grey, labels = page.render() if rng is None else scan(page.render(), rng)
    tones = [fill.tone for fill in page.fills]
    sheet = np.array([0 if tone is None else tones.index(tone) + 1 for tone in tones], np.int16)[labels]
    seam = ndimage.maximum_filter(sheet, 3) > ndimage.minimum_filter(np.where(sheet > 0, sheet, 999), 3)
    noise = np.array([tone is not None and not tone.periodic for tone in tones])[labels]
    stack = np.stack([image, coverage, structure / np.maximum(1 - coverage, 0.01), grey, seam, noise])
    return torch.from_numpy((stack.clip(0, 1) * 255).round().astype(np.uint8))


class LayerPages(Dataset[torch.Tensor]):
    """`count` examples as `planes` gives them. Each depends only on `seed` and its index."""

    def __init__(self, synthesiser: Synthesiser, count: int, seed: tuple[int, ...]) -> None:
        self.synthesiser, self.count, self.seed = synthesiser, count, seed

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> torch.Tensor:
        seed = (*self.seed, int(index))
        return planes(self.synthesiser.page(seed), np.random.default_rng((*seed, 1)))
