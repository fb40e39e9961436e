"""The vertical order of a building's plans, and the transforms that stack them above each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from planspot.analysis.matching.registration import IndexedStrokes, find_registrations
from planspot.analysis.views.levels import parse_level
from planspot.core import UNKNOWN, Array, Spotting, View, make_transform
from planspot.core.geometry.boxes import compute_box_centres, union_boxes

# The classes that tend to be in the same position on every floor.
STRUCTURAL_CLASSES = ("wall", "curtain_wall", "column", "stair", "lift", "axis")
MAX_SCALE_ERROR = 0.01
# Sort keys of floors without a number, by `Level.name`. A numbered floor has the key (storey index, 0).
UNKNOWN_RANK = (np.inf, 0)
RANKS = {
    "lower_basement": (-np.inf, 0),
    "lower_ground": (-1, 1),
    "lower": (-1, 2),
    "upper_ground": (0, 1),
    "main": (0, 2),
    "mezzanine": (0, 3),
    "upper": (np.inf, 1),
    "attic": (np.inf, 2),
    "terrace": (np.inf, 3),
}


@dataclass(frozen=True, eq=False)
class Storey:
    """One floor of the building. A view with a multiplier gives several."""

    name: str
    drawing_index: int
    view: int | None
    floor_index: int  # 0 at ground level, negative below it
    is_order_assumed: bool  # True if the title gives no floor number
    matrix: Array  # 3 × 3, rigid, from drawing to building coordinates


@dataclass(frozen=True, eq=False)
class _Plan:
    drawing_index: int
    view: int | None
    record: View
    structure: IndexedStrokes

    @property
    def floor_numbers(self) -> tuple[int, ...]:
        """The floor numbers in the level's name or the title, if there are as many as the multiplier."""
        candidates = (parse_level(text).numbers for text in (self.record.level or "", self.record.title))
        return next((numbers for numbers in candidates if len(numbers) == self.record.multiplier), ())

    @property
    def floor_name(self) -> str:
        """The identifier of a named floor, such as "mezzanine"; otherwise ""."""
        return parse_level(self.record.level or "").name or parse_level(self.record.title).name

    @property
    def box(self) -> Array:
        bounds = self.structure.strokes.bounds
        return union_boxes(bounds) if len(bounds) else np.array(self.record.bbox_mm)


def stack_storeys(spottings: Sequence[Spotting]) -> list[Storey]:
    """Return a storey per floor of each counted view, from the lowest up.

    Each plan is registered with the one below it. Plans of the same floor, such as two wings, lie side by side.
    """
    plans = [plan for index, spotting in enumerate(spottings) for plan in _list_plans(index, spotting)]
    storeys: list[Storey] = []
    below: tuple[_Plan, Storey] | None = None
    right_edge = 0.0
    for plan, indices in _assign_floor_indices(plans):
        is_beside = any(storey.floor_index == indices[0] for storey in storeys)
        x0, y0, x1, _ = plan.box
        if below is None or is_beside:
            matrix = make_transform(right_edge - x0, -y0)
            right_edge += 1.2 * (x1 - x0)
        else:
            matrix = below[1].matrix @ _align_plan(plan, below[0])
        name = plan.record.level or plan.record.title or "Level"
        for position, index in enumerate(indices, 1):
            full_name = name if len(indices) == 1 else f"{name} ({position} of {len(indices)})"
            storeys.append(Storey(full_name, plan.drawing_index, plan.view, index, not plan.floor_numbers, matrix))
        if not is_beside:
            below = plan, storeys[-1]
    return sorted(storeys, key=lambda storey: storey.floor_index)


def _assign_floor_indices(plans: list[_Plan]) -> list[tuple[_Plan, list[int]]]:
    """Return the plans from the lowest up, each with the indices of its storeys.

    A plan without a floor number goes where RANKS puts its name, or else above the numbered ones in sheet order. It
    fills a gap in the numbers, or displaces the floors that are further from the ground.
    """
    has_floor_zero = any(0 in plan.floor_numbers for plan in plans)
    numbered = {plan: [number - (number > 0 and not has_floor_zero) for number in plan.floor_numbers] for plan in plans}
    ranks = {
        plan: (numbered[plan][0], 0) if numbered[plan] else RANKS.get(plan.floor_name, UNKNOWN_RANK) for plan in plans
    }
    ordered = sorted(plans, key=ranks.__getitem__)
    indices = {}
    # Distances count outwards from the ground: index 0 and index -1 both have the distance 0.
    for is_below, side in ((False, ordered), (True, ordered[::-1])):
        shift = next_distance = inserted_end = 0
        for plan in (plan for plan in side if (ranks[plan][0] < 0) == is_below):
            if distances := [-1 - index if is_below else index for index in numbered[plan]]:
                shift = max(shift, inserted_end - min(distances)) if inserted_end else 0
                distances = [distance + shift for distance in distances]
            else:
                inserted_end = next_distance + plan.record.multiplier
                distances = list(range(next_distance, inserted_end))
            next_distance = max(next_distance, max(distances) + 1)
            indices[plan] = sorted(-1 - distance if is_below else distance for distance in distances)
    return [(plan, indices[plan]) for plan in ordered]


def _list_plans(drawing_index: int, spotting: Spotting) -> list[_Plan]:
    labels = [label for label, name in enumerate(spotting.taxonomy.names) if name in STRUCTURAL_CLASSES]
    rows = np.flatnonzero(np.isin(spotting.label, labels))
    strokes, view_index = spotting.drawing.strokes[rows], spotting.view[rows]
    views = dict(enumerate(spotting.views)) or {UNKNOWN: View("plan", spotting.drawing.extent_mm)}
    return [
        _Plan(drawing_index, None if index == UNKNOWN else index, view, IndexedStrokes(strokes[view_index == index]))
        for index, view in views.items()
        if view.counted
    ]


def _align_plan(plan: _Plan, below: _Plan) -> Array:
    """Return the rigid transform under which most of the structure of `plan` lies on that of `below`.

    Floors with different layouts may not register, so the alignments of the boxes' centres and corners also compete.
    """
    corners = [[0, 1], [2, 1], [0, 3], [2, 3]]
    shifts = [compute_box_centres(below.box) - compute_box_centres(plan.box), *(below.box - plan.box)[corners]]
    candidates = [make_transform(*shift) for shift in shifts]
    centre = np.append(compute_box_centres(plan.box), 1)
    for registration in find_registrations(plan.structure, below.structure):
        if not registration.is_mirrored and abs(registration.scale - 1) <= MAX_SCALE_ERROR:
            rotation = make_transform(angle=registration.angle)
            candidates.append(make_transform(*((registration.matrix - rotation) @ centre)[:2]) @ rotation)
    return max(candidates, key=lambda matrix: below.structure.measure_overlap(plan.structure, matrix))
