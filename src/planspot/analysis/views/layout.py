"""`SheetLayout`: the connected components and zones of a drawing, from which views are assembled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from planspot.analysis.symbols.symbol_types import get_symbol_mask
from planspot.analysis.views.captions import Captions
from planspot.analysis.views.frames import SNAP_MM, find_frames
from planspot.analysis.views.grid import OccupancyGrid
from planspot.analysis.views.stroke_masks import FABRIC_CLASSES, find_swings, get_class_mask, get_notation_mask
from planspot.core import Array, Spotting
from planspot.core.arrays import compute_group_bounds, compute_offsets, compute_ragged_indices, factorize
from planspot.core.geometry.boxes import (
    BoxIndex,
    compute_box_areas,
    compute_box_centres,
    compute_box_sizes,
    contains,
    pad_boxes,
)


class SheetLayout:
    """The connected components of a drawing's strokes. No component spans two zones.

    Attributes:
        zones: Boxes of the unbounded plane, the pages, the frames (from `frame_start`) and the title block strips
            (from `strip_start`), shape (zone_count, 4).
        component: The component of each stroke in `rows`.
        is_wall, is_fabric, is_notation, is_symbol, is_swing and the like: Masks with one value per stroke.
        box, zone, stroke_count, swing_count, symbol_count: Arrays with one row per component.
    """

    def __init__(self, spotting: Spotting) -> None:
        self.spotting = spotting
        drawing = spotting.drawing
        self.bounds = drawing.strokes.bounds
        self.captions = Captions.from_texts(drawing.texts)
        self.is_wall = get_class_mask(spotting, ("wall", "curtain_wall"))
        self.is_fabric = get_class_mask(spotting, FABRIC_CLASSES)
        self.is_grid_or_dimension = get_class_mask(spotting, ("axis", "dimension"))
        self.is_notation = get_notation_mask(spotting)
        self.is_content = ~self.is_notation
        self.is_symbol = get_symbol_mask(spotting)
        self.is_swing = get_class_mask(spotting, ("door",))
        self.is_swing[self.is_swing] = find_swings(drawing.strokes[self.is_swing])
        grid = OccupancyGrid(drawing)
        frames = find_frames(drawing, grid, self.captions, self.is_swing, self.is_wall)
        pages = np.reshape(list(drawing.pages.values()), (-1, 4))
        self.zones = np.r_[[[-np.inf, -np.inf, np.inf, np.inf]], pages, frames.boxes, frames.strips]
        self.frame_start = 1 + len(pages)
        self.strip_start = len(self.zones) - len(frames.strips)

        zone = np.where(frames.is_border, len(self.zones), self.find_zones(self.bounds))
        self.rows = np.flatnonzero(~frames.is_border)  # the strokes that belong to a component
        self.component = factorize(grid.find_components(zone)[self.rows])
        self.component_count = int(self.component.max(initial=-1)) + 1
        self.box = compute_group_bounds(self.bounds[self.rows], self.component, self.component_count)
        self.zone = np.zeros(self.component_count, np.int64)
        self.zone[self.component] = zone[self.rows]

        self.stroke_count = np.bincount(self.component, minlength=self.component_count)
        self.swing_count = self.sum_by_component(self.is_swing)
        in_symbol = np.flatnonzero(self.is_symbol)
        is_first = np.zeros(len(spotting), bool)
        is_first[in_symbol[np.unique(spotting.instance[in_symbol], return_index=True)[1]]] = True
        self.symbol_count = self.sum_by_component(is_first)

    def sum_by_component(self, values: Array) -> Array:
        """Sum one value per stroke over each component."""
        return np.bincount(self.component, values[self.rows], self.component_count)

    def get_component_rows(self, component: int) -> Array:
        """Return the stroke rows of `component`."""
        order, offsets = self._rows_by_component
        return order[offsets[component] : offsets[component + 1]]

    def get_rows(self, components: Array) -> Array:
        """Return the stroke rows of one or more `components`."""
        return np.concatenate([self.get_component_rows(component) for component in components])

    def find_pages(self, boxes: Array) -> Array:
        """Return the index from the left of the page that each box is centred on; 0 in a drawing without pages."""
        lefts = np.sort(self.zones[1 : self.frame_start, 0])
        return np.searchsorted(lefts[1:], compute_box_centres(boxes)[:, 0])

    def find_zones(self, boxes: Array) -> Array:
        """Return the index of the smallest zone that contains each box."""
        zone = np.zeros(len(boxes), np.int64)
        if len(self.zones) == 1:
            return zone
        # Complex keys sort by column and then by y, so the boxes of a zone occupy a few contiguous ranges.
        width = np.median(compute_box_sizes(self.zones[1:])[:, 0])
        keys = boxes[:, 0] // width + 1j * boxes[:, 1]
        order = np.argsort(keys)
        keys = keys[order]
        for zone_index in np.argsort(-compute_box_areas(self.zones), kind="stable")[1:]:
            outer = pad_boxes(self.zones[zone_index], 2 * SNAP_MM)
            columns = np.arange(outer[0] // width, outer[2] // width + 1)
            starts, ends = np.searchsorted(keys, columns + 1j * outer[[1, 3], None])
            range_index, offset = compute_ragged_indices(ends - starts)
            rows = order[starts[range_index] + offset]
            zone[rows[contains(outer, boxes[rows])]] = zone_index
        return zone

    @cached_property
    def component_index(self) -> BoxIndex:
        return BoxIndex(self.box)

    @cached_property
    def caption_index(self) -> BoxIndex:
        return BoxIndex(self.captions.box)

    def find_captions_in(self, box: Array) -> Array:
        """Return the rows of the captions whose centre is in `box`."""
        rows = self.caption_index.query_intersecting(box)
        return rows[contains(box, compute_box_centres(self.captions.box[rows]))]

    @cached_property
    def _rows_by_component(self) -> tuple[Array, Array]:
        return self.rows[np.argsort(self.component, kind="stable")], compute_offsets(self.stroke_count)


@dataclass(frozen=True)
class Annotation:
    """A title block, legend or schedule, as the indices of its components and its bounding box."""

    kind: str
    components: Array
    box: Array
    title: str = ""


def get_unassigned_mask(sheet: SheetLayout, annotations: list[Annotation]) -> Array:
    """Return whether each component of `sheet` is in none of `annotations`."""
    is_unassigned = np.ones(sheet.component_count, bool)
    for annotation in annotations:
        is_unassigned[annotation.components] = False
    return is_unassigned
