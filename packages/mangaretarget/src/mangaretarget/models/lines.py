"""The line extractor of the paper's section 3."""

from torch import Tensor, nn

from ..weights import DECOMPOSER
from .decomposer import Decomposer


class LineExtractor(nn.Module):
    """The structural line map L of a page.

    The paper uses the residual encoder-decoder of Li et al. (2017). This is one too: the `Decomposer` that lattice
    copy uses, by default with the shipped weights.
    """

    def __init__(self, decomposer: Decomposer | None = None) -> None:
        super().__init__()
        self.decomposer = decomposer or Decomposer.load(DECOMPOSER)

    def forward(self, page: Tensor) -> Tensor:
        """From (B, 1, H, W) in 0..1, with 1 for paper, the same with all tone turned to paper."""
        layers = self.decomposer(page)
        coverage = ((layers.coverage.float().sigmoid() - 0.06) / 0.9).clamp(0, 1)
        cover = page.lerp(layers.cover.float().sigmoid(), (4 * coverage).clamp(max=1))
        return (coverage + (1 - coverage) * cover).maximum(page)
