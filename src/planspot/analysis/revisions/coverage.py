"""How much of each stroke lies on the strokes of another set, however either set is divided into strokes."""

import numpy as np
import shapely

from planspot.core import Array, Strokes
from planspot.core.arrays import compute_ragged_indices
from planspot.core.geometry.boxes import compute_box_centres

SAMPLE_SPACING_MM = 60
MIN_SAMPLE_COUNT, MAX_SAMPLE_COUNT = 3, 200  # per stroke
MAX_DIRECTION_SINE = 0.4  # An arc may be plotted as a few chords.
MIN_DIRECTED_LENGTH = 4  # in tolerances; a shorter chord has no reliable direction
BATCH_SIZE = 50_000  # samples


def measure_coverage(strokes: Strokes, others: Strokes, tolerance_mm: float) -> Array:
    """Return the fraction of each of `strokes` within `tolerance_mm` of a parallel one of `others`, shape (n,)."""
    from scipy.spatial import KDTree

    if not len(strokes) or not len(others):
        return np.zeros(len(strokes))
    # Most strokes of a revision have an exact counterpart, so few need to be sampled.
    tree = KDTree(np.r_[_compute_signatures(others), _compute_signatures(others, -1)], balanced_tree=False)
    distances = tree.query(_compute_signatures(strokes), p=np.inf, distance_upper_bound=tolerance_mm / 2)[0]
    coverage = np.isfinite(distances).astype(float)
    if (rows := np.flatnonzero(coverage == 0)).size:
        coverage[rows] = _sample_coverage(strokes[rows], others, tolerance_mm)
    return coverage


def _compute_signatures(strokes: Strokes, direction: int = 1) -> Array:
    return np.c_[strokes.ends[:, ::direction].reshape(-1, 4), compute_box_centres(strokes.bounds), strokes.lengths]


def _sample_coverage(strokes: Strokes, others: Strokes, tolerance_mm: float) -> Array:
    other_starts, other_ends, _ = others.flattened(tolerance=tolerance_mm / 4).get_chords()
    tree = shapely.STRtree(shapely.linestrings(np.stack([other_starts, other_ends], 1)))
    starts, ends, chord_rows = strokes.flattened(tolerance=tolerance_mm / 4).get_chords()
    chord_lengths = np.hypot(*(ends - starts).T) + 1e-3  # A dot is sampled too.
    lengths, cumulative = np.bincount(chord_rows, chord_lengths), np.cumsum(chord_lengths)
    counts = np.clip(lengths // SAMPLE_SPACING_MM, MIN_SAMPLE_COUNT, MAX_SAMPLE_COUNT).astype(int)
    rows, sample_index = compute_ragged_indices(counts)
    distances = np.cumsum(lengths)[rows] - lengths[rows] * (sample_index + 0.5) / counts[rows]
    chords = np.searchsorted(cumulative, distances).clip(max=len(starts) - 1)
    runs = (ends - starts)[chords]
    points = ends[chords] - runs * ((cumulative[chords] - distances) / chord_lengths[chords])[:, None]
    is_covered = np.zeros(len(points), bool)
    for start in range(0, len(points), BATCH_SIZE):
        sample, other = tree.query(shapely.points(points[start : start + BATCH_SIZE]), "dwithin", tolerance_mm)
        run, other_run = runs[start + sample] @ [1, 1j], (other_ends[other] - other_starts[other]) @ [1, 1j]
        is_parallel = abs((run * other_run.conj()).imag) <= MAX_DIRECTION_SINE * abs(run * other_run)
        is_short = np.minimum(abs(run), abs(other_run)) < MIN_DIRECTED_LENGTH * tolerance_mm
        is_covered[start + sample[is_parallel | is_short]] = True
    return np.bincount(rows, is_covered) / counts
