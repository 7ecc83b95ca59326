"""Refuse what only resembles tone: lettering, rows of dots, hatching and stripes in a drawing."""

import numpy as np

from .lattice import Lattice
from .pieces import Pieces, connect

PLAIN, NOISY = -1, -2
_DRAWABLE = 5.5  # Pixels. A pattern this coarse may well be drawn or typeset.


def convincing(pieces: Pieces, lattices: list[Lattice], family: np.ndarray, fit: np.ndarray) -> np.ndarray:
    """Whether to believe each piece's `family`, given how well its lattice fits there (0..1): bool (P,).

    A page's main screens, if they are fine, are believed on little local evidence: nothing else has their frequencies.
    """
    a, b = pieces.links.T
    patch, group = connect(len(family), pieces.links[family[a] == family[b]]), family - NOISY

    def mean(sums: np.ndarray, over: np.ndarray) -> np.ndarray:
        return np.bincount(over, sums)[over] / np.bincount(over, pieces.area)[over]

    good, close = pieces.area * (fit > 0.6), pieces.area * (fit > 0.75)
    area, doubt = np.bincount(patch, pieces.area)[patch], mean(pieces.doubt, patch)
    support = np.bincount(group, good)[group]
    main = support > max(0.1 * good.sum(), 3000)
    proven = (mean(good, group) > 0.2) | (mean(pieces.doubt, group) < 0.012)  # A one-bit grid of thin lines fits badly.
    minor = proven & (mean(fit * pieces.area, patch) > 0.35) & (doubt < 0.06)
    pitch = np.array([0, 0, *(lattice.pitch for lattice in lattices)])[group]
    exact = mean(pieces.doubt, group) < np.where(mean(close, group) > 0.3, 0.033, 0.017)
    exact &= mean(fit * pieces.area, patch) > np.where(doubt < 0.03, 0.3, np.where(support > 15000, 0.42, 1))
    # One row of cells, level or upright, is an ellipsis or a dotted line.
    variances = [
        mean(at * at * pieces.area, patch) - mean(at * pieces.area, patch) ** 2 for at in pieces.corner.T * 1.0
    ]
    row = (12 * np.minimum(*variances) < (2 * pitch) ** 2) & (12 * np.maximum(*variances) > (4 * pitch) ** 2)
    # Its dots may also fit a fine lattice, by a harmonic. Pieces cannot measure a width of less than two of them.
    minor &= ~((12 * np.minimum(*variances) < 16**2) & (12 * np.maximum(*variances) > 48**2) & (doubt > 0.015))
    return np.where(family == NOISY, area > 400, (main | minor) & ((pitch < _DRAWABLE) | (exact & ~row)))
