import numpy as np
import pytest
import torch
from torch.nn import functional as F

from comicmtl.classes import ANY_STUFF, IGNORE, NOT_PERSON, TEXT, THINGS
from comicmtl.data.picture import Picture
from comicmtl.data.sheet import Sheet
from comicmtl.losses import LayoutLoss, RankingLoss, SegmentationLoss
from comicmtl.losses.layout import layout_maps


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_plain_labels_give_cross_entropy():
    logits, labels = torch.randn(2, 134, 5, 6), torch.randint(134, (2, 5, 6))
    labels[0, 0] = IGNORE
    expected = F.cross_entropy(logits, labels, ignore_index=IGNORE)
    torch.testing.assert_close(SegmentationLoss()(logits, {"classes": labels}), expected)


@pytest.mark.parametrize(("label", "allowed"), [(ANY_STUFF, slice(len(THINGS), TEXT)), (NOT_PERSON, slice(1, TEXT))])
def test_a_partial_label_scores_all_that_it_allows(label, allowed):
    logits = torch.randn(1, 134, 3, 3)
    expected = -logits.softmax(1)[:, allowed].sum(1).log().mean()
    torch.testing.assert_close(SegmentationLoss()(logits, {"classes": torch.full((1, 3, 3), label)}), expected)


def test_ranking_ignores_a_shift_and_punishes_the_wrong_order():
    truth, loss = torch.randn(2, 20, 24), RankingLoss()
    assert loss(truth[:, None] + 3, {"nearness": truth}) == pytest.approx(0, abs=1e-5)
    assert loss(-truth[:, None], {"nearness": truth}) > 5 * loss(2 * truth[:, None], {"nearness": truth}) > 0


def test_unknown_labels_give_zero_with_a_gradient():
    batch = {"nearness": torch.full((1, 8, 8), torch.nan), "classes": torch.full((1, 8, 8), IGNORE)}
    for loss, channels in ((RankingLoss(), 1), (SegmentationLoss(), 134)):
        prediction = torch.randn(1, channels, 8, 8, requires_grad=True)
        (value := loss(prediction, batch)).backward()
        assert value == 0 and not prediction.grad.any()


def test_the_true_layout_costs_nothing():
    sheet = Sheet.of(Picture.unlabelled(np.zeros((64, 64, 3), np.uint8)))
    sheet.panels[4:60, 4:30], sheet.panels[4:60, 34:60], sheet.text[10:24, 10:26] = 1, 2, 1
    batch = {name: torch.tensor(array)[None] for name, array in sheet.arrays().items()}
    boxes = batch["boxes"][0][batch["panels"].long()].permute(0, 3, 1, 2)
    logits = 40 * layout_maps(batch) - 20
    assert LayoutLoss()(torch.cat([logits, boxes], 1), batch) == pytest.approx(0, abs=1e-4)
    assert LayoutLoss()(torch.cat([logits, boxes + 4], 1), batch) > 0.3
