"""Plain networks: lattice copy's decomposition, and every part of the paper's."""

from .decomposer import Decomposer, Layers
from .discriminator import Discriminator
from .fusion import RPSM, Concatenation, Fused
from .lines import LineExtractor
from .proposals import anchor_proposals
from .retargeter import Decoder, Encoder, Retargeted, Retargeter
from .screenvae import Latent, ScreenDecoder, ScreenEncoder, ScreenVAE

__all__ = [
    "RPSM",
    "Concatenation",
    "Decoder",
    "Decomposer",
    "Discriminator",
    "Encoder",
    "Fused",
    "Latent",
    "Layers",
    "LineExtractor",
    "Retargeted",
    "Retargeter",
    "ScreenDecoder",
    "ScreenEncoder",
    "ScreenVAE",
    "anchor_proposals",
]
