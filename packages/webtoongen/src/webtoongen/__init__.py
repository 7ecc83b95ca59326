"""Webtoon panels from Korean, English, Japanese and Chinese text."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._core.errors import InputError

if TYPE_CHECKING:
    from .cartoon import Cartoonizer, cartoonize
    from .data.preparation import prepare
    from .data.store import Store
    from .drawing import Artist, Picture, generate
    from .evaluation.report import evaluate
    from .strip import storyboard

# They are imported on first use, so that `webtoongen --help` does not wait for torch.
_HOMES = {
    "Artist": "drawing",
    "Cartoonizer": "cartoon",
    "Picture": "drawing",
    "Store": "data.store",
    "cartoonize": "cartoon",
    "evaluate": "evaluation.report",
    "generate": "drawing",
    "prepare": "data.preparation",
    "storyboard": "strip",
}
__all__ = [
    "Artist",
    "Cartoonizer",
    "InputError",
    "Picture",
    "Store",
    "cartoonize",
    "evaluate",
    "generate",
    "prepare",
    "storyboard",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
