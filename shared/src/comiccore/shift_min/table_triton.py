"""The CUDA back end of `cost_table`.

A program takes one tile of pixels and a block of shifts. For each region in the tile, usually one or two, it sums in
registers down the tile's rows, then across its columns, and adds the result to the table with one fp64 atomic a shift.
"""

from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor


class Launch(NamedTuple):
    """A tile's height and width, the most shifts that a program takes, and its warps. All are powers of two."""

    height: int = 8
    width: int = 32
    shifts: int = 128
    warps: int = 4


def triton_table(
    fixed: Tensor,
    templates: Tensor,
    labels: Tensor,
    centres: Tensor | None,
    regions: int,
    ry: int,
    rx: int,
    p: int,
    launch: Launch = Launch(),  # noqa: B008
) -> Tensor:
    """`cost_table` in fp64, from fp32 differences. Inputs are contiguous."""
    batch, channels, height, width = fixed.shape
    _, count, _, rows, columns = templates.shape
    shifts = (2 * ry + 1) * (2 * rx + 1)
    block = min(launch.shifts, 1 << (shifts - 1).bit_length())
    table = torch.zeros(batch, regions, shifts, dtype=torch.float64, device=fixed.device)
    tiles = -(-height // launch.height) * -(-width // launch.width)
    with torch.cuda.device_of(fixed):
        table_kernel[batch * tiles, -(-shifts // block)](
            *(table, fixed, templates, labels, centres, regions, count, height, width, rows, columns),
            *(channels, ry, rx, p, launch.height, launch.width, block),
            num_warps=launch.warps,
        )
    return table


@triton.jit(do_not_specialize=["regions", "count", "height", "width", "rows", "columns"])
def table_kernel(
    table: tl.tensor,
    fixed: tl.tensor,
    templates: tl.tensor,
    labels: tl.tensor,
    centres: tl.tensor,
    regions: tl.tensor,
    count: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    CHANNELS: tl.constexpr,
    RY: tl.constexpr,
    RX: tl.constexpr,
    P: tl.constexpr,
    TILE_HEIGHT: tl.constexpr,
    TILE_WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    across, down = tl.cdiv(width, TILE_WIDTH), tl.cdiv(height, TILE_HEIGHT)
    image = (tl.program_id(0) // (across * down)).to(tl.int64)
    top = tl.program_id(0) // across % down * TILE_HEIGHT
    xs = tl.program_id(0) % across * TILE_WIDTH + tl.arange(0, TILE_WIDTH)[None, :]
    labels += image * height * width

    SHIFTS: tl.constexpr = (2 * RY + 1) * (2 * RX + 1)
    shift = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    real = tl.minimum(shift, SHIFTS - 1)[:, None]  # spare lanes repeat the last shift, and are not stored
    window = (real // (2 * RX + 1) - RY) * columns + real % (2 * RX + 1) - RX + xs

    ys = top + tl.arange(0, TILE_HEIGHT)[:, None]
    tile = tl.load(labels + ys * width + xs, (ys < height) & (xs < width), -1)
    tile = tl.where((tile >= 0) & (tile < regions), tile, regions).to(tl.int32)
    region = tl.min(tile)
    while region < regions:
        corner = ((rows - height) // 2 * columns + (columns - width) // 2).to(tl.int64)
        if centres is not None:
            centre = centres + (image * regions + region) * 2
            corner += tl.load(centre) * columns + tl.load(centre + 1)
        template = templates + (image * count + region % count) * CHANNELS * rows * columns + corner
        picture = fixed + image * CHANNELS * height * width
        sums = tl.zeros((BLOCK, TILE_WIDTH), tl.float32)
        for _channel in range(CHANNELS):
            for row in range(TILE_HEIGHT):
                y = top + row
                inside = tl.load(labels + y * width + xs, (y < height) & (xs < width), -1) == region
                pixels = tl.load(picture + y * width + xs, inside, 0.0).to(tl.float32)
                error = pixels - tl.load(template + y * columns + window, inside, 0.0).to(tl.float32)
                sums += error * error if P == 2 else tl.abs(error)
            picture += height * width
            template += rows * columns
        place = table + (image * regions + region) * SHIFTS + shift
        tl.atomic_add(place, tl.sum(sums, 1).to(tl.float64), shift < SHIFTS, sem="relaxed")
        region = tl.min(tl.where(tile > region, tile, regions))
