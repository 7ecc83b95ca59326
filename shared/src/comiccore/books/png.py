"""Write 8-bit PNG quickly, and take one apart for a PDF, which stores the same stream."""

import struct
import zlib
from collections.abc import Iterator

import numpy as np
from PIL import Image

from .images import profile_for

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BAND_BYTES = 2**18
_NONE, _SUB, _UP = range(3)


def encode_png(image: Image.Image) -> bytes:
    """Encode a page in mode L or RGB.

    Pillow tries every filter on every row and keeps the smallest differences, which spoils the repeats of screentone.
    Here each band of rows takes the filter under which a few of its rows really compress best.
    """
    channels = len(image.mode)
    rows = max(16, _BAND_BYTES // (image.width * channels))
    deflate = zlib.compressobj(1)
    parts = [_SIGNATURE, _chunk(b"IHDR", struct.pack(">2I5B", *image.size, 8, channels - 1, 0, 0, 0))]
    if profile := profile_for(image.mode, image):
        parts.append(_chunk(b"iCCP", b"ICC\0\0" + zlib.compress(profile)))
    for top in range(0, image.height, rows):
        # With the row above, which is zeros at the top of the page, as the Up filter wants.
        band = image.crop((0, top - 1, image.width, min(top + rows, image.height)))
        values = np.asarray(band).reshape(band.height, -1)
        sample = values[(len(values) - 1) // 2 :][:4]
        best = min((_NONE, _SUB, _UP), key=lambda kind: len(zlib.compress(_filter(sample, kind, channels), 1)))
        if data := deflate.compress(_filter(values, best, channels)):
            parts.append(_chunk(b"IDAT", data))
    return b"".join([*parts, _chunk(b"IDAT", deflate.flush()), _chunk(b"IEND", b"")])


def plain_stream(png: bytes) -> bytes | None:
    """The zlib stream of an opaque, 8-bit, grey or RGB PNG that is not interlaced; None for any other."""
    chunks = list(_chunks(png))
    depth, colour, _, _, interlaced = chunks[0][1][8:]
    if depth != 8 or colour not in (0, 2) or interlaced or any(kind == b"tRNS" for kind, _ in chunks):
        return None
    return b"".join(data for kind, data in chunks if kind == b"IDAT")


def _filter(values: np.ndarray, kind: int, channels: int) -> memoryview:
    """Scanlines for all but the first row of ``values``, (rows, width x channels) uint8."""
    lines = np.empty((len(values) - 1, values.shape[1] + 1), np.uint8)
    lines[:, 0], lines[:, 1:] = kind, values[1:]
    if kind == _SUB:
        lines[:, 1 + channels :] -= values[1:, :-channels]
    elif kind == _UP:
        lines[:, 1:] -= values[:-1]
    return lines.data


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I4s", len(data), kind) + data + struct.pack(">I", zlib.crc32(data, zlib.crc32(kind)))


def _chunks(png: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = len(_SIGNATURE)
    while at + 12 <= len(png):
        length, kind = struct.unpack_from(">I4s", png, at)
        yield kind, png[at + 8 : at + 8 + length]
        at += length + 12
