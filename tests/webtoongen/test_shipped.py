"""The shipped weights, with the real text encoder."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import webtoongen


def ink(picture):
    """The median colour of all that is not white paper."""
    pixels = np.asarray(picture.image, float).reshape(-1, 3)
    return np.median(pixels[pixels.min(1) < 200], 0)


@pytest.mark.parametrize("style", ["noto", "twemoji", "fluent3d"])
def test_it_draws_what_the_text_says_in_four_languages(style):
    tomatoes = ["a tomato", "토마토", "トマト", "西红柿"]
    cucumbers = ["a cucumber", "오이", "キュウリ", "黄瓜"]
    whales = ["A whale swims in the sea.", "고래가 헤엄친다.", "クジラが泳いでいる。", "一头鲸鱼在游泳。"]
    pictures = webtoongen.generate(tomatoes + cucumbers + whales, style=style)
    assert [ink(picture).argmax() for picture in pictures] == [0] * 4 + [1] * 4 + [2] * 4


def test_the_text_chooses_the_skin_tone():
    light, dark = webtoongen.generate(["thumbs up: light skin tone", "thumbs up: dark skin tone"])
    assert ink(light).mean() > ink(dark).mean() + 50


def test_a_prompt_and_seed_give_the_same_pixels_in_any_batch():
    others = [f"{count} cats" for count in range(20)]
    for style in ("noto", "storybook"):
        (alone,) = webtoongen.generate("자전거 타는 여자", seed=3, style=style)
        among = webtoongen.generate([*others, "자전거 타는 남자", "자전거 타는 여자"], n=2, seed=2, style=style)
        assert np.array_equal(alone.image, among[-1].image)
        assert not np.array_equal(alone.image, among[-2].image)


def test_the_cartoon_style_flattens_grain_and_inks_edges():
    scene = Image.new("RGB", (96, 96), (120, 170, 220))
    ImageDraw.Draw(scene).rectangle((48, 0, 96, 96), (150, 90, 60))
    grainy = np.asarray(scene) + np.random.default_rng(0).normal(0, 8, (96, 96, 1))
    cartoon = np.asarray(webtoongen.Cartoonizer.load()(Image.fromarray(grainy.astype(np.uint8))), float)
    assert cartoon[10:80, 10:35].std((0, 1)).max() < 5
    assert cartoon[40, 20].argmax() == 2 and cartoon[40, 80].argmax() == 0
    assert cartoon[10:80, 46:52].mean((0, 2)).min() < cartoon[10:80, 70:90].mean() - 30
