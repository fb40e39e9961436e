"""Registration: the similarity transform that maps one set of strokes onto another, and their overlap.

Each stroke is described by the distances from its ends to their nearest vertices, relative to its chord. That
descriptor is invariant under rotation, mirroring and scale, and local, so that a part registers with the whole. Each
pair of strokes with equal descriptors votes for a transform, and the best transforms are verified against the strokes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from planspot.analysis.matching.template import get_complex_chords, to_complex, to_points
from planspot.core import Array, Strokes, transform_points
from planspot.core.arrays import factorize, label_components, sample_row_indices

TOLERANCE_MM = 25  # A point this close to a parallel stroke lies on it.
MAX_DIRECTION_SINE = 0.2
SAMPLE_COUNT = 600  # points per overlap measurement; the standard error is at most 2%

MIN_CHORD_MM = 150
VERTEX_TOLERANCE_MM = 8
NEIGHBOUR_COUNT = 3  # vertices per stroke end in a descriptor
DESCRIPTOR_TOLERANCE = 0.06  # Euclidean distance between logarithms
KEY_STEP = 0.08
MAX_QUERY_COUNT = 1_500
MATCHES_PER_QUERY = 6

MAX_SCALE = 30
SCALE_STEP, ANGLE_STEP, POSITION_STEP_MM = 0.03, np.pi / 90, 500  # the bins in which transforms are voted for
HYPOTHESIS_COUNT = 6
MIN_MATCH_COUNT = 3


@dataclass(frozen=True, eq=False)
class Registration:
    """A similarity transform from a source to a target, and how much of each coincides with the other.

    Attributes:
        matrix: The 3 × 3 matrix from source to target coordinates, for `Strokes.apply_transform`.
        source_overlap: The fraction of the source's length that lies on the target.
        target_overlap: The fraction of the target's length that lies on the source.
        match_count: The number of source strokes whose descriptor matches that of a coincident target stroke.
    """

    matrix: Array
    source_overlap: float
    target_overlap: float
    match_count: int

    @property
    def scale(self) -> float:
        return float(np.hypot(*self.matrix[:2, 0]))

    @property
    def angle(self) -> float:
        """The direction in the target of the source's x axis, in radians."""
        return float(np.arctan2(self.matrix[1, 0], self.matrix[0, 0]))

    @property
    def is_mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix) < 0)


class IndexedStrokes:
    """Strokes with the descriptors and spatial index that registration needs. Each is computed once, on first use."""

    def __init__(self, strokes: Strokes) -> None:
        self.strokes = strokes

    @cached_property
    def chords(self) -> Array:
        """The complex ends of the distinct strokes that have a descriptor, shape (n, 2)."""
        vertices, ends = self._vertices
        ends = np.unique(np.sort(ends), axis=0) if len(vertices) > NEIGHBOUR_COUNT else ends[:0]
        chords = vertices[ends]
        return chords[abs(chords[:, 1] - chords[:, 0]) >= MIN_CHORD_MM / 2]

    @cached_property
    def descriptors(self) -> Array:
        """The logarithms of the relative neighbour distances of `chords`, shape (n, 2, NEIGHBOUR_COUNT)."""
        if not len(self.chords):
            return np.zeros((0, 2, NEIGHBOUR_COUNT))
        distances = _build_tree(to_points(self._vertices[0])).query(to_points(self.chords), NEIGHBOUR_COUNT + 1)[0]
        return np.log(distances[..., 1:] / abs(np.diff(self.chords))[..., None])

    @cached_property
    def keys(self) -> Array:
        """The distinct hashes of the quantised descriptors. Sets that register have many keys in common."""
        digits = np.rint(self.descriptors / KEY_STEP).astype(np.int64).clip(-127, 127) + 127
        return np.unique(np.sort(digits @ 256 ** np.arange(NEIGHBOUR_COUNT)) @ [256**NEIGHBOUR_COUNT, 1])

    @cached_property
    def descriptor_tree(self) -> Any:
        """A k-d tree of `descriptors` in both directions: row `n + i` is chord `i` reversed."""
        return _build_tree(np.r_[self.descriptors, self.descriptors[:, ::-1]].reshape(-1, 2 * NEIGHBOUR_COUNT))

    @cached_property
    def samples(self) -> tuple[Array, Array]:
        """SAMPLE_COUNT points at equal distances along the strokes, and their unit directions, each of shape (n, 2)."""
        starts, runs = self._segments
        if not len(starts):
            return np.zeros((0, 2)), np.zeros((0, 2))
        ends = np.cumsum(abs(runs))
        distances = (np.arange(SAMPLE_COUNT) + 0.5) * ends[-1] / SAMPLE_COUNT
        rows = np.searchsorted(ends, distances)
        directions = runs[rows] / abs(runs[rows])
        return to_points(starts[rows] + runs[rows] - directions * (ends[rows] - distances)), to_points(directions)

    def find_covered(self, source: "IndexedStrokes", matrix: Array, tolerance_mm: float = TOLERANCE_MM) -> Array:
        """Return a mask of the `samples` of `source` that `matrix` maps onto a parallel stroke of this set."""
        import shapely

        points, directions = source.samples
        points = shapely.points(transform_points(points, matrix))
        sample, segment = self._segment_tree.query(points, "dwithin", tolerance_mm)
        rotation = to_complex(directions @ matrix[:2, :2].T)[sample] / self._segments[1][segment]
        is_covered = np.zeros(len(points), bool)
        is_covered[sample[abs(rotation.imag) <= MAX_DIRECTION_SINE * abs(rotation)]] = True
        return is_covered

    def measure_overlap(self, source: "IndexedStrokes", matrix: Array, tolerance_mm: float = TOLERANCE_MM) -> float:
        """Return the fraction of the length of `source` that `matrix` maps onto this set; 0 if `source` is empty."""
        return float(self.find_covered(source, matrix, tolerance_mm).sum() / SAMPLE_COUNT)

    @cached_property
    def _vertices(self) -> tuple[Array, Array]:
        """The distinct complex ends of the long strokes, and the two vertex indices of each stroke."""
        ends = to_complex(self.strokes.ends)
        points = ends[abs(ends[:, 1] - ends[:, 0]) >= MIN_CHORD_MM].ravel()
        # Exact duplicates are merged first, so that the number of pairs stays linear.
        _, first_index, point_index = np.unique(points.round(), return_index=True, return_inverse=True)
        points = points[first_index]
        pairs = _build_tree(to_points(points)).query_pairs(VERTEX_TOLERANCE_MM, output_type="ndarray")
        vertex = label_components(pairs[:, 0], pairs[:, 1], len(points))
        return points[np.unique(vertex, return_index=True)[1]], vertex[point_index].reshape(-1, 2)

    @cached_property
    def _segments(self) -> tuple[Array, Array]:
        starts, ends, _ = get_complex_chords(self.strokes)
        return starts[starts != ends], (ends - starts)[starts != ends]

    @cached_property
    def _segment_tree(self) -> Any:
        import shapely

        starts, runs = self._segments
        return shapely.STRtree(shapely.linestrings(to_points(np.c_[starts, starts + runs])))


def register_strokes(source: Strokes | IndexedStrokes, target: Strokes | IndexedStrokes) -> Registration | None:
    """Find the rotation, mirroring, scale and translation that map most of `source` onto `target`.

    Either may be a part of the other, or have other content besides. Unrelated drawings can share a few strokes by
    chance, so test the overlaps of the result. Of equally good transforms, a translation is preferred.

    Args:
        source: Strokes in millimetres. Pass `IndexedStrokes` to reuse the index over several calls.
        target: Likewise.

    Returns:
        The registration with the largest overlap, or None if no transform matches MIN_MATCH_COUNT strokes.
    """
    source = source if isinstance(source, IndexedStrokes) else IndexedStrokes(source)
    target = target if isinstance(target, IndexedStrokes) else IndexedStrokes(target)
    return max(find_registrations(source, target), key=_rank_registration, default=None)


def find_registrations(source: IndexedStrokes, target: IndexedStrokes) -> Iterator[Registration]:
    """Yield up to HYPOTHESIS_COUNT distinct registrations of `source` with `target`, those with most votes first."""
    if not len(source.chords) or not len(target.chords):
        return
    source_rows, target_chords = _match_descriptors(source, target)
    if not len(source_rows):
        return
    # Each match is tried as it is and mirrored. Chords are relative to `centre`, which keeps the votes compact.
    centre = source.chords.mean()
    is_mirrored = np.repeat([False, True], len(source_rows))
    source_rows, target_chords = np.tile(source_rows, 2), np.tile(target_chords, (2, 1))
    chords = source.chords[source_rows] - centre
    chords[is_mirrored] = chords[is_mirrored].conj()
    factors = (np.diff(target_chords) / np.diff(chords))[:, 0]
    shifts = target_chords[:, 0] - factors * chords[:, 0]
    bins = factorize(
        np.c_[
            is_mirrored,
            np.rint(np.log(abs(factors)) / SCALE_STEP),
            np.rint(np.angle(factors) / ANGLE_STEP) % round(2 * np.pi / ANGLE_STEP),
            np.rint(to_points(shifts - target.chords.mean()) / POSITION_STEP_MM),
        ]
    )
    is_open = abs(np.log(abs(factors))) <= np.log(MAX_SCALE)
    best_count = 0
    for _ in range(HYPOTHESIS_COUNT):
        votes = np.bincount(bins, is_open)
        if votes.max() < 2:
            return
        is_inlier = is_voter = is_open & (bins == votes.argmax())
        longest = np.argmax(is_voter * abs(np.diff(chords))[:, 0])
        factor, shift = factors[longest], shifts[longest]
        for tolerance_mm in (4 * TOLERANCE_MM, TOLERANCE_MM):
            errors = abs(chords * factor + shift - target_chords).max(1)
            is_inlier = (errors <= max(tolerance_mm, errors[longest])) & (is_mirrored == is_mirrored[longest])
            factor, shift = _fit_similarity(chords[is_inlier].ravel(), target_chords[is_inlier].ravel())
        is_open &= ~is_voter & ~is_inlier
        match_count = len(np.unique(source_rows[is_inlier]))
        best_count = max(best_count, match_count)
        if match_count >= max(MIN_MATCH_COUNT, best_count / 2):
            matrix = _build_matrix(factor, shift, centre, is_mirrored=is_mirrored[longest])
            overlaps = target.measure_overlap(source, matrix), source.measure_overlap(target, np.linalg.inv(matrix))
            yield Registration(matrix, *overlaps, match_count)


def _rank_registration(registration: Registration) -> float:
    is_translation = not registration.is_mirrored and abs(registration.angle) < ANGLE_STEP
    return registration.source_overlap + registration.target_overlap + 0.01 * is_translation


def _match_descriptors(source: IndexedStrokes, target: IndexedStrokes) -> tuple[Array, Array]:
    """Return the source chord row, shape (m,), and the directed target chord, shape (m, 2), of each match."""
    rows = sample_row_indices(len(source.chords), MAX_QUERY_COUNT)
    distances, matches = target.descriptor_tree.query(
        source.descriptors[rows].reshape(len(rows), -1), MATCHES_PER_QUERY, distance_upper_bound=DESCRIPTOR_TOLERANCE
    )
    query_index, rank = np.nonzero(np.isfinite(distances))
    return rows[query_index], np.r_[target.chords, target.chords[:, ::-1]][matches[query_index, rank]]


def _fit_similarity(source: Array, target: Array) -> tuple[complex, complex]:
    """Return the complex `factor` and `shift` that minimise the squared error of `source * factor + shift`."""
    centred = source - source.mean()
    factor = np.vdot(centred, target - target.mean()) / np.vdot(centred, centred)
    return factor, target.mean() - factor * source.mean()


def _build_matrix(factor: complex, shift: complex, centre: complex, *, is_mirrored: bool) -> Array:
    """Return the matrix that subtracts `centre`, mirrors in the x axis, multiplies by `factor` and adds `shift`."""
    x_axis, y_axis = factor, factor * (-1j if is_mirrored else 1j)
    columns = np.array([x_axis, y_axis, shift - x_axis * centre.real - y_axis * centre.imag])
    return np.array([columns.real, columns.imag, [0, 0, 1]])


def _build_tree(points: Array) -> Any:
    from scipy.spatial import KDTree

    return KDTree(points)
