"""Mirroring, dash patterns, hatching and clipping against boxes."""

from collections.abc import Sequence

import numpy as np

from planspot.core import Array, Box, Strokes
from planspot.core.arrays import compute_ragged_indices
from planspot.generator.geometry import Point

MAX_REPEATS = 400  # of a dash pattern along one stroke, or of lines in one hatch


def mirror_points(*points: Point) -> list[Point]:
    """Return `points` followed by their reflections in x = 0, in reverse order: a symmetric path."""
    return [*points, *((-x, y) for x, y in reversed(points))]


def explode_to_chords(strokes: Strokes, max_angle: float = np.pi / 12) -> tuple[Strokes, Array]:
    """Return `strokes` as single lines, with at most `max_angle` radians per chord, and each line's source row."""
    starts, ends, rows = strokes.flattened(max_angle).get_chords()
    return Strokes.lines(starts, ends), rows


def slice_strokes(strokes: Strokes, rows: Array, start: Array, end: Array) -> Strokes:
    """Return the part of each line or conic `rows[i]` between the fractions `start[i]` and `end[i]` of its extent."""
    point_index, sweep = strokes.offsets[rows], strokes.sweep[rows]
    a, b = strokes.points[point_index], strokes.points[point_index + 1]
    line, conic = np.flatnonzero(sweep == 0), np.flatnonzero(sweep)
    lines = Strokes.lines((a + (b - a) * start[:, None])[line], (a + (b - a) * end[:, None])[line])
    if not len(conic):
        return lines
    u, v = (b - a)[conic], strokes.points[point_index[conic] + 2] - a[conic]
    conics = Strokes.ellipses(a[conic], u, v, (start * sweep)[conic], ((end - start) * sweep)[conic])
    return Strokes.concatenate([lines, conics])[np.argsort(np.r_[line, conic])]


def split_into_dashes(strokes: Strokes, pattern: Sequence[float]) -> tuple[Strokes, Array]:
    """Split lines and conics into one stroke per dash. Polylines and strokes within one period are unchanged.

    Args:
        strokes: The strokes to split.
        pattern: Alternating dash and gap lengths, in millimetres.

    Returns:
        The new strokes, and the row of `strokes` that each came from.
    """
    period, stops = sum(pattern), np.cumsum([0, *pattern]) / sum(pattern)
    is_cut = (strokes.lengths > period) & ((strokes.counts == 2) | (strokes.sweep > 0))
    cut, whole = np.flatnonzero(is_cut), np.flatnonzero(~is_cut)
    repeats = np.minimum(np.round(strokes.lengths[cut] / period), MAX_REPEATS).astype(np.int64)
    dashes_per_period = len(pattern) // 2
    stroke_index, dash_index = compute_ragged_indices(repeats * dashes_per_period)
    repeat, dash = np.divmod(dash_index, dashes_per_period)
    start, end = ((repeat + stops[2 * dash + side]) / repeats[stroke_index] for side in (0, 1))
    return Strokes.concatenate([slice_strokes(strokes, cut[stroke_index], start, end), strokes[whole]]), np.r_[
        cut[stroke_index], whole
    ]


def _compute_box_spans(lines: Strokes, box: Box) -> tuple[Array, Array]:
    """Return the parameters in [0, 1] at which each line enters and exits `box`."""
    start, step = lines.points[::2], lines.points[1::2] - lines.points[::2]
    step = np.where(np.abs(step) < 1e-9, 1e-9, step)
    low, high = (np.array(box[:2]) - start) / step, (np.array(box[2:]) - start) / step
    return np.minimum(low, high).max(1).clip(0, 1), np.maximum(low, high).min(1).clip(0, 1)


def clip_to_box(lines: Strokes, box: Box) -> Strokes:
    """Return the parts of straight `lines` inside `box`."""
    t_enter, t_exit = _compute_box_spans(lines, box)
    rows = np.flatnonzero(t_exit - t_enter > 1e-6)
    return slice_strokes(lines, rows, t_enter[rows], t_exit[rows])


def subtract_box(strokes: Strokes, box: Box) -> Strokes:
    """Return the parts of `strokes` outside `box`. Curves whose bounds overlap it become chords."""
    is_overlapping: Array = np.asarray(((strokes.bounds[:, :2] < box[2:]) & (strokes.bounds[:, 2:] > box[:2])).all(1))
    if not is_overlapping.any():
        return strokes
    lines = explode_to_chords(strokes[is_overlapping])[0]
    t_enter, t_exit = _compute_box_spans(lines, box)
    is_disjoint = t_enter >= t_exit
    t_enter[is_disjoint] = t_exit[is_disjoint] = 1
    before, after = np.flatnonzero(t_enter > 1e-4), np.flatnonzero(t_exit < 1 - 1e-4)
    start, end = np.r_[np.zeros(len(before)), t_exit[after]], np.r_[t_enter[before], np.ones(len(after))]
    return Strokes.concatenate([strokes[~is_overlapping], slice_strokes(lines, np.r_[before, after], start, end)])


def make_hatch(box: Box, spacing: float, angle: float, phase: float = 0.5) -> Strokes:
    """Return parallel lines at `angle` radians that fill `box`. `phase` shifts them by a fraction of `spacing`."""
    centre = (np.array(box[:2]) + box[2:]) / 2
    radius = np.hypot(box[2] - box[0], box[3] - box[1]) / 2
    spacing = max(spacing, 2 * radius / MAX_REPEATS)
    along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    midpoints = centre + np.arange(phase * spacing - radius, radius, spacing)[:, None] * across
    return clip_to_box(Strokes.lines(midpoints - radius * along, midpoints + radius * along), box)
