"""The operator among the rest of torch: compilation, threads, second derivatives, other copies and wrong arguments."""

import pytest
import torch

from comiccore import coarse_to_fine_loss, shift_min_loss
from comiccore.shift_min import table


def problem(side=12, margin=2, device="cpu", dtype=torch.float32):
    torch.manual_seed(0)
    fixed = torch.rand(2, 1, side, side, device=device, dtype=dtype, requires_grad=True)
    moving = torch.rand(2, 3, 1, side + 2 * margin, side + 2 * margin, device=device, dtype=dtype, requires_grad=True)
    return fixed, moving, torch.randint(-1, 3, (2, side, side), device=device)


def both(fixed, moving, labels):
    plain = shift_min_loss(fixed, moving, labels)
    far = coarse_to_fine_loss(fixed, moving, labels, 1, radius=1, refine=1, reduction="mean")
    return plain.loss + far.loss, plain.offsets, far.offsets


def with_gradients(function, arguments):
    loss, *offsets = function(*arguments)
    return loss, *offsets, *torch.autograd.grad(loss, arguments[:2])


@pytest.mark.parametrize(
    ("device", "backend"), [("cpu", "aot_eager"), pytest.param("cuda", "inductor", marks=pytest.mark.cuda)]
)
def test_it_compiles_into_one_graph(device, backend):
    compiled = torch.compile(both, fullgraph=True, backend=backend)
    arguments = problem(device=device)
    torch.testing.assert_close(with_gradients(compiled, arguments), with_gradients(both, arguments))


def test_it_compiles_for_changing_sizes():
    compiled = torch.compile(shift_min_loss, fullgraph=True, backend="eager")
    for arguments in (problem(12), problem(14)):
        torch.testing.assert_close(with_gradients(compiled, arguments), with_gradients(shift_min_loss, arguments))


@pytest.mark.cuda
def test_cuda_never_waits_for_the_host():
    arguments = problem(device="cuda")
    torch.cuda.set_sync_debug_mode("error")
    try:
        results = with_gradients(both, arguments)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    on_cpu = with_gradients(both, [tensor.cpu() for tensor in arguments])
    torch.testing.assert_close(results, on_cpu, check_device=False)


def test_two_libraries_keep_their_own_operators(twin, monkeypatch):
    other = twin("shift_min")
    assert other.shift_min_loss(*problem()).loss == shift_min_loss(*problem()).loss
    monkeypatch.setattr(other.table, "back_end", lambda *_: lambda *arguments: 4 * table.torch_table(*arguments))

    def losses(*arguments):
        return shift_min_loss(*arguments).loss, other.shift_min_loss(*arguments).loss

    ours, theirs = torch.compile(losses, fullgraph=True, backend="eager")(*problem())
    assert theirs.item() == pytest.approx(2 * ours.item())


def test_threads_share_the_rows_out_exactly(monkeypatch):
    fixed, moving, labels = (tensor.detach() for tensor in problem(side=31, margin=5))
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    monkeypatch.setattr("comiccore.shift_min.table_numba._WORK_PER_THREAD", 1)
    arguments = fixed, moving, labels, None, 3, 5, 5, 2
    torch.testing.assert_close(table.cost_table(*arguments), table.torch_table(*arguments).float())


def test_first_and_second_derivatives_in_fp64():
    fixed, moving, labels = problem(side=4, margin=1, dtype=torch.float64)

    def loss(fixed, moving):
        return shift_min_loss(fixed, moving, labels).loss

    assert torch.autograd.gradcheck(loss, (fixed, moving), fast_mode=True)
    assert torch.autograd.gradgradcheck(loss, (fixed, moving), fast_mode=True)


def test_an_empty_batch():
    fixed, moving, labels = (tensor[:0] for tensor in problem())
    loss, offsets = shift_min_loss(fixed, moving, labels)
    loss.backward()
    assert (loss.item(), offsets.shape) == (0, (0, 3, 2))


def test_wrong_arguments_are_refused():
    fixed, moving, labels = problem()
    for wrong in (moving[..., 1:], moving[..., :10, :], moving[:, 0], moving[:1], moving[:, :0]):
        with pytest.raises(ValueError, match=r"expected fixed \(B, C, H, W\)"):
            shift_min_loss(fixed, wrong, labels)
    with pytest.raises(ValueError, match="expected fixed"):
        shift_min_loss(fixed, moving, labels[:, 1:])
    with pytest.raises(TypeError, match="for a mask"):
        shift_min_loss(fixed, moving, labels > 0)
    with pytest.raises(ValueError, match="p must be 1 or 2"):
        shift_min_loss(fixed, moving, labels, 3)
    with pytest.raises(ValueError, match="margin of moving"):
        coarse_to_fine_loss(fixed, moving, labels)
