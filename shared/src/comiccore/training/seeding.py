"""Random state as a function of the place in a run, so that no generator's state has to be saved."""

import hashlib
import os
import random

import numpy as np
import torch


def run_seed() -> int:
    """The seed given to `seed_everything`, or 0."""
    return int(os.environ.get("PL_GLOBAL_SEED", 0))


def derive_seed(*place: int | str) -> int:
    """A 32-bit seed that is unrelated to that of any other place."""
    return int.from_bytes(hashlib.blake2b(repr(place).encode(), digest_size=4).digest())


def reseed(*place: int | str, device: torch.device | None = None) -> None:
    """Seed the global generators of Python, numpy and torch, on the CPU and on `device`."""
    seed = derive_seed(*place)
    # All three are Mersenne twisters: with one seed they could draw the same numbers.
    torch.default_generator.manual_seed(seed)
    np.random.seed(seed ^ 0x9E3779B9)
    random.seed(seed ^ 0x7F4A7C15)
    if device is not None and device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)
