"""`python -m mangaretarget.demo DIR` draws a small book and resizes it."""

import sys
from pathlib import Path

from PIL import Image

from .cli import main
from .data.portrait import portrait
from .data.synthesiser import Synthesiser


def demo(folder: Path) -> None:
    """Write `pages/`, `resized/`, `book.epub` and `preview.png` into `folder`."""
    source = folder / "pages"
    source.mkdir(parents=True, exist_ok=True)
    for number, page in enumerate([portrait(), Synthesiser(512, (3.0, 8.0), (0.5, 0.5)).page(1)], 1):
        Image.fromarray((page.render().image * 255).round().astype("uint8")).save(source / f"{number}.png")
    resize = ["resize", str(source), "--overwrite", "-o"]
    main([*resize, str(folder / "resized"), "--scale", "0.6", "--preview", str(folder / "preview.png")])
    main([*resize, str(folder / "book.epub"), "--size", "400x400", "--rtl"])
    print(f"mangaretarget: see {folder / 'preview.png'}")


if __name__ == "__main__":
    demo(Path(sys.argv[1] if len(sys.argv) > 1 else "demo"))
