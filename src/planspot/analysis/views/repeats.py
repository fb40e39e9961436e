"""Detection of plans that repeat another plan, wholly or in part."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from planspot.analysis.matching.registration import IndexedStrokes, Registration, find_registrations
from planspot.analysis.views.kinds import PLAN_KINDS, STRUCTURAL_KINDS
from planspot.analysis.views.overlaps import is_tiled
from planspot.analysis.views.plan_geometry import PlanGeometry
from planspot.analysis.views.text_patterns import fold_text
from planspot.core import Array, transform_points
from planspot.core.arrays import compute_ragged_indices, factorize
from planspot.core.geometry.boxes import contains

logger = logging.getLogger(__name__)

MAX_CANDIDATES = 5  # better plans that each plan is registered with, which keeps the time linear
HOLDERS_PER_KEY = 8

# The fraction of a plan's fabric that must lie on another plan for it to be a repeat. Different floors of one building
# share their outer walls, columns and cores, so the threshold is high unless the titles support a repeat.
MIN_OVERLAP = 0.88
MIN_OVERLAP_WITH_TITLE = 0.6
MIN_MATCH_COUNT = 6
MIN_MATCH_FRACTION = 0.05
MAX_PART_OVERLAP = 0.7  # A repeat that shows less of the original than this is a part of it.
MIN_COMPLETENESS = 0.8
MIN_DOOR_COUNT = 4
SCALE_TOLERANCE = 0.05


@dataclass(frozen=True, eq=False)
class Relation:
    """The finding that `plan` shows what `original` counts.

    Attributes:
        cause: "copy" for the whole floor, "ambiguous" for a copy that could be another floor, "part" for a part of it,
            "trade" for another trade's plan of a counted floor, or "overlap" where both plans count and share a strip.
        matrix: The transform from `plan` to `original`. It is the identity for "trade", which needs no registration.
    """

    plan: PlanGeometry
    original: PlanGeometry
    cause: Literal["copy", "ambiguous", "part", "trade", "overlap"]
    matrix: Array = field(default_factory=lambda: np.eye(3))


def find_relations(plans: list[PlanGeometry]) -> list[Relation]:
    """Return at most one relation per plan that is not to be counted, then the overlaps between the others."""
    if len(plans) < 2:
        return []
    plans = sorted(plans, key=_rank_plan)
    repeats: dict[PlanGeometry, Relation] = {}
    overlaps = []

    def find_counted(plan: PlanGeometry) -> PlanGeometry:
        while plan in repeats:
            plan = repeats[plan].original
        return plan

    for plan, candidates in zip(plans, _find_candidates(plans), strict=True):
        for candidate in candidates:
            counted = find_counted(candidate)
            if plan in repeats or counted is plan or not _can_repeat(plan, counted):
                continue
            relation = _compare_plans(plan, candidate)
            if relation and relation.cause == "overlap":
                overlaps.append(relation)
            elif relation and relation.plan not in repeats and not relation.plan.view.is_corrected:
                repeats[relation.plan] = relation
    for relation in _find_trade_plans([plan for plan in plans if plan not in repeats]):
        repeats[relation.plan] = relation
    return [replace(relation, original=find_counted(relation.original)) for relation in repeats.values()] + [
        relation for relation in overlaps if relation.plan not in repeats and relation.original not in repeats
    ]


def _rank_plan(plan: PlanGeometry) -> tuple[float, ...]:
    """Return a sort key that puts the best view of a floor first."""
    view = plan.view
    # The logarithm is rounded, so that a few false symbols do not outweigh the order of the views.
    symbol_rank = round(np.log2(1 + plan.count_symbols("door", "window", "fixture", "furniture", "appliance")))
    is_inferior = plan.has_cue("existing") or plan.has_cue("enlarged")
    kind_rank = PLAN_KINDS.index(view.kind)
    return (
        not view.is_corrected,
        kind_rank,
        is_inferior,
        not plan.level.is_known,
        not view.title,
        -symbol_rank,
        len(view.title),
    )


def _find_candidates(plans: list[PlanGeometry]) -> list[list[PlanGeometry]]:
    """Return for each plan the earlier plans to register it with: of its level, and with most descriptors in common."""
    holder = np.repeat(np.arange(len(plans)), [len(plan.fabric.keys) for plan in plans])
    key = factorize(np.concatenate([plan.fabric.keys for plan in plans]))
    order = np.argsort(key, kind="stable")
    holder, key = holder[order], key[order]
    start_index = np.searchsorted(key, key)
    entry, offset = compute_ragged_indices(np.minimum(np.arange(len(key)) - start_index, HOLDERS_PER_KEY))
    pairs, pair_index = np.unique(holder[entry] * len(plans) + holder[start_index[entry] + offset], return_inverse=True)
    votes = np.bincount(pair_index, 1 / np.bincount(key)[key[entry]])  # A rare key is better evidence.
    similar = defaultdict(list)
    for pair in pairs[np.argsort(-votes, kind="stable")].tolist():
        similar[pair // len(plans)].append(pair % len(plans))

    candidates = []
    by_floor = defaultdict[int | str, list[int]](list)
    for index, plan in enumerate(plans):
        floors: list[int | str] = [*plan.level.numbers] or [plan.level.name] * plan.level.is_known
        same_level = [other for floor in floors for other in by_floor[floor][-MAX_CANDIDATES:]][:MAX_CANDIDATES]
        compatible = [other for other in similar[index] if _can_repeat(plan, plans[other])]
        preceding = range(max(index - 2, 0), index)  # Tiles are consecutive, and may have few descriptors in common.
        others = dict.fromkeys([*same_level, *compatible[:MAX_CANDIDATES], *preceding])
        candidates.append([plans[other] for other in others])
        for floor in floors:
            by_floor[floor].append(index)
    return candidates


def _can_repeat(plan: PlanGeometry, other: PlanGeometry) -> bool:
    """Return whether the titles allow both plans to show one floor. Another trade may number a named floor."""
    is_renamed = bool(plan.level.numbers) != bool(other.level.numbers) and plan.level.building == other.level.building
    return not plan.level.is_different(other.level) or (plan.is_secondary and is_renamed)


def _compare_plans(plan: PlanGeometry, better: PlanGeometry) -> Relation | None:
    """Return how `plan` and `better` repeat each other, or None."""
    min_match_count = MIN_MATCH_FRACTION * min(len(plan.fabric.chords), len(better.fabric.chords), 1_000)
    for registration in find_registrations(plan.fabric, better.fabric):
        # Only a floor plan keeps the strokes that the other tile lacks: another trade's tile adds nothing.
        if plan.is_secondary == better.is_secondary and is_tiled(plan, better, registration):
            return Relation(plan, better, "overlap", registration.matrix)
        is_reliable = registration.match_count >= max(MIN_MATCH_COUNT, min_match_count)
        if is_reliable and (relation := _find_repeat(plan, better, registration)):
            return relation
    return None


def _find_repeat(plan: PlanGeometry, better: PlanGeometry, registration: Registration) -> Relation | None:
    """Return the relation that `registration` shows, or None. `better` is the repeat only if it is a mere part."""
    matrix, inverse = registration.matrix, np.linalg.inv(registration.matrix)
    overlap, reverse_overlap = _measure_repeat(plan, better, matrix), _measure_repeat(better, plan, inverse)
    logger.debug(
        "Views %d and %d overlap by %.2f and %.2f", plan.view_index + 1, better.view_index + 1, overlap, reverse_overlap
    )
    contains_better = reverse_overlap >= (MIN_OVERLAP_WITH_TITLE if better.has_cue("enlarged") else MIN_OVERLAP)
    contains_better = contains_better and _is_complete(better, plan, matrix)
    if contains_better and overlap < MAX_PART_OVERLAP and not plan.is_secondary:
        return Relation(better, plan, "part", inverse)
    is_other_trade = plan.is_secondary and plan.view.kind != better.view.kind
    if plan.level.is_same(better.level) or is_other_trade or plan.has_cue("enlarged") or _is_plot(plan, better):
        is_repeat = overlap >= MIN_OVERLAP_WITH_TITLE
    else:
        is_repeat = overlap >= MIN_OVERLAP and _is_complete(plan, better, inverse)
    # A copy's own wires and furniture may be mislabelled as walls, which lowers only `overlap`.
    if not (is_repeat or contains_better):
        return None
    if reverse_overlap < MAX_PART_OVERLAP and not plan.is_secondary:
        return Relation(plan, better, "part", matrix)
    return Relation(plan, better, "ambiguous" if _is_ambiguous(plan, better, registration) else "copy", matrix)


def _is_plot(plan: PlanGeometry, other: PlanGeometry) -> bool:
    """Return whether the plans have one title in two files of one stem, such as a DWG and its PDF plot."""
    source, other_source = plan.spotting.drawing.source, other.spotting.drawing.source
    if not (source and other_source and plan.view.title) or source.suffix.lower() == other_source.suffix.lower():
        return False
    return source.stem == other_source.stem and fold_text(plan.view.title) == fold_text(other.view.title)


def _measure_repeat(plan: PlanGeometry, other: PlanGeometry, matrix: Array) -> float:
    """Return the fraction of the fabric of `plan` that `other` shows, or that of its doors if it is lower.

    Doors tell floors apart that have the same structure. Only a floor plan is sure to have its doors drawn.
    """
    overlap = other.linework.measure_overlap(plan.fabric, matrix)
    if plan.is_secondary == other.is_secondary and min(plan.count_symbols("door"), other.count_symbols("door")):
        allowance = 1 / (1 + plan.count_symbols("door"))  # for one false door
        return min(overlap, other.linework.measure_overlap(plan.doors, matrix) + allowance)
    return overlap


def _is_complete(plan: PlanGeometry, original: PlanGeometry, inverse: Array) -> bool:
    """Return whether `plan` shows what `original` has in its box. An open floor lacks the partitions and doors.

    Several doors in common are enough, so that a copy may omit the outlines of roofs and yards.
    """

    def measure_completeness(subset: IndexedStrokes) -> float:
        is_inside = contains(plan.fabric_box, transform_points(subset.samples[0], inverse))
        return plan.linework.find_covered(subset, inverse)[is_inside].sum() / max(is_inside.sum(), 1)

    subsets = [original.fabric] + [original.doors] * (plan.count_symbols("door") >= MIN_DOOR_COUNT)
    return any(measure_completeness(subset) >= MIN_COMPLETENESS for subset in subsets)


def _is_ambiguous(plan: PlanGeometry, original: PlanGeometry, registration: Registration) -> bool:
    """Return whether neither the titles nor the scale rule out that `plan` is another floor."""
    has_other_subject = bool(plan.view.title) and fold_text(plan.view.title) != fold_text(original.view.title)
    is_other_trade = plan.is_secondary and plan.view.kind != original.view.kind
    is_explained = is_other_trade or plan.level.is_same(original.level) or has_other_subject
    return not is_explained and abs(registration.scale - 1) <= SCALE_TOLERANCE


def _find_trade_plans(plans: list[PlanGeometry]) -> list[Relation]:
    """Relate each trade plan in `plans`, which are in order of preference, to a better plan of its floor.

    A trade plan often omits or simplifies the fabric, so that only its title identifies the floor. If it names no
    floor, or is structural, it is taken to belong to the floor plans unless it has doors of its own.
    """
    relations = []
    counted: list[PlanGeometry] = []
    for plan in plans:
        kind = plan.view.kind
        original = None
        if plan.is_secondary and not plan.view.is_corrected:
            better = [other for other in counted if other.view.kind != kind]
            original = next((other for other in better if plan.level.is_same(other.level)), None)
            if not original and (kind in STRUCTURAL_KINDS or plan.count_symbols("door") < MIN_DOOR_COUNT):
                compatible = (other for other in better if not plan.level.is_different(other.level))
                original = next((other for other in compatible if not other.is_secondary), None)
        if original:
            relations.append(Relation(plan, original, "trade"))
        else:
            counted.append(plan)
    return relations
