import numpy as np
import pytest

from mangaretarget.data import Fill, Region, Solid, Stroke, VectorPage
from mangaretarget.data.portrait import portrait
from mangaretarget.evaluation.cases import picture


@pytest.fixture(scope="session")
def cat():
    return picture(portrait().render().image)


@pytest.fixture(scope="session")
def panel():
    """`panel(tone)`: a toned square with a solid bar and a line on it, and bare paper on its right."""

    def make(tone, grey=0.6):
        square = np.array([[0.0, 0], [200, 0], [200, 256], [0, 256]])
        bar = np.array([[20.0, 190], [180, 190], [180, 230], [20, 230]])
        line = Stroke(np.array([[200.0, -5], [200, 260]]), np.full(2, 4.0))
        return VectorPage(256, [Fill(), Fill(grey, tone)], [Region(square, 1), Solid(bar), line])

    return make
