"""LightningModules and DataModules. Importing this imports Lightning."""

from .decomposition import DecompositionModule
from .layer_data import LayerData
from .pair_data import PairData
from .retargeting import RetargetingModule
from .screenvae import ScreenVAEModule

__all__ = ["DecompositionModule", "LayerData", "PairData", "RetargetingModule", "ScreenVAEModule"]
