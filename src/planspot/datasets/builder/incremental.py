"""Incremental, resumable builds of a dataset from an archive.

Results are staged in the private directory. The dataset changes only in one transaction at the end, so a failed or
interrupted build leaves it as it was, and gives the same bytes when it is run again.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from planspot.core import PlanspotError
from planspot.datasets.builder.annotation import AnnotatedDrawing, Settings, annotate_file
from planspot.datasets.builder.identities import IdentityIndex
from planspot.datasets.builder.publication import BuildItem, Publisher
from planspot.datasets.builder.records import BuildRecord, PrivateDirectory, Status, save_splits
from planspot.datasets.builder.report import BuildReport
from planspot.datasets.builder.sources import (
    SCALE_COLUMNS,
    SPLIT_COLUMNS,
    TYPE_COLUMNS,
    ColumnParsers,
    SourceFile,
    compute_directory_digest,
    find_sources,
    read_drawing_table,
)
from planspot.datasets.builder.transaction import LOG_NAME, Transaction
from planspot.datasets.dataset import Progress
from planspot.datasets.store.dataset import CHUNKS, DRAWINGS, MANIFEST_NAME, Manifest, require_empty_directory
from planspot.pipeline import Failure, run_tasks
from planspot.storage import write_atomically


def build(
    archive: Path | str,
    directory: Path | str,
    settings: Settings | None = None,
    *,
    seed: int | None = None,
    types: Path | None = None,
    scales: Path | None = None,
    splits: Path | None = None,
    licence: str | None = None,
    private: Path | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    redo: bool = False,
    prune: bool = False,
    progress: Progress | None = None,
) -> BuildReport:
    """Build the dataset in `directory`, or add to and update it, as in `build("archive", "set")`.

    The values of `types`, `scales` and `splits` are stored, and apply until that table is given again.

    Args:
        archive: A directory of drawings, searched recursively, or one drawing.
        directory: The dataset's root.
        settings: The labelling and chunking options.
        seed: Determines the splits. By default it is that of the previous build, or 0. Another value splits anew.
        types: A CSV file with the columns `drawing` and `building_type`.
        scales: A CSV file with the columns `drawing`, and `units` or `scale`.
        splits: A CSV file with the columns `drawing`, and `split` or `project`.
        licence: The licence in the dataset card, such as "cc-by-4.0".
        private: The directory for the report and everything that identifies sources; `DIRECTORY.private` by default.
        workers: The number of processes; one per CPU by default. With 1, everything runs in this process.
        ray_address: A Ray cluster to use instead of local processes.
        redo: Process unchanged drawings again.
        prune: Remove the drawings that are not in `archive`, or that are now rejected or held.
        progress: Called with the completed and the total number of drawings.

    Returns:
        The outcome of each drawing. An unreadable drawing fails without stopping the build.

    Raises:
        PlanspotError: `archive` has no drawings, `directory` or `private` contains unrelated files, or the build would
            discard drawings or labels of the dataset. The dataset is unchanged.
    """
    settings, directory = settings or Settings(), Path(directory).resolve()
    sources = find_sources(Path(archive))
    tables = [
        (columns, read_drawing_table(Path(path), columns, sources))
        for path, columns in ((types, TYPE_COLUMNS), (scales, SCALE_COLUMNS), (splits, SPLIT_COLUMNS))
        if path
    ]
    private_directory = _open_directories(directory, Path(private or f"{directory}.private").resolve(), settings)
    stager = _Stager(directory, private_directory, settings, IdentityIndex(private_directory, sources), tables, redo)
    pending = [source for source in sources if not stager.reuse_result(source)]
    reused_count = len(sources) - len(pending)
    for done, _ in enumerate(stager.process_sources(pending, workers, ray_address), reused_count + 1):
        if progress:
            progress(done, len(sources))
    publisher = Publisher(directory, private_directory, settings, list(map(stager.make_item, sources)), prune)
    return replace(publisher.publish_dataset(seed, licence), reused=reused_count)


def _open_directories(directory: Path, private: Path, settings: Settings) -> PrivateDirectory:
    """Validate or create both directories, and complete an interrupted commit."""
    if private.is_relative_to(directory):
        raise PlanspotError(f"{private}: `private` identifies the sources, so it must be outside the dataset")
    private_directory, is_new = PrivateDirectory(private), not (directory / MANIFEST_NAME).exists()
    if is_new:
        require_empty_directory(directory)
    elif not private_directory.splits_path.exists() or not Manifest.load(directory).has_drawings:
        raise PlanspotError(
            f"{directory}: {private} has no records of this dataset; set `private` or choose a new directory"
        )
    if not private_directory.splits_path.exists():
        require_empty_directory(private)
        save_splits(private_directory.splits_path, 0, [])
    if is_new:
        (private_directory.staging.directory / LOG_NAME).unlink(missing_ok=True)
        Manifest(settings.table.taxonomy, is_finished=False).save(directory)
    Transaction(directory, private_directory).replay_log()
    return private_directory


@dataclass
class _Stager:
    """Gives every source a staged record, and staged files unless its published ones are current."""

    directory: Path
    private: PrivateDirectory
    settings: Settings
    identities: IdentityIndex
    tables: list[tuple[ColumnParsers, dict[str, dict[str, str]]]]
    redo: bool

    def __post_init__(self) -> None:
        self._shards = {shard.name: shard for shard in Manifest.load(self.directory).parts}
        self._digest_directory = cache(compute_directory_digest)
        self._staged_paths: set[Path] = set()

    def make_item(self, source: SourceFile) -> BuildItem:
        """Return `source` with its identity, and its values from the user's tables or else from the last build."""
        identity = self.identities.get_identity(source)
        previous = self.private.find_record(identity.key)
        overrides = dict(previous.overrides if previous else {})
        if shard := self._shards.get(identity.previous_name):
            overrides["building_type"] = shard.building_type
        for columns, table in self.tables:
            overrides = {name: value for name, value in overrides.items() if name not in columns}
            overrides |= table[source.relative]
        return BuildItem(
            source.apply_overrides(overrides),
            identity,
            identity.make_name(source, self.settings.anonymous),
            overrides,
            source.path in self._staged_paths,
        )

    def reuse_result(self, source: SourceFile) -> bool:
        """Return whether a published or a staged result is current. Failures are retried, as they may be transient."""
        item, staging = self.make_item(source), self.private.staging
        published, shard = self.private.find_record(item.identity.key), self._shards.get(item.name)
        if self.redo:
            return False
        if published and published.has_user_table and self._shards and not self.settings.has_user_table:
            raise PlanspotError(
                f"{self.directory}: it was built with a layer table; give that table as `layers`, or set `redo` to "
                "label it by the built-in rules alone"
            )
        has_files = shard and all(shard.get_path(self.directory, view).exists() for view in (CHUNKS, DRAWINGS))
        if published and self._is_current(published, item) and (has_files or published.status != Status.PASSED):
            staging.get_record_path(item.identity.key).unlink(missing_ok=True)
            return True
        staged = staging.find_record(item.identity.key)
        has_files = all(staging.get_shard_path(view, item.name).exists() for view in (CHUNKS, DRAWINGS))
        if staged and self._is_current(staged, item) and (has_files or staged.status != Status.PASSED):
            self._staged_paths.add(source.path)
        return source.path in self._staged_paths

    def process_sources(
        self, sources: list[SourceFile], workers: int | None, ray_address: str | None
    ) -> Iterator[None]:
        """Annotate and stage `sources`, and yield once per source."""
        task = partial(_annotate_item, self.settings)
        while items := list(map(self.make_item, sources)):
            sources = []
            for item, result in run_tasks(task, items, workers, ray_address):
                if not isinstance(result, Failure) and self.identities.match_revision(
                    item.source, result.record.signature
                ):
                    sources.append(item.source)  # The files contain the name, and the stored overrides now apply.
                else:
                    self._stage_result(item, result)
                    yield

    def _is_current(self, record: BuildRecord, item: BuildItem) -> bool:
        return record.status != Status.FAILED and record.fingerprint == self._compute_fingerprint(record, item)

    def _compute_fingerprint(self, record: BuildRecord, item: BuildItem) -> str:
        has_xrefs = record.attachments or record.has_missing_attachments
        directory_digest = self._digest_directory(item.source.path.parent) if has_xrefs else ""
        return self.settings.compute_fingerprint(item.source, record, item.name, directory_digest)

    def _stage_result(self, item: BuildItem, result: AnnotatedDrawing | Failure) -> None:
        staging, key = self.private.staging, item.identity.key
        staging.get_record_path(key).unlink(missing_ok=True)  # A stale record must not validate the new files.
        self._staged_paths.add(item.source.path)
        if isinstance(result, Failure):
            reason = result.reason.removeprefix(f"{item.source.path}: ")
            staging.save_record(key, BuildRecord(item.source.relative, Status.FAILED, reason))
            return
        record, previous = result.record, self.private.find_record(key)
        has_lost_attachment = previous and len(record.attachments) < len(previous.attachments)
        if has_lost_attachment and record.has_missing_attachments and not self.redo:
            record = replace(record, status=Status.FAILED, reason="an attached drawing is now missing or unreadable")
        if record.status == Status.PASSED:
            for view, content in ((CHUNKS, result.chunks), (DRAWINGS, result.whole)):
                write_atomically(staging.get_shard_path(view, item.name), content)
            staging.save_ids(item.name, result.ids)
        staging.save_record(key, replace(record, fingerprint=self._compute_fingerprint(record, item)))


def _annotate_item(settings: Settings, item: BuildItem) -> AnnotatedDrawing:
    return annotate_file(settings, item.source, item.name)
