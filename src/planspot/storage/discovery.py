"""Expansion of files and directories to a list of drawings."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from planspot.core import PlanspotError

DRAWING_SUFFIXES = (".dwg", ".dxf", ".pdf", ".svg")
# A DXF or SVG result is itself a drawing. This infix distinguishes it from any input.
EXPORT_INFIX = ".spotted"


def find_drawings(sources: Sequence[Path]) -> list[Path]:
    """Return the files in `sources` and the drawings under its directories, without duplicates or earlier results.

    Symbolic links are followed. An unreadable subdirectory and a broken link are returned like a drawing, so that
    reading them reports the cause, as it does for an unreadable file.

    Raises:
        PlanspotError: A directory contains no drawing.
    """
    by_resolved_path: dict[Path, Path] = {}
    for source in sources:
        files = sorted(_walk_directory(source)) if source.is_dir() else [source]
        if not files:
            raise PlanspotError(f"{source}: the directory contains no DWG, DXF, PDF or SVG file")
        for file in files:
            by_resolved_path.setdefault(Path(os.path.realpath(file)), file)
    return list(by_resolved_path.values())


def _walk_directory(root: Path) -> Iterator[Path]:
    # Links are visited last, so that a directory that is also reachable without one is listed under its real name.
    pending, visited = deque([root]), set()
    while pending:
        directory = pending.popleft()
        real_path = directory.resolve()
        if real_path in visited or real_path in root.resolve().parents:
            continue
        visited.add(real_path)
        try:
            entries = [entry for entry in sorted(directory.iterdir()) if not entry.name.startswith(".")]
            is_directory = [entry.is_dir() for entry in entries]
        except OSError:
            yield directory
            continue
        for entry, is_subdirectory in zip(entries, is_directory, strict=True):
            if is_subdirectory:
                (pending.append if entry.is_symlink() else pending.appendleft)(entry)
            elif entry.suffix.lower() in DRAWING_SUFFIXES:
                if not entry.stem.endswith(EXPORT_INFIX):
                    yield entry
            elif not entry.suffix and not entry.exists():  # presumably a link to a directory that is not mounted
                yield entry
