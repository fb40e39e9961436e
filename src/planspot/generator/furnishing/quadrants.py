"""Hard negatives for doors: furniture with quarter arcs, such as cabinet swings, rounded ends and corner units."""

import math

from planspot.generator.geometry import from_polar, get_bins
from planspot.generator.stroke_builder import SymbolBuilder


def draw_door_swings(builder: SymbolBuilder, width: float, front: float) -> None:
    """Draw the open doors of a cabinet or an appliance, hinged on y = `front`."""
    rng = builder.rng
    door_count = max(1, round(width / rng.uniform(280, 620)), int(width / 700) + 1)
    opening = rng.choose(math.tau / 4, math.tau / 4, math.tau / 4, math.tau / 8, rng.uniform(0.25, 1.4))
    thickness, has_arc = rng.choose(0, 0, rng.uniform(12, 45)), rng.sample_bool(0.9)
    is_paired, hand = door_count > 1 and rng.sample_bool(0.6), rng.sample_sign()
    for index, (x0, x1) in enumerate(get_bins(-width / 2, width / 2, door_count)):
        direction = (-1) ** index if is_paired else hand
        hinge, closed_angle, leaf = (x0, 0.0, x1 - x0) if direction > 0 else (x1, math.tau / 2, x1 - x0)
        with builder.transformed(hinge, front, closed_angle + direction * opening):
            builder.add_rect(0, 0, leaf, -direction * thickness) if thickness else builder.add_line(0, 0, leaf, 0)
        if has_arc:
            builder.add_arc((hinge, front), leaf, closed_angle, direction * opening)


def draw_quadrant(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a quarter-round desk link, shelf or tray, with its right angle at the back left."""
    rng, radius = builder.rng, min(width, depth)
    straight = rng.choose(0, 0, rng.uniform(0.05, 0.4)) * radius
    with builder.transformed(-width / 2, 0):
        for inset in (0, rng.uniform(15, 60))[: 1 + builder.sample_detail(0.3)]:
            outer = radius - inset
            builder.add_path(
                (outer, straight + inset), (outer, inset), (inset, inset), (inset, outer), (straight + inset, outer)
            )
            builder.add_arc((straight + inset, straight + inset), outer - straight - inset, 0, math.tau / 4)
        if builder.sample_detail(0.15):
            builder.add_circle(*from_polar(radius * 0.25, math.tau / 8), rng.uniform(20, 40))


def draw_quadrant_tray(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a corner shower, bath or basin."""
    draw_quadrant(builder, width, depth)
    rng, radius = builder.rng, min(width, depth)
    with builder.transformed(-width / 2, 0):
        x, y = from_polar(radius * rng.uniform(0.25, 0.5), math.tau / 8)
        builder.add_circle(x, y, rng.uniform(18, 45))
        if rng.sample_bool(0.6):
            rim = radius * rng.uniform(0.05, 0.14)
            builder.add_path((radius - rim, rim), (rim, rim), (rim, radius - rim), radius=radius * rng.uniform(0, 0.3))
            builder.add_arc((rim, rim), radius - 2 * rim, 0, math.tau / 4)


def draw_half_round(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw the conference end of a desk, as one semicircle or two quadrants."""
    radius = width / 2
    builder.add_line(-radius, 0, radius, 0)
    if builder.rng.sample_bool(0.5):
        builder.add_arc((0, 0), radius, 0, math.tau / 2)
        return
    builder.add_line(0, 0, 0, radius)
    with builder.mirrored():
        builder.add_arc((0, 0), radius, 0, math.tau / 4)


def draw_curved_counter(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a counter along a quarter circle."""
    rng, outer = builder.rng, min(width, depth)
    inner = max(outer * 0.2, outer - rng.uniform(450, 850))
    with builder.transformed(-width / 2, 0):
        for radius in (inner, outer, outer - rng.uniform(100, 300))[: 2 + builder.sample_detail()]:
            builder.add_arc((0, 0), radius, 0, math.tau / 4)
        part_count = rng.randint(1, 3)
        for angle in (math.tau / 4 * part / part_count for part in range(part_count + 1)):
            builder.add_line(*from_polar(inner, angle), *from_polar(outer, angle))
