"""The features by which a view's content is classified.

Most are geometric, so that they do not depend on the spotting model. Side views differ from plans mainly by gravity: a
flat base, a shaped top, long horizontal lines and upright doors. Plans have double lines on both axes, and door swings.
"""

from collections.abc import Iterator

import numpy as np

from planspot.analysis.matching.template import to_complex
from planspot.analysis.views.stroke_masks import find_swings, get_class_mask, get_notation_mask
from planspot.core import UNKNOWN, Array, Shape, Spotting, Strokes, Texts, make_transform
from planspot.core.arrays import compute_group_bounds, factorize
from planspot.core.geometry.boxes import compute_box_sizes

Features = Iterator[tuple[str, float]]

MIN_CONTENT_STROKES = 8
MAX_CHORD_COUNT = 12_000  # The longest chords are kept.
MAX_AXIS_SLOPE = 0.02
SNAP_MM = 12
SCAN_COUNT = 32  # scan lines per axis
PROFILE_SAMPLE_COUNT = 4_000
GAP_EDGES_MM = (0, 500, 1_200, 2_200, 3_600, 5_000, np.inf)
LENGTH_EDGES_MM = (0, 600, 1_950, 2_250, 4_000, 10_000, np.inf)
SLOPE_EDGES_DEGREES = (1.2, 20, 40, 50, 88.8)
WALL_THICKNESS_MM = (60, 500)
MIN_ROOM_MM = 700
MAX_THIN_MM = 500
MIN_LINE_MM = 120
MIN_MAJOR_LINE_MM = 2_500
OPENING_WIDTH_MM = (550, 2_600)
DOOR_HEIGHT_MM = (1_900, 2_700)
WINDOW_HEIGHT_MM = (750, 1_850)
RISER_MM = (130, 210)
TREAD_MM = (220, 340)
STOREY_MM = (2_500, 4_500)
SYMBOL_CLASSES = {
    "fixtures": ("fixture", "appliance"),
    "furniture": ("furniture",),
    "stairs": ("stair", "lift", "escalator"),
    "columns": ("column",),
    "parking": ("parking_space",),
}
LENGTH_CLASSES = {"wall": ("wall", "curtain_wall"), "beam": ("beam", "rebar"), "foundation": ("foundation", "pile")}


def compute_features(spotting: Spotting, rows: Array, texts: Texts) -> dict[str, float]:
    """Return the features of the view with the strokes `rows`, which must not be empty, and with `texts`."""
    is_content = ~get_notation_mask(spotting, rows)
    rows = rows[is_content] if is_content.sum() >= MIN_CONTENT_STROKES else rows
    strokes = spotting.drawing.strokes[rows]
    angle, tilt = _find_orientation(strokes, texts)
    strokes = strokes.apply_transform(make_transform(angle=-angle) @ make_transform(*-strokes.points[0]))
    features = {"tilt": tilt, "text_density": np.sqrt(min(len(texts) / len(rows), 4))}
    features |= _measure_geometry(strokes)
    features |= _measure_labels(spotting, rows, strokes)
    return {name: float(value) for name, value in features.items()}


def _find_orientation(strokes: Strokes, texts: Texts) -> tuple[float, bool]:
    """Return the angle of the view's x axis, and whether it is oblique. A view lies on its side if its texts do."""
    starts, ends, _ = strokes.get_chords()
    runs = to_complex(ends - starts)
    degrees = np.rint(np.angle(runs, deg=True)).astype(np.int64) % 90
    histogram = np.bincount(degrees, abs(runs), 90)
    peak = int(histogram.argmax())
    is_oblique = histogram[0] < histogram[peak] / 6
    if is_oblique:
        return float(np.median((np.angle(runs[degrees == peak]) + np.pi / 4) % (np.pi / 2)) - np.pi / 4), True
    sines = np.sin(texts.angle)
    is_sideways = len(texts) >= MIN_CONTENT_STROKES and abs(sines.mean()) > 0.85
    return float(np.sign(sines.mean()) * np.pi / 2) if is_sideways else 0.0, False


def _measure_geometry(strokes: Strokes) -> Features:
    starts, ends, row = strokes.flattened(np.pi / 8).get_chords()
    lengths = np.maximum(np.hypot(*(ends - starts).T), 1e-6)
    kept = np.argsort(-lengths, kind="stable")[:MAX_CHORD_COUNT]
    starts, ends, lengths, is_line = starts[kept], ends[kept], lengths[kept], strokes.shape[row[kept]] == Shape.LINE
    total = lengths.sum()

    # Quantiles of points along the strokes give a box that a stray line does not stretch.
    distances = (np.arange(PROFILE_SAMPLE_COUNT) + 0.5) * total / PROFILE_SAMPLE_COUNT
    chord = np.searchsorted(np.cumsum(lengths), distances)
    fractions = (np.cumsum(lengths)[chord] - distances) / lengths[chord]
    points = starts[chord] + (ends - starts)[chord] * fractions[:, None]
    low, high = np.quantile(points, [0.004, 0.996], axis=0)
    size = np.maximum(high - low, 100)
    yield "width", np.log(size[0])
    yield "height", np.log(size[1])
    yield "density", np.log(total / np.sqrt(size.prod()) + 1)
    yield from _measure_silhouette(((points - low) / size).clip(0, 1))

    extents = abs(ends - starts)
    slopes = np.degrees(np.arctan2(extents[:, 1], extents[:, 0]))
    is_long = is_line & (lengths > 1_200)
    for index, value in enumerate(np.histogram(slopes, SLOPE_EDGES_DEGREES, weights=lengths * is_long)[0]):
        yield f"slope_{index}", np.sqrt(value / total)
    is_pitched = is_long & (slopes > 4) & (slopes < 60)
    heights = ((starts + ends)[is_pitched, 1] / 2 - low[1]) / size[1] - 0.5
    yield "slope_height", heights.clip(-0.5, 0.5) @ lengths[is_pitched] / (lengths[is_pitched].sum() + 3_000)

    lines = []
    for axis, name in enumerate(("horizontal", "vertical")):
        is_along = (extents[:, 1 - axis] <= MAX_AXIS_SLOPE * extents[:, axis]) & (lengths >= MIN_LINE_MM)
        spans = np.sort(np.c_[starts[is_along, axis], ends[is_along, axis]]) - low[axis]
        positions, spans = _merge_spans(starts[is_along, 1 - axis] - low[1 - axis], spans)
        yield f"{name}_length", lengths[is_along].sum() / total
        for key, value in _measure_lines(positions, spans, size[axis], size[1 - axis]):
            yield f"{name}_{key}", value
        for key, value in _measure_gaps(positions, spans, size[axis]):
            yield f"{name}_{key}", value
        is_major = spans[:, 1] - spans[:, 0] >= MIN_MAJOR_LINE_MM
        for key, value in _measure_gaps(positions[is_major], spans[is_major], size[axis]):
            yield f"{name}_major_{key}", value
        lines.append(np.rint(np.c_[positions, spans] / SNAP_MM))
    for axis, name in enumerate(("horizontal", "vertical")):
        for key, value in _measure_shapes(lines[axis], lines[1 - axis]):
            yield f"{name}_{key}", value


def _measure_shapes(lines: Array, crossing: Array) -> Features:
    """Count the heads of doors and windows, the treads of stair profiles and the repeats from storey to storey.

    Args:
        lines: The position, start and end of parallel lines in units of SNAP_MM, shape (n, 3).
        crossing: The same for the lines at right angles to them.
    """
    lengths = (lines[:, 2] - lines[:, 1]) * SNAP_MM
    # The lengths of the crossing lines that end at both ends of each line, and of those that start there.
    below, above = (
        [_find_corner_lengths(lines[:, end] + 1j * lines[:, 0], crossing, side) for end in (1, 2)] for side in (2, 1)
    )
    for name, (left, right) in (("head", below), ("sill", above)):
        is_frame = (abs(left - right) <= 2 * SNAP_MM) & _is_between(lengths, OPENING_WIDTH_MM)
        yield f"door_{name}s", np.log1p((is_frame & _is_between(left, DOOR_HEIGHT_MM)).sum())
        yield f"window_{name}s", np.log1p((is_frame & _is_between(left, WINDOW_HEIGHT_MM)).sum())
    is_step = [_is_between(below[end], RISER_MM) & _is_between(above[1 - end], RISER_MM) for end in (0, 1)]
    yield "steps", np.log1p(((is_step[0] | is_step[1]) & _is_between(lengths, TREAD_MM)).sum())

    lines = lines[np.lexsort(lines.T)]
    differences = [
        (lines[step:, 0] - lines[:-step, 0])[(lines[step:, 1:] == lines[:-step, 1:]).all(1)] for step in range(1, 7)
    ]
    shifts = np.concatenate(differences).astype(np.int64)
    yield (
        "repeats",
        np.sqrt(np.bincount(shifts[_is_between(shifts * SNAP_MM, STOREY_MM)]).max(initial=0) / (len(lines) + 20)),
    )


def _find_corner_lengths(corners: Array, crossing: Array, side: int) -> Array:
    """Return the length of the line in `crossing` that has its end `side` at each of the complex `corners`, or 0."""
    keys = np.r_[crossing[:, 0] + 1j * crossing[:, side], np.inf]
    lengths = np.r_[crossing[:, 2] - crossing[:, 1], 0] * SNAP_MM
    order = np.argsort(keys)
    rows = order[np.searchsorted(keys[order], corners)]
    return lengths[rows] * (keys[rows] == corners)


def _is_between(values: Array, limits: tuple[float, float]) -> Array:
    return (limits[0] <= values) & (values <= limits[1])


def _measure_silhouette(points: Array) -> Features:
    """Describe each side of the outline of `points`, which are in the unit square."""
    for axis, names in enumerate((("bottom", "top"), ("left", "right"))):
        column = (points[:, axis] * (SCAN_COUNT - 1e-6)).astype(np.int64)
        extents = compute_group_bounds(np.tile(points, 2), column, SCAN_COUNT)[np.unique(column)]
        for name, depths in zip(names, (extents[:, 1 - axis], 1 - extents[:, 3 - axis]), strict=True):
            yield f"{name}_depth", np.sqrt(depths.mean())
            yield f"{name}_flatness", (abs(depths - np.median(depths)) < 0.015).mean()
    yield "centre_height", points[:, 1].mean()
    yield "spread_x", points[:, 0].std()
    yield "spread_y", points[:, 1].std()


def _merge_spans(positions: Array, spans: Array) -> tuple[Array, Array]:
    """Merge the collinear lines that touch or overlap. The result is sorted by position."""
    if not len(spans):
        return positions, spans
    steps = np.rint(positions / SNAP_MM)
    shifted = spans + factorize(steps)[:, None] * (np.ptp(spans) + 2 * SNAP_MM)
    order = np.argsort(shifted[:, 0])
    is_first = np.r_[True, shifted[order[1:], 0] > np.maximum.accumulate(shifted[order[:-1], 1]) + SNAP_MM]
    ends = np.maximum.reduceat(spans[order, 1], np.flatnonzero(is_first))
    return steps[order[is_first]] * SNAP_MM, np.c_[spans[order[is_first], 0], ends]


def _measure_lines(positions: Array, spans: Array, width: float, depth: float) -> Features:
    """Describe the parallel lines at `positions` in a box that is `width` along them and `depth` across them."""
    lengths = spans[:, 1] - spans[:, 0]
    for index, length in enumerate(np.histogram(lengths, LENGTH_EDGES_MM, weights=lengths)[0]):
        yield f"lengths_{index}", length / (lengths.sum() + 1)
    coverage, heights = np.minimum(lengths / width, 1.3), positions / depth
    yield "longest", coverage.max(initial=0)
    yield "longest_first", coverage[heights < 0.15].max(initial=0)
    yield "longest_last", coverage[heights > 0.85].max(initial=0)
    yield "spanning_count", np.log1p((coverage > 0.85).sum())
    yield "long_count", np.log1p((coverage > 0.4).sum())
    yield "spanning_length", lengths[coverage > 0.85].sum() / (lengths.sum() + 1)
    gaps = np.diff(positions[coverage > 0.4])
    yield "storey_count", np.log1p(((gaps > 2_200) & (gaps < 3_800)).sum())
    # Doors and walls stand on a floor, so that many upright lines start at one height.
    is_tall = (lengths > 1_500) & (lengths < 4_500)
    for side, name in enumerate(("start", "end")):
        counts = np.unique(np.rint(spans[is_tall, side] / 100), return_counts=True)[1]
        yield f"common_{name}", (counts**2).sum() / (counts.sum() + 3) ** 2


def _measure_gaps(positions: Array, spans: Array, width: float) -> Features:
    """Describe the gaps between the parallel lines, along scan lines that cross them."""
    stations = (np.arange(SCAN_COUNT)[:, None] + 0.5) * width / SCAN_COUNT
    scan, line = np.nonzero((spans[:, 0] <= stations) & (stations <= spans[:, 1]))
    gaps = np.where(np.diff(scan) == 0, np.diff(positions[line]), np.inf)
    is_gap = np.isfinite(gaps)
    before, after = np.r_[np.inf, gaps][:-1], np.r_[gaps, np.inf][1:]
    for index, length in enumerate(np.histogram(gaps[is_gap], GAP_EDGES_MM, weights=gaps[is_gap])[0]):
        yield f"gaps_{index}", length / (gaps[is_gap].sum() + 1)
    is_thin = (gaps >= WALL_THICKNESS_MM[0]) & (gaps <= WALL_THICKNESS_MM[1])
    yield "walls", np.log1p((is_thin & (np.minimum(before, after) > MIN_ROOM_MM)).sum() / SCAN_COUNT)
    yield "first_wall", (is_thin & np.isinf(before)).sum() / SCAN_COUNT
    yield "last_wall", (is_thin & np.isinf(after)).sum() / SCAN_COUNT
    yield "regular", np.isclose(gaps[is_gap], after[is_gap], 0.02, SNAP_MM).sum() / (is_gap.sum() + 1)
    yield "crossings", np.log1p(len(line) / SCAN_COUNT)


def _measure_labels(spotting: Spotting, rows: Array, strokes: Strokes) -> Features:
    """Count the symbols, and tell openings that are cut through from those that are drawn face on."""
    instance, lengths = spotting.instance[rows], strokes.lengths
    is_door, is_swing = get_class_mask(spotting, ("door",), rows), find_swings(strokes)
    yield "swings", np.log1p((is_swing & is_door).sum())
    yield "other_swings", np.log1p((is_swing & ~is_door).sum())
    for name, classes in SYMBOL_CLASSES.items():
        yield name, np.log1p(len(np.unique(instance[get_class_mask(spotting, classes, rows)])))
    for name, classes in LENGTH_CLASSES.items():
        yield f"{name}_length", np.sqrt(lengths[get_class_mask(spotting, classes, rows)].sum() / (lengths.sum() + 1))
    is_slanted = compute_box_sizes(strokes.bounds).min(1) > 0.1 * lengths
    for name in ("door", "window"):
        selected = np.flatnonzero(get_class_mask(spotting, (name,), rows) & (instance != UNKNOWN))
        symbol = factorize(instance[selected])
        size = compute_box_sizes(compute_group_bounds(strokes.bounds[selected], symbol, symbol.max(initial=-1) + 1))
        slanted_length = np.bincount(symbol, (lengths * is_slanted)[selected], len(size))
        is_thin = size.min(1) <= MAX_THIN_MM
        is_upright = ~is_thin & _is_between(size[:, 1], DOOR_HEIGHT_MM)
        is_oblique = ~is_thin & ~is_upright & (slanted_length > 0.2 * np.bincount(symbol, lengths[selected], len(size)))
        yield f"{name}_thin_horizontal", np.log1p((is_thin & (size[:, 0] > size[:, 1])).sum())
        yield f"{name}_thin_vertical", np.log1p((is_thin & (size[:, 0] <= size[:, 1])).sum())
        yield f"{name}_upright", np.log1p(is_upright.sum())
        yield f"{name}_oblique", np.log1p(is_oblique.sum())
        yield f"{name}_face", np.log1p((~is_thin & ~is_upright & ~is_oblique).sum())
