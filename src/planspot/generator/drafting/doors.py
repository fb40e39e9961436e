"""Door symbols.

A door spans x from its hinge at 0 to `width`, and opens towards +y. The wall's centre line is y = 0, and its faces
are y = ±`half`.
"""

import cmath
import math
from itertools import pairwise

from planspot.generator.drafting.joinery import draw_architraves, draw_framed_panel, draw_handle, draw_moulding
from planspot.generator.drafting.windows import draw_glass, draw_plain_window, draw_sashes
from planspot.generator.geometry import Interval, subdivide_interval
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

# Sampling weights. Threshold lines are y coordinates as multiples of half the wall thickness; angles are degrees.
_THRESHOLD_LINES = {(): 58, (-1, 1): 18, (1,): 7, (-1,): 7, (0,): 2, (-1.3, -1, 1): 3, (0.4, 1): 5}
_OPENING_ANGLES = {90: 80, 45: 7, 30: 4, 60: 2, 80: 2, 75: 1, 15: 0.7, 180: 0.7, 0: 1}
_SWINGS = {"arc": 86, "chord": 4, "none": 3, "short": 3, "flat": 2, "two": 2, "dashed": 3}
_ACTIONS = {"single": 90, "double acting": 5, "back to back": 2.5, "opposed": 2.5}
_MAX_LEAF_WIDTH = {"single_door": 1200, "double_door": 2150}  # A wider opening also has fixed glazing.


def draw_door(kind: str, width: float, thickness: float, style: StyleSampler) -> StrokeBuilder:
    builder, half = StrokeBuilder(), thickness / 2
    if kind == "opening_symbol":
        builder.add_rect(0, -half, width, half)
        return builder
    if kind == "revolving_door":
        _draw_revolving(builder, width / 2, style)
        return builder
    is_plain = _get_detail_level(style) == "plain"
    jamb = 0 if is_plain else _draw_frame(builder, width, half, style)
    clear_width = width - 2 * jamb
    if kind == "sliding_door":
        _draw_sliding(builder.with_frame(jamb), clear_width, half, style)
    elif kind == "folding_door":
        _draw_folding(builder.with_frame(jamb), clear_width, style)
    elif kind == "rolling_door":
        _draw_rolling(builder, width, half, style)
    else:
        start, end = jamb, width - jamb
        if clear_width > _MAX_LEAF_WIDTH.get(kind, math.inf):
            leaves_width = style.get_uniform("leaf width", 750, 950) * (2 if kind == "double_door" else 1)
            start, end = _draw_side_lights(builder, (start, end), clear_width - leaves_width, half, style)
        _draw_leaves(builder.with_frame(start), kind, end - start, half, style)
    if style.get_bool("boxed opening", 0.08):
        builder.add_rect(0, -half, width, half)
    elif not is_plain:
        for fraction in style.get_choice("threshold", _THRESHOLD_LINES):
            builder.add_line(jamb, fraction * half, width - jamb, fraction * half)
    return builder


def _get_detail_level(style: StyleSampler) -> str:
    return style.get_choice("detail", {"plain": 28, "normal": 54, "fine": 18})


def _draw_detailed_frame(builder: StrokeBuilder, width: float, half: float, style: StyleSampler) -> float:
    jamb = style.get_log_uniform("jamb", 28, 75)
    back = max(-half, half - style.get_log_uniform("lining", 70, 400))
    for side in (builder, builder.with_frame(width, -1, mirrored=True)):
        draw_moulding(side, 0, back, jamb, half, style.get_scope("jamb"))
        if style.get_bool("stop", 0.6):
            draw_moulding(side, jamb, half - 80, jamb + 13, half - 45, style.get_scope("stop"))
        if style.get_bool("trimmed", 0.65):
            draw_architraves(side, jamb * 0.7, half, style.get_scope("architrave"))
    return jamb


def _draw_frame(builder: StrokeBuilder, width: float, half: float, style: StyleSampler) -> float:
    """Draw both jambs, and return the width of one."""
    if _get_detail_level(style) == "fine":
        return _draw_detailed_frame(builder, width, half, style)
    variant = style.get_choice("frame", {None: 40, "box": 28, "post": 12, "rebated": 11, "wrapped": 9})
    if not variant:
        return 0
    jamb = style.get_log_uniform("jamb", 20, 70)
    for side in (builder, builder.with_frame(width, -1, mirrored=True)):
        is_full_depth = variant != "post" and half < 160
        back = -half if is_full_depth else half - min(2 * half, style.get_log_uniform("post", 50, 130))
        if variant in ("box", "post"):
            side.add_rect(0, back, jamb, half)
        elif variant == "rebated":
            stop = half - min(half, 42)
            corners = (0, back), (jamb + 14, back), (jamb + 14, stop), (jamb, stop), (jamb, half), (0, half)
            side.add_loop(*corners)
        else:
            overlap, outer = style.get_log_uniform("lap", 15, 60), half + 14
            upper = (-overlap, half), (-overlap, outer), (jamb, outer), (jamb, 20), (jamb + 14, 20)
            side.add_path(*upper, *((x, -y) for x, y in reversed(upper)))
        if variant != "wrapped" and (trim := style.get_optional("architrave", 0.25, 45, 95)):
            for y in (half, -half - 16):
                side.add_rect(jamb * 0.7 - trim, y, jamb * 0.7, y + 16)
    return jamb


def _draw_side_lights(
    builder: StrokeBuilder, span: Interval, glazed_width: float, half: float, style: StyleSampler
) -> Interval:
    """Draw fixed glazing of total `glazed_width` at one or both ends of `span`, and return the span that remains."""
    start, end = span
    start_fraction = style.get_choice("glazed sides", {0: 4, 1: 2, 0.5: 4})
    widths = glazed_width * start_fraction, glazed_width * (1 - start_fraction)
    post = style.get_optional("light post", 0.75, 35, 80)
    sides = builder.with_frame(start), builder.with_frame(end, -1, mirrored=True)
    for side, width in zip(sides, widths, strict=True):
        if not width:
            continue
        half_depth = min(max(half, 25), style.get_log_uniform("light frame", 25, 150))
        if post:
            side.add_rect(width - post, -half_depth, width, half_depth)
        if width > 300 and style.get_bool("light as window", 0.6):
            draw_plain_window(side, width - post, max(half, 40), style.get_scope("light"))
        else:
            side.add_rect(0, -half_depth, width - post, half_depth)
            draw_glass(side, 0, width - post, half_depth, style)
    return start + widths[0], end - widths[1]


def _draw_leaves(builder: StrokeBuilder, kind: str, width: float, half: float, style: StyleSampler) -> None:
    """Draw the one or two hinged leaves of an opening of clear `width`."""
    is_plain = _get_detail_level(style) == "plain"
    fraction = {"single_door": 1, "double_door": 0.5}.get(kind) or style.get_uniform("wide leaf", 0.62, 0.75)
    action = style.get_choice(f"action {kind} {width:.0f}", _ACTIONS)
    hinge = half * style.get_choice("hinge", {1: 3 if is_plain else 8, 0: 5 if is_plain else 1, -1: 0.7})
    hinge = {"double acting": 0, "back to back": half}.get(action, hinge)
    for is_second, length in enumerate((width * fraction, width * (1 - fraction))[: 1 + (fraction < 1)]):
        sides = {"single": [1], "opposed": [-1 if is_second else 1]}.get(action, [1, -1])
        for side in sides:
            origin = complex(width * is_second, hinge * side)
            leaf = builder.with_frame(origin, -1 if is_second else 1, mirrored=bool(is_second) != (side < 0))
            if action == "double acting" and side < 0 and style.get_bool("one leaf", 0.5):
                leaf.add_arc(0, length, 0, math.radians(style.get_choice("angle", _OPENING_ANGLES)))
            else:
                _draw_leaf(leaf, length, is_plain, style)


def _draw_leaf(builder: StrokeBuilder, length: float, is_plain: bool, style: StyleSampler) -> None:
    """Draw a leaf and its swing. The hinge is at the origin, and the closed leaf lies along +x."""
    angle = math.radians(style.get_choice("angle", _OPENING_ANGLES))
    depth = style.get_optional("leaf", 0.3 if is_plain else 0.9, 20, 55)
    tip = cmath.rect(length, angle)
    leaf = builder.with_frame(0, tip / length, mirrored=style.get_bool("leaf inside swing", 0.8))
    is_fine = _get_detail_level(style) == "fine"
    if depth and is_fine and style.get_bool("panelled", 0.6):
        draw_framed_panel(leaf, 0, length, 0, depth, style.get_scope("leaf"))
    elif depth or not angle:
        leaf.add_rect(0, 0, length, depth or 40)
    else:
        leaf.add_segment(0, length)
    if is_fine and style.get_bool("hinges", 0.5):
        leaf.add_arc(-4 - 4j, 8)
        leaf.add_rect(0, -3, 35, 0)
    if depth and style.get_bool("glazed", 0.3 if is_fine else 0.06):
        leaf.add_rect(100, depth * 0.35, length - 100, depth * 0.65)
    if depth and style.get_bool("handles", 0.75 if is_fine else 0.08):
        draw_handle(leaf.with_frame(complex(length - 65, depth)), style.get_scope("handle"))
        draw_handle(leaf.with_frame(length - 65, mirrored=True), style.get_scope("handle"))
    swing = style.get_choice("swing", _SWINGS)
    if swing == "chord":
        builder.add_segment(tip, length)
    elif swing == "flat" and angle:
        centre = cmath.rect(-length * style.get_uniform("flatness", 0.1, 0.5), angle / 2)
        radius, start = cmath.polar(length - centre)
        builder.add_arc(centre, radius, start, angle - 2 * start)
    elif swing == "dashed":
        for start, stop in list(pairwise(subdivide_interval(0, angle, style.get_log_uniform("dash", 0.04, 0.15))))[::2]:
            builder.add_arc(0, length, start, stop - start)
    elif swing != "none":
        start = angle * style.get_uniform("short arc", 0.03, 0.3) if swing == "short" else 0
        stop = angle - (depth / length if style.get_bool("arc stops at leaf", 0.4) else 0) * bool(angle)
        builder.add_arc(0, length, start, stop - start + style.get_optional("overrun", 0.05, 0.03, 0.15))
        if swing == "two":
            builder.add_arc(0, length - 25, start, stop - start)
    if style.get_bool("closed sector", 0.06):
        builder.add_segment(0, length)
    if not is_plain and style.get_bool("shut leaf too", 0.07):
        builder.add_rect(0, -(depth or 35), length, 0)


def _draw_sliding(builder: StrokeBuilder, width: float, half: float, style: StyleSampler) -> None:
    depth = style.get_log_uniform("panel", 25, 55)
    if width < 1100 or style.get_bool("one panel", 0.08):
        _draw_single_slider(builder, width, depth, half, style)
    elif width < 2200 and style.get_bool("biparting", 0.15):
        for side in (builder, builder.with_frame(width, -1, mirrored=True)):
            _draw_single_slider(side, width / 2, depth, half, style)
    elif style.get_bool("bypass", 0.25):
        track_gap = style.get_optional("track gap", 0.6, 5, 40)
        length = width * style.get_uniform("bypass panel", 0.45, 0.6)
        builder.add_rect(0, track_gap / 2, length, track_gap / 2 + depth)
        end = width * (1 - style.get_optional("bypass open", 0.4, 0.05, 0.25))
        builder.add_rect(end - length, -track_gap / 2 - depth, end, -track_gap / 2)
    elif _get_detail_level(style) == "fine":
        edges = subdivide_interval(0, width, style.get_uniform("panel width", 800, 1400))
        for index, (start, end) in enumerate(pairwise(edges)):
            low = -depth * (index % 2)
            left, right = max(0, start - 30), min(width, end + 30)
            draw_framed_panel(builder, left, right, low, low + depth, style.get_scope("leaf"))
        draw_handle(builder.with_frame(complex(60, depth), -1, mirrored=True), style.get_scope("handle"))
    elif style.get_bool("ajar", 0.3):
        builder.add_rect(0, 0, width / 2, depth)
        builder.add_rect(width * 0.25, -depth, width * 0.75, 0)
    else:
        panel_count = 2 if width < 2200 else style.get_choice("panels", {2: 2, 3: 1, 4: 2})
        draw_sashes(builder, 0, width, panel_count, depth, style)
    if style.get_bool("arrow", 0.3):
        tip = complex(width * 0.2, half + 150)
        builder.add_segment(tip, tip + width * 0.25)
        builder.add_arrowhead(tip, -1, 90, 0.35, closed=False)


def _draw_single_slider(builder: StrokeBuilder, width: float, depth: float, half: float, style: StyleSampler) -> None:
    """Draw a panel that slides towards -x, on the wall face or into a pocket."""
    y = half + 10 if style.get_bool("barn", 0.3) else -depth / 2
    start = -width * style.get_uniform("drawn open", 0.1, 0.85)
    builder.add_rect(0 if style.get_bool("clipped panel", 0.25) else start, y, start + width, y + depth)
    if y < 0 and style.get_bool("pocket", 0.5):
        builder.add_rect(-width, y - 8, 0, y + depth + 8)
    if style.get_bool("track line", 0.25):
        builder.add_line(start + width, y + depth / 2, width, y + depth / 2)


def _draw_folding(builder: StrokeBuilder, width: float, style: StyleSampler) -> None:
    sides = [builder, builder.with_frame(width, -1, mirrored=True)][
        : 1 + (width > 1000 and style.get_bool("folds both ways", 0.8))
    ]
    folds = style.get_choice("folds", {2: 7, 4: 1, 6: 1, 12: 0.6}) * (2 if width / len(sides) > 1100 else 1)
    length, angle = width / len(sides) / folds, style.get_uniform("fold angle", 0.2, 1.25)
    for side in sides:
        point = 0j
        for index in range(folds):
            direction = cmath.rect(1, -angle if index % 2 else angle)
            if depth := style.get_optional("fold leaf", 0.6, 20, 38):
                side.with_frame(point, direction).add_rect(0, 0, length, depth)
            else:
                side.add_segment(point, point + direction * length)
            point += direction * length
    if style.get_bool("fold track", 0.3):
        builder.add_line(0, 0, width, 0)


def _draw_rolling(builder: StrokeBuilder, width: float, half: float, style: StyleSampler) -> None:
    y = half * style.get_choice("shutter alignment", {1: 2, 0: 1})
    builder.add_rect(-40 * bool(y), y, width + 40 * bool(y), y + style.get_log_uniform("shutter", 30, 80))
    overhead = style.get_choice("overhead", {None: 3, "drum": 2, "tracks": 2, "vee": 1})
    extent = half + style.get_uniform("travel", *((250, 450) if overhead == "drum" else (900, 2400)))
    corners = [complex(width / 2, extent)] if overhead == "vee" else [extent * 1j, complex(width, extent)]
    dash = style.get_optional("overhead dash", 0.3, 80, 250)
    for start, end in pairwise([half * 1j, *corners, complex(width, half)]) if overhead else ():
        stops = subdivide_interval(0, 1, dash / abs(end - start) if dash else 1)
        for low, high in list(pairwise(stops))[::2]:
            builder.add_segment(start + (end - start) * low, start + (end - start) * high)
    for x in (-70, width + 20) if overhead == "tracks" and style.get_bool("track sections", 0.4) else ():
        builder.add_rect(x, half, x + 50, extent)


def _draw_revolving(builder: StrokeBuilder, radius: float, style: StyleSampler) -> None:
    for start in (-math.pi / 4, 3 * math.pi / 4):
        for inset in (0, 40):
            builder.add_arc(radius, radius - inset, start, math.pi / 2)
    if style.get_bool("drum circle", 0.6):
        builder.add_arc(radius, radius)
    for angle in subdivide_interval(0, math.tau, math.tau / style.get_choice("vanes", {3: 1, 4: 2}))[1:]:
        builder.with_frame(radius, cmath.rect(1, angle + math.pi / 4)).add_rect(30, -18, radius - 50, 18)
