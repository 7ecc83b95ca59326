import io
import unicodedata
from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import webtoongen
from webtoongen.cli import main
from webtoongen.strip.lettering import CHINESE, JAPANESE, KOREAN, face_for, load_font, missing, wrap
from webtoongen.strip.slices import cuts, within
from webtoongen.texts import clean

SCENES = ["1. 빨간 공", "S#2 blue box", "- 緑の 箱", "4、黑色 球", "3 red balls"]


def test_a_messy_file_gives_the_same_strip_and_slices_rejoin(checkpoint, tmp_path):
    text = unicodedata.normalize("NFD", "\ufeff" + "\r\n \r\n".join(SCENES))
    (tmp_path / "t.txt").write_bytes(text.encode())
    args = [tmp_path / "t.txt", "-o", tmp_path / "strip.png", "--slice", "webtoon", "--weights", checkpoint]
    main(["storyboard", *map(str, args)])
    board = webtoongen.storyboard(SCENES, weights=checkpoint)
    assert [picture.prompt for picture in board.pictures] == [
        "빨간 공",
        "blue box",
        "緑の 箱",
        "黑色 球",
        "3 red balls",
    ]
    assert np.array_equal(Image.open(tmp_path / "strip.png").convert("RGB"), board.strip)
    slices = [Image.open(file).convert("RGB") for file in sorted((tmp_path / "strip-webtoon").iterdir())]
    assert len(slices) == 3 and all(part.width == 800 and part.height <= 1280 for part in slices)
    assert np.array_equal(np.concatenate(slices), board.strip)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"\n \n", [], "t.txt: holds no scene"),
        ("공".encode("cp949"), [], "--encoding cp949"),
        ("red\n\nแมว".encode(), [], "t.txt, line 3: the font has no 'แ'"),
        (b"red", ["--width", 900, "--slice", "webtoon"], "between 200 and 800"),
        (b"red", ["--font", "absent.ttf"], "absent.ttf: No such file"),
    ],
)
def test_bad_input_gets_one_line(content, options, cause, checkpoint, tmp_path, refusal):
    (path := tmp_path / "t.txt").write_bytes(content)
    assert cause in refusal("storyboard", path, "-o", tmp_path / "s.png", "--weights", checkpoint, *options)
    assert list(tmp_path.iterdir()) == [path]


def test_the_font_has_all_four_languages_in_their_own_shapes():
    fonts = [load_font(24, face) for face in (KOREAN, JAPANESE, CHINESE)]
    assert all(missing("똠방각하 쀍 鬱ヴぁ 们這 café — “…” ♥\ufe0f", font) == [] for font in fonts)
    assert bytes(fonts[JAPANESE].getmask("直")) != bytes(fonts[CHINESE].getmask("直"))
    assert [face_for(text, "雨だ") for text in ("비", "雨です", "朝", "她喝了一杯热咖啡")] == [
        KOREAN,
        JAPANESE,
        JAPANESE,
        CHINESE,
    ]


@given(st.text("ab 한글あ漢。「」(),", max_size=60).map(clean), st.integers(1, 20))
def test_wrapping_loses_nothing_and_fits(text, width):
    lines = wrap(text, width, len)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(len, lines)) <= width


def test_lines_break_as_each_language_does():
    assert wrap("자전거를 타는 여자", 6, len) == ["자전거를", "타는 여자"]
    assert wrap("雨が降る。「傘」", 4, len) == ["雨が降", "る。", "「傘」"]


@given(st.lists(st.integers(1, 30), min_size=1), st.integers(1, 40))
def test_cuts_cover_the_strip_and_spare_panels_that_fit(heights, limit):
    gaps = list(accumulate(heights))
    parts = list(cuts(gaps, limit))
    assert (parts[0][0], parts[-1][1]) == (0, gaps[-1]) and all(a[1] == b[0] for a, b in pairwise(parts))
    assert all(0 < bottom - top <= limit for top, bottom in parts)
    assert max(heights) > limit or {bottom for _, bottom in parts} <= set(gaps)


def test_a_slice_too_large_as_png_becomes_jpeg():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (100, 100, 3), np.uint8))
    data = within(noise, 15_000)
    assert len(data) <= 15_000 and Image.open(io.BytesIO(data)).format == "JPEG"
