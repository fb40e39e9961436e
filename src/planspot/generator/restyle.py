"""Label-preserving augmentations of real or generated plans that simulate other drafting practices and exporters.

Each augmentation takes a `Spotting`, a boolean `mask` of the strokes that it may change and a random generator.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from planspot.core import TEXT, UNKNOWN, Array, Shape, Spotting, Strokes, make_transform
from planspot.core.arrays import compute_group_bounds, compute_ragged_indices, factorize
from planspot.generator.furnishing.pasting import paste_symbols
from planspot.generator.furnishing.patterns import explode_to_chords, slice_strokes, split_into_dashes

__all__ = ["paste_symbols", "restyle"]

Augmentation = Callable[[Spotting, Array, np.random.Generator], Spotting]
IDENTITY_PROBABILITY = 0.3
MAX_GROWTH = 0.7  # Strokes that one augmentation may add, as a fraction of the stroke count.
MERGE_TOLERANCE_MM = 1.0
MAX_LOSS = 0.4  # Fraction of a symbol's length that may be removed without invalidating its label.
MIN_STROKE_COUNT = 6  # Nothing is removed from a symbol or class with fewer strokes.
MAX_STRETCH = 0.15


def restyle(spotting: Spotting, rng: np.random.Generator) -> Spotting:
    """Apply a random subset of the augmentations, each to random classes. New strokes inherit their source's labels."""
    if not len(spotting) or rng.random() < IDENTITY_PROBABILITY:
        return spotting
    for augmentation, probability in (CONTENT_AUGMENTATIONS | STYLE_AUGMENTATIONS).items():
        if rng.random() < probability:
            # The extra entry is for UNKNOWN labels, which would leak if their strokes were never augmented.
            class_mask = rng.random(len(spotting.taxonomy) + 1) < rng.choice([0.3, 0.6, 1])
            spotting = augmentation(spotting, class_mask[spotting.label], rng)
    return spotting


def merge_collinear(spotting: Spotting, mask: Array, rng: np.random.Generator) -> Spotting:
    """Merge contiguous or overlapping collinear lines that have equal labels and attributes."""
    rows = _find_line_rows(spotting, mask)
    if len(rows) < 2:
        return spotting
    drawing, ends = spotting.drawing, spotting.drawing.strokes.ends[rows]
    delta = ends[:, 1] - ends[:, 0]
    angle_bin = np.round(np.arctan2(delta[:, 1], delta[:, 0]) / np.pi * 1e5) % 1e5
    angle = angle_bin / 1e5 * np.pi
    local = ends - ends[0, 0]
    distances = local[..., 0] * np.cos(angle)[:, None] + local[..., 1] * np.sin(angle)[:, None]
    offset_bin = np.round((local[:, 0, 1] * np.cos(angle) - local[:, 0, 0] * np.sin(angle)) / MERGE_TOLERANCE_MM)
    attributes = [column[rows] for column in (spotting.label, spotting.kind, spotting.instance)]
    attributes += [drawing.layer[rows], drawing.reference[rows], drawing.origin[rows]]
    if spotting.choices is not None:
        attributes += list(np.packbits(spotting.choices[rows], axis=1).T)
    line_id = factorize(np.column_stack([angle_bin, offset_bin, *attributes]))
    # Each `line_id` gets a disjoint range of distances, so that one running maximum covers all of them.
    distances += line_id[:, None] * (np.ptp(distances) + 10 * MERGE_TOLERANCE_MM)
    order = np.argsort(distances.min(1))
    rows, ends, distances = rows[order], ends[order], distances[order]
    running_max = np.maximum.accumulate(distances.max(1))
    is_first = np.r_[True, distances.min(1)[1:] > running_max[:-1] + MERGE_TOLERANCE_MM]
    first_indices = np.flatnonzero(is_first)
    last_indices = np.lexsort((distances.max(1), np.cumsum(is_first)))[np.r_[first_indices[1:], len(rows)] - 1]
    start_points = ends[first_indices, distances[first_indices].argmin(1)]
    joined = Strokes.lines(start_points, ends[last_indices, distances[last_indices].argmax(1)])
    return _replace_strokes(spotting, rows, joined, rows[first_indices])


def split_lines(spotting: Spotting, mask: Array, rng: np.random.Generator) -> Spotting:
    """Split some lines and arcs into two or three parts."""
    strokes = spotting.drawing.strokes
    is_selected = mask & (strokes.shape != Shape.CURVE) & (rng.random(len(mask)) < rng.uniform(0.05, 0.5))
    rows = np.flatnonzero(is_selected & (strokes.lengths > 150))
    counts = rng.integers(2, 4, len(rows))
    stroke_index, part_index = compute_ragged_indices(counts)
    jitter = rng.uniform(-0.45, 0.45, len(stroke_index))
    start = np.where(part_index == 0, 0, (part_index + jitter) / counts[stroke_index])
    end = np.where(part_index == counts[stroke_index] - 1, 1, np.roll(start, -1))
    return _replace_strokes(spotting, rows, slice_strokes(strokes, rows[stroke_index], start, end), rows[stroke_index])


def jitter_endpoints(spotting: Spotting, mask: Array, rng: np.random.Generator) -> Spotting:
    """Extend or shorten some lines, which creates gaps and overshoots at corners."""
    strokes = spotting.drawing.strokes
    rows = _find_line_rows(spotting, mask & (rng.random(len(mask)) < rng.uniform(0.05, 0.6)))
    error_mm = rng.normal(rng.uniform(-1, 1), 1, (2, len(rows))) * np.exp(rng.uniform(np.log(2), np.log(30)))
    start, end = np.clip(error_mm / strokes.lengths[rows], -0.08, 0.08)
    return _replace_strokes(spotting, rows, slice_strokes(strokes, rows, -start, 1 + end), rows)


def duplicate_strokes(spotting: Spotting, mask: Array, rng: np.random.Generator) -> Spotting:
    """Add full or partial copies of some strokes, coincident or displaced by a few millimetres."""
    strokes = spotting.drawing.strokes
    fraction = rng.choice([0.05, 0.2, MAX_GROWTH])
    rows = np.flatnonzero(mask & (strokes.shape != Shape.CURVE) & (rng.random(len(mask)) < fraction))
    start = rng.uniform(0, 0.6, len(rows)) * (rng.random(len(rows)) < 0.25)
    shift = make_transform(*rng.normal(0, rng.choice([0, 0, 3]), 2))
    copies = slice_strokes(strokes, rows, start, np.ones(len(rows))).apply_transform(shift)
    return _replace_strokes(spotting, rows[:0], copies, rows)


def facet_arcs(spotting: Spotting, mask: Array, rng: np.random.Generator) -> Spotting:
    """Replace arcs with polylines or with separate lines."""
    strokes = spotting.drawing.strokes
    rows = np.flatnonzero(mask & (strokes.shape != Shape.LINE))
    max_angle = max(rng.uniform(0.08, 0.45), strokes.sweep[rows].sum() / (MAX_GROWTH * len(strokes) + 500))
    if max_angle > 0.8:
        return spotting
    if rng.random() < 0.25:
        return _replace_strokes(spotting, rows, strokes[rows].flattened(max_angle), rows)
    lines, source = explode_to_chords(strokes[rows], max_angle)
    return _replace_strokes(spotting, rows, lines, rows[source])


def explode_dashes(spotting: Spotting, mask: Array, rng: np.random.Generator) -> Spotting:
    """Replace axes with dash-dot segments, and door swings with dashes."""
    for name, pattern in (("axis", (1, 0.15, rng.uniform(0.01, 0.2), 0.15)), ("door", (1, rng.uniform(0.3, 1)))):
        strokes = spotting.drawing.strokes
        if name not in spotting.taxonomy.names or rng.random() < 0.4:
            continue
        is_long = strokes.lengths > (3000 if name == "axis" else 500)
        is_dashed = is_long & (strokes.shape == (Shape.LINE if name == "axis" else Shape.ARC))
        rows = np.flatnonzero(is_dashed & (spotting.label == spotting.taxonomy.index(name)))
        dash = rng.uniform(400, 2500) if name == "axis" else rng.uniform(40, 180)
        dash = max(dash, strokes.lengths[rows].sum() * 2 / (MAX_GROWTH * len(strokes) + 500))
        parts, source = split_into_dashes(strokes[rows], [dash * fraction for fraction in pattern])
        spotting = _replace_strokes(spotting, rows, parts, rows[source])
    return spotting


def warp_plan(spotting: Spotting, mask: Array, rng: np.random.Generator) -> Spotting:
    """Apply a smooth displacement field to the whole plan, so that lines are not exactly parallel or orthogonal."""
    strokes = spotting.drawing.strokes
    frequencies, phases = rng.normal(0, 1 / rng.uniform(3000, 12_000), (2, 3)), rng.uniform(0, 2 * np.pi, 3)
    amplitudes = rng.normal(0, rng.uniform(2, 25), (3, 2))
    # A conic is translated by the displacement of its centre, which preserves its shape.
    stroke_index, _ = compute_ragged_indices(strokes.counts)
    is_conic = strokes.sweep[stroke_index, None] > 0
    anchors = np.where(is_conic, strokes.points[strokes.offsets[stroke_index]], strokes.points)
    points = strokes.points + np.sin(anchors @ frequencies + phases) @ amplitudes
    return replace(spotting, drawing=replace(spotting.drawing, strokes=replace(strokes, points=points)))


def drop_symbol_strokes(spotting: Spotting, mask: Array, rng: np.random.Generator) -> Spotting:
    """Remove random strokes, or all strokes along one side, from some symbols."""
    rows = np.flatnonzero(mask & (spotting.instance != UNKNOWN))
    if not len(rows):
        return spotting
    strokes, symbol = spotting.drawing.strokes, factorize(spotting.instance[rows])
    sizes, bounds, lengths = np.bincount(symbol), strokes.bounds[rows], strokes.lengths[rows]
    if rng.random() < 0.5:
        is_removed = rng.random(len(rows)) < rng.uniform(0.03, 0.3)
    else:
        boxes, side = compute_group_bounds(bounds, symbol, len(sizes))[symbol], rng.integers(4, size=len(sizes))[symbol]
        row, opposite = np.arange(len(rows)), (side + 2) % 4
        edge = boxes[row, side]
        is_removed = np.abs(bounds[row, opposite] - edge) < rng.uniform(0.02, 0.3) * np.abs(boxes[row, opposite] - edge)
    is_within_limit = np.bincount(symbol, lengths * is_removed) < MAX_LOSS * np.bincount(symbol, lengths)
    is_affected = is_within_limit & (sizes >= MIN_STROKE_COUNT) & (rng.random(len(sizes)) < rng.uniform(0.1, 0.8))
    return spotting[np.delete(np.arange(len(spotting)), rows[is_removed & is_affected[symbol]])]


def drop_walls(spotting: Spotting, mask: Array, rng: np.random.Generator) -> Spotting:
    """Remove the wall strokes in random rectangles. Doors and windows are kept."""
    if "wall" not in spotting.taxonomy.names:
        return spotting
    rows = np.flatnonzero(spotting.label == spotting.taxonomy.index("wall"))
    if len(rows) < MIN_STROKE_COUNT:
        return spotting
    bounds = spotting.drawing.strokes.bounds[rows]
    centres, is_removed = (bounds[:, :2] + bounds[:, 2:]) / 2, np.zeros(len(rows), bool)
    for centre in rng.choice(centres, rng.integers(1, 3 + min(20, len(rows) // 100))):
        half_size = np.exp(rng.uniform(np.log(400), np.log(7000), 2))
        candidate = is_removed | (np.abs(centres - centre) < half_size).all(1)
        if candidate.mean() < MAX_LOSS:
            is_removed = candidate
    return spotting[np.delete(np.arange(len(spotting)), rows[is_removed])]


def duplicate_class(spotting: Spotting, mask: Array, rng: np.random.Generator) -> Spotting:
    """Add a displaced copy of one class. A symbol and its copy form one instance."""
    labels, counts = np.unique(spotting.label[mask], return_counts=True)
    labels = labels[counts < MAX_GROWTH * len(spotting)]
    if not len(labels):
        return spotting
    rows = np.flatnonzero(spotting.label == rng.choice(labels))
    shift = make_transform(*rng.normal(0, np.exp(rng.uniform(np.log(4), np.log(60))), 2))
    return _replace_strokes(spotting, rows[:0], spotting.drawing.strokes[rows].apply_transform(shift), rows)


def stretch_plan(spotting: Spotting, mask: Array, rng: np.random.Generator) -> Spotting:
    """Scale the plan along one axis. Arcs become ellipses, or remain circular between their moved endpoints."""
    scale = rng.permutation([1, 1 + rng.uniform(-MAX_STRETCH, MAX_STRETCH)])
    before = spotting.drawing.strokes
    # The fixed point is in the plan, which may be far from the origin.
    x, y = before.points[0] * (1 - scale)
    drawing = spotting.drawing.apply_transform(make_transform(x, y, 0, *scale))
    if rng.random() < 0.5:
        rows = np.flatnonzero(before.sweep)
        old, new = (strokes.ends[rows] @ (1, 1j) for strokes in (before, drawing.strokes))
        controls = before.offsets[rows, None] + np.arange(3)
        source, points = before.points[controls] @ (1, 1j), drawing.strokes.points.copy()
        # An open arc takes the similarity transform of its chord; a nearly closed one is translated with its centre.
        is_open = (before.sweep[rows] < 1.5 * np.pi) & (old[:, 0] != old[:, 1])
        similarity = np.ones(len(rows), complex)
        np.divide(new[:, 1] - new[:, 0], old[:, 1] - old[:, 0], out=similarity, where=is_open)
        start = np.where(is_open, old[:, 0], source[:, 0])
        end = np.where(is_open, new[:, 0], points[controls[:, 0]] @ (1, 1j))
        moved = end[:, None] + (source - start[:, None]) * similarity[:, None]
        points[controls] = np.stack([moved.real, moved.imag], axis=-1)
        drawing = replace(drawing, strokes=replace(drawing.strokes, points=points))
    return replace(spotting, drawing=drawing)


# Probability of each augmentation. These change the content; STYLE_AUGMENTATIONS change only its representation.
CONTENT_AUGMENTATIONS: dict[Augmentation, float] = {
    drop_symbol_strokes: 0.25,
    drop_walls: 0.12,
    duplicate_class: 0.07,
    stretch_plan: 0.15,
}
STYLE_AUGMENTATIONS: dict[Augmentation, float] = {
    merge_collinear: 0.25,
    explode_dashes: 0.15,
    split_lines: 0.25,
    jitter_endpoints: 0.2,
    duplicate_strokes: 0.25,
    facet_arcs: 0.22,
    warp_plan: 0.1,
}


def _find_line_rows(spotting: Spotting, mask: Array) -> Array:
    strokes = spotting.drawing.strokes
    return np.flatnonzero(mask & (strokes.shape == Shape.LINE) & (strokes.lengths > 0))


def _replace_strokes(spotting: Spotting, removed: Array, strokes: Strokes, source: Array) -> Spotting:
    """Delete the rows `removed` and add `strokes`, each with the order and attributes of its `source` row."""
    if not len(strokes):
        return spotting
    kept = np.delete(np.arange(len(spotting)), removed)
    rows = np.r_[kept, source]
    order = np.argsort(rows, kind="stable")
    rows, result = rows[order], spotting[rows[order]]
    ids, repeats = result.drawing.ids, np.flatnonzero(np.diff(rows) == 0) + 1
    ids[repeats] = ids[repeats] + "+" + repeats.astype(TEXT)
    strokes = Strokes.concatenate([spotting.drawing.strokes[kept], strokes])[order]
    return replace(result, drawing=replace(result.drawing, strokes=strokes, ids=ids))
