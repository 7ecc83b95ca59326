"""One loss a task. Each takes the prediction and the whole batch."""

from .base import TaskLoss
from .consistency import CrossTaskConsistency
from .depth import RankingLoss
from .gradnorm import GradNorm
from .layout import LayoutLoss
from .rotate import RotateLoss
from .segmentation import SegmentationLoss

__all__ = [
    "CrossTaskConsistency",
    "GradNorm",
    "LayoutLoss",
    "RankingLoss",
    "RotateLoss",
    "SegmentationLoss",
    "TaskLoss",
]
