"""CartoonGAN's edge-promoting fakes."""

import torch
import torch.nn.functional as F
from torch import Tensor


def blur_edges(images: Tensor, threshold: float = 0.25) -> Tensor:
    """Blur ``(n, 3, h, w)`` drawings in -1..1 along their edges only: find edges, dilate them, and smooth there.

    Departure: a gradient threshold stands in for Canny, whose thinning the dilation would undo. So it runs on the
    training device, for each batch, and needs no prepared copy of the drawings.
    """
    padded = F.pad(images, (1, 1, 1, 1), mode="replicate")
    across, down = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2], padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    edges = (torch.hypot(across, down).amax(1, keepdim=True) > threshold).to(images.dtype)
    smooth = images
    for _ in range(2):  # two 3x3 boxes are close to the customary 5x5 Gaussian
        smooth = F.avg_pool2d(smooth, 3, 1, 1, count_include_pad=False)
    return torch.lerp(images, smooth, F.max_pool2d(edges, 5, 1, 2))
