"""Reduce strokes to chains, so that the network's input does not depend on how a shape was saved.

Duplicates become one chain, and so do the chords of an exploded curve. Very short strokes join the nearest chain.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from planspot.core import Array, Drawing, Origin, Shape, Strokes
from planspot.core.arrays import compute_offsets, compute_ragged_indices, factorize, label_components

TOUCH_MM = 0.8
MIN_CHAIN_MM = 18.0
MAX_CHORD_MM = 380.0  # A door's swing drawn as four chords.
MAX_JOINT_ANGLE = np.radians(33)
RETRACE_TOLERANCE_MM = 10.0


@dataclass(frozen=True, eq=False)
class StrokeChains:
    paths: Strokes  # One line or curve per chain.
    chain_index: Array  # The chain of each stroke.

    def find_main_strokes(self, weights: Array) -> Array:
        """Return the stroke of each chain that has the largest of `weights`, shape (chains,)."""
        return np.lexsort((weights, self.chain_index))[np.cumsum(np.bincount(self.chain_index)) - 1]


def find_chains(strokes: Strokes) -> StrokeChains:
    """Merge `strokes` into chains. If all are shorter than MIN_CHAIN_MM, every `chain_index` is -1."""
    ends, bounds = strokes.ends, strokes.bounds
    chord = ends[:, 1] - ends[:, 0]
    # The slant distinguishes the two diagonals of a box, independently of their direction.
    slant = chord[:, 0] * chord[:, 1] / (np.hypot(*chord.T) + TOUCH_MM)
    outline = np.c_[bounds, ends.sum(1), strokes.lengths, slant]
    duplicate_group = factorize(np.round(outline / TOUCH_MM).astype(np.int64))
    distinct = strokes[np.unique(duplicate_group, return_index=True)[1]]
    paths, chain = _join_strokes(distinct.flattened(), distinct.shape != Shape.LINE)
    is_kept = paths.lengths >= MIN_CHAIN_MM
    if not is_kept.any():
        return StrokeChains(Strokes.empty(), np.full(len(strokes), -1))
    kept, kept_index = paths[is_kept], np.cumsum(is_kept) - 1
    if not is_kept.all():
        kept_index[~is_kept] = compute_ragged_indices(kept.counts)[0][
            cKDTree(kept.points).query(paths.ends[~is_kept].mean(1))[1]
        ]
    return StrokeChains(kept, kept_index[chain][duplicate_group])


def _find_smooth_joints(paths: Strokes, is_curved: Array) -> Array:
    """Return, for each end (`2 * row` or `2 * row + 1`), the end that continues it smoothly, or -1."""
    partner = np.full(2 * len(paths), -1)
    tips = paths.ends.reshape(-1, 2)
    inward = paths.points[np.c_[paths.offsets[:-1] + 1, paths.offsets[1:] - 2].ravel()] - tips
    inward /= np.maximum(np.hypot(*inward.T), 1e-9)[:, None]
    candidates = np.flatnonzero(np.repeat(is_curved | (paths.lengths < MAX_CHORD_MM), 2))
    vertex = factorize(np.round(tips / TOUCH_MM).astype(np.int64))
    candidates = candidates[np.bincount(vertex)[vertex[candidates]] == 2]
    candidates = candidates[np.argsort(vertex[candidates], kind="stable")]
    left, right = candidates[:-1], candidates[1:]
    is_smooth = (inward[left] * inward[right]).sum(1) < -np.cos(MAX_JOINT_ANGLE)
    joined = (vertex[left] == vertex[right]) & (left // 2 != right // 2) & is_smooth
    partner[left[joined]], partner[right[joined]] = right[joined], left[joined]
    return partner


def _join_strokes(paths: Strokes, is_curved: Array) -> tuple[Strokes, Array]:
    """Join strokes end to end at smooth joints. Return the chains and the chain of each stroke."""
    partner = _find_smooth_joints(paths, is_curved)
    joints = np.flatnonzero(partner >= 0)
    chain = label_components(joints // 2, partner[joints] // 2, len(paths))
    is_loop = np.bincount(chain[joints // 2], minlength=len(paths))[chain] == 2 * np.bincount(chain)[chain]
    cuts = 2 * np.flatnonzero(is_loop)[np.unique(chain[is_loop], return_index=True)[1]]
    partner[partner[cuts]] = -1
    partner[cuts] = -1

    # Pointer jumping: from each end of each stroke, find the chain's last stroke and the distance to it.
    entry = np.arange(len(partner))
    steps = (partner[entry ^ 1] >= 0).astype(np.int64)
    last = np.where(steps, partner[entry ^ 1], entry)
    while steps[last].any():
        steps, last = steps + steps[last], last[last]
    is_reversed = last[1::2] < last[0::2]
    order = np.lexsort((-np.where(is_reversed, steps[1::2], steps[0::2]), chain))

    is_first = np.diff(chain[order], prepend=-1) > 0
    counts = paths.counts[order] - ~is_first
    member, index = compute_ragged_indices(counts)
    row, index = order[member], index + ~is_first[member]
    points = paths.points[np.where(is_reversed[row], paths.offsets[row + 1] - 1 - index, paths.offsets[row] + index)]
    offsets = compute_offsets(np.bincount(chain[order], counts))
    return Strokes(points, offsets, np.zeros(len(offsets) - 1)), chain


def find_drawing_chains(drawing: Drawing) -> StrokeChains:
    """Find chains as `find_chains` does, but assign a hatch outline to the stroke that it retraces."""
    is_outline = drawing.origin == Origin.HATCH
    if is_outline.all() or not is_outline.any():
        return find_chains(drawing.strokes)
    outlines, drawn = np.flatnonzero(is_outline), np.flatnonzero(~is_outline)
    retraced = _find_retraced_strokes(drawing.strokes[outlines], drawing.strokes[drawn])
    representative = np.arange(len(drawing))
    representative[outlines[retraced >= 0]] = drawn[retraced[retraced >= 0]]
    kept, kept_index = np.unique(representative, return_inverse=True)
    chains = find_chains(drawing.strokes[kept])
    return StrokeChains(chains.paths, chains.chain_index[kept_index])


def _find_retraced_strokes(outlines: Strokes, drawn: Strokes) -> Array:
    """Return the drawn stroke under the midpoint of each outline that lies on drawn strokes, else -1."""
    import shapely

    starts, ends, stroke_index = drawn.flattened(tolerance=RETRACE_TOLERANCE_MM / 4).get_chords()
    tree = shapely.STRtree(shapely.linestrings(np.stack([starts, ends], 1)))
    flat = outlines.flattened(tolerance=RETRACE_TOLERANCE_MM / 4)
    matches = np.full((3, len(outlines)), -1)
    for row, fraction in zip(matches, (0.5, 0.2, 0.8), strict=True):
        index = flat.offsets[:-1] + fraction * (flat.counts - 1)
        points = shapely.points(*(np.interp(index, np.arange(len(flat.points)), axis) for axis in flat.points.T))
        outline, segment = tree.query_nearest(points, max_distance=RETRACE_TOLERANCE_MM, all_matches=False)
        row[outline] = stroke_index[segment]
    return np.where((matches >= 0).all(0), matches[0], -1)
