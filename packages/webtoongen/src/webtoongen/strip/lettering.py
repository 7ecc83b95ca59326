"""Choose a face for a caption, and break it into lines."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import ImageFont

from .._core.errors import InputError

FONT = Path(__file__).with_name("fonts") / "captions.ttc"
KOREAN, JAPANESE, CHINESE = range(3)
"""The shipped font's faces. They differ in the shapes of Han characters and punctuation."""

HANGUL, KANA = re.compile("[\uac00-\ud7a3]"), re.compile("[\u3041-\u30fa]")
WIDE = "\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"
OPENING = re.escape("([{‘“（「『【〈《〔")
CLOSING = re.escape(",.!?:;)]}’”…、。，．！？：；）」』】〉》〕・ーゝゞ々〜ぁぃぅぇぉっゃゅょァィゥェォッャュョ")
# Korean and English break at spaces. Japanese and Chinese break anywhere, but punctuation stays with its character.
UNIT = re.compile(f" ?[{OPENING}]*(?:[{WIDE}]|[^ {WIDE}{OPENING}]+)[{CLOSING}]*|.", re.DOTALL)


def face_for(caption: str, whole: str) -> int:
    """By the caption's script, or by that of the ``whole`` treatment where the caption has neither Hangul nor kana."""
    for text in (caption, whole):
        hangul, kana = len(HANGUL.findall(text)), len(KANA.findall(text))
        if hangul or kana:
            # Han with no kana at all is Chinese, unless it is as short as a Japanese heading.
            if text is whole and len(re.findall("[\u4e00-\u9fff]", caption)) > 5:
                break
            return KOREAN if hangul >= kana else JAPANESE
    return CHINESE if re.search("[\u4e00-\u9fff]", caption) else KOREAN


def load_font(size: int, face: int = KOREAN, file: Path | None = None) -> ImageFont.FreeTypeFont:
    """A face of the shipped font, or the first of ``file``."""
    try:
        with (file or FONT).open("rb"):  # Pillow would look for a missing file among the system's fonts
            return ImageFont.FreeTypeFont(file or FONT, size, 0 if file else face)
    except OSError as error:
        raise InputError(f"{file or FONT}: {error.strerror or 'not a TrueType or OpenType font'}") from error


def missing(text: str, font: ImageFont.FreeTypeFont) -> list[str]:
    """The characters of ``text`` for which the font has only its empty box."""
    box = bytes(font.getmask("\U0010ffff"))
    return [c for c in dict.fromkeys(visible(text)) if not c.isspace() and bytes(font.getmask(c)) == box]


def visible(text: str) -> str:
    """Without control characters, joiners and variation selectors, which have no shape of their own."""
    return "".join(c for c in text if unicodedata.category(c) not in ("Cc", "Cf") and not "\ufe00" <= c <= "\ufe0f")


def wrap(text: str, width: float, measure: Callable[[str], float]) -> list[str]:
    """Lines no wider than ``width``, and about equally long, so that no word is left alone on the last."""
    lines = _fill(text, width, measure)
    longest = max((measure(unit) for unit in UNIT.findall(text)), default=0)
    for share in (0.55, 0.7, 0.85) if len(lines) > 1 else ():
        if share * width >= longest and len(narrower := _fill(text, share * width, measure)) == len(lines):
            return narrower
    return lines


def _fill(text: str, width: float, measure: Callable[[str], float]) -> list[str]:
    def pieces() -> Iterator[str]:
        for unit in UNIT.findall(text):
            yield from unit if measure(unit.strip()) > width else [unit]

    lines = [""]
    for piece in pieces():
        if lines[-1] and measure((lines[-1] + piece).rstrip()) > width:
            lines.append("")
        lines[-1] = (lines[-1] + piece).lstrip()
    return [line.rstrip() for line in lines]
