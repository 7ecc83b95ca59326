import json

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image

import webtoongen
from webtoongen.cli import main
from webtoongen.evaluation import judge
from webtoongen.metrics import Extractor


class Thumbnail(Extractor):
    def __init__(self):
        super().__init__("thumbnail", 48)

    def extract(self, rgb):
        return F.avg_pool2d(1 - rgb / 255, 16).flatten(1), None


@pytest.fixture
def nearest_only(monkeypatch):
    monkeypatch.setattr(judge, "NEAREST", 1)


def test_a_picture_finds_its_own_concept_and_no_other(store, nearest_only):
    jury, pictures = judge.Judge(store, Thumbnail(), torch.device("cpu")), np.arange(24)
    own = jury.neighbours(jury.real(pictures), pictures)
    assert own.found.all() and own.chance == pytest.approx(1 / 12)
    assert own.training_distance[:20].max() < 1e-3 < own.training_distance[20:].min()
    assert not jury.neighbours(jury.real(pictures), np.roll(pictures, 2)).found.any()


def test_trained_concepts_score_better_than_unseen_ones(store, checkpoint, nearest_only):
    trained = webtoongen.evaluate(store.folder, weights=checkpoint, split="train", judge=Thumbnail()).scores
    assert list(trained) == ["en", "ja", "ko", "zh"]
    assert all(scores.top10 > 0.5 and scores.variety > 0 and scores.frechet is None for scores in trained.values())
    unseen = webtoongen.evaluate(store.folder, weights=checkpoint, judge=Thumbnail()).scores["en"]
    assert unseen.pictures == 4 and unseen.top10 < trained["en"].top10


def test_the_command_writes_scores_and_a_sheet(store, checkpoint, tmp_path, capsys):
    from transformers import Dinov2Config, Dinov2Model

    config = Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, mlp_ratio=1)
    Dinov2Model(config).save_pretrained(tmp_path / "dino")
    options = ["--weights", checkpoint, "--judge-weights", tmp_path / "dino", "-o", tmp_path / "out", "--limit", 3]
    main(["evaluate", "--data", str(store.folder), *map(str, options)])
    assert "| ko " in capsys.readouterr().out
    assert json.loads((tmp_path / "out/scores.json").read_text())["languages"]["ko"]["pictures"] == 3
    sheet = Image.open(tmp_path / "out/sheet.png")
    assert sheet.width == 5 * 152 and np.asarray(sheet).std() > 10
