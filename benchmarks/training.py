"""Time a GAN's training step beside a plain loop and Lightning's stock way of alternating two optimisers.

python benchmarks/training.py                # one process
python benchmarks/training.py --devices 2    # DDP on the CPU, beside `ddp_find_unused_parameters_true`
"""

import argparse
import logging
import statistics
import time
import warnings
from itertools import pairwise
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor, nn

from comiccore.gan_losses import fake_loss, generator_loss, real_loss
from comiccore.training import AdversarialModule, make_trainer

STEPS = 80


def network(width: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(3, width, 3), nn.ReLU(), nn.Conv2d(width, width, 3, padding=2), nn.ReLU(), nn.Conv2d(width, 3, 1)
    )


class Ours(AdversarialModule):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.generator, self.discriminator = network(width), network(width)

    def generate(self, batch: Tensor) -> Tensor:
        return self.generator(batch)

    def discriminator_losses(self, batch: Tensor, generated: Tensor) -> dict[str, Tensor]:
        return {"real": real_loss(self.discriminator(batch)), "fake": fake_loss(self.discriminator(generated))}

    def generator_losses(self, batch: Tensor, generated: Tensor) -> dict[str, Tensor]:
        return {"adversarial": generator_loss(self.discriminator(generated))}


class Stock(LightningModule):
    """Manual optimisation with `toggle_optimizer`, which needs a pass of the generator for each optimiser."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.generator, self.discriminator, self.automatic_optimization = network(width), network(width), False

    def configure_optimizers(self) -> Any:
        return [torch.optim.Adam(part.parameters(), 2e-4) for part in (self.discriminator, self.generator)]

    def loss(self, batch: Tensor, turn: int) -> Tensor:
        judged = self.discriminator(self.generator(batch))
        return generator_loss(judged) if turn else real_loss(self.discriminator(batch)) + fake_loss(judged)

    def training_step(self, batch: Tensor) -> None:
        for turn, optimizer in enumerate(self.optimizers()):  # type: ignore[arg-type]
            with self.toggled_optimizer(optimizer):
                self.manual_backward(loss := self.loss(batch, turn))
                optimizer.step()
                optimizer.zero_grad()
            self.log(f"loss{turn}", loss)


class Clock(Callback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_train_batch_end(self, *_: Any) -> None:
        self.times.append(time.perf_counter())

    def milliseconds(self) -> float:
        return 1000 * statistics.median(b - a for a, b in pairwise(self.times))


def plain_loop(width: int, batch: Tensor) -> float:
    """The step of `Ours` in fp32, with no Lightning, logging or guard."""
    gan, clock = Ours(width), Clock()
    for_generator, for_discriminator = gan.configure_optimizers()
    for _ in range(STEPS):
        generated = gan.generate(batch)
        torch.autograd.backward(list(gan.discriminator_losses(batch, generated.detach()).values()))
        for_discriminator.step()
        gan.generator_losses(batch, generated)["adversarial"].backward(inputs=list(gan.generator.parameters()))
        for_generator.step()
        gan.zero_grad()
        clock.on_train_batch_end()
    return clock.milliseconds()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--devices", type=int, default=1)
    devices = parser.parse_args().devices
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    settings: dict[str, Any] = {"accelerator": "cpu", "devices": devices, "max_epochs": 1, "logger": False}
    settings |= dict.fromkeys(["enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    stock = "auto" if devices == 1 else "ddp_find_unused_parameters_true"
    rows = ["| width | ours, ms | ours in fp32 | stock Lightning, fp32 | plain loop, fp32 |", "| --- " * 5 + "|"]
    for width in (4, 128):
        batch, clocks = torch.rand(4, 3, 16, 16), [Clock(), Clock(), Clock()]
        make_trainer(**settings, callbacks=clocks[0]).fit(Ours(width), iter([batch] * STEPS))
        make_trainer(**settings, callbacks=clocks[1], precision="32-true").fit(Ours(width), iter([batch] * STEPS))
        (trainer := Trainer(**settings, callbacks=clocks[2], strategy=stock)).fit(Stock(width), iter([batch] * STEPS))
        figures = [f"{clock.milliseconds():.2f}" for clock in clocks]
        rows.append(
            f"| {width} | {' | '.join(figures)} | {f'{plain_loop(width, batch):.2f}' if devices == 1 else ''} |"
        )
    trainer.print(*rows, sep="\n")


if __name__ == "__main__":
    main()
