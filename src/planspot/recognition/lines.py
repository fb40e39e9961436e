"""Group strokes into lines of lettering, at any size and angle.

Plotters and CAD programs emit exploded text glyph by glyph. Each stroke is therefore compared only with the next few
in the file, which takes linear time, and the order of the glyphs gives the reading direction.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from planspot.core import Array, Strokes
from planspot.core.arrays import compute_group_bounds, compute_group_means, factorize, label_components
from planspot.core.geometry.boxes import compute_box_centres, compute_box_gaps, compute_box_sizes

WINDOW = 6  # How many following strokes or glyphs each is compared with.
MERGE_ROUNDS = 3
TOUCH_TOLERANCE = 0.01  # A fraction of the smaller stroke's size.
MAX_GLYPH_GAP = 1.1  # In glyph sizes.
MAX_FRAGMENT_GAP = 0.2  # In line heights.
MAX_WORD_GAP = 1.4  # In line heights.
AXIS_OFFSETS = np.linspace(-0.18, 0.18, 7)  # In radians. A short word's principal axis is not quite its baseline.
MIN_SLANT = 0.1  # The sine of twice the angle to an axis.
MAX_BACKWARD_CORRELATION = -0.6
MIN_TALL_FRACTION = 0.55  # Of the line's height. Shorter glyphs are punctuation.
BASELINE_TOLERANCE = 0.08  # A fraction of the line's height.


@dataclass(frozen=True)
class TextLines:
    """Candidate lines of lettering. Only `line_index` has one row per stroke."""

    line_index: Array
    direction: Array  # The reading direction, as a complex number of modulus 1.
    box: Array  # In the frame whose x axis is `direction`.
    baseline: Array  # The y coordinate in that frame.
    tall_count: Array  # The number of glyphs other than punctuation.
    is_text_like: Array  # Whether the shapes alone suggest text.


def find_text_lines(strokes: Strokes, style: Array, is_marked: Array) -> TextLines:
    """Partition strokes into candidate lines.

    Args:
        strokes: One or more flattened strokes, in the file's order.
        style: An integer per stroke. All strokes of a line have the same.
        is_marked: Whether the reader marked each stroke as a glyph.
    """
    glyph_index, boxes, style = _merge_glyphs(strokes.bounds, style)
    block_index, block_boxes, style = _merge_neighbours(boxes, style, _are_adjacent)
    has_marks = np.bincount(block_index[glyph_index], is_marked) > 0
    keys = np.where(has_marks, style, -1 - np.arange(len(style)))  # A unique key keeps a block from merging.
    merged = _merge_neighbours(block_boxes, keys, _are_fragments)[0]
    block_index, style = merged[block_index], style[np.unique(merged, return_index=True)[1]]

    stroke_block, point_stroke = block_index[glyph_index], np.repeat(np.arange(len(strokes)), strokes.counts)
    points = strokes.points @ np.array([1, 1j])
    direction = _find_directions(boxes, block_index, points, stroke_block[point_stroke])
    # The boxes of slanted glyphs overlap, so glyphs are separated again in the frame of their block.
    boxes = _compute_rotated_bounds(points, direction[stroke_block], point_stroke)
    glyph_index, boxes, block_index = _merge_glyphs(boxes, stroke_block)
    word_index, word_boxes, word_block = _merge_neighbours(boxes, block_index, _are_level)
    keys = factorize(np.c_[style, direction.real, direction.imag])[word_block]
    merged, line_boxes, _ = _merge_neighbours(word_boxes, keys, _are_consecutive_words)
    line_index, line_block = merged[word_index], word_block[np.unique(merged, return_index=True)[1]]
    measures = _measure_lines(boxes, np.bincount(glyph_index, strokes.lengths), line_index, line_boxes)
    return TextLines(line_index[glyph_index], direction[line_block], line_boxes, *measures)


def _merge_glyphs(boxes: Array, keys: Array) -> tuple[Array, Array, Array]:
    """Group the rows whose boxes touch, repeatedly. The result is as in `_merge_neighbours`."""
    group_ids = np.arange(len(boxes))
    for _ in range(MERGE_ROUNDS):
        merged, boxes, keys = _merge_neighbours(boxes, keys, _are_touching)
        group_ids = merged[group_ids]
    return group_ids, boxes, keys


def _merge_neighbours(
    boxes: Array, keys: Array, is_linked: Callable[[Array, Array], Array]
) -> tuple[Array, Array, Array]:
    """Group linked rows with equal keys. Return the group of each row, and the box and key of each group."""
    left, right = [], []
    for step in range(1, WINDOW + 1):
        rows = np.flatnonzero((keys[:-step] == keys[step:]) & is_linked(boxes[:-step], boxes[step:]))
        left.append(rows)
        right.append(rows + step)
    group_ids = label_components(np.concatenate(left), np.concatenate(right), len(boxes))
    first_rows = np.unique(group_ids, return_index=True)[1]
    return group_ids, compute_group_bounds(boxes, group_ids, len(first_rows)), keys[first_rows]


def _compute_sizes(boxes: Array) -> Array:
    return np.maximum(*compute_box_sizes(boxes).T)


def _are_touching(left: Array, right: Array) -> Array:
    return compute_box_gaps(left, right) <= TOUCH_TOLERANCE * np.minimum(_compute_sizes(left), _compute_sizes(right))


def _are_adjacent(left: Array, right: Array) -> Array:
    return compute_box_gaps(left, right) < MAX_GLYPH_GAP * np.maximum(_compute_sizes(left), _compute_sizes(right))


def _are_fragments(left: Array, right: Array) -> Array:
    """Return whether two blocks all but touch, as where a plotter split a glyph into strips."""
    thickness = np.maximum(compute_box_sizes(left).min(1), compute_box_sizes(right).min(1))
    return compute_box_gaps(left, right) < MAX_FRAGMENT_GAP * thickness


def _are_consecutive_words(left: Array, right: Array) -> Array:
    height = np.maximum(left[:, 3] - left[:, 1], right[:, 3] - right[:, 1])
    return _are_level(left, right) & (compute_box_gaps(left, right) < MAX_WORD_GAP * height)


def _are_level(left: Array, right: Array) -> Array:
    """Return whether the centre of the shorter box lies within the vertical range of the taller, roughly."""
    offset = abs(compute_box_centres(left)[:, 1] - compute_box_centres(right)[:, 1])
    return offset <= 0.6 * np.maximum(left[:, 3] - left[:, 1], right[:, 3] - right[:, 1])


def _compute_rotated_bounds(points: Array, directions: Array, group_ids: Array) -> Array:
    """Return the box of each group of complex `points`, in the frame of that group's direction."""
    rotated = points * directions.conj()[group_ids]
    return compute_group_bounds(np.tile(np.c_[rotated.real, rotated.imag], 2), group_ids, len(directions))


def _find_directions(boxes: Array, block_index: Array, points: Array, point_block: Array) -> Array:
    """Return the reading direction of each block, from the steps between its large glyphs and its principal axis."""
    block_count, sizes = block_index.max() + 1, _compute_sizes(boxes)
    max_size = np.zeros(block_count)
    np.maximum.at(max_size, block_index, sizes)
    rows = np.flatnonzero(sizes > MIN_TALL_FRACTION * max_size[block_index])
    rows = rows[np.argsort(block_index[rows], kind="stable")]
    is_step = np.diff(block_index[rows]) == 0
    step_block = block_index[rows[1:]][is_step]
    steps = np.exp(1j * np.angle(np.diff(compute_box_centres(boxes[rows]) @ np.array([1, 1j]))[is_step]))

    # Squaring makes the axis independent of the order. A block of one glyph reads along its longer side.
    width, height = compute_box_sizes(compute_group_bounds(boxes, block_index, block_count)).T
    squares = np.where(height > 1.5 * width, -1e-6, 1e-6).astype(complex)
    np.add.at(squares, step_block, steps**2)
    snapped = np.where(squares.real >= 0, 1, 1j)
    offsets = points - _compute_complex_means(points, point_block)[point_block]
    principal = np.exp(0.5j * np.angle(_compute_complex_means(offsets**2, point_block)))
    axes = np.r_[[snapped], np.exp(1j * AXIS_OFFSETS)[:, None] * principal]
    snapped_height, *heights = (
        compute_box_sizes(_compute_rotated_bounds(points, axis, point_block))[:, 1] for axis in axes
    )
    free, free_height = axes[1 + np.argmin(heights, 0), np.arange(block_count)], np.min(heights, 0)
    is_slanted = (free_height < 0.7 * snapped_height) & (abs(np.sin(2 * np.angle(free))) > MIN_SLANT)
    direction = np.where(is_slanted, free, snapped)

    # A block reads backwards along its axis if the position of its points falls with their index.
    along = (offsets * direction.conj()[point_block]).real
    order = np.arange(len(points), dtype=np.float64)
    order -= compute_group_means(order, point_block)[point_block]
    covariance, *variances = (compute_group_means(value, point_block) for value in (along * order, along**2, order**2))
    return np.where(covariance < MAX_BACKWARD_CORRELATION * np.sqrt(np.prod(variances, 0)), -direction, direction)


def _compute_complex_means(values: Array, group_ids: Array) -> Array:
    return compute_group_means(np.c_[values.real, values.imag], group_ids) @ np.array([1, 1j])


def _measure_lines(boxes: Array, lengths: Array, line_index: Array, line_boxes: Array) -> tuple[Array, Array, Array]:
    """Return the last three fields of `TextLines`, from the box and stroke length of each glyph."""
    line_width, line_height = np.maximum(compute_box_sizes(line_boxes), 1e-30).T
    width, height = (compute_box_sizes(boxes) / line_height[line_index, None]).T
    is_tall = (height > MIN_TALL_FRACTION).astype(np.float64)

    def average_tall(values: Array) -> Array:
        return compute_group_means(values.astype(np.float64), line_index, is_tall)

    bottom = (boxes[:, 1] - line_boxes[line_index, 1]) / line_height[line_index]
    # Descenders lower the mean, so the baseline is the mean of the glyphs that do not reach below it.
    is_above = is_tall * (bottom >= average_tall(bottom)[line_index] - BASELINE_TOLERANCE)
    baseline = compute_group_means(bottom, line_index, is_above)
    length = lengths / line_height[line_index]
    tall_count = np.bincount(line_index, is_tall)
    is_text_like = (
        (tall_count >= np.maximum(2, 0.35 * np.bincount(line_index)))
        & (average_tall(abs(bottom - baseline[line_index]) < BASELINE_TOLERANCE) > 0.7)
        & (average_tall((width < 1.3) & (length < 14)) > 0.8)
        & (average_tall(width) > 0.25)
        & (average_tall(abs(length - average_tall(length)[line_index])) > 0.03)  # A row of chairs repeats one shape.
        & (np.bincount(line_index, width) * line_height > 0.4 * line_width)
    )
    return line_boxes[:, 1] + baseline * line_height, tall_count, is_text_like
