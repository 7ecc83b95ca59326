import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comicmtl import Region
from comicmtl.analysis.order import reading_order


def order(boxes, size=(100, 150), rtl=False):
    return reading_order([Region.from_box(*box) for box in boxes], size, rtl)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.booleans(), st.randoms(use_true_random=False))
def test_rows_are_read_in_order_however_they_are_listed(rows, rtl, random):
    boxes = [
        (100 * column / count + 1, 36 * row + 1, 100 * (column + 1) / count - 1, 36 * row + 35)
        for row, count in enumerate(rows)
        for column in range(count)[:: -1 if rtl else 1]
    ]
    shuffled = random.sample(boxes, len(boxes))
    assert [shuffled[index] for index in order(shuffled, rtl=rtl)] == boxes


@pytest.mark.parametrize(("rtl", "expected"), [(False, [1, 2, 3, 0]), (True, [0, 1, 2, 3])])
def test_a_stack_beside_a_tall_panel_is_read_together(rtl, expected):
    assert order([(52, 0, 100, 150), (0, 0, 48, 48), (0, 51, 48, 99), (0, 102, 48, 150)], rtl=rtl) == expected


def test_a_slanted_gutter_still_parts_rows():
    quads = [[0, 0, 48, 0, 48, 70, 0, 82], [52, 0, 100, 0, 100, 58, 52, 69], [0, 86, 48, 74, 48, 150, 0, 150]]
    quads.append([52, 73, 100, 62, 100, 150, 52, 150])
    assert reading_order([Region(np.reshape(quad, (4, 2)) * 1.0) for quad in quads], (100, 150)) == [0, 1, 2, 3]


def test_a_spread_is_read_a_page_at_a_time():
    boxes = [(x, y, x + 90, y + 45) for x in (5, 105) for y in (0, 50, 100)]
    assert order(boxes, (200, 150)) == [0, 1, 2, 3, 4, 5]
    assert order(boxes, (200, 150), rtl=True) == [3, 4, 5, 0, 1, 2]


def grid(lefts, tops=(2, 51, 100)):
    return [(x, y, x + 46, y + 47) for y in tops for x in lefts]


@pytest.mark.parametrize(
    "pages",
    [
        (grid((2, 50)), grid((101, 149))),
        (grid((6, 54)), grid((100, 148), (0, 57, 106))),
        ([(2, 2, 96, 49), (2, 51, 96, 147)], grid((104, 152))),
    ],
    ids=["narrow margins", "no margins", "two panels on a page"],
)
def test_a_spread_is_known_by_its_spine_or_its_rows(pages):
    boxes = [*pages[0], *pages[1]]
    assert order(boxes, (200, 150)) == list(range(len(boxes)))


def test_a_landscape_grid_is_read_in_rows():
    assert order(grid((5, 53, 101, 149)), (200, 150)) == list(range(12))


@pytest.mark.parametrize("rtl", [False, True])
def test_a_splash_comes_before_the_panel_in_its_far_corner(rtl):
    splash = [[0, 1], [78, 1], [78, 18], [100, 18], [100, 100], [0, 100]]
    corner = [[80, 0], [100, 0], [100, 16], [80, 16]]
    panels = [Region(np.abs(np.array(shape, float) - (100 * rtl, 0))) for shape in (corner, splash)]
    assert reading_order(panels, (100, 150), rtl) == [1, 0]
