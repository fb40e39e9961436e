"""Room names, tags, leaders and markers."""

import math

from planspot.core.geometry.boxes import compute_box_centres, compute_box_sizes, union_boxes
from planspot.generator.canvas import Room
from planspot.generator.clutter.context import IDENTITY, SHAFT_USES, ClutterContext, scale_strokes
from planspot.generator.geometry import from_polar, get_bin_centres, get_bins
from planspot.generator.stroke_builder import SymbolBuilder

LANGUAGES = ("en", "en", "en", "es", "de", "ru", "zh")
_TRANSLATION_LANGUAGES = ("es", "de", "ru", "zh")
_ROOM_NAMES = {
    "living": ("sala", "wohnen", "гостиная", "客厅"),
    "dining": ("comedor", "essen", "столовая", "餐厅"),
    "kitchen": ("cocina", "küche", "кухня", "厨房"),
    "bedroom": ("dormitorio", "schlafen", "спальня", "卧室"),
    "bathroom": ("baño", "bad", "ванная", "卫生间"),
    "toilet_block": ("aseos", "wc", "санузел", "厕所"),
    "store": ("almacén", "lager", "кладовая", "储藏室"),
    "balcony": ("balcón", "balkon", "балкон", "阳台"),
    "corridor": ("pasillo", "flur", "коридор", "走廊"),
    "lobby": ("vestíbulo", "foyer", "вестибюль", "门厅"),
    "office": ("oficina", "büro", "кабинет", "办公室"),
    "meeting": ("reuniones", "besprechung", "переговорная", "会议室"),
    "classroom": ("aula", "klasse", "класс", "教室"),
    "garage": ("garaje", "garage", "гараж", "车库"),
    "stair": ("escalera", "treppe", "лестница", "楼梯"),
    "lift": ("ascensor", "aufzug", "лифт", "电梯"),
}
_GENERIC_ROOM_NAME = ("local", "raum", "помещение", "房间")


def _get_room_name(use: str, language: str) -> str:
    if language == "en":
        return use.replace("_", " ")
    return _ROOM_NAMES.get(use, _GENERIC_ROOM_NAME)[_TRANSLATION_LANGUAGES.index(language)]


def draw_room_names(context: ClutterContext) -> None:
    rng = context.rng
    language, case, has_areas = rng.choice(LANGUAGES), rng.choose(str.upper, str.title), rng.sample_bool(0.35)
    for room in context.floor.rooms:
        name, (x, y) = case(_get_room_name(room.use, language)), context.sample_position(room, 0.4)
        height = min(2.8 * context.paper_mm, room.width / 8)
        context.add_text(name, x, y, height, room.matrix)
        if has_areas:
            context.add_text(f"{room.width * room.depth / 1e6:.1f} m²", x, y - 1.7 * height, height * 0.8, room.matrix)


def _draw_tag(builder: SymbolBuilder, size: float) -> None:
    rng = builder.rng
    form = builder.rng.choose("circle", "circle", "circle", "box", "box", "pill", "polygon", "oval", "table")
    half = size * rng.uniform(1.2, 3)
    if form == "circle":
        builder.add_circle(0, 0, size)
        if rng.sample_bool(0.6):
            builder.add_line(-size, 0, size, 0)
    elif form == "polygon":
        builder.add_polygon(0, 0, size * 1.2, rng.choose(3, 4, 6, 6, 8))
    elif form == "oval":
        builder.add_ellipse(0, 0, half, size)
    else:
        builder.add_rect(-half, -size * 0.8, half, size * 0.8, size * (form == "pill"))
        if form == "table":
            builder.add_line(-half, 0, half, 0)
            builder.add_line(0, 0, 0, -size * 0.8)


def draw_room_tags(context: ClutterContext) -> None:
    builder, size = context.create_builder(), context.rng.uniform(2, 4) * context.paper_mm
    _draw_tag(builder, size)
    tag = builder.build()
    for room_number, room in enumerate(context.sample_rooms(min_side=4 * size), 101):
        x, y = context.sample_position(room, 0.35)
        context.add_symbol("label", tag, room.matrix, x, y)
        context.add_text(str(room_number), x, y, size * 0.7, room.matrix)


def draw_opening_tags(context: ClutterContext) -> None:
    rng = context.rng
    for prefix, kinds in (("D", ("single_door", "double_door", "sliding_door")), ("W", ("plain_window", "window"))):
        builder, size = context.create_builder(), rng.sample_log_uniform(1, 4) * context.paper_mm
        _draw_tag(builder, size)
        tag, distance = builder.build(), rng.uniform(0, 600) + size * 2
        openings = [symbol for symbol in context.canvas.symbols if symbol.class_name in kinds]
        for symbol in openings[: rng.choose(0, 200, 200)]:
            x, y = compute_box_centres(union_boxes(symbol.strokes.bounds))
            x, y, _ = symbol.matrix @ (x, y + distance * rng.choose(-1, 1, 0.3), 1)
            context.add_symbol("label", tag, IDENTITY, x, y)
            context.add_text(f"{prefix}{rng.randint(1, 9)}", x, y, size * 0.8)


def draw_wall_tags(context: ClutterContext) -> None:
    rng, builder, size = context.rng, context.create_builder(), context.rng.uniform(1.5, 3) * context.paper_mm
    stem = rng.choose(0, rng.uniform(1, 4) * size)
    builder.add_line(0, 0, 0, stem)
    with builder.transformed(0, (stem or size) + size):
        _draw_tag(builder, size)
    tag = builder.build()
    for room in context.sample_rooms(rng.uniform(0.4, 1), min_side=5 * size):
        for _ in range(rng.randint(1, 3)):
            frame, length = context.sample_wall(room)
            context.add_symbol("label", tag, frame, rng.uniform(0.15, 0.85) * length)


def draw_construction_lines(context: ClutterContext) -> None:
    """Draw construction lines, easements and leftover lines across the plan."""
    rng, builder, (x0, y0, x1, y1) = context.rng, context.create_builder(), context.floor.footprint
    for _ in range(rng.randint(1, 8)):
        x = rng.uniform(x0, x1)
        y = rng.uniform(y0, y1)
        extent = rng.sample_log_uniform(0.02, 0.8) * max(x1 - x0, y1 - y0)
        with builder.transformed(x, y, rng.choose(0, math.tau / 4, rng.uniform(0, math.tau), rng.uniform(0, math.tau))):
            builder.add_bulge((-extent, 0), (extent, 0), rng.choose(0, 0, 0, rng.uniform(0.2, 2)))
    context.add_symbol("other", context.apply_linetype(builder.build()))


def _draw_arrow_head(builder: SymbolBuilder, size: float, is_closed: bool = True) -> None:
    """Draw an arrowhead that points to −x, with its tip at the origin."""
    builder.add_path((size, size / 5), (0, 0), (size, -size / 5), closed=is_closed)


def draw_leaders(context: ClutterContext) -> None:
    rng, paper_mm = context.rng, context.paper_mm
    head, path_type = rng.choose("closed", "open", "dot", "none"), rng.choose("bent", "bent", "bent", "spline", "arc")
    for room in context.sample_rooms(rng.uniform(0.15, 0.8)):
        frame, length = context.sample_wall(room)
        builder = context.create_builder()
        angle = rng.choose(rng.uniform(0.4, 2.7), math.tau / 4)
        leader_length = rng.sample_log_uniform(6, 40) * paper_mm
        x, y = from_polar(leader_length, angle)
        landing_x = x + rng.sample_log_uniform(2, 25) * paper_mm * (1 if x > 0 else -1)
        if path_type == "arc":
            builder.add_bulge((0, 0), (x, y), rng.sample_sign() * rng.uniform(0.6, 1.8))
        else:
            (builder.add_curve if path_type == "spline" else builder.add_path)((0, 0), (x, y), (landing_x, y))
        if head == "dot":
            builder.add_circle(0, 0, paper_mm / 2)
        elif head != "none":
            with builder.transformed(0, 0, angle):
                _draw_arrow_head(builder, 2.5 * paper_mm, head == "closed")
        start = rng.uniform(0.1, 0.9) * length
        context.add_symbol("label", builder.build(), frame, start)
        text = rng.choose("TYP.", "SEE NOTE 3", "R.W.P", "100 DIA")
        context.add_text(text, start + landing_x, y + 2 * paper_mm, 2 * paper_mm, frame)


def _draw_pointer(builder: SymbolBuilder, radius: float) -> None:
    """Draw a bubble with a wedge that points to +y."""
    extent = radius * 2**0.5
    builder.add_circle(0, 0, radius)
    builder.add_path((radius, 0), (extent, 0), (0, extent), (-extent, 0), (-radius, 0))
    if builder.rng.sample_bool(0.7):
        builder.add_line(-radius, 0, radius, 0)


def draw_section_marks(context: ClutterContext) -> None:
    rng, paper_mm, builder = context.rng, context.paper_mm, context.create_builder()
    form = rng.choose("bubble", "bubble", "arrow", "corner", "flag")
    size = rng.uniform(3, 6) * paper_mm
    tail = rng.uniform(6, 18) * paper_mm
    builder.add_rect(0, 0, tail, paper_mm * 0.6) if rng.sample_bool(0.3) else builder.add_line(0, 0, tail, 0)
    if form == "bubble":
        with builder.transformed(-size, 0):
            _draw_pointer(builder, size)
    elif form == "flag":
        builder.add_path((0, 0), (size / 2, size), (size, 0))
    else:
        builder.add_line(0, 0, 0, size * 1.4)
        if form == "arrow":
            with builder.transformed(0, size * 1.4, -math.tau / 4):
                _draw_arrow_head(builder, size * 0.7)
    end, is_through = builder.build(), rng.sample_bool(0.45)
    for letter in "ABCD"[: rng.randint(1, 4)]:
        frame, length = context.sample_side()
        x0, y0, x1, y1 = context.floor.footprint
        y, offset = -rng.uniform(0.15, 0.85) * (x1 - x0 + y1 - y0 - length), rng.uniform(500, 3500) + tail
        context.add_symbol("marker", end, frame, -offset, y)
        context.add_symbol("marker", end, frame @ [[-1, 0, length], [0, 1, 0], [0, 0, 1]], -offset, y)
        context.add_text(letter, -offset - size, y + size / 2, size * 0.7, frame, "marker")
        if is_through:
            builder = context.create_builder()
            builder.add_line(tail - offset, y, length + offset - tail, y)
            context.add_symbol("marker", context.apply_linetype(builder.build()), frame)


def draw_elevation_marks(context: ClutterContext) -> None:
    builder = context.create_builder()
    _draw_pointer(builder, context.rng.uniform(2.5, 5) * context.paper_mm)
    mark = builder.build()
    for wall in range(4):
        frame, length = context.sample_side(wall)
        context.add_symbol("marker", mark, frame, length / 2, context.rng.uniform(2000, 6000), math.tau / 2)
    for room in context.sample_rooms(context.rng.choose(0, 0.2), min_side=2500):
        context.add_symbol("marker", mark, room.matrix, *context.sample_position(room))


def _draw_quartered_circle(builder: SymbolBuilder, radius: float) -> None:
    """Draw a circle with two opposite quadrants outlined or hatched, and optionally a baseline for the level."""
    rng = builder.rng
    extent, shading = radius * rng.choose(1, rng.uniform(1.2, 1.9)), rng.choose(0, 0, rng.randint(3, 8))
    builder.add_circle(0, 0, radius)
    builder.add_line(-extent, 0, rng.choose(extent, radius * rng.uniform(4, 9)), 0)
    builder.add_line(0, -extent, 0, extent)
    for angle in (0, math.tau / 2)[: 2 * rng.sample_bool(0.7)]:
        with builder.transformed(0, 0, angle):
            builder.add_path((radius, 0), (0, 0), (0, radius))
            builder.add_arc((0, 0), radius, 0, math.tau / 4)
            for x in get_bin_centres(0, radius, shading):
                builder.add_line(x, 0, x, (radius**2 - x**2) ** 0.5)


def draw_level_marks(context: ClutterContext) -> None:
    rng, builder, size = context.rng, context.create_builder(), context.rng.uniform(1.3, 3) * context.paper_mm
    form = rng.choose("triangle", "triangle", "target", "quartered", "quartered", "box")
    if form == "triangle":
        builder.add_path((size, size), (0, 0), (-size, size), (size * rng.uniform(3, 6), size))
    elif form == "quartered":
        _draw_quartered_circle(builder, size * rng.uniform(0.5, 1.2))
    elif form == "target":
        builder.add_circle(0, 0, size * 0.7)
        builder.add_rays(0, 0, 0, size * rng.uniform(0.7, 1.3), 4)
    else:
        builder.add_rect(0, size, size * 5, size * 2.8)
    mark = builder.build()
    for room in context.sample_rooms(rng.uniform(0.15, 0.8)):
        x, y = context.sample_position(room, 0.3)
        context.add_symbol("marker", mark, room.matrix, x, y)
        context.add_text(f"+{rng.uniform(0, 9):.2f}", x + 2.5 * size, y + 1.9 * size, size, room.matrix, "marker")
    for _ in range(rng.choose(0, rng.randint(2, 10))):
        frame, length = context.sample_side()
        context.add_symbol("marker", mark, frame, rng.uniform(0, length), rng.uniform(600, 6000))


def draw_centre_crosses(context: ClutterContext) -> None:
    """Draw short centre lines through the columns."""
    builder, overshoot = context.create_builder(), context.rng.sample_log_uniform(80, 700)
    columns = [symbol for symbol in context.canvas.symbols if symbol.class_name.endswith("_column")]
    boxes = [union_boxes(symbol.strokes.bounds) for symbol in columns]
    if boxes:
        extent = min(compute_box_sizes(box).max() for box in boxes) / 2 + overshoot
        builder.add_line(-extent, 0, extent, 0)
        builder.add_line(0, -extent, 0, extent)
    cross = builder.build()
    for symbol, box in zip(columns, boxes, strict=True):
        context.add_symbol("axis", cross, symbol.matrix, *compute_box_centres(box))


def draw_arrows(context: ClutterContext) -> None:
    """Draw slope, entrance and escape route arrows."""
    rng, builder, length = context.rng, context.create_builder(), context.rng.sample_log_uniform(500, 2500)
    if rng.sample_bool(0.5):
        builder.add_line(0, 0, length, 0)
        _draw_arrow_head(builder, length * rng.uniform(0.1, 0.3), rng.sample_bool(0.6))
    else:
        half = [(length * 0.35, length * 0.2), (length * 0.35, length * 0.07), (length, length * 0.07)]
        builder.add_path((0, 0), *half, *((x, -y) for x, y in reversed(half)), closed=True)
    arrow = builder.build()
    for room in context.sample_rooms(rng.uniform(0.1, 0.5), min_side=length):
        context.add_symbol(
            "marker", arrow, room.matrix, *context.sample_position(room, 0.4), rng.randrange(4) * math.tau / 4
        )


def draw_north_arrow(context: ClutterContext) -> None:
    rng, builder, size = context.rng, context.create_builder(), context.rng.uniform(6, 14) * context.paper_mm
    for fraction in (1, rng.uniform(0.6, 0.95))[: rng.choose(0, 1, 1, 2)]:
        builder.add_circle(0, 0, size * fraction)
    builder.add_rays(0, 0, rng.choose(0, size * 0.8), size * rng.uniform(1, 1.4), rng.choose(0, 0, 2, 4, 8))
    tip, wing, tail = size * rng.uniform(1, 1.4), size * rng.uniform(0.12, 0.6), size * rng.uniform(-0.8, 0.2)
    for point in range(rng.choose(1, 1, 1, 4)):
        with builder.transformed(0, 0, point * math.tau / 4):
            builder.add_loop((0, tip), (wing, tail), (0, tail / 2), (-wing, tail))
            builder.add_line(0, tip, 0, tail / 2)
    symbol, (frame, length) = context.sample_library_symbol("north_arrow", 0.6), context.sample_side()
    arrow = scale_strokes(symbol, 2 * size) if symbol else builder.build()
    context.add_symbol(
        "north_arrow", arrow, frame, rng.uniform(0, length), rng.uniform(2000, 5000) + size, rng.uniform(0, math.tau)
    )


def draw_revision_clouds(context: ClutterContext) -> None:
    rng = context.rng
    for room in list(context.sample_rooms())[: rng.randint(1, 3)]:
        builder, lobe = context.create_builder(), rng.sample_log_uniform(3, 10) * context.paper_mm
        for x, y, angle, length in _get_room_sides(room):
            with builder.transformed(x, y, angle):
                for x0, x1 in get_bins(0, length, min(40, 1 + int(length / lobe))):
                    builder.add_bulge((x0, 0), (x1, 0), rng.uniform(1.6, 2.6))
        context.add_symbol("marker", builder.build(), room.matrix, rng.uniform(-900, 900), rng.uniform(-900, 900))


def _get_room_sides(room: Room) -> list[tuple[float, float, float, float]]:
    w, d = room.width, room.depth
    return [(0, 0, 0, w), (w, 0, math.tau / 4, d), (w, d, math.tau / 2, w), (0, d, -math.tau / 4, d)]


def draw_callouts(context: ClutterContext) -> None:
    """Draw callout frames around some rooms."""
    rng = context.rng
    rooms = list(context.sample_rooms(uses=("bathroom", "toilet_block", "kitchen", *SHAFT_USES)))
    for room in rooms[: rng.randint(1, 4)]:
        builder, margin, radius = context.create_builder(), rng.uniform(300, 900), rng.uniform(3, 6) * context.paper_mm
        builder.add_rect(0, 0, room.width, room.depth, rng.uniform(200, 900), inset=-margin)
        context.add_symbol("marker", context.apply_linetype(builder.build()), room.matrix)
        builder = context.create_builder()
        builder.add_line(0, 0, 4 * radius, 0)
        builder.add_circle(3 * radius, 0, radius)
        context.add_symbol(
            "marker", builder.build(), room.matrix, room.width + margin, room.depth * rng.uniform(0.2, 0.8)
        )
