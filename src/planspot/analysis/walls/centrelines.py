"""Wall centrelines: opposite faces are paired into strips, strips are chained, and chains are joined at their ends."""

from dataclasses import dataclass

import numpy as np
import shapely

from planspot.analysis.walls.edges import (
    Edges,
    find_group_minima,
    make_lines,
    make_points,
    make_rectangles,
    to_complex,
    to_coordinates,
)
from planspot.analysis.walls.free_space import STROKE_RADIUS_MM, FreeSpace
from planspot.analysis.walls.gaps import MAX_OVERLAP_MM, MAX_WALL_THICKNESS_MM, Gaps
from planspot.analysis.walls.plan import Plan
from planspot.core import Array
from planspot.core.arrays import label_components

MAX_FACE_ANGLE = np.radians(11)  # between the two faces of a strip
MAX_BEND_ANGLE = np.radians(20)  # between consecutive strips of a curved wall
MAX_BEND_OVERLAP_MM = 70.0
MIN_STRIP_LENGTH_MM = 15.0
MIN_WALL_LENGTH_MM = 130.0
MAX_SINGLE_LINE_MM = 6.0
THICKNESS_TOLERANCE_MM = 18.0
FACE_TOLERANCE_MM = 10.0  # between a face and the stroke that draws it
LATERAL_TOLERANCE_MM = 22.0
MAX_JUNCTION_SIZE_MM = 1230.0  # A wall continues through a solid of this length whatever is drawn in it.
MAX_LINK_LENGTH_MM = 15_000.0
MAX_LINK_CANDIDATES = 2  # per strip end
MAX_CORNER_GAP_MM = 620.0  # A column of this size may hide the corner of two walls.
SIMPLIFY_TOLERANCE_MM = 6.0


@dataclass(frozen=True, eq=False)
class Strips:
    """Straight parts of walls, each between two opposite faces."""

    axes: Edges
    thickness: Array
    is_exterior: Array
    is_dividing: Array  # between two different cells


@dataclass(frozen=True, eq=False)
class Centrelines:
    """One polyline per run of wall with constant thickness."""

    lines: Array
    thickness: Array
    is_exterior: Array

    def __getitem__(self, rows: Array) -> "Centrelines":
        return Centrelines(self.lines[rows], self.thickness[rows], self.is_exterior[rows])


def trace_centrelines(
    plan: Plan, space: FreeSpace, is_outdoor: Array, windows: Gaps, virtual_gaps: Gaps
) -> Centrelines:
    """Return the centrelines of the solids around `space`, whose openings are closed.

    Args:
        plan: The strokes.
        space: The rooms and the outside.
        is_outdoor: Whether each cell of `space` is outside the building.
        windows: The gaps of the windows.
        virtual_gaps: The closed gaps along which no wall runs.
    """
    axes, thickness = _replace_window_strips(*_pair_faces(space), windows[windows.thickness > 0])
    sides = Gaps.from_axes(axes, thickness).find_side_cells(space)
    strips = Strips(axes, thickness, (is_outdoor[sides] & (sides >= 0)).max(1), sides[:, 0] != sides[:, 1])
    walls, support = _build_chains(plan, strips, _link_strips(plan, space, strips))
    return _join_ends(_remove_gaps(_remove_overlaps(walls, support), virtual_gaps), space)


def _pair_faces(space: FreeSpace) -> tuple[Edges, Array]:
    """Return the axis and thickness of each part of a solid that lies between two opposite faces."""
    faces = space.faces
    inward = -0.5j * MAX_WALL_THICKNESS_MM * faces.direction
    near, far = faces.tree.query(make_rectangles(faces.start + inward, faces.end + inward, MAX_WALL_THICKNESS_MM))
    is_opposite = (faces.direction[near] * faces.direction[far].conj()).real < -np.cos(MAX_FACE_ANGLE)
    near, far = near[is_opposite & (near < far)], far[is_opposite & (near < far)]
    # In the frame of the near face, the far face runs backwards and has negative ordinates.
    first, last = (
        (points[far] - faces.start[near]) * faces.direction[near].conj() for points in (faces.end, faces.start)
    )
    interval = np.c_[np.maximum(first.real, 0), np.minimum(last.real, faces.length[near])]
    slope = (last.imag - first.imag) / (last.real - first.real)
    depth = -(first.imag[:, None] + slope[:, None] * (interval - first.real[:, None]))
    is_strip = (interval[:, 1] - interval[:, 0] > MIN_STRIP_LENGTH_MM) & (depth.min(1) > 0)
    is_strip &= depth.mean(1) < MAX_WALL_THICKNESS_MM
    near, far, interval, depth = near[is_strip], far[is_strip], interval[is_strip], depth[is_strip]

    normal = -1j * faces.direction[near]
    feet = faces.start[near, None] + interval * faces.direction[near, None]
    is_solid = np.ones(len(near), bool)
    for fraction in (0.17, 0.5, 0.83):
        origins = feet @ [1 - fraction, fraction] + 0.5 * normal
        is_solid &= faces.cast_rays(origins, normal, depth.max(1) + 1)[1] == far
    feet, normal, depth = feet[is_solid], normal[is_solid, None], depth[is_solid]
    ends = feet + normal * depth / 2
    return Edges(ends[:, 0], ends[:, 1]), np.maximum(depth.mean(1) - 2 * STROKE_RADIUS_MM, 0)


def _replace_window_strips(axes: Edges, thickness: Array, windows: Gaps) -> tuple[Edges, Array]:
    """Replace the strips within `windows`, whose sills and frames may project, with the section of the jambs."""
    zones = make_rectangles(windows.axes.start, windows.axes.end, windows.thickness + 200, MAX_OVERLAP_MM)
    window, strip = axes.tree.query(zones, "contains")
    is_thicker = thickness[strip] > windows.thickness[window] + THICKNESS_TOLERANCE_MM
    windows = windows[np.unique(window[is_thicker])]
    rows = np.delete(np.arange(len(axes)), strip[np.isin(window, window[is_thicker])])
    return Edges.concatenate(axes[rows], windows.axes), np.r_[thickness[rows], windows.thickness]


def _link_strips(plan: Plan, space: FreeSpace, strips: Strips) -> Array:
    """Return the end that continues each strip end, or -1. Strip `i` has the ends `2i` and `2i + 1`."""
    axes = strips.axes
    points, outward = np.c_[axes.start, axes.end].ravel(), np.c_[-axes.direction, axes.direction].ravel()
    thickness, is_exterior = np.repeat(strips.thickness, 2), np.repeat(strips.is_exterior, 2)
    extent = np.minimum(space.faces.cast_rays(points - outward, outward, MAX_LINK_LENGTH_MM)[0], MAX_LINK_LENGTH_MM)
    rays = make_lines(points, points + outward * extent)
    left, right = shapely.STRtree(make_points(points)).query(rays, "dwithin", LATERAL_TOLERANCE_MM + thickness / 4)
    step = (points[right] - points[left]) * outward[left].conj()
    angle = abs(np.angle(-outward[right] * outward[left].conj()))
    is_collinear = (angle < np.radians(3)) & (abs(step.imag) < LATERAL_TOLERANCE_MM)
    is_bend = (angle < MAX_BEND_ANGLE) & (abs(step.imag) < LATERAL_TOLERANCE_MM + 0.2 * abs(step.real))
    is_bend &= abs(step) < np.where(angle > np.radians(1), MAX_CORNER_GAP_MM, 100)
    is_link = (is_collinear | is_bend) & (left // 2 != right // 2) & (is_exterior[left] == is_exterior[right])
    is_link &= abs(thickness[left] - thickness[right]) < THICKNESS_TOLERANCE_MM + 0.03 * thickness[left]
    rows = np.flatnonzero(is_link)
    rows = rows[np.lexsort((abs(step[rows]), left[rows]))]
    rows = rows[np.arange(len(rows)) - np.searchsorted(left[rows], left[rows]) < MAX_LINK_CANDIDATES]
    left, right, distance = left[rows], right[rows], abs(step[rows])

    # A longer link crosses a window or a lining. Without either, the wall really changes its thickness.
    rows = np.flatnonzero(distance > MAX_JUNCTION_SIZE_MM)
    samples = points[left[rows], None] + (points[right[rows]] - points[left[rows]])[:, None] * np.linspace(0.1, 0.9, 5)
    side = (0.5j * outward * thickness)[left[rows], None]
    is_drawn = plan.wall_chords.is_near(np.stack([samples - side, samples + side]), FACE_TOLERANCE_MM).all(0)
    in_window, _ = shapely.STRtree(plan.windows.hulls).query(make_points(samples.ravel()), "dwithin", 150)
    is_drawn.flat[in_window] = True
    distance[rows[is_drawn.mean(1) < 0.5]] = np.inf

    partner = np.full(len(points), -1)
    for row in np.argsort(distance, kind="stable")[: np.isfinite(distance).sum()].tolist():
        if partner[left[row]] < 0 and partner[right[row]] < 0:
            partner[left[row]], partner[right[row]] = right[row], left[row]
    return partner


def _build_chains(plan: Plan, strips: Strips, partner: Array) -> tuple[Centrelines, Array]:
    """Return a polyline per chain of strips that is a wall, and the length of its strips that wall strokes bound."""
    axes = strips.axes
    points = np.c_[axes.start, axes.end].ravel()
    linked = np.flatnonzero(partner >= 0)
    # The strips of a curved wall overlap slightly on the inside of each bend.
    adjacent = linked[abs(points[linked] - points[partner[linked]]) < MAX_BEND_OVERLAP_MM]
    points[adjacent] = (points[adjacent] + points[partner[adjacent]]) / 2
    chain = label_components(linked // 2, partner[linked] // 2, len(axes))
    # A chain starts at a free end. A closed one starts anywhere.
    first_ends = find_group_minima(partner >= 0, np.repeat(chain, 2))
    lines = np.empty(len(first_ends), object)
    for index, first_end in enumerate(first_ends.tolist()):
        path = [first_end, first_end ^ 1]
        while (end := partner[path[-1]]) not in (-1, first_end):
            path += [end, end ^ 1]
        lines[index] = shapely.LineString(to_coordinates(points[path + [first_end] * int(end == first_end)]))
    lines = shapely.simplify(lines, SIMPLIFY_TOLERANCE_MM)

    length = np.bincount(chain, axes.length)
    thickness = np.bincount(chain, axes.length * strips.thickness) / length
    side = 0.5j * axes.direction * strips.thickness
    is_drawn = plan.wall_chords.is_near(np.c_[axes.middle - side, axes.middle + side], FACE_TOLERANCE_MM)
    support = np.bincount(chain, axes.length * (0.05 + is_drawn.all(1)))
    in_column = np.unique(shapely.STRtree(plan.columns).query(make_points(axes.middle), "within")[0])
    is_wall = length > np.maximum(MIN_WALL_LENGTH_MM, 0.75 * thickness)
    is_wall &= shapely.length(lines) > 1.1 * thickness
    is_wall &= np.bincount(chain[in_column], axes.length[in_column].clip(max=900), len(lines)) < 0.8 * length
    # What divides no spaces must look like a wall: it is drawn with wall strokes, and has a thickness as most walls do.
    is_single_line = thickness < MAX_SINGLE_LINE_MM
    is_plausible = (support > 0.2 * length) & (~is_single_line | (length[is_single_line].sum() > 0.5 * length.sum()))
    is_wall &= is_plausible | (np.bincount(chain, axes.length * strips.is_dividing) > 0.2 * length)
    return Centrelines(lines, thickness, strips.is_exterior[first_ends // 2])[is_wall], support[is_wall]


def _remove_overlaps(walls: Centrelines, support: Array) -> Centrelines:
    """Where parallel walls overlap, as at a window with a sill, keep the one with more `support`."""
    walls = walls[np.argsort(-support, kind="stable")]
    lines, thickness = walls.lines.copy(), walls.thickness
    direction = np.exp(1j * np.angle(_get_points(lines, -1) - _get_points(lines, 0)))
    weak, strong = shapely.STRtree(lines).query(lines, "dwithin", (thickness + MAX_WALL_THICKNESS_MM) / 2)
    radius = (thickness[weak] + thickness[strong]) / 2 - 10
    is_overlap = (strong < weak) & (abs((direction[weak] * direction[strong].conj()).imag) < 0.2)
    is_overlap &= shapely.distance(lines[weak], lines[strong]) < radius
    for row in np.flatnonzero(is_overlap).tolist():
        lines[weak[row]] = lines[weak[row]].difference(lines[strong[row]].buffer(radius[row], cap_style="flat"))
    return _split_parts(walls, lines)


def _remove_gaps(walls: Centrelines, gaps: Gaps) -> Centrelines:
    lines = walls.lines.copy()
    rectangles = make_rectangles(gaps.axes.start, gaps.axes.end, gaps.thickness + 60)
    for gap, wall in shapely.STRtree(lines).query(rectangles, "intersects").T.tolist():
        lines[wall] = lines[wall].difference(rectangles[gap])
    return _split_parts(walls, lines)


def _split_parts(walls: Centrelines, lines: Array) -> Centrelines:
    """Replace each of `walls` with the parts of its entry in `lines` that are long enough."""
    parts, index = shapely.get_parts(lines, return_index=True)
    is_wall = shapely.length(parts) > np.maximum(MIN_WALL_LENGTH_MM, walls.thickness[index])
    return Centrelines(parts, walls.thickness[index], walls.is_exterior[index])[is_wall]


def _join_ends(walls: Centrelines, space: FreeSpace) -> Centrelines:
    """Move each end along its wall to the centreline of the wall that it meets."""
    coordinates, wall_index = shapely.get_coordinates(
        shapely.remove_repeated_points(walls.lines, 0.01), return_index=True
    )
    if not len(coordinates):
        return walls
    points = to_complex(coordinates)
    rows = np.flatnonzero(wall_index[:-1] == wall_index[1:])
    chords, chord_wall = Edges(points[rows], points[rows + 1]), wall_index[rows]
    is_first, is_last = (np.diff(wall_index, **{side: -1}) != 0 for side in ("prepend", "append"))
    ends = np.flatnonzero((is_first | is_last) & ~shapely.is_closed(walls.lines)[wall_index])
    step = points[ends] - points[ends + np.where(is_first[ends], 1, -1)]
    outward, thickness = step / abs(step), walls.thickness[wall_index[ends]]
    extent, _ = space.faces.cast_rays(points[ends] - outward, outward, 2 * MAX_WALL_THICKNESS_MM)

    end, chord = chords.query_near(make_points(points[ends]), MAX_WALL_THICKNESS_MM + MAX_CORNER_GAP_MM)
    relative = chords.direction[chord] * outward[end].conj()
    is_oblique = (abs(relative.imag) > 0.17) & (chord_wall[chord] != wall_index[ends[end]])
    end, chord, relative = end[is_oblique], chord[is_oblique], relative[is_oblique]
    start = (chords.start[chord] - points[ends[end]]) * outward[end].conj()
    along_chord = -start.imag / relative.imag
    advance = start.real + along_chord * relative.real
    overshoot = np.maximum(np.maximum(-along_chord, along_chord - chords.length[chord]), 0)
    sine, other_thickness = abs(relative.imag), walls.thickness[chord_wall[chord]]
    is_joint = advance > -np.minimum(other_thickness / 2 + 30, abs(step[end]) / 2)
    is_joint &= advance < np.minimum(extent[end] + 30, other_thickness / 2 / np.maximum(sine, 0.5) + MAX_CORNER_GAP_MM)
    is_joint &= overshoot < thickness[end] / 2 / np.maximum(sine, 0.5) + MAX_CORNER_GAP_MM
    joints = np.flatnonzero(is_joint)
    joints = joints[find_group_minima((abs(advance) + 1.5 * overshoot)[joints], end[joints])]
    shift = np.where(extent < MAX_JUNCTION_SIZE_MM / 4, extent - 1 - STROKE_RADIUS_MM, 0)
    shift[end[joints]] = advance[joints]
    points[ends] += shift * outward
    return Centrelines(
        shapely.linestrings(to_coordinates(points), indices=wall_index), walls.thickness, walls.is_exterior
    )


def _get_points(lines: Array, index: int) -> Array:
    return to_complex(shapely.get_coordinates(shapely.get_point(lines, index)))
