"""The multitask network and its parts. Plain `nn.Module`s."""

from .decoders import LAYOUT_MAPS, DenseDecoder, LayoutDecoder
from .encoder import DinoEncoder
from .network import Decoder, Encoder, MultitaskNetwork
from .swin import SharedAttentionNetwork, SwinDecoder, SwinEncoder
from .translator import Discriminators, Translator
from .unet import UNetDecoder, UNetEncoder

__all__ = [
    "LAYOUT_MAPS",
    "Decoder",
    "DenseDecoder",
    "DinoEncoder",
    "Discriminators",
    "Encoder",
    "LayoutDecoder",
    "MultitaskNetwork",
    "SharedAttentionNetwork",
    "SwinDecoder",
    "SwinEncoder",
    "Translator",
    "UNetDecoder",
    "UNetEncoder",
]
