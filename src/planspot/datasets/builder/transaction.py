"""The commit of a build: a list of file operations that is saved first, so that it can be completed after a crash."""

import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from planspot.core import ReadError
from planspot.datasets.builder.records import FORMAT, PrivateDirectory
from planspot.datasets.store.card import save_card
from planspot.datasets.store.dataset import CHUNKS, DRAWINGS, Manifest
from planspot.storage import read_json, write_atomically

LOG_NAME = "commit.json"
Location = tuple[str, str]  # "dataset" or "private", and a path relative to that directory


class Transaction:
    """Moves and deletions in the dataset `directory` and in `private`. Nothing changes before `commit_changes`."""

    def __init__(self, directory: Path, private: PrivateDirectory) -> None:
        self._roots = {"dataset": directory, "private": private.directory}
        self._staging = private.staging.directory
        self._operations: list[tuple[Location, Location | None]] = []

    def move_file(self, source: Path, target: Path) -> None:
        """Schedule the replacement of `target` by `source`, if that exists."""
        if source != target and source.exists():
            self._operations.append((self._locate_path(source), self._locate_path(target)))

    def delete_file(self, path: Path) -> None:
        if path.exists():
            self._operations.append((self._locate_path(path), None))

    def commit_changes(self, manifest: Manifest, licence: str | None) -> None:
        """Apply the scheduled operations, and publish `manifest`. No path may be both a source and a target."""
        manifest.save(self._staging)
        log = {"format": FORMAT, "operations": self._operations, "licence": licence}
        write_atomically(self._staging / LOG_NAME, json.dumps(log))
        self.replay_log()

    def replay_log(self) -> None:
        """Complete a commit that has started, if there is one. Every step is idempotent."""
        log_path, directory = self._staging / LOG_NAME, self._roots["dataset"]
        if not log_path.exists():
            return
        manifest, log = Manifest.load(self._staging), read_json(log_path, "commit log", FORMAT)
        replace(manifest, is_finished=False).save(directory)
        for source_location, target_location in log["operations"]:
            source = self._resolve_location(source_location)
            if target_location is None:
                source.unlink(missing_ok=True)
            elif source.exists():
                target = self._resolve_location(target_location)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(source, target)
        for path in (*directory.glob(f"{CHUNKS}/*"), *directory.glob(f"{DRAWINGS}/*")):
            with suppress(OSError):  # Only the empty directory of a split is removed.
                path.rmdir()
        save_card(directory, manifest, log["licence"])
        manifest.save(directory)
        log_path.unlink()
        shutil.rmtree(self._staging)

    def _locate_path(self, path: Path) -> Location:
        root = "dataset" if path.is_relative_to(self._roots["dataset"]) else "private"
        return root, path.relative_to(self._roots[root]).as_posix()

    def _resolve_location(self, location: Location) -> Path:
        root, relative = location
        if Path(relative).anchor or ".." in Path(relative).parts:
            raise ReadError(f"{self._staging / LOG_NAME}: {relative!r} is outside the dataset; delete this file")
        return self._roots[root] / relative
