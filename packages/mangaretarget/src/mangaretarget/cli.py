"""The `mangaretarget` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from ._core.cli import Option, run


def resize(
    inputs: Annotated[list[Path], Option(metavar="INPUT")],
    *,
    output: Annotated[str, Option(metavar="OUT")],
    scale: Annotated[float | None, Option(metavar="K")] = None,
    size: Annotated[str | None, Option(metavar="WxH")] = None,
    screen: Annotated[str | None, Option(metavar="NAME")] = None,
    stretch: bool = False,
    tone: Literal["keep", "smooth"] = "keep",
    preview: Annotated[Path | None, Option(metavar="FILE")] = None,
    rtl: bool | None = None,
    format: Annotated[str | None, Option(metavar="NAME")] = None,
    quality: Annotated[int | None, Option(metavar="N")] = None,
    engine: Literal["lattice", "network"] = "lattice",
    weights: Annotated[Path | None, Option(metavar="FILE")] = None,
    device: Annotated[str, Option(metavar="NAME")] = "auto",
    workers: Annotated[int | None, Option(metavar="N")] = None,
    overwrite: bool = False,
) -> None:
    """Resize pages or books, keeping every tone at its pitch.

    Give one of --scale, --size and --screen.

    Args:
        inputs: Images, folders, or CBZ, CBR, CB7 or PDF books.
        output: An image, a folder, or a .cbz, .pdf or .epub book, as its name says.
        scale: From 0.05 to 4.
        size: A box to fit each page in, such as 1236x1648.
        screen: Fit a reader's screen, such as kobo-libra or kindle-paperwhite-5, and pad to its exact pixels.
        stretch: Fill the box, though that changes the page's shape.
        tone: With smooth, tones become clean grey, which suits colour e-ink.
        preview: Also draw source, Lanczos and result side by side at 1:1.
        rtl: Whether pages turn right to left. By default, as the book says.
        format: Of the pages: png (the default), jpeg, webp, avif, tiff.
        quality: 1 to 100, which makes the pages lossy. Alone it means JPEG.
        engine: Lattice copy, or the paper's network, which is slower and less exact.
        weights: A weight file or checkpoint in place of the engine's shipped weights.
        device: cpu, cuda, cuda:N or mps; auto takes a GPU where there is one.
        workers: Pages worked on at once. By default one a core, and at most four.
        overwrite: Replace an existing output.
    """
    options = dict(locals())
    from .resizing.target import Target

    Target(scale, size, screen, stretch)  # Refuse a mistake before the wait for torch.
    from .resizing.book import resize_book

    done = resize_book(**options)
    print(f"Wrote {done.output}: {done.pages_written} page{'s' * (done.pages_written != 1)}")


def evaluate(
    *,
    output: Annotated[Path, Option(metavar="DIR")],
    pages: Annotated[int, Option(metavar="N")] = 500,
    seed: Annotated[int, Option(metavar="N")] = 0,
    methods: Annotated[
        Sequence[Literal["bilinear", "lanczos", "screenvae", "network", "lattice"]], Option(metavar="NAME")
    ] = (),
    weights: Annotated[Sequence[Path], Option(metavar="FILE")] = (),
    results: Annotated[Sequence[Path], Option(metavar="DIR")] = (),
    lpips: bool = True,
    device: Annotated[str, Option(metavar="NAME")] = "auto",
    overwrite: bool = False,
) -> None:
    """Score resizers on seeded synthetic pages, as the paper's Table 1 does.

    Args:
        output: A folder for scores.json, sheet.png, and pages/ with the sources and their sizes.csv.
        pages: How many pages.
        seed: Of the pages.
        methods: Any of bilinear, lanczos, screenvae, network and lattice. By default all.
        weights: Weight files or checkpoints to score too, such as the ablations of Table 2.
        results: Folders of someone else's results for pages/, to score too.
        lpips: Leave out LPIPS, which downloads VGG16 (550 MB) and takes most of the time.
        device: cpu, cuda, cuda:N or mps; auto takes a GPU where there is one.
        overwrite: Write into a folder that is not empty.
    """
    options = dict(locals())
    from .evaluation import table

    options["methods"] = methods or table.METHODS
    print(table.format_table(table.evaluate(**options)))
    print(f"Wrote {output}")


def main(args: Sequence[str] | None = None) -> None:
    """Run the command line, or `args` in its place."""
    run("mangaretarget", [resize, evaluate], args=args)
