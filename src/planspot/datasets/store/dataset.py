"""A stored dataset: its manifest, `dataset.json`, and the reader of its shards."""

import json
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from planspot.core import PlanspotError, ReadError, Taxonomy
from planspot.core.arrays import compute_ragged_indices
from planspot.datasets.dataset import SPLITS, Dataset, Sample
from planspot.datasets.store import parquet
from planspot.datasets.store.parquet import FORMAT
from planspot.storage import read_json, write_atomically

MANIFEST_NAME = "dataset.json"
CHUNKS, DRAWINGS = "chunks", "drawings"


@dataclass(frozen=True)
class Shard:
    """One Parquet file of chunks: those of one drawing, or a batch of imported samples."""

    name: str
    split: str
    chunks: int
    building_type: str = ""

    @property
    def key(self) -> str:
        """A string that is unique in a dataset. The names of imported shards repeat in each split."""
        return f"{self.split}/{self.name}"

    def get_path(self, directory: Path, view: str) -> Path:
        return directory / view / self.split / f"{self.name}.parquet"


@dataclass(frozen=True)
class Manifest:
    taxonomy: Taxonomy
    parts: tuple[Shard, ...] = ()
    has_drawings: bool = True  # false for an imported dataset, which has only chunks
    is_finished: bool = True
    about: dict[str, Any] = field(default_factory=dict)  # the build options, or the credit of an import
    stroke_counts: dict[str, dict[str, int]] = field(default_factory=dict)  # by `Shard.key` and class

    @staticmethod
    def load(directory: Path) -> "Manifest":
        path = directory / MANIFEST_NAME
        stored = read_json(path, "dataset", FORMAT)
        try:
            parts = tuple(Shard(**shard) for shard in stored["parts"])
            if any(shard.split not in SPLITS or re.search(r"[/\\]", shard.name) or shard.chunks < 0 for shard in parts):
                raise ValueError("a shard has an invalid name, split or chunk count")
            taxonomy = Taxonomy.from_dict(stored["taxonomy"])
            counts = dict(stored.get("stroke_counts", {}))
            return Manifest(taxonomy, parts, stored["has_drawings"], stored["is_finished"], stored["about"], counts)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ReadError(f"{path}: not a planspot dataset ({type(error).__name__}: {error})") from error

    def save(self, directory: Path) -> None:
        stored = {"format": FORMAT, **asdict(self), "taxonomy": self.taxonomy.to_dict()}
        write_atomically(directory / MANIFEST_NAME, json.dumps(stored, indent=1) + "\n")

    def find_missing_classes(self) -> dict[str, tuple[str, ...]]:
        """Return, for each split that has any, the classes that occur only in the other splits."""
        present: dict[str, set[str]] = {split: set() for split in SPLITS}
        for shard in self.parts:
            present[shard.split].update(self.stroke_counts.get(shard.key, ()))
        occurring = [name for name in self.taxonomy.names if any(name in names for names in present.values())]
        missing = {split: tuple(name for name in occurring if name not in present[split]) for split in SPLITS}
        return {split: names for split, names in missing.items() if names and present[split]}


def require_empty_directory(directory: Path) -> None:
    if directory.exists() and any(not entry.name.startswith(".") for entry in directory.iterdir()):
        raise PlanspotError(f"{directory}: the directory is not empty; choose a new one")


class StoredDataset(Dataset):
    """A dataset that `build` or `import_dataset` wrote. The most recently read row group is cached."""

    def __init__(self, directory: Path, split: str | None, whole: bool, corrected: bool) -> None:
        manifest = Manifest.load(directory)
        if not manifest.is_finished:
            raise ReadError(f"{directory}: its build did not finish; run the same command again")
        self._has_drawings = manifest.has_drawings
        self._view = DRAWINGS if whole and manifest.has_drawings else CHUNKS
        self._shards = [shard for shard in manifest.parts if split in (None, shard.split)]
        counts = np.array([1 if self._view == DRAWINGS else shard.chunks for shard in self._shards], np.int64)
        self._shard_index, self._row = compute_ragged_indices(counts)
        self._last_group: tuple[Any, Any] = (None, None)
        self._last_whole: Sample | None = None
        super().__init__(
            directory, manifest.taxonomy, [self._shards[shard].split for shard in self._shard_index], corrected
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_last_group": (None, None), "_last_whole": None}

    def get_building_type(self, index: int) -> str:
        return self._shards[self._shard_index[index]].building_type

    def read_sample(self, index: int) -> Sample:
        shard = self._shards[self._shard_index[index]]
        is_chunk_of_drawing = self._has_drawings and self._view == CHUNKS
        if not (self.corrected and is_chunk_of_drawing and self.get_corrections_path(shard.name).exists()):
            return super().read_sample(index)
        whole = self._last_whole
        if whole is None or whole.name != shard.name:
            whole = self._last_whole = self._apply_corrections(self._read_row(shard, DRAWINGS, 0))
        # The chunk's strokes inherit the corrected labels of the whole drawing.
        chunk = self._read_sample(index)
        labels = whole.spotting[np.searchsorted(whole.stroke, chunk.stroke)]
        return self._apply_corrections(replace(chunk, spotting=replace(labels, drawing=chunk.spotting.drawing)))

    def _read_names(self) -> list[str]:
        if self._view == DRAWINGS:
            return [shard.name for shard in self._shards]
        return [name for shard in self._shards for name in parquet.read_names(shard.get_path(self.directory, CHUNKS))]

    def _read_sample(self, index: int) -> Sample:
        return self._read_row(self._shards[self._shard_index[index]], self._view, int(self._row[index]))

    def _read_row(self, shard: Shard, view: str, row: int) -> Sample:
        path, (group, row) = shard.get_path(self.directory, view), divmod(row, parquet.GROUP_ROWS)
        cached_key, table = self._last_group
        if cached_key != (path, group):
            table = parquet.read_group(path, group)
            self._last_group = ((path, group), table)
        try:
            return parquet.decode_sample(table, row, self.taxonomy, self.directory, view == DRAWINGS)
        except (KeyError, IndexError, ValueError) as error:
            raise ReadError(f"{path}: its content does not match dataset.json ({error})") from error
