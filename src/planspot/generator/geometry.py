"""Scalar geometry: intervals and coordinate frames. Points and directions are complex numbers, in millimetres."""

import cmath
import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from planspot.core import Array

Interval = tuple[float, float]
Point = tuple[float, float]


def subdivide_interval(start: float, end: float, spacing: float) -> list[float]:
    """Return equidistant values from `start` to `end` inclusive, approximately `spacing` apart."""
    part_count = max(1, round(abs(end - start) / spacing))
    return [start + (end - start) * index / part_count for index in range(part_count + 1)]


def subtract_intervals(start: float, end: float, gaps: list[Interval]) -> list[Interval]:
    """Return the parts of [`start`, `end`] outside `gaps`, in ascending order."""
    intervals = []
    for low, high in sorted(gaps):
        if min(low, end) > start:
            intervals.append((start, min(low, end)))
        start = max(start, high)
    return [*intervals, (start, end)] if end > start else intervals


def get_bins(low: float, high: float, bin_count: int) -> list[Interval]:
    """Return `bin_count` equal subintervals of [`low`, `high`]."""
    return list(pairwise(low + (high - low) * index / bin_count for index in range(bin_count + 1)))


def get_bin_centres(low: float, high: float, bin_count: int) -> list[float]:
    """Return the centres of `bin_count` equal subintervals of [`low`, `high`]."""
    return [low + (high - low) * (index + 0.5) / bin_count for index in range(bin_count)]


def from_polar(radius: float, angle: float, x: float = 0, y: float = 0) -> Point:
    """Convert polar coordinates about (`x`, `y`) to Cartesian coordinates."""
    return x + radius * math.cos(angle), y + radius * math.sin(angle)


def make_frame_matrix(origin: complex, x_axis: complex, y_axis: complex | None = None) -> Array:
    """Return the local-to-plan matrix of a frame. `y_axis` defaults to `x_axis` rotated by 90° anticlockwise."""
    y_axis = x_axis * 1j if y_axis is None else y_axis
    return np.array([[x_axis.real, y_axis.real, origin.real], [x_axis.imag, y_axis.imag, origin.imag], [0, 0, 1]])


@dataclass(frozen=True)
class ArcFrame:
    """Curvilinear coordinates on a line or arc: `distance` along it, and `offset` to its left."""

    origin: complex
    direction: complex = 1  # Unit tangent at the origin.
    curvature: float = 0  # Positive is anticlockwise.

    @staticmethod
    def from_endpoints(start: complex, end: complex, sweep: float = 0) -> tuple["ArcFrame", float]:
        """Return the frame of the arc from `start` to `end` that subtends `sweep` radians, and its length."""
        chord = abs(end - start)
        direction = (end - start) / chord
        if not sweep:
            return ArcFrame(start, direction), chord
        curvature = 2 * math.sin(sweep / 2) / chord
        return ArcFrame(start, direction * cmath.rect(1, -sweep / 2), curvature), sweep / curvature

    @property
    def centre(self) -> complex:
        return self.origin + 1j * self.direction / self.curvature

    def get_tangent(self, distance: float) -> complex:
        return self.direction * cmath.rect(1, distance * self.curvature) if self.curvature else self.direction

    def get_point(self, distance: float, offset: float = 0) -> complex:
        if not self.curvature:
            return self.origin + self.direction * complex(distance, offset)
        return self.centre - 1j * self.get_tangent(distance) * (1 / self.curvature - offset)

    def to_local(self, point: complex) -> complex:
        """Return `distance + offset * 1j` for `point`. This is the inverse of `get_point`."""
        if not self.curvature:
            return (point - self.origin) / self.direction
        ratio = (point - self.centre) / (self.origin - self.centre)
        return complex(cmath.phase(ratio), 1 - abs(ratio)) / self.curvature
