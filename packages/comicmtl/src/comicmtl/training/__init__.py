"""The LightningModule and the DataModule. Importing this imports Lightning."""

from .._core.training import make_trainer
from .datamodule import ComicDataModule
from .module import MultitaskModule

__all__ = ["ComicDataModule", "MultitaskModule", "make_trainer"]
