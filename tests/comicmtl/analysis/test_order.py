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
