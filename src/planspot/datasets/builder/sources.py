"""Source drawings, and the user's tables that give a value per drawing."""

import hashlib
import os
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from planspot.core import PlanspotError, ReadError
from planspot.datasets.dataset import parse_split
from planspot.scale import parse_scale, parse_units
from planspot.storage import find_drawings, read_rows

ColumnParsers = Mapping[str, Callable[[str], object]]  # each raises PlanspotError for an invalid cell
TYPE_COLUMNS: ColumnParsers = {"building_type": str}
SCALE_COLUMNS: ColumnParsers = {"units": parse_units, "scale": parse_scale}
SPLIT_COLUMNS: ColumnParsers = {"split": parse_split, "project": str}
_HEADING_SYNONYMS = {"file": "drawing", "type": "building_type", "unit": "units"}


@dataclass(frozen=True)
class SourceFile:
    path: Path
    relative: str  # to the archive, with forward slashes
    digest: str
    units: str | None = None  # set for this drawing alone
    scale: str | None = None

    def apply_overrides(self, cells: Mapping[str, str]) -> "SourceFile":
        """Return a copy with the units and scale in `cells`, a row of `read_drawing_table`."""
        return replace(self, units=cells.get("units"), scale=cells.get("scale"))


def normalise_key(text: str) -> str:
    """Map the spellings of a path or project that differ only in case or Unicode form to one string."""
    return unicodedata.normalize("NFKC", text).casefold()


def compute_file_digest(path: Path) -> str:
    """Return the SHA-256 of a file, or "" if it is unreadable; the drawing's reader reports that error."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def compute_directory_digest(directory: Path) -> str:
    """Return a hash of the names and sizes of the files under `directory` that a drawing in it can attach."""
    digest = hashlib.sha256()
    for path in find_drawings([directory]):
        if path.suffix.lower() in (".dwg", ".dxf"):
            with suppress(OSError):
                digest.update(os.fsencode(f"{path.relative_to(directory)}:{path.stat().st_size}/"))
    return digest.hexdigest()


def find_sources(archive: Path) -> list[SourceFile]:
    """Return the drawings under the directory `archive`, or the drawing `archive` itself."""
    if not archive.exists():
        raise ReadError(f"{archive}: no such directory")
    root = archive if archive.is_dir() else archive.parent
    return [
        SourceFile(root.resolve() / relative, relative.as_posix(), compute_file_digest(root / relative))
        for relative in (path.relative_to(root) for path in find_drawings([archive]))
    ]


def read_drawing_table(path: Path, columns: ColumnParsers, sources: list[SourceFile]) -> dict[str, dict[str, str]]:
    """Read a CSV file whose `drawing` column has paths, file names, stems or directories.

    Returns:
        The non-empty cells of `columns` by `SourceFile.relative`. Each comes from the most specific row that has it.

    Raises:
        PlanspotError: The file has none of `columns`, a cell is invalid, or a row matches no source.
    """
    headings = {name: name for name in ("drawing", *columns)}
    headings |= {heading: name for heading, name in _HEADING_SYNONYMS.items() if name in headings}
    values_by_key: dict[str, dict[str, str]] = {}
    unused_lines = {}
    for line, cells in read_rows(path, headings, ("drawing", *columns) if len(columns) == 1 else ("drawing",)):
        if not cells.keys() & columns.keys():
            raise PlanspotError(f"{path}: the table needs the column {' or '.join(columns)}")
        if not (values := {name: cells[name] for name in columns if cells.get(name)}):
            continue
        key = normalise_key(cells["drawing"]).replace("\\", "/").strip("/")
        try:
            if not key:
                raise PlanspotError("the row has no drawing")
            for name, value in values.items():
                columns[name](value)
                if values_by_key.setdefault(key, {}).setdefault(name, value) != value:
                    raise PlanspotError(f"an earlier row gives {key!r} another {name}")
        except PlanspotError as error:
            raise PlanspotError(f"{path}: line {line}: {error}") from error
        unused_lines[key] = line
    table: dict[str, dict[str, str]] = {}
    for source in sources:
        relative = Path(normalise_key(source.relative))
        keys = (relative.as_posix(), relative.name, relative.stem, *map(Path.as_posix, relative.parents))
        table[source.relative] = {}
        for key in reversed(keys):
            table[source.relative] |= values_by_key.get(key, {})
            unused_lines.pop(key, None)
    for key, line in unused_lines.items():
        raise PlanspotError(f"{path}: line {line}: the archive has no drawing or directory {key!r}")
    return table
