"""Basins, kitchen sinks, troughs and drinking fountains."""

from planspot.generator.furnishing.accessories import draw_drain, draw_tap
from planspot.generator.furnishing.patterns import mirror_points
from planspot.generator.geometry import get_bin_centres, get_bins
from planspot.generator.stroke_builder import SymbolBuilder


def draw_basin(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width, rim, ledge = builder.rng, width / 2, builder.rng.uniform(18, 55), builder.rng.uniform(70, 120)
    body = rng.choose("box", "box", "D", "bowed", "oval", "oval", "round", "cut", "free")
    if body == "box":
        builder.add_soft_rect(-half_width, 0, half_width, depth)
    elif body == "D":
        builder.add_path(*mirror_points((half_width, 0), (half_width, depth)), radius=depth)
        builder.add_line(-half_width, 0, half_width, 0)
    elif body == "bowed":
        builder.add_path(*mirror_points((half_width, depth * 0.6), (half_width, 0)), radius=builder.corner_ratio * 150)
        builder.add_bulge((half_width, depth * 0.6), (-half_width, depth * 0.6), min(2.4, 1.4 * depth / half_width))
    elif body == "cut":
        right = [
            (half_width, 0),
            (half_width, depth * rng.uniform(0.5, 0.8)),
            (half_width * rng.uniform(0.5, 0.8), depth),
        ]
        builder.add_path(*mirror_points(*right), closed=True, radius=builder.corner_ratio * 200)
    elif body == "free":
        builder.add_symmetric_curve(
            (half_width * rng.uniform(0.7, 1.1), 0),
            (half_width * 1.05, depth * rng.uniform(0.3, 0.7)),
            (half_width * rng.uniform(0.5, 0.9), depth),
        )
    elif body == "oval":
        builder.add_ellipse(0, depth / 2, half_width, depth / 2)
    else:
        builder.add_circle(0, depth / 2, depth / 2)
    if body == "round":
        builder.add_circle(0, depth / 2, depth / 2 - rim)
    elif body == "box" and rng.sample_bool(0.6):
        builder.add_rect(
            rim - half_width,
            ledge,
            half_width - rim,
            depth - rim,
            rng.choose(0, rng.uniform(20, 130), rng.uniform(20, 130)),
        )
    elif body != "oval" or rng.sample_bool(0.85):
        builder.add_ellipse(0, (ledge + depth - rim) / 2, half_width - rim * 1.4, (depth - rim - ledge) / 2)
    if builder.sample_detail(0.2):  # soap dishes
        with builder.mirrored():
            builder.add_rect(half_width * 0.45, ledge * 0.25, half_width * 0.75, ledge * 0.8, rng.uniform(0, 25))
    if builder.sample_detail(0.2):  # the overflow
        builder.add_rect(-25, ledge + 15, 25, ledge + 30, 7)
    if builder.sample_detail(1.2):
        draw_drain(builder, 0, depth * rng.uniform(0.42, 0.58))
    if builder.sample_detail(0.8):
        draw_tap(builder, 0, ledge / 2)


def draw_kitchen_sink(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width, rim, ledge = builder.rng, width / 2, builder.rng.uniform(15, 45), builder.rng.uniform(40, 100)
    builder.add_soft_rect(-half_width, 0, half_width, depth)
    if builder.sample_detail(0.2):
        builder.add_soft_rect(-half_width, 0, half_width, depth, inset=rim / 2)
    bays = get_bins(rim / 2 - half_width, half_width - rim / 2, max(1, round(width / rng.uniform(380, 520))))
    corner = rng.choose(0, rng.uniform(25, 100), rng.uniform(25, 100), rng.uniform(25, 100), 300)
    has_drain = builder.sample_detail(1.2)
    if len(bays) > 1 and rng.sample_bool(0.55):
        x0, x1 = bays.pop()
        groove = rng.uniform(5, 10) * builder.sample_detail(0.4)
        for y in get_bin_centres(ledge, depth - rim, rng.randint(4, 9)):
            if groove:
                builder.add_rect(x0 + 25, y - groove, x1 - 35, y + groove)
            else:
                builder.add_line(x0 + 25, y, x1 - 35, y)
    for x0, x1 in bays:
        builder.add_rect(x0 + rim / 2, ledge, x1 - rim / 2, depth - rim, corner)
        if has_drain:
            draw_drain(builder, (x0 + x1) / 2, depth * 0.52)
    if builder.sample_detail(0.8):
        draw_tap(builder, (bays[0][0] + bays[-1][1]) / 2, ledge / 2)


def draw_counter_basin(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a bowl that is set in or on a counter, with the tap behind it."""
    rng, form = builder.rng, builder.rng.choose("oval", "oval", "oval", "round", "box", "box")
    ledge, corner = rng.choose(0, rng.uniform(50, 90)), rng.choose(0, rng.uniform(20, 120))
    y = (ledge + depth) / 2
    for inset in (0, rng.uniform(8, 40))[: rng.randint(1, 2)]:
        if form == "oval":
            builder.add_ellipse(0, y, width / 2 - inset, depth - y - inset)
        elif form == "round":
            builder.add_circle(0, y, depth - y - inset)
        else:
            builder.add_rect(-width / 2, ledge, width / 2, depth, corner, inset)
    if form == "box" and rng.sample_bool(0.3):
        _draw_falls(builder, -width / 2, ledge, width / 2, depth)
    if form != "oval" or rng.sample_bool(0.8):
        draw_drain(builder, 0, y - rng.choose(0, 40))
    if rng.sample_bool(0.7):
        draw_tap(builder, 0, 30)


def _draw_falls(builder: SymbolBuilder, x0: float, y0: float, x1: float, y1: float) -> None:
    """Draw the creases from the corners of a bowl towards its central drain."""
    centre = complex(x0 + x1, y0 + y1) / 2
    for corner in (complex(x0, y0), complex(x1, y0), complex(x1, y1), complex(x0, y1)):
        builder.add_segment(corner, centre + (corner - centre) * 0.12)


def draw_bowl_sink(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw one sink of up to three bowls, which may be unequal or round, with or without a rim."""
    rng, half_width = builder.rng, width / 2
    rim, ledge, corner = rng.uniform(12, 35), rng.uniform(30, 100), rng.choose(0, 30, 60, 90, 250)
    if rng.sample_bool(0.55):
        builder.add_rect(-half_width, 0, half_width, depth, min(corner, 60))
    bowls = get_bins(-half_width, half_width, 1 if width < 680 else 2 if width < 1250 else 3)
    if len(bowls) == 2 and rng.sample_bool(0.4):
        divider = width * rng.uniform(0.08, 0.2)
        bowls = [(-half_width, divider), (divider, half_width)]
    outline_count, has_falls, has_drain = rng.choose(1, 1, 2), rng.sample_bool(0.15), rng.sample_bool(0.85)
    for x0, x1 in bowls:
        back = ledge + 70 * (x1 - x0 < width * 0.43 and len(bowls) == 2)
        for inset in (rim, rim + 12)[:outline_count]:
            builder.add_rect(x0, back - rim, x1, depth, corner, inset)
        if has_falls:
            _draw_falls(builder, x0 + rim, back, x1 - rim, depth - rim)
        if has_drain:
            draw_drain(builder, (x0 + x1) / 2, (back + depth) / 2)
    if rng.sample_bool(0.8):
        draw_tap(builder, bowls[0][1] * (len(bowls) == 2), ledge / 2)


def draw_trough(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a long wash trough with a row of taps."""
    rng, half_width, rim = builder.rng, width / 2, builder.rng.uniform(20, 60)
    builder.add_rect(-half_width, 0, half_width, depth)
    builder.add_soft_rect(-half_width, rng.choose(0, 70), half_width, depth, inset=rim)
    draw_drain(builder, rng.choose(0, half_width - 200), depth * 0.55)
    radius = rng.uniform(12, 25)
    for x in get_bin_centres(-half_width, half_width, round(width / rng.uniform(500, 750))):
        builder.add_circle(x, 45, radius)
        builder.add_rect(x - radius / 2, 45 + radius, x + radius / 2, 190)


def draw_service_sink(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a mop sink or a laundry tub."""
    rng, half_width, rim = builder.rng, width / 2, builder.rng.uniform(25, 70)
    builder.add_soft_rect(-half_width, 0, half_width, depth)
    builder.add_soft_rect(-half_width, 0, half_width, depth, inset=rim)
    draw_drain(builder, 0, depth / 2)
    if rng.sample_bool(0.45):
        _draw_falls(builder, rim - half_width, rim, half_width - rim, depth - rim)
    elif rng.sample_bool(0.4):  # a washboard
        for y in get_bin_centres(depth * 0.65, depth - rim, 5):
            builder.add_line(2 * rim - half_width, y, half_width - 2 * rim, y)
    if rng.sample_bool(0.5):
        draw_tap(builder, 0, rim / 2)


def draw_drinking_fountain(builder: SymbolBuilder, width: float, depth: float) -> None:
    for index, (x0, x1) in enumerate(get_bins(-width / 2, width / 2, 1 + (width > 650))):
        front = depth - 60 * index
        builder.add_path((x0, 0), (x0, front), (x1, front), (x1, 0), radius=builder.corner_ratio * 500)
        builder.add_rect(x0, 0, x1, 90)
        builder.add_circle(x1 - 90, front - 110, 18)
