"""`FreeSpace`: the part of a plan that is not inside a wall.

Taking the complement makes the drafting style irrelevant: double lines, layers, hatches and fills all leave cells too
narrow to be rooms, and a morphological opening removes those together with the leaks through small gaps.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import shapely

from planspot.analysis.walls.edges import Edges, make_points, make_rectangles, to_coordinates
from planspot.core import Array
from planspot.core.arrays import split_rows_by_group
from planspot.core.geometry.boxes import pad_boxes, union_boxes

STROKE_RADIUS_MM = 4.0  # Solids are inflated by this, so that a single line has an area.
OPENING_RADIUS_MM = 213.0  # Free space narrower than twice this is solid. No common wall thickness is at the limit.
FRAME_MARGIN_MM = 20_000.0  # exceeds every ray that is cast through free space
MIN_LONG_CHORD_MM = 730.0
SIMPLIFY_TOLERANCE_MM = 2.6  # exceeds the bump that an inflated hatch line leaves on a face
EROSION_MITRE_LIMIT, DILATION_MITRE_LIMIT = 1.5, 4.0  # Right angles are exact; rooms keep corners down to 30°.


@dataclass(frozen=True, eq=False)
class FreeSpace:
    """Disjoint polygons. The first one is the outside, which extends to a frame around the plan."""

    cells: Array

    @classmethod
    def from_chords(cls, chords: Edges, polygons: Array) -> Self:
        """Return the space around at least one of `chords`, and around `polygons`.

        Long chords are subtracted first. Most short ones, such as hatching, then lie in a solid and are skipped.
        """
        bounds = union_boxes(to_coordinates(np.r_[chords.start, chords.end]))
        space = cls(np.array([shapely.box(*pad_boxes(bounds, FRAME_MARGIN_MM))]))
        is_long = chords.length > MIN_LONG_CHORD_MM
        for batch in (chords[is_long], chords[~is_long]):
            batch = batch[np.unique(batch.tree.query(space.cells, "intersects")[1])]
            solids = make_rectangles(batch.start, batch.end, 2 * STROKE_RADIUS_MM, STROKE_RADIUS_MM)
            space, polygons = space.subtract(np.r_[solids, polygons]), polygons[:0]
        return space

    def subtract(self, solids: Array) -> Self:
        """Return the space without `solids`, and without the slivers that their removal leaves."""
        cell_index, solid_index = shapely.STRtree(solids).query(self.cells, "intersects")
        if not len(cell_index):
            return self
        changed = np.unique(cell_index)
        unions = [shapely.union_all(solids[solid_index[rows]]) for rows in split_rows_by_group(cell_index)]
        remainders = get_polygons(shapely.difference(self.cells[changed], unions))
        cells = np.r_[np.delete(self.cells, changed), _open_cells(remainders)]
        return type(self)(cells[np.argsort(shapely.bounds(cells)[:, 0], kind="stable")])

    def select(self, is_selected: Array) -> Self:
        """Return the outside and the selected cells. The others become solid."""
        return type(self)(self.cells[is_selected | (np.arange(len(self.cells)) == 0)])

    def merge(self, group_ids: Array) -> Self:
        """Return the space with the cells of each group joined across the single lines between them."""
        cells = []
        for rows in split_rows_by_group(group_ids):
            if len(rows) == 1:
                cells.append(self.cells[rows[0]])
                continue
            joined = shapely.union_all(shapely.buffer(self.cells[rows], 2 * STROKE_RADIUS_MM, join_style="mitre"))
            cells += list(get_polygons(np.array([joined.buffer(-2 * STROKE_RADIUS_MM, join_style="mitre")])))
        return type(self)(np.array(cells))

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.cells)

    @cached_property
    def outline(self) -> tuple[Edges, Array]:
        """The faces of the solids, which lie on their right, and the index of each face's successor."""
        return Edges.from_polygons(self.cells)

    @property
    def faces(self) -> Edges:
        return self.outline[0]

    def locate_points(self, points: Array) -> Array:
        """Return the index of the cell that contains each complex point, or -1 for a point in a solid."""
        cell_index, point_index = shapely.STRtree(make_points(points.ravel())).query(self.cells, "contains")
        result = np.full(points.size, -1)
        result[point_index] = cell_index
        return result.reshape(points.shape)

    def count_points(self, points: Array) -> Array:
        """Return the number of the complex `points` in each cell."""
        return np.bincount(self.locate_points(points) + 1, minlength=len(self.cells) + 1)[1:]

    def contains_points(self, points: Array) -> Array:
        """Return whether each cell contains at least one of the complex `points`."""
        return self.count_points(points) > 0


def get_polygons(geometries: Array) -> Array:
    """Return the non-empty polygons among the parts of `geometries`."""
    parts = shapely.get_parts(geometries)
    return parts[(shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)]


def _repair_polygons(polygons: Array) -> Array:
    """Return `polygons` with the few that simplification or buffering left self-intersecting made valid."""
    polygons, is_invalid = polygons.copy(), ~shapely.is_valid(polygons)
    polygons[is_invalid] = shapely.make_valid(polygons[is_invalid], method="structure", keep_collapsed=False)
    return polygons


def _open_cells(cells: Array) -> Array:
    """Return the morphological opening of `cells` as disjoint polygons."""
    cells = cells[shapely.area(cells) > (2 * OPENING_RADIUS_MM) ** 2]
    cells = _repair_polygons(shapely.simplify(cells, SIMPLIFY_TOLERANCE_MM, preserve_topology=False))
    eroded = shapely.buffer(cells, -OPENING_RADIUS_MM, join_style="mitre", mitre_limit=EROSION_MITRE_LIMIT)
    cores, cell_index = shapely.get_parts(eroded, return_index=True)
    opened = shapely.buffer(cores, OPENING_RADIUS_MM, join_style="mitre", mitre_limit=DILATION_MITRE_LIMIT)
    # A mitre can protrude into a wall, or through a gap into the next part of the same cell.
    opened = shapely.intersection(_repair_polygons(opened), cells[cell_index])
    for left, right in shapely.STRtree(opened).query(opened, "intersects").T.tolist():
        if left < right and cell_index[left] == cell_index[right]:
            overlap = opened[left].intersection(opened[right]).buffer(STROKE_RADIUS_MM, join_style="mitre")
            opened[[left, right]] = shapely.difference(opened[[left, right]], overlap)
    parts = shapely.simplify(get_polygons(opened), SIMPLIFY_TOLERANCE_MM, preserve_topology=False)
    parts = get_polygons(_repair_polygons(parts))
    return parts[shapely.area(parts) > (2 * OPENING_RADIUS_MM) ** 2]
