"""The quality table of docs/webtoongen-model.md.

    webtoongen prepare DATA/emoji DATA/storybook -o store
    python benchmarks/webtoongen_quality.py store [--weights FILE] [--limit N] [--rows trained reworded ...]

For the paper's recipe, give the store that was prepared with `--encoder bert`. The first run judges every real
picture, which takes about half an hour on one CPU core; later runs reuse those features.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from webtoongen import Artist, metrics
from webtoongen.data.store import Store
from webtoongen.evaluation.judge import Judge
from webtoongen.evaluation.scores import Prompts, choose_prompts, frechet, score

ROWS = ("held-out", "trained", "reworded", "held-out-concepts", "held-out-stories", "trained-stories")
REWORDED = Path(__file__).with_name("webtoongen_reworded.jsonl")


def reworded(store: Store, artist: Artist, pictures: np.ndarray, language: str) -> Prompts:
    """Each reworded sentence whose concept was trained, once in each style that has it."""
    rows = store.pictures[pictures]
    names, texts, chosen = np.array(store.concept_names(rows["concept"])), [], []
    for line in map(json.loads, REWORDED.read_text("utf-8").splitlines()):
        own = names == line["base"]
        for picture in pictures[own][np.unique(rows["style"][own], return_index=True)[1]]:
            texts.append(line["text"][language])
            chosen.append(picture)
    return Prompts(texts, artist.encoder(texts), np.array(chosen))


def prompt_sets(store: Store, artist: Artist, row: str, limit: int) -> Iterator[tuple[str, Prompts]]:
    pictures = np.array(store.picture_range("held-out" if row.startswith("held-out") else "train"))
    story = store.pictures["style"][pictures] == store.styles.index("storybook")
    if row != "held-out":
        pictures = pictures[story if row.endswith("stories") else ~story]
    # Only English describes every story picture.
    for language in ["en"] if row == "held-out" or row.endswith("stories") else store.languages:
        if row == "reworded":
            yield language, reworded(store, artist, pictures, language)
        else:
            yield language, choose_prompts(store, artist, pictures, language, limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--limit", type=int, default=1809, help="prompts a row; the default is one a trained concept")
    parser.add_argument("--variation", type=float, default=1.0)
    parser.add_argument("--judge-weights", type=Path, help="a local copy of DINOv2-small")
    args = parser.parse_args()
    store, artist = Store(args.store), Artist(args.weights)
    judge = Judge(store, metrics.load_extractor("dinov2", args.judge_weights), artist.device)

    held_out, trained = np.array(store.picture_range("held-out")), len(store.picture_range("train"))
    real = judge.real(held_out)
    floor = frechet(judge, judge.real(np.random.default_rng(0).choice(trained, len(real), replace=False)), real)
    apart = judge.neighbours(real, held_out).training_distance.mean()
    print(f"Real held-out pictures: Fréchet distance {floor:.0f} to as many training pictures; nearest at {apart:.3f}")
    print("| prompts | language | pictures | Fréchet | top 10 | chance | nearest training | variety |")
    print("| --- " * 8 + "|")
    for row in args.rows:
        for language, prompts in prompt_sets(store, artist, row, args.limit):
            s = score(artist, judge, prompts, variation=args.variation)
            distance = "" if s.frechet is None else f"{s.frechet:.0f}"
            cells = f"{distance} | {s.top10:.1%} | {s.chance:.1%} | {s.nearest_training:.3f} | {s.variety:.3f}"
            print(f"| {row} | {language} | {s.pictures} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
