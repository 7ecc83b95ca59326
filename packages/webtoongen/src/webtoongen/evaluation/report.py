"""Score a model on a prepared dataset, language by language."""

import json
from contextlib import nullcontext
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from .._core.errors import InputError
from .._core.metrics import Extractor, load_extractor
from .._core.outputs import PathLike, atomic_folder
from ..data.store import Store
from ..drawing import Artist
from .judge import Judge
from .scores import Scores, choose_prompts, score
from .sheet import contact_sheet

Split = Literal["held-out", "test", "validation", "train"]
JudgeName = Literal["dinov2", "inception", "resnet50"]
COLUMNS = ("language", "pictures", "Fréchet", "top 10", "chance", "nearest training", "variety")


class Report(NamedTuple):
    """`str` of it is a Markdown table."""

    scores: dict[str, Scores]
    """By language. `und` stands for captions whose language was not named."""
    sheet: Image.Image

    def __str__(self) -> str:
        rows = [COLUMNS, *((language, *scores.cells()) for language, scores in self.scores.items())]
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, tuple("-" * width for width in widths))
        return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def evaluate(
    data: PathLike,
    output: PathLike | None = None,
    *,
    weights: PathLike | None = None,
    split: Split = "held-out",
    limit: int = 1000,
    judge: JudgeName | Extractor = "dinov2",
    judge_weights: PathLike | None = None,
    seed: int = 0,
    encoder: PathLike | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> Report:
    """Draw the captions of a split, and judge the pictures. `webtoongen evaluate -h` describes the arguments."""
    store = Store(data)
    if not (pictures := store.picture_range(split)):
        raise InputError(f"{data}: has no {split} pictures; choose another --split")
    if limit < 1 or seed < 0:
        raise InputError(f"the limit must be at least 1 and the seed at least 0, not {limit} and {seed}")
    with nullcontext() if output is None else atomic_folder(output, overwrite=overwrite) as folder:
        artist = Artist(weights, encoder, device)
        extractor = load_extractor(judge, judge_weights) if isinstance(judge, str) else judge
        asked = {name: choose_prompts(store, artist, np.array(pictures), name, limit, seed) for name in store.languages}
        asked = {name: prompts for name, prompts in asked.items() if prompts.texts}
        jury = Judge(store, extractor, artist.device)
        scores = {name: score(artist, jury, prompts, seed) for name, prompts in asked.items()}
        report = Report(scores, contact_sheet(store, artist, asked, seed))
        if folder is not None:
            report.sheet.save(folder / "sheet.png")
            languages = {name: own._asdict() for name, own in scores.items()}
            record = {"judge": extractor.name, "split": split, "seed": seed, "languages": languages}
            (folder / "scores.json").write_text(json.dumps(record, indent=1, ensure_ascii=False), "utf-8")
    return report
