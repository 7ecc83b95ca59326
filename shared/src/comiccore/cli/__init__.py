"""The command line of a library: its own verbs, `export`, and Lightning's `fit`, `validate`, `test` and `predict`."""

from .command import run
from .verbs import Option

__all__ = ["Option", "run"]
