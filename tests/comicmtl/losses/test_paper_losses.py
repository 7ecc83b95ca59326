import pytest
import torch
from torch.nn import functional as F

from comicmtl.losses import CrossTaskConsistency, GradNorm, RotateLoss
from comicmtl.losses.translation import instance_consistency, style_divergence
from comicmtl.models.detector import Detections


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_rotate_loss_equals_a_loop_over_nine_shifts():
    truth, prediction = torch.rand(3, 8, 9), torch.rand(3, 1, 8, 9)
    truth[:, 0, 0], truth[:, 2:4] = 1, torch.nan
    padded = F.pad(prediction, (1, 1, 1, 1), mode="replicate")[:, 0]
    errors = [(padded[:, y : y + 8, x : x + 9] - truth).abs().nansum((1, 2)) for y in range(3) for x in range(3)]
    expected = torch.stack(errors).amin(0).sum() / truth.isfinite().sum()
    torch.testing.assert_close(RotateLoss()(prediction.log(), {"nearness": truth.log() + 4}), expected)


def test_gradnorm_evens_out_gradients_that_differ_ninefold():
    shared, gradnorm = torch.ones(4, requires_grad=True), GradNorm(2, lr=0.02)
    for _ in range(120):
        gradnorm.update([shared.sum(), 9 * shared.sum()], shared, loss_scale=1024)
    assert gradnorm.weights.tolist() == pytest.approx([1.8, 0.2], abs=0.02)
    assert shared.grad is None


def test_gradnorm_favours_the_task_that_lags():
    shared, gradnorm = torch.ones(1, requires_grad=True), GradNorm(2, asymmetry=1, lr=0.02)
    gradnorm.update([shared.sum() + 2, shared.sum() + 2], shared)
    for _ in range(80):
        gradnorm.update([shared.sum() + 2, shared.sum()], shared)
    assert gradnorm.weights.tolist() == pytest.approx([1.5, 0.5], abs=0.03)


@pytest.mark.parametrize("factor", [0, torch.inf])
def test_gradnorm_skips_an_empty_task_and_an_overflow(factor):
    shared, gradnorm = torch.ones(1, requires_grad=True), GradNorm(2)
    gradnorm.update([shared.sum(), factor * shared.sum()], shared)
    assert gradnorm.weights.tolist() == [1, 1] and not gradnorm.first_losses.any()


def test_gradnorm_on_two_processes_is_that_of_the_whole_batch(run_ranks):
    def job():
        import os

        rank = int(os.environ["LOCAL_RANK"])
        torch.distributed.init_process_group("gloo", rank=rank, world_size=2)
        shared, gradnorm = torch.ones(1, requires_grad=True), GradNorm(2, lr=0.05)
        for _ in range(40):  # the first task's gradients, 5 and -3, average to 1
            gradnorm.update([(5, -3)[rank] * shared.sum() + 9, 3 * shared.sum()], shared)
        return gradnorm.weights.tolist()

    first, second = run_ranks(job)
    assert first == second == pytest.approx([1.5, 0.5], abs=0.06)


def test_consistency_trains_the_predictions_and_only_labels_train_the_mappings():
    loss = CrossTaskConsistency(8)
    outputs = {"segmentation": torch.randn(1, 134, 8, 8), "depth": -torch.rand(1, 1, 8, 8)}
    batch = {"classes": torch.randint(134, (1, 32, 32)), "nearness": torch.randn(1, 32, 32)}
    terms = loss({task: output.requires_grad_() for task, output in outputs.items()}, batch)
    (terms["consistency/segmentation"] + terms["consistency/depth"]).backward()
    assert all(output.grad.any() for output in outputs.values()) and all(p.grad is None for p in loss.parameters())


def test_style_divergence_is_torchs():
    mean, log_variance = torch.randn(2, 3, 8)
    normal = torch.distributions.Normal
    expected = torch.distributions.kl_divergence(normal(mean, (log_variance / 2).exp()), normal(0, 1)).sum(1).mean()
    torch.testing.assert_close(style_divergence(mean, log_variance), expected)


def test_each_instance_is_held_to_its_nearest_detection():
    found = Detections(torch.tensor([[[0.5, 0.5, 0.9, 0.9], [0.1, 0.1, 0.4, 0.5]]]), torch.ones(1, 2))
    assert instance_consistency(found, torch.tensor([[[0.1, 0.1, 0.4, 0.4], [0, 0, 0, 0]]])) == pytest.approx(0.1)
    assert instance_consistency(found, torch.zeros(1, 2, 4)) == 0
