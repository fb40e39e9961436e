"""The closing of leaks in a building's envelope that no wall end explains."""

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from planspot.analysis.walls.edges import Edges, make_points, to_complex, to_coordinates
from planspot.analysis.walls.free_space import FreeSpace
from planspot.analysis.walls.gaps import Gaps
from planspot.core import Array
from planspot.core.arrays import factorize

MAX_NECK_MM = 3130.0
VERTEX_SPACING_MM = 900.0
MIN_AREA_RATIO = 5.0  # of a pocket, over the square of its neck's width
MIN_INTERIOR_POINTS = 3


def find_necks(space: FreeSpace, label_points: Array, interior_points: Array) -> Gaps:
    """Return the narrowest lines that cut off the pockets of the outside that are rooms.

    The outside is triangulated, and the triangles are merged across their longest edges first, as in a watershed. A
    pocket stays apart if it is large for its neck, and has a label or several `interior_points`.
    """
    outside = space.cells[0]
    is_outside = [space.locate_points(points) == 0 for points in (label_points, interior_points)]
    points = np.r_[label_points[is_outside[0]], interior_points[is_outside[1]]]
    weights = np.repeat([MIN_INTERIOR_POINTS, 1], [mask.sum() for mask in is_outside])
    triangles = np.empty(0, object)
    if weights.sum() >= MIN_INTERIOR_POINTS:
        holes = [ring.segmentize(VERTEX_SPACING_MM) for ring in outside.interiors]
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(shapely.Polygon(outside.exterior, holes)))
    corners = to_complex(shapely.get_coordinates(triangles)).reshape(-1, 4)
    ends = np.sort(np.c_[corners[:, :-1].ravel(), corners[:, 1:].ravel()], axis=1)
    edge_ids = factorize(to_coordinates(ends).reshape(-1, 4))
    order = np.argsort(edge_ids, kind="stable")
    is_shared = np.diff(edge_ids[order]) == 0
    left, right = order[:-1][is_shared], order[1:][is_shared]
    edges = Edges(ends[left, 0], ends[left, 1])

    point_index, triangle = shapely.STRtree(triangles).query(make_points(points), "within")
    evidence = np.bincount(triangle, weights[point_index], len(triangles)).tolist()
    areas = shapely.area(triangles).tolist()
    components = DisjointSet(range(len(triangles)))
    outer = int(np.argmax(areas)) if areas else 0  # The frame's triangles are the largest.
    necks = []
    columns = (np.arange(len(edges)), edges.length, left // 3, right // 3)
    for row, width, *sides in zip(*(column[np.argsort(-edges.length)].tolist() for column in columns), strict=True):
        first, second = (components[side] for side in sides)
        if first == second:
            continue
        if width < MAX_NECK_MM and components[outer] in (first, second):
            pocket = second if first == components[outer] else first
            if evidence[pocket] >= MIN_INTERIOR_POINTS and areas[pocket] > MIN_AREA_RATIO * width**2:
                necks.append(row)
                continue
        components.merge(first, second)
        root = components[first]
        evidence[root], areas[root] = evidence[first] + evidence[second], areas[first] + areas[second]
    return Gaps.from_axes(edges[np.array(necks, np.int64)])
