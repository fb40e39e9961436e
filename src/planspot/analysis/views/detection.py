"""View detection: the view of each stroke, and whether that view is counted."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from planspot.analysis.matching.search import SpottingT
from planspot.analysis.views.annotations import MAX_SYMBOL_MM, find_legends, find_title_blocks
from planspot.analysis.views.building_views import ADJOINING_MM, find_building_views
from planspot.analysis.views.evidence import ClassifiedRegion, has_floor_symbols
from planspot.analysis.views.kinds import ANNOTATION_KINDS, PLAN_KINDS, describe_kind
from planspot.analysis.views.layout import SheetLayout
from planspot.analysis.views.resolution import resolve_views
from planspot.analysis.views.stroke_masks import get_class_mask
from planspot.core import UNKNOWN, Array, Diagnostic, View
from planspot.core.arrays import compute_group_bounds, compute_group_mode, factorize, split_rows_by_group
from planspot.core.geometry.boxes import BoxIndex, compute_box_gaps, compute_box_sizes, contains, pad_boxes, union_boxes

logger = logging.getLogger(__name__)

MAX_BOX_GROWTH_MM = 3_000  # A view's box is extended over unassigned strokes within this distance.
PLAN_DISTANCE_FACTOR = 0.5  # An unassigned symbol prefers a counted view.
MAX_RULED_OUT_PROBABILITY = 0.01  # of being a floor, for a titled view not to count even in a drawing without a plan
MIN_FALLBACK_RATIO = 0.1  # of the highest probability of being a floor
MIN_PLAN_PROBABILITY = 0.05
MIN_FURNISHING_RATIO = 10  # of stroke length, to that of walls, in a furniture layout


@dataclass(frozen=True, eq=False)
class ViewCandidate:
    """A detected view, before the remaining strokes are assigned and repeats are resolved."""

    kind: str
    rows: Array
    box: Array
    title: str = ""
    reason: str | None = None  # why it is not counted

    @property
    def is_counted(self) -> bool:
        return self.reason is None


def detect_views(spotting: SpottingT) -> SpottingT:
    """Return `spotting` with `views` and `view` set to its plans, elevations, legends and other views.

    One view of each floor is counted. A drawing without a plan counts the views that are most like one, unless their
    titles confirm that they are not. The borders of a sheet with several views belong to no view.
    """
    if not len(spotting):
        return replace(spotting, views=())
    sheet = SheetLayout(spotting)
    annotations = find_title_blocks(sheet)
    annotations += find_legends(sheet, annotations)
    regions = find_building_views(sheet, annotations)
    if _is_furniture_layout(sheet, regions):
        regions = []  # `_find_symbol_plans` makes one plan of the groups of furniture.
    for entry in regions:
        logger.debug("%s %r: %.3f, floor %.3f", entry.kind, entry.title, entry.probability, entry.floor_probability)
    candidates = _select_counted(regions) + [
        ViewCandidate(entry.kind, sheet.get_rows(entry.components), entry.box, entry.title, describe_kind(entry.kind))
        for entry in annotations
    ]
    candidates += _find_symbol_plans(sheet, candidates)
    candidates = _sort_reading_order(sheet, candidates + _find_loose_samples(sheet, candidates))
    if len(candidates) < 2:
        candidates = candidates or [ViewCandidate("plan", sheet.rows, sheet.zones[0])]
        view, boxes = np.zeros(len(spotting), np.int32), np.array([spotting.drawing.extent_mm])
    else:
        view, boxes = _assign_strokes(sheet, candidates)
    views = tuple(
        View(entry.kind, tuple(box), entry.title, entry.is_counted, entry.reason)
        for entry, box in zip(candidates, boxes.tolist(), strict=True)
    )
    drawing = spotting.drawing.add_diagnostics(*_warn_of_missing_plan(views))
    return resolve_views([replace(spotting, drawing=drawing, views=views, view=view)])[0]


def _is_furniture_layout(sheet: SheetLayout, regions: list[ClassifiedRegion]) -> bool:
    """Return whether `regions` are untitled groups of furniture, as in a layout that is drawn without its building."""
    if any(entry.title or (entry.is_eligible and has_floor_symbols(entry.region)) for entry in regions):
        return False
    is_furnishing = get_class_mask(sheet.spotting, ("furniture", "fixture", "appliance"))
    lengths = sheet.spotting.drawing.strokes.lengths
    return bool(lengths @ is_furnishing > MIN_FURNISHING_RATIO * (lengths @ sheet.is_wall))


def _select_counted(regions: list[ClassifiedRegion]) -> list[ViewCandidate]:
    """Convert `regions`, and count the plans among them or, if there is none, those that are most like one."""
    floors = {entry for entry in regions if entry.is_eligible and has_floor_symbols(entry.region)}
    candidates = {}
    for entry in regions:
        reason = None if entry.is_eligible else describe_kind(entry.kind)
        if floors and entry.kind == "plan" and not entry.title and entry not in floors:
            reason = "an untitled plan without doors, windows, stairs or columns"
        candidates[entry] = ViewCandidate(entry.kind, entry.region.rows, entry.region.box, entry.title, reason)
    if not any(entry.is_eligible for entry in regions):
        possible = [
            entry
            for entry in regions
            if not entry.is_confirmed or entry.kind in PLAN_KINDS or entry.floor_probability > MAX_RULED_OUT_PROBABILITY
        ]
        highest = max((entry.floor_probability for entry in possible), default=0)
        for entry in (entry for entry in possible if entry.floor_probability >= MIN_FALLBACK_RATIO * highest):
            is_plan = not entry.is_confirmed and (entry.floor_probability >= MIN_PLAN_PROBABILITY or len(regions) == 1)
            candidates[entry] = replace(candidates[entry], kind="plan" if is_plan else entry.kind, reason=None)
    return list(candidates.values())


def _warn_of_missing_plan(views: tuple[View, ...]) -> list[Diagnostic]:
    if any(view.counted and view.kind in PLAN_KINDS for view in views):
        return []
    if any(view.counted for view in views):
        return [Diagnostic("no_plan_counted", "no view looks like a floor plan, so the nearest to one are counted")]
    return [Diagnostic("no_plan", "no view is a floor plan, so nothing is counted; `region` counts any one view")]


def _find_unassigned_rows(sheet: SheetLayout, candidates: list[ViewCandidate]) -> Array:
    is_unassigned = np.ones(len(sheet.spotting), bool)
    for candidate in candidates:
        is_unassigned[candidate.rows] = False
    return sheet.rows[is_unassigned[sheet.rows]]


def _find_loose_samples(sheet: SheetLayout, candidates: list[ViewCandidate]) -> list[ViewCandidate]:
    """Return a legend of the small groups with a door or window that lie apart from every view, beside each plan."""
    if not any(entry.is_counted and sheet.is_wall[entry.rows].any() for entry in candidates):
        return []
    is_sample = np.zeros(len(sheet.spotting), bool)
    is_sample[_find_unassigned_rows(sheet, candidates)] = True
    is_sample &= sheet.is_symbol & get_class_mask(sheet.spotting, ("door", "window"))
    components = np.flatnonzero(sheet.sum_by_component(is_sample))
    components = components[compute_box_sizes(sheet.box[components]).max(1) <= MAX_SYMBOL_MM]
    boxes = np.array([candidate.box for candidate in candidates])
    nearest = BoxIndex(boxes).query_nearest(sheet.box[components])
    is_loose = compute_box_gaps(boxes[nearest], sheet.box[components]) > ADJOINING_MM
    groups = [components[is_loose][members] for members in split_rows_by_group(nearest[is_loose])]
    reason = "doors or windows outside the building"
    return [
        ViewCandidate("legend", sheet.get_rows(group), union_boxes(sheet.box[group]), "", reason) for group in groups
    ]


def _find_symbol_plans(sheet: SheetLayout, candidates: list[ViewCandidate]) -> list[ViewCandidate]:
    """Return a plan of the unassigned symbols, such as a furniture layout, for each page without a building view."""
    rows = _find_unassigned_rows(sheet, candidates)
    has_plan = any(candidate.is_counted for candidate in candidates)
    # Beside a plan, a page of tables is not another plan.
    ignored_kinds = ("title_block",) if has_plan else ANNOTATION_KINDS
    boxes = [candidate.box for candidate in candidates if candidate.is_counted or candidate.kind not in ignored_kinds]
    occupied = set(sheet.find_pages(np.reshape(boxes, (-1, 4))).tolist())
    pages = sheet.find_pages(sheet.bounds[rows])
    return [
        ViewCandidate("plan", rows[members], union_boxes(sheet.bounds[rows[members]]))
        for members in split_rows_by_group(pages)
        if pages[members[0]] not in occupied and sheet.is_symbol[rows[members]].any()
    ]


def _sort_reading_order(sheet: SheetLayout, candidates: list[ViewCandidate]) -> list[ViewCandidate]:
    """Sort by page, then with plans first, then in rows from the top left."""
    boxes = np.reshape([candidate.box for candidate in candidates], (-1, 4))
    pages = sheet.find_pages(boxes)
    keys = {}
    row, row_bottom, page = 0, np.inf, UNKNOWN
    for index in np.lexsort((-boxes[:, 3], pages)).tolist():
        if boxes[index, 3] < row_bottom or pages[index] != page:
            row, row_bottom, page = row + 1, boxes[index, 1], pages[index]
        keys[candidates[index]] = page, not candidates[index].is_counted, row, boxes[index, 0]
    return sorted(candidates, key=lambda candidate: keys[candidate])


def _assign_strokes(sheet: SheetLayout, candidates: list[ViewCandidate]) -> tuple[Array, Array]:
    """Return the candidate index of each stroke, and the extended box of each candidate.

    The unassigned strokes of one component join the nearest view, and all strokes of a symbol are in one view.
    """
    spotting = sheet.spotting
    view = np.full(len(spotting), UNKNOWN, np.int32)
    for index, candidate in enumerate(candidates):
        view[candidate.rows] = index
    boxes = np.array([candidate.box for candidate in candidates])
    is_unassigned = view[sheet.rows] == UNKNOWN
    rows, piece = sheet.rows[is_unassigned], factorize(sheet.component[is_unassigned])
    piece_boxes = compute_group_bounds(sheet.bounds[rows], piece, piece.max(initial=-1) + 1)
    nearest = _find_nearest(sheet, piece_boxes, boxes, np.array([candidate.is_counted for candidate in candidates]))
    is_border = contains(piece_boxes, boxes[nearest]) & ~np.bincount(piece, sheet.is_symbol[rows]).astype(bool)
    view[rows] = np.where(is_border, UNKNOWN, nearest)[piece]

    rows = np.flatnonzero(sheet.is_symbol)
    is_on_border = view[rows] == UNKNOWN
    view[rows[is_on_border]] = BoxIndex(boxes).query_nearest(sheet.bounds[rows[is_on_border]])
    symbol = factorize(spotting.instance[rows])
    view[rows] = compute_group_mode(view[rows], symbol)[symbol]

    is_near = ~is_border & contains(pad_boxes(boxes[nearest], MAX_BOX_GROWTH_MM), piece_boxes)
    group_ids = np.r_[np.arange(len(candidates)), nearest[is_near]]
    return view, compute_group_bounds(np.r_[boxes, piece_boxes[is_near]], group_ids, len(candidates))


def _find_nearest(sheet: SheetLayout, queries: Array, boxes: Array, is_counted: Array) -> Array:
    """Return the index in `boxes` of the view nearest to each of `queries`, on the same page if that has a view."""
    nearest = BoxIndex(boxes).query_nearest(queries)
    query_pages, pages = sheet.find_pages(queries), sheet.find_pages(boxes)
    views_by_page = {pages[members[0]]: members for members in split_rows_by_group(pages)}
    for members in split_rows_by_group(query_pages):
        if (views := views_by_page.get(query_pages[members[0]])) is None:
            continue
        nearest[members] = views[BoxIndex(boxes[views]).query_nearest(queries[members])]
        if len(plans := views[is_counted[views]]):
            plan = plans[BoxIndex(boxes[plans]).query_nearest(queries[members])]
            distance, plan_distance = (compute_box_gaps(boxes[i], queries[members]) for i in (nearest[members], plan))
            nearest[members] = np.where(PLAN_DISTANCE_FACTOR * plan_distance <= distance, plan, nearest[members])
    return nearest
