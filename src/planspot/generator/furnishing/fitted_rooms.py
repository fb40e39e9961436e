"""Rooms with furniture that is fitted to their size: kitchens and auditoria."""

import math

import numpy as np

from planspot.core import Strokes, make_transform
from planspot.generator.furnishing import sets
from planspot.generator.furnishing.layout import RIGHT_ANGLE, Group, RoomLayout
from planspot.generator.furnishing.patterns import split_into_dashes
from planspot.generator.furnishing.symbol_cache import SymbolCache
from planspot.generator.geometry import get_bin_centres, get_bins

MAX_WORKTOP_LENGTH_MM = 5500
MAX_AUDITORIUM_SEATS = 150
MAX_AUDITORIUM_STROKES = 6000
AUDITORIUM_MARGIN_MM = 400


def furnish_kitchen(layout: RoomLayout, symbols: SymbolCache) -> None:
    rng, start_index = symbols.rng, len(layout.canvas.symbols)
    depth, fixtures = rng.uniform(530, 680), [symbols["kitchen_sink"], symbols["stove"]]
    if layout.area_m2 > 11 and rng.sample_bool(0.3):
        rng.shuffle(fixtures)
        if layout.place_freestanding(_make_island(symbols, fixtures[0])):
            fixtures[0] = symbols["microwave"]
    if symbols.get_style("no worktops", 0.1) or not _fit_worktop(layout, symbols, depth, fixtures):
        for symbol in fixtures:
            layout.place_against_wall(symbol)
    has_refrigerator = any(symbol.class_name == "refrigerator" for symbol in layout.canvas.symbols[start_index:])
    if not has_refrigerator and rng.sample_bool(0.85):
        layout.place_against_wall(symbols["refrigerator"], corner_probability=0.7)
    if layout.area_m2 > 22 and rng.sample_bool(0.4):  # a commercial kitchen
        layout.place_against_wall(symbols["commercial_sink"])
        for name in ("range", "refrigerator", "plain_table"):
            layout.place_row(symbols[name], rng.randrange(4), rng.randint(1, 3), rng.uniform(0, 100))
    if layout.area_m2 > 13 and not symbols.get_style("fixtures only", 0.2):
        layout.place_freestanding(symbols[rng.choose(sets.make_bar, sets.make_dining_set)])


def _make_island(symbols: SymbolCache, fixture: Group) -> Group:
    """Return a freestanding counter that holds `fixture`, with stools along its back."""
    rng, builder = symbols.rng, symbols.create_builder()
    half_width, depth = fixture.width / 2 + rng.uniform(200, 700), fixture.depth + rng.uniform(120, 500)
    builder.add_soft_rect(-half_width, 0, half_width, depth)
    group = Group.from_strokes("cabinet", builder.build())
    group.add(fixture, rng.uniform(-150, 150), depth - fixture.depth - 50)
    stool = symbols[rng.choose("stool", "chair")]
    for x in get_bin_centres(-half_width, half_width, int(half_width / 300) * rng.sample_bool(0.5)):
        group.add(stool, x, -stool.depth)
    return group


def _fit_worktop(layout: RoomLayout, symbols: SymbolCache, depth: float, fixtures: list[Group]) -> bool:
    """Place the longest straight or L-shaped worktop that fits from a corner; return whether one did."""
    rng = symbols.rng
    for fraction in (1, 0.75, 0.55):
        for wall in layout.sample_wall_order():
            length, flip = min(layout.get_wall_length(wall) * fraction, MAX_WORKTOP_LENGTH_MM), rng.sample_sign()
            pose = layout.get_wall_pose(wall, 0 if flip > 0 else layout.get_wall_length(wall))
            wing = min(layout.get_wall_length(wall + 1) * rng.uniform(0.5, 1), MAX_WORKTOP_LENGTH_MM * 0.7)
            run_box = Group([], (0, 0, length, depth)).transform_box(*pose, flip)
            wing_box = Group([], (0, 0, depth, wing)).transform_box(*pose, flip)
            if length > 1300 and layout.is_free(run_box):
                has_wing = wing > depth + 600 and rng.sample_bool(0.65) and layout.is_free(wing_box)
                layout.try_place(_make_worktop(symbols, length, wing if has_wing else 0, depth, fixtures), *pose, flip)
                layout.occupied += [wing_box] * has_wing
                return True
    return False


def _make_worktop(symbols: SymbolCache, length: float, wing: float, depth: float, fixtures: list[Group]) -> Group:
    rng, group = symbols.rng, Group()
    box, refrigerator = (0, 0, length, depth), symbols["refrigerator"]
    if length > refrigerator.width + 1900 and rng.sample_bool(0.55):
        group.add(refrigerator, length - refrigerator.width / 2, rng.uniform(0, 50))
        length -= refrigerator.width + rng.uniform(0, 60)

    def get_front_edge(offset: float) -> list[tuple[float, float]]:
        far_end = [(offset, offset), (offset, wing), (0, wing)] if wing else [(0, offset)]
        return [(length, 0), (length, offset), *far_end]

    builder = symbols.create_builder()
    if symbols.get_style("unit by unit", 0.2):
        unit_count = max(1, round(length / rng.uniform(500, 900)))
        for x0, x1 in get_bins(0, length, unit_count):
            builder = symbols.create_builder()
            builder.add_rect(x0, 0, x1, depth)
            unit = Group.from_strokes("cabinet", builder.build())
            if symbols.shows_door_swings and x0 >= depth * (wing > 0):
                swings = Group.from_strokes("cabinet", symbols.make_door_swings(x1 - x0, depth))
                unit = unit.add(swings, (x0 + x1) / 2).merge_parts()
            group.add(unit)
        builder = symbols.create_builder()
        builder.add_rect(0, depth, depth, wing) if wing else builder.add_line(0, depth + 25, length, depth + 25)
    else:
        builder.add_path(
            *get_front_edge(depth),
            *[(0, 0), (length, 0)] * rng.sample_bool(0.5),
            radius=rng.uniform(30, 200) * rng.sample_bool(0.1),
        )
        if builder.sample_detail(0.25):
            builder.add_path(*get_front_edge(depth - rng.uniform(20, 50))[1:])
        for x, _ in get_bins(depth, length, int(length / 650) * builder.sample_detail(0.25) + 1)[1:]:
            builder.add_line(x, 0, x, depth)
    top = Group.from_strokes("cabinet", builder.build())
    if symbols.shows_door_swings and not symbols.get_style("unit by unit", 0.2) and rng.sample_bool(0.6):
        swings = Group.from_strokes("cabinet", symbols.make_door_swings(length - depth, depth))
        top = top.add(swings, (length + depth) / 2).merge_parts()
    if symbols.get_style("wall units", 0.35):
        builder = symbols.create_builder()
        builder.add_path(*get_front_edge(rng.uniform(290, 380)))
        dash = rng.uniform(40, 160)
        upper = split_into_dashes(builder.build(), (dash, dash / 2))[0] if rng.sample_bool(0.4) else builder.build()
        top = top.add(Group.from_strokes("cabinet", upper)).merge_parts()
    group.add(top)
    run_fixture, wing_fixture = rng.sample(fixtures, 2)
    start = depth if wing else 100
    if wing > depth + wing_fixture.width + 100:
        group.add(wing_fixture, max(0, (depth - wing_fixture.depth) / 2), (depth + wing) / 2, -RIGHT_ANGLE)
    elif length - start > run_fixture.width + wing_fixture.width + 300:
        group.add(wing_fixture, start + wing_fixture.width / 2 + 50, max(0, (depth - wing_fixture.depth) / 2))
        start += wing_fixture.width + 200
    if length - start > run_fixture.width + 700 and rng.sample_bool(0.5):
        appliance = symbols[rng.choose("dishwasher", "dishwasher", "dishwasher", "microwave", "washing_machine")]
        group.add(appliance, start + appliance.width / 2, max(0, depth - appliance.depth))
        start += appliance.width
    if length - start > run_fixture.width:
        x = rng.uniform(start + run_fixture.width / 2, length - run_fixture.width / 2)
        group.add(run_fixture, x, max(0, (depth - run_fixture.depth) / 2))
    group.box = box
    return group


def _make_auditorium_seat(symbols: SymbolCache, width: float, depth: float) -> Group:
    rng, builder = symbols.rng, symbols.create_builder()
    arm, back, sag = rng.uniform(15, 45), rng.uniform(50, 170), rng.choose(0, rng.uniform(10, 60))
    inner, line_count = width / 2 - arm, rng.randint(2, 4)
    for y in np.linspace(0, back, line_count).tolist():
        if sag and line_count > 2:
            builder.add_bulge((-inner, y + sag), (inner, y + sag), 8 * sag / width)
        else:
            builder.add_path((-inner, y + sag), (-0.6 * inner, y), (0.6 * inner, y), (inner, y + sag))
    side = inner - rng.choose(0, rng.uniform(5, 50))
    corners = (side, back + sag), (side, depth), (-side, depth), (-side, back + sag)
    builder.add_path(*corners, closed=rng.sample_bool(0.4), radius=rng.choose(0, rng.uniform(15, 120)))
    arm_depth = rng.uniform(0.4, 0.95) * depth
    for x in rng.choose((1,), (1, -1), (1, -1)):
        builder.add_rect(x * width / 2 - arm, 0, x * width / 2 + arm, arm_depth, rng.choose(0, arm / 2))
    return Group.from_strokes("chair", builder.build(), (-width / 2, 0, width / 2, depth))


def furnish_auditorium(layout: RoomLayout, symbols: SymbolCache) -> None:
    """Place tiers of fixed seats. Adjoining backs with arms between them are a hard negative for mullioned glazing."""
    rng, room = symbols.rng, layout.room
    seat = (
        symbols["chair"]
        if rng.sample_bool(0.25)
        else _make_auditorium_seat(symbols, rng.uniform(450, 620), rng.uniform(400, 650))
    )
    pitch, tier = seat.width * rng.choose(1, 1, rng.uniform(0.94, 1.1)), seat.depth + rng.uniform(150, 550)
    radius = rng.choose(1e6, rng.sample_log_uniform(1.2, 5) * max(room.width, room.depth))
    edge_offset = rng.choose(None, rng.uniform(-150, 150), rng.uniform(-150, 150))  # from seat backs to tier edge
    obstacles, seat_count = list(layout.occupied), 0
    max_seat_count = min(MAX_AUDITORIUM_SEATS, MAX_AUDITORIUM_STROKES // seat.stroke_count)
    layout.budget = math.inf
    for y in np.arange(AUDITORIUM_MARGIN_MM, room.depth - tier, tier).tolist():
        centre, row_radius = (room.width / 2, radius), radius - y
        half_angle = (room.width / 2 - AUDITORIUM_MARGIN_MM) / row_radius
        for angle in np.arange(-half_angle + pitch / row_radius / 2, half_angle, pitch / row_radius).tolist():
            x, back = centre[0] + row_radius * math.sin(angle), radius - row_radius * math.cos(angle)
            seat_count += layout.try_place(seat, x, back, angle, obstacles=obstacles)
            if seat_count > max_seat_count:
                break
        if edge_offset is not None:
            edge = Strokes.arcs([0, 0], row_radius - edge_offset, -math.pi / 2 - half_angle, 2 * half_angle)
            edge = edge if radius < 1e6 else Strokes.lines(*edge.ends[0])
            layout.canvas.add_symbol("other", edge, room.matrix @ make_transform(*centre))
        if seat_count > max_seat_count:
            break
    layout.budget = 0
