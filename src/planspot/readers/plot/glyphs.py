"""Detect text that was plotted as strokes or outlines.

A plotter draws a word glyph by glyph. Its subpaths are therefore consecutive, small, of similar height, close together
on one baseline and of different shapes. Rows of chairs, treads or tiles repeat one shape, and do not match.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

import numpy as np

from planspot.core import Array, Box
from planspot.readers.plot.chords import Chords, IndexRanges

MAX_HEIGHT_DOTS = 350  # About 15 mm of paper.
MIN_HEIGHT_DOTS = 6
MAX_GLYPH_SUBPATHS = 5  # In a stroke font; symbols have more.
MAX_FRAGMENT_DOTS = 40
MIN_FRAGMENTS = 16
READING_DIRECTIONS = (1, 1j, -1j)


@dataclass(slots=True)
class Glyph:
    """The subpaths `first_index` to `last_index`, which overlap along the reading direction."""

    first_index: int
    last_index: int
    left: float
    bottom: float
    right: float
    top: float
    length: float
    slanted_length: float

    @property
    def height(self) -> float:
        return self.top - self.bottom


def detect_glyphs(chords: Chords, paint: Array, is_filled: Array, resolution: float) -> Array:
    """Return the mask of the chords that belong to text. `paint` and `is_filled` have one row per path."""
    subpaths = IndexRanges.from_labels(chords.subpath)
    path = chords.path[subpaths.first_index]
    step = chords.step
    is_slanted = np.minimum(abs(step.real), abs(step.imag)) > 0.1 * abs(step)
    lengths = np.c_[subpaths.sum(abs(step)), subpaths.sum(abs(step) * is_slanted)]
    is_glyph = _detect_fragments(_compute_boxes(chords, subpaths, 1), is_filled[path], resolution)
    for direction in READING_DIRECTIONS:
        boxes = _compute_boxes(chords, subpaths, direction)
        is_small = (boxes[:, 2:] - boxes[:, :2]).max(1) < MAX_HEIGHT_DOTS * resolution
        # One filled path may hold a whole line of text, with its outlines in any order.
        order = np.lexsort(
            (np.where(is_filled[path] & _is_one_line(boxes, IndexRanges.from_labels(path)), boxes[:, 0], 0), path)
        )
        table = np.c_[boxes, lengths][order]
        paint_ranges = IndexRanges.from_labels(np.where(is_small, paint[path], -1)[order])
        for range_index in np.flatnonzero((paint_ranges.sizes >= 3) & is_small[order[paint_ranges.first_index]]):
            first_index, stop = paint_ranges.offsets[range_index : range_index + 2].tolist()
            for word in _group_words(_group_glyphs(table[first_index:stop].tolist(), first_index)):
                if len(word) >= 3 and _is_text(word, bool(is_filled[path[order[first_index]]]), resolution):
                    is_glyph[order[word[0].first_index : word[-1].last_index + 1]] = True
    return subpaths.repeat_values(is_glyph)


def match_text_boxes(chords: Chords, text_boxes: list[Box]) -> list[Array]:
    """Return, per text box, the chord indices of the longest sequence of consecutive subpaths within it."""
    subpaths = IndexRanges.from_labels(chords.subpath)
    boxes = _compute_boxes(chords, subpaths, 1)
    by_left = np.argsort(boxes[:, 0])
    lefts = boxes[by_left, 0]
    matches = []
    for x0, y0, x1, y1 in text_boxes:
        rows = by_left[np.searchsorted(lefts, x0) : np.searchsorted(lefts, x1)]
        rows = np.sort(rows[(boxes[rows, 1] >= y0) & (boxes[rows, 2] <= x1) & (boxes[rows, 3] <= y1)])
        rows = max(np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1), key=len)
        matches.append(np.arange(subpaths.offsets[rows[0]], subpaths.offsets[rows[-1] + 1]) if len(rows) else rows)
    return matches


def _compute_boxes(chords: Chords, subpaths: IndexRanges, direction: complex) -> Array:
    ends = np.c_[chords.start, chords.end] / direction
    x, y = ends.real, ends.imag
    return np.c_[subpaths.min(x.min(1)), subpaths.min(y.min(1)), subpaths.max(x.max(1)), subpaths.max(y.max(1))]


def _is_one_line(boxes: Array, paths: IndexRanges) -> Array:
    """Return whether each subpath's path is little taller than its tallest subpath."""
    return paths.repeat_values(
        paths.max(boxes[:, 3]) - paths.min(boxes[:, 1]) < 1.6 * paths.max(boxes[:, 3] - boxes[:, 1])
    )


def _detect_fragments(boxes: Array, is_filled: Array, resolution: float) -> Array:
    """Detect small filled text, which the plotter's grid splits into a long sequence of tiny fragments."""
    is_fragment = is_filled & ((boxes[:, 2:] - boxes[:, :2]).max(1) < MAX_FRAGMENT_DOTS * resolution)
    is_near = np.hypot(*np.diff(boxes[:, :2], axis=0).T) < 3 * MAX_FRAGMENT_DOTS * resolution
    sequences = IndexRanges.from_links(is_fragment[1:] & is_fragment[:-1] & is_near, len(boxes))
    return sequences.repeat_values(sequences.sizes >= MIN_FRAGMENTS)


def _group_glyphs(subpaths: list[list[float]], first_index: int) -> list[Glyph]:
    glyphs: list[Glyph] = []
    for index, subpath in enumerate(subpaths, first_index):
        glyph = Glyph(index, index, *subpath)
        while glyphs and _is_overlapping(glyphs[-1], glyph):  # The bar of an H joins two stems.
            other = glyphs.pop()
            glyph.first_index = other.first_index
            glyph.left, glyph.right = min(glyph.left, other.left), max(glyph.right, other.right)
            glyph.bottom, glyph.top = min(glyph.bottom, other.bottom), max(glyph.top, other.top)
            glyph.length += other.length
            glyph.slanted_length += other.slanted_length
        glyphs.append(glyph)
    return glyphs


def _is_overlapping(previous: Glyph, other: Glyph) -> bool:
    max_gap = 0.6 * max(previous.top - previous.bottom, other.top - other.bottom)  # Includes the dot of an i.
    return (
        other.left <= previous.right
        and previous.left <= other.right
        and other.bottom <= previous.top + max_gap
        and previous.bottom <= other.top + max_gap
    )


def _group_words(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    """Yield the sequences of glyphs that advance along one line. A space does not end a sequence."""
    start, bottom, top = 0, glyphs[0].bottom, glyphs[0].top
    for index in range(1, len(glyphs)):
        glyph = glyphs[index]
        height = max(top - bottom, glyph.height)
        is_near = 0 <= glyph.left - glyphs[index - 1].right < 1.3 * height
        if is_near and glyph.bottom <= top and bottom <= glyph.top and glyph.height < 2.2 * (top - bottom):
            bottom, top = min(bottom, glyph.bottom), max(top, glyph.top)
        else:
            yield glyphs[start:index]
            start, bottom, top = index, glyph.bottom, glyph.top
    yield glyphs[start:]


def _is_text(word: list[Glyph], is_filled: bool, resolution: float) -> bool:
    height = max(glyph.height for glyph in word)
    tall = [glyph for glyph in word if glyph.height > 0.5 * height]
    is_short_length = is_filled and len(tall) == 2 and len(word) >= 5  # as in 7'-4"
    if (
        len(tall) < 3 and not is_short_length
    ) or not MIN_HEIGHT_DOTS * resolution < height < MAX_HEIGHT_DOTS * resolution:
        return False
    baseline = median(glyph.bottom for glyph in tall)
    on_baseline = sum(abs(glyph.bottom - baseline) < 0.06 * height + resolution for glyph in tall)
    lengths = sorted(glyph.length for glyph in tall)
    shape_count = 1 + int((np.diff(lengths) > 0.04 * height + resolution).sum())
    return (
        on_baseline >= 0.65 * len(tall)
        and shape_count + is_short_length >= (2 if is_filled or len(tall) <= 5 else 3)
        and 0.2 * height < median(glyph.right - glyph.left for glyph in tall) < (2.5 if is_filled else 1.1) * height
        and (word[-1].right - word[0].left) - sum(glyph.right - glyph.left for glyph in word) < 0.6 * height * len(word)
        and sum(glyph.slanted_length for glyph in tall) > 0.12 * sum(lengths)
        and (is_filled or max(glyph.last_index - glyph.first_index for glyph in word) < MAX_GLYPH_SUBPATHS)
    )
