"""Shape templates, and the rigid transforms at which a template may match a drawing."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from planspot.core import Array, Shape, Strokes
from planspot.core.arrays import compute_ragged_indices, sample_row_indices
from planspot.core.geometry.boxes import compute_box_sizes, union_boxes

TOLERANCE_FRACTION = 0.005  # of the shape's diagonal
PROBE_COUNT = 96
MAX_CHORD_ANGLE = np.pi / 16
BATCH_SIZE = 10_000  # chords compared with all probes at once

ANCHOR_COUNT = 4  # A copy may split or omit any single anchor stroke.

MAX_SCALE_FACTOR = 4  # in either direction
MAX_SCALE_COUNT = 40
VERTEX_PROBE_COUNT = 12
MAX_MISSED_VERTEX_FRACTION = 0.2


def to_complex(points: Array) -> Array:
    """Convert points of shape (..., 2) to complex numbers x + iy."""
    return points[..., 0] + 1j * points[..., 1]


def to_points(numbers: Array) -> Array:
    """Convert complex numbers to points of shape (..., 2)."""
    return np.stack([numbers.real, numbers.imag], -1)


def get_complex_chords(strokes: Strokes) -> tuple[Array, Array, Array]:
    """Flatten `strokes`, and return each chord's complex start and end and its stroke row."""
    starts, ends, row = strokes.flattened(MAX_CHORD_ANGLE).get_chords()
    return to_complex(starts), to_complex(ends), row


@dataclass(frozen=True)
class Poses:
    """Rigid transforms of a template: optional mirroring, a unit complex `rotation`, then translation to `centre`."""

    centre: Array
    rotation: Array
    is_mirrored: Array

    def __len__(self) -> int:
        return len(self.centre)

    def __getitem__(self, rows: Array | slice) -> "Poses":
        return Poses(self.centre[rows], self.rotation[rows], self.is_mirrored[rows])

    def apply_inverse(self, points: Array) -> Array:
        """Map one point per pose from drawing coordinates to template coordinates."""
        rotated = (points - self.centre) * self.rotation.conj()
        return np.where(self.is_mirrored, rotated.conj(), rotated)


class ShapeTemplate:
    """An occupancy raster and evenly spaced probe points of a shape, relative to its centroid.

    Neither depends on how the shape is divided into strokes.
    """

    def __init__(self, strokes: Strokes, min_tolerance_mm: float = 0) -> None:
        from scipy.ndimage import maximum_filter

        starts, ends, _ = get_complex_chords(strokes)
        lengths = abs(ends - starts)
        self.centre = complex(np.average((starts + ends) / 2, weights=lengths))
        starts, ends = starts - self.centre, ends - self.centre
        self.tolerance = max(_compute_tolerance(strokes), min_tolerance_mm)
        self.radius = float(max(abs(starts).max(), abs(ends).max())) + self.tolerance
        self.length = float(lengths.sum())

        along = (np.arange(PROBE_COUNT) + 0.5) / PROBE_COUNT * self.length
        chord = np.searchsorted(np.cumsum(lengths), along)
        remainder = (np.cumsum(lengths)[chord] - along) / lengths[chord]
        self._probes = ends[chord] + remainder * (starts - ends)[chord]

        self._cell_size = self.tolerance / 2
        self._half_size = int(self.radius / self._cell_size) + 3
        occupancy = np.zeros((2 * self._half_size + 1,) * 2, bool)
        occupancy[self._get_cells(sample_chords(starts, ends, self._cell_size / 2)[0])] = True
        self._occupancy = maximum_filter(occupancy, 5)

    def contains_points(self, points: Array) -> Array:
        """Return a mask of the complex `points` that lie on the shape, within the tolerance."""
        return self._occupancy[self._get_cells(points)]

    def match_strokes(self, strokes: Strokes, poses: Poses) -> tuple[Array, Array]:
        """Compare each stroke with the template at the pose in the same row.

        Returns:
            Whether it lies entirely on the shape, shape (n,), and the probes that it covers, shape (n, PROBE_COUNT).
        """
        starts, ends, row = get_complex_chords(strokes)
        starts, ends = poses[row].apply_inverse(starts), poses[row].apply_inverse(ends)
        points, chord = sample_chords(starts, ends, 8 * self.tolerance)
        is_on_template = np.bincount(row[chord[~self.contains_points(points)]], minlength=len(strokes)) == 0
        coverage = np.zeros((len(strokes), PROBE_COUNT), bool)
        kept = np.flatnonzero(is_on_template[row])
        for batch_start in range(0, len(kept), BATCH_SIZE):
            batch = kept[batch_start : batch_start + BATCH_SIZE]
            step = ends[batch] - starts[batch]
            probes = (self._probes - starts[batch, None]) * np.exp(-1j * np.angle(step))[:, None]
            is_along = (probes.real >= -self.tolerance) & (probes.real <= abs(step)[:, None] + self.tolerance)
            chord, probe = np.nonzero(is_along & (abs(probes.imag) <= self.tolerance))
            coverage[row[batch[chord]], probe] = True
        return is_on_template, coverage

    def _get_cells(self, points: Array) -> tuple[Array, Array]:
        offsets = np.rint(to_points(points) / self._cell_size).clip(-self._half_size, self._half_size)
        cells = offsets.astype(int) + self._half_size
        return cells[..., 0], cells[..., 1]


def sample_chords(starts: Array, ends: Array, spacing: float) -> tuple[Array, Array]:
    """Return points at most `spacing` apart on every chord, endpoints included, and the chord index of each."""
    steps = np.maximum(np.ceil(abs(ends - starts) / spacing), 1).astype(np.int64)
    chord, step_index = compute_ragged_indices(steps + 1)
    return starts[chord] + (ends - starts)[chord] * (step_index / steps[chord]), chord


def generate_poses(strokes: Strokes, example: Strokes, template: ShapeTemplate) -> Iterator[Poses]:
    """Yield the poses that map an anchor stroke of `example` onto a stroke of the same size in `strokes`."""
    if (example.shape == Shape.CIRCLE).all():
        matches = _match_circles(strokes, example, template.tolerance)
    else:
        matches = _match_anchors(strokes, example[example.shape != Shape.CIRCLE], template.tolerance)
    for keypoints, matched in matches:
        for is_mirrored, targets in product((False, True), (matched, matched[:, ::-1])):
            source = (keypoints - template.centre).conj() if is_mirrored else keypoints - template.centre
            rotation = np.exp(1j * (np.angle(targets[:, 1] - targets[:, 0]) - np.angle(source[1] - source[0])))
            yield Poses(targets.mean(1) - rotation * source.mean(), rotation, np.full(len(rotation), is_mirrored))


def propose_scale_factors(strokes: Strokes, example: Strokes) -> list[float]:
    """Return the factors other than 1 at which `strokes` may contain `example`, the most frequent first.

    Mapping the example's longest open stroke onto any stroke of its type gives a similarity transform, which is kept
    if it also maps the example's vertices onto vertices. Circles alone are compared by their radii.
    """
    from scipy.spatial import KDTree

    tolerance = _compute_tolerance(example)
    anchor = int(np.argmax(example.lengths * np.where(example.shape == Shape.CIRCLE, 1e-9, 1)))
    factors = strokes.lengths / example.lengths[anchor]
    is_candidate = (factors * MAX_SCALE_FACTOR >= 1) & (factors <= MAX_SCALE_FACTOR)
    is_candidate &= strokes.shape == example.shape[anchor]
    factors = factors[is_candidate]
    if example.shape[anchor] != Shape.CIRCLE:
        keypoints, matched = _compute_keypoints(example[[anchor]])[0], _compute_keypoints(strokes[is_candidate])
        probes = np.unique(_list_vertices(example))
        probes = (probes[sample_row_indices(len(probes), VERTEX_PROBE_COUNT)] - keypoints[0]) / np.diff(keypoints)
        tree = KDTree(to_points(_list_vertices(strokes)), balanced_tree=False)
        is_confirmed = np.zeros(len(factors), bool)
        for relative, (starts, ends) in product((probes, probes.conj()), (matched.T, matched.T[::-1])):
            rows, miss_counts = np.arange(len(factors)), np.zeros(len(factors), int)
            for probe in relative:
                distances = tree.query(to_points(starts[rows] + probe * (ends - starts)[rows]))[0]
                miss_counts[rows] += distances > tolerance * factors[rows]
                rows = rows[miss_counts[rows] <= MAX_MISSED_VERTEX_FRACTION * len(probes)]
            is_confirmed[rows] = True
        factors = factors[is_confirmed]
    bins = np.rint(np.log(factors) / TOLERANCE_FRACTION)
    _, first_index, counts = np.unique(bins[bins != 0], return_index=True, return_counts=True)
    return factors[bins != 0][first_index[np.argsort(-counts, kind="stable")[:MAX_SCALE_COUNT]]].tolist()


def _compute_tolerance(strokes: Strokes) -> float:
    return TOLERANCE_FRACTION * float(np.hypot(*compute_box_sizes(union_boxes(strokes.bounds))))


def _list_vertices(strokes: Strokes) -> Array:
    """Return the complex ends of all strokes, and the centres of circles in place of theirs."""
    is_circle = strokes.shape == Shape.CIRCLE
    return to_complex(np.r_[strokes.ends[~is_circle].reshape(-1, 2), strokes[is_circle].get_conics()[1]])


def _match_anchors(strokes: Strokes, example: Strokes, tolerance: float) -> Iterator[tuple[Array, Array]]:
    """Yield the keypoints of each anchor, shape (2,), and those of all strokes of the same size, shape (m, 2)."""
    keypoints = _compute_keypoints(example)
    spans = abs(keypoints[:, 1] - keypoints[:, 0])
    lengths = np.sort(strokes.lengths)
    low, high = (np.searchsorted(lengths, example.lengths + offset) for offset in (-tolerance, tolerance))
    # A long anchor determines the rotation precisely, and a rare one yields few poses.
    order = np.argsort((high - low + 1) / np.maximum(spans, tolerance) ** 2)
    _, distinct = np.unique(np.rint(np.c_[example.lengths, spans][order] / tolerance), axis=0, return_index=True)
    for anchor in order[np.sort(distinct)[:ANCHOR_COUNT]]:
        matched = _compute_keypoints(strokes[abs(strokes.lengths - example.lengths[anchor]) <= tolerance])
        yield keypoints[anchor], matched[abs(abs(matched[:, 1] - matched[:, 0]) - spans[anchor]) <= tolerance]


def _compute_keypoints(strokes: Strokes) -> Array:
    """Return two complex points per stroke: its endpoints or, if it is closed, the points at 25% and 75% of it."""
    keypoints = to_complex(strokes.ends)
    closed = np.flatnonzero(abs(keypoints[:, 1] - keypoints[:, 0]) < strokes.lengths / 20)
    if len(closed):
        starts, ends, row = get_complex_chords(strokes[closed])
        lengths = abs(ends - starts)
        cumulative, total = np.cumsum(lengths), np.bincount(row, lengths)
        distances = np.cumsum(total)[:, None] - total[:, None] * [0.75, 0.25]
        chord = np.searchsorted(cumulative, distances)
        keypoints[closed] = ends[chord] + (starts - ends)[chord] * (cumulative[chord] - distances) / lengths[chord]
    return keypoints


def _match_circles(strokes: Strokes, example: Strokes, tolerance: float) -> Iterator[tuple[Array, Array]]:
    """Yield keypoints for an example of only circles: two centres, because a circle has no orientation."""
    from scipy.spatial import KDTree

    circles = strokes[strokes.shape == Shape.CIRCLE]
    example_centres, centres = to_complex(example.get_conics()[1]), to_complex(circles.get_conics()[1])
    largest = int(example.lengths.argmax())
    farthest = int(abs(example_centres - example_centres[largest]).argmax())
    span = abs(example_centres[farthest] - example_centres[largest])
    left, right = (
        centres[abs(circles.lengths - example.lengths[row]) <= np.pi * tolerance] for row in (largest, farthest)
    )
    if span <= tolerance:
        yield example_centres[largest] + np.array([0, 1]), left[:, None] + [0, 1]
        return
    trees = KDTree(to_points(left)), KDTree(to_points(right))
    pairs = trees[0].sparse_distance_matrix(trees[1], span + tolerance, output_type="ndarray")
    pairs = pairs[pairs["v"] >= span - tolerance]
    yield example_centres[[largest, farthest]], np.c_[left[pairs["i"]], right[pairs["j"]]]
