"""The default recipe."""

from collections.abc import Mapping, Sequence
from math import ceil, log2
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR

from .._core.gan_losses import fake_loss, real_loss
from .._core.weights import freeze_pretrained, read_weights
from ..data.batches import Batch
from ..data.vocabulary import build_vocabulary
from ..losses.paired import divergence, edge_loss, magnitude, relative_l1, steady_push
from ..losses.vgg import VGGFeatures
from ..models.base import to_float
from ..models.critic import Critic
from ..models.painter import STYLE_WIDTH, Gaussian, Painter, Posterior
from ..models.transfer import transfer
from ..weights import DEFAULT_WEIGHTS
from .muon import Muon
from .text_to_image import TextToImageModule

LOSS_WEIGHTS = {"l1": 1.0, "edges": 0.5, "perceptual": 0.5, "adversarial": 0.25, "latent": 0.003, "prior": 0.01}


class Drawn(NamedTuple):
    image: Tensor
    real: Tensor
    maps: list[Tensor]
    """The pictures that get a closer look, and then their VGG features. Empty in the first phase."""
    real_maps: list[Tensor]
    posterior: Gaussian


class PainterModule(TextToImageModule):
    """Trains a `Painter` in three phases, by the share of the run that has passed.

    Pixel losses come first, as they cost least and lay the pictures out. VGG features then add detail, and last a
    critic on those features sharpens what the decoder has no room to get exactly right.

    Given `weights`, the model takes its `code`, `latent`, `hidden` and `widths` from them.

    Args:
        data: The prepared dataset; the command line takes it from `--data.path`.
        max_concepts: Past this many, concepts with like captions share a code.
        code: Width of a concept's code.
        latent: Width of the latent.
        hidden: Width of the decoder's fully connected layers.
        widths: The decoder's channels from 4 px up. As many are used as the dataset's size needs.
        critic_width: Channels in the critic's heads.
        vgg: A timm VGG on the hub, or its .safetensors file.
        vgg_stages: Which of its first four stages are compared.
        detailed: The share of each batch that VGG and the critic see. They cost five times the decoder.
        perceptual_from: The share of the run at which VGG features start to count.
        adversarial_from: The share at which the critic starts.
        muon: Step the decoder's matrices with Muon; false takes Adam.
        warmup_steps: Steps over which the learning rate rises.
    """

    shipped_weights = DEFAULT_WEIGHTS
    generator: Painter

    def __init__(
        self,
        data: Path,
        max_concepts: int = 8192,
        code: int = 256,
        latent: int = 8,
        hidden: int = 896,
        widths: Sequence[int] = (320, 192, 128, 64, 32, 16, 16),
        critic_width: int = 128,
        vgg: str = "timm/vgg16.tv_in1k",
        vgg_stages: Sequence[int] = (2, 3, 4),
        detailed: float = 1.0,
        perceptual_from: float = 0.1,
        adversarial_from: float = 0.65,
        muon: bool = True,
        warmup_steps: int = 100,
        **kwargs: Any,
    ) -> None:
        super().__init__(data, **kwargs)
        store, self.loss_weights = self.store, LOSS_WEIGHTS | self.loss_weights
        self.perceptual_from, self.adversarial_from = min(perceptual_from, adversarial_from), adversarial_from
        self.muon, self.warmup_steps, self.detailed = muon, warmup_steps, detailed
        shown, router = build_vocabulary(store, max_concepts)
        counts = (store.width, len(router.keys), shown.shape[1], router.sizes)
        if self.initial_weights is not None and (given := self._stored_arguments()):
            code, latent, hidden = given["code"], given["latent"], given["hidden"]
            widths = [*given["widths"], *widths[len(given["widths"]) :]]
        sizes = (code, latent, hidden, widths[: int(log2(store.size)) - 1])
        self.generator = Painter(list(store.encoder), store.styles, *counts, *sizes)
        self.generator.router, self.generator.shown = router, shown
        self.posterior = Posterior(code + STYLE_WIDTH, latent)
        self.vgg = freeze_pretrained(VGGFeatures(vgg, vgg_stages))
        self.discriminator = Critic([3, *self.vgg.widths], [3, *(4 - stage for stage in self.vgg.wanted)], critic_width)

    def _stored_arguments(self) -> dict[str, Any] | None:
        architecture = read_weights(self.weights_file()).architecture
        return architecture["args"] if architecture["network"] == Painter.__name__ else None

    def configure_model(self) -> None:
        if self.initial_weights is not None and (self._trainer is None or self.trainer.state.fn == "fit"):
            path, self.initial_weights = (
                self.weights_file(),
                None,
            )  # they may come from another dataset, with other concepts and styles
            transfer(Painter.load(path), self.generator, str(path))
        super().configure_model()

    def generate(self, batch: Batch) -> Drawn:
        real, painter = to_float(batch.pixels), self.generator
        subjects = painter.subject(painter.shown[1, batch.pictures], batch.styles)
        posterior = self.posterior(real, subjects.detach())
        painter.latents[batch.pictures] = posterior.mean.detach()
        image = painter(subjects, posterior.sample(torch.randn_like(posterior.mean))).float()
        if self.progress < self.perceptual_from:
            return Drawn(image, real, [], [], posterior)
        some, some_real = (pictures[: ceil(self.detailed * len(real))] for pictures in (image, real))
        return Drawn(image, real, [some, *self.vgg(some)], [some_real, *self.vgg(some_real)], posterior)

    def discriminator_losses(self, batch: Batch, generated: Drawn) -> Mapping[str, Tensor]:
        if self.progress < self.adversarial_from:
            return {}
        real, fake = (torch.cat(self.discriminator(maps), 1) for maps in (generated.real_maps, generated.maps))
        return {"real": real_loss(real), "fake": fake_loss(fake)}

    def generator_losses(self, batch: Batch, generated: Drawn) -> Mapping[str, Tensor]:
        image, real, posterior = generated.image, generated.real, generated.posterior
        features, real_features = generated.maps[1:], generated.real_maps[1:]
        settled = Gaussian(posterior.mean.detach(), posterior.log_spread.detach())
        terms = {
            "l1": F.l1_loss(image, real),
            "edges": edge_loss(image, real),
            # Free at first: charged from the start, the latent is given up before the decoder has learnt to use it.
            "latent": divergence(posterior) * min(1.0, 0.05 + self.progress / 0.15),
            # The prior only follows the posterior. Could it pull, the latent would come to repeat what the text
            # says, and a new wording would spoil the picture.
            "prior": divergence(settled, self.generator.latent_prior(batch.vectors)),
        }
        if features:
            sizes = [magnitude(maps) for maps in real_features]
            terms["perceptual"] = relative_l1(features, real_features, sizes)
            if self.progress >= self.adversarial_from:
                leaves = [maps.detach().requires_grad_() for maps in generated.maps]
                doubt = F.softplus(-torch.cat(self.discriminator(leaves), 1).float()).sum()
                gradients = torch.autograd.grad(doubt, leaves)
                terms["adversarial"] = steady_push(generated.maps, gradients, [image.new_ones(()), *sizes])
        return terms

    def configure_optimizers(self) -> Any:
        painter = self.generator
        matrices = [p for p in painter.decoder.parameters() if p.ndim > 1 and min(p.shape[:2]) > 3]
        apart = {id(p) for p in [*matrices, painter.codes.weight]}
        rest = [p for p in [*painter.parameters(), *self.posterior.parameters()] if id(p) not in apart]
        groups: list[dict[str, Any]] = [
            {"params": matrices, "orthogonal": self.muon, "weight_decay": 0.05},
            {"params": [painter.codes.weight], "lr": 10 * self.lr},  # each code is in few batches
            {"params": rest},
        ]
        drawing = Muon(groups, self.lr, self.betas)
        judging = torch.optim.Adam(self.discriminator.parameters(), self.discriminator_lr, (0.5, 0.99), fused=True)

        def factor(step: int) -> float:
            return min(1.0, (step + 1) / max(1, self.warmup_steps)) * min(1.0, 0.02 + (1 - self.progress) / 0.7)

        return [drawing, judging], [{"scheduler": LambdaLR(drawing, factor), "interval": "step"}]
