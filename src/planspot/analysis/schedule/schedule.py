"""`Schedule`: the quantities of one or more drawings, taken as one building."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import mode
from typing import TYPE_CHECKING

from planspot.analysis.schedule.checks import MISSING_FILE, TOPICS, collect_checks, compare_printed_schedules
from planspot.analysis.schedule.items import (
    collect_levels,
    collect_rooms,
    collect_symbols,
    collect_walls,
    describe_drawing,
)
from planspot.analysis.schedule.layouts import TABLE_BUILDERS
from planspot.analysis.schedule.lines import build_lines
from planspot.analysis.schedule.records import (
    Check,
    Line,
    RoomItem,
    ScheduleDrawing,
    ScheduleLevel,
    SymbolItem,
    WallItem,
)
from planspot.analysis.schedule.table import Table
from planspot.core import DisplayUnits, PlanspotError

if TYPE_CHECKING:
    from planspot.analysis.takeoff import Takeoff


@dataclass(frozen=True, eq=False, repr=False)
class Schedule:
    """What is counted and measured, by level. `build_schedule` creates it, and `build_table` lays it out."""

    title: str
    units: DisplayUnits
    drawings: Sequence[ScheduleDrawing]
    levels: Sequence[ScheduleLevel]
    lines: Sequence[Line]
    rooms: Sequence[RoomItem]
    walls: Sequence[WallItem]
    checks: Sequence[Check]

    def __repr__(self) -> str:
        return f"<Schedule {self.title}: {len(self.levels)} levels, {len(self.lines)} lines>"

    @cached_property
    def numbers_by_item(self) -> dict[SymbolItem, int]:
        """The schedule number of every symbol."""
        return {item: line.number for line in self.lines for item in line.items}

    @cached_property
    def missing_files(self) -> list[str]:
        """The names of the files that could not be read."""
        return [check.file for check in self.checks if check.topic == MISSING_FILE]

    def get_lines_by_symbol(self, drawing_index: int | None = None) -> dict[int, Line]:
        """Return the line of each symbol of one drawing, by symbol id. The default is the first of `drawings`."""
        index = self.drawings[0].index if drawing_index is None else drawing_index
        return {
            item.id: line
            for line in self.lines
            for item in line.items
            if item.level.drawing.index == index and not item.is_named
        }

    def build_table(self, name: str) -> Table:
        """Return one table.

        Args:
            name: "summary", "doors", "windows", "fixtures", "rooms", "walls", "levels", "symbols" or "checks".

        Raises:
            PlanspotError: `name` is none of these.
        """
        if name not in TABLE_BUILDERS:
            raise PlanspotError(f"{name!r} is not a table; the tables are {', '.join(TABLE_BUILDERS)}")
        return TABLE_BUILDERS[name](self)

    def build_tables(self) -> dict[str, Table]:
        """Return all tables by name, in the order of the workbook's sheets."""
        return {name: self.build_table(name) for name in TABLE_BUILDERS}

    def select_drawing(self, drawing_index: int) -> "Schedule":
        """Return the part that belongs to one drawing. Its lines keep their numbers."""
        drawing = next(entry for entry in self.drawings if entry.index == drawing_index)
        lines = (
            replace(line, items=tuple(item for item in line.items if item.level.drawing is drawing))
            for line in self.lines
        )
        return Schedule(
            title=drawing.name,
            units=self.units,
            drawings=[drawing],
            levels=[level for level in self.levels if level.drawing is drawing],
            lines=[line for line in lines if line.items],
            rooms=[room for room in self.rooms if room.level.drawing is drawing],
            walls=[wall for wall in self.walls if wall.level.drawing is drawing],
            checks=[check for check in self.checks if check.drawing_index == drawing_index],
        )

    def add_count(self, name: str, copies: Mapping[int, "Takeoff"]) -> "Schedule":
        """Return a schedule that counts the results of a search by example in the line `name`.

        Args:
            name: The line's name, such as "socket". An earlier count of this name gains the copies that it lacks.
            copies: The search result of each drawing, by drawing index. Only copies in counted views are added.

        Raises:
            PlanspotError: `name` is blank, or a key of `copies` is not the index of a drawing.
        """
        if not name.strip():
            raise PlanspotError(f"`name` must not be blank, got {name!r}")
        indices = [drawing.index for drawing in self.drawings]
        if unknown := [index for index in copies if index not in indices]:
            raise PlanspotError(f"the keys of `copies` must be drawing indices up to {max(indices)}, got {unknown}")
        previous = next((line for line in self.lines if line.name == name and line.items[0].is_named), None)
        items = list(previous.items) if previous else []
        existing_keys = {(item.level, item.entity) for item in items}
        for drawing_index, takeoff in copies.items():
            levels = {level.view: level for level in self.levels if level.drawing.index == drawing_index}
            items += [
                replace(item, name=name, kind=None, status=None, type=None, is_named=True)
                for item in collect_symbols(takeoff, levels)
                if item.status != "demolish" and (item.level, item.entity) not in existing_keys
            ]
        number = previous.number if previous else max((line.number for line in self.lines), default=0) + 1
        lines = [*(line for line in self.lines if line is not previous), *build_lines(items, (), number)]
        return replace(self, lines=sorted(lines, key=lambda line: line.number))


def build_schedule(
    takeoffs: Sequence["Takeoff"],
    *,
    title: str | None = None,
    names: Sequence[str] | None = None,
    units: DisplayUnits | None = None,
    failures: Mapping[str, str] | None = None,
) -> Schedule:
    """Combine `takeoffs`, whose views `resolve_views` has already compared with each other.

    Args:
        takeoffs: At least one take-off.
        title: The name of the building; that of the first drawing by default.
        names: A distinct name per drawing; the file names by default.
        units: The display units; those of most of the drawings by default.
        failures: The reason, by file name, for each file that could not be read.
    """
    names = names or [takeoff.spotting.drawing.name for takeoff in takeoffs]
    units = units or mode(takeoff.display_units for takeoff in takeoffs)
    checks = [Check(MISSING_FILE, reason, name) for name, reason in (failures or {}).items()]
    drawings = []
    levels: list[ScheduleLevel] = []
    symbols: list[SymbolItem] = []
    rooms: list[RoomItem] = []
    walls: list[WallItem] = []
    for index, (takeoff, name) in enumerate(zip(takeoffs, names, strict=True)):
        drawings.append(describe_drawing(takeoff, index, name))
        levels_by_view = collect_levels(takeoff, drawings[-1])
        levels += levels_by_view.values()
        symbols += collect_symbols(takeoff, levels_by_view)
        rooms += collect_rooms(takeoff, levels_by_view)
        walls += collect_walls(takeoff, levels_by_view)
        checks += collect_checks(takeoff, drawings[-1], units)
    checks += compare_printed_schedules(takeoffs, drawings, units)
    checks.sort(key=lambda check: TOPICS.index(check.topic))
    lines = build_lines(symbols, takeoffs[0].spotting.taxonomy.names)
    return Schedule(title or names[0], units, drawings, levels, lines, rooms, walls, checks)
