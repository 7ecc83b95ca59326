"""Draw a page, then analyse it, reflow it and narrow one of its panels."""

import argparse
from pathlib import Path

from ..cli import main as comicmtl
from .cartoon import PANELS, draw_page


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m comicmtl.demo", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to put the pictures")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    page, panel = folder / "page.png", folder / "panel.png"
    drawn = draw_page().image
    drawn.save(page)
    drawn.crop(PANELS[0]).save(panel)
    print(f"Drew {page} and {panel}")
    comicmtl(["analyze", str(page), "-o", str(folder / "analysis"), "--overwrite"])
    comicmtl(["reconfigure", str(page), "-o", str(folder / "webtoon"), "--overwrite"])
    comicmtl(["retarget", str(panel), "-o", str(folder / "panel-narrowed.png"), "--aspect", "3:2", "--overwrite"])


if __name__ == "__main__":
    main()
