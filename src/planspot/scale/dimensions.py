"""Compare dimension texts with the lengths that they span."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from planspot.core import Array, Shape, Strokes, Texts
from planspot.core.arrays import sample_row_indices
from planspot.core.geometry.boxes import compute_box_centres, compute_box_sizes
from planspot.scale.measurements import (
    MAX_SKEW,
    Measurement,
    compute_text_centres,
    compute_text_widths,
    get_line_ends,
    parse_length,
    select_verticals,
)

MAX_TEXTS = 300
MAX_DIRECTIONS = 4
# The next four distances are in text heights.
BAND_HALF_WIDTH = 2.5  # Extension lines end within this distance of the text's axis.
ARROW_LENGTH = 2
MAX_TERMINATOR_SIZE = 3
TERMINATOR_TOLERANCE = 0.15  # From the centre of a tick or dot to the dimension line.
MAX_EXTENSION_LINES = 4  # Per side of a text.
RATIO_TOLERANCE = 0.01
VALUE_STEP = 0.12  # In ln(value). Closer values cast one vote, since they may be consecutive room numbers.
MIN_VOTES = 3
MIN_INLIER_FRACTION = 0.2
STRETCH_RANGE = (0.025, 0.5)  # In the absolute logarithm of the vertical over the horizontal scale.
MIN_STRETCH_INLIER_FRACTION = 0.6


@dataclass(frozen=True)
class Spans:
    """The distances that dimension texts may label, one row per pair of a text and a distance."""

    text_index: Array
    length: Array
    value: Array
    is_in_mm: Array
    direction: Array  # Of the measured distance, as a complex number of modulus 1.

    def __getitem__(self, rows: Array) -> "Spans":
        return Spans(*(column[rows] for column in vars(self).values()))

    def count_agreeing_texts(self, value_per_unit: float) -> int:
        is_inlier = abs(np.log(self.value / self.length / value_per_unit)) < RATIO_TOLERANCE
        return len(set(self.text_index[is_inlier]))


def measure_dimensions(strokes: Strokes, texts: Texts) -> list[Measurement]:
    """Return the consensus of the texts that have a unit and that of the bare numbers, where there is one."""
    spans = _collect_spans(strokes, texts)
    measurements = (_find_consensus(spans[spans.is_in_mm == has_unit], MIN_VOTES) for has_unit in (True, False))
    return [measurement for measurement in measurements if measurement and measurement.vote_margin > 1]


def measure_stretch(strokes: Strokes, texts: Texts) -> float:
    """Return the scale of the vertical dimensions over that of the horizontal ones; 1 unless they clearly differ."""
    spans = _collect_spans(strokes, texts)
    spans = spans[spans.is_in_mm == (2 * spans.is_in_mm.sum() > len(spans.is_in_mm))]
    axes = spans[abs(spans.direction.imag) < MAX_SKEW], spans[abs(spans.direction.real) < MAX_SKEW]
    horizontal, vertical = (_find_consensus(axis, MIN_VOTES - 1) for axis in axes)
    if not horizontal or not vertical or horizontal.vote_margin + vertical.vote_margin < MIN_VOTES:
        return 1.0
    stretch = vertical.value_per_unit / horizontal.value_per_unit
    for axis, local, other in zip(axes, (horizontal, vertical), (vertical, horizontal), strict=True):
        inlier_count, alternative_count = (axis.count_agreeing_texts(item.value_per_unit) for item in (local, other))
        if (
            inlier_count < MIN_STRETCH_INLIER_FRACTION * len(set(axis.text_index))
            or inlier_count <= 3 * alternative_count
        ):
            return 1.0
    return stretch if STRETCH_RANGE[0] < abs(np.log(stretch)) < STRETCH_RANGE[1] else 1.0


def _collect_spans(strokes: Strokes, texts: Texts) -> Spans:
    rows = np.flatnonzero((np.strings.str_len(texts.content) <= 16) & (texts.height > 0))
    rows = rows[sample_row_indices(len(rows), 20 * MAX_TEXTS)]
    lengths = {row: length for row in rows if (length := parse_length(texts.content[row])) and length[0]}
    sample = sample_row_indices(len(lengths), MAX_TEXTS)
    value, is_in_mm = np.reshape(list(lengths.values()), (-1, 2))[sample].T
    spans = list(_find_spans(strokes, texts[np.array(list(lengths))[sample]])) if len(lengths) >= MIN_VOTES else []
    text_index, length, direction = np.array(spans, complex).reshape(-1, 3).T
    text_index = text_index.real.astype(np.int64)
    return Spans(text_index, length.real, value[text_index], is_in_mm[text_index] > 0, direction)


def _find_spans(strokes: Strokes, texts: Texts) -> Iterator[tuple[int, float, complex]]:
    """Yield a text's row, the distance between a pair of marks that it is centred between, and their direction."""
    ends, middle, width = get_line_ends(strokes), compute_text_centres(texts), compute_text_widths(texts)
    remaining = np.ones(len(texts), bool)
    is_aligned = abs(np.sin(2 * (texts.angle[:, None] - texts.angle))) < 0.01
    for _ in range(MAX_DIRECTIONS):
        reference_row = np.argmax((is_aligned & remaining).sum(1))
        rows = np.flatnonzero(is_aligned[reference_row] & remaining)
        if not len(rows):
            return
        remaining[rows] = False
        along = np.exp(-1j * texts.angle[reference_row])
        terminators, terminator_size = _find_terminators(strokes, ends, along, texts.height[rows].max())
        for rotation in (along, 1j * along):  # Horizontal text may label a vertical dimension.
            vertical_ends = select_verticals(ends * rotation)
            horizontal_ends = select_verticals(ends * rotation * 1j) / 1j
            verticals = _Band(vertical_ends.ravel(), vertical_ends[:, ::-1].imag.ravel())
            horizontals = _Band(horizontal_ends.ravel(), horizontal_ends[:, ::-1].real.ravel())
            marks = _Band(terminators * rotation, terminator_size)
            for row in rows.tolist():
                centre, height = middle[row] * rotation, texts.height[row]
                extensions, *extension_y = verticals.query(centre, height)
                dimension, y, other_x = horizontals.query(centre, height)
                # A chain may have one line through all its marks, which then passes beside the text.
                is_passing = dimension * (other_x - centre.real) < 0
                lines = dimension[is_passing], y[is_passing]
                mark_x, mark_y, size = marks.query(centre, height)
                is_small = size < MAX_TERMINATOR_SIZE * height
                ticks = _select_on_lines(mark_x[is_small], mark_y[is_small], mark_y[is_small], lines, height)
                crossings = _select_on_lines(
                    extensions, np.minimum(*extension_y), np.maximum(*extension_y), lines, height
                )
                extensions, dimension = np.r_[extensions, ticks], np.r_[dimension, ticks, crossings]
                left = _find_extension_offsets(-extensions, -dimension, height)
                right = _find_extension_offsets(extensions, dimension, height)
                span = left[:, None] + right
                is_midway = abs(left[:, None] - right) < 0.04 * span + height + 0.3 * width[row]
                yield from ((row, distance, rotation) for distance in span[is_midway].tolist())


class _Band:
    """Complex points with a value each, sorted by y for queries of horizontal bands."""

    def __init__(self, points: Array, values: Array) -> None:
        order = np.argsort(points.imag)
        self.x, self.y = points.real[order], points.imag[order]
        self.values = values[order]

    def query(self, centre: complex, height: float) -> tuple[Array, Array, Array]:
        """Return the x offset, y and value of each point within BAND_HALF_WIDTH text heights of `centre` in y."""
        low, high = np.searchsorted(self.y, centre.imag + BAND_HALF_WIDTH * height * np.array([-1, 1]))
        return self.x[low:high] - centre.real, self.y[low:high], self.values[low:high]


def _find_terminators(strokes: Strokes, ends: Array, rotation: complex, height: float) -> tuple[Array, Array]:
    """Return the complex centre and the size of each short line that is not horizontal or vertical, and each dot."""
    step = (ends[:, 1] - ends[:, 0]) * rotation
    is_tick = np.minimum(abs(step.real), abs(step.imag)) > 0.3 * abs(step)
    is_closed = (strokes.shape != Shape.LINE) & np.isclose(strokes.ends[:, 0], strokes.ends[:, 1], 0, height / 20).all(
        1
    )
    dots = strokes.bounds[is_closed]
    centres = np.r_[ends[is_tick].mean(1), compute_box_centres(dots) @ np.array([1, 1j])]
    sizes = np.r_[abs(step[is_tick]), compute_box_sizes(dots).max(1)]
    return centres[sizes < MAX_TERMINATOR_SIZE * height], sizes[sizes < MAX_TERMINATOR_SIZE * height]


def _select_on_lines(x: Array, low: Array, high: Array, lines: tuple[Array, Array], height: float) -> Array:
    """Return the `x` of the marks whose range from `low` to `high` meets a line. `lines` holds their ends, by y."""
    line_x, line_y = lines
    if not len(line_y):
        return x[:0]
    tolerance = TERMINATOR_TOLERANCE * height
    is_on_line = np.searchsorted(line_y, high + tolerance) > np.searchsorted(line_y, low - tolerance)
    return x[is_on_line & (x > line_x.min() - height) & (x < line_x.max() + height)]


def _find_extension_offsets(extensions: Array, dimension: Array, height: float) -> Array:
    """Return the smallest positive `extensions` offsets that are within an arrowhead of a `dimension` offset."""
    extensions = np.sort(extensions[extensions > height / 2])
    extensions = extensions[np.diff(extensions, prepend=0) > height / 20][: 4 * MAX_EXTENSION_LINES]
    return extensions[(abs(extensions[:, None] - dimension) < ARROW_LENGTH * height).any(1)][:MAX_EXTENSION_LINES]


def _find_consensus(spans: Spans, min_votes: int) -> Measurement | None:
    spans = spans[np.argsort(spans.value / spans.length)]
    ratio = np.log(spans.value / spans.length)
    stop = np.searchsorted(ratio, ratio + 2 * RATIO_TOLERANCE)
    value_bin = np.round(np.log(spans.value) / VALUE_STEP).tolist()
    votes = np.array([len(set(value_bin[low:high])) for low, high in enumerate(stop.tolist())])
    if votes.max(initial=0) < min_votes:
        return None
    best = int(np.lexsort((stop - np.arange(len(stop)), votes))[-1])
    inliers = slice(best, stop[best])
    if len(set(spans.text_index[inliers])) < MIN_INLIER_FRACTION * len(set(spans.text_index)):
        return None
    runner_up = votes[abs(ratio - ratio[best]) > VALUE_STEP].max(initial=1)
    value_per_unit, typical = np.exp(np.median(ratio[inliers])), np.median(spans.value[inliers])
    return Measurement(float(value_per_unit), float(typical), int(votes[best] - runner_up), bool(spans.is_in_mm[0]))
