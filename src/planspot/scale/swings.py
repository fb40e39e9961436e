"""Detect door swings independently of scale: an arc of about 90° with a leaf from its centre to one end."""

import numpy as np
from scipy.spatial import KDTree

from planspot.core import Array, Shape, Strokes
from planspot.core.arrays import factorize, sample_row_indices
from planspot.core.geometry.arcs import compute_chord_lengths

SWEEPS = np.linspace(np.radians(70), np.radians(110), 9)  # The accepted range, as an interpolation table.
MAX_ARCS = 20_000
NEIGHBOUR_COUNT = 8
DUPLICATE_TOLERANCE = 0.05  # A fraction of the radius.
MIN_CONTINUATION_COSINE = np.cos(np.radians(50))  # The chord of an adjoining 90° arc is 45° off the tangent.
LEAF_TOLERANCE = 0.13  # A fraction of the radius; allows for the leaf's thickness and an offset hinge.


def find_swing_radii(strokes: Strokes) -> tuple[Array, Array]:
    """Return the radius of each distinct arc of about 90°, and whether it has a leaf, both of shape (m,)."""
    centre, ends, radius = _find_quarter_arcs(strokes)
    if not len(radius):
        return radius, np.zeros(0, bool)
    sample = sample_row_indices(len(radius), MAX_ARCS)
    centre, ends, radius = centre[sample], ends[sample], radius[sample]
    keys = (np.c_[ends.mean(1) / np.median(radius), np.log(radius)] / DUPLICATE_TOLERANCE).round()
    distinct = np.unique(factorize(keys), return_index=True)[1]
    centre, ends, radius = centre[distinct], ends[distinct], radius[distinct]

    is_free = ~_is_rounded_corner(centre, ends, radius, strokes.ends)
    centre, ends, radius = centre[is_free], ends[is_free], radius[is_free]

    lines = strokes.ends[strokes.shape == Shape.LINE]
    lengths = np.hypot(*(lines[:, 1] - lines[:, 0]).T)
    has_leaf = np.zeros(len(radius), bool)
    octave = np.floor(np.log2(radius))
    for size in np.unique(octave):  # Index only lines of similar length, so that others do not displace a leaf.
        rows = np.flatnonzero(octave == size)
        leaves = lines[(lengths > 0.8 * radius[rows].min()) & (lengths < 1.2 * radius[rows].max())]
        if len(leaves):
            has_leaf[rows] = _has_leaf(centre[rows], ends[rows], radius[rows], leaves)
    return radius, has_leaf


def _find_quarter_arcs(strokes: Strokes) -> tuple[Array, Array, Array]:
    """Return the centres, ends and radii of the arcs of about 90°, and of curves that approximate one."""
    curves = strokes[(strokes.shape != Shape.LINE) & (strokes.shape != Shape.CIRCLE)]
    ends = curves.ends
    chord = ends[:, 1] - ends[:, 0]
    span = compute_chord_lengths(curves)
    ratio = curves.lengths / np.maximum(span, 1e-30)  # The ratio of arc length to chord gives the sweep.
    sweep = np.interp(ratio, SWEEPS / (2 * np.sin(SWEEPS / 2)), SWEEPS, left=0, right=0)
    curves = curves[sweep > 0]
    ends, chord, span, sweep = (column[sweep > 0] for column in (ends, chord, span, sweep))
    if not len(span):
        return chord, ends, span

    flattened = curves.flattened()
    start_index, middle = flattened.offsets[:-1], ends.mean(1)
    left = np.c_[-chord[:, 1], chord[:, 0]]
    bulge = np.sign(((flattened.points[start_index + flattened.counts // 2] - middle) * left).sum(1))
    centre, radius = middle - left * (bulge / (2 * np.tan(sweep / 2)))[:, None], span / (2 * np.sin(sweep / 2))
    distance = np.hypot(*(flattened.points - np.repeat(centre, flattened.counts, 0)).T) / np.repeat(
        radius, flattened.counts
    )
    is_round = (np.maximum.reduceat(abs(distance - 1), start_index) < 0.04) & (flattened.counts > 3)
    return centre[is_round], ends[is_round], radius[is_round]


def _is_rounded_corner(centre: Array, ends: Array, radius: Array, all_ends: Array) -> Array:
    """Return whether other strokes continue from both ends of each arc, as at a fillet or in a four-arc circle."""
    endpoints = all_ends.reshape(-1, 2)
    direction = (all_ends[:, ::-1] - all_ends).reshape(-1, 2) @ np.array([1, 1j])
    distance, neighbours = KDTree(endpoints, balanced_tree=False, compact_nodes=False).query(ends, NEIGHBOUR_COUNT)
    radials = (ends - centre[:, None]) @ np.array([1, 1j])
    tangent = 1j * radials * np.sign((radials * radials[:, ::-1].conj()).imag)
    direction = direction[np.minimum(neighbours, len(endpoints) - 1)]
    is_continuation = np.cos(np.angle(direction * tangent.conj()[..., None])) > MIN_CONTINUATION_COSINE
    is_continuation &= abs(direction) > radius[:, None, None] / 2  # Exclude jambs and leaf edges, which are short.
    return (is_continuation & (distance < 0.01 * radius[:, None, None])).any(2).all(1)


def _has_leaf(centre: Array, ends: Array, radius: Array, lines: Array) -> Array:
    tree = KDTree(lines.mean(1), balanced_tree=False, compact_nodes=False)
    has_leaf = np.zeros(len(radius), bool)
    for endpoint in (ends[:, 0], ends[:, 1]):
        neighbours = lines[np.minimum(tree.query((centre + endpoint) / 2, NEIGHBOUR_COUNT)[1], len(lines) - 1)]
        leaf = np.stack([centre, endpoint], 1)[:, None]
        error = np.minimum(
            *(np.linalg.norm(neighbours - orientation, axis=-1).max(-1) for orientation in (leaf, leaf[:, :, ::-1]))
        )
        has_leaf |= error.min(1) < LEAF_TOLERANCE * radius
    return has_leaf
