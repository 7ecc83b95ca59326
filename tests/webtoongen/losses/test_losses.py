import torch
from torch.distributions import Normal, kl_divergence

from webtoongen.losses.edges import blur_edges
from webtoongen.losses.paired import divergence, steady_push
from webtoongen.losses.vgg import VGGFeatures
from webtoongen.models.painter import Gaussian


def test_divergence_is_the_kl():
    torch.manual_seed(0)
    q, p = Gaussian(*torch.randn(2, 5, 3)), Gaussian(*torch.randn(2, 5, 3))
    expected = kl_divergence(Normal(q.mean, q.log_spread.exp()), Normal(p.mean, p.log_spread.exp()))
    torch.testing.assert_close(divergence(q, p), expected.sum(1).mean())


def test_the_critic_sets_the_direction_and_not_the_length():
    maps, gradient = torch.rand(2, 3, 4, 4, requires_grad=True), torch.randn(2, 3, 4, 4)
    for sureness in (1e-3, 1e3):
        (push,) = torch.autograd.grad(steady_push([maps], [gradient * sureness], [torch.tensor(1.0)]), maps)
        torch.testing.assert_close(push * maps.numel(), gradient / gradient.square().mean().sqrt())


def test_only_edges_are_blurred():
    torch.manual_seed(0)
    image = torch.rand(1, 3, 16, 32) * 0.05
    image[..., 16:] += 0.9
    blurred = blur_edges(image)
    assert torch.equal(blurred[..., :12], image[..., :12]) and torch.equal(blurred[..., 20:], image[..., 20:])
    assert (blurred[..., 16] - blurred[..., 15]).max() < 0.4


def test_vgg_features_are_torchvisions(tmp_path):
    from safetensors.torch import save_file
    from torchvision.models.vgg import cfgs, make_layers
    from torchvision.transforms.functional import normalize

    vgg19 = make_layers([width if width == "M" else width // 32 for width in cfgs["E"]])
    save_file({f"features.{key}": value for key, value in vgg19.state_dict().items()}, tmp_path / "vgg")
    image = torch.rand(1, 3, 32, 32)
    conv4_4 = vgg19[:27](normalize(image, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
    torch.testing.assert_close(VGGFeatures(str(tmp_path / "vgg"), [4])(image * 2 - 1)[0], conv4_4)
