"""Correction of a model's votes by context. A column, a pile cap, a void and a hydrant are all drawn as rectangles."""

import numpy as np

from planspot.core import UNKNOWN, Array, Spotting
from planspot.core.arrays import compute_group_bounds, factorize
from planspot.core.geometry.boxes import BoxIndex, compute_box_sizes, contains, pad_boxes
from planspot.core.geometry.contact import group_by_contact
from planspot.rules import select_classes

CONTACT_MM = 10
MAX_HYDRANT_DEPTH_MM = 450  # the shorter side of a cabinet
MIN_CAP_MARGIN_MM = 75  # by which a footing or a pile cap exceeds its column or pile


def correct_votes(predicted: Spotting, named: Spotting) -> Array:
    """Return the labels of `predicted`, with the classes that their context rules out replaced, shape (n,).

    - A hydrant that is too deep for a cabinet, or is in a structural drawing, is a hole.
    - In a structural drawing, a column or pile that encloses one on another layer is a foundation.

    Args:
        predicted: The model's labels.
        named: The labels that names give, in the same taxonomy.
    """
    taxonomy, drawing, label = predicted.taxonomy, predicted.drawing, predicted.label.copy()
    best = np.where(named.label == UNKNOWN, label, named.label)

    def has_class(labels: Array, *names: str) -> Array:
        return np.append(select_classes(taxonomy, *names), False)[labels]

    lengths = named.drawing.strokes.lengths
    is_structural = (
        lengths[has_class(best, "beam", "pile", "foundation", "rebar", "column")].sum()
        > 2 * lengths[has_class(best, "opening", "furnishing")].sum()
    )
    if "hole" in taxonomy.names and len(rows := np.flatnonzero(has_class(label, "hydrant"))):
        group, boxes = _group_outlines(predicted, rows)
        is_deep = compute_box_sizes(boxes).min(1) > MAX_HYDRANT_DEPTH_MM
        label[rows[is_deep[group] | is_structural]] = taxonomy.index("hole")
    rows = np.flatnonzero(has_class(best, "column", "pile"))
    if is_structural and "foundation" in taxonomy.names and len(rows):
        group, boxes = _group_outlines(predicted, rows)
        layer = drawing.layer[rows[np.unique(group, return_index=True)[1]]]
        outer, inner = BoxIndex(boxes).query_intersecting(boxes)
        encloses = contains(boxes[outer], pad_boxes(boxes[inner], MIN_CAP_MARGIN_MM)) & (layer[outer] != layer[inner])
        label[rows[np.isin(group, outer[encloses])]] = taxonomy.index("foundation")
    return label


def _group_outlines(spotting: Spotting, rows: Array) -> tuple[Array, Array]:
    """Group `rows` by contact and layer. Return each row's group, and each group's box."""
    strokes = spotting.drawing.strokes[rows]
    group = factorize(np.c_[group_by_contact(strokes, CONTACT_MM), spotting.drawing.layer[rows]])
    return group, compute_group_bounds(strokes.bounds, group, group.max() + 1)
