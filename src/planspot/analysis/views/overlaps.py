"""Plans that are split over several sheets, which overlap at a match line."""

import numpy as np

from planspot.analysis.matching.registration import Registration
from planspot.analysis.symbols.symbol_types import get_symbol_mask
from planspot.analysis.views.plan_geometry import PlanGeometry
from planspot.core import Array, transform_points
from planspot.core.arrays import compute_group_bounds, factorize
from planspot.core.geometry.boxes import (
    BoxIndex,
    compute_box_areas,
    compute_box_sizes,
    contains,
    intersect_boxes,
    pad_boxes,
)

SCALE_TOLERANCE = 0.01
MIN_STRIP_MM = 600
MIN_STRIP_OVERLAP = 0.85
MIN_STRIP_SAMPLES = 8
MIN_EXCLUSIVE_FRACTION = 0.1  # of each tile's fabric, which lies outside the other tile
EDGE_MM = 50
MIN_CUT_STROKES = 2
MAX_EDGE_FRACTION = 0.4  # of an edge's length. An outer wall covers more, and the caps of cut walls less.
MIN_SYMBOL_OVERLAP = 0.5  # of the smaller box
LENGTH_TOLERANCE = 1.05


def is_tiled(plan: PlanGeometry, other: PlanGeometry, registration: Registration) -> bool:
    """Return whether the plans are tiles of one floor: with the same strokes where they overlap, and more besides.

    Two floors of a building can also overlap in part, so each plan must be cut off at an edge unless the titles agree.
    """
    if registration.is_mirrored or abs(registration.scale - 1) > SCALE_TOLERANCE:
        return False
    inverse = np.linalg.inv(registration.matrix)
    return _continues_in(plan, other, registration.matrix) and _continues_in(other, plan, inverse)


def _continues_in(plan: PlanGeometry, other: PlanGeometry, matrix: Array) -> bool:
    box = plan.fabric_box
    other_box = _transform_boxes(other.fabric_box, np.linalg.inv(matrix))
    strip = intersect_boxes(box, other_box)
    is_inside = contains(pad_boxes(strip, EDGE_MM), plan.fabric.samples[0])
    if compute_box_sizes(strip).min() < MIN_STRIP_MM or is_inside.sum() < MIN_STRIP_SAMPLES:
        return False
    if 1 - is_inside.mean() < MIN_EXCLUSIVE_FRACTION:
        return False
    if other.linework.find_covered(plan.fabric, matrix)[is_inside].mean() < MIN_STRIP_OVERLAP:
        return False
    if plan.level.is_same(other.level) or (plan.has_cue("tile") and other.has_cue("tile")):
        return True
    side = int(np.argmax((other_box - box) * [-1, -1, 1, 1]))  # where `other` extends furthest beyond `plan`
    return _is_cut(plan.fabric.strokes.bounds, box, side)


def _is_cut(bounds: Array, box: Array, side: int) -> bool:
    """Return whether strokes end on one side of their bounding `box`, and no wall runs along that side."""
    across, along = side % 2, 1 - side % 2
    sizes = compute_box_sizes(bounds[abs(bounds[:, side] - box[side]) <= EDGE_MM])
    is_along = sizes[:, across] <= EDGE_MM
    is_open = sizes[is_along, along].sum() <= MAX_EDGE_FRACTION * compute_box_sizes(box)[along]
    return bool(is_open and (~is_along).sum() >= MIN_CUT_STROKES)


def find_duplicate_rows(plan: PlanGeometry, original: PlanGeometry, matrix: Array) -> tuple[Array, Array]:
    """Return the rows of `plan`, and those of `original`, that the other tile counts.

    A symbol on both tiles counts on `original`, unless it is cut off there. Other strokes count on `original`.

    Args:
        plan: A tile.
        original: The tile that it overlaps.
        matrix: The transform from `plan` to `original`.
    """
    rows, symbol, boxes, lengths, labels = _measure_symbols(plan)
    original_rows, original_symbol, original_boxes, original_lengths, original_labels = _measure_symbols(original)
    boxes = _transform_boxes(boxes, matrix)
    left, right = BoxIndex(original_boxes).query_intersecting(boxes)
    smaller_area = np.minimum(compute_box_areas(boxes[left]), compute_box_areas(original_boxes[right]))
    is_pair = (
        compute_box_areas(intersect_boxes(boxes[left], original_boxes[right])) >= MIN_SYMBOL_OVERLAP * smaller_area
    )
    is_pair &= labels[left] == original_labels[right]
    left, right = left[is_pair], right[is_pair]
    # A symbol of `plan` counts if it is more complete than all its counterparts.
    duplicates = left[lengths[left] <= LENGTH_TOLERANCE * original_lengths[right]]
    original_duplicates = np.setdiff1d(right, right[np.isin(left, duplicates)])

    loose = np.setdiff1d(plan.rows, rows)
    loose_boxes = _transform_boxes(plan.spotting.drawing.strokes.bounds[loose], matrix)
    loose = loose[contains(pad_boxes(original.fabric_box, EDGE_MM), loose_boxes)]
    return np.r_[rows[np.isin(symbol, duplicates)], loose], original_rows[np.isin(original_symbol, original_duplicates)]


def _measure_symbols(plan: PlanGeometry) -> tuple[Array, Array, Array, Array, Array]:
    """Return the rows of the plan's symbols, the symbol index of each, and each symbol's box, length and label."""
    spotting, strokes = plan.spotting, plan.spotting.drawing.strokes
    rows = plan.rows[get_symbol_mask(spotting)[plan.rows]]
    symbol = factorize(spotting.instance[rows])
    first_rows = rows[np.unique(symbol, return_index=True)[1]]
    boxes = pad_boxes(compute_group_bounds(strokes.bounds[rows], symbol, len(first_rows)), EDGE_MM)
    return rows, symbol, boxes, np.bincount(symbol, strokes.lengths[rows]), spotting.label[first_rows]


def _transform_boxes(boxes: Array, matrix: Array) -> Array:
    """Return the bounding boxes of the images of `boxes`, shape (..., 4)."""
    corners = transform_points(boxes[..., [[0, 1], [2, 1], [2, 3], [0, 3]]], matrix)
    return np.concatenate([corners.min(-2), corners.max(-2)], -1)
