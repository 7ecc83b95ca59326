"""The weights that ship with the library. docs/comicmtl-model-card.md is their model card."""

from pathlib import Path

DEFAULT_WEIGHTS = Path(__file__).with_name("default.safetensors")
