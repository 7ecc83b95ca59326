"""The LightningModules and DataModules. Importing this imports Lightning."""

from .._core.training import make_trainer
from .datamodule import ComicDataModule
from .module import MultitaskModule
from .paper import PaperModule
from .paper_data import PaperDataModule
from .translation import TranslationModule

__all__ = ["ComicDataModule", "MultitaskModule", "PaperDataModule", "PaperModule", "TranslationModule", "make_trainer"]
