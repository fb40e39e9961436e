"""Join dashed lines and arcs that were plotted as separate dashes."""

import numpy as np

from planspot.core import Array, Strokes
from planspot.readers.plot.chords import IndexRanges, as_complex, as_xy, compute_angle
from planspot.readers.plot.fitting import fit_circles

MAX_GAP_DOTS = 150  # About 6 mm of paper.
MIN_DASH_DOTS = 2.5
MAX_DASH_TO_GAP = 12  # Longer pieces are wall faces between partitions.
MAX_ANGLE = np.radians(50)
MIN_ARC_DASHES = 4
FINE_RESOLUTION_DIVISOR = 20


def join_dashes(strokes: Strokes, paint: Array, resolution: float) -> tuple[Strokes, Array, Array]:
    """Merge consecutive collinear or concentric strokes that have the same `paint` and equal gaps.

    Returns:
        The merged strokes, the input row of each, and the mask of those that were merged.
    """
    # A very small line type scale gives dashes below the resolution, which print as a solid line.
    strokes, fine_rows, is_fine = _join_at_resolution(strokes, paint, resolution / FINE_RESOLUTION_DIVISOR)
    strokes, rows, is_joined = _join_at_resolution(strokes, paint[fine_rows], resolution)
    return strokes, fine_rows[rows], is_joined | is_fine[rows]


def _join_at_resolution(strokes: Strokes, paint: Array, resolution: float) -> tuple[Strokes, Array, Array]:
    rows = np.flatnonzero(strokes.lengths > MIN_DASH_DOTS * resolution)  # Dots have no direction.
    start, end = as_complex(strokes.ends[rows]).T
    step, gap = end - start, start[1:] - end[:-1]
    width = abs(gap)
    is_joined = (
        (paint[rows[1:]] == paint[rows[:-1]])
        & (width > resolution)
        & (width < MAX_GAP_DOTS * resolution)
        & (np.maximum(abs(compute_angle(step[:-1], gap)), abs(compute_angle(gap, step[1:]))) < MAX_ANGLE)
    )
    ranges = _find_regular_ranges(is_joined, width, abs(step), resolution)

    members = np.flatnonzero(ranges.repeat_values(ranges.sizes >= 3))
    ranges = IndexRanges.from_labels(ranges.repeat_values(ranges.first_index)[members])
    rows, start, end = rows[members], start[members], end[members]
    points, vertices = np.c_[start, end].ravel(), IndexRanges(2 * ranges.offsets)
    origin, span = start[ranges.first_index], end[ranges.last_index] - start[ranges.first_index]
    aligned = (points - vertices.repeat_values(origin)) * vertices.repeat_values(np.exp(-1j * np.angle(span)))
    is_straight = strokes.lengths[rows] < 1.01 * abs(end - start)
    is_line = (vertices.max(abs(aligned.imag)) < 1.5 * resolution) & ranges.min(is_straight)
    circles = fit_circles(points, vertices)
    is_arc = ~is_line & (circles.error < resolution + 0.005 * circles.radius) & (ranges.sizes >= MIN_ARC_DASHES)

    first_index, last_index = rows[ranges.first_index], rows[ranges.last_index]
    depth = np.zeros(len(strokes) + 1, np.int64)
    depth[first_index[is_line | is_arc]] += 1
    depth[last_index[is_line | is_arc] + 1] -= 1
    kept = np.flatnonzero(np.cumsum(depth)[:-1] == 0)
    lines = Strokes.lines(as_xy(origin[is_line]), as_xy((origin + span)[is_line]))
    source = np.r_[kept, first_index[is_line], first_index[is_arc]]
    order = np.argsort(source, kind="stable")
    joined = Strokes.concatenate([strokes[kept], lines, circles.to_strokes(is_arc)])
    return joined[order], source[order], order >= len(kept)


def _find_regular_ranges(is_joined: Array, gap: Array, dash: Array, resolution: float) -> IndexRanges:
    """Return the ranges of dashes that have equal gaps and a repeating pattern of lengths."""
    is_inner = is_joined[1:] & is_joined[:-1] & (abs(np.diff(gap)) < 0.05 * gap[1:] + 1.5 * resolution)
    is_inner &= dash[1:-1] < MAX_DASH_TO_GAP * gap[1:]
    is_even = np.zeros(len(is_joined), bool)
    is_even[1:] |= is_inner
    is_even[:-1] |= is_inner
    ranges = IndexRanges.from_links(is_even, len(dash))

    def is_close(value: Array, reference: Array) -> Array:
        return abs(value - reference) < 0.05 * reference + 1.5 * resolution

    # The end dashes may be truncated. The others have at most two distinct lengths.
    is_end = np.zeros(len(dash), bool)
    is_end[ranges.first_index] = is_end[ranges.last_index] = True
    longest, shortest = ranges.max(np.where(is_end, 0, dash)), ranges.min(np.where(is_end, np.inf, dash))
    is_extreme = is_close(dash, ranges.repeat_values(longest)) | is_close(dash, ranges.repeat_values(shortest))
    is_regular = ranges.min(is_end | is_extreme)
    is_regular &= ranges.max(dash) < 2 * longest + ranges.max(np.r_[gap, 0][: len(dash)] * ~is_end)
    first_dash = dash[ranges.first_index]
    is_regular &= (ranges.sizes > 4) | is_close(first_dash, dash[ranges.last_index]) | is_close(first_dash, longest)
    return IndexRanges.from_links(is_even & ranges.repeat_values(is_regular)[1:], len(dash))
