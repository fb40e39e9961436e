"""Resolution of the views of one or more drawings: each floor is counted once, under a distinct level name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from planspot.analysis.matching.search import SpottingT
from planspot.analysis.views.kinds import PLAN_KINDS, describe_kind
from planspot.analysis.views.levels import parse_level, remove_scale_note
from planspot.analysis.views.overlaps import find_duplicate_rows
from planspot.analysis.views.plan_geometry import PlanGeometry
from planspot.analysis.views.repeats import Relation, find_relations
from planspot.core import Diagnostic, View
from planspot.core.arrays import split_rows_by_group
from planspot.core.geometry.boxes import union_boxes


def resolve_views(spottings: Sequence[SpottingT]) -> list[SpottingT]:
    """Count each floor once across `spottings`, and give every counted view a distinct level name.

    `detect_views` calls this for one drawing; call it again on the results of several files. Only counted views are
    compared, and no view becomes counted. A view that a correction has set stays as it is.

    Args:
        spottings: Labels with detected views. Of equally good views, the one in the earlier drawing counts.

    Returns:
        The same labels with updated views. A repeated view has `counted` false and a `reason`. Where two counted views
        overlap, the second copy of the strokes moves to an appended view of the kind "overlap". If nothing tells a copy
        from another floor, its drawing gains the diagnostic "ambiguous_repeat".
    """
    views = [list(spotting.views) for spotting in spottings]
    columns = [spotting.view.copy() for spotting in spottings]
    drawings = [spotting.drawing for spotting in spottings]
    plans = _collect_plans(spottings)

    def name_view(plan: PlanGeometry, context: PlanGeometry) -> str:
        suffix = "" if plan.drawing_index == context.drawing_index else f" of {plan.spotting.drawing.name}"
        return f"view {plan.view_index + 1}{suffix}"

    if any(plan.view.kind in PLAN_KINDS for plan in plans):
        # A drawing without a plan counts its best view, which is unnecessary in a set that has plans.
        for plan in plans:
            if plan.view.kind not in PLAN_KINDS and not plan.view.is_corrected:
                views[plan.drawing_index][plan.view_index] = plan.view.exclude(describe_kind(plan.view.kind))
    for relation in find_relations([plan for plan in plans if plan.view.kind in PLAN_KINDS]):
        plan, original = relation.plan, relation.original
        if relation.cause == "overlap":
            rows, original_rows = find_duplicate_rows(plan, original, relation.matrix)
            for owner, other, moved in ((plan, original, rows), (original, plan, original_rows)):
                moved = moved[columns[owner.drawing_index][moved] == owner.view_index]
                if len(moved):
                    box = tuple(union_boxes(owner.spotting.drawing.strokes.bounds[moved]).tolist())
                    columns[owner.drawing_index][moved] = len(views[owner.drawing_index])
                    reason = f"part of view {owner.view_index + 1} that {name_view(other, owner)} also shows"
                    views[owner.drawing_index].append(View("overlap", box).exclude(reason))
            continue
        name = name_view(original, plan)
        views[plan.drawing_index][plan.view_index] = plan.view.exclude(_describe_relation(relation, name))
        if relation.cause == "ambiguous":
            drawings[plan.drawing_index] = drawings[plan.drawing_index].add_diagnostics(_warn_of_repeat(plan, name))
    return [
        replace(spotting, drawing=drawing, views=named, view=column)
        for spotting, drawing, named, column in zip(spottings, drawings, name_levels(views), columns, strict=True)
    ]


def name_levels(views: list[list[View]]) -> list[tuple[View, ...]]:
    """Set the `level` and `multiplier` of the counted views of each drawing from their titles."""
    named = [list(drawing_views) for drawing_views in views]
    occurrences = Counter[str]()
    used_names = set()
    for drawing_views in named:
        for index, view in enumerate(drawing_views):
            if not view.counted:
                continue
            stem = view.given_level or remove_scale_note(view.title)
            name = ""
            while not name or name.casefold() in used_names:
                occurrences[stem.casefold()] += 1
                number = occurrences[stem.casefold()]
                name = f"Plan {number}" if not stem else stem if number == 1 else f"{stem} ({number})"
            used_names.add(name.casefold())
            multiplier = view.multiplier if view.is_corrected else len(parse_level(view.title).numbers) or 1
            drawing_views[index] = replace(view, level=name, multiplier=multiplier)
    return [tuple(drawing_views) for drawing_views in named]


def _collect_plans(spottings: Sequence[SpottingT]) -> list[PlanGeometry]:
    plans = []
    for drawing_index, spotting in enumerate(spottings):
        for rows in split_rows_by_group(spotting.view):
            view_index = int(spotting.view[rows[0]])
            if view_index >= 0 and spotting.views[view_index].counted:
                plans.append(PlanGeometry(spotting, drawing_index, view_index, rows))
    return plans


def _describe_relation(relation: Relation, original_name: str) -> str:
    kind = relation.plan.view.kind
    if relation.cause == "part":
        is_enlarged = np.linalg.norm(relation.matrix[:2, 0]) < 0.9
        return f"{'enlarges' if is_enlarged else 'repeats'} a part of {original_name}"
    if kind != "plan":
        return f"{describe_kind(kind)} of a floor that {original_name} shows"
    return f"repeats {original_name}"


def _warn_of_repeat(plan: PlanGeometry, original_name: str) -> Diagnostic:
    return Diagnostic(
        "ambiguous_repeat",
        "view {view} is identical to {original}, and no title tells a copy from another floor. It is not counted; "
        "if it is another floor, count it in planspot review",
        view=plan.view_index + 1,
        original=original_name,
    )
