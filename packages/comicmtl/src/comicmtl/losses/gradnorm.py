"""GradNorm (Chen et al.), which learns the task weights of the paper's equation 1."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, distributed, nn


class GradNorm(nn.Module):
    """Moves `weights`, which sum to the number of tasks, until the tasks' gradients at one shared layer are even.

    GradNorm's loss is an L1 distance, so its gradient for a weight is a sign times a constant. Each update steps the
    logarithm of a weight by that sign, which is Adam's step on it and keeps it positive.

    Args:
        tasks: how many there are.
        asymmetry: α. The more a task's loss lags behind, the larger its gradient should be, by this power.
        lr: the step of a weight's logarithm.
    """

    weights: Tensor
    first_losses: Tensor

    def __init__(self, tasks: int, asymmetry: float = 1.5, lr: float = 0.025) -> None:
        super().__init__()
        self.asymmetry, self.lr = asymmetry, lr
        self.register_buffer("weights", torch.ones(tasks))
        self.register_buffer("first_losses", torch.zeros(tasks))

    def update(self, losses: Sequence[Tensor], shared: Tensor, loss_scale: float = 1.0) -> None:
        """One step from the unweighted `losses`, whose graph is kept. Under DDP every process must call it.

        Args:
            losses: one scalar a task.
            shared: the weight of the last layer that all tasks share.
            loss_scale: that of fp16 training, without which small gradients would vanish.
        """
        with torch.autocast(shared.device.type, enabled=False):
            gradients = [torch.autograd.grad(loss * loss_scale, shared, retain_graph=True)[0] for loss in losses]
        rows = torch.stack([gradient.float().flatten() / loss_scale for gradient in gradients])
        rows = torch.cat([rows, torch.stack(list(losses)).detach().float()[:, None]], 1)
        if distributed.is_available() and distributed.is_initialized():
            # The norm of the whole batch's gradient is not the mean of the processes' norms.
            distributed.all_reduce(rows)
            rows /= distributed.get_world_size()
        norms, values = self.weights * rows[:, :-1].norm(dim=1), rows[:, -1]
        # An overflow, or a batch without labels for some task, says nothing about the balance.
        usable = (norms.isfinite() & (norms > 0) & (values > 0)).all()
        self.first_losses = torch.where(usable & (self.first_losses == 0), values, self.first_losses)
        lag = values / self.first_losses
        wanted = norms.mean() * (lag / lag.mean()) ** self.asymmetry
        moved = self.weights * (self.lr * (wanted - norms).sign()).exp()
        self.weights = torch.where(usable, moved / moved.mean(), self.weights)
