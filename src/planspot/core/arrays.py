"""Vectorised group-by operations on flat arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def compute_offsets(counts: Array) -> Array:
    """Return the start index of each range and the end of the last one: [2, 3] gives [0, 2, 5]."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def compute_ragged_indices(counts: Array) -> tuple[Array, Array]:
    """Return each element's range index and index in that range: [2, 3] gives [0, 0, 1, 1, 1] and [0, 1, 0, 1, 2]."""
    range_index = np.repeat(np.arange(len(counts)), counts)
    return range_index, np.arange(len(range_index)) - compute_offsets(counts)[range_index]


def factorize(keys: Array) -> Array:
    """Number the distinct values of a 1-D array, or the distinct rows of a 2-D array, from 0 in sorted order."""
    if keys.ndim == 1:
        return np.unique(keys, return_inverse=True)[1]
    order = np.lexsort(keys.T[::-1])
    codes = np.zeros(len(keys), np.int64)
    codes[order[1:]] = np.cumsum((keys[order[1:]] != keys[order[:-1]]).any(1))
    return codes


def split_rows_by_group(group_ids: Array) -> list[Array]:
    """Return the row indices of each distinct value of `group_ids`, in sorted order of the values."""
    order = np.argsort(group_ids, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group_ids[order])) + 1) if len(group_ids) else []


def compute_group_bounds(bounds: Array, group_ids: Array, group_count: int) -> Array:
    """Return the bounding box of each group's boxes.

    Args:
        bounds: Boxes (x0, y0, x1, y1), shape (n, 4).
        group_ids: Group of each box, shape (n,).
        group_count: Number of groups.

    Returns:
        Array of shape (group_count, 4). An empty group has the box (inf, inf, -inf, -inf).
    """
    boxes = np.repeat([[np.inf], [np.inf], [-np.inf], [-np.inf]], group_count, axis=1)
    for side, extreme in enumerate((np.minimum, np.minimum, np.maximum, np.maximum)):
        extreme.at(boxes[side], group_ids, bounds[:, side])
    return boxes.T


def label_components(left: Array, right: Array, node_count: int) -> Array:
    """Return the connected component of each node, shape (node_count,), for the edges (left[i], right[i])."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = coo_array((np.ones(len(left), bool), (left, right)), shape=(node_count, node_count))
    return connected_components(edges, directed=False)[1].astype(np.int64)


def compute_group_sums(
    values: Array, group_ids: Array, group_count: int | None = None, weights: Array | None = None
) -> Array:
    """Return the weighted sum of each group's rows of `values`, shape (group_count, ...)."""
    from scipy.sparse import csc_array

    weights = np.ones(len(group_ids), values.dtype) if weights is None else weights.astype(values.dtype)
    shape = (group_ids.max(initial=-1) + 1 if group_count is None else group_count, len(group_ids))
    return csc_array((weights, group_ids, np.arange(len(group_ids) + 1)), shape=shape) @ values


def compute_group_means(values: Array, group_ids: Array, weights: Array | None = None) -> Array:
    """Return the weighted mean of each group's rows of `values`. An empty group has the mean 0."""
    total = np.maximum(np.bincount(group_ids, weights), 1e-30).astype(values.dtype)
    return (compute_group_sums(values, group_ids, weights=weights).T / total).T


def compute_group_mode(values: Array, group_ids: Array, weights: Array | None = None) -> Array:
    """Return the value with the largest total weight in each group. A tie selects the largest value.

    Args:
        values: Integers, shape (n,).
        group_ids: Group of each value, shape (n,). Groups are numbered from 0 and none is empty.
        weights: Weight of each value, shape (n,); 1 by default.

    Returns:
        Array of shape (group_count,).
    """
    pair = factorize(np.c_[group_ids, values])
    order = np.lexsort((pair, np.bincount(pair, weights)[pair], group_ids))
    return values[order[np.cumsum(np.bincount(group_ids)) - 1]]


def sample_row_indices(row_count: int, max_count: int) -> Array:
    """Return `max_count` evenly spaced row indices, or all of them if `row_count` is not larger."""
    return np.arange(row_count) if row_count <= max_count else np.arange(max_count) * row_count // max_count
