import math

import pytest
import torch
from lightning.pytorch import Callback
from toylib.networks import Painter
from toylib.training import Data, Gan, Regression

from comiccore.training import LastCheckpoint, NonFiniteLoss


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_a_non_finite_loss_stops_names_the_term_and_keeps_the_last_good_checkpoint(fit, tmp_path, device):
    def make():
        return Regression(Painter(), diverge_at=3), Data(num_workers=0)

    with pytest.raises(NonFiniteLoss, match=r"'l2' is nan at step 3; the last good checkpoint is .*last\.ckpt"):
        fit(make, steps=9, callbacks=[LastCheckpoint(every_steps=2)], accelerator=device)
    (kept,) = (tmp_path / "checkpoints").iterdir()
    painter = Painter.load(kept)
    assert painter.notes["steps"] == 2
    assert all(parameter.isfinite().all() for parameter in painter.parameters())


def test_weights_spoilt_by_a_gradient_are_not_saved(fit, tmp_path):
    class Spoilt(Regression):
        def on_after_backward(self):
            if self.global_step == 1:
                self.network.body[0].bias.grad.fill_(torch.nan)

    with pytest.raises(NonFiniteLoss, match=r"the weight 'network\.body\.0\.bias' is not finite at step 2"):
        fit(lambda: (Spoilt(Painter()), Data()), callbacks=[LastCheckpoint(every_steps=1)])
    assert Painter.load(tmp_path / "checkpoints/last.ckpt").notes["steps"] == 1


def test_a_failed_save_leaves_the_previous_checkpoint(fit, tmp_path, monkeypatch):
    def full_disk(checkpoint, path, storage_options=None):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    class FillDisk(Callback):
        def on_train_batch_start(self, trainer, *_):
            if trainer.global_step == 2:
                monkeypatch.setattr(trainer.strategy, "save_checkpoint", full_disk)

    with pytest.raises(OSError, match="No space"):
        fit(lambda: (Gan(), Data()), callbacks=[FillDisk(), LastCheckpoint(every_minutes=0)])
    (kept,) = (tmp_path / "checkpoints").iterdir()
    assert Painter.load(kept).notes["steps"] == 2


class Rates(Callback):
    def __init__(self):
        self.seen = []

    def on_train_batch_start(self, trainer, *_):
        self.seen.append(trainer.optimizers[0].param_groups[0]["lr"] / 1e-2)


@pytest.mark.parametrize("limit", [{"steps": 12}, {"steps": -1, "max_epochs": 2}])
def test_the_schedule_follows_steps_or_epochs(fit, limit):
    fit(lambda: (Regression(Painter()), Data()), callbacks=[rates := Rates()], **limit)
    assert rates.seen == pytest.approx([0.5] + [(1 + math.cos(math.pi * step / 12)) / 2 for step in range(11)])


def test_the_schedule_follows_the_clock(fit, monkeypatch):
    rates = Rates()
    monkeypatch.setattr("lightning.pytorch.callbacks.Timer.time_elapsed", lambda *_, **__: 10.0 * len(rates.seen))
    fit(lambda: (Regression(Painter()), Data()), steps=-1, max_time={"seconds": 100}, callbacks=[rates])
    assert len(rates.seen) == 10
    assert rates.seen[1:] == sorted(rates.seen[1:], reverse=True)
    assert rates.seen[-1] < 0.1


def test_a_checkpoint_loads_into_a_module_and_the_average_shares_frozen_parts(fit, tmp_path):
    trained = fit(lambda: (Gan(ema_decay=0.9), Data())).lightning_module
    loaded = Gan.load_from_checkpoint(tmp_path / "checkpoints/last.ckpt", ema_decay=0.9)
    torch.testing.assert_close(loaded.state_dict(), trained.state_dict(), rtol=0, atol=0)
    assert loaded.averaged.hub is loaded.generator.hub
    assert not loaded.train().averaged.training


def test_a_network_and_a_callback_from_another_library(fit, tmp_path, twin):
    other = twin("training")

    class Foreign(other.TrainingModule):
        def __init__(self):
            super().__init__(weights=tmp_path / "start.safetensors", ema_decay=0.9)
            self.network = Painter()

        def training_step(self, batch, batch_idx):
            return self.total_loss({"size": self.network(batch["picture"]).abs().mean()})

        def configure_optimizers(self):
            return torch.optim.SGD(self.network.parameters(), 0.1)

    Painter().save(tmp_path / "start.safetensors")
    trainer = fit(lambda: (Foreign(), Data()), callbacks=[other.LastCheckpoint()])
    module = trainer.lightning_module
    assert len(trainer.checkpoint_callbacks) == 1
    assert module.averaged.hub is module.network.hub
    exported = Painter.load(tmp_path / "checkpoints/last.ckpt")
    torch.testing.assert_close(exported.state_dict(), module.averaged.state_dict())
