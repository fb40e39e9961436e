"""The assembly of the `Building` from the rooms and walls of each counted view."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import shapely

from planspot.analysis.building.checks import add_findings, is_same_area
from planspot.analysis.building.records import MM2_PER_M2, Building, Floor, Opening, Room, Wall
from planspot.analysis.rooms.enclosure import Enclosure, build_enclosure
from planspot.analysis.rooms.labels import NAME_SEPARATOR, RoomLabel, matches_names, parse_text_lines
from planspot.analysis.rooms.separators import SeparatorKind
from planspot.analysis.walls.centrelines import Centrelines, trace_centrelines
from planspot.analysis.walls.edges import find_group_minima, make_points, to_complex
from planspot.analysis.walls.free_space import STROKE_RADIUS_MM, get_polygons
from planspot.analysis.walls.gaps import Gaps
from planspot.analysis.walls.plan import Plan
from planspot.core import UNKNOWN, Array, Diagnostic, Segment, Spotting, Status
from planspot.core.arrays import split_rows_by_group
from planspot.core.geometry.boxes import compute_box_centres, contains, pad_boxes

MAX_HOST_DISTANCE_MM = 160.0  # from the middle of an opening to the face of its wall
JOIN_TOLERANCE_MM = 30.0
TEXT_MARGIN_MM = 3000.0  # Text that starts this far outside the walls may still be centred in a room.
ROW_HEIGHT_MM = 1000.0  # Ids run in rows of this height, from the top left.


def reconstruct_building(spotting: Spotting) -> Building:
    """Return the walls, openings, rooms and floors of the counted views, with the checks of their labels."""
    building = Building()
    is_usable = ~spotting.drawing.outlier_mask & (spotting.drawing.status != Status.DEMOLISH)
    symbols = defaultdict(list)
    for symbol in spotting.symbols:
        if symbol.counted and symbol.name not in ("door", "window"):
            symbols[symbol.view].append(symbol)
    for rows in split_rows_by_group(spotting.view):
        view = None if spotting.view[rows[0]] == UNKNOWN else int(spotting.view[rows[0]])
        is_counted = not spotting.views if view is None else spotting.views[view].counted
        if is_counted:
            _add_floor(building, Plan(spotting[rows[is_usable[rows]]]), symbols[view], view)
    add_findings(building, spotting)
    return building


def _add_floor(building: Building, plan: Plan, symbols: list[Segment], view: int | None) -> None:
    """Append the records of one view. `symbols` are those that may stand in its rooms."""
    first_wall, first_room = len(building.walls), len(building.rooms)
    parts = [part for part in plan.split() if part.get_mask("wall", "curtain_wall").any() and len(part.wall_chords)]
    symbol_ids = np.array([symbol.id for symbol in symbols], np.int64)
    centres = compute_box_centres(np.reshape([symbol.bbox_mm for symbol in symbols], (-1, 4)))
    outlines = []
    for part in parts:
        is_near = contains(part.box, centres)
        try:
            outlines += _add_part(building, part, symbol_ids[is_near], to_complex(centres[is_near]), view)
        except shapely.errors.GEOSException as error:  # The counts must not be lost with the building.
            template = "some walls and rooms of view {view_number} could not be computed: {error}"
            parameters = {"view_number": (view or 0) + 1, "error": str(error)}
            building.diagnostics.append(Diagnostic("geometry_error", template, **parameters))
    walls, rooms = building.walls[first_wall:], building.rooms[first_room:]
    if walls or rooms:
        floor = Floor(
            view=view,
            outline=shapely.MultiPolygon(outlines),
            net_area_m2=math.fsum(room.area_m2 for room in rooms),
            wall_length_m=sum(wall.length_mm for wall in walls) / 1000,
            exterior_wall_length_m=sum(wall.length_mm for wall in walls if wall.is_exterior) / 1000,
            room_count=len(rooms),
        )
        building.floors.append(floor)


def _add_part(
    building: Building, plan: Plan, symbol_ids: Array, symbol_centres: Array, view: int | None
) -> list[shapely.Polygon]:
    """Append the walls, openings and rooms of an independent part of a view, and return its outlines."""
    texts = plan.spotting.drawing.texts
    enclosure = build_enclosure(
        plan, parse_text_lines(texts[contains(pad_boxes(plan.box, TEXT_MARGIN_MM), texts.position)])
    )
    space = enclosure.space
    cells = np.flatnonzero(~enclosure.is_outdoor)
    cells = cells[_sort_by_position(space.cells[cells])]
    room_ids = np.full(len(space.cells) + 1, UNKNOWN)  # The last entry is for points in no cell.
    room_ids[cells] = len(building.rooms) + np.arange(len(cells))
    room_symbols = defaultdict(list)
    for symbol_id, room_id in np.c_[symbol_ids, room_ids[space.locate_points(symbol_centres)]].tolist():
        room_symbols[room_id].append(symbol_id)

    virtual_gaps = enclosure.separators.gaps[enclosure.separators.is_virtual]
    is_open_air = enclosure.is_outdoor | [matches_names(label, "open_air_stems") for label in enclosure.labels]
    centrelines = trace_centrelines(plan, space, is_open_air, enclosure.windows, virtual_gaps)
    centrelines = centrelines[_sort_by_position(centrelines.lines)]
    openings = _build_openings(building, enclosure, centrelines, room_ids, view)
    walls = _build_walls(len(building.walls), plan, centrelines, openings, view)
    rooms = _build_rooms(enclosure, cells, room_ids, room_symbols, openings, view)
    outlines = _build_outlines(enclosure)
    building.openings.extend(openings)
    building.walls.extend(walls)
    building.rooms.extend(rooms)
    return outlines


def _sort_by_position(geometries: Array) -> Array:
    x0, _, _, y1 = shapely.bounds(geometries).T
    return np.lexsort((-y1.round(), x0.round(), (y1.max(initial=-np.inf) - y1 + 1) // ROW_HEIGHT_MM))


def _offset_polygons(polygons: Array, distance: float) -> Array:
    """Undo the inflation of strokes. The slits that single lines leave in a room close."""
    offset = shapely.buffer(polygons, distance + 0.01 * np.sign(distance), join_style="mitre", mitre_limit=2)
    return shapely.simplify(shapely.buffer(offset, -0.01 * np.sign(distance), join_style="mitre"), 0.5)


def _build_outlines(enclosure: Enclosure) -> list[shapely.Polygon]:
    """Return the connected solids that contain a room, together with their rooms."""
    cells = enclosure.space.cells
    frame = shapely.Polygon(cells[0].exterior)
    parts = get_polygons(np.array([frame.difference(shapely.union_all(cells[enclosure.is_outdoor]))]))
    _, occupied = shapely.STRtree(parts).query(shapely.point_on_surface(cells[~enclosure.is_outdoor]), "within")
    return list(get_polygons(_offset_polygons(parts[np.unique(occupied)], -STROKE_RADIUS_MM)))


def _build_openings(
    building: Building, enclosure: Enclosure, centrelines: Centrelines, room_ids: Array, view: int | None
) -> list[Opening]:
    separators = enclosure.separators
    separators = separators[np.argsort(separators.kind, kind="stable")]
    is_gap = ~np.isin(separators.kind, [SeparatorKind.DOOR_WALL, SeparatorKind.PARTITION, SeparatorKind.LINE])
    gaps = Gaps.concatenate(enclosure.doors, enclosure.windows, separators.gaps[is_gap])
    kinds: list[Any] = ["door"] * len(enclosure.doors) + ["window"] * len(enclosure.windows)
    kinds += ["door" if kind == SeparatorKind.DOOR else "passage" for kind in separators.kind[is_gap]]
    hosts = _find_hosts(gaps, centrelines)
    rooms = room_ids[gaps.find_side_cells(enclosure.space)]
    rows = np.flatnonzero((hosts != UNKNOWN) | (rooms != UNKNOWN).any(1))
    return [
        Opening(
            id=len(building.openings) + index,
            view=view,
            kind=kinds[row],
            symbol=_get_optional(gaps.symbol_ids[row]),
            wall=_get_optional(hosts[row], len(building.walls)),
            line=gaps.axes.lines[row],
            rooms=(_get_optional(rooms[row, 0]), _get_optional(rooms[row, 1])),
        )
        for index, row in enumerate(rows.tolist())
    ]


def _get_optional(index: int, offset: int = 0) -> int | None:
    return None if index == UNKNOWN else int(index) + offset


def _find_hosts(gaps: Gaps, centrelines: Centrelines) -> Array:
    """Return the index of the wall that each gap lies in, or UNKNOWN."""
    axes = gaps.axes
    radii = centrelines.thickness / 2 + MAX_HOST_DISTANCE_MM
    wall, gap = shapely.STRtree(make_points(axes.middle)).query(centrelines.lines, "dwithin", radii)
    samples = axes.middle[gap, None] + np.array([-0.3, 0, 0.3]) * (axes.end - axes.start)[gap, None]
    distances = shapely.distance(make_points(samples), centrelines.lines[wall, None]).max(1)
    rows = find_group_minima(distances, gap)
    rows = rows[distances[rows] < radii[wall[rows]]]
    hosts = np.full(len(gaps), UNKNOWN)
    hosts[gap[rows]] = wall[rows]
    return hosts


def _build_walls(
    first_id: int, plan: Plan, centrelines: Centrelines, openings: list[Opening], view: int | None
) -> list[Wall]:
    lines, thickness = centrelines.lines, centrelines.thickness
    joins: list[set[int]] = [set() for _ in lines]
    pairs = shapely.STRtree(lines).query(lines, "dwithin", thickness / 2 + JOIN_TOLERANCE_MM)
    for left, right in pairs[:, pairs[0] != pairs[1]].T.tolist():
        joins[left].add(first_id + right)
        joins[right].add(first_id + left)
    symbols: list[list[int]] = [[] for _ in lines]
    for opening in openings:
        if opening.wall is not None and opening.symbol is not None:
            symbols[opening.wall - first_id].append(opening.symbol)

    glazing, _ = plan.build_chords(plan.get_mask("curtain_wall"))
    samples = shapely.line_interpolate_point(lines[:, None], np.linspace(0.1, 0.9, 5), normalized=True)
    glazed, _ = glazing.query_near(samples.ravel(), np.repeat(thickness / 2 + 10, 5))
    is_curtain_wall = np.bincount(np.unique(glazed) // 5, minlength=len(lines)) >= 3
    return [
        Wall(
            id=first_id + index,
            view=view,
            centreline=line,
            thickness_mm=round(thickness.item(index)),
            is_exterior=bool(centrelines.is_exterior[index]),
            is_curtain_wall=bool(is_curtain_wall[index]),
            openings=tuple(sorted(symbols[index])),
            joins=tuple(sorted(joins[index])),
        )
        for index, line in enumerate(lines)
    ]


def _build_rooms(
    enclosure: Enclosure,
    cells: Array,
    room_ids: Array,
    room_symbols: dict[int, list[int]],
    openings: list[Opening],
    view: int | None,
) -> list[Room]:
    room_openings = defaultdict(list)
    for opening in openings:
        for side in opening.rooms:
            room_openings[side].append(opening)
    polygons, index = shapely.get_parts(
        _offset_polygons(enclosure.space.cells[cells], STROKE_RADIUS_MM), return_index=True
    )
    rooms = []
    for cell, polygon in zip(cells.tolist(), polygons[find_group_minima(-shapely.area(polygons), index)], strict=True):
        room_id, label = int(room_ids[cell]), enclosure.labels[cell]
        entrances = [opening for opening in room_openings[room_id] if opening.kind != "window"]
        room = Room(
            id=room_id,
            view=view,
            name=NAME_SEPARATOR.join(label.names) or None,
            number=label.number,
            polygon=polygon,
            net_perimeter_m=max(polygon.length - sum(opening.line.length for opening in entrances), 0) / 1000,
            symbols=tuple(sorted(room_symbols[room_id])),
            openings=tuple(sorted({opening.id for opening in room_openings[room_id]})),
            score=_score_room(polygon, label, entrances),
            printed_area_m2=label.area_m2,
        )
        rooms.append(room)
    return rooms


def _score_room(polygon: shapely.Polygon, label: RoomLabel, entrances: list[Opening]) -> float:
    """Multiply a factor for each missing piece of evidence: an entrance, a label, a compact shape, labelled doors."""
    score = 1.0 if entrances else 0.6
    score *= 1.0 if len(label.names) == 1 or (label.number and not label.names) else 0.85
    score *= 0.7 + 0.3 * min(polygon.area / polygon.convex_hull.area / 0.8, 1)
    score *= 0.9 if any(opening.symbol is None for opening in entrances) else 1.0
    if label.area_m2:
        score = max(score, 0.99) if is_same_area(polygon.area / MM2_PER_M2, label.area_m2) else 0.6 * score
    return round(score, 2)
