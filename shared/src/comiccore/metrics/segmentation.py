"""Mean intersection over union."""

from typing import Any, Literal

from torch import Tensor
from torchmetrics.classification import MulticlassConfusionMatrix

from ..errors import InputError
from .base import require_same_shape


class MeanIoU(MulticlassConfusionMatrix):
    """IoU in 0..1 of each class over all pixels seen, averaged over the classes present.

    `update(preds, target)` takes classes (B, H, W) or logits (B, classes, H, W), and classes (B, H, W).

    Args:
        num_classes: How many there are.
        ignore_index: The value of target pixels that do not count.
        present: "target" averages over the classes in the ground truth. "either" also counts, as 0, a class that
            was only predicted, as scikit-learn and torchmetrics' Jaccard index do.
    """

    higher_is_better = True

    def __init__(
        self,
        num_classes: int,
        ignore_index: int | None = 255,
        present: Literal["target", "either"] = "target",
        **kwargs: Any,
    ) -> None:
        # torchmetrics' own check sorts every pixel, and still lets a class out of range be counted as another.
        super().__init__(num_classes, ignore_index, validate_args=False, **kwargs)
        self.present = present

    def update(self, preds: Tensor, target: Tensor) -> None:
        classes = preds.max(1).indices if preds.is_floating_point() and preds.ndim == target.ndim + 1 else preds
        require_same_shape(target.ndim, "(B, H, W)", classes, target)
        if classes.is_floating_point() or target.is_floating_point():
            raise InputError("classes must be integers, and logits must have a class axis")
        classes, target = classes.long(), target.long()
        for name, values in {"predicted": classes, "target": target}.items():
            counted = values if self.ignore_index is None else values.where(target != self.ignore_index, 0)
            low, high = (int(bound) for bound in counted.aminmax())
            if low < 0 or high >= self.num_classes:
                raise InputError(f"{name} class {low if low < 0 else high} is outside 0..{self.num_classes - 1}")
        super().update(classes, target)

    def compute(self) -> Tensor:
        scores = self._scores()
        if scores.isnan().all():
            raise InputError("MeanIoU was given no labelled pixel")
        return scores.nanmean()

    def per_class(self) -> Tensor:
        """(num_classes,) IoU, NaN for a class that is not present. Under DDP every process must call it."""
        with self.sync_context(should_sync=self._to_sync):
            return self._scores()

    def _scores(self) -> Tensor:
        hits, truth = self.confmat.diagonal(), self.confmat.sum(1)
        union = truth + self.confmat.sum(0) - hits
        return (hits / union).where((truth if self.present == "target" else union) > 0, float("nan"))
