import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image

from webtoongen import Cartoonizer
from webtoongen.cli import main
from webtoongen.models import CartoonGenerator


def published(state, rgb):
    """The published network, layer by layer, from its state dict."""

    def conv(x, name, stride=1, reflect=0):
        x = F.pad(x, (reflect,) * 4, mode="reflect")
        return F.conv2d(x, state[f"{name}.weight"], state[f"{name}.bias"], stride, 0 if reflect else 1)

    def norm(x, name):
        return F.instance_norm(x, weight=state[f"{name}.scale"], bias=state[f"{name}.shift"], eps=1e-9)

    x = norm(conv(rgb.flip(1), "conv01_1", reflect=3), "in01_1").relu()
    for n in ("02", "03"):
        x = norm(conv(conv(x, f"conv{n}_1", 2), f"conv{n}_2"), f"in{n}_1").relu()
    for n in ("04", "05", "06", "07", "08", "09", "10", "11"):
        inner = norm(conv(x, f"conv{n}_1", reflect=1), f"in{n}_1").relu()
        x = x + norm(conv(inner, f"conv{n}_2", reflect=1), f"in{n}_2")
    for n, after in (("01", "12"), ("02", "13")):
        x = F.conv_transpose2d(x, state[f"deconv{n}_1.weight"], state[f"deconv{n}_1.bias"], 2, 1, 1)
        x = norm(conv(x, f"deconv{n}_2"), f"in{after}_1").relu()
    return conv(x, "deconv03_1", reflect=3).tanh().flip(1)


@pytest.mark.parametrize("zipped", [False, True])
def test_a_published_state_dict_loads_and_runs_in_bgr(tmp_path, zipped):
    torch.manual_seed(0)
    state = {name: tensor + 0.01 * torch.randn_like(tensor) for name, tensor in CartoonGenerator().state_dict().items()}
    torch.save(state, tmp_path / "Hayao_net_G_float.pth", _use_new_zipfile_serialization=zipped)
    image = torch.rand(1, 3, 24, 32) * 2 - 1
    drawn = CartoonGenerator.load(tmp_path / "Hayao_net_G_float.pth")(image)
    torch.testing.assert_close(drawn, published(state, image), atol=1e-3, rtol=0)


def test_tiles_leave_no_seam():
    torch.manual_seed(0)
    network, cpu = CartoonGenerator(4, 2).eval(), torch.device("cpu")
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (203, 301, 3), np.uint8))
    whole, tiled = (np.asarray(Cartoonizer(network, cpu, tile=tile)(image), int) for tile in (1024, 128))
    error = np.abs(whole - tiled).mean(2)
    assert error.mean() < 5 and max(error[126:130].mean(), error[:, 126:130].mean()) < 1.3 * error.mean()


def test_any_picture_keeps_its_size_and_name(tmp_path):
    CartoonGenerator(2, 1).save(style := tmp_path / "style.safetensors")
    (folder := tmp_path / "in").mkdir()
    sizes = {"dot": ("RGB", (1, 1)), "grey": ("L", (33, 18)), "clear": ("RGBA", (5, 70))}
    for name, (mode, size) in sizes.items():
        Image.new(mode, size).save(folder / f"{name}.png")
    main(["cartoonize", str(folder), "-o", str(tmp_path / "out"), "--style", str(style), "--detail", "10"])
    assert {f.stem: Image.open(f).size for f in (tmp_path / "out").iterdir()} == {n: s for n, (_, s) in sizes.items()}


def test_a_wrong_style_is_named(shapes, checkpoint, tmp_path, refusal):
    command = ["cartoonize", shapes / "red-box-plain.png", "-o", tmp_path / "out.png", "--style"]
    assert "Hayao: neither a file nor a shipped style (storybook)" in refusal(*command, "Hayao")
    assert "a CartoonGenerator is needed" in refusal(*command, checkpoint)
