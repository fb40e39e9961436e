"""Convert filled areas to outlines."""

import numpy as np
import shapely

from planspot.core import Array
from planspot.core.arrays import split_rows_by_group
from planspot.readers.plot.chords import STRAIGHT, Chords, IndexRanges, as_xy
from planspot.readers.plot.regions import get_ring_edges

MIN_SLIVER_DOTS = 40  # A degenerate triangle of this length is a line; a shorter one is rounding noise.


def outline_fills(chords: Chords, is_filled: Array, paint: Array, resolution: float) -> Chords:
    """Close each filled subpath, and merge the triangles of tessellated areas.

    `is_filled` and `paint` have one row per path.
    """
    chords = _close_subpaths(chords, is_filled)
    subpaths = IndexRanges.from_labels(chords.subpath)
    path = chords.path[subpaths.first_index]
    is_triangle = is_filled[path] & (subpaths.sizes <= 4) & (subpaths.max(chords.bezier) == STRAIGHT)
    is_triangle &= (subpaths.sizes >= 3) & (subpaths.sum((chords.step != 0).astype(int)) <= 3)
    if not is_triangle.any():
        return chords

    first_index, sizes = subpaths.first_index[is_triangle], subpaths.sizes[is_triangle]
    corners = chords.start[first_index[:, None] + np.minimum(np.arange(4), sizes[:, None] - 1)]
    batches = IndexRanges.from_labels(paint[path])
    batch = batches.repeat_values(np.arange(len(batches)))[is_triangle]
    rings, triangle = _merge_triangles(shapely.polygons(as_xy(np.c_[corners, corners[:, 0]])), batch, resolution)

    start, end, ring = get_ring_edges(rings)
    source = first_index[triangle[ring]]
    outlines = Chords(start, end, chords.path[source], chords.subpath.max() + 1 + ring, np.full(len(ring), STRAIGHT))
    kept = np.flatnonzero(~subpaths.repeat_values(is_triangle))
    return Chords.concatenate(chords[kept], outlines)[np.argsort(np.r_[kept, source], kind="stable")]


def _close_subpaths(chords: Chords, is_filled: Array) -> Chords:
    subpaths = IndexRanges.from_labels(chords.subpath)
    first_index, last_index = subpaths.first_index, subpaths.last_index
    is_open = (
        is_filled[chords.path[first_index]]
        & (chords.end[last_index] != chords.start[first_index])
        & (subpaths.sizes > 1)
    )
    first_index, last_index = first_index[is_open], last_index[is_open]
    straight = np.full(len(last_index), STRAIGHT)
    closing = Chords(
        chords.end[last_index], chords.start[first_index], chords.path[last_index], chords.subpath[last_index], straight
    )
    return Chords.concatenate(chords, closing)[np.argsort(np.r_[np.arange(len(chords)), last_index], kind="stable")]


def _merge_triangles(triangles: Array, batch: Array, resolution: float) -> tuple[Array, Array]:
    """Return the outlines of each batch's union, and the index of the first triangle of each outline's area."""
    has_area = shapely.area(triangles) > 1e-6 * resolution**2
    is_sliver = ~has_area & (shapely.length(triangles) > 2 * MIN_SLIVER_DOTS * resolution)
    outlines, source_triangles = [], []
    for rows in split_rows_by_group(batch):
        solid, slivers = rows[has_area[rows]], rows[is_sliver[rows]]
        areas = shapely.get_parts(shapely.union_all(triangles[solid]) if len(solid) else shapely.MultiPolygon())
        tree = shapely.STRtree(areas)
        first_triangle = np.full(len(areas), rows[-1])
        inside, area = tree.query(shapely.centroid(triangles[solid]), "intersects")
        np.minimum.at(first_triangle, area, solid[inside])
        # Remove only collinear vertices, so that a curved edge keeps its equal chords.
        rings, area = shapely.get_rings(shapely.simplify(areas, resolution / 100), return_index=True)
        covered = tree.query(shapely.centroid(triangles[slivers]), "dwithin", resolution)[0]
        slivers = np.delete(slivers, covered)
        outlines += [rings, shapely.convex_hull(triangles[slivers])]
        source_triangles += [first_triangle[area], slivers]
    return np.concatenate(outlines), np.concatenate(source_triangles)
