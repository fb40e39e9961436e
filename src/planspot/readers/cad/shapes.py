"""Accumulate the geometry of CAD entities, and convert it to strokes in one vectorised pass."""

import math
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from planspot.core import Array
from planspot.core.arrays import compute_offsets, compute_ragged_indices

Point = Sequence[float]  # x, y, z
Z_AXIS = (0.0, 0.0, 1.0)
STRAIGHT_BULGE = 1e-6
MIN_OUTLINE_ASPECT = 0.3  # Width over length. In a more slender polyline, the width serves as a lineweight.
CHORDS_PER_SPAN = 8
MAX_SPLINE_CHORDS = 512


def compute_plane_axes(normals: Array) -> Array:
    """Return the object-to-block matrix, shape (n, 3, 3), of each normal, by DXF's arbitrary axis algorithm."""
    length = np.linalg.norm(normals, axis=1, keepdims=True)
    z = np.where(length > 0, normals / np.where(length > 0, length, 1), Z_AXIS)
    is_near_z_axis = (np.abs(z[:, :2]) < 1 / 64).all(1, keepdims=True)
    x = np.cross(np.where(is_near_z_axis, (0.0, 1.0, 0.0), Z_AXIS), z)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    return np.stack([x, np.cross(z, x), z], 2)


def compute_sweep(start: float, end: float) -> float:
    """Return the anticlockwise radians from `start` to `end`: 0 if equal, 2π if they differ by a multiple of 2π."""
    if abs(end - start) < 1e-12:
        return 0.0
    sweep = (end - start) % math.tau
    return sweep if sweep > 1e-9 else math.tau


@dataclass(frozen=True)
class Parts:
    """Strokes in the layout of `Strokes`, with 3D points, because z contributes to the projection of a tilted block."""

    entity: Array
    points: Array
    counts: Array
    sweep: Array


class Shapes:
    """A geometry buffer. Each method appends to the entity with index `entity`, in its object coordinates."""

    def __init__(self) -> None:
        self._vertices = array("d")  # x, y, z and bulge
        self._runs = array("q")  # entity and vertex count
        self._conics = array("d")  # entity, centre, u, v, start and sweep
        self._curves: list[tuple[int, Array]] = []
        self.widths: dict[int, float] = {}  # by entity, for polylines whose centre line was added
        self.bars: list[int] = []  # entities of the wide polylines whose outline was added

    def add_line(self, entity: int, start: Point, end: Point) -> None:
        self._vertices.extend((*start, 0.0, *end, 0.0))
        self._runs.extend((entity, 2))

    def add_polyline(self, entity: int, vertices: Sequence[Sequence[float]], closed: bool = False) -> None:
        """Add vertices (x, y, z, bulge). A bulge is the tangent of a quarter of the next segment's sweep."""
        if closed and len(vertices) > 1 and vertices[0][:3] != vertices[-1][:3]:
            vertices = [*vertices, vertices[0]]
        if len(vertices) > 1:
            self._vertices.extend(chain.from_iterable(vertices))
            self._runs.extend((entity, len(vertices)))

    def add_wide_polyline(
        self, entity: int, vertices: Sequence[Sequence[float]], closed: bool, widths: Sequence[float]
    ) -> None:
        """Add a polyline's centre line or, if it is one short and wide segment such as a column, its outline.

        `widths` are those at the start and the end of the first segment.
        """
        if len(vertices) == 2 and not vertices[0][3] and widths[0] == widths[1] > 0:
            start, end = (complex(*vertex[:2]) for vertex in vertices)
            if 0 < MIN_OUTLINE_ASPECT * abs(end - start) <= widths[0]:
                offset = 0.5j * widths[0] * (end - start) / abs(end - start)
                corners = start - offset, end - offset, end + offset, start + offset
                self.add_path(entity, [(corner.real, corner.imag, vertices[0][2]) for corner in corners], closed=True)
                self.bars.append(entity)
                return
        if 0 < widths[0] == widths[1] < math.inf:
            self.widths[entity] = widths[0]
        self.add_polyline(entity, vertices, closed)

    def add_path(self, entity: int, points: Iterable[Point], closed: bool = False) -> None:
        self.add_polyline(entity, [(*point, 0.0) for point in points], closed)

    def add_arc(self, entity: int, centre: Point, radius: float, start: float = 0.0, sweep: float = math.tau) -> None:
        radius = abs(radius)
        if sweep:
            self._conics.extend((entity, *centre, radius, 0, 0, 0, radius, 0, start, sweep))

    def add_ellipse(
        self, entity: int, centre: Point, major: Point, normal: Point, ratio: float, start: float, end: float
    ) -> None:
        (x, y, z), (nx, ny, nz) = major, normal
        ratio /= math.hypot(*normal) or 1.0
        minor = (ratio * (ny * z - nz * y), ratio * (nz * x - nx * z), ratio * (nx * y - ny * x))
        self._conics.extend((entity, *centre, *major, *minor, start, compute_sweep(start, end) or math.tau))

    def add_curve(self, entity: int, points: Iterable[Point]) -> None:
        vertices = np.array([tuple(point) for point in points], np.float64).reshape(-1, 3)
        if len(vertices) > 1:
            self._curves.append((entity, vertices))

    def add_spline(
        self,
        entity: int,
        degree: int,
        controls: Sequence[Point],
        knots: Sequence[float] = (),
        weights: Sequence[float] = (),
        fits: Sequence[Point] = (),
        tangents: Sequence[Point] = (),
    ) -> None:
        """Add a NURBS curve from its control points or, if there are none, by interpolating its fit points."""
        from ezdxf.math import BSpline, fit_points_to_cad_cv

        if controls:
            if not 0 < degree < len(controls):
                raise ValueError(f"{len(controls)} control points do not define a spline of degree {degree}")
            if not all(map(math.isfinite, knots)) or list(knots) != sorted(knots):
                raise ValueError("the knots are not finite and sorted")
            has_knots = len(knots) == len(controls) + degree + 1
            has_weights = len(weights) == len(controls)
            spline = BSpline(controls, degree + 1, knots if has_knots else None, weights if has_weights else None)
        else:
            distinct = [*fits[:1], *(point for previous, point in pairwise(fits) if point != previous)]
            has_tangents = len(tangents) == 2 and all(map(any, tangents))
            spline = fit_points_to_cad_cv(distinct, tangents if has_tangents else None)
        breaks = sorted(set(spline.knots()[spline.degree : spline.count + 1]))
        spans = len(breaks) - 1
        chords = 1 if spline.degree == 1 else max(1, min(CHORDS_PER_SPAN, MAX_SPLINE_CHORDS // spans))
        steps = [low + (high - low) * step / chords for low, high in pairwise(breaks) for step in range(chords)]
        self.add_curve(entity, (point.xyz for point in spline.points([*steps, breaks[-1]])))

    def add_solid(self, entity: int, corners: Sequence[Point]) -> None:
        """Add the outline of a SOLID or TRACE, whose corners are in triangle-strip order."""
        a, b, c, d = corners
        self.add_path(entity, [a, b, c] if c == d else [a, b, d, c], closed=True)

    def add_faces(self, entity: int, vertices: Sequence[Point], faces: Iterable[Sequence[int]]) -> None:
        """Add each distinct edge of a mesh. Vertex indices are 1-based, and a negative one starts an invisible edge."""
        edges = set()
        for face in faces:
            corners = [corner for corner in face if corner]
            for start, end in pairwise(corners + corners[:1]):
                if start > 0 and start != abs(end):
                    edges.add(tuple(sorted((tuple(vertices[start - 1]), tuple(vertices[abs(end) - 1])))))
        for start_point, end_point in sorted(edges):
            self.add_line(entity, start_point, end_point)

    def add_face(self, entity: int, corners: Sequence[Point], invisible_edges: int) -> None:
        face = [-(edge + 1) if invisible_edges >> edge & 1 else edge + 1 for edge in range(4)]
        self.add_faces(entity, corners, [face])

    def add_grid(self, entity: int, vertices: Sequence[Point], columns: int, closed_m: bool, closed_n: bool) -> None:
        """Add the rows and columns of a polygon mesh whose `vertices` are in row-major order."""
        for start_index in range(0, len(vertices), columns):
            self.add_path(entity, vertices[start_index : start_index + columns], closed_n)
        for start_index in range(min(columns, len(vertices))):
            self.add_path(entity, vertices[start_index::columns], closed_m)

    def build_parts(self) -> Parts:
        """Return one row per line, arc or curve. An entity's polyline segments keep their order."""
        groups = (self._build_segment_parts(), self._build_conic_parts(), self._build_curve_parts())
        return Parts(*(np.concatenate(column) for column in zip(*groups, strict=True)))

    def _build_segment_parts(self) -> tuple[Array, Array, Array, Array]:
        vertices, runs = np.array(self._vertices).reshape(-1, 4), np.array(self._runs).reshape(-1, 2)
        run, local_index = compute_ragged_indices(runs[:, 1] - 1)
        start_index = compute_offsets(runs[:, 1])[run] + local_index
        start, end, bulge = vertices[start_index, :3], vertices[start_index + 1, :3], vertices[start_index, 3]
        is_arc = np.abs(bulge) > STRAIGHT_BULGE
        counts = 2 + is_arc
        offsets = compute_offsets(counts)[:-1]
        points = np.empty((counts.sum(), 3))
        points[offsets], points[offsets + 1] = start, end

        offsets, start, end, arc_bulge = offsets[is_arc], start[is_arc], end[is_arc], bulge[is_arc, None]
        centre = (start + end) / 2 + _rotate_90(end - start) * (1 - arc_bulge**2) / (4 * arc_bulge)
        points[offsets], points[offsets + 1] = centre, start
        points[offsets + 2] = centre + _rotate_90(start - centre) * np.sign(arc_bulge)
        return runs[run, 0], points, counts, np.where(is_arc, 4 * np.arctan(np.abs(bulge)), 0)

    def _build_conic_parts(self) -> tuple[Array, Array, Array, Array]:
        entity, centre, u, v, start, sweep = np.split(np.array(self._conics).reshape(-1, 12), [1, 4, 7, 10, 11], 1)
        cos, sin = np.cos(start), np.sin(start)
        points = np.stack([centre, centre + u * cos + v * sin, centre + v * cos - u * sin], 1).reshape(-1, 3)
        return entity[:, 0].astype(np.int64), points, np.full(len(entity), 3), sweep[:, 0]

    def _build_curve_parts(self) -> tuple[Array, Array, Array, Array]:
        entities = np.array([entity for entity, _ in self._curves], np.int64)
        counts = np.array([len(points) for _, points in self._curves], np.int64)
        points = np.concatenate([np.zeros((0, 3)), *(points for _, points in self._curves)])
        return entities, points, counts, np.zeros(len(counts))


def _rotate_90(vectors: Array) -> Array:
    return vectors[:, [1, 0, 2]] * (-1, 1, 0)
