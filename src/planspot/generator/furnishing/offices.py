"""Office desk systems, with screens, corner links and conference ends."""

import math

from planspot.generator.furnishing.layout import RIGHT_ANGLE, Group
from planspot.generator.furnishing.sets import make_workstation, repeat_group
from planspot.generator.furnishing.symbol_cache import SymbolCache
from planspot.generator.geometry import get_bins


def _make_screen(symbols: SymbolCache, length: float, thickness: float) -> Group:
    """Return a screen along +x, in one piece or as panels between posts."""
    builder = symbols.create_builder()
    panel_count = max(1, round(length / 900)) if symbols.get_style("screens in panels", 0.5) else 1
    for x0, x1 in get_bins(0, length, panel_count):
        builder.add_rect(x0, -thickness / 2, x1, thickness / 2, thickness / 2 * symbols.get_style("soft screens", 0.2))
        if symbols.get_style("screen posts", 0.3):
            builder.add_rect(x1 - thickness, -thickness / 2, x1, thickness / 2)
        if symbols.get_style("glazed screens", 0.15):
            builder.add_line(x0, 0, x1, 0)
    return Group.from_strokes("furniture", builder.build())


def make_cubicles(symbols: SymbolCache) -> Group:
    """Return a central row of screens with cubicles on one or both sides."""
    rng, station = symbols.rng, symbols[make_workstation]
    thickness, bay_count = rng.sample_log_uniform(20, 100), rng.randint(1, 5)
    pitch = station.width + thickness + rng.choose(0, 0, rng.uniform(0, 700))
    depth = rng.choose(rng.uniform(600, 900), station.depth + rng.uniform(0, 700), station.depth + rng.uniform(0, 700))
    back, fin = _make_screen(symbols, pitch, thickness), _make_screen(symbols, depth, thickness)
    front = (
        _make_screen(symbols, max(300, pitch - rng.uniform(700, 1000)), thickness) if depth > station.depth else None
    )
    screens, desks, is_closed = Group(), Group(), rng.sample_bool(0.5)
    for bay in range(bay_count):
        screens.add(back, bay * pitch)
    for side in (1, -1)[: rng.choose(1, 2, 2)]:
        for bay in range(bay_count + 1):
            screens.add(fin, bay * pitch, side * thickness / 2, side * RIGHT_ANGLE)
        for bay in range(bay_count):
            x = bay * pitch + (thickness + station.width) / 2
            desks.add(station, x, side * thickness / 2, math.pi * (side < 0), side)
            if front and is_closed:
                screens.add(front, bay * pitch, side * (depth + thickness))
    return desks.add(screens.merge_parts() if symbols.get_style("screens as one", 0.3) else screens)


def make_linked_desks(symbols: SymbolCache) -> Group:
    """Return two perpendicular desks joined by a quadrant."""
    link, chair = symbols["desk_link"], symbols["task_chair"]
    radius, length, builder = link.depth, symbols.rng.uniform(900, 1800), symbols.create_builder()
    builder.add_rect(0, 0, length, radius)
    desk = Group.from_strokes("table", builder.build())
    group = Group().add(desk, 0, -radius).add(desk, 0, 0, RIGHT_ANGLE).add(link, -radius / 2, 0, math.pi)
    group = group.merge_parts() if symbols.get_style("desk block", 0.3) else group
    return group.add(chair, 800, 800, math.pi - symbols.rng.uniform(0, RIGHT_ANGLE))


def make_conference_end_desks(symbols: SymbolCache) -> Group:
    """Return back-to-back desks with a semicircular end."""
    rng, builder, chair = symbols.rng, symbols.create_builder(), symbols["task_chair"]
    length, depth = rng.uniform(1200, 1800), rng.uniform(550, 900)
    builder.add_rect(-length / 2, 0, length / 2, depth)
    station = Group.from_strokes("table", builder.build()).add(
        chair, 0, depth + chair.depth + rng.uniform(-100, 120), math.pi
    )
    row, end = repeat_group(station, rng.randint(1, 3)), symbols.create_symbol("desk_end", 2 * depth)
    group = Group().add(row).add(row, angle=math.pi)
    for side in (1, -1)[: rng.randint(1, 2)]:
        group.add(end, side * row.width / 2, 0, -side * RIGHT_ANGLE)
    return group
