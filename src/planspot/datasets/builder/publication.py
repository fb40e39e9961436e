"""Publication of staged results: which drawings the dataset has, their splits, and the transaction that stores them."""

import filecmp
import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from planspot.core import PlanspotError, ReadError
from planspot.datasets.builder.annotation import Settings
from planspot.datasets.builder.edit_migration import DrawingVersion, migrate_journal
from planspot.datasets.builder.identities import Identity
from planspot.datasets.builder.projects import infer_projects
from planspot.datasets.builder.records import BuildRecord, PrivateDirectory, RecordStore, Status, save_splits
from planspot.datasets.builder.report import BuildReport, DrawingOutcome, write_flags, write_outcomes
from planspot.datasets.builder.sources import SourceFile, normalise_key
from planspot.datasets.builder.transaction import Transaction
from planspot.datasets.dataset import parse_split
from planspot.datasets.splits import SplitMember, assign_splits
from planspot.datasets.store import parquet
from planspot.datasets.store.dataset import CHUNKS, DRAWINGS, Manifest, Shard
from planspot.storage import write_atomically

SPLIT_CONFLICT_REASON = "it resembles drawings of two different splits"
LAYOUT_OPTIONS = ("chunk_mm", "overlap_mm", "anonymous")  # All drawings of a dataset must agree on these.
_CHUNK_SUFFIX = re.compile(r"-\d{3,}-\d{3,}$")


@dataclass(frozen=True, eq=False)
class BuildItem:
    """A source of this build."""

    source: SourceFile
    identity: Identity
    name: str
    overrides: dict[str, str]  # its cells in the user's tables
    is_staged: bool  # otherwise its published record is current


@dataclass(eq=False)
class _Entry:
    """A drawing of the archive or of the dataset."""

    key: str
    item: BuildItem | None  # None if it is not in the archive
    outcome: DrawingOutcome
    previous: Shard | None
    is_changed: bool  # whether its file differs from that of the published record
    member: SplitMember | None = None  # None unless it will be in the dataset

    @property
    def is_passed(self) -> bool:
        return self.outcome.status == Status.PASSED


class Publisher:
    """Commits the staged results of `items` to the dataset in `directory`. `prune` is as in `build`."""

    def __init__(
        self, directory: Path, private: PrivateDirectory, settings: Settings, items: list[BuildItem], prune: bool
    ) -> None:
        self.directory, self.private, self.settings, self.prune = directory, private, settings, prune
        self.manifest = Manifest.load(directory)
        self.dataset = RecordStore(directory)
        self.transaction = Transaction(directory, private)
        self.used_names: set[str] = set()  # of layers and blocks
        self.lost_edits: dict[str, int] = {}
        self.entries = self._list_entries(items)

    def publish_dataset(self, seed: int | None, licence: str | None) -> BuildReport:
        """Assign the splits, commit, and write the report. Raises PlanspotError if that would discard work."""
        report_path = self.private.directory / "report.csv"
        if error := self._find_regression():
            write_outcomes(report_path, [entry.outcome for entry in self.entries])
            raise PlanspotError(f"{self.directory}: {error}. The dataset is unchanged; the report is {report_path}")
        stored_seed, history = self.private.load_splits()
        seed = stored_seed if seed is None else seed
        self._assign_splits(seed, history if seed == stored_seed else [])
        shards, stroke_counts = [], {}
        for entry in sorted(self.entries, key=lambda entry: entry.outcome.name):
            if shard := self._schedule_entry(entry):
                shards.append(shard)
                stroke_counts[shard.key] = self._count_strokes(entry)
        if self.settings.anonymous:
            self._schedule_orphaned_journals({member.name for member in history})
        for pattern in (".staging/*/*.parquet", ".*.partial"):  # left by a killed build, the first by release 0.1.0
            for path in self.directory.glob(pattern):
                self.transaction.delete_file(path)
        about = {name: getattr(self.settings, name) for name in (*LAYOUT_OPTIONS, "max_deviation")} | {"seed": seed}
        manifest = Manifest(self.settings.table.taxonomy, tuple(shards), about=about, stroke_counts=stroke_counts)
        self.transaction.commit_changes(manifest, licence)

        outcomes = [entry.outcome for entry in self.entries]
        write_outcomes(report_path, outcomes)
        records = (self.private.load_record(entry.key) for entry in self.entries if entry.member)
        flags = write_flags(self.private.directory / "flags.csv", records)
        unused_rows = self.settings.table.find_unused_names(self.used_names)
        missing_classes = manifest.find_missing_classes()
        return BuildReport(outcomes, self.private.directory, flags, unused_rows, missing_classes, self.lost_edits)

    def _load_result(self, item: BuildItem) -> BuildRecord:
        store = self.private.staging if item.is_staged else self.private
        return replace(store.load_record(item.identity.key), source=item.source.relative)

    def _list_entries(self, items: list[BuildItem]) -> list[_Entry]:
        shards = {shard.name: shard for shard in self.manifest.parts}
        item_by_key: dict[str, BuildItem | None] = {item.identity.key: item for item in items}
        item_by_key |= {key: None for key in self.private.list_keys() if key not in item_by_key}
        inferred = dict(zip(items, infer_projects([item.source.relative for item in items]), strict=True))
        unreadable_paths = {item.source.path for item in items if not item.source.digest}  # includes directories
        entries = []
        for key, item in item_by_key.items():
            published = self.private.find_record(key)
            previous = shards.pop(published.name, None) if published else None
            if item:
                record, project = (
                    self._load_result(item),
                    normalise_key(item.overrides.get("project") or inferred[item]),
                )
                self.used_names.update(record.layers, record.blocks)
            elif published and previous:
                is_unreadable = not unreadable_paths.isdisjoint(Path(published.path).parents)
                record = replace(published, status=Status.FAILED if is_unreadable else Status.ABSENT)
                project = published.project
            else:
                continue
            is_changed = bool(item and published and published.digest not in ("", item.source.digest))
            entry = _Entry(key, item, DrawingOutcome.from_record(record, project), previous, is_changed)
            if item and entry.is_passed:
                entry.member = _make_member(record, item.name, project)
            elif published and previous and (not self.prune or record.status == Status.FAILED):
                entry.member = _make_member(published, previous.name, project)
            entries.append(entry)
        if shards:
            raise PlanspotError(
                f"{self.directory}: {self.private.directory} has no records of {len(shards):,} of its drawings; "
                "set `private` or choose a new directory"
            )
        return entries

    def _find_regression(self) -> str:
        """Return why this build must not be published, or an empty string."""
        retained = [entry for entry in self.entries if entry.member and not entry.is_passed]
        rejected = [
            entry.outcome
            for entry in retained
            if entry.outcome.deviation > self.settings.max_deviation and entry.item and not entry.is_changed
        ]
        if rejected:
            return (
                f"the layer table now rejects {len(rejected):,} of its drawings, such as {rejected[0].drawing}; "
                "give the table as `layers`, or set `prune` to remove them"
            )
        if self.manifest.parts and not any(entry.is_passed for entry in self.entries):
            outcome = self.entries[0].outcome
            return f"no drawing passed ({outcome.drawing}: {outcome.reason})"
        is_compatible = self.manifest.taxonomy.is_equivalent(self.settings.table.taxonomy) and all(
            self.manifest.about.get(name) == getattr(self.settings, name) for name in LAYOUT_OPTIONS
        )
        if retained and not is_compatible:
            outcome = retained[0].outcome
            return (
                f"the classes, chunking or anonymisation changed, but {len(retained):,} of its drawings cannot be "
                f"rebuilt, such as {outcome.drawing} ({outcome.status}); take them out of the archive and set `prune`"
            )
        return ""

    def _assign_splits(self, seed: int, history: list[SplitMember]) -> None:
        members = {member.name: member for member in history}
        for entry in self.entries:
            if entry.member:
                stored = members.pop(entry.item.identity.previous_name if entry.item else entry.member.name, None)
                requested = entry.item and entry.item.overrides.get("split")
                split = parse_split(requested) if requested else stored.split if stored else None
                members[entry.member.name] = replace(entry.member, split=split)
        splits = assign_splits(list(members.values()), seed)
        staged_path = self.private.staging.directory / self.private.splits_path.name
        save_splits(staged_path, seed, (replace(members[name], split=split) for name, split in splits.items() if split))
        self.transaction.move_file(staged_path, self.private.splits_path)
        for entry in self.entries:
            if entry.member and (split := splits[entry.member.name]):
                entry.outcome = replace(entry.outcome, name=entry.member.name, split=split, chunks=entry.member.chunks)
            elif entry.member:
                entry.outcome = replace(entry.outcome, status=Status.REJECTED, reason=SPLIT_CONFLICT_REASON)
                entry.member = None

    def _schedule_entry(self, entry: _Entry) -> Shard | None:
        """Schedule the file operations of one drawing, and return its new shard."""
        item, previous, outcome = entry.item, entry.previous, entry.outcome
        if item and (entry.is_passed or not entry.member):
            self._schedule_record(entry, item)
        if not entry.member:
            if previous:
                entry.outcome = replace(outcome, removed=True)
                self._schedule_removal(previous)
            return None
        building_type = item.overrides.get("building_type", "") if item else previous.building_type if previous else ""
        shard = Shard(outcome.name, outcome.split, outcome.chunks, building_type.casefold())
        for view in (CHUNKS, DRAWINGS):
            target = shard.get_path(self.directory, view)
            self.transaction.move_file(self._locate_shard(entry, view), target)
            if previous and previous.get_path(self.directory, view) != target:
                self.transaction.delete_file(previous.get_path(self.directory, view))
        if item and item.is_staged and entry.is_passed:
            self._schedule_edits(entry, item)
            self.transaction.move_file(
                self.private.staging.get_ids_path(item.name), self.private.get_ids_path(item.name)
            )
        return shard

    def _locate_shard(self, entry: _Entry, view: str) -> Path:
        """Return the current path of a file that the dataset will have."""
        if entry.previous and not (entry.item and entry.item.is_staged and entry.is_passed):
            return entry.previous.get_path(self.directory, view)
        return self.private.staging.get_shard_path(view, entry.outcome.name)

    def _count_strokes(self, entry: _Entry) -> dict[str, int]:
        path, stored = self._locate_shard(entry, CHUNKS), self.manifest.stroke_counts
        if entry.previous and entry.previous.key in stored and path.is_relative_to(self.directory):
            return stored[entry.previous.key]
        return parquet.count_strokes(path, self.settings.table.taxonomy)

    def _schedule_record(self, entry: _Entry, item: BuildItem) -> None:
        published = self.private.find_record(entry.key)
        record = replace(
            self._load_result(item),
            name=item.name if entry.member else item.identity.previous_name,
            path=str(item.source.path),
            digest=item.source.digest,
            code=item.identity.code,
            project=entry.outcome.project,
            has_user_table=self.settings.has_user_table,
            overrides={name: value for name, value in item.overrides.items() if name != "split"},
        )
        if record != published:
            self.private.staging.save_record(entry.key, record)
            self.transaction.move_file(
                self.private.staging.get_record_path(entry.key), self.private.get_record_path(entry.key)
            )

    def _schedule_removal(self, shard: Shard) -> None:
        """Schedule the deletion of a drawing. Its edits move to the private directory, to return with it."""
        journal_path, removed = self.dataset.get_journal_path(shard.name), self.private.removed
        if journal_path.exists():
            self.transaction.move_file(journal_path, removed.get_journal_path(shard.name))
            self.transaction.move_file(
                shard.get_path(self.directory, DRAWINGS), removed.get_shard_path(DRAWINGS, shard.name)
            )
        for view in (CHUNKS, DRAWINGS):
            self.transaction.delete_file(shard.get_path(self.directory, view))

    def _schedule_edits(self, entry: _Entry, item: BuildItem) -> None:
        """Migrate the drawing's review edits to its staged version, and keep a copy of the journal if any is lost."""
        old_name, staging, removed = item.identity.previous_name, self.private.staging, self.private.removed
        journal_path = (self.dataset if entry.previous else removed).get_journal_path(old_name)
        old_path = removed.get_shard_path(DRAWINGS, old_name)
        old_path = entry.previous.get_path(self.directory, DRAWINGS) if entry.previous else old_path
        new_path, target = staging.get_shard_path(DRAWINGS, item.name), self.dataset.get_journal_path(item.name)
        if not journal_path.exists():
            return
        old = self._read_version(old_path, self.private.load_ids(old_name))
        if old is None or filecmp.cmp(old_path, new_path, shallow=False):
            if old_name == item.name:  # Otherwise the journal may name the source, and is treated as an orphan.
                self.transaction.move_file(journal_path, target)
            return
        new = DrawingVersion(parquet.read_drawing(new_path), staging.load_ids(item.name))
        staged_path = staging.get_journal_path(item.name)
        staged_path.unlink(missing_ok=True)
        if lost_count := migrate_journal(journal_path, staged_path, old, new):
            self.lost_edits[item.source.relative] = lost_count
            write_atomically(self._find_backup_path(old_name), journal_path.read_bytes())
        self.transaction.move_file(staged_path, target)
        if journal_path != target:
            self.transaction.delete_file(journal_path)

    @staticmethod
    def _read_version(path: Path, source_ids: list[str]) -> DrawingVersion | None:
        try:
            return DrawingVersion(parquet.read_drawing(path), source_ids)
        except ReadError:  # A rebuild is the remedy for a damaged file.
            return None

    def _find_backup_path(self, name: str) -> Path:
        paths = (self.private.directory / "backups" / f"{name}.{index}.jsonl" for index in itertools.count(1))
        return next(path for path in paths if not path.exists())

    def _schedule_orphaned_journals(self, former_names: set[str]) -> None:
        """Move the journals of names that the dataset no longer has, which may be file names, out of it."""
        former_names = former_names | {shard.name for shard in self.manifest.parts}
        former_names -= {entry.outcome.name for entry in self.entries}
        for path in sorted(self.dataset.get_journal_path("").parent.glob("*.jsonl")):
            if {path.stem, _CHUNK_SUFFIX.sub("", path.stem)} & former_names:
                self.transaction.move_file(path, self._find_backup_path(path.stem))


def _make_member(record: BuildRecord, name: str, project: str) -> SplitMember:
    signature = np.array(record.signature, np.uint32)
    return SplitMember(name, signature, None, project, record.chunks, tuple(record.classes))
