"""The page synthesiser, and datasets made with it."""

from .layers import LayerPages
from .page import Fill, Region, Rendering, Solid, Stroke, Text, VectorPage
from .scanning import scan
from .synthesiser import Synthesiser
from .tones import Tone

__all__ = [
    "Fill",
    "LayerPages",
    "Region",
    "Rendering",
    "Solid",
    "Stroke",
    "Synthesiser",
    "Text",
    "Tone",
    "VectorPage",
    "scan",
]
