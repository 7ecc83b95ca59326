import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from webtoongen.models import DCGANDiscriminator, DCGANGenerator, Requests, TextToImage, save_packed
from webtoongen.models.layers import Doubling, Dropout, Halving
from webtoongen.models.pose import POSE, repose
from webtoongen.models.router import Links, Router

ENCODER = ["any", "cls"]


@pytest.mark.parametrize(("size", "blocks"), [(64, 6), (128, 7), (256, 8)])
def test_dcgan_has_the_papers_blocks(size, blocks):
    generator = DCGANGenerator(ENCODER, ["one"], size, 8, width=2)
    discriminator = DCGANDiscriminator(1, size, 8, width=2)
    assert len(generator.blocks) == len(discriminator.blocks) == blocks
    assert [type(layer) for layer in generator.blocks[1]] == [Doubling, Dropout, nn.BatchNorm2d, nn.ReLU]
    assert [type(layer) for layer in discriminator.blocks[1]] == [Halving, nn.BatchNorm2d, nn.LeakyReLU]
    vectors, styles = torch.randn(2, 8), torch.zeros(2, dtype=torch.long)
    images = generator(torch.randn(2, 100), vectors, styles)
    assert images.shape == (2, 3, size, size) and images.abs().max() <= 1
    assert discriminator(images, vectors, styles).shape == (2,)


def test_packed_weights_are_a_third_the_size_and_draw_the_same(tmp_path):
    torch.manual_seed(0)
    network = DCGANGenerator(ENCODER, ["one"], 64, 8, width=32).eval()
    network.save(tmp_path / "plain")
    save_packed(network, tmp_path / "packed")
    assert (tmp_path / "packed").stat().st_size < (tmp_path / "plain").stat().st_size / 3
    requests = Requests(["a"], torch.randn(1, 8), torch.tensor([0]), [0])
    packed, plain = TextToImage.load(tmp_path / "packed").draw(requests), network.draw(requests)
    assert 0 < (packed - plain).std() < 0.03 * plain.std()


def test_the_router_finds_a_concept_by_its_words_or_by_its_meaning():
    torch.manual_seed(0)
    phrases, vectors = ["thong sandal", "자전거", "雪だるま"], torch.randn(3, 16)
    router = Router.fit(phrases, vectors, Links(torch.arange(3), torch.arange(3), torch.zeros(3, dtype=torch.bool)), 3)
    assert router(["?"] * 3, vectors).argmax(1).tolist() == [0, 1, 2]
    texts = ["Two SANDALS", "자전거를 탄다", "大きな雪だるまだ"]
    words = router(texts, vectors) - router(["?"] * 3, vectors)
    assert words.argmax(1).tolist() == [0, 1, 2] and (words.diag() > 0).all()


@given(st.integers(0, 2**31))
def test_a_pose_keeps_a_figure_whole_and_a_scene_full(seed):
    noise = torch.randn(1, POSE, generator=torch.Generator().manual_seed(seed))
    figure = torch.ones(1, 3, 64, 64)
    figure[:, :, 4:60, 4:60] = -1
    posed = repose(figure, noise)
    assert 0.6 < (posed < 0).sum() / (figure < 0).sum() < 1.05
    assert min(posed[..., [0, -1]].min(), posed[..., [0, -1], :].min()) > 0
    assert repose(-torch.ones(1, 3, 64, 64), noise).max() < -0.99


@given(st.sampled_from([Halving, Doubling]), st.sampled_from([0, 1, 2, 3, 4]), st.integers(1, 5), st.integers(1, 5))
def test_the_quick_layers_are_convolutions(kind, coarse, before, after):
    layer = kind(before, after, not coarse).double()  # autocast leaves doubles alone, so the match is exact
    side = max(coarse, 1) * (2 if kind is Halving else 1)
    features, results = torch.randn(2, before, side, side, dtype=torch.double, requires_grad=True), []
    for quick in (False, True):
        with torch.autocast("cpu", enabled=quick):
            output = layer(features)
        results.append([output, *torch.autograd.grad(output.sin().sum(), [features, layer.weight])])
    torch.testing.assert_close(*results)


def test_quick_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    with torch.autocast("cpu"):
        dropped = Dropout(0.3)(torch.ones(33, 5, 31, 31))
    assert (dropped == 0).float().mean((0, 2, 3)).tolist() == pytest.approx([0.3] * 5, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
