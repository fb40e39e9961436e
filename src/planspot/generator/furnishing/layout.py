"""Groups of symbols, and their collision-free placement in a room."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from planspot.core import Array, Box, Strokes, make_transform
from planspot.core.geometry.boxes import union_boxes
from planspot.generator.canvas import Canvas, Room
from planspot.generator.sampling import RandomSampler

RIGHT_ANGLE = math.pi / 2
OVERLAP_TOLERANCE_MM = 2.0  # Footprints may touch.


class Part(NamedTuple):
    """One instance in a `Group`."""

    name: str  # A class, a kind or a key of SUBJECTS.
    strokes: Strokes
    matrix: Array
    shares_block: bool = False  # Whether it is in the block of the preceding part.


@dataclass(eq=False)
class Group:
    """Symbols that are placed together, with their back facing −y. `box` is the footprint."""

    parts: list[Part] = field(default_factory=list)
    box: Box = (math.inf, math.inf, -math.inf, -math.inf)

    @staticmethod
    def from_strokes(name: str, strokes: Strokes, box: Box | None = None) -> "Group":
        """Return a group of one symbol. The footprint `box` defaults to the bounding box of `strokes`."""
        box = box or tuple(union_boxes(strokes.bounds).tolist())
        return Group([Part(name, strokes, np.eye(3))], box)

    @property
    def width(self) -> float:
        return self.box[2] - self.box[0]

    @property
    def depth(self) -> float:
        return self.box[3] - self.box[1]

    @property
    def stroke_count(self) -> int:
        return sum(len(part.strokes) for part in self.parts)

    def add(self, other: "Group", x: float = 0, y: float = 0, angle: float = 0, flip: int = 1) -> "Group":
        """Append `other`, mirrored in x if `flip` is -1, rotated by `angle` and moved to (`x`, `y`); return self."""
        matrix = make_transform(x, y, angle, flip)
        self.parts += [Part(name, strokes, matrix @ local, shared) for name, strokes, local, shared in other.parts]
        (x0, y0, x1, y1), current = other.transform_box(x, y, angle, flip), self.box
        self.box = min(current[0], x0), min(current[1], y0), max(current[2], x1), max(current[3], y1)
        return self

    def transform_box(self, x: float, y: float, angle: float, flip: int = 1) -> Box:
        """Return the bounding box of the footprint after the transform that `add` describes."""
        cos, sin = math.cos(angle), math.sin(angle)
        centre_x, centre_y = flip * (self.box[0] + self.box[2]) / 2, (self.box[1] + self.box[3]) / 2
        x, y = x + cos * centre_x - sin * centre_y, y + sin * centre_x + cos * centre_y
        half_width = (abs(cos) * self.width + abs(sin) * self.depth) / 2
        half_depth = (abs(sin) * self.width + abs(cos) * self.depth) / 2
        return x - half_width, y - half_depth, x + half_width, y + half_depth

    def centre_on_origin(self) -> "Group":
        """Return a copy that is centred on x = 0 and starts at y = 0, as a single symbol does."""
        return Group().add(self, -(self.box[0] + self.box[2]) / 2, -self.box[1])

    def to_strokes(self) -> Strokes:
        return Strokes.concatenate([part.strokes.apply_transform(part.matrix) for part in self.parts])

    def merge_parts(self) -> "Group":
        """Return all parts as one symbol, with the class of the first."""
        return Group.from_strokes(self.parts[0].name, self.to_strokes(), self.box)

    def join_blocks(self) -> "Group":
        """Return the parts as separate instances in the block of the first."""
        return Group([self.parts[0], *(part._replace(shares_block=True) for part in self.parts[1:])], self.box)

    def add_to_canvas(self, canvas: Canvas, matrix: Array) -> None:
        for part in self.parts:
            canvas.add_symbol(part.name, part.strokes, matrix @ part.matrix, shares_block=part.shares_block)


class RoomLayout:
    """The occupied boxes of one room. Placement stops once `budget` strokes have been added.

    Walls are indexed anticlockwise, from the one along y = 0.
    """

    def __init__(self, canvas: Canvas, room: Room, rng: RandomSampler, budget: float) -> None:
        self.canvas, self.room, self.rng, self.budget = canvas, room, rng, budget
        self.occupied: list[Box] = list(room.obstacles)

    @property
    def area_m2(self) -> float:
        return self.room.width * self.room.depth / 1e6

    def get_wall_length(self, wall: int) -> float:
        return self.room.depth if wall % 2 else self.room.width

    def sample_wall_order(self) -> list[int]:
        return self.rng.sample(range(4), 4)

    def get_wall_pose(self, wall: int, along: float, offset: float = 0) -> tuple[float, float, float]:
        """Return x, y and angle for a group with its back `offset` from `wall`, at the distance `along` it."""
        width, depth = self.room.width, self.room.depth
        by_wall = (along, offset), (width - offset, along), (width - along, depth - offset), (offset, depth - along)
        x, y = by_wall[wall % 4]
        return x, y, wall * RIGHT_ANGLE

    def is_free(self, box: Box, obstacles: list[Box] | None = None) -> bool:
        x0 = box[0] + OVERLAP_TOLERANCE_MM
        y0 = box[1] + OVERLAP_TOLERANCE_MM
        x1 = box[2] - OVERLAP_TOLERANCE_MM
        y1 = box[3] - OVERLAP_TOLERANCE_MM
        if x0 < 0 or y0 < 0 or x1 > self.room.width or y1 > self.room.depth:
            return False
        return not any(x0 < c and a < x1 and y0 < d and b < y1 for a, b, c, d in obstacles or self.occupied)

    def try_place(
        self, group: Group, x: float, y: float, angle: float, flip: int = 1, obstacles: list[Box] | None = None
    ) -> bool:
        """Add `group` if it overlaps none of `obstacles` (default: all occupied boxes); return whether it was added."""
        box = group.transform_box(x, y, angle, flip)
        if self.budget <= 0 or not self.is_free(box, obstacles):
            return False
        self.occupied.append(box)
        self.budget -= group.stroke_count
        group.add_to_canvas(self.canvas, self.room.matrix @ make_transform(x, y, angle, flip))
        return True

    def place_against_wall(
        self, group: Group, corner_probability: float = 0.3, walls: list[int] | None = None
    ) -> int | None:
        """Place `group` against one of `walls` (default: any). Return that wall, or None if it does not fit."""
        rng, half = self.rng, group.width / 2
        offset = rng.choose(0, 0, rng.uniform(5, 70))
        for wall in walls or self.sample_wall_order():
            length = self.get_wall_length(wall)
            positions = [length / 2 + rng.uniform(-1, 1) * (length / 2 - half) * jitter for jitter in (0.3, 1, 1)]
            corners = rng.sample([half + offset, length - half - offset], 2)
            for along in corners + positions if rng.sample_bool(corner_probability) else positions + corners:
                if self.try_place(group, *self.get_wall_pose(wall, along, offset), rng.sample_sign()):
                    return wall
        return None

    def place_in_corner(self, group: Group, walls: list[int] | None = None) -> int | None:
        """Place `group` against one of `walls` (default: any), with its −x side in a corner. Return that wall."""
        for wall in walls or self.sample_wall_order():
            for flip in self.rng.sample((1, -1), 2):
                along = -group.box[0] if flip > 0 else self.get_wall_length(wall) + group.box[0]
                if self.try_place(group, *self.get_wall_pose(wall, along), flip):
                    return wall
        return None

    def place_freestanding(self, group: Group) -> bool:
        rng, room = self.rng, self.room
        angle = RIGHT_ANGLE * ((room.depth > room.width) != rng.sample_bool(0.2)) + rng.choose(0, math.pi)
        angle += rng.uniform(-0.8, 0.8) * rng.sample_bool(0.06)
        x0, y0, x1, y1 = group.transform_box(0, 0, angle)
        for jitter in (0.1, 0.5, 0.8, 1, 1, 1):
            x = (room.width - x0 - x1 + rng.uniform(-jitter, jitter) * (room.width - x1 + x0)) / 2
            y = (room.depth - y0 - y1 + rng.uniform(-jitter, jitter) * (room.depth - y1 + y0)) / 2
            if self.try_place(group, x, y, angle):
                return True
        return False

    def place_row(self, group: Group, wall: int, max_count: int, gap: float = 0) -> int:
        """Place a row of copies from the end of `wall` towards its start, and return their number."""
        placed_count, along = 0, self.get_wall_length(wall) - group.width / 2
        while along >= group.width / 2 and placed_count < max_count:
            placed_count += self.try_place(group, *self.get_wall_pose(wall, along))
            along -= group.width + gap
        return placed_count

    def place_grid(self, group: Group, gap_x: float, gap_y: float, margin: float = 500, angle: float = 0) -> int:
        """Place a grid of copies over the room, and return their number."""
        wall, obstacles = self.rng.randrange(4), [*self.occupied, (0, 0, 0, 0)]
        if angle:
            group = Group().add(group, angle=angle).centre_on_origin()
        placed_count, has_vacancies = 0, self.rng.sample_bool(0.25)
        for offset in _get_grid_positions(self.get_wall_length(wall + 1), group.depth, gap_y, margin):
            for along in _get_grid_positions(self.get_wall_length(wall), group.width, gap_x, margin):
                if self.budget <= 0:
                    return placed_count
                if not (has_vacancies and self.rng.sample_bool(0.2)):
                    pose = self.get_wall_pose(wall, along, offset - group.depth / 2)
                    placed_count += self.try_place(group, *pose, obstacles=obstacles)
        return placed_count


def _get_grid_positions(length: float, size: float, gap: float, margin: float) -> Iterator[float]:
    """Return the centres of as many items of `size` as fit in `length`, with the row centred."""
    item_count = int((length - 2 * margin + gap) / (size + gap))
    return (length / 2 + (index - (item_count - 1) / 2) * (size + gap) for index in range(item_count))
