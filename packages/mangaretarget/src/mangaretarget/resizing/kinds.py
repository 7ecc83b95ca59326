"""Take a PIL image, array or tensor apart into 8-bit pages, and put results back into the same kind."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from PIL import Image

from .._core.books import normalise
from .._core.errors import InputError

Picture = TypeVar("Picture", Image.Image, np.ndarray, torch.Tensor)


def to_pages(picture: Picture) -> list[Image.Image]:
    """Mode L or RGB pages: one, or one for each item of a batch."""
    if not isinstance(picture, Image.Image | np.ndarray | torch.Tensor):
        hint = "; `resize_book` takes paths" if isinstance(picture, str) or hasattr(picture, "__fspath__") else ""
        raise InputError(f"expected a PIL image, an array or a tensor, not {type(picture).__name__}{hint}")
    if 0 in (picture.size if isinstance(picture, Image.Image) else picture.shape):
        raise InputError("the image is empty")
    if isinstance(picture, Image.Image):
        return [normalise(picture)]
    batch = _to_8_bits(_batch(picture))
    return [normalise(Image.fromarray(one[..., 0] if one.shape[-1] == 1 else one)) for one in batch]


def from_pages(pages: Sequence[Image.Image], like: Picture, grey: bool = False) -> Picture:
    """`pages` in the layout, type and device of `like`, with its channels or, if `grey`, with one."""
    if isinstance(like, Image.Image):
        mode = "L" if grey else like.mode if like.mode in ("LA", "RGB", "RGBA") else pages[0].mode
        return pages[0] if pages[0].mode == mode else pages[0].convert(mode)
    channels = 1 if grey or like.ndim == 2 else like.shape[-3 if isinstance(like, torch.Tensor) else -1]
    mode = ("L", "LA", "RGB", "RGBA")[channels - 1]
    batch: Any = np.stack([np.atleast_3d(np.asarray(page.convert(mode))) for page in pages])
    if isinstance(like, torch.Tensor):
        batch = torch.from_numpy(batch).permute(0, 3, 1, 2).contiguous()
        batch = batch[(0,) * (4 - like.ndim)]
        values = batch / 255 if like.is_floating_point() else batch > 127 if like.dtype == torch.bool else batch
        return values.to(like.device, like.dtype)
    batch = batch[0, ..., 0] if like.ndim == 2 else batch[0] if like.ndim == 3 else batch
    if like.dtype == bool:
        return batch > 127
    return (
        batch / np.float32(255) if like.dtype.kind == "f" else batch * like.dtype.type(257 ** (like.itemsize - 1))
    ).astype(like.dtype)


def _batch(picture: np.ndarray | torch.Tensor) -> np.ndarray:
    """As (B, H, W, C)."""
    if isinstance(picture, torch.Tensor):
        layouts, tensor = "(H, W), (C, H, W) or (B, C, H, W)", picture.detach().cpu()
        if tensor.dtype == torch.uint16:
            raise InputError("a tensor must be uint8, bool or floating point in 0..1, not uint16")
        array = (tensor.float() if tensor.is_floating_point() else tensor).numpy()
        array = np.moveaxis(array, -3, -1) if array.ndim > 2 else array
    else:
        layouts, array = "(H, W), (H, W, C) or (B, H, W, C)", picture
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim not in (3, 4) or array.shape[-1] > 4:
        raise InputError(f"expected the shape {layouts} with 1 to 4 channels, not {tuple(picture.shape)}")
    return array.reshape(-1, *array.shape[-3:])


def _to_8_bits(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint8:
        return array
    if array.dtype == np.uint16:
        array = array / np.float32(65535)
    elif array.dtype.kind not in "fb":
        raise InputError(f"pixels must be uint8, uint16, bool or floating point in 0..1, not {array.dtype}")
    low, high = float(array.min()), float(array.max())
    if not -0.25 <= low <= high <= 1.25:  # A resampler's ringing is let through.
        raise InputError(f"floating-point pixels must lie in 0..1, but these span {low:.3g}..{high:.3g}")
    return np.rint(array.astype(np.float32).clip(0, 1) * 255).astype(np.uint8)
