"""The documented limits of all readers. Each is checked before the memory or time is spent."""

from pathlib import Path

from planspot.core import LimitError

MAX_FILE_BYTES = 2 * 1024**3
MAX_STROKES = 10_000_000  # after expansion; block references and texts have the same limit each
MAX_POINTS = 60_000_000  # a curve is one stroke of many points
MAX_CONTENT_BYTES = 400 * 1024**2  # of one PDF page or form, decompressed
MAX_CHARACTERS = 50_000_000  # of all texts, after expansion
MAX_DEPTH = 64
DWG_TIMEOUT_SECONDS = 30.0  # per decoder subprocess
DWG_TIMEOUT_SECONDS_PER_MB = 10.0  # added per MB of the file


def check_file_size(path: Path) -> None:
    """Raise LimitError if the file is larger than MAX_FILE_BYTES."""
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise LimitError(f"{path}: its {size / 1024**3:.1f} GiB are past the limit of {MAX_FILE_BYTES / 1024**3:g} GiB")


def check_strokes(path: Path, item_count: float, item_name: str = "strokes") -> None:
    """Raise LimitError if `item_count` exceeds MAX_STROKES. `item_name` is the plural noun in the message."""
    _check_count(path, item_count, MAX_STROKES, item_name)


def check_points(path: Path, item_count: float) -> None:
    """Raise LimitError if `item_count` exceeds MAX_POINTS."""
    _check_count(path, item_count, MAX_POINTS, "points")


def check_characters(path: Path, item_count: float) -> None:
    """Raise LimitError if `item_count` exceeds MAX_CHARACTERS."""
    _check_count(path, item_count, MAX_CHARACTERS, "characters of text")


def check_depth(path: Path, depth: int, item_name: str = "blocks") -> None:
    """Raise LimitError if `depth` exceeds MAX_DEPTH. `item_name` is the plural noun in the message."""
    if depth > MAX_DEPTH:
        raise LimitError(f"{path}: its {item_name} are nested past the limit of {MAX_DEPTH} levels")


def _check_count(path: Path, item_count: float, limit: int, item_name: str) -> None:
    if item_count > limit:
        amount = f"{item_count:,.0f}" if item_count < 1e15 else "over 10^15"
        raise LimitError(f"{path}: it expands to {amount} {item_name}, past the limit of {limit:,}; split the drawing")
