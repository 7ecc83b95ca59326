"""A treatment to a vertical strip."""

from .board import Storyboard, storyboard

__all__ = ["Storyboard", "storyboard"]
