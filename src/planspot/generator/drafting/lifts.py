"""Lift symbols: the car with its doors, guide rails and counterweight, and the landing doors.

The shaft is the rectangle from (0, 0) to (width, depth), and its entrance is in the wall below y = 0.
"""

import math

from planspot.core import Box
from planspot.generator.geometry import Interval, get_bins
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_MAX_CAR_WIDTH = 2300
_MAX_CAR_DEPTH = 2700
_COUNTERWEIGHT_SPACE = 260
_CAR_MARKS = {"cross": 66, "none": 20, "shaft cross": 6, "diagonal": 3, "round": 2, "grid": 3}


def draw_lift(
    width: float, depth: float, entrance: Interval, wall_thickness: float, style: StyleSampler
) -> StrokeBuilder:
    """Draw one lift. `entrance` is the range of x of the opening in the shaft wall."""
    builder = StrokeBuilder()
    gap = min(width / 6, depth / 6, style.get_log_uniform("gap", 60, 330))
    counterweight = style.get_choice("counterweight", {None: 4, "rear": 4.5, "side": 2})
    counterweight = counterweight if min(width, depth) > 1500 else None
    front = min(depth / 5, style.get_log_uniform("front", 70, 330))
    side_gap = max(gap, (width - _MAX_CAR_WIDTH) / 2)
    right = width - side_gap - _COUNTERWEIGHT_SPACE * (counterweight == "side")
    back = min(front + _MAX_CAR_DEPTH, depth - gap - _COUNTERWEIGHT_SPACE * (counterweight == "rear"))
    _draw_car(builder, (side_gap, front, right, back), (width, depth), entrance, style)
    if counterweight == "rear":
        _draw_counterweight(builder.with_frame(complex(width / 2, back + 170)), width, style)
    elif counterweight == "side":
        _draw_counterweight(builder.with_frame(complex(right + 190, (front + back) / 2), 1j), depth, style)
    if style.get_bool("guide rails", 0.35):
        for x, outward in ((side_gap, -1), (right, 1)):
            _draw_guide_rail(builder.with_frame(complex(x, (front + back) / 2), outward), min(gap, 130), style)
    if style.get_bool("shaft outline", 0.15):
        builder.add_rect(0, 0, width, depth)
    _draw_doors(builder, entrance, front, wall_thickness, style)
    return builder


def _draw_car(
    builder: StrokeBuilder, car: Box, shaft_size: tuple[float, float], entrance: Interval, style: StyleSampler
) -> None:
    x0, y0, x1, y1 = car
    mark = style.get_choice("mark", _CAR_MARKS)
    lining = style.get_optional("lining", 0.45, 20, 70)
    if mark == "shaft cross":
        builder.add_cross(0, 0, *shaft_size)
        if style.get_bool("omits car", 0.5):
            return
    if mark == "round":
        for inset in {0, lining}:
            builder.add_circle((x0 + x1) / 2, (y0 + y1) / 2, min(x1 - x0, y1 - y0) / 2 - inset)
        return
    start, end = max(entrance[0], x0 + lining + 20), min(entrance[1], x1 - lining - 20)
    if start < end and style.get_bool("open front", 0.3):
        for inset in {0, lining}:
            left, right, low, high = x0 + inset, x1 - inset, y0 + inset, y1 - inset
            builder.add_path((start, low), (left, low), (left, high), (right, high), (right, low), (end, low))
        for x in (start, end):
            builder.add_line(x, y0, x, y0 + lining)
    else:
        for inset in {0, lining}:
            builder.add_rect(*car, style.get_optional("corner radius", 0.08, 40, 150), inset)
    inner = x0 + lining, y0 + lining, x1 - lining, y1 - lining
    if mark == "cross":
        builder.add_cross(*inner)
    elif mark == "diagonal":
        builder.add_line(*inner)
    elif mark == "grid":
        for left, right in get_bins(inner[0] + 60, inner[2] - 60, 2):
            for low, high in get_bins(inner[1] + 60, inner[3] - 60, 3):
                builder.add_rect(left, low, right, high, inset=15)
    if style.get_bool("handrail", 0.15):
        builder.add_rect(inner[0] + 120, inner[3] - 80, inner[2] - 120, inner[3] - 45)
    if style.sample_occurrence("accessible", 0.15, 0.5):
        _draw_accessibility_sign(builder.with_frame(complex(x0 + x1, y0 + y1 * 1.2) / 2), style)


def _draw_accessibility_sign(builder: StrokeBuilder, style: StyleSampler) -> None:
    size = style.get_uniform("sign", 150, 280)
    builder.add_arc(complex(-0.15, -0.35) * size, 0.45 * size, 0.7 * math.pi, 1.2 * math.pi)
    builder.add_arc(complex(-0.25, 0.7) * size, 0.13 * size)
    builder.add_path(*(point * size for point in (-0.25 + 0.55j, -0.2 - 0.1j, 0.35 - 0.1j, 0.6 - 0.65j, 0.8 - 0.6j)))
    if style.get_bool("boxed sign", 0.6):
        builder.add_rect(-size, -size, size, size)


def _draw_counterweight(builder: StrokeBuilder, span: float, style: StyleSampler) -> None:
    """Draw a counterweight centred on the origin, along a shaft side of length `span`."""
    x, y = span * style.get_uniform("weight length", 0.15, 0.3), style.get_uniform("weight depth", 40, 100)
    builder.add_rect(-x, -y, x, y)
    fill = style.get_choice("weight fill", {None: 6, "cross": 2, "hatch": 1})
    if fill == "cross":
        builder.add_cross(-x, -y, x, y)
    elif fill == "hatch":
        builder.add_hatch(-x, -y, x, y, 90)
    for outward in (-1, 1) if style.get_bool("guide rails", 0.35) else ():
        _draw_guide_rail(builder.with_frame(outward * x, outward), 70, style)


def _draw_guide_rail(builder: StrokeBuilder, length: float, style: StyleSampler) -> None:
    """Draw a T section whose web runs from the origin along +x."""
    if style.get_bool("solid rails", 0.5):
        builder.add_rect(0, -10, length - 15, 10)
        builder.add_rect(length - 15, -55, length, 55)
    else:
        builder.add_line(0, 0, length, 0)
        builder.add_line(length, -55, length, 55)


def _draw_doors(
    builder: StrokeBuilder, entrance: Interval, front: float, wall_thickness: float, style: StyleSampler
) -> None:
    """Draw the landing doors in or behind the shaft wall, and in some styles the car doors at y = `front`."""
    start, end = entrance
    opening = style.get_choice("doors", {None: 2, "centre": 4.5, "telescopic": 3, "one panel": 1, "lines": 1})
    thickness = style.get_log_uniform("panel", 22, 55)
    landing = style.get_choice("landing position", {5.0: 4, -thickness: 2, -0.5 * wall_thickness: 3})
    overlap = style.get_optional("door overlap", 0.5, 15, 120)
    for y in [landing, *[front - thickness] * style.get_bool("car doors", 0.45)] if opening else ():
        panel_count = 1 if opening == "one panel" else style.get_choice("panels", {2: 6, 3: opening == "telescopic"})
        for index, (left, right) in enumerate(get_bins(start - overlap, end + overlap, panel_count)):
            low = y - index * thickness * (opening != "centre")
            if opening == "lines":
                builder.add_line(left, low, right + 40, low)
            else:
                builder.add_rect(left - 40 * (opening == "telescopic" and index > 0), low, right, low + thickness)
    for fraction in style.get_choice("sill", {(): 6, (0,): 1, (1,): 1, (0, 1): 2, (0, 0.5, 1): 0.5}):
        builder.add_line(start, -fraction * wall_thickness, end, -fraction * wall_thickness)
    for x, inward in ((start, 1), (end, -1)) if style.get_bool("jambs", 0.25) else ():
        builder.add_rect(x, -wall_thickness - 15, x + inward * 45, 0)
