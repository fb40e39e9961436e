"""Column symbols, with their fills and casings."""

import cmath
import math
from itertools import pairwise

from planspot.core import Origin, Strokes
from planspot.generator.building.elements import Column
from planspot.generator.canvas import Canvas
from planspot.generator.geometry import ArcFrame, make_frame_matrix, subdivide_interval, subtract_intervals
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_FILLS = {None: 70, "cross": 6, "diagonal": 4, "hatch": 7, "net": 2, "centre": 3, "bars": 1.5}
_ROUND_SECTIONS = ("round", "pipe")


def draw_columns(canvas: Canvas, columns: list[Column], style: StyleSampler) -> None:
    origin = style.get_choice("origin", {Origin.PLAIN: 85, Origin.HATCH: 9, Origin.FILL: 6})
    for column in columns:
        key = column.section, column.width, column.depth
        matrix = make_frame_matrix(column.centre, column.direction)
        if column.walls and column.section in ("square", "oblong") and style.get_bool("joined to walls", 0.13):
            canvas.add_symbol("concrete_column", _draw_joined_column(column, style))
        else:
            symbol = style.get_or_create(key, _draw_column, column, style)
            canvas.add_symbol("steel_column" if column.is_steel else "concrete_column", symbol, matrix, origin)
        if column.is_steel and style.sample_occurrence("casings", 0.3):
            canvas.add_symbol("wall", style.get_or_create(("casing", key), _draw_casing, column, style), matrix)
        elif column.section in ("square", "oblong") and style.get_bool("plastered", 0.08):
            finish = style.get_log_uniform("plaster", 15, 130)
            canvas.add_symbol("wall", style.get_or_create(("plaster", key), _draw_surround, column, [finish]), matrix)


def _draw_joined_column(column: Column, style: StyleSampler) -> Strokes:
    """Draw an outline in plan coordinates that is split, and in some styles open, where walls intersect it."""
    builder, x, y = StrokeBuilder(), column.width / 2, column.depth / 2
    corners = [column.centre + column.direction * complex(*p) for p in ((-x, -y), (x, -y), (x, y), (-x, y), (-x, -y))]
    is_open = style.get_bool("open to walls", 0.5) and len(column.walls) < 4
    for start, end in pairwise(corners):
        side, length = ArcFrame.from_endpoints(start, end)
        gaps = []
        for wall in column.walls:
            start_local, end_local = side.to_local(wall.start), side.to_local(wall.end)
            if start_local.imag * end_local.imag < 0 and abs(start_local.real - end_local.real) < 1:
                centre = start_local.real
                gaps.append((max(0, centre - wall.thickness / 2), min(length, centre + wall.thickness / 2)))
        gaps = [gap for gap in gaps if gap[0] < gap[1]]
        for span in subtract_intervals(0, length, gaps) + ([] if is_open else gaps):
            builder.add_parallel(side, *span)
    return builder.build()


def _draw_casing(column: Column, style: StyleSampler) -> Strokes:
    gap, board = style.get_log_uniform("casing gap", 20, 120), style.get_optional("board", 0.6, 12, 100)
    return _draw_surround(column, [gap, gap + board] if board else [gap], style.get_bool("round casings", 0.15))


def _draw_surround(column: Column, margins: list[float], is_round: bool = False) -> Strokes:
    builder = StrokeBuilder()
    for margin in margins:
        x, y = column.width / 2 + margin, column.depth / 2 + margin
        if is_round:
            builder.add_arc(0, math.hypot(x, y))
        else:
            builder.add_rect(-x, -y, x, y)
    return builder.build()


def _draw_column(column: Column, style: StyleSampler) -> Strokes:
    builder, x, y = StrokeBuilder(), column.width / 2, column.depth / 2
    _draw_outline(builder, column, 0, style)
    if column.section in ("hollow", "pipe"):
        _draw_outline(builder, column, -style.get_log_uniform("steel", 5, 20), style)
    if column.is_steel:
        if plate := style.get_optional("base plate", 0.2, 40, 130):
            builder.add_rect(-x - plate, -y - plate, x + plate, y + plate)
            for bolt in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j) if style.get_bool("bolts", 0.5) else ():
                builder.add_arc(complex(bolt.real * (x + plate / 2), bolt.imag * (y + plate / 2)), 12)
        return builder.build()
    if finish := style.get_optional("finish", 0.14, 10, 110):
        _draw_outline(builder, column, finish, style)
    fill = style.get_choice("fill", _FILLS)
    if column.section in _ROUND_SECTIONS:
        if style.get_bool("plinth", 0.12):
            builder.add_rect(-x - finish - 30, -x - finish - 30, x + finish + 30, x + finish + 30)
        if fill in ("hatch", "net"):
            for offset in subdivide_interval(-x, x, style.get_log_uniform("spacing", 40, 130))[1:-1]:
                half_chord = math.sqrt(x * x - offset * offset)
                builder.with_frame(0, cmath.rect(1, math.pi / 4)).add_line(-half_chord, offset, half_chord, offset)
        elif fill:
            rotated = builder.with_frame(0, cmath.rect(1, math.pi / 4 * (fill != "cross")))
            rotated.add_cross(*(x * 0.707 * sign for sign in (-1, -1, 1, 1)))
    elif column.section in ("square", "oblong") and fill:
        _draw_fill(builder, fill, x, y, style)
    return builder.build()


def _draw_fill(builder: StrokeBuilder, fill: str, x: float, y: float, style: StyleSampler) -> None:
    if fill == "cross":
        builder.add_cross(-x, -y, x, y)
    elif fill == "diagonal":
        builder.add_line(-x, -y, x, y)
    elif fill == "centre":
        size_ratio = style.get_uniform("centre mark", 0.3, 1.5)
        builder.add_line(-x * size_ratio, 0, x * size_ratio, 0)
        builder.add_line(0, -y * size_ratio, 0, y * size_ratio)
    elif fill == "bars":
        builder.add_rect(30 - x, 30 - y, x - 30, y - 30)
        for level in subdivide_interval(45 - y, y - 45, 200):
            builder.add_arc(complex(45 - x, level), 9)
            builder.add_arc(complex(x - 45, level), 9)
    else:
        for slope in (1, -1) if fill == "net" else (1,):
            builder.add_hatch(-x, -y, x, y, max(x / 4, style.get_log_uniform("spacing", 40, 160)), slope)


def _draw_outline(builder: StrokeBuilder, column: Column, margin: float, style: StyleSampler) -> None:
    x, y = column.width / 2 + margin, column.depth / 2 + margin
    limb = column.depth - column.width / 2 + margin
    if column.section in _ROUND_SECTIONS:
        parts = style.get_choice("arcs in a circle", {1: 7, 2: 2, 4: 0.5})
        for part in range(parts):
            builder.add_arc(0, x, part * math.tau / parts, math.tau / parts)
        return
    if column.section == "i_section":
        _draw_i_section(builder, x, y, style)
        return
    corners = {
        "octagon": [cmath.rect(x, math.tau * (index + 0.5) / 8) for index in range(8)],
        "ell": [complex(*p) for p in ((-x, -x), (limb, -x), (limb, x), (x, x), (x, limb), (-x, limb))],
        "tee": [complex(*p) for p in ((-y, -x), (y, -x), (y, x), (x, x), (x, limb), (-x, limb), (-x, x), (-y, x))],
        "cross": [complex(*p) * 1j**quarter for quarter in range(4) for p in ((y, -x), (y, x), (x, x))],
    }.get(column.section)
    if corners:
        builder.add_loop(*corners)
    elif chamfer := min(x / 2, style.get_optional("chamfer", 0.3 if column.section == "hollow" else 0.04, 12, 40)):
        for quarter, (a, b) in enumerate(((x, y), (y, x), (x, y), (y, x))):
            side = builder.with_frame(0, 1j**quarter)
            side.add_line(a, chamfer - b, a, b - chamfer)
            if column.section == "hollow":
                side.add_arc(complex(a - chamfer, b - chamfer), chamfer, 0, math.pi / 2)
            else:
                side.add_line(a, b - chamfer, a - chamfer, b)
    else:
        builder.add_rect(-x, -y, x, y)


def _draw_i_section(builder: StrokeBuilder, x: float, y: float, style: StyleSampler) -> None:
    if style.get_bool("single-line steel", 0.12):
        builder.add_line(0, -y, 0, y)
        builder.add_line(-x, y, x, y)
        builder.add_line(-x, -y, x, -y)
        return
    flange = min(x / 3, style.get_log_uniform("flange", 8, 35))
    web, root = flange * 0.35, flange * style.get_bool("roots", 0.35)
    for half in (builder, builder.with_frame(0, -1)):
        half.add_line(-x, y, x, y)
        half.add_line(web, flange + root - y, web, y - flange - root)
        for quarter in (half, half.with_frame(0, -1, mirrored=True)):
            quarter.add_path(complex(x, y), complex(x, y - flange), complex(web + root, y - flange))
            quarter.add_arc(complex(web + root, y - flange - root), root, math.pi / 2, math.pi / 2)
