"""Groups of background strokes that have the size of a symbol. The model may have missed it, or know no such class."""

import numpy as np

from planspot.analysis.revisions.revision import Revision
from planspot.analysis.symbols.records import Symbol
from planspot.core import BACKGROUND, UNKNOWN, Array, Evidence, Origin
from planspot.core.arrays import split_rows_by_group
from planspot.core.geometry.boxes import compute_box_centres, compute_box_sizes
from planspot.core.geometry.contact import group_by_contact

CONTACT_MM = 30
MIN_SIZE_MM, MAX_SIZE_MM = 120, 3000  # of the shorter and of the longer side
MIN_STROKE_COUNT = 2
MIN_RESIDUAL_FRACTION = 0.5  # of each stroke


def find_unlabelled_symbols(revision: Revision, unexplained: Array) -> list[Symbol]:
    """Return a record of the background class per connected group of strokes that have an `unexplained` length."""
    strokes = revision.drawing.strokes
    is_candidate = (unexplained > MIN_RESIDUAL_FRACTION * strokes.lengths) & revision.get_class_mask(BACKGROUND)
    rows = np.flatnonzero(is_candidate & (revision.drawing.origin == Origin.PLAIN))
    if not len(rows):
        return []
    symbols = []
    for members in split_rows_by_group(group_by_contact(strokes[rows], CONTACT_MM, MAX_SIZE_MM)):
        box = revision.compute_box(rows[members])
        depth, length = np.sort(compute_box_sizes(box)).tolist()
        if len(members) >= MIN_STROKE_COUNT and depth >= MIN_SIZE_MM and length <= MAX_SIZE_MM:
            x, y = compute_box_centres(box).tolist()
            symbol = Symbol(
                id=UNKNOWN,
                name=BACKGROUND,
                kind=None,
                score=0.0,
                evidence=Evidence.NONE,
                bbox_mm=tuple(box.tolist()),
                view=None,
                counted=False,
                rows=rows[members],
                type="",
                x_mm=x,
                y_mm=y,
                length_mm=round(length),
                depth_mm=round(depth),
                angle_degrees=0.0,
                width_mm=None,
                layer="",
                entity="",
            )
            symbols.append(symbol)
    return symbols
