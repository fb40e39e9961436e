"""Batched least-squares fitting of circles and ellipses."""

from dataclasses import dataclass

import numpy as np

from planspot.core import Array, Strokes
from planspot.readers.plot.chords import IndexRanges, as_xy, compute_angle

MIN_SWEEP = np.radians(0.2)


@dataclass(frozen=True)
class Conics:
    """The conic `centre + u cos t + v sin t` per range, and the largest distance of the range's points from it."""

    centre: Array
    u: Array
    v: Array
    start: Array
    sweep: Array
    error: Array

    @property
    def radius(self) -> Array:
        return np.minimum(abs(self.u), abs(self.v))

    def to_strokes(self, rows: Array) -> Strokes:
        centre, u, v = (as_xy(column[rows]) for column in (self.centre, self.u, self.v))
        return Strokes.ellipses(centre, u, v, self.start[rows], self.sweep[rows])


def fit_circles(points: Array, ranges: IndexRanges) -> Conics:
    """Fit a circle to each range of complex `points`. An open arc keeps its ends, and so stays connected."""
    centroid, size, local = _normalise_points(points, ranges)
    x, y = local.real, local.imag
    a, b, _ = _solve_least_squares(np.stack([x, y, np.ones_like(x)], 1), x * x + y * y, ranges).T
    centre = centroid + size * (a + 1j * b) / 2
    start, end = points[ranges.first_index], points[ranges.last_index]
    is_open = abs(end - start) > size / 2
    normal_direction = 1j * np.exp(1j * np.angle(end - start))
    midpoint = (start + end) / 2
    centre = np.where(
        is_open, midpoint + normal_direction * ((centre - midpoint) * normal_direction.conj()).real, centre
    )
    radius = np.where(
        is_open, abs(start - centre), ranges.sum(abs(points - ranges.repeat_values(centre))) / ranges.sizes
    )
    return _make_conics(points, ranges, centre, radius + 0j, radius * 1j)


def fit_ellipses(points: Array, ranges: IndexRanges) -> Conics:
    """Fit an ellipse to each range of complex `points`. The error is infinite if the best conic is no ellipse."""
    centroid, size, local = _normalise_points(points, ranges)
    x, y = local.real, local.imag
    a, b, c, d, e = _solve_least_squares(np.stack([x * x, x * y, y * y, x, y], 1), np.ones_like(x), ranges).T
    with np.errstate(all="ignore"):
        centre = ((b * e - 2 * c * d) + 1j * (b * d - 2 * a * e)) / (4 * a * c - b * b)
        level = 1 - (d * centre.real + e * centre.imag) / 2
        eigenvalue_gap = np.hypot(a - c, b)
        axis = size * np.exp(0.5j * np.arctan2(b, a - c))
        u, v = (
            axis * np.sqrt(2 * level / (a + c + eigenvalue_gap)),
            1j * axis * np.sqrt(2 * level / (a + c - eigenvalue_gap)),
        )
        return _make_conics(points, ranges, centroid + size * centre, u, v)


def _normalise_points(points: Array, ranges: IndexRanges) -> tuple[Array, Array, Array]:
    centroid = ranges.sum(points) / ranges.sizes
    local = points - ranges.repeat_values(centroid)
    size = np.maximum(ranges.max(abs(local)), 1e-30)
    return centroid, size, local / ranges.repeat_values(size)


def _solve_least_squares(terms: Array, target: Array, ranges: IndexRanges) -> Array:
    normal = np.stack([ranges.sum(terms * column[:, None]) for column in terms.T], 1)
    ridge = 1e-12 * np.eye(terms.shape[1])  # Collinear points make the equations singular.
    return np.linalg.solve(normal + ridge, ranges.sum(terms * target[:, None])[..., None])[..., 0]


def _make_conics(points: Array, ranges: IndexRanges, centre: Array, u: Array, v: Array) -> Conics:
    offset = points - ranges.repeat_values(centre)
    with np.errstate(all="ignore"):
        on_circle = (offset / ranges.repeat_values(u)).real + 1j * (offset / ranges.repeat_values(v)).real
        error = ranges.max(abs(offset) * abs(1 - 1 / abs(on_circle)))
        steps = np.r_[compute_angle(on_circle[:-1], on_circle[1:]), 0][: len(points)]
    steps[ranges.last_index] = 0
    sweep = ranges.sum(steps)
    is_arc = (abs(sweep) > MIN_SWEEP) & (ranges.sum(abs(steps)) < 1.05 * abs(sweep)) & np.isfinite(error)
    sweep = np.where(abs(sweep) > 2 * np.pi - 1e-3, 2 * np.pi, sweep)
    return Conics(centre, u, v, np.angle(on_circle[ranges.first_index]), sweep, np.where(is_arc, error, np.inf))
