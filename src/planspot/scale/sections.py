"""Detect walls, rooms and stair treads by their proportions, independently of scale.

Section lines are cast across each dominant direction. Along a section, a wall is a tight cluster of crossings between
two wide gaps, and a flight of stairs is a sequence of equal gaps.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from planspot.core import Array, Shape, Strokes
from planspot.core.arrays import compute_ragged_indices, sample_row_indices

MAX_DIRECTIONS = 6
MIN_DIRECTION_FRACTION = 0.04
PARALLEL_TOLERANCE = np.radians(0.75)
SECTION_COUNT = 600
MAX_CROSSINGS = 300_000  # Per direction.
MAX_WALL_LINES = 6
MIN_SPACE_TO_THICKNESS = 3.5  # Applies to both sides of a wall.
MIN_LENGTH_TO_THICKNESS = 3
MIN_TREADS = 5
WIDTH_TO_TREAD = (2.4, 9)


@dataclass(frozen=True)
class SectionSizes:
    """Sizes in the drawing's units, one per crossing by a section line."""

    walls: Array
    rooms: Array
    treads: Array


def measure_sections(strokes: Strokes) -> SectionSizes:
    """Return the wall thicknesses, room widths and tread depths along sections through the line strokes."""
    ends = strokes.ends[strokes.shape == Shape.LINE] @ np.array([1, 1j])
    ends = ends[ends[:, 0] != ends[:, 1]]
    sizes = [(np.zeros(0),) * 3]
    for rows, angle, fraction in _find_dominant_directions(ends[:, 1] - ends[:, 0]):
        position, length = _find_crossings(
            (ends[rows] - ends[rows[0], 0]) * np.exp(-1j * angle), int(SECTION_COUNT * fraction)
        )
        sizes.append((*_measure_walls_and_rooms(position, length), _measure_treads(position, length)))
    return SectionSizes(*map(np.concatenate, zip(*sizes, strict=True)))


def _compute_line_weights(lengths: Array) -> Array:
    """Weight lines by length, capped so that a frame or an outlier does not dominate."""
    return np.minimum(lengths, np.quantile(lengths[sample_row_indices(len(lengths), 50_000)], 0.97))


def _find_dominant_directions(steps: Array) -> Iterator[tuple[Array, float, float]]:
    """Yield the rows, angle and length fraction of each dominant direction of the complex vectors `steps`."""
    if not len(steps):
        return
    angle, weight = np.angle(steps) % np.pi, _compute_line_weights(abs(steps))
    weight = weight / weight.sum()
    bin_count = round(4 * np.pi / PARALLEL_TOLERANCE)
    bin_index = (angle * bin_count / np.pi).astype(np.int64) % bin_count
    for _ in range(MAX_DIRECTIONS):
        histogram = np.bincount(bin_index, weight, bin_count)
        peak = (np.argmax(2 * histogram + np.roll(histogram, 1) + np.roll(histogram, -1)) + 0.5) * np.pi / bin_count
        deviation = (angle - peak + np.pi / 2) % np.pi - np.pi / 2
        rows = np.flatnonzero((abs(deviation) < PARALLEL_TOLERANCE) & (weight > 0))
        fraction = weight[rows].sum()
        if fraction < MIN_DIRECTION_FRACTION:
            return
        yield rows, peak + np.average(deviation[rows], weights=weight[rows]), fraction
        weight[rows] = 0


def _find_crossings(ends: Array, section_count: int) -> tuple[Array, Array]:
    """Return the sorted y at which vertical sections cross horizontal lines, and each line's length.

    A NaN separates consecutive sections.
    """
    left, right = ends.real.min(1), ends.real.max(1)
    length = right - left
    cumulative_weight = np.cumsum(_compute_line_weights(length))
    chosen = np.searchsorted(
        cumulative_weight, (np.arange(section_count) + 0.5) / section_count * cumulative_weight[-1]
    )
    along = np.random.default_rng(0).uniform(0.1, 0.9, section_count)
    cuts = np.sort(ends.real[chosen, 0] * (1 - along) + ends.real[chosen, 1] * along)
    crossed = (np.searchsorted(cuts, right) - np.searchsorted(cuts, left)).sum()
    cuts = cuts[:: 1 + crossed // MAX_CROSSINGS]

    start_index = np.searchsorted(cuts, left)
    line, local_index = compute_ragged_indices(np.searchsorted(cuts, right) - start_index)
    section = start_index[line] + local_index
    start, step = ends[line, 0], ends[line, 1] - ends[line, 0]
    position = start.imag + (cuts[section] - start.real) * step.imag / step.real
    order = np.lexsort((position, section))
    section, position, length = section[order], position[order], length[line[order]]
    is_new = np.diff(section, prepend=-1) > 0
    is_distinct = is_new | (np.diff(position, prepend=0) > 2e-4 * length)  # Skip duplicated lines.
    starts = np.flatnonzero(is_new[is_distinct])
    position, length = (np.r_[np.insert(column[is_distinct], starts, np.nan), np.nan] for column in (position, length))
    return position, length


def _measure_walls_and_rooms(position: Array, length: Array) -> tuple[Array, Array]:
    """Return the thickness of each maximal cluster of crossings, and the gaps between consecutive clusters."""
    space = np.diff(position)
    section = np.cumsum(np.isnan(position))
    starts, stops = [], []
    for span in range(1, MAX_WALL_LINES):
        start_index = np.arange(1, len(position) - span - 1)
        end_index = start_index + span
        thickness = position[end_index] - position[start_index]
        is_wall = np.fmin(space[start_index - 1], space[end_index]) > MIN_SPACE_TO_THICKNESS * thickness
        is_wall &= np.minimum(length[start_index], length[end_index]) > MIN_LENGTH_TO_THICKNESS * thickness
        is_wall &= section[start_index] == section[end_index]
        starts.append(start_index[is_wall])
        stops.append(end_index[is_wall])
    start_index, end_index = np.concatenate(starts), np.concatenate(stops)
    order = np.lexsort((-end_index, start_index))
    start_index, end_index = start_index[order], end_index[order]
    is_outermost = end_index > np.maximum.accumulate(np.r_[0, end_index])[:-1]
    start_index, end_index = start_index[is_outermost], end_index[is_outermost]
    is_next = start_index[1:] == end_index[:-1] + 1
    return position[end_index] - position[start_index], space[end_index[:-1][is_next]]


def _measure_treads(position: Array, length: Array) -> Array:
    """Return the tread depth of each flight. A stride of 2 detects treads that are drawn with nosings."""
    goings = [np.zeros(0)]
    for stride in (1, 2):
        gap = position[stride:] - position[:-stride]
        width = length[stride:]
        is_tread = (width > WIDTH_TO_TREAD[0] * gap) & (width < WIDTH_TO_TREAD[1] * gap)
        if stride == 2:
            is_tread &= np.minimum(np.diff(position)[1:], np.diff(position)[:-1]) < 0.2 * gap
        window_count = len(gap) - stride * (MIN_TREADS - 1)
        if window_count > 0:
            is_flight = is_tread[:window_count].copy()
            for step in range(stride, stride * MIN_TREADS, stride):
                is_flight &= is_tread[step:][:window_count] & (
                    abs(gap[step:][:window_count] - gap[:window_count]) < 0.04 * gap[:window_count]
                )
            goings.append(gap[:window_count][is_flight & ~np.r_[False, is_flight[:-1]]])
    return np.concatenate(goings)
