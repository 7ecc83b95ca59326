"""The weights that ship with the library."""

from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import torch

from .._core.hardware import memory_format
from .._core.weights import Network

N = TypeVar("N", bound=Network)
DECOMPOSER = Path(__file__).with_name("decomposer.safetensors")
SCREENVAE = Path(__file__).with_name("screenvae.safetensors")
RETARGETER = Path(__file__).with_name("retargeter.safetensors")


def load_once(kind: type[N], weights: str | PathLike[str], device: torch.device) -> N:
    """The network of a weight file or checkpoint, ready for inference. It is shared until the file changes."""
    path = Path(weights).absolute()
    return _load(kind, path, path.is_file() and path.stat().st_mtime_ns, device)  # type: ignore[arg-type]


@lru_cache(8)
def _load(kind: Any, path: Path, _modified: int, device: torch.device) -> Any:
    network = kind.load(path, device).to(memory_format=memory_format(device))
    return network.fuse() if hasattr(network, "fuse") else network
