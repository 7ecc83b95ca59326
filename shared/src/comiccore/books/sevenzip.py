"""List the entries of a 7z archive."""

import io
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import py7zr
from py7zr.io import Py7zIO, WriterFactory

from ..errors import InputError
from .limits import check_archive, locked, unreadable
from .names import safe_name
from .page import Entry


def sevenzip_entries(path: Path, stack: ExitStack) -> list[Entry]:
    """The files in the 7z at ``path``. These archives are solid, so it is unpacked once, to a temporary folder."""
    spool = _Spool(Path(stack.enter_context(TemporaryDirectory(prefix="comiccore-"))))
    try:
        # Given a file and not a path, py7zr unpacks in the order of its list.
        with path.open("rb") as file, py7zr.SevenZipFile(file) as archive:
            infos = [info for info in archive.list() if not info.is_directory]
            check_archive(str(path), path.stat().st_size, [info.uncompressed for info in infos])
            if archive.needs_password():
                raise locked(path)
            archive.extractall(factory=spool)
        named = list(zip((safe_name(info.filename) for info in infos), spool.files, strict=True))
    except py7zr.PasswordRequired as error:
        raise locked(path) from error
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each codec has exceptions of its own.
        raise unreadable(path, "7z", error) from error
    return [Entry.on_disk(name, f"{path}: {name}", file) for name, file in named]


class _Spool(WriterFactory):
    """Files are numbered, so no name or link from the archive reaches the disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.files: list[Path] = []

    def create(self, filename: str) -> Py7zIO:
        self.files.append(self._folder / str(len(self.files)))
        return _Appender(self.files[-1])


class _Appender(Py7zIO):
    """Holds no file open, since py7zr does not close every one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch()

    def write(self, s: bytes | bytearray) -> int:
        with self._path.open("ab") as file:
            return file.write(s)

    def read(self, size: int | None = None) -> bytes:
        raise io.UnsupportedOperation("read")

    def seek(self, offset: int, whence: int = 0) -> int:
        return 0

    def flush(self) -> None:
        pass

    def size(self) -> int:
        return self._path.stat().st_size
