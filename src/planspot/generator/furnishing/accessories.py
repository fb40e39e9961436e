"""Taps and drains, and the washroom accessories that are hard negatives for fixtures."""

import math

from planspot.generator.furnishing.patterns import mirror_points
from planspot.generator.geometry import get_bins
from planspot.generator.stroke_builder import SymbolBuilder


def draw_drain(builder: SymbolBuilder, x: float, y: float) -> None:
    radius = builder.rng.uniform(14, 42)
    builder.add_circle(x, y, radius)
    if builder.sample_detail(0.35):
        builder.add_circle(x, y, radius * 0.6)
    if builder.sample_detail(0.2):
        builder.add_rays(x, y, 0, radius * builder.rng.choose(1, 1.6), 4)


def draw_tap(builder: SymbolBuilder, x: float, y: float, angle: float = 0) -> None:
    rng = builder.rng
    knob, spout, bore = rng.uniform(12, 28), rng.uniform(80, 190), rng.uniform(8, 18)
    with builder.transformed(x, y, angle):
        if rng.sample_bool(0.6):
            with builder.mirrored():
                builder.add_circle(90, 0, knob)
                if builder.sample_detail(0.3):
                    builder.add_rays(90, 0, 0, knob * 1.5, 4, 0.8)
        else:
            builder.add_circle(0, 0, knob)
        if builder.sample_detail(0.7):
            with builder.transformed(0, 0, rng.choose(0, 0, rng.uniform(-0.7, 0.7))):
                builder.add_path(*mirror_points((bore, 0), (bore * 0.8, spout)), radius=builder.corner_ratio * 80)
        if builder.sample_detail(0.15):
            builder.add_rect(-125, -30, 125, 30, 30)


def draw_grab_bar(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a grab bar or a towel rail."""
    rng, bore, half_width = builder.rng, builder.rng.uniform(20, 40), width / 2
    form = rng.choose("bent", "bent", "bent", "posts", "line")
    if form == "posts":
        builder.add_rect(-half_width, depth - bore, half_width, depth, rng.choose(0, bore))
        with builder.mirrored():
            builder.add_rect(half_width - 40 - bore, 0, half_width - 40, depth - bore)
        return
    radius = rng.choose(0, 50, 70)
    for inset in (0, bore)[: 1 + (form == "bent")]:
        x = half_width - inset
        builder.add_path(*mirror_points((x, 0), (x, depth - inset)), radius=max(0, radius - inset))
    if rng.sample_bool(0.6):
        with builder.mirrored():
            builder.add_soft_rect(half_width - bore - 22, 0, half_width + 22, rng.uniform(5, 16))


def draw_folding_bar(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a support rail that projects from the wall beside a toilet."""
    builder.add_rect(-width / 2, 0, width / 2, 25)
    builder.add_path(*mirror_points((17, 25), (17, depth)), radius=builder.rng.choose(0, 17))


def draw_dispenser(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a paper holder, a soap dispenser, a hand dryer or a bin."""
    rng, half_width = builder.rng, width / 2
    builder.add_path(*mirror_points((half_width, 0), (half_width, depth)), radius=builder.corner_ratio * 150)
    builder.add_line(-half_width, 0, half_width, 0)
    form = rng.choose("plain", "rolls", "cross", "front", "slash")
    if form == "rolls":
        for x0, x1 in get_bins(-half_width, half_width, 1 + (width > 250)):
            builder.add_rect(x0, 0, x1, depth, inset=15)
    elif form == "cross":
        builder.add_cross(-half_width, 0, half_width, depth)
    elif form != "plain":
        builder.add_line(-half_width, depth * 0.8 * (form == "front"), half_width, depth * 0.8)


def draw_turning_circle(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw the turning space of a wheelchair."""
    rng, radius = builder.rng, depth / 2
    builder.add_circle(0, radius, radius)
    builder.add_rays(0, radius, 0, rng.choose(100, radius), rng.choose(0, 0, 2, 4), rng.choose(0, math.tau / 8))
