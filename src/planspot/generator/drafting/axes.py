"""Grid axes with their bubbles and leaders."""

import cmath
import math
from itertools import starmap

from planspot.generator.building.elements import Wall, Wing
from planspot.generator.canvas import Canvas
from planspot.generator.drafting.joints import LineMerger
from planspot.generator.geometry import ArcFrame
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder


def draw_axes(
    canvas: Canvas, walls: list[Wall], margins: dict[Wing, list[float]], paper_scale: float, style: StyleSampler
) -> None:
    """Draw the axes of each wing. `margins` holds the space that dimensions occupy at its sides x0, y0, x1 and y1."""
    builder = StrokeBuilder()
    radius = paper_scale * style.get_log_uniform("bubble", 1.5, 7.5)
    wall = max((wall.thickness for wall in walls if wall.role == "outer"), default=200)
    shift = style.get_choice("drift", {0: 7, wall / 2: 1.5, style.get_uniform("any drift", -200, 200): 1.5})
    for wing, margin in margins.items():
        for is_vertical in (True, False):
            for index, stop in enumerate(stops := _get_axis_positions(wing, is_vertical, style)):
                position = stop + (shift if index else -shift)
                frame, span, overhangs = _get_axis_geometry(wing, position, is_vertical, margin, style)
                name = str(index + 1) if is_vertical else chr(ord("A") + index % 26)
                is_crowded = index > 0 and stop - stops[index - 1] < 2 * radius
                is_inner = 0 < index < len(stops) - 1
                for centre in _draw_axis(builder, frame, span, overhangs, radius, style, is_inner, is_crowded):
                    _draw_bubble(builder, centre, radius, style)
                    canvas.add_text(name, centre.real - radius * 0.4, centre.imag - radius / 2, radius, 0, "axis")
    if overrun := style.get_optional("centre lines", 0.25, 1, 900):
        lines = LineMerger(builder, merge=True)
        for partition in walls:
            if partition.role == "partition":
                lines.add_parallel(partition, -overrun, partition.length + overrun, 0)
        lines.flush()
    canvas.add_symbol("axis", builder.build())


def _get_axis_positions(wing: Wing, is_vertical: bool, style: StyleSampler) -> list[int]:
    """Return the structural grid lines and, in some styles, the lines of other walls."""
    edges = {edge for cell in wing.cells for edge in cell.get_interval(is_vertical)}
    minor = {edge for edge in sorted(edges) if style.sample_occurrence("minor axes", 0.35, 0.15, 0.8)}
    return sorted({*(wing.xs if is_vertical else wing.ys), *minor})


def _get_axis_geometry(
    wing: Wing, stop: float, is_vertical: bool, margins: list[float], style: StyleSampler
) -> tuple[ArcFrame, list[float], list[float]]:
    """Return the frame of an axis, its start and end distances, and the length of each end outside the building."""
    axis_index, clearance = int(is_vertical), style.get_log_uniform("clear", 100, 6000)
    overhangs = [margins[axis_index] + clearance, margins[axis_index + 2] + clearance]
    for end in (0, 1):
        if not is_vertical and wing.joined[end]:
            overhangs[end] = 0
        elif end not in _get_bubble_ends(style) and style.get_bool("short tails", 0.6):
            overhangs[end] = style.get_log_uniform("tail", 400, 1800)
    span = [wing.extent[axis_index] - overhangs[0], wing.extent[axis_index + 2] + overhangs[1]]
    if is_vertical:
        return ArcFrame(wing.frame.get_point(stop), wing.frame.get_tangent(stop) * 1j), span, overhangs
    scale = 1 - wing.frame.curvature * stop
    frame = ArcFrame(wing.frame.get_point(0, stop), wing.frame.direction, wing.frame.curvature / scale)
    return frame, [end * scale for end in span], overhangs


def _get_bubble_ends(style: StyleSampler) -> tuple[int, ...]:
    return style.get_choice("bubbles", {(0, 1): 5, (0,): 2, (1,): 2, (): 2})


def _draw_axis(
    builder: StrokeBuilder,
    frame: ArcFrame,
    span: list[float],
    overhangs: list[float],
    radius: float,
    style: StyleSampler,
    is_inner: bool,
    is_crowded: bool,
) -> list[complex]:
    """Draw one axis, and return the centres of its bubbles."""
    variant = style.get_choice("variant", {"whole": 6, "with leaders": 3, "stubs": 1.4})
    ends = [end for end in _get_bubble_ends(style) if overhangs[end]]
    if is_inner and style.sample_occurrence("partial", 0.3, 0.1, 0.5):
        trimmed_end = style.rng.randint(0, 1)
        span[trimmed_end] = span[0] + (span[1] - span[0]) * style.rng.uniform(0.35, 0.65)
        ends = [end for end in ends if end != trimmed_end]
    centres = []
    for end in ends:
        tip, outward = span[end], 2 * end - 1
        jog = -1.5 * radius * (is_crowded and style.get_bool("jogs", 0.6))
        if jog:
            span[end] -= outward * 1.5 * radius
            builder.add_path(*starmap(frame.get_point, [(span[end], 0), (tip - outward * radius / 2, jog), (tip, jog)]))
        elif variant != "whole":
            leader = outward * overhangs[end] * style.get_uniform("leader", 0.2, 0.95)
            builder.add_parallel(frame, tip - leader, tip)
            span[end] -= leader * style.get_choice("leader gap", {1: 2, 1.15: 1, 0.6: 1})
        centres.append(frame.get_point(tip + outward * radius, jog))
    if variant != "stubs" or not ends:
        builder.add_parallel(frame, span[0], span[1])
    return centres


def _draw_bubble(builder: StrokeBuilder, centre: complex, radius: float, style: StyleSampler) -> None:
    shape = style.get_choice("shape", {"circle": 86, "halves": 5, "double": 5, "hexagon": 3, "ticked": 4, "divided": 4})
    if shape == "hexagon":
        builder.add_loop(*(centre + cmath.rect(radius, math.tau * corner / 6) for corner in range(6)))
    elif shape == "halves":
        builder.add_arc(centre, radius, 0, math.pi)
        builder.add_arc(centre, radius, math.pi, math.pi)
    else:
        builder.add_arc(centre, radius)
        if shape == "double":
            builder.add_arc(centre, radius * 0.85)
        elif shape == "ticked":
            builder.add_rays(centre.real, centre.imag, radius * style.get_uniform("tick", 0.6, 1), radius * 1.35, 4)
        elif shape == "divided" and style.rng.sample_bool(0.4):
            builder.add_segment(centre - cmath.rect(radius, math.pi / 4), centre + cmath.rect(radius, math.pi / 4))
