"""Weights in 8 bits a value, as the default model ships. Loading restores float32."""

import os
from dataclasses import replace

import torch

from .._core.outputs import atomic_file
from .._core.weights import Network, Weights, write_weights

STEP = ":step"
SMALL = 200_000
"""A tensor with fewer values keeps its precision: the last layers are small, and their errors show most."""


def save_packed(network: Network, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a weight file in which each large matrix or kernel is int8, with one step size a row."""
    state = {}
    for name, tensor in network.state_dict().items():
        if tensor.is_floating_point() and tensor.ndim > 1 and tensor.numel() >= SMALL:
            rows = tensor.float().flatten(1)
            step = state[name + STEP] = rows.abs().amax(1).clamp_min(1e-12) / 127
            tensor = (rows / step[:, None]).round().to(torch.int8).reshape(tensor.shape)
        state[name] = tensor
    with atomic_file(path, overwrite=overwrite) as temporary:
        write_weights(Weights(network.architecture(), state, network.notes), temporary, half=True)


def unpack(weights: Weights) -> Weights:
    state = {name: tensor for name, tensor in weights.state.items() if not name.endswith(STEP)}
    for name, tensor in state.items():
        if (step := weights.state.get(name + STEP)) is not None:
            state[name] = (tensor.flatten(1) * step[:, None]).reshape(tensor.shape)
    return replace(weights, state=state)
