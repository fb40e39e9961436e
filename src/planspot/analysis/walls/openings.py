"""The axis of each door and window: the line that it covers in its wall."""

import numpy as np
import shapely

from planspot.analysis.walls.edges import Edges, find_group_minima, make_points, to_complex
from planspot.analysis.walls.free_space import STROKE_RADIUS_MM, FreeSpace
from planspot.analysis.walls.gaps import MAX_JAMB_DISTANCE_MM, Gaps, find_wall_gaps
from planspot.analysis.walls.plan import MIN_DOOR_WIDTH_MM, Plan, SymbolShapes
from planspot.core import Array
from planspot.core.arrays import compute_group_mode, split_rows_by_group

MIN_WINDOW_WIDTH_MM = 100.0
HULL_TOLERANCE_MM = 12.0
MAX_SNAP_ANGLE = np.radians(14)
MAX_GAP_DISTANCE_MM = 130.0  # from a door to a gap that it may fill
DIRECTION_BINS = 90


def find_door_axes(plan: Plan, space: FreeSpace) -> Gaps:
    """Return the line that each door covers when closed, for the doors that have an end near a solid of `space`.

    The candidates are the edges of the symbol's convex hull, its long axis, the radii of its swings and the wall gaps
    that it touches. The best one has both ends at walls, is parallel to them, has the size of the symbol, crosses free
    space and is not the open leaf. Costs are in millimetres.
    """
    doors, faces = plan.doors, space.faces
    outline, outline_door = _list_outline_axes(plan)
    gaps, is_facing = find_wall_gaps(space)
    gap, gap_door = shapely.STRtree(doors.hulls).query(
        gaps.axes.lines, "dwithin", gaps.thickness / 2 + MAX_GAP_DISTANCE_MM
    )
    candidates = Edges.concatenate(outline, gaps.axes[gap])
    door, is_gap = np.r_[outline_door, gap_door], np.arange(len(candidates)) >= len(outline)

    points = np.c_[candidates.start, candidates.end, candidates.middle]
    distances = faces.measure_distances(points, 1.6 * MAX_JAMB_DISTANCE_MM) * (space.locate_points(points) >= 0)
    direction, is_aligned = _snap_directions(candidates, faces)
    low, high = _project_hulls(doors.hulls[door], candidates.middle, direction)
    length = candidates.length
    cost = (
        distances[:, :2].sum(1)
        + 350 * np.clip(1 - distances[:, 2] / np.minimum(0.35 * length, 300), 0, 1)
        + 220 * _find_leaves(candidates, door, doors)
        + 500 * ~is_aligned
    )
    overhang = np.maximum(high - low - length - 150, 0)
    # A leaf without a swing, or one that slides beside its gap, leaves part of the gap uncovered.
    uncovered = np.maximum(length - np.minimum(high, length / 2) + np.maximum(low, -length / 2) - 150, 0)
    diameter = 2 * shapely.minimum_bounding_radius(doors.hulls)[door]
    gap_cost = 0.25 * (uncovered + overhang) + np.maximum(length - 1.15 * diameter - 150, 0)
    cost += np.where(is_gap, gap_cost, np.minimum(0.6 * overhang, 330) + 60)
    cost[is_gap] += 110 * ~is_facing[gap]
    best = find_group_minima(cost, door)
    best = best[distances[best, :2].min(1) < MAX_JAMB_DISTANCE_MM]
    half = direction[best] * length[best] / 2
    axes = Edges(candidates.middle[best] - half, candidates.middle[best] + half)
    return Gaps.from_axes(axes, symbol_ids=doors.ids[door[best]])


def find_window_axes(plan: Plan) -> Gaps:
    """Return the line along the panes of each window that is near a wall."""
    windows, chords, window = plan.windows, plan.windows.chords, plan.windows.chord_symbol
    direction_bin = np.rint(np.angle(chords.direction) / np.pi * DIRECTION_BINS).astype(np.int64) % DIRECTION_BINS
    is_pane = direction_bin == compute_group_mode(direction_bin, window, chords.length**1.5)[window]
    weights = chords.length * is_pane

    def compute_means(values: Array) -> Array:
        sums = np.bincount(window, weights * values.real) + 1j * np.bincount(window, weights * values.imag)
        return sums / np.bincount(window, weights)

    direction, middle = np.exp(0.5j * np.angle(compute_means(chords.direction**2))), compute_means(chords.middle)
    low, high = _project_hulls(windows.hulls, middle, direction)
    axes = Edges(middle + (low + STROKE_RADIUS_MM) * direction, middle + (high - STROKE_RADIUS_MM) * direction)
    return Gaps.from_axes(axes, symbol_ids=windows.ids)[(axes.length > MIN_WINDOW_WIDTH_MM) & plan.is_window_attached]


def _list_outline_axes(plan: Plan) -> tuple[Edges, Array]:
    """Return the candidate axes that the doors' own strokes give, and the door index of each."""
    doors = plan.doors
    coordinates, door = shapely.get_coordinates(shapely.simplify(doors.hulls, HULL_TOLERANCE_MM), return_index=True)
    points = to_complex(coordinates)
    rows = np.flatnonzero(door[:-1] == door[1:])
    parts = [(points[rows], points[rows + 1], door[rows])]

    corners = to_complex(shapely.get_coordinates(shapely.oriented_envelope(doors.hulls))).reshape(-1, 5)
    middles = (corners[:, :-1] + corners[:, 1:]) / 2
    is_slender = shapely.area(doors.hulls) < 0.03 * shapely.length(doors.hulls) ** 2
    parts += [(middles[is_slender, i], middles[is_slender, i + 2], np.flatnonzero(is_slender)) for i in (0, 1)]

    stroke_rows, first = np.unique(doors.chord_row, return_index=True)
    hinge, tips, is_swing = plan.find_swings(stroke_rows)
    hinge, tips, door = hinge[is_swing], tips[is_swing], doors.chord_symbol[first][is_swing]
    parts += [(hinge, tips[:, index], door) for index in (0, 1)]
    parts += [(hinge[swings], hinge[swings[[0] * len(swings)]], door[swings]) for swings in split_rows_by_group(door)]
    starts, ends, door = map(np.concatenate, zip(*parts, strict=True))
    is_wide = abs(ends - starts) > MIN_DOOR_WIDTH_MM
    return Edges(starts[is_wide], ends[is_wide]), door[is_wide]


def _find_leaves(candidates: Edges, door: Array, doors: SymbolShapes) -> Array:
    """Return whether a long straight stroke of its own door runs along each candidate."""
    is_long = doors.chords.length > MIN_DOOR_WIDTH_MM
    chords = doors.chords[is_long]
    candidate, chord = chords.query_near(make_points(candidates.middle), 70)
    is_parallel = abs((chords.direction[chord] * candidates.direction[candidate].conj()).imag) < 0.15
    is_leaf = is_parallel & (doors.chord_symbol[is_long][chord] == door[candidate])
    return np.bincount(candidate[is_leaf], minlength=len(candidates)) > 0


def _snap_directions(axes: Edges, walls: Edges) -> tuple[Array, Array]:
    """Rotate each axis to be parallel or perpendicular to a wall at its ends. Also return whether one was found."""
    end_index, wall = walls.query_near(make_points(np.r_[axes.start, axes.end]), MAX_JAMB_DISTANCE_MM)
    axis = end_index % max(len(axes), 1)
    angle = np.angle((walls.direction[wall] * axes.direction[axis].conj()) ** 4) / 4
    rows = np.flatnonzero(abs(angle) < MAX_SNAP_ANGLE)
    rows = rows[find_group_minima((abs(angle[rows]) + 0.1) / np.minimum(walls.length[wall[rows]], 1500), axis[rows])]
    rotation = np.zeros(len(axes))
    rotation[axis[rows]] = angle[rows]
    return axes.direction * np.exp(1j * rotation), np.isin(np.arange(len(axes)), axis[rows])


def _project_hulls(hulls: Array, origins: Array, directions: Array) -> tuple[Array, Array]:
    """Return the interval that each hull covers along its direction, relative to its origin."""
    coordinates, index = shapely.get_coordinates(hulls, return_index=True)
    along = ((to_complex(coordinates) - origins[index]) * directions[index].conj()).real
    return along[find_group_minima(along, index)], along[find_group_minima(-along, index)]
