"""What a task's loss is."""

from __future__ import annotations

from collections.abc import Mapping

from torch import Tensor, nn
from torch.nn import functional as F

Batch = Mapping[str, Tensor]


class TaskLoss(nn.Module):
    """Scores one decoder's prediction against a batch.

    Args:
        weight: the task's share of the total loss (w in the paper's equation 1).
    """

    needs: tuple[str, ...] = ()
    """The labels that a batch must hold for this loss to apply."""

    def __init__(self, weight: float = 1.0) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, prediction: Tensor, batch: Batch) -> Tensor:
        """An unweighted scalar. Labels that say nothing give 0, with a gradient."""
        raise NotImplementedError


def at_size_of(prediction: Tensor, labels: Tensor) -> Tensor:
    """A (B, C, h, w) prediction in float32, resized if need be to (B, H, W) labels."""
    if prediction.shape[-2:] == labels.shape[-2:]:
        return prediction.float()
    return F.interpolate(prediction.float(), labels.shape[-2:], mode="bilinear")


def labels_at(labels: Tensor, maps: Tensor) -> Tensor:
    """(B, H, W) labels in float32, sampled at the centres of the cells of (..., h, w) maps."""
    return F.interpolate(labels[:, None].float(), maps.shape[-2:], mode="nearest-exact")[:, 0]
