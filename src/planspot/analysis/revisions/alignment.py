"""Alignment of an old revision with a new one, as a whole or view by view."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from planspot.analysis.matching.registration import IndexedStrokes, Registration, register_strokes
from planspot.core import Array, Origin, PlanspotError, Spotting, Strokes, make_transform
from planspot.core.geometry.boxes import compute_box_areas, intersect_boxes, transform_box

MIN_OVERLAP = 0.35  # of either revision's length, for the two to be related
MIN_REVERSE_OVERLAP = 0.05  # of the other one's
MIN_MATCH_COUNT = 6
SUFFICIENT_OVERLAP = 0.9  # A view that the whole drawing's transform maps this well is not registered separately.
COMMON_TRANSFORM_BONUS = 0.1
MAX_SHARED_AREA = 0.5  # of the smaller of two views that different transforms map to one position
MAX_CANDIDATE_VIEWS = 3
GUTTER_MM = 5000


@dataclass(frozen=True, eq=False)
class Alignment:
    """The transforms from the old revision's drawing coordinates to the new one's.

    Attributes:
        registration: The transform of the counted views taken together.
        matrices: The transform of each old view, and last that of strokes in no view, shape (view_count + 1, 3, 3). A
            view whose position another one has taken is mapped beside the new drawing.
        unmatched_views: The indices of those views.
    """

    registration: Registration
    matrices: Array
    unmatched_views: frozenset[int]

    def map_strokes(self, strokes: Strokes, views: Array) -> Strokes:
        """Map old `strokes`, each by the transform of its entry in `views`."""
        matrices = self.matrices[:, :2]
        point_views = np.repeat(views, strokes.counts)
        points = np.einsum("nij,nj->ni", matrices[point_views, :, :2], strokes.points) + matrices[point_views, :, 2]
        return replace(strokes, points=points)

    def get_matrix(self, view: int | None) -> Array:
        return self.matrices[-1 if view is None else view]


class _Candidate(NamedTuple):
    score: float
    view: int
    matrix: Array


def align_revisions(old: Spotting, new: Spotting) -> Alignment:
    """Register the counted views of `old` with those of `new`.

    Raises:
        PlanspotError: The drawings have too little in common to be revisions of one plan.
    """
    whole_target = _index_counted_views(new)
    common = _register_related(_index_counted_views(old), whole_target)
    old_views, new_views = _index_each_view(old), _index_each_view(new)
    candidates, registrations = [], []
    for view, source in old_views.items():
        overlap = whole_target.measure_overlap(source, common.matrix) if common else 0
        if common:
            candidates.append(_Candidate(overlap + COMMON_TRANSFORM_BONUS, view, common.matrix))
        if overlap < SUFFICIENT_OVERLAP and len(old_views) + len(new_views) > 2:
            targets = sorted(new_views.values(), key=lambda target: -np.isin(source.keys, target.keys).sum())
            for target in targets[:MAX_CANDIDATE_VIEWS]:
                if (match := _register_related(source, target)) and match.source_overlap >= MIN_OVERLAP:
                    candidates.append(_Candidate(match.source_overlap, view, match.matrix))
                    registrations.append(match)
    registration = common or max(registrations, key=lambda match: match.match_count, default=None)
    if registration is None:
        raise PlanspotError(
            f"{old.drawing.name} and {new.drawing.name} are not revisions of one plan: "
            f"no alignment makes {MIN_OVERLAP:.0%} of the line work of either coincide with the other"
        )
    matrices = np.tile(registration.matrix, (len(old.views) + 1, 1, 1))
    assigned = _assign_views(old, candidates)
    old_left = transform_box(old.drawing.extent_mm, registration.matrix)[0]
    beside = make_transform(new.drawing.extent_mm[2] + GUTTER_MM - old_left) @ registration.matrix
    for view in old_views:
        matrices[view] = assigned.get(view, beside)
    return Alignment(registration, matrices, frozenset(old_views.keys() - assigned.keys()))


def _register_related(source: IndexedStrokes, target: IndexedStrokes) -> Registration | None:
    match = register_strokes(source, target)
    if match is None or match.match_count < MIN_MATCH_COUNT:
        return None
    low, high = sorted((match.source_overlap, match.target_overlap))
    return match if high >= MIN_OVERLAP and low >= MIN_REVERSE_OVERLAP else None


def _get_line_work_mask(spotting: Spotting) -> Array:
    return (spotting.drawing.origin != Origin.GLYPH) & ~spotting.drawing.outlier_mask


def _index_counted_views(spotting: Spotting) -> IndexedStrokes:
    """Index the plans alone, because unrelated sheets of one office share their frame and title block."""
    is_counted = np.array([view.counted for view in spotting.views] + [not spotting.views])[spotting.view]
    return IndexedStrokes(spotting.drawing.strokes[_get_line_work_mask(spotting) & is_counted])


def _index_each_view(spotting: Spotting) -> dict[int, IndexedStrokes]:
    mask = _get_line_work_mask(spotting)
    counted = (index for index, view in enumerate(spotting.views) if view.counted)
    strokes = {index: spotting.drawing.strokes[mask & (spotting.view == index)] for index in counted}
    return {index: IndexedStrokes(members) for index, members in strokes.items() if len(members)}


def _assign_views(old: Spotting, candidates: list[_Candidate]) -> dict[int, Array]:
    """Select a transform per view, best first, so that two similar floors are not both mapped onto one."""
    assigned: dict[int, tuple[Array, Array]] = {}
    for _, view, matrix in sorted(candidates, key=lambda candidate: -candidate.score):
        if view in assigned:
            continue
        own_box = np.array(old.views[view].bbox_mm)
        box = np.array(transform_box(own_box, matrix))
        is_taken = (
            compute_box_areas(intersect_boxes(box, other_box))
            > MAX_SHARED_AREA * min(compute_box_areas(box), compute_box_areas(other_box))
            for other_matrix, other_box in assigned.values()
            if abs(transform_box(own_box, other_matrix) - box).max() > GUTTER_MM / 10
        )
        if not any(is_taken):
            assigned[view] = matrix, box
    return {view: matrix for view, (matrix, _) in assigned.items()}
