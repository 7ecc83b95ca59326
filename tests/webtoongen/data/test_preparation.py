import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from webtoongen import InputError, Store, prepare
from webtoongen.cli import main
from webtoongen.data import preparation
from webtoongen.data.batches import Pairs
from webtoongen.data.vocabulary import build_vocabulary
from webtoongen.models import CartoonGenerator, EncoderSpec, TextEncoder


@pytest.fixture
def coco(tmp_path):
    """10 training and 100 validation photos, with COCO's caption files and AI Hub's."""
    (tmp_path / "annotations").mkdir()
    korean = []
    for part, ids in (("train2014", range(10)), ("val2014", range(10, 110))):
        (tmp_path / part).mkdir()
        for i in ids:
            Image.new("L", (9, 6), i).save(tmp_path / part / f"{i}.jpg")
            korean.append({"file_path": f"{part}/{i}.jpg", "id": i, "captions": [f"box {i}"], "caption_ko": ["상자"]})
        images = [{"id": i, "file_name": f"{i}.jpg"} for i in ids]
        notes = [{"image_id": i, "caption": text} for i in ids for text in (f"box {i}", "a box")]
        (tmp_path / f"annotations/captions_{part}.json").write_text(
            json.dumps({"annotations": notes, "images": images})
        )
    (tmp_path / "korean.json").write_text(json.dumps(korean, ensure_ascii=False), "utf-8")
    return tmp_path


def test_the_store_holds_each_picture_with_its_own_texts(store, shapes, encoder):
    assert (len(store.pictures), len(store.pairs), len(store.vectors)) == (24, 96, 48)
    batch = Pairs(store, "train").get_batch(torch.arange(0, 80, 4))
    texts = store.texts(batch.texts)
    for text, style, pixels in zip(texts, batch.styles, batch.pixels, strict=True):
        expected = Image.open(shapes / f"{text.replace(' ', '-')}-{store.styles[style]}.png")
        assert np.array_equal(pixels.permute(1, 2, 0), expected)
    vectors = TextEncoder.load(EncoderSpec(str(encoder), "mean"))(texts)
    torch.testing.assert_close(batch.vectors, vectors, atol=0.02, rtol=0)


def test_coco_and_ai_hub_merge_and_split_as_in_the_paper(coco, encoder):
    store = prepare([coco, coco / "korean.json"], coco / "out", encoder=str(encoder)).store
    assert store.languages == ["en", "ko"]
    assert (len(store.pictures), len(store.pairs)) == (110, 330)
    assert sorted(store.pixels(np.array(store.picture_range("train")))[:, 2, 0, 0].tolist()) == list(range(10))
    assert 70 <= len(store.picture_range("validation")) <= 90
    assert len(store.picture_range("held-out")) == 100


def test_a_mismatched_text_is_never_the_pictures_own(coco, encoder):
    store = prepare(coco, coco / "out", encoder=str(encoder)).store
    pictures = np.arange(10).repeat(30)
    np.random.seed(0)
    wrong, found = Pairs(store, "train", mismatches=True).mismatched(pictures)
    assert found.mean() > 0.95
    for picture, text in zip(pictures[found], wrong[found], strict=True):
        assert text not in store.pairs["text"][store.pairs["picture"] == picture]


def test_missing_and_damaged_pictures_are_counted(shapes, encoder, tmp_path, capsys):
    folder = shutil.copytree(shapes, tmp_path / "in")
    (folder / "red-box-plain.png").unlink()
    (folder / "blue-box-plain.png").write_bytes(b"not a picture")
    main(["prepare", str(folder), "-o", str(tmp_path / "out"), "--encoder", str(encoder)])
    said = capsys.readouterr()
    assert "22 pictures (18 train, 2 validation, 2 test)" in said.out
    assert "1 picture, missing" in said.err and "1 picture, unreadable" in said.err


def test_an_interrupted_run_resumes_to_the_same_store(coco, encoder, monkeypatch):
    whole = prepare(coco, coco / "whole", encoder=str(encoder)).store
    read, seen = preparation.read_image, []

    def reading(path):
        seen.append(path)
        if len(seen) == 80:
            raise KeyboardInterrupt
        return read(path)

    monkeypatch.setattr(preparation, "read_image", reading)
    with pytest.raises(KeyboardInterrupt):
        prepare(coco, coco / "out", encoder=str(encoder))
    with pytest.raises(InputError, match="not a prepared dataset"):
        Store(coco / "out")
    seen[:] = [None] * 100
    resumed = prepare(coco, coco / "out", encoder=str(encoder)).store
    assert len(seen) == 100 + 110 - 64
    for table in ("images", "vectors", "pictures", "pairs"):
        assert np.array_equal(getattr(resumed, table), getattr(whole, table))


def test_an_output_of_other_settings_is_kept(store, shapes, encoder, refusal):
    assert "--overwrite" in refusal("prepare", shapes, "-o", store.folder, "--encoder", encoder, "--size", 128)
    assert Store(store.folder).size == 64


def test_each_cartoon_style_is_a_style_of_the_dataset(shapes, encoder, tmp_path):
    (tmp_path / "c.csv").write_text("file,text\nred-ball-plain.png,red ball\n")
    for name in "ab":
        CartoonGenerator(2, 1).save(tmp_path / f"{name}.safetensors")
    styles = [tmp_path / "a.safetensors", tmp_path / "b.safetensors"]
    store = prepare(tmp_path / "c.csv", tmp_path / "out", images=shapes, encoder=str(encoder), cartoonize=styles).store
    assert store.styles == ["a", "b"] and store.pictures["style"].tolist() == [0, 1]
    assert not np.array_equal(*store.images)


def test_a_later_format_is_refused(store, tmp_path):
    header = json.loads((store.folder / "store.json").read_text())
    (tmp_path / "store.json").write_text(json.dumps(header | {"format_version": 2}))
    with pytest.raises(InputError, match="upgrade"):
        Store(tmp_path)


def test_concepts_past_the_limit_share_layouts(store):
    assert build_vocabulary(store, 100).shown[1].unique().tolist() == list(range(10))
    shown, router = build_vocabulary(store, 4)
    assert shown[1].max() + 1 == len(router.keys) <= 4
