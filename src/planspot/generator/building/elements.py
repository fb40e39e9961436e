"""The elements of a storey. Points and directions are complex numbers, and lengths are millimetres."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from planspot.core import Box
from planspot.generator.canvas import Use
from planspot.generator.geometry import ArcFrame

# Added before rounding, so that floating-point error cannot change how a multiple of 0.5 mm rounds.
ROUNDING_OFFSET = 0.137

Role = Literal["outer", "bearing", "partition", "parapet", "railing", "curtain"]
RESIDENTIAL_BUILDINGS = ("house", "flats")


@dataclass(eq=False)
class Cell:
    """A rectangle between wall centre lines, in wing coordinates."""

    x0: int
    y0: int
    x1: int
    y1: int
    use: Use
    unit: int = 0  # Identifier of its flat or suite; 0 for common areas.
    space: int = 0  # Cells with the same non-zero value have no wall between them.
    insets: list[float] = field(default_factory=lambda: [0.0] * 4)  # Distances to the wall faces at x0, y0, x1 and y1.
    entrances: list[complex] = field(default_factory=list)  # In plan coordinates.
    obstacles: list[tuple[complex, complex]] = field(default_factory=list)  # Opposite corners, in plan coordinates.

    @property
    def width(self) -> int:
        return self.x1 - self.x0

    @property
    def depth(self) -> int:
        return self.y1 - self.y0

    @property
    def area(self) -> int:
        return self.width * self.depth

    def get_interval(self, along_x: bool) -> tuple[int, int]:
        return (self.x0, self.x1) if along_x else (self.y0, self.y1)


@dataclass(eq=False)
class Wing:
    """A group of cells on one structural grid, whose lines are `xs` and `ys`."""

    cells: list[Cell]
    xs: list[int]
    ys: list[int]
    frame: ArcFrame = ArcFrame(0j)
    joined: tuple[bool, bool] = (False, False)  # Whether another wing adjoins its start and its end.
    skew: float = 0  # Slope of the end wall.
    shear: float = 0  # Slope of all cross walls.
    jitter: float = 0  # Amplitude of the displacement of corners from the grid.
    has_column_grid: bool = False  # Whether columns are at grid intersections rather than at wall junctions.

    @cached_property
    def extent(self) -> Box:
        """The bounding box (x0, y0, x1, y1), in wing coordinates."""
        x0, y0, x1, y1 = zip(*((cell.x0, cell.y0, cell.x1, cell.y1) for cell in self.cells), strict=True)
        return min(x0), min(y0), max(x1) + abs(self.skew) * self.ys[-1], max(y1)

    def get_point(self, x: float, y: float) -> complex:
        """Convert wing coordinates to plan coordinates."""
        if self.skew and x == self.xs[-1]:
            x += max(0, self.skew * y, self.skew * (y - self.ys[-1]))
        displacement = self.jitter * complex(math.sin(y / 2300 + x / 5100), math.sin(x / 2700 - y / 4300 + 1))
        return self.frame.get_point(x + self.shear * y + displacement.real, y + displacement.imag)

    def get_clear_rect(self, cell: Cell) -> tuple[complex, complex, float, float]:
        """Return the corner, direction, width and depth of the rectangle between the wall faces of `cell`."""
        x0, y0 = cell.x0 + cell.insets[0], cell.y0 + cell.insets[1]
        x1, y1 = cell.x1 - cell.insets[2], cell.y1 - cell.insets[3]
        width = (x1 - x0) * min(1 - self.frame.curvature * y for y in (y0, y1))
        direction = self.frame.get_tangent((x0 + x1) / 2)
        corner = self.get_point((x0 + x1) / 2, (y0 + y1) / 2) - direction * complex(width, y1 - y0) / 2
        return corner, direction, width, y1 - y0


@dataclass(frozen=True)
class Opening:
    kind: str  # A door kind, a window kind or "gap".
    start: float
    width: float
    side: int = 1  # 1 if it swings to the left of the wall, -1 if to the right.
    hinged_at_end: bool = False
    model: int = 0  # Openings with equal kind and model use the same drafting style.

    @property
    def end(self) -> float:
        return self.start + self.width

    @property
    def is_window(self) -> bool:
        return self.kind.endswith("window")


@dataclass(eq=False)
class Wall:
    """A wall between two junctions. If one side is outdoors, it is the right side."""

    frame: ArcFrame
    length: float
    thickness: float
    role: Role
    left: Cell | None
    right: Cell | None
    is_exterior: bool = False
    openings: list[Opening] = field(default_factory=list)
    column_boxes: list[Box] = field(default_factory=list)  # Intersecting columns, in the coordinates of `frame`.

    @property
    def start(self) -> complex:
        return self.frame.origin

    @property
    def end(self) -> complex:
        return self.frame.get_point(self.length)

    @property
    def is_curved(self) -> bool:
        return bool(self.frame.curvature)

    @property
    def cells(self) -> list[Cell]:
        return [cell for cell in (self.left, self.right) if cell]

    def get_point(self, distance: float, offset: float = 0) -> complex:
        return self.frame.get_point(distance, offset)

    def get_tangent(self, distance: float) -> complex:
        return self.frame.get_tangent(distance)

    def with_geometry(self, start: complex, end: complex, sweep: float = 0) -> "Wall":
        """Return a wall with the same properties between other endpoints, without openings or columns."""
        frame, length = ArcFrame.from_endpoints(start, end, sweep)
        return replace(self, frame=frame, length=length, openings=[], column_boxes=[])


@dataclass(eq=False)
class Column:
    centre: complex
    direction: complex
    width: float  # For L, T and cross sections, the width of a limb.
    depth: float
    section: str
    walls: list[Wall] = field(default_factory=list)  # The walls that intersect it.

    @property
    def is_steel(self) -> bool:
        return self.section in ("i_section", "hollow", "pipe")


@dataclass(frozen=True)
class Beam:
    """A straight beam, given by its centre line."""

    start: complex
    end: complex
    width: float
    is_primary: bool

    @property
    def length(self) -> float:
        return abs(self.end - self.start)

    @property
    def direction(self) -> complex:
        return (self.end - self.start) / self.length


@dataclass(eq=False)
class Storey:
    building: str
    wings: list[Wing]
    walls: list[Wall] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    cut_corners: set[tuple[int, int]] = field(default_factory=set)


def get_point_key(point: complex) -> tuple[int, int]:
    """Return a hash key that is equal for coincident points."""
    return round(point.real + ROUNDING_OFFSET), round(point.imag + ROUNDING_OFFSET)
