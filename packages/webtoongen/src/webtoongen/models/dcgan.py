"""The paper's text-conditioned DCGAN (section 3.2, figure 3)."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import log2

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .._core.weights import Network
from .base import Requests, TextToImage, seeded_noise
from .layers import Doubling, Dropout, Halving


class Condition(nn.Module):
    """Projects the sentence vector. The paper gives no width; 128 is customary.

    Departure: the paper trains one model a style. With several styles in the data, a one-hot style is appended.
    """

    def __init__(self, text_width: int, width: int, styles: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Linear(text_width, width, bias=False), nn.BatchNorm1d(width), nn.LeakyReLU(0.2))
        self.styles = styles
        self.width = width + (styles if styles > 1 else 0)

    def forward(self, vectors: Tensor, styles: Tensor) -> Tensor:
        text = self.project(vectors)
        return torch.cat([text, F.one_hot(styles, self.styles).to(text.dtype)], 1) if self.styles > 1 else text


class DCGANGenerator(TextToImage):
    """Blocks of transposed convolution, dropout, batch norm and ReLU that each double the side: six for 64 px.

    The last block has tanh in place of dropout, norm and ReLU, as in any DCGAN, so that it can give a picture.
    """

    def __init__(
        self,
        encoder: Sequence[str],
        styles: Sequence[str],
        size: int = 64,
        text_width: int = 768,
        noise: int = 100,
        projection: int = 128,
        width: int = 64,
        dropout: float = 0.1,
    ) -> None:
        super().__init__(encoder, styles, size, text_width)
        self.noise = noise
        self.condition = Condition(text_width, projection, len(styles))
        widths = [noise + self.condition.width, *reversed(_widths(size, width)[:-1])]
        blocks = [
            nn.Sequential(
                Doubling(before, after, first=not index),
                Dropout(dropout),
                nn.BatchNorm2d(after),
                nn.ReLU(inplace=True),
            )
            for index, (before, after) in enumerate(pairwise(widths))
        ]
        self.blocks = nn.Sequential(*blocks, nn.Sequential(nn.ConvTranspose2d(width, 3, 4, 2, 1), nn.Tanh()))
        self.apply(_initialise)

    def forward(self, noise: Tensor, vectors: Tensor, styles: Tensor) -> Tensor:
        """G(z, φ(t)): ``(n, noise)``, ``(n, text_width)`` and ``(n,)`` to ``(n, 3, size, size)`` in -1..1."""
        return self.blocks(torch.cat([noise, self.condition(vectors, styles)], 1)[:, :, None, None])

    def draw(self, requests: Requests, variation: float = 1.0) -> Tensor:
        noise = seeded_noise(requests.seeds, self.noise, requests.vectors.device)
        return self(noise * variation, requests.vectors, requests.styles)


class DCGANDiscriminator(Network):
    """Blocks of convolution, batch norm and leaky ReLU that each halve the side, and then the text.

    It gives logits; the paper's sigmoid is in the loss, where it is safe in 16 bits.

    Departure: as in the original DCGAN, the outermost blocks have no batch norm. With it the discriminator is blind to
    a batch's colour and contrast, and the generator collapses into one grey texture.
    """

    def __init__(
        self, styles: int = 1, size: int = 64, text_width: int = 768, projection: int = 128, width: int = 64
    ) -> None:
        super().__init__()
        widths = [3, *_widths(size, width)]
        blocks = [
            nn.Sequential(
                Halving(before, after, last=index == len(widths) - 2),
                nn.BatchNorm2d(after) if 0 < index < len(widths) - 2 else nn.Identity(),
                nn.LeakyReLU(0.2, inplace=True),
            )
            for index, (before, after) in enumerate(pairwise(widths))
        ]
        self.blocks = nn.Sequential(*blocks)
        self.condition = Condition(text_width, projection, styles)
        top = widths[-1]
        self.head = nn.Sequential(nn.Linear(top + self.condition.width, top), nn.LeakyReLU(0.2), nn.Linear(top, 1))
        self.blocks.apply(_initialise)

    def features(self, images: Tensor) -> list[Tensor]:
        """Each block's output for ``(n, 3, size, size)`` in -1..1. They do not depend on the text."""
        return list(accumulate(self.blocks, lambda features, block: block(features), initial=images))[1:]

    def judge(self, features: Sequence[Tensor], vectors: Tensor, styles: Tensor) -> Tensor:
        """``(n,)`` logits that the picture is real and the text is its own."""
        return self.head(torch.cat([features[-1].flatten(1), self.condition(vectors, styles)], 1))[:, 0]

    def forward(self, images: Tensor, vectors: Tensor, styles: Tensor) -> Tensor:
        """D(x, φ(t)), before the sigmoid."""
        return self.judge(self.features(images), vectors, styles)


def _widths(size: int, width: int) -> list[int]:
    return [width * min(2**block, 8) for block in range(int(log2(size)))]


def _initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(module.weight, std=0.02)
