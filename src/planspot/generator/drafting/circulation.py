"""Placement of stairs, lifts, escalators and shafts."""

import math

import numpy as np

from planspot.core import Array, make_transform
from planspot.generator.building.elements import Cell, Storey, Wall, Wing
from planspot.generator.canvas import Canvas
from planspot.generator.drafting.lifts import draw_lift
from planspot.generator.drafting.openings import get_library_symbol, get_symbol_size
from planspot.generator.drafting.stairs import draw_ramp, draw_stair, draw_steps
from planspot.generator.geometry import Interval, make_frame_matrix, subdivide_interval
from planspot.generator.library import SymbolLibrary
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_LARGE_ROOM_USES = ("living", "lobby", "shop", "workshop", "warehouse", "open_office", "restaurant", "library")
_CAPTIONS = {
    "stair": ("UP,DN", "UP,DOWN", "UP", "上,下", "SUBE,BAJA", "SOBE,DESCE", "STAIR,UP", "17R,UP"),
    "lift": ("LIFT", "LIFT", "ELEV.", "ELEVATOR", "电梯", "客梯", "ASCENSOR", "ELEVADOR", "Aufzug", "Лифт"),
    "shaft": ("DUCT", "SHAFT", "VOID", "OTS", "管井", "DUCTO"),
}


def _get_entrance_frame(wing: Wing, cell: Cell, *, lengthwise: bool) -> tuple[Array, float, float]:
    """Return the matrix, width and depth of a frame for `cell` in which its entrance is near y = 0."""
    corner, direction, width, depth = wing.get_clear_rect(cell)
    centre = corner + direction * complex(width, depth) / 2
    entrance = cell.entrances[0] if cell.entrances else corner
    sizes = [(width, depth), (depth, width)] * 2
    candidates = [(direction * 1j**quarter, *size) for quarter, size in enumerate(sizes)]
    candidates = [frame for frame in candidates if not lengthwise or frame[2] > 0.85 * frame[1]]
    direction, width, depth = min(candidates, key=lambda frame: ((entrance - centre) / frame[0]).imag / frame[2])
    return make_frame_matrix(centre - direction * complex(width, depth) / 2, direction), width, depth


def draw_circulation(canvas: Canvas, storey: Storey, plan_style: StyleSampler, library: SymbolLibrary | None) -> None:
    lift_walls = {cell: wall for wall in storey.walls if wall.openings for cell in wall.cells if cell.use == "lift"}
    for wing in storey.wings:
        for cell in wing.cells:
            is_long_corridor = cell.use == "corridor" and max(cell.width, cell.depth) > 4000
            if cell.use in ("stair", "lift", "shaft"):
                _draw_well(canvas, wing, cell, lift_walls.get(cell), plan_style.get_scope(cell.use), library)
            elif is_long_corridor and plan_style.sample_occurrence("levels", 0.12):
                _draw_level_change(canvas, wing, cell, plan_style.get_scope("stair"))
            elif cell.use in _LARGE_ROOM_USES and min(cell.width, cell.depth) > 4500:
                _draw_freestanding(canvas, wing, cell, storey.building, plan_style)
    _draw_exterior_stairs(canvas, storey, plan_style.get_scope("stair"))


def _draw_well(
    canvas: Canvas, wing: Wing, cell: Cell, lift_wall: Wall | None, style: StyleSampler, library: SymbolLibrary | None
) -> None:
    """Fill `cell` with a stair, a lift or a floor opening, according to its use. `lift_wall` has a lift's entrance."""
    use = cell.use
    matrix, width, depth = _get_entrance_frame(wing, cell, lengthwise=use == "stair")
    if style.rng.sample_bool(0.5):
        matrix = matrix @ make_transform(width, scale_x=-1)
    if min(width, depth) <= 600:
        return
    _add_captions(canvas, use, matrix, width, depth, style)
    if use != "shaft" and (symbol := get_library_symbol(use, style, library, 0.1)):
        symbol_width, symbol_depth = get_symbol_size(symbol)
        scale = min(width / symbol_width, depth / symbol_depth, 1.15)
        if scale > 0.8:
            canvas.add_symbol(use, symbol, matrix @ make_transform(0, depth, 0, scale, -scale))
            return
    size = round(width), round(depth)
    if use == "lift":
        entrance, thickness = _get_lift_entrance(lift_wall, matrix, width)
        key = size, entrance, thickness
        symbol = style.get_or_create(key, lambda: draw_lift(width, depth, entrance, thickness, style).build())
    else:
        draw = draw_stair if use == "stair" else draw_floor_opening
        symbol = style.get_or_create(size, lambda: draw(width, depth, style).build())
    canvas.add_symbol("hole" if use == "shaft" else use, symbol, matrix)


def _get_lift_entrance(wall: Wall | None, matrix: Array, width: float) -> tuple[Interval, float]:
    """Return the range of x of the opening in `wall`, in the frame `matrix`, and the thickness of `wall`."""
    if wall is None:
        return (width * 0.3, width * 0.7), 0
    jambs = np.array([wall.get_point(wall.openings[0].start), wall.get_point(wall.openings[0].end)])
    start, end = sorted(np.linalg.solve(matrix, [jambs.real, jambs.imag, np.ones(2)])[0].round().tolist())
    return (start, end), wall.thickness


def _add_captions(canvas: Canvas, use: str, matrix: Array, width: float, depth: float, style: StyleSampler) -> None:
    """In some styles, write the name of a lift or shaft in it, or the directions of a stair at its foot."""
    if style.get_bool("captions", 0.6):
        captions = style.get_choice("caption", dict.fromkeys(_CAPTIONS[use], 1)).split(",")
        for index, caption in enumerate(captions):
            position = (width * (0.7 - 0.5 * index), depth * 0.1) if use == "stair" else (width * 0.4, depth * 0.45)
            x, y, _ = (matrix @ (*position, 1)).tolist()
            canvas.add_text(caption, x, y, style.get_uniform("caption height", 120, 280))


def draw_floor_opening(width: float, depth: float, style: StyleSampler, *, is_edged: bool = False) -> StrokeBuilder:
    """Draw a cross or a shadow mark. The outline is optional unless `is_edged`."""
    builder = StrokeBuilder()
    mark = style.get_choice("mark", {"cross": 6, "shadow": 3, "filled shadow": 1})
    if mark == "cross":
        builder.add_cross(0, 0, width, depth)
    else:
        fraction = style.get_uniform("shadow", 0.1, 0.3)
        builder.add_path(0, complex(width * fraction, depth * (1 - fraction)), complex(width, depth))
    if is_edged or style.get_bool("edged", 0.4):
        builder.add_rect(0, 0, width, depth)
    elif mark == "filled shadow":
        builder.add_path(0, depth * 1j, complex(width, depth))
    return builder


def _draw_escalator(length: float, unit_count: int, style: StyleSampler) -> StrokeBuilder:
    builder = StrokeBuilder()
    width = style.get_uniform("width", 1200, 1600)
    balustrade = style.get_uniform("balustrade", 120, 280)
    plate = style.get_uniform("plate", 900, 1900)
    for index in range(unit_count):
        unit = builder.with_frame(index * width)
        unit.add_rect(0, 0, width, length)
        for y in subdivide_interval(plate, length - plate, style.get_uniform("step", 250, 420)):
            unit.add_line(balustrade, y, width - balustrade, y)
        for x in (balustrade * 0.3, width - balustrade):
            unit.add_rect(x, plate / 2, x + balustrade * 0.7, length - plate / 2)
            if style.get_bool("round ends", 0.5):
                unit.add_arc(complex(x + balustrade * 0.35, plate / 2), balustrade * 0.35, 0, -math.pi)
                unit.add_arc(complex(x + balustrade * 0.35, length - plate / 2), balustrade * 0.35, 0, math.pi)
        tail, tip = (complex(width / 2, length * fraction) for fraction in ((0.7, 0.3) if index else (0.3, 0.7)))
        unit.add_segment(tail, tip)
        unit.add_arrowhead(tip, (tip - tail) / abs(tip - tail), 300, 0.3, closed=style.get_bool("closed arrow", 0.5))
    return builder


def _draw_freestanding(canvas: Canvas, wing: Wing, cell: Cell, building: str, plan_style: StyleSampler) -> None:
    rng = plan_style.rng
    corner, direction, width, depth = wing.get_clear_rect(cell)
    if width > depth:
        corner, direction, width, depth = corner + direction * width, direction * 1j, depth, width
    allows_escalator = building in ("mall", "office", "hospital") and depth > 11_000
    if allows_escalator and rng.sample_bool(0.5 if building == "mall" else 0.1):
        name, size = "escalator", complex(3200, rng.uniform(8500, min(depth - 1000, 14_000)))
        builder = _draw_escalator(size.imag, rng.randint(1, 2), plan_style.get_scope("escalator"))
    elif rng.sample_bool(0.03 if building == "flats" else 0.13):
        name = "stair"
        size = complex(min(width, rng.choice((1000, 1200, 1500, 2200, 2600, 3200, 6000))), rng.uniform(2600, 4200))
        builder = draw_stair(size.real, size.imag, plan_style.get_scope("stair"), is_free=True)
    else:
        return
    position = complex((width - size.real) * rng.choice((0, 1, rng.random())), (depth - size.imag) * rng.random())
    origin = corner + direction * position
    canvas.add_symbol(name, builder.build(), make_frame_matrix(origin, direction))
    cell.obstacles.append((origin, origin + direction * size))


def _draw_exterior_stairs(canvas: Canvas, storey: Storey, style: StyleSampler) -> None:
    """Draw steps and ramps at entrances, and escape stairs along exterior walls."""
    rng = style.rng
    for wall in storey.walls:
        if wall.right or not wall.is_exterior:
            continue
        face = -wall.thickness / 2
        doors = [opening for opening in wall.openings if opening.kind.endswith("door")]
        if doors and style.sample_occurrence("has steps", 0.5, 0.3, 0.9):
            middle, tangent = doors[0].start + doors[0].width / 2, wall.get_tangent(doors[0].start)
            is_grand = storey.building != "house" and rng.sample_bool(0.25)
            width = rng.uniform(5000, 15_000) if is_grand else doors[0].width + rng.sample_log_uniform(200, 3000)
            builder = draw_steps(width, style)
            canvas.add_symbol("stair", builder.build(), make_frame_matrix(wall.get_point(middle, face), -tangent))
        elif doors and style.sample_occurrence("ramps", 0.15):
            builder = draw_ramp(doors[0].width + rng.uniform(100, 800), style)
            origin = wall.get_point(doors[0].start + doors[0].width / 2, face)
            canvas.add_symbol("ramp", builder.build(), make_frame_matrix(origin, -wall.get_tangent(doors[0].start)))
        elif wall.length > 4000 and not wall.is_curved and style.sample_occurrence("escape stairs", 0.15, 0.04, 0.12):
            builder = draw_stair(rng.choice((1000, 1300, 2300, 2700)), min(wall.length, 6000), style, is_free=True)
            matrix = make_frame_matrix(wall.get_point(0, face), -1j * wall.frame.direction)
            canvas.add_symbol("stair", builder.build(), matrix)


def _draw_level_change(canvas: Canvas, wing: Wing, cell: Cell, style: StyleSampler) -> None:
    matrix, width, depth = _get_entrance_frame(wing, cell, lengthwise=True)
    builder, start = StrokeBuilder(), style.rng.uniform(0.1, 0.55) * depth
    for step in range(style.rng.randint(3, 6)):
        builder.add_line(0, start + step * 300, width, start + step * 300)
    canvas.add_symbol("stair", builder.build(), matrix)
