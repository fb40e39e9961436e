"""Recover lines, arcs, circles, ellipses and freeform curves from chords."""

import numpy as np

from planspot.core import Array, Strokes
from planspot.readers.plot.chords import STRAIGHT, Chords, IndexRanges, as_xy, compute_angle
from planspot.readers.plot.fitting import Conics, fit_circles, fit_ellipses

MAX_CHORD_ANGLE = np.radians(32)  # A regular 12-gon is read as a circle; an octagon is not.
MAX_BEZIER_ANGLE = np.radians(16)
MAX_LENGTH_RATIO = 2.5
MIN_CURVE_ANGLE = np.radians(10)
SMOOTH_ANGLE = np.radians(12)
MAX_SAGITTA_DOTS = 5  # A larger sagitta indicates a real corner.
BEZIER_ERROR = 0.002  # A fraction of the radius.
ROUNDING_ERROR = 0.08  # The largest error attributed to the plotter's grid, as a fraction of the radius.

StrokeBatches = list[tuple[Strokes, Array]]


def recover_strokes(chords: Chords, paint: Array, resolution: float) -> tuple[Strokes, Array]:
    """Return the strokes in painting order, and the index of each one's first chord. `paint` is per chord."""
    batches: StrokeBatches = []
    is_bezier = chords.bezier != STRAIGHT
    for mask, recover in ((is_bezier, _recover_from_beziers), (~is_bezier, _recover_from_lines)):
        rows = np.flatnonzero(mask)
        batches += [(strokes, rows[index]) for strokes, index in recover(chords[rows], paint[rows], resolution)]
    first_index = np.concatenate([first_index for _, first_index in batches])
    order = np.argsort(first_index, kind="stable")
    return Strokes.concatenate([strokes for strokes, _ in batches])[order], first_index[order]


def _is_good_fit(conics: Conics, resolution: float) -> Array:
    return conics.error <= BEZIER_ERROR * conics.radius + np.minimum(resolution, ROUNDING_ERROR * conics.radius)


def _make_curves(points: Array, ranges: IndexRanges, rows: Array) -> Strokes:
    return Strokes(as_xy(points), ranges.offsets, np.zeros(len(ranges)))[rows]


def _recover_from_beziers(chords: Chords, paint: Array, resolution: float) -> StrokeBatches:
    """Fit each smooth range with a circle, else an ellipse, else tangent arcs, else a freeform curve."""
    step, is_same_bezier = chords.step, chords.bezier[1:] == chords.bezier[:-1]
    bend = abs(compute_angle(step[:-1], step[1:]))
    is_smooth = (chords.subpath[1:] == chords.subpath[:-1]) & (bend < MAX_BEZIER_ANGLE)
    is_joined = (is_smooth | is_same_bezier) & (abs(chords.start[1:] - chords.end[:-1]) < resolution / 100)
    ranges = IndexRanges.from_links(is_joined, len(chords))
    points, vertices = chords.get_vertices(ranges)
    circles, ellipses = fit_circles(points, vertices), fit_ellipses(points, vertices)
    is_circle = _is_good_fit(circles, resolution / 2) & (ranges.sizes > 1)
    is_ellipse = ~is_circle & _is_good_fit(ellipses, 0) & (abs(ellipses.sweep) > np.pi / 3) & (ranges.sizes > 5)

    beziers = IndexRanges.from_links(is_joined & is_same_bezier, len(chords))
    pieces = fit_circles(*chords.get_vertices(beziers))
    is_round = _is_good_fit(pieces, 0) & (beziers.sizes > 1)
    is_compound = ~is_circle & ~is_ellipse & ranges.min(beziers.repeat_values(is_round))
    centre, radius = beziers.repeat_values(pieces.centre), beziers.repeat_values(pieces.radius)
    parts = IndexRanges.from_links(is_joined & (abs(np.diff(centre)) < 0.03 * radius[1:]), len(chords))
    arcs = fit_circles(*chords.get_vertices(parts))
    is_arc = _is_good_fit(arcs, resolution / 2) & (abs(arcs.sweep) > MIN_CURVE_ANGLE)
    is_compound &= ranges.min(parts.repeat_values(is_arc))
    is_part = ranges.repeat_values(is_compound)[parts.first_index]

    is_freeform = ~(is_circle | is_ellipse | is_compound)
    return [
        (circles.to_strokes(is_circle), ranges.first_index[is_circle]),
        (ellipses.to_strokes(is_ellipse), ranges.first_index[is_ellipse]),
        (arcs.to_strokes(is_part), parts.first_index[is_part]),
        (_make_curves(points, vertices, is_freeform), ranges.first_index[is_freeform]),
    ]


def _recover_from_lines(chords: Chords, paint: Array, resolution: float) -> StrokeBatches:
    """Fit a curve to chords of similar length that meet at small angles, even if each is a separate path."""
    step, length = chords.step, abs(chords.step)
    shorter, longer = np.minimum(length[1:], length[:-1]), np.maximum(length[1:], length[:-1])
    bend = abs(compute_angle(step[:-1], step[1:]))
    # Rounding to the plotter's grid rotates short chords.
    tolerance = np.minimum(resolution / np.maximum(shorter, resolution), MAX_CHORD_ANGLE)
    sagitta = longer * bend / 8
    subpaths = IndexRanges.from_labels(chords.subpath)
    is_single = subpaths.repeat_values(subpaths.sizes == 1)
    is_joined = (
        ((chords.subpath[1:] == chords.subpath[:-1]) | (is_single[1:] & is_single[:-1] & (paint[1:] == paint[:-1])))
        & (abs(chords.start[1:] - chords.end[:-1]) < resolution / 10)
        & (longer < MAX_LENGTH_RATIO * shorter + resolution)
        & (bend < MAX_CHORD_ANGLE + tolerance)
        & ((sagitta < MAX_SAGITTA_DOTS * resolution) | (bend < SMOOTH_ANGLE))
    )
    ranges = IndexRanges.from_links(is_joined, len(chords))
    rows = np.flatnonzero(ranges.repeat_values(ranges.sizes >= 3))
    chains = IndexRanges.from_labels(ranges.repeat_values(ranges.first_index)[rows])
    points, vertices = chords[rows].get_vertices(chains)
    first_index, last_index = rows[chains.first_index], rows[chains.last_index]

    bends = np.r_[np.where(is_joined, bend, 0), 0][rows]
    # A chain whose bending is concentrated at one vertex has a corner, and is not a curve.
    is_curved = (chains.sum(bends) > MIN_CURVE_ANGLE) & (chains.max(bends) < 0.75 * chains.sum(bends))
    circles, ellipses = fit_circles(points, vertices), fit_ellipses(points, vertices)
    is_circle = is_curved & _is_good_fit(circles, resolution) & (abs(circles.sweep) > MIN_CURVE_ANGLE)
    is_closed = abs(chords.end[last_index] - chords.start[first_index]) < resolution
    is_ellipse = is_curved & ~is_circle & is_closed & _is_good_fit(ellipses, resolution)
    is_freeform = is_curved & ~is_circle & ~is_ellipse & (chains.sizes > 3)

    is_line = length > 0
    is_line[rows[chains.repeat_values(is_circle | is_ellipse | is_freeform)]] = False
    return [
        (circles.to_strokes(is_circle), first_index[is_circle]),
        (ellipses.to_strokes(is_ellipse), first_index[is_ellipse]),
        (_make_curves(points, vertices, is_freeform), first_index[is_freeform]),
        (Strokes.lines(as_xy(chords.start[is_line]), as_xy(chords.end[is_line])), np.flatnonzero(is_line)),
    ]
