import pytest
import torch
from toylib.networks import Painter
from toylib.training import Data, Gan, Regression


def regression(**data):
    return Regression(Painter(), ema_decay=0.9), Data(**data)


@pytest.mark.parametrize("kill_at", [2, 6, 7], ids=["mid-epoch", "end-of-epoch", "second-epoch"])
def test_a_resumed_run_equals_an_unbroken_one(check_resume, kill_at):
    check_resume(regression, steps=14, kill_at=kill_at)


@pytest.mark.parametrize(
    "settings",
    [
        {"accumulate_grad_batches": 4},
        {"val_check_interval": 2, "num_sanity_val_steps": 2},
        {"limit_train_batches": 4},
        {"precision": "bf16-mixed"},
    ],
    ids=lambda settings: next(iter(settings)),
)
@pytest.mark.parametrize("kill_at", [3, 4])
def test_resume_under_other_trainer_settings(check_resume, settings, kill_at):
    check_resume(regression, steps=8, kill_at=kill_at, **settings)


@pytest.mark.parametrize("accumulate", [1, 4])
def test_a_gan_resumes(check_resume, accumulate):
    check_resume(lambda: (Gan(ema_decay=0.9, accumulate=accumulate, clip_norm=0.1), Data()), steps=8, kill_at=3)


def test_workers_change_nothing(check_resume, fit):
    with_workers = check_resume(lambda: regression(num_workers=2, val_size=0), steps=8, kill_at=3)
    without = fit(regression, steps=8)
    torch.testing.assert_close(
        with_workers.lightning_module.state_dict(), without.lightning_module.state_dict(), rtol=0, atol=0
    )


@pytest.mark.parametrize("first", [4, 6])
def test_a_finished_run_can_be_extended(fit, tmp_path, first):
    def make():
        return Gan(), Data()

    fit(make, steps=first)
    extended = fit(make, steps=14, ckpt_path=tmp_path / "checkpoints/last.ckpt")
    whole = fit(make, steps=14)
    torch.testing.assert_close(
        extended.lightning_module.state_dict(), whole.lightning_module.state_dict(), rtol=0, atol=0
    )
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["last-v1.ckpt", "last.ckpt"]


@pytest.mark.parametrize("kill_at", [4, 6])
def test_a_run_bounded_by_epochs_resumes_to_the_same_length(check_resume, kill_at):
    trainer = check_resume(regression, steps=12, kill_at=kill_at, max_epochs=2)
    assert trainer.lightning_module.batches_seen == 12


def test_the_check_catches_state_that_is_not_saved(check_resume):
    class Forgetful(Regression):
        calls = 0

        def training_step(self, batch, batch_idx):
            self.calls += 1
            return super().training_step(batch, batch_idx) * self.calls

    with pytest.raises(AssertionError, match="resumed run differs"):
        check_resume(lambda: (Forgetful(Painter()), Data()))
