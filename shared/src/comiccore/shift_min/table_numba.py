"""The CPU back end of `cost_table`.

A row of pixels falls into runs of one region. For a run, a block of shifts is summed in vector registers: a
register holds neighbouring dx, so a pixel costs one load, subtraction and multiply-add for each dy, however short
the run. Numba does not find this form by itself, so the innermost loop is written as LLVM vectors.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from torch import Tensor

from .table import working_dtype

_ROWS = 11  # the sums of a block, and two spare values, fit AVX2's 16 registers
_LANES = 16 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 8
_WORK_PER_THREAD = 30_000_000  # differences, about 1 ms; for less, a new thread loses to torch's spinning workers


def numba_table(
    fixed: Tensor, templates: Tensor, labels: Tensor, centres: Tensor | None, regions: int, ry: int, rx: int, p: int
) -> Tensor:
    """`cost_table` in fp64, on as many threads as torch uses. Inputs are contiguous."""
    dtype = working_dtype(fixed, templates)
    batch, _, height, width = fixed.shape
    tall, wide = 2 * ry + 1, 2 * rx + 1
    corner = np.array([(templates.shape[3] - height) // 2 - ry, (templates.shape[4] - width) // 2 - rx])
    corners = corner + (np.zeros((batch, regions, 2), np.int64) if centres is None else centres.numpy())
    arrays = fixed.to(dtype).numpy(), templates.to(dtype).numpy(), labels.numpy()
    rows, lanes = min(tall, _ROWS), min(wide, _LANES)
    # Tuples carry the block's size and p in their types, so the kernel is compiled for each.
    form = (0,) * rows, (0,) * lanes, (0,) * p
    threads = max(1, min(torch.get_num_threads(), fixed.numel() * tall * wide // _WORK_PER_THREAD))

    def share(thread: int) -> np.ndarray:
        first, last = (batch * height * part // threads for part in (thread, thread + 1))
        table = np.empty((batch, regions, tall, wide))
        for top, left in product(_block_starts(tall, rows), _block_starts(wide, lanes)):
            block = np.zeros((batch, regions, rows, _register(lanes)))
            _sum_block(block, *arrays, corners + np.array([top, left]), first, last, *form)
            table[:, :, top : top + rows, left : left + lanes] = block[..., :lanes]
        return table

    with ThreadPoolExecutor(threads) as pool:
        others = pool.map(share, range(1, threads))
        return torch.from_numpy(sum(others, share(0))).flatten(2)


def _register(lanes: int) -> int:
    """The width of the register that holds `lanes` shifts. Its spare lanes read nothing, and their sums are dropped."""
    return 1 << (lanes - 1).bit_length()


def _block_starts(size: int, block: int) -> list[int]:
    """The last block overlaps the one before, so that none reads past the window."""
    return [min(start, size - block) for start in range(0, size, block)]


@intrinsic
def _add_run(_: Any, sums: Any, run: Any, patch: Any, pitch: Any, rows: Any, lanes: Any, power: Any) -> Any:
    """`sums[i, j] += |run[x] - patch[i * pitch + x + j]| ** power`, over every x of the run."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out, pixels, source = (context.make_array(signature.args[k])(context, builder, values[k]) for k in range(3))
        size, int32 = _register(len(lanes)), ir.IntType(32)
        vector = ir.VectorType(context.get_value_type(run.dtype), size)
        doubles = ir.VectorType(ir.DoubleType(), size)
        zero, lane_zero = ir.Constant(vector, None), ir.Constant(ir.VectorType(int32, size), None)
        mask = ir.Constant(ir.VectorType(ir.IntType(1), size), [int(lane < len(lanes)) for lane in range(size)])

        def llvm(name: str, *arguments: Any) -> Any:
            kind = ir.FunctionType(vector, [argument.type for argument in arguments])
            name = name.format(f"v{size}f{run.dtype.bitwidth}")
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

        def vector_at(array: Any, offset: Any, kind: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [offset]), kind.as_pointer())

        totals = [cgutils.alloca_once_value(builder, zero) for _ in range(len(rows))]
        with cgutils.for_range(builder, pixels.nitems) as loop:
            pixel = builder.load(builder.gep(pixels.data, [loop.index]))
            pixel = builder.shuffle_vector(builder.insert_element(zero, pixel, int32(0)), zero, lane_zero)
            for i, total in enumerate(totals):
                offset = builder.add(loop.index, builder.mul(values[3], cgutils.intp_t(i)))
                shifts = llvm("llvm.masked.load.{}.p0", vector_at(source, offset, vector), int32(4), mask, zero)
                error = builder.fsub(pixel, shifts)
                squared = len(power) == 2
                error = builder.fmul(error, error, flags=["contract"]) if squared else llvm("llvm.fabs.{}", error)
                builder.store(builder.fadd(builder.load(total), error, flags=["contract"]), total)
        for i, total in enumerate(totals):
            place = vector_at(out, cgutils.intp_t(i * size), doubles)
            widened = builder.load(total) if vector == doubles else builder.fpext(builder.load(total), doubles)
            builder.store(builder.fadd(builder.load(place, align=8), widened), place, align=8)
        return context.get_dummy_value()

    return numba.void(sums, run, patch, numba.intp, rows, lanes, power), generate


def _compiled(function: Any) -> Any:
    # In a checkout, every library's copy of this module is one file. Their cache entries must not be mixed up.
    function.__qualname__ += "_" + __name__.partition(".")[0]
    try:
        return numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:  # there is no writable folder for the cache
        return numba.njit(nogil=True)(function)


@_compiled
def _sum_block(
    block: np.ndarray,
    fixed: np.ndarray,
    templates: np.ndarray,
    labels: np.ndarray,
    corners: np.ndarray,
    first: int,
    last: int,
    rows: tuple[int, ...],
    lanes: tuple[int, ...],
    power: tuple[int, ...],
) -> None:
    """Add lines `first` to `last`, counted through the batch, to the block of shifts that begins at `corners`."""
    _, channels, height, width = fixed.shape
    for line in range(first, last):
        image, y = divmod(line, height)
        row, end = labels[image, y], 0
        while end < width:
            start, region = end, row[end]
            while end < width and row[np.uintp(end)] == region:
                end += 1
            if 0 <= region < block.shape[1]:
                template = region if templates.shape[1] > 1 else 0
                top, left = y + corners[image, region, 0], start + corners[image, region, 1]
                for channel in range(channels):
                    run, patch = fixed[image, channel, y, start:end], templates[image, template, channel, top, left:]
                    _add_run(block[image, region], run, patch, templates.shape[4], rows, lanes, power)  # type: ignore[call-arg]
