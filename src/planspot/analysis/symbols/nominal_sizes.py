"""The selection of a door's or window's nominal size from what the drawing states and what it shows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from planspot.analysis.symbols.size_notation import INCH_MM, MIN_DOOR_HEIGHT_MM, SizeReading, parse_block_name
from planspot.core import Array, Drawing

MAX_FRAME_WIDTH_MM = {"door": 260, "window": 110}  # by which an opening may exceed its symbol
MAX_TRIM_WIDTH_MM = 350  # by which a symbol without a swing may exceed its opening
MAX_UNDERSIZE_MM = {"door": 110, "window": 200}  # by which a stated width may be less than the drawn one
MAX_OVERSIZE_MM = 60  # by which it may exceed the opening
UNMEASURED_FRAME_MM = 80  # assumed where there is no opening to measure
SWAPPED_PENALTY_MM = 50
WIDTH_TOLERANCE = 0.02
INCH_TOLERANCE_MM = 2
METRIC_MODULE_MM = 50


class DrawnWidth(NamedTuple):
    """The measured widths of one door or window."""

    name: str  # the class
    strokes_mm: int
    opening_mm: int | None  # None without a plausible opening

    @property
    def range_mm(self) -> tuple[int, int]:
        """The smaller and the larger width. Without an opening, the larger includes a frame."""
        other = self.opening_mm or self.strokes_mm + UNMEASURED_FRAME_MM
        return min(self.strokes_mm, other), max(self.strokes_mm, other)

    def compute_error(self, reading: SizeReading) -> float:
        """Return the distance in millimetres from the reading's width to the nearer measurement."""
        error = min(abs(reading.width_mm - width) for width in (self.strokes_mm, self.opening_mm) if width is not None)
        return error + SWAPPED_PENALTY_MM * reading.is_swapped

    def select_reading(self, readings: Iterable[SizeReading], tolerance: float | None = None) -> SizeReading | None:
        """Return the reading that agrees best with the measurements, or None if none agrees.

        Args:
            readings: The interpretations of a stated size.
            tolerance: The fraction by which a width may lie outside `range_mm`. By default, a size with a height may
                differ by a frame or trim, and a bare number, which may not be a size at all, by WIDTH_TOLERANCE.
        """
        low, high = self.range_mm

        def is_acceptable(reading: SizeReading) -> bool:
            if self.name == "door" and (reading.height_mm or MIN_DOOR_HEIGHT_MM) < MIN_DOOR_HEIGHT_MM:
                return False
            if tolerance is None and reading.height_mm:
                undersize = max(MAX_UNDERSIZE_MM[self.name], 0.08 * low)
                return max(low - undersize, 0.75 * low) <= reading.width_mm <= high + MAX_OVERSIZE_MM
            fraction = tolerance or WIDTH_TOLERANCE
            return low * (1 - fraction) <= reading.width_mm <= high * (1 + fraction)

        return min(filter(is_acceptable, readings), key=self.compute_error, default=None)

    def is_leaf_nominal(self) -> bool:
        """Return whether the door is sized in the imperial way: by a leaf of even inches, whatever its opening."""
        is_imperial = _is_multiple(self.strokes_mm, 2 * INCH_MM, INCH_TOLERANCE_MM)
        is_metric = self.opening_mm is not None and _is_multiple(self.opening_mm, METRIC_MODULE_MM, 1)
        is_same = self.opening_mm is not None and abs(self.opening_mm - self.strokes_mm) <= INCH_TOLERANCE_MM
        return self.name == "door" and is_imperial and not is_metric and not is_same


def combine_widths(
    names: list[str], stroke_widths: list[int], opening_widths: list[int | None], has_swing: Array, shapes: Array
) -> list[DrawnWidth]:
    """Return the measurements of doors and windows, with one opening width for all congruent symbols.

    An opening that cannot belong to its symbol is ignored. Of the rest, the most frequent stands for the shape, so that
    a copy beside a missing jamb, or in a view without reconstructed walls, has the same size as the others.

    Args:
        names: The class of each symbol.
        stroke_widths: The width of each symbol's strokes.
        opening_widths: The gap in the wall at each symbol, if there is one.
        has_swing: Whether each stroke width is that of a swing.
        shapes: An index that congruent symbols share.
    """
    votes: dict[int, Counter[int]] = {}
    for name, width, opening, is_swing, shape in zip(
        names, stroke_widths, opening_widths, has_swing, shapes, strict=True
    ):
        min_width = (1 - WIDTH_TOLERANCE) * width if is_swing else max(width - MAX_TRIM_WIDTH_MM, 0.7 * width)
        if opening is not None and min_width <= opening <= width + MAX_FRAME_WIDTH_MM[name]:
            votes.setdefault(shape, Counter())[opening] += 1
    # Ties select the narrowest opening, since a missed jamb widens one.
    modes = {shape: min(counts, key=lambda width: (-counts[width], width)) for shape, counts in votes.items()}
    return [
        DrawnWidth(name, width, modes.get(shape))
        for name, width, shape in zip(names, stroke_widths, shapes, strict=True)
    ]


def list_block_readings(drawing: Drawing, rows: Array) -> Iterator[tuple[SizeReading, ...]]:
    """Yield the sizes in the names of the blocks that contain the strokes `rows`, the largest part of them first."""
    references, stroke_counts = np.unique(drawing.reference[rows], return_counts=True)
    totals = Counter[int]()
    for reference, stroke_count in zip(references.tolist(), stroke_counts.tolist(), strict=True):
        while reference >= 0:
            totals[reference] += stroke_count
            reference = drawing.references.parent.item(reference)
    for reference, stroke_count in sorted(totals.items(), key=lambda item: (-item[1], -item[0])):
        if stroke_count >= len(rows) / 4:
            yield parse_block_name(drawing.blocks[drawing.references.block[reference]])


def _is_multiple(value: float, module: float, tolerance: float) -> bool:
    return abs(value - module * round(value / module)) <= tolerance
