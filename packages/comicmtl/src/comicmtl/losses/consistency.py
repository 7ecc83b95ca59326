"""Cross-task consistency (Zamir et al.), the loss of the paper's convolutional multitask baseline."""

from __future__ import annotations

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..classes import CLASSES
from ..models.unet import TaskMapping
from .base import Batch
from .rotate import RotateLoss, inverse_depth
from .segmentation import SegmentationLoss


class CrossTaskConsistency(nn.Module):
    """A prediction must map to the other task as its label does.

    Departure from the original, which trains the two mappings beforehand: here they learn from the labels alongside,
    and take no gradient from the predictions.

    Args:
        width: channels of the mappings.
    """

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.to_depth, self.to_classes = TaskMapping(len(CLASSES), 1, width), TaskMapping(1, len(CLASSES), width)
        self.depth_loss, self.class_loss = RotateLoss(), SegmentationLoss()

    def forward(self, predictions: Mapping[str, Tensor], batch: Batch) -> dict[str, Tensor]:
        """Terms by name, from the "segmentation" and "depth" predictions and the batch's labels."""
        small = {name: batch[name][:, 2::4, 2::4] for name in ("classes", "nearness")}
        depth, measured = inverse_depth(small["nearness"])
        classes = (small["classes"][:, None] == torch.arange(len(CLASSES), device=depth.device)[:, None, None]).float()
        logits, nearness = (
            F.interpolate(predictions[task].float(), depth.shape[-2:], mode="area")
            for task in ("segmentation", "depth")
        )
        from_classes, from_depth = self.to_depth(classes).float(), self.to_classes(depth).float()
        seen_depth = _frozen(self.to_depth, logits.softmax(1) * classes.sum(1, keepdim=True))
        seen_classes = _frozen(self.to_classes, nearness.exp() * measured)
        return {
            "mapping/depth": self.depth_loss(F.logsigmoid(from_classes), small),
            "mapping/segmentation": self.class_loss(from_depth, small),
            "consistency/segmentation": F.l1_loss(seen_depth.sigmoid(), from_classes.detach().sigmoid()),
            "consistency/depth": (seen_classes.softmax(1) - from_depth.detach().softmax(1)).abs().sum(1).mean(),
        }


def _frozen(network: nn.Module, maps: Tensor) -> Tensor:
    weights = {name: parameter.detach() for name, parameter in network.named_parameters()}
    return torch.func.functional_call(network, weights, (maps,)).float()
