"""Time retargeting beside seam carving, and whole books through the command with their peak memory.

    pip install seam-carving
    python benchmarks/comicmtl_speed.py DATA [--only panel book] [--pages 11 44]

DATA has eval/craphound. The panel is the bottom of its second page, at 980x430.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
import zipfile
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path


def show(name: str, work: Callable[[], object], repeat: int = 5) -> None:
    print(f"{name:34}{min(timeit.repeat(work, number=1, repeat=repeat)):7.3f} s", flush=True)


def time_panel(folder: Path) -> None:
    import numpy as np
    import seam_carving
    from PIL import Image

    import comicmtl

    page = Image.open(folder / "page2.jpg").convert("RGB")
    panel, large = page.crop((10, 1040, 990, 1470)), page.resize((4000, 6148))
    seam_carving.resize(np.asarray(panel)[:40, :40], (30, 40))  # compiles it
    show("seam-carving, 980 to 640 wide", lambda: seam_carving.resize(np.asarray(panel), (640, 430)), 1)
    show("retarget, 980 to 640 wide", lambda: comicmtl.retarget(panel, "640:430"))
    show("find_layout, 1000x1537", lambda: comicmtl.find_layout(page))
    show("analyze_page, 1000x1537", lambda: comicmtl.analyze_page(page), 2)
    for name, image in (("1000x1537", page), ("4000x6148", large)):
        show(f"reconfigure_page, {name}", lambda image=image: list(comicmtl.reconfigure_page(image)), 2)


def time_book(folder: Path, count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(book := f"{scratch}/book.cbz", "w") as archive:
            for index, path in enumerate(islice(cycle(sorted(folder.glob("*.jpg"))), count)):
                archive.write(path, f"{index}.jpg")
        start = time.perf_counter()
        command = [sys.executable, "-m", "comicmtl", "reconfigure", book, "-o", f"{scratch}/out.cbz"]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        seconds, peak = time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    if status:
        raise SystemExit("the command failed")
    print(f"comicmtl reconfigure, {count:3} pages   {seconds:7.2f} s, {seconds / count:.2f} s a page, {peak:.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=["panel", "book"], default=["panel", "book"])
    parser.add_argument("--pages", nargs="+", type=int, default=[11, 44])
    args = parser.parse_args()
    # Books first: a child's peak memory starts at its parent's.
    for count in args.pages if "book" in args.only else ():
        time_book(args.data / "eval/craphound", count)
    if "panel" in args.only:
        time_panel(args.data / "eval/craphound")


if __name__ == "__main__":
    main()
