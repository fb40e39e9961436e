"""Detection of sheet frames, whose borders would otherwise connect all the views that touch them."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from planspot.analysis.views.captions import Captions
from planspot.analysis.views.grid import OccupancyGrid, is_in_sorted
from planspot.core import Array, Drawing, Shape, Strokes
from planspot.core.arrays import compute_group_bounds, factorize
from planspot.core.geometry.boxes import BoxIndex, compute_box_areas, compute_box_sizes, contains, pad_boxes

MIN_SIDE_MM = 5_000
SAMPLES_PER_SIDE = 48
MAX_CLEAR_SIDE_OCCUPANCY = 0.2
MIN_CLEAR_SIDES = 2  # A title block can occupy the other two.
MAX_STRIP_FRACTION = 0.3  # of the frame's area
MIN_FIELDS = 3
MIN_PAGE_FRACTION = 0.75
MAX_MARGIN_FRACTION = 0.05  # of the page's size; a wider band outside the frame may hold the title block
PAPER_ASPECTS = (297 / 210, 11 / 8.5, 17 / 11)  # ISO A and ANSI sizes
ASPECT_TOLERANCE = 0.004
MIN_ROW_HEIGHTS = 3  # distinct heights, which distinguish a title block from a row of parking bays

SNAP_MM = 20
MIN_LINE_MM = 1_000


@dataclass(frozen=True)
class Frames:
    """The frames of a drawing."""

    boxes: Array
    is_border: Array  # mask of the strokes on the sides of `boxes`, or in the margin of a page
    strips: Array  # boxes of the title blocks that span a whole side


def find_frames(drawing: Drawing, grid: OccupancyGrid, captions: Captions, is_swing: Array, is_wall: Array) -> Frames:
    """Find the large rectangles that contain door swings or a title, fill a page, or have the shape of paper.

    Unlike a building outline, a frame has at least MIN_CLEAR_SIDES sides with almost no strokes nearby.
    """
    rows = find_axis_aligned_lines(drawing.strokes)
    lines, swings = drawing.strokes.bounds[rows], drawing.strokes.bounds[is_swing]
    long_lines = np.r_[lines, merge_collinear_lines(lines)]
    long_lines = long_lines[compute_box_sizes(long_lines).max(1) >= MIN_SIDE_MM]
    boxes = find_rectangles(long_lines)
    if not len(boxes):
        return Frames(boxes, np.zeros(len(drawing), bool), boxes)
    index = BoxIndex(lines)

    def get_border_mask(frames: Array) -> Array:
        sides = pad_boxes(_get_sides(frames).reshape(-1, 4), SNAP_MM)
        side, line = index.query_intersecting(sides)
        is_border = np.zeros(len(drawing), bool)
        is_border[rows[line[contains(sides[side], lines[line])]]] = True
        return is_border

    sides = _get_sides(boxes)
    fractions = np.linspace(0, 1, SAMPLES_PER_SIDE)[:, None]
    cells = grid.get_cells_at(sides[..., None, :2] + compute_box_sizes(sides)[..., None, :] * fractions)
    is_clear = is_in_sorted(cells, grid.get_stroke_cells(~get_border_mask(boxes))).mean(2) <= MAX_CLEAR_SIDE_OCCUPANCY
    has_door = np.zeros(len(boxes), bool)
    has_door[BoxIndex(swings).query_intersecting(pad_boxes(sides.reshape(-1, 4), grid.cell_mm))[0] // 4] = True
    is_sheet = np.array([fills_page(drawing, box) for box in boxes])
    is_sheet |= _find_paper_outlines(boxes, drawing.strokes.bounds[is_wall])
    titles = captions.box[(captions.kind != "") & (captions.kind != "note")]
    is_sheet[BoxIndex(np.r_[swings, titles[:, [0, 1, 0, 1]]]).query_intersecting(boxes)[0]] = True
    boxes = boxes[is_sheet & (is_clear.sum(1) >= MIN_CLEAR_SIDES) & ~has_door]

    strips, long_line_index = [], BoxIndex(long_lines)
    for frame in boxes:
        candidates = _find_strips(frame, long_lines[long_line_index.query_intersecting(frame)])
        field_counts = [captions.count_fields_in(strip) for strip in candidates]
        if max(field_counts, default=0) >= MIN_FIELDS:
            strips.append(candidates[np.argmax(field_counts)])
        elif fills_page(drawing, frame):  # Plotted text may be strokes, so only the lines are tested.
            tabular_strips = [
                strip
                for strip in candidates
                if _has_rows(strip, lines[index.query_intersecting(strip)]) and not contains(strip, swings).any()
            ]
            strips += tabular_strips[-1:]
    return Frames(boxes, get_border_mask(boxes) | _find_margin_strokes(drawing, boxes), np.reshape(strips, (-1, 4)))


def fills_page(drawing: Drawing, frame: Array) -> bool:
    """Return whether `frame` lies in a page and covers at least MIN_PAGE_FRACTION of it."""
    pages = np.reshape(list(drawing.pages.values()), (-1, 4))
    is_filled = compute_box_areas(frame) >= MIN_PAGE_FRACTION * compute_box_areas(pages)
    return bool((is_filled & contains(pad_boxes(pages, SNAP_MM), frame)).any())


def _find_margin_strokes(drawing: Drawing, frames: Array) -> Array:
    """Return the mask of the strokes between a frame and the edge of its page, such as zone marks and rulers."""
    pages = np.reshape(list(drawing.pages.values()), (-1, 4))
    margins = []
    for frame in frames[[fills_page(drawing, frame) for frame in frames]]:
        page = pages[contains(pad_boxes(pages, SNAP_MM), frame)][0]
        is_narrow = abs(frame - page) <= MAX_MARGIN_FRACTION * np.tile(compute_box_sizes(page), 2)
        margins += [np.where(np.arange(4) == (side + 2) % 4, frame[side], page) for side in np.flatnonzero(is_narrow)]
    is_in_margin = np.zeros(len(drawing), bool)
    if margins:
        boxes, bounds = pad_boxes(np.array(margins), SNAP_MM), drawing.strokes.bounds
        row, margin = BoxIndex(boxes).query_intersecting(bounds)
        is_in_margin[row[contains(boxes[margin], bounds[row])]] = True
    return is_in_margin


def _find_paper_outlines(boxes: Array, walls: Array) -> Array:
    """Return the mask of the `boxes` that outline a sheet of paper around `walls`, or are the margin line of one."""
    sizes = compute_box_sizes(boxes)
    is_paper = (abs((sizes.max(1) / sizes.min(1))[:, None] / PAPER_ASPECTS - 1) <= ASPECT_TOLERANCE).any(1)
    areas, index = compute_box_areas(boxes), BoxIndex(boxes)
    paper, nested = index.query_intersecting(boxes[is_paper])
    paper = np.flatnonzero(is_paper)[paper]
    is_margin = contains(boxes[paper], boxes[nested]) & (areas[nested] >= MIN_PAGE_FRACTION * areas[paper])
    wall, box = index.query_intersecting(walls)
    is_inside = contains(pad_boxes(boxes[box], -SNAP_MM), walls[wall])
    is_on_side = ~is_inside & contains(pad_boxes(boxes[box], SNAP_MM), walls[wall])
    is_around_walls = np.isin(nested, np.setdiff1d(box[is_inside], box[is_on_side]))
    return np.isin(np.arange(len(boxes)), nested[is_margin & is_around_walls])


def _get_sides(boxes: Array) -> Array:
    """Return the four sides of each box as degenerate boxes, shape (n, 4, 4)."""
    return boxes[:, [[0, 1, 2, 1], [0, 3, 2, 3], [0, 1, 0, 3], [2, 1, 2, 3]]]


def _find_strips(frame: Array, lines: Array) -> list[Array]:
    """Return the strips between a side of `frame` and a line that spans it, in order of increasing area."""
    strips = []
    for axis in (0, 1):
        ends = [1 - axis, 3 - axis]
        for cut in np.unique(lines[(abs(lines[:, ends] - frame[ends]) <= 2 * SNAP_MM).all(1), axis]):
            strips += [np.where(np.arange(4) == side, cut, frame) for side in (axis, axis + 2)]
    strips = [strip for strip in strips if compute_box_areas(strip) <= MAX_STRIP_FRACTION * compute_box_areas(frame)]
    return sorted(strips, key=lambda strip: float(compute_box_areas(strip)))


def _has_rows(strip: Array, lines: Array) -> bool:
    """Return whether `lines` divide `strip` into rows of at least MIN_ROW_HEIGHTS distinct heights."""
    across = int(compute_box_sizes(strip).argmin())
    ends = [across, across + 2]
    positions = np.unique(lines[(abs(lines[:, ends] - strip[ends]) <= 2 * SNAP_MM).all(1), 1 - across])
    return len(set(np.rint(np.diff(positions) / (5 * SNAP_MM)).tolist()) - {0}) >= MIN_ROW_HEIGHTS


def find_axis_aligned_lines(strokes: Strokes) -> Array:
    """Return the rows of the horizontal and vertical lines that are at least MIN_LINE_MM long."""
    rows = np.flatnonzero((strokes.shape == Shape.LINE) & (strokes.lengths >= MIN_LINE_MM))
    return rows[compute_box_sizes(strokes.bounds[rows]).min(1) < SNAP_MM]


def merge_collinear_lines(lines: Array) -> Array:
    """Return the box of each chain of two or more collinear lines that touch or overlap. Lines are given as boxes."""
    if not len(lines):
        return lines
    axis, rows = compute_box_sizes(lines).argmax(1), np.arange(len(lines))
    line_index = factorize(np.rint(lines[rows, 1 - axis] / SNAP_MM) * 2 + axis)
    # Offsetting each infinite line to a disjoint range lets one sweep merge the intervals of all of them.
    shift = line_index * (np.ptp(lines) + 2 * SNAP_MM)
    starts, ends = lines[rows, axis] + shift, lines[rows, axis + 2] + shift
    order = np.argsort(starts)
    run = np.r_[0, np.cumsum(starts[order][1:] > np.maximum.accumulate(ends[order])[:-1] + SNAP_MM)]
    return compute_group_bounds(lines[order], run, run[-1] + 1)[np.bincount(run) > 1]


def find_rectangles(lines: Array) -> Array:
    """Return the boxes whose four sides are all in `lines`, shape (n, 4)."""
    snapped = {tuple(line) for line in np.rint(lines / SNAP_MM).tolist()}
    tops = defaultdict(list)
    for x0, y0, x1, y1 in snapped:
        if x0 == x1:
            tops[x0, y0].append(y1)
    boxes = [
        (x0, y0, x1, top)
        for x0, y0, x1, y1 in snapped
        if y0 == y1
        for top in tops[x0, y0]
        if (x1, y0, x1, top) in snapped and (x0, top, x1, top) in snapped
    ]
    return np.reshape(sorted(boxes), (-1, 4)) * float(SNAP_MM)
