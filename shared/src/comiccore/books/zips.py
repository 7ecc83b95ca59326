"""List the entries of a ZIP."""

import copy
import zipfile
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import IO

from ..errors import InputError
from .limits import check_archive
from .names import safe_name
from .page import Entry

_ENCRYPTED, _UTF8 = 0x1, 0x800


def zip_entries(path: Path, stack: ExitStack) -> list[Entry]:
    """The files in the ZIP at ``path``, readable from any thread until ``stack`` closes."""
    try:
        archive = stack.enter_context(zipfile.ZipFile(path))
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(f"{path}: the ZIP archive is damaged or incomplete ({error})") from error
    check_archive(str(path), path.stat().st_size, [info.file_size for info in archive.infolist()])
    infos = archive.infolist()
    if any(info.flag_bits & _ENCRYPTED for info in infos):
        raise InputError(f"{path}: is protected by a password; unpack it first")
    if "META-INF/container.xml" in archive.namelist():
        raise InputError(f"{path}: EPUB is not read, since its images are not in page order; use a CBZ or PDF")
    return [
        Entry(safe_name(name), f"{path}: {safe_name(name)}", partial(_open, archive, info))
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


def _open(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    return archive.open(copy.copy(info))
