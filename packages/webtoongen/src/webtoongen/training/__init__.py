"""LightningModules and DataModules. Importing this imports Lightning."""

from .._core.training import LastCheckpoint, make_trainer
from .cartoon import CartoonData, CartoonModule
from .painter import PainterModule
from .pair_data import PairData
from .paper import PaperModule

__all__ = ["CartoonData", "CartoonModule", "LastCheckpoint", "PainterModule", "PairData", "PaperModule", "make_trainer"]
