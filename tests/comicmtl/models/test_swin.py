import pytest
import torch
import transformers
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from comicmtl import InputError
from comicmtl.models import MultitaskNetwork, SharedAttentionNetwork, SwinDecoder, SwinEncoder
from comicmtl.models.transferable import TokenDiscriminator, reverse_gradient, transferability
from comicmtl.models.windows import attend

SIZES = {"width": 8, "heads": (1, 2, 2, 4), "window": 3}


def encoder(**settings):
    return SwinEncoder(**SIZES, depths=(2, 2, 2, 2), **settings)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_encoder_equals_the_swin_of_transformers(tmp_path):
    config = transformers.SwinConfig(embed_dim=8, depths=[2] * 4, num_heads=[1, 2, 2, 4], window_size=3)
    theirs = transformers.SwinModel(config).eval()
    for parameter in theirs.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    theirs.save_pretrained(tmp_path)
    (ours := encoder(transferable=())).load_pretrained(str(tmp_path))
    image = torch.rand(2, 3, 128, 160)
    pixels = (image - torch.tensor([0.485, 0.456, 0.406])[:, None, None]) / torch.tensor([0.229, 0.224, 0.225])[
        :, None, None
    ]
    torch.testing.assert_close(ours(image)[-1].flatten(2).mT, theirs(pixels).last_hidden_state, atol=1e-4, rtol=1e-4)
    with pytest.raises(InputError, match="has the sizes"):
        SwinEncoder(**SIZES, depths=(1, 1, 1, 1)).load_pretrained(str(tmp_path))


def test_transferable_attention_with_t_one_is_plain_attention():
    query, key, value = torch.randn(3, 2, 2, 5, 4)
    gated = attend(query, key, value, torch.zeros(1, 2, 5, 5), lambda keys: transferability(0 * keys[..., :1]))
    torch.testing.assert_close(gated, F.scaled_dot_product_attention(query, key, value))


def test_transferable_attention_equals_a_direct_loop():
    (query, key, value), bias = torch.randn(3, 1, 2, 5, 4), torch.randn(1, 2, 5, 5)
    judge, expected = TokenDiscriminator(4), torch.zeros(1, 2, 5, 4)
    for head, row in torch.cartesian_prod(torch.arange(2), torch.arange(5)):
        shares = (key[0, head] @ query[0, head, row] / 2 + bias[0, head, row]).softmax(0)
        for column in range(5):
            p = (20 * judge(key[0, head, column])).sigmoid()
            entropy = -p * p.log2() - (1 - p) * (1 - p).log2()
            expected[0, head, row] += shares[column] * entropy * value[0, head, column]
    torch.testing.assert_close(attend(query, key, value, bias, lambda k: transferability(20 * judge(k))), expected)


def test_the_gradients_of_attention_with_a_learned_bias():
    inputs = [*torch.randn(3, 2, 2, 3, 4, dtype=torch.float64), torch.randn(1, 2, 3, 3, dtype=torch.float64)]
    assert torch.autograd.gradcheck(attend, [tensor.requires_grad_() for tensor in inputs])


def test_reversal_flips_the_sign():
    values = torch.randn(3, requires_grad=True)
    (result := reverse_gradient(values, 0.5)).sum().backward()
    assert torch.equal(result, values) and values.grad.tolist() == [-0.5] * 3


def test_the_encoder_works_against_its_token_discriminator():
    swin, image, gradients = encoder(), torch.rand(1, 3, 64, 64), []
    for reversal in (1, -1):
        (verdict,) = swin.encode(image, reversal)[1]
        gradients.append(torch.autograd.grad(verdict.sum(), [swin.patches.weight, swin.judges["7"].layers[0].weight]))
    assert gradients[0][0].any()
    torch.testing.assert_close(gradients[0], (-gradients[1][0], gradients[1][1]))


@pytest.mark.parametrize("kind", [MultitaskNetwork, SharedAttentionNetwork])
@pytest.mark.parametrize("size", [(1, 1), (45, 130)])
def test_any_size_trains_on_the_fused_kernel(kind, size):
    borrows = kind is SharedAttentionNetwork
    decoders = {task: SwinDecoder(n, **SIZES, borrows=borrows) for task, n in (("segmentation", 5), ("depth", 1))}
    network = kind(encoder(transferable=()), decoders)
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        outputs = network(torch.rand(2, 3, *size))
    assert outputs["segmentation"].shape == (2, 5, *(8 * -(-side // 32) for side in size))
    assert outputs["depth"].max() < 0
    sum(output.square().sum() for output in outputs.values()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
