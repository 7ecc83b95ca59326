import json

import numpy as np
import pytest
import torch
from PIL import Image

from comicmtl import InputError
from comicmtl.analysis.files import write_depth
from comicmtl.analysis.page import depth_levels
from comicmtl.classes import ANY_STUFF, INDEX, PERSON, TEXT
from comicmtl.data.coco import read_coco
from comicmtl.data.datasets import SyntheticBatches
from comicmtl.data.pages import synthetic_panel
from comicmtl.data.rgbd import read_labelled
from comicmtl.data.sources import Sources, load_photo


@pytest.fixture(scope="module")
def sources(data_root):
    return Sources(read_coco(data_root / "coco"), read_labelled(data_root / "hypersim"))


def test_a_seed_fixes_a_batch_and_boxes_hold_their_panels(sources):
    batches = []
    for _ in range(2):
        torch.manual_seed(3)
        batches.append(SyntheticBatches(sources, [(320, 224)], [(96, 128)], 1).get_batch(torch.arange(12)))
    torch.testing.assert_close(*batches, equal_nan=True, rtol=0, atol=0)
    pages = batches[0]["pages"]
    assert pages["panels"].amax((1, 2)).float().mean() > 3 and pages["text"].any()
    for panels, boxes in zip(pages["panels"], pages["boxes"], strict=True):
        for value in panels[panels > 0].unique().tolist():
            y, x = torch.where(panels == value)
            assert boxes[value].tolist() == [x.min(), y.min(), x.max() + 1, y.max() + 1]


def test_balloons_are_text_and_have_no_depth(sources):
    rng = np.random.default_rng(0)
    sheets = [synthetic_panel(rng, sources, (128, 160)) for _ in range(20)]
    assert np.concatenate([s.picture.classes[s.text > 0] == TEXT for s in sheets]).mean() > 0.97
    assert all(np.isnan(s.picture.nearness[s.picture.classes == TEXT]).all() for s in sheets)


def test_masks_put_the_sky_behind_the_ground_and_a_person_before_the_horizon(data_root):
    picture = load_photo(read_coco(data_root / "coco")[0])
    sky, far, near, person = (picture.nearness[spot] for spot in ((5, 150), (75, 150), (155, 150), (60, 40)))
    assert picture.classes[5, 150] == INDEX["sky-other-merged"] and picture.classes[60, 40] == PERSON
    assert sky < far < min(near, person)


def test_instance_polygons_and_run_lengths(tmp_path):
    (tmp_path / "annotations").mkdir()
    (tmp_path / "val").mkdir()
    Image.new("RGB", (8, 6)).save(tmp_path / "val/a.png")
    shapes = [[[0, 0, 2, 0, 2, 2, 0, 2]], {"counts": [42, 6], "size": [6, 8]}]
    content = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 0, "name": "dog"}, {"id": 1, "name": "person"}],
        "annotations": [{"image_id": 1, "category_id": i, "area": 6, "segmentation": s} for i, s in enumerate(shapes)],
    }
    (tmp_path / "annotations/instances_val.json").write_text(json.dumps(content))
    classes = read_coco(tmp_path)[0].load().classes
    assert (classes[1, 1], classes[4, 4]) == (INDEX["dog"], ANY_STUFF) and (classes[:, 7] == PERSON).all()
    (tmp_path / "annotations/instances_val.json").write_text("{}")
    with pytest.raises(InputError, match=r"instances_val\.json: not a COCO"):
        read_coco(tmp_path)


def test_our_depth_files_are_not_mistaken_for_distances(tmp_path):
    nearness = np.linspace(-2, 0, 48, dtype=np.float32).reshape(6, 8)
    for name in "ab":
        Image.new("RGB", (8, 6)).save(tmp_path / f"{name}.jpg")
    write_depth(*depth_levels(nearness), tmp_path / "a.depth.png")
    Image.fromarray((1000 * np.exp(-nearness)).astype(np.uint16)).save(tmp_path / "b.depth.png")
    ours, measured = (photo.load().nearness for photo in read_labelled(tmp_path))
    np.testing.assert_allclose([ours, measured], [nearness, nearness], atol=2e-3)
