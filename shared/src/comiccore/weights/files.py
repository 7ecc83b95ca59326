"""Read weight files and `fit` checkpoints, and write weight files. docs/training.md describes both formats."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from ..errors import InputError

FORMAT_VERSION = 1
KEY = "comiccore"
"""Our entry in a safetensors file's metadata, and in a checkpoint."""


@dataclass(frozen=True)
class Weights:
    """One network as it is stored.

    Attributes:
        architecture: `{"network": class name, "module": its module, "args": constructor arguments}`.
        state: The network's `state_dict`.
        notes: Facts about it that JSON can hold, such as the steps trained.
    """

    architecture: dict[str, Any]
    state: dict[str, Tensor]
    notes: dict[str, Any] = field(default_factory=dict)


def write_weights(weights: Weights, path: str | os.PathLike[str], *, half: bool = False) -> None:
    """Write a safetensors file. With `half`, matrices and kernels are stored in fp16 where their values fit."""
    tensors = {}
    for name, tensor in weights.state.items():
        tensor = tensor.detach().cpu().clone(memory_format=torch.contiguous_format)
        if tensor.is_floating_point():
            # Vectors are few, and hold the variances and scales that fp16 would flush to zero.
            if half and tensor.ndim > 1 and tensor.half().isfinite().all():
                tensor = tensor.half()
            if tensor.isnan().any():
                raise InputError(f"the weights hold NaN in {name}, so they were not written")
        tensors[name] = tensor
    header = {"format_version": FORMAT_VERSION, "architecture": weights.architecture, "notes": weights.notes}
    Path(path).write_bytes(safetensors.torch.save(tensors, {KEY: json.dumps(header)}))


def read_weights(path: str | os.PathLike[str], *, part: str | None = None) -> Weights:
    """Read a weight file, or one network of a checkpoint: the main one unless `part` names another."""
    parts = read_parts(path)
    if part is None:
        return next(iter(parts.values()))
    if part not in parts:
        raise InputError(f"{path}: holds no network called {part!r}, only {', '.join(parts)}")
    return parts[part]


def read_parts(path: str | os.PathLike[str]) -> dict[str, Weights]:
    """Every network in a file, the main one first. The kind of file is told by its content."""
    if not Path(path).is_file():
        raise InputError(f"{path}: {'is a folder, not a weight file' if Path(path).is_dir() else 'no such file'}")
    with Path(path).open("rb") as file:
        start = file.read(9)
    try:
        if start.startswith(b"PK\x03\x04"):
            return _checkpoint_parts(path)
        if start[8:] == b"{":
            return {"network": _weight_file(path)}
    except (safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path}: the file is damaged or incomplete") from error
    raise InputError(f"{path}: neither a .safetensors weight file nor a checkpoint from `fit`")


def load_checkpoint(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A checkpoint from `fit`, mapped into memory. Only tensors and plain values are unpickled."""
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except Exception as error:  # torch raises half a dozen types for a file that is not its own
        raise InputError(f"{path}: not a whole checkpoint of tensors and plain values") from error
    check_version(path, checkpoint.get(KEY) if isinstance(checkpoint, dict) else None)
    return checkpoint


def check_version(path: object, header: dict[str, Any] | None) -> None:
    """Refuse a file that is not ours, or that a later release wrote."""
    if header is None:
        raise InputError(f"{path}: not written by this library's `fit` or `export`, so its architecture is unknown")
    if (version := header["format_version"]) > FORMAT_VERSION:
        raise InputError(f"{path}: format version {version} is newer than this release reads; upgrade the library")


def first_difference(stored: Mapping[str, Any], own: Mapping[str, Any]) -> str | None:
    """In words, the first entry that keeps a stored state dict from loading into a network's own."""
    for name in {**own, **stored}:
        there, here = (
            tuple(getattr(state[name], "shape", ())) if name in state else "absent" for state in (stored, own)
        )
        if there != here:
            return f"{name} is {there} in the file and {here} in the network"
    return None


def _weight_file(path: str | os.PathLike[str]) -> Weights:
    with safetensors.safe_open(path, "pt") as file:
        header = json.loads((file.metadata() or {}).get(KEY, "null"))
        check_version(path, header)
        return Weights(header["architecture"], {name: file.get_tensor(name) for name in file.keys()}, header["notes"])  # noqa: SIM118


def _checkpoint_parts(path: str | os.PathLike[str]) -> dict[str, Weights]:
    checkpoint = load_checkpoint(path)
    header, parts = checkpoint[KEY], {}
    if not header["networks"]:
        raise InputError(f"{path}: its model is not built of `Network`s with plain arguments, so it cannot be rebuilt")
    for name, network in header["networks"].items():
        prefix = network["prefix"]
        state = {key.removeprefix(prefix): t for key, t in checkpoint["state_dict"].items() if key.startswith(prefix)}
        parts[name] = Weights(network["architecture"], state, header["notes"])
    return parts
