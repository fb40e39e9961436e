"""Exact clipping of strokes to boxes. Arcs remain arcs.

Boxes are half-open, so a line along a shared border belongs to exactly one of the two boxes.
"""

import numpy as np

from planspot.core.arrays import Array, compute_offsets, compute_ragged_indices
from planspot.core.errors import LimitError
from planspot.core.geometry.strokes import Strokes

MIN_LENGTH_MM = 1e-6
MAX_PIECES = 20_000_000


def clip_strokes(strokes: Strokes, boxes: Array) -> tuple[Strokes, Array]:
    """Clip stroke `i` to `boxes[i]`. Return the pieces and the source row of each piece."""
    bounds = strokes.bounds
    is_inside = ((bounds[:, :2] >= boxes[:, :2]) & (bounds[:, 2:] < boxes[:, 2:])).all(1)
    inside_rows = np.flatnonzero(is_inside)
    pieces, origins = [strokes[inside_rows]], [inside_rows]
    for is_conic, clip_function in ((False, _clip_chords), (True, _clip_conics)):
        rows = np.flatnonzero(~is_inside & ((strokes.sweep > 0) == is_conic))
        kept, stroke_index = clip_function(strokes[rows], boxes[rows])
        pieces.append(kept)
        origins.append(rows[stroke_index])
    return Strokes.concatenate(pieces), np.concatenate(origins)


def _clip_chords(strokes: Strokes, boxes: Array) -> tuple[Strokes, Array]:
    """Apply Liang-Barsky clipping to every chord, and rejoin consecutive chords that remain connected."""
    starts, ends, stroke_index = strokes.get_chords()
    low, high, step = boxes[stroke_index, :2], boxes[stroke_index, 2:], ends - starts
    is_parallel = step == 0
    at_low, at_high = ((side - starts) / np.where(is_parallel, 1, step) for side in (low, high))
    enter = np.where(is_parallel, 0, np.minimum(at_low, at_high)).max(1, initial=0)
    leave = np.where(is_parallel, 1, np.maximum(at_low, at_high)).min(1, initial=1)
    is_outside = (is_parallel & ((starts < low) | (starts >= high))).any(1)
    kept = np.flatnonzero(~is_outside & ((leave - enter) * np.hypot(*step.T) > MIN_LENGTH_MM))

    clipped_start, clipped_end = (starts[kept] + along[kept, None] * step[kept] for along in (enter, leave))
    stroke_index = stroke_index[kept]
    starts_stroke = np.ones(len(kept), bool)
    starts_stroke[1:] = (stroke_index[1:] != stroke_index[:-1]) | (
        abs(clipped_start[1:] - clipped_end[:-1]).max(1) > MIN_LENGTH_MM
    )
    points = np.stack([clipped_start, clipped_end], 1)[np.c_[starts_stroke, np.ones(len(kept), bool)]]
    counts = np.bincount(np.cumsum(starts_stroke) - 1) + 1
    return Strokes(points, compute_offsets(counts), np.zeros(len(counts))), stroke_index[starts_stroke]


def _clip_conics(strokes: Strokes, boxes: Array) -> tuple[Strokes, Array]:
    """Split conics at every crossing of a side's line, and keep the spans whose midpoints are inside."""
    _, centre, u, v = strokes.get_conics()
    sweep = strokes.sweep[:, None]
    half_extent, peak = np.tile(np.hypot(u, v), 2), np.tile(np.arctan2(v, u), 2)
    distance = boxes - np.tile(centre, 2)
    crosses = abs(distance) < half_extent
    half_angle = np.arccos(np.where(crosses, distance, 0) / np.where(crosses, half_extent, 1))
    crossings = np.where(np.tile(crosses, 2), np.c_[peak - half_angle, peak + half_angle] % (2 * np.pi), np.inf)
    cuts = np.c_[np.zeros_like(sweep), np.sort(np.minimum(crossings, sweep), axis=1), sweep]

    # The probe is off-centre because a conic tangent to a side touches it at the midpoint of a span.
    probe = (0.53 * cuts[:, :-1] + 0.47 * cuts[:, 1:])[..., None]
    points = centre[:, None] + u[:, None] * np.cos(probe) + v[:, None] * np.sin(probe)
    is_inside = ((points >= boxes[:, None, :2]) & (points < boxes[:, None, 2:])).all(2)
    edges = np.diff(is_inside.astype(np.int8), axis=1, prepend=0, append=0)
    start, end = cuts[edges == 1], cuts[edges == -1]
    stroke_index = np.nonzero(edges == 1)[0]
    kept = (end - start) * half_extent[stroke_index].max(1) > MIN_LENGTH_MM
    stroke_index, start, end = stroke_index[kept], start[kept], end[kept]
    return Strokes.ellipses(centre[stroke_index], u[stroke_index], v[stroke_index], start, end - start), stroke_index


def find_intersecting_tiles(bounds: Array, size_mm: float, stride: float, name: str) -> tuple[Array, Array]:
    """Return a stroke index and a tile (column, row) for every tile that a box of `bounds` intersects.

    Raises:
        LimitError: There are more than MAX_PIECES pairs. The message starts with `name`.
    """
    last_tile = np.maximum((bounds[:, 2:].max(0, initial=0) - size_mm) // stride + 1, 0)
    low = np.clip((bounds[:, :2] - size_mm) // stride + 1, 0, last_tile)
    spans = np.clip(bounds[:, 2:] // stride, low, last_tile) - low + 1
    if spans.prod(1).sum() > MAX_PIECES:
        raise LimitError(f"{name}: its chunks would hold over {MAX_PIECES:,} strokes; check its units")
    low, spans = low.astype(np.int64), spans.astype(np.int64)
    rows, local_index = compute_ragged_indices(spans.prod(1))
    return rows, low[rows] + np.c_[local_index % spans[rows, 0], local_index // spans[rows, 0]]
