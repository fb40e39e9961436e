"""Elevations and sections."""

import math
from dataclasses import dataclass
from itertools import pairwise

import shapely

from planspot.generator.geometry import get_bin_centres, get_bins, subdivide_interval
from planspot.generator.sheets.sketch import Sketch
from planspot.generator.stroke_builder import StrokeBuilder

ROOM_NAMES = ("BEDROOM", "HALL", "KITCHEN", "OFFICE", "STORE")


@dataclass(frozen=True)
class Block:
    """A part of a building with one height, seen from the side. The ground is at y = 0."""

    x0: float
    x1: float
    levels: list[float]  # the heights of its floors and, last, of its eaves
    roof: str

    @property
    def top(self) -> float:
        return self.levels[-1]


def draw_elevation(sketch: Sketch, width: float) -> None:
    """Draw the outside of a building that is `width` wide, or else the wall of a room."""
    rng, style = sketch.rng, sketch.style
    if rng.sample_bool(0.1):
        _draw_room_wall(sketch)
        return
    blocks = _sample_blocks(sketch, width)
    is_bare = rng.sample_bool(0.1)
    for block in blocks:
        face = shapely.box(block.x0, 0, block.x1, block.top)
        sketch["wall"].add_path((block.x0, 0), (block.x0, block.top), (block.x1, block.top), (block.x1, 0))
        _draw_roof(sketch, block, is_cut=False)
        if is_bare:
            continue
        if band := style.get_optional("floor bands", 0.45, 80, 600):
            for level in block.levels[1:]:
                sketch["wall"].add_rect(block.x0, level - band, block.x1, level)
        if pilaster := style.get_optional("pilasters", 0.35, 200, 600):
            for x in subdivide_interval(block.x0, block.x1 - pilaster, style.get_uniform("bay", 2500, 7000)):
                sketch["wall"].add_rect(x, 0, x + pilaster, block.top)
        openings = _draw_openings(sketch, block, rng.choose(0.2, 0.7, 1, 1))
        if style.sample_occurrence("glazing", 0.2):
            x0, x1 = sorted(rng.uniform(block.x0, block.x1) for _ in range(2))
            for low, high in pairwise(subdivide_interval(x0, x1, max(1200, (x1 - x0) / 15))):
                for y0, y1 in pairwise(subdivide_interval(0, block.top, 2500)):
                    sketch["curtain_wall"].add_rect(low, y0, high, y1, inset=30)
        if style.sample_occurrence("cladding", 0.45):
            region = face & shapely.box(block.x0, 0, block.x1, rng.choose(block.top, block.top, 900))
            angles = rng.choose((0,), (0,), (math.pi / 2,), (0, math.pi / 2), (math.pi / 4,))
            sketch.add_hatch(region - openings, rng.sample_log_uniform(90, 1300), *angles)
    _draw_ground(sketch, blocks)
    _annotate_heights(sketch, blocks)


def draw_section(sketch: Sketch, width: float) -> None:
    """Draw a vertical cut through a building that is `width` wide."""
    rng, style = sketch.rng, sketch.style
    blocks = _sample_blocks(sketch, width)
    slab, wall = rng.sample_log_uniform(100, 450), rng.sample_log_uniform(120, 400)
    max_span = max(rng.choose(4000, 8000, 16_000), width / 6)
    solids, voids = [], []
    for block in blocks:
        if block is not blocks[0] and rng.sample_bool(0.25):  # beyond the cutting plane
            sketch["wall"].add_rect(block.x0, 0, block.x1, block.top)
            _draw_openings(sketch, block, 0.7)
            continue
        _draw_roof(sketch, block, is_cut=True)
        basement_count = style.get_choice("basements", {0: 8, 1: 2, 2: 1})
        levels = [-block.levels[1] * index for index in range(basement_count, 0, -1)] + block.levels
        stops = [block.x0]
        while stops[-1] < block.x1 - 3000:
            stops.append(min(stops[-1] + rng.sample_log_uniform(1200, max_span), block.x1 - 1500))
        stops = sorted({*stops, block.x1 - wall})
        has_equal_storeys = rng.sample_bool(0.5)
        stair_bay = rng.randrange(len(stops) - 1) if rng.sample_bool(0.55) else None
        for level in levels[: -1 if block.roof != "flat" and rng.sample_bool(0.3) else None]:
            overhang = style.get_optional("balconies", 0.3, 500, 1800) * (level > 0)
            solids.append(shapely.box(block.x0 - overhang, level - slab, block.x1, level))
            if beam := style.get_optional("beams", 0.5, 150, 500):
                solids += [shapely.box(x, level - slab - beam, x + wall, level) for x in stops]
        seed = rng.getrandbits(31)
        for floor, ceiling in pairwise(levels):
            if has_equal_storeys:
                rng.seed(seed)
            for index, x in enumerate(stops):
                is_outer = index in (0, len(stops) - 1)
                if is_outer or rng.sample_bool(0.75):
                    thickness = wall if is_outer else min(wall, 150)
                    solids.append(shapely.box(x, floor, x + thickness, ceiling))
                    if floor >= 0 and rng.sample_bool(0.45):
                        voids.append(_draw_cut_opening(sketch, x, floor, thickness, is_window=is_outer))
            for index, (x0, x1) in enumerate(pairwise(stops)):
                if index == stair_bay and ceiling < block.top:
                    draw_stair_profile(sketch, x0 + wall, floor, ceiling - floor, x1 - x0 - wall)
                else:
                    _draw_room_interior(sketch, x0 + wall, x1, floor, ceiling - slab)
        if depth := style.get_optional("footings", 0.5, 500, 1600):
            for x in stops:
                solids.append(shapely.box(x, levels[0] - depth, x + wall, levels[0]))
                solids.append(shapely.box(x - 350, levels[0] - depth - 300, x + wall + 350, levels[0] - depth))
    cut = shapely.union_all(solids) - shapely.union_all([shapely.Polygon(), *voids])
    for part in [cut] if rng.sample_bool(0.6) else solids:
        sketch.add_outline("wall", part)
    if rng.sample_bool(0.15):
        sketch.add_hatch(cut, 150, math.pi / 4)
    _draw_ground(sketch, blocks)
    _annotate_heights(sketch, blocks)


def draw_stair_profile(sketch: Sketch, x: float, y: float, rise: float, max_run: float) -> None:
    """Draw a stair from the side, in two flights if one would be longer than `max_run`."""
    builder, tread = StrokeBuilder(), sketch.style.get_uniform("tread", 250, 310)
    flight_count = 1 if rise / 175 * tread <= max_run else 2
    step_count = max(round(rise / flight_count / 175), 1)
    riser, point = rise / flight_count / step_count, complex(x, y)
    for direction in (1, -1)[:flight_count]:
        start = point
        for _ in range(step_count):
            builder.add_path(point, point + 1j * riser, point + complex(direction * tread, riser))
            point += complex(direction * tread, riser)
        for offset in (-200j, 1000j)[: sketch.style.get_choice("stair lines", {1: 1, 2: 1})]:
            builder.add_segment(start + offset, point + offset)
    sketch.add_symbol("stair", builder.build())


def draw_opening_face(sketch: Sketch, name: str, x: float, y: float, width: float, height: float) -> None:
    """Draw a door or window face on, with its bottom left corner at (`x`, `y`)."""
    style, builder = sketch.style.get_scope(name), StrokeBuilder()
    frame = style.get_optional("frame", 0.8, 25, 90)
    builder.add_rect(0, 0, width, height)
    for x0, x1 in get_bins(
        0, width, 1 + int(width / style.get_uniform("pane", 600 if name == "window" else 1100, 1500))
    ):
        for y0, y1 in get_bins(0, height, style.get_choice("rows", {1: 5, 2: 2, 3: 1})):
            builder.add_rect(x0, y0, x1, y1, inset=frame)
        if style.get_bool("opening lines", 0.2):
            builder.add_path((x0, 0), (x1, height / 2), (x0, height))
    if style.get_bool("arch", 0.08):
        builder.add_arc((width / 2, height), width / 2, 0, math.pi)
    if name == "door":
        builder.add_circle(width - 120, 1000, 30)
    elif style.get_bool("sill", 0.4):
        builder.add_rect(-60, -60, width + 60, 0)
    sketch.add_symbol(name, builder.build(), x, y)


def _sample_blocks(sketch: Sketch, width: float) -> list[Block]:
    rng = sketch.rng
    storey_count = rng.sample_weighted({1: 8, 2: 8, 3: 4, 4: 3, 6: 2, 9: 1})
    storey = rng.uniform(2600, 3500) if rng.sample_bool(0.8) else rng.uniform(3500, 6000)
    roof = rng.choose("flat", "gable", "hip", "eaves", "shed", "flat") if storey_count < 4 else "flat"
    cuts = sorted(rng.uniform(0.15, 0.85) * width for _ in range(rng.choose(0, 0, 1, 1, 2, 4)))
    blocks: list[Block] = []
    for x1 in (*cuts, width):
        x0 = blocks[-1].x1 if blocks else 0
        if x1 - x0 >= 2000 or not (blocks or x1 < width):
            level_count = max(1, storey_count - rng.choose(0, 0, 1, storey_count // 2)) + 1
            blocks.append(
                Block(x0, x1, [storey * index for index in range(level_count)], rng.choose(roof, roof, "flat"))
            )
    return blocks


def _draw_roof(sketch: Sketch, block: Block, *, is_cut: bool) -> None:
    rng, style = sketch.rng, sketch.style
    overhang = style.get_optional("overhang", 0.75, 200, 1000)
    x0, x1, top = block.x0 - overhang, block.x1 + overhang, block.top
    if block.roof == "flat":
        height = style.get_log_uniform("parapet", 200, 1300)
        for x in (block.x0, block.x1 - 180) if is_cut else ():
            sketch["wall"].add_rect(x, top, x + 180, top + height)
        sketch["other"].add_rect(block.x0, top, block.x1, top + height)
        if rng.sample_bool(0.3):  # a stair head or a water tank
            x = rng.uniform(block.x0, max(block.x0, block.x1 - 3000))
            sketch["wall"].add_rect(x, top, x + rng.uniform(1200, 3500), top + rng.uniform(1800, 3200))
        return
    rise = min((x1 - x0) / 2 * style.get_log_uniform("pitch", 0.12, 1), rng.uniform(2500, 5000))
    hip = {"gable": (x1 - x0) / 2, "hip": min((x1 - x0) / 2, 2 * rise), "eaves": 0, "shed": 0}[block.roof]
    outline = [(x0, top), (x0 + hip, top + rise * (block.roof != "shed")), (x1 - hip, top + rise), (x1, top)]
    thickness = style.get_log_uniform("roof thickness", 60, 300)
    sketch["other"].add_path(*outline)
    sketch["other"].add_path(*((x, y + thickness) for x, y in outline))
    if is_cut and style.get_bool("trusses", 0.4):
        xs = subdivide_interval(x0, x1, 1000)
        web = shapely.LineString([(x, top + rise * (index % 2)) for index, x in enumerate(xs)])
        sketch.add_outline("other", web & shapely.MultiPoint(outline).convex_hull)
    elif not is_cut and style.get_bool("tiles", 0.5):
        angles = style.get_choice("tile lines", {(0,): 2, (math.pi / 2,): 2, (0, math.pi / 2): 1})
        sketch.add_hatch(shapely.MultiPoint(outline).convex_hull, style.get_uniform("tile", 120, 450), *angles)


def _draw_openings(sketch: Sketch, block: Block, probability: float) -> shapely.Geometry:
    """Draw the doors, windows and balconies of `block` in bays, and return the region that they cover."""
    rng, style = sketch.rng, sketch.style
    boxes = [shapely.Polygon()]
    bay_count = min(max(round((block.x1 - block.x0) / style.get_uniform("window bay", 2000, 5000)), 1), 14)
    for x0, x1 in get_bins(block.x0, block.x1, bay_count):
        bay = style.get_scope(x0 if style.get_bool("irregular", 0.6) else None)
        width, height = (x1 - x0) * bay.get_uniform("width", 0.2, 0.9), bay.get_uniform("height", 600, 1900)
        for floor in block.levels[:-1]:
            if not rng.sample_bool(probability):
                continue
            has_balcony = floor > 0 and bay.get_bool("balcony", 0.2)
            if has_balcony or (floor == 0 and rng.sample_bool(0.3)):
                name, y, size = "door", floor, (min(rng.choose(800, 900, 1000, 1600, 2600), x1 - x0), 2100.0)
            else:
                name, y, size = "window", floor + 2300 - height, (width, height)
            x = (x0 + x1 - size[0]) / 2
            draw_opening_face(sketch, name, x, y, *size)
            boxes.append(shapely.box(x, y, x + size[0], y + size[1]))
            if has_balcony:
                sketch["railing"].add_rect(x0, floor - 150, x1, floor + 1000)
                sketch.add_hatch(
                    shapely.box(x0, floor, x1, floor + 950), 200, bay.get_choice("bars", {0: 1, 1.5708: 2})
                )
    return shapely.union_all(boxes)


def _draw_cut_opening(sketch: Sketch, x: float, floor: float, thickness: float, *, is_window: bool) -> shapely.Polygon:
    builder, sill = StrokeBuilder(), 900 * is_window
    for inset in (0, thickness * 0.4):
        builder.add_rect(inset, sill, thickness - inset, 2100)
    sketch.add_symbol("window" if is_window else "door", builder.build(), x, floor)
    return shapely.box(x, floor + sill, x + thickness, floor + 2100)


def _draw_room_interior(sketch: Sketch, x0: float, x1: float, floor: float, ceiling: float) -> None:
    rng, style = sketch.rng, sketch.style
    if x1 - x0 < 1300:
        return
    x = rng.uniform(x0, x1 - 1200)
    if style.sample_occurrence("doors", 0.8, 0.2, 0.7):
        draw_opening_face(sketch, "door", x, floor, rng.choose(700, 800, 900), 2100)
    elif style.sample_occurrence("windows", 0.6, 0.2, 0.8):
        draw_opening_face(sketch, "window", x, floor + 950, 1200, 1150)
    if style.sample_occurrence("furniture", 0.3):
        _draw_cabinets(sketch, x0, rng.uniform(x0 + 500, min(x1, x0 + 3000)), floor, rng.choose(450, 750, 900, 2000))
    if drop := style.get_optional("ceilings", 0.3, 100, 600):
        sketch["other"].add_line(x0, ceiling - drop, x1, ceiling - drop)
    if style.get_bool("room names", 0.4):
        sketch.add_text(rng.choice(ROOM_NAMES), x, floor + 1300)


def _draw_cabinets(sketch: Sketch, x0: float, x1: float, y: float, height: float) -> None:
    builder = StrokeBuilder()
    builder.add_rect(x0, y, x1, y + height)
    for low, high in pairwise(subdivide_interval(x0, x1, 550)):
        builder.add_rect(low, y, high, y + height, inset=30)
    sketch.add_symbol("furniture", builder.build())


def _draw_room_wall(sketch: Sketch) -> None:
    rng = sketch.rng
    width, height = rng.sample_log_uniform(2500, 14_000), rng.uniform(2400, 3400)
    for inset in (0, -150)[: rng.randint(1, 2)]:
        sketch["wall"].add_rect(0, 0, width, height, inset=inset)
    for x0, x1 in pairwise(subdivide_interval(0, width, 2500)):
        _draw_room_interior(sketch, x0, x1, 0, height)
        for y, cabinet_height in ((0, 880), (1450, 700))[: rng.randint(0, 2)]:
            _draw_cabinets(sketch, x0, x1, y, cabinet_height)
    sketch.add_dimensions([0, 900, height], -600, is_vertical=True)
    sketch.add_leaders((0, 0, width, height), rng.randint(0, 5))


def _draw_ground(sketch: Sketch, blocks: list[Block]) -> None:
    rng, width = sketch.rng, blocks[-1].x1
    left, right = (rng.choose(0, 1, 1, 1) * rng.sample_log_uniform(300, 2000 + width / 2) for _ in range(2))
    fall = rng.choose(0, 0, 0, 0, rng.uniform(-2500, 2500))
    sketch["other"].add_path((-left, fall), (0, 0), (width, 0), (width + right, 0))
    if depth := sketch.style.get_optional("earth", 0.3, 80, 1200):
        earth = shapely.box(-left, -depth, width + right, 0)
        sketch.add_outline("other", earth)
        sketch.add_hatch(earth, rng.sample_log_uniform(150, 3000), math.pi / 4)
    if plinth := sketch.style.get_optional("plinth", 0.3, 100, 800):
        for step in range(1 + int(plinth / 160)):
            sketch["wall"].add_rect(-300 * step, -plinth, width, -160 * step)
    if rng.sample_bool(0.25):  # a boundary wall
        sketch["wall"].add_rect(width + right - 200, 0, width + right, rng.uniform(900, 2500))
    for _ in range(rng.choose(0, 0, 0, 1, 3)):
        x, radius = rng.uniform(-left, width + right), rng.uniform(500, 2500)
        sketch["other"].add_rect(x - 80, 0, x + 80, radius)
        sketch.add_foliage(x, 2 * radius, radius)


def _annotate_heights(sketch: Sketch, blocks: list[Block]) -> None:
    rng, width, size = sketch.rng, blocks[-1].x1, sketch.text_height
    levels = max((block.levels for block in blocks), key=len)
    if rng.sample_bool(0.55):
        x, start = width + rng.uniform(500, 2500), rng.choose(width, -1000)
        for level in levels:
            sketch["axis"].add_line(start, level, x + 5 * size, level)
            sketch["marker"].add_loop((x, level), (x - size, level + size), (x + size, level + size))
            sketch.add_text(f"{level / 1000:+.2f}", x + size, level + size / 2)
    if rng.sample_bool(0.45):
        sketch.add_dimensions(levels, -rng.uniform(600, 2000), is_vertical=True)
    xs = get_bin_centres(0, width, 2 + int(width / 5000))
    if rng.sample_bool(0.35):
        y = rng.choose(-2500, levels[-1] + 3500)
        for x in xs:
            sketch["axis"].add_line(x, y, x, levels[-1] if y < 0 else -500)
            sketch["axis"].add_circle(x, y + math.copysign(2 * size, y), 2 * size)
    if rng.sample_bool(0.2):
        sketch.add_dimensions(xs, -1500, is_vertical=False)
    sketch.add_leaders((0, 0, width, levels[-1]), rng.choose(0, 0, 2, 7))
