"""The private directory, which links a dataset to its sources and stores the state of incremental builds."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from planspot.datasets.splits import SplitMember
from planspot.storage import read_json, write_atomically

FORMAT = 2  # Version 1 lacks the fields of BuildRecord from `path` on, and their defaults apply.


class Status(StrEnum):
    PASSED = "passed"
    REJECTED = "rejected"
    HELD = "held"  # until the user states its scale
    FAILED = "failed"
    ABSENT = "absent"  # in the dataset, but not in this build's archive


@dataclass(frozen=True)
class BuildRecord:
    """The build result of one source drawing. The field names are stored keys."""

    source: str
    status: str
    reason: str = ""
    fingerprint: str = ""
    name: str = ""
    chunks: int = 0
    deviation: float = 0
    stroke_share: float = 0
    unknown_layers: Sequence[str] = ()
    layers: Sequence[str] = ()
    blocks: Sequence[str] = ()
    attachments: Sequence[str] = ()
    mm_per_unit: float = 1
    warnings: Sequence[str] = ()
    signature: Sequence[int] = ()
    flags: Sequence[Sequence[Any]] = ()  # check, message, strokes and box
    path: str = ""  # absolute
    digest: str = ""
    code: str = ""  # the anonymous name
    project: str = ""
    scale_description: str = ""
    classes: Sequence[str] = ()  # those that occur in its chunks
    has_missing_attachments: bool = False
    has_user_table: bool = False
    overrides: dict[str, str] = field(default_factory=dict)  # its cells in the user's tables


class RecordStore:
    """A directory with one build record per key, and the entity ids of each drawing's strokes."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def get_record_path(self, key: str) -> Path:
        return self.directory / "records" / f"{key}.json"

    def get_ids_path(self, name: str) -> Path:
        return self.directory / "strokes" / f"{name}.json"

    def get_shard_path(self, view: str, name: str) -> Path:
        return self.directory / view / f"{name}.parquet"

    def get_journal_path(self, name: str) -> Path:
        return self.directory / "corrections" / f"{name}.jsonl"

    def list_keys(self) -> list[str]:
        return sorted(path.stem for path in (self.directory / "records").glob("*.json"))

    def load_record(self, key: str) -> BuildRecord:
        return BuildRecord(**read_json(self.get_record_path(key), "build record", FORMAT)["record"])

    def find_record(self, key: str) -> BuildRecord | None:
        return self.load_record(key) if self.get_record_path(key).exists() else None

    def save_record(self, key: str, record: BuildRecord) -> None:
        write_atomically(self.get_record_path(key), json.dumps({"format": FORMAT, "record": vars(record)}))

    def load_ids(self, name: str) -> list[str]:
        path = self.get_ids_path(name)
        return read_json(path, "stroke index", FORMAT)["ids"] if path.exists() else []

    def save_ids(self, name: str, ids: Sequence[str]) -> None:
        write_atomically(self.get_ids_path(name), json.dumps({"format": 1, "ids": ids}))


class PrivateDirectory(RecordStore):
    """Everything that identifies the sources. Its records describe the published dataset.

    Attributes:
        staging: The results of a build that is not committed yet.
        removed: The review edits of removed drawings, with the geometry that they refer to.
    """

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self.staging = RecordStore(directory / "staging")
        self.removed = RecordStore(directory / "removed")
        self.splits_path = directory / "splits.json"

    def load_splits(self) -> tuple[int, list[SplitMember]]:
        """Return the seed, and every drawing that was ever assigned a split with it, including removed ones."""
        stored = read_json(self.splits_path, "split index", FORMAT)
        return stored["seed"], [
            SplitMember(name, np.frombuffer(bytes.fromhex(signature), "<u4"), split)
            for name, _, split, signature in stored["drawings"]
        ]


def save_splits(path: Path, seed: int, members: Iterable[SplitMember]) -> None:
    """Write the file that `PrivateDirectory.load_splits` reads."""
    rows = [
        (entry.name, entry.project, entry.split, entry.signature.astype("<u4").tobytes().hex()) for entry in members
    ]
    write_atomically(path, json.dumps({"format": FORMAT, "seed": seed, "drawings": rows}))
