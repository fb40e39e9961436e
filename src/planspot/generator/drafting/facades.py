"""Facade elements: curtain walls, glass partitions, railings, eaves, sunshades and boundary walls."""

from itertools import pairwise

from planspot.core import Box, Strokes
from planspot.generator.building.elements import Wall
from planspot.generator.canvas import Canvas
from planspot.generator.drafting.joints import LEFT, RIGHT, LineMerger, WallJoints
from planspot.generator.drafting.windows import draw_glass, get_glass_line_count
from planspot.generator.geometry import make_frame_matrix, subdivide_interval, subtract_intervals
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_GLASS_ALIGNMENTS = {0: 3, 0.7: 3, 1.15: 1}  # Offset towards the exterior, in half depths of the wall.


def draw_curtain_walls(canvas: Canvas, walls: list[Wall], plan_style: StyleSampler) -> None:
    for is_exterior in (True, False):
        style = plan_style.get_scope("curtain wall", is_exterior)
        glazed = [wall for wall in walls if wall.role == "curtain" and wall.is_exterior == is_exterior]
        if style.get_bool("banded", 0.5):
            canvas.add_symbol("curtain_wall", _draw_bands(glazed, style).build())
            continue
        for wall in glazed:
            if not wall.is_curved and style.get_bool("separate parts", 0.35):
                _draw_separate_parts(canvas, wall, style)
                continue
            builder = StrokeBuilder()
            for start, end in subtract_intervals(0, wall.length, _get_gaps(wall)):
                _draw_panels(builder, start, end, wall.thickness / 2, style)
            if wall.is_curved:
                canvas.add_symbol("curtain_wall", builder.map_to_frame(wall.frame, 0).build())
            else:
                canvas.add_symbol("curtain_wall", builder.build(), make_frame_matrix(wall.start, wall.frame.direction))


def _get_gaps(wall: Wall) -> list[tuple[float, float]]:
    gaps = [(opening.start, opening.end) for opening in wall.openings]
    return gaps + [(start, end) for start, low, end, high in wall.column_boxes if low < 0 < high]


def _draw_bands(walls: list[Wall], style: StyleSampler) -> StrokeBuilder:
    """Draw parallel lines that are mitred at corners, with ticks or rectangles as mullions."""
    builder, joints = StrokeBuilder(), WallJoints(walls)
    lines = LineMerger(builder, merge=style.get_bool("merges", 0.6))
    for wall in walls:
        half_depth = wall.thickness / 2
        spacing = wall.thickness / style.get_choice("bands", {1: 1.5, 2: 3, 3: 3})
        for offset in subdivide_interval(-half_depth, half_depth, spacing):
            span = joints.get_parallel_span(wall, LEFT if offset > 0 else RIGHT, abs(offset))
            for start, end in subtract_intervals(*span, _get_gaps(wall)):
                lines.add_parallel(wall, start, end, offset)
        module = style.get_optional("mullions", 0.7, 700, 3000)
        for start, end in subtract_intervals(0, wall.length, _get_gaps(wall)) if module else ():
            for distance in subdivide_interval(start, end, module)[1:]:
                post = builder.with_frame(wall.get_point(distance), wall.get_tangent(distance))
                if half_width := style.get_optional("boxed", 0.7, 20, 75):
                    back = half_depth * style.get_choice("post back", {1: 3, 0: 1, style.get_uniform("fin", 1.2, 3): 2})
                    post.add_rect(-half_width, -half_depth, half_width, back)
                else:
                    post.add_line(0, -half_depth, 0, half_depth)
    lines.flush()
    return builder


def _draw_separate_parts(canvas: Canvas, wall: Wall, style: StyleSampler) -> None:
    """Draw each mullion and each panel as a repeated symbol, so that they become blocks as in BIM exports."""
    mullion_width, half_depth = style.get_log_uniform("mullion", 35, 110), wall.thickness / 2
    glass_y = -half_depth * style.get_choice("glass alignment", _GLASS_ALIGNMENTS)
    glass_half_depth = style.get_uniform("glass half depth", 4, 14)

    def add_part(name: str, distance: float, width: float, low: float, high: float) -> None:
        box = 0, low, round(width), high
        symbol = style.get_or_create(box, _draw_box, box)
        canvas.add_symbol(name, symbol, make_frame_matrix(wall.get_point(distance), wall.frame.direction))

    for start, end in subtract_intervals(0, wall.length, _get_gaps(wall)):
        if end - start < 3 * mullion_width:
            continue
        stops = subdivide_interval(start, end - mullion_width, style.get_log_uniform("module", 700, 3000))
        for distance in stops:
            add_part("mullion", distance, mullion_width, -half_depth, half_depth)
        for left, right in pairwise(stops):
            span = left + mullion_width, right - left - mullion_width
            add_part("glazed_panel", *span, glass_y - glass_half_depth, glass_y + glass_half_depth)
            if style.get_bool("transoms", 0.6):
                add_part("mullion", *span, -half_depth, half_depth)


def _draw_box(box: Box) -> Strokes:
    builder = StrokeBuilder()
    builder.add_rect(*box)
    return builder.build()


def _draw_panels(builder: StrokeBuilder, start: float, end: float, half_depth: float, style: StyleSampler) -> None:
    """Draw mullions with glass panels between them."""
    mullion = style.get_log_uniform("mullion", 35, 110)
    post = style.get_choice("post", {"box": 6, "round": 0.3, "hollow": 1})
    if end - start < 3 * mullion:
        builder.add_rect(start, -half_depth, end, half_depth)
        return
    stops = subdivide_interval(start + mullion / 2, end - mullion / 2, style.get_log_uniform("module", 700, 3000))
    for x in stops:
        if post == "round":
            builder.add_arc(x, half_depth)
            continue
        builder.add_rect(x - mullion / 2, -half_depth, x + mullion / 2, half_depth)
        if post == "hollow":
            builder.add_rect(x - mullion / 2 + 6, 6 - half_depth, x + mullion / 2 - 6, half_depth - 6)
    glazing = builder.with_frame(-1j * half_depth * style.get_choice("glass alignment", _GLASS_ALIGNMENTS))
    panes = [(left + mullion / 2, right - mullion / 2) for left, right in pairwise(stops)]
    for left, right in [(start, end)] if style.get_bool("unbroken", 0.3) else panes:
        draw_glass(glazing, left, right, half_depth, style)
        if not get_glass_line_count(style) or style.get_bool("transoms", 0.6):
            builder.add_line(left, -half_depth, right, -half_depth)
            builder.add_line(left, half_depth, right, half_depth)


def draw_railings(canvas: Canvas, walls: list[Wall], style: StyleSampler) -> None:
    railings = [wall for wall in walls if wall.role == "railing"]
    joints, builder = WallJoints(railings), StrokeBuilder()
    for wall in railings:
        for side in (LEFT, RIGHT):
            span = joints.get_parallel_span(wall, side, wall.thickness / 2)
            builder.add_parallel(wall.frame, *span, side * wall.thickness / 2)
        if style.get_bool("centre line", 0.25):
            builder.add_parallel(wall.frame, 0, wall.length)
        if spacing := style.get_optional("posts", 0.35, 300, 1500):
            for distance in subdivide_interval(0, wall.length, spacing)[1:]:
                builder.add_arc(wall.get_point(distance), wall.thickness * style.get_uniform("post size", 0.3, 0.8))
    canvas.add_symbol("railing", builder.build())


def draw_surroundings(canvas: Canvas, walls: list[Wall], style: StyleSampler) -> None:
    """Draw eaves, plinths, aprons and sunshades, which follow the exterior walls but are not labelled as wall."""
    outline = [wall for wall in walls if wall.left and not wall.right and wall.role != "bearing"]
    joints, builder = WallJoints(outline), StrokeBuilder()
    lines = LineMerger(builder, merge=True)
    for index in range(style.get_choice("outlines", {0: 70, 1: 22, 2: 8})):
        overhang = style.get_log_uniform(f"overhang {index}", 400, 1400)
        for wall in outline:
            start, end = joints.get_parallel_span(wall, RIGHT, overhang)
            if end > start:
                lines.add_parallel(wall, start, end, -overhang)
    lines.flush()
    if shade := style.get_optional("sunshades", 0.08, 350, 700):
        for wall in outline:
            for opening in wall.openings:
                face, start, end = -wall.thickness / 2, opening.start - 150, opening.end + 150
                corners = (start, face), (start, face - shade), (end, face - shade), (end, face)
                builder.add_path(*(wall.get_point(*corner) for corner in corners))
    canvas.add_symbol("other", builder.build())


def draw_boundary(canvas: Canvas, footprint: Box, style: StyleSampler) -> None:
    """Draw a boundary wall around `footprint`, with a gap for the gate."""
    rng, builder, thickness = style.rng, StrokeBuilder(), style.get_uniform("thickness", 100, 250)
    margins = (sign * rng.sample_log_uniform(900, 6000) for sign in (-1, -1, 1, 1))
    x0, y0, x1, y1 = (edge + margin for edge, margin in zip(footprint, margins, strict=True))
    left = rng.uniform(x0 + 500, x1 - 4000)
    right = left + rng.uniform(1200, 3500)
    for offset in (0, thickness):
        west, south, east, north = x0 - offset, y0 - offset, x1 + offset, y1 + offset
        builder.add_path((left, south), (west, south), (west, north), (east, north), (east, south), (right, south))
    for x in (left, right):
        builder.add_line(x, y0, x, y0 - thickness)
    canvas.add_symbol("wall", builder.build())
