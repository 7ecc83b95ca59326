"""Plain networks."""

from .decomposer import Decomposer, Layers

__all__ = ["Decomposer", "Layers"]
