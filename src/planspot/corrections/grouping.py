"""Grouping of strokes into symbols where the user has not specified the instances."""

import numpy as np

from planspot.core import UNKNOWN, Array, Drawing
from planspot.core.arrays import compute_group_bounds, factorize
from planspot.core.geometry.boxes import BoxIndex, compute_box_sizes, contains, pad_boxes
from planspot.core.geometry.contact import group_by_contact

CONTACT_TOLERANCE_MM = 30
MAX_SYMBOL_SIZE_MM = 4000
NESTING_TOLERANCE_MM = 160  # Distance by which a frame or handle may protrude from the rest of its symbol.


def find_connected_strokes(drawing: Drawing, row: int) -> Array:
    """Return the rows of the block reference that contains `row`, or else of its connected component on its layer."""
    is_near = (abs(drawing.strokes.bounds - drawing.strokes.bounds[row]) <= MAX_SYMBOL_SIZE_MM).all(1)
    is_in_block = drawing.reference == drawing.reference[row]
    if drawing.reference[row] != UNKNOWN and is_near[is_in_block].all():
        return np.flatnonzero(is_in_block)
    rows = np.flatnonzero(is_in_block & is_near & (drawing.layer == drawing.layer[row]))
    component = group_by_contact(drawing.strokes[rows], CONTACT_TOLERANCE_MM)
    return rows[component == component[rows == row]]


def assign_instances(drawing: Drawing, instance: Array, rows: Array, peer_rows: Array) -> Array:
    """Group strokes into fragments, and merge the fragments and symbols whose bounding boxes are nested.

    A door leaf therefore merges with its swing, while two doors that only touch remain separate.

    Args:
        drawing: The drawing.
        instance: Current instance of every stroke, shape (len(drawing),).
        rows: Strokes that receive a countable class, shape (n,).
        peer_rows: Strokes of the existing symbols of that class.

    Returns:
        The instance of each of `rows`: that of an existing symbol, or an unused number.
    """
    fragment = _label_fragments(drawing, rows, instance[rows])
    fragment_count = fragment.max() + 1
    peer_instances, peer_index = np.unique(instance[peer_rows], return_inverse=True)
    candidates = np.r_[instance.max() + 1 + np.arange(fragment_count), peer_instances]
    group_ids = np.r_[fragment, fragment_count + peer_index]
    boxes = compute_group_bounds(drawing.strokes.bounds[np.r_[rows, peer_rows]], group_ids, len(candidates))
    padded = pad_boxes(boxes, NESTING_TOLERANCE_MM)
    source, target = BoxIndex(boxes).query_intersecting(padded[:fragment_count])

    def is_nested(outer: Array, inner: Array) -> Array:
        return contains(padded[outer], boxes[inner]) & _has_symbol_size(boxes[outer])

    # Peers rank above fragments, and large boxes above small ones. Edges lead to a higher rank, so they are acyclic.
    is_peer = np.arange(len(boxes)) >= fragment_count
    order = np.lexsort((compute_box_sizes(boxes).sum(1), is_peer))
    rank = np.argsort(order)
    is_edge = is_nested(target, source) | (is_nested(source, target) & is_peer[target])
    parent_rank = rank.copy()
    np.maximum.at(parent_rank, source[is_edge], rank[target[is_edge]])
    root = order[parent_rank]
    while (root != root[root]).any():
        root = root[root]
    return candidates[root[fragment]]


def _label_fragments(drawing: Drawing, rows: Array, instance: Array) -> Array:
    """Group `rows` by current instance, or else by block reference, or else by contact."""
    reference = drawing.reference[rows]
    reference_boxes = compute_group_bounds(drawing.strokes.bounds[rows], reference + 1, len(drawing.references) + 1)
    reference = np.where(_has_symbol_size(reference_boxes)[reference + 1], reference, UNKNOWN)
    component = np.full(len(rows), UNKNOWN)
    is_ungrouped = (instance == UNKNOWN) & (reference == UNKNOWN)
    if is_ungrouped.any():
        component[is_ungrouped] = group_by_contact(drawing.strokes[rows[is_ungrouped]], CONTACT_TOLERANCE_MM)
    return factorize(np.c_[instance, np.where(instance == UNKNOWN, reference, UNKNOWN), component])


def _has_symbol_size(boxes: Array) -> Array:
    return compute_box_sizes(boxes).max(1) <= MAX_SYMBOL_SIZE_MM
