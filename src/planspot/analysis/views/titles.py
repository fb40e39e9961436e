"""Assignment of titles to regions."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from planspot.analysis.views.captions import MAX_LETTERS, classify_title
from planspot.analysis.views.kinds import get_kind_group, sum_probabilities
from planspot.analysis.views.layout import Annotation, SheetLayout
from planspot.analysis.views.levels import parse_level
from planspot.analysis.views.regions import Region
from planspot.core import Array
from planspot.core.geometry.boxes import (
    BoxIndex,
    compute_box_areas,
    compute_box_centres,
    compute_box_gaps,
    compute_box_sizes,
    contains,
    pad_boxes,
)

SEARCH_WINDOW = np.array([-5, -15, 5, 15])  # box offsets around a title, in text heights
MARGIN_FRACTION = 0.2  # of a view's height: maximum distance of an inner title from its top or bottom
MIN_HEIGHT_INSIDE = 1.1  # multiple of the view's median text height
MIN_HEIGHT_OUTSIDE = 0.9
MIN_AREA_FRACTION = 0.05  # of the largest region near a title, for a region to be a candidate
COMPATIBILITY_FLOOR = 0.03  # added to the probability that a region is of the title's kind
SUBTITLE_DISTANCE = 2  # in text heights
MAX_SUBTITLE_LINES = 3


@dataclass(frozen=True)
class Title:
    """A view's title, and the kind of view that it names; both are empty if there is none."""

    text: str = ""
    kind: str = ""


def find_titles(sheet: SheetLayout, regions: list[Region], annotations: list[Annotation]) -> list[Title]:
    """Return the title of each region: an adjacent text, or else that of its sheet if it is the sheet's main view."""
    if not regions:
        return []
    boxes = np.array([region.box for region in regions])
    zones, areas = sheet.find_zones(boxes), compute_box_areas(boxes)
    adjacent, sheet_titles = _assign_captions(sheet, regions, boxes, zones, annotations)
    zone_areas = np.bincount(zones, areas)
    titles = []
    for index, region in enumerate(regions):
        rows = _remove_markers(sheet, adjacent[index])
        if not rows and areas[index] >= 0.75 * zone_areas[zones[index]]:
            rows = sheet_titles[zones[index]]
        titles.append(_select_title(sheet, rows, region))
    return titles


def _assign_captions(
    sheet: SheetLayout, regions: list[Region], boxes: Array, zones: Array, annotations: list[Annotation]
) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    """Return the rows of the possible titles of each region, and those in the title block of each zone."""
    captions, index = sheet.captions, BoxIndex(boxes)
    rows = np.flatnonzero((captions.kind != "") & (captions.kind != "note"))
    annotation_index = BoxIndex(np.reshape([annotation.box for annotation in annotations], (-1, 4)))
    median_heights = [
        np.median(h) if len(h := captions.height[sheet.find_captions_in(box)]) > 2 else 0 for box in boxes
    ]
    adjacent = defaultdict[int, list[int]](list)
    sheet_titles = defaultdict[int, list[int]](list)
    for row, zone in zip(rows.tolist(), sheet.find_zones(captions.box[rows][:, [0, 1, 0, 1]]), strict=True):
        box, height, kind = captions.box[row], captions.height[row], _get_view_kind(captions.kind[row])
        if len(within := annotation_index.query_intersecting(box[[0, 1, 0, 1]])):
            if annotations[within.min()].kind == "title_block" and kind not in ("legend", "schedule"):
                sheet_titles[_get_parent_zone(sheet, zone)].append(int(row))
            continue
        near = index.query_intersecting(box + SEARCH_WINDOW * height)
        near = near[(zones[near] == zone) | (zone == 0)]
        if not len(near):
            continue
        near = near[compute_box_areas(boxes[near]) >= MIN_AREA_FRACTION * compute_box_areas(boxes[near]).max()]
        # Titles are usually below their view and headings above their table, so the other side costs twice as much.
        is_unusual = (compute_box_centres(box)[1] > boxes[near, 3]) != (kind in ("legend", "schedule"))
        costs = (compute_box_gaps(box, boxes[near]) + 2 * height) * (1 + is_unusual)
        compatibility = [sum_probabilities(regions[other].probabilities, get_kind_group(kind)) for other in near]
        best = near[np.argmin(costs / np.sqrt(np.add(compatibility, COMPATIBILITY_FLOOR)))]
        if _is_prominent(box, height, regions[best], median_heights[best]):
            adjacent[int(best)].append(int(row))
    return adjacent, sheet_titles


def _get_view_kind(caption_kind: str) -> str:
    return "plan" if caption_kind == "storey" else caption_kind


def _get_parent_zone(sheet: SheetLayout, zone: int) -> int:
    """Return the frame that contains `zone` if it is a strip, and otherwise `zone`."""
    if zone < sheet.strip_start:
        return zone
    frames = sheet.zones[: sheet.strip_start]
    return int(np.where(contains(frames, sheet.zones[zone]), compute_box_areas(frames), np.inf).argmin())


def _is_prominent(box: Array, height: float, region: Region, median_height: float) -> bool:
    """Return whether a text in `box` is neither small nor in the interior of `region`, as a note would be."""
    margin = MARGIN_FRACTION * compute_box_sizes(region.box)[1]
    min_ratio = MIN_HEIGHT_INSIDE if contains(region.content_box, box[:2]) else MIN_HEIGHT_OUTSIDE
    is_interior = region.box[1] + margin < compute_box_centres(box)[1] < region.box[3] - margin
    return not is_interior and height >= min_ratio * median_height


def _remove_markers(sheet: SheetLayout, rows: list[int]) -> list[int]:
    """Remove from `rows` the captions that occur twice, such as those at both ends of a section line."""
    captions = sheet.captions
    occurrences = Counter(
        line for line, _ in {(captions.line[row], tuple(captions.box[row].round(-2))) for row in rows}
    )
    return [row for row in rows if occurrences[captions.line[row]] == 1 or captions.kind[row] == "plan"]


def _select_title(sheet: SheetLayout, rows: list[int], region: Region) -> Title:
    """Return the tallest caption in `rows`, preferring one that suits the content of `region`."""
    captions = sheet.captions

    def rank_caption(row: int) -> tuple[float, bool]:
        kind = captions.kind[row]
        probability = sum_probabilities(region.probabilities, get_kind_group(_get_view_kind(kind)))
        weight = (probability + COMPATIBILITY_FLOOR) ** 0.1
        return round(captions.height.item(row)) * weight, kind != "storey"

    if not rows:
        return Title()
    best = max(rows, key=rank_caption)
    text, kind = captions.line[best], captions.kind[best]
    if kind.endswith("plan") and not parse_level(text).is_known and (subtitle := _find_level_subtitle(sheet, best)):
        text = f"{text} – {subtitle}"
        kind = classify_title(text) if kind == "plan" and classify_title(text).endswith("plan") else kind
    return Title(text, kind)


def _find_level_subtitle(sheet: SheetLayout, row: int) -> str:
    """Return a line that names a floor or the roof, in the text `row` or next to it; "" if there is none."""
    captions = sheet.captions
    near = sheet.caption_index.query_intersecting(
        pad_boxes(captions.box[row], SUBTITLE_DISTANCE * captions.height[row])
    )
    near = near[np.argsort(compute_box_gaps(captions.box[row], captions.box[near]), kind="stable")]
    own_lines = sheet.spotting.drawing.texts.content[row].strip().split("\n")[1:MAX_SUBTITLE_LINES]
    lines = [" ".join(line.split()) for line in (*own_lines, *captions.line[near[near != row]].tolist())]
    lines = [line for line in lines if len(line) <= MAX_LETTERS]
    return next((line for line in lines if parse_level(line).is_known or classify_title(line) == "roof_plan"), "")
