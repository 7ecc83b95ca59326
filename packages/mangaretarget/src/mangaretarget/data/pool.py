"""Examples drawn once and kept on the training device."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from .._core.progress import track


class Pool:
    """Every example of `dataset`, each a dict of tensors whose last two axes are a square picture.

    Example i has the shapes of example i % `kinds`. `workers` processes draw them.
    """

    def __init__(self, dataset: Any, workers: int, device: torch.device, kinds: int = 1) -> None:
        self.count, self.kinds, self.device = len(dataset), kinds, device
        self.stores: dict[int, dict[str, Tensor]] = defaultdict(dict)
        loader = DataLoader(dataset, None, num_workers=workers, generator=torch.Generator())
        for index, example in enumerate(track(loader, "Drawing pages")):
            store = self.stores[index % kinds]
            for name, tensor in example.items():
                if name not in store:
                    store[name] = tensor.new_empty(-(-self.count // kinds), *tensor.shape, device=device)
                store[name][index // kinds] = tensor

    def __len__(self) -> int:
        return self.count

    def get_batch(self, indices: Tensor) -> dict[str, Tensor]:
        """Examples of one kind, all turned and mirrored the same random way."""
        *flips, turn = (torch.rand(3) < 0.5).tolist()
        axes = [axis for axis, flip in zip((-2, -1), flips, strict=True) if flip]
        store, places = self.stores[int(indices[0]) % self.kinds], (indices // self.kinds).to(self.device)
        batch = {name: tensor[places].flip(axes) for name, tensor in store.items()}
        return {name: tensor.mT.contiguous() for name, tensor in batch.items()} if turn else batch
