"""The records of a schedule. They hold no geometry, so they are cheap to keep and to send between processes."""

from dataclasses import dataclass, field

from planspot.core import Box, View


@dataclass(frozen=True, eq=False)
class ScheduleDrawing:
    """A file that was read."""

    index: int  # in the list of take-offs
    name: str  # distinct within the schedule
    stroke_count: int
    scale: str  # in words, with its basis
    views: tuple[View, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ScheduleLevel:
    """A counted view. It stands for `multiplier` floors."""

    name: str
    drawing: ScheduleDrawing
    view: int | None  # index into `drawing.views`; None for what lies in no view
    page: int | None  # None unless the file is a PDF
    multiplier: int
    scale: str
    is_scale_guessed: bool
    gross_area_m2: float


@dataclass(frozen=True, eq=False)
class SymbolItem:
    """One symbol of a level. The fields that `Symbol` also has keep their meaning."""

    level: ScheduleLevel
    id: int
    name: str  # the class, or the name of a named count
    kind: str | None
    status: str | None
    type: str | None
    tag: str | None
    width_mm: int | None
    height_mm: int | None
    length_mm: int
    depth_mm: int
    score: float
    layer: str
    entity: str
    is_named: bool = False  # part of a named count, whose ids are separate from those of the drawing's symbols


@dataclass(frozen=True, eq=False)
class Line:
    """The symbols that are priced together: doors or windows of one tag or size, or other symbols of one kind."""

    number: int  # the schedule number, from 1
    name: str
    kind: str | None
    status: str | None
    tag: str | None
    width_mm: int | None
    height_mm: int | None
    items: tuple[SymbolItem, ...] = field(repr=False)

    @property
    def total(self) -> int:
        """The number of symbols on all floors."""
        return sum(item.level.multiplier for item in self.items)


@dataclass(frozen=True, eq=False)
class RoomItem:
    level: ScheduleLevel
    id: int
    name: str | None
    number: str | None
    area_m2: float
    perimeter_m: float
    net_perimeter_m: float
    printed_area_m2: float | None


@dataclass(frozen=True, eq=False)
class WallItem:
    level: ScheduleLevel
    id: int
    position: str  # "exterior wall", "interior wall" or "curtain wall"
    thickness_mm: int
    length_m: float
    net_length_m: float  # less doors, windows and passages


@dataclass(frozen=True, eq=False)
class Check:
    """Something that a person should look at before relying on the totals."""

    topic: str  # one of `checks.TOPICS`
    message: str
    file: str
    drawing_index: int | None = None  # None for a file that was not read
    page: int | None = None
    view: int | None = None
    symbol: int | None = None
    bbox_mm: Box | None = None  # in drawing coordinates
