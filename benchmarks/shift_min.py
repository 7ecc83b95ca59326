"""Time shift-min, forward and backward, beside a direct loop and the plain-torch forms of the same loss.

    python benchmarks/shift_min.py            # 512x512, 11x11, 8 and 32 regions
    python benchmarks/shift_min.py --wide     # also other sizes, windows and kinds of label

`gpu_check.py` runs the same forms on a GPU.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor

from comiccore import coarse_to_fine_loss, shift_min_loss


class Problem(NamedTuple):
    fixed: Tensor
    moving: Tensor
    labels: Tensor


Form = Callable[[Tensor, Tensor, Tensor], Tensor]


def make_problem(
    regions: int, side: int = 512, radius: int = 5, batch: int = 1, device: str = "cpu", scattered: bool = False
) -> Problem:
    """Voronoi regions, or a random region at every pixel, over noise. `fixed` takes the gradient, as in training."""
    torch.manual_seed(0)
    grid = torch.cartesian_prod(torch.arange(side), torch.arange(side)).float().to(device)
    labels = torch.stack([torch.cdist(grid, side * torch.rand(regions, 2).to(device)).argmin(1) for _ in range(batch)])
    labels = torch.randint_like(labels, regions) if scattered else labels
    moving = torch.rand(batch, regions, 1, side + 2 * radius, side + 2 * radius, device=device)
    fixed = torch.rand(batch, 1, side, side, device=device, requires_grad=True)
    return Problem(fixed, moving, labels.view(batch, side, side))


def ours(fixed: Tensor, moving: Tensor, labels: Tensor) -> Tensor:
    return shift_min_loss(fixed, moving, labels).loss


def direct_loop(fixed: Tensor, moving: Tensor, labels: Tensor) -> Tensor:
    """Equation 1 as written: every region and shift under autograd."""
    side, window = fixed.shape[-1], moving.shape[-1] - fixed.shape[-1] + 1
    total = fixed.new_zeros(())
    for image, region in product(range(moving.shape[0]), range(moving.shape[1])):
        mask, template = (labels[image] == region).float(), moving[image, region]
        shifts = product(range(window), repeat=2)
        norms = [(mask * (fixed[image] - template[:, y : y + side, x : x + side])).norm() for y, x in shifts]
        total = total + torch.stack(norms).min()
    return total


def _index(moving: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Each pixel's place in the flat templates at the first shift (B, N), and the step to each shift (S,)."""
    side, pitch = labels.shape[-1], moving.shape[-1]
    pixels, shifts = torch.arange(side, device=labels.device), torch.arange(pitch - side + 1, device=labels.device)
    index = labels * pitch * pitch + pixels[:, None] * pitch + pixels
    return index.flatten(1), (shifts[:, None] * pitch + shifts).flatten()


def _masks(moving: Tensor, labels: Tensor) -> Tensor:
    return (labels[:, None] == torch.arange(moving.shape[1], device=labels.device)[:, None, None]).float()


def gather_loop(fixed: Tensor, moving: Tensor, labels: Tensor) -> Tensor:
    """One gather and one scatter a shift."""
    index, steps = _index(moving, labels)
    flat, blank = moving.flatten(1), moving.new_zeros(moving.shape[:2])
    errors = ((flat[:, step:].gather(1, index) - fixed.flatten(1)).square_() for step in steps.tolist())
    return torch.stack([blank.scatter_add(1, labels.flatten(1), error) for error in errors], 2)


def gather_matmul(fixed: Tensor, moving: Tensor, labels: Tensor) -> Tensor:
    """One gather of pixels x shifts, summed into regions by a matrix product."""
    index, steps = _index(moving, labels)
    windows = moving.flatten(1).gather(1, (index[..., None] + steps).flatten(1)).view(*index.shape, -1)
    return _masks(moving, labels).flatten(2) @ (windows - fixed.flatten(1)[..., None]).square()


def gather_tiles(fixed: Tensor, moving: Tensor, labels: Tensor) -> Tensor:
    """The same gather, with the product split into many small ones, which fill a GPU."""
    index, steps = _index(moving, labels)
    windows = moving.flatten(1).gather(1, (index[..., None] + steps).flatten(1)).view(*index.shape, -1)
    errors = (windows - fixed.flatten(1)[..., None]).square().unflatten(1, (-1, 512))
    return (_masks(moving, labels).flatten(2).unflatten(2, (-1, 512)).transpose(1, 2) @ errors).sum(1)


def gather_rows(fixed: Tensor, moving: Tensor, labels: Tensor) -> Tensor:
    """Whole windows copied from an unfolded view, in pieces that stay in the cache, then a matrix product."""
    index, _ = _index(moving, labels)
    pitch, window = moving.shape[-1], moving.shape[-1] - fixed.shape[-1] + 1
    tables = []
    for flat, places, pixels, masks in zip(
        moving.flatten(1), index, fixed.flatten(1), _masks(moving, labels), strict=True
    ):
        windows = flat.unfold(0, window, 1).unfold(0, (window - 1) * pitch + 1, 1)[..., ::pitch].transpose(1, 2)
        pieces = zip(places.split(4096), pixels.split(4096), masks.flatten(1).split(4096, 1), strict=True)
        tables.append(sum(m @ windows.index_select(0, i).flatten(1).sub_(p[:, None]).square_() for i, p, m in pieces))
    return torch.stack(tables)


def fourier(fixed: Tensor, moving: Tensor, labels: Tensor) -> Tensor:
    """Two correlations a region, by FFT. It leaves out the term that no shift changes."""
    window, size = moving.shape[-1] - fixed.shape[-1] + 1, (-(-moving.shape[-1] // 32) * 32,) * 2
    masks, templates = _masks(moving, labels), moving[:, :, 0]
    a, b, c, d = (torch.fft.rfft2(x, size) for x in (templates.square(), masks, templates, masks * fixed))
    return torch.fft.irfft2(a * b.conj() - 2 * c * d.conj(), size)[..., :window, :window].flatten(2)


def dense(fixed: Tensor, moving: Tensor, labels: Tensor) -> Tensor:
    """Regions x shifts x pixels in one expression, which is only feasible when a compiler fuses it."""
    side = fixed.shape[-1]
    windows = moving[:, :, 0].unfold(2, side, 1).unfold(3, side, 1)
    return (_masks(moving, labels)[:, :, None, None] * (windows - fixed[:, None, None]).square()).sum((4, 5)).flatten(2)


def with_gradient(table: Form) -> Form:
    """A loss from a (B, R, S) table. As in ours, the search takes no gradient and only the chosen shift does."""

    def loss(fixed: Tensor, moving: Tensor, labels: Tensor) -> Tensor:
        with torch.no_grad():
            best = table(fixed, moving, labels).argmin(2)
        index, steps = _index(moving, labels)
        chosen = moving.flatten(1).gather(1, index + steps[best].gather(1, labels.flatten(1)))
        errors = (fixed.flatten(1) - chosen).square()
        if fixed.is_cuda:  # atomics on a few addresses are slow there
            sums = (_masks(moving, labels).flatten(2) * errors[:, None]).sum(2)
        else:
            sums = moving.new_zeros(moving.shape[:2]).scatter_add(1, labels.flatten(1), errors)
        return sums.clamp_min(1e-30).sqrt().sum()

    return loss


def step(form: Form, problem: Problem) -> Tensor:
    """Forward and backward."""
    loss = form(*problem)
    torch.autograd.grad(loss, [tensor for tensor in problem if tensor.requires_grad])
    return loss


def milliseconds(work: Callable[[], object], seconds: float = 1.0) -> float:
    """The median of as many calls as fit in `seconds`, after one to warm up."""
    work()
    times: list[float] = []
    while sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def _timed(form: Form, problem: Problem) -> float:
    return milliseconds(lambda: step(form, problem))


def _targets() -> None:
    tables = (gather_loop, gather_rows, gather_matmul, fourier)
    forms = {"direct loop": direct_loop} | {table.__name__: with_gradient(table) for table in tables}
    print("| regions | form | ms | ours is faster by |\n| --- | --- | --- | --- |")
    for regions in (8, 32):
        problem = make_problem(regions)
        base, value = _timed(ours, problem), ours(*problem)
        print(f"| {regions} | ours | {base:.2f} | |")
        for name, form in forms.items():
            torch.testing.assert_close(form(*problem), value, rtol=1e-3, atol=0)
            taken = _timed(form, problem)
            print(f"| {regions} | {name} | {taken:.1f} | {taken / base:.1f}x |", flush=True)


def _wide() -> None:
    both = make_problem(8)
    both.moving.requires_grad_()
    cases = {
        "64x64, 4 regions": make_problem(4, 64),
        "2048x2048, 8 regions": make_problem(8, 2048),
        "512x512, 8 regions scattered at random": make_problem(8, scattered=True),
        "512x512, 8 regions, 21x21": make_problem(8, radius=10),
        "8 images of 224x224, 1 region, 3x3": make_problem(1, 224, 1, batch=8),
        "512x512, 8 regions, gradients to both": both,
    }
    print("\n| case | ours, ms | best plain torch, ms |\n| --- | --- | --- |")
    for name, problem in cases.items():
        best = min(_timed(with_gradient(table), problem) for table in (gather_loop, gather_rows))
        print(f"| {name} | {_timed(ours, problem):.2f} | {best:.1f} |", flush=True)
    far = _timed(lambda *problem: coarse_to_fine_loss(*problem).loss, make_problem(8, radius=12))
    print(f"| 512x512, 8 regions, coarse to fine | {far:.2f} | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--wide", action="store_true")
    wide = parser.parse_args().wide
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads\n")
    _targets()
    if wide:
        _wide()
