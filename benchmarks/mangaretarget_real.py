"""Score lattice copy and Lanczos on real toned pages, where no ideal result exists.

python benchmarks/mangaretarget_real.py --scorer realtone.py PAGE... [--scales 0.5 0.65 0.8] [--save DIR]

The scorer is a file whose `score(source, result)` takes grey arrays in 0..1 and returns the share of toned tiles that
kept their pitch, and the error of the seen grey in levels of 255.
"""

import argparse
import runpy
from pathlib import Path

import numpy as np
from PIL import Image

import mangaretarget
from comiccore.books import read_image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--scorer", required=True)
    parser.add_argument("--scales", nargs="+", type=float, default=[0.5, 0.65, 0.8])
    parser.add_argument("--save", type=Path)
    options = parser.parse_args()
    score = runpy.run_path(options.scorer)["score"]
    print("| page | scale | pitch kept | grey error | Lanczos: pitch kept | grey error |\n" + "| --- " * 6 + "|")
    for path in options.pages:
        page = read_image(path)
        for scale in options.scales:
            result = mangaretarget.resize(page, scale)
            plain = page.resize(result.size, Image.Resampling.LANCZOS)
            source, *made = (np.asarray(image.convert("L")) / 255 for image in (page, result, plain))
            cells = ["{:.3f} | {:.2f}".format(*score(source, one)) for one in made]
            print(f"| {path.stem} | {scale} | {' | '.join(cells)} |", flush=True)
            if options.save:
                result.save(options.save / f"{path.stem}-{scale}.png")


if __name__ == "__main__":
    main()
