"""Incremental construction of `Strokes` from lines, arcs and curves."""

import cmath
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise

import numpy as np

from planspot.core import Strokes
from planspot.generator.geometry import ArcFrame, Point, from_polar
from planspot.generator.sampling import RandomSampler

MIN_SWEEP = 0.02  # Radians. Flatter bulges and corners are drawn straight.

# The control points and the sweep of one stroke, as in `Strokes`.
_Primitive = tuple[Sequence[complex], float]


class StrokeBuilder:
    """An accumulator of strokes, in millimetres and radians.

    Points are stored as complex numbers in lists, which is faster than arrays for the few strokes of a symbol.
    """

    min_length = 0.5  # Shorter strokes are discarded.

    def __init__(self) -> None:
        self._primitives: list[_Primitive] = []
        self._frame: tuple[complex, complex, complex] | None = None  # Origin, x axis and y axis.

    def build(self) -> Strokes:
        """Return the strokes, with lines before arcs."""
        return _to_strokes(sorted(self._primitives, key=lambda primitive: primitive[1] > 0))

    def with_frame(self, origin: complex, direction: complex = 1, *, mirrored: bool = False) -> "StrokeBuilder":
        """Return a builder that appends to this one, from a frame at `origin` with its x axis along `direction`."""
        origin, x_axis, y_axis = self._to_root((origin, direction, direction * (-1j if mirrored else 1j)))
        parent_origin = self._frame[0] if self._frame else 0
        builder = StrokeBuilder()
        builder._primitives = self._primitives
        builder._frame = origin, x_axis - parent_origin, y_axis - parent_origin
        return builder

    def map_to_frame(self, frame: ArcFrame, start: float) -> "StrokeBuilder":
        """Return a copy whose x axis follows `frame` from distance `start`. Lines parallel to x become arcs."""
        builder = StrokeBuilder()
        for (a, b), _ in (primitive for primitive in self._primitives if not primitive[1]):
            if abs(a.imag - b.imag) < 1e-6:
                builder.add_parallel(frame, start + a.real, start + b.real, a.imag)
            else:
                builder.add_segment(frame.get_point(start + a.real, a.imag), frame.get_point(start + b.real, b.imag))
        for (centre, *axes), sweep in (primitive for primitive in self._primitives if primitive[1]):
            mapped = frame.get_point(start + centre.real, centre.imag)
            tangent = frame.get_tangent(start + centre.real)
            builder._append([mapped, *(mapped + (point - centre) * tangent for point in axes)], sweep)
        return builder

    @contextmanager
    def transformed(self, x: float, y: float, angle: float = 0, scale: float = 1) -> Iterator[None]:
        """Scale, rotate and translate the strokes that are added inside the context, in root coordinates."""
        start_index = len(self._primitives)
        yield
        factor = cmath.rect(scale, angle)
        translation = complex(x, y)
        self._primitives[start_index:] = [
            ([point * factor + translation for point in points], sweep)
            for points, sweep in self._primitives[start_index:]
        ]

    @contextmanager
    def mirrored(self) -> Iterator[None]:
        """Duplicate the strokes that are added inside the context, reflected in x = 0 of the root coordinates."""
        start_index = len(self._primitives)
        yield
        self._primitives += [
            ([-point.conjugate() for point in points], sweep) for points, sweep in self._primitives[start_index:]
        ]

    def add_segment(self, start: complex, end: complex) -> None:
        if abs(end - start) > self.min_length:
            self._append((start, end))

    def add_line(self, x0: float, y0: float, x1: float, y1: float) -> None:
        self.add_segment(complex(x0, y0), complex(x1, y1))

    def add_path(self, *points: Point | complex, closed: bool = False, radius: float = 0) -> None:
        """Add lines through `points`, with corners filleted by at most `radius`."""
        corners = [_to_complex(point) for point in points]
        if closed:
            corners.append(corners[0])
        if radius <= 0:
            for start, end in pairwise(corners):
                self.add_segment(start, end)
            return
        if closed:
            corners.append(corners[1])
        position = corners[0]
        loop_start = None
        for previous, corner, following in zip(corners, corners[1:], corners[2:], strict=False):
            incoming = corner - previous
            outgoing = following - corner
            angle = cmath.phase(outgoing * incoming.conjugate())
            start = end = corner
            if MIN_SWEEP < abs(angle) < 3:
                setback = min(radius * math.tan(abs(angle) / 2), abs(incoming) / 2, abs(outgoing) / 2)
                start = corner - incoming * setback / abs(incoming)
                end = corner + outgoing * setback / abs(outgoing)
                self.add_bulge(start, end, angle)
            if closed and loop_start is None:
                loop_start = start
            else:
                self.add_segment(position, start)
            position = end
        self.add_segment(position, corners[-1] if loop_start is None else loop_start)

    def add_loop(self, *points: Point | complex) -> None:
        self.add_path(*points, closed=True)

    def add_rect(self, x0: float, y0: float, x1: float, y1: float, radius: float = 0, inset: float = 0) -> None:
        x0, y0, x1, y1 = x0 + inset, y0 + inset, x1 - inset, y1 - inset
        self.add_path((x0, y0), (x1, y0), (x1, y1), (x0, y1), closed=True, radius=radius)

    def add_cross(self, x0: float, y0: float, x1: float, y1: float) -> None:
        """Add both diagonals of a rectangle."""
        self.add_line(x0, y0, x1, y1)
        self.add_line(x0, y1, x1, y0)

    def add_polygon(self, x: float, y: float, radius: float, side_count: int, start: float = 0) -> None:
        """Add a regular polygon whose first vertex is at the angle `start`."""
        self.add_loop(*(from_polar(radius, start + math.tau * index / side_count, x, y) for index in range(side_count)))

    def add_rays(self, x: float, y: float, inner: float, outer: float, ray_count: int, start: float = 0) -> None:
        """Add `ray_count` equally spaced radial lines between the radii `inner` and `outer`."""
        for index in range(ray_count):
            angle = start + math.tau * index / ray_count
            self.add_line(*from_polar(inner, angle, x, y), *from_polar(outer, angle, x, y))

    def add_arc(self, centre: Point | complex, radius: float, start: float = 0, sweep: float = math.tau) -> None:
        """Add an arc from the angle `start`, by default a full circle. A negative `sweep` is clockwise."""
        if radius * abs(sweep) > self.min_length:
            self._append_arc(_to_complex(centre), cmath.rect(radius, start), sweep)

    def add_circle(self, x: float, y: float, radius: float) -> None:
        self.add_arc(complex(x, y), radius)

    def add_bulge(self, start: Point | complex, end: Point | complex, sweep: float) -> None:
        """Add the arc from `start` to `end`. A positive `sweep` bulges to the right of the chord."""
        start, end = _to_complex(start), _to_complex(end)
        if abs(sweep) < MIN_SWEEP:
            self.add_segment(start, end)
        else:
            centre = (start + end) / 2 + 0.5j * (end - start) / math.tan(sweep / 2)
            if abs(start - centre) > self.min_length:
                self._append_arc(centre, start - centre, sweep)

    def add_parallel(self, frame: ArcFrame, start: float, end: float, offset: float = 0) -> None:
        """Add the line or arc at `offset` from `frame`, between the distances `start` and `end`."""
        if frame.curvature:
            radius, angle = cmath.polar(frame.get_point(start, offset) - frame.centre)
            self.add_arc(frame.centre, radius, angle, (end - start) * frame.curvature)
        else:
            self.add_segment(frame.get_point(start, offset), frame.get_point(end, offset))

    def add_arrowhead(self, tip: complex, direction: complex, length: float, flare: float, *, closed: bool) -> None:
        """Add an arrowhead whose half-width is `flare * length`."""
        left, right = (tip - direction * length * complex(1, side * flare) for side in (1, -1))
        self.add_path(left, tip, right, closed=closed)

    def add_hatch(self, x0: float, y0: float, x1: float, y1: float, spacing: float, slope: int = 1) -> None:
        """Fill a rectangle with lines of `slope` 1 or -1, `spacing` apart along x."""
        height = y1 - y0
        low, high = (y0, y1) if slope > 0 else (y1, y0)
        for index in range(math.ceil((x0 - height) / spacing), math.ceil(x1 / spacing)):
            x = index * spacing
            left_trim = max(0, x0 - x)
            right_trim = max(0, x + height - x1)
            self.add_line(x + left_trim, low + slope * left_trim, x + height - right_trim, high - slope * right_trim)

    def _append_arc(self, centre: complex, radial: complex, sweep: float) -> None:
        self._append((centre, centre + radial, centre + radial * (1j if sweep > 0 else -1j)), abs(sweep))

    def _append(self, points: Sequence[complex], sweep: float = 0) -> None:
        self._primitives.append((self._to_root(points), sweep))

    def _to_root(self, points: Sequence[complex]) -> Sequence[complex]:
        if self._frame is None:
            return points
        origin, x_axis, y_axis = self._frame
        return [origin + point.real * x_axis + point.imag * y_axis for point in points]


class SymbolBuilder(StrokeBuilder):
    """A `StrokeBuilder` with a sampled corner radius and curve representation, for one symbol.

    Args:
        rng: Source of the symbol's random choices.
        detail: Level of detail, from 0 (outline only) to 1 (a manufacturer's block).
    """

    min_length = 0.1

    def __init__(self, rng: RandomSampler, detail: float = 0.5) -> None:
        super().__init__()
        self.rng = rng
        self.detail = detail
        self.corner_ratio = 0.0 if rng.sample_bool(0.65 - 0.55 * detail) else rng.uniform(0.06, 0.4)
        self._curve_type = rng.choose("arcs", "arcs", "chords", "chords", "chords", "spline")
        self._chord_count = rng.randint(2, 3 + int(4 * detail))

    def build(self) -> Strokes:
        """Return the strokes in insertion order."""
        return _to_strokes(self._primitives)

    def sample_detail(self, probability: float = 0.5) -> bool:
        """Sample whether to draw an optional feature that has `probability` at a `detail` of 0.5."""
        return self.rng.sample_bool(min(0.92, 2 * probability * self.detail))

    def add_arc(self, centre: Point | complex, radius: float, start: float = 0, sweep: float = math.tau) -> None:
        """Add an arc, unless its radius is at most `min_length`. A negative `radius` rotates it by 180°."""
        if abs(radius) > self.min_length:
            self._append_arc(_to_complex(centre), cmath.rect(radius, start), sweep)

    def add_soft_rect(self, x0: float, y0: float, x1: float, y1: float, inset: float = 0) -> None:
        """Add a rectangle whose corner radius is proportional to `corner_ratio`."""
        self.add_rect(x0, y0, x1, y1, self.corner_ratio * min(abs(x1 - x0), abs(y1 - y0), 400), inset)

    def add_ellipse(self, x: float, y: float, rx: float, ry: float) -> None:
        if self._curve_type == "spline":
            self._append([complex(x, y), complex(x + rx, y), complex(x, y + ry)], math.tau)
        elif self._curve_type == "arcs":
            self.add_curve((x - rx, y - ry), (x + rx, y - ry), (x + rx, y + ry), (x - rx, y + ry), closed=True)
        else:
            angles = [math.tau * index / (6 * self._chord_count) for index in range(6 * self._chord_count)]
            self.add_loop(*((x + rx * math.cos(angle), y + ry * math.sin(angle)) for angle in angles))

    def add_curve(self, *points: Point, closed: bool = False) -> None:
        """Add the quadratic B-spline of the control `points`, as one polyline, as biarcs or as separate chords."""
        controls = [complex(*point) for point in points]
        if closed:
            controls += controls[:2]
        knots = [(a + b) / 2 for a, b in pairwise(controls)]
        if not closed:
            knots[0], knots[-1] = controls[0], controls[-1]
        vertices = knots[:1]
        for (start, end), control in zip(pairwise(knots), controls[1:], strict=False):
            if self._curve_type == "arcs":
                self._add_biarc(start, control, end)
                continue
            parameters = (index / self._chord_count for index in range(1, self._chord_count + 1))
            vertices += [(1 - t) ** 2 * start + 2 * t * (1 - t) * control + t * t * end for t in parameters]
        if self._curve_type == "spline":
            self._append(vertices)
        else:
            self.add_path(*vertices)

    def add_symmetric_curve(self, *right_half: Point, closed: bool = True) -> None:
        """Add a curve that is symmetric about x = 0, from the control points of its right half."""
        self.add_curve(*right_half, *((-x, y) for x, y in reversed(right_half)), closed=closed)

    def _add_biarc(self, start: complex, control: complex, end: complex) -> None:
        """Add two tangent arcs that meet at the incentre of the three points."""
        a, b, c = abs(end - control), abs(end - start), abs(control - start)
        if b > 0:
            incentre = (a * start + b * control + c * end) / (a + b + c)
            self.add_bulge(start, incentre, 2 * cmath.phase((incentre - start) * (control - start).conjugate()))
            self.add_bulge(incentre, end, 2 * cmath.phase((end - control) * (end - incentre).conjugate()))


def _to_complex(point: Point | complex) -> complex:
    return complex(*point) if isinstance(point, tuple) else point


def _to_strokes(primitives: Sequence[_Primitive]) -> Strokes:
    points = np.array([point for points, _ in primitives for point in points], np.complex128)
    offsets = np.array([0, *accumulate(len(points) for points, _ in primitives)])
    sweeps = np.array([sweep for _, sweep in primitives], np.float64)
    return Strokes(points.view(np.float64).reshape(-1, 2), offsets, sweeps)
