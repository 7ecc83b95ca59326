import json

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def cartoon():
    from comicmtl.demo.cartoon import draw_page

    return draw_page()


@pytest.fixture
def page_file(tmp_path, cartoon):
    cartoon.image.save(path := tmp_path / "page.png", compress_level=1)
    return path


@pytest.fixture
def command(capsys):
    """Runs `comicmtl ARGS` in this process, and gives its exit status, stdout and stderr."""
    from comicmtl.cli import main

    def run(*args):
        try:
            main([str(arg) for arg in args])
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def tiny_dino(tmp_path_factory):
    """The folder of a random DINOv2 with two blocks of 16 channels."""
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.Dinov2Config(
        hidden_size=16, num_hidden_layers=2, num_attention_heads=2, image_size=70, layerscale_value=0.5
    )
    transformers.Dinov2Model(config).save_pretrained(folder := tmp_path_factory.mktemp("dino"))
    return folder


@pytest.fixture(scope="session")
def data_root(tmp_path_factory):
    """Four photos in COCO's layout (sky, grass and a red person), two with depth, and two comic pages."""
    from comicmtl.demo.cartoon import draw_page

    root = tmp_path_factory.mktemp("data")
    for name in ("coco/train2017", "coco/annotations/panoptic_train2017", "hypersim", "pages"):
        (root / name).mkdir(parents=True)
    images, annotations = [], []
    for index in range(4):
        ids = np.ones((160, 192), np.uint8)
        ids[70 + 8 * index :] = 2
        ids[24:144, 16 + 28 * index : 80 + 28 * index] = 3
        photo = Image.fromarray(np.array([[0, 0, 0], [120, 180, 250], [40, 150, 40], [220, 40, 40]], np.uint8)[ids])
        photo.save(root / f"coco/train2017/{index}.jpg")
        Image.fromarray(np.dstack([ids, 0 * ids, 0 * ids])).save(
            root / f"coco/annotations/panoptic_train2017/{index}.png"
        )
        segments = [{"id": i, "category_id": i, "area": int((ids == i).sum()), "iscrowd": 0} for i in (1, 2, 3)]
        images.append({"id": index, "file_name": f"{index}.jpg"})
        annotations.append({"image_id": index, "file_name": f"{index}.png", "segments_info": segments})
        if index < 2:
            photo.save(root / f"hypersim/room{index}.jpg")
            Image.fromarray(np.array([0, 9000, 4000, 2000], np.uint16)[ids]).save(
                root / f"hypersim/room{index}.depth.png"
            )
    categories = [{"id": i, "name": name} for i, name in enumerate(["sky-other-merged", "grass-merged", "person"], 1)]
    content = {"images": images, "annotations": annotations, "categories": categories}
    (root / "coco/annotations/panoptic_train2017.json").write_text(json.dumps(content))
    draw_page().image.reduce(2).save(root / "pages/1.jpg")
    return root


@pytest.fixture
def tiny_network(tiny_dino):
    """Builds the default architecture, very small."""
    from comicmtl.models import DenseDecoder, DinoEncoder, LayoutDecoder, MultitaskNetwork

    return lambda: MultitaskNetwork(
        DinoEncoder(str(tiny_dino), (1, 2)),
        {
            "segmentation": DenseDecoder(134, tokens=32, width=16),
            "depth": DenseDecoder(1, tokens=32, width=16, blocks=1),
            "layout": LayoutDecoder(tokens=32, width=16, blocks=1),
        },
    )


@pytest.fixture
def dcm(tmp_path, cartoon):
    """One page in DCM772's layout, with ComicsDepth ranks for its first panel, saved as Windows would."""
    root = tmp_path / "dcm"
    files = {
        "train.txt": "book/p\n",
        "val.txt": "\nbook/p",
        "groundtruth/book/p.txt": "8 30 30 870 400\n1 240 155 340 392\n7 290 190 350 260\n8 30 420 440 850\n",
        "depth/book/p1.txt": "1 1 290 270\n2 1 640 260\n2 2 600 20",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8-sig", newline="\r\n")
    (root / "images/book").mkdir(parents=True)
    cartoon.image.save(root / "images/book/p.jpg")
    return root


@pytest.fixture(scope="session")
def tiny_detr(tmp_path_factory):
    """The folder of a random DETR that is sure of everything."""
    import torch
    import transformers

    torch.manual_seed(0)
    backbone = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 8], depths=[1, 1], out_features=["stage2"])
    sizes = {"d_model": 32, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "encoder_layers": 1, "decoder_layers": 1}
    config = transformers.DetrConfig(backbone_config=backbone, num_queries=3, num_labels=1, init_std=0.2, **sizes)
    model = transformers.DetrForObjectDetection(config)
    model.class_labels_classifier.bias.data[0] = 9
    model.save_pretrained(folder := tmp_path_factory.mktemp("detr"))
    return folder
