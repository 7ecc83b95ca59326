"""Score layout, segmentation and depth on real pages and photos.

    python benchmarks/comicmtl_quality.py DATA [--weights FILE] [--only layout points coco depth]

DATA has eval/craphound, eval/haruko, eval/coco, eval/points.json and train/hypersim. docs/comicmtl.md describes them.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from comiccore.metrics import DepthRMSE
from comicmtl import Predictor, evaluate
from comicmtl.data.points import read_points
from comicmtl.data.rgbd import read_labelled
from comicmtl.evaluation.dense import score_pictures, score_points

HELD_OUT = ("frame_0068", "frame_0090")
"""Both views of one Hypersim scene. The default recipe never trains on them."""
PARTS = ("layout", "points", "coco", "depth")


def show(name: str, scores: dict[str, float]) -> None:
    print(f"{name:12}", "  ".join(f"{key} {value:.3f}" for key, value in scores.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    predictor, data = Predictor(args.weights), args.data / "eval"
    if "layout" in args.only:
        show("craphound", evaluate(data / "craphound", predictor=predictor))
        show("haruko", evaluate(data / "haruko", rtl=True, predictor=predictor))
    if "points" in args.only:
        show("points", score_points(read_points(data / "points.json"), predictor))
    if "coco" in args.only:
        show("coco", evaluate(data / "coco", predictor=predictor))
    if "depth" in args.only:
        pictures = [p.load() for p in read_labelled(args.data / "train/hypersim") if p.image.stem in HELD_OUT]
        ramp = DepthRMSE(align=True)
        for picture in pictures:
            true = torch.from_numpy(np.exp(-picture.nearness))[None]
            ramp.update(torch.arange(true.shape[1])[:, None].expand_as(true), true, true.isfinite())
        show("hypersim", score_pictures(pictures, predictor) | {"ramp_rmse": float(ramp.compute())})


if __name__ == "__main__":
    main()
