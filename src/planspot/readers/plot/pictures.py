"""Recognise a page whose plan is a raster picture, even if its grid, dimensions and title block are vectors."""

import numpy as np

from planspot.core import Drawing, Origin, Shape, Strokes
from planspot.core.geometry.boxes import BoxIndex, compute_box_areas, compute_box_sizes, pad_boxes
from planspot.readers.plot.canvas import Canvas
from planspot.readers.plot.chords import as_complex, compute_angle

MIN_PICTURE_COVERAGE = 0.03  # A fraction of the page's area. A logo covers less.
MIN_SCAN_COVERAGE = 0.25
MAX_ANNOTATION_STROKES = 5000  # A page with more line work is a vector drawing.
MAX_SURROUNDING_STROKES = 300  # The same, beside a picture that is neither large nor crossed by lines.
MAX_WALL_FRACTION = 0.7  # Of the page's width or height. Longer lines are its border.
MIN_WALL_LENGTH_DOTS = 100  # About 4 mm of paper.
WALL_THICKNESS_DOTS = (8, 130)  # From 70 mm at 1:200 to 275 mm at 1:50.
SWING_RADIUS_DOTS = (70, 1200)  # From 600 mm at 1:200 to 1 m at 1:20.
MIN_WALL_CORNERS = 8
MIN_SWINGS = 2


def is_picture_page(drawing: Drawing, canvas: Canvas) -> bool:
    """Return whether pictures fill much of the page, and its strokes include neither walls nor door swings."""
    pictures, page = canvas.get_picture_bounds(), np.array(canvas.page or drawing.extent_mm)
    picture_area, page_area = compute_box_areas(pictures).sum(), compute_box_areas(page)
    if picture_area <= MIN_PICTURE_COVERAGE * page_area * bool(len(drawing)):
        return False
    line_work = drawing[drawing.origin != Origin.GLYPH]
    if len(line_work) > MAX_ANNOTATION_STROKES:
        return False
    is_short = compute_box_sizes(line_work.strokes.bounds) < MAX_WALL_FRACTION * compute_box_sizes(page)
    line_work = line_work[np.flatnonzero(is_short.all(1))]
    if len(line_work) > MAX_SURROUNDING_STROKES and picture_area < MIN_SCAN_COVERAGE * page_area:
        crossed = BoxIndex(pictures).query_intersecting(line_work.strokes.bounds)[1]
        if compute_box_areas(pictures[np.unique(crossed)]).sum() < MIN_PICTURE_COVERAGE * page_area:
            return False
    return (
        _count_swings(line_work, canvas.resolution) < MIN_SWINGS
        and _count_wall_corners(line_work, canvas.resolution) < MIN_WALL_CORNERS
    )


def _count_swings(drawing: Drawing, resolution: float) -> int:
    """Count the quarter circles that have a line, the leaf, from their centre."""
    strokes = drawing.strokes
    is_arc = (strokes.shape == Shape.ARC) & (drawing.origin == Origin.PLAIN)
    arcs = strokes[is_arc & (abs(strokes.sweep - np.pi / 2) < np.pi / 12)]
    _, centre, u, _ = arcs.get_conics()
    radius = np.hypot(*u.T)
    lines = strokes[strokes.shape == Shape.LINE]
    ends = lines.ends.reshape(-1, 2)
    arc, end = BoxIndex(np.c_[ends, ends]).query_intersecting(pad_boxes(np.c_[centre, centre], 0.1 * radius))
    is_swing = abs(lines.lengths[end // 2] - radius[arc]) < 0.15 * radius[arc]
    is_swing &= (radius[arc] > SWING_RADIUS_DOTS[0] * resolution) & (radius[arc] < SWING_RADIUS_DOTS[1] * resolution)
    return len(np.unique(arc[is_swing]))


def _count_wall_corners(drawing: Drawing, resolution: float) -> int:
    """Count the points at which two wall faces end at an angle. Grid and dimension lines cross instead."""
    faces = _find_wall_faces(drawing, resolution)
    ends = faces.ends.reshape(-1, 2)
    boxes = np.c_[ends, ends]
    end, other = BoxIndex(boxes).query_intersecting(pad_boxes(boxes, 3 * resolution))
    step = np.diff(as_complex(faces.ends))[:, 0]
    is_corner = (end < other) & (abs(np.sin(compute_angle(step[end // 2], step[other // 2]))) > 0.5)
    return len(np.unique(end[is_corner]))


def _find_wall_faces(drawing: Drawing, resolution: float) -> Strokes:
    """Return the solid lines that run beside a parallel one, at the distance of a wall's two faces."""
    strokes = drawing.strokes
    is_long = strokes.lengths > MIN_WALL_LENGTH_DOTS * resolution
    lines = strokes[(strokes.shape == Shape.LINE) & (drawing.linetype == 0) & is_long]
    min_thickness, max_thickness = np.multiply(WALL_THICKNESS_DOTS, resolution)
    line, other = BoxIndex(lines.bounds).query_intersecting(pad_boxes(lines.bounds, max_thickness))
    ends = as_complex(lines.ends)
    direction = (ends[:, 1] - ends[:, 0]) / lines.lengths
    local = (ends[other] - ends[line, :1]) / direction[line, None]
    overlap = np.ptp(np.clip(local.real, 0, lines.lengths[line, None]), axis=1)
    thickness = abs(local.imag[:, 0])
    is_face = (np.ptp(local.imag, axis=1) < 3 * resolution) & (thickness > min_thickness) & (thickness < max_thickness)
    return lines[np.unique(line[is_face & (overlap > np.maximum(0.5 * lines.lengths[line], 3 * thickness))])]
