"""The per-region minimum, over shifts, of a masked L1 or L2 distance."""

from .loss import ShiftMin, coarse_to_fine_loss, shift_min_loss
from .shifted import shifted

__all__ = ["ShiftMin", "coarse_to_fine_loss", "shift_min_loss", "shifted"]
