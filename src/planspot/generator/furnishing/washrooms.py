"""Bathrooms and public toilet blocks. Each fixture, counter, stall door and accessory is a symbol of its own."""

import math

from planspot.generator.furnishing.layout import RIGHT_ANGLE, Group, RoomLayout
from planspot.generator.furnishing.patterns import mirror_points, split_into_dashes
from planspot.generator.furnishing.symbol_cache import SymbolCache
from planspot.generator.geometry import from_polar, get_bin_centres
from planspot.generator.stroke_builder import SymbolBuilder

MAX_STALL_COUNT = 7
MIN_MASONRY_THICKNESS_MM = 70  # A thinner partition is a panel, not a wall.
AISLE_WIDTH_MM = 450  # Kept free in front of stalls and urinals.


def make_vanity(symbols: SymbolCache, basin_count: int = 1) -> Group:
    """Return a counter with `basin_count` basins."""
    rng, basin, builder = symbols.rng, symbols["counter_basin"], symbols.create_builder()
    margin = rng.choose(rng.uniform(40, 200), rng.uniform(150, 450))
    extension = rng.choose(0, 0, rng.uniform(100, 600))
    half_width, depth = basin_count * (basin.width + margin) / 2, basin.depth + rng.uniform(50, 190)
    form = rng.choose("open", "box", "box", "bowed", "corner")
    right = half_width + extension
    if form == "bowed":
        builder.add_path((-half_width, depth), (-half_width, 0), (right, 0), (right, depth))
        builder.add_bulge((right, depth), (-half_width, depth), 0.5 / basin_count)
    else:
        corners = [(-half_width, 0), (-half_width, depth), (right, depth), (right, 0)][form == "corner" :]
        builder.add_path(*corners, closed=form == "box", radius=rng.choose(0, 0, 0, 60))
    for y in (25, depth - 25):  # the splashback, and the cabinet below
        if builder.sample_detail(0.2):
            builder.add_line(-half_width, y, right, y)
    group = Group.from_strokes("vanity", builder.build(), (-half_width, 0, right, depth))
    for x in get_bin_centres(-half_width, half_width, basin_count):
        group.add(basin, x, (depth - basin.depth) / 2)
    return group.join_blocks() if symbols.get_style("vanity block", 0.3) else group


def make_vanity_row(symbols: SymbolCache) -> Group:
    return make_vanity(symbols, symbols.rng.randint(2, 4))


def make_wall_basin(symbols: SymbolCache) -> Group:
    """Return a basin, optionally with a mirror, a dispenser and its clear floor space."""
    basin = symbols["basin"]
    group = Group().add(basin)
    if symbols.get_style("mirrors", 0.2):
        group.add(symbols.create_symbol("mirror", basin.width))
    if symbols.get_style("dispensers", 0.35) and symbols.rng.sample_bool(0.5):
        dispenser = symbols["dispenser"]
        group.add(dispenser, (basin.width + dispenser.width) / 2 + 40)
    return _add_clearance(symbols, group, 760, 1220)


def _add_clearance(symbols: SymbolCache, group: Group, width: float, depth: float) -> Group:
    """In some plans, add the outline of a clear floor space to `group`, without changing its footprint."""
    if not symbols.get_style("clearances", 0.12):
        return group
    builder, box = symbols.create_builder(), group.box
    builder.add_rect(-width / 2, 0, width / 2, depth)
    outline = builder.build()
    if symbols.get_style("dashed clearances", 0.4):
        outline = split_into_dashes(outline, (160, 90))[0]
    group.add(Group.from_strokes("clearance", outline)).box = box
    return group.join_blocks() if symbols.get_style("clearance in block", 0.5) else group


def _make_screen(symbols: SymbolCache) -> Group:
    rng, builder = symbols.rng, symbols.create_builder()
    half, depth = rng.choose(0, rng.uniform(6, 25), rng.uniform(10, 45)), rng.uniform(350, 650)
    if half:
        builder.add_path(*mirror_points((half, 0), (half, depth)), radius=rng.choose(0, 0, half))
    else:
        builder.add_line(0, 0, 0, depth)
    if half and builder.sample_detail(0.25):
        builder.add_rect(-half - 25, 0, half + 25, 30)
    return Group.from_strokes("urinal_screen", builder.build(), (-half, 0, half, depth))


def make_urinal_row(symbols: SymbolCache, urinal_count: int = 3) -> Group:
    """Return `urinal_count` urinals from x = 0, with screens between them in most plans."""
    urinal, screen, group = symbols["urinal"], symbols[_make_screen], Group()
    pitch = urinal.width + symbols.style.get_uniform("urinal gap", 150, 480)
    for index in range(urinal_count):
        bay = Group().add(urinal, (index + 0.5) * pitch, symbols.style.get_optional("urinal offset", 0.25, 10, 120))
        if symbols.get_style("urinal screens", 0.6):
            bay.add(screen, (index + 1) * pitch)
        group.add(bay.join_blocks() if symbols.get_style("urinal block", 0.15) else bay)
    group.box = (0, 0, urinal_count * pitch + 45, urinal.depth + AISLE_WIDTH_MM / 2)
    return group


def make_accessible_toilet(symbols: SymbolCache) -> Group:
    """Return a toilet with grab bars and a paper holder, for a corner at x = 0."""
    rng, toilet = symbols.rng, symbols["toilet"]
    x = rng.uniform(400, 520)
    group, side_bar = Group().add(toilet, x), symbols["grab_bar"]
    group.add(side_bar, 0, side_bar.width / 2 + rng.uniform(100, 320), -RIGHT_ANGLE)
    if rng.sample_bool(0.65):
        rear_bar = symbols["grab_bar"]
        group.add(rear_bar, rear_bar.width / 2 + rng.uniform(110, 200))
    else:
        for side in rng.choose((1,), (1, -1)):
            group.add(symbols["folding_bar"], x + side * rng.uniform(300, 350))
    if rng.sample_bool(0.6):
        group.add(symbols["dispenser"], 0, toilet.depth + rng.uniform(50, 250), -RIGHT_ANGLE)
    group.box = (0, 0, group.box[2], group.box[3])
    return group.join_blocks() if symbols.get_style("accessible block", 0.25) else group


def _draw_stall_door(builder: SymbolBuilder, symbols: SymbolCache, leaf: float) -> None:
    """Draw a door that is hinged at the origin and closes along +x."""
    style = symbols.style
    angle = style.get_choice("stall door angle", {90: 5, 60: 1, 45: 2, 30: 2, 15: 0.5}) * math.pi / 180
    angle *= 1 if style.get_bool("stall doors open outwards", 0.5) else -1
    thickness = style.get_optional("stall door thickness", 0.5, 12, 40)
    with builder.transformed(0, 0, angle):
        if thickness:
            builder.add_rect(0, 0, leaf, -math.copysign(thickness, angle))
        else:
            builder.add_line(0, 0, leaf, 0)
    swing = style.get_choice("stall door swing", {"arc": 7, "chord": 1.5, "none": 1.5})
    if swing == "arc":
        builder.add_arc((0, 0), leaf, 0, angle)
    elif swing == "chord":
        builder.add_line(leaf, 0, *from_polar(leaf, angle))


def _make_enclosure(symbols: SymbolCache, contents: Group, width: float, depth: float, leaf: float) -> Group:
    """Return `contents` in a stall from x = 0 to `width`, with a partition at `width` and a door in its front."""
    style, builder = symbols.style, symbols.create_builder()
    low, high = style.get_choice("partition thickness", {(0, 0): 3, (12, 50): 6, (70, 110): 1.5})
    panel = style.get_uniform("panel thickness", low, high)
    start = (width - panel - leaf) * style.get_choice("stall door position", {0.15: 1, 0.5: 1, 0.85: 1})
    end = start + leaf
    if not panel:
        builder.add_path((width, 0), (width, depth), (end, depth))
        builder.add_line(0, depth, start, depth)
    elif style.get_bool("separate panels", 0.5):
        builder.add_rect(width - panel, 0, width, depth - panel)
        builder.add_rect(0, depth - panel, start, depth)
        builder.add_rect(end, depth - panel, width, depth)
    else:
        inner = (end, depth - panel), (width - panel, depth - panel), (width - panel, 0)
        builder.add_path((width, 0), (width, depth), (end, depth), *inner)
        builder.add_path((0, depth), (start, depth), (start, depth - panel), (0, depth - panel))
    is_masonry = panel >= MIN_MASONRY_THICKNESS_MM
    group = Group.from_strokes("wall" if is_masonry else "stall_partition", builder.build())
    if style.get_bool("stall doors", 0.93):
        builder = symbols.create_builder()
        _draw_stall_door(builder, symbols, leaf)
        x, flip = (start, 1) if style.get_bool("stall door hand", 0.5) else (end, -1)
        group.add(Group.from_strokes("stall_door", builder.build()), x, depth - panel / 2, flip=flip)
    if not is_masonry and style.get_bool("stall door in block", 0.35):
        group = group.join_blocks()
    group.add(contents).box = (0, 0, width, depth)
    return group.join_blocks() if not is_masonry and style.get_bool("stall block", 0.15) else group


def _make_stall(symbols: SymbolCache) -> Group:
    rng, is_squat = symbols.rng, symbols.style.sample_occurrence("squat pans", 0.42, 0.75)
    width, depth = rng.uniform(800, 1100), symbols.style.get_uniform("stall depth", 1100, 1650)
    pan, contents = symbols["squat_toilet" if is_squat else "toilet"], Group()
    if is_squat and rng.sample_bool(0.3):
        contents.add(pan, width / 2, pan.depth + rng.uniform(100, 350), math.pi)
    else:
        contents.add(pan, width / 2, rng.uniform(100, 350) if is_squat else rng.choose(0, rng.uniform(0, 80)))
    if symbols.get_style("dispensers", 0.35):
        contents.add(symbols["dispenser"], 0, rng.uniform(600, 850), -RIGHT_ANGLE)
    if rng.sample_bool(0.12):  # an ambulant stall
        bar = symbols["grab_bar"]
        contents.add(bar, 0, bar.width / 2 + 100, -RIGHT_ANGLE).add(bar, width - 40, bar.width / 2 + 100, RIGHT_ANGLE)
    return _make_enclosure(symbols, contents, width, depth, rng.uniform(520, 660)).centre_on_origin()


def _make_accessible_stall(symbols: SymbolCache) -> Group:
    rng, depth = symbols.rng, symbols.style.get_uniform("stall depth", 1100, 1650)
    depth = depth if depth > 1400 else rng.uniform(1500, 2000)
    return _make_enclosure(
        symbols, make_accessible_toilet(symbols), rng.uniform(1450, 1800), depth, rng.uniform(780, 920)
    )


def _make_shower_stall(symbols: SymbolCache) -> Group:
    shower = symbols[symbols.rng.choose("shower", "shower", "shower_head")]
    width, depth = max(shower.width + 110, 900), max(shower.depth + symbols.rng.uniform(120, 700), 1100)
    return _make_enclosure(symbols, Group().add(shower, width / 2 - 25), width, depth, 600)


def _place_stalls(layout: RoomLayout, first: Group, stall: Group, walls: list[int], max_count: int) -> bool:
    """Place the longest row that fits from a corner: `first`, then copies of `stall`. Return whether one did."""
    for stall_count in range(max_count, 0, -1):
        width = first.width + (stall_count - 1) * stall.width
        if width > max(layout.room.width, layout.room.depth):
            continue
        row = Group().add(first, first.width / 2)
        for index in range(stall_count - 1):
            row.add(stall, first.width + (index + 0.5) * stall.width)
        row.box = (0, 0, width, row.depth + AISLE_WIDTH_MM * (stall_count > 1))
        if layout.place_in_corner(row, walls) is not None:
            return True
    return False


def furnish_toilet_block(layout: RoomLayout, symbols: SymbolCache) -> None:
    rng, stall = symbols.rng, symbols[_make_stall]
    walls = sorted(layout.sample_wall_order(), key=layout.get_wall_length, reverse=rng.sample_bool(0.75))
    first = symbols[_make_accessible_stall] if layout.area_m2 > 9 and rng.sample_bool(0.4) else stall
    # The row shrinks for detailed pans, so that the room's budget also covers basins and urinals.
    max_count = min(rng.randint(2, MAX_STALL_COUNT), 1 + int(0.4 * layout.budget / stall.stroke_count))
    if layout.area_m2 < 5 or not _place_stalls(layout, first, stall, walls, max_count):
        _furnish_single_toilet(layout, symbols)
        return
    for place in rng.sample((_place_urinals, _place_basins), 2):
        place(layout, symbols)
    if layout.area_m2 > 20 and rng.sample_bool(0.6):
        other = symbols[_make_shower_stall] if rng.sample_bool(0.5) else stall
        _place_stalls(layout, other, other, walls, max_count)
    if rng.sample_bool(0.25):
        layout.place_against_wall(symbols["service_sink"], corner_probability=0.9)
    _place_accessories(layout, symbols)


def _place_urinals(layout: RoomLayout, symbols: SymbolCache) -> None:
    for urinal_count in range(symbols.rng.choose(0, 2, 3, 4, 5, 6), 0, -1):
        if layout.place_against_wall(make_urinal_row(symbols, urinal_count).centre_on_origin(), 0.7) is not None:
            return


def _place_basins(layout: RoomLayout, symbols: SymbolCache) -> None:
    rng = symbols.rng
    unit = symbols[make_vanity_row] if rng.sample_bool(0.85) else symbols["trough"]
    if rng.sample_bool(0.45) or layout.place_against_wall(unit, corner_probability=0.8) is None:
        basin, gap = symbols[make_wall_basin], rng.uniform(60, 350)
        any(layout.place_row(basin, wall, rng.randint(2, 4), gap) for wall in layout.sample_wall_order())


def _place_accessories(layout: RoomLayout, symbols: SymbolCache) -> None:
    rng, room = symbols.rng, layout.room
    for name in ("dispenser", "dispenser", "grab_bar"):
        if symbols.get_style("dispensers", 0.35) and rng.sample_bool(0.6):
            layout.place_against_wall(symbols[name])
    if symbols.get_style("turning circles", 0.2) and layout.area_m2 > 3.5:
        circle = symbols["turning_circle"]
        x, y = (side / 2 + rng.uniform(-0.4, 0.4) * (side - circle.depth) for side in (room.width, room.depth))
        layout.try_place(circle, x, y - circle.depth / 2, 0, obstacles=[(0, 0, 0, 0)])


def _furnish_single_toilet(layout: RoomLayout, symbols: SymbolCache) -> None:
    """Furnish a toilet room for one person, which is usually accessible."""
    rng = symbols.rng
    if rng.sample_bool(0.35) or layout.place_in_corner(symbols[make_accessible_toilet]) is None:
        layout.place_against_wall(symbols["toilet"], corner_probability=0)
    layout.place_against_wall(symbols[make_wall_basin])
    if rng.sample_bool(0.3):
        layout.place_against_wall(symbols["urinal"], corner_probability=0)
    _place_accessories(layout, symbols)


def _place_bath(layout: RoomLayout, symbols: SymbolCache) -> None:
    """Place a bathtub or a shower: across the room's short wall, or in a corner."""
    rng, span = symbols.rng, min(layout.room.width, layout.room.depth)
    if span < 2000 and rng.sample_bool(0.45):
        name = "bathtub" if span > 1400 and rng.sample_bool(0.5) else "walk_in_shower"
        if (
            layout.place_in_corner(symbols.create_symbol(name, span), sorted(range(4), key=layout.get_wall_length)[:2])
            is not None
        ):
            return
    names = {
        "bathtub": 5,
        "shower": 4,
        "corner_bath": 0.8,
        "quadrant_bath": 0.4,
        "corner_shower": 1,
        "shower_head": 0.8,
    }
    for name in (rng.sample_weighted(names), "shower"):
        if name == "shower_head":
            layout.place_against_wall(symbols[name], corner_probability=0)
            return
        if layout.place_in_corner(symbols[name]) is not None:
            return
        if name == "bathtub" and layout.place_against_wall(symbols[name]) is not None:
            return


def furnish_bathroom(layout: RoomLayout, symbols: SymbolCache) -> None:
    rng = symbols.rng
    if symbols.style.sample_occurrence("accessible bathrooms", 0.15):
        _furnish_single_toilet(layout, symbols)
        _place_bath(layout, symbols)
        return
    for min_area_m2, probability in ((2.6, 0.88), (8, 0.5)):
        if layout.area_m2 > min_area_m2 and rng.sample_bool(probability):
            _place_bath(layout, symbols)
    toilet = symbols["squat_toilet" if symbols.style.sample_occurrence("squat pans at home", 0.12, 0.5) else "toilet"]
    basin = symbols[rng.choose(make_vanity, make_vanity, make_wall_basin, make_wall_basin)]
    if layout.area_m2 > 6 and rng.sample_bool(0.3):
        basin = make_vanity(symbols, 2).centre_on_origin()
    row, x = Group(), 0.0
    for fixture in [basin, toilet, *[symbols["bidet"]] * symbols.get_style("bidets", 0.06)]:
        row.add(fixture, x + fixture.width / 2)
        x += fixture.width + rng.uniform(80, 300)
    row.box = (0, 0, x, row.box[3])
    if rng.sample_bool(0.45) or layout.place_against_wall(row.centre_on_origin(), corner_probability=0.5) is None:
        layout.place_against_wall(toilet, corner_probability=0)
        if not (rng.sample_bool(0.04) and layout.place_in_corner(symbols["corner_basin"]) is not None):
            any(layout.place_against_wall(option) is not None for option in (basin, symbols["hand_basin"]))
    for name in ("washing_machine", "urinal", "boiler", "cabinet"):
        if rng.sample_bool(0.06):
            layout.place_against_wall(symbols[name], corner_probability=0.5)
    _place_accessories(layout, symbols)
