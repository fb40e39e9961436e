"""The records of a comparison."""

from dataclasses import dataclass, field
from typing import Literal

from planspot.analysis.symbols.records import Symbol
from planspot.core import Array, Box, Measure

ChangeStatus = Literal["added", "removed", "moved", "changed"]
CHANGE_STATUSES: tuple[ChangeStatus, ...] = ("added", "removed", "moved", "changed")


@dataclass(frozen=True, eq=False)
class Occurrence:
    """A symbol in one revision.

    Attributes:
        symbol: Its class, kind, tag and size. Unless `is_labelled`, this is the record of a symbol that it resembles.
        is_labelled: Whether `symbol` is the revision's own record of these strokes.
        rows: Its strokes in that revision's drawing.
        bbox_mm: In that revision's drawing coordinates.
        view: Its index into that revision's views.
    """

    symbol: Symbol
    is_labelled: bool
    rows: Array = field(repr=False)
    bbox_mm: Box
    view: int | None


@dataclass(frozen=True, eq=False)
class Change:
    """A symbol that differs between the revisions. `old` is None if it was added, and `new` if it was removed."""

    status: ChangeStatus
    old: Occurrence | None
    new: Occurrence | None
    bbox_mm: Box  # in the new revision's drawing coordinates; of a removed symbol, where it would be
    distance_mm: float = 0  # between the two positions

    @property
    def latest(self) -> Occurrence:
        """The occurrence in the new revision, or else in the old one."""
        return next(occurrence for occurrence in (self.new, self.old) if occurrence)

    @property
    def name(self) -> str:
        return self.latest.symbol.name


@dataclass(frozen=True)
class QuantityChange:
    """One total on all floors, in the stored unit of `measure`."""

    item: str  # a class, "wall", "room" or "floor area"
    kind: str | None
    measure: Measure
    before: float
    change: float
    measured: float  # by the new revision's own take-off, whose labels may also differ where the geometry does not

    @property
    def after(self) -> float:
        return self.before + self.change
