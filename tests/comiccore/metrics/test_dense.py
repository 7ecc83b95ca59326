from itertools import combinations

import numpy as np
import pytest
import torch
from scipy.linalg import lstsq
from scipy.stats import somersd
from sklearn.metrics import jaccard_score, root_mean_squared_error

from comiccore.errors import InputError
from comiccore.metrics import DepthRMSE, MeanIoU, OrdinalAccuracy


@pytest.mark.parametrize(("present", "classes"), [("target", [0, 1, 130]), ("either", [0, 1, 2, 130])])
def test_miou_against_scikit_learn(present, classes):
    torch.manual_seed(0)
    target = torch.tensor([0, 1, 130, 255], dtype=torch.uint8)[torch.randint(4, (3, 9, 11))]
    preds = torch.where(torch.rand(3, 9, 11) < 0.4, torch.randint(3, (3, 9, 11)), target)
    preds[target == 255] = 7  # predicted only where nothing counts
    metric = MeanIoU(133, present=present)
    metric.update(preds[:2].byte(), target[:2])
    metric.update(torch.nn.functional.one_hot(preds[2:], 133).permute(0, 3, 1, 2).float(), target[2:])
    expected = jaccard_score(target[target != 255], preds[target != 255], labels=classes, average=None)
    assert metric.compute().item() == pytest.approx(expected.mean())
    assert metric.per_class()[classes].tolist() == pytest.approx(expected)
    assert metric.per_class().isnan().sum() == 133 - len(classes)


def test_miou_refusals():
    zeros = torch.zeros(1, 2, 2, dtype=torch.long)
    with pytest.raises(InputError, match="predicted class 3 is outside"):
        MeanIoU(3).update(zeros + 3, zeros)
    with pytest.raises(InputError, match="target class -1 is outside"):
        MeanIoU(3).update(zeros, zeros - 1)
    with pytest.raises(InputError, match="no labelled pixel"):
        MeanIoU(3)(zeros, zeros + 255)


@pytest.mark.parametrize("align", [False, True])
def test_rmse_against_scipy_and_scikit_learn(align):
    torch.manual_seed(0)
    target = torch.rand(4, 9, 11) * 10
    preds, valid = 0.3 * target + 1000 + torch.randn_like(target), torch.rand_like(target) < 0.7
    preds[1], valid[3] = 2.0, False  # a constant prediction, and an image without depth
    target[~valid] = torch.nan
    errors = []
    for guess, truth, mask in zip(preds[:3].double(), target.double(), valid, strict=False):
        design = np.stack([guess[mask], np.ones(mask.sum())], 1)
        fitted = design @ lstsq(design, truth[mask], cond=1e-12)[0] if align else guess[mask]
        errors.append(root_mean_squared_error(truth[mask], fitted))
    assert DepthRMSE(align)(preds[:, None], target, valid).item() == pytest.approx(np.mean(errors), rel=1e-4)


def test_ordinal_accuracy_against_somers_d():
    torch.manual_seed(0)
    metric, expected = OrdinalAccuracy(), []
    for points in (5, 30):
        nearness, ranks = torch.rand(points), torch.arange(points) % 3
        metric.update(nearness, ranks)
        expected.append((1 + somersd(-ranks, nearness).statistic) / 2)
    metric.update(torch.rand(3), torch.ones(3))  # no pair to score
    assert metric.compute().item() == pytest.approx(np.mean(expected))


def test_a_predicted_tie_is_wrong():
    nearness, ranks = [3.0, 2.0, 2.0, 5.0], [1, 2, 3, 3]
    right = [nearness[i] > nearness[j] for i, j in combinations(range(4), 2) if ranks[i] < ranks[j]]
    assert OrdinalAccuracy()(torch.tensor(nearness), torch.tensor(ranks)).item() == pytest.approx(np.mean(right)) == 0.4
