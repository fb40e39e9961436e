"""User-supplied symbols, from a directory of `KIND/NAME.dxf` files."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from planspot import readers
from planspot.core import CLASS_OF_ORIGIN, PlanspotError, Strokes, make_transform
from planspot.storage import read_rows


@dataclass(eq=False)
class SymbolLibrary:
    """DXF symbols in millimetres, by kind. Each file is read on first use."""

    files: dict[str, list[Path]]
    _cache: dict[Path, Strokes] = field(default_factory=dict, repr=False)

    @classmethod
    def load(cls, folder: Path | str, leave_out_repos: Iterable[str] = ()) -> "SymbolLibrary":
        """Index the symbols in a directory.

        Args:
            folder: A directory of `KIND/NAME.dxf` files.
            leave_out_repos: Exclude the files that the directory's `SOURCES.tsv` attributes to these repositories.

        Raises:
            PlanspotError: There are no symbols, or `SOURCES.tsv` is needed and lacks the columns file and repo.
        """
        directory = Path(folder)
        paths = sorted(path for path in directory.glob("*/*") if path.suffix.lower() == ".dxf")
        if not paths:
            raise PlanspotError(f"{directory}: no symbols; expected files named KIND/NAME.dxf, such as toilet/a.dxf")
        excluded = _find_repo_files(directory / "SOURCES.tsv", {repo.lower() for repo in leave_out_repos})
        files: dict[str, list[Path]] = {}
        for path in paths:
            if path.relative_to(directory).as_posix().lower() not in excluded:
                files.setdefault(path.parent.name.lower(), []).append(path)
        return cls(files)

    def __len__(self) -> int:
        return sum(map(len, self.files.values()))

    def sample_symbol(self, kind: str, rng: np.random.Generator) -> Strokes | None:
        """Return a random symbol of `kind` whose bounding box starts at the origin, or None if there is none.

        Raises:
            PlanspotError: The sampled file is unreadable or has no geometry.
        """
        paths = self.files.get(kind)
        if not paths:
            return None
        path = paths[rng.integers(len(paths))]
        if path not in self._cache:
            self._cache[path] = _read_symbol(path)
        return self._cache[path]


def _find_repo_files(sources_path: Path, repos: set[str]) -> set[str]:
    """Return the lower-case relative paths that the table at `sources_path` attributes to `repos`."""
    if not repos or not sources_path.exists():
        return set()
    rows = read_rows(sources_path, {"file": "file", "repo": "repo"}, required=("file", "repo"))
    return {row.get("file", "").lower().replace("\\", "/") for _, row in rows if row.get("repo", "").lower() in repos}


def _read_symbol(path: Path) -> Strokes:
    """Return the visible geometry of a file, without dimensions and leaders, translated to the origin."""
    drawing = readers.read(path, units="mm")
    strokes = drawing.strokes[(drawing.strokes.lengths > 0) & ~np.isin(drawing.origin, list(CLASS_OF_ORIGIN))]
    if not len(strokes):
        raise PlanspotError(f"{path}: the symbol has no lines, arcs or curves")
    return strokes.apply_transform(make_transform(*-strokes.bounds[:, :2].min(0)))
