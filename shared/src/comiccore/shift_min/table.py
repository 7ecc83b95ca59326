"""The cost of every shift for every region: the one step that differs by back end.

Regions are disjoint, so each pixel reads only its own region's template and the table takes one pass whatever R is.
Every shift adds up its pixels in the same order, and the partial sums meet in fp64, so equal costs come out equal.
"""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec

import torch
from torch import Tensor

from .shifted import pixel_index, read


def cost_table(
    fixed: Tensor, templates: Tensor, labels: Tensor, centres: Tensor | None, regions: int, ry: int, rx: int, p: int
) -> Tensor:
    """(B, R, S) sums of |difference|^p, for the S = (2 ry + 1)(2 rx + 1) shifts in row-major order.

    Args:
        fixed: (B, C, H, W).
        templates: (B, R or 1, C, H + 2m, W + 2m).
        labels: (B, H, W) int64.
        centres: (B, R, 2) int64 offsets that the windows are centred on, or None for zero. No window may leave its
            template: the kernels do not check.
        regions: R.
        ry: The window's radius along y.
        rx: Along x.
        p: 1 or 2.
    """
    # The operator keeps the kernels opaque to torch.compile. Eager calls skip its dispatch.
    return (_operator if torch.compiler.is_compiling() else _run)(fixed, templates, labels, centres, regions, ry, rx, p)


def torch_table(
    fixed: Tensor, templates: Tensor, labels: Tensor, centres: Tensor | None, regions: int, ry: int, rx: int, p: int
) -> Tensor:
    """The plain-torch back end: one gather and one scatter for each shift."""
    batch, columns = len(fixed), templates.shape[4]
    inside = labels.clamp(0, regions - 1)
    bins = torch.where(inside == labels, labels, regions).flatten(1)  # ignored pixels go to a bin that is dropped
    index = pixel_index(templates, inside, labels.new_zeros(batch, regions, 2) if centres is None else centres)
    fixed = fixed.to(working_dtype(fixed, templates))
    wide = torch.float32 if fixed.device.type == "mps" else torch.float64
    table = fixed.new_zeros((2 * ry + 1) * (2 * rx + 1), batch, regions + 1, dtype=wide)
    steps = (dy * columns + dx for dy in range(-ry, ry + 1) for dx in range(-rx, rx + 1))
    for sums, step in zip(table, steps, strict=True):
        errors = (fixed - read(templates, index + step)).abs_().pow_(p)
        sums.scatter_add_(1, bins, errors.sum(1, dtype=wide).flatten(1))
    return table[..., :regions].permute(1, 2, 0).contiguous()


def working_dtype(fixed: Tensor, templates: Tensor) -> torch.dtype:
    """fp32, unless an input is fp64."""
    return torch.float64 if torch.float64 in (fixed.dtype, templates.dtype) else torch.float32


@cache
def back_end(device_type: str, dtype: torch.dtype) -> Callable[..., Tensor]:
    """The fastest table function that is installed."""
    if device_type == "cuda" and dtype == torch.float32 and find_spec("triton"):
        from .table_triton import triton_table

        return triton_table
    if device_type == "cpu" and find_spec("numba"):
        from .table_numba import numba_table

        return numba_table
    return torch_table


def _run(
    fixed: Tensor, templates: Tensor, labels: Tensor, centres: Tensor | None, regions: int, ry: int, rx: int, p: int
) -> Tensor:
    dtype = working_dtype(fixed, templates)
    if fixed.numel() == 0:
        return _blank(fixed, templates, labels, centres, regions, ry, rx, p)
    centres = None if centres is None else centres.contiguous()
    table = back_end(fixed.device.type, dtype)
    return table(fixed.contiguous(), templates.contiguous(), labels.contiguous(), centres, regions, ry, rx, p).to(dtype)


def _blank(
    fixed: Tensor, templates: Tensor, labels: Tensor, centres: Tensor | None, regions: int, ry: int, rx: int, p: int
) -> Tensor:
    shape = (fixed.shape[0], regions, (2 * ry + 1) * (2 * rx + 1))
    return fixed.new_zeros(shape, dtype=working_dtype(fixed, templates))


# Each library holds its own copy of this module, and a name registered twice would be replaced without a word.
_operator = torch.library.custom_op(f"{__name__.replace('.', '_')}::cost_table", _run, mutates_args=())
_operator.register_fake(_blank)
