"""The application of a person's room and wall overrides to the reconstructed building."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import shapely
from shapely.ops import split

from planspot.analysis.building.checks import add_findings
from planspot.analysis.building.records import Building, Opening, Room, Wall
from planspot.analysis.rooms.labels import NAME_SEPARATOR, build_label, parse_text_lines
from planspot.core import Array, Diagnostic, RoomOverride, Spotting, WallOverride
from planspot.core.geometry.boxes import compute_box_centres

MAX_WALL_OFFSET_MM = 100.0  # beyond the face of a wall, for a centreline that later edits have shifted
MAX_JOIN_GAP_MM = 700.0
SPLIT_EXTENSION_MM = 300.0  # at each end of a dividing line, which need not be drawn exactly to the walls
MIN_PART_AREA_MM2 = 0.1e6
MAX_OPENING_DISTANCE_MM = 400.0  # from the middle of an opening to its rooms
FINDING_DIAGNOSTICS = ("no_rooms", "area_mismatch")  # The codes that `add_findings` appends.
UNMATCHED_OVERRIDES = "unmatched_overrides"


def apply_building_overrides(building: Building, spotting: Spotting) -> Building:
    """Return `building` with the room and wall overrides of `spotting`, and with updated totals and findings.

    Overrides that match no room or wall are counted in a diagnostic with the code UNMATCHED_OVERRIDES.
    """
    overrides = spotting.overrides
    if not overrides.rooms and not overrides.walls:
        return building
    walls = list(building.walls)
    editor = _RoomEditor(building, spotting)
    is_applied = [_set_thickness(walls, override) for override in overrides.walls]
    is_applied += [editor.apply_override(override) for override in overrides.rooms]
    rooms, openings = editor.renumber_rooms()
    floors = []
    for floor in building.floors:
        areas = [room.area_m2 for room in rooms if room.view == floor.view]
        floors.append(replace(floor, net_area_m2=sum(areas), room_count=len(areas)))
    diagnostics = [entry for entry in building.diagnostics if entry.code not in FINDING_DIAGNOSTICS]
    if not all(is_applied) and not spotting.drawing.unselected_count:
        template = "{count} of the corrections to rooms and walls no longer match a room or wall, and are not applied"
        diagnostics.append(Diagnostic(UNMATCHED_OVERRIDES, template, count=is_applied.count(False)))
    result = replace(
        building, walls=walls, openings=openings, rooms=rooms, floors=floors, findings=[], diagnostics=diagnostics
    )
    add_findings(result, spotting)
    return result


def _set_thickness(walls: list[Wall], override: WallOverride) -> bool:
    if not walls:
        return False
    lines = np.array([wall.centreline for wall in walls], object)
    distances = shapely.distance(lines[:, None], shapely.points(override.points)).max(1)
    index = int(distances.argmin())
    if distances[index] > walls[index].thickness_mm / 2 + MAX_WALL_OFFSET_MM:
        return False
    walls[index] = replace(walls[index], thickness_mm=override.thickness_mm)
    return True


class _RoomEditor:
    """The rooms of a building while overrides apply. A room's `symbols` and `openings` are kept up to date."""

    def __init__(self, building: Building, spotting: Spotting) -> None:
        self.rooms = list(building.rooms)
        self.openings = building.openings
        self.spotting = spotting

    def apply_override(self, override: RoomOverride) -> bool:
        """Apply `override`. Return False, and change nothing, if it matches no room."""
        points = override.points[2:] if override.action == "split" else override.points
        polygons = np.array([room.polygon for room in self.rooms], object)
        is_inside = shapely.contains(polygons[:, None], shapely.points(points))
        if not is_inside.any(0).all():
            return False
        rooms = [self.rooms[index] for index in np.flatnonzero(is_inside.any(1))]
        if override.action == "split":
            return self._split_room(rooms[0], np.array(override.points[:2]))
        if override.action == "join":
            return self._join_rooms(rooms)
        for room in rooms:
            named = replace(room, name=override.name or None, number=override.number or None, score=1.0)
            self._replace_room(room, [] if override.action == "remove" else [named])
        return True

    def renumber_rooms(self) -> tuple[list[Room], list[Opening]]:
        """Return the rooms with consecutive ids, and the openings with the ids of the rooms on their sides."""
        rooms = [replace(room, id=index) for index, room in enumerate(self.rooms)]
        sides: list[list[int | None]] = [[None, None] for _ in self.openings]
        for room in rooms:
            for opening_id in room.openings:
                start, end = shapely.get_coordinates(self.openings[opening_id].line)[[0, -1]]
                normal = (end - start)[::-1] * [-1, 1] / max(np.hypot(*(end - start)), 1)
                probes = shapely.points((start + end) / 2 + np.outer([1, -1], normal) * MAX_OPENING_DISTANCE_MM / 2)
                distances = shapely.distance(room.polygon, probes)
                for side in np.flatnonzero(distances == distances.min()):
                    sides[opening_id][side] = room.id
        pairs = zip(self.openings, sides, strict=True)
        return rooms, [replace(opening, rooms=(left, right)) for opening, (left, right) in pairs]

    def _replace_room(self, room: Room, replacements: list[Room]) -> None:
        index = self.rooms.index(room)
        self.rooms[index : index + 1] = replacements

    def _reshape_room(self, room: Room, polygon: shapely.Polygon, virtual_length: float = 0) -> Room:
        """Return `room` with `polygon`. `virtual_length` is the part of its boundary that has no wall."""
        entrances = [self.openings[index] for index in room.openings if self.openings[index].kind != "window"]
        length = polygon.length - virtual_length - sum(opening.line.length for opening in entrances)
        return replace(room, polygon=polygon, net_perimeter_m=max(length, 0) / 1000, score=1.0)

    def _split_room(self, room: Room, ends: Array) -> bool:
        extension = (ends[1] - ends[0]) * SPLIT_EXTENSION_MM / max(np.hypot(*(ends[1] - ends[0])), 1)
        line = shapely.LineString([ends[0] - extension, ends[1] + extension])
        polygons = sorted(split(room.polygon, line).geoms, key=lambda polygon: -polygon.area)
        if len(polygons) < 2 or polygons[-1].area < MIN_PART_AREA_MM2:
            return False
        self._replace_room(room, self._build_parts(room, polygons, line))
        return True

    def _build_parts(self, room: Room, polygons: list[shapely.Polygon], line: shapely.LineString) -> list[Room]:
        """Return a room per polygon, named by the text in it. If none has text, the first keeps the name of `room`."""
        texts = self.spotting.drawing.texts
        lines = parse_text_lines(texts[shapely.dwithin(room.polygon, shapely.points(texts.position), 3000)])
        boxes = {symbol.id: symbol.bbox_mm for symbol in self.spotting.symbols if symbol.id in room.symbols}

        def find_part(geometry: shapely.Geometry) -> int:
            return int(shapely.distance(polygons, geometry).argmin())

        symbol_parts = [find_part(shapely.Point(compute_box_centres(np.array(boxes[i])))) for i in room.symbols]
        opening_parts = [find_part(self.openings[index].line.centroid) for index in room.openings]
        parts = []
        for index, polygon in enumerate(polygons):
            label = build_label([t for t in lines if shapely.contains_xy(polygon, t.centre.real, t.centre.imag)])
            part = replace(
                room,
                name=NAME_SEPARATOR.join(label.names) or None,
                number=label.number,
                printed_area_m2=label.area_m2,
                symbols=tuple(i for i, part in zip(room.symbols, symbol_parts, strict=True) if part == index),
                openings=tuple(i for i, part in zip(room.openings, opening_parts, strict=True) if part == index),
            )
            parts.append(self._reshape_room(part, polygon, line.intersection(polygon.buffer(0.01)).length))
        if not any(part.name or part.number for part in parts):
            parts[0] = replace(parts[0], name=room.name, number=room.number)
        return parts

    def _join_rooms(self, rooms: list[Room]) -> bool:
        if len(rooms) < 2 or len({room.view for room in rooms}) > 1:
            return len(rooms) == 1  # The rooms are already one.
        rooms = sorted(rooms, key=lambda room: -room.polygon.area)
        shapes = [room.polygon for room in rooms]
        passages: list[Opening] = []
        for left, right in combinations(rooms, 2):
            shared = [self.openings[index] for index in set(left.openings) & set(right.openings)]
            passages += [opening for opening in shared if opening.kind != "window"]
            shapes.append(_build_bridge(left.polygon, right.polygon, [o for o in shared if o in passages]))
        polygon = _close_gaps(shapely.union_all(shapes), 1).simplify(0.01)
        if not isinstance(polygon, shapely.Polygon):
            return False
        names = dict.fromkeys(name for room in rooms if room.name for name in room.name.split(NAME_SEPARATOR))
        joined = replace(
            rooms[0],
            name=NAME_SEPARATOR.join(names) or None,
            number=next((room.number for room in rooms if room.number), None),
            printed_area_m2=sum(room.printed_area_m2 or 0 for room in rooms) or None,
            symbols=tuple(sorted(index for room in rooms for index in room.symbols)),
            openings=tuple(sorted({index for room in rooms for index in room.openings})),
        )
        inner_length = sum(opening.line.length for opening in passages)
        for room in rooms:
            self._replace_room(room, [self._reshape_room(joined, polygon, -inner_length)] if room is rooms[0] else [])
        return True


def _close_gaps(shape: shapely.Geometry, radius: float) -> shapely.Geometry:
    return shape.buffer(radius, join_style="mitre").buffer(-radius, join_style="mitre")


def _build_bridge(left: shapely.Polygon, right: shapely.Polygon, passages: list[Opening]) -> shapely.Geometry:
    """Return the strip between two neighbouring rooms: only within `passages` if there are any, or else all of it."""
    gap = left.distance(right)
    if gap > MAX_JOIN_GAP_MM:
        return shapely.Polygon()
    radius = gap / 2 + 1
    closed = _close_gaps(left.union(right), radius)
    bridge = closed.difference(_close_gaps(left, radius)).difference(_close_gaps(right, radius))
    if not passages:
        return bridge
    return bridge.intersection(shapely.union_all([o.line.buffer(MAX_JOIN_GAP_MM, cap_style="flat") for o in passages]))
