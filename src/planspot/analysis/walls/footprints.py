"""Wall outlines that meet without gaps or overlaps."""

from collections.abc import Sequence

import numpy as np
import shapely

from planspot.analysis.building.records import Wall

SINGLE_LINE_THICKNESS_MM = 100
END_TOLERANCE_MM = 20
MAX_CORNER_COSINE = 0.95  # Walls at a flatter angle continue each other.
SLIVER_MM = 2


def find_joined_end(wall: Wall, other: Wall) -> int | None:
    """Return 0 if `wall` starts on `other`, -1 if it ends on it, and None if `other` meets it along its length."""
    distances = shapely.distance(shapely.points(shapely.get_coordinates(wall.centreline)[[0, -1]]), other.centreline)
    return -int(distances.argmin()) if distances.min() <= other.thickness_mm / 2 + END_TOLERANCE_MM else None


def compute_footprints(walls: Sequence[Wall]) -> list[shapely.Geometry]:
    """Return the outline of each wall, by id. A wall drawn as a single line gets SINGLE_LINE_THICKNESS_MM.

    A wall that ends on another is trimmed to its face. At a corner or crossing, the lower id runs through.
    """
    outlines = [_extend_corners(wall, walls) for wall in walls]
    footprints = []
    for wall, outline in zip(walls, outlines, strict=True):
        footprint = outline
        for other in (walls[index] for index in wall.joins):
            ends_on_other, is_met = find_joined_end(wall, other) is not None, find_joined_end(other, wall) is not None
            if (ends_on_other, wall.id) > (is_met, other.id):
                footprint = footprint.difference(outlines[other.id])
        footprint = footprint.buffer(-SLIVER_MM, join_style="mitre").buffer(SLIVER_MM, join_style="mitre")
        footprints.append(outline if footprint.is_empty else footprint)
    return footprints


def _get_end_direction(wall: Wall, end: int) -> np.ndarray:
    """Return the unit vector that points out of the wall at its vertex `end`, 0 or -1."""
    points = shapely.get_coordinates(wall.centreline)
    step = points[end] - points[-2 if end else 1]
    return step / max(np.hypot(*step), 1e-9)


def _extend_corners(wall: Wall, walls: Sequence[Wall]) -> shapely.Polygon:
    """Return the wall's outline, extended to the outer face of each wall with which it forms a corner."""
    extensions = {0: 0.0, -1: 0.0}
    for other in (walls[index] for index in wall.joins):
        end, other_end = find_joined_end(wall, other), find_joined_end(other, wall)
        if end is None or other_end is None or other.id < wall.id:
            continue
        cosine = _get_end_direction(wall, end) @ _get_end_direction(other, other_end)
        if abs(cosine) < MAX_CORNER_COSINE:
            # The outer faces meet this far beyond the centrelines' intersection; acute corners are cut short.
            half_thickness = (other.thickness_mm or SINGLE_LINE_THICKNESS_MM) / 2
            extensions[end] = max(extensions[end], half_thickness * min(np.sqrt((1 + cosine) / (1 - cosine)), 1))
    points = shapely.get_coordinates(wall.centreline)
    for end, length in extensions.items():
        points[end] += length * _get_end_direction(wall, end)
    half_thickness = (wall.thickness_mm or SINGLE_LINE_THICKNESS_MM) / 2
    return shapely.LineString(points).buffer(half_thickness, cap_style="flat", join_style="mitre")
