"""`Spotting`: the class and instance of every stroke of a drawing."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np

from planspot.core.arrays import Array, compute_group_bounds, compute_group_mode, factorize, split_rows_by_group
from planspot.core.drawing import Box, Drawing, Status
from planspot.core.overrides import Overrides
from planspot.core.taxonomy import Taxonomy

UNKNOWN = -1
LOW_SCORE_THRESHOLD = 0.75  # A symbol with a lower score is shown as doubtful.


class Evidence(IntEnum):
    """What decided a stroke's class."""

    NONE = 0
    MODEL = 1
    LAYER = 2
    BLOCK = 3
    ENTITY = 4  # the entity's type, as for a dimension
    PERSON = 5
    GENERATOR = 6
    CANDIDATE = 7  # the model alone, for a class that is not counted without a name, a text or a person


@dataclass(frozen=True)
class View:
    """One plan, elevation, detail, legend or title block of a sheet.

    Attributes:
        counted: Whether the view's symbols are part of the totals.
        reason: Why the view is not counted, as a phrase such as "repeats view 1"; None if it is counted.
        level: The name of the floor, distinct among the counted views; None if the view is not counted.
        multiplier: The number of floors that the view stands for, such as 4 for "Typical floor 2-5".
        is_corrected: Whether a correction has set `counted`.
        given_level: The name that a correction has given the level, which no title or file name replaces.
    """

    kind: str
    bbox_mm: Box
    title: str = ""
    counted: bool = True
    reason: str | None = None
    level: str | None = None
    multiplier: int = 1
    is_corrected: bool = False
    given_level: str | None = None

    def exclude(self, reason: str) -> "View":
        """Return a copy that is not counted because of `reason`."""
        return replace(self, counted=False, reason=reason, level=None)

    def include(self, level: str) -> "View":
        """Return a copy that is counted. Its level is named `level` unless it already has a name."""
        return replace(self, counted=True, reason=None, level=self.level or level)


@dataclass(frozen=True, eq=False)
class Segment:
    """One symbol of a countable class, or all the strokes of an uncountable one."""

    id: int | None  # the symbol's instance number; None where the strokes are not one symbol
    name: str
    kind: str | None
    score: float
    evidence: Evidence
    bbox_mm: Box
    view: int | None
    counted: bool  # false for a demolished symbol, for a mere candidate, and in a view that is not counted
    rows: Array = field(repr=False)
    status: str | None = field(default=None, kw_only=True)  # of a symbol's layer: "new", "existing" or "demolish"


@dataclass(frozen=True, eq=False)
class Spotting:
    """A class, an instance and a score for each stroke of `drawing`.

    Labels may be partial: UNKNOWN as a label means unscored, and as the instance of a countable class it means that
    the stroke's symbol is not annotated. Instance numbers are unique within the drawing.

    The arrays are read-only, because segments and measurements are cached. Use `dataclasses.replace` to change one.
    """

    drawing: Drawing
    label: Array  # index into taxonomy.names
    kind: Array  # index into taxonomy.kinds
    instance: Array
    score: Array
    evidence: Array  # an Evidence
    view: Array  # index into views
    taxonomy: Taxonomy = field(default_factory=Taxonomy.default)
    views: tuple[View, ...] = ()
    choices: Array | None = None  # (strokes, classes): where a label is one of several, all that are acceptable
    overrides: Overrides = field(default_factory=Overrides)  # the measurements that corrections have set

    COLUMNS = ("label", "kind", "instance", "score", "evidence", "view")

    def __post_init__(self) -> None:
        for name in self.COLUMNS:
            if len(getattr(self, name)) != len(self.drawing):
                raise ValueError(f"{name} has {len(getattr(self, name))} rows for {len(self.drawing)} strokes")
            column = getattr(self, name).view()
            column.flags.writeable = False
            object.__setattr__(self, name, column)

    @classmethod
    def from_drawing(cls, drawing: Drawing, **columns: Any) -> Self:
        """Return labels for `drawing` from `columns`. Omitted columns are UNKNOWN, and scores are 1."""
        stroke_count = len(drawing)
        defaults: dict[str, Any] = {name: np.full(stroke_count, UNKNOWN, np.int32) for name in cls.COLUMNS}
        defaults |= {"score": np.ones(stroke_count, np.float32), "evidence": np.zeros(stroke_count, np.uint8)}
        return cls(drawing, **(defaults | columns))

    def __len__(self) -> int:
        return len(self.drawing)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.drawing.name}: {len(self)} strokes, {self.counts()}>"

    def __getitem__(self, rows: Array | slice) -> Self:
        """Select strokes, as in `result[result.score > 0.9]`."""
        columns = {name: getattr(self, name)[rows] for name in self.COLUMNS}
        choices = None if self.choices is None else self.choices[rows]
        return replace(self, drawing=self.drawing[rows], choices=choices, **columns)

    def only(self, *names: str) -> Self:
        """Select the strokes of some classes or kinds, as in `result.only("door", "toilet")`.

        Raises:
            PlanspotError: A name is not in the taxonomy.
        """
        keep = np.zeros(len(self), bool)
        for label, kind in map(self.taxonomy.resolve, names):
            keep |= self.label == label if kind == UNKNOWN else self.kind == kind
        return self[keep]

    def map_taxonomy(self, taxonomy: Taxonomy, *, guess_kinds: bool = False) -> Self:
        """Return the labels in another taxonomy, matched by name. A kind in one may be a class in the other.

        Args:
            taxonomy: The target. A stroke with no counterpart in it becomes UNKNOWN.
            guess_kinds: Where only the kinds of a class exist in `taxonomy`, map strokes without a kind to the first.
        """
        if self.taxonomy.is_equivalent(taxonomy):
            return replace(self, taxonomy=taxonomy)
        by_class = taxonomy.find_names([(c.name, *(c.kinds if guess_kinds else ())) for c in self.taxonomy.classes])
        by_kind = taxonomy.find_names([(name,) for name in self.taxonomy.kinds])[self.kind]
        is_by_kind = by_kind[:, :1] != UNKNOWN
        label, kind = np.where(is_by_kind, by_kind, by_class[self.label]).T
        labels = np.arange(len(taxonomy))
        choices = (self.accepted & ~is_by_kind) @ (by_class[:-1, :1] == labels) | (label[:, None] == labels)
        label = np.where((label == UNKNOWN) & choices.any(1), choices.argmax(1), label)
        return replace(self, taxonomy=taxonomy, label=label, kind=kind, choices=choices)

    @property
    def accepted(self) -> Array:
        """(strokes, classes): the classes that count as right for each stroke; none for an unscored one."""
        return self.label[:, None] == np.arange(len(self.taxonomy)) if self.choices is None else self.choices

    @cached_property
    def segments(self) -> list[Segment]:
        """In order of class, then instance. Unscored strokes are in none."""
        rows = np.flatnonzero(self.label != UNKNOWN)
        instance = np.where(self.taxonomy.countable[self.label], self.instance, UNKNOWN)
        group = factorize(np.c_[self.label[rows], instance[rows]])
        members = split_rows_by_group(group)
        boxes = compute_group_bounds(self.drawing.strokes.bounds[rows], group, len(members)).tolist()
        scores = (np.bincount(group, self.score[rows]) / np.bincount(group)).tolist()
        kinds, evidences, views, statuses = (
            compute_group_mode(column[rows], group).tolist()
            for column in (self.kind, self.evidence, self.view, self.drawing.status)
        )
        segments = []
        for member, box, score, kind, evidence, view, status in zip(
            members, boxes, scores, kinds, evidences, views, statuses, strict=True
        ):
            first_row = rows[member[0]]
            is_symbol = bool(instance[first_row] != UNKNOWN)
            is_countable = is_symbol and status != Status.DEMOLISH and evidence != Evidence.CANDIDATE
            segments.append(
                Segment(
                    id=int(instance[first_row]) if is_symbol else None,
                    name=self.taxonomy.names[self.label[first_row]],
                    kind=self.taxonomy.kinds[kind] if is_symbol and kind != UNKNOWN else None,
                    score=score,
                    evidence=Evidence(evidence),
                    bbox_mm=tuple(box),
                    view=view if is_symbol and view != UNKNOWN else None,
                    counted=is_countable and (view == UNKNOWN or self.views[view].counted),
                    rows=rows[member],
                    status=Status(status).name.lower() if is_symbol and status != Status.NONE else None,
                )
            )
        return segments

    @property
    def symbols(self) -> list[Segment]:
        return [segment for segment in self.segments if segment.id is not None]

    def counts(self, view: int | None = None) -> dict[str, int]:
        """Return the number of symbols per class in all counted views, or in the view with the index `view`.

        Demolished symbols and candidates are left out.
        """
        counts: dict[str, int] = {}
        for segment in self.segments:
            is_excluded = segment.status == "demolish" or segment.evidence == Evidence.CANDIDATE
            if segment.counted if view is None else (segment.view == view and not is_excluded):
                counts[segment.name] = counts.get(segment.name, 0) + 1
        return counts

    def count_all_floors(self) -> dict[str, int]:
        """Return `counts()` with each symbol weighted by the `multiplier` of its view."""
        counts: dict[str, int] = {}
        for segment in self.segments:
            if segment.counted:
                multiplier = 1 if segment.view is None else self.views[segment.view].multiplier
                counts[segment.name] = counts.get(segment.name, 0) + multiplier
        return counts
