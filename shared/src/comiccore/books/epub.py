"""Write a fixed-layout EPUB 3, one image a page."""

import hashlib
import re
import uuid
import zipfile
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime
from html import escape
from pathlib import Path
from typing import NamedTuple

from ..progress import printable
from .comicinfo import ComicInfo
from .containers import Cbz
from .encoding import Encoded

_CONTAINER = """<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container">
<rootfiles><rootfile full-path="OEBPS/content.opf" media-type="application/oebps-package+xml"/></rootfiles>
</container>"""
_XHTML = """<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops">
<head><title>{title}</title>{head}</head>
<body>{body}</body>
</html>"""
_PAGE_HEAD = """<meta name="viewport" content="width={0}, height={1}"/>
<style>html, body, div {{ margin: 0; padding: 0 }} img {{ display: block; width: {0}px; height: {1}px }}</style>"""
# The `name` metas are Kindle's. Kobo and the others read the `rendition` properties.
_PACKAGE = """<package version="3.0" unique-identifier="id" xmlns="http://www.idpf.org/2007/opf">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:identifier id="id">{identifier}</dc:identifier>
<dc:title>{title}</dc:title>
<dc:language>{language}</dc:language>{creator}
<meta property="dcterms:modified">{modified:%Y-%m-%dT%H:%M:%SZ}</meta>
<meta property="rendition:layout">pre-paginated</meta>
<meta property="rendition:orientation">auto</meta>
<meta property="rendition:spread">none</meta>
<meta name="cover" content="image1"/>
<meta name="fixed-layout" content="true"/>
<meta name="book-type" content="comic"/>
<meta name="original-resolution" content="{width}x{height}"/>
<meta name="primary-writing-mode" content="horizontal-{writing}"/>
<meta name="orientation-lock" content="none"/>
<meta name="zero-gutter" content="true"/>
<meta name="zero-margin" content="true"/>
</metadata>
<manifest>
<item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>
<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>
{items}
</manifest>
<spine toc="ncx" page-progression-direction="{direction}">
{spine}
</spine>
</package>"""
_NCX = """<ncx version="2005-1" xmlns="http://www.daisy.org/z3986/2005/ncx/">
<head><meta name="dtb:uid" content="{identifier}"/></head>
<docTitle><text>{title}</text></docTitle>
<navMap>{points}</navMap>
</ncx>"""


class _Leaf(NamedTuple):
    folder: str
    page: str
    image: str
    format: str
    size: tuple[int, int]


class Epub(Cbz):
    """Pages are numbered, since readers trip over other names. Folders become the table of contents."""

    formats = ("png", "jpeg", "gif")
    shows_every_page = True

    def __init__(self, path: Path, stack: ExitStack) -> None:
        super().__init__(path, stack)
        self._leaves: list[_Leaf] = []
        self._digest = hashlib.sha256()
        self.zip.writestr(self._header("mimetype", zipfile.ZIP_STORED), "application/epub+zip")
        self._add_xml("META-INF/container.xml", _CONTAINER)

    def add_page(self, name: str, page: Encoded) -> None:
        number = len(self._leaves) + 1
        image = f"images/{number:05d}{page.suffix}"
        leaf = _Leaf(name.rpartition("/")[0], f"{number:05d}.xhtml", image, page.format, page.size)
        super().add_page(f"OEBPS/{image}", page)
        body = f'<div><img src="{image}" alt="Page {number}"/></div>'
        self._add_xml(f"OEBPS/{leaf.page}", _XHTML.format(title=number, head=_PAGE_HEAD.format(*page.size), body=body))
        self._leaves.append(leaf)
        self._digest.update(page.data[-4096:])

    def add_file(self, name: str, data: bytes) -> None:
        # Readers ignore unknown files in META-INF. EPUB forbids some characters in names, and `%` keeps them apart.
        allowed = re.sub(r'["*:<>?|% ]|\.(?=/|$)', lambda match: f"%{ord(match[0]):02X}", name)
        super().add_file(f"META-INF/extras/{allowed}", data)

    def finish(self, info: ComicInfo) -> None:
        title = _text(info.title) or "Untitled"
        self._digest.update(title.encode())
        identifier = uuid.uuid5(uuid.NAMESPACE_OID, self._digest.hexdigest()).urn
        self._add_contents(title, identifier)
        items, spine = [], []
        for number, leaf in enumerate(self._leaves, 1):
            cover = ' properties="cover-image"' if number == 1 else ""
            items.append(f'<item id="page{number}" href="{leaf.page}" media-type="application/xhtml+xml"/>')
            items.append(f'<item id="image{number}" href="{leaf.image}" media-type="image/{leaf.format}"{cover}/>')
            spine.append(f'<itemref idref="page{number}"/>')
        width, height = Counter(leaf.size for leaf in self._leaves).most_common(1)[0][0]
        language = info.language.replace("_", "-")
        package = _PACKAGE.format(
            identifier=identifier,
            title=title,
            # Kindle's converter stops at the tag for an unknown language.
            language=language if re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z]{4})?(-[A-Za-z]{2})?", language) else "en",
            creator=f"\n<dc:creator>{_text(info.author)}</dc:creator>" if info.author else "",
            modified=datetime.now(UTC),
            width=width,
            height=height,
            writing="rl" if info.rtl else "lr",
            direction="rtl" if info.rtl else "ltr",
            items="\n".join(items),
            spine="\n".join(spine),
        )
        self._add_xml("OEBPS/content.opf", package)

    def _add_contents(self, title: str, identifier: str) -> None:
        starts: dict[str, str] = {}
        for leaf in self._leaves:
            starts.setdefault(leaf.folder, leaf.page)
        chapters = [(page, _text(folder) if folder and len(starts) > 1 else title) for folder, page in starts.items()]
        links = "".join(f'<li><a href="{page}">{label}</a></li>' for page, label in chapters)
        body = f'<nav epub:type="toc"><ol>{links}</ol></nav>'
        self._add_xml("OEBPS/nav.xhtml", _XHTML.format(title=title, head="", body=body))
        points = "".join(
            f'<navPoint id="c{number}"><navLabel><text>{label}</text></navLabel><content src="{page}"/></navPoint>'
            for number, (page, label) in enumerate(chapters)
        )
        self._add_xml("OEBPS/toc.ncx", _NCX.format(identifier=identifier, title=title, points=points))

    def _add_xml(self, name: str, xml: str) -> None:
        self.zip.writestr(self._header(name, zipfile.ZIP_DEFLATED), f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}\n')


def _text(text: str) -> str:
    return escape(printable(text).strip())
