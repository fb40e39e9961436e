"""Cars and parking bays, in car parks and beside the building."""

import math

import numpy as np

from planspot.core import Array, Strokes, make_transform
from planspot.generator.clutter.context import ClutterContext
from planspot.generator.clutter.site import make_wheelchair_sign
from planspot.generator.furnishing.patterns import make_hatch
from planspot.generator.geometry import get_bin_centres

MAX_ROW_BAYS = 20
BAY_FORM_WEIGHTS = {"box": 4, "open": 2, "shared": 4, "hairpin": 1, "ticks": 0.7, "slashed": 1.5, "chevron": 1}


def _make_car(context: ClutterContext) -> Strokes:
    """Return a car along the y axis, centred on the origin."""
    rng, builder = context.rng, context.create_builder()
    nose, half = rng.uniform(1950, 2400), rng.uniform(820, 940)
    if symbol := context.sample_library_symbol("car", 0.5):
        return symbol.apply_transform(make_transform(0, 0, math.tau / 4, 2 * nose, 2 * nose))
    if rng.sample_bool(0.5):
        builder.add_rect(-half, -nose, half, nose, rng.uniform(100, 550))
    else:
        builder.add_symmetric_curve((half * 0.8, -nose), (half, -nose * 0.8), (half, nose * 0.7), (half * 0.75, nose))
    for base, top in ((nose * rng.uniform(0.35, 0.5), nose * 0.15), (-nose * rng.uniform(0.65, 0.85), -nose * 0.5)):
        sweep = rng.uniform(0.3, 0.9) * (1 if base > 0 else -1)
        builder.add_bulge((half * 0.85, base), (-half * 0.85, base), sweep)
        builder.add_bulge((half * 0.68, top), (-half * 0.68, top), sweep / 2)
        with builder.mirrored():
            builder.add_line(half * 0.85, base, half * 0.68, top)
            builder.add_bulge((half * 0.85, base), (half * 0.6, nose * (0.95 if base > 0 else -0.95)), sweep / 3)
    with builder.mirrored():
        builder.add_line(half * 0.68, nose * 0.15, half * 0.68, -nose * 0.5)
        builder.add_soft_rect(half, nose * 0.28, half + 160, nose * 0.33)
        if builder.sample_detail():
            builder.add_ellipse(half * 0.6, nose * 0.9, 140, 60)
    return builder.build()


class _ParkingBays:
    """One style of parking bay, with the cars that occupy some bays.

    A bay spans x = 0 to `pitch` along its head, y = 0, and opens towards y = `depth`. Where neighbours share a line,
    each bay owns the line on its +x side, and the first of a row owns both.
    """

    def __init__(self, context: ClutterContext, *, has_obstacles: bool = False) -> None:
        self.context, rng = context, context.rng
        width, length = rng.uniform(2300, 2800), rng.uniform(4600, 5800)
        # Few angled or parallel bays would fit between columns.
        arrangement = rng.sample_weighted({"perpendicular": 40 if has_obstacles else 6, "angled": 2, "parallel": 1})
        self.angle = math.radians(rng.choose(45, 60, 60, 70) if arrangement == "angled" else 90)
        self.pitch, self.depth = width / math.sin(self.angle), length * math.sin(self.angle)
        self.lean = length * math.cos(self.angle)
        if arrangement == "parallel":
            self.pitch, self.depth, self.angle = length + 800, width - 200, 0
        self.form = rng.sample_weighted(BAY_FORM_WEIGHTS)
        self.wheel_stop = rng.choose("none", "none", "none", "bar", "pair") if self.angle else "none"
        self.paint = rng.choose(0, 0, 0, rng.uniform(80, 150))
        self.has_head_line, self.has_numbers = rng.sample_bool(0.4), rng.sample_bool(0.35)
        self.bay = self._make_bay(is_first=False)
        self.first_bay = self._make_bay(is_first=True) if self.form in ("shared", "hairpin") else self.bay
        self.cars = [_make_car(context) for _ in range(rng.randint(1, 2))]
        self.occupancy, self.bay_count = rng.choose(0, 0, rng.uniform(0.05, 0.6), 1), 0

    def _make_bay(self, *, is_first: bool) -> Strokes:
        builder, pitch, depth, lean = self.context.create_builder(), self.pitch, self.depth, self.lean
        corners = [(lean, depth), (0, 0), (pitch, 0), (pitch + lean, depth)]
        if self.form in ("shared", "hairpin"):
            half = 200 if self.form == "hairpin" else self.paint / 2
            for x in (pitch, 0)[: 1 + is_first]:
                line = [(x - half, 0), (x - half + lean, depth), (x + half + lean, depth), (x + half, 0)]
                builder.add_path(*line[: 4 if half else 2], radius=half * (self.form == "hairpin"))
            if self.has_head_line:
                builder.add_line(0, 0, pitch, 0)
        elif self.form == "ticks":
            for x, y in corners:
                step_y = 600 if y == 0 else -600
                builder.add_path(
                    (x + (500 if x in (0, lean) else -500), y), (x, y), (x + step_y * lean / depth, y + step_y)
                )
        else:
            builder.add_path(*corners, closed=self.form != "open")
        if self.form == "slashed":
            builder.add_line(0, 0, pitch + lean, depth)
        elif self.form == "chevron":
            builder.add_path((0, 0), ((pitch + lean * 0.6) / 2, depth * 0.3), (pitch, 0))
        stops = {"none": [], "bar": [(-900, 900)], "pair": [(-950, -350), (350, 950)]}[self.wheel_stop]
        with builder.transformed(pitch / 2 + lean * 0.2, depth * 0.2, self.angle - math.tau / 4):
            for x0, x1 in stops:
                builder.add_rect(x0, -75, x1, 75)
        return builder.build()

    def add_bay(self, frame: Array, x: float, *, is_first: bool) -> None:
        context, rng = self.context, self.context.rng
        context.canvas.add_symbol("parking_space", self.first_bay if is_first else self.bay, frame @ make_transform(x))
        self.bay_count += 1
        centre = x + (self.pitch + self.lean) / 2, self.depth / 2
        if rng.sample_bool(self.occupancy):
            context.add_symbol(
                "car", rng.choice(self.cars), frame, *centre, self.angle + rng.sample_sign() * math.tau / 4
            )
        if self.has_numbers:
            context.add_text(str(self.bay_count), *centre, 350, frame)

    def add_row(self, frame: Array, length: float, blocked: Array) -> None:
        """Fill x = 0 to `length` of `frame` with bays, except in the intervals `blocked`, of shape (n, 2)."""
        x, is_first, rng = 0.0, True, self.context.rng
        while x + self.pitch + self.lean <= length:
            blocking_ends = blocked[(blocked[:, 0] < x + self.pitch + self.lean) & (blocked[:, 1] > x), 1]
            if len(blocking_ends):
                x, is_first = blocking_ends.max(), True
            elif not is_first and abs(self.lean) < 1 and rng.sample_bool(0.04):  # the aisle of an accessible bay
                self.context.add_symbol("other", make_hatch((x, 0, x + 1300, self.depth), 450, math.tau / 8), frame)
                self.context.add_symbol(
                    "marker", make_wheelchair_sign(self.context), frame, x - self.pitch / 2, self.depth / 2
                )
                x, is_first = x + 1300, True
            else:
                self.add_bay(frame, x, is_first=is_first)
                x, is_first = x + self.pitch, False

    def add_rows(self, frame: Array, length: float, across: float, obstacles: Array) -> None:
        """Fill a rectangle of `frame` with pairs of rows that face an aisle, avoiding the boxes `obstacles`."""
        aisle = self.context.rng.uniform(5500, 7000)
        y, is_facing_up = 0.0, True
        while y + self.depth <= across:
            blocked = obstacles[(obstacles[:, 1] < y + self.depth) & (obstacles[:, 3] > y)][:, [0, 2]]
            head = make_transform(0, y) if is_facing_up else make_transform(0, y + self.depth, 0, 1, -1)
            self.add_row(frame @ head, length, blocked)
            y, is_facing_up = y + self.depth + aisle * is_facing_up, not is_facing_up


def draw_parking(context: ClutterContext) -> None:
    """Draw bays in car parks, and cars in garages."""
    rooms = [room for room in context.floor.rooms if room.use in ("car_park", "garage")]
    if not rooms:
        return
    bays = _ParkingBays(context, has_obstacles=any(room.obstacles for room in rooms))
    for room in rooms:
        is_transposed = (room.depth > room.width) == (min(room.width, room.depth) > bays.depth)
        frame = room.matrix @ [[0, 1, 0], [1, 0, 0], [0, 0, 1]] if is_transposed else room.matrix
        length, across = (room.depth, room.width) if is_transposed else (room.width, room.depth)
        if room.use == "car_park":
            obstacles = np.reshape(room.obstacles, (-1, 4))[:, [1, 0, 3, 2] if is_transposed else [0, 1, 2, 3]]
            bays.add_rows(frame, length, across, obstacles)
            continue
        for x in get_bin_centres(0, length, int(length / 2500) * (across > 4600) * context.rng.sample_bool(0.7)):
            context.add_symbol("car", bays.cars[0], frame, x, across / 2)


def draw_forecourt(context: ClutterContext) -> None:
    """Draw up to three rows of bays beside the building, optionally with a kerb along the first."""
    rng, bays, (frame, length) = context.rng, _ParkingBays(context), context.sample_side()
    length = min(MAX_ROW_BAYS * bays.pitch, max(length * rng.uniform(0.5, 1.4), 3 * bays.pitch + bays.lean))
    frame = frame @ make_transform(0, rng.uniform(1500, 7000))
    bays.add_rows(frame, length, rng.choose(1, 1, 2, 3) * bays.depth + 7000 * rng.sample_bool(0.6), np.empty((0, 4)))
    builder, radius = context.create_builder(), rng.choose(0, 600)
    for offset in (10, 160)[: rng.randint(0, 2)]:
        left, right = -600 - offset, length + offset
        builder.add_path((left, bays.depth), (left, -offset), (right, -offset), (right, bays.depth), radius=radius)
    context.add_symbol("other", builder.build(), frame)
