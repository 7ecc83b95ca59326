"""Cross-entropy that also learns from pixels whose class is only partly known."""

from __future__ import annotations

import torch
from torch import Tensor

from ..classes import ANY_STUFF, CLASSES, IGNORE, NOT_PERSON, NOT_TEXT, PERSON, TEXT, THINGS
from .base import Batch, TaskLoss, labels_at


class SegmentationLoss(TaskLoss):
    """Minus the log probability of the classes that a pixel's label allows. For a plain label, cross-entropy.

    Args:
        weight: the task's share of the total loss.
        balance: a label's pixels are weighted by their count in the batch to the power of minus this. 0 is the paper.
        smoothing: the weight of a pull toward equal probabilities, which keeps rare classes in play.
        person: the weight of a further term on person against all else, which `balance` leaves alone.
    """

    needs = ("classes",)

    def __init__(self, weight: float = 1.0, balance: float = 0.0, smoothing: float = 0.0, person: float = 0.0) -> None:
        super().__init__(weight)
        self.balance, self.smoothing, self.person = balance, smoothing, person
        allowed = torch.eye(256, len(CLASSES), dtype=torch.bool)
        allowed[[NOT_TEXT, NOT_PERSON], :TEXT] = True
        allowed[NOT_PERSON, PERSON] = False
        allowed[ANY_STUFF, len(THINGS) : TEXT] = True
        allowed[IGNORE] = True
        self.register_buffer("barred", ~allowed, persistent=False)

    def forward(self, prediction: Tensor, batch: Batch) -> Tensor:
        """`prediction` holds logits (B, 134, h, w), and `batch["classes"]` labels (B, H, W).

        The label at the centre of each cell of the prediction is scored. Departure from the paper: enlarging 134
        channels to the picture's size would take a third of its step.
        """
        labels = labels_at(batch["classes"], prediction).flatten().long()
        logits = prediction.float().permute(0, 2, 3, 1).flatten(0, 2)
        log_p = logits.log_softmax(1)
        # log p(allowed) = log p(c) - log p(c | allowed) for any allowed c, which takes only fused softmax kernels.
        given = logits.masked_fill(self.get_buffer("barred")[labels], -torch.inf).log_softmax(1)
        best = given.argmax(1, keepdim=True)
        losses = (given.gather(1, best) - log_p.gather(1, best))[:, 0]
        if self.smoothing:
            losses = losses - self.smoothing * log_p.mean(1)
        counts = log_p.new_zeros(256).index_add_(0, labels, torch.ones_like(losses))
        weights = (counts + 0.002 * len(labels))[labels] ** -self.balance * (labels != IGNORE)
        loss = (losses * weights).sum() / weights.sum().clamp_min(1e-9)
        if self.person:
            known = (labels != IGNORE) & (labels != NOT_TEXT)
            chance = torch.where(labels == PERSON, log_p[:, PERSON], (1 + 1e-5 - log_p[:, PERSON].exp()).log())
            loss = loss - self.person * (chance * known).sum() / known.sum().clamp_min(1)
        return loss
