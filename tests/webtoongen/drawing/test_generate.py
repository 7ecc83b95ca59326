import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from PIL import Image

import webtoongen
from webtoongen.cli import main


def test_files_come_in_prompt_order_with_their_metadata(checkpoint, tmp_path):
    odd = '../{red} <b>"ball"</b> [red]'
    (listed := tmp_path / "p.txt").write_bytes(f"\ufeff파란 상자\r\n\r\n{odd}\r\n".encode())
    options = ["--from-file", listed, "-n", 2, "--seed", 5, "--weights", checkpoint, "--style", "plain"]
    main(["generate", "null", "-o", str(tmp_path / "out"), *map(str, options)])
    files = sorted((tmp_path / "out").iterdir())
    assert [file.name for file in files] == [f"000{i}.png" for i in range(6)]
    notes = [Image.open(file).text for file in files]
    assert [(n["prompt"], n["seed"]) for n in notes] == [(p, s) for p in ("null", "파란 상자", odd) for s in "56"]
    (again,) = webtoongen.generate(unicodedata.normalize("NFD", "파란 상자"), seed=6, style="plain", weights=checkpoint)
    assert abs(np.asarray(again.image, int) - Image.open(files[3])).max() <= 1  # AVX2 kernels round by row
    assert not np.array_equal(again.image, Image.open(files[2]))


def test_no_variation_ignores_the_seed(checkpoint):
    first, second = webtoongen.generate("red ball", n=2, variation=0, weights=checkpoint)
    assert abs(np.asarray(first.image, int) - second.image).max() <= 1


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "no prompt"),
        (["red", " "], "prompt 2 is empty"),
        (["a " * 80], "shorten it"),
        (["red", "--style", "oil"], "choose from inked, plain"),
        (["red", "-n", "0"], "at least 1"),
        (["red", "--seed", "-1"], "seeds must lie"),
        (["--from-file", "absent.txt"], "absent.txt: No such file"),
        (["caf\udce9"], "not valid"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(args, cause, checkpoint, tmp_path, refusal):
    assert cause in refusal("generate", *args, "-o", tmp_path / "out", "--weights", checkpoint)
    assert not list(tmp_path.iterdir())


def test_earlier_pictures_are_kept(checkpoint, tmp_path, refusal):
    (tmp_path / "0000.png").write_text("mine")
    assert "--overwrite" in refusal("generate", "red", "-o", tmp_path, "--weights", checkpoint)
    assert (tmp_path / "0000.png").read_text() == "mine"


def test_help_needs_no_torch_and_drawing_no_lightning():
    code = (
        "import sys; from webtoongen.cli import main; main(['--help']); assert 'torch' not in sys.modules;"
        "from webtoongen import generate, storyboard, cartoonize, prepare;"
        "assert not {'lightning', 'torchmetrics'} & set(sys.modules)"
    )
    assert (
        "storyboard" in subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    )
