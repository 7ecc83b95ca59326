"""Metrics, shift-min kernels, distributed training, and page and book I/O for comics."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .shift_min import ShiftMin, coarse_to_fine_loss, shift_min_loss

__all__ = ["ShiftMin", "coarse_to_fine_loss", "shift_min_loss"]


def __getattr__(name: str) -> Any:
    """Import torch only when it is wanted, so that a command's help stays quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import shift_min

    return getattr(shift_min, name)
