"""`Workspace`: the drawings that a server offers. Requests identify them by name, never by path."""

import filecmp
import itertools
import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from planspot import datasets, rules, storage
from planspot.core import Diagnostic, Drawing, PlanspotError, Spotting
from planspot.corrections import Edit, Journal, get_corrections_path
from planspot.pipeline import Pipeline
from planspot.project import Project
from planspot.review.propagation import propagate_rule
from planspot.review.quantities import format_totals, serialize_views
from planspot.review.session import Session

UPLOAD_DIRECTORY = Path("planspot-drawings")
REMOVED_DIRECTORY = ".removed"  # in UPLOAD_DIRECTORY; file discovery skips names that start with a dot
MAX_CACHED_SESSIONS = 4
MAX_CACHED_SPOTTINGS = 30  # The workbook of a larger directory labels every drawing again.
PAGE_SIZE = 200


@dataclass(eq=False)
class WorkspaceItem:
    """A drawing file, or a drawing of a dataset if `source` is None."""

    source: Path | None
    journal_path: Path
    read_drawing: Callable[[], Drawing]
    label_drawing: Callable[[Drawing], Spotting]  # Returns the uncorrected labels.
    find_flags: Callable[[Spotting], list[rules.Flag]]
    lock: threading.RLock = field(default_factory=threading.RLock)
    cached_summary: tuple[object, dict[str, Any]] | None = None  # File signatures, and the summary computed for them.
    cached_spotting: Spotting | None = None  # The corrected labels of that summary.
    cached_names: tuple[object, set[str], set[str]] | None = None  # The source's signature, layers and blocks.

    @property
    def file_signatures(self) -> tuple[object, ...]:
        """The modification time and size of the source and of the journal."""
        paths = (self.source, self.journal_path)
        return tuple(path and path.exists() and (path.stat().st_mtime_ns, path.stat().st_size) for path in paths)

    def load_drawing(self) -> Drawing:
        """Read the drawing, and cache its names."""
        signature, drawing = self.file_signatures[0], self.read_drawing()
        self.cached_names = signature, {drawing.layers[i] for i in np.unique(drawing.layer)}, set(drawing.blocks)
        return drawing

    def read_layer_names(self) -> set[str]:
        """Return the case-folded names of the layers that have strokes. The file is read only if it has changed."""
        if not self.cached_names or self.cached_names[0] != self.file_signatures[0]:
            self.load_drawing()
        return {name.casefold() for name in self.cached_names[1]} if self.cached_names else set()


class Workspace:
    """The drawings under review, with a cache of open sessions.

    Args:
        path: A drawing, a directory or a dataset. None accepts uploads into UPLOAD_DIRECTORY.
        pipeline: Labels drawing files. Its `corrections` field is ignored, because sessions apply them.

    Raises:
        PlanspotError: `path` does not exist or contains no drawing.
    """

    def __init__(self, path: Path | None, pipeline: Pipeline) -> None:
        if path and not path.exists():
            raise PlanspotError(f"{path}: no such file or directory")
        self.path = path or UPLOAD_DIRECTORY
        self.accepts_uploads = path is None
        self.is_dataset = self.path.is_dir() and not self.accepts_uploads and datasets.is_dataset(self.path)
        self._pipeline = replace(pipeline, corrections=False)
        self._sessions: dict[str, tuple[object, Session]] = {}
        self._cached_project: tuple[object, Project] | None = None
        self._lock = threading.Lock()
        self.items: dict[str, WorkspaceItem] = {}
        if path:
            self.items = _list_dataset_items(path) if self.is_dataset else _list_file_items(path, self._pipeline)
        else:
            self.rescan_directory()

    def open_session(self, name: str) -> Session:
        """Return the session of the item `name`, reloaded if its source changed. The caller holds the item's lock."""
        item = self.items[name]
        signature = item.file_signatures[0]
        cached_signature, session = self._sessions.get(name, (None, None))
        if session is None or cached_signature != signature:
            journal = Journal(item.journal_path)
            session = Session(item.load_drawing(), journal, item.label_drawing, item.find_flags, self.is_dataset)
        with self._lock:
            self._sessions.pop(name, None)
            self._sessions = dict([*self._sessions.items(), (name, (signature, session))][-MAX_CACHED_SESSIONS:])
        session.sync_journal()
        return session

    def list_drawings(self, start_index: int) -> list[dict[str, Any]]:
        """Return the cached summary or edit status of up to PAGE_SIZE drawings, without labelling any."""
        self.rescan_directory()
        items = itertools.islice(self.items.items(), start_index, start_index + PAGE_SIZE)
        return [{"name": name} | _get_cached_summary(item) for name, item in items]

    def summarize_drawing(self, name: str) -> dict[str, Any]:
        """Label the item `name`, and return its edit status, views and counts, or an "error" message."""
        item = self.items[name]
        signatures = item.file_signatures
        spotting = None
        try:
            with item.lock:
                session = self.open_session(name)
                snapshot = session.get_snapshot()
                summary = _get_edit_status(session.journal) | {"mismatchCount": len(session.corrector.mismatches)}
            summary |= snapshot.summarize_drawing()
            spotting = snapshot.spotting if len(self.items) <= MAX_CACHED_SPOTTINGS else None
        except (PlanspotError, OSError) as error:
            summary = {"error": str(error)}
        item.cached_summary = signatures, summary
        item.cached_spotting = spotting
        return {"name": name} | summary

    def build_project(self) -> Project:
        """Return the take-off of all drawings as one building, as `planspot takeoff` computes it.

        Raises:
            PlanspotError: The workspace is a dataset, or none of its drawings can be read.
        """
        if self.is_dataset:
            raise PlanspotError("a dataset is not one building, so it has no workbook")
        self.rescan_directory()
        items = self.items
        signatures = [(name, item.file_signatures) for name, item in items.items()]
        if self._cached_project and self._cached_project[0] == signatures:
            return self._cached_project[1]
        sources: list[Any] = [self._get_cached_spotting(name) or item.source for name, item in items.items()]
        pipeline = self._pipeline
        options: dict[str, Any] = {
            name: getattr(pipeline, name) for name in ("priors", "layers", "model", "display_units")
        }
        project = Project(sources, workers=1, **options, **vars(pipeline.read_options))
        self._cached_project = signatures, project
        return project

    def _get_cached_spotting(self, name: str) -> Spotting | None:
        """Return the current labels of the item `name`; None if it is unreadable or the directory is too large."""
        if len(self.items) > MAX_CACHED_SPOTTINGS:
            return None
        item = self.items[name]
        if not item.cached_summary or item.cached_summary[0] != item.file_signatures:
            self.summarize_drawing(name)
        return item.cached_spotting

    def summarize_project(self) -> dict[str, Any]:
        """Return the totals of the building, and the views of each drawing after comparison with the other drawings."""
        project = self.build_project()
        names = {item.source: name for name, item in self.items.items()}
        return {
            "counts": project.count_all_floors(),
            "totals": format_totals([result.takeoff for result in project.results]),
            "views": {names.get(r.drawing.source): serialize_views(r, r.views) for r in project.results},
            "missingCount": len(project.failures),
            "warnings": [diagnostic.format_message() for diagnostic in self.report_unused_rules()],
        }

    def report_unused_rules(self) -> list[Diagnostic]:
        """Return a warning of the rows of `layers` that match nothing, once every readable drawing has been read."""
        items = [item for item in self.items.values() if "error" not in (item.cached_summary or (None, {}))[1]]
        names = [item.cached_names for item in items if item.cached_names]
        if not self._pipeline.layers or self.is_dataset or not names or len(names) < len(items):
            return []
        layers, blocks = (set[str]().union(*column) for column in list(zip(*names, strict=True))[1:])
        return self._pipeline.name_table.report_unused_rules(layers, blocks)

    def propagate_rule(self, edit: Edit, origin: str, is_undo: bool) -> dict[str, list[str]]:
        """Apply or undo the layer rule of `edit` in the drawings other than `origin` that have the layer.

        Returns:
            The names of the drawings that were "changed", and of those that were "skipped", each with the reason.
        """
        outcome: dict[str, list[str]] = {"changed": [], "skipped": []}
        for name, item in self.items.items():
            if name == origin or not edit.layer:
                continue
            try:
                if propagate_rule(edit, edit.layer, is_undo, item.journal_path, item.read_layer_names):
                    outcome["changed"].append(name)
            except (PlanspotError, OSError) as error:
                outcome["skipped"].append(f"{name} ({error})")
        return outcome

    def remove_upload(self, name: str) -> None:
        """Move the drawing `name` and its journal into a new directory under REMOVED_DIRECTORY."""
        item = self.items[name]
        (self.path / REMOVED_DIRECTORY).mkdir(exist_ok=True)
        directory = Path(tempfile.mkdtemp(prefix="", dir=self.path / REMOVED_DIRECTORY))
        for path in (item.source, item.journal_path):
            if path and path.exists():
                shutil.move(path, directory / path.name)
        self.rescan_directory()

    def store_upload(self, upload_path: Path, name: str) -> str:
        """Move an uploaded file into the workspace, and return its name, numbered if a different file has `name`."""
        base = Path(PureWindowsPath(name).name.lstrip(".").replace(storage.EXPORT_INFIX, ""))
        if base.suffix.lower() not in storage.DRAWING_SUFFIXES or not base.name.isprintable():
            raise PlanspotError(f"{name}: not a drawing; the formats are {', '.join(storage.DRAWING_SUFFIXES)}")
        with self._lock:
            paths = (self.path / (base if n == 1 else base.with_stem(f"{base.stem} ({n})")) for n in itertools.count(1))
            target = next(path for path in paths if not path.exists() or filecmp.cmp(path, upload_path, shallow=False))
            if not target.exists():
                upload_path.replace(target)
        self.rescan_directory()
        return target.name

    def rescan_directory(self) -> None:
        """Update `items` to the files that the directory now contains."""
        if self.path.is_dir() and not self.is_dataset:
            try:
                items = _list_file_items(self.path, self._pipeline)
            except PlanspotError:  # The directory contains no drawing.
                items = {}
            self.items = {name: self.items.get(name, item) for name, item in items.items()}


def _list_file_items(path: Path, pipeline: Pipeline) -> dict[str, WorkspaceItem]:
    """Return the drawing `path`, or the drawings under it, excluding symbolic links to files outside it."""
    files = {path.name: path}
    if path.is_dir():
        contained = (file for file in storage.find_drawings([path]) if file.resolve().is_relative_to(path.resolve()))
        files = {file.relative_to(path).as_posix(): file for file in contained}
    return {
        name.encode(errors="replace").decode(): WorkspaceItem(
            file,
            get_corrections_path(file),
            partial(pipeline.read_file, file),
            pipeline.spot_drawing,
            partial(_find_flags, pipeline),
        )
        for name, file in files.items()
    }


def _find_flags(pipeline: Pipeline, spotting: Spotting) -> list[rules.Flag]:
    """Return the flags of the names in use, except for those on grouping by contact, which the model does not use."""
    if pipeline.priors == "none":
        return []
    flags = rules.flags(spotting.drawing, pipeline.name_table, model=spotting)
    return [flag for flag in flags if flag.check != rules.Check.LOOSE_SYMBOL]


def _list_dataset_items(directory: Path) -> dict[str, WorkspaceItem]:
    """Return the complete drawings of a dataset, if it stores them. Their chunks inherit the corrections."""
    dataset = datasets.load(directory, whole=True, corrected=False)

    def make_item(index: int, name: str) -> WorkspaceItem:
        return WorkspaceItem(
            None,
            dataset.get_corrections_path(name),
            lambda: dataset[index].drawing,
            lambda _: dataset[index],
            lambda _: dataset.flags(index),
        )

    return {name: make_item(index, name) for index, name in enumerate(dataset.names)}


def _get_cached_summary(item: WorkspaceItem) -> dict[str, Any]:
    if item.cached_summary and item.cached_summary[0] == item.file_signatures:
        return item.cached_summary[1]
    try:
        status = _get_edit_status(Journal(item.journal_path))
        # Whether a drawing that was saved after its journal is still finished is known only once it is read.
        if status["finished"] and item.source and item.source.stat().st_mtime > item.journal_path.stat().st_mtime:
            status["finished"] = False
        return status
    except (PlanspotError, OSError) as error:
        return {"error": str(error)}


def _get_edit_status(journal: Journal) -> dict[str, Any]:
    return {"editCount": len(journal.done), "finished": journal.is_finished}
