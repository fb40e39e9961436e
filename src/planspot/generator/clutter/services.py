"""Wiring, ducts, pipes, drains and fire equipment."""

import math
from itertools import pairwise

from planspot.core import Strokes
from planspot.generator.canvas import Room
from planspot.generator.clutter.context import ClutterContext, scale_strokes
from planspot.generator.clutter.surfaces import WET_ROOMS
from planspot.generator.geometry import Point, from_polar, get_bin_centres


def make_light(context: ClutterContext) -> Strokes:
    """Return a light fitting or a ceiling fan, centred on the origin."""
    if symbol := context.sample_library_symbol("electrical", 0.3):
        return scale_strokes(symbol, context.rng.sample_log_uniform(200, 900))
    rng, builder, radius = context.rng, context.create_builder(), context.rng.sample_log_uniform(60, 240)
    form = rng.choose("crossed", "crossed", "rayed", "rings", "tube", "panel", "fan", "boxed")
    if form in ("tube", "panel"):
        half, across = rng.uniform(300, 750), rng.uniform(25, 90) if form == "tube" else 300
        builder.add_rect(-half, -across, half, across)
        builder.add_line(-half, 0, half, 0) if rng.sample_bool(0.5) else builder.add_line(-half, -across, half, across)
    elif form == "boxed":
        builder.add_rect(-radius, -radius, radius, radius)
        builder.add_circle(0, 0, radius * rng.uniform(0.5, 1))
        builder.add_rays(0, 0, 0, radius * 1.41, rng.choose(0, 4), math.tau / 8)
    elif form == "fan":
        blade_count, extent = rng.randint(3, 5), rng.uniform(400, 700)
        builder.add_circle(0, 0, 80)
        for blade in range(blade_count):
            with builder.transformed(0, 0, math.tau * blade / blade_count):
                builder.add_path((80, -25), (extent, -70), (extent, 70), (80, 25), radius=builder.corner_ratio * 300)
        if rng.sample_bool(0.4):
            builder.add_circle(0, 0, extent + 20)
    else:
        builder.add_circle(0, 0, radius)
        if form == "rings":
            builder.add_circle(0, 0, radius * rng.uniform(0.3, 0.8))
        else:
            inner, outer = (0, rng.choose(1, 1.5)) if form == "crossed" else (radius, 1.7)
            builder.add_rays(0, 0, inner, radius * outer, 4, rng.choose(0, math.tau / 8))
    return builder.build()


def make_wall_outlet(context: ClutterContext) -> Strokes:
    """Return a socket, switch, data outlet or distribution board for a wall along y = 0."""
    if symbol := context.sample_sized_symbol("electrical", 0.55, 700):
        return symbol
    rng, builder, size = context.rng, context.create_builder(), context.rng.sample_log_uniform(55, 170)
    form = rng.choose("duplex", "cup", "switch", "S", "data", "board")
    if form == "duplex":
        builder.add_circle(0, size * 1.6, size)
        with builder.mirrored():
            builder.add_line(size / 3, 0, size / 3, size * 2.6)
    elif form == "cup":
        builder.add_arc((0, size * 2), size, math.tau / 2, math.tau / 2)
        builder.add_line(0, 0, 0, size)
        y = size * rng.choose(1, 2)
        builder.add_line(-size, y, size, y)
    elif form == "switch":
        builder.add_circle(0, size / 2, size / 2)
        builder.add_path((size / 3, size * 0.85), (size * 1.6, size * 2.4), (size * 2.1, size * 2))
    elif form == "S":
        builder.add_arc((0, size), size / 2, math.tau / 4, -math.tau * 0.7)
        builder.add_arc((0, size * 2), size / 2, -math.tau / 4, -math.tau * 0.7)
        builder.add_line(0, 0, 0, size * 3)
    elif form == "data":
        builder.add_path((0, 0), (size, size * 1.7), (-size, size * 1.7), closed=True)
    else:
        builder.add_rect(-size * 2, 0, size * 2, size * 1.3)
        builder.add_line(-size * 2, 0, size * 2, size * 1.3)
    return builder.build()


def _draw_switch_leg(context: ClutterContext, room: Room, switch: Strokes, light: Point) -> None:
    """Draw a switch and its wire to `light`. An arc that ends on a wall is a hard negative for a door swing."""
    rng, builder = context.rng, context.create_builder()
    x, is_far = rng.uniform(0.05, 0.95) * room.width, rng.sample_bool(0.5)
    context.add_symbol("outlet", switch, room.matrix, x, room.depth * is_far, math.pi * is_far)
    start, end = complex(x, room.depth - 200 if is_far else 200), complex(*light)
    if rng.sample_bool(0.7):
        builder.add_bulge(start, end, rng.sample_sign() * rng.uniform(0.6, 2))
    else:
        bends = (start + (end - start) * complex(t, rng.uniform(-0.4, 0.4)) for t in (0.3, 0.7))
        builder.add_curve(*((point.real, point.imag) for point in (start, *bends, end)))
    if rng.sample_bool(0.25):  # a home run, with one tick per conductor
        with builder.transformed(*light, rng.uniform(0, math.tau)):
            builder.add_bulge((0, 0), (900, 0), 0.6)
            builder.add_arrowhead(900, 1, 180, 0.25, closed=True)
            for tick_x in get_bin_centres(350, 550, rng.randint(0, 3)):
                builder.add_line(tick_x, -160, tick_x, 30)
    context.add_symbol("other", context.apply_linetype(builder.build()), room.matrix)


def draw_electrics(context: ClutterContext) -> None:
    rng = context.rng
    lights, outlets = [make_light(context) for _ in range(3)], [make_wall_outlet(context) for _ in range(4)]
    wiring = rng.choose("none", "arcs", "arcs", "straight", "square", "star")
    pitch = rng.uniform(1500, 3500)
    max_outlet_count = rng.uniform(0, 6)
    for room in context.sample_rooms(rng.uniform(0.6, 1.4)):
        xs, ys = (get_bin_centres(0, side, min(7, max(1, round(side / pitch)))) for side in (room.width, room.depth))
        positions = [(x, y) for row, y in enumerate(ys) for x in (xs[::-1] if row % 2 else xs)]
        light, builder = rng.choice(lights), context.create_builder()
        for position in positions:
            context.add_symbol("light", light, room.matrix, *position)
        for _ in range(int(rng.uniform(0.5, 1) * max_outlet_count)):
            frame, length = context.sample_wall(room)
            context.add_symbol("outlet", rng.choice(outlets), frame, rng.uniform(0.1, 0.9) * length)
        runs = [
            *pairwise(positions),
            ((rng.uniform(0, room.width), 0), positions[0]),
            (positions[-1], (room.width, rng.uniform(0, room.depth))),
        ]
        if wiring == "star":
            ends = [*positions, *(context.sample_position(room, 0) for _ in range(3))]
            runs = [(runs[-1][1], end) for end in ends]
        for _ in range(rng.randint(0, 2) * (wiring == "arcs")):
            _draw_switch_leg(context, room, outlets[0], rng.choice(positions))
        for start, end in runs if wiring != "none" else ():
            if wiring == "square":
                builder.add_path(start, (start[0], end[1]), end, radius=builder.corner_ratio * 800)
            else:
                builder.add_bulge(start, end, rng.sample_sign() * rng.uniform(0.5, 1.7) * (wiring == "arcs"))
        context.add_symbol("other", context.apply_linetype(builder.build()), room.matrix)


def draw_devices(context: ClutterContext) -> None:
    """Draw small random symbols that represent detectors, speakers and cameras."""
    rng = context.rng
    for _ in range(rng.randint(1, 3)):
        builder, size = context.create_builder(), rng.sample_log_uniform(70, 260)
        for part in range(rng.randint(2, 4)):
            x, extent = rng.choose(0, 0, size) * (part > 0), size * rng.uniform(0.3, 1) ** (part > 0)
            form = rng.choose("circle", "circle", "polygon", "rays", "waves") if part else "outline"
            if form == "circle" or (form == "outline" and rng.sample_bool(0.5)):
                builder.add_circle(x, 0, extent)
            elif form == "rays":
                builder.add_rays(x, 0, extent * rng.choose(0, 1), extent * 1.6, rng.randint(2, 8))
            elif form == "waves":
                for step in (1.3, 1.7):
                    builder.add_arc((x, 0), size * step, -0.6, 1.2)
            else:
                builder.add_polygon(x, 0, extent, rng.choose(3, 4, 4, 6), rng.choose(0, math.tau / 8))
        device, is_on_wall = builder.build(), rng.sample_bool(0.5)
        for room in context.sample_rooms(rng.uniform(0.3, 1)):
            frame, length = context.sample_wall(room)
            if is_on_wall:
                context.add_symbol("other", device, frame, rng.uniform(0.1, 0.9) * length, size, math.tau / 4)
            else:
                context.add_symbol("other", device, room.matrix, *context.sample_position(room))


def draw_ducts(context: ClutterContext) -> None:
    """Draw air ducts with branches and grilles, or cable trays with rungs."""
    rng, builder, size = context.rng, context.create_builder(), context.rng.uniform(150, 310)
    for inset in get_bin_centres(-size / 6, size * 0.8, rng.randint(1, 3)):
        builder.add_rect(-size, -size, size, size, inset=inset)
    builder.add_cross(-size, -size, size, size)
    library_grille, is_tray = context.sample_library_symbol("mechanical", 0.4), rng.sample_bool(0.25)
    grille = scale_strokes(library_grille, 2 * size) if library_grille else builder.build()
    for room in context.sample_rooms(rng.uniform(0.3, 0.9), min_side=1700):
        frame, length = context.sample_wall(room)
        builder = context.create_builder()
        half = rng.sample_log_uniform(70, 400)
        across = room.width + room.depth - length
        y, start, end = across * rng.uniform(0.3, 0.5), -rng.uniform(0, 1500), length * rng.uniform(0.7, 0.95)
        for side in (-half, half):
            bend = [(end + side, y - side), (end + side, across * 0.9)]
            builder.add_path((start, y - side), *bend, radius=(2 * half + side) * (builder.corner_ratio > 0))
        builder.add_line(end - half, across * 0.9, end + half, across * 0.9)
        for x in get_bin_centres(
            start, end - 3 * half, min(60, int(length / (300 if is_tray else rng.uniform(1000, 2500))))
        ):
            builder.add_line(x, y - half, x, y + half)
        for x in get_bin_centres(0, end, min(8, int(length / 2500)) * (not is_tray)):
            builder.add_path((x - 90, y - half), (x - 90, y * 0.35), (x + 90, y * 0.35), (x + 90, y - half))
            context.add_symbol("diffuser", grille, frame, x, y * 0.35 - size)
        context.add_symbol("other", builder.build(), frame)


def draw_pipes(context: ClutterContext) -> None:
    rng = context.rng
    pipe_count, gap, is_sprinkler = rng.randint(1, 3), rng.uniform(50, 200), rng.sample_bool(0.25)
    for room in context.sample_rooms(rng.uniform(0.4, 1), () if is_sprinkler else (*WET_ROOMS, "corridor")):
        frame, length = context.sample_wall(room)
        builder, across = context.create_builder(), room.width + room.depth - length
        offset, end, size = across * rng.uniform(0.08, 0.5), length * rng.uniform(0.6, 0.9), rng.uniform(35, 90)
        for index in range(pipe_count):
            x, y = end - index * gap, offset + index * gap
            builder.add_path((-rng.uniform(0, 2500), y), (x, y), (x, across * 0.85))
            builder.add_circle(x, across * 0.85 + size, size)
            with builder.transformed(end * rng.uniform(0.1, 0.7), y):  # a valve
                builder.add_path(
                    (-size, -size / 2), (size, size / 2), (size, -size / 2), (-size, size / 2), closed=True
                )
        for x in get_bin_centres(0, end, min(10, int(end / 1500))):
            branch_length = across * rng.uniform(0.2, 0.45)
            tip = from_polar(
                branch_length, math.tau / 4 if is_sprinkler else rng.choose(1, 2) * math.tau / 8, x, offset
            )
            builder.add_line(x, offset, *tip)
            builder.add_circle(*tip, size)
        context.add_symbol("other", builder.build(), frame)


def draw_sprinklers(context: ClutterContext) -> None:
    """Draw a grid of sprinkler heads per room, on branch lines in most plans."""
    rng, builder, radius = context.rng, context.create_builder(), context.rng.sample_log_uniform(40, 170)
    for fraction in (1, 0.5)[: rng.randint(1, 2)]:
        builder.add_circle(0, 0, radius * fraction)
    builder.add_rays(0, 0, rng.choose(0, radius), radius * 1.5, rng.choose(0, 2, 4))
    head, pitch, has_pipes = builder.build(), rng.uniform(2200, 3800), rng.sample_bool(0.7)
    coverage = rng.choose(0, 0, 0, pitch * 0.6)
    for room in context.sample_rooms():
        builder = context.create_builder()
        xs, ys = (get_bin_centres(0, side, min(8, math.ceil(side / pitch))) for side in (room.width, room.depth))
        for y in ys:
            for x in xs:
                context.add_symbol("sprinkler", head, room.matrix, x, y)
                builder.add_circle(x, y, coverage)
            if has_pipes:
                builder.add_path((xs[0] / 3, -300), (xs[0] / 3, y), (xs[-1], y))
        context.add_symbol("other", builder.build(), room.matrix)


def draw_mechanical_units(context: ClutterContext) -> None:
    """Draw ceiling diffusers, fans and valves, scattered over rooms."""
    rng = context.rng
    for _ in range(rng.randint(1, 3)):
        builder, half = context.create_builder(), rng.uniform(130, 320)
        builder.add_rect(-half, 0, half, 2 * half)
        form = rng.choose("supply", "return", "louvres", "fan")
        if form == "supply":
            builder.add_cross(-half, 0, half, 2 * half)
        elif form == "return":
            builder.add_line(-half, 0, half, 2 * half)
        elif form == "fan":
            builder.add_circle(0, half, half * 0.8)
            builder.add_rays(0, half, half * 0.15, half * 0.8, rng.randint(3, 8))
        for y in get_bin_centres(0, 2 * half, rng.randint(4, 10) * (form == "louvres")):
            builder.add_line(-half, y, half, y)
        unit = context.sample_sized_symbol("mechanical", 0.6, 1200) or builder.build()
        for room in context.sample_rooms(rng.uniform(0.2, 0.8), min_side=1500):
            context.add_symbol("diffuser", unit, room.matrix, *context.sample_position(room))


def draw_radiators(context: ClutterContext) -> None:
    rng, builder = context.rng, context.create_builder()
    half, depth = rng.uniform(300, 800), rng.uniform(60, 160)
    builder.add_rect(-half, 40, half, 40 + depth)
    for x in get_bin_centres(-half, half, int(half / 40) * rng.sample_bool(0.5)):
        builder.add_line(x, 40, x, 40 + depth)
    with builder.mirrored():
        builder.add_path((half, 70), (half + 70, 70), (half + 70, 0))
    radiator = builder.build()
    for room in context.sample_rooms(0.8, min_side=3 * half):
        frame, length = context.sample_wall(room)
        context.add_symbol("other", radiator, frame, rng.uniform(half, length - half))


def draw_drains(context: ClutterContext) -> None:
    rng, builder, size = context.rng, context.create_builder(), context.rng.uniform(45, 150)
    builder.add_circle(0, 0, size)
    if rng.sample_bool(0.5):
        builder.add_rect(-size, -size, size, size, inset=-size / 5)
    for y in get_bin_centres(-size, size, rng.randint(2, 5)):
        builder.add_line(-math.sqrt(size**2 - y**2), y, math.sqrt(size**2 - y**2), y)
    gully = builder.build()
    for room in context.sample_rooms(0.8, WET_ROOMS[:-1]):
        context.add_symbol("drain", gully, room.matrix, *context.sample_position(room, 0.12))
    for room in context.sample_rooms(0.7, ("car_park", "garage", "workshop", "warehouse")):
        frame, length = context.sample_wall(room)
        builder, width = context.create_builder(), rng.uniform(150, 400)
        builder.add_rect(0, 0, length * 0.8, width)
        for x in get_bin_centres(0, length * 0.8, min(80, int(length / rng.uniform(100, 400))) * rng.sample_bool(0.6)):
            builder.add_line(x, 0, x, width)
        context.add_symbol("drain", builder.build(), frame, length * 0.1, rng.uniform(100, 900))


def draw_hydrants(context: ClutterContext) -> None:
    rng, builder = context.rng, context.create_builder()
    half, depth = rng.uniform(280, 420), rng.uniform(160, 300)
    builder.add_rect(-half, 0, half, depth)
    builder.add_line(-half, 0, half, depth)
    if rng.sample_bool(0.5):
        builder.add_line(-half, depth, half, 0)
    else:
        builder.add_path((-half, 0), (half, 0), (half, depth), closed=True)
    if rng.sample_bool(0.4):
        builder.add_circle(half + 70, depth / 2, 55)
    cabinet = builder.build()
    for room in context.sample_rooms(0.6, ("corridor", "lobby", "car_park", "warehouse", "workshop", "shop")):
        frame, length = context.sample_wall(room)
        context.add_symbol("hydrant", cabinet, frame, rng.uniform(0.3, 0.7) * length)
