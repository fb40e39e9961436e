"""Versioned JSON records."""

import json
from pathlib import Path
from typing import Any

from planspot.core import ReadError


def check_format_version(path: Path | str, description: str, version: int, supported_version: int) -> None:
    """Reject a file that a later release wrote.

    Args:
        path: The file, for the error message.
        description: What it holds, such as "result".
        version: The version stored in the file.
        supported_version: The latest version that this release reads.

    Raises:
        ReadError: `version` is greater than `supported_version`.
    """
    if version > supported_version:
        raise ReadError(f"{path}: {description} format {version} is newer than {supported_version}; upgrade planspot")


def read_json(path: Path | str, description: str, supported_version: int) -> dict[str, Any]:
    """Return the JSON object in `path`. Its "format" key is its version, 1 if absent.

    Raises:
        ReadError: The file is unreadable, is not a JSON object, or has a version above `supported_version`.
    """
    try:
        record = json.loads(Path(path).read_bytes())
        check_format_version(path, description, record.get("format", 1), supported_version)
    except OSError as error:
        raise ReadError(f"{path}: cannot read the {description}: {error.strerror}") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ReadError(f"{path}: not a planspot {description} ({type(error).__name__}: {error})") from error
    return record
