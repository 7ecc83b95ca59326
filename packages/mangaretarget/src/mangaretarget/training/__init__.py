"""LightningModules and DataModules. Importing this imports Lightning."""

from .decomposition import DecompositionModule
from .layer_data import LayerData

__all__ = ["DecompositionModule", "LayerData"]
