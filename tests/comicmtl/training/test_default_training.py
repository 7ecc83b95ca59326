import pytest
import torch
from torch import nn

from comicmtl import InputError
from comicmtl.losses import LayoutLoss, RankingLoss, SegmentationLoss, TaskLoss
from comicmtl.models import DenseDecoder
from comicmtl.training import ComicDataModule, MultitaskModule
from comicmtl.training.muon import MuonAdamW, orthogonalise


@pytest.fixture
def make(tiny_network, data_root):
    def make():
        losses = {"segmentation": SegmentationLoss(), "depth": RankingLoss(), "layout": LayoutLoss()}
        sizes = {"page_sizes": ((128, 96),), "panel_sizes": ((64, 64),)}
        data = ComicDataModule(data_root, validation=data_root / "coco", batch_size=1, batches_per_epoch=3, **sizes)
        return MultitaskModule(tiny_network(), losses, warmup_steps=1, muon=("encoder", "decoders.layout")), data

    return make


def test_resume(check_resume, make):
    check_resume(make)


def test_ddp(check_ddp, make):
    check_ddp(make)


def test_a_new_task_takes_a_head_and_a_loss(fit, make):
    class Brightness(TaskLoss):
        def forward(self, prediction, batch):
            return (prediction.mean() - batch["image"].float().mean() / 255).square()

    module, data = make()
    module.network.decoders["brightness"] = head = DenseDecoder(1, tokens=32, width=16)
    with pytest.raises(InputError, match="each task needs a decoder and a loss"):
        MultitaskModule(module.network, module.tasks)
    fit(lambda: (MultitaskModule(module.network, module.tasks | {"brightness": Brightness()}), data), steps=2)
    assert head.linear.weight.any()


@pytest.mark.parametrize("shape", [(2, 16, 48), (2, 48, 16)])
def test_orthogonalising_keeps_directions_and_evens_their_sizes(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    core = left.mT @ orthogonalise(matrices).float() @ right.mT
    torch.testing.assert_close(core, 0.9 * torch.eye(16).expand(2, -1, -1), atol=0.3, rtol=0)


def test_muon_steps_as_torchs_does():
    torch.manual_seed(0)
    ours, theirs = nn.Parameter(torch.zeros(16, 32)), nn.Parameter(torch.zeros(16, 32))
    optimisers = [
        MuonAdamW([{"params": [ours], "orthogonal": True}], 0.1, weight_decay=0.1),
        torch.optim.Muon([theirs], 0.1, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    ]
    for gradient in torch.randn(3, 16, 32):
        for parameter, optimiser in zip((ours, theirs), optimisers, strict=True):
            parameter.grad = gradient.clone()
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()
