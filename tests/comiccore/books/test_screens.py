import pytest
from hypothesis import given
from hypothesis import strategies as st

from comiccore.errors import InputError
from comiccore.screens import fit, is_strip, parse_size, screen_size

BOX = (1236, 1648)


def test_screen_names():
    assert screen_size("kobo-libra") == (1264, 1680)
    assert screen_size("kindle-paperwhite-5") == screen_size("Paperwhite 5") == BOX
    with pytest.raises(InputError, match="kindle-paperwhite-3, kindle-paperwhite-4, kindle-paperwhite-5"):
        screen_size("paperwhite")


@pytest.mark.parametrize("text", ["1236x1648", " 1236 X 1648 ", "1236×1648px"])
def test_sizes(text):
    assert parse_size(text) == BOX


@pytest.mark.parametrize("text", ["", "1236", "0x5", "-1x5", "1.5x2", "1x2x3", "99999x99999"])
def test_bad_sizes(text):
    with pytest.raises(InputError, match="size"):
        parse_size(text)


def test_spreads_specks_strips_and_slivers():
    assert fit((4000, 3000), BOX) == ((1236, 927), BOX, (0, 360))
    assert fit((1, 1), BOX) == ((1236, 1236), BOX, (0, 206))
    assert fit((4000, 3000), BOX, stretch=True) == (BOX, BOX, (0, 0))
    for stretch in (False, True):
        assert fit((800, 100_000), BOX, stretch=stretch) == ((1236, 154_500), (1236, 154_500), (0, 0))
    assert fit((150, 3296), BOX) == ((75, 1648), BOX, (580, 0))


@given(*[st.tuples(st.integers(1, 100_000), st.integers(1, 100_000))] * 2)
def test_a_page_is_never_cut_or_distorted(size, box):
    (width, height), canvas, (x, y) = fit(size, box)
    assert 0 <= x < x + width <= canvas.width == box[0] and 0 <= y < y + height <= canvas.height
    assert canvas == box or is_strip(size)
    assert width == box[0] or height == box[1]
    assert abs(width * size[1] - height * size[0]) <= max(size)
