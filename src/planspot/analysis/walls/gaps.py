"""`Gaps`: rectangles that continue walls through their openings, and their measurement from the jambs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from planspot.analysis.walls.edges import Edges, find_group_minima, make_rectangles
from planspot.analysis.walls.free_space import STROKE_RADIUS_MM, FreeSpace
from planspot.core import Array

MAX_JAMB_DISTANCE_MM = 420.0  # from the end of a symbol
MAX_OVERLAP_MM = 145.0  # of a symbol over its jamb
MAX_AXIS_OFFSET_MM = 220.0  # from the face of the wall
MAX_WALL_END_MM = 720.0
MAX_DOORWAY_MM = 1330.0
MAX_GAP_MM = 6300.0
MAX_WALL_THICKNESS_MM = 1270.0
SECTION_DISTANCES_MM = np.array([27.0, 113.0, 231.0, 409.0])  # beyond each end of a symbol
# At each of those distances. Near the symbol, a longer section runs along a wall that crosses the axis.
MAX_SECTION_THICKNESS_MM = np.array([345.0, 470.0, 650.0, MAX_WALL_THICKNESS_MM])
SECTION_TOLERANCE_MM = 12.0
MAX_UNCONFIRMED_THICKNESS_MM = 530.0  # of a section that only one end shows
MIN_COMMON_THICKNESS_MM = 45.0
SIDE_DISTANCES_MM = (30.0, 260.0, 520.0)  # from the faces of a gap, in the order in which its cells are searched
JAMB_OVERLAP_MM = 35.0


@dataclass(frozen=True, eq=False)
class Gaps:
    """Rectangles that continue walls through their openings."""

    axes: Edges  # from jamb to jamb, along the middle of the wall
    thickness: Array  # 0 where no jamb shows it
    symbol_ids: Array  # -1 for a gap without a symbol

    @classmethod
    def from_axes(cls, axes: Edges, thickness: Array | float = 0.0, symbol_ids: Array | int = -1) -> Self:
        return cls(axes, np.broadcast_to(thickness, len(axes)), np.broadcast_to(symbol_ids, len(axes)))

    @classmethod
    def concatenate(cls, *parts: Self) -> Self:
        axes = Edges.concatenate(*(part.axes for part in parts))
        return cls(axes, np.concatenate([p.thickness for p in parts]), np.concatenate([p.symbol_ids for p in parts]))

    def __len__(self) -> int:
        return len(self.axes)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.axes[rows], self.thickness[rows], self.symbol_ids[rows])

    def build_solids(self) -> Array:
        """Return the polygons that close the gaps."""
        return make_rectangles(self.axes.start, self.axes.end, self.thickness + 2 * STROKE_RADIUS_MM, JAMB_OVERLAP_MM)

    def compute_side_points(self, distance: float) -> Array:
        """Return the points `distance` from the left and right face of each gap, shape (n, 2)."""
        offset = 1j * self.axes.direction * (self.thickness / 2 + distance)
        return np.c_[self.axes.middle + offset, self.axes.middle - offset]

    def find_side_cells(self, space: FreeSpace) -> Array:
        """Return the nearest cells to the left and right of each gap, or -1, shape (n, 2)."""
        cells = space.locate_points(np.stack([self.compute_side_points(distance) for distance in SIDE_DISTANCES_MM]))
        return np.take_along_axis(cells, (cells >= 0).argmax(0)[None], 0)[0]


def find_wall_gaps(space: FreeSpace) -> tuple[Gaps, Array]:
    """Extend every wall end to the next solid. Also return whether the wall continues there, rather than crosses."""
    faces, successor = space.outline
    predecessor = np.argsort(successor)
    rotation_in, rotation_out = (
        faces.direction / faces.direction[predecessor],
        faces.direction[successor] / faces.direction,
    )
    is_end = (rotation_in.imag < -0.7) & (rotation_out.imag < -0.7) & (faces.length < MAX_WALL_END_MM)
    is_end &= (rotation_in * rotation_out).real < -0.95
    is_longer = faces.length[predecessor] > faces.length[successor]
    outward = np.where(is_longer, faces.direction[predecessor], -faces.direction[successor])
    # The sides of a pilaster or of a free-standing column are no wall ends.
    depth, _ = faces.cast_rays(faces.middle - outward, -outward, 2 * MAX_WALL_END_MM)
    is_end &= (depth > 1.5 * faces.length) & (np.maximum(faces.length[predecessor], faces.length[successor]) > 40)
    ends = np.flatnonzero(is_end)
    distance, target = faces.cast_rays(faces.middle[ends] + outward[ends], outward[ends], MAX_GAP_MM)
    ends, distance, target = (column[target >= 0] for column in (ends, distance, target))
    origins, outward = faces.middle[ends] - STROKE_RADIUS_MM * outward[ends], outward[ends]
    axes = Edges(origins, origins + (distance + 1 + 2 * STROKE_RADIUS_MM) * outward)
    thickness = np.maximum(abs(((faces.end - faces.start)[ends] / outward).imag) - 2 * STROKE_RADIUS_MM, 0)
    # The target's face continues the wall if a corner of it is in line with a corner of the wall end.
    corner_offsets = abs(((np.c_[faces.start[target], faces.end[target]] - origins[:, None]) / outward[:, None]).imag)
    is_facing = (corner_offsets.min(1) < thickness / 2 + 40) & (is_end[target] | (distance < MAX_DOORWAY_MM))
    thickness = np.minimum(thickness, np.where(is_end[target], faces.length[target] - 2 * STROKE_RADIUS_MM, np.inf))
    return Gaps.from_axes(axes, np.maximum(thickness, 0)), is_facing


def fit_gaps(symbols: Gaps, space: FreeSpace, walls: Edges) -> Gaps:
    """Centre the axes of `symbols` in the wall that continues beyond their ends, and move the ends to the jambs."""
    axes = symbols.axes
    offset, thickness = _measure_sections(axes, space)
    middle = axes.middle + 1j * axes.direction * offset
    half_widths = [
        _measure_jamb_distances(middle, direction, axes.length / 2, thickness, space, walls)
        for direction in (-axes.direction, axes.direction)
    ]
    fitted = Edges(middle - half_widths[0] * axes.direction, middle + half_widths[1] * axes.direction)
    return Gaps(fitted, thickness, symbols.symbol_ids)


def _measure_jamb_distances(
    origins: Array, directions: Array, extents: Array, thickness: Array, space: FreeSpace, walls: Edges
) -> Array:
    """Return the distance from each origin to the nearest part of its jamb, or `extents` where no jamb is drawn."""
    # Sills and architraves overlap the wall, so the jamb may lie within the symbol's extent.
    start = np.maximum(extents - MAX_OVERLAP_MM, extents / 2)
    points = origins + start * directions
    is_free = space.locate_points(points) >= 0
    limit = extents - start + np.where(is_free, MAX_JAMB_DISTANCE_MM, 80)
    # A wall that is open at its end has no jamb line, but the free space or its faces end there.
    face_distance = np.where(is_free, space.faces.cast_rays(points, directions, limit)[0] + STROKE_RADIUS_MM, np.inf)
    distance = np.minimum(walls.cast_rays(points, directions, limit)[0], face_distance)
    gap, wall = walls.tree.query(make_rectangles(points, points + limit * directions, thickness + 10), "intersects")
    ends = (np.c_[walls.start[wall], walls.end[wall]] - points[gap, None]) / directions[gap, None]
    is_face = (np.ptp(ends.imag, axis=1) < 0.1 * walls.length[wall]) & (ends.real.min(1) > 0) & (thickness[gap] > 0)
    np.minimum.at(distance, gap[is_face], ends.real.min(1)[is_face])
    return np.where(np.isfinite(distance), start + distance, extents)


def _measure_sections(axes: Edges, space: FreeSpace) -> tuple[Array, Array]:
    """Return the lateral offset and the thickness of the wall beyond the ends of each axis; 0 and 0 without a wall.

    The solids are cut at several distances from both ends. At each end the most frequent section wins, which discounts
    frames, columns and junctions. The result is what the two ends have in common.
    """
    steps = np.r_[SECTION_DISTANCES_MM, -SECTION_DISTANCES_MM]
    centres = np.where(steps > 0, axes.end[:, None], axes.start[:, None]) + steps * axes.direction[:, None]
    normals = np.repeat(1j * axes.direction, len(steps))
    radius = MAX_WALL_THICKNESS_MM + MAX_AXIS_OFFSET_MM
    ray, face, distance = space.faces.find_crossings(centres.ravel() - radius * normals, normals, 2 * radius)
    is_entry = (space.faces.direction[face] * normals[ray].conj()).imag > 0
    rows = np.flatnonzero((ray[:-1] == ray[1:]) & is_entry[:-1] & ~is_entry[1:])
    low, high = distance[rows] - radius, distance[rows + 1] - radius
    separation = np.maximum(np.maximum(low, -high), 0)
    max_thickness = np.tile(MAX_SECTION_THICKNESS_MM, 2)[ray[rows] % len(steps)]
    valid = np.flatnonzero((separation < MAX_AXIS_OFFSET_MM) & (high - low < max_thickness))
    valid = valid[find_group_minima(separation[valid], ray[rows[valid]])]
    sections = np.full((centres.size, 2), np.nan)
    sections[ray[rows[valid]]] = np.c_[low[valid], high[valid]]
    sections = sections.reshape(len(axes), 2, len(SECTION_DISTANCES_MM), 2)

    is_equal = abs(sections[:, :, :, None] - sections[:, :, None]).max(-1) < SECTION_TOLERANCE_MM
    votes = is_equal @ (1.2 - SECTION_DISTANCES_MM / 1000)
    low, high = sections[..., 0], sections[..., 1]
    cost = np.nan_to_num((high - low) / 400 + np.maximum(np.maximum(low, -high), 0) / 40 - votes, nan=np.inf)
    ends = np.take_along_axis(sections, cost.argmin(2)[..., None, None], 2)[:, :, 0]
    common = np.c_[ends[..., 0].max(1), ends[..., 1].min(1)]
    single = ends[np.arange(len(axes)), cost.min(2).argmin(1)]
    single[np.diff(single)[:, 0] > MAX_UNCONFIRMED_THICKNESS_MM] = np.nan
    low, high = np.nan_to_num(np.where(np.diff(common) > MIN_COMMON_THICKNESS_MM, common, single)).T
    return (low + high) / 2, np.maximum(high - low - 2 * STROKE_RADIUS_MM, 0)
