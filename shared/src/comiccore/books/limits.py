"""What is refused from its header, before any time or memory is spent on it."""

from pathlib import Path

from ..errors import InputError
from ..progress import printable
from ..screens import MAX_PIXELS

MAX_ENTRIES = 50_000
MAX_ENTRY_BYTES = 2 * 2**30
MAX_ARCHIVE_BYTES = 32 * 2**30
MAX_EXPANSION = 100
# Blank BMP pages shrink a thousandfold, so expansion is held against an archive only past this size.
EXPANSION_FREE_BYTES = 256 * 2**20


def locked(path: Path) -> InputError:
    """The refusal of an encrypted archive or PDF."""
    return InputError(f"{path}: is protected by a password; save a copy without one")


def unreadable(path: Path, kind: str, cause: object) -> InputError:
    """The refusal of an archive or PDF that cannot be listed or unpacked."""
    return InputError(printable(f"{path}: this {kind} is damaged or cannot be read: {cause}"))


def page_too_large(label: str, size: str) -> InputError:
    """The refusal of a page, with its ``size`` in words."""
    return InputError(f"{label}: {size} is over the limit of {MAX_PIXELS // 10**6} megapixels a page")


def check_pixels(label: str, size: tuple[int, int]) -> None:
    """Refuse a page of this (width, height) if it is too large."""
    if size[0] * size[1] > MAX_PIXELS:
        raise page_too_large(label, f"{size[0]}x{size[1]}")


def check_count(label: str, count: int) -> None:
    """Refuse an archive or PDF with too many entries."""
    if count > MAX_ENTRIES:
        raise InputError(f"{label}: is over the limit of {MAX_ENTRIES:,} entries")


def check_archive(label: str, packed: int, sizes: list[int]) -> None:
    """Refuse an archive of ``packed`` bytes whose entries unpack to ``sizes``."""
    check_count(label, len(sizes))
    total = sum(sizes)
    if total > MAX_ARCHIVE_BYTES:
        raise InputError(f"{label}: unpacks to more than the limit of {MAX_ARCHIVE_BYTES >> 30} GiB")
    if max(sizes, default=0) > MAX_ENTRY_BYTES:
        raise InputError(f"{label}: has an entry over the limit of {MAX_ENTRY_BYTES >> 30} GiB")
    if total > max(EXPANSION_FREE_BYTES, MAX_EXPANSION * packed):
        raise InputError(f"{label}: expands {total // packed:,} times, over the limit of {MAX_EXPANSION} times")
