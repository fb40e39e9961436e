"""Groups of symbols, such as a table with chairs, a bed with night stands or a bank of desks."""

import math

from planspot.generator.furnishing.layout import RIGHT_ANGLE, Group
from planspot.generator.furnishing.patterns import subtract_box
from planspot.generator.furnishing.symbol_cache import SymbolCache
from planspot.generator.geometry import from_polar, get_bin_centres

UNBOUNDED_MM = 1e5


def _sample_seat(symbols: SymbolCache, name: str) -> tuple[Group, float]:
    """Return a chair and the distance from its back to the table's edge. The part under the table may be clipped."""
    chair, rng = symbols[name], symbols.rng
    if rng.sample_bool(0.5):
        return chair, chair.depth + rng.choose(0, rng.uniform(10, 160), rng.uniform(10, 160))
    visible_depth = chair.depth * rng.uniform(0.35, 0.9)
    if rng.sample_bool(0.7):
        visible = subtract_box(chair.to_strokes(), (-UNBOUNDED_MM, visible_depth, UNBOUNDED_MM, UNBOUNDED_MM))
        chair = Group.from_strokes("chair", visible, (chair.box[0], 0, chair.box[2], visible_depth))
    return chair, visible_depth


def _merge_by_style(symbols: SymbolCache, group: Group, style_key: str, probability: float) -> Group:
    """Return `group` as one symbol in the fraction `probability` of plans, and unchanged in the others."""
    return group.merge_parts() if symbols.get_style(style_key, probability) else group


def _add_chairs(symbols: SymbolCache, table: Group, seat: str, has_ends: bool) -> Group:
    chair, setback = _sample_seat(symbols, seat)
    group, half_width = Group().add(table), table.width / 2
    has_settings, jitter = seat == "chair" and symbols.rng.sample_bool(0.12), symbols.rng.choose(0, 0, 0, 0, 0.2)
    positions = get_bin_centres(
        -half_width, half_width, max(1, int(table.width / (chair.width + symbols.rng.uniform(60, 260))))
    )
    if has_settings:
        setting = symbols["place_setting"]
        for x in positions:
            group.add(setting, x, 40).add(setting, x, table.depth - 40, math.pi)
        group = group.merge_parts()
    for x in positions:
        for y, angle in ((-setback, 0), (table.depth + setback, math.pi)):
            group.add(chair, x, y, angle + symbols.rng.uniform(-jitter, jitter))
    if has_ends:
        group.add(chair, -half_width - setback, table.depth / 2, -RIGHT_ANGLE).add(
            chair, half_width + setback, table.depth / 2, RIGHT_ANGLE
        )
    return group


def make_round_set(symbols: SymbolCache) -> Group:
    table = symbols["round_table"]
    chair, setback = _sample_seat(symbols, symbols.rng.choose("chair", "chair", "task_chair"))
    chair_count = max(2, int(math.pi * table.depth / symbols.rng.uniform(540, 800)))
    start = symbols.rng.choose(0, math.tau / 8)
    group = Group().add(table, 0, -table.depth / 2)
    for index in range(chair_count):
        angle = start + math.tau * index / chair_count
        group.add(chair, *from_polar(table.depth / 2 + setback, angle), angle + RIGHT_ANGLE)
    return _merge_by_style(symbols, group, "dining block", 0.45)


def make_dining_set(symbols: SymbolCache) -> Group:
    rng = symbols.rng
    if rng.sample_bool(0.15) and (symbol := symbols.sample_library_symbol("table_set")):
        return symbol
    if rng.sample_bool(0.2):
        return make_round_set(symbols)
    table = symbols[rng.choose("table", "table", "square_table")]
    return _merge_by_style(symbols, _add_chairs(symbols, table, "chair", rng.sample_bool(0.55)), "dining block", 0.45)


def make_meeting_set(symbols: SymbolCache) -> Group:
    table = symbols[symbols.rng.choose("long_table", "long_table", "table")]
    seat = symbols.rng.choose("chair", "task_chair")
    return _merge_by_style(
        symbols, _add_chairs(symbols, table, seat, symbols.rng.sample_bool(0.7)), "dining block", 0.3
    )


def make_booth(symbols: SymbolCache) -> Group:
    bench = symbols.create_symbol("sofa", symbols.rng.uniform(1100, 1600))
    table = symbols.create_symbol("table", bench.width)
    group = Group().add(bench).add(table, 0, bench.depth)
    return Group().add(group.add(bench, 0, 2 * bench.depth + table.depth, math.pi), angle=RIGHT_ANGLE)


def make_bar(symbols: SymbolCache) -> Group:
    counter, stool = symbols.create_symbol("desk", symbols.rng.uniform(1400, 4500)), symbols["stool"]
    group, gap = Group().add(counter), symbols.rng.uniform(-120, 150)
    for x in get_bin_centres(-counter.width / 2, counter.width / 2, int(counter.width / symbols.rng.uniform(550, 750))):
        group.add(stool, x, counter.depth + stool.depth + gap, math.pi)
    return group


def make_bed_set(symbols: SymbolCache, size: str = "double_bed") -> Group:
    rng, bed, stand = symbols.rng, symbols[size], symbols["night_stand"]
    group, x = Group().add(bed), (bed.width + stand.width) / 2 + rng.choose(0, rng.uniform(10, 120))
    for side in (-1, 1)[: rng.choose(1, 2, 2, 2) if size == "double_bed" else 1]:
        group.add(stand, side * x)
    if rng.sample_bool(0.25 * symbols.detail):
        rug = symbols.create_symbol("rug", bed.width + rng.uniform(400, 900))
        visible = subtract_box(Group().add(rug, 0, bed.depth + rng.uniform(150, 450) - rug.depth).to_strokes(), bed.box)
        group.add(Group.from_strokes("furniture", visible))
    elif rng.sample_bool(0.1):
        group.add(symbols.create_symbol("shelf", bed.width * 0.8), 0, bed.depth + 40)
    return _merge_by_style(symbols, group, "bed block", 0.4)


def make_single_bed_set(symbols: SymbolCache) -> Group:
    return make_bed_set(symbols, "single_bed")


def make_lounge(symbols: SymbolCache) -> Group:
    rng, table, armchair = symbols.rng, symbols["coffee_table"], symbols["armchair"]
    if rng.sample_bool(0.25):
        sofa = symbols["corner_sofa"]
        return Group().add(sofa).add(table, 450, rng.uniform(1200, 1450))
    sofa = symbols["curved_sofa" if rng.sample_bool(0.08) else "sofa"]
    middle = sofa.depth + rng.uniform(250, 500) + table.depth / 2
    group = Group().add(sofa).add(table, 0, middle - table.depth / 2)
    stand = symbols[rng.choose("night_stand", "side_table")] if rng.sample_bool(0.5) else None
    setback = max(sofa.width / 2 + rng.uniform(-150, 100), table.width / 2 + 250)
    splay = rng.choose(0, 0, rng.uniform(0, 0.6))
    for side in (-1, 1)[: rng.choose(0, 1, 2, 2)]:
        group.add(armchair, side * (setback + armchair.depth), middle + 150 + 500 * splay, side * (RIGHT_ANGLE + splay))
        if stand:
            group.add(stand, side * ((sofa.width + stand.width) / 2 + 50), 80)
    if rng.sample_bool(0.4 * symbols.detail):
        rug = Group().add(symbols.create_symbol("rug", 2 * setback), 0, sofa.depth * 0.7).to_strokes()
        group.add(Group.from_strokes("furniture", subtract_box(rug, sofa.box)))
    return _merge_by_style(symbols, group, "lounge block", 0.35)


def make_chair_pair(symbols: SymbolCache) -> Group:
    rng, table = symbols.rng, symbols["side_table"]
    chair, splay = symbols[rng.choose("armchair", "chair")], rng.choose(0, rng.uniform(0.1, 0.7))
    group, x = Group().add(table, 0, 100), (table.width + chair.width) / 2 + 60 + 400 * splay
    return _merge_by_style(symbols, group.add(chair, x, 0, splay).add(chair, -x, 0, -splay), "lounge block", 0.35)


def make_workstation(symbols: SymbolCache) -> Group:
    rng = symbols.rng
    is_corner = rng.sample_bool(0.35)
    desk = symbols["corner_desk" if is_corner else rng.choose("desk", "desk", "desk", "shaped_table")]
    group = Group().add(desk)
    if is_corner:
        group.add(
            symbols["task_chair"],
            rng.uniform(350, 550),
            rng.uniform(1250, 1450),
            math.pi - rng.choose(0, rng.uniform(0.3, 0.9)),
        )
    else:
        chair, setback = _sample_seat(symbols, rng.choose("task_chair", "task_chair", "chair"))
        swivel = rng.uniform(-0.5, 0.5) if setback > chair.depth and rng.sample_bool(0.3) else 0
        group.add(chair, rng.uniform(-100, 100), desk.depth + setback, math.pi + swivel)
        if desk.width > 1550 and rng.sample_bool(0.4):
            side = symbols[rng.choose("locker", "shelf", "school_desk")]
            group.add(side, -desk.width / 2, desk.depth + side.width / 2, -RIGHT_ANGLE)
    if symbols.get_style("computers", 0.3):
        group.add(symbols["computer"], 0, 50).add(
            symbols["telephone"], desk.width / 2 - 220, 150, rng.uniform(-0.4, 0.4)
        )
    return _merge_by_style(symbols, group, "desk block", 0.3)


def make_manager_desk(symbols: SymbolCache) -> Group:
    station, chair = symbols[make_workstation], symbols["chair"]
    group = Group().add(station, 0, 0, math.pi)
    for x in get_bin_centres(-station.width / 2, station.width / 2, symbols.rng.randint(1, 2)):
        group.add(chair, x, chair.depth + 150, math.pi)
    return group


def make_cubicle(symbols: SymbolCache) -> Group:
    rng, station = symbols.rng, symbols[make_workstation]
    half_width, depth, panel = station.width / 2, station.depth + rng.uniform(0, 500), rng.uniform(30, 80)
    group = Group().add(station)
    for x, y, length, angle in ((0, 0, 2 * half_width, math.pi), (-half_width, depth / 2, depth, RIGHT_ANGLE)):
        builder = symbols.create_builder()
        builder.add_rect(-length / 2, 0, length / 2, panel)
        group.add(Group.from_strokes("furniture", builder.build()), x, y, angle)
    return group


def make_desk_bank(symbols: SymbolCache) -> Group:
    rng = symbols.rng
    station = symbols[make_cubicle if rng.sample_bool(0.3) else make_workstation]
    group, gap, is_double = Group(), rng.choose(0, 0, rng.uniform(10, 100)), rng.sample_bool(0.75)
    is_mirrored = rng.sample_bool(0.5)
    for index in range(rng.randint(1, 4)):
        x, flip = index * (station.width + gap), -1 if is_mirrored and index % 2 == 0 else 1
        group.add(station, x, gap / 2, 0, flip)
        if is_double:
            group.add(station, x, -gap / 2, math.pi, -flip)
    return group


def make_school_desk_set(symbols: SymbolCache) -> Group:
    desk = symbols["school_desk"]
    chair, setback = _sample_seat(symbols, symbols.rng.choose("chair", "chair", "stool"))
    group = Group().add(desk)
    for x in get_bin_centres(-desk.width / 2, desk.width / 2, 1 + (desk.width > 1000)):
        group.add(chair, x, desk.depth + setback, math.pi)
    return _merge_by_style(symbols, group, "desk block", 0.45)


def repeat_group(unit: Group, copy_count: int, gap: float = 0) -> Group:
    group = Group()
    for index in range(copy_count):
        group.add(unit, index * (unit.width + gap))
    return group.centre_on_origin()


def make_seat_row(symbols: SymbolCache) -> Group:
    if symbols.rng.sample_bool(0.55):
        return symbols[symbols.rng.choose("row_chairs", "row_chairs", "bench")]
    return repeat_group(symbols["chair"], symbols.rng.randint(3, 9), symbols.rng.uniform(0, 120))


def make_plain_seats(symbols: SymbolCache) -> Group:
    if symbols.rng.sample_bool(0.5):
        return symbols[symbols.rng.choose("plain_row", "plain_row", "plain_bench")]
    return repeat_group(
        symbols["plain_seat"], symbols.rng.randint(4, 14), symbols.rng.choose(0, 0, symbols.rng.uniform(10, 60))
    )


def make_plain_block(symbols: SymbolCache) -> Group:
    """Return a row of plain shelves or benches, optionally doubled back to back."""
    row = repeat_group(
        symbols[symbols.rng.choose("plain_shelf", "plain_shelf", "plain_table")], symbols.rng.randint(2, 8)
    )
    return Group().add(row).add(row, angle=math.pi) if symbols.rng.sample_bool(0.6) else row


def make_lockers(symbols: SymbolCache) -> Group:
    row = repeat_group(symbols["locker"], symbols.rng.randint(3, 14))
    return row.merge_parts() if symbols.get_style("locker block", 0.25) else row


def make_storage_row(symbols: SymbolCache) -> Group:
    return repeat_group(
        symbols[symbols.rng.choose("locker", "locker", "shelf", "shelf", "plain_shelf", "cabinet")],
        symbols.rng.randint(2, 6),
    )


def make_shelf_stack(symbols: SymbolCache, name: str = "shelf") -> Group:
    """Return two rows of shelves, back to back."""
    row = repeat_group(symbols[name], symbols.rng.randint(2, 5))
    return Group().add(row).add(row, 0, -symbols.rng.choose(0, symbols.rng.uniform(20, 200)), math.pi)


def make_rack_stack(symbols: SymbolCache) -> Group:
    return make_shelf_stack(symbols, "rack")


def make_laboratory_bench(symbols: SymbolCache) -> Group:
    bench = symbols["long_table"]
    group = _add_chairs(symbols, bench, "stool", has_ends=False)
    return group.add(symbols["basin"], bench.width / 2 - 60, bench.depth / 2, RIGHT_ANGLE)


def make_pinwheel(symbols: SymbolCache) -> Group:
    station, group = symbols[make_workstation], Group()
    for quadrant in range(4):
        group.add(Group().add(station, station.width / 2), angle=quadrant * RIGHT_ANGLE)
    return group


def make_curved_rows(symbols: SymbolCache) -> Group:
    rng, chair, group = symbols.rng, symbols["chair"], Group()
    inner_radius, pitch, half_span = rng.uniform(3000, 8000), rng.uniform(850, 1150), rng.uniform(1500, 3000)
    for row in range(rng.randint(2, 4)):
        radius = inner_radius + row * pitch
        for angle in get_bin_centres(
            -half_span / inner_radius,
            half_span / inner_radius,
            int(2 * half_span / inner_radius * radius / (chair.width + 160)),
        ):
            group.add(chair, *from_polar(radius, angle - RIGHT_ANGLE), angle)
    return group


def make_u_shaped_desks(symbols: SymbolCache) -> Group:
    """Return desks along three sides of a rectangle."""
    desk_set = symbols[make_school_desk_set]
    head, wing = (repeat_group(desk_set, symbols.rng.randint(2, 4)) for _ in range(2))
    group = Group().add(head, 0, 0, math.pi)
    for side in (-1, 1):
        group.add(wing, side * head.width / 2, wing.width / 2, -side * RIGHT_ANGLE)
    return group
