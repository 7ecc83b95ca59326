"""Refuse what only resembles tone: lettering, rows of dots, hatching and stripes in a drawing."""

import numpy as np

from .lattice import Lattice
from .pieces import Pieces, connect

PLAIN, NOISY = -1, -2
_DRAWABLE = 5.5  # Pixels. A pattern this coarse may well be drawn or typeset.


def convincing(pieces: Pieces, lattices: list[Lattice], family: np.ndarray, fit: np.ndarray) -> np.ndarray:
    """Whether to believe each piece's `family`, given how well its lattice fits there (0..1): bool (P,).

    A page's main screens are believed on little local evidence, since nothing else has just their frequencies.
    """
    a, b = pieces.links.T
    patch, group = connect(len(family), pieces.links[family[a] == family[b]]), family - NOISY

    def mean(sums: np.ndarray, over: np.ndarray) -> np.ndarray:
        return np.bincount(over, sums)[over] / np.bincount(over, pieces.area)[over]

    good, close = pieces.area * (fit > 0.6), pieces.area * (fit > 0.75)
    area, doubt = np.bincount(patch, pieces.area)[patch], mean(pieces.doubt, patch)
    main = np.bincount(group, good)[group] > max(0.1 * good.sum(), 3000)
    minor = (mean(good, group) > 0.2) & (mean(fit * pieces.area, patch) > 0.35) & (doubt < 0.06)
    fine = np.array([0, 0, *(lattice.pitch for lattice in lattices)])[group] < _DRAWABLE
    exact = mean(pieces.doubt, group) < np.where(mean(close, group) > 0.3, 0.033, 0.017)
    return np.where(family == NOISY, area > 400, (main | minor) & (fine | exact))
