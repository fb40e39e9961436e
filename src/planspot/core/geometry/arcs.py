"""Circular arcs that approximate curved strokes. The door swing detectors apply their own thresholds to these."""

import numpy as np

from planspot.core.arrays import Array
from planspot.core.geometry.strokes import Strokes


def compute_chord_lengths(strokes: Strokes) -> Array:
    """Return the distance between the two ends of each stroke, shape (n,). It is 0.9 of a 90° arc's length."""
    return np.hypot(*(strokes.ends[:, 1] - strokes.ends[:, 0]).T)


def fit_three_point_arcs(polylines: Strokes) -> tuple[Array, Array, Array]:
    """Fit a circle through the first, middle and last vertex of each polyline.

    Args:
        polylines: Strokes without conics, as `Strokes.flattened` returns them.

    Returns:
        The centres, shape (n, 2); the radii, shape (n,); and each middle vertex's distance from the chord as a
        fraction of the chord's length, shape (n,). Centre and radius are not finite for collinear vertices.
    """
    first_index, last_index = polylines.offsets[:-1], polylines.offsets[1:] - 1
    start = polylines.points[first_index]
    middle = polylines.points[(first_index + last_index) // 2] - start
    end = polylines.points[last_index] - start
    cross = middle[:, 0] * end[:, 1] - middle[:, 1] * end[:, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        numerator = (middle**2).sum(1)[:, None] * end - (end**2).sum(1)[:, None] * middle
        centre = numerator[:, ::-1] * [1, -1] / (2 * cross[:, None])
        return start + centre, np.hypot(*centre.T), abs(cross) / (end**2).sum(1)
