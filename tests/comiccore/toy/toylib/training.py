import random

import numpy as np
import torch
from torch.nn import functional as F

from comiccore import gan_losses
from comiccore.training import AdversarialModule, DataModule, TrainingModule

from .networks import Critic, Painter


class Pictures:
    """Augmented from all three global generators."""

    def __init__(self, size):
        self.size = size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return {"index": index, "picture": torch.rand(1, 4, 4) * random.random() + np.random.rand() + index / 10}


class Data(DataModule):
    def __init__(self, size: int = 12, val_size: int = 5, batch_size: int = 2, **kwargs):
        super().__init__(batch_size=batch_size, **kwargs)
        self.size, self.val_size = size, val_size

    def setup(self, stage):
        self.train_set = Pictures(self.size)
        self.val_set = self.test_set = self.predict_set = Pictures(self.val_size)


class Regression(TrainingModule):
    def __init__(self, network: Painter, diverge_at: int | None = None, **kwargs):
        super().__init__(**kwargs)
        self.network, self.diverge_at = network, diverge_at

    def training_step(self, batch, batch_idx):
        picture = batch["picture"]
        result = self.network(picture + 0.1 * torch.randn(picture.shape, device=self.device))
        terms = {"l1": F.l1_loss(result, picture), "l2": F.mse_loss(result, picture)}
        if self.global_step == self.diverge_at and self.global_rank == self.trainer.world_size - 1:
            terms["l2"] = terms["l2"] * torch.nan
        return self.total_loss(terms, {"l2": 0.5})

    def validation_step(self, batch, batch_idx):
        error = F.l1_loss(self.averaged(batch["picture"]), batch["picture"])
        self.log_terms({"l1": error, "index": batch["index"].float().mean()}, len(batch["index"]))

    test_step = validation_step

    def predict_step(self, batch, batch_idx):
        return self.averaged(batch["picture"])

    def sample_pictures(self, batch):
        return {"result": self.averaged(batch["picture"])}

    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.network.parameters(), 1e-2)
        return {"optimizer": optimizer, "lr_scheduler": self.warmup_cosine(optimizer, warmup_steps=2)}


class Gan(AdversarialModule):
    def __init__(self, noisy: bool = True, warmup: int = 0, **kwargs):
        super().__init__(**kwargs)
        self.generator, self.discriminator, self.warmup = Painter(noisy=noisy), Critic(), warmup

    def generate(self, batch):
        return self.generator(batch["picture"].flip(-1))

    def discriminator_losses(self, batch, generated):
        if self.global_step < self.warmup:
            return {}
        real, fake = self.discriminator(batch["picture"]), self.discriminator(generated)
        return {"real": gan_losses.real_loss(real, label=0.9), "fake": gan_losses.fake_loss(fake)}

    def generator_losses(self, batch, generated):
        fooled = gan_losses.generator_loss(self.discriminator(generated))
        return {"adversarial": fooled, "l1": F.l1_loss(generated, batch["picture"])}

    def sample_pictures(self, batch):
        return {"fake": self.averaged(batch["picture"])}
