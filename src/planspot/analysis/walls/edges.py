"""Straight edges with ray casting. Points and directions are complex numbers, x + iy, in millimetres."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import shapely

from planspot.core import Array


def to_complex(points: Array) -> Array:
    """Convert coordinates of shape (..., 2) to complex numbers of shape (...)."""
    return points[..., 0] + 1j * points[..., 1]


def to_coordinates(points: Array) -> Array:
    """Convert complex numbers of shape (...) to coordinates of shape (..., 2)."""
    return np.stack([np.real(points), np.imag(points)], -1)


def make_points(points: Array) -> Array:
    """Return a Shapely point per complex number."""
    return shapely.points(to_coordinates(points))


def make_lines(starts: Array, ends: Array) -> Array:
    """Return a Shapely line per pair of complex numbers."""
    return shapely.linestrings(to_coordinates(np.stack([starts, ends], -1)))


def make_rectangles(starts: Array, ends: Array, widths: Array | float, overshoot: float = 0) -> Array:
    """Return the rectangles of `widths` that are centred on the lines and extend `overshoot` beyond both ends."""
    direction = np.exp(1j * np.angle(ends - starts))
    starts, ends = starts - overshoot * direction, ends + overshoot * direction
    side = 0.5j * widths * direction
    return shapely.polygons(to_coordinates(np.stack([starts - side, ends - side, ends + side, starts + side], -1)))


def find_group_minima(costs: Array, group_ids: Array) -> Array:
    """Return the row with the lowest cost of each distinct value of `group_ids`, in sorted order of the values."""
    order = np.lexsort((costs, group_ids))
    return order[np.unique(group_ids[order], return_index=True)[1]]


@dataclass(frozen=True, eq=False)
class Edges:
    """Directed line segments of non-zero length, with a spatial index."""

    start: Array
    end: Array

    @classmethod
    def from_polygons(cls, polygons: Array) -> tuple[Self, Array]:
        """Return the edges of all rings, with the interior on the left, and the index of each edge's successor."""
        rings = shapely.get_rings(shapely.orient_polygons(shapely.remove_repeated_points(polygons)))
        coordinates, ring_index = shapely.get_coordinates(rings, return_index=True)
        points = to_complex(coordinates)
        rows = np.flatnonzero(ring_index[:-1] == ring_index[1:])
        ring_index = ring_index[rows]
        is_last = np.diff(ring_index, append=-1) != 0
        successor = np.where(is_last, np.searchsorted(ring_index, ring_index), np.arange(len(rows)) + 1)
        return cls(points[rows], points[rows + 1]), successor

    @classmethod
    def concatenate(cls, *parts: Self) -> Self:
        return cls(np.concatenate([part.start for part in parts]), np.concatenate([part.end for part in parts]))

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.start[rows], self.end[rows])

    @cached_property
    def length(self) -> Array:
        return abs(self.end - self.start)

    @cached_property
    def direction(self) -> Array:
        return (self.end - self.start) / self.length

    @cached_property
    def middle(self) -> Array:
        return (self.start + self.end) / 2

    @cached_property
    def lines(self) -> Array:
        return make_lines(self.start, self.end)

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.lines)

    def query_near(self, geometries: Array, max_distance: Array | float) -> Array:
        """Return the pairs of geometry index and edge index within `max_distance`, shape (2, m)."""
        return self.tree.query(geometries, "dwithin", max_distance)

    def is_near(self, points: Array, max_distance: float) -> Array:
        """Return whether each point is within `max_distance` of an edge."""
        point_index, _ = self.query_near(make_points(points.ravel()), max_distance)
        return np.bincount(point_index, minlength=points.size).reshape(points.shape) > 0

    def measure_distances(self, points: Array, max_distance: float) -> Array:
        """Return the distance from each point to the nearest edge, at most `max_distance`."""
        (point_index, _), distances = self.tree.query_nearest(
            make_points(points.ravel()), max_distance, return_distance=True, all_matches=False
        )
        result = np.full(points.size, float(max_distance))
        result[point_index] = distances
        return result.reshape(points.shape)

    def find_crossings(self, origins: Array, directions: Array, max_distance: Array | float) -> tuple[Array, ...]:
        """Return the ray index, edge index and distance of every crossing, sorted by ray and then by distance."""
        ray, edge = self.tree.query(make_lines(origins, origins + directions * max_distance))
        start, end = ((points[edge] - origins[ray]) * directions[ray].conj() for points in (self.start, self.end))
        is_crossing = (start.imag > 0) != (end.imag > 0)
        ray, edge, start, end = ray[is_crossing], edge[is_crossing], start[is_crossing], end[is_crossing]
        distance = start.real + (end.real - start.real) * start.imag / (start.imag - end.imag)
        rows = np.flatnonzero((distance >= 0) & (distance <= np.broadcast_to(max_distance, origins.shape)[ray]))
        rows = rows[np.lexsort((distance[rows], ray[rows]))]
        return ray[rows], edge[rows], distance[rows]

    def cast_rays(self, origins: Array, directions: Array, max_distance: Array | float) -> tuple[Array, Array]:
        """Return the distance and index of the first edge that each ray hits; infinity and -1 where it hits none."""
        ray, edge, distance = self.find_crossings(origins, directions, max_distance)
        ray, first = np.unique(ray, return_index=True)
        distances, edges = np.full(len(origins), np.inf), np.full(len(origins), -1)
        distances[ray], edges[ray] = distance[first], edge[first]
        return distances, edges
