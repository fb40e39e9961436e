"""Atomic writes: a reader sees either the previous file or the complete new one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def open_atomic_path(target: Path) -> Iterator[Path]:
    """Yield a temporary path beside `target`, which replaces `target` if the block exits without an exception.

    Raises:
        OSError: Writing failed. The error names `target`, not the temporary file.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        temporary_path.replace(target)
    except OSError as error:
        if error.errno and str(error.filename or temporary_path) == str(temporary_path):
            raise OSError(error.errno, os.strerror(error.errno), str(target)) from error
        raise
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def write_atomically(target: Path, content: str | bytes) -> None:
    """Replace `target` with `content`, creating parent directories. Text is encoded as UTF-8."""
    with open_atomic_path(target) as temporary_path:
        temporary_path.write_bytes(content.encode() if isinstance(content, str) else content)
