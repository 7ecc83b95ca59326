"""Resize manga so that line art scales and screentone keeps its pitch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._core.errors import InputError

if TYPE_CHECKING:
    from .evaluation.table import evaluate
    from .resizing.api import Decomposition, decompose, resize
    from .resizing.book import resize_book

# Imported on first use, so that `mangaretarget --help` does not wait for torch.
_HOMES = {
    "Decomposition": "resizing.api",
    "decompose": "resizing.api",
    "evaluate": "evaluation.table",
    "resize": "resizing.api",
    "resize_book": "resizing.book",
}
__all__ = ["Decomposition", "InputError", "decompose", "evaluate", "resize", "resize_book"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
