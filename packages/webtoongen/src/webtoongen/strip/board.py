"""Draw a treatment: one panel a scene, top to bottom."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from .._core import books
from .._core.errors import InputError
from .._core.outputs import PathLike
from ..drawing.artist import Picture, artist_for
from ..texts import clean, read_lines
from .lettering import face_for, load_font, missing
from .panels import TYPE, panel
from .slices import SITES, cuts, within

MARKER = re.compile(r"^(?:[-*•] |(?:(?:s?#|scene|panel|장면|씬|컷) ?\d+[.):]?|\d+[.):]) |\d+[、．）] ?)(?=\S)", re.I)
"""A bullet or a scene number. It stays in the caption, and is no part of what is drawn."""


class Storyboard(NamedTuple):
    strip: Image.Image
    pictures: list[Picture]
    slices: list[Path]


def storyboard(
    treatment: PathLike | Sequence[str],
    output: PathLike | None = None,
    *,
    slice: str | None = None,
    width: int | None = None,
    font: PathLike | None = None,
    seed: int = 0,
    style: str | None = None,
    variation: float = 1.0,
    weights: PathLike | None = None,
    encoder: PathLike | None = None,
    encoding: str = "utf-8",
    device: str = "auto",
    overwrite: bool = False,
) -> Storyboard:
    """Draw a text file, or a list of scenes, as a strip. `webtoongen storyboard -h` describes the arguments."""
    if slice is not None and (slice not in SITES or output is None):
        raise InputError(f"slices need an output, and one of these sites: {', '.join(SITES)}")
    limits = SITES.get(slice or "")
    width, widest = (limits.width if limits else 800) if width is None else width, limits.width if limits else 4000
    if not 200 <= width <= widest:
        raise InputError(f"the width must lie between 200 and {widest}, not {width}")
    if isinstance(treatment, Sequence) and not isinstance(treatment, str):
        source, lines, inputs = "the treatment", list(treatment), []
    else:
        source, lines, inputs = str(treatment), read_lines(Path(treatment), encoding), [treatment]
    if not (scenes := [scene for line in lines if (scene := clean(line))]):
        raise InputError(f"{source}: holds no scene; write one on each line")

    whole = "".join(scenes)
    faces = [face_for(scene, whole) for scene in scenes]
    fonts = {face: load_font(round(TYPE * width), face, Path(font) if font else None) for face in set(faces)}
    if absent := missing(whole, fonts[faces[0]]):
        line = next(number for number, text in enumerate(lines, 1) if absent[0] in clean(text))
        raise InputError(
            f"{source}, line {line}: the font has no {absent[0]!r} (U+{ord(absent[0]):04X}); "
            "remove it, or give a font that has it with --font"
        )

    with ExitStack() as stack:  # the outputs are claimed first, so that a refusal comes before the drawing
        if output is not None:
            if Path(output).suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
                raise InputError(f"{output}: end the strip's name with .png, .jpg or .webp")
            file = stack.enter_context(books.open_writer(output, overwrite=overwrite, inputs=inputs))
            folder = Path(output).with_name(f"{Path(output).stem}-{slice}")
            if limits:
                parts = stack.enter_context(books.open_writer(f"{folder}/", overwrite=overwrite, inputs=inputs))
        prompts = [MARKER.sub("", scene) for scene in scenes]
        pictures = list(artist_for(weights, encoder, device).draw(prompts, seed=seed, style=style, variation=variation))
        strip, gaps = _stack(
            [panel(p.image, scene, width, fonts[face]) for p, scene, face in zip(pictures, scenes, faces, strict=True)]
        )
        if output is not None:
            file.add(Path(output).stem, strip)
        if limits:
            for number, (top, bottom) in enumerate(cuts(gaps, limits.height)):
                parts.add(f"{number:04}", within(strip.crop((0, top, width, bottom)), limits.size))
    return Storyboard(strip, pictures, [folder / page.name for page in parts.pages] if limits else [])


def _stack(panels: Sequence[Image.Image]) -> tuple[Image.Image, list[int]]:
    """The strip, and the row at which each panel ends."""
    ends = list(accumulate(part.height for part in panels))
    strip = Image.new("RGB", (panels[0].width, ends[-1]))
    for part, end in zip(panels, ends, strict=True):
        strip.paste(part, (0, end - part.height))
    return strip, ends
