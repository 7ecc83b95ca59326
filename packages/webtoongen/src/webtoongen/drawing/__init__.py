"""Text to pictures."""

from .artist import Artist, Picture, generate

__all__ = ["Artist", "Picture", "generate"]
