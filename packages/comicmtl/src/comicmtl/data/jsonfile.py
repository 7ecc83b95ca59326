"""Read a JSON file of labels."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .._core.errors import InputError


def read_json(path: Path) -> Any:
    """The content of a JSON file, or a one-line error."""
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not valid UTF-8; save it as UTF-8") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error
