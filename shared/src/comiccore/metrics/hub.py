"""Say what to fetch when a pretrained network cannot be loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError


@contextmanager
def fetching(source: object, purpose: str) -> Iterator[None]:
    """Turn a failure to download or read `source` into one line. No other network is ever tried in its place."""
    try:
        yield
    except ImportError as error:
        raise InputError(f"{purpose} needs the package {error.name}, which is not installed") from error
    except Exception as error:  # hub clients and file readers share no base class
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        advice = "" if Path(str(source)).exists() else "; download it on a connected machine and give its path"
        raise InputError(f"{source}: could not be loaded as {purpose} ({cause}){advice}") from error
