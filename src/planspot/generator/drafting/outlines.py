"""Conversions between building elements, Shapely geometries and strokes."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from planspot.core import Array, Strokes
from planspot.generator.building.columns import get_column_boxes
from planspot.generator.building.elements import Beam, Column
from planspot.generator.furnishing.patterns import split_into_dashes
from planspot.generator.sampling import StyleSampler

_TOLERANCE = 1.0  # Millimetres. Smaller gaps and deviations are rounding errors.
_MIN_LINE_LENGTH = 5


@dataclass(frozen=True)
class Panel:
    """A rectangle of slab between beam faces."""

    corner: complex
    direction: complex
    width: float
    depth: float

    def get_point(self, x: float, y: float) -> complex:
        return self.corner + self.direction * complex(x, y)

    def rotate(self) -> "Panel":
        """Return the same rectangle, described from its next corner."""
        return Panel(self.get_point(self.width, 0), self.direction * 1j, self.depth, self.width)


def make_polygons(rings: Sequence[Sequence[complex]]) -> Array:
    """Return one polygon per ring. All `rings` have the same number of vertices."""
    if not rings:
        return np.empty(0, object)
    points = np.array(rings, np.complex128)
    return np.asarray(shapely.polygons(np.stack([points.real, points.imag], -1)))


def make_lines(segments: Sequence[Sequence[complex]]) -> Array:
    """Return one line string per pair of points."""
    points = np.array(segments, np.complex128).reshape(-1, 2)
    return np.asarray(shapely.linestrings(np.stack([points.real, points.imag], -1)))


def get_beam_corners(beam: Beam, *, is_extended: bool = True) -> list[complex]:
    """Return the corners of `beam`, anticlockwise. With `is_extended`, each end extends by half its width."""
    half = beam.direction * beam.width / 2
    start, end = beam.start - half * is_extended, beam.end + half * is_extended
    return [start - half * 1j, end - half * 1j, end + half * 1j, start + half * 1j]


def make_beam_polygons(beams: Sequence[Beam]) -> Array:
    return make_polygons([get_beam_corners(beam) for beam in beams])


def make_column_polygons(columns: Sequence[Column]) -> Array:
    """Return polygons that cover `columns`."""
    rings = [
        [column.centre + column.direction * complex(*point) for point in ((x0, y0), (x1, y0), (x1, y1), (x0, y1))]
        for column in columns
        if column.section not in ("round", "pipe")
        for x0, y0, x1, y1 in get_column_boxes(column)
    ]
    circle = np.exp(2j * np.pi * np.arange(24) / 24) / 2
    discs = [
        (column.centre + column.width * circle).tolist() for column in columns if column.section in ("round", "pipe")
    ]
    return np.r_[make_polygons(rings), make_polygons(discs)]


def merge_polygons(polygons: Array) -> Array:
    """Return the connected components of the union of `polygons`, without collinear vertices."""
    merged = shapely.union_all(shapely.buffer(polygons, _TOLERANCE / 10, join_style="mitre"))
    return np.asarray(shapely.simplify(shapely.get_parts(merged), _TOLERANCE))


def get_edges(geometries: Array) -> Array:
    """Return the straight edges of polygons or line strings, as line strings."""
    return np.asarray(shapely.linestrings(_get_segments(geometries)))


def subtract_polygons(geometries: Array, polygons: Array, margin: float = _TOLERANCE) -> Array:
    """Return `geometries` without their parts in `polygons`, which are first grown by `margin`."""
    polygons = shapely.buffer(polygons, margin, join_style="mitre")
    geometry_index, polygon_index = shapely.STRtree(polygons).query(geometries, "intersects")
    rank = np.arange(len(geometry_index)) - np.searchsorted(geometry_index, geometry_index)
    result = geometries.copy()
    for step in range(rank.max(initial=-1) + 1):
        rows = geometry_index[rank == step]
        result[rows] = shapely.difference(result[rows], polygons[polygon_index[rank == step]])
    return result


def convert_to_strokes(geometries: Array) -> Strokes:
    """Return one line per edge of the polygons or line strings in `geometries`."""
    segments = _get_segments(geometries)
    return Strokes.lines(segments[:, 0], segments[:, 1])


def apply_dashes(strokes: Strokes, style: StyleSampler, probability: float) -> Strokes:
    """Return `strokes`, exploded into dashes if `style` samples that with `probability`."""
    if not len(strokes) or not (dash := style.get_optional("dash", probability, 150, 600)):
        return strokes
    return split_into_dashes(strokes, (dash, dash * style.get_uniform("dash gap", 0.3, 0.7)))[0]


def find_panels(polygons: Array) -> list[Panel]:
    """Return the nearly rectangular holes of `polygons`."""
    holes = np.array([shapely.Polygon(ring) for polygon in polygons for ring in polygon.interiors], object)
    envelopes = shapely.reverse(shapely.normalize(shapely.oriented_envelope(holes)))  # Anticlockwise.
    panels = []
    for envelope in envelopes[shapely.area(holes) > 0.9 * shapely.area(envelopes)]:
        corners = (shapely.get_coordinates(envelope) @ (1, 1j)).tolist()
        index = max(range(4), key=lambda index: -abs(cmath.phase(corners[index + 1] - corners[index])))
        side, depth = corners[index + 1] - corners[index], abs(corners[(index + 3) % 4] - corners[index])
        if min(abs(side), depth) > 300:
            panels.append(Panel(corners[index], side / abs(side), abs(side), depth))
    return panels


def _get_segments(geometries: Array) -> Array:
    """Return the end points of the edges of `geometries`, shape (edge_count, 2, 2)."""
    parts = shapely.get_parts(geometries)
    paths = np.r_[shapely.get_rings(parts), parts[shapely.get_dimensions(parts) == 1]]
    points, index = shapely.get_coordinates(paths, return_index=True)
    is_edge = (np.diff(index) == 0) & (np.hypot(*np.diff(points, axis=0).T) > _MIN_LINE_LENGTH)
    return np.stack([points[:-1][is_edge], points[1:][is_edge]], 1)
