"""What remains visible of strokes and texts under clipping regions and opaque masks. Arcs remain arcs.

Regions and masks are Shapely polygons or multipolygons. An `order` is a position in the painting sequence: a mask
hides only what has a lower order.
"""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from planspot.core.arrays import Array, compute_offsets, compute_ragged_indices
from planspot.core.drawing import Texts
from planspot.core.geometry.boxes import BoxIndex
from planspot.core.geometry.strokes import Strokes

DEFAULT_TOLERANCE = 1e-6
MIN_PIECE_TOLERANCES = 4  # A shorter piece of a cut stroke is an artefact of the tolerance.
BATCH_SIZE = 1024  # Rows whose candidate pairs are in memory at once.
PROBE_FRACTION = 0.47  # Off-centre, because a conic tangent to an edge touches it at the midpoint of a span.
CHARACTER_ADVANCE = 0.8  # An average, as a multiple of the text height.
LINE_SPACING = 5 / 3  # As a multiple of the text height.

Polygons = Sequence[shapely.Geometry] | Array
PairFilter = Callable[[Array, Array], Array]  # Whether each pair of row and polygon index applies.


def clip_to_regions(
    strokes: Strokes, regions: Polygons, region_index: Array | None = None, tolerance: float = DEFAULT_TOLERANCE
) -> tuple[Strokes, Array]:
    """Keep the parts of each stroke that lie within its region.

    Args:
        strokes: The strokes to clip.
        regions: The clipping regions.
        region_index: Each stroke's index in `regions`, or -1 for none, shape (n,). By default 0.
        tolerance: The distance outside a region's border up to which a stroke is kept.

    Returns:
        The pieces, in the order of `strokes`, and the source row of each piece.
    """
    index = np.zeros(len(strokes), np.int64) if region_index is None else region_index
    polygons = _PolygonIndex(regions, tolerance, lambda rows, polygon: index[rows] == polygon)
    return _cut_strokes(strokes, np.flatnonzero(index >= 0), polygons, tolerance, keep_inside=True)


def remove_covered_strokes(
    strokes: Strokes, order: Array, masks: Polygons, mask_order: Array, tolerance: float = DEFAULT_TOLERANCE
) -> tuple[Strokes, Array]:
    """Remove the parts of strokes that later masks cover.

    Args:
        strokes: The strokes to cut.
        order: The order of each stroke, shape (n,).
        masks: The opaque areas.
        mask_order: The order of each mask, shape (m,).
        tolerance: The distance inside a mask's border up to which a stroke is kept.

    Returns:
        The pieces, in the order of `strokes`, and the source row of each piece.
    """
    polygons = _PolygonIndex(masks, -tolerance, lambda rows, mask: order[rows] < mask_order[mask])
    rows = np.flatnonzero(order < mask_order.max(initial=-1))
    is_candidate = np.zeros(len(strokes), bool)
    for batch in _split_batches(rows):
        is_candidate[batch[polygons.query_boxes(shapely.box(*strokes.bounds[batch].T), batch)[0]]] = True
    return _cut_strokes(strokes, np.flatnonzero(is_candidate), polygons, tolerance, keep_inside=False)


def find_top_masks(points: Array, order: Array, masks: Polygons, mask_order: Array) -> Array:
    """Return, per point of shape (n, 2), the index of the last mask that covers it from above, or -1.

    `masks` must be sorted by `mask_order` for the result to be the topmost one.
    """
    polygons = _PolygonIndex(masks, 0, lambda rows, mask: order[rows] < mask_order[mask])
    return polygons.find_containing(points, np.arange(len(points)))


def find_covered_texts(texts: Texts, order: Array, masks: Polygons, mask_order: Array) -> Array:
    """Return the mask, shape (n,), of the texts of which a later mask covers the centre of any character.

    Character positions are estimated from the text height, so a partly covered text counts as hidden as a whole.
    """
    lines = [
        (row, line_index, len(line))
        for row, content in enumerate(texts.content.tolist())
        for line_index, line in enumerate(content.splitlines())
    ]
    row, line_index, character_count = np.array(lines, np.int64).reshape(-1, 3).T
    line, column = compute_ragged_indices(character_count)
    row = row[line]
    offset = CHARACTER_ADVANCE * (column + 0.5) + 1j * (0.5 - LINE_SPACING * line_index[line])
    offset *= (texts.height * np.exp(1j * texts.angle))[row]
    centres = texts.position[row] + np.c_[offset.real, offset.imag]
    return np.bincount(row, find_top_masks(centres, order[row], masks, mask_order) >= 0, len(texts)) > 0


class _PolygonIndex:
    """A spatial index over polygons buffered by `margin`. Queries return only the pairs that `applies` accepts."""

    def __init__(self, polygons: Polygons, margin: float, applies: PairFilter) -> None:
        self.polygons = np.array(polygons, object)
        if margin:
            self.polygons = shapely.buffer(self.polygons, margin, join_style="mitre")
        shapely.prepare(self.polygons)
        self.applies = applies
        self._tree = shapely.STRtree(self.polygons)

    def query_boxes(self, geometries: Array, rows: Array) -> Array:
        """Return the (2, m) pairs of geometry index and polygon index whose boxes intersect."""
        pairs = self._tree.query(geometries)
        return pairs[:, self.applies(rows[pairs[0]], pairs[1])]

    def find_containing(self, points: Array, rows: Array) -> Array:
        """Return the highest index of a polygon that contains each point, or -1."""
        containing = np.full(len(points), -1)
        for batch in _split_batches(np.arange(len(points))):
            point, polygon = self.query_boxes(shapely.points(points[batch]), rows[batch])
            point = batch[point]
            is_inside = shapely.intersects_xy(self.polygons[polygon], *points[point].T)
            np.maximum.at(containing, point[is_inside], polygon[is_inside])
        return containing

    def get_edges(self) -> tuple[Strokes, Array]:
        """Return the edges of all rings, and the polygon index of each."""
        parts, polygon = shapely.get_parts(self.polygons, return_index=True)
        rings, part = shapely.get_rings(parts, return_index=True)
        points, ring = shapely.get_coordinates(rings, return_index=True)
        start = np.flatnonzero(ring[1:] == ring[:-1])
        return Strokes.lines(points[start], points[start + 1]), polygon[part[ring[start]]]


def _split_batches(rows: Array) -> list[Array]:
    return [rows[start : start + BATCH_SIZE] for start in range(0, len(rows), BATCH_SIZE)]


def _cut_strokes(
    strokes: Strokes, rows: Array, polygons: _PolygonIndex, tolerance: float, *, keep_inside: bool
) -> tuple[Strokes, Array]:
    """Split the strokes `rows` at the polygons' edges, and keep the spans on one side. Other rows are unchanged."""
    if not len(rows):
        return strokes, np.arange(len(strokes))
    candidates = strokes[rows]
    starts, ends, chord_row = candidates.get_chords()
    conic_row = np.flatnonzero(candidates.sweep)
    segments = Strokes.concatenate([Strokes.lines(starts, ends), candidates[conic_row]])
    segment_row = rows[np.r_[chord_row, conic_row]]

    segment, start, end = _split_segments(segments, segment_row, polygons)
    probes = _evaluate_segments(segments, segment, start + PROBE_FRACTION * (end - start))
    is_kept = (polygons.find_containing(probes, segment_row[segment]) >= 0) == keep_inside
    is_cut = np.bincount(segment_row[segment], ~is_kept, len(strokes)) > 0

    # Merge consecutive spans of one segment, then consecutive chords of one stroke.
    is_kept &= is_cut[segment_row[segment]]
    is_continued = is_kept[1:] & is_kept[:-1] & (segment[1:] == segment[:-1])
    is_first, is_last = is_kept & ~np.r_[False, is_continued], is_kept & ~np.r_[is_continued, False]
    pieces, source = _join_spans(segments, segment_row, segment[is_first], start[is_first], end[is_last])
    is_long = pieces.lengths > MIN_PIECE_TOLERANCES * tolerance
    source = np.r_[np.flatnonzero(~is_cut), source[is_long]]
    order = np.argsort(source, kind="stable")
    return Strokes.concatenate([strokes[~is_cut], pieces[is_long]])[order], source[order]


def _split_segments(segments: Strokes, segment_row: Array, polygons: _PolygonIndex) -> tuple[Array, Array, Array]:
    """Return the segment index, start and end of the spans between crossings. Parameters run from 0 to 1."""
    edges, edge_polygon = polygons.get_edges()
    edge_index = BoxIndex(edges.bounds)
    every = np.arange(len(segments))
    indices, parameters = [every, every], [np.zeros(len(segments)), np.ones(len(segments))]
    for batch in _split_batches(every):
        segment, edge = edge_index.query_intersecting(segments.bounds[batch])
        segment = batch[segment]
        applies = polygons.applies(segment_row[segment], edge_polygon[edge])
        segment, edge = segment[applies], edge[applies]
        is_conic = segments.sweep[segment] > 0
        for mask, intersect in ((~is_conic, _intersect_lines), (is_conic, _intersect_conics)):
            with np.errstate(all="ignore"):
                along_segment, along_edge = intersect(segments[segment[mask]], edges.ends[edge[mask]])
            is_crossing = (abs(along_segment - 0.5) < 0.5) & (abs(along_edge - 0.5) < 0.5 + 1e-9)
            indices.append(segment[mask][np.nonzero(is_crossing)[0]])
            parameters.append(along_segment[is_crossing])
    segment, parameter = np.concatenate(indices), np.concatenate(parameters)
    order = np.lexsort((parameter, segment))
    segment, parameter = segment[order], parameter[order]
    span = np.flatnonzero(np.diff(parameter) > 0)
    return segment[span], parameter[span], parameter[span + 1]


def _compute_cross(left: Array, right: Array) -> Array:
    return (left[:, 0] * right[:, 1] - left[:, 1] * right[:, 0])[:, None]


def _intersect_lines(lines: Strokes, edges: Array) -> tuple[Array, Array]:
    """Return the parameter of each crossing on the line and on the edge, both of shape (n, 1)."""
    start, end = lines.points[::2], lines.points[1::2]
    step, edge_step, offset = end - start, edges[:, 1] - edges[:, 0], edges[:, 0] - start
    determinant = _compute_cross(step, edge_step)
    return _compute_cross(offset, edge_step) / determinant, _compute_cross(offset, step) / determinant


def _intersect_conics(conics: Strokes, edges: Array) -> tuple[Array, Array]:
    """Return the parameter of both crossings on the conic and on the edge, both of shape (n, 2); NaN for none."""
    _, centre, u, v = conics.get_conics()
    step, offset = edges[:, 1] - edges[:, 0], edges[:, 0] - centre
    a, b = _compute_cross(u, step), _compute_cross(v, step)
    angle = np.arctan2(b, a) + np.arccos(_compute_cross(offset, step) / np.hypot(a, b)) * [-1, 1]
    u_along, v_along, offset_along, length = ((x * step).sum(1, keepdims=True) for x in (u, v, offset, step))
    along_edge = (u_along * np.cos(angle) + v_along * np.sin(angle) - offset_along) / length
    return angle % (2 * np.pi) / conics.sweep[:, None], along_edge


def _evaluate_segments(segments: Strokes, segment: Array, parameter: Array) -> Array:
    """Return the point at `parameter` of each of the lines and conics `segment`, shape (n, 2)."""
    first_index, parameter = segments.offsets[segment], parameter[:, None]
    origin, second = segments.points[first_index], segments.points[first_index + 1]
    last = segments.points[segments.offsets[segment + 1] - 1]
    sweep = segments.sweep[segment, None]
    on_conic = origin + (second - origin) * np.cos(parameter * sweep) + (last - origin) * np.sin(parameter * sweep)
    return np.where(sweep > 0, on_conic, (1 - parameter) * origin + parameter * second)


def _join_spans(
    segments: Strokes, segment_row: Array, segment: Array, start: Array, end: Array
) -> tuple[Strokes, Array]:
    """Return the spans as strokes, and the source row of each. Spans that meet at a vertex or a seam are joined."""
    is_conic = segments.sweep[segment] > 0
    chord, chord_start, chord_end = segment[~is_conic], start[~is_conic], end[~is_conic]
    is_first = np.ones(len(chord), bool)
    is_first[1:] = (np.diff(chord) != 1) | (np.diff(segment_row[chord]) != 0)
    is_first[1:] |= (chord_end[:-1] < 1) | (chord_start[1:] > 0)
    points = np.stack([_evaluate_segments(segments, chord, along) for along in (chord_start, chord_end)], 1)
    counts = np.bincount(np.cumsum(is_first) - 1) + 1
    points = points[np.c_[is_first, np.ones(len(chord), bool)]]
    polylines = Strokes(points, compute_offsets(counts), np.zeros(len(counts)))

    conic, start, end = segment[is_conic], start[is_conic], end[is_conic]
    first_span, last_span = np.searchsorted(conic, conic), np.searchsorted(conic, conic, "right") - 1
    wraps = (segments.sweep[conic] > 2 * np.pi - 1e-9) & (start[first_span] == 0) & (end[last_span] == 1)
    is_kept = ~(wraps & (start == 0) & (end < 1))
    end = np.where(wraps & (end == 1), 1 + end[first_span], end)
    conic, start, end = conic[is_kept], start[is_kept], end[is_kept]
    _, centre, u, v = segments[conic].get_conics()
    arcs = Strokes.ellipses(centre, u, v, start * segments.sweep[conic], (end - start) * segments.sweep[conic])
    return Strokes.concatenate([polylines, arcs]), segment_row[np.r_[chord[is_first], conic]]
