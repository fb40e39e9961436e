"""The corrections file: an append-only journal with one JSON line per edit, undo and redo.

Every line has a revision number, and writers hold a lock while they append. Readers skip only lines that were never
reported as saved: one that a crash truncated, and one by which release 0.1.0, which had no lock, lost a race. Any other
irregularity is an error.

Each line has the earliest format that can express it, so that an older release either applies it or refuses the file.
"""

import hashlib
import json
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, Any, NoReturn

from platformdirs import user_data_path

from planspot.core import PlanspotError
from planspot.corrections.edits import Edit, select_active_edits
from planspot.storage import check_format_version

FORMAT_VERSION = 2
SUFFIX = ".corrections.jsonl"
LINE_PREFIX = b'{"format":'
MAX_RACE_INTERVAL = timedelta(seconds=60)  # between two unlocked writers of the same revision
WINDOWS_LOCK_OFFSET = 2**31 - 2  # Locks are mandatory on Windows, so the locked byte lies beyond the data.


class ConflictError(PlanspotError):
    """Another client modified the corrections concurrently."""


def get_corrections_path(source: Path) -> Path:
    """Return the path of the journal for the drawing `source`.

    An existing journal takes precedence. A new one is located beside `source`, or in the user data directory if the
    directory of `source` is read-only.
    """
    source = source.resolve()
    sidecar = source.with_name(source.name + SUFFIX)
    relative_path = Path(hashlib.sha256(bytes(source.parent)).hexdigest()[:16], sidecar.name)
    user_path = user_data_path("planspot", appauthor=False) / relative_path
    # Journals exist under the XDG directory on macOS and Windows too.
    xdg_path = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share", "planspot").expanduser() / relative_path
    default = sidecar if os.access(source.parent, os.W_OK) else user_path
    return next(filter(_path_exists, (sidecar, user_path, xdg_path)), default)


def has_corrections(source: Path | str) -> bool:
    """Return whether the drawing `source` has an edit that is not undone."""
    return bool(Journal(get_corrections_path(Path(source))).done)


def read_edits(source: Path | None) -> list[Edit]:
    """Return the edits that apply to the drawing file `source`; none if it is None."""
    return Journal(get_corrections_path(source)).active_edits if source else []


def _path_exists(path: Path) -> bool:
    """Return whether `path` exists. Unlike `Path.exists`, return False for a name that is too long."""
    return os.access(path, os.F_OK)


class Journal:
    """The undo and redo stacks, `done` and `undone`, that result from replaying the file at `path`.

    Raises:
        PlanspotError: The file is damaged or has a newer format.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._reset_state()
        self.read_new_entries()

    def _reset_state(self) -> None:
        self.revision = 0
        self.done: list[Edit] = []
        self.undone: list[Edit] = []
        self._timestamps: dict[int, str] = {}  # by revision
        self._offset = 0
        self.checksum = 0  # CRC-32 of the bytes before `_offset`
        self._file_signature: object = None  # when the file was last read

    @property
    def active_edits(self) -> list[Edit]:
        """The edits of `done` that are not revoked."""
        return select_active_edits(self.done)

    @property
    def is_finished(self) -> bool:
        """Whether the last edit is a snapshot. `Corrector.is_finished` also compares it with the drawing."""
        return bool(self.done) and self.done[-1].finishes

    def append_edit(self, edit: Edit) -> None:
        """Store `edit` durably. Raises ConflictError if another process appended an entry first."""
        self._append_entry("edit", edit.to_dict(), edit.format_version)

    def append_undo(self) -> None:
        """Store an undo of the last edit. Raises PlanspotError if `done` is empty."""
        if not self.done:
            raise PlanspotError("there is nothing to undo")
        self._append_entry("undo", {})

    def append_redo(self) -> None:
        """Store a redo of the last undone edit. Raises PlanspotError if `undone` is empty."""
        if not self.undone:
            raise PlanspotError("there is nothing to redo")
        self._append_entry("redo", {})

    def read_new_entries(self) -> list[dict[str, Any]]:
        """Replay and return the entries that were appended since the last call; all, if the file was replaced."""
        if not _path_exists(self.path):
            self._reset_state()
            return []
        signature = self._get_file_signature()
        if signature == self._file_signature:
            return []
        with self.path.open("rb") as file:
            if zlib.crc32(file.read(self._offset)) != self.checksum:
                self._reset_state()
            entries = self._replay_lines(file)
        self._file_signature = signature
        return entries

    def _get_file_signature(self) -> object:
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _replay_lines(self, file: IO[bytes]) -> list[dict[str, Any]]:
        """Replay and return the entries after `_offset`."""
        entries, last_invalid_line = [], b""
        checksum = self.checksum
        file.seek(self._offset)
        for line in file:
            checksum = zlib.crc32(line, checksum)
            try:
                entry = json.loads(line)
            except ValueError:
                self._check_truncated_line(line)
                last_invalid_line = line if line.strip() else last_invalid_line
                continue
            last_invalid_line = b""
            if self._replay_entry(entry):
                entries.append(entry)
            self._offset = file.tell()
            self.checksum = checksum
        # A writer terminates a truncated line and appends its own entry in one write.
        if last_invalid_line.endswith(b"\n"):
            self._raise_damaged("the last line is complete but invalid")
        return entries

    def _check_truncated_line(self, line: bytes) -> None:
        """Raise PlanspotError unless `line` is blank or can be the beginning of an entry."""
        if line.startswith(b"<<<<<<<"):
            raise PlanspotError(f"{self.path}: contains a merge conflict; keep one side, and repeat the other's edits")
        if b"\0" in line:
            self._raise_damaged("it contains zero bytes")
        if not LINE_PREFIX.startswith(line.strip()[: len(LINE_PREFIX)]):
            self._raise_damaged("a line is not an entry")

    def _raise_damaged(self, cause: object) -> NoReturn:
        location = f"damaged after revision {self.revision} ({cause})"
        raise PlanspotError(f"{self.path}: {location}; restore it, or delete the subsequent lines") from None

    def _replay_entry(self, entry: Any) -> bool:
        """Apply `entry` to the stacks. Return False if it repeats a revision and is skipped."""
        try:
            check_format_version(self.path, "corrections", entry["format"], FORMAT_VERSION)
            if entry["revision"] <= self.revision:
                self._check_repeated_revision(entry)
                return False
            if entry["revision"] > self.revision + 1:
                raise ValueError("a line is missing")
            if entry["action"] == "edit":
                self.done.append(Edit.from_dict(entry))
                self.undone.clear()
            else:
                source, target = {"undo": (self.done, self.undone), "redo": (self.undone, self.done)}[entry["action"]]
                target.append(source.pop())
        except (LookupError, TypeError, ValueError) as error:
            self._raise_damaged(error)
        self.revision += 1
        self._timestamps[self.revision] = entry.get("time", "")
        return True

    def _check_repeated_revision(self, entry: dict[str, Any]) -> None:
        """Raise ValueError unless `entry` is a duplicate line or lost a race between unlocked writers."""
        first_time = self._timestamps[entry["revision"]]
        interval = abs(datetime.fromisoformat(entry["time"]) - datetime.fromisoformat(first_time))
        if interval and (entry.get("locked") or interval > MAX_RACE_INTERVAL):
            raise ValueError(f"two different lines have revision {entry['revision']}, as after a merge")

    def _append_entry(self, action: str, fields: dict[str, Any], format_version: int = 1) -> None:
        """Append and fsync one line. Raises ConflictError if another process wrote that revision first."""
        timestamp = datetime.now(UTC).isoformat()
        entry = {"format": format_version, "revision": self.revision + 1, "time": timestamp, "action": action}
        expected_checksum = self.checksum
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab+") as file, _lock_file(file) as is_locked:
            self.read_new_entries()
            if self.checksum != expected_checksum:
                raise ConflictError(f"{self.path}: modified by another process")
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            separator = b"" if file.read(1) in b"\n" else b"\n"  # Terminates a truncated last line.
            line = json.dumps(entry | {"locked": is_locked} | fields, separators=(",", ":"))
            file.write(separator + line.encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
            signature = self._get_file_signature()
            new_entries = self._replay_lines(file)
            self._file_signature = signature
        if entry["revision"] == 1:
            _sync_directory(self.path.parent)
        if [new_entry["time"] for new_entry in new_entries][:1] != [timestamp]:
            raise ConflictError(f"{self.path}: modified by another process")


@contextmanager
def _lock_file(file: IO[bytes]) -> Iterator[bool]:
    """Hold an exclusive lock on `file`, and yield True. Yield False on a file system that has no locks."""
    with ExitStack() as stack:
        is_locked = False
        with suppress(OSError):
            if sys.platform == "win32":
                import msvcrt

                lock = stack.enter_context(Path(file.name).open("rb", buffering=0))
                lock.seek(WINDOWS_LOCK_OFFSET)
                msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
                stack.callback(msvcrt.locking, lock.fileno(), msvcrt.LK_UNLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX)
                stack.callback(fcntl.flock, file, fcntl.LOCK_UN)
            is_locked = True
        yield is_locked


def _sync_directory(directory: Path) -> None:
    """Fsync `directory`, so that a new file in it survives a power failure. Windows does not support this."""
    if os.name == "posix":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
