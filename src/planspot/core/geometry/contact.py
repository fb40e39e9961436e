"""Grouping loose strokes into symbols by contact."""

import numpy as np

from planspot.core.arrays import Array, compute_group_bounds, compute_ragged_indices, factorize, label_components
from planspot.core.geometry.boxes import compute_box_sizes, contains, pad_boxes
from planspot.core.geometry.strokes import Strokes

BATCH_SIZE = 20_000  # strokes whose contacts are in memory at once


def group_by_contact(strokes: Strokes, gap_mm: float, enclosing_max_mm: float = 0) -> Array:
    """Return a group index per stroke, connecting strokes within `gap_mm` of each other.

    A group inside the box of another that is at most `enclosing_max_mm` long merges with it, like a bowl in a basin.
    """
    import shapely

    flat = strokes.flattened(tolerance=gap_mm / 4)
    lines = shapely.linestrings(flat.points, indices=compute_ragged_indices(flat.counts)[0])
    tree = shapely.STRtree(lines)
    group = np.arange(len(strokes))
    for start in range(0, len(lines), BATCH_SIZE):
        padded = pad_boxes(strokes.bounds[start : start + BATCH_SIZE], gap_mm)
        left, right = tree.query(shapely.box(*padded.T))
        left += start
        untested = (left < right) & (group[left] != group[right])
        left, right = left[untested], right[untested]
        touching = shapely.distance(lines[left], lines[right]) <= gap_mm
        group = _merge_groups(group, group[left[touching]], group[right[touching]])

    bounds = compute_group_bounds(strokes.bounds, group, group.max() + 1)
    outer = np.flatnonzero(compute_box_sizes(bounds).max(1) <= enclosing_max_mm)
    container, contained = shapely.STRtree(shapely.box(*bounds.T)).query(shapely.box(*bounds[outer].T))
    container = outer[container]
    inside = contains(bounds[container], bounds[contained])
    return factorize(_merge_groups(group, container[inside], contained[inside]))


def _merge_groups(group: Array, left: Array, right: Array) -> Array:
    return label_components(left, right, group.max() + 1)[group]
