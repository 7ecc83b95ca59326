import subprocess
import sys
from collections import OrderedDict
from urllib.error import URLError

import pytest
import torch
import torch_fidelity
from PIL import Image
from skimage import data
from torch_fidelity import feature_extractor_inceptionv3 as inception
from torchvision.transforms import functional as V

from comiccore.errors import InputError
from comiccore.metrics import FID, InceptionScore, load_extractor


@pytest.fixture(scope="module")
def cat():
    return Image.fromarray(data.chelsea())


def test_inception_from_a_local_file_gives_torch_fidelitys_features(tmp_path, monkeypatch):
    """The published weights are a download from GitHub, so this is the real architecture with random weights."""
    torch.manual_seed(0)
    with monkeypatch.context() as patch:
        patch.setattr(inception, "load_state_dict_from_url", lambda *_, **__: OrderedDict())
        patch.setattr(inception.FeatureExtractorInceptionV3, "load_state_dict", lambda *_: None)
        network = torch_fidelity.FeatureExtractorInceptionV3("random", ["2048", "logits_unbiased"])
    for parameter in network.parameters():
        if parameter.ndim > 1:
            torch.nn.init.kaiming_normal_(parameter)
    torch.save(network.state_dict(), tmp_path / "random.pth")

    pictures = torch.randint(256, (2, 3, 400, 64), dtype=torch.uint8)  # shrunk and enlarged: the resize shows
    extractor = load_extractor("inception", tmp_path / "random.pth")
    features = extractor(pictures / 255)
    torch.testing.assert_close(features[1:], network(pictures), rtol=1e-3, atol=1e-3)
    assert not torch.allclose(*features.pooled, rtol=1e-3, atol=1e-3)
    score = InceptionScore(extractor, splits=1, min_per_split=2)(features)
    assert set(score) == {"is/inception-v3:random.pth", "is_std/inception-v3:random.pth"}


def test_without_a_network_inception_says_what_to_fetch_and_nothing_stands_in(monkeypatch, tmp_path):
    def offline(*_, **__):
        raise URLError("no route to host")

    monkeypatch.setattr(inception, "load_state_dict_from_url", offline)
    with pytest.raises(InputError, match=r"weights-inception-2015.*no route to host.*download it"):
        FID()
    torch.save(torch.nn.Identity(), tmp_path / "object.pth")
    with pytest.raises(InputError, match=r"object\.pth: could not be loaded as Inception"):
        load_extractor("inception", tmp_path / "object.pth")


def test_dinov2_gives_the_class_token_of_pillows_resize(cat):
    extractor = load_extractor("dinov2")
    features = extractor(V.pil_to_tensor(cat)[None])
    resized = V.to_tensor(cat.resize((224, 224), Image.Resampling.BICUBIC))
    pixels = V.normalize(resized, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    expected = extractor.network(pixels[None]).last_hidden_state[:, 0]
    assert (features.extractor, features.pooled.shape, features.logits) == ("dinov2-small", (1, 384), None)
    assert torch.cosine_similarity(features.pooled, expected) > 0.999


def test_resnet50_knows_a_cat(cat):
    features = load_extractor("resnet50")(V.to_tensor(cat)[None])
    assert (features.extractor, features.pooled.shape) == ("resnet50.a1_in1k", (1, 2048))
    assert 281 <= features.logits.argmax() <= 285  # ImageNet's house cats


def test_importing_the_metrics_loads_no_optional_package():
    script = "import sys, comiccore.metrics; assert not {'timm', 'numba', 'lightning'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
