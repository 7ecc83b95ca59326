"""The losses: check the arguments, search without gradients, and differentiate at the chosen shifts alone."""

from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

from .search import search, search_coarse_to_fine
from .shifted import distinct_templates, margins, per_pixel, pixel_index, read

Reduction = Literal["sum", "mean", "none"]


class ShiftMin(NamedTuple):
    """The result of a shift-min loss.

    Attributes:
        loss: A scalar, or (B, R) if not reduced; fp32, or fp64 for fp64 inputs.
        offsets: (B, R, 2) int64, each region's best (dy, dx). Pixel (y, x) of `fixed` is compared with pixel
            (r + y + dy, r + x + dx) of its template. Ties go to the shortest shift, then to the least dy, then to
            the least dx, so an empty region has (0, 0).
    """

    loss: Tensor
    offsets: Tensor


def shift_min_loss(
    fixed: Tensor, moving: Tensor, labels: Tensor, p: int = 2, *, reduction: Reduction = "sum"
) -> ShiftMin:
    """Shift each region's template to where it best matches `fixed`, and measure what is left.

    Args:
        fixed: (B, C, H, W).
        moving: (B, R, C, H + 2r, W + 2r), a template for each region. The margin r is the search radius, and may
            differ between the axes. Regions can share one template through `expand`, which is not copied.
        labels: (B, H, W) integers over `fixed`. Pixels outside 0..R-1 are ignored, whatever they hold.
        p: 1 or 2.
        reduction: "sum" adds the unsquared p-norm of every region of every image, and "none" returns those norms.
            "mean" is the mean of |difference|^p over the labelled pixels and channels of the batch.

    Gradients reach `fixed` and `moving`, and are zero at zero distance.
    """
    labels = _checked(fixed, moving, labels, p, reduction)
    costs, offsets = search(fixed.detach(), moving.detach(), labels, p, margins(moving, labels))
    return _reduce(fixed, moving, labels, costs, offsets, p, reduction)


def coarse_to_fine_loss(
    fixed: Tensor,
    moving: Tensor,
    labels: Tensor,
    p: int = 2,
    *,
    radius: int = 5,
    refine: int = 2,
    literal: bool = False,
    reduction: Reduction = "sum",
) -> ShiftMin:
    """`shift_min_loss` with twice the reach, found by a first search at half size.

    The manga paper takes twice the half-size offset as it is. That reaches only even offsets, and halving destroys
    tones of a pitch under 4 px, so by default the full size is searched too: round zero and round that offset.

    Args:
        fixed: (B, C, H, W).
        moving: (B, R, C, H + 2m, W + 2m), with a margin m of at least 2 x `radius`.
        labels: (B, H, W), as for `shift_min_loss`.
        p: 1 or 2.
        radius: Of the half-size search, and of the full-size search round zero.
        refine: The radius of the full-size search round twice the half-size offset.
        literal: Search as the paper does.
        reduction: As for `shift_min_loss`.
    """
    labels = _checked(fixed, moving, labels, p, reduction)
    if not 0 <= refine <= 2 * radius <= min(margins(moving, labels)):
        raise ValueError(
            f"need 0 <= refine <= 2 x radius <= the margin of moving, not {refine}, {2 * radius} and "
            f"{min(margins(moving, labels))}"
        )
    costs, offsets = search_coarse_to_fine(fixed.detach(), moving.detach(), labels, p, radius, refine, literal)
    return _reduce(fixed, moving, labels, costs, offsets, p, reduction)


def _checked(fixed: Tensor, moving: Tensor, labels: Tensor, p: int, reduction: str) -> Tensor:
    """The kernels index memory by these shapes. Returns the labels as contiguous int64."""
    if p not in (1, 2) or reduction not in ("sum", "mean", "none"):
        raise ValueError(f"p must be 1 or 2 and reduction sum, mean or none, not {p} and {reduction}")
    if not (fixed.is_floating_point() and moving.is_floating_point()):
        raise TypeError(f"fixed and moving must be floating point, not {fixed.dtype} and {moving.dtype}")
    if labels.is_floating_point() or labels.dtype == torch.bool:
        raise TypeError(f"labels must be integers, not {labels.dtype}; for a mask, pass torch.where(mask, 0, -1)")
    if not fixed.device == moving.device == labels.device:
        raise ValueError(f"fixed, moving and labels are on {fixed.device}, {moving.device} and {labels.device}")
    if (fixed.ndim, moving.ndim, labels.ndim) == (4, 5, 3):
        batch, channels, height, width = fixed.shape
        images, regions, depth, rows, columns = moving.shape
        fits = rows >= height and columns >= width and (rows - height) % 2 == (columns - width) % 2 == 0
        if fits and regions > 0 and (images, depth) == (batch, channels) and labels.shape == (batch, height, width):
            return labels.long().contiguous()
    raise ValueError(
        "expected fixed (B, C, H, W), moving (B, R, C, H + 2r, W + 2r) and labels (B, H, W), not "
        f"{tuple(fixed.shape)}, {tuple(moving.shape)} and {tuple(labels.shape)}"
    )


def _reduce(
    fixed: Tensor, moving: Tensor, labels: Tensor, costs: Tensor, offsets: Tensor, p: int, reduction: str
) -> ShiftMin:
    distances = _Distances.apply(fixed, moving, labels, costs, offsets, p, p == 2 and reduction != "mean")
    if reduction == "mean":
        counted = ((labels >= 0) & (labels < moving.shape[1])).sum() * fixed.shape[1]
        return ShiftMin(distances.sum() / counted.clamp_min(1), offsets)
    return ShiftMin(distances.sum() if reduction == "sum" else distances, offsets)


class _Distances(torch.autograd.Function):
    """Gives gradients to the (B, R) `costs` that the search has already summed, or to their square roots."""

    @staticmethod
    def forward(
        ctx: Any, fixed: Tensor, moving: Tensor, labels: Tensor, costs: Tensor, offsets: Tensor, p: int, root: bool
    ) -> Tensor:
        distances = costs.sqrt() if root else costs.clone()
        ctx.save_for_backward(fixed, moving, labels, offsets, distances)
        ctx.p, ctx.root = p, root
        return distances

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        fixed, moving, labels, offsets, distances = ctx.saved_tensors
        if ctx.root:  # where the norm is 0 so is every difference, and any finite slope gives a gradient of 0
            slope = slope / distances.clamp_min(1e-19)
        elif ctx.p == 2:
            slope = 2 * slope
        regions = labels.clamp(0, moving.shape[1] - 1)
        templates = distinct_templates(moving)
        difference = fixed.to(slope.dtype) - read(templates, pixel_index(templates, regions, offsets))
        difference = torch.where((regions == labels).unsqueeze(1), difference, 0)
        gradient = (difference if ctx.p == 2 else difference.sign_()).mul_(per_pixel(slope, regions))
        to_moving = None
        if ctx.needs_input_grad[1]:
            index = pixel_index(moving, regions, offsets).flatten(1)
            blank = moving.new_zeros(moving.shape).flatten(1)
            to_moving = blank.scatter_add_(1, index, -gradient.flatten(1).to(moving.dtype)).view(moving.shape)
        return gradient.to(fixed.dtype) if ctx.needs_input_grad[0] else None, to_moving, None, None, None, None, None
