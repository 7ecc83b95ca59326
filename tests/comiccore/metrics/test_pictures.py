from importlib.resources import files

import numpy as np
import pytest
import torch
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from torch.nn import functional as F

from comiccore.errors import InputError
from comiccore.metrics import LPIPS, PSNR, SSIM, AlignedLPIPS, AlignedPSNR, AlignedSSIM, align_regions


def reference_ssim(a, b, data_range):
    settings = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False, "channel_axis": 0}
    return structural_similarity(a, b, data_range=data_range, **settings)


REFERENCES = {PSNR: peak_signal_noise_ratio, SSIM: reference_ssim}


def reference(kind, preds, target):
    return np.mean([REFERENCES[kind](b, a, data_range=1) for a, b in zip(preds.numpy(), target.numpy(), strict=True)])


def noisy_pairs(channels=3):
    torch.manual_seed(0)
    target = F.interpolate(torch.rand(3, channels, 6, 7), (33, 40), mode="bilinear")
    return (target + torch.randn_like(target) * torch.tensor([0.01, 0.1, 0.3]).view(3, 1, 1, 1)).clamp(0, 1), target


@pytest.mark.parametrize("kind", REFERENCES)
@pytest.mark.parametrize("channels", [1, 3])
def test_against_scikit_image_in_uneven_batches_and_under_autocast(kind, channels):
    preds, target = ((t * 255).byte() for t in noisy_pairs(channels))
    metric = kind()
    with torch.autocast("cpu", torch.bfloat16):
        metric.update(preds[:1], target[:1])
        metric.update(preds[1:] / 255, target[1:])
    assert metric.compute().item() == pytest.approx(reference(kind, preds / 255, target / 255), rel=1e-4)


@pytest.mark.parametrize("size", [(11, 11), (74, 75), (11, 300), (203, 141)])
def test_ssim_has_no_seams_between_its_tiles(size):
    preds, target = (F.interpolate(pictures, size) for pictures in noisy_pairs())
    assert SSIM()(preds, target).item() == pytest.approx(reference(SSIM, preds, target), rel=1e-4)


def test_ringing_is_clipped():
    preds, target = noisy_pairs()
    assert PSNR()(preds * 1.4 - 0.2, target) == PSNR()((preds * 1.4 - 0.2).clamp(0, 1), target)


def toned_page(shifts):
    """Two tones with a line between them, at the given phases."""
    y, x = torch.meshgrid(torch.arange(42), torch.arange(50), indexing="ij")
    tones = torch.stack([((y % 7 < 3) & (x % 7 < 3)), (y + 2 * x) % 9 < 4]).float()
    labels = torch.tensor([0] * 19 + [-1] * 2 + [1] * 19).expand(32, 40)
    page = torch.zeros(32, 40)
    for region, (dy, dx) in enumerate(shifts):
        page = torch.where(labels == region, tones[region, 5 + dy : 37 + dy, 5 + dx : 45 + dx], page)
    return page[None, None], labels[None], tones[None, :, None]


@pytest.mark.parametrize(("aligned", "plain"), [(AlignedPSNR, PSNR), (AlignedSSIM, SSIM)])
def test_aligned_scores_forgive_each_regions_phase_and_nothing_else(aligned, plain):
    target, labels, templates = toned_page([(0, 0), (0, 0)])
    moved = toned_page([(2, -3), (1, 1)])[0]
    preds = moved * 0.8 + 0.1  # faded, also on the line
    assert torch.equal(align_regions(preds, target, labels, templates), moved)
    score = aligned()(preds, target, labels, templates)
    assert score.item() == pytest.approx(reference(plain, preds, moved), rel=1e-4)
    assert plain()(preds, target) < aligned()(preds, target, labels) < score
    assert aligned(radius=0)(preds, target, labels) == plain()(preds, target)
    assert aligned()(preds, target, torch.full_like(labels, -1)) == plain()(preds, target)


def test_lpips_against_the_formula_on_timms_vgg16():
    import timm

    vgg = timm.create_model("vgg16.tv_in1k", pretrained=True, features_only=True, out_indices=range(5)).eval()
    heads = torch.load(files("torchmetrics") / "functional/image/lpips_models/vgg.pth", "cpu")
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    preds, target = noisy_pairs()
    with torch.no_grad():
        layers = zip(vgg((preds - mean) / deviation), vgg((target - mean) / deviation), strict=True)
        expected = sum(
            F.conv2d((F.normalize(a) - F.normalize(b)) ** 2, heads[f"lin{i}.model.1.weight"]).mean()
            for i, (a, b) in enumerate(layers)
        )
    metric = LPIPS().train()
    assert metric(preds, target).item() == pytest.approx(expected.item(), rel=1e-3)
    assert not metric.state_dict()

    target, labels, templates = toned_page([(0, 0), (0, 0)])
    moved = toned_page([(2, -3), (1, 1)])[0]
    assert AlignedLPIPS()(moved, target, labels, templates) == 0 < metric(moved, target)


@pytest.mark.filterwarnings("ignore:The ``compute`` method")
def test_refusals(tmp_path):
    preds, target = noisy_pairs()
    for wrong, cause in [(preds * 255, "span 0..255"), (preds * 2 - 1, "span -1..1"), (preds[:, :1], "one shape")]:
        with pytest.raises(InputError, match=cause):
            PSNR().update(wrong, target)
    with pytest.raises(InputError, match="span nan"):
        PSNR().update(preds * torch.nan, target)
    with pytest.raises(InputError, match="sides of 11 px"):
        SSIM().update(preds[..., :10], target[..., :10])
    with pytest.raises(InputError, match="no image"):
        PSNR().compute()
    with pytest.raises(InputError, match="could not be loaded as VGG16"):
        LPIPS(weights=tmp_path)
