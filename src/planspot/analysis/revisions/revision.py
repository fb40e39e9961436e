"""`Revision`: one side of a comparison, in the new revision's coordinates, with the strokes that the other lacks."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from planspot.analysis.revisions.alignment import Alignment
from planspot.analysis.revisions.coverage import measure_coverage
from planspot.analysis.revisions.records import Occurrence
from planspot.analysis.symbols.records import Symbol
from planspot.analysis.takeoff import Takeoff
from planspot.core import UNKNOWN, Array, Drawing, Origin, Status, Strokes
from planspot.core.arrays import compute_group_bounds, compute_group_mode, factorize
from planspot.core.geometry.boxes import BoxIndex, compute_box_sizes, contains, pad_boxes, union_boxes
from planspot.core.overrides import MARKER_PREFIX

MIN_TOLERANCE_MM = 4.0
PLOT_TOLERANCE_MM = 0.1  # on paper; plotters round to a grid, and flatten arcs
MIN_COVERAGE = 0.9  # of a stroke that counts as unchanged
MIN_DASHED_COVERAGE = 0.3
MAX_HATCH_SIZE_MM = 1200  # A larger hatch may be a floor finish, on which new symbols and partitions stand.


@dataclass(frozen=True, eq=False)
class Revision:
    """One side of a comparison.

    Attributes:
        takeoff: Its measurements, in its own coordinates.
        drawing: Its drawing, with the strokes in the new revision's coordinates.
        is_compared: False for lettering and for demolished strokes, shape (n,).
        residual: The length of each stroke that the other revision lacks, shape (n,).
        matrices: From its own coordinates to the new revision's, per view and last for no view.
    """

    takeoff: Takeoff
    drawing: Drawing
    is_compared: Array
    residual: Array
    matrices: Array

    @cached_property
    def index(self) -> BoxIndex:
        return BoxIndex(self.drawing.strokes.bounds)

    @cached_property
    def symbols(self) -> list[Symbol]:
        return [symbol for symbol in self.takeoff.symbols if self.is_compared[symbol.rows].any()]

    @cached_property
    def symbol_index(self) -> Array:
        """The index into `symbols` of each stroke, or UNKNOWN."""
        indices = np.full(len(self.drawing), UNKNOWN)
        for index, symbol in enumerate(self.symbols):
            indices[symbol.rows] = index
        return indices

    @property
    def is_plot(self) -> bool:
        return self.drawing.scale.hints.on_paper

    def get_class_mask(self, *names: str) -> Array:
        spotting = self.takeoff.spotting
        return np.isin(spotting.label, [label for label, name in enumerate(spotting.taxonomy.names) if name in names])

    def compute_box(self, rows: Array) -> Array:
        return union_boxes(self.drawing.strokes.bounds[rows])

    def compute_length(self, rows: Array) -> float:
        return float(self.drawing.strokes.lengths[rows].sum())

    def find_rows_near(self, box: Array, margin_mm: float) -> Array:
        rows = np.sort(self.index.query_intersecting(pad_boxes(box, margin_mm)))
        return rows[self.is_compared[rows]]

    def find_main_symbol(self, rows: Array) -> Symbol | None:
        """Return the symbol that has more than half of the length of `rows`, and the reverse."""
        lengths = self.drawing.strokes.lengths[rows]
        index = compute_group_mode(self.symbol_index[rows], np.zeros(len(rows), int), lengths)[0]
        if index == UNKNOWN:
            return None
        symbol = self.symbols[index]
        shared = lengths[self.symbol_index[rows] == index].sum()
        return symbol if 2 * shared > max(lengths.sum(), self.compute_length(symbol.rows)) else None

    def make_occurrence(self, rows: Array, symbol: Symbol, *, is_labelled: bool) -> Occurrence:
        spotting = self.takeoff.spotting
        box = tuple(union_boxes(spotting.drawing.strokes.bounds[rows]).tolist())
        view = int(compute_group_mode(spotting.view[rows], np.zeros(len(rows), int))[0])
        return Occurrence(symbol, is_labelled and symbol.id != UNKNOWN, rows, box, None if view == UNKNOWN else view)

    def is_counted(self, view: int | None) -> bool:
        return view is None or self.takeoff.spotting.views[view].counted


def compute_tolerance(*drawings: Drawing) -> float:
    """Return the distance in millimetres below which two strokes coincide."""
    ratios = [
        (page_scale or drawing.scale).mm_per_unit / paper_mm_per_unit
        for drawing in drawings
        if (paper_mm_per_unit := drawing.scale.hints.paper_mm_per_unit)
        for page_scale in (None, *(page.scale for page in drawing.placements))
    ]
    return max([MIN_TOLERANCE_MM, *(PLOT_TOLERANCE_MM * ratio for ratio in ratios)])


def overlay_revisions(
    old: Takeoff, new: Takeoff, alignment: Alignment, tolerance_mm: float
) -> tuple[Revision, Revision]:
    """Return both revisions in the coordinates of `new`, each with its residual."""
    old_drawing, new_drawing = old.spotting.drawing, new.spotting.drawing
    old_drawing = replace(old_drawing, strokes=alignment.map_strokes(old_drawing.strokes, old.spotting.view))
    identities = np.tile(np.eye(3), (len(new.spotting.views) + 1, 1, 1))
    return (
        Revision(old, old_drawing, *_compute_residual(old_drawing, new_drawing, tolerance_mm), alignment.matrices),
        Revision(new, new_drawing, *_compute_residual(new_drawing, old_drawing, tolerance_mm), identities),
    )


def _compute_residual(drawing: Drawing, other: Drawing, tolerance_mm: float) -> tuple[Array, Array]:
    """Return which strokes of `drawing` are compared, and the length of each that `other` lacks."""
    is_compared = (drawing.status != Status.DEMOLISH) & (drawing.origin != Origin.GLYPH)
    is_compared &= ~np.strings.startswith(drawing.ids, MARKER_PREFIX)  # A symbol placed in review is not in the file.
    # A plot without layers cannot tell which of its strokes are demolished.
    is_present = (other.status != Status.DEMOLISH) | (len(drawing.layers) == 1)
    coverage = np.ones(len(drawing))
    coverage[is_compared] = measure_coverage(drawing.strokes[is_compared], other.strokes[is_present], tolerance_mm)
    if drawing.scale.hints.on_paper and (other.origin == Origin.HATCH).any():
        rows = np.flatnonzero(coverage < MIN_COVERAGE)
        coverage[rows[_find_hatch_lines(drawing.strokes[rows], other, tolerance_mm)]] = 1
    # A plot may draw a dashed line as separate dashes.
    is_dashed = np.array([name.casefold() != "continuous" for name in drawing.linetypes])[drawing.linetype]
    min_coverage = np.where(is_dashed & other.scale.hints.on_paper, MIN_DASHED_COVERAGE, MIN_COVERAGE)
    return is_compared, np.where(coverage >= min_coverage, 0, (1 - coverage) * drawing.strokes.lengths)


def _find_hatch_lines(plotted: Strokes, drawing: Drawing, tolerance_mm: float) -> Array:
    """Return a mask of the `plotted` strokes that fill a hatch, of which `drawing` has only the outline."""
    rows = np.flatnonzero(drawing.origin == Origin.HATCH)
    ends = plotted.ends.reshape(-1, 2)
    is_on_outline = (
        measure_coverage(Strokes.lines(ends, ends), drawing.strokes[rows], tolerance_mm).reshape(-1, 2).all(1)
    )
    is_pattern = is_on_outline & (plotted.lengths < MAX_HATCH_SIZE_MM)
    hatch = factorize(np.array([stroke_id.partition(":")[0] for stroke_id in drawing.ids[rows].tolist()]))
    boxes = pad_boxes(compute_group_bounds(drawing.strokes.bounds[rows], hatch, hatch.max() + 1), tolerance_mm)
    boxes = boxes[compute_box_sizes(boxes).max(1) < MAX_HATCH_SIZE_MM]
    stroke, box = BoxIndex(boxes).query_intersecting(plotted.bounds)
    is_pattern[stroke[contains(boxes[box], plotted.bounds[stroke])]] = True
    return np.asarray(is_pattern)
