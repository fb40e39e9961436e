"""A sparse occupancy grid, for finding connected components of nearby strokes."""

import numpy as np

from planspot.analysis.matching.template import sample_chords, to_complex, to_points
from planspot.core import Array, Drawing
from planspot.core.arrays import label_components
from planspot.core.geometry.boxes import compute_box_centres, compute_box_sizes

CELL_MM = 400  # Strokes this close are always connected; strokes three times as far apart never are.
CELLS_PER_STROKE = 4
BASE_CELL_BUDGET = 500_000  # The cell size increases to keep the cell count within the budget.
MAX_OUTLIER_MM = 100_000  # A longer outlier occupies only the cell at its centre.
GRID_SIZE = 2**22  # cells per axis; points beyond the grid are clamped to its border


class OccupancyGrid:
    """The square cells that strokes pass through: stroke `row[i]` occupies the cell `cell[i]`."""

    def __init__(self, drawing: Drawing) -> None:
        bounds = drawing.strokes.bounds
        extents = compute_box_sizes(bounds).max(1)
        budget = CELLS_PER_STROKE * len(bounds) + BASE_CELL_BUDGET
        is_ignored = drawing.outlier_mask & (extents > MAX_OUTLIER_MM)
        lengths = np.where(is_ignored, 0, drawing.strokes.lengths)
        self.cell_mm = max(CELL_MM, float(lengths.sum()) / budget)
        centre_cell = np.rint(compute_box_centres(np.array(drawing.extent_mm)) / self.cell_mm)
        self._origin = (centre_cell - GRID_SIZE / 2) * self.cell_mm

        is_long = (extents > self.cell_mm / 2) & ~is_ignored
        long, short = np.flatnonzero(is_long), np.flatnonzero(~is_long)
        starts, ends, row = drawing.strokes[long].flattened(np.pi / 4, self.cell_mm / 2).get_chords()
        points, chord = sample_chords(to_complex(starts), to_complex(ends), self.cell_mm)
        self.row = np.r_[short, long[row[chord]]]
        self.cell = self.get_cells_at(np.r_[compute_box_centres(bounds[short]), to_points(points)])
        self._stroke_count = len(bounds)

    def get_cells_at(self, points: Array) -> Array:
        """Return the cell id of each point of shape (..., 2)."""
        indices = np.clip((points - self._origin) / self.cell_mm, 1, GRID_SIZE - 2).astype(np.int64)
        return indices[..., 0] * GRID_SIZE + indices[..., 1]

    def get_stroke_cells(self, mask: Array) -> Array:
        """Return the sorted ids of the cells that the strokes in `mask` pass through."""
        return np.sort(self.cell[mask[self.row]])

    def find_components(self, zone: Array) -> Array:
        """Return the component of each stroke. Adjacent cells are connected if their strokes have the same `zone`."""
        cells, cell = np.unique(zone[self.row].astype(np.int64) * GRID_SIZE**2 + self.cell, return_inverse=True)
        left, right = [], []
        for step in (1, GRID_SIZE - 1, GRID_SIZE, GRID_SIZE + 1):
            joined = np.flatnonzero(is_in_sorted(cells + step, cells))
            left.append(joined)
            right.append(np.searchsorted(cells, cells[joined] + step))
        component = np.empty(self._stroke_count, np.int64)
        component[self.row] = label_components(np.concatenate(left), np.concatenate(right), len(cells))[cell]
        return component


def is_in_sorted(cells: Array, sorted_cells: Array) -> Array:
    """Return whether each of `cells` occurs in `sorted_cells`."""
    if not len(sorted_cells):
        return np.zeros(cells.shape, bool)
    return sorted_cells[np.minimum(np.searchsorted(sorted_cells, cells), len(sorted_cells) - 1)] == cells
