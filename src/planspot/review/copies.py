"""The copies that the Identical command selects."""

from dataclasses import dataclass

import numpy as np

from planspot.analysis import find_copies
from planspot.core import UNKNOWN, Array, PlanspotError, Spotting
from planspot.core.arrays import split_rows_by_group
from planspot.corrections import Corrector

MAX_EXAMPLE_STROKES = 5000
MIN_WHOLE_FRACTION = 0.9  # of a symbol's stroke length, in a copy that counts as containing it


def find_identical(corrector: Corrector[Spotting], example: Array) -> tuple[list[Array], list[Array]]:
    """Return the rows of the copies of the strokes `example`.

    A copy of whole symbols consists of whole symbols, without the strokes of neighbours that lie along its edges. A
    copy is part of a symbol only if the example is part of a symbol of that class, as when splitting symbols.

    Returns:
        The copies that are labelled like the example, which is the first, and those that are labelled differently.

    Raises:
        PlanspotError: `example` has more than MAX_EXAMPLE_STROKES strokes, or no length.
    """
    drawing = corrector.base.drawing
    if len(example) > MAX_EXAMPLE_STROKES:
        raise PlanspotError(f"{len(example):,} strokes exceed the search limit of {MAX_EXAMPLE_STROKES:,}")
    if not drawing.strokes.lengths[example].any():
        raise PlanspotError("the selected strokes have no length, so they cannot be matched")
    copy_ids = find_copies(drawing, example)[0]
    matches = np.flatnonzero(copy_ids > 0)
    classifier = _CopyClassifier(corrector, example)
    alike = [example]
    different: list[Array] = []
    is_taken = np.isin(np.arange(len(drawing)), example)
    for members in split_rows_by_group(copy_ids[matches]):
        rows, is_alike = classifier.classify_copy(matches[members])
        if len(rows) and not is_taken[rows].any():
            is_taken[rows] = True
            (alike if is_alike else different).append(rows)
    return alike, different


@dataclass(frozen=True, eq=False)
class _Composition:
    """How a set of strokes relates to the symbols."""

    symbol_rows: Array  # all strokes of the symbols that it contains
    symbol_count: int
    loose_rows: Array  # its strokes that are in no symbol
    cut_length: float  # of the strokes outside it, of the symbols that it contains only in part


class _CopyClassifier:
    def __init__(self, corrector: Corrector[Spotting], example: Array) -> None:
        self.label = corrector.label
        self.instance = corrector.instance
        self.lengths = corrector.base.drawing.strokes.lengths
        self.rows_by_symbol = {int(self.instance[rows[0]]): rows for rows in split_rows_by_group(self.instance)}
        self.example_rows = example
        self.example = self._compute_composition(example, min_fraction=1)

    def classify_copy(self, rows: Array) -> tuple[Array, bool]:
        """Return the rows to select for the copy `rows`, which may be none, and whether it is like the example."""
        example, copy = self.example, self._compute_composition(rows, MIN_WHOLE_FRACTION)
        min_length = MIN_WHOLE_FRACTION * min(self.lengths[self.example_rows].sum(), self.lengths[rows].sum())
        if example.cut_length:
            cut_length = self._compute_composition(rows, min_fraction=1).cut_length
            if cut_length and self._has_example_class(rows):
                return rows, bool(np.isclose(cut_length, example.cut_length, 1 - MIN_WHOLE_FRACTION))
        whole_rows = np.union1d(copy.symbol_rows, copy.loose_rows)
        for selected in (whole_rows,) if len(example.loose_rows) else (copy.symbol_rows, whole_rows):
            if self.lengths[selected].sum() >= min_length:
                is_alike = not example.cut_length and copy.symbol_count == example.symbol_count
                is_alike &= bool(len(example.loose_rows)) or selected is copy.symbol_rows
                return selected, is_alike and self._has_example_class(selected)
        return rows[:0], False

    def _compute_composition(self, rows: Array, min_fraction: float) -> _Composition:
        symbols = [self.rows_by_symbol[i] for i in np.unique(self.instance[rows]).tolist() if i != UNKNOWN]
        outside = [self.lengths[np.setdiff1d(symbol, rows, assume_unique=True)].sum() for symbol in symbols]
        pairs = list(zip(symbols, outside, strict=True))
        whole = [symbol for symbol, length in pairs if length <= (1 - min_fraction) * self.lengths[symbol].sum()]
        symbol_rows = np.sort(np.concatenate([rows[:0], *whole]))
        return _Composition(symbol_rows, len(whole), rows[self.instance[rows] == UNKNOWN], float(sum(outside)))

    def _has_example_class(self, rows: Array) -> bool:
        left, right = (np.bincount(self.label[r] + 1, self.lengths[r]).argmax() for r in (rows, self.example_rows))
        return bool(left == right)
