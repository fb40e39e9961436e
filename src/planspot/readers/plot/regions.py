"""The areas that paths enclose, under the nonzero or the even-odd rule."""

import numpy as np
import shapely

from planspot.core import Array
from planspot.core.arrays import compute_ragged_indices
from planspot.core.geometry.boxes import BoxIndex
from planspot.readers.plot.chords import Chords, IndexRanges, as_complex, as_xy, flatten_paths
from planspot.readers.plot.paths import LINE, MAX_COORDINATE, Affine, Paint, Paths


def make_clip_region(verbs: list[int], coordinates: list[float], matrix: Affine, is_even_odd: bool) -> shapely.Geometry:
    """Return the area inside one clipping path."""
    if len(verbs) > 3 and verbs.count(LINE) == len(verbs) - 1:  # Fast path: most clips are one simple polygon.
        corners = [matrix.map_point(x, y) for x, y in zip(coordinates[::2], coordinates[1::2], strict=True)]
        is_in_range = all(abs(x) + abs(y) < MAX_COORDINATE for x, y in corners)
        if is_in_range and (polygon := shapely.polygons(corners)).is_valid:
            return polygon
    paths = Paths()
    paths.add_path("", verbs, coordinates, matrix, Paint())
    return make_fill_regions(flatten_paths(paths), np.zeros(1, np.int64), np.array([is_even_odd]))[0]


def make_fill_regions(chords: Chords, path_indices: Array, is_even_odd: Array) -> Array:
    """Return the area that each of the sorted `path_indices` encloses. `is_even_odd` has one row per path."""
    regions = np.full(len(path_indices), shapely.Polygon(), object)
    chords = chords[np.isin(chords.path, path_indices)]
    subpaths = IndexRanges.from_labels(chords.subpath)
    chords = chords[subpaths.repeat_values(subpaths.sizes > 1)]
    if not len(chords):
        return regions
    chords = chords[np.argsort(chords.path, kind="stable")]
    subpaths = IndexRanges.from_labels(chords.subpath)
    points, vertices = chords.get_vertices(subpaths)
    points = np.insert(points, vertices.offsets[1:], points[vertices.first_index])
    rings = shapely.linearrings(as_xy(points), indices=compute_ragged_indices(vertices.sizes + 1)[0])
    row = np.searchsorted(path_indices, chords.path[subpaths.first_index])
    shapely.multipolygons(shapely.polygons(rings), indices=row, out=regions)
    for index in np.flatnonzero(~shapely.is_valid(regions)):
        path_rings = rings[np.searchsorted(row, index) : np.searchsorted(row, index, "right")]
        regions[index] = _apply_fill_rule(path_rings, is_even_odd[path_indices[index]])
    return regions


def intersect_regions(left: Array | shapely.Geometry, right: Array | shapely.Geometry) -> Array:
    """Return the intersection of each pair, without the lines and points where they only touch."""
    regions = np.atleast_1d(np.asarray(shapely.intersection(left, right), object))
    for index in np.flatnonzero(~np.isin(shapely.get_type_id(regions), [3, 6])):  # Polygon and MultiPolygon.
        parts = shapely.get_parts(regions[index])
        regions[index] = shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))
    return regions


def get_ring_edges(rings: Array) -> tuple[Array, Array, Array]:
    """Return the start and end, as complex numbers, and the ring index of every edge."""
    points, ring = shapely.get_coordinates(rings, return_index=True)
    edge = np.flatnonzero(ring[1:] == ring[:-1])
    return as_complex(points[edge]), as_complex(points[edge + 1]), ring[edge]


def _apply_fill_rule(rings: Array, is_even_odd: bool) -> shapely.Geometry:
    """Return the union of those faces between `rings` whose winding number is odd, or else nonzero."""
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(rings)]))
    if not len(faces):
        return shapely.Polygon()
    x, y = shapely.get_coordinates(shapely.point_on_surface(faces)).T
    start, end, _ = get_ring_edges(rings)
    # Count the signed crossings of a ray from each face to the right.
    rays = np.c_[x, y, np.full(len(x), start.real.max()), y]
    face, edge = BoxIndex(np.c_[as_xy(start), as_xy(end)]).query_intersecting(rays)
    start, end, point = start[edge], end[edge], (x + 1j * y)[face]
    direction = (start.imag <= point.imag).astype(int) - (end.imag <= point.imag)
    side = ((point - start) * (end - start).conj()).imag
    winding = np.bincount(face, direction * (direction * side > 0), len(faces))
    inside = faces[(winding % 2 if is_even_odd else winding) != 0]
    return shapely.union_all(inside) if len(inside) else shapely.Polygon()
