"""Tiny stand-ins of the real architectures, and a dataset of coloured shapes captioned in four languages."""

import json
import string
from itertools import product

import pytest
import torch
from PIL import Image, ImageDraw

import webtoongen
from webtoongen.cli import main

COLOURS = {
    "red": ("빨간", "赤い", "红色"),
    "blue": ("파란", "青い", "蓝色"),
    "green": ("초록", "緑の", "绿色"),
    "black": ("검은", "黒い", "黑色"),
}
PAINTS = {"red": (230, 60, 30), "blue": (70, 120, 240), "green": (20, 190, 110), "black": (0, 0, 0)}
SHAPES = {"ball": ("공", "球", "球"), "box": ("상자", "箱", "箱子"), "bar": ("막대", "棒", "棍子")}


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A one-layer BERT that reads characters, at most 64 of them."""
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    words = [word for names in [*COLOURS.values(), *SHAPES.values()] for word in names]
    letters = sorted({*"".join(words), *string.ascii_letters, *string.digits})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    BertTokenizer(vocabulary, do_lower_case=False, model_max_length=64).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(tokens), **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def vgg(tmp_path_factory):
    """VGG16's layout, four channels wide."""
    from safetensors.torch import save_file

    torch.manual_seed(0)
    state = {}
    for place in (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24):
        state[f"features.{place}.weight"] = torch.randn(4, 4 if place else 3, 3, 3) * 0.2
        state[f"features.{place}.bias"] = torch.full((4,), 0.1)
    save_file(state, path := tmp_path_factory.mktemp("vgg") / "vgg.safetensors")
    return path


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """Twelve concepts in the styles `plain` and `inked`. The two that are held out are black."""
    folder, rows = tmp_path_factory.mktemp("shapes"), []
    for colour, shape, style in product(COLOURS, SHAPES, ("plain", "inked")):
        image = Image.new("RGB", (64, 64), "white")
        draw = getattr(ImageDraw.Draw(image), "ellipse" if shape == "ball" else "rectangle")
        draw(
            (8, 26, 56, 38) if shape == "bar" else (8, 8, 56, 56), PAINTS[colour], "grey", 4 if style == "inked" else 0
        )
        image.save(folder / (name := f"{colour}-{shape}-{style}.png"))
        text = {"en": f"{colour} {shape}"}
        text |= {code: f"{COLOURS[colour][i]} {SHAPES[shape][i]}" for i, code in enumerate(("ko", "ja", "zh"))}
        split = {"black box": "validation", "black bar": "test"}.get(text["en"], "train")
        rows.append({"file": name, "text": text, "style": style, "concept": text["en"], "split": split})
    (folder / "captions.jsonl").write_text("\n".join(json.dumps(row, ensure_ascii=False) for row in rows), "utf-8")
    return folder


@pytest.fixture(scope="session")
def store(shapes, encoder, tmp_path_factory):
    return webtoongen.prepare(shapes, tmp_path_factory.mktemp("store"), encoder=str(encoder)).store


@pytest.fixture(scope="session")
def small_painter(vgg):
    """Settings of a `PainterModule` that takes milliseconds a step."""
    return {"latent": 2, "hidden": 8, "widths": [16, 8, 8, 8], "critic_width": 4, "vgg": str(vgg)}


@pytest.fixture(scope="session")
def checkpoint(store, small_painter, tmp_path_factory):
    """The default recipe, trained on the shapes through the command line."""
    root = tmp_path_factory.mktemp("run")
    settings = {f"model.{key}": value for key, value in small_painter.items()}
    settings |= {"model.lr": 0.01, "model.warmup_steps": 5, "model.ema_decay": 0.8, "model.sample_every": 100}
    settings |= {"model.perceptual_from": 0.9, "model.adversarial_from": 0.95, "data.batch_size": 8}
    settings |= {"data.path": store.folder, "trainer.max_steps": 80, "trainer.default_root_dir": root}
    main(["fit", *(f"--{key}={value}" for key, value in settings.items()), "--trainer.accelerator=cpu"])
    return next(root.rglob("last.ckpt"))


@pytest.fixture
def refusal(capsys):
    """`refusal(*args)` runs a command that must fail with one line, and returns that line."""

    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        assert stop.value.code
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run
