"""`Session`: one open drawing, whose labels are synchronised with its journal."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from planspot import corrections
from planspot.analysis import UNMATCHED_OVERRIDES, Takeoff
from planspot.core import LOW_SCORE_THRESHOLD, UNKNOWN, Array, Drawing, Evidence, PlanspotError, Segment, Spotting
from planspot.corrections import ConflictError, Corrector, Edit, Journal, ScaleRule
from planspot.review.issues import ReviewIssue, find_building_issues, find_label_issues, migrate_key
from planspot.review.quantities import TakeoffCache, serialize_views
from planspot.review.requests import EditRequest, HistoryRequest
from planspot.rules import Flag
from planspot.scale import describe_scale, detect_display_units
from planspot.viewer import build_scene, pack_array

COLUMN_DTYPES = {
    "label": "int16",
    "kind": "int16",
    "instance": "int32",
    "score": "float32",
    "evidence": "uint8",
    "pinned": "uint8",
}
UNMATCHED_MESSAGES = {
    "split": "the line must cross a room from one side to the other",
    "join": "the rooms must be neighbours in one view",
}


class UnselectedSymbolsError(PlanspotError):
    """An edit would modify symbols that have no stroke in the selection. `rows` are their strokes."""

    def __init__(self, rows: Array) -> None:
        super().__init__("the edit would modify a symbol that is not selected")
        self.rows = rows


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One version of the corrected labels. Its slow parts need no lock, so they do not delay the next edit."""

    version: str
    spotting: Spotting
    pinned: Array
    accepted_keys: set[str]
    is_finished: bool
    get_flags: Callable[[], list[Flag]]
    takeoffs: TakeoffCache

    @cached_property
    def takeoff(self) -> Takeoff:
        return self.takeoffs.build_takeoff(self.spotting)

    @cached_property
    def label_issues(self) -> list[ReviewIssue]:
        return self._select_open(lambda: find_label_issues(self.spotting, self.pinned, self.get_flags()))

    @cached_property
    def building_issues(self) -> list[ReviewIssue]:
        return self._select_open(lambda: find_building_issues(self.takeoff))

    def summarize_drawing(self) -> dict[str, Any]:
        """Return the figures that the list of drawings shows."""
        spotting = self.spotting
        return {
            "finished": self.is_finished,
            "counts": spotting.counts(),
            "views": serialize_views(spotting, spotting.views),
            "flagCount": len(self.label_issues) + len(self.building_issues),
            "queuedSymbolCount": sum(map(self._is_queued, spotting.symbols)),
        }

    def _is_queued(self, symbol: Segment) -> bool:
        """Return whether the queue lists `symbol`, as `Labels.isQueued` in static/labels.js does."""
        if symbol.evidence != Evidence.CANDIDATE:
            return symbol.counted and symbol.score < LOW_SCORE_THRESHOLD
        return symbol.status != "demolish" and (symbol.view is None or self.spotting.views[symbol.view].counted)

    def _select_open(self, find_issues: Callable[[], list[ReviewIssue]]) -> list[ReviewIssue]:
        issues = [] if self.is_finished else find_issues()
        return [issue for issue in issues if self.accepted_keys.isdisjoint((issue.key, issue.key.partition(" ")[0]))]


class Session:
    """The labels of `drawing` with the edits of `journal` applied. The caller serialises access to it.

    Args:
        drawing: The drawing as read.
        journal: Its corrections.
        label_drawing: Returns the uncorrected labels. It is called again whenever a stored scale changes.
        find_flags: Returns the compliance flags of those labels.
        is_dataset: Whether the drawing is in a dataset, which has fixed scales and no measurements.
    """

    base: Spotting
    corrector: Corrector[Spotting]

    def __init__(
        self,
        drawing: Drawing,
        journal: Journal,
        label_drawing: Callable[[Drawing], Spotting],
        find_flags: Callable[[Spotting], list[Flag]],
        is_dataset: bool = False,
    ) -> None:
        self.drawing = drawing
        self.journal = journal
        self.is_dataset = is_dataset
        self._label_drawing = label_drawing
        self._find_flags = find_flags
        self._snapshot: Snapshot | None = None
        self._load_labels(self._select_scale_rules())

    @property
    def version(self) -> str:
        """A checksum of the uncorrected labels, and one of the journal. Both survive a restart of the server."""
        return f"{self._checksum}-{self.journal.revision}.{self.journal.checksum:08x}"

    def check_version(self, version: str) -> None:
        """Raise ConflictError if the client's `version` is stale."""
        if version != self.version:
            raise ConflictError("the drawing or its corrections were changed elsewhere")

    def sync_journal(self) -> Array:
        """Undo and apply edits until the labels match the journal, and return the modified rows."""
        self.journal.read_new_entries()
        if (rules := self._select_scale_rules()) != self._scale_rules:
            self._load_labels(rules)
        edits = self.journal.active_edits
        history = self.corrector.history
        is_equal = [record.edit is edit for record, edit in zip(history, edits, strict=False)]
        prefix_length = [*is_equal, False].index(False)
        modified = [self.corrector.undo_edit() for _ in history[prefix_length:]]
        modified += [self.corrector.apply_edit(edit) for edit in edits[prefix_length:]]
        return np.concatenate([np.zeros(0, np.int64), *modified])

    def execute_request(self, request: EditRequest | HistoryRequest) -> tuple[Edit, Array]:
        """Store `request`, then apply it. Return the edit that was applied or undone, and the modified rows.

        Raises:
            PlanspotError: The request is stale or invalid, or would modify unselected symbols. Nothing is stored.
        """
        self.check_version(request.version)
        if isinstance(request, EditRequest):
            edit = replace(request.make_edit(self.corrector), summary=request.summary, accepted=tuple(request.accepted))
            self._validate_edit(edit)
            if not self.is_dataset:
                edit = corrections.attach_given_scale(edit, self.drawing, self.journal.done)
            self.journal.append_edit(edit)
        elif request.action == "redo":
            self.journal.append_redo()
        else:
            self.journal.append_undo()
            return self.journal.undone[-1], self.sync_journal()
        return self.journal.done[-1], self.sync_journal()

    def get_snapshot(self) -> Snapshot:
        """Return the current version of the corrected labels."""
        if self._snapshot is None or self._snapshot.version != self.version:
            self.corrector.index.build_tables()
            accepted_keys = {migrate_key(key) for edit in self.journal.done for key in edit.accepted}
            self._snapshot = self._take_snapshot(accepted_keys)
        return self._snapshot

    def serialize_document(self) -> dict[str, Any]:
        """Return the data that the editor needs for its first frame."""
        drawing = self.base.drawing
        return {
            "scene": build_scene(self.base),
            "view": pack_array(self.base.view, "int32"),
            "status": pack_array(drawing.status, "uint8"),
            "kinds": self.base.taxonomy.kinds,
            "scale": describe_scale(drawing.scale),
            "pageCount": len(drawing.pages),
            "isPlot": drawing.scale.hints.on_paper,
            "isRescalable": not self.is_dataset,
            "displayUnits": detect_display_units(drawing),
            "skipped": {name: int(skipped_count) for name, skipped_count in drawing.skipped.items()},
            "journalPath": str(self.journal.path),
            "state": self.serialize_state(),
        }

    def serialize_state(self, rows: Array | None = None) -> dict[str, Any]:
        """Return the labels of `rows` (default: all) and the other state that an edit can modify."""
        selection = slice(None) if rows is None else rows
        corrector = self.corrector
        columns = corrector.columns
        return {
            "version": self.version,
            "rows": None if rows is None else pack_array(rows, "int32"),
            "columns": {name: pack_array(columns[name][selection], dtype) for name, dtype in COLUMN_DTYPES.items()},
            "classes": [{"name": name, **entry} for name, entry in corrector.taxonomy.to_dict().items()],
            "views": serialize_views(self.base, corrector.views),
            "placed": [
                {"id": symbol.stored.id, "name": symbol.stored.name, "bbox_mm": symbol.bbox_mm, "view": symbol.view}
                for symbol in corrector.state.placed
            ],
            "undo": self.journal.done[-1].summary if self.journal.done else None,
            "redo": self.journal.undone[-1].summary if self.journal.undone else None,
            "finished": corrector.is_finished,
            "mismatches": corrector.mismatches,
        }

    def _select_scale_rules(self) -> list[ScaleRule]:
        return [] if self.is_dataset else corrections.select_scale_rules(self.drawing, self.journal.done)

    def _load_labels(self, scale_rules: list[ScaleRule]) -> None:
        base = self.base = self._label_drawing(corrections.apply_scale_rules(self.drawing, scale_rules))
        find_flags = self._find_flags
        self.corrector = Corrector(base)
        self._scale_rules = scale_rules
        self._get_flags = cache(lambda: find_flags(base))
        self._takeoffs = TakeoffCache()
        columns = (base.drawing.strokes.points, base.label, base.instance)
        scales = [describe_scale(page.scale or base.drawing.scale) for page in base.drawing.placements]
        contents = (
            *(column.tobytes() for column in columns),
            repr([describe_scale(base.drawing.scale), scales]).encode(),
        )
        self._checksum = "".join(f"{zlib.crc32(content):08x}" for content in contents)

    def _take_snapshot(self, accepted_keys: set[str]) -> Snapshot:
        corrector = self.corrector
        labels = (corrector.build_spotting(), corrector.pinned.copy())
        return Snapshot(self.version, *labels, accepted_keys, corrector.is_finished, self._get_flags, self._takeoffs)

    def _validate_edit(self, edit: Edit) -> None:
        """Raise PlanspotError if `edit` does not apply, or if a trial shows that it does more than asked."""
        if self.is_dataset and edit.format_version > 1:
            raise PlanspotError("a dataset stores only the labels of strokes; make this correction on the source file")
        if edit.room or edit.walls:
            previous_count = _count_unmatched_overrides(self.get_snapshot().takeoff)
            self.corrector.apply_edit(edit)
            trial = self._take_snapshot(set())
            self.corrector.undo_edit()
            if _count_unmatched_overrides(trial.takeoff) > previous_count:
                action = edit.room.action if edit.room else ""
                raise PlanspotError(UNMATCHED_MESSAGES.get(action, "the room or wall no longer exists"))
        elif not edit.finishes and not all(part.whole for part in edit.parts):
            # Strokes that get a countable class join a symbol that they are nested with.
            rows = self.corrector.apply_edit(edit)
            joined = self.corrector.instance[rows]
            self.corrector.undo_edit()
            instance = self.corrector.instance
            is_unselected = np.isin(instance, np.setdiff1d(joined, np.r_[instance[rows], UNKNOWN]))
            if is_unselected.any():
                raise UnselectedSymbolsError(np.flatnonzero(is_unselected))


def _count_unmatched_overrides(takeoff: Takeoff) -> int:
    return sum(entry.parameters["count"] for entry in takeoff.diagnostics if entry.code == UNMATCHED_OVERRIDES)
