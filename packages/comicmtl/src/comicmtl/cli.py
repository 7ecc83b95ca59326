"""The `comicmtl` command. Each verb imports what it needs, so that help stays quick."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from ._core.cli import Option, run
from ._core.outputs import check_output

if TYPE_CHECKING:
    from .analysis.predictor import Predictor

File = Annotated[Path | None, Option(metavar="FILE")]
Folder = Annotated[Path | None, Option(metavar="DIR")]
Model = Annotated[str | None, Option(metavar="ID|DIR")]
Verb = TypeVar("Verb", bound=Callable[..., None])

_COMMON_HELP = """\
        weights: A weight file, or a checkpoint from `fit`, in place of the shipped weights.
        encoder: A folder with the pretrained encoder's files, in place of the download.
        depth_model: A Hugging Face depth model to use in place of ours.
        segmentation_model: A Hugging Face segmentation model to use in place of ours.
        device: auto, cpu, cuda, cuda:N or mps.
        overwrite: Replace an existing output.
"""


def _with_common_help(verb: Verb) -> Verb:
    head, _, own = (verb.__doc__ or "").partition("Args:")
    lines = [line.strip() for line in (_COMMON_HELP + own).splitlines() if line.strip()]
    verb.__doc__ = "\n".join([*map(str.strip, head.splitlines()), "Args:", *(f"    {line}" for line in lines)])
    return verb


def _predictor(
    weights: Path | None, encoder: Path | None, depth: str | None, segmentation: str | None, device: str
) -> "Predictor":
    from .analysis.predictor import Predictor

    return Predictor(weights, encoder=encoder, depth_model=depth, segmentation_model=segmentation, device=device)


@_with_common_help
def reconfigure(
    inputs: list[Path],
    *,
    output: Path,
    to: Literal["webtoon", "phone", "square", "slides"] | None = None,
    size: Annotated[str | None, Option(metavar="WxH")] = None,
    screen: Annotated[str | None, Option(metavar="NAME")] = None,
    rtl: bool | None = None,
    layout: Folder = None,
    retarget: bool = True,
    format: Literal["jpeg", "png", "webp"] = "jpeg",
    quality: int | None = None,
    overwrite: bool = False,
    weights: File = None,
    encoder: Folder = None,
    depth_model: Model = None,
    segmentation_model: Model = None,
    device: str = "auto",
) -> None:
    """Lay the panels of a book out in reading order for another screen.

    Args:
        inputs: Pages, folders, or CBZ, CBR, CB7 and PDF books.
        output: A .cbz, .pdf or .epub, or a folder.
        to: The kind of screen. Without --to, --size or --screen, a webtoon.
        size: A screen's pixels.
        screen: An e-reader, such as kobo-libra.
        rtl: Pages read right to left. By default as the book's ComicInfo says.
        layout: A folder of corrected JSON from `analyze`.
        retarget: Never squeeze the background of a panel to enlarge its lettering.
        format: Of the pictures written.
        quality: 1 to 100, for JPEG and WebP.
    """
    from .reflow import book

    done = book.reconfigure(
        inputs,
        output,
        to=to,
        size=size,
        screen=screen,
        rtl=rtl,
        layout=layout,
        retarget=retarget,
        format=format,
        quality=quality,
        overwrite=overwrite,
        predictor=_predictor(weights, encoder, depth_model, segmentation_model, device),
    )
    print(f"Wrote {output}: {_count(done.pages_written, 'picture')} from {_count(done.pages_read, 'page')}")


@_with_common_help
def analyze(
    inputs: list[Path],
    *,
    output: Annotated[Path, Option(metavar="DIR")],
    rtl: bool | None = None,
    single_panel: bool = False,
    overwrite: bool = False,
    weights: File = None,
    encoder: Folder = None,
    depth_model: Model = None,
    segmentation_model: Model = None,
    device: str = "auto",
) -> None:
    """Find the panels, text, classes and depth of each page.

    Writes STEM.json, STEM.seg.png, STEM.depth.png (larger is nearer) and STEM.overlay.png.

    Args:
        inputs: Pages, folders, or CBZ, CBR, CB7 and PDF books.
        output: The folder to write.
        rtl: Pages read right to left. By default as the book's ComicInfo says.
        single_panel: Take each picture as one panel.
    """
    from .analysis import book

    predictor = _predictor(weights, encoder, depth_model, segmentation_model, device)
    found = book.analyze(inputs, output, rtl=rtl, single_panel=single_panel, overwrite=overwrite, predictor=predictor)
    panels = sum(len(layout.panels) for layout in found.values())
    print(f"Wrote {output}: {_count(panels, 'panel')} on {_count(len(found), 'page')}")


@_with_common_help
def retarget(
    image: Path,
    *,
    output: Annotated[Path, Option(metavar="FILE")],
    aspect: Annotated[str, Option(metavar="W:H")],
    protect: Annotated[Path | None, Option(metavar="MASK")] = None,
    crop: bool = True,
    overwrite: bool = False,
    weights: File = None,
    encoder: Folder = None,
    depth_model: Model = None,
    segmentation_model: Model = None,
    device: str = "auto",
) -> None:
    """Narrow or widen one panel without distorting its characters or text.

    Args:
        image: The panel.
        output: The picture to write. It keeps the panel's height.
        aspect: The new shape, such as 9:16.
        protect: A picture of the panel's size, white on black or painted on transparency, of more to keep rigid.
        crop: Never cut off margins, even those that hold only background.
    """
    inputs = [image, *filter(None, [protect])]
    check_output(output, inputs=inputs, overwrite=overwrite)
    from ._core.books import write_image
    from .retargeting import api

    predictor = _predictor(weights, encoder, depth_model, segmentation_model, device)
    result = api.retarget(image, aspect, protect=protect, crop=crop, predictor=predictor)
    write_image(result.image, output, inputs=inputs, overwrite=overwrite)
    print(
        f"Wrote {output}: {result.image.width}x{result.image.height}, characters and text at "
        f"{result.warp.scale:.0%} of their size, {result.warp.padding:.0%} padding"
    )


@_with_common_help
def label(
    inputs: list[Path],
    *,
    output: Annotated[Path, Option(metavar="DIR")],
    overwrite: bool = False,
    weights: File = None,
    encoder: Folder = None,
    depth_model: Model = None,
    segmentation_model: Model = None,
    device: str = "auto",
) -> None:
    """Write photos with predicted classes and depth, for `fit` to train on.

    Args:
        inputs: Photos, or folders or archives of them.
        output: The folder to write.
    """
    from .analysis import book

    predictor = _predictor(weights, encoder, depth_model, segmentation_model, device)
    stems = book.label(inputs, output, overwrite=overwrite, predictor=predictor)
    print(f"Wrote {output}: {_count(len(stems), 'labelled photo')}")


@_with_common_help
def evaluate(
    *,
    data: Annotated[Path, Option(metavar="DIR")],
    rtl: bool | None = None,
    photos: bool = False,
    split: Annotated[str | None, Option(metavar="NAME")] = None,
    weights: File = None,
    encoder: Folder = None,
    depth_model: Model = None,
    segmentation_model: Model = None,
    device: str = "auto",
) -> None:
    """Score a model on labelled pages, points or photos, and print the scores as JSON.

    Args:
        data: A folder with gt.json, points.json, COCO's annotations, or label files beside its pictures.
        rtl: Pages read right to left. By default as each layout says.
        photos: The pictures are photos, so a model's translator is left out.
        split: Of COCO's annotations or of DCM772. By default the validation split.
    """
    from .evaluation import folder

    predictor = _predictor(weights, encoder, depth_model, segmentation_model, device)
    scores = folder.evaluate(data, rtl=rtl, photos=photos, split=split, predictor=predictor)
    print(json.dumps({name: round(score, 4) for name, score in scores.items()}, indent=1))


@_with_common_help
def translate(
    inputs: list[Path],
    *,
    output: Path,
    weights: Annotated[Path, Option(metavar="FILE")],
    side: int = 512,
    seed: int | None = None,
    overwrite: bool = False,
    device: str = "auto",
) -> None:
    """Turn comic panels into photos with a translator from `fit --config dunit`.

    Args:
        inputs: Panels, or folders or books of them.
        output: A picture, a folder or a book.
        weights: The translator's weight file or checkpoint.
        side: Pictures of more pixels than a square of this side are translated at that many.
        seed: Of a random style. Without it, the mean style.
    """
    from .translation import book

    done = book.translate(inputs, output, weights=weights, side=side, seed=seed, device=device, overwrite=overwrite)
    print(f"Wrote {output}: {_count(done.pages_written, 'picture')}")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def main(args: Sequence[str] | None = None) -> None:
    """Run one command; `args` is the command line without the program's name."""
    run("comicmtl", [reconfigure, analyze, retarget, label, evaluate, translate], args=args)
