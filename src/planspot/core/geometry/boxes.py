"""Arrays of axis-aligned boxes (x0, y0, x1, y1), shape (..., 4). Arguments broadcast."""

import numpy as np
from numpy.typing import ArrayLike

from planspot.core.arrays import Array
from planspot.core.geometry.strokes import transform_points


def compute_box_sizes(boxes: Array) -> Array:
    """Return the width and height of each box, shape (..., 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def compute_box_areas(boxes: Array) -> Array:
    """Return the area of each box; 0 for an empty one."""
    return np.maximum(compute_box_sizes(boxes), 0).prod(-1)


def compute_box_centres(boxes: Array) -> Array:
    """Return the centre of each box, shape (..., 2)."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def pad_boxes(boxes: Array, margin: float | Array) -> Array:
    """Move every side outwards by `margin`, a scalar or one value per box."""
    return boxes + np.multiply.outer(margin, [-1, -1, 1, 1])


def union_boxes(boxes: Array) -> Array:
    """Return the bounding box, shape (4,), of boxes of shape (n, 4) or points of shape (n, 2)."""
    return np.r_[boxes[:, :2].min(0), boxes[:, -2:].max(0)]


def transform_box(box: ArrayLike, matrix: Array) -> tuple[float, float, float, float]:
    """Return the bounding box of one box after the 3 × 3 affine `matrix`."""
    corners = np.asarray(box)[[[0, 1], [2, 1], [2, 3], [0, 3]]]
    return tuple(union_boxes(transform_points(corners, matrix)).tolist())


def intersect_boxes(left: Array, right: Array) -> Array:
    """Return the intersection of each pair. Disjoint boxes give a box of negative width or height."""
    low, high = np.maximum(left[..., :2], right[..., :2]), np.minimum(left[..., 2:], right[..., 2:])
    return np.concatenate([low, high], -1)


def compute_box_gaps(left: Array, right: Array) -> Array:
    """Return the Euclidean distance between each pair; 0 where they intersect."""
    return np.linalg.norm(np.maximum(-compute_box_sizes(intersect_boxes(left, right)), 0), axis=-1)


def contains(outer: Array, inner: Array) -> Array:
    """Return whether each box or point of `inner` lies within `outer`, border included."""
    return np.asarray(((outer[..., :2] <= inner[..., :2]) & (inner[..., -2:] <= outer[..., 2:])).all(-1))


class BoxIndex:
    """A spatial index over boxes of shape (n, 4)."""

    def __init__(self, boxes: Array) -> None:
        import shapely

        self._tree = shapely.STRtree(shapely.box(*boxes.T))

    def query_intersecting(self, boxes: Array) -> Array:
        """Return the indexed rows that intersect one box, or (2, m) pairs of query row and indexed row for many."""
        import shapely

        return self._tree.query(shapely.box(*boxes.T))

    def query_nearest(self, boxes: Array) -> Array:
        """Return the indexed row nearest to each of `boxes`."""
        import shapely

        return self._tree.nearest(shapely.box(*boxes.T))
