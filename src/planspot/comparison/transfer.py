"""Transfer of the stored corrections of one revision to the next."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from planspot import analysis
from planspot.core import UNKNOWN, Array, PlanspotError, transform_points
from planspot.core.geometry.boxes import compute_box_areas, intersect_boxes, transform_box
from planspot.core.pages import map_from_file, map_to_file
from planspot.corrections import Anchor, Corrector, Edit, Journal, find_view, get_corrections_path

MIN_VIEW_OVERLAP = 0.5


@dataclass(frozen=True)
class CarriedCorrections:
    """The summaries of the corrections that were stored for the new revision, and of those that do not fit it."""

    carried: list[str]
    skipped: list[str]


def carry_corrections(change_set: analysis.ChangeSet) -> CarriedCorrections:
    """Append each correction of the old revision, mapped onto the new one, to the new revision's journal."""
    old_source, new_source = change_set.old.drawing.source, change_set.new.drawing.source
    if not old_source or not new_source:
        raise PlanspotError("corrections can only be carried over between drawings that were read from files")
    journal = Journal(get_corrections_path(new_source))
    if journal.done:
        raise PlanspotError(f"{new_source}: it already has corrections, which the carried ones would override")
    mapper = _EditMapper(change_set)
    edits = [(edit, mapper.map_edit(edit)) for edit in Journal(get_corrections_path(old_source)).active_edits]
    for _, mapped in edits:
        if mapped:
            journal.append_edit(mapped)
    return CarriedCorrections(
        [edit.summary for edit, mapped in edits if mapped], [edit.summary for edit, mapped in edits if not mapped]
    )


class _EditMapper:
    def __init__(self, change_set: analysis.ChangeSet) -> None:
        self.change_set = change_set
        self.old = change_set.old.takeoff.spotting
        self.new = change_set.new.takeoff.spotting
        self.old_corrector = Corrector(self.old)
        self.new_corrector = Corrector(self.new)

    def map_edit(self, edit: Edit) -> Edit | None:
        """Return `edit` for the new revision, or None. Scales, dismissed flags and "finished" belong to one file."""
        mapped = Edit(edit.summary, new_class=edit.new_class, values=edit.values)
        if edit.layer:
            layers = {name.casefold() for name in self.new.drawing.layers}
            return replace(mapped, layer=edit.layer) if edit.layer.layer.casefold() in layers else None
        if edit.view:
            return replace(mapped, view=rule) if (rule := self._map_view_rule(edit.view)) else None
        if edit.parts:
            parts = self._map_parts(edit)
            stored = self.new_corrector.make_stroke_edit(edit.summary, parts)
            return replace(mapped, parts=stored.parts, marks=stored.marks) if parts else None
        if edit.placed:
            return replace(mapped, placed=placed) if (placed := self._map_anchored(edit.placed)) else None
        if edit.room:
            return replace(mapped, room=room) if (room := self._map_anchored(edit.room)) else None
        walls = tuple(filter(None, map(self._map_anchored, edit.walls)))
        return replace(mapped, walls=walls) if walls else None

    def _map_parts(self, edit: Edit) -> list[tuple[str, bool, Array]]:
        ids = [stroke_id for part in edit.parts for stroke_id in part.ids]
        indices, rows = self.old_corrector.index.find_strokes(ids, edit.marks)
        part_index = np.repeat(np.arange(len(edit.parts)), [len(part.ids) for part in edit.parts])[indices]
        parts = (
            (part.name, part.whole, self.change_set.find_new_rows(rows[part_index == index], is_symbol=part.whole))
            for index, part in enumerate(edit.parts)
        )
        return [part for part in parts if len(part[2])]

    def _map_view_rule(self, rule: Any) -> Any:
        if not self.old.views or not self.new.views:
            return None
        box = map_from_file(self.old.drawing, np.array([rule.box]) * self.old.drawing.scale.mm_per_unit)[0]
        box = np.array(transform_box(box, self.change_set.alignment.get_matrix(find_view(self.old.views, tuple(box)))))
        boxes = np.array([view.bbox_mm for view in self.new.views])
        shared_areas = compute_box_areas(intersect_boxes(boxes, box))
        overlaps = shared_areas / np.maximum(compute_box_areas(boxes) + compute_box_areas(box) - shared_areas, 1)
        index = int(overlaps.argmax())
        if overlaps[index] < MIN_VIEW_OVERLAP:
            return None
        in_file = map_to_file(self.new.drawing, boxes[[index]])[0] / self.new.drawing.scale.mm_per_unit
        return replace(rule, box=tuple(in_file.tolist()), page=self.new_corrector.get_view_page(index))

    def _map_anchored(self, record: Any) -> Any:
        """Return a placed symbol or a rule of rooms or walls with its anchor mapped, or None."""
        points = record.anchor.locate_points(self.old.drawing)
        if points is None:
            return None
        view = find_view(self.old.views, (*points.min(0), *points.max(0)))
        if view != UNKNOWN and view in self.change_set.alignment.unmatched_views:
            return None
        points = transform_points(points, self.change_set.alignment.get_matrix(view))
        return replace(record, anchor=Anchor.from_points(self.new.drawing, points))
