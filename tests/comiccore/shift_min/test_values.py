"""Every back end against a direct loop. `test_triton.py` runs this file again in Triton's interpreter."""

import os
from itertools import product

import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from comiccore import coarse_to_fine_loss, shift_min_loss
from comiccore.shift_min import shifted, table

INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
BACK_ENDS = ["interpreter"] if INTERPRETED else ["numba", "torch", pytest.param("cuda", marks=pytest.mark.cuda)]
generated = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


@pytest.fixture(params=BACK_ENDS)
def device(request, monkeypatch):
    if request.param == "interpreter":
        from comiccore.shift_min.table_triton import triton_table

        monkeypatch.setattr(table, "back_end", lambda *_: triton_table)
    elif request.param == "torch":
        monkeypatch.setattr(table, "back_end", lambda *_: table.torch_table)
    else:
        expected = "triton_table" if request.param == "cuda" else "numba_table"
        assert table.back_end("cuda" if request.param == "cuda" else "cpu", torch.float32).__name__ == expected
    return "cuda" if request.param == "cuda" else "cpu"


def direct(fixed, moving, labels, p, allowed=None):
    """Equation 1 as written, in fp64: (B, R) norms and offsets. `allowed(b, r)` may list the shifts to try."""
    height, width = labels.shape[1:]
    top, left = (moving.shape[3] - height) // 2, (moving.shape[4] - width) // 2
    norms, offsets = [], []
    for b, r in product(range(moving.shape[0]), range(moving.shape[1])):

        def norm(shift, b=b, r=r):
            y, x = top + shift[0], left + shift[1]
            difference = fixed[b].double() - moving[b, r, :, y : y + height, x : x + width].double()
            return torch.linalg.vector_norm(difference[:, labels[b] == r], p)

        shifts = allowed(b, r) if allowed else product(range(-top, top + 1), range(-left, left + 1))
        with torch.no_grad():
            offsets.append(min(shifts, key=lambda s: (round(norm(s).item(), 11), s[0] ** 2 + s[1] ** 2, s)))
        norms.append(norm(offsets[-1]))
    return torch.stack(norms).view(moving.shape[:2]), torch.tensor(offsets).view(*moving.shape[:2], 2)


@st.composite
def problems(draw, radii=((0, 0), (1, 1), (5, 5), (6, 8), (1, 0))):
    """Values are multiples of 1/4, so sums are exact in every dtype and ties are common."""
    torch.manual_seed(draw(st.integers(0, 2**16)))
    batch, channels, regions = draw(st.integers(1, 2)), draw(st.sampled_from([1, 3])), draw(st.integers(1, 4))
    height, width, (top, left) = draw(st.integers(1, 11)), draw(st.integers(1, 40)), draw(st.sampled_from(radii))
    levels, run = draw(st.sampled_from([2, 9])), draw(st.sampled_from([1, 7, 40]))
    fixed = torch.randint(levels, (batch, width, height, channels)).permute(0, 3, 2, 1) / 4
    count = draw(st.sampled_from([1, regions]))
    moving = torch.randint(levels, (batch, count, channels, height + 2 * top, 2 * (width + 2 * left))) / 4
    labels = torch.randint(-1, regions + 1, (batch, height, width)).repeat_interleave(run, 2)[..., :width]
    return (
        fixed,
        moving[..., ::2].expand(-1, regions, -1, -1, -1),
        labels.to(draw(st.sampled_from([torch.int8, torch.int64]))),
    )


def leaves(*tensors, **target):
    return [tensor.to(**target).detach().requires_grad_() for tensor in tensors]


@generated
@given(problems(), st.sampled_from([1, 2]), st.sampled_from([torch.float32, torch.bfloat16, torch.float16]))
def test_values_offsets_and_gradients_match_a_direct_loop(device, problem, p, dtype):
    *pictures, labels = problem
    ours, exact = leaves(*pictures, device=device, dtype=dtype), leaves(*pictures, dtype=torch.float64)
    result = shift_min_loss(*ours, labels.to(device), p, reduction="none")
    norms, offsets = direct(*exact, labels, p)
    assert result.offsets.tolist() == offsets.tolist()
    torch.testing.assert_close(result.loss.cpu(), norms.float())
    weights = torch.rand(norms.shape)
    (result.loss.cpu() * weights).sum().backward()
    (norms * weights).sum().backward()
    for actual, expected in zip(ours, exact, strict=True):
        torch.testing.assert_close(actual.grad.cpu(), expected.grad.to(dtype))


@pytest.mark.parametrize("p", [1, 2])
def test_reductions_on_values_that_round(device, p):
    torch.manual_seed(0)
    pictures, labels = (torch.rand(2, 3, 9, 35), torch.rand(2, 2, 3, 11, 37)), torch.randint(-1, 2, (2, 9, 35))
    ours, exact = leaves(*pictures, device=device), leaves(*pictures, dtype=torch.float64)
    norms, _ = direct(*exact, labels, p)
    mean = shift_min_loss(*ours, labels.to(device), p, reduction="mean").loss
    expected = norms.pow(p).sum() / (3 * (labels >= 0).sum())
    assert mean.item() == pytest.approx(expected.item(), rel=1e-6)
    assert shift_min_loss(*ours, labels.to(device), p).loss.item() == pytest.approx(norms.sum().item(), rel=1e-6)
    for actual, wanted in zip(torch.autograd.grad(mean, ours), torch.autograd.grad(expected, exact), strict=True):
        torch.testing.assert_close(actual.cpu(), wanted.float(), rtol=1e-4, atol=1e-8)


def test_a_periodic_tone_ties_at_the_shortest_shift(device):
    """The costs of shifts a period apart are equal but not exact, so they must be rounded alike."""
    torch.manual_seed(0)
    side = 24 if INTERPRETED else 400
    tone = torch.rand(4, 4).repeat(side // 4 + 3, side // 4 + 3)[: side + 10, : side + 10].to(device)
    fixed = tone[4 : 4 + side, 7 : 7 + side] + 0.05 * torch.rand(side, side).to(device)
    labels = (torch.arange(side, device=device) // 9 % 3).expand(1, side, side)
    result = shift_min_loss(fixed[None, None], tone.expand(1, 3, 1, -1, -1), labels)
    assert result.offsets.tolist() == [[[-1, -2]] * 3]


@pytest.mark.parametrize(("p", "reduction"), [(1, "mean"), (2, "sum")])
def test_zero_distance_empty_regions_and_ignored_nan(device, p, reduction):
    torch.manual_seed(0)
    moving = torch.rand(2, 2, 1, 8, 8)
    fixed, labels = moving[:, 0, :, 2:8, 0:6].clone(), torch.zeros(2, 6, 6, dtype=torch.uint8)
    fixed[0, 0, 3, 3], labels[0, 3, 3] = torch.nan, 255
    moving[:, 1], fixed[1], labels[1] = torch.nan, torch.inf, 255
    fixed, moving = leaves(fixed, moving, device=device)
    loss, offsets = shift_min_loss(fixed, moving, labels.to(device), p, reduction=reduction)
    (loss * 65536).backward()  # as a loss scaler would
    assert (loss.item(), offsets.tolist()) == (0, [[[1, -1], [0, 0]], [[0, 0], [0, 0]]])
    assert (fixed.grad == 0).all() and (moving.grad == 0).all()
    assert shift_min_loss(fixed, moving, torch.full_like(labels, 9).to(device), p, reduction=reduction).loss == 0
    assert shift_min_loss(fixed, moving, torch.zeros_like(labels).to(device), p, reduction=reduction).loss.isnan()


def test_half_precision_does_not_overflow_under_autocast(device):
    fixed = torch.full((1, 1, 8, 32), 300.0, device=device, dtype=torch.float16)
    moving, labels = torch.zeros(1, 1, 1, 10, 34, device=device), torch.zeros(1, 8, 32, device=device).long()
    with torch.autocast(device, torch.float16):
        loss = shift_min_loss(fixed, moving, labels).loss
    assert (loss.dtype, loss.item()) == (torch.float32, 300 * 16)


@settings(generated, max_examples=10)
@given(problems(radii=((2, 2), (4, 3))), st.booleans())
def test_coarse_to_fine_matches_a_direct_loop(device, problem, literal):
    fixed, moving, labels = problem
    (height, width), margins = (
        labels.shape[1:],
        [(m - s) // 2 for m, s in zip(moving.shape[3:], labels.shape[1:], strict=True)],
    )

    def blocks(picture, top=0, left=0, extra=0):
        rows, columns = height // 2 + extra, width // 2 + extra
        cropped = picture[..., top : top + 2 * rows, left : left + 2 * columns]
        return cropped.unflatten(-1, (columns, 2)).unflatten(-3, (rows, 2))

    low, high = blocks(labels).amin((-1, -3)), blocks(labels).amax((-1, -3))
    halved = blocks(fixed).mean((-1, -3)), blocks(moving, margins[0] - 2, margins[1] - 2, 2).mean((-1, -3))
    coarse = 2 * direct(*halved, torch.where(low == high, low, -1), 2)[1]

    def allowed(b, r):
        if literal:
            return [tuple(coarse[b, r].tolist())]
        y, x = (max(1 - m, min(m - 1, c)) for c, m in zip(coarse[b, r].tolist(), margins, strict=True))
        return [(cy + dy, cx + dx) for cy, cx in [(0, 0), (y, x)] for dy, dx in product((-1, 0, 1), repeat=2)]

    norms, offsets = direct(fixed, moving, labels, 2, allowed)
    result = coarse_to_fine_loss(*(t.to(device) for t in problem), radius=1, refine=1, literal=literal)
    assert result.offsets.tolist() == offsets.tolist()
    assert result.loss.item() == pytest.approx(norms.sum().item(), rel=1e-6)


def test_coarse_to_fine_finds_far_odd_shifts_and_fine_tones_that_the_literal_search_misses(device):
    y, x = torch.meshgrid(torch.arange(48.0), torch.arange(48.0), indexing="ij")
    moving = torch.stack([torch.sin(y / 5) + torch.sin(x / 6), (y + x) % 2])[None, :, None].to(device)
    labels = (x[:24, :24] >= 12).long()[None].to(device)
    offsets = torch.tensor([[[-9, 11], [-1, 0]]], device=device)
    fixed = shifted(moving, labels, offsets)
    assert torch.equal(fixed[0, 0, :, :12], moving[0, 0, 0, 3:27, 23:35])
    found = coarse_to_fine_loss(fixed, moving, labels)
    assert (found.loss.item(), found.offsets.tolist()) == (0, offsets.tolist())
    assert (coarse_to_fine_loss(fixed, moving, labels, literal=True, reduction="none").loss > 1).all()
