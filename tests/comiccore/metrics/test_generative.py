import numpy as np
import pytest
import torch
from scipy.linalg import sqrtm
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.metrics.pairwise import polynomial_kernel
from torch import distributed

from comiccore import metrics
from comiccore.errors import InputError
from comiccore.metrics import FID, KID, Extractor, InceptionScore


class Pixels(Extractor):
    def __init__(self, name="pixels", num_classes=6):
        super().__init__(name, 6, num_classes)

    def extract(self, rgb):
        return rgb.flatten(1) / 255, rgb.flatten(1) / 32


def pictures(count, seed, peak=256):
    return torch.randint(peak, (count, 3, 1, 2), generator=torch.Generator().manual_seed(seed), dtype=torch.uint8)


def fed(metric, real, generated):
    for batch in real.split(17):
        metric.update(batch, real=True)
    metric.update(metric.extractor(generated / 255), real=False)
    return metric


def test_fid_against_scipy():
    real, generated = pictures(60, 0), pictures(75, 1, peak=180)
    a, b = (p.flatten(1).numpy() / 255 for p in (real, generated))
    spread = np.cov(a.T) + np.cov(b.T) - 2 * sqrtm(np.cov(a.T) @ np.cov(b.T)).real
    expected = np.square(a.mean(0) - b.mean(0)).sum() + spread.trace()
    assert fed(FID(Pixels()), real, generated).compute() == {"fid/pixels": pytest.approx(expected, rel=1e-5)}


def test_kid_against_scikit_learn():
    real, generated = pictures(60, 0), pictures(60, 1, peak=180)
    a, b = (p.flatten(1).numpy() / 255 for p in (real, generated))
    apart = ~np.eye(60, dtype=bool)
    expected = (
        polynomial_kernel(a)[apart].mean() + polynomial_kernel(b)[apart].mean() - 2 * polynomial_kernel(a, b).mean()
    )
    assert fed(KID(Pixels()), real, generated).compute()["kid/pixels"] == pytest.approx(expected, rel=1e-4)
    sampled = fed(KID(Pixels(), subset_size=30), real, generated).compute()
    assert 0 < sampled["kid_std/pixels"] < expected
    assert sampled["kid/pixels"] == pytest.approx(expected, rel=0.1)


def test_inception_score_against_scipy():
    generated = pictures(400, 0)
    chances = softmax(generated.flatten(1).numpy() / 32, axis=1)
    expected = np.exp(entropy(chances, chances.mean(0, keepdims=True), axis=1).mean())
    assert InceptionScore(Pixels(), splits=1)(generated)["is/pixels"] == pytest.approx(expected, rel=1e-5)
    by_class = generated[chances.argmax(1).argsort()]  # unshuffled splits would each hold one class
    assert InceptionScore(Pixels())(by_class)["is/pixels"] == pytest.approx(expected, rel=0.06)


def test_too_few_pictures_and_the_wrong_extractor_are_refused():
    with pytest.raises(InputError, match="at least 50 pictures of each kind, but has 60 real and 1 generated"):
        fed(FID(Pixels()), pictures(60, 0), pictures(1, 1)).compute()
    with pytest.raises(InputError, match="20 real and 0 generated"):
        KID(Pixels())(pictures(20, 0), real=True)
    with pytest.raises(InputError, match="at least 100 pictures for 10 splits"):
        InceptionScore(Pixels())(pictures(9, 0))
    with pytest.raises(InputError, match="needs class logits"):
        InceptionScore(Pixels(num_classes=0))
    with pytest.raises(InputError, match="features of other, but the metric uses pixels"):
        FID(Pixels()).update(Pixels("other")(pictures(3, 0)), real=True)


def every_score(indices, device="cpu"):
    torch.manual_seed(0)
    a, b, classes = torch.rand(7, 1, 16, 16), torch.rand(7, 1, 16, 16), torch.randint(3, (2, 7, 16, 16))
    real, generated = pictures(140, 0).view(7, 20, 3, 1, 2), pictures(140, 1, 200).view(7, 20, 3, 1, 2)
    feeds = {
        metrics.PSNR(): lambda i: [(a[i], b[i])],
        metrics.AlignedSSIM(radius=1): lambda i: [(a[i], b[i], classes[0, i])],
        metrics.MeanIoU(3): lambda i: [(classes[0, i], classes[1, i])],
        metrics.DepthRMSE(align=True): lambda i: [(a[i], b[i], b[i] > 0.2)],
        metrics.OrdinalAccuracy(): lambda i: [(a[i][0, 0, 0], classes[0, i][0, 0])],
        FID(Pixels()): lambda i: [(real[i][0], True), (generated[i][0], False)],
        KID(Pixels(), 5, 30): lambda i: [(real[i][0], True), (generated[i][0], False)],
        InceptionScore(Pixels()): lambda i: [(generated[i][0],)],
    }
    scores = []
    for metric, feed in feeds.items():
        metric.to(device)
        for index in indices:
            for arguments in feed([index]):
                metric.update(*(a.to(device) if torch.is_tensor(a) else a for a in arguments))
        scores.append(metric.compute())
        if isinstance(metric, metrics.MeanIoU):
            scores.append(metric.per_class())
    return scores


@pytest.mark.filterwarnings("ignore:The ``compute`` method")
def test_every_metric_on_uneven_and_empty_shards_equals_one_process(run_ranks):
    def job():
        import os

        distributed.init_process_group("gloo", rank=(rank := int(os.environ["LOCAL_RANK"])), world_size=2)
        return every_score(range(rank, 7, 2)), every_score(range(7 * rank))

    alone = every_score(range(7))
    for results in run_ranks(job):
        torch.testing.assert_close(results, (alone, alone))


@pytest.mark.cuda
def test_every_metric_on_cuda_equals_the_cpu():
    on_cuda = every_score(range(7), "cuda")
    torch.testing.assert_close(on_cuda, every_score(range(7)), rtol=1e-4, atol=1e-5, check_device=False)
