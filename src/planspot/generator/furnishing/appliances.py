"""Hobs, refrigerators, washing machines, air conditioners and other machines."""

import math

from planspot.generator.furnishing.patterns import mirror_points
from planspot.generator.geometry import from_polar, get_bin_centres, get_bins
from planspot.generator.stroke_builder import SymbolBuilder


def draw_stove(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    builder.add_soft_rect(-half_width, 0, half_width, depth)
    if builder.sample_detail(0.3):
        builder.add_soft_rect(-half_width, 0, half_width, depth, inset=rng.uniform(8, 25))
    controls = rng.uniform(50, 100) * builder.sample_detail(0.7)
    row_count = 1 if depth < 470 else 2
    column_count = 2 if width < 800 or row_count == 1 else 3
    max_radius = min(width / column_count, (depth - controls) / row_count) / 2 * rng.uniform(0.6, 0.88)
    ring_count = 1 + builder.sample_detail(0.6) + builder.sample_detail(0.25)
    prong_count = rng.choose(4, 4, 5, 6, 8) * builder.sample_detail(0.45)
    small_ratio = rng.choose(1, rng.uniform(0.65, 0.9))
    has_grate = builder.sample_detail(0.12)
    start_angle = rng.choose(0, math.tau / 8)
    for column, x in enumerate(get_bin_centres(15 - half_width, half_width - 15, column_count)):
        for row, y in enumerate(get_bin_centres(15, depth - controls - 10, row_count)):
            radius = max_radius * (small_ratio if (row + column) % 2 else 1)
            for ring in range(ring_count):
                builder.add_circle(x, y, radius * (1 - ring / (ring_count + 0.4)))
            builder.add_rays(x, y, radius * 0.45, radius * 1.2, prong_count, start_angle)
            if has_grate:
                builder.add_soft_rect(x - max_radius, y - max_radius, x + max_radius, y + max_radius, inset=-10)
    if controls:
        if rng.sample_bool(0.5):
            builder.add_line(-half_width, depth - controls, half_width, depth - controls)
        for x in get_bin_centres(-half_width * 0.6, half_width * 0.6, row_count * column_count):
            builder.add_circle(x, depth - controls / 2, controls / 4)


def draw_refrigerator(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width, door = builder.rng, width / 2, builder.rng.uniform(30, 80)
    body = depth - door
    builder.add_rect(-half_width, 0, half_width, body)
    gap, bulge, has_handles = rng.choose(0, 12), rng.choose(0, 0, rng.uniform(0.2, 0.5)), builder.sample_detail(0.4)
    for x0, x1 in get_bins(-half_width, half_width, 1 + (width > 780)):
        builder.add_path((x0, depth), (x0, body + gap), (x1, body + gap), (x1, depth))
        builder.add_bulge((x1, depth), (x0, depth), bulge)
        if has_handles:
            builder.add_rect(x0 + 40, depth, x0 + 75, depth + 40)
    marking = rng.choose("none", "none", "cross", "star", "inner", "slash")
    if marking == "cross":
        builder.add_cross(-half_width, 0, half_width, body)
    elif marking == "slash":
        builder.add_path((-half_width, body), (0, 0), (half_width, body))
    elif marking == "star":
        builder.add_rays(0, body / 2, 0, rng.uniform(70, 160), rng.choose(6, 8))
    elif marking == "inner":
        builder.add_rect(-half_width, 0, half_width, body, inset=rng.uniform(20, 60))


def draw_range(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a cooker or a hob with two to eight round or square burners, and optionally a griddle."""
    rng, half_width = builder.rng, width / 2
    back, front = (rng.choose(10, rng.uniform(40, 90)) for _ in range(2))
    if rng.sample_bool(0.93):
        builder.add_rect(-half_width, 0, half_width, depth, rng.choose(0, 0, 30))
    for y in [back] * (back > 10) + [depth - front] * (front > 10):
        builder.add_line(-half_width, y, half_width, y)
    columns = get_bins(15 - half_width, half_width - 15, max(1 + (width > 390), round(width / rng.uniform(290, 400))))
    rows = get_bins(back, depth - front, 1 + (depth > 450))
    form = rng.choose("plate", "plate", "coil", "gas", "gas", "grate", "grate", "square")
    middle, fill = rng.choose("same", "burner", "griddle"), rng.uniform(0.55, 0.9)
    for column, (x0, x1) in enumerate(columns):
        is_middle = len(columns) == 3 and column == 1
        if is_middle and middle == "griddle":
            builder.add_soft_rect(x0, back, x1, depth - front, inset=30)
            continue
        for y0, y1 in [(back, depth - front)] if is_middle and middle == "burner" else rows:
            x, y, half_cell = (x0 + x1) / 2, (y0 + y1) / 2, min(x1 - x0, y1 - y0) / 2
            radius = half_cell * fill * rng.choose(1, 1, 0.75)
            if form in ("grate", "square"):
                builder.add_soft_rect(x0, y0, x1, y1, inset=rng.choose(10, 10, 12))
            ring_count = {"plate": 1, "coil": 4, "gas": 2, "grate": 2, "square": 1}[form]
            for ring in range(ring_count):
                builder.add_circle(x, y, radius * (1 - ring / ring_count) * (0.6 if form in ("gas", "grate") else 1))
            if form in ("gas", "grate"):
                builder.add_rays(x, y, radius * 0.3, half_cell - 10, 4, math.tau / 8 * (fill > 0.75))
    knob_count = len(columns) * len(rows) * builder.sample_detail()
    for x in get_bin_centres(-half_width * 0.8, half_width * 0.8, knob_count):
        builder.add_rect(x - 18, depth, x + 18, depth + 25)
    if builder.sample_detail(0.25):
        builder.add_path(*mirror_points((half_width - 50, depth), (half_width - 50, depth + 55)), radius=20)


def draw_plain_refrigerator(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a box with a door slab or with doors ajar, and optionally a condenser at the back."""
    rng, half_width = builder.rng, width / 2
    back, door = rng.choose(0, 0, rng.uniform(25, 70)), rng.uniform(25, 75)
    body = depth - door
    builder.add_rect(-half_width, back, half_width, body, rng.choose(0, 0, 25))
    if back:
        builder.add_rect(60 - half_width, 0, half_width - 60, back)
        for x in get_bin_centres(60 - half_width, half_width - 60, rng.choose(0, 0, 12)):
            builder.add_line(x, 0, x, back)
    split = rng.choose(half_width, 0, -width * 0.1) if width > 720 else half_width
    angle, gap = rng.choose(0, 0, 0, rng.uniform(0.2, 0.6)), rng.choose(0, 0, 10)
    has_handles, corner = rng.sample_bool(0.45), rng.choose(0, 0, 25)
    for side, leaf in ((-1, half_width + split), (1, half_width - split)):
        if leaf > 0:
            with builder.transformed(side * half_width, body + gap, -side * angle):
                builder.add_rect(0, 0, -side * (leaf - gap / 2), door, corner)
                if has_handles:
                    builder.add_rect(-side * (leaf - 70), door, -side * (leaf - 40), door + 45)


def draw_dishwasher(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a dishwasher, an oven or a microwave: a box with a front panel."""
    rng, half_width = builder.rng, width / 2
    builder.add_rect(-half_width, 0, half_width, depth)
    if rng.sample_bool(0.5):
        builder.add_line(-half_width, depth - 30, half_width, depth - 30)
    if rng.sample_bool(0.3):
        builder.add_rect(60 - half_width, depth, half_width - 60, depth + 30)
    if rng.sample_bool(0.2):
        builder.add_line(-half_width, 0, half_width, depth)


def draw_washing_machine(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width, panel = builder.rng, width / 2, builder.rng.uniform(60, 130)
    builder.add_soft_rect(-half_width, 0, half_width, depth)
    if rng.sample_bool(0.7):
        builder.add_line(-half_width, panel, half_width, panel)
        for x in get_bin_centres(0, half_width, rng.randint(1, 4) * builder.sample_detail()):
            builder.add_circle(x, panel / 2, panel / 4)
    form = rng.choose("drum", "drum", "lid", "cross", "plain")
    drum = (min(width, depth) - panel) * rng.uniform(0.33, 0.46)
    if form == "drum":
        for fraction in (1, rng.uniform(0.5, 0.9))[: 1 + builder.sample_detail(0.7)]:
            builder.add_circle(0, (depth + panel) / 2, drum * fraction)
    elif form == "lid":
        builder.add_rect(-half_width, panel, half_width, depth, rng.uniform(0, 80), inset=rng.uniform(30, 80))
    elif form == "cross":
        builder.add_cross(-half_width, panel, half_width, depth)


def draw_air_conditioner(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    builder.add_soft_rect(-half_width, 0, half_width, depth)
    form = rng.choose("cross", "slash", "louvres", "fins", "fan")
    if form == "cross":
        builder.add_cross(-half_width, 0, half_width, depth)
    elif form == "slash":
        builder.add_line(-half_width, 0, half_width, depth)
    elif form == "louvres":
        for y in get_bin_centres(depth / 2, depth, rng.randint(1, 4)):
            builder.add_line(40 - half_width, y, half_width - 40, y)
    elif form == "fins":
        for x in get_bin_centres(-half_width, half_width, rng.randint(8, 20)):
            builder.add_line(x, depth * 0.15, x, depth * 0.85)
    else:
        builder.add_circle(0, depth / 2, depth * 0.42)
        builder.add_rays(0, depth / 2, depth * 0.08, depth * 0.42, rng.randint(3, 12))
    if builder.sample_detail(0.25):
        for angle in get_bin_centres(0.8, 2.34, 3):
            builder.add_line(*from_polar(120, angle, 0, depth - 60), *from_polar(330, angle, 0, depth - 60))


def draw_boiler(builder: SymbolBuilder, width: float, depth: float) -> None:
    builder.add_circle(0, depth / 2, depth / 2)
    builder.add_circle(0, depth / 2, depth * builder.rng.uniform(0.1, 0.46))
    if builder.sample_detail():
        with builder.mirrored():
            builder.add_circle(depth / 4, depth / 2, 20)


def draw_machine(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a generic machine, such as a copier or a lathe: an outline with random parts."""
    rng, half_width = builder.rng, width / 2
    builder.add_soft_rect(-half_width, 0, half_width, depth)
    for x0, x1 in get_bins(-half_width, half_width, rng.randint(1, 4)):
        y0 = rng.uniform(0.03, 0.4) * depth
        y1 = rng.uniform(0.6, 1.1) * depth
        part = rng.choose("box", "box", "wheel", "ribs")
        if part == "wheel":
            radius = min(x1 - x0, y1 - y0) * 0.42
            for fraction in (1, rng.uniform(0.2, 0.8)):
                builder.add_circle((x0 + x1) / 2, (y0 + y1) / 2, radius * fraction)
            continue
        builder.add_soft_rect(x0, y0, x1, y1, inset=min(x1 - x0, y1 - y0) * rng.uniform(0.03, 0.2))
        for y in get_bin_centres(y0, y1, rng.randint(3, 9) * (part == "ribs"))[1:-1]:
            builder.add_line(x0 + 50, y, x1 - 50, y)


def draw_treadmill(builder: SymbolBuilder, width: float, depth: float) -> None:
    half_width = width / 2
    builder.add_soft_rect(-half_width, 0, half_width, depth * 0.2)
    builder.add_soft_rect(-half_width * 0.5, 50, half_width * 0.5, depth * 0.14)
    builder.add_rect(70 - half_width, depth * 0.2, half_width - 70, depth)
    with builder.mirrored():
        builder.add_line(half_width - 140, depth * 0.2, half_width - 140, depth)
        builder.add_rect(half_width - 50, depth * 0.2, half_width, depth * 0.5, 25)
    for y in get_bin_centres(depth * 0.25, depth, 14 * builder.sample_detail(0.3)):
        builder.add_line(140 - half_width, y, half_width - 140, y)
