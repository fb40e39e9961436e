"""Separators: lines that close a room where no wall, door or window is labelled.

Candidates are generated generously, and one is kept only if the spaces on its two sides justify it.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from planspot.analysis.walls.edges import Edges, make_lines, make_points
from planspot.analysis.walls.free_space import FreeSpace
from planspot.analysis.walls.gaps import MAX_DOORWAY_MM, MAX_WALL_END_MM, Gaps, find_wall_gaps
from planspot.analysis.walls.plan import NOTATION_CLASSES, Plan
from planspot.core import Array

MAX_PASSAGE_MM = 2130.0  # between two wall ends; a wider gap joins zones of one open-plan room
MAX_PARTITION_STROKE_COUNT = 16  # A stair or fixture with more strokes is no mislabelled wall.
MIN_PARTITION_LENGTH_MM = 640.0
MAX_PARTITION_LENGTH_MM = 12_000.0
PARTITION_THICKNESS_MM = (18.0, 235.0)
TREAD_DEPTH_MM = 330.0
MAX_DOOR_DISTANCE_MM = 130.0  # from a jamb to the stroke that continues it
MIN_CHORD_LENGTH_MM = 240.0
MIN_COVERAGE, COVERAGE_SAMPLE_COUNT = 0.8, 11
SIDE_SAMPLES = (-0.29, 0.03, 0.31)  # from the middle of a separator, as fractions of its length
MIN_UNNAMED_AREA_MM2 = 1.2e6


class SeparatorKind(IntEnum):
    """In order of decreasing evidence."""

    DOOR = 0  # a gap with a swing
    DOOR_WALL = 1  # strokes of another class that continue a labelled door
    PARTITION = 2  # parallel strokes of another class, from wall to wall
    PASSAGE = 3  # a gap between two wall ends
    SIDE_PASSAGE = 4  # a gap between a wall end and the face of another wall
    LINE = 5  # a single stroke of another class, from wall to wall
    NECK = 6  # a narrowing of the outside, behind which lies a room


@dataclass(frozen=True, eq=False)
class Separators:
    gaps: Gaps
    kind: Array

    @property
    def is_virtual(self) -> Array:
        """Whether each one only delimits a room, so that no wall runs along it."""
        is_wide = (self.kind == SeparatorKind.SIDE_PASSAGE) & (self.gaps.axes.length > MAX_DOORWAY_MM)
        return is_wide | (self.kind >= SeparatorKind.LINE)

    def __getitem__(self, rows: Array) -> "Separators":
        return Separators(self.gaps[rows], self.kind[rows])


def find_separators(
    plan: Plan, space: FreeSpace, doors: Gaps, label_points: Array, interior_points: Array
) -> Separators:
    """Return the separators of `space`, whose labelled openings are closed.

    Args:
        plan: The strokes.
        space: The free space.
        doors: The gaps of the labelled doors.
        label_points: The positions of room names and numbers.
        interior_points: Points that suggest a room, such as those beside doors.
    """
    excluded = plan.get_mask("wall", "curtain_wall", "column", *NOTATION_CLASSES)
    instance = plan.spotting.instance + 1
    is_detailed = np.bincount(instance)[instance] > MAX_PARTITION_STROKE_COUNT
    excluded |= is_detailed & plan.get_mask("stair", "escalator", "fixture")
    chords, _ = plan.build_chords(~excluded, MIN_CHORD_LENGTH_MM)
    chords = chords[chords.length > MIN_CHORD_LENGTH_MM]
    wall_gaps = _classify_wall_gaps(plan, space, chords, doors)
    # A partition may end at another one that is mislabelled too.
    drawn_gaps = wall_gaps.gaps[wall_gaps.kind <= SeparatorKind.PARTITION]
    parts = [
        wall_gaps,
        _find_door_walls(chords, space, doors),
        _find_partitions(chords, space.subtract(drawn_gaps.build_solids())),
    ]
    candidates = Separators(Gaps.concatenate(*(part.gaps for part in parts)), np.concatenate([p.kind for p in parts]))
    # Of the strokes beside a door, the longest is the whole wall. Of other candidates, the shortest is the most likely.
    rank = candidates.gaps.axes.length.round() * np.where(candidates.kind == SeparatorKind.DOOR_WALL, -1, 1)
    candidates = _remove_crossings(candidates[np.lexsort((rank, candidates.kind))])
    return candidates[_select_separators(candidates, space, label_points, interior_points)]


def _classify_wall_gaps(plan: Plan, space: FreeSpace, chords: Edges, doors: Gaps) -> Separators:
    gaps, is_facing = find_wall_gaps(space)
    axes, thickness = gaps.axes, gaps.thickness
    kind = np.where(is_facing, SeparatorKind.PASSAGE, SeparatorKind.SIDE_PASSAGE)
    side = 0.5j * thickness * axes.direction
    face_coverages = [_measure_coverage(Edges(axes.start + s, axes.end + s), chords, 25) for s in (side, -side)]
    kind[(np.minimum(*face_coverages) > MIN_COVERAGE) & (thickness > 50)] = SeparatorKind.PARTITION
    # A door is set in a wall, so even a single line that continues it is one.
    is_at_door = doors.axes.is_near(np.c_[axes.start, axes.end], MAX_DOOR_DISTANCE_MM).any(1)
    kind[is_at_door & (_measure_coverage(axes, chords, thickness / 2 + 70) > MIN_COVERAGE)] = SeparatorKind.DOOR_WALL
    kind[_find_swing_gaps(plan, axes, thickness)] = SeparatorKind.DOOR
    return Separators(gaps, kind)


def _find_swing_gaps(plan: Plan, axes: Edges, thickness: Array) -> Array:
    """Return the indices of the gaps at which a swing that is not labelled as a door is hinged."""
    rows = np.flatnonzero(
        (plan.spotting.drawing.strokes.counts > 2) & (plan.stroke_sizes > 400) & ~plan.get_mask("door")
    )
    hinge, tips, is_swing = plan.find_swings(rows)
    hinge, tips = hinge[is_swing], tips[is_swing]
    swing, gap = axes.query_near(make_points(hinge), MAX_WALL_END_MM / 2 + 80)
    local = (np.c_[hinge[swing], tips[swing]] - axes.middle[gap, None]) / axes.direction[gap, None]
    is_inside = (abs(local.real) < axes.length[gap, None] / 2 + 80) & (abs(local.imag) < thickness[gap, None] / 2 + 80)
    is_hinged = is_inside[:, 0] & (abs(local[:, 0].real) > axes.length[gap] / 2 - 150) & is_inside[:, 1:].any(1)
    return gap[is_hinged & (axes.length[gap] < 2.4 * abs(tips[swing, 0] - hinge[swing]))]


def _find_door_walls(chords: Edges, space: FreeSpace, doors: Gaps) -> Separators:
    """Return the chords in free space that continue the axis of a door, such as the back of a built-in cupboard."""
    ends = np.r_[doors.axes.start, doors.axes.end]
    end, chord = chords.query_near(make_points(ends), MAX_DOOR_DISTANCE_MM)
    outward = np.r_[-doors.axes.direction, doors.axes.direction][end]
    is_continuation = abs((chords.direction[chord] / outward).imag) < 0.03
    is_continuation &= ((chords.middle[chord] - ends[end]) / outward).real > chords.length[
        chord
    ] / 2 - MAX_DOOR_DISTANCE_MM
    lines = chords[np.unique(chord[is_continuation])]
    lines = lines[(space.locate_points(lines.middle) >= 0) & ~space.faces.is_near(lines.middle, 150)]
    return Separators(Gaps.from_axes(lines), np.full(len(lines), SeparatorKind.DOOR_WALL))


def _find_partitions(chords: Edges, space: FreeSpace) -> Separators:
    """Return the lines along `chords` that cross the free space from one solid to another."""
    seeds = chords[chords.length > MIN_PARTITION_LENGTH_MM]
    seeds = seeds[space.locate_points(seeds.middle) >= 0]
    limit = np.minimum(3 * seeds.length, MAX_PARTITION_LENGTH_MM)
    back, ahead = (space.faces.cast_rays(seeds.middle, sign * seeds.direction, limit)[0] for sign in (-1, 1))
    rows = np.flatnonzero(np.isfinite(back + ahead) & (np.minimum(back, ahead) > seeds.length / 2 - MAX_WALL_END_MM))
    direction = seeds.direction[rows]
    lines = Edges(seeds.middle[rows] - back[rows] * direction, seeds.middle[rows] + ahead[rows] * direction)
    lines = lines[~space.faces.is_near(lines.middle, 250)]
    lines = lines[_measure_coverage(lines, chords, 45) > MIN_COVERAGE]

    line, other = chords.query_near(make_points(lines.middle), TREAD_DEPTH_MM)
    offset = ((chords.middle[other] - lines.middle[line]) / lines.direction[line]).imag
    is_parallel = abs((chords.direction[other] / lines.direction[line]).imag) < 0.02
    is_parallel &= chords.length[other] > 0.15 * lines.length[line]
    line, offset = line[is_parallel], offset[is_parallel]
    low, high = np.zeros((2, len(lines)))
    np.minimum.at(low, line, offset)
    np.maximum.at(high, line, offset)
    shift = 0.5j * (low + high) * lines.direction
    gaps = Gaps.from_axes(Edges(lines.start + shift, lines.end + shift), high - low)
    kind = np.where(high - low > PARTITION_THICKNESS_MM[0], SeparatorKind.PARTITION, SeparatorKind.LINE)
    # A wider band of parallel lines is a flight of treads, a counter or a floor pattern.
    return Separators(gaps, kind)[high - low < PARTITION_THICKNESS_MM[1]]


def _measure_coverage(lines: Edges, chords: Edges, max_distance: Array | float) -> Array:
    """Return the fraction of each line that has a parallel chord within `max_distance`."""
    fractions = np.linspace(0.06, 0.94, COVERAGE_SAMPLE_COUNT)
    samples = lines.start[:, None] + fractions * (lines.end - lines.start)[:, None]
    radii = np.repeat(np.broadcast_to(max_distance, len(lines)), len(fractions))
    sample, chord = chords.query_near(make_points(samples.ravel()), radii)
    is_parallel = abs((chords.direction[chord] / lines.direction[sample // len(fractions)]).imag) < 0.03
    return np.bincount(np.unique(sample[is_parallel]) // len(fractions), minlength=len(lines)) / len(fractions)


def _remove_crossings(candidates: Separators) -> Separators:
    """Remove each candidate that crosses or repeats an earlier one."""
    axes = candidates.gaps.axes
    inset = axes.direction * np.minimum(axes.length / 3, 260)
    cores = make_lines(axes.start + inset, axes.end - inset)
    later, earlier = shapely.STRtree(cores).query(cores, "dwithin", 140 + candidates.gaps.thickness / 2)
    is_kept = np.ones(len(axes), bool)
    for index, other in zip(later.tolist(), earlier.tolist(), strict=True):
        if other < index and is_kept[other]:
            is_kept[index] = False
    return candidates[is_kept]


def _select_separators(candidates: Separators, space: FreeSpace, label_points: Array, interior_points: Array) -> Array:
    """Split `space` at all candidates, then merge across the unjustified ones, weakest first. Return the others."""
    gaps = candidates.gaps
    pieces = space.subtract(gaps.build_solids())
    # Another separator may end at this one, so that it has several pairs of sides.
    sample_gap = np.repeat(np.arange(len(gaps)), len(SIDE_SAMPLES))
    shifts = np.outer(gaps.axes.end - gaps.axes.start, SIDE_SAMPLES).ravel()
    shifted = Edges(gaps.axes.start[sample_gap] + shifts, gaps.axes.end[sample_gap] + shifts)
    sides = Gaps.from_axes(shifted, gaps.thickness[sample_gap]).find_side_cells(pieces)
    totals = np.c_[pieces.count_points(label_points), pieces.count_points(interior_points), shapely.area(pieces.cells)]
    has_labels = bool(np.count_nonzero(totals[1:, 0]) >= 2)
    components = DisjointSet(range(len(pieces.cells)))
    rows = np.flatnonzero((sides >= 0).all(1))[::-1]
    # Merging with the outside comes last, so that a room is whole when its exterior gap is evaluated.
    rows = rows[np.argsort((sides[rows] == 0).any(1), kind="stable")]
    for row in rows.tolist():
        left, right = (components[side] for side in sides[row].tolist())
        if left == right:
            continue
        kind, width = candidates.kind[sample_gap[row]], gaps.axes.length[sample_gap[row]]
        if components[0] in (left, right):
            is_justified = _is_exterior_separator(kind, width, totals[right if left == components[0] else left])
        else:
            is_justified = _is_interior_separator(kind, width, totals[[left, right]], has_labels)
        if not is_justified:
            components.merge(left, right)
            totals[components[left]] = totals[left] + totals[right]
    is_dividing = [not components.connected(*sides[row].tolist()) for row in rows.tolist()]
    return np.union1d(
        sample_gap[rows[np.array(is_dividing, bool)]], np.flatnonzero(candidates.kind == SeparatorKind.DOOR)
    )


def _is_exterior_separator(kind: int, width: float, totals: Array) -> bool:
    label_count, interior_count, area = totals
    if kind == SeparatorKind.DOOR or (kind == SeparatorKind.PASSAGE and width < MAX_DOORWAY_MM):
        return True
    if label_count:
        return kind != SeparatorKind.LINE or area > 0.5 * width**2
    return bool(interior_count) and kind <= SeparatorKind.PASSAGE and area > 0.5 * width**2


def _is_interior_separator(kind: int, width: float, totals: Array, has_labels: bool) -> bool:
    label_count, interior_count, area = totals.min(0)
    match kind:
        case SeparatorKind.DOOR:
            return True
        case SeparatorKind.DOOR_WALL:
            return bool(totals[:, :2].any(1).all())
        case SeparatorKind.PARTITION:
            return bool(label_count if has_labels else interior_count and area > 4 * MIN_UNNAMED_AREA_MM2)
        case SeparatorKind.PASSAGE if label_count:
            return width < MAX_PASSAGE_MM
        case SeparatorKind.PASSAGE:
            # An unlabelled space beside a labelled one may be its alcove.
            return width < MAX_DOORWAY_MM and area > MIN_UNNAMED_AREA_MM2 * (4 if totals[:, 0].any() else 1)
        case SeparatorKind.SIDE_PASSAGE:
            return width < MAX_DOORWAY_MM and bool(label_count)
    return False
