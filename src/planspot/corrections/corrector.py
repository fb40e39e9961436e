"""Application and reversal of edits on a `Spotting`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic

import numpy as np

from planspot.core import (
    UNKNOWN,
    Array,
    Diagnostic,
    Evidence,
    Overrides,
    RoomOverride,
    SymbolClass,
    SymbolOverride,
    Taxonomy,
    View,
    WallOverride,
)
from planspot.core.arrays import split_rows_by_group
from planspot.core.geometry.boxes import compute_box_areas, intersect_boxes, union_boxes
from planspot.core.overrides import MARKER_LAYER
from planspot.core.pages import map_to_file
from planspot.corrections.edits import Edit, LayerRule, Part, PlacedSymbol, RoomRule, ViewRule
from planspot.corrections.grouping import assign_instances
from planspot.corrections.journal import Journal, read_edits
from planspot.corrections.placed import LocatedSymbol, SpottingT, append_symbols, find_view
from planspot.corrections.stroke_index import StrokeIndex

NAMED_CLASS_COLOURS = ("#b5179e", "#2a9d8f", "#bc6c25", "#5a189a", "#6a994e", "#c1121f")
MIN_VIEW_OVERLAP = 0.7
MIN_NESTED_FRACTION = 0.9  # of the smaller of two boxes, which lies in the larger
MIN_NESTED_OVERLAP = 0.3
MAX_LISTED_MISMATCHES = 5
LABEL_COLUMNS = ("label", "kind", "instance", "score", "evidence")


def apply_corrections(spotting: SpottingT, path: Path | None = None, *, labels_only: bool = False) -> SpottingT:
    """Apply stored corrections other than scales. Corrected strokes get the evidence PERSON and a score of 1.

    Args:
        spotting: Labels of the entire drawing.
        path: The journal. Defaults to that of the drawing's source file.
        labels_only: Keep the strokes and the taxonomy of `spotting`, as training data must: placed symbols are
            omitted, and the strokes of named counts are background.

    Returns:
        The corrected labels, with a diagnostic if an edit no longer matches the drawing.

    Raises:
        PlanspotError: The journal is damaged or has a newer format.
    """
    drawing = spotting.drawing
    edits = Journal(path).active_edits if path else read_edits(drawing.source)
    if not edits:
        return spotting
    if MARKER_LAYER in drawing.layers and not labels_only:  # The drawing is that of a corrected result.
        spotting = spotting[drawing.layer != drawing.layers.index(MARKER_LAYER)]
        spotting = replace(spotting, drawing=replace(spotting.drawing, unselected_count=drawing.unselected_count))
    corrector = Corrector(spotting)
    for edit in edits:
        corrector.apply_edit(edit)
    return corrector.build_spotting(labels_only=labels_only)


@dataclass(frozen=True)
class SheetState:
    """The corrected values that are not columns of strokes. An edit replaces the record, so undo restores it whole."""

    taxonomy: Taxonomy
    views: tuple[View, ...]
    placed: tuple[LocatedSymbol, ...] = ()
    rooms: tuple[RoomOverride, ...] = ()
    walls: tuple[WallOverride, ...] = ()
    values: tuple[tuple[SymbolOverride, int], ...] = ()  # each with the number of strokes that it was set on


@dataclass(frozen=True, eq=False)
class UndoRecord:
    """An applied edit and the values that it overwrote."""

    edit: Edit
    rows: Array
    previous_columns: dict[str, Array]
    previous_state: SheetState
    mismatch: str | None  # Why the edit was not applied completely.


class Corrector(Generic[SpottingT]):
    """A mutable copy of the labels of `base`, with an undo history.

    `pinned` marks the strokes that were edited individually. Layer rules do not modify them. `value_index` is each
    stroke's index into `state.values`, or UNKNOWN.
    """

    def __init__(self, base: SpottingT) -> None:
        self.base = base
        self.state = SheetState(base.taxonomy, base.views)
        self.index = StrokeIndex(base.drawing)
        self.label = base.label.astype(np.int32)
        self.kind = base.kind.astype(np.int32)
        self.instance = base.instance.astype(np.int32)
        self.instance[~base.taxonomy.countable[self.label] | (self.label == UNKNOWN)] = UNKNOWN
        self.score = base.score.copy()
        self.evidence = base.evidence.copy()
        self.pinned = np.zeros(len(base), bool)
        self.value_index = np.full(len(base), UNKNOWN, np.int32)
        self.history: list[UndoRecord] = []

    @property
    def columns(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in (*LABEL_COLUMNS, "pinned", "value_index")}

    @property
    def taxonomy(self) -> Taxonomy:
        """The taxonomy of `base`, followed by a class per named count."""
        return self.state.taxonomy

    @property
    def views(self) -> tuple[View, ...]:
        return self.state.views

    @property
    def mismatches(self) -> list[str]:
        """One message per edit that no longer matches the drawing."""
        return [f"{record.edit.summary}: {record.mismatch}" for record in self.history if record.mismatch]

    @property
    def is_finished(self) -> bool:
        """Whether the last edit is a snapshot that still matches the whole drawing."""
        return bool(self.history) and self.history[-1].edit.finishes and not self.history[-1].mismatch

    @property
    def _valid_names(self) -> set[str]:
        return {*self.taxonomy.names, *self.taxonomy.kinds}

    def get_view_page(self, view_index: int) -> int:
        """Return the number of the PDF page that contains a view, or 0 in any other format."""
        ids = self.base.drawing.ids[self.base.view == view_index][:1]
        return int(self.index.parse_page_numbers(ids.tolist()).max(initial=0))

    def make_stroke_edit(self, summary: str, parts: Sequence[tuple[str, bool, Array]]) -> Edit:
        """Return a storable edit from (name, whole, rows) tuples; see `Part`."""
        all_rows = np.concatenate([np.zeros(0, np.int64), *(rows for _, _, rows in parts)])
        stored_parts = tuple(Part(name, whole, self.base.drawing.ids[rows].tolist()) for name, whole, rows in parts)
        return Edit(summary, stored_parts, self.index.encode_signatures(all_rows))

    def apply_edit(self, edit: Edit) -> Array:
        """Apply `edit`, and return the modified rows."""
        previous = {name: column.copy() for name, column in self.columns.items()}
        previous_state = self.state
        mismatch = None
        if edit.new_class and edit.new_class not in self._valid_names:
            self._add_class(edit.new_class)
        if edit.layer:
            mismatch = self._apply_layer_rule(edit.layer)
        elif edit.view:
            mismatch = self._apply_view_rule(edit.view)
        elif edit.parts:
            mismatch = self._apply_parts(edit)
        elif edit.placed:
            mismatch = self._place_symbol(edit.placed)
        elif edit.room or edit.walls:
            mismatch = self._apply_building_rules(edit)
        rows = np.flatnonzero(np.any([previous[name] != column for name, column in self.columns.items()], axis=0))
        previous = {name: column[rows] for name, column in previous.items()}
        self.history.append(UndoRecord(edit, rows, previous, previous_state, mismatch))
        return rows

    def undo_edit(self) -> Array:
        """Revert the last edit, and return the modified rows."""
        record = self.history.pop()
        for name, column in self.columns.items():
            column[record.rows] = record.previous_columns[name]
        self.state = record.previous_state
        return record.rows

    def build_spotting(self, *, labels_only: bool = False) -> SpottingT:
        """Return a snapshot of the corrected labels. See `apply_corrections` for `labels_only`."""
        drawing = self.base.drawing
        if mismatches := self.mismatches:
            diagnostic = Diagnostic(
                "mismatched_corrections",
                "{mismatch_count} of {edit_count} corrections no longer fit the drawing ({details}); "
                "planspot review lists them.",
                mismatch_count=len(mismatches),
                edit_count=len(self.history),
                details="; ".join(
                    mismatches[:MAX_LISTED_MISMATCHES] + ["…"] * (len(mismatches) > MAX_LISTED_MISMATCHES)
                ),
            )
            drawing = drawing.add_diagnostics(diagnostic)
        taxonomy = self.base.taxonomy if labels_only else self.taxonomy
        columns: dict[str, Any] = {name: getattr(self, name).copy() for name in LABEL_COLUMNS}
        is_named_count = self.label >= len(taxonomy)
        columns["label"][is_named_count] = taxonomy.background
        columns["instance"][is_named_count] = UNKNOWN
        if (choices := self.base.choices) is not None:
            is_corrected = (self.evidence == Evidence.PERSON) | (self.label != self.base.label)
            choices = np.pad(choices, [(0, 0), (0, len(taxonomy) - choices.shape[1])])
            choices = np.where(is_corrected[:, None], columns["label"][:, None] == np.arange(len(taxonomy)), choices)
        columns |= {"drawing": drawing, "taxonomy": taxonomy, "views": self.views, "choices": choices}
        if labels_only:
            return replace(self.base, **columns)
        overrides = Overrides(self._collect_symbol_overrides(), self.state.rooms, self.state.walls)
        return append_symbols(replace(self.base, overrides=overrides, **columns), self.state.placed)

    def _add_class(self, name: str) -> None:
        colour = NAMED_CLASS_COLOURS[(len(self.taxonomy) - len(self.base.taxonomy)) % len(NAMED_CLASS_COLOURS)]
        layer = "COUNT-" + re.sub(r"\W+", "-", name).upper()
        taxonomy = Taxonomy((*self.taxonomy.classes, SymbolClass(name, "furnishing", True, colour, layer)))
        self.state = replace(self.state, taxonomy=taxonomy)

    def _place_symbol(self, symbol: PlacedSymbol) -> str | None:
        placed = {entry.stored.id: entry for entry in self.state.placed}
        box = symbol.anchor.locate_box(self.base.drawing)
        if box is None:
            return f"page {symbol.anchor.page} was not read"
        if not symbol.name:
            placed.pop(symbol.id, None)
        elif symbol.name in self._valid_names:
            placed[symbol.id] = LocatedSymbol(symbol, box, find_view(self.views, box))
        else:
            return f"there is no class {symbol.name}"
        self.state = replace(self.state, placed=tuple(placed.values()))
        return None

    def _apply_building_rules(self, edit: Edit) -> str | None:
        """Record the overrides of rooms and walls. The take-off matches them with the building."""
        for rule in (edit.room,) if edit.room else edit.walls:
            points = rule.anchor.locate_points(self.base.drawing)
            if points is None:
                return f"page {rule.anchor.page} was not read"
            if isinstance(rule, RoomRule):
                room = RoomOverride(rule.action, points.tolist(), rule.name, rule.number)
                self.state = replace(self.state, rooms=(*self.state.rooms, room))
            else:
                wall = WallOverride(points.tolist(), rule.thickness_mm)
                self.state = replace(self.state, walls=(*self.state.walls, wall))
        return None

    def _apply_layer_rule(self, rule: LayerRule) -> str | None:
        drawing = self.base.drawing
        is_on_layer = np.array([name.casefold() == rule.layer.casefold() for name in drawing.layers])[drawing.layer]
        if not is_on_layer.any():
            return None if rule.batch else "the layer no longer exists"
        if rule.name not in self._valid_names:
            return f"there is no class {rule.name}"
        self._set_class(np.flatnonzero(is_on_layer & ~self.pinned), rule.name)
        return None

    def _apply_view_rule(self, rule: ViewRule) -> str | None:
        box = np.multiply(rule.box, self.base.drawing.scale.mm_per_unit)
        boxes = np.array([view.bbox_mm for view in self.views])
        # Version 0.1.0 stored the box in drawing coordinates, which differ in a PDF with mixed page scales.
        for view_boxes in (map_to_file(self.base.drawing, boxes), boxes):
            if matches := _match_views(box, view_boxes.reshape(-1, 4)):
                break
        else:
            return "the view no longer exists"
        if rule.page not in (0, self.get_view_page(matches[0])):
            return f"the view is on page {rule.page}, which was not read or has moved"
        views = list(self.views)
        for index in matches:
            views[index] = _update_view(views[index], index, rule)
        self.state = replace(self.state, views=tuple(views))
        return None

    def _apply_parts(self, edit: Edit) -> str | None:
        sizes = np.array([len(part.ids) for part in edit.parts])
        part_by_stroke = np.repeat(np.arange(len(sizes)), sizes)
        ids = [name for part in edit.parts for name in part.ids]
        indices, rows = self.index.find_strokes(ids, edit.marks)
        match_counts = np.bincount(part_by_stroke[np.unique(indices)], minlength=len(sizes))
        is_whole = np.array([part.whole for part in edit.parts])
        is_known = np.array([part.name in self._valid_names for part in edit.parts])
        # A symbol requires a majority of its strokes, so that the remnant of a moved symbol is not counted.
        is_applicable = is_known & (~is_whole | (2 * match_counts > sizes))
        keep = is_applicable[part_by_stroke[indices]]
        rows = rows[keep]
        part_ids = part_by_stroke[indices[keep]]
        new_count = np.delete(self.label != UNKNOWN, rows).sum() if edit.finishes else 0

        if is_whole[part_ids].any():
            self._set_instances(rows[is_whole[part_ids]], part_ids[is_whole[part_ids]], edit.parts)
        for part_id in np.flatnonzero(is_applicable & ~is_whole):
            self._set_class(rows[part_ids == part_id], edit.parts[part_id].name)
        self.pinned[rows] |= not edit.finishes
        if edit.values is not None:
            self._set_values(rows, part_ids, edit.values)
        if not is_known.all():
            return f"there is no class {edit.parts[is_known.argmin()].name}"
        missing_count = (sizes - match_counts).sum()
        if missing_count and (absent := self.index.find_absent_pages(ids)):
            return f"page {absent[0]} was not read"
        if missing_count:
            return f"{missing_count:,} of its {sizes.sum():,} strokes were moved or deleted"
        return f"{new_count:,} strokes were added since, so the drawing is no longer finished" if new_count else None

    def _set_instances(self, rows: Array, part_ids: Array, parts: Sequence[Part]) -> None:
        """Make one instance of the rows of each part. `part_ids` is each row's index into `parts`."""
        taxonomy = self.taxonomy
        resolved = {name: taxonomy.resolve(name) for name in {part.name for part in parts} & self._valid_names}
        label, kind = np.array([resolved.get(part.name, (UNKNOWN, UNKNOWN)) for part in parts])[part_ids].T
        previous = self.instance[rows]
        next_id = self.instance.max() + 1

        # Dissolve a symbol that loses at least half of its strokes, or its remainder would be counted as well.
        sizes, removed_counts = (np.bincount(ids + 1, minlength=next_id + 1) for ids in (self.instance, previous))
        is_remainder = (2 * removed_counts >= sizes)[self.instance + 1] & (self.instance != UNKNOWN) & ~self.pinned
        self.label[is_remainder] = taxonomy.background
        self.kind[is_remainder] = self.instance[is_remainder] = UNKNOWN

        # A symbol whose strokes are unchanged keeps its instance number.
        min_ids = np.full(len(parts), next_id)
        max_ids = np.full(len(parts), UNKNOWN)
        np.minimum.at(min_ids, part_ids, previous)
        np.maximum.at(max_ids, part_ids, previous)
        part_sizes = np.bincount(part_ids, minlength=len(parts))
        is_unchanged = (min_ids == max_ids) & (min_ids != UNKNOWN) & (sizes[max_ids + 1] == part_sizes)
        instance_ids = np.where(is_unchanged, min_ids, next_id + np.cumsum(~is_unchanged) - 1)
        self.instance[rows] = np.where(taxonomy.countable[label], instance_ids[part_ids], UNKNOWN)
        self.kind[rows] = kind
        self._set_label(rows, label)

    def _set_class(self, rows: Array, name: str) -> None:
        """Assign the class or kind `name` to `rows`, and group them into instances if it is countable."""
        label, kind = self.taxonomy.resolve(name)
        is_peer = (self.label == label) & (self.instance != UNKNOWN)
        new_rows = rows[~is_peer[rows]]
        if not self.taxonomy.countable[label]:
            self.instance[rows] = UNKNOWN
        elif len(new_rows):
            peer_rows = np.flatnonzero(is_peer)
            self.instance[new_rows] = assign_instances(self.base.drawing, self.instance, new_rows, peer_rows)
        self.kind[rows if kind != UNKNOWN else rows[self.label[rows] != label]] = kind
        self._set_label(rows, label)

    def _set_values(self, rows: Array, part_ids: Array, values: dict[str, Any]) -> None:
        """Update the override of each part's symbol with `values`."""
        entries = list(self.state.values)
        overrides = self._collect_symbol_overrides()
        for members in split_rows_by_group(part_ids):
            current = overrides.get(int(self.instance[rows[members[0]]]), SymbolOverride())
            self.value_index[rows[members]] = len(entries)
            entries.append((replace(current, **values), len(members)))
        self.state = replace(self.state, values=tuple(entries))

    def _collect_symbol_overrides(self) -> dict[int, SymbolOverride]:
        """Return by symbol id the latest override whose strokes are mostly in that symbol, as after a merge."""
        rows = np.flatnonzero((self.value_index != UNKNOWN) & (self.instance != UNKNOWN))
        pairs, counts = np.unique(np.c_[self.value_index[rows], self.instance[rows]], axis=0, return_counts=True)
        return {
            symbol_id: self.state.values[index][0]
            for (index, symbol_id), count in zip(pairs.tolist(), counts.tolist(), strict=True)
            if 2 * count > self.state.values[index][1]
        }

    def _set_label(self, rows: Array, label: Array | int) -> None:
        self.label[rows] = label
        self.score[rows] = 1
        self.evidence[rows] = Evidence.PERSON


def _update_view(view: View, index: int, rule: ViewRule) -> View:
    """Return `view`, which has the index `index`, with the properties that `rule` sets."""
    values: dict[str, Any] = {
        "kind": rule.kind,
        "multiplier": rule.multiplier,
        "level": rule.level,
        "given_level": rule.level,
    }
    view = replace(view, is_corrected=True, **{name: value for name, value in values.items() if value})
    if rule.counted:
        return view.include(
            view.given_level or (f"{view.title} (view {index + 1})" if view.title else f"View {index + 1}")
        )
    return view.exclude("excluded by a correction")


def _match_views(box: Array, boxes: Array) -> list[int]:
    """Return the indices of the views in `boxes` that stand for the view that had `box`.

    That is the view with about the same box. If detection now cuts the view into parts, or draws its box more tightly
    or more widely, they are the views that lie in `box` or the view that it lies in.
    """
    overlaps = np.array([_compute_overlap(box, other) for other in boxes])
    if overlaps.max(initial=0) >= MIN_VIEW_OVERLAP:
        return [int(overlaps.argmax())]
    common_areas = compute_box_areas(intersect_boxes(box, boxes))
    is_nested = common_areas >= MIN_NESTED_FRACTION * np.minimum(compute_box_areas(boxes), compute_box_areas(box))
    is_nested &= (overlaps >= MIN_NESTED_OVERLAP) | (compute_box_areas(boxes) < compute_box_areas(box))
    return np.flatnonzero(is_nested).tolist() if overlaps[is_nested].sum() >= MIN_NESTED_OVERLAP else []


def _compute_overlap(left: Array, right: Array) -> float:
    """Return the intersection area of two boxes divided by the area of their common bounding box."""
    union_area = compute_box_areas(union_boxes(np.array([left, right])))
    return float(compute_box_areas(intersect_boxes(left, right)) / union_area) if union_area else 0
