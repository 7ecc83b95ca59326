"""The weights that ship with the library. docs/webtoongen-model-card.md is their model card."""

from pathlib import Path

DEFAULT_WEIGHTS = Path(__file__).with_name("default.safetensors")
CARTOON_STYLES = {"storybook": Path(__file__).with_name("cartoon-storybook.safetensors")}
DEFAULT_STYLE = "noto"
