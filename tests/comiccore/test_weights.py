import copy
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
from torch import nn
from toylib.networks import Critic, Painter

from comiccore.errors import InputError
from comiccore.weights import Network, Weights, read_weights, write_weights


class Studio(Network):
    def __init__(self, painter, critics, sizes=(1, 2), folder=None, **options):
        super().__init__()
        self.painter, self.critics = painter, nn.ModuleDict(critics)
        self.settings = sizes, folder, options


class WidePainter(Painter):
    def __init__(self, factor=2):
        super().__init__(width=4 * factor)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "weights.bin"


def test_nested_networks_are_rebuilt_from_the_file_alone(path):
    studio = Studio(WidePainter(3), {"network": Critic()}, folder=Path("a/b"), names=["사람", None])
    studio.notes["steps"] = 7
    studio.to(memory_format=torch.channels_last).save(path)
    before = torch.get_rng_state()
    loaded = Studio.load(path)
    assert torch.equal(torch.get_rng_state(), before)
    assert type(loaded.painter) is WidePainter
    assert (loaded.settings, loaded.notes, loaded.training) == (studio.settings, {"steps": 7}, False)
    torch.testing.assert_close(loaded.state_dict(), studio.state_dict(), rtol=0, atol=0)
    assert Studio.load(path, sizes=(9,)).settings[0] == (9,)


def test_half_storage_keeps_what_fp16_would_ruin(path):
    painter = Painter()
    painter.body[1].running_var.fill_(1e-9)
    painter.body[-1].weight.data.fill_(1e6)
    painter.save(path, half=True)
    assert read_weights(path).state["body.0.weight"].dtype == torch.float16
    torch.testing.assert_close(Painter.load(path).state_dict(), painter.state_dict(), rtol=1e-3, atol=0)


@pytest.mark.parametrize("clone", [lambda m: m, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_frozen_parts_are_left_out_and_stay_in_eval_mode(clone):
    painter = clone(Painter()).train()
    assert painter.body.training
    assert not any(part.training for part in painter.hub.modules())
    state = painter.state_dict()
    assert all(key.startswith("body.") for key in state)
    del state["body.0.bias"]
    assert painter.load_state_dict(state, strict=False).missing_keys == ["body.0.bias"]


def test_a_network_with_an_unstorable_argument_works_but_is_not_saved(path):
    with pytest.raises(TypeError, match="an argument is a Identity"):
        Studio(nn.Identity(), {}).save(path)
    assert not path.exists()


def rewritten(path, **architecture):
    painter = Painter()
    write_weights(Weights(painter.architecture() | architecture, painter.state_dict()), path)


def truncated(path):
    Painter().save(path)
    path.write_bytes(path.read_bytes()[:-10])


WRONG_FILES = {
    "no such file": lambda path: None,
    "is a folder": Path.mkdir,
    "neither a .safetensors": Path.touch,
    "damaged or incomplete": truncated,
    "architecture is unknown": lambda path: safetensors.torch.save_file({"a": torch.ones(1)}, path),
    "not written by": lambda path: torch.save(Painter().state_dict(), path),
    "not a whole checkpoint of tensors": lambda path: torch.save(nn.Identity(), path),
    "holds toylib's Critic, but a Painter is needed": lambda path: Critic().save(path),
    "version 2 is newer": lambda path: safetensors.torch.save_file(
        {}, path, {"comiccore": json.dumps({"format_version": 2})}
    ),
    r"body.0.weight is \(4, 1, 3, 3\) in the file": lambda path: rewritten(path, args={"width": 5}),
    "does not match this release's": lambda path: rewritten(path, args={"depth": 5}),
    "Zen of this, which is not imported": lambda path: rewritten(
        path, args={"width": {"network": "Zen", "module": "this", "args": {}}}
    ),
}


@pytest.mark.parametrize("cause", WRONG_FILES)
def test_the_wrong_file_is_named_with_the_cause(path, cause):
    WRONG_FILES[cause](path)
    with pytest.raises(InputError, match=f"weights.bin: .*{cause}"):
        Painter.load(path)
    assert "this" not in sys.modules


def test_a_checkpoint_loads_without_lightning(fit, tmp_path):
    from toylib.training import Data, Gan

    fit(lambda: (Gan(), Data()), steps=2)
    script = f"""
import sys
import comiccore.hardware
from toylib.networks import Painter
assert Painter.load({str(tmp_path / "checkpoints/last.ckpt")!r}).notes["steps"] == 2
assert not {{"lightning", "torchmetrics", "numba"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent / "toy", check=True)
