"""Write a PDF one page at a time, with each image's bytes as they are.

Pillow's writer turns grey and colour pages into JPEG, and PDFium's holds the whole book in memory.
"""

from contextlib import ExitStack
from pathlib import Path

from .comicinfo import ComicInfo
from .containers import Container
from .encoding import Encoded
from .png import plain_stream

_CATALOG, _PAGE_TREE, _INFO = 1, 2, 3
_MAX_POINTS = 14400


class Pdf(Container):
    """A pixel is a point, unless that would make the page longer than readers allow."""

    formats = ("png", "jpeg")
    shows_every_page = True

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._file = stack.enter_context(path.open("wb"))
        self._file.write(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
        self._offsets = dict.fromkeys((_CATALOG, _PAGE_TREE, _INFO), 0)
        self._pages: list[int] = []
        self._attachments: dict[str, int] = {}
        self._profiles: dict[bytes, int] = {}

    def accepts(self, page: Encoded) -> bool:
        plain = page.format == "jpeg" or (page.format == "png" and plain_stream(page.data) is not None)
        return plain and page.mode in ("L", "RGB")

    def add_page(self, name: str, page: Encoded) -> None:
        (width, height), channels = page.size, len(page.mode)
        space = "/DeviceGray" if channels == 1 else "/DeviceRGB"
        if page.profile:
            if page.profile not in self._profiles:
                self._profiles[page.profile] = self._stream(f"/N {channels} /Alternate {space}", page.profile)
            space = f"[/ICCBased {self._profiles[page.profile]} 0 R]"
        coding, data = "/DCTDecode", page.data
        if page.format == "png":
            coding = f"/FlateDecode /DecodeParms << /Predictor 15 /Colors {channels} /Columns {width} >>"
            data = plain_stream(page.data) or b""
        image = self._stream(
            f"/Type /XObject /Subtype /Image /Width {width} /Height {height} /ColorSpace {space} "
            f"/BitsPerComponent 8 /Filter {coding}",
            data,
        )
        scale = min(1, _MAX_POINTS / max(page.size))
        across, down = f"{width * scale:.4f}", f"{height * scale:.4f}"
        content = self._stream("", f"q {across} 0 0 {down} 0 0 cm /Im Do Q".encode())
        self._pages.append(
            self._object(
                f"/Type /Page /Parent {_PAGE_TREE} 0 R /MediaBox [0 0 {across} {down}] "
                f"/Resources << /XObject << /Im {image} 0 R >> >> /Contents {content} 0 R"
            )
        )

    def add_file(self, name: str, data: bytes) -> None:
        stream = self._stream("/Type /EmbeddedFile", data)
        names = f"/F <{name.encode().hex()}> /UF {_text(name)}"
        self._attachments[_text(name)] = self._object(f"/Type /Filespec {names} /EF << /F {stream} 0 R >>")

    def finish(self, info: ComicInfo) -> None:
        kids = " ".join(f"{page} 0 R" for page in self._pages)
        self._object(f"/Type /Pages /Count {len(self._pages)} /Kids [{kids}]", _PAGE_TREE)
        self._object(f"/Title {_text(info.title)}" + (f" /Author {_text(info.author)}" if info.author else ""), _INFO)
        files = " ".join(f"{name} {number} 0 R" for name, number in sorted(self._attachments.items()))
        self._object(
            f"/Type /Catalog /Pages {_PAGE_TREE} 0 R "
            f"/ViewerPreferences << /Direction /{'R2L' if info.rtl else 'L2R'} >>"
            + (f" /Names << /EmbeddedFiles << /Names [{files}] >> >>" if files else ""),
            _CATALOG,
        )
        start, size = self._file.tell(), len(self._offsets) + 1
        table = "".join(f"{offset:010d} 00000 n \n" for offset in self._offsets.values())
        trailer = f"trailer\n<< /Size {size} /Root {_CATALOG} 0 R /Info {_INFO} 0 R >>\nstartxref\n{start}\n%%EOF\n"
        self._file.write(f"xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode())

    def _object(self, entries: str, number: int | None = None, stream: bytes | None = None) -> int:
        number = number or len(self._offsets) + 1
        self._offsets[number] = self._file.tell()
        self._file.write(f"{number} 0 obj\n<< {entries} >>\n".encode())
        if stream is not None:
            self._file.writelines((b"stream\n", stream, b"\nendstream\n"))
        self._file.write(b"endobj\n")
        return number

    def _stream(self, entries: str, data: bytes) -> int:
        return self._object(f"{entries} /Length {len(data)}", stream=data)


def _text(text: str) -> str:
    """A string in hexadecimal, where no character has a meaning of its own."""
    return f"<feff{text.encode('utf-16-be', 'replace').hex()}>"
