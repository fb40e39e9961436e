"""Floors, ceilings, roofs and voids."""

import math

import numpy as np

from planspot.core import Box, Strokes
from planspot.generator.clutter.context import ClutterContext
from planspot.generator.furnishing.patterns import clip_to_box, make_hatch, split_into_dashes, subtract_box
from planspot.generator.geometry import get_bin_centres, get_bins

WET_ROOMS = ("bathroom", "toilet_block", "kitchen", "utility", "balcony", "lobby")
FINISHES = ("tiles", "tiles", "tiles", "diagonal", "boards", "planks", "bricks", "hatch", "joints", "stipple")
MAX_PATTERN_CELLS = 500


def make_finish(context: ClutterContext, box: Box, form: str, size: float) -> Strokes:
    """Return the pattern `form`, one of FINISHES, as separate lines that fill `box`."""
    rng, width, depth = context.rng, box[2] - box[0], box[3] - box[1]
    if form in ("boards", "hatch"):
        return make_hatch(box, size / 3, math.tau / 8 * (rng.choose(0, 2) + (form == "hatch")))
    if form in ("tiles", "diagonal", "joints"):
        rotation, phases = math.tau / 8 * (form == "diagonal"), (0.5, 0.54)[: 1 + (form == "joints")]
        return Strokes.concatenate(
            [make_hatch(box, size, rotation + a, phase) for a in (0, math.tau / 4) for phase in phases]
        )
    if form == "stipple":
        starts = context.numpy_rng.uniform(
            box[:2], box[2:], (int(min(MAX_PATTERN_CELLS, width * depth / size**2 * 2)), 2)
        )
        return Strokes.lines(starts, starts + context.numpy_rng.normal(0, rng.sample_log_uniform(4, 50), starts.shape))
    row_height = max(size / 2.5, (width * depth / MAX_PATTERN_CELLS / 4) ** 0.5)
    length = row_height * (rng.uniform(2, 3) if form == "bricks" else rng.uniform(5, 12))
    rows = np.arange(box[1], box[3], row_height)
    shift = np.arange(len(rows)) % 2 / 2 if form == "bricks" else context.numpy_rng.random(len(rows))
    x = np.arange(box[0], box[2], length) + shift[:, None] * length
    joint_starts = np.c_[x.ravel(), np.repeat(rows, x.shape[1])]
    bed_joints = Strokes.lines(np.c_[np.full(len(rows), box[0]), rows], np.c_[np.full(len(rows), box[2]), rows])[1:]
    return Strokes.concatenate(
        [bed_joints, clip_to_box(Strokes.lines(joint_starts, joint_starts + np.array([0, row_height])), box)]
    )


def draw_floor_finishes(context: ClutterContext) -> None:
    rng = context.rng
    uses, styles = rng.choose(WET_ROOMS, WET_ROOMS, ()), {}
    is_trimmed = rng.sample_bool(0.4)
    for room in context.sample_rooms(rng.uniform(0.5, 1.3), uses):
        if room.use not in styles:
            styles[room.use] = rng.choice(FINISHES), rng.sample_log_uniform(200, 500 if room.use in WET_ROOMS else 1000)
        lines = make_finish(context, (0, 0, room.width, room.depth), *styles[room.use])
        for box in room.obstacles[: 4 * is_trimmed]:
            lines = subtract_box(lines, box)
        context.add_symbol("other", lines, room.matrix)


def draw_terraces(context: ClutterContext) -> None:
    rng = context.rng
    for wall in rng.sample(range(4), rng.randint(1, 2)):
        frame, length = context.sample_side(wall)
        start, builder = rng.uniform(0, 0.5) * length, context.create_builder()
        box = (start, 0, start + min(rng.uniform(0.3, 0.6) * length, 15_000), rng.uniform(1200, 5000))
        builder.add_path((box[0], 0), (box[0], box[3]), box[2:], (box[2], 0))
        context.add_symbol("other", builder.build(), frame)
        if rng.sample_bool(0.8):
            context.add_symbol(
                "other", make_finish(context, box, rng.choice(FINISHES), rng.sample_log_uniform(280, 1000)), frame
            )


def draw_ceiling_grids(context: ClutterContext) -> None:
    rng, builder = context.rng, context.create_builder()
    tile, aspect_ratio = rng.choose(600, 610, 625), rng.choose(1, 2)
    builder.add_rect(0, 0, tile * aspect_ratio, tile, inset=rng.uniform(0, 30))
    if rng.sample_bool(0.5):
        builder.add_cross(0, 0, tile * aspect_ratio, tile)
    else:
        for y in get_bin_centres(0, tile, rng.randint(1, 4)):
            builder.add_line(50, y, tile * aspect_ratio - 50, y)
    light = builder.build()
    for room in context.sample_rooms(rng.uniform(0.4, 1), min_side=2000):
        builder = context.create_builder()
        xs = np.arange(rng.uniform(50, tile), room.width, tile * aspect_ratio)
        ys = np.arange(rng.uniform(50, tile), room.depth, tile)
        for x in xs:
            builder.add_line(x, 0, x, room.depth)
        for y in ys:
            builder.add_line(0, y, room.width, y)
        context.add_symbol("other", builder.build(), room.matrix)
        for x in xs[1 : -1 : 4 // aspect_ratio][:12]:
            for y in ys[1:-1:4][:12]:
                context.add_symbol("light", light, room.matrix, x, y)


def draw_overhead_lines(context: ClutterContext) -> None:
    """Draw dropped ceilings, skylights, floor finish boundaries and turning circles."""
    rng = context.rng
    for room in context.sample_rooms(rng.uniform(0.1, 0.5), min_side=2000):
        builder, form = context.create_builder(), rng.choose("cove", "cove", "skylight", "edge", "turning circle")
        x, y = context.sample_position(room, 0.35)
        if form == "cove":
            margin = rng.uniform(250, 600)
            for step in range(rng.randint(1, 3)):
                builder.add_rect(0, 0, room.width, room.depth, inset=margin + 70 * step)
        elif form == "skylight":
            box = (x - rng.uniform(250, 700), y - rng.uniform(250, 700), x + 350, y + 350)
            builder.add_rect(*box)
            builder.add_cross(*box)
        elif form == "edge":
            builder.add_line(x, 0, x, room.depth)
        else:
            builder.add_circle(x, y, rng.uniform(700, 900))
        context.add_symbol("other", context.apply_linetype(builder.build()), room.matrix)


def draw_room_diagonals(context: ClutterContext) -> None:
    """Draw the diagonals that mark the centre of a room."""
    for room in context.sample_rooms(context.rng.uniform(0.2, 1)):
        builder = context.create_builder()
        builder.add_cross(0, 0, room.width, room.depth)
        context.add_symbol("other", builder.build(), room.matrix)


def draw_roof_outline(context: ClutterContext) -> None:
    rng, builder = context.rng, context.create_builder()
    x0, y0, x1, y1 = context.floor.footprint
    eaves = rng.uniform(250, 1300)
    for overhang in (eaves, eaves + rng.uniform(50, 300))[: rng.choose(1, 1, 2)]:
        builder.add_rect(x0, y0, x1, y1, inset=-overhang)
    if rng.sample_bool(0.25):
        hip = min(x1 - x0, y1 - y0) / 2
        for x, ridge in ((x0 - eaves, x0 + hip), (x1 + eaves, x1 - hip)):
            builder.add_line(x, y0 - eaves, ridge, y0 + hip)
            builder.add_line(x, y1 + eaves, ridge, y1 - hip)
        builder.add_line(x0 + hip, y0 + hip, x1 - hip, y1 - hip)
    context.add_symbol("other", context.apply_linetype(builder.build()) if rng.sample_bool(0.7) else builder.build())


def draw_joists(context: ClutterContext) -> None:
    """Draw a pergola or louvres: a hard negative for stairs."""
    rng, builder = context.rng, context.create_builder()
    frame, length = context.sample_side()
    span, depth, thickness = min(length, rng.uniform(2500, 9000)), rng.uniform(1500, 4000), rng.uniform(40, 120)
    for x, _ in get_bins(0, span, int(span / rng.uniform(300, 800))):
        builder.add_rect(x, 0, x + thickness, depth)
    builder.add_rect(-200, depth - 350, span, depth - 250)
    context.add_symbol("other", builder.build(), frame, rng.uniform(0, length - span))


def draw_voids(context: ClutterContext) -> None:
    rng = context.rng
    is_crossed = rng.sample_bool(0.6)
    rooms = list(context.sample_rooms(uses=("lobby", "corridor", "store", "utility", "workshop")))
    for room in rooms[: rng.randint(1, 4)]:
        builder, fraction = context.create_builder(), rng.uniform(0.15, 0.5)
        width, depth = room.width * fraction, room.depth * rng.uniform(0.15, 0.5)
        builder.add_rect(0, 0, width, depth)
        void_builder = context.create_builder()
        if is_crossed:
            void_builder.add_cross(0, 0, width, depth)
        else:
            void_builder.add_path((0, 0), (width / 6, depth * 5 / 6), (width, depth))
        inner = (
            split_into_dashes(void_builder.build(), (200, 100))[0] if rng.sample_bool(0.15) else void_builder.build()
        )
        context.add_symbol(
            "hole", Strokes.concatenate([builder.build(), inner]), room.matrix, room.width / 4, room.depth / 4
        )
