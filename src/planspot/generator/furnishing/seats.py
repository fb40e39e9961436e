"""Chairs, sofas and beds."""

import math

from planspot.generator.furnishing.patterns import mirror_points
from planspot.generator.geometry import from_polar, get_bin_centres, get_bins
from planspot.generator.stroke_builder import SymbolBuilder


def draw_chair(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    back, taper = rng.uniform(25, 90), rng.choose(1, rng.uniform(0.7, 0.95))
    form = rng.choose("square", "square", "bowed", "bowed", "tub", "shell", "round", "free", "spindle")
    seat_from = rng.choose(back, back, back + rng.uniform(10, 45))
    if form == "tub":
        _draw_u_shaped_back(builder, half_width, depth * rng.uniform(0.75, 1), back, front=depth)
        return
    if form == "free":
        outline = (
            (half_width * rng.uniform(0.4, 1), 0),
            (half_width * rng.uniform(0.9, 1.1), depth * rng.uniform(0.3, 0.6)),
            (half_width * rng.uniform(0.6, 1), depth),
        )
        builder.add_symmetric_curve(*outline)
        for y in (back, back + rng.uniform(20, 70))[: 1 + builder.sample_detail()]:
            builder.add_symmetric_curve(
                (half_width * 0.88, depth * rng.uniform(0.4, 0.6)), (half_width * 0.7 * taper, y), closed=False
            )
    elif form == "spindle":
        sag = _draw_curved_back(builder, half_width, back / 2, rng.uniform(0.8, 2.2))
        builder.add_symmetric_curve(
            (half_width * taper, sag + back), (half_width, depth * 0.7), (half_width * 0.8, depth)
        )
        for x in get_bin_centres(-half_width * 0.8, half_width * 0.8, rng.randint(3, 8)):
            builder.add_line(x, sag * (x / half_width) ** 2 + back / 2, x * 0.7, sag + back)
    elif form == "round":
        builder.add_circle(0, depth / 2 + back / 2, min(half_width, depth / 2) - back / 2)
        _draw_curved_back(builder, half_width * rng.uniform(0.7, 1), back, rng.uniform(1.4, 2.6))
    elif form == "shell":
        builder.add_symmetric_curve(
            (half_width * taper, seat_from), (half_width * 1.03, depth * 0.6), (half_width * rng.uniform(0.7, 1), depth)
        )
        _draw_curved_back(builder, half_width * taper, back, rng.uniform(0.6, 1.6))
    elif form == "bowed":
        sag = _draw_curved_back(builder, half_width * taper, back, rng.uniform(0.5, 1.4)) + back
        sides = (half_width * taper, sag), (half_width, depth), (-half_width, depth), (-half_width * taper, sag)
        builder.add_path(*sides, radius=builder.corner_ratio * 400)
    else:
        seat = (
            (-half_width * taper, seat_from),
            (half_width * taper, seat_from),
            (half_width, depth),
            (-half_width, depth),
        )
        builder.add_path(*seat, closed=True, radius=builder.corner_ratio * 300)
        if seat_from == back and not builder.corner_ratio:
            builder.add_path(
                (-half_width * taper, back),
                (-half_width * taper, 0),
                (half_width * taper, 0),
                (half_width * taper, back),
            )
        else:
            builder.add_soft_rect(-half_width * taper, 0, half_width * taper, back)
        if builder.sample_detail(0.15):
            for x in get_bin_centres(-half_width * taper, half_width * taper, rng.randint(2, 8)):
                builder.add_line(x, 0, x, seat_from)
    if builder.sample_detail(0.15):
        builder.add_soft_rect(-half_width * taper, back + 60, half_width * taper, depth, inset=rng.uniform(20, 45))
    if builder.sample_detail(0.3):
        _draw_arms(builder, half_width, depth)
    if builder.sample_detail(0.12):  # legs
        leg, corner = rng.uniform(10, 24), rng.choose(0, 24)
        with builder.mirrored():
            for x, y in ((half_width * taper - leg, back), (half_width - leg, depth - leg)):
                builder.add_rect(x - leg, y - leg, x + leg, y + leg, corner)


def draw_task_chair(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width, back = builder.rng, width / 2 - 50, builder.rng.uniform(35, 90)
    if rng.sample_bool(0.5):
        builder.add_rect(-half_width, back + rng.uniform(0, 50), half_width, depth, rng.uniform(40, 170))
    else:
        builder.add_symmetric_curve(
            (half_width * rng.uniform(0.6, 1), back + 20),
            (half_width * 1.05, depth * 0.6),
            (half_width * rng.uniform(0.8, 1), depth),
        )
    if rng.sample_bool(0.6):
        _draw_curved_back(builder, half_width, back, rng.uniform(0.4, 1.3))
    else:
        builder.add_rect(-half_width * 0.9, 0, half_width * 0.9, back, back / 2)
    if rng.sample_bool(0.75):
        _draw_arms(builder, half_width, depth)
    if builder.sample_detail(0.2):
        leg_radius, hidden_radius = half_width + rng.uniform(50, 110), rng.choose(30, half_width)
        for leg in range(5):
            with builder.transformed(0, depth / 2, math.tau * (leg / 5 + 0.25)):
                builder.add_path((hidden_radius, -16), (leg_radius, -12), (leg_radius, 12), (hidden_radius, 16))
                builder.add_circle(leg_radius, 0, 24)


def draw_stool(builder: SymbolBuilder, width: float, depth: float) -> None:
    if builder.rng.sample_bool(0.3):
        builder.add_soft_rect(-width / 2, 0, width / 2, depth)
        return
    builder.add_circle(0, depth / 2, depth / 2)
    if builder.sample_detail():
        builder.add_circle(0, depth / 2, depth * builder.rng.uniform(0.3, 0.45))
    if builder.sample_detail(0.3):
        _draw_curved_back(builder, depth * 0.48, -35, 2.2)


def _draw_arms(builder: SymbolBuilder, half_width: float, depth: float) -> None:
    gap, arm = builder.rng.choose(0, builder.rng.uniform(-15, 20)), builder.rng.uniform(25, 65)
    with builder.mirrored():
        builder.add_rect(
            half_width + gap,
            depth * builder.rng.uniform(0.15, 0.4),
            half_width + gap + arm,
            depth * 0.82,
            builder.corner_ratio * 100,
        )


def _draw_curved_back(builder: SymbolBuilder, half_width: float, thickness: float, sweep: float) -> float:
    """Draw a curved backrest, and return the y offset of its ends."""
    sag = half_width * math.tan(sweep / 4)
    for y in (sag, sag + thickness):
        builder.add_bulge((-half_width, y), (half_width, y), sweep)
    with builder.mirrored():
        builder.add_bulge(
            (half_width, sag), (half_width, sag + thickness), math.copysign(3, thickness) if builder.corner_ratio else 0
        )
    return sag


def _draw_u_shaped_back(
    builder: SymbolBuilder, half_width: float, arm_end: float, thickness: float, front: float
) -> None:
    radius = half_width * builder.rng.uniform(0.5, 1.2)
    for inset in (0, thickness):
        x = half_width - inset
        builder.add_path(*mirror_points((x, arm_end), (x, inset)), radius=radius - inset)
    with builder.mirrored():
        builder.add_bulge((half_width, arm_end), (half_width - thickness, arm_end), 3 if builder.corner_ratio else 0)
    x = half_width - thickness
    builder.add_bulge((x, arm_end), (-x, arm_end), 4 * math.atan((front - arm_end) / x / 2))


def draw_cushion(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a cushion centred on the origin."""
    rng, x, y = builder.rng, width / 2, depth / 2
    corners = [(-x, -y), (x, -y), (x, y), (-x, y)]
    if not builder.sample_detail(0.6):
        builder.add_soft_rect(-x, -y, x, y)
        return
    sweep, is_wavy = rng.uniform(-0.6, 0.5), builder.sample_detail(0.3)
    for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True):
        if is_wavy:
            controls = [
                (x0 + (x1 - x0) * t + rng.uniform(-30, 30), y0 + (y1 - y0) * t + rng.uniform(-30, 30))
                for t in (0.3, 0.7)
            ]
            builder.add_curve((x0, y0), *controls, (x1, y1))
            builder.add_line(x0, y0, x0 * rng.uniform(0.6, 0.85), y0 * rng.uniform(0.5, 0.85))
        else:
            builder.add_bulge((x0, y0), (x1, y1), sweep)


def draw_sofa(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    back, arm = rng.uniform(90, 240), rng.uniform(70, min(240, width / 4.5))
    seats = get_bins(arm - half_width, half_width - arm, max(1, round((width - 2 * arm) / rng.uniform(520, 800))))
    arm_end, form = depth - rng.choose(0, rng.uniform(20, 150)), rng.choose("frame", "frame", "blocks", "blocks", "tub")
    if form == "tub":
        _draw_u_shaped_back(builder, half_width, arm_end, arm, depth)
        for x, _ in seats[1:]:
            builder.add_line(x, arm, x, arm_end)
    elif form == "frame":
        right = [(half_width, 0), (half_width, arm_end), (half_width - arm, arm_end), (half_width - arm, back)]
        builder.add_path(*mirror_points(*right), closed=True, radius=builder.corner_ratio * 300)
        bulge = rng.choose(0, 0, rng.uniform(0.2, 0.7))
        for x0, x1 in seats:
            builder.add_bulge((x1, depth), (x0, depth), bulge)
            builder.add_line(x0, back, x0, depth)
        builder.add_line(half_width - arm, arm_end, half_width - arm, depth)
    else:
        corner = rng.choose(0, arm)
        builder.add_soft_rect(corner - half_width, 0, half_width - corner, back)
        with builder.mirrored():
            builder.add_soft_rect(half_width - arm, 0 if corner else back, half_width, arm_end)
        for x0, x1 in seats:
            builder.add_soft_rect(x0, back, x1, depth)
    if builder.sample_detail(0.4):
        thickness = rng.uniform(70, 170)
        for x0, x1 in seats:
            builder.add_soft_rect(x0, back, x1, back + thickness)
    if builder.sample_detail(0.3):
        with builder.mirrored(), builder.transformed(max(0, half_width - arm - 200), back + 200, rng.uniform(0, 1)):
            draw_cushion(builder, rng.uniform(280, 400), rng.uniform(150, 400))
    if builder.sample_detail(0.08):
        for x in get_bin_centres(arm - half_width, half_width - arm, 3 * len(seats)):
            for y in get_bin_centres(back, depth, 3):
                builder.add_circle(x, y, 12)


def draw_corner_sofa(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    seat, back, radius = rng.uniform(700, 950), rng.uniform(100, 250), builder.corner_ratio * 400
    corner = seat - half_width
    builder.add_path(
        (-half_width, 0),
        (half_width, 0),
        (half_width, seat),
        (corner, seat),
        (corner, depth),
        (-half_width, depth),
        closed=True,
    )
    arm = rng.choose(0, back)
    inner = [
        (half_width - arm, seat),
        (half_width - arm, back),
        (back - half_width, back),
        (back - half_width, depth - arm),
    ]
    builder.add_path(*inner, (corner, depth - arm), radius=radius)
    for x0, x1 in get_bins(corner, half_width - arm, max(1, round((width - seat) / 700))):
        builder.add_soft_rect(x0, back, x1, seat) if radius else builder.add_line(x0, back, x0, seat)
    for y0, y1 in get_bins(seat, depth - arm, max(1, round((depth - seat) / 700))):
        if radius:
            builder.add_soft_rect(back - half_width, y0, corner, y1)
        else:
            builder.add_line(back - half_width, y0, corner, y0)
    for _ in range(rng.randint(1, 4) if builder.sample_detail(0.4) else 0):
        with builder.transformed(rng.uniform(400 - half_width, half_width - 400), back + 180, rng.uniform(-0.6, 0.6)):
            draw_cushion(builder, 380, rng.uniform(160, 380))


def draw_row_chairs(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    seats = get_bins(-half_width, half_width, max(2, round(width / rng.uniform(480, 600))))
    back = rng.uniform(50, 130)
    arm = rng.uniform(10, 40)
    has_arms, bulge = rng.sample_bool(0.6), rng.choose(0, rng.uniform(0.3, 0.9))
    for x0, x1 in seats:
        builder.add_soft_rect(x0 + arm, back, x1 - arm, depth)
        builder.add_bulge((x0 + arm, back / 2), (x1 - arm, back / 2), bulge)
        if has_arms:
            builder.add_rect(x0 - arm, 0, x0 + arm, depth * 0.8)
    if has_arms:
        builder.add_rect(half_width - arm, 0, half_width + arm, depth * 0.8)
    else:
        builder.add_rect(-half_width, 0, half_width, back / 2)


def draw_bed(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    head = rng.choose(0, rng.uniform(30, 120))
    if head:
        headboard_half = half_width + rng.choose(0, rng.uniform(10, 120))
        builder.add_rect(-headboard_half, 0, headboard_half, head)
    builder.add_path(
        *mirror_points((half_width, head), (half_width, depth)), closed=not head, radius=builder.corner_ratio * 300
    )
    if builder.sample_detail(0.2):
        builder.add_soft_rect(-half_width, head, half_width, depth, inset=rng.uniform(15, 50))
    if rng.sample_bool(0.06):
        if rng.sample_bool(0.5):
            builder.add_cross(-half_width, head, half_width, depth)
        else:
            builder.add_line(-half_width, head, half_width, depth)
    pillow_count = 1 if width < 1250 else rng.choose(2, 2, 2, 2, 1)
    pillow = rng.uniform(220, 420)
    margin = rng.uniform(60, 260)
    for layer in range(1 + builder.sample_detail(0.2)):
        for x in get_bin_centres(-half_width, half_width, pillow_count):
            with builder.transformed(
                x, head + 60 + pillow / 2 + 130 * layer, rng.uniform(-0.15, 0.15) * builder.sample_detail(0.3)
            ):
                draw_cushion(builder, width / pillow_count - margin - 150 * layer, pillow)
    _draw_bedding(builder, half_width, head + pillow + rng.uniform(100, 300), depth)


def draw_schematic_bed(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a rectangle with box pillows, and a turned-down corner, a plaid or a footboard."""
    rng, half_width, pillow = builder.rng, width / 2, builder.rng.uniform(300, 520)
    builder.add_rect(-half_width, 0, half_width, depth, rng.choose(0, 0, rng.uniform(30, 150)))
    corner, inset = rng.choose(0, 50, 150), rng.uniform(30, 90)
    for x0, x1 in get_bins(-half_width, half_width, 1 + (width > 1250)) if rng.sample_bool(0.85) else ():
        builder.add_rect(x0, 0, x1, pillow, corner, inset)
    top, form = pillow + rng.uniform(0, 150), rng.choose("corner", "corner", "plaid", "diagonal", "footboard", "sheet")
    builder.add_line(-half_width, top, half_width, top)
    if form == "corner":
        fold = rng.uniform(0.3, 0.6) * width
        builder.add_loop((half_width - fold, top), (half_width, top + fold), (half_width - fold, top + fold))
    elif form == "diagonal":
        builder.add_line(-half_width, top, half_width, rng.choose(depth, top + 500))
    elif form == "footboard":
        for y in (0, depth):
            builder.add_soft_rect(-half_width - 40, y - 30, half_width + 40, y + 30)
    elif form == "sheet":
        builder.add_rect(-half_width - 30, top, half_width + 30, top + rng.uniform(150, 350))
    else:
        for offset in (0, rng.uniform(25, 70)):
            for x in get_bin_centres(-half_width, half_width, 3):
                builder.add_line(x + offset, top, x + offset, depth)
            for y in get_bin_centres(top, depth, 3):
                builder.add_line(-half_width, y + offset, half_width, y + offset)


def _draw_bedding(builder: SymbolBuilder, half_width: float, top: float, foot: float) -> None:
    rng, form = builder.rng, builder.rng.choose("band", "fold", "fold", "wavy", "line")
    if form == "fold":
        x, y = half_width - rng.uniform(0.5, 1.5) * half_width, top + rng.uniform(300, 800)
        builder.add_path((-half_width, top), (x, top), (half_width, y))
        tip = x + rng.uniform(-60, 160), y + rng.uniform(-150, 60)
        for corner in ((x, top), (half_width, y)):
            builder.add_bulge(corner, tip, rng.uniform(-0.6, 0.6) * builder.sample_detail())
    elif form == "wavy":
        slope = rng.uniform(-0.3, 0.3)
        for y in get_bin_centres(top, top + rng.uniform(150, 500), rng.randint(2, 3)):
            builder.add_curve(
                *((half_width * t, y + slope * half_width * t + rng.uniform(-60, 60)) for t in (-1, -0.5, 0, 0.5, 1))
            )
    else:
        for y in (top, top + rng.uniform(80, 350))[: 1 + (form == "band")]:
            builder.add_line(-half_width, y, half_width, y)
    if builder.sample_detail(0.25):
        for y in get_bin_centres(foot - rng.uniform(400, 700), foot - 100, rng.choose(2, 2, 4, 8)):
            builder.add_line(-half_width, y, half_width, y)
    elif builder.sample_detail(0.15):
        for x in get_bin_centres(-half_width, half_width, 4):
            for y in get_bin_centres(top + 300, foot, 4):
                builder.add_rays(x, y, 0, 45, 4, 0.8)
    for _ in range(rng.randint(2, 7) if builder.sample_detail(0.15) else 0):
        x, y, angle = rng.uniform(-0.6, 0.6) * half_width, rng.uniform(top + 300, foot - 300), rng.uniform(0, math.tau)
        builder.add_curve((x, y), from_polar(130, angle, x, y), from_polar(280, angle + rng.uniform(-0.5, 0.5), x, y))


def draw_bench(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a slatted bench or sun lounger."""
    rng, half_width, gap = builder.rng, width / 2, builder.rng.uniform(3, 12)
    for y0, y1 in get_bins(0, depth, max(3, int(depth / rng.uniform(70, 150)))):
        builder.add_rect(-half_width, y0 + gap, half_width, y1 - gap)
    with builder.mirrored():
        builder.add_rect(half_width, 0, half_width + rng.uniform(30, 70), depth)


def draw_curved_sofa(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    half_angle = rng.uniform(0.4, 0.9)
    radius, seat = half_width / math.sin(half_angle), min(depth, rng.uniform(550, 850))
    for inset in (0, rng.uniform(100, 220), seat):
        builder.add_arc((0, radius), radius - inset, -math.tau / 4 - half_angle, 2 * half_angle)
    for angle in [low for low, _ in get_bins(-half_angle, half_angle, rng.randint(2, 5))] + [half_angle]:
        builder.add_line(
            *from_polar(radius, angle - math.tau / 4, 0, radius),
            *from_polar(radius - seat, angle - math.tau / 4, 0, radius),
        )


def draw_hospital_bed(builder: SymbolBuilder, width: float, depth: float) -> None:
    draw_bed(builder, width - 100, depth - 60)
    builder.add_soft_rect(-width / 2, depth - 60, width / 2, depth)
    with builder.mirrored():
        for y0, y1 in get_bins(250, depth - 300, builder.rng.randint(1, 2)):
            builder.add_soft_rect(width / 2 - 45, y0, width / 2, y1 - 120)


def draw_curtain(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    gathered_width, pleat, is_soft = half_width * rng.uniform(0.25, 0.6), rng.uniform(35, 90), rng.sample_bool(0.6)
    folds = [
        (half_width - pleat * step, depth * (0.3 + 0.7 * (step % 2)))
        for step in range(max(4, int(gathered_width / pleat)))
    ]
    with builder.mirrored():
        (builder.add_curve if is_soft else builder.add_path)(*folds)
        if rng.sample_bool(0.6):
            x = folds[-1][0]
            builder.add_path((x, depth * 0.6), (x / 3, depth * 0.6), (x / 3 + 90, depth * 0.9))
