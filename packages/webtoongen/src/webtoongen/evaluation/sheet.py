"""A contact sheet: each real picture beside what each language's caption of it drew."""

from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw
from torch import Tensor

from ..data.store import Store
from ..drawing import Artist
from ..strip.lettering import face_for, load_font, visible, wrap
from .scores import Prompts, draw_prompts

CELL, MARGIN, TYPE, LINES = 128, 12, 13, 3


def contact_sheet(
    store: Store, artist: Artist, prompts: Mapping[str, Prompts], seed: int, rows: int = 12
) -> Image.Image:
    """One row for each of the first pictures asked for, and one column a language."""
    shown = list(dict.fromkeys(int(p) for own in prompts.values() for p in own.pictures[:rows]))[:rows]
    across, down, leading = CELL + 2 * MARGIN, CELL + MARGIN + LINES * (TYPE + 3), TYPE + 3
    sheet = Image.new("RGB", (across * (len(prompts) + 1), 2 * leading + down * len(shown)), "white")
    pen, fonts = ImageDraw.Draw(sheet), [load_font(TYPE, face) for face in range(3)]

    def place(pixels: Tensor, column: int, row: int, text: str) -> None:
        left, top, font = column * across + MARGIN, 2 * leading + row * down, fonts[face_for(text, text)]
        image = Image.fromarray(pixels.permute(1, 2, 0).numpy())
        sheet.paste(image.resize((CELL, CELL), Image.Resampling.LANCZOS), (left, top))
        lines = wrap(visible(text), CELL + MARGIN, font.getlength)
        for number, line in enumerate(lines[:LINES]):
            cut = "…" if number == LINES - 1 < len(lines) - 1 else ""
            pen.text((left, top + CELL + number * leading), line + cut, "black", font)

    for column, title in enumerate(["real", *prompts]):
        pen.text((column * across + across / 2, leading), title, "black", fonts[0], "mm")
    for row, pixels in enumerate(store.pixels(np.array(shown))):
        place(pixels, 0, row, "")
    for column, own in enumerate(prompts.values(), 1):
        if places := np.flatnonzero(np.isin(own.pictures, shown)).tolist():
            some = Prompts([own.texts[place] for place in places], own.vectors[places], own.pictures[places])
            for pixels, text, picture in zip(draw_prompts(store, artist, some, seed), *some[::2], strict=True):
                place(pixels, column, shown.index(picture), text)
    return sheet
