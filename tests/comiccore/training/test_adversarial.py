import copy

import pytest
import torch
from lightning.pytorch import Callback, seed_everything
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins import MixedPrecision
from toylib.training import Data, Gan

from comiccore import gan_losses
from comiccore.training import TrainingLoader


class PlainGan(Gan):
    """With SGD, whose steps show the gradients' size as Adam's do not."""

    fused = False

    def configure_optimizers(self):
        optimizers = [
            torch.optim.SGD(n.parameters(), 0.1, fused=self.fused) for n in (self.generator, self.discriminator)
        ]
        return optimizers, [torch.optim.lr_scheduler.ExponentialLR(optimizers[0], 0.5)]


def test_max_steps_counts_batches_and_checkpoints_are_saved(fit, tmp_path):
    every_other = ModelCheckpoint(tmp_path / "kept", "{step}", every_n_train_steps=2, save_top_k=-1)
    trainer = fit(lambda: (Gan(), Data()), steps=7, callbacks=[every_other])
    assert trainer.global_step == trainer.lightning_module.batches_seen == 7
    assert sorted(path.stem for path in (tmp_path / "kept").iterdir()) == ["step=2", "step=4", "step=6"]
    assert torch.load(tmp_path / "checkpoints/last.ckpt", weights_only=True)["global_step"] == 7


@pytest.mark.parametrize("accumulate", [1, 2])
def test_the_step_equals_a_plain_loop(fit, accumulate):
    def make():
        settings = {"accumulate": accumulate, "clip_norm": 0.7, "ema_decay": 0.2, "loss_weights": {"l1": 3}}
        return PlainGan(noisy=False, **settings), Data()

    trained = fit(make, steps=3).lightning_module

    seed_everything(0)
    gan, data = make()
    data.setup("fit")
    batches, average = iter(TrainingLoader(data.train_set, 2)), copy.deepcopy(gan.generator)
    (for_generator, for_discriminator), (schedule,) = gan.configure_optimizers()

    def descend(loss, network, optimizer, due):
        (loss / accumulate).backward(inputs=[p for p in network.parameters() if p.requires_grad])
        if due:
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.7)
            optimizer.step()
            optimizer.zero_grad()

    for step in range(1, 4):
        for part in range(1, accumulate + 1):
            batch = next(batches)
            terms = gan.discriminator_losses(batch, gan.generate(batch))
            descend(terms["real"] + terms["fake"], gan.discriminator, for_discriminator, part == accumulate)
            terms = gan.generator_losses(batch, gan.generate(batch))
            descend(terms["adversarial"] + 3 * terms["l1"], gan.generator, for_generator, part == accumulate)
        schedule.step()
        decay = min(0.2, step / (9 + step))
        for kept, live in zip(average.parameters(), gan.generator.parameters(), strict=True):
            kept.data = decay * kept.data + (1 - decay) * live.data
    gan.ema = average
    torch.testing.assert_close(trained.state_dict(), gan.state_dict())


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize(("precision", "fused"), [("16-mixed", False), ("16-mixed", True), ("bf16-mixed", True)])
@pytest.mark.parametrize("clip_norm", [None, 0.3])
def test_sixteen_bits_follow_fp32(fit, device, precision, fused, clip_norm):
    def make():
        gan = PlainGan(noisy=False, warmup=1, accumulate=2, clip_norm=clip_norm)
        gan.fused = fused
        return gan, Data()

    class Dtypes(Callback):
        def on_train_start(self, trainer, module):
            module.generator.register_forward_hook(lambda _, __, output: seen.add(output.dtype))

    seen = set()
    # The scale changes at every optimiser step, so also between the discriminator's and the generator's.
    scaler = torch.amp.GradScaler(device, init_scale=16, growth_interval=1) if precision == "16-mixed" else None
    plugins = [MixedPrecision(precision, device, scaler)]
    mixed = fit(make, steps=3, accelerator=device, precision=None, plugins=plugins, callbacks=[Dtypes()])
    exact = fit(make, steps=3)
    assert seen == {torch.float16 if scaler else torch.bfloat16}
    states = (trainer.lightning_module.state_dict() for trainer in (mixed, exact))
    torch.testing.assert_close(*states, rtol=0, atol=1e-3 if scaler else 2e-2)


@pytest.mark.cuda
def test_a_gan_resumes_under_nccl_with_the_hardwares_precision(check_resume):
    settings = {"accelerator": "cuda", "precision": None, "strategy": "ddp", "benchmark": False}
    trainer = check_resume(lambda: (Gan(ema_decay=0.9), Data(num_workers=0)), steps=8, kill_at=3, **settings)
    assert (trainer.precision, torch.distributed.get_backend()) in [("bf16-mixed", "nccl"), ("16-mixed", "nccl")]


def test_gan_losses_on_extreme_half_precision_logits():
    logits = torch.tensor([-300.0, 0.0, 300.0], dtype=torch.float16)
    log2 = torch.tensor(2.0).log().item()
    expected = {"bce": [300 + log2] * 3, "hinge": [302, 302, 0], "least_squares": [180003, 180000, 180003]}
    for kind, sums in expected.items():
        losses = [
            loss(logits, kind) for loss in (gan_losses.real_loss, gan_losses.fake_loss, gan_losses.generator_loss)
        ]
        assert [3 * loss.item() for loss in losses] == pytest.approx(sums)
    assert gan_losses.real_loss(logits[2:], label=0.9).item() == pytest.approx(30)
    assert gan_losses.real_loss(logits[2:], "hinge") == gan_losses.fake_loss(logits[:1], "hinge") == 0
