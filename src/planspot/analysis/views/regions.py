"""Segmentation of a sheet into regions, each of which may be a view of the building."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from planspot.analysis.views.classifier import ViewClassifier
from planspot.analysis.views.features import compute_features
from planspot.analysis.views.frames import MIN_SIDE_MM, SNAP_MM
from planspot.analysis.views.layout import SheetLayout
from planspot.core import Array
from planspot.core.arrays import split_rows_by_group
from planspot.core.geometry.boxes import compute_box_areas, compute_box_sizes, intersect_boxes, pad_boxes, union_boxes

MIN_SIZE_MM = 2_500
MIN_DEPTH_MM = 1_500
MIN_STROKES = 12
MIN_OVERLAP = 0.6  # fraction of a nested component's box that lies in the outer box
MIN_GAP_MM = 600  # between two parts of a region
MIN_BRIDGE_MM = 3_000
MAX_CUT_DEPTH = 6
MAX_GAPS_TRIED = 8


@dataclass(frozen=True, eq=False)
class Region:
    """A set of strokes of a sheet."""

    sheet: SheetLayout
    rows: Array

    @staticmethod
    def merge(regions: list["Region"]) -> "Region":
        """Return the union of one or more disjoint `regions`."""
        if len(regions) == 1:
            return regions[0]
        return Region(regions[0].sheet, np.concatenate([region.rows for region in regions]))

    @cached_property
    def box(self) -> Array:
        return union_boxes(self.sheet.bounds[self.rows])

    @cached_property
    def content_box(self) -> Array:
        """The box without grid lines, dimensions and other notation."""
        rows = self.rows[~self.sheet.is_notation[self.rows]]
        return union_boxes(self.sheet.bounds[rows]) if len(rows) else self.box

    @cached_property
    def probabilities(self) -> dict[str, float]:
        """The probability of each kind of view, from the content alone."""
        texts = self.sheet.spotting.drawing.texts[self.sheet.find_captions_in(self.box)]
        return ViewClassifier.default().predict_probabilities(compute_features(self.sheet.spotting, self.rows, texts))

    def count_strokes(self, mask: Array) -> int:
        """Count the region's strokes in `mask`, which has one value per stroke of the sheet."""
        return int(mask[self.rows].sum())

    def measure_length(self, mask: Array) -> float:
        """Return the total length of the region's strokes in `mask`."""
        return float(self.sheet.spotting.drawing.strokes.lengths[self.rows] @ mask[self.rows])


def find_regions(sheet: SheetLayout, is_unassigned: Array) -> list[Region]:
    """Group each large component in the mask `is_unassigned` with the components that lie mostly within its box."""
    boxes = pad_boxes(sheet.box, SNAP_MM)
    is_large = is_unassigned & (compute_box_sizes(boxes).max(1) >= MIN_SIZE_MM)
    large = np.flatnonzero(is_large)
    outer, inner = sheet.component_index.query_intersecting(boxes[large])
    outer = large[outer]
    areas = compute_box_areas(boxes)
    overlaps = compute_box_areas(intersect_boxes(boxes[outer], boxes[inner]))
    is_nested = is_unassigned[inner] & (overlaps >= MIN_OVERLAP * areas[inner]) & (areas[inner] < areas[outer])
    outer, inner = outer[is_nested], inner[is_nested]

    # A component with fewer walls than one nested in it is a border or site boundary, and may contain several views.
    walls = sheet.sum_by_component(sheet.is_wall)
    is_boundary = (walls[inner] > walls[outer]) & (sheet.swing_count[outer] == 0)
    is_boundary &= compute_box_sizes(boxes[inner]).min(1) >= MIN_SIDE_MM
    is_large[outer[is_boundary]] = False
    outer, inner = outer[is_large[outer]], inner[is_large[outer]]

    by_area = np.argsort(areas)
    rank = np.argsort(by_area)
    np.maximum.at(rank, inner, rank[outer])
    parent = by_area[rank]
    while (parent != parent[parent]).any():
        parent = parent[parent]
    is_member = is_large[parent][sheet.component]
    rows = sheet.rows[is_member]
    groups = split_rows_by_group(parent[sheet.component[is_member]])
    return [Region(sheet, rows[members]) for members in groups if len(members) >= MIN_STROKES]


def cut_region(region: Region, depth: int = MAX_CUT_DEPTH) -> list[Region]:
    """Cut `region` recursively at horizontal and vertical bands that only notation and long lines cross.

    This separates views that share grid, ground or projection lines, or that lie in one border. It can also cut one
    view in two, so the caller decides which parts to keep apart. Strokes that cross a cut are in no part.
    """
    sheet = region.sheet
    rows = region.rows[~sheet.is_notation[region.rows]]
    is_long = compute_box_sizes(sheet.bounds[rows]).max(1) >= MIN_BRIDGE_MM
    # A band may be crossed by one long stroke that is labelled as a wall, but not by the two faces of a true wall.
    weights = np.where(is_long, sheet.is_fabric[rows], 2)
    bounds, weights = sheet.bounds[rows[weights > 0]], weights[weights > 0]
    if not depth or len(bounds) < 2 * MIN_STROKES:
        return [region]
    gaps = [
        (axis, start, end)
        for axis in (0, 1)
        for start, end in _find_gaps(bounds[:, axis], bounds[:, axis + 2], weights)
    ]
    for axis, start, end in sorted(gaps, key=lambda gap: gap[1] - gap[2])[:MAX_GAPS_TRIED]:
        middle = (start + end) / 2
        if _is_sizeable(bounds[bounds[:, axis + 2] < middle]) and _is_sizeable(bounds[bounds[:, axis] > middle]):
            low, high = sheet.bounds[region.rows, axis], sheet.bounds[region.rows, axis + 2]
            sides = (Region(sheet, region.rows[mask]) for mask in (high < middle, low > middle))
            return [part for side in sides for part in cut_region(side, depth - 1)]
    return [region]


def _find_gaps(starts: Array, ends: Array, weights: Array) -> list[list[float]]:
    """Return the ranges of at least MIN_GAP_MM in which the intervals have a total weight below 2."""
    positions = np.r_[starts, ends]
    order = np.argsort(positions, kind="stable")
    is_blocked = np.cumsum(np.r_[weights, -weights][order]) >= 2
    changes = positions[order][np.diff(is_blocked, prepend=False)]
    gaps = changes[1:-1].reshape(-1, 2)
    return gaps[gaps[:, 1] - gaps[:, 0] >= MIN_GAP_MM].tolist()


def _is_sizeable(bounds: Array) -> bool:
    if len(bounds) < MIN_STROKES:
        return False
    size = compute_box_sizes(union_boxes(bounds))
    return bool(size.max() >= MIN_SIZE_MM and size.min() >= MIN_DEPTH_MM)
