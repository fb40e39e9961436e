"""Stroke geometry as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from planspot.core.arrays import Array, compute_offsets, compute_ragged_indices

MAX_CHORDS = 512


class Shape(IntEnum):
    LINE = 0
    ARC = 1
    CIRCLE = 2
    ELLIPSE = 3
    CURVE = 4


def make_transform(x: float = 0, y: float = 0, angle: float = 0, scale_x: float = 1, scale_y: float = 1) -> Array:
    """Return the 3 × 3 matrix that scales, rotates anticlockwise by `angle` radians, then translates by (x, y)."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos * scale_x, -sin * scale_y, x], [sin * scale_x, cos * scale_y, y], [0, 0, 1]])


def transform_points(points: Array, matrix: Array) -> Array:
    """Apply a 3 × 3 affine `matrix` to `points` of shape (..., 2)."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def _as_points(values: ArrayLike) -> Array:
    return np.asarray(values, np.float64).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Strokes:
    """An array of primitives. Stroke `i` is defined by `points[offsets[i]:offsets[i + 1]]`.

    With `sweep[i] == 0` those are the vertices of a line (two) or a curve (more). Otherwise they are `c`, `c + u`
    and `c + v` of the conic `c + u cos t + v sin t`, for `t` from 0 to `sweep[i]`. Any affine map of the points is
    therefore the same map of the strokes, exactly, mirrored and stretched arcs included.
    """

    points: Array
    offsets: Array
    sweep: Array

    @staticmethod
    def empty() -> "Strokes":
        return Strokes.lines([], [])

    @staticmethod
    def lines(starts: ArrayLike, ends: ArrayLike) -> "Strokes":
        """Return line segments from `starts` to `ends`, both of shape (n, 2)."""
        points = np.stack([_as_points(starts), _as_points(ends)], 1).reshape(-1, 2)
        return Strokes(points, np.arange(0, len(points) + 1, 2), np.zeros(len(points) // 2))

    @staticmethod
    def ellipses(centres: ArrayLike, u: ArrayLike, v: ArrayLike, start: ArrayLike, sweep: ArrayLike) -> "Strokes":
        """Return the conics `centre + u cos t + v sin t` from `t = start` radians. `sweep` may be negative, not 0."""
        centres, u, v = _as_points(centres), _as_points(u), _as_points(v)
        start, sweep = (np.broadcast_to(np.asarray(x, np.float64), len(centres))[:, None] for x in (start, sweep))
        rotated_u, rotated_v = (
            u * np.cos(start) + v * np.sin(start),
            (v * np.cos(start) - u * np.sin(start)) * np.sign(sweep),
        )
        points = np.stack([centres, centres + rotated_u, centres + rotated_v], 1).reshape(-1, 2)
        return Strokes(points, np.arange(0, len(points) + 1, 3), np.minimum(np.abs(sweep[:, 0]), 2 * np.pi))

    @staticmethod
    def arcs(centres: ArrayLike, radii: ArrayLike, start: ArrayLike = 0.0, sweep: ArrayLike = 2 * np.pi) -> "Strokes":
        """Return circular arcs, anticlockwise from `start` radians; full circles by default."""
        radii = np.asarray(radii, np.float64).reshape(-1, 1)
        return Strokes.ellipses(centres, radii * [1, 0], radii * [0, 1], start, sweep)

    @staticmethod
    def curves(vertices: Sequence[ArrayLike]) -> "Strokes":
        """Return one polyline stroke per list of two or more vertices."""
        polylines = [_as_points(polyline) for polyline in vertices]
        points = np.concatenate([_as_points([]), *polylines])
        return Strokes(
            points, compute_offsets(np.array([len(polyline) for polyline in polylines])), np.zeros(len(polylines))
        )

    @staticmethod
    def concatenate(parts: Sequence["Strokes"]) -> "Strokes":
        if not parts:
            return Strokes.empty()
        counts = np.concatenate([part.counts for part in parts])
        points, sweep = np.concatenate([p.points for p in parts]), np.concatenate([p.sweep for p in parts])
        return Strokes(points, compute_offsets(counts), sweep)

    def __len__(self) -> int:
        return len(self.sweep)

    def __getitem__(self, rows: Array | slice | list[int]) -> "Strokes":
        start_index = self.offsets[:-1][rows]
        counts = self.offsets[1:][rows] - start_index
        range_index, local_index = compute_ragged_indices(counts)
        return Strokes(self.points[start_index[range_index] + local_index], compute_offsets(counts), self.sweep[rows])

    def apply_transform(self, matrix: Array) -> "Strokes":
        """Return a copy mapped by the 3 × 3 affine `matrix`."""
        return Strokes(transform_points(self.points, matrix), self.offsets, self.sweep)

    @property
    def counts(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    def get_conics(self) -> tuple[Array, Array, Array, Array]:
        """Return the row indices of arcs, circles and ellipses, and their `c`, `u` and `v`, each of shape (m, 2)."""
        rows = np.flatnonzero(self.sweep)
        start_index = self.offsets[rows]
        centre = self.points[start_index]
        return rows, centre, self.points[start_index + 1] - centre, self.points[start_index + 2] - centre

    @cached_property
    def shape(self) -> Array:
        shape = np.where(self.counts == 2, Shape.LINE, Shape.CURVE).astype(np.uint8)
        rows, _, u, v = self.get_conics()
        uu, vv, uv = (u * u).sum(1), (v * v).sum(1), (u * v).sum(1)
        is_round = np.hypot(uu - vv, 2 * uv) <= 1e-5 * (uu + vv)
        is_closed = self.sweep[rows] > 2 * np.pi - 1e-9
        shape[rows] = np.where(is_round, np.where(is_closed, Shape.CIRCLE, Shape.ARC), Shape.ELLIPSE)
        return shape

    @cached_property
    def ends(self) -> Array:
        """Each stroke's first and last point, shaped (n, 2, 2)."""
        ends = np.stack([self.points[self.offsets[:-1]], self.points[self.offsets[1:] - 1]], 1)
        rows, centre, u, v = self.get_conics()
        sweep = self.sweep[rows, None]
        ends[rows, 0], ends[rows, 1] = centre + u, centre + u * np.cos(sweep) + v * np.sin(sweep)
        return ends

    @cached_property
    def lengths(self) -> Array:
        """Arc lengths, shape (n,). Exact, except for ellipses, which are within 0.1%."""
        starts, ends, stroke_index = self.flattened(max_angle=0.1, mask=self.shape == Shape.ELLIPSE).get_chords()
        lengths = np.bincount(stroke_index, np.hypot(*(ends - starts).T), len(self)).astype(np.float64)
        rows, _, u, _ = self.get_conics()
        is_round = self.shape[rows] != Shape.ELLIPSE
        lengths[rows[is_round]] = (np.hypot(*u.T) * self.sweep[rows])[is_round]
        return lengths

    @property
    def weights(self) -> Array:
        """Each stroke's weight in votes and metrics: ln(1 + length / 100 mm), 100 mm being FloorPlanCAD's unit."""
        return np.log1p(self.lengths / 100)

    @cached_property
    def bounds(self) -> Array:
        """Each stroke's exact box (x0, y0, x1, y1)."""
        if not len(self):
            return np.zeros((0, 4))
        low, high = (extreme.reduceat(self.points, self.offsets[:-1]) for extreme in (np.minimum, np.maximum))
        rows, centre, u, v = self.get_conics()
        half_extent, peak, sweep = np.hypot(u, v), np.arctan2(v, u), self.sweep[rows, None]
        high[rows] = np.where(peak % (2 * np.pi) <= sweep, centre + half_extent, self.ends[rows].max(1))
        low[rows] = np.where((peak + np.pi) % (2 * np.pi) <= sweep, centre - half_extent, self.ends[rows].min(1))
        return np.hstack([low, high])

    def flattened(
        self, max_angle: float = np.pi / 12, tolerance: float = np.inf, mask: Array | None = None
    ) -> "Strokes":
        """Return the same rows with conics approximated by polylines.

        Args:
            max_angle: The largest angle that a chord may span, in radians.
            tolerance: The largest distance between a chord and its conic.
            mask: The rows to flatten, shape (n,); all by default.
        """
        rows, centre, u, v = self.get_conics()
        if mask is not None:
            rows, centre, u, v = (column[mask[rows]] for column in (rows, centre, u, v))
        if not len(rows):
            return self
        radius = np.maximum(np.maximum(np.hypot(*u.T), np.hypot(*v.T)), 1e-12)
        step = np.minimum(max_angle, np.sqrt(8 * tolerance / radius))
        chords = np.clip(np.ceil(self.sweep[rows] / step - 1e-6), 2, MAX_CHORDS).astype(np.int64)
        counts, sweep = self.counts, self.sweep.copy()
        counts[rows], sweep[rows] = chords + 1, 0
        offsets = compute_offsets(counts)
        stroke_index, local_index = compute_ragged_indices(counts)
        points = self.points[np.minimum(self.offsets[stroke_index] + local_index, len(self.points) - 1)]
        conic, local_index = compute_ragged_indices(chords + 1)
        angle = (local_index * (self.sweep[rows] / chords)[conic])[:, None]
        points[offsets[rows][conic] + local_index] = centre[conic] + u[conic] * np.cos(angle) + v[conic] * np.sin(angle)
        return Strokes(points, offsets, sweep)

    def get_chords(self) -> tuple[Array, Array, Array]:
        """Return the start, end and stroke index of every chord. Call `flattened` first to include conics."""
        stroke_index, local_index = compute_ragged_indices(np.where(self.sweep > 0, 0, self.counts - 1))
        start_index = self.offsets[stroke_index] + local_index
        return self.points[start_index], self.points[start_index + 1], stroke_index
