"""The walls and rooms that a generated plan was drawn from, as ground truth. Lengths are millimetres."""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely.affinity import affine_transform

from planspot.generator.building.columns import get_column_boxes
from planspot.generator.building.elements import Column, Storey, Wall

CURVE_STEP_MM = 250
GRID_SIZE_MM = 1.0  # Centrelines that meet within this distance share a node.
OPEN_ROLES = ("railing", "parapet")


@dataclass(frozen=True, eq=False)
class TrueWall:
    """A wall between two junctions."""

    centreline: shapely.LineString
    thickness_mm: float
    role: str  # "outer", "bearing", "partition", "parapet", "railing" or "curtain"
    is_exterior: bool
    openings: tuple[tuple[str, shapely.LineString], ...]  # the kind, or "gap", and the line from jamb to jamb


@dataclass(frozen=True, eq=False)
class TrueRoom:
    """A space between wall faces and columns."""

    polygon: shapely.Polygon
    is_enclosed: bool  # by walls, doors and windows alone, with no railing, parapet or doorless gap


@dataclass(frozen=True, eq=False)
class BuildingTruth:
    walls: list[TrueWall]
    rooms: list[TrueRoom]


def build_truth(storeys: list[tuple[Storey, float]]) -> BuildingTruth:
    """Return the walls and rooms of `storeys`, each of which is paired with its translation along x."""
    walls = [
        TrueWall(
            _trace_wall(wall, 0, wall.length, shift),
            wall.thickness,
            wall.role,
            wall.is_exterior,
            tuple((opening.kind, _trace_wall(wall, opening.start, opening.end, shift)) for opening in wall.openings),
        )
        for storey, shift in storeys
        if storey.building != "structure"
        for wall in storey.walls
    ]
    lines = np.array([wall.centreline for wall in walls], object)
    radii = np.array([wall.thickness_mm / 2 for wall in walls])
    is_open = np.array([w.role in OPEN_ROLES or any(kind == "gap" for kind, _ in w.openings) for w in walls], bool)
    open_middles = shapely.multipoints(shapely.line_interpolate_point(lines[is_open], 0.5, normalized=True))
    columns = [_outline_column(column, shift) for storey, shift in storeys for column in storey.columns]
    solid = shapely.union_all([*shapely.buffer(lines, radii, cap_style="flat"), *columns])
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.union_all(lines, grid_size=GRID_SIZE_MM))))
    rooms = []
    for face in faces:
        polygon = max(shapely.get_parts(face.difference(solid)), key=shapely.area)
        if not polygon.is_empty:
            rooms.append(TrueRoom(polygon, not face.dwithin(open_middles, 10)))
    return BuildingTruth(walls, rooms)


def _outline_column(column: Column, shift: float) -> shapely.Geometry:
    if column.section in ("round", "pipe"):
        outline = shapely.Point(0, 0).buffer(column.width / 2)
    else:
        outline = shapely.union_all([shapely.box(*box) for box in get_column_boxes(column)])
    cos, sin, centre = column.direction.real, column.direction.imag, column.centre + shift
    return affine_transform(outline, [cos, -sin, sin, cos, centre.real, centre.imag])


def _trace_wall(wall: Wall, start: float, end: float, shift: float) -> shapely.LineString:
    point_count = 2 + int((end - start) // CURVE_STEP_MM) * wall.is_curved
    points = (wall.get_point(distance) + shift for distance in np.linspace(start, end, point_count).tolist())
    return shapely.LineString([(point.real, point.imag) for point in points])
