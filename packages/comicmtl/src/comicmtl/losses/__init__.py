"""One loss a task. Each takes the prediction and the whole batch."""

from .base import TaskLoss
from .depth import RankingLoss
from .layout import LayoutLoss
from .segmentation import SegmentationLoss

__all__ = ["LayoutLoss", "RankingLoss", "SegmentationLoss", "TaskLoss"]
