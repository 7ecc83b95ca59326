"""Read ComicInfo.xml, and mend the fields that a conversion outdates."""

import copy
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree as ET

from ..progress import note

NAME = "ComicInfo.xml"
_RTL = "YesAndRightToLeft"
# The schema is a sequence, and these follow Manga in it.
_AFTER_MANGA = [
    "Characters",
    "Teams",
    "Locations",
    "ScanInformation",
    "StoryArc",
    "StoryArcNumber",
    "SeriesGroup",
    "AgeRating",
    "Pages",
    "CommunityRating",
    "MainCharacterOrTeam",
    "Review",
    "GTIN",
]


class ComicInfo(NamedTuple):
    """What a book says of itself. Text is empty, and ``rtl`` is None, where it does not say."""

    title: str = ""
    author: str = ""
    language: str = ""
    rtl: bool | None = None


class WrittenPage(NamedTuple):
    """A page of the output."""

    name: str
    source: int | None
    """The index of the page that it was made from, if known."""
    size: tuple[int, int] | None
    """(width, height), or None for a damaged page."""
    length: int
    """Bytes."""


def is_comicinfo(name: str) -> bool:
    """Whether an entry of this name is one, in any folder."""
    return name.rpartition("/")[2].lower() == NAME.lower()


def parse(data: bytes, label: str) -> ComicInfo:
    """The fields that we use. Broken metadata is ignored, with a note, since the direction may be lost with it."""
    root = _root(data)
    if root is None:
        note(f"{label}: is not valid XML, so its title and reading direction are not used")
        return ComicInfo()
    fields = {child.tag.rpartition("}")[2]: " ".join((child.text or "").split()) for child in root}
    series, volume, number, title = (fields.get(tag, "") for tag in ("Series", "Volume", "Number", "Title"))
    if series and series not in title:
        issue = f"{series} #{number}" if number else f"{series} {volume}" if volume.isdigit() else series
        title = f"{issue}: {title}" if title else issue
    rtl = {_RTL.lower(): True, "no": False}.get(fields.get("Manga", "").lower())
    return ComicInfo(title, fields.get("Writer", ""), fields.get("LanguageISO", ""), rtl)


def mend(data: bytes, pages: Sequence[WrittenPage], rtl: bool | None) -> bytes:
    """Bring the page count, page list and direction up to date. With nothing to mend, ``data`` is returned as it is.

    ``source`` counts from the first page that this file describes.
    """
    root = _root(data)
    if root is None:
        return data
    before = ET.tostring(root)
    if (count := root.find("{*}PageCount")) is not None:
        count.text = str(len(pages))
    if (listing := root.find("{*}Pages")) is not None:
        _mend_listing(listing, pages)
    if rtl is not None and rtl != bool(parse(data, NAME).rtl):
        manga = root.find("{*}Manga")
        if manga is None:
            manga = ET.Element("".join(root.tag.rpartition("}")[:2]) + "Manga")
            root.insert(next((i for i, child in enumerate(root) if child.tag in _AFTER_MANGA), len(root)), manga)
        manga.text = _RTL if rtl else "Yes"
    return data if ET.tostring(root) == before else ET.tostring(root, encoding="utf-8", xml_declaration=True)


def _mend_listing(listing: ET.Element, pages: Sequence[WrittenPage]) -> None:
    """Move each record, with its type and bookmark, to the first page made from the page that it described."""
    records = {record.get("Image"): record for record in listing}
    del listing[:]
    for index, page in enumerate(pages):
        if page.source is None or (old := records.pop(str(page.source), None)) is None:
            continue
        record = copy.copy(old)
        record.set("Image", str(index))
        if page.size:
            for key, value in (("ImageWidth", page.size[0]), ("ImageHeight", page.size[1]), ("ImageSize", page.length)):
                if key in record.attrib:
                    record.set(key, str(value))
            if page.size[0] <= page.size[1] and record.get("DoublePage", "").lower() == "true":
                del record.attrib["DoublePage"]
        listing.append(record)


def _root(data: bytes) -> ET.Element | None:
    try:
        return ET.fromstring(data.lstrip(b" \t\r\n"))
    except (ET.ParseError, ValueError, LookupError):
        return None
