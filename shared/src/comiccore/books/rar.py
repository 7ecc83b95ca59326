"""List the entries of a RAR, of any version."""

import io
import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import rars

from ..errors import InputError
from .limits import check_archive, locked, unreadable
from .names import safe_name
from .page import Entry


def rar_entries(path: Path, stack: ExitStack) -> list[Entry]:
    """The files in the RAR at ``path``, readable until ``stack`` closes.

    Reading one entry of a solid archive decodes all before it, so that kind is unpacked once, to a temporary folder.
    """
    try:
        archive = rars.RarFile(path)
        infos = [info for info in archive.infolist() if not info.is_dir()]
        check_archive(str(path), path.stat().st_size, [info.file_size for info in infos])
        if any(info.is_encrypted for info in infos):
            raise locked(path)
        if any(info.is_split_before or info.is_split_after for info in infos):
            raise InputError(f"{path}: is one volume of a split RAR; unpack it first")
        names = [safe_name(info.filename) for info in infos]
        entries = [Entry(n, f"{path}: {n}", partial(_open, archive, i)) for n, i in zip(names, infos, strict=True)]
        if not any(info.is_solid for info in infos):
            return entries
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="comiccore-"))).resolve()
        files = {safe_name(os.path.relpath(file, folder)): Path(file) for file in archive.extractall(folder, infos)}
        return [Entry.on_disk(e.name, e.label, files[e.name]) if e.name in files else e for e in entries]
    except rars.PasswordRequired as error:
        raise locked(path) from error
    except InputError:
        raise
    except (rars.Error, ValueError, KeyError) as error:
        raise unreadable(path, "RAR", error) from error


def _open(archive: rars.RarFile, info: rars.RarInfo) -> IO[bytes]:
    return io.BytesIO(archive.read(info))
