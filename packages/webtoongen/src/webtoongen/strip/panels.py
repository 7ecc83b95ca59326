"""Lay out one scene: its picture in a frame, and its caption beneath."""

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from .lettering import visible, wrap

INK = (24, 24, 28)
FRAME, FIGURE, TEXT, TYPE, GAP = 0.52, 0.4, 0.8, 0.036, 0.055
"""Shares of the strip's width: a frame, a figure on white inside it, a line of text, the type size, half a gutter."""


def panel(picture: Image.Image, caption: str, width: int, font: ImageFont.FreeTypeFont) -> Image.Image:
    """An RGB image ``width`` wide, and as tall as the caption needs."""
    side, gap, leading = round(FRAME * width), round(GAP * width), round(1.5 * font.size)
    lines, left = wrap(visible(caption), TEXT * width, font.getlength), (width - side) // 2
    page = Image.new("RGB", (width, 2 * gap + side + leading // 2 + leading * len(lines)), "white")
    figure = _on_white(picture)
    inner = round(FIGURE * width) if figure else side
    page.paste(_enlarged(picture, inner, figure), (left + (side - inner) // 2, gap + (side - inner) // 2))
    pen = ImageDraw.Draw(page)
    pen.rectangle((left, gap, left + side - 1, gap + side - 1), outline=INK, width=max(1, width // 260))
    for row, line in enumerate(lines, 1):
        pen.text((width / 2, gap + side + leading * row), line, INK, font, "mm")
    return page


def _on_white(picture: Image.Image) -> bool:
    darkest = [min(picture.getpixel((x, y))) for x in (0, -1) for y in (0, -1)]  # type: ignore[arg-type]
    return sum(value > 235 for value in darkest) >= 3


def _enlarged(picture: Image.Image, side: int, figure: bool) -> Image.Image:
    factor = side / picture.width
    large = picture.resize((side, side), Image.Resampling.LANCZOS)
    if factor > 1.5:
        large = large.filter(ImageFilter.UnsharpMask(0.6 * factor, 60, 0))
    # The model's white is a shade off the page's, and would show as a square.
    return large.point(lambda value: min(255, round(value * 255 / 247))) if figure else large
