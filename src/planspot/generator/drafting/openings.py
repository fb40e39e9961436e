"""Placement of door and window symbols in walls."""

from numpy.random import default_rng

from planspot.core import Strokes, make_transform
from planspot.generator.building.elements import Opening, Wall, Wing
from planspot.generator.canvas import Canvas
from planspot.generator.drafting.doors import draw_door
from planspot.generator.drafting.walls import get_drawn_thickness
from planspot.generator.drafting.windows import draw_rooflight, draw_window
from planspot.generator.geometry import make_frame_matrix
from planspot.generator.library import SymbolLibrary
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

# Symbol depths in a wall that is drawn as a single line.
_WINDOW_DEPTH = 100
_DOOR_DEPTH = 30
_LIBRARY_KINDS = {"single_door", "double_door", "sliding_door", "plain_window"}


def get_library_symbol(
    kind: str, style: StyleSampler, library: SymbolLibrary | None, probability: float
) -> Strokes | None:
    """Return the library symbol that `style` uses for `kind`, or None. It uses one with `probability`."""
    if library is None or not style.get_bool(f"uses library {kind}", probability):
        return None
    key = "library", kind
    return style.get_or_create(key, lambda: library.sample_symbol(kind, default_rng(style.rng.getrandbits(32))))


def get_symbol_size(symbol: Strokes) -> tuple[float, float]:
    width, depth = symbol.bounds[:, 2:].max(0).tolist()
    return width, depth


def draw_openings(canvas: Canvas, walls: list[Wall], plan_style: StyleSampler, library: SymbolLibrary | None) -> None:
    for wall in walls:
        thickness = get_drawn_thickness(wall, plan_style.get_scope("walls"))
        for opening in wall.openings:
            is_window = opening.is_window
            if opening.kind == "gap" or plan_style.get_bool(f"omits {is_window}", 0.04 if is_window else 0.02):
                _draw_lintel(canvas, wall, opening, plan_style)
                continue
            style = plan_style.get_scope("window" if is_window else "door", opening.model)
            if is_window and wall.is_curved and style.get_bool("follows curves", 0.8):
                straight = draw_window(opening.kind, opening.width, wall.thickness, style)
                canvas.add_symbol(opening.kind, straight.map_to_frame(wall.frame, opening.start).build())
                continue
            depth = thickness or (_WINDOW_DEPTH if is_window else _DOOR_DEPTH)
            key = opening.kind, opening.width, depth
            symbol = style.get_or_create(key, _create_symbol, opening, depth, style, library)
            start, end = wall.get_point(opening.start), wall.get_point(opening.end)
            direction = (end - start) / abs(end - start)
            origin, x_axis = (end, -direction) if opening.hinged_at_end else (start, direction)
            canvas.add_symbol(opening.kind, symbol, make_frame_matrix(origin, x_axis, direction * 1j * opening.side))
            if not is_window and plan_style.sample_occurrence("floor edges", 0.15, 0.2):
                edge = StrokeBuilder()
                edge.add_parallel(wall.frame, opening.start, opening.end, -opening.side * depth / 2)
                canvas.add_symbol("threshold", edge.build())


def draw_rooflights(canvas: Canvas, wing: Wing, style: StyleSampler) -> None:
    width = style.get_uniform("width", 550, 1300)
    symbol = draw_rooflight(width, width * style.get_choice("aspect", {1: 2, 1.4: 1, 1.9: 1}), style).build()
    for cell in wing.cells:
        if min(cell.width, cell.depth) > 2600 and style.sample_occurrence("any", 0.04, 0.15, 0.5):
            x, y = cell.x0 + cell.width * style.rng.uniform(0.15, 0.45), cell.y0 + cell.depth * 0.2
            matrix = make_frame_matrix(wing.get_point(x, y), wing.frame.get_tangent(x))
            canvas.add_symbol("plain_window", symbol, matrix)


def _create_symbol(opening: Opening, thickness: float, style: StyleSampler, library: SymbolLibrary | None) -> Strokes:
    is_window = opening.is_window
    kind = "window" if is_window else opening.kind
    if opening.kind in _LIBRARY_KINDS and (symbol := get_library_symbol(kind, style, library, 0.12)):
        width, depth = get_symbol_size(symbol)
        scale = opening.width / width
        if is_window and depth < 450:
            scale_y = min(1.3, thickness * 1.1 / max(depth, 1))
            return symbol.apply_transform(make_transform(0, -depth * scale_y / 2, 0, scale, scale_y))
        if not is_window and 0.7 < scale < 1.4:
            y = -depth * scale / 2 if kind == "sliding_door" else -min(thickness / 2, 60)
            return symbol.apply_transform(make_transform(0, y, 0, scale, scale))
    if style.get_bool("one depth for all walls", 0.08):
        thickness = style.get_uniform("depth", 100, 250)
    clearance = style.get_optional("loose fit", 0.1, 10, 50) * style.get_choice("fit", {1: 2, -1: 1})
    builder = (draw_window if is_window else draw_door)(opening.kind, opening.width - 2 * clearance, thickness, style)
    return builder.build().apply_transform(make_transform(clearance))


def _draw_lintel(canvas: Canvas, wall: Wall, opening: Opening, plan_style: StyleSampler) -> None:
    if plan_style.get_bool("lintels", 0.2):
        builder = StrokeBuilder()
        for side in (-1, 1):
            builder.add_parallel(wall.frame, opening.start, opening.end, side * wall.thickness / 2)
        canvas.add_symbol("other", builder.build())
