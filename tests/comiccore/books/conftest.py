import io
import zipfile

import numpy as np
import pytest
from PIL import Image


class Make:
    """Small generated files."""

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def page(seed=0, size=(30, 40), colour=False):
        """Noise, which shows any resampling, turn or mix-up."""
        shape = (size[1], size[0], 3) if colour else size[::-1]
        return Image.fromarray(np.random.default_rng(seed).integers(0, 256, shape, np.uint8))

    @staticmethod
    def encoded(image, format="PNG", **options):
        file = io.BytesIO()
        image.save(file, format, **options)
        return file.getvalue()

    def png(self, seed=0, **options):
        return self.encoded(self.page(seed, **options))

    def file(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def zip(self, entries, name="book.cbz", compression=zipfile.ZIP_STORED):
        with zipfile.ZipFile(self.folder / name, "w", compression) as archive:
            for entry, data in entries.items():
                archive.writestr(entry, data)
        return self.folder / name

    def book(self, count=3, **extras):
        return self.zip(
            {f"{i + 1}.png": self.png(i) for i in range(count)} | {f"{k}.xml": v for k, v in extras.items()}
        )


@pytest.fixture
def make(tmp_path):
    return Make(tmp_path)


@pytest.fixture
def same():
    return lambda a, b: (a.mode, a.size, a.tobytes()) == (b.mode, b.size, b.tobytes())


@pytest.fixture
def unzip():
    def read(path):
        with zipfile.ZipFile(path) as archive:
            return {info.filename: archive.read(info) for info in archive.infolist()}

    return read
