"""The multitask network and its parts. Plain `nn.Module`s."""

from .decoders import LAYOUT_MAPS, DenseDecoder, LayoutDecoder
from .encoder import DinoEncoder
from .network import Decoder, Encoder, MultitaskNetwork

__all__ = ["LAYOUT_MAPS", "Decoder", "DenseDecoder", "DinoEncoder", "Encoder", "LayoutDecoder", "MultitaskNetwork"]
