"""The iteration behind Muon's steps (Jordan et al., 2024)."""

import torch
from torch import Tensor


def newton_schulz(x: Tensor) -> Tensor:
    """Bring every singular value of (N, R, C) near 1, in five steps. Norms are at most 1, and R <= C."""
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
