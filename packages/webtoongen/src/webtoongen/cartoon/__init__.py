"""Photos to cartoons."""

from .cartoonizer import Cartoonizer, cartoonize

__all__ = ["Cartoonizer", "cartoonize"]
