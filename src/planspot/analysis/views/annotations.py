"""Detection of annotation regions: title blocks, legends and schedules."""

from collections.abc import Iterator

import numpy as np

from planspot.analysis.views.frames import MAX_STRIP_FRACTION, MIN_FIELDS, SNAP_MM, fills_page
from planspot.analysis.views.layout import Annotation, SheetLayout, get_unassigned_mask
from planspot.core import Array
from planspot.core.geometry.boxes import (
    compute_box_areas,
    compute_box_centres,
    compute_box_gaps,
    compute_box_sizes,
    contains,
    intersect_boxes,
    pad_boxes,
    union_boxes,
)

MAX_SYMBOL_MM = 4_000  # maximum size of a legend sample
MIN_SPAN_FRACTION = 0.9
MIN_ENTRIES = 2
WALL_THICKNESS_MM = (60, 600)
MIN_WALL_FACES = 2  # wall face length per axis, as a multiple of the component's size

ALIGNMENT_MM = 100
MIN_SPANNING_LINES = 4
MAX_PANEL_GAP = 0.15  # fraction of the title block's width

# The three distances are multiples of the heading's text height.
MAX_HEADING_DISTANCE = 4
MAX_ROW_DISTANCE = 6
MAX_CAPTION_DISTANCE = 12
MAX_SAMPLES = 300
MIN_DISTINCT_FRACTION = 0.5  # A legend shows each symbol once, whereas a plan repeats symbols.


def find_components_in(sheet: SheetLayout, box: Array) -> Array:
    """Return the components that lie entirely in `box`."""
    near = sheet.component_index.query_intersecting(box)
    return near[contains(box, sheet.box[near])]


def count_spanning_lines(sheet: SheetLayout, component: int) -> int:
    """Count the axis-aligned lines that span the width or height of `component`."""
    size = compute_box_sizes(sheet.bounds[sheet.get_component_rows(component)])
    spans = (size >= MIN_SPAN_FRACTION * np.maximum(compute_box_sizes(sheet.box[component]), 2 * SNAP_MM)).any(1)
    return int((spans & (size.min(1) < SNAP_MM)).sum())


def is_table(sheet: SheetLayout, component: int) -> bool:
    """Return whether `component` is a ruled table with captions."""
    return count_spanning_lines(sheet, component) >= MIN_ENTRIES and is_captioned_list(sheet, sheet.box[component])


def is_captioned_list(sheet: SheetLayout, box: Array) -> bool:
    """Return whether `box` contains at least one caption per two symbols, and no building."""
    components = find_components_in(sheet, box)
    is_captioned = len(sheet.find_captions_in(box)) >= max(MIN_ENTRIES, sheet.symbol_count[components].sum() / 2)
    return is_captioned and not any(is_building(sheet, component) for component in components)


def is_building(sheet: SheetLayout, component: int) -> bool:
    """Return whether `component` exceeds MAX_SYMBOL_MM and has slanted walls, or double-line walls on both axes."""
    size = compute_box_sizes(sheet.box[component])
    if size.max() <= MAX_SYMBOL_MM:
        return False
    rows = sheet.get_component_rows(component)
    walls = sheet.bounds[rows[sheet.is_wall[rows]]]
    extent = compute_box_sizes(walls)
    is_slanted = extent.min(1) >= SNAP_MM
    if extent[is_slanted].sum() > size.sum():
        return True
    has_walls = []
    for axis in (0, 1):
        is_along = ~is_slanted & (extent[:, axis] > WALL_THICKNESS_MM[1])
        positions = walls[is_along, 1 - axis]
        sorted_positions = np.sort(positions)
        has_opposite_face = np.zeros(len(positions), bool)
        for low, high in (WALL_THICKNESS_MM, -np.flip(WALL_THICKNESS_MM)):
            start, end = np.searchsorted(sorted_positions, [positions + low, positions + high])
            has_opposite_face |= end > start
        has_walls.append(extent[is_along, axis][has_opposite_face].sum() > MIN_WALL_FACES * size[axis])
    return all(has_walls)


def is_indoors(sheet: SheetLayout, box: Array, building: int) -> bool:
    """Return whether `building` has walls on at least three sides of `box`. The fourth side may be a doorway."""
    rows = sheet.get_component_rows(building)
    walls = sheet.bounds[rows[sheet.is_wall[rows]]]
    overlaps = (walls[:, :2] <= box[2:]) & (walls[:, 2:] >= box[:2])
    is_before = compute_box_centres(walls) < compute_box_centres(box)
    return (overlaps[:, ::-1] & is_before).any(0).sum() + (overlaps[:, ::-1] & ~is_before).any(0).sum() >= 3


def find_title_blocks(sheet: SheetLayout) -> list[Annotation]:
    """Return the title blocks: strips along a frame, tables of fields, and tables in a frame's corner."""
    candidates: list[Annotation] = []
    for box in (*_find_title_strips(sheet), *_find_field_tables(sheet), *_find_corner_tables(sheet)):
        components = find_components_in(sheet, pad_boxes(box, ALIGNMENT_MM))
        # A view that overlaps a title block also contains its fields, so overlapping boxes are skipped.
        if len(components) and not any(compute_box_areas(intersect_boxes(box, other.box)) for other in candidates):
            candidates.append(Annotation("title_block", components, box))
    return candidates


def _find_title_strips(sheet: SheetLayout) -> Iterator[Array]:
    """Yield the strips that contain no building. Doors alone are allowed, because a strip may contain a legend."""
    for strip in sheet.zones[sheet.strip_start :]:
        components = find_components_in(sheet, pad_boxes(strip, ALIGNMENT_MM))
        if not any(is_building(sheet, component) for component in components[sheet.swing_count[components] > 0]):
            yield strip


def _find_field_tables(sheet: SheetLayout) -> Iterator[Array]:
    """Yield the boxes of tables with at least MIN_FIELDS title block fields."""
    field_boxes = sheet.captions.box[sheet.captions.field_rows]
    components, field_counts = np.unique(sheet.component_index.query_intersecting(field_boxes)[1], return_counts=True)
    for component in components[field_counts >= MIN_FIELDS]:
        box = sheet.box[component]
        has_fields = sheet.captions.count_fields_in(box) >= MIN_FIELDS
        if has_fields and is_table(sheet, component) and not _has_swings(sheet, box):
            yield _add_panels(sheet, box)


def _find_corner_tables(sheet: SheetLayout) -> Iterator[Array]:
    """Yield the tables in the bottom right corner of a frame. On a plotted page they need no text."""
    for frame in sheet.zones[sheet.frame_start : sheet.strip_start]:
        for component in sheet.component_index.query_intersecting(pad_boxes(frame[[2, 1, 2, 1]], ALIGNMENT_MM)):
            box = sheet.box[component]
            if (
                contains(pad_boxes(frame, ALIGNMENT_MM), box)
                and compute_box_areas(box) <= MAX_STRIP_FRACTION * compute_box_areas(frame)
                and (fills_page(sheet.spotting.drawing, frame) or sheet.captions.count_fields_in(box))
                and count_spanning_lines(sheet, component) >= MIN_SPANNING_LINES
                and not _has_swings(sheet, box)
                and not is_building(sheet, component)
            ):
                yield _add_panels(sheet, box)


def _has_swings(sheet: SheetLayout, box: Array) -> bool:
    return bool(sheet.swing_count[find_components_in(sheet, box)].any())


def _add_panels(sheet: SheetLayout, box: Array) -> Array:
    """Extend `box` over the ruled panels of equal width that are stacked on it, such as a location map."""
    while True:
        max_gap = MAX_PANEL_GAP * compute_box_sizes(box)[0]
        near = sheet.component_index.query_intersecting(box + np.array([0, 0, 0, max_gap]))
        is_stacked = (abs(sheet.box[near] - box)[:, ::2] <= ALIGNMENT_MM).all(1) & (sheet.box[near, 3] > box[3])
        panels = [row for row in near[is_stacked] if count_spanning_lines(sheet, row) and not sheet.swing_count[row]]
        if not panels:
            return box
        box = union_boxes(np.r_[[box], sheet.box[panels]])


def find_legends(sheet: SheetLayout, title_blocks: list[Annotation]) -> list[Annotation]:
    """Return the legends and schedules outside `title_blocks`: tables or captioned samples below a heading."""
    captions = sheet.captions
    is_unassigned = get_unassigned_mask(sheet, title_blocks)
    candidates = []
    for heading in captions.find_kinds("legend", "schedule"):
        table = _find_table_below(sheet, heading)
        components = (
            _find_samples_below(sheet, heading, is_unassigned) if table is None else find_components_in(sheet, table)
        )
        components = components[is_unassigned[components]]
        if len(components):
            is_unassigned[components] = False
            box = union_boxes(np.r_[sheet.box[components], captions.box[[heading]]])
            candidates.append(Annotation(captions.kind[heading], components, box, captions.line[heading]))
    return candidates


def _find_table_below(sheet: SheetLayout, heading: int) -> Array | None:
    """Return the box of the largest table or frame that has the caption `heading` at its top."""
    box = sheet.captions.box[heading]
    max_distance = MAX_HEADING_DISTANCE * sheet.captions.height[heading]
    search_box = box - [0, max_distance, 0, 0]

    def is_below_heading(boxes: Array) -> Array:
        is_below = (boxes[:, 3] <= box[3] + max_distance) & (boxes[:, 1] < box[1] - max_distance)
        return is_below & (compute_box_gaps(search_box, boxes) == 0)

    frames = sheet.zones[sheet.frame_start : sheet.strip_start]
    tables = [
        frame
        for frame in pad_boxes(frames[is_below_heading(frames)], 2 * SNAP_MM)
        if is_captioned_list(sheet, frame) and _are_distinct(sheet, find_components_in(sheet, frame))
    ]
    near = sheet.component_index.query_intersecting(search_box)
    tables += [sheet.box[row] for row in near[is_below_heading(sheet.box[near])] if is_table(sheet, row)]
    return max(tables, key=lambda table: float(compute_box_areas(table)), default=None)


def _find_samples_below(sheet: SheetLayout, heading: int, is_unassigned: Array) -> Array:
    """Return the small components in consecutive rows below `heading` that each have an adjacent caption."""
    captions = sheet.captions
    box, samples = captions.box[heading], np.zeros(0, np.int64)
    top, zone = box[3], sheet.find_zones(box[None, [0, 1, 0, 1]])[0]
    lines: set[str] = set()
    while len(samples) <= MAX_SAMPLES:
        search_box = pad_boxes(box, MAX_ROW_DISTANCE * captions.height[heading])
        near = np.setdiff1d(sheet.component_index.query_intersecting(search_box), samples)
        is_small = compute_box_sizes(sheet.box[near]).max(1) <= MAX_SYMBOL_MM
        buildings = [row for row in near[~is_small] if sheet.swing_count[row] or is_building(sheet, row)]
        if any(is_indoors(sheet, captions.box[heading], building) for building in buildings):
            break
        is_below = compute_box_centres(sheet.box[near])[:, 1] < top
        near = near[is_small & is_below & is_unassigned[near] & (sheet.zone[near] == zone)]
        labels = {
            component: label
            for component in near
            if (label := _find_caption(sheet, component, heading)) is not None
            and not any(is_indoors(sheet, sheet.box[component], building) for building in buildings)
        }
        if not labels:
            has_entries = max(len(samples), sheet.symbol_count[samples].sum()) >= MIN_ENTRIES
            is_varied = len(lines) >= MIN_DISTINCT_FRACTION * len(samples) or _are_distinct(sheet, samples)
            return samples if has_entries and is_varied else samples[:0]
        lines.update(captions.line[list(labels.values())].tolist())
        samples = np.r_[samples, list(labels)]
        box = union_boxes(np.r_[[box], sheet.box[samples], captions.box[list(labels.values())]])
    return samples[:0]


def _find_caption(sheet: SheetLayout, component: int, heading: int) -> int | None:
    box = sheet.box[component]
    window = sheet.captions.height[heading] * np.array([-MAX_CAPTION_DISTANCE, -2, MAX_CAPTION_DISTANCE, 1])
    rows = sheet.caption_index.query_intersecting(box + window)
    rows = rows[rows != heading]
    return int(rows[compute_box_gaps(box, sheet.captions.box[rows]).argmin()]) if len(rows) else None


def _are_distinct(sheet: SheetLayout, components: Array) -> bool:
    components = components[sheet.symbol_count[components] > 0]
    shapes = np.c_[np.sort(np.rint(compute_box_sizes(sheet.box[components]) / SNAP_MM)), sheet.stroke_count[components]]
    return len(np.unique(shapes, axis=0)) >= MIN_DISTINCT_FRACTION * len(components)
