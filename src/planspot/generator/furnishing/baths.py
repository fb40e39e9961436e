"""Bathtubs and showers."""

import math

from planspot.generator.furnishing.accessories import draw_drain, draw_tap
from planspot.generator.furnishing.patterns import mirror_points
from planspot.generator.geometry import get_bin_centres
from planspot.generator.stroke_builder import SymbolBuilder


def draw_bathtub(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width, rim = builder.rng, width / 2, builder.rng.uniform(35, 100)
    form = rng.choose("D", "D", "soft", "oval", "free")
    taper = rng.choose(0, rng.uniform(20, 70))
    corner = rng.uniform(40, 200)
    builder.add_rect(-half_width, 0, half_width, depth, depth if form == "free" else builder.corner_ratio * 100)
    for inset in (rim, rim + rng.uniform(15, 70))[: 1 + builder.sample_detail(0.3)]:
        x, y0, y1 = half_width - inset, inset, depth - inset
        if form == "oval":
            builder.add_ellipse(0, depth / 2, x, depth / 2 - inset)
        elif form == "D":
            end = x - (y1 - y0) / 2
            builder.add_path((end, y0), (40 - x, y0 + taper), (40 - x, y1 - taper), (end, y1), radius=corner)
            builder.add_bulge((end, y0), (end, y1), math.tau / 2)
        else:
            builder.add_rect(-x, y0, x, y1, depth if form == "free" else corner)
    if builder.sample_detail(1.3):
        draw_drain(builder, rim + rng.uniform(130, 260) - half_width, depth / 2)
    if builder.sample_detail(0.5):
        draw_tap(builder, rim / 2 - half_width, depth / 2, -math.tau / 4)


def draw_corner_bath(builder: SymbolBuilder, width: float, depth: float) -> None:
    half_width, side = width / 2, builder.rng.uniform(0.3, 0.55)
    builder.add_path(
        (half_width, depth * side),
        (half_width, 0),
        (-half_width, 0),
        (-half_width, depth),
        (width * side - half_width, depth),
    )
    builder.add_bulge((half_width, depth * side), (width * side - half_width, depth), 1.3)
    with builder.transformed(-width * 0.04, depth * 0.46, -math.tau / 8):
        for inset in (0, 45)[: 1 + builder.sample_detail()]:
            builder.add_ellipse(0, 0, width * 0.46 - inset, depth * 0.33 - inset)
        draw_drain(builder, 0, -depth * 0.15)
        draw_tap(builder, 0, -depth * 0.42)


def draw_shower(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    form, cut = rng.choose("tray", "tray", "tray", "quadrant", "cut"), min(width, depth) * rng.uniform(0.4, 0.65)
    for inset in (0, rng.uniform(20, 70))[: 1 + builder.sample_detail(0.8)]:
        x, y = half_width - inset, depth - inset
        if form == "tray":
            builder.add_rect(-x, inset, x, y, builder.corner_ratio * 250 * (inset > 0))
        else:
            builder.add_path((x, y - cut), (x, inset), (-x, inset), (-x, y), (x - cut, y))
            builder.add_bulge((x, y - cut), (x - cut, y), math.tau / 4 * (form == "quadrant"))
    x, y = rng.choose((0, depth / 2), (0, depth / 2), (190 - half_width, 190))
    draw_drain(builder, x, y)
    if form == "tray" and rng.sample_bool(0.6):
        for corner in ((-half_width, 0), (half_width, 0), (half_width, depth), (-half_width, depth)):
            builder.add_line(x + (corner[0] - x) * 0.06, y + (corner[1] - y) * 0.06, *corner)
    if builder.sample_detail(0.3):
        draw_shower_head(builder, 160, 300)


def draw_shower_head(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, radius = builder.rng, width / 2
    y, stem = depth - radius, rng.choose(0.0, 10.0)
    if rng.sample_bool(0.5):
        builder.add_rect(-radius, 0, radius, 35)
    for x in sorted({stem, -stem}):
        builder.add_line(x, 0, x, y - radius)
    form = rng.choose("rose", "rose", "rings", "cone", "square")
    if form == "cone":
        builder.add_loop((0, y - radius), (radius, y), (-radius, y))
        for x in get_bin_centres(-radius, radius, rng.choose(0, 3, 5)):
            builder.add_line(x, y + 20, x * 2, depth + 80)
    elif form == "square":
        builder.add_soft_rect(-radius, y - radius, radius, depth)
    else:
        builder.add_circle(0, y, radius)
        if form == "rings":
            builder.add_circle(0, y, radius * rng.uniform(0.2, 0.8))
        else:
            builder.add_rays(0, y, radius / 3, radius * rng.choose(0.9, 1.5), rng.choose(0, 8, 12))
    if rng.sample_bool(0.3):
        with builder.mirrored():
            builder.add_soft_rect(80, 0, 130, 55)


def draw_walk_in_shower(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a tiled shower: its kerb or screen, its drain and falls, and optionally its head and seat."""
    rng, half_width = builder.rng, width / 2
    kerb = rng.choose(0, rng.uniform(8, 30), rng.uniform(50, 110))
    if rng.sample_bool(0.55):
        builder.add_rect(-half_width, 0, half_width, depth)
    else:
        builder.add_line(-half_width, depth, half_width, depth)
    if kerb and rng.sample_bool(0.3):  # sliding panels
        builder.add_rect(-half_width, depth - 20, 40, depth)
        builder.add_rect(-40, depth - 40, half_width, depth - 20)
    elif kerb:
        builder.add_line(-half_width, depth - kerb, half_width, depth - kerb)
    form = rng.choose("falls", "falls", "cross", "linear", "drain", "grate")
    x, y = rng.choose((0, depth / 2), (0, depth / 2), (200 - half_width, depth / 2), (160 - half_width, 160))
    if form == "linear":
        builder.add_rect(100 - half_width, 50, half_width - 100, rng.uniform(100, 140))
    elif form == "cross":
        builder.add_cross(-half_width, 0, half_width, depth - kerb)
        builder.add_circle(0, (depth - kerb) / 2, rng.uniform(25, 60))
    elif form == "grate":
        builder.add_rect(x - 60, y - 60, x + 60, y + 60)
        builder.add_hatch(x - 60, y - 60, x + 60, y + 60, 35)
    else:
        draw_drain(builder, x, y)
    for corner in mirror_points((half_width, 0), (half_width, depth - kerb)) if form == "falls" else ():
        builder.add_line(x + (corner[0] - x) * 0.07, y + (corner[1] - y) * 0.07, *corner)
    if form not in ("falls", "cross") or rng.sample_bool(0.4):
        with builder.transformed(*rng.choose((-half_width, depth / 2, -math.tau / 4), (0, 0, 0))):
            draw_shower_head(builder, rng.uniform(90, 220), rng.uniform(250, 450))
    if width > 1150 and rng.sample_bool(0.25):
        builder.add_soft_rect(half_width - 380, 30, half_width, depth - kerb - 30)


def draw_alcove_bath(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a tub between walls, whose outline may be only its front edge, with a waist, a backrest or jets."""
    rng, half_width, rim = builder.rng, width / 2, builder.rng.uniform(45, 110)
    if rng.sample_bool(0.6):
        builder.add_rect(-half_width, 0, half_width, depth)
    else:
        builder.add_path((-half_width, depth), (half_width, depth), (half_width, 0))
    form, waist = rng.choose("waisted", "bowed", "cut", "box"), rng.uniform(0.7, 1)
    with builder.transformed(0, depth / 2, math.tau / 4):
        for inset in (rim, rim + rng.uniform(30, 80))[: rng.choose(1, 1, 2)]:
            x, y = depth / 2 - inset, half_width - inset
            if form == "waisted":
                builder.add_symmetric_curve((x * 0.9, -y), (x * 1.05, -y / 2), (x * waist, 0), (x, y * 0.7), (x, y))
            elif form == "bowed":
                builder.add_path(*mirror_points((x, 140 - y), (x * waist, y)), radius=builder.corner_ratio * 400)
                builder.add_bulge((-x, 140 - y), (x, 140 - y), 4 * math.atan(140 / x))
            elif form == "cut":
                builder.add_loop(*mirror_points((x - 130, -y), (x, 160 - y), (x, y - 80), (x - 80, y)))
            else:
                builder.add_rect(-x, -y, x, y, rng.choose(0, 80))
        draw_drain(builder, 0, half_width - rim - 200)
        if builder.sample_detail(0.15):
            with builder.mirrored():
                for y in get_bin_centres(-half_width * 0.6, half_width * 0.6, 3):
                    builder.add_circle(depth / 2 - rim - 60, y, 22)
    if builder.sample_detail(0.5):
        draw_tap(builder, rim / 2 - half_width, depth / 2, -math.tau / 4)
