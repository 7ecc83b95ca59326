import numpy as np
import pytest
import torch

from comicmtl.analysis.outlines import trace
from comicmtl.analysis.page import read_layout
from comicmtl.analysis.predictor import Prediction
from comicmtl.classes import INDEX, PERSON


def halves(edge, panel=9.0):
    """A layout prediction whose boxes say that a 200x100 page is two touching panels."""
    maps = torch.full((9, 100, 200), -9.0)
    maps[0], maps[1, :, 99:101] = panel, edge
    maps[5:, :, :100] = torch.tensor([0, 0, 100, 100])[:, None, None]
    maps[5:, :, 100:] = torch.tensor([100, 0, 200, 100])[:, None, None]
    return read_layout(Prediction({"layout": maps}), (400, 200), rtl=False)


def test_touching_panels_are_parted_only_along_a_visible_edge():
    boxes = [panel.box_xyxy for panel in halves(edge=9).panels]
    np.testing.assert_allclose(boxes, [(0, 0, 200, 200), (200, 0, 400, 200)], atol=2)
    assert len(halves(edge=-9).panels) == 1


def test_an_undecided_page_is_not_confident():
    assert halves(edge=9).confident and not halves(edge=9, panel=0.4).confident


def test_a_wobbling_frame_is_ruled_straight():
    mask = np.zeros((100, 120), bool)
    mask[10:90, 10:110] = mask[9, 30:45] = mask[50:60, 110] = True
    corners = trace(mask, ruled=True)
    assert sorted(corners.round().tolist()) == [[10, 10], [10, 90], [110, 10], [110, 90]]


@pytest.mark.parametrize(("share", "expected"), [(0.4, INDEX["rock-merged"]), (0.6, PERSON)])
def test_a_person_must_outweigh_all_other_classes(share, expected):
    odds = torch.full((134, 2, 2), (0.9 - share) / 132)
    odds[PERSON], odds[INDEX["rock-merged"]] = share, 0.1
    assert (Prediction({"segmentation": odds.log()}).classes((5, 5)) == expected).all()
