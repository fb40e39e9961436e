"""The one-to-one assignment of printed tags to doors and windows.

A drafter letters all tags of a series alike, so texts are accepted or rejected by series: those that share a layer, a
height and a pattern. Room numbers and column marks form series of which few members are beside an opening.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from planspot.analysis.symbols.lettering import Line, find_stacked_sizes, get_centres
from planspot.analysis.symbols.marks import Mark, Specificity, normalise_mark, parse_mark
from planspot.analysis.symbols.nominal_sizes import WIDTH_TOLERANCE, DrawnWidth
from planspot.analysis.symbols.size_notation import parse_width
from planspot.core import Array, Drawing, Origin, Segment, Spotting
from planspot.core.arrays import compute_group_bounds
from planspot.core.geometry.boxes import compute_box_centres, compute_box_sizes
from planspot.rules import match_words

SERIES_RADIUS_MM = 6000  # Texts farther from every opening, as in a legend, do not count against their series.
MAX_GAP_MM = (1000, 2500)  # from a symbol to the centre of its tag; within these limits, GAP_PER_HEIGHT text heights
GAP_PER_HEIGHT = 4.5
SPECIFIC_GAP_FACTOR = 1.3  # for a text that can only be a tag
CLOSE_GAP_FRACTION = 0.65  # of the maximum gap; for a series that only its position identifies
MIN_MATCHED_FRACTION = {Specificity.SPECIFIC: 0.2, Specificity.SHARED: 0.5, Specificity.NONE: 0.7}
MIN_UNSPECIFIC_COUNT = 3
# Costs are in units of the maximum gap.
CENTRE_DISTANCE_WEIGHT = 0.4
SIZE_MISMATCH_COST = 0.5
UNASSIGNED_COST = 1.9
UNRELATED_LAYER_WORDS = "@dimension, @axis, @column, @beam, @pile, @stair, @wall, @furniture, area, room, rooms"


@dataclass(frozen=True, eq=False)
class Tag:
    """A line of text that may be the tag of a door or window."""

    line: Line
    mark: Mark
    name: str | None  # the class that it can belong to; None for either
    specificity: Specificity  # of its text, its layer and the sheet's schedules together


class _Pair(NamedTuple):
    tag: int
    symbol: int
    gap: float  # as a fraction of the maximum
    cost: float
    is_size_match: bool


def assign_tags(
    spotting: Spotting,
    symbols: Sequence[Segment],
    widths: list[DrawnWidth],
    lines: list[Line],
    scheduled_marks: set[str],
) -> tuple[dict[int, Tag], dict[int, Tag]]:
    """Assign at most one mark and one size label to each door and window.

    Args:
        spotting: The labelled drawing.
        symbols: Its doors and windows.
        widths: The measurements of `symbols`.
        lines: The drawing's lettering, without the cells of schedules.
        scheduled_marks: The normalised marks that the sheet's schedules list.

    Returns:
        The marks and the size labels, each by index into `symbols`.
    """
    tags = _list_candidates(spotting.drawing, lines, scheduled_marks)
    if not tags:
        return {}, {}
    hulls = _build_hulls(spotting.drawing, symbols)
    tree = shapely.STRtree(hulls)
    points = shapely.points(get_centres([tag.line for tag in tags]))
    rows = np.unique(tree.query_nearest(points, SERIES_RADIUS_MM, all_matches=False)[0])
    tags, points = [tags[row] for row in rows], points[rows]
    if not tags:
        return {}, {}
    pairs = _list_pairs(tags, points, tree, widths, _measure_column_gaps(spotting, points))
    pairs = _filter_series(spotting.drawing, tags, pairs)
    marks, size_labels = (
        _solve_assignment([pair for pair in pairs if tags[pair.tag].mark.is_size_label == is_size_label], tags)
        for is_size_label in (False, True)
    )
    return marks, size_labels


def _list_candidates(drawing: Drawing, lines: list[Line], scheduled_marks: set[str]) -> list[Tag]:
    parsed = [(line, mark) for line in lines + find_stacked_sizes(lines) if (mark := parse_mark(line.content))]
    layers = sorted({line.layer for line, _ in parsed})
    names = [drawing.layers[layer] for layer in layers]
    is_door, is_window, is_unrelated, is_dimension = (
        dict(zip(layers, match_words(names, words).tolist(), strict=True))
        for words in ("@door", "@window, @glass", UNRELATED_LAYER_WORDS, "@dimension")
    )
    # Some programs put the tags of both classes on a layer that is named after one.
    has_layer_per_class = any(is_door[layer] > is_window[layer] for layer in layers) and any(
        is_window[layer] > is_door[layer] for layer in layers
    )
    tags = []
    for line, mark in parsed:
        name, specificity, layer = mark.name, mark.specificity, line.layer
        is_opening_layer = (is_door[layer] or is_window[layer]) and not is_dimension[layer]
        is_scheduled = normalise_mark(mark.text) in scheduled_marks
        if mark.is_size_label:
            specificity = Specificity.SHARED
        elif is_opening_layer or (is_scheduled and specificity > Specificity.NONE):
            specificity = Specificity.SPECIFIC
            if has_layer_per_class and is_door[layer] != is_window[layer] and mark.specificity < Specificity.SPECIFIC:
                name = "door" if is_door[layer] else "window"
        elif is_unrelated[layer] and specificity < Specificity.SPECIFIC and not (mark.name and mark.readings):
            continue
        tags.append(Tag(line, mark, name, specificity))
    return tags


def _build_hulls(drawing: Drawing, symbols: Sequence[Segment]) -> Array:
    strokes = drawing.strokes[np.concatenate([symbol.rows for symbol in symbols])].flattened()
    symbol_index = np.repeat(np.arange(len(symbols)), [len(symbol.rows) for symbol in symbols])
    return shapely.convex_hull(shapely.linestrings(strokes.points, indices=np.repeat(symbol_index, strokes.counts)))


def _measure_column_gaps(spotting: Spotting, points: Array) -> Array:
    """Return the distance from each point to the nearest column, which competes for marks such as "C1"."""
    boxes = np.reshape(
        [segment.bbox_mm for segment in spotting.segments if segment.name == "column" and segment.id is not None],
        (-1, 4),
    )
    gaps = np.full(len(points), np.inf)
    tree = shapely.STRtree(shapely.box(*boxes.T))
    (rows, _), distances = tree.query_nearest(points, MAX_GAP_MM[1], return_distance=True, all_matches=False)
    gaps[rows] = distances
    return gaps


def _list_pairs(
    tags: list[Tag], points: Array, tree: shapely.STRtree, widths: list[DrawnWidth], column_gaps: Array
) -> list[_Pair]:
    """Return the compatible pairs of a tag and a symbol near it."""
    max_gaps = np.clip([GAP_PER_HEIGHT * tag.line.height for tag in tags], *MAX_GAP_MM)
    max_gaps *= [SPECIFIC_GAP_FACTOR if tag.specificity == Specificity.SPECIFIC else 1 for tag in tags]
    tag_rows, symbol_rows = tree.query(points, "dwithin", max_gaps)
    hulls = tree.geometries[symbol_rows]
    gaps = shapely.distance(points[tag_rows], hulls)
    centre_distances = np.minimum(shapely.distance(points[tag_rows], shapely.centroid(hulls)) / max_gaps[tag_rows], 2)
    pairs = []
    for row, symbol, gap_mm, centre_distance in zip(
        tag_rows.tolist(), symbol_rows.tolist(), gaps.tolist(), centre_distances.tolist(), strict=True
    ):
        tag, width = tags[row], widths[symbol]
        mark = tag.mark
        # A bare number is more often a dimension than a size code, so it must agree closely.
        is_bare = mark.pattern == "####"
        is_size_match = bool(width.select_reading(mark.readings, WIDTH_TOLERANCE if is_bare else None))
        if tag.name not in (None, width.name) or (mark.is_size_label and not is_size_match):
            continue
        if mark.text.isdigit() and _is_width_label(mark.text, width, is_size_match):
            continue
        if tag.specificity < Specificity.SPECIFIC and not is_size_match and column_gaps[row] < gap_mm:
            continue
        gap = gap_mm / max_gaps.item(row)
        cost = gap + CENTRE_DISTANCE_WEIGHT * centre_distance
        pairs.append(
            _Pair(
                row, symbol, gap, cost + SIZE_MISMATCH_COST * (bool(mark.readings) and not is_size_match), is_size_match
            )
        )
    return pairs


def _is_width_label(digits: str, width: DrawnWidth, is_size_code: bool) -> bool:
    """Return whether `digits` is the symbol's width: exactly, or as a round number of millimetres or centimetres."""
    if is_size_code:
        return int(digits) in (width.strokes_mm, width.opening_mm)
    readings = [reading for reading in parse_width(digits) if reading.unit in ("mm", "cm")]
    return int(digits) % 10 == 0 and width.select_reading(readings) is not None


def _filter_series(drawing: Drawing, tags: list[Tag], pairs: list[_Pair]) -> list[_Pair]:
    """Keep the pairs of the series that have enough of their members beside doors or windows."""
    is_outlined = np.zeros(len(tags), bool)
    rows = [row for row, tag in enumerate(tags) if tag.specificity == Specificity.NONE]
    if len(rows) >= MIN_UNSPECIFIC_COUNT:
        is_outlined[rows] = _find_outlined_lines(drawing, [tags[row].line for row in rows])
    keys = [
        (
            tag.specificity,
            outlined,
            tag.line.is_stacked_size and tag.mark.text.partition("/")[2],
            tag.mark.pattern,
            tag.line.layer,
            round(4 * math.log(tag.line.height)),
        )
        for tag, outlined in zip(tags, is_outlined.tolist(), strict=True)
    ]
    members: dict[tuple[object, ...], list[int]] = {}
    for row, key in enumerate(keys):
        members.setdefault(key, []).append(row)
    tag_pairs: list[list[_Pair]] = [[] for _ in tags]
    for pair in pairs:
        tag_pairs[pair.tag].append(pair)

    accepted = []
    for rows in members.values():
        series_pairs = [pair for row in rows for pair in tag_pairs[row]]
        specificity = tags[rows[0]].specificity
        is_unspecific = specificity == Specificity.NONE
        supporting = [pair for pair in series_pairs if pair.gap < CLOSE_GAP_FRACTION or not is_unspecific]
        # Two numbers of parallel dimension chains can look like a stacked size, but their heights rarely repeat.
        min_count = MIN_UNSPECIFIC_COUNT if tags[rows[0]].line.is_stacked_size else 1
        is_coded = _count_matches([pair for pair in series_pairs if pair.is_size_match]) >= max(
            len(rows) / 2, min_count
        )
        is_varied = len(rows) >= MIN_UNSPECIFIC_COUNT and len({tags[row].mark.text for row in rows}) > 1
        is_identifiable = not is_unspecific or (is_outlined[rows[0]] and is_varied)
        is_identifiable &= not tags[rows[0]].mark.is_size_label
        if is_coded or (
            is_identifiable and _count_matches(supporting) >= MIN_MATCHED_FRACTION[specificity] * len(rows)
        ):
            accepted += series_pairs
    return accepted


def _count_matches(pairs: list[_Pair]) -> int:
    """Return an upper bound on the size of a one-to-one matching among `pairs`."""
    return min(len({pair.tag for pair in pairs}), len({pair.symbol for pair in pairs}))


def _find_outlined_lines(drawing: Drawing, lines: list[Line]) -> Array:
    """Return whether small strokes surround each line, as the circle or hexagon of a tag does."""
    from scipy.spatial import KDTree

    centres = get_centres(lines)
    heights, widths = np.array([(line.height, line.width) for line in lines]).T
    radii = widths / 2 + 2.5 * heights
    bounds = drawing.strokes.bounds[~np.isin(drawing.origin, (Origin.GLYPH, Origin.DIMENSION))]
    bounds = bounds[compute_box_sizes(bounds).max(1) < 2 * radii.max()]
    neighbours = KDTree(compute_box_centres(bounds), balanced_tree=False).query_ball_point(centres, radii)
    line_index = np.repeat(np.arange(len(lines)), [len(rows) for rows in neighbours])
    offsets = bounds[np.concatenate(neighbours).astype(np.int64)] - np.tile(centres, 2)[line_index]
    is_inside = abs(offsets).max(1) < radii[line_index]
    union = compute_group_bounds(offsets[is_inside], line_index[is_inside], len(lines))
    return np.asarray((union * [-1, -1, 1, 1] > 0.55 * heights[:, None]).all(1))


def _solve_assignment(pairs: list[_Pair], tags: list[Tag]) -> dict[int, Tag]:
    """Return the tag of each symbol in the one-to-one assignment of least total cost."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not pairs:
        return {}
    rows, columns, _, costs, _ = np.array(pairs).T
    # An extra column per tag leaves it unassigned. A less specific tag yields to a more specific one.
    symbol_count, tag_rows = int(columns.max()) + 1, np.arange(len(tags))
    unassigned_costs = [UNASSIGNED_COST + 0.3 * tag.specificity for tag in tags]
    indices = np.r_[rows, tag_rows].astype(np.int32), np.r_[columns, symbol_count + tag_rows].astype(np.int32)
    # Weights must not be zero. Whole numbers also keep rounding errors from making the solver cycle.
    weights = np.rint(1000 * np.r_[costs, unassigned_costs]) + 1
    matching = min_weight_full_bipartite_matching(csr_matrix((weights, indices)))
    return {int(symbol): tags[row] for row, symbol in zip(*matching, strict=True) if symbol < symbol_count}
