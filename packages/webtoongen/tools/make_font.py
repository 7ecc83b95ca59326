"""Cut the caption font out of Noto Sans CJK, with fontTools.

    python tools/make_font.py NotoSansCJK-Regular.ttc src/webtoongen/strip/fonts/captions.ttc

It keeps every Hangul syllable, every character of Windows' Korean and Japanese code pages, GB 2312, and the common
level of Big5. The Korean, Japanese and Chinese faces share one set of outlines, and differ in their character maps.
"""

import sys

from fontTools import subset
from fontTools.ttLib import TTCollection, TTFont

FACES = {"KR": 1, "JP": 0, "SC": 2}  # their places in Noto's collection


def wanted(code: int) -> bool:
    character = chr(code)
    if code < 0x1100 or 0x1E00 <= code < 0x2E80 or 0x3000 <= code < 0x3100 or 0xFF00 <= code < 0xFFF0:
        return True
    common_big5 = b"" < character.encode("big5", "ignore") < b"\xc6\xa1"
    return common_big5 or any(character.encode(codec, "ignore") for codec in ("cp949", "cp932", "gb2312"))


def main(source: str, output: str) -> None:
    fonts = [TTFont(source, fontNumber=place, recalcBBoxes=False, recalcTimestamp=False) for place in FACES.values()]
    codes = [code for code in fonts[0].getBestCmap() if wanted(code)]
    glyphs = {table[code] for table in (font.getBestCmap() for font in fonts) for code in codes}
    dropped = ["GSUB", "GPOS", "GDEF", "BASE", "VORG", "vhea", "vmtx", "DSIG"]
    for name, font in zip(FACES, fonts, strict=True):
        tables = font["cmap"].tables
        tables[:] = [table for table in tables if table.format == 12 and table.platformID == 3]
        tables[0].cmap = {code: tables[0].cmap[code] for code in codes}
        cutter = subset.Subsetter(subset.Options(hinting=False, notdef_outline=True, drop_tables=dropped, name_IDs="*"))
        cutter.populate(glyphs=glyphs)
        cutter.subset(font)
        for record in font["name"].names:  # a changed font should not pass for the original
            if record.nameID in (1, 3, 4, 6):
                record.string = f"WebtoongenCaptions{name}"
    collection = TTCollection()
    collection.fonts = fonts
    collection.save(output, shareTables=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
