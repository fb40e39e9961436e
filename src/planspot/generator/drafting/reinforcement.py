"""Reinforcement in plan: slab bars, meshes and the additional stirrups of beams."""

import cmath
import math

import numpy as np
import shapely

from planspot.core import Array
from planspot.generator.building.elements import Beam
from planspot.generator.canvas import Canvas
from planspot.generator.drafting.outlines import Panel, make_lines
from planspot.generator.geometry import subdivide_interval
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_HOOKS = {"round": 3, "leg": 3, "slant": 2, "none": 1.5, "return": 1}
_BAR_LABELS = ("Φ{}@{}", "{}mm @ {} c/c", "N1 ø{} c/{}", "T{}-{} B1", "Y{}@{}")
_MAX_MESH_BARS = 40  # Per panel and direction.


def draw_slab_bars(canvas: Canvas, panels: list[Panel], beam_width: float, size: float, style: StyleSampler) -> None:
    """Draw the bars of `panels` with their distribution lines and labels. `size` is the text height."""
    rng, bars, notation = style.rng, StrokeBuilder(), StrokeBuilder()
    scheme = style.get_choice("scheme", {"typical": 5, "cranked": 3, "mesh": 1.5})
    fraction = style.get_uniform("fraction", 0.5, 1.5)
    for panel in panels:
        if min(panel.width, panel.depth) < (2300 if scheme == "cranked" else 1200) or not rng.sample_bool(fraction):
            continue
        for oriented in (panel, panel.rotate()):
            y = oriented.depth * rng.uniform(0.25, 0.75)
            origin = oriented.get_point(0, y)
            local = bars.with_frame(origin, oriented.direction)
            if scheme == "mesh":
                draw_mesh_bars(bars.with_frame(oriented.corner, oriented.direction), oriented, beam_width / 2, style)
            elif scheme == "cranked":
                _draw_cranked_bars(local, oriented.width, beam_width, style)
            else:
                _draw_typical_bars(local, oriented, y, beam_width, style)
            x = oriented.width * rng.uniform(0.2, 0.8)
            _draw_distribution(notation.with_frame(origin, oriented.direction), x, -y, oriented.depth - y, size, style)
            if style.get_bool("dots", 0.3):
                local.add_arc(x, style.get_log_uniform("dot", 15, 70))
            position = oriented.get_point(oriented.width * 0.3, y + size / 3)
            notation_format = style.get_choice("label", dict.fromkeys(_BAR_LABELS, 1))
            label = notation_format.format(rng.choose(8, 10, 12), rng.choose(100, 150, 200))
            canvas.add_text(label, position.real, position.imag, size, cmath.phase(oriented.direction))
    canvas.add_symbol("rebar", bars.build())
    canvas.add_symbol("dimension", notation.build())


def draw_mesh_bars(builder: StrokeBuilder, panel: Panel, overrun: float, style: StyleSampler) -> None:
    """Draw equally spaced bars along the width of `panel`, extended by `overrun` at both ends."""
    spacing = max(style.get_log_uniform("mesh spacing", 130, 500), panel.depth / _MAX_MESH_BARS)
    hook = style.get_choice("mesh hook", {"none": 5, "round": 1, "leg": 1, "slant": 1})
    for y in subdivide_interval(75, panel.depth - 75, spacing):
        _draw_bar(builder, [complex(-overrun, y), complex(panel.width + overrun, y)], hook, 60)


def _draw_bar(builder: StrokeBuilder, points: list[complex], hook: str, size: float) -> None:
    """Draw a bar through `points`, which run along +x. Its hooks point towards +y, or -y if `size` is negative."""
    builder.add_path(*points)
    for end, outward in ((points[0], -1), (points[-1], 1)):
        local = builder.with_frame(end, outward, mirrored=(outward < 0) != (size < 0))
        length = abs(size)
        if hook == "round":
            local.add_arc(length * 0.35j, length * 0.35, -math.pi / 2, math.pi)
            local.add_line(0, length * 0.7, -length, length * 0.7)
        elif hook == "leg":
            local.add_line(0, 0, 0, length)
        elif hook == "slant":
            local.add_line(0, 0, -length * 0.8, length * 0.8)
        elif hook == "return":
            local.add_path(0, length * 0.6j, complex(-length, length * 0.6))


def _draw_typical_bars(builder: StrokeBuilder, panel: Panel, y: float, beam_width: float, style: StyleSampler) -> None:
    """Draw one bottom bar across `panel`, and top bars over its supports."""
    rng, size = style.rng, style.get_log_uniform("hook size", 70, 240)
    anchorage = beam_width * style.get_uniform("anchorage", 0.3, 0.9)
    if style.get_bool("bottom bars", 0.85):
        _draw_bar(builder, [-anchorage, panel.width + anchorage], style.get_choice("hook", _HOOKS), size)
    if not style.get_bool("top bars", 0.75):
        return
    extent = min(panel.width, panel.depth) * style.get_uniform("top extent", 0.2, 0.35)
    hook = style.get_choice("top hook", {"leg": 7, "slant": 1, "none": 1})
    for start, end in ((-beam_width - extent, extent), (panel.width - extent, panel.width + beam_width * 0.85)):
        if start < 0 or rng.sample_bool(0.4):
            level = (panel.depth * rng.uniform(0.2, 0.8) - y) * 1j
            _draw_bar(builder, [start + level, end + level], hook, -size)
    if style.sample_occurrence("continuous top bars", 0.3):
        _draw_bar(builder, [-anchorage + 2.5j * size, panel.width + anchorage + 2.5j * size], hook, -size)


def _draw_cranked_bars(builder: StrokeBuilder, span: float, beam_width: float, style: StyleSampler) -> None:
    """Draw a straight bar beside a bar that is bent up near both supports, and additional top bars."""
    rise = style.get_log_uniform("rise", 50, 220)
    gap = style.get_log_uniform("bar gap", 50, 350)
    hook = style.get_choice("hook", _HOOKS | {"none": 5})
    overrun = beam_width * style.get_log_uniform("overrun", 0.5, 4)
    for index in range(style.get_choice("pairs", {1: 8, 2: 2, 3: 0.5})):
        local = builder.with_frame(index * 1j * (2 * gap + 2 * rise))
        bend = span * style.get_uniform("bend", 0.13, 0.27)
        left = [complex(-overrun, rise), complex(bend, rise), complex(bend + rise)]
        _draw_bar(local, [*left, *(span - point.conjugate() for point in reversed(left))], hook, -rise * 0.7)
        if style.get_bool("straight bars", 0.85):
            _draw_bar(local, [complex(-overrun, -gap), complex(span + overrun, -gap)], hook, rise * 0.7)
        for start, end in ((-overrun, span * 0.3), (span * 0.7, span + overrun)) * style.get_bool("extra top", 0.7):
            _draw_bar(local, [complex(start, rise + gap), complex(end, rise + gap)], hook, -rise * 0.7)


def _draw_distribution(
    builder: StrokeBuilder, x: float, low: float, high: float, size: float, style: StyleSampler
) -> None:
    """Draw the line that shows the range over which a bar repeats."""
    terminator = style.get_choice("distribution", {None: 5, "arrow": 3, "tick": 2})
    if not terminator:
        return
    builder.add_line(x, low, x, high)
    for y, outward in ((low, -1j), (high, 1j)):
        if terminator == "arrow":
            builder.add_arrowhead(complex(x, y), outward, size * 0.7, 0.2, closed=style.get_bool("closed arrow", 0.5))
        else:
            builder.add_line(x - size / 3, y - size / 3, x + size / 3, y + size / 3)


def draw_stirrups(canvas: Canvas, beams: list[Beam], columns: Array, style: StyleSampler) -> None:
    """Draw additional stirrups and hanger bars where a beam ends on another, away from the polygons `columns`."""
    builder = StrokeBuilder()
    ends = np.array([(beam.start, beam.end) for beam in beams]).ravel()
    points = shapely.points(ends.real, ends.imag)
    at_columns = set(shapely.STRtree(columns).query(points, "dwithin", 200)[0].tolist())
    pairs = shapely.STRtree(make_lines([(beam.start, beam.end) for beam in beams])).query(points, "dwithin", 2)
    pitch = style.get_uniform("pitch", 45, 100)
    for end_index, beam_index in pairs.T.tolist():
        support, point = beams[beam_index], complex(ends[end_index])
        if end_index in at_columns or min(abs(point - support.start), abs(point - support.end)) < 500:
            continue
        first = beams[end_index // 2].width / 2 + 50
        half = support.width / 2 * style.get_choice("stirrup length", {1: 4, 0.8: 1, 1.4: 1})
        local = builder.with_frame(point, support.direction)
        for index in range(style.get_choice("stirrups", {3: 6, 2: 1, 4: 1})):
            for x in (first + index * pitch, -first - index * pitch):
                local.add_line(x, -half, x, half)
        if style.sample_occurrence("hangers", 0.4, 0.2, 0.8):
            left = [complex(-first - 550, 160), complex(-first - 300, 160), complex(-first, -160)]
            local.add_path(*left, *(-corner.conjugate() for corner in reversed(left)))
    canvas.add_symbol("rebar", builder.build())
