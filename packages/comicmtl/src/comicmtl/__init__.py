"""Segmentation and depth for comic panels, and page reflow for other screens.

The names below are imported on first use, so that importing the package does not import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._core.errors import InputError as InputError
    from .analysis.book import analyze as analyze
    from .analysis.book import label as label
    from .analysis.layout import Layout as Layout
    from .analysis.layout import Region as Region
    from .analysis.page import analyze_page as analyze_page
    from .analysis.page import find_layout as find_layout
    from .analysis.predictor import Predictor as Predictor
    from .classes import CLASSES as CLASSES
    from .evaluation.folder import evaluate as evaluate
    from .reflow.book import reconfigure as reconfigure
    from .reflow.page import reconfigure_page as reconfigure_page
    from .reflow.targets import Target as Target
    from .retargeting.api import retarget as retarget
    from .retargeting.warp import Warp as Warp
    from .translation.book import translate as translate

_HOMES = {
    "CLASSES": "classes",
    "InputError": "_core.errors",
    "Layout": "analysis.layout",
    "Predictor": "analysis.predictor",
    "Region": "analysis.layout",
    "Target": "reflow.targets",
    "Warp": "retargeting.warp",
    "analyze": "analysis.book",
    "analyze_page": "analysis.page",
    "evaluate": "evaluation.folder",
    "find_layout": "analysis.page",
    "label": "analysis.book",
    "reconfigure": "reflow.book",
    "reconfigure_page": "reflow.page",
    "retarget": "retargeting.api",
    "translate": "translation.book",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
