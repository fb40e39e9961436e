"""Test a scale by its line lengths: at the true scale, many are multiples of 50 mm or of an inch."""

from collections.abc import Sequence

import numpy as np

from planspot.core import Array, Shape, Strokes
from planspot.core.arrays import sample_row_indices

MODULES_MM = (50, 100, 25.4)
FINE_MODULES_MM = (5, 25.4 / 8)
LENGTH_RANGE_MM = (190, 5000)
MAX_DISTINCT_LENGTHS = 120
TOLERANCE_MM, FINE_TOLERANCE_MM = 0.6, 0.03
PLOT_TOLERANCE_MM = 4  # For plotters that round coordinates to a grid.
SEARCH_FACTORS = np.exp(np.arange(-1200, 1201) * 1e-4)
MIN_Z_SCORE = 9  # A search over random lengths reaches about 5.


def compute_quantization_score(strokes: Strokes, mm_per_unit: float) -> float:
    """Return the z-score of the number of round line lengths in a plot read at `mm_per_unit`."""
    z_scores = [0.0]
    for tolerance in (TOLERANCE_MM, PLOT_TOLERANCE_MM):
        lengths, weight = _find_frequent_lengths(strokes, mm_per_unit, tolerance / 2)
        for module in MODULES_MM if len(lengths) else ():
            # A plotter's grid may divide the module; offsets of 1/4 and 1/3 of it then score as highly.
            shifted = lengths * mm_per_unit + module * np.array([[0], [1 / 4], [1 / 3]])
            at_multiples, *between = _score_multiples(shifted, weight, module, tolerance)[1].tolist()
            z_scores.append(at_multiples - max(0, *between))
    return max(z_scores)


def find_quantized_scale(strokes: Strokes, estimate: float, units: Sequence[float]) -> float | None:
    """Detect a model that was resized after it was drawn.

    Returns:
        The mm_per_unit within 12% of `estimate` that gives round lengths; None if there is none, or if one of the
        values in `units` gives round lengths too.
    """
    lengths, weight = _find_frequent_lengths(strokes, estimate, TOLERANCE_MM / 3)
    if not len(lengths):
        return None
    values = estimate * SEARCH_FACTORS
    excess, z_scores = np.array(
        [_score_multiples(values[:, None] * lengths, weight, module, TOLERANCE_MM) for module in MODULES_MM]
    ).max(0)
    in_units = np.array(units)[:, None] * lengths
    standard_excess = max(
        _score_multiples(in_units, weight, module, FINE_TOLERANCE_MM)[0].max(initial=0) for module in FINE_MODULES_MM
    )
    if z_scores.max() < MIN_Z_SCORE or standard_excess > excess.max() / 2:
        return None
    return float(f"{values[np.argmax(z_scores)]:.4g}")


def _find_frequent_lengths(strokes: Strokes, mm_per_unit: float, bin_size_mm: float) -> tuple[Array, Array]:
    """Return the most frequent line lengths, and weights that saturate at nine occurrences."""
    lengths = strokes.lengths[strokes.shape == Shape.LINE]
    lengths = lengths[(lengths * mm_per_unit > LENGTH_RANGE_MM[0]) & (lengths * mm_per_unit < LENGTH_RANGE_MM[1])]
    lengths = np.sort(lengths[sample_row_indices(len(lengths), 50_000)])
    _, start_index, counts = np.unique(
        np.round(lengths * mm_per_unit / bin_size_mm), return_index=True, return_counts=True
    )
    frequent = np.argsort(-counts, kind="stable")[:MAX_DISTINCT_LENGTHS]
    return lengths[(start_index + counts // 2)[frequent]], np.minimum(np.sqrt(counts[frequent]), 3)


def _score_multiples(lengths_mm: Array, weight: Array, module: float, tolerance: float) -> tuple[Array, Array]:
    """Return, per row of `lengths_mm`, the excess fraction of multiples of `module`, and its z-score."""
    base_rate = 2 * tolerance / module
    surplus = ((abs(lengths_mm - module * np.round(lengths_mm / module)) < tolerance) - base_rate) @ weight
    return surplus / weight.sum(), surplus / np.sqrt((weight**2).sum() * base_rate * (1 - base_rate))
