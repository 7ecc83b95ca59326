"""Time the paper's network: on a page beside lattice copy, and where a training step goes.

python benchmarks/mangaretarget_network.py page PAGE [--scale 0.5]
python benchmarks/mangaretarget_network.py step small|paper [--steps N]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

import mangaretarget
from comiccore.books import read_image
from mangaretarget.cli import main as command
from mangaretarget.losses import screentone_loss
from mangaretarget.models import Retargeter, ScreenEncoder


class StepTimer(Callback):
    """Prints the mean step, and the shares of waiting for data and of equation 1, forward and backward."""

    def __init__(self) -> None:
        self.rows: list[tuple[float, float, float]] = []
        self.ended = self.began = time.perf_counter()

    def on_train_batch_start(self, *_: Any, **__: Any) -> None:
        self.began = time.perf_counter()

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        stepped = time.perf_counter()
        page, templates = (batch["ideal"] / 255).requires_grad_(), batch["templates"] / 255
        start = time.perf_counter()
        screentone_loss(page, templates, batch["regions"]).backward()
        self.rows.append((stepped - self.began, self.began - self.ended, time.perf_counter() - start))
        self.ended = time.perf_counter()

    def on_train_end(self, *_: Any, **__: Any) -> None:
        step, wait, shift_min = map(statistics.mean, zip(*self.rows[len(self.rows) // 3 :], strict=True))
        print(f"step {step:.3f} s, waiting for data {wait / (step + wait):.1%}, shift-min {shift_min / step:.1%}")


def time_step(config: str, steps: int) -> None:
    quiet = "logger enable_checkpointing enable_progress_bar enable_model_summary"
    options = [f"--trainer.{name}=false" for name in quiet.split()] + ["--data.pool=70"] * (config == "small")
    options += ["--trainer.limit_val_batches=0", f"--trainer.max_steps={steps}"]
    command(["fit", "--config", config, *options, "--trainer.callbacks+=__main__.StepTimer"])


def time_page(path: Path, scale: float) -> None:
    page = read_image(path)
    with tempfile.TemporaryDirectory() as folder:
        Retargeter(ScreenEncoder()).save(paper_size := Path(folder, "paper.safetensors"))  # Untrained, as fast.
        engines: dict[str, dict[str, Any]] = {
            "lattice copy": {},
            "small network": {"engine": "network"},
            "paper-size network": {"engine": "network", "weights": paper_size},
        }
        for name, options in engines.items():
            mangaretarget.resize(page.reduce(4) if options else page, scale, **options)
            start = time.perf_counter()
            mangaretarget.resize(page, scale, **options)
            print(f"{name:20}{time.perf_counter() - start:6.2f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["page", "step"])
    parser.add_argument("subject")
    parser.add_argument("--scale", type=float, default=0.5)
    parser.add_argument("--steps", type=int, default=60)
    given = parser.parse_args()
    if given.what == "page":
        time_page(Path(given.subject), given.scale)
    else:
        time_step(given.subject, given.steps)
