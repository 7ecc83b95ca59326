"""The default model: a conditional VAE-GAN over a vocabulary of concepts."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .base import Requests, TextToImage, seeded_noise
from .decoder import Decoder
from .layouts import CELL, CHANNELS
from .pose import POSE, repose
from .router import Router

STYLE_WIDTH = 32
CANDIDATES = 4
TEMPERATURE = 0.012


class Gaussian(NamedTuple):
    mean: Tensor
    log_spread: Tensor

    @classmethod
    def of(cls, both: Tensor) -> "Gaussian":
        mean, log_spread = both.float().chunk(2, 1)
        return cls(mean, log_spread.clamp(-5, 1))

    def sample(self, noise: Tensor) -> Tensor:
        return self.mean + self.log_spread.exp() * noise


class Painter(TextToImage):
    """Draws p(picture | text, style) as p(concept | text) p(latent | text) p(picture | concept, latent, style).

    A decoder that reads the sentence vector directly blurs wherever a wording falls between two that it was trained
    on. Here the text first chooses one concept, so the decoder only ever meets inputs that it has practised. The
    latent holds what pictures of one concept differ in, such as skin tone. For the same reason it is one that training
    met with this concept: the text weighs them, and the seed draws one.

    A concept in one style is a *kind*, and has a learnt layout. With what lies where held there, the decoder has only
    to learn how things look, which all pictures teach it at once.

    Args:
        encoder: The text encoder's name and pooling.
        styles: The names of the looks.
        size: The side of a picture.
        text_width: Width of a sentence vector.
        concepts: Size of the vocabulary.
        kinds: How many pairs of a concept and a style there are.
        pictures: How many pictures it was trained on.
        router_sizes: `Router.sizes`.
        latent: Width of the latent.
        hidden: Width of the decoder's steering vector.
        widths: The decoder's channels at its four scales, from the coarsest.
    """

    shown: Tensor
    """``(3, pictures)``: the style, the concept and the kind of each training picture."""
    latents: Tensor
    """``(pictures, latent)``: the posterior mean that each last had."""

    def __init__(
        self,
        encoder: Sequence[str],
        styles: Sequence[str],
        size: int,
        text_width: int,
        concepts: int,
        kinds: int,
        pictures: int,
        router_sizes: Sequence[int],
        latent: int,
        hidden: int,
        widths: Sequence[int],
    ) -> None:
        super().__init__(encoder, styles, size, text_width)
        self.latent = latent
        self.router = Router(concepts, text_width, router_sizes)
        self.register_buffer("shown", torch.zeros(3, pictures, dtype=torch.int32))
        self.register_buffer("latents", torch.zeros(pictures, latent))
        self.layouts = nn.Parameter(torch.zeros(kinds, (size // CELL) ** 2 * CHANNELS))
        self.looks = nn.Embedding(len(styles), STYLE_WIDTH)
        self.prior = nn.Sequential(nn.Linear(text_width, 192), nn.SiLU(), nn.Linear(192, 2 * latent))
        self.decoder = Decoder(STYLE_WIDTH + latent, hidden, widths)

    def layout(self, kinds: Tensor) -> Tensor:
        """``(n,)`` to ``(n, CHANNELS, size / 8, size / 8)``."""
        return F.embedding(kinds, self.layouts).unflatten(1, (self.size // CELL, -1, CHANNELS)).permute(0, 3, 1, 2)

    def latent_prior(self, vectors: Tensor) -> Gaussian:
        """p(latent | text), for ``(n, text_width)`` sentence vectors."""
        return Gaussian.of(self.prior(self.router.meaning(vectors) * vectors.shape[1] ** 0.5))

    def forward(self, layouts: Tensor, styles: Tensor, latents: Tensor) -> Tensor:
        """`layout`, ``(n,)`` styles and ``(n, latent)`` to ``(n, 3, size, size)``, in about -1..1."""
        return self.decoder(layouts, torch.cat([self.looks(styles), latents], 1))

    def choose(self, requests: Requests, noise: Tensor) -> Tensor:
        """``(n,)`` concepts. Where several fit about equally well, ``(n, CANDIDATES)`` normal noise picks one."""
        drawn_in = self.shown.new_zeros(len(self.styles), len(self.router.keys), dtype=torch.bool)
        drawn_in[*self.shown[:2]] = True
        scores = self.router(requests.texts, requests.vectors).masked_fill(~drawn_in[requests.styles], -torch.inf)
        best, concepts = scores.topk(min(CANDIDATES, scores.shape[1]))
        return concepts.gather(1, (best + TEMPERATURE * noise[:, : best.shape[1]]).argmax(1, keepdim=True))[:, 0]

    def recall(self, requests: Requests, concepts: Tensor, noise: Tensor, variation: float) -> Tensor:
        """``(n,)`` rows of `latents`: of each concept's, one that suits the text, picked by ``(n, 1)`` normal noise."""
        prior, chosen = self.latent_prior(requests.vectors), []
        for style, concept, mean, log_spread, lot in zip(requests.styles, concepts, *prior, noise, strict=True):
            rows = ((self.shown[0] == style) & (self.shown[1] == concept)).nonzero()[:, 0]
            own = self.latents[rows]
            # How much likelier the text makes each than it is anyway.
            evidence = (own**2 - ((own - mean) / log_spread.exp()) ** 2).sum(1) / 2
            shares = (evidence / max(variation, 1e-6)).softmax(0).cumsum(0)
            chosen.append(rows[(shares[:-1] < (1 + (lot * bool(variation) / 2**0.5).erf()) / 2).sum()])
        return torch.stack(chosen)

    def draw(self, requests: Requests, variation: float = 1.0) -> Tensor:
        parts = [CANDIDATES, 1, POSE]
        # The text goes into the seed, or every panel of a strip would lean the same way.
        seeds = [seed ^ zlib.crc32(text.encode()) for seed, text in zip(requests.seeds, requests.texts, strict=True)]
        choice, lot, pose = seeded_noise(seeds, sum(parts), requests.vectors.device).split(parts, 1)
        rows = self.recall(requests, self.choose(requests, choice * variation), lot, variation)
        images = self(self.layout(self.shown[2, rows]), requests.styles, self.latents[rows])
        return repose(images.float().clamp(-1, 1), pose, variation).clamp(-1, 1)


class Posterior(nn.Module):
    """q(latent | picture, kind), from how the picture differs from its kind's mean. It is used in training only."""

    def __init__(self, latent: int, hidden: int = 64) -> None:
        super().__init__()
        self.cells = nn.Sequential(nn.Conv2d(2 * 3 + 2, hidden, 1), nn.SiLU(), nn.Conv2d(hidden, hidden, 1))
        self.head = nn.Sequential(nn.Linear(hidden, hidden), nn.SiLU(), nn.Linear(hidden, 2 * latent))

    def forward(self, images: Tensor, means: Tensor) -> Gaussian:
        """``(n, 3, size, size)`` pictures and ``(n, 3, 16, 16)`` means of their kinds, in -1..1."""
        change = F.adaptive_avg_pool2d(images, 16) - means
        places = F.affine_grid(torch.eye(2, 3, device=images.device)[None], [1, 1, 16, 16], False).permute(0, 3, 1, 2)
        features = self.cells(torch.cat([3 * change, means, places.expand(len(means), -1, -1, -1)], 1))
        # Cells count by how much they differ, so a small face tells its skin tone as clearly as a large one.
        weights = change.square().sum(1, keepdim=True)
        return Gaussian.of(self.head((features * weights).sum((2, 3)) / (weights.sum((2, 3)) + 0.05)))
