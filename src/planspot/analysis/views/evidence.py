"""The kind of a region, from its content, its title, its texts and its layers."""

from dataclasses import dataclass

import numpy as np

from planspot.analysis.views.annotations import is_building
from planspot.analysis.views.captions import classify_title, find_cues
from planspot.analysis.views.kinds import (
    FLOOR_KINDS,
    KIND_GROUPS,
    OVERHEAD_KINDS,
    PLAN_KINDS,
    SIDE_KINDS,
    STRUCTURAL_KINDS,
    get_kind_group,
    sum_probabilities,
)
from planspot.analysis.views.levels import parse_level
from planspot.analysis.views.regions import Region
from planspot.analysis.views.stroke_masks import get_class_mask
from planspot.analysis.views.titles import Title
from planspot.core.arrays import compute_group_bounds, factorize
from planspot.core.geometry.boxes import compute_box_sizes

# Likelihood ratios. The classifier is fitted on generated views, so no group is ruled out by content alone.
MIN_PROBABILITY = 0.01
TITLE_RATIO = 200
FLOOR_TITLE_RATIO = 400  # for a title that names a floor, or a kind of plan other than a floor plan
STOREY_TITLE_RATIO = 8  # The bare name of a storey also marks a level in a section.
CUE_RATIO, MAX_CUE_COUNT = 3, 2
LAYER_RATIO = 10  # if all strokes are on layers that name a kind
HINGED_DOOR_RATIOS = (0.7, 4, 200, 20_000)  # for a floor, by the number of doors: to lose them is the worst error
FACE_ON_DOORS_RATIO = 0.1  # for a floor, if the content is that of a side view and none of its many doors swings
EMPTY_FLOOR_RATIO = 0.3  # for a floor without any of FLOOR_CLASSES
FLOOR_CLASSES = ("door", "window", "stair", "lift", "escalator", "parking_space", "column")
MIN_TRADE_PROBABILITY = 0.9  # given a floor kind, to name an untitled plan by its trade
MIN_DOOR_COUNT = 4  # for a site or roof plan to stand for a floor
MIN_WALLS_MM = 30_000  # the length of both wall faces around one small room
MAX_HINGED_DOOR_MM = 1_950
MIN_DIMENSION_RATIO = 0.2  # length of a dimensioned building's dimension strokes, relative to its walls


@dataclass(frozen=True, eq=False)
class ClassifiedRegion:
    """A region with its kind.

    Attributes:
        floor_probability: The probability that the region shows a floor, given all evidence.
        is_eligible: Whether the region counts unless its floor has a better view.
        is_confirmed: Whether the title names the kind.
    """

    region: Region
    kind: str
    title: str
    probability: float  # of the group that `kind` is in
    floor_probability: float
    is_eligible: bool
    is_confirmed: bool


def classify_region(region: Region, title: Title) -> ClassifiedRegion:
    """Combine the probabilities from the content of `region` with the other evidence."""
    content = region.probabilities
    if content["title_block"] > 0.5 and _is_dimensioned_building(region):
        # The few full-length lines of a one-room plan resemble the rules of a title block.
        content = content | {"plan": content["plan"] + content["title_block"], "title_block": 0}
    weights = {group: sum_probabilities(content, group) + MIN_PROBABILITY for group in KIND_GROUPS}
    door_count = _count_hinged_doors(region)
    has_rooms = door_count >= MIN_DOOR_COUNT and weights[FLOOR_KINDS] > 0.5
    if title.kind not in PLAN_KINDS:
        weights[FLOOR_KINDS] *= HINGED_DOOR_RATIOS[min(door_count, len(HINGED_DOOR_RATIOS) - 1)]
    if weights[SIDE_KINDS] > 0.9 and not door_count and _count_doors(region) >= MIN_DOOR_COUNT:
        weights[FLOOR_KINDS] *= FACE_ON_DOORS_RATIO
    if not has_floor_symbols(region):
        weights[FLOOR_KINDS] *= EMPTY_FLOOR_RATIO
    for group, ratio in (*_weigh_cues(region), *_weigh_layers(region), *_weigh_title(title)):
        weights[group] *= ratio
    total, group = sum(weights.values()), max(weights, key=lambda group: weights[group])

    if title.kind in group and title.kind != "plan":
        kind = title.kind
    else:
        kind = max(group, key=lambda kind: content.get(kind, 0))
        is_trade = content[kind] >= MIN_TRADE_PROBABILITY * sum_probabilities(content, group) and not title.text
        kind = "plan" if group == FLOOR_KINDS and not is_trade else kind
    is_confirmed = title.kind in group or (title.kind == "storey" and group == FLOOR_KINDS)
    is_eligible = group in (FLOOR_KINDS, STRUCTURAL_KINDS) or (has_rooms and kind in PLAN_KINDS)
    # A title that contradicts the content is dropped, unless it may be the view's own, as in "Plan" under an elevation.
    text = title.text if is_confirmed or title.kind == "plan" else ""
    probabilities = weights[group] / total, weights[FLOOR_KINDS] / total
    return ClassifiedRegion(region, kind, text, *probabilities, is_eligible, is_confirmed)


def has_floor_symbols(region: Region) -> bool:
    """Return whether `region` has a stroke of any of FLOOR_CLASSES."""
    return bool(get_class_mask(region.sheet.spotting, FLOOR_CLASSES, region.rows).any())


def _is_dimensioned_building(region: Region) -> bool:
    """Return whether `region` has double-line walls and dimensions."""
    sheet = region.sheet
    dimension_rows = region.rows[get_class_mask(sheet.spotting, ("dimension",), region.rows)]
    dimension_length = sheet.spotting.drawing.strokes.lengths[dimension_rows].sum()
    if dimension_length < MIN_DIMENSION_RATIO * region.measure_length(sheet.is_wall):
        return False
    components = np.unique(sheet.component[np.searchsorted(sheet.rows, region.rows)])
    return any(is_building(sheet, component) for component in components)


def _count_doors(region: Region) -> int:
    spotting = region.sheet.spotting
    return len(np.unique(spotting.instance[region.rows[get_class_mask(spotting, ("door",), region.rows)]]))


def _count_hinged_doors(region: Region) -> int:
    """Count the doors with a swing. A taller one is an arch in a side view, and those without walls are samples."""
    sheet = region.sheet
    if region.measure_length(sheet.is_wall) < MIN_WALLS_MM:
        return 0
    rows = region.rows[get_class_mask(sheet.spotting, ("door",), region.rows)]
    door = factorize(sheet.spotting.instance[rows])
    heights = compute_box_sizes(compute_group_bounds(sheet.bounds[rows], door, door.max(initial=-1) + 1))[:, 1]
    return int((heights[np.unique(door[sheet.is_swing[rows]])] <= MAX_HINGED_DOOR_MM).sum())


Ratios = list[tuple[tuple[str, ...], float]]


def _weigh_title(title: Title) -> Ratios:
    if title.kind == "storey":
        return [(FLOOR_KINDS, STOREY_TITLE_RATIO)]
    if title.kind == "plan" and not parse_level(title.text).is_known:
        return [(FLOOR_KINDS, TITLE_RATIO), (STRUCTURAL_KINDS, TITLE_RATIO / 5), (OVERHEAD_KINDS, TITLE_RATIO / 5)]
    if title.kind.endswith("plan"):
        group = get_kind_group(title.kind)
        # A structural or site plan can show all that a floor plan shows, so that only its title tells them apart.
        return [(group, FLOOR_TITLE_RATIO * (1 if group == FLOOR_KINDS else 10))]
    return [(get_kind_group(title.kind), TITLE_RATIO)] if title.kind else []


def _weigh_cues(region: Region) -> Ratios:
    """Weigh the words in `region` that are typical of rooms, or of roofs and sites."""
    sheet = region.sheet
    cues = [
        cue for line in set(sheet.captions.line[sheet.find_captions_in(region.box)].tolist()) for cue in find_cues(line)
    ]
    room_ratio, overhead_ratio = (CUE_RATIO ** min(cues.count(name), MAX_CUE_COUNT) for name in ("room", "overhead"))
    return [(FLOOR_KINDS, room_ratio), (SIDE_KINDS, room_ratio), (OVERHEAD_KINDS, overhead_ratio)]


def _weigh_layers(region: Region) -> Ratios:
    """Weigh the layers whose names are those of views, such as "FACHADA" or "A-ROOF"."""
    drawing = region.sheet.spotting.drawing
    layers, layer_index = np.unique(drawing.layer[region.rows], return_inverse=True)
    lengths = np.bincount(layer_index, drawing.strokes.lengths[region.rows])
    kinds = [classify_title(drawing.layers[layer], is_layer=True) for layer in layers.tolist()]
    return [
        (group, LAYER_RATIO ** (lengths[np.isin(kinds, group)].sum() / (lengths.sum() + 1)))
        for group in (SIDE_KINDS, OVERHEAD_KINDS)
    ]
