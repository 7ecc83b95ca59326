"""List the entries of a ZIP."""

import copy
import io
import zipfile
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import IO

from ..errors import InputError
from .limits import check_archive, check_count, locked, unreadable
from .names import safe_name
from .page import Entry

_ENCRYPTED, _UTF8 = 0x1, 0x800
_ZIP64_TAIL = 56 + 20 + 22


def zip_entries(path: Path, stack: ExitStack) -> list[Entry]:
    """The files in the ZIP at ``path``, readable from any thread until ``stack`` closes."""
    with path.open("rb") as file:
        _check_stated_count(file, str(path))
    try:
        archive = stack.enter_context(zipfile.ZipFile(path))
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise unreadable(path, "ZIP", error) from error
    infos = archive.infolist()
    check_archive(str(path), path.stat().st_size, [info.file_size for info in infos])
    if any(info.flag_bits & _ENCRYPTED for info in infos):
        raise locked(path)
    if "META-INF/container.xml" in archive.namelist():
        raise InputError(f"{path}: EPUB is not read, since its images are not in page order; use a CBZ or PDF")
    return [
        Entry(
            safe_name(name), f"{path}: {safe_name(name)}", partial(archive.open, info), partial(_salvage, archive, info)
        )
        for info, name in zip(infos, _names(infos), strict=True)
        if not name.endswith(("/", "\\"))
    ]


def _names(infos: list[zipfile.ZipInfo]) -> list[str]:
    """Without the UTF-8 flag, names are in the code page of whoever packed them. A wrong pick loses no page."""
    for encoding in ("utf-8", "euc_kr", "cp932", "cp949"):
        with suppress(UnicodeError):
            return [
                info.filename if info.flag_bits & _UTF8 else info.orig_filename.encode("cp437").decode(encoding)
                for info in infos
            ]
    return [info.filename for info in infos]


def _check_stated_count(file: IO[bytes], label: str) -> None:
    """Listing millions of entries takes long, so look first at the count in the ZIP64 record that they need."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - _ZIP64_TAIL))
    if len(tail := file.read()) == _ZIP64_TAIL and tail.startswith(b"PK\x06\x06"):
        check_count(label, int.from_bytes(tail[32:40], "little"))


def _salvage(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    unchecked = copy.copy(info)
    del unchecked.CRC
    parts = []
    with suppress(Exception), archive.open(unchecked) as file:
        while part := file.read(4096):
            parts.append(part)
    return b"".join(parts)
