"""The tables of a schedule: which columns and rows each has."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from statistics import mode
from typing import TYPE_CHECKING

from planspot.analysis.schedule.lines import group_by_size, group_items, make_natural_key
from planspot.analysis.schedule.records import Line, ScheduleLevel, SymbolItem, WallItem
from planspot.analysis.schedule.table import Cell, Column, Row, Table, order_columns
from planspot.core import Measure

if TYPE_CHECKING:
    from planspot.analysis.schedule.schedule import Schedule

FIXTURE_CLASSES = ("fixture", "appliance")
WALL_POSITIONS = ("exterior wall", "interior wall", "curtain wall")
SUBTOTAL = "all"
RARE_LENGTH_FRACTION, RARE_LENGTH_M = 0.03, 10  # A wall thickness is rare if its length is below both.
MAX_LISTED_NAMES = 4
NUMBER = Column("number", "No.", Measure.ID)
MULTIPLIER = Column("multiplier", "Floors", Measure.COUNT)
KIND, STATUS, LEVEL, FILE = (Column(key, key.capitalize()) for key in ("kind", "status", "level", "file"))
PAGE, VIEW = (Column(key, key.capitalize(), Measure.ID) for key in ("page", "view"))
OPTIONAL_KEYS = ("status", "page", "tag", "type", "height", "printed_area")  # omitted where no row has a value


def build_summary(schedule: "Schedule") -> Table:
    """Return the symbols by class and kind, the wall length by position, and the floor area, per level."""
    numbers = schedule.numbers_by_item
    rows = []
    for lines in group_items(schedule.lines, lambda line: (line.name, line.items[0].is_named)).values():
        items = [item for line in lines for item in line.items]
        by_kind = group_items(items, lambda item: (item.kind, item.status))
        name = format_name(items[0])
        number_range: Cell = lines[0].number if len(lines) == 1 else f"{lines[0].number}–{lines[-1].number}"
        children = []
        for kind, status in sorted(by_kind, key=lambda key: (make_natural_key(key[0]), key[1] or "")):
            members = by_kind[kind, status]
            cells: dict[str, Cell] = {"item": name, "kind": _format_kind(kind, len(by_kind) > 1), "status": status}
            if len(by_kind) == 1:
                cells["number"] = number_range
            elif lines[0].width_mm is None:  # The lines of one kind of door or window need not be consecutive.
                cells["number"] = numbers[members[0]]
            children.append(_count_symbols(schedule, cells, members))
        if len(children) > 1:
            cells = {"number": number_range, "item": name, "kind": SUBTOTAL}
            rows.append(_count_symbols(schedule, cells, items, len(children)))
        rows += children

    def sum_walls(kind: str, walls: Sequence[WallItem], child_count: int = 0) -> Row:
        lengths = ((wall.level, wall.length_m) for wall in walls)
        row = _sum_levels(schedule, {"item": "wall", "kind": kind}, lengths, Measure.LENGTH, child_count)
        return replace(row, walls=walls)

    by_position = _group_walls(schedule)
    if len(by_position) > 1:
        rows.append(sum_walls(SUBTOTAL, schedule.walls, len(by_position)))
    rows += [sum_walls(position.removesuffix(" wall"), walls) for position, walls in by_position.items()]
    if schedule.rooms:
        room_counts = ((room.level, 1) for room in schedule.rooms)
        rows.append(_sum_levels(schedule, {"item": "room"}, room_counts, Measure.COUNT))
        for kind, areas in (
            ("net", [(room.level, room.area_m2) for room in schedule.rooms]),
            ("gross", [(level, level.gross_area_m2) for level in schedule.levels if level.gross_area_m2]),
        ):
            rows.append(_sum_levels(schedule, {"item": "floor area", "kind": kind}, areas, Measure.AREA))
    columns = [NUMBER, Column("item", "Item"), KIND, STATUS, *_list_level_columns(schedule), Column("unit", "Unit")]
    return _make_table(schedule, "Summary", columns, rows)


def build_opening_schedule(schedule: "Schedule", class_name: str) -> Table:
    """Return a row per line of doors or windows."""
    rows = []
    for line in _select_lines(schedule, class_name):
        cells = _describe_line(line) | {"tag": line.tag, "width": line.width_mm, "height": line.height_mm}
        if len(schedule.drawings) == 1:  # Types are numbered per drawing.
            types = {item.type for item in line.items if item.type and item.type != item.tag}
            cells["type"] = _list_names(sorted(types, key=make_natural_key)) or None
        rows.append(_count_symbols(schedule, cells, line.items))
    sizes = [Column(key, key.capitalize(), Measure.SIZE) for key in ("width", "height")]
    columns = [NUMBER, Column("tag", "Tag"), Column("type", "Type"), KIND, STATUS, *sizes]
    return _make_table(schedule, f"{class_name.capitalize()}s", columns + _list_level_columns(schedule, True), rows)


def build_fixture_schedule(schedule: "Schedule") -> Table:
    """Return a row per kind of fixture and appliance, with its most frequent size."""
    rows = []
    for line in _select_lines(schedule, *FIXTURE_CLASSES):
        length, depth = mode((item.length_mm, item.depth_mm) for item in line.items)
        cells = _describe_line(line)
        cells |= {"item": line.name, "length": length, "depth": depth}
        rows.append(_count_symbols(schedule, cells, line.items))
    sizes = [Column(key, f"Typical {key}", Measure.SIZE) for key in ("length", "depth")]
    columns = [NUMBER, Column("item", "Item"), KIND, STATUS, *sizes, *_list_level_columns(schedule, True)]
    return _make_table(schedule, "Fixtures", columns, rows)


def build_wall_schedule(schedule: "Schedule") -> Table:
    """Return the centreline length by position and thickness: first gross, then less openings."""
    rows = []
    for basis, field in (("gross", "length_m"), ("less openings", "net_length_m")):
        for position, walls in _group_walls(schedule).items():
            groups = [(thickness, members, 0) for thickness, members in _group_by_thickness(walls).items()]
            if len(groups) > 1:
                groups.insert(0, (SUBTOTAL, walls, len(groups)))
            for thickness, members, child_count in groups:
                cells: dict[str, Cell] = {"item": position, "basis": basis, "thickness": thickness}
                lengths = ((wall.level, getattr(wall, field)) for wall in members)
                rows.append(replace(_sum_levels(schedule, cells, lengths, Measure.LENGTH, child_count), walls=members))
    columns = [Column("item", "Item"), Column("basis", "Length"), Column("thickness", "Thickness", Measure.SIZE)]
    return _make_table(schedule, "Walls", [*columns, *_list_level_columns(schedule), Column("unit", "Unit")], rows)


def build_room_schedule(schedule: "Schedule") -> Table:
    """Return a row per room."""
    rows = []
    for level, rooms in group_items(schedule.rooms, lambda room: room.level).items():
        for room in sorted(rooms, key=lambda room: (make_natural_key(room.number), make_natural_key(room.name))):
            cells: dict[str, Cell] = {"level": level.name, "id": room.id, "room": room.number, "name": room.name}
            cells |= {"area": room.area_m2, "printed_area": room.printed_area_m2, "perimeter": room.perimeter_m}
            cells |= {"net_perimeter": room.net_perimeter_m, "multiplier": level.multiplier}
            cells["total_net_perimeter"] = room.net_perimeter_m * level.multiplier
            cells["total"] = room.area_m2 * level.multiplier
            rows.append(Row(cells, level=level))
    columns = [
        LEVEL,
        Column("id", "Id", Measure.ID),
        Column("room", "Number"),
        Column("name", "Name"),
        Column("area", "Area", Measure.AREA, is_summed=True),
        Column("printed_area", "Printed area", Measure.AREA),
        Column("perimeter", "Perimeter", Measure.LENGTH, is_summed=True),
        Column("net_perimeter", "Perimeter less doors", Measure.LENGTH, is_summed=True),
        MULTIPLIER,
        Column("total_net_perimeter", "Total less doors", Measure.LENGTH, factor_key="net_perimeter", is_summed=True),
        Column("total", "Total area", Measure.AREA, factor_key="area", is_summed=True),
    ]
    return _make_table(schedule, "Rooms", columns, rows)


def build_level_table(schedule: "Schedule") -> Table:
    """Return a row per level. In a workbook, these are the multipliers that all other sheets use."""
    rows = [
        Row(_locate_level(level) | {"number": number, "scale": level.scale}, level=level)
        for number, level in enumerate(schedule.levels, 1)
    ]
    columns = [NUMBER, LEVEL, MULTIPLIER, FILE, PAGE, VIEW, Column("scale", "Scale")]
    return _make_table(schedule, "Levels", columns, rows, has_sizes=False)


def build_symbol_list(schedule: "Schedule") -> Table:
    """Return a row per symbol, in the order of the lines."""
    rows = []
    for line in schedule.lines:
        for item in line.items:
            cells = _locate_level(item.level)
            cells |= {"number": line.number, "item": format_name(item), "id": item.id}
            cells |= {"kind": _format_kind(item.kind), "status": item.status, "tag": item.tag, "type": item.type}
            cells |= {"width": item.width_mm, "height": item.height_mm, "length": item.length_mm}
            cells |= {"depth": item.depth_mm, "score": item.score, "layer": item.layer, "entity": item.entity}
            rows.append(Row(cells, level=item.level, symbols=(item,)))
    columns = [
        *(NUMBER, Column("item", "Item"), KIND, STATUS, Column("tag", "Tag"), Column("type", "Type")),
        *(Column(key, key.capitalize(), Measure.SIZE) for key in ("width", "height", "length", "depth")),
        *(LEVEL, MULTIPLIER, FILE, PAGE, Column("id", "Id", Measure.ID), Column("score", "Score", Measure.SCORE)),
        *(Column("layer", "Layer"), Column("entity", "Entity")),
    ]
    return _make_table(schedule, "Symbols", columns, rows)


def build_check_list(schedule: "Schedule") -> Table:
    """Return a row per check, the gravest first."""
    items: dict[tuple[int | None, int | None], SymbolItem] = {
        (item.level.drawing.index, item.id): item for item in schedule.numbers_by_item if not item.is_named
    }
    rows = []
    for check in schedule.checks:
        cells: dict[str, Cell] = {"topic": check.topic, "message": check.message, "file": check.file}
        cells |= {"page": check.page, "view": None if check.view is None else check.view + 1, "id": check.symbol}
        key = check.drawing_index, check.symbol
        rows.append(Row(cells, symbols=(items[key],) if key in items else ()))
    columns = [Column("topic", "Topic"), Column("message", "What to check"), FILE, PAGE, VIEW]
    return _make_table(schedule, "To check", [*columns, Column("id", "Symbol id", Measure.ID)], rows, has_sizes=False)


# In the order of the workbook's sheets.
TABLE_BUILDERS: dict[str, Callable[["Schedule"], Table]] = {
    "summary": build_summary,
    "doors": partial(build_opening_schedule, class_name="door"),
    "windows": partial(build_opening_schedule, class_name="window"),
    "fixtures": build_fixture_schedule,
    "rooms": build_room_schedule,
    "walls": build_wall_schedule,
    "levels": build_level_table,
    "symbols": build_symbol_list,
    "checks": build_check_list,
}


def format_name(item: SymbolItem) -> str:
    """Return the item's class in words, or the name of its count as it was given."""
    return item.name if item.is_named else item.name.replace("_", " ")


def _format_kind(kind: str | None, has_siblings: bool = False) -> str | None:
    return kind.replace("_", " ") if kind else "other" if has_siblings else None


def _list_names(names: Sequence[str]) -> str:
    remainder = f" and {len(names) - MAX_LISTED_NAMES} more" if len(names) > MAX_LISTED_NAMES else ""
    return ", ".join(names[:MAX_LISTED_NAMES]) + remainder


def _select_lines(schedule: "Schedule", *class_names: str) -> list[Line]:
    return [line for line in schedule.lines if line.name in class_names and not line.items[0].is_named]


def _group_walls(schedule: "Schedule") -> dict[str, list[WallItem]]:
    groups = group_items(schedule.walls, lambda wall: wall.position)
    return {position: groups[position] for position in WALL_POSITIONS if position in groups}


def _group_by_thickness(walls: list[WallItem]) -> dict[Cell, list[WallItem]]:
    """Group `walls` in order of thickness. Rare thicknesses, mostly of piers and ducts, share the group "other"."""
    groups = dict(sorted(group_by_size(walls, lambda wall: wall.thickness_mm).items()))
    min_length_m = min(RARE_LENGTH_FRACTION * sum(wall.length_m for wall in walls), RARE_LENGTH_M)
    rare = [size for size, members in groups.items() if sum(wall.length_m for wall in members) < min_length_m]
    others = [wall for size in rare for wall in groups.pop(size)] if len(rare) > 1 else []
    named: dict[Cell, list[WallItem]] = {size or "single line": members for size, members in groups.items()}
    return named | ({"other": others} if others else {})


def _describe_line(line: Line) -> dict[str, Cell]:
    return {"number": line.number, "kind": _format_kind(line.kind), "status": line.status}


def _locate_level(level: ScheduleLevel) -> dict[str, Cell]:
    view = None if level.view is None else level.view + 1
    cells: dict[str, Cell] = {"level": level.name, "multiplier": level.multiplier, "file": level.drawing.name}
    return cells | {"page": level.page, "view": view}


def _list_level_columns(schedule: "Schedule", is_summed: bool = False) -> list[Column]:
    """Return a column per level, and that of the total."""
    columns = (
        Column(f"level_{index}", level.name, level=level, is_summed=is_summed)
        for index, level in enumerate(schedule.levels)
    )
    return [*columns, Column("total", "Total", is_summed=is_summed)]


def _count_symbols(
    schedule: "Schedule", cells: dict[str, Cell], items: Sequence[SymbolItem], child_count: int = 0
) -> Row:
    return _sum_levels(schedule, cells, ((item.level, 1) for item in items), Measure.COUNT, child_count, items)


def _sum_levels(
    schedule: "Schedule",
    cells: dict[str, Cell],
    quantities: Iterable[tuple[ScheduleLevel, float]],
    measure: Measure,
    child_count: int = 0,
    symbols: Sequence[SymbolItem] = (),
) -> Row:
    """Return a row of `cells`, the sum of `quantities` per level, their total over all floors, and their unit."""
    sums = defaultdict[ScheduleLevel, float](int)
    for level, quantity in quantities:
        sums[level] += quantity
    cells = cells | {f"level_{index}": sums[level] for index, level in enumerate(schedule.levels) if level in sums}
    cells["total"] = sum(quantity * level.multiplier for level, quantity in sums.items())
    cells["unit"] = schedule.units.get_pricing_unit(measure)
    return Row(cells, measure, child_count=child_count, symbols=symbols)


def _make_table(
    schedule: "Schedule", title: str, columns: list[Column], rows: list[Row], has_sizes: bool = True
) -> Table:
    columns = [
        column
        for column in columns
        if column.key not in OPTIONAL_KEYS or any(row.cells.get(column.key) is not None for row in rows)
    ]
    notes = []
    if schedule.missing_files:
        notes.append(f"Incomplete: the totals omit {_list_names(schedule.missing_files)}.")
    guessed = dict.fromkeys(level.drawing.name for level in schedule.levels if level.is_scale_guessed)
    if guessed and has_sizes:
        notes.append(f"The scale is guessed, so check sizes, lengths and areas: {_list_names(list(guessed))}.")
    return Table(title, order_columns(columns), rows, schedule.units, notes)
