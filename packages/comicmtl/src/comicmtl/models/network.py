"""One shared encoder, and one decoder a task (the paper's section 3.3)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from .._core.errors import InputError
from .._core.weights import Network
from .translator import Translator


class Encoder(Network):
    """Turns RGB (B, 3, H, W) in [0, 1] into a list of (B, C, h, w) maps, finest first.

    Attributes:
        multiple: what H and W must be multiples of.
    """

    multiple: int = 1

    def last_shared_weight(self) -> Tensor:
        """The trained weight at which GradNorm compares the tasks' gradients."""
        raise InputError(
            f"GradNorm needs a trained last layer, which {type(self).__name__} lacks; set gradnorm_every 0"
        )


class Decoder(Network):
    """Turns the encoder's list of maps into one task's prediction, (B, C, h, w), at any whole fraction of the image."""


class MultitaskNetwork(Network):
    """A shared encoder with a decoder for each task.

    Args:
        encoder: the shared part.
        decoders: by task name. The commands look for "segmentation", "depth" and "layout".
        translator: what comics pass through first. It is stored with the network, but left to the caller to apply.
    """

    def __init__(self, encoder: Encoder, decoders: dict[str, Decoder], translator: Translator | None = None) -> None:
        super().__init__()
        self.encoder = encoder
        self.decoders = nn.ModuleDict(decoders)
        self.translator = translator and translator.requires_grad_(False)

    def put_in_front(self, translator: Translator) -> None:
        """Adopt a trained translator, as if it had been a constructor argument."""
        self.translator = translator.requires_grad_(False)
        self.architecture()["args"]["translator"] = translator.architecture()

    def forward(self, image: Tensor, tasks: Iterable[str] | None = None) -> dict[str, Tensor]:
        """Predict the named tasks, or all, for RGB (B, 3, H, W) in [0, 1] of any size.

        Each prediction covers the whole image at its decoder's own resolution. An awkward size is stretched to the
        next multiple that the encoder takes.
        """
        size = [-(-side // self.encoder.multiple) * self.encoder.multiple for side in image.shape[-2:]]
        if size != list(image.shape[-2:]):
            image = F.interpolate(image, size, mode="bilinear")
        return self.decode(self.encoder(image), list(self.decoders if tasks is None else tasks))

    def decode(self, features: list[Tensor], tasks: Sequence[str]) -> dict[str, Tensor]:
        """Predict the named tasks from the encoder's maps."""
        return {task: self.decoders[task](features) for task in tasks}
