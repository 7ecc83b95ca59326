"""The weights that ship with the library."""

from pathlib import Path

DECOMPOSER = Path(__file__).with_name("decomposer.safetensors")
