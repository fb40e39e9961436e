"""Assembly of regions into the views that depict the building, and into tables without a heading."""

from dataclasses import replace

import numpy as np

from planspot.analysis.views.evidence import MIN_WALLS_MM, ClassifiedRegion, classify_region
from planspot.analysis.views.kinds import ANNOTATION_KINDS, FLOOR_KINDS, SIDE_KINDS, STRUCTURAL_KINDS
from planspot.analysis.views.layout import Annotation, SheetLayout, get_unassigned_mask
from planspot.analysis.views.regions import MIN_STROKES, Region, cut_region, find_regions
from planspot.analysis.views.titles import find_titles
from planspot.core import Array
from planspot.core.geometry.boxes import BoxIndex, compute_box_gaps, compute_box_sizes, pad_boxes

MIN_SWINGS = 2  # A single swing may be a false positive.
MIN_LENGTH_FRACTION = 0.03  # of the largest region on the page, for an untitled view without symbols
MIN_CLASSIFIED_FRACTION = 0.002  # likewise, for a region without symbols to be classified at all
MAX_MARGIN_STROKES = 20
ISOLATION_MM = 15_000
ADJOINING_MM = 1_500
MAX_FRAGMENT_FRACTION = 0.3  # of the stroke length of the plan that a fragment adjoins
MIN_DISTINCT_PROBABILITY = 0.8  # for an untitled region that touches a plan to be a view of another kind
MIN_TITLED_AREA_FRACTION = 0.1
MAX_SIZE_RATIO = 1.35  # between two plans of one building, on either axis


def find_building_views(sheet: SheetLayout, annotations: list[Annotation]) -> list[ClassifiedRegion]:
    """Return the views outside `annotations`. The strokes that are in none are notation or belong to a nearby view."""
    is_unassigned = get_unassigned_mask(sheet, annotations)
    wholes = [region for region in find_regions(sheet, is_unassigned) if _has_content(region)]
    wholes = [
        region
        for region, fraction in zip(wholes, _compare_lengths(sheet, wholes, ~sheet.is_grid_or_dimension), strict=True)
        if fraction >= MIN_CLASSIFIED_FRACTION or region.count_strokes(sheet.is_symbol)
    ]
    parts = [cut_region(region) for region in wholes]
    classified = iter(_classify_regions(sheet, [part for group in parts for part in group], annotations))
    regions = [
        region
        for whole, group in zip(wholes, parts, strict=True)
        for region in _regroup_parts(whole, [next(classified) for _ in group])
    ]
    return _merge_fragments(_select_views(sheet, _classify_regions(sheet, regions, annotations)))


def _has_content(region: Region) -> bool:
    """Return whether `region` is more than grid lines and dimensions. A table may be labelled as lettering."""
    return len(region.rows) - region.count_strokes(region.sheet.is_grid_or_dimension) >= MIN_STROKES


def _compare_lengths(sheet: SheetLayout, regions: list[Region], mask: Array) -> Array:
    """Return the length of each region's strokes in `mask` as a fraction of the largest on its page."""
    lengths = np.array([region.measure_length(mask) + 1 for region in regions])
    pages = sheet.find_pages(np.reshape([region.box for region in regions], (-1, 4)))
    longest = np.zeros(pages.max(initial=0) + 1)
    np.maximum.at(longest, pages, lengths)
    return lengths / longest[pages]


def _classify_regions(
    sheet: SheetLayout, regions: list[Region], annotations: list[Annotation]
) -> list[ClassifiedRegion]:
    return list(map(classify_region, regions, find_titles(sheet, regions, annotations)))


def _regroup_parts(whole: Region, parts: list[ClassifiedRegion]) -> list[Region]:
    """Keep apart those `parts` of `whole` that are views of their own, and join the others to the nearest of them."""
    sheet = whole.sheet
    main = max(parts, key=lambda part: (part.floor_probability + 0.01) * part.region.measure_length(sheet.is_content))
    bridges = np.setdiff1d(whole.rows, np.concatenate([part.region.rows for part in parts]))
    is_on_one_site = bool(len(bridges)) and sheet.is_grid_or_dimension[bridges].mean() < 0.5
    heads = [part for part in parts if part is main or _is_distinct(part, main, is_on_one_site=is_on_one_site)]
    if len(heads) == 1:
        return [whole]
    boxes = np.array([head.region.content_box for head in heads])
    members = [[head.region] for head in heads]
    for part in (part for part in parts if part not in heads):
        members[int(compute_box_gaps(part.region.content_box, boxes).argmin())].append(part.region)
    return [Region.merge(regions) for regions in members]


def _is_distinct(part: ClassifiedRegion, main: ClassifiedRegion, *, is_on_one_site: bool) -> bool:
    """Return whether `part` is another view than `main`, rather than a wing, a garden or a car park of it."""
    size, main_size = (compute_box_sizes(entry.region.content_box) + 1 for entry in (part, main))
    if part.is_confirmed and part.title != main.title and size.prod() >= MIN_TITLED_AREA_FRACTION * main_size.prod():
        return bool(main.title) or (main.is_eligible and part.kind != "plan")
    if not main.is_eligible:
        return False
    if part.kind in SIDE_KINDS + ANNOTATION_KINDS:
        return _is_certain(part)
    is_alike = bool((np.maximum(size / main_size, main_size / size) <= MAX_SIZE_RATIO).all())
    return is_alike and (part.kind in ("roof_plan", *STRUCTURAL_KINDS) or not is_on_one_site)


def _is_certain(entry: ClassifiedRegion) -> bool:
    """Return whether `entry` is a side view or a table beyond doubt. A row of columns looks like a legend."""
    return entry.kind in (*SIDE_KINDS, "schedule", "title_block") and entry.probability >= MIN_DISTINCT_PROBABILITY


def _select_views(sheet: SheetLayout, entries: list[ClassifiedRegion]) -> list[ClassifiedRegion]:
    """Remove the regions that are too slight to be views."""
    if not entries:
        return []
    boxes = np.array([entry.region.box for entry in entries])
    fractions = _compare_lengths(sheet, [entry.region for entry in entries], sheet.is_content)
    is_major = fractions >= MIN_LENGTH_FRACTION
    is_isolated = np.bincount(BoxIndex(boxes).query_intersecting(pad_boxes(boxes, ISOLATION_MM))[0]) == 1
    views = []
    for index, entry in enumerate(entries):
        region = entry.region
        has_symbols = region.count_strokes(sheet.is_symbol) > 0
        if entry.is_confirmed:
            is_view = has_symbols or is_major[index] or entry.kind not in FLOOR_KINDS
        elif entry.kind in FLOOR_KINDS:
            has_walls = region.measure_length(sheet.is_wall) >= MIN_WALLS_MM
            is_view = has_walls and (is_major[index] or region.count_strokes(sheet.is_swing) >= MIN_SWINGS)
            is_view |= is_major[index] and (is_isolated[index] or fractions[index] == 1)
        else:
            is_view = is_major[index] or has_symbols or _is_certain(entry)
            is_view &= not _is_margin(region)
        if is_view:
            views.append(entry)
    return views


def _is_margin(region: Region) -> bool:
    """Return whether `region` is the grid bubbles and dimensions beside another view, with a few other strokes."""
    sheet = region.sheet
    is_notation = region.measure_length(sheet.is_grid_or_dimension) > region.measure_length(sheet.is_content)
    return is_notation and region.count_strokes(sheet.is_content) <= MAX_MARGIN_STROKES


def _merge_fragments(entries: list[ClassifiedRegion]) -> list[ClassifiedRegion]:
    """Merge each untitled region without door swings into a much larger plan that it adjoins, as a terrace does."""
    if not entries:
        return []
    sheet = entries[0].region.sheet
    boxes = np.array([entry.region.box for entry in entries])
    lengths = np.array([entry.region.measure_length(sheet.is_content) for entry in entries])
    merged = dict(enumerate(entries))
    for small, large in BoxIndex(boxes).query_intersecting(pad_boxes(boxes, ADJOINING_MM)).T.tolist():
        if small in merged and large in merged and lengths[small] < MAX_FRAGMENT_FRACTION * lengths[large]:
            fragment, plan = merged[small], merged[large]
            has_swings = fragment.region.count_strokes(sheet.is_swing) >= MIN_SWINGS
            if plan.is_eligible and not (fragment.title or has_swings or _is_certain(fragment)):
                merged[large] = replace(plan, region=Region.merge([plan.region, merged.pop(small).region]))
    return list(merged.values())
