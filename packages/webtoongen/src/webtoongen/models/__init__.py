"""The networks. They are plain modules, and know nothing of Lightning."""

from .base import Requests, TextToImage
from .cartoongan import CartoonDiscriminator, CartoonGenerator
from .dcgan import DCGANDiscriminator, DCGANGenerator
from .encoders import BERT, MINILM, EncoderSpec
from .packing import save_packed
from .painter import Painter
from .text import TextEncoder

__all__ = [
    "BERT",
    "MINILM",
    "CartoonDiscriminator",
    "CartoonGenerator",
    "DCGANDiscriminator",
    "DCGANGenerator",
    "EncoderSpec",
    "Painter",
    "Requests",
    "TextEncoder",
    "TextToImage",
    "save_packed",
]
