"""The records of the building model. Geometry is in drawing coordinates, in millimetres.

The `id` of a wall, opening or room is its index in the lists of `Building`. Ids follow the view and then the position,
so the same labels always give the same ids.
"""

from dataclasses import dataclass, field
from typing import Literal

from shapely import LineString, MultiPolygon, Polygon

from planspot.core import Box, Diagnostic

MM2_PER_M2 = 1e6


@dataclass(frozen=True, eq=False)
class Wall:
    """A straight or curved run of constant thickness, which continues through its openings and its junctions."""

    id: int
    view: int | None  # index into the views; None if the drawing has none
    centreline: LineString  # ends on the centreline of the wall that it meets
    thickness_mm: int  # 0 for a wall drawn as a single line
    is_exterior: bool
    is_curtain_wall: bool
    openings: tuple[int, ...]  # ids of the door and window symbols in it
    joins: tuple[int, ...]  # ids of the walls that it meets

    @property
    def length_mm(self) -> float:
        return self.centreline.length

    @property
    def polygon(self) -> Polygon:
        """The centreline widened to the thickness, with flat ends."""
        return self.centreline.buffer(self.thickness_mm / 2, cap_style="flat", join_style="mitre")


@dataclass(frozen=True, eq=False)
class Opening:
    """The gap in a wall that a door or window fills, or a passage without either."""

    id: int
    view: int | None
    kind: Literal["door", "window", "passage"]
    symbol: int | None  # id of the door or window symbol
    wall: int | None  # id of the host wall
    line: LineString  # from jamb to jamb, along the middle of the wall
    rooms: tuple[int | None, int | None]  # ids of the rooms to the left and right of `line`; None for no room

    @property
    def width_mm(self) -> int:
        """The clear width between the jambs, which includes any frame."""
        return round(self.line.length)


@dataclass(frozen=True, eq=False)
class Room:
    """A space between wall faces. Columns and enclosed rooms are holes in `polygon`."""

    id: int
    view: int | None
    name: str | None  # the names of open-plan zones are joined with " / "
    number: str | None
    polygon: Polygon
    net_perimeter_m: float  # the perimeter less doors and passages, as for skirting
    symbols: tuple[int, ...]  # ids of the symbols that stand in it
    openings: tuple[int, ...]  # ids of the `Opening` records in its boundary
    score: float  # from 0 to 1; ranks rooms by their evidence, and is not a calibrated probability
    printed_area_m2: float | None

    @property
    def area_m2(self) -> float:
        return self.polygon.area / MM2_PER_M2

    @property
    def perimeter_m(self) -> float:
        return self.polygon.length / 1000


@dataclass(frozen=True, eq=False)
class Floor:
    """The totals of one counted view, without its multiplier."""

    view: int | None
    outline: MultiPolygon  # along the outer faces of the exterior walls; courtyards are holes
    net_area_m2: float  # of the rooms
    wall_length_m: float
    exterior_wall_length_m: float
    room_count: int

    @property
    def gross_area_m2(self) -> float:
        return self.outline.area / MM2_PER_M2


@dataclass(frozen=True)
class Finding:
    """A place where the labels or the printed text disagree with the building."""

    code: Literal["opening_without_wall", "fixture_without_room", "missed_opening", "area_mismatch"]
    view: int | None
    bbox_mm: Box
    message: str
    symbol: int | None = None
    opening: int | None = None
    room: int | None = None


@dataclass(frozen=True, eq=False)
class Building:
    """The model of all counted views."""

    walls: list[Wall] = field(default_factory=list)
    openings: list[Opening] = field(default_factory=list)
    rooms: list[Room] = field(default_factory=list)
    floors: list[Floor] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
