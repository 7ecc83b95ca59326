"""Time reading and writing books beside a plain Pillow loop, and measure peak memory.

    python benchmarks/books.py FOLDER [--pages 20]

The book repeats the largest PNG pages of FOLDER. Each page is fitted to 1236x1648 with Lanczos, in a fresh process.
"""

import argparse
import io
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from itertools import cycle, islice
from pathlib import Path

from PIL import Image

from comiccore import books, screens


def shrink(image: Image.Image) -> Image.Image:
    return image.resize(screens.fit(image.size, (1236, 1648)).size, Image.Resampling.LANCZOS)


def run(engine: str, source: str, output: str) -> None:
    start = time.perf_counter()
    if engine == "pillow":
        with zipfile.ZipFile(source) as book, zipfile.ZipFile(output, "w") as out:
            for name in book.namelist():
                file = io.BytesIO()
                shrink(Image.open(io.BytesIO(book.read(name))).convert("RGB")).save(file, "PNG")
                out.writestr(name, file.getvalue())
    else:
        books.convert(source, output, lambda page: shrink(page.image), workers=int(engine), overwrite=True)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    label = "Pillow loop" if engine == "pillow" else f"convert, workers={engine}"
    kinds, size = f"{Path(source).suffix} to {Path(output).suffix}", Path(output).stat().st_size / 2**20
    print(f"{label:20}{kinds:15}{seconds:6.2f} s{peak:6.0f} MiB peak{size:7.1f} MiB written")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=20)
    parser.add_argument("--run", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.run:
        return run(*args.run)
    widths = {path: Image.open(path).width for path in sorted(args.folder.glob("*.png"))}
    pages = [path for path, width in widths.items() if width == max(widths.values())]
    with tempfile.TemporaryDirectory() as scratch:
        cbz, pdf, out = (f"{scratch}/{name}" for name in ("book.cbz", "book.pdf", "out"))
        encoded = {path: books.encode(books.read_image(path)) for path in pages}
        with zipfile.ZipFile(cbz, "w") as archive, books.open_writer(pdf) as writer:
            for index, path in enumerate(islice(cycle(pages), args.pages)):
                archive.write(path, f"{index}.png")
                writer.add(str(index), encoded[path])
        for engine, source, suffix in (
            ("pillow", cbz, ".cbz"),
            ("1", cbz, ".cbz"),
            ("2", cbz, ".cbz"),
            ("2", cbz, ".epub"),
            ("2", cbz, ".pdf"),
            ("2", pdf, ".cbz"),
        ):
            subprocess.run([sys.executable, __file__, scratch, "--run", engine, source, out + suffix], check=True)


if __name__ == "__main__":
    main()
