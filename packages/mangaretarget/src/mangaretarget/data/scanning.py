"""What printing, scanning and saving do to a page."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage

from .page import Rendering


def scan(page: Rendering, rng: np.random.Generator) -> Rendering:
    """Blur or sharpen `page`, shift its ink and paper levels, and add noise and JPEG. Its layers follow."""
    image, structure, coverage, grey, labels = page
    kind = rng.random()
    soft_tone = np.any((image > 0.02) & (image < 0.98) & (coverage == 1))
    if kind < 0.4 and not soft_tone:  # A one-bit file: lines lose their soft edges too.
        image, coverage = image.round(), coverage.round()
        structure = image * (1 - coverage)
    elif kind > 0.4:
        sigma, gain = rng.uniform(0.3, 0.7), rng.choice([0, rng.uniform(0.3, 1.2)])
        layers = ndimage.gaussian_filter(np.stack([image, structure, coverage]), (0, sigma, sigma))
        image, structure, coverage = layers + gain * (layers - ndimage.gaussian_filter(layers, (0, 1, 1)))
        coverage = coverage.clip(0, 1)
    ink = rng.uniform(0, 0.25) * (rng.random() < 0.5)
    contrast = 1 - ink - rng.uniform(0, 0.2) * (rng.random() < 0.3)
    image, grey = ink + contrast * image.clip(0, 1), ink + contrast * grey
    structure = (ink * (1 - coverage) + contrast * structure).clip(0, 1)
    if rng.random() < 0.3:
        image = image + rng.normal(0, rng.uniform(0.003, 0.035), image.shape)
    pixels = Image.fromarray((image.clip(0, 1) * 255).round().astype(np.uint8))
    if rng.random() < 0.4:
        pixels.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(50, 96)))
        pixels = Image.open(file)
    return Rendering(np.asarray(pixels, np.float32) / 255, structure, coverage, grey, labels)
