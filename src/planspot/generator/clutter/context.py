"""The state and the sampling methods that all clutter functions use."""

import math
from collections.abc import Iterator

import numpy as np

from planspot.core import Array, Origin, Strokes, make_transform
from planspot.generator.canvas import Canvas, Floor, Room
from planspot.generator.furnishing.patterns import split_into_dashes
from planspot.generator.glyphs import Font
from planspot.generator.library import SymbolLibrary
from planspot.generator.sampling import RandomSampler
from planspot.generator.stroke_builder import SymbolBuilder

SHAFT_USES = ("stair", "lift", "shaft")
IDENTITY = np.eye(3)


class ClutterContext:
    """The canvas, floor and style of one plan's clutter.

    Symbols are dropped once `budget` strokes have been added. `paper_mm` is the plan length of 1 mm on paper.
    """

    def __init__(self, canvas: Canvas, floor: Floor, rng: RandomSampler, library: SymbolLibrary | None) -> None:
        self.canvas, self.floor, self.rng, self.library = canvas, floor, rng, library
        self.numpy_rng = rng.spawn_numpy_rng()
        self.paper_mm = floor.paper_scale * rng.sample_log_uniform(0.6, 1.3)
        self.budget = 0.0
        self.font = Font.from_rng(self.numpy_rng)
        self.has_outline_text = rng.sample_bool(0.12)
        self._text_origin = rng.choose(Origin.PLAIN, Origin.GLYPH)
        self._dash_length = rng.sample_log_uniform(1, 5) * self.paper_mm if rng.sample_bool(0.35) else 0

    def create_builder(self) -> SymbolBuilder:
        return SymbolBuilder(self.rng, self.rng.uniform(0.2, 0.8))

    def add_symbol(
        self, name: str, strokes: Strokes, frame: Array = IDENTITY, x: float = 0, y: float = 0, angle: float = 0
    ) -> None:
        if self.budget > 0:
            self.budget -= len(strokes)
            self.canvas.add_symbol(name, strokes, frame @ make_transform(x, y, angle))

    def add_text(
        self, text: str, x: float, y: float, height: float, frame: Array = IDENTITY, name: str = "label"
    ) -> None:
        """Add horizontal text centred on (`x`, `y`) of `frame`."""
        x, y, _ = (frame @ (x, y, 1)).tolist()
        x, y = x - self.font.measure_width(text, height) / 2, y - height / 2
        if self.has_outline_text and self.budget > 0:
            strokes = self.font.render_text(text, height)
            self.budget -= len(strokes)
            self.canvas.add_symbol(name, strokes, make_transform(x, y), self._text_origin)
        else:
            self.canvas.add_text(text, x, y, height, class_name=name)

    def apply_linetype(self, strokes: Strokes) -> Strokes:
        """Return `strokes` exploded into dashes if this plan explodes dashed lines, and otherwise unchanged."""
        return (
            split_into_dashes(strokes, (self._dash_length, self._dash_length / 2))[0] if self._dash_length else strokes
        )

    def sample_library_symbol(self, kind: str, probability: float, max_strokes: int = 450) -> Strokes | None:
        """With `probability`, return a library symbol centred on the origin, with a longer side of 1; else None."""
        if not (self.library and self.rng.sample_bool(probability)):
            return None
        strokes = self.library.sample_symbol(kind, self.numpy_rng)
        if strokes is None or len(strokes) > max_strokes:
            return None
        size = strokes.bounds[:, 2:].max(0)
        scale = 1 / size.max()
        return strokes.apply_transform(make_transform(-size[0] / 2 * scale, -size[1] / 2 * scale, 0, scale, scale))

    def sample_sized_symbol(self, kind: str, probability: float, max_size: float) -> Strokes | None:
        """With `probability`, return a library symbol at about its own size, centred on x = 0 from y = 0; else None."""
        if not (self.library and self.rng.sample_bool(probability)):
            return None
        strokes = self.library.sample_symbol(kind, self.numpy_rng)
        if strokes is None:
            return None
        width, depth = strokes.bounds[:, 2:].max(0).tolist()
        scale = min(self.rng.sample_log_uniform(0.55, 1.3), max_size / max(width, depth))
        return strokes.apply_transform(make_transform(-width / 2 * scale, 0, 0, scale, scale))

    def sample_rooms(self, fraction: float = 1, uses: tuple[str, ...] = (), min_side: float = 900) -> Iterator[Room]:
        """Yield about `fraction` of the rooms of `uses` (default: all but shafts) until the budget is exhausted."""
        for room in self.rng.sample(self.floor.rooms, len(self.floor.rooms)):
            if self.budget <= 0:
                return
            is_eligible = room.use in uses if uses else room.use not in SHAFT_USES
            if is_eligible and min(room.width, room.depth) >= min_side and self.rng.sample_bool(fraction):
                yield room

    def sample_position(self, room: Room, margin: float = 0.2) -> tuple[float, float]:
        return self.rng.uniform(margin, 1 - margin) * room.width, self.rng.uniform(margin, 1 - margin) * room.depth

    def sample_wall(self, room: Room) -> tuple[Array, float]:
        """Return the frame and length of a random wall face, with x along it and y into the room."""
        wall = self.rng.randrange(4)
        x, y = ((0, 0), (room.width, 0), (room.width, room.depth), (0, room.depth))[wall]
        return room.matrix @ make_transform(x, y, wall * math.tau / 4), room.depth if wall % 2 else room.width

    def sample_side(self, wall: int | None = None) -> tuple[Array, float]:
        """Return the frame and length of the footprint's side `wall` (default: random), with x along it, y outwards."""
        x0, y0, x1, y1 = self.floor.footprint
        wall = self.rng.randrange(4) if wall is None else wall
        x, y = ((x0, y1), (x0, y0), (x1, y0), (x1, y1))[wall]
        return make_transform(x, y, wall * math.tau / 4), y1 - y0 if wall % 2 else x1 - x0


def scale_strokes(strokes: Strokes, scale: float) -> Strokes:
    return strokes.apply_transform(make_transform(scale_x=scale, scale_y=scale))
