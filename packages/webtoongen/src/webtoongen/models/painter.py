"""The default model: a conditional VAE-GAN over a vocabulary of concepts."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .base import Requests, TextToImage, seeded_noise
from .decoder import Decoder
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

    Args:
        encoder: The text encoder's name and pooling.
        styles: The names of the looks.
        text_width: Width of a sentence vector.
        concepts: Size of the vocabulary.
        pictures: How many pictures it was trained on.
        router_sizes: `Router.sizes`.
        code: Width of a concept's learnt code.
        latent: Width of the latent.
        hidden: Width of the decoder's fully connected layers.
        widths: The decoder's channels from 4 px up: five for 64 px, six for 128, seven for 256.
    """

    shown: Tensor
    """``(2, pictures)``: the style and the concept of each training picture."""
    latents: Tensor
    """``(pictures, latent)``: the posterior mean that each last had."""

    def __init__(
        self,
        encoder: Sequence[str],
        styles: Sequence[str],
        text_width: int,
        concepts: int,
        pictures: int,
        router_sizes: Sequence[int],
        code: int,
        latent: int,
        hidden: int,
        widths: Sequence[int],
    ) -> None:
        super().__init__(encoder, styles, 2 ** (len(widths) + 1), text_width)
        self.latent = latent
        self.router = Router(concepts, text_width, router_sizes)
        self.register_buffer("shown", torch.zeros(2, pictures, dtype=torch.int32))
        self.register_buffer("latents", torch.zeros(pictures, latent))
        self.codes = nn.Embedding(concepts, code)
        self.looks = nn.Embedding(len(styles), STYLE_WIDTH)
        nn.init.normal_(self.codes.weight, std=0.3)
        self.prior = nn.Sequential(nn.Linear(text_width, 192), nn.SiLU(), nn.Linear(192, 2 * latent))
        self.decoder = Decoder(code + STYLE_WIDTH + latent, hidden, widths)

    def subject(self, concepts: Tensor, styles: Tensor) -> Tensor:
        """``(n,)`` concepts and styles to ``(n, code + STYLE_WIDTH)``."""
        codes = self.codes(concepts)
        return torch.cat([F.normalize(codes, dim=1) * codes.shape[1] ** 0.5, self.looks(styles)], 1)

    def latent_prior(self, vectors: Tensor) -> Gaussian:
        """p(latent | text), for ``(n, text_width)`` sentence vectors."""
        return Gaussian.of(self.prior(self.router.meaning(vectors) * vectors.shape[1] ** 0.5))

    def forward(self, subjects: Tensor, latents: Tensor) -> Tensor:
        """`subject` and ``(n, latent)`` to ``(n, 3, size, size)``, in about -1..1."""
        return self.decoder(torch.cat([subjects, latents], 1))

    def choose(self, requests: Requests, noise: Tensor) -> Tensor:
        """``(n,)`` concepts. Where several fit about equally well, ``(n, CANDIDATES)`` normal noise picks one."""
        drawn_in = self.shown.new_zeros(len(self.styles), len(self.router.keys), dtype=torch.bool)
        drawn_in[*self.shown] = True
        scores = self.router(requests.texts, requests.vectors).masked_fill(~drawn_in[requests.styles], -torch.inf)
        best, concepts = scores.topk(min(CANDIDATES, scores.shape[1]))
        return concepts.gather(1, (best + TEMPERATURE * noise[:, : best.shape[1]]).argmax(1, keepdim=True))[:, 0]

    def recall(self, requests: Requests, concepts: Tensor, noise: Tensor, variation: float) -> Tensor:
        """``(n, latent)``: of each concept's latents, one that suits the text, picked by ``(n, 1)`` normal noise."""
        prior, chosen = self.latent_prior(requests.vectors), []
        for style, concept, mean, log_spread, lot in zip(requests.styles, concepts, *prior, noise, strict=True):
            own = self.latents[(self.shown[0] == style) & (self.shown[1] == concept)]
            # How much likelier the text makes each than it is anyway.
            evidence = (own**2 - ((own - mean) / log_spread.exp()) ** 2).sum(1) / 2
            shares = (evidence / max(variation, 1e-6)).softmax(0).cumsum(0)
            chosen.append(own[(shares[:-1] < (1 + (lot * bool(variation) / 2**0.5).erf()) / 2).sum()])
        return torch.stack(chosen)

    def draw(self, requests: Requests, variation: float = 1.0) -> Tensor:
        parts = [CANDIDATES, 1, POSE]
        choice, lot, pose = seeded_noise(requests.seeds, sum(parts), requests.vectors.device).split(parts, 1)
        concepts = self.choose(requests, choice * variation)
        subjects, latents = self.subject(concepts, requests.styles), self.recall(requests, concepts, lot, variation)
        return repose(self(subjects, latents).float().clamp(-1, 1), pose, variation).clamp(-1, 1)


class Posterior(nn.Module):
    """q(latent | picture, subject), used in training only."""

    def __init__(self, subject: int, latent: int, hidden: int = 256) -> None:
        super().__init__()
        self.picture, self.subject = nn.Linear(3 * 16 * 16, hidden), nn.Linear(subject, hidden)
        self.head = nn.Sequential(
            nn.LayerNorm(hidden), nn.SiLU(), nn.Linear(hidden, hidden), nn.SiLU(), nn.Linear(hidden, 2 * latent)
        )

    def forward(self, images: Tensor, subjects: Tensor) -> Gaussian:
        small = F.avg_pool2d(images, images.shape[-1] // 16).flatten(1)
        return Gaussian.of(self.head(self.picture(small - 0.5) + self.subject(subjects)))
