"""Training examples for the paper's networks: a synthetic page, and its ideal at another scale."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from ..losses.retargeting import MARGIN
from ..models.lines import LineExtractor
from .page import Rendering, VectorPage
from .scanning import scan
from .synthesiser import Synthesiser

Example = dict[str, Tensor]
"""uint8 tensors by name. Pictures have 255 for paper.

- `page`, `lines` (1, H, W): the source, and what the line extractor makes of it.
- `fills` (H, W): the source's regions, continued under lines.

With a scale there are also:

- `ideal` (1, h, w): the page as it should come out.
- `templates` (R, 1, h + 20, w + 20): the tones of the R - 1 largest regions, then the ideal page itself.
- `regions` (h, w): which template each pixel is held to, or `UNLABELLED`.
- `source_regions` (H, W): the same numbers for the open tone of the source.
"""

UNLABELLED = 255


class PagePairs:
    """`count` examples. Each depends only on `seed` and its index, and number i has the scale `sides[i % len(sides)]`.

    Args:
        synthesiser: Draws the pages.
        count: How many.
        seed: Of the pages.
        sides: The sides of the resized pages. With none, an example is the source alone.
        regions: Templates in an example.
    """

    def __init__(
        self, synthesiser: Synthesiser, count: int, seed: tuple[int, ...], sides: Sequence[int] = (), regions: int = 12
    ) -> None:
        self.synthesiser, self.count, self.seed, self.sides, self.regions = synthesiser, count, seed, sides, regions

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Example:
        seed = (*self.seed, int(index))
        page, rng = self.synthesiser.page(seed), np.random.default_rng((*seed, 1))
        source = page.render()
        # The ideal is clean, so a pair's source is too. Real pages bring their own flaws, in the second stage.
        image = _bytes(source.image if self.sides or rng.random() < 0.5 else scan(source, rng).image)[None]
        example = {"page": image, "lines": extract_lines(image), "fills": torch.from_numpy(source.labels).byte()}
        return example | self._ideal(page, source, self.sides[index % len(self.sides)]) if self.sides else example

    def _ideal(self, page: VectorPage, source: Rendering, side: int) -> Example:
        ideal = page.render(side / page.size)
        areas = np.bincount(ideal.labels[ideal.coverage > 0.9], minlength=256)
        fills = [fill for fill in np.argsort(-areas, kind="stable")[: self.regions - 1] if areas[fill]]
        number = np.full(256, UNLABELLED)
        number[fills] = range(len(fills))
        templates = np.ones((self.regions, side + 2 * MARGIN, side + 2 * MARGIN), np.float32)
        templates[: len(fills)] = page.templates(ideal.labels, fills, MARGIN)
        templates[-1] = np.pad(ideal.image, MARGIN, "edge")
        # The edges of lines are left out: they mix with a tone whose phase is free.
        regions = np.select(
            [ideal.coverage > 0.9, ideal.coverage < 0.1], [number[ideal.labels], self.regions - 1], UNLABELLED
        )
        return {
            "ideal": _bytes(ideal.image)[None],
            "templates": _bytes(templates)[:, None],
            "regions": torch.from_numpy(regions).byte(),
            "source_regions": torch.from_numpy(
                np.where(source.coverage > 0.9, number[source.labels], UNLABELLED)
            ).byte(),
        }


def extract_lines(page: Tensor) -> Tensor:
    """The shipped line extractor's map of `page`; both are uint8 (1, H, W) on the CPU."""
    with torch.no_grad(), torch.autocast("cpu", enabled=False):
        return (_extractor()(page[None] / 255)[0] * 255).round().byte()


@cache
def _extractor() -> LineExtractor:
    extractor = LineExtractor()
    extractor.decomposer.fuse()
    return extractor


def _bytes(values: np.ndarray) -> Tensor:
    return torch.from_numpy((values.clip(0, 1) * 255).round().astype(np.uint8))
