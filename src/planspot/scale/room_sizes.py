"""Compare the sizes and areas that are written in rooms with the distances between the lines around each text."""

import re
from typing import NamedTuple

import numpy as np

from planspot.core import Array, Strokes, Texts
from planspot.core.arrays import sample_row_indices
from planspot.scale.measurements import (
    Measurement,
    compute_text_centres,
    get_line_ends,
    parse_length,
    select_verticals,
)
from planspot.scale.units import MM_PER_UNIT

MAX_TEXTS = 60
BAND_HALF_WIDTH = 2  # In text heights. A band and not a ray, which could leave through a doorway.
MIN_LINE_LENGTH = 3  # In text heights.
MAX_SIZE_LINES = 4  # Per side of a text; furniture may precede the wall.
MAX_AREA_LINES = 2  # An area has no proportions that reject a wrong pair of lines.
RANK_DECAY = 0.8  # The weight of a candidate is multiplied by this per line that it passes.
ASPECT_TOLERANCE = 0.02  # This and the next two are in natural logarithms.
RATIO_TOLERANCE = 0.012
MIN_ALTERNATIVE_SEPARATION = 0.12
MAX_ROOM_ASPECT = 6
MIN_SIZE_VOTES = 2
MIN_AREA_VOTES = 4
MIN_INLIER_FRACTION = 0.3
VOTES_PER_SIZE = 2  # A size states two lengths.
SIZE_PATTERN = re.compile(
    r"""(?<![\w.,'"])(\d[\d\s.,/'"′″’”-]*(?:[cm]?m)?)\s*[x×х*]\s*(\d[\d\s.,/'"′″’”-]*(?:[cm]?m\b)?)""", re.IGNORECASE
)
AREA_PATTERN = re.compile(
    r"(?<![\d.,])(\d{1,4}(?:[.,]\d{1,2})?)\s*(?:([mм][2²]|㎡|sq\.? ?m\b|mq\b|qm\b)|sf\b|sq\.? ?ft|ft[2²])",
    re.IGNORECASE,
)


class RoomSize(NamedTuple):
    side: float  # The square root of the area.
    log_aspect: float | None  # The absolute logarithm of width over depth; None for an area.
    is_in_mm: bool


def measure_room_sizes(strokes: Strokes, texts: Texts) -> list[Measurement]:
    """Return the consensus of the sizes with a unit, of those without one, and of the areas, where there is one."""
    rows = np.flatnonzero((np.strings.str_len(texts.content) <= 60) & (texts.height > 0))
    rows = rows[sample_row_indices(len(rows), 100 * MAX_TEXTS)]
    sizes = [(row, size) for row in rows.tolist() if (size := _parse_room_size(texts.content[row]))]
    ends, centres = get_line_ends(strokes), compute_text_centres(texts)
    groups: dict[tuple[bool, bool], dict[RoomSize, list[Array]]] = {}
    for index in sample_row_indices(len(sizes), MAX_TEXTS):
        row, size = sizes[index]
        local_ends = (ends - centres[row]) * np.exp(-1j * texts.angle[row]) / texts.height[row]
        log_ratio, weight = _find_candidates(local_ends, size)
        group = groups.setdefault((size.log_aspect is None, size.is_in_mm), {})
        group.setdefault(size, []).append(np.c_[log_ratio - np.log(texts.height[row]), weight])
    return [measurement for group in groups.values() if (measurement := _find_consensus(group))]


def _parse_room_size(text: str) -> RoomSize | None:
    if (match := SIZE_PATTERN.search(text)) and all(
        sides := [parse_length(side.strip(" ,-")) for side in match.groups()]
    ):
        (width, has_width_unit), (depth, has_depth_unit) = sides  # type: ignore[misc]
        if has_depth_unit and not has_width_unit:  # As in "3.5 x 4.2 m".
            unit = re.search(r"\D*$", match[2].strip(" ,-"))
            width, has_width_unit = parse_length(match[1].strip() + (unit[0] if unit else "")) or (0, False)
        if has_width_unit == has_depth_unit and 0 < max(width, depth) < MAX_ROOM_ASPECT * min(width, depth):
            return RoomSize(np.sqrt(width * depth), abs(np.log(width / depth)), has_depth_unit)
    if (match := AREA_PATTERN.search(text)) and (area := float(match[1].replace(",", "."))):
        return RoomSize(np.sqrt(area) * MM_PER_UNIT["metres" if match[2] else "feet"], None, True)
    return None


def _find_candidates(ends: Array, size: RoomSize) -> tuple[Array, Array]:
    """Return ln(size / drawn size) and a weight for each rectangle around the origin that has the size's proportions.

    `ends` are the lines in the text's frame, in text heights.
    """
    max_lines = MAX_AREA_LINES if size.log_aspect is None else MAX_SIZE_LINES
    (log_width, width_rank), (log_depth, depth_rank) = (_find_gaps(ends * rotation, max_lines) for rotation in (1, 1j))
    log_ratio = np.log(size.side) - (log_width[:, None] + log_depth) / 2
    weight = RANK_DECAY ** (width_rank[:, None] + depth_rank)
    if size.log_aspect is None:
        return log_ratio.ravel(), weight.ravel()
    is_similar = abs(abs(log_width[:, None] - log_depth) - size.log_aspect) < ASPECT_TOLERANCE
    return log_ratio[is_similar], weight[is_similar]


def _find_gaps(ends: Array, max_lines: int) -> tuple[Array, Array]:
    """Return the ln(distance) of each pair of vertical lines on either side of the origin, and the lines between."""
    ends = select_verticals(ends)
    low, high = ends.imag.min(1), ends.imag.max(1)
    x = ends.real[(low < BAND_HALF_WIDTH) & (high > -BAND_HALF_WIDTH) & (high - low > MIN_LINE_LENGTH), 0]
    left, right = (np.sort(side[side > 0.5]) for side in (-x, x))
    left, right = (side[np.diff(side, prepend=0) > 0.004 * side][:max_lines] for side in (left, right))
    return np.log(left[:, None] + right).ravel(), np.add.outer(np.arange(len(left)), np.arange(len(right))).ravel()


def _find_consensus(candidates_by_size: dict[RoomSize, list[Array]]) -> Measurement | None:
    """Return the ratio with the most weight. Each distinct size votes once, as identical rooms agree at any ratio."""
    tables = [np.concatenate(parts) for parts in candidates_by_size.values()]
    log_ratios = np.unique(np.round(np.concatenate(tables)[:, 0], 3))
    if not len(log_ratios):
        return None
    closeness = [1 - ((log_ratios[:, None] - table[:, 0]) / (2 * RATIO_TOLERANCE)) ** 2 for table in tables]
    weights = np.array(
        [(near * table[:, 1] * (near > 0.75)).max(1, initial=0) for near, table in zip(closeness, tables, strict=True)]
    )
    scores = weights.sum(0)
    best = np.argmax(scores)
    vote_count, size = np.count_nonzero(weights[:, best]), next(iter(candidates_by_size))
    is_area = size.log_aspect is None
    if vote_count < max(MIN_AREA_VOTES if is_area else MIN_SIZE_VOTES, MIN_INLIER_FRACTION * len(tables)):
        return None
    runner_up = scores[abs(log_ratios - log_ratios[best]) > MIN_ALTERNATIVE_SEPARATION].max(initial=0)
    margin = (1 if is_area else VOTES_PER_SIZE) * vote_count * (1 - runner_up / scores[best])
    typical_side = np.median([size.side for size in candidates_by_size])
    return Measurement(float(np.exp(log_ratios[best])), float(typical_side), float(margin), size.is_in_mm)
