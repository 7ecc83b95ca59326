"""Source, Lanczos and result side by side at 1:1."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from .._core import books
from .._core.errors import InputError
from .._core.outputs import check_output
from .._core.screens import Fit

_SIDE, _GAP, _TITLE = 512, 12, 30


class Preview:
    """Keeps the part of a book in which the result differs most from Lanczos. Checks its `path` before any work."""

    def __init__(self, path: Path, output: Path, inputs: Sequence[Path], overwrite: bool) -> None:
        if path.suffix.lower() not in (".png", ".webp", ".tif", ".tiff", ".bmp", ".jpg", ".jpeg"):
            raise InputError(f"{path}: is not the name of an image; end it with .png")
        if path.resolve().is_relative_to(output.resolve()):
            raise InputError(f"{path}: the preview would be taken for a page of {output}; choose a place outside it")
        check_output(path, inputs=inputs, overwrite=overwrite)
        self.path, self.inputs, self.overwrite = path, inputs, overwrite
        self._lock, self._rank, self._picture = Lock(), (-1.0, 0), Image.new("L", (1, 1))

    def offer(self, index: int, source: Image.Image, result: Image.Image, place: Fit) -> None:
        """Consider page number `index`, whose padded `result` lies as `place` says."""
        left, top = place.offset
        result = result.crop((left, top, left + place.size.width, top + place.size.height))
        plain = source.resize(place.size, Image.Resampling.LANCZOS)
        cells = np.asarray(ImageChops.difference(result, plain).convert("L").reduce(_SIDE // 4), np.float32)
        sums = np.lib.stride_tricks.sliding_window_view(cells, np.minimum(cells.shape, 4).tolist()).sum((2, 3))
        centre = (np.array(np.unravel_index(sums.argmax(), sums.shape))[::-1] + 2) * (_SIDE // 4) / place.size
        views = {"Source": source, "Lanczos": plain, "mangaretarget": result}
        with self._lock:
            if (rank := (float(sums.max()), -index)) > self._rank:
                self._rank = rank
                self._picture = side_by_side({name: _crop(image, centre) for name, image in views.items()})

    def write(self) -> None:
        """Save the best that was offered."""
        books.write_image(self._picture, self.path, overwrite=self.overwrite, inputs=self.inputs)


def side_by_side(pictures: Mapping[str, Image.Image]) -> Image.Image:
    """The pictures in a row, unscaled, each under its name: mode RGB."""
    widths = [max(picture.width, 10 * len(name)) + _GAP for name, picture in pictures.items()]
    height = max(picture.height for picture in pictures.values())
    sheet, left = Image.new("RGB", (sum(widths) + _GAP, height + _TITLE + _GAP), "white"), _GAP
    for (name, picture), width in zip(pictures.items(), widths, strict=True):
        ImageDraw.Draw(sheet).text((left, _TITLE // 2), name, "black", anchor="lm", font_size=17)
        sheet.paste(picture, (left, _TITLE))
        left += width
    return sheet


def _crop(image: Image.Image, centre: np.ndarray) -> Image.Image:
    size = np.minimum(image.size, _SIDE)
    corner = np.clip(centre * image.size - size / 2, 0, image.size - size).astype(int)
    return image.crop((*corner.tolist(), *(corner + size).tolist()))
