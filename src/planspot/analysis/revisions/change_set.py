"""`ChangeSet`: the result of a comparison, and its tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from planspot.analysis.revisions.alignment import Alignment, align_revisions
from planspot.analysis.revisions.coverage import measure_coverage
from planspot.analysis.revisions.quantities import compare_quantities
from planspot.analysis.revisions.records import Change, Occurrence, QuantityChange
from planspot.analysis.revisions.revision import MIN_COVERAGE, Revision, compute_tolerance, overlay_revisions
from planspot.analysis.revisions.symbol_changes import MIN_EDITED_FRACTION, find_symbol_changes
from planspot.analysis.schedule.table import Cell, Column, Row, Table
from planspot.analysis.takeoff import Takeoff
from planspot.core import Array, Diagnostic, DisplayUnits, Measure
from planspot.core.geometry.boxes import pad_boxes


@dataclass(frozen=True, eq=False, repr=False)
class ChangeSet:
    """The differences between two revisions."""

    old: Revision
    new: Revision
    alignment: Alignment
    tolerance_mm: float
    changes: list[Change]
    diagnostics: Sequence[Diagnostic] = ()

    @property
    def warnings(self) -> list[str]:
        """`diagnostics` and the diagnostics of reading each revision, as sentences."""
        drawings = self.old.drawing, self.new.drawing
        inherited = (f"{drawing.name}: {warning}" for drawing in drawings for warning in drawing.warnings)
        return [*(diagnostic.format_message() for diagnostic in self.diagnostics), *inherited]

    @cached_property
    def quantities(self) -> list[QuantityChange]:
        return compare_quantities(self.old, self.new, self.changes)

    @property
    def units(self) -> DisplayUnits:
        return self.new.takeoff.display_units

    def measure_other_strokes(self) -> tuple[float, float]:
        """Return the metres of line work in counted views that only the old, and only the new revision has.

        The symbols of `changes` are excluded, which leaves walls, notation and symbols that neither revision labels.
        """
        lengths = []
        for side, revision in (("old", self.old), ("new", self.new)):
            spotting = revision.takeoff.spotting
            residual = revision.residual * np.array([view.counted for view in spotting.views] + [True])[spotting.view]
            for occurrence in filter(None, (getattr(change, side) for change in self.changes)):
                residual[occurrence.rows] = 0
            lengths.append(float(residual.sum()) / 1000)
        return lengths[0], lengths[1]

    def find_new_rows(self, old_rows: Array, *, is_symbol: bool) -> Array:
        """Return the strokes of the new revision that `old_rows` have become.

        With `is_symbol`, the rows are followed if they have moved, and give no strokes if they were otherwise edited.
        """
        old, new = self.old, self.new
        if is_symbol and old.residual[old_rows].sum() > MIN_EDITED_FRACTION * old.compute_length(old_rows):
            for change in self.changes:
                if change.status == "moved" and change.old and change.new:
                    shared_count = np.isin(old_rows, change.old.rows).sum()
                    if 2 * shared_count > max(len(old_rows), len(change.old.rows)):
                        return change.new.rows
            return old_rows[:0]
        if not len(old_rows):
            return old_rows
        rows = np.sort(new.index.query_intersecting(pad_boxes(old.compute_box(old_rows), self.tolerance_mm)))
        coverage = measure_coverage(new.drawing.strokes[rows], old.drawing.strokes[old_rows], self.tolerance_mm)
        rows = rows[coverage >= MIN_COVERAGE]
        # Of coincident strokes, such as a jamb and the end of its wall, the layer tells which is meant.
        layers = {old.drawing.layers[layer] for layer in np.unique(old.drawing.layer[old_rows])}
        is_same_layer = np.array([name in layers for name in new.drawing.layers])[new.drawing.layer[rows]]
        return rows[is_same_layer] if layers <= set(new.drawing.layers) and is_same_layer.any() else rows

    def format_changed_quantities(self) -> list[tuple[str, str, str, str]]:
        """Return the name, the old value, the new value and the signed change of each total that differs."""
        rows = []
        for entry in self.quantities:
            if entry.change:
                values = entry.before, entry.after, entry.change
                before, after, change = (self.units.format_quantity(value, entry.measure) for value in values)
                name = ": ".join(filter(None, (entry.item, entry.kind))).replace("_", " ")
                rows.append((name, before, after, "+" * (entry.change > 0) + change))
        return rows

    def describe_change(self, change: Change) -> str:
        """Return the symbol in words, with its distance if it has moved and its earlier form if it has changed."""
        text = self._describe_occurrence(change.latest, change.status == "changed")
        if change.status == "changed" and change.old:
            return f"{self._describe_occurrence(change.old, True)} to {text}"
        return f"{text}, by {self.units.format_size(change.distance_mm)}" if change.status == "moved" else text

    def build_change_table(self) -> Table:
        """Return a row per change, numbered as on the overlay page."""
        rows = []
        for number, change in enumerate(self.changes, 1):
            views = (self.new if change.new else self.old).takeoff.spotting.views
            cells: dict[str, Cell] = {"number": number, "status": change.status, "item": change.name.replace("_", " ")}
            cells["level"] = None if change.latest.view is None else views[change.latest.view].level
            cells["distance"] = change.distance_mm if change.status == "moved" else None
            for key, occurrence in (("old", change.old), ("new", change.new)):
                if occurrence:
                    cells[key] = self._describe_occurrence(occurrence, change.status == "changed")
                    cells[f"{key}_id"] = occurrence.symbol.id if occurrence.is_labelled else None
            rows.append(Row(cells))
        columns = [
            Column("number", "No.", Measure.ID),
            *(Column(key, key.capitalize()) for key in ("status", "item", "level", "old", "new")),
            Column("distance", "Moved by", Measure.SIZE),
            *(Column(f"{key}_id", f"{key.capitalize()} id", Measure.ID) for key in ("old", "new")),
        ]
        return Table("Changes", columns, rows, self.units)

    def build_quantity_table(self) -> Table:
        """Return a row per total. The change is the column "total", so that a workbook prices it."""
        rows = []
        items_with_kinds = {entry.item for entry in self.quantities if entry.kind}
        for entry in self.quantities:
            kind = entry.kind.replace("_", " ") if entry.kind else "other" if entry.item in items_with_kinds else None
            cells: dict[str, Cell] = {
                "item": entry.item.replace("_", " "),
                "kind": kind,
            }
            cells |= {"before": entry.before, "after": entry.after, "measured": entry.measured, "total": entry.change}
            rows.append(Row(cells | {"unit": self.units.get_pricing_unit(entry.measure)}, entry.measure))
        headings = {"item": "Item", "kind": "Kind", "before": "Old", "after": "New", "measured": "New, taken off alone"}
        columns = [Column(key, heading) for key, heading in (headings | {"total": "Change", "unit": "Unit"}).items()]
        return Table("Quantity changes", columns, rows, self.units)

    def _describe_occurrence(self, occurrence: Occurrence, is_changed: bool) -> str:
        symbol = occurrence.symbol
        name = (symbol.kind or symbol.name).replace("_", " ")
        if is_changed and not occurrence.is_labelled:  # The sizes are those of the other revision.
            return name
        sizes = (symbol.width_mm, symbol.height_mm) if symbol.width_mm else (symbol.length_mm, symbol.depth_mm)
        tag = symbol.tag if occurrence.is_labelled else None
        return ", ".join(filter(None, (name, tag, self.units.format_size(*sizes))))


def compare_revisions(old: Takeoff, new: Takeoff, alignment: Alignment | None = None) -> ChangeSet:
    """Compare two take-offs. Without `alignment`, raises PlanspotError if they are unrelated."""
    alignment = alignment or align_revisions(old.spotting, new.spotting)
    tolerance_mm = compute_tolerance(old.spotting.drawing, new.spotting.drawing)
    old_revision, new_revision = overlay_revisions(old, new, alignment, tolerance_mm)
    changes = find_symbol_changes(old_revision, new_revision, tolerance_mm)
    return ChangeSet(old_revision, new_revision, alignment, tolerance_mm, changes)
