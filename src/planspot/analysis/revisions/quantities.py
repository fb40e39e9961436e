"""The change in each total. Only what lies at residual strokes contributes, as for symbols."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from planspot.analysis.revisions.records import Change, QuantityChange
from planspot.analysis.revisions.revision import Revision
from planspot.analysis.schedule.lines import make_natural_key
from planspot.analysis.symbols.records import Symbol
from planspot.core import BACKGROUND, Array, Measure, transform_points
from planspot.core.arrays import compute_ragged_indices
from planspot.core.geometry.boxes import compute_box_areas, intersect_boxes, transform_box

MIN_WALL_RESIDUAL_MM = 100
WALL_ZONE_MM = 350  # from a face of a wall to beyond its centreline
SAME_WALL_DISTANCE_MM = 30
ROOM_MARGIN_MM = 100
MIN_ROOM_OVERLAP = 0.5  # of the smaller room, for two rooms to be versions of one space
MIN_VIEW_OVERLAP = 0.5
DECIMALS = {Measure.COUNT: 0, Measure.LENGTH: 2, Measure.AREA: 1}  # A smaller change is measurement error.


class _Key(NamedTuple):
    item: str
    kind: str | None
    measure: Measure


class _Amount(NamedTuple):
    key: _Key
    view: int | None
    value: float


NET_WALL = _Key("wall", "all, less openings", Measure.LENGTH)
ROOM_COUNT = _Key("room", None, Measure.COUNT)
NET_AREA, GROSS_AREA = (_Key("floor area", kind, Measure.AREA) for kind in ("net", "gross"))


def compare_quantities(old: Revision, new: Revision, changes: Sequence[Change]) -> list[QuantityChange]:
    """Return every total of either revision, with its change."""
    old_floors, new_floors = _get_multipliers(old), _get_multipliers(new)
    carried_floors = _carry_multipliers(old, new)
    lost, gained = (list(_list_symbol_amounts(changes, side)) for side in ("old", "new"))
    zone = _find_changed_walls(old, new)
    lost += _list_building_amounts(old, new, zone, [change.old for change in changes if change.status != "moved"])
    gained += _list_building_amounts(new, old, zone, [change.new for change in changes if change.status != "moved"])

    totals = list(_list_totals(old))
    # A removed symbol that only its shape revealed is missing from the old take-off.
    totals += [
        _Amount(_get_key(change.old.symbol), change.old.view, 1)
        for change in changes
        if change.old and not change.old.is_labelled and change.status != "moved" and change.name != BACKGROUND
    ]
    before, measured = _sum_amounts(totals, old_floors), _sum_amounts(list(_list_totals(new)), new_floors)
    after = _sum_amounts(totals, carried_floors)
    after.update(_sum_amounts(gained, new_floors))
    after.subtract(_sum_amounts(lost, carried_floors))
    ranks = {name: rank for rank, name in enumerate(new.takeoff.spotting.taxonomy.names) if name != "wall"}
    ranks |= {name: len(ranks) + 1000 + rank for rank, name in enumerate(("wall", "room", "floor area"))}
    keys = sorted(
        {*after, *measured}, key=lambda key: (ranks.get(key.item, len(ranks)), key.item, make_natural_key(key.kind))
    )
    return [
        QuantityChange(*key, before[key], round(after[key] - before[key], DECIMALS[key.measure]) + 0, measured[key])
        for key in keys
    ]


def _sum_amounts(amounts: list[_Amount], multipliers: dict[int | None, int]) -> Counter[_Key]:
    sums: Any = Counter()
    for key, view, value in amounts:
        if multipliers[view]:
            sums[key] += value * multipliers[view]
    return sums


def _get_multipliers(revision: Revision) -> dict[int | None, int]:
    views = revision.takeoff.spotting.views
    return {None: 1, **{index: view.multiplier * view.counted for index, view in enumerate(views)}}


def _carry_multipliers(old: Revision, new: Revision) -> dict[int | None, int]:
    """Return for each old view the number of floors that it stands for in the new revision."""
    multipliers = _get_multipliers(old)
    for index, view in enumerate(old.takeoff.spotting.views):
        box = np.array(transform_box(view.bbox_mm, old.matrices[index]))
        for other in new.takeoff.spotting.views:
            is_stated = view.counted and other.counted and (other.title or other.is_corrected)
            shared_area = compute_box_areas(intersect_boxes(box, np.array(other.bbox_mm)))
            if is_stated and shared_area > MIN_VIEW_OVERLAP * compute_box_areas(box):
                multipliers[index] = other.multiplier
    return multipliers


def _get_key(symbol: Symbol) -> _Key:
    return _Key(symbol.name, symbol.kind, Measure.COUNT)


def _list_totals(revision: Revision) -> Iterator[_Amount]:
    takeoff = revision.takeoff
    yield from (_Amount(_get_key(symbol), symbol.view, 1) for symbol in takeoff.symbols if symbol.counted)
    for wall in takeoff.schedule.walls:
        yield _Amount(_get_wall_key(wall.position), wall.level.view, wall.length_m)
        yield _Amount(NET_WALL, wall.level.view, wall.net_length_m)
    for room in takeoff.rooms:
        yield from (_Amount(ROOM_COUNT, room.view, 1), _Amount(NET_AREA, room.view, room.area_m2))
    yield from (_Amount(GROSS_AREA, floor.view, floor.gross_area_m2) for floor in takeoff.building.floors)


def _get_wall_key(position: str) -> _Key:
    return _Key("wall", position.removesuffix(" wall"), Measure.LENGTH)


def _list_symbol_amounts(changes: Sequence[Change], side: str) -> Iterator[_Amount]:
    for change in changes:
        if change.status != "moved" and change.name != BACKGROUND and (occurrence := getattr(change, side)):
            yield _Amount(_get_key(occurrence.symbol), occurrence.view, 1)


def _map_records(revision: Revision, records: Sequence[Any], field: str) -> Array:
    """Return the geometry `field` of each record in the new revision's coordinates."""

    def map_record(record: Any) -> Any:
        matrix = revision.matrices[-1 if record.view is None else record.view]
        return shapely.transform(getattr(record, field), lambda points: transform_points(points, matrix))

    return np.array([map_record(record) for record in records], object)


def _find_changed_walls(old: Revision, new: Revision) -> Array:
    """Return the residual wall strokes as lines, except those within a wall of the other revision, such as jambs."""
    lines = []
    for revision, other in ((old, new), (new, old)):
        mask = revision.get_class_mask("wall", "curtain_wall") & (revision.residual >= MIN_WALL_RESIDUAL_MM)
        if mask.any():
            flat = revision.drawing.strokes[mask].flattened()
            own = shapely.linestrings(flat.points, indices=compute_ragged_indices(flat.counts)[0])
            bodies = shapely.buffer(_map_records(other, other.takeoff.walls, "polygon"), SAME_WALL_DISTANCE_MM / 2)
            outside = shapely.get_parts(_subtract_nearby(own, bodies))
            lines += [line for line in outside if line.length >= MIN_WALL_RESIDUAL_MM]
    return np.array(lines, object)


def _subtract_nearby(geometries: Array, obstacles: Array) -> Array:
    tree = shapely.STRtree(obstacles)
    remainders = [entry.difference(shapely.union_all(obstacles[tree.query(entry)])) for entry in geometries]
    return np.array(remainders, object)


def _list_building_amounts(
    revision: Revision, other: Revision, changed_lines: Array, occurrences: Sequence[Any]
) -> Iterator[_Amount]:
    """Yield the walls, rooms and floor area of `revision` that `other` does not have in the same form."""
    building = revision.takeoff.building
    symbol_ids = {occurrence.symbol.id for occurrence in occurrences if occurrence and occurrence.is_labelled}
    for opening in building.openings:
        if opening.symbol in symbol_ids and opening.wall is not None:
            yield _Amount(NET_WALL, opening.view, -opening.width_mm / 1000)
    if not len(changed_lines):
        return
    zone = shapely.union_all(shapely.buffer(changed_lines, WALL_ZONE_MM, cap_style="square"))
    other_lines = shapely.buffer(
        _map_records(other, other.takeoff.walls, "centreline"), SAME_WALL_DISTANCE_MM, cap_style="flat"
    )
    own_lines = shapely.intersection(_map_records(revision, building.walls, "centreline"), zone)
    positions = {wall.id: wall.position for wall in revision.takeoff.schedule.walls}
    for wall, line in zip(building.walls, _subtract_nearby(own_lines, other_lines), strict=True):
        for key in (_get_wall_key(positions[wall.id]), NET_WALL):
            yield _Amount(key, wall.view, line.length / 1000)

    tree = shapely.STRtree(changed_lines)
    polygons, other_polygons = (
        shapely.make_valid(_map_records(side, side.takeoff.rooms, "polygon")) for side in (revision, other)
    )
    is_affected = np.zeros(len(polygons), bool)
    is_affected[tree.query(polygons, "dwithin", ROOM_MARGIN_MM)[0]] = True
    # The earlier or later version of an affected room is affected too.
    affected_others = other_polygons[np.unique(tree.query(other_polygons, "dwithin", ROOM_MARGIN_MM)[0])]
    rows, other_rows = shapely.STRtree(affected_others).query(polygons, "intersects")
    shared_areas = shapely.area(shapely.intersection(polygons[rows], affected_others[other_rows]))
    is_affected[rows[shared_areas > MIN_ROOM_OVERLAP * shapely.area(polygons[rows])]] = True
    for index in np.flatnonzero(is_affected):
        room = building.rooms[index]
        yield from (_Amount(ROOM_COUNT, room.view, 1), _Amount(NET_AREA, room.view, room.area_m2))

    outlines, other_outlines = (
        shapely.make_valid(_map_records(side, side.takeoff.building.floors, "outline")) for side in (revision, other)
    )
    for floor, remainder in zip(building.floors, _subtract_nearby(outlines, other_outlines), strict=True):
        parts = shapely.get_parts(remainder)
        area_mm2 = shapely.area(parts[np.unique(tree.query(parts, "dwithin", ROOM_MARGIN_MM)[0])]).sum()
        yield _Amount(GROSS_AREA, floor.view, float(area_mm2) / 1e6)
