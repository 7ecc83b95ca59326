"""One shared encoder, and one decoder a task (the paper's section 3.3)."""

from __future__ import annotations

from collections.abc import Iterable

from torch import Tensor, nn
from torch.nn import functional as F

from .._core.weights import Network


class Encoder(Network):
    """Turns RGB (B, 3, H, W) in [0, 1] into a list of (B, C, h, w) maps, finest first.

    Attributes:
        multiple: what H and W must be multiples of.
    """

    multiple: int = 1


class Decoder(Network):
    """Turns the encoder's list of maps into one task's prediction, (B, C, h, w), at any whole fraction of the image."""


class MultitaskNetwork(Network):
    """A shared encoder with a decoder for each task.

    Args:
        encoder: the shared part.
        decoders: by task name. The commands look for "segmentation", "depth" and "layout".
    """

    def __init__(self, encoder: Encoder, decoders: dict[str, Decoder]) -> None:
        super().__init__()
        self.encoder = encoder
        self.decoders = nn.ModuleDict(decoders)

    def forward(self, image: Tensor, tasks: Iterable[str] | None = None) -> dict[str, Tensor]:
        """Predict the named tasks, or all, for RGB (B, 3, H, W) in [0, 1] of any size.

        Each prediction covers the whole image at its decoder's own resolution. An awkward size is stretched to the
        next multiple that the encoder takes.
        """
        size = [-(-side // self.encoder.multiple) * self.encoder.multiple for side in image.shape[-2:]]
        if size != list(image.shape[-2:]):
            image = F.interpolate(image, size, mode="bilinear")
        features = self.encoder(image)
        return {task: self.decoders[task](features) for task in (self.decoders if tasks is None else tasks)}
