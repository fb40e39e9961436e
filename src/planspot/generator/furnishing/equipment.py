"""Gym, clinic and shop equipment, and plain rectangular furniture."""

import math

from planspot.generator.geometry import get_bin_centres, get_bins
from planspot.generator.stroke_builder import SymbolBuilder


def draw_plain_box(builder: SymbolBuilder, width: float, depth: float) -> None:
    builder.add_rect(-width / 2, 0, width / 2, depth)


def draw_plain_seat(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a rectangle with one line for the backrest."""
    draw_plain_box(builder, width, depth)
    back = builder.rng.uniform(40, 150)
    builder.add_line(-width / 2, back, width / 2, back)


def draw_plain_row(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw adjoining seats, as separate rectangles or as one strip with dividers."""
    rng, half_width = builder.rng, width / 2
    seats, back = get_bins(-half_width, half_width, max(2, round(width / rng.uniform(450, 600)))), rng.uniform(40, 160)
    if rng.sample_bool(0.5):
        for x0, x1 in seats:
            builder.add_rect(x0, 0, x1, depth)
            builder.add_line(x0, back, x1, back)
        return
    draw_plain_box(builder, width, depth)
    builder.add_line(-half_width, back, half_width, back)
    start = rng.choose(0, back)
    for x, _ in seats[1:]:
        builder.add_line(x, start, x, depth)


def draw_bunk(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    draw_plain_box(builder, width, depth)
    if rng.sample_bool(0.4):
        builder.add_rect(-half_width, 0, half_width, depth, inset=rng.uniform(25, 60))
    if rng.sample_bool(0.6):
        builder.add_soft_rect(120 - half_width, 90, half_width - 120, rng.uniform(330, 480))
    if rng.sample_bool(0.3):
        builder.add_line(-half_width, 0, half_width, depth)
    for y in get_bin_centres(depth * 0.65, depth * 0.95, 4 * builder.sample_detail(0.4)):  # the ladder
        builder.add_line(half_width, y, half_width + 90, y)


def draw_upright_piano(builder: SymbolBuilder, width: float, depth: float) -> None:
    half_width, keys = width / 2, depth - builder.rng.uniform(130, 220)
    draw_plain_box(builder, width, depth)
    builder.add_rect(60 - half_width, keys, half_width - 60, depth - 15)
    for x in get_bin_centres(
        60 - half_width, half_width - 60, builder.rng.randint(18, 52) * builder.sample_detail(0.7)
    ):
        builder.add_line(x, keys, x, depth - 15)


def draw_lamp(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, radius = builder.rng, depth / 2
    inner = radius * rng.uniform(0.2, 0.6)
    builder.add_circle(0, radius, radius)
    builder.add_circle(0, radius, inner)
    builder.add_rays(0, radius, inner, radius, rng.choose(0, 6, 12, 24))


def draw_exercise_bike(builder: SymbolBuilder, width: float, depth: float) -> None:
    half_width, beam = width / 2, builder.rng.uniform(35, 90)
    builder.add_soft_rect(-beam, 70, beam, depth - 70)
    for y in (0, depth - 70):
        builder.add_rect(-half_width, y, half_width, y + 70, 35)
    builder.add_symmetric_curve((150, depth * 0.8), (110, depth * 0.68), (30, depth * 0.55))
    with builder.mirrored():
        builder.add_soft_rect(beam + 20, depth * 0.42, beam + 130, depth * 0.5)
        for inset in (0, 30):
            x, y = half_width * 0.85 - inset, depth * 0.15 + inset
            builder.add_path((beam, y), (x, y), (x, depth * 0.35), radius=90 - inset)


def draw_weight_bench(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width, bar = builder.rng, width / 2, depth * builder.rng.uniform(0.1, 0.3)
    for y0, y1 in get_bins(0, depth, rng.randint(1, 3)):
        builder.add_soft_rect(-150, y0, 150, y1 - 15)
    builder.add_rect(-half_width, bar - 15, half_width, bar + 15)
    with builder.mirrored():
        builder.add_rect(half_width * 0.5, 0, half_width * 0.5 + 60, depth * 0.45)
        for disc in range(rng.randint(1, 4)):
            x, disc_radius = half_width * 0.7 + 40 * disc, 220 - 40 * disc
            builder.add_soft_rect(x, bar - disc_radius, x + 35, bar + disc_radius)


def draw_examination_couch(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw an examination couch, a dental chair or a trolley."""
    rng, half_width = builder.rng, width / 2
    for y0, y1 in get_bins(0, depth, rng.randint(2, 4)):
        x = half_width * rng.choose(1, rng.uniform(0.55, 1))
        builder.add_rect(-x, y0, x, y1 - 15, rng.uniform(20, 160))
    with builder.mirrored():
        if builder.sample_detail():
            builder.add_rect(half_width, depth * 0.3, half_width + 60, depth * 0.6, 30)
        for y in (120, depth - 120)[: 2 * builder.sample_detail()]:
            builder.add_circle(half_width, y, 50)


def draw_clothes_rail(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a circular rail with radial hangers."""
    rng, radius = builder.rng, depth / 2
    for ring in (0.6, 0.65):
        builder.add_circle(0, radius, radius * ring)
    builder.add_rays(0, radius, radius * rng.uniform(0.2, 0.4), radius, rng.randint(12, 36), rng.uniform(0, math.tau))


def draw_checkout(builder: SymbolBuilder, width: float, depth: float) -> None:
    half_width, till = width / 2, builder.rng.uniform(0, 0.25) * width
    builder.add_soft_rect(-half_width, 0, half_width, depth)
    builder.add_rect(70 - half_width, depth * 0.2, till - 60, depth - 70)
    builder.add_soft_rect(till, depth * 0.1, till + 330, depth * 0.6)
    for x in get_bin_centres(till, till + 330, 4 * builder.sample_detail()):
        for y in get_bin_centres(depth * 0.3, depth * 0.55, 3):
            builder.add_rect(x - 20, y - 15, x + 20, y + 15)
