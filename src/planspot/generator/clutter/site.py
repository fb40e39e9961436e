"""Plants, people and the land around the building."""

import math

import numpy as np

from planspot.core import Strokes, make_transform
from planspot.generator.clutter.context import ClutterContext, scale_strokes
from planspot.generator.furnishing.patterns import explode_to_chords, make_hatch, subtract_box
from planspot.generator.geometry import from_polar, get_bin_centres, get_bins

PLANT_RADIUS = 1000.0  # before normalisation to a diameter of 1


def make_plant(context: ClutterContext) -> Strokes:
    """Return a plant with a diameter of about 1, centred on the origin."""
    if symbol := context.sample_library_symbol("plant", 0.45):
        return symbol
    rng, builder = context.rng, context.create_builder()
    form = rng.choose(
        "ring", "cloud", "spikes", "branches", "leaves", "leaves", "ragged", "star", "blob", "fan", "rosette"
    )
    tip_count, notch = rng.randint(5, 26), rng.uniform(0.15, 0.7)
    total_angle = rng.uniform(0.3, 0.6) * math.tau if form == "fan" else math.tau
    tips = [
        from_polar(PLANT_RADIUS * rng.uniform(0.75, 1), total_angle * (index + rng.uniform(-0.3, 0.3)) / tip_count)
        for index in range(tip_count)
    ]
    if form == "ring" or rng.sample_bool(0.3):
        builder.add_circle(0, 0, PLANT_RADIUS * rng.choose(1, 1, 0.45))
    if form in ("ring", "cloud", "ragged"):
        builder.add_circle(0, 0, 70) if rng.sample_bool(0.5) else builder.add_rays(0, 0, 0, 120, 4)
    for (x, y), next_tip in zip(tips, tips[1:] + tips[:1], strict=True):
        if form == "cloud":
            builder.add_bulge((x, y), next_tip, rng.uniform(1.5, 3))
        elif form == "ragged":
            builder.add_path(
                (x, y), (x * 0.8 + rng.uniform(-90, 90), y * 0.8 + rng.uniform(-90, 90)), (x * 1.1, y * 1.1), next_tip
            )
        elif form == "star":
            builder.add_path((x, y), ((x + next_tip[0]) * notch / 2, (y + next_tip[1]) * notch / 2), next_tip)
        elif form == "rosette":
            for fraction in (1, notch):
                builder.add_bulge(
                    (x * fraction, y * fraction), (next_tip[0] * fraction, next_tip[1] * fraction), rng.uniform(-2, 3)
                )
        elif form == "fan":
            for sweep in (-notch, 0, notch):
                builder.add_bulge((0, 0), (x, y), sweep)
        elif form == "leaves":
            for side in (-1, 1):
                builder.add_curve((x / 8, y / 8), (x * 0.6 - side * y / 5, y * 0.6 + side * x / 5), (x, y))
        elif form in ("spikes", "branches"):
            builder.add_line(0, 0, x, y)
            for fraction in (0.4, 0.55, 0.7, 0.8)[: 4 * (form == "branches")]:
                twig = [value * (fraction + 0.15) + rng.uniform(-150, 150) for value in (x, y)]
                builder.add_line(x * fraction, y * fraction, *twig)
    for fraction in (1, notch)[: rng.randint(1, 2) * (form == "blob")]:
        builder.add_curve(*((x * fraction, y * fraction) for x, y in tips), closed=True)
    return scale_strokes(builder.build(), 0.5 / PLANT_RADIUS)


def draw_trees(context: ClutterContext) -> None:
    rng = context.rng
    for _ in range(rng.randint(1, 3)):
        size, (frame, length) = rng.sample_log_uniform(700, 6000), context.sample_side()
        tree = scale_strokes(make_plant(context), size)
        offset = size / 2 + rng.uniform(200, 5000)
        is_row = rng.sample_bool(0.5)
        for x in get_bin_centres(0, length, min(14, 1 + int(length / size / rng.uniform(0.8, 3)))):
            scatter = 0 if is_row else size
            position = x + rng.uniform(-1, 1) * scatter, offset + rng.uniform(0, 2) * scatter
            context.add_symbol("plant", tree, frame, *position, rng.uniform(0, math.tau))


def draw_pot_plants(context: ClutterContext) -> None:
    rng, builder, size = context.rng, context.create_builder(), context.rng.sample_log_uniform(280, 1200)
    pot, is_square = size * rng.uniform(0.2, 0.55), rng.sample_bool(0.3)
    for inset in (0, pot * 0.15)[: rng.randint(0, 2)]:
        builder.add_rect(-pot, -pot, pot, pot, inset=inset) if is_square else builder.add_circle(0, 0, pot - inset)
    potted = Strokes.concatenate([scale_strokes(make_plant(context), size), builder.build()])
    for room in context.sample_rooms(
        0.5, ("living", "lobby", "balcony", "office", "restaurant", "corridor", "meeting")
    ):
        frame, length = context.sample_wall(room)
        for x in rng.choose([size * 0.55], [size * 0.55], get_bin_centres(0, length, rng.randint(1, 4))):
            context.add_symbol("plant", potted, frame, x, size * 0.55, rng.uniform(0, math.tau))


def draw_people(context: ClutterContext) -> None:
    rng, builder = context.rng, context.create_builder()
    builder.add_ellipse(0, 15, 85, 105)
    with builder.mirrored():
        builder.add_curve((60, -70), (250, -110), (290, 40), (200, 90), (85, 60))
        builder.add_curve((40, 110), (60, 260), (140, 250), (130, 75))
    person = builder.build()
    for room in context.sample_rooms(0.3, min_side=2000):
        context.add_symbol("other", person, room.matrix, *context.sample_position(room), rng.uniform(0, math.tau))


def draw_manholes(context: ClutterContext) -> None:
    """Draw inspection chambers on a drain outside one wall. Their crossed squares are a hard negative for columns."""
    rng, builder, (frame, length) = context.rng, context.create_builder(), context.sample_side()
    half, is_round = rng.uniform(150, 450), rng.sample_bool(0.25)
    for size in (half + rng.uniform(40, 150), half)[rng.randrange(2) :]:
        builder.add_circle(0, 0, size) if is_round else builder.add_rect(-size, -size, size, size)
    if rng.sample_bool(0.6):
        builder.add_rays(0, 0, 0, half * (1 if is_round else 2**0.5), 4, math.tau / 8)
    else:
        builder.add_circle(0, 0, half * rng.uniform(0.3, 0.9))
    chamber, y = builder.build(), rng.uniform(800, 2500)
    xs, builder = sorted(rng.uniform(0, length) for _ in range(rng.randint(1, 5))), context.create_builder()
    for x in xs:
        context.add_symbol("other", chamber, frame, x, y)
        builder.add_line(x, y - half, x + rng.choose(0, rng.uniform(-900, 900)), 0)
    builder.add_line(xs[0], y, xs[-1], y)
    if rng.sample_bool(0.65):
        context.add_symbol("other", context.apply_linetype(builder.build()), frame)


def draw_kerb_ramps(context: ClutterContext) -> None:
    """Draw driveway and kerb ramps: rectangles with a slope mark, which are a hard negative for parking bays."""
    rng, builder, (frame, length) = context.rng, context.create_builder(), context.sample_side()
    half, depth, flare = rng.uniform(600, 2200), rng.uniform(1000, 3800), rng.choose(0, rng.uniform(500, 1500))
    builder.add_rect(-half, 0, half, depth)
    builder.add_path((-half, depth), (0, 0), (half, depth))
    if flare:
        with builder.mirrored():
            builder.add_path((half, 0), (half + flare, depth), (half, depth))
    context.add_symbol("other", builder.build(), frame, rng.uniform(0, length), rng.uniform(300, 5000))


def make_wheelchair_sign(context: ClutterContext) -> Strokes:
    """Return the pictogram of a wheelchair user, optionally in a square, centred on the origin."""
    rng, builder = context.rng, context.create_builder()
    builder.add_circle(-110, 330, 65)
    for offset in (0, 45)[: rng.randint(1, 2)]:
        builder.add_arc((-70, -150), 250 - offset, 2, 3.9)
        builder.add_path(
            (offset - 120, 260), (offset - 100, offset - 80), (170 + offset, offset - 80), (280 + offset, -330)
        )
        builder.add_line(-100, 90 + offset, 130, 90 + offset)
    if rng.sample_bool(0.55):
        builder.add_rect(-480, -480, 480, 480)
    return scale_strokes(builder.build(), rng.uniform(0.45, 1.3))


def draw_wheelchair_signs(context: ClutterContext) -> None:
    sign = make_wheelchair_sign(context)
    for room in context.sample_rooms(0.5, ("toilet_block", "lobby", "lecture_hall", "bathroom"), min_side=1800):
        context.add_symbol("marker", sign, room.matrix, *context.sample_position(room, 0.35))
    frame, length = context.sample_side()
    context.add_symbol("marker", sign, frame, context.rng.uniform(0, length), context.rng.uniform(1000, 4000))


def draw_boundary(context: ClutterContext) -> None:
    rng, builder = context.rng, context.create_builder()
    x0, y0, x1, y1 = context.floor.footprint
    skew = rng.choose(0, 0, 1500, 3000)
    x0, y0, x1, y1 = (
        edge + sign * (rng.uniform(600, 8000) + skew) for edge, sign in ((x0, -1), (y0, -1), (x1, 1), (y1, 1))
    )
    corners = [
        (x + rng.uniform(-skew, skew), y + rng.uniform(-skew, skew))
        for x, y in ((x0, y0), (x1, y0), (x1, y1), (x0, y1))
    ]
    builder.add_path(*corners, closed=True)
    for corner in corners[: 4 * rng.sample_bool(0.3)]:
        builder.add_circle(*corner, context.paper_mm)
    context.add_symbol("other", context.apply_linetype(builder.build()))


def draw_road(context: ClutterContext) -> None:
    rng, builder, (frame, length) = context.rng, context.create_builder(), context.sample_side()
    near, width, kerb = rng.uniform(3000, 9000), rng.uniform(4000, 9000), rng.choose(0, rng.uniform(100, 300))
    gate = rng.uniform(0.2, 0.8) * length
    half = rng.uniform(700, 3000)
    radius = rng.uniform(500, 4000)
    extent = length * rng.uniform(0.7, 1.3)
    with builder.transformed(gate, 0), builder.mirrored():
        for step in sorted({0, kerb}):
            builder.add_path(
                (half + step, 300), (half + step, near - step), (extent, near - step), radius=radius - step
            )
    for y in sorted({near + width, near + width + kerb, near + width / 2, near + width + rng.uniform(1200, 2500)}):
        builder.add_line(gate - extent, y, gate + extent, y)
    for x, _ in get_bins(gate - extent, gate + extent, min(60, int(extent / 800)) * rng.sample_bool(0.3) + 1)[1:]:
        builder.add_line(x, near + width + kerb, x, near + width + 1200)
    context.add_symbol("other", builder.build(), frame)


def draw_garden(context: ClutterContext) -> None:
    """Draw pools, paths, planting beds, stepping stones and neighbouring houses."""
    rng = context.rng
    for _ in range(rng.randint(1, 4)):
        builder, (frame, length) = context.create_builder(), context.sample_side()
        form = rng.choose("pool", "path", "bed", "stones", "house")
        width = rng.uniform(3000, 11_000)
        depth = rng.uniform(2000, 6000)
        if form == "pool":
            radius = rng.choose(0, rng.uniform(200, 2000))
            for inset in (0, rng.uniform(200, 500)):
                builder.add_rect(0, 0, width, depth, max(0, radius - inset), inset)
        elif form == "path":
            bends = [(rng.uniform(-1500, 1500), y) for y in get_bin_centres(0, width, 5)]
            for side in (0, rng.uniform(700, 1500)):
                builder.add_curve(*((x + side, y) for x, y in bends))
        elif form == "bed":
            builder.add_curve(
                *(from_polar(depth * rng.uniform(0.25, 0.6), math.tau * k / 7, 0, depth / 2) for k in range(7)),
                closed=True,
            )
        elif form == "stones":
            half = rng.uniform(200, 600)
            for y0, y1 in get_bins(0, depth, int(depth / rng.uniform(450, 700))):
                builder.add_soft_rect(-half, y0, half, y1 - 130)
        else:
            builder.add_rect(0, 0, width, 2 * depth)
        lines = builder.build()
        if form == "house":
            lines = Strokes.concatenate(
                [lines, make_hatch((0, 0, width, 2 * depth), rng.uniform(200, 900), math.tau / 8)]
            )
        context.add_symbol("other", lines, frame, rng.uniform(0, length), rng.uniform(800, 5000))


def draw_contours(context: ClutterContext) -> None:
    rng, numpy_rng = context.rng, context.numpy_rng
    x0, y0, x1, y1 = context.floor.footprint
    extent = np.hypot(x1 - x0, y1 - y0) * rng.uniform(0.55, 0.8)
    along = np.linspace(-1, 1, rng.randint(12, 60))
    levels = np.sort(numpy_rng.uniform(-0.8, 0.8, rng.randint(4, 14)))[:, None]
    heights = levels + sum(
        np.sin(along * k * rng.uniform(1, 3) + levels * 2 + rng.uniform(0, math.tau)) * 0.07 / k for k in (1, 2, 4)
    )
    lines = Strokes.curves([np.c_[along, height] * extent for height in heights])
    lines = explode_to_chords(
        lines.apply_transform(make_transform((x0 + x1) / 2, (y0 + y1) / 2, rng.uniform(0, math.tau)))
    )[0]
    context.add_symbol("other", subtract_box(lines, context.floor.footprint) if rng.sample_bool(0.65) else lines)


def _make_court(context: ClutterContext, half: float, width: float) -> Strokes:
    """Return the markings of a ball court of length `2 * half`, centred on the origin."""
    rng, builder = context.rng, context.create_builder()
    sport, paint = rng.choose("basketball", "basketball", "football", "net"), rng.choose(0, 0, 50, 100)
    key, radius = rng.uniform(0.25, 0.45) * half, width * rng.uniform(0.1, 0.16)
    corner, goal = rng.uniform(250, 1000), width * rng.uniform(0.2, 0.3)
    with builder.mirrored():
        for inset in sorted({0, paint}):
            builder.add_rect(0, -width / 2, half, width / 2, inset=inset)
            if sport == "net":
                builder.add_rect(0, -width * 0.38, half, width * 0.38, inset=inset)
                builder.add_line(half - key + inset, -width * 0.38, half - key + inset, width * 0.38)
                builder.add_line(0, inset, half - key, inset)
                continue
            builder.add_arc((0, 0), radius - inset, -math.tau / 4, math.tau / 2)
            if sport == "basketball":
                builder.add_rect(half - key, -radius, half, radius, inset=inset)
                builder.add_arc((half - key, 0), radius - inset, math.tau / 4, rng.choose(math.tau / 2, math.tau))
                builder.add_arc((half, 0), 0.45 * width - inset, math.tau / 4, math.tau / 2)
                continue
            builder.add_line(half - goal + inset, -radius, half - goal + inset, radius)
            for side in (1, -1):
                builder.add_arc((half, side * radius), goal - inset, math.tau / 2, -side * math.tau / 4)
                builder.add_arc((half, side * width / 2), corner - inset, math.tau / 2, side * math.tau / 4)
        if sport == "basketball":
            builder.add_circle(half - 1500, 0, 230)
            builder.add_rect(half - 1200, -900, half - 1150, 900)
            builder.add_arc((half - 1500, 0), 1250, math.tau / 4, math.tau / 2)
        elif sport == "football":
            builder.add_rect(half, -radius, half + 900, radius)
    return builder.build()


def draw_court(context: ClutterContext) -> None:
    """Draw ball courts in a hall or outdoors. Their arcs on lines are a hard negative for door swings."""
    rng = context.rng
    hall = next(context.sample_rooms(uses=("warehouse", "workshop", "lecture_hall", "lobby"), min_side=9000), None)
    if hall:
        frame = hall.matrix @ make_transform(hall.width / 2, hall.depth / 2, math.tau / 4 * (hall.depth > hall.width))
        half, width = min(16_000, max(hall.width, hall.depth) * 0.45), min(18_000, min(hall.width, hall.depth) * 0.85)
    else:
        half, width, (frame, length) = rng.uniform(6000, 16000), rng.uniform(6000, 18000), context.sample_side()
        frame = frame @ make_transform(length / 2, width / 2 + rng.uniform(2000, 9000))
    for scale in (1, rng.uniform(0.5, 0.9))[: rng.randint(1, 2)]:
        context.add_symbol("other", _make_court(context, half * scale, width * scale), frame)
