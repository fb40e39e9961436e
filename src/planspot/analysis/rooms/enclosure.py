"""`Enclosure`: the free space of one view, closed at its openings and classified into rooms and outdoor space."""

from dataclasses import dataclass

import numpy as np
import shapely

from planspot.analysis.rooms.labels import NUMBER_KINDS, RoomLabel, TextLine, build_label, matches_names
from planspot.analysis.rooms.necks import find_necks
from planspot.analysis.rooms.separators import SeparatorKind, Separators, find_separators
from planspot.analysis.walls.edges import Edges, make_points
from planspot.analysis.walls.free_space import STROKE_RADIUS_MM, FreeSpace
from planspot.analysis.walls.gaps import MAX_WALL_THICKNESS_MM, SIDE_DISTANCES_MM, Gaps, fit_gaps
from planspot.analysis.walls.openings import find_door_axes, find_window_axes
from planspot.analysis.walls.plan import Plan
from planspot.core import Array
from planspot.core.arrays import label_components, split_rows_by_group

MIN_ROOM_AREA_MM2 = 0.45e6
MIN_ROOM_RADIUS_MM = 255.0  # of the inscribed circle
MIN_EMPTY_ROOM_RADIUS_MM = 560.0  # without a label, door or symbol; anything narrower is a thick wall or a duct
CORRIDOR_PERIMETER_PER_DOOR_MM = 35_000.0
MAX_MASONRY_RADIUS_MM = 930.0
MIN_OPEN_PERIMETER_FRACTION = 0.28
MIN_COURTYARD_WINDOWS = 2


@dataclass(frozen=True, eq=False)
class Enclosure:
    space: FreeSpace
    is_outdoor: Array  # per cell; the other cells are rooms
    labels: list[RoomLabel]  # per cell
    doors: Gaps
    windows: Gaps
    separators: Separators


def build_enclosure(plan: Plan, lines: list[TextLine]) -> Enclosure:
    """Divide a plan with at least one solid into rooms. `lines` is the text in and around it."""
    lines = _remove_dimension_values(plan, lines)
    centres = np.array([line.centre for line in lines], complex)
    label_points = centres[np.array([line.identifies_room for line in lines], bool)]
    space = plan.build_free_space()
    doors, windows = find_door_axes(plan, space), find_window_axes(plan)
    space = _fill_voids(space, np.r_[label_points, doors.compute_side_points(480).ravel(), plan.furnishing_centres])

    doors, windows = (fit_gaps(gaps, space, plan.wall_chords) for gaps in (doors, windows))
    space = space.subtract(Gaps.concatenate(doors, windows[windows.thickness > 0]).build_solids())
    door_points = doors.compute_side_points(SIDE_DISTANCES_MM[1]).ravel()
    interior_points = np.r_[door_points, plan.furnishing_centres]
    separators = find_separators(plan, space, doors, label_points, interior_points)
    space = space.subtract(separators.gaps.build_solids())
    necks = find_necks(space, label_points, interior_points)
    separators = Separators(
        Gaps.concatenate(separators.gaps, necks), np.r_[separators.kind, np.full(len(necks), SeparatorKind.NECK)]
    )
    space = space.subtract(necks.build_solids())
    access_points = np.r_[label_points, door_points, separators.gaps.compute_side_points(SIDE_DISTANCES_MM[0]).ravel()]
    space = _merge_across_lines(space, access_points, plan.furnishing_centres)
    space = _fill_voids(space, np.r_[label_points, interior_points])

    cell_index = space.locate_points(centres)
    labels = [build_label([])] * len(space.cells)
    for rows in split_rows_by_group(cell_index):
        if cell_index[rows[0]] > 0:
            labels[cell_index[rows[0]]] = build_label([lines[row] for row in rows.tolist()])
    return Enclosure(space, _find_outdoor_cells(plan, space, labels, windows), labels, doors, windows, separators)


def _remove_dimension_values(plan: Plan, lines: list[TextLine]) -> list[TextLine]:
    """Remove the numbers that stand on a parallel dimension line."""
    numbers = [line for line in lines if line.kind in NUMBER_KINDS and not any(map(str.isalpha, line.content))]
    if not numbers:
        return lines
    chords, _ = plan.build_chords(plan.get_mask("dimension"))
    centres, directions, heights = map(
        np.array, zip(*((n.centre, n.direction, n.height) for n in numbers), strict=True)
    )
    number, chord = chords.query_near(make_points(centres), 1.5 * heights)
    values = {numbers[index] for index in number[abs((chords.direction[chord] / directions[number]).imag) < 0.1]}
    return [line for line in lines if line not in values]


def _measure_line_boundaries(space: FreeSpace, cells: Array) -> tuple[Array, Array, Array]:
    """Return the pairs of one of `cells` and a neighbour across a single line, and that fraction of its perimeter."""
    faces, _ = Edges.from_polygons(space.cells[cells])
    inner, outer = (
        space.locate_points(faces.middle + 1j * side * faces.direction) for side in (1, -3 * STROKE_RADIUS_MM)
    )
    is_shared = (inner >= 0) & (outer >= 0) & (inner != outer)
    pairs, pair_index = np.unique(np.c_[inner, outer][is_shared], axis=0, return_inverse=True)
    lengths = np.bincount(pair_index.ravel(), faces.length[is_shared])
    return pairs[:, 0], pairs[:, 1], lengths / shapely.length(space.cells[pairs[:, 0]])


def _merge_across_lines(space: FreeSpace, access_points: Array, furnishing_points: Array) -> FreeSpace:
    """Merge into its room each cell that is a platform, counter or floor marking whose outline is labelled as wall.

    Such a cell has none of `access_points`. Single lines either surround it, or cut a furnished part off a room.
    """
    has_access, is_furnished = space.contains_points(access_points), space.contains_points(furnishing_points)
    cell, neighbour, fraction = _measure_line_boundaries(space, np.flatnonzero(~has_access))
    total = np.bincount(cell, fraction * (neighbour > 0))[cell]
    is_merged = (total > 0.9) | (
        is_furnished[cell] & has_access[neighbour] & (np.bincount(cell)[cell] == 1) & (fraction > 0.15)
    )
    is_merged &= (cell > 0) & (neighbour > 0)
    group = label_components(cell[is_merged], neighbour[is_merged], len(space.cells))
    # A cupboard between two rooms belongs to neither.
    is_merged &= np.bincount(group, has_access)[group[cell]] <= 1
    return space.merge(label_components(cell[is_merged], neighbour[is_merged], len(space.cells)))


def _fill_voids(space: FreeSpace, evidence_points: Array) -> FreeSpace:
    """Make the cells solid that are too small to be rooms. A cell with one of `evidence_points` may be smaller."""
    evidence_count = space.count_points(evidence_points)
    has_evidence = evidence_count > 0
    radius = np.where(has_evidence, MIN_ROOM_RADIUS_MM, MIN_EMPTY_ROOM_RADIUS_MM)
    # The inside of thick masonry is divided from several spaces by nothing but its faces, which are single lines.
    cell, _, fraction = _measure_line_boundaries(space, np.flatnonzero(~has_evidence))
    is_masonry = (np.bincount(cell, fraction, len(radius)) > 0.55) & (np.bincount(cell, minlength=len(radius)) > 1)
    radius[is_masonry] = MAX_MASONRY_RADIUS_MM
    area, perimeter = shapely.area(space.cells), shapely.length(space.cells)
    # A polygon's inscribed radius is at least its area over its perimeter.
    is_room = area > radius * perimeter
    rows = np.flatnonzero(~is_room & (area > MIN_ROOM_AREA_MM2))
    is_room[rows] = ~shapely.is_empty(shapely.buffer(space.cells[rows], -radius[rows], quad_segs=2))
    # A network of thick walls is wide only at its junctions. Unlike a corridor, it has few doors for its length.
    is_network = (area < MAX_WALL_THICKNESS_MM / 2 * perimeter) & (perimeter**2 > 60 * area)
    is_room &= ~is_network | (evidence_count * CORRIDOR_PERIMETER_PER_DOOR_MM > perimeter)
    return space.select(is_room & (has_evidence | (area > 0.6 * radius * perimeter)))


def _find_outdoor_cells(plan: Plan, space: FreeSpace, labels: list[RoomLabel], windows: Gaps) -> Array:
    """Return whether each cell is the outside, a yard within a boundary wall, or a courtyard."""
    cell_count = len(space.cells)
    sides = windows.find_side_cells(space)
    sides = sides[(sides >= 0).all(1) & (sides[:, 0] != sides[:, 1])]
    is_inner = (sides > 0).all(1)
    inner_count = np.bincount(sides[is_inner].ravel(), minlength=cell_count)
    outer_count = np.bincount(sides[~is_inner].ravel(), minlength=cell_count)
    # The windows of several rooms face a yard, which has none of its own.
    neighbour_count = np.bincount(np.unique(np.sort(sides[is_inner]), axis=0).ravel(), minlength=cell_count)
    is_named = np.array([bool(label.names or label.number) for label in labels])
    is_yard = (neighbour_count >= MIN_COURTYARD_WINDOWS) & (inner_count > 4 * outer_count)
    enclosed_area = shapely.area(shapely.convex_hull(space.cells)) - shapely.area(space.cells)
    is_surrounding = (enclosed_area > 0.1 * shapely.area(space.cells)) & (inner_count > 0.5 * len(sides))
    is_outdoor = is_yard & (is_surrounding | ~is_named & (inner_count > 3))
    is_outdoor |= [matches_names(label, "outdoor_stems") for label in labels]
    # Where walls have a thickness, an empty space that single lines divide from the outside is paving or a plot.
    cell, neighbour, fraction = _measure_line_boundaries(space, np.arange(1, cell_count))
    if fraction @ shapely.length(space.cells[cell]) < 0.4 * shapely.length(space.cells[1:]).sum():
        is_open = np.bincount(cell, fraction * (neighbour == 0), cell_count) > MIN_OPEN_PERIMETER_FRACTION
        is_outdoor |= is_open & ~is_named & ~space.contains_points(plan.furnishing_centres)
    is_outdoor[0] = True
    return is_outdoor
