"""`Takeoff`: the quantities that are measured on a labelled drawing."""

import copy
from dataclasses import dataclass, field
from functools import cached_property

from planspot.analysis.building.assembly import reconstruct_building
from planspot.analysis.building.checks import apply_findings
from planspot.analysis.building.heights import Heights
from planspot.analysis.building.overrides import apply_building_overrides
from planspot.analysis.building.records import Building, Room, Wall
from planspot.analysis.schedule.schedule import Schedule, build_schedule
from planspot.analysis.symbols.lettering import Line, join_fragments, split_lines
from planspot.analysis.symbols.measurement import measure_selection, measure_symbols
from planspot.analysis.symbols.records import Symbol, Table, build_symbol_table
from planspot.analysis.symbols.schedule_checks import ScheduleCheck, check_schedule
from planspot.analysis.symbols.schedules import ScheduleEntry, parse_schedules
from planspot.core import Diagnostic, DisplayUnits, Spotting
from planspot.scale import detect_display_units


@dataclass(frozen=True, eq=False)
class Takeoff:
    """The measurements of `spotting`, which already includes any corrections.

    Each part is a cached property that calls one function of its sub-package and passes it the parts that it depends
    on. A part is therefore computed on first use, and once for all output formats. Callers must not modify a part.
    """

    spotting: Spotting
    includes_building: bool = True  # False for ground truth, which must not contain estimated walls and rooms
    parent: "Takeoff | None" = None  # of the drawing that `spotting` is a selection from; supplies tags and sizes
    heights: Heights = field(default_factory=Heights)
    detected_building: Building | None = None  # that of the same labels without overrides, if it is already known

    @cached_property
    def building(self) -> Building:
        """The walls, openings, rooms and floors of the counted views, and the findings of checking labels on them."""
        if not self.includes_building:
            return Building()
        return apply_building_overrides(self.detected_building or reconstruct_building(self.spotting), self.spotting)

    @property
    def walls(self) -> list[Wall]:
        return self.building.walls

    @property
    def rooms(self) -> list[Room]:
        return self.building.rooms

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The diagnostics of the drawing, then those of the measurements, which a loaded result already has."""
        existing = self.spotting.drawing.diagnostics
        measured = (*self.building.diagnostics, *_report_demolished_symbols(self.spotting))
        return (*existing, *(entry for entry in measured if entry not in existing))

    @cached_property
    def symbols(self) -> list[Symbol]:
        """The symbols with their tags, sizes and types, counted or not, in order of class and id."""
        if self.parent:
            return measure_selection(self.spotting, self.parent.symbols)
        symbols = measure_symbols(
            self.spotting, self.building.openings, *self._lettering, self.spotting.overrides.symbols
        )
        return apply_findings(symbols, self.building.findings)

    @cached_property
    def schedule_checks(self) -> list[ScheduleCheck]:
        """The rows of the door and window schedules that the sheet prints, each with the symbols that have its tag."""
        return check_schedule(self._lettering[1], self.symbols, self.spotting.views)

    @cached_property
    def _lettering(self) -> tuple[list[Line], list[ScheduleEntry]]:
        """The lines of text outside printed schedules, and the rows of those schedules."""
        lines = join_fragments(split_lines(self.spotting.drawing.texts))
        entries, cells = parse_schedules(lines)
        return [line for line in lines if line not in cells], entries

    @cached_property
    def symbol_table(self) -> Table:
        """The rounded values of `symbols` as columns, which the JSON result, the schedule and the page share."""
        return build_symbol_table(self.symbols)

    @cached_property
    def display_units(self) -> DisplayUnits:
        """The units of all outputs that people read."""
        return detect_display_units(self.spotting.drawing)

    @cached_property
    def schedule(self) -> Schedule:
        """The numbered lines and the tables that the terminal, the page, the CSV file and the workbook show."""
        return build_schedule([self])

    def assume_heights(self, heights: Heights) -> "Takeoff":
        """Return a copy with other default heights. No part is computed again."""
        takeoff = copy.copy(self)
        vars(takeoff).update(heights=heights)
        return takeoff

    def attach_schedule(self, schedule: Schedule) -> "Takeoff":
        """Return a copy that shows `schedule`, such as this drawing's part of a project. No part is computed again."""
        takeoff = copy.copy(self)
        vars(takeoff).update(schedule=schedule, display_units=schedule.units)
        return takeoff


def symbol_types(spotting: Spotting) -> dict[int, str]:
    """Return the `type` of each symbol by id: its tag, or a mark such as "D1" for the most frequent door."""
    takeoff = getattr(spotting, "takeoff", None) or Takeoff(spotting)  # A `Result` caches its take-off.
    return dict(sorted((symbol.id, symbol.type) for symbol in takeoff.symbols))


def _report_demolished_symbols(spotting: Spotting) -> list[Diagnostic]:
    views = [segment.view for segment in spotting.segments if segment.status == "demolish"]
    symbol_count = sum(view is None or spotting.views[view].counted for view in views)
    template = "Symbols on demolition layers are not counted: {symbol_count}. To count a layer, name it in `layers`."
    return [Diagnostic("demolished_symbols", template, symbol_count=symbol_count)] if symbol_count else []
