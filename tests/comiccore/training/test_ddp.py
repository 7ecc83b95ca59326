import pytest
import torch
from torch import distributed
from toylib.networks import Painter
from toylib.training import Data, Gan, Regression

from comiccore.errors import InputError
from comiccore.training import LastCheckpoint, NonFiniteLoss
from comiccore.training.strategy import average_gradients


def test_one_optimiser_with_uneven_validation_shards(check_ddp):
    _, metrics = check_ddp(lambda: (Regression(Painter(), ema_decay=0.9), Data(val_size=5)), steps=5)
    assert metrics["val/index"] == pytest.approx(2.0)  # the mean of 0..4: none is counted twice


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_gan_on_two_processes_equals_one_with_twice_the_batch(check_ddp, fit, nodes):
    def gan():
        return Gan(noisy=False, warmup=1, accumulate=2, clip_norm=0.5, ema_decay=0.9, lr=1e-2)

    state, _ = check_ddp(lambda: (gan(), Data(batch_size=2)), steps=4, nodes=nodes)
    alone = fit(lambda: (gan(), Data(batch_size=4)), steps=4)
    torch.testing.assert_close(state, alone.lightning_module.state_dict(), rtol=1e-4, atol=1e-5)


def test_a_gan_with_batch_statistics_ends_equal_on_all_ranks(check_ddp):
    state, _ = check_ddp(lambda: (Gan(ema_decay=0.9), Data()))
    assert state["generator.body.1.num_batches_tracked"] == 3


def test_faults_on_one_rank_stop_all_without_a_hang(run_ranks, fit):
    def job():
        with pytest.raises(NonFiniteLoss) as stop:
            fit(lambda: (Regression(Painter(), diverge_at=2), Data()), devices=2, callbacks=[LastCheckpoint(9, 1)])
        with pytest.raises(InputError, match="too few for 2 processes"):
            fit(lambda: (Regression(Painter()), Data(val_size=1)), devices=2)
        return str(stop.value)

    first, second = run_ranks(job)
    assert first == second
    assert "'l2' is nan at step 2" in first


def test_a_run_bounded_by_time_keeps_the_ranks_equal(run_ranks, fit):
    def job():
        trainer = fit(lambda: (Regression(Painter()), Data()), steps=-1, devices=2, max_time={"seconds": 0.5})
        return trainer.lightning_module.state_dict()

    torch.testing.assert_close(*run_ranks(job), rtol=0, atol=0)


def test_gradients_that_only_some_ranks_have(run_ranks, fit):
    def job():
        fit(lambda: (Gan(), Data()), steps=1, devices=2)  # joins the process group
        everywhere, somewhere, nowhere = (torch.zeros(2, requires_grad=True) for _ in range(3))
        everywhere.grad = torch.full((2,), 1.0 + distributed.get_rank())
        if distributed.get_rank() == 1:
            somewhere.grad = torch.full((2,), 4.0)
        average_gradients([everywhere, somewhere, nowhere])
        return everywhere.grad.tolist(), somewhere.grad.tolist(), nowhere.grad

    assert run_ranks(job) == [([1.5, 1.5], [2.0, 2.0], None)] * 2
