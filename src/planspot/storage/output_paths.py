"""File names for results."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from planspot.storage.discovery import DRAWING_SUFFIXES, EXPORT_INFIX


def _normalise_name(name: str) -> str:
    """Map file names that Windows or macOS treat as equal to one string."""
    return unicodedata.normalize("NFC", name).casefold()


def make_result_stems(files: Sequence[Path]) -> list[str]:
    """Return a distinct stem per file. Colliding stems gain the suffix, then the directory name, then an index."""
    stems = [file.stem for file in files]
    qualified_names = (
        [file.name for file in files],
        [f"{file.resolve().parent.name}-{file.name}" for file in files],
        [f"{index}-{file.name}" for index, file in enumerate(files, 1)],
    )
    for names in qualified_names:
        uses = Counter(map(_normalise_name, stems))
        stems = [name if uses[_normalise_name(stem)] > 1 else stem for stem, name in zip(stems, names, strict=True)]
    return stems if len(set(map(_normalise_name, stems))) == len(stems) else qualified_names[-1]


def make_result_path(output_directory: Path, stem: str, suffix: str) -> Path:
    """Return the path of the result in the format `suffix`, given without its dot."""
    return output_directory / f"{stem}{EXPORT_INFIX if f'.{suffix}' in DRAWING_SUFFIXES else ''}.{suffix}"
