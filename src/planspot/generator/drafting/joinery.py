"""Joinery detail. Doors and windows use the same parts, so that the level of detail does not predict the class."""

import math

from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder


def draw_moulding(builder: StrokeBuilder, x0: float, y0: float, x1: float, y1: float, style: StyleSampler) -> None:
    """Draw a section that fills a rectangle, with rebated, bevelled or rounded corners and grooved sides."""
    corners = [complex(x0, y0), complex(x1, y0), complex(x1, y1), complex(x0, y1)]
    min_side = min(x1 - x0, y1 - y0)
    cuts = [min_side * style.get_optional(f"cut {index}", 0.7, 0.1, 0.42) for index in range(4)]
    for index, corner in enumerate(corners):
        side, length = builder.with_frame(corner, 1j**index), abs(corners[(index + 1) % 4] - corner)
        cut, end = cuts[index], length - cuts[(index + 1) % 4]
        variant = style.get_choice(f"corner {index}", {"rebate": 4, "bevel": 1.5, "round": 2, "cove": 1})
        if variant == "round":
            side.add_arc(complex(cut, cut), cut, math.pi, math.pi / 2)
        elif variant == "cove":
            side.add_arc(0, cut, 0, math.pi / 2)
        else:
            side.add_path(cut * 1j, *[complex(cut, cut)] * (variant == "rebate"), cut)
        outline = [complex(cut)]
        grooves = style.get_choice(f"grooves {index}", {0: 5, 1: 3, 2: 1, 4: 0.5})
        pitch, depth = (end - cut) / (2 * grooves + 1), 1j * min_side * style.get_uniform("groove", 0.06, 0.25)
        for groove in range(grooves):
            x = cut + (2 * groove + 1) * pitch
            outline += [x, x + depth, x + pitch + depth, x + pitch]
        side.add_path(*outline, end)
    core = style.get_choice("core", {None: 6, "chamber": 2, "timber": 1, "screw": 1})
    inset = min_side * 0.3
    if core == "chamber":
        builder.add_rect(x0 + inset, y0 + inset, x1 - inset, y1 - inset)
    elif core == "timber":
        builder.add_cross(x0 + inset, y0 + inset, x1 - inset, y1 - inset)
    elif core == "screw":
        builder.add_arc(complex(x0 + x1, y0 + y1) / 2, min_side * 0.12)


def draw_architraves(builder: StrokeBuilder, x: float, half: float, style: StyleSampler) -> None:
    """Draw trim on both faces of a wall, from `x` towards -x."""
    width, depth = style.get_log_uniform("width", 45, 110), style.get_log_uniform("depth", 12, 28)
    for face in (builder, builder.with_frame(0, 1, mirrored=True)):
        draw_moulding(face, x - width, half, x, half + depth, style)


def draw_handle(builder: StrokeBuilder, style: StyleSampler) -> None:
    """Draw a handle on the face y = 0 that points towards -x."""
    height, stem = style.get_uniform("height", 38, 65), style.get_uniform("stem", 6, 11)
    if rose := style.get_optional("rose", 0.7, 20, 35):
        builder.add_rect(-rose, 0, rose, 8)
    for x in (-stem, stem):
        builder.add_line(x, 8 * bool(rose), x, height - stem)
    variant = style.get_choice("handle", {"lever": 3, "round lever": 3, "knob": 2})
    length = style.get_uniform("lever", 90, 135)
    if variant == "knob":
        builder.add_arc(height * 1j, 2.5 * stem)
    elif variant == "lever":
        builder.add_rect(-length, height - stem, stem, height + stem)
    else:
        builder.add_line(-length, height - stem, -stem, height - stem)
        builder.add_line(-length, height + stem, -stem, height + stem)
        builder.add_arc(complex(-length, height), stem, math.pi / 2, math.pi)
        builder.add_arc(complex(-stem, height - stem), 2 * stem, 0, math.pi / 2)


def draw_framed_panel(
    builder: StrokeBuilder, start: float, end: float, low: float, high: float, style: StyleSampler
) -> None:
    """Draw the section of a leaf or sash: two stiles with glass or a panel between them."""
    stile, middle = min(style.get_log_uniform("stile", 40, 130), (end - start) / 3), (low + high) / 2
    for side in (builder.with_frame(start), builder.with_frame(end, -1, mirrored=True)):
        draw_moulding(side, 0, low, stile, high, style.get_scope("stile"))
    for layer in range(style.get_choice("layers", {1: 3, 2: 2, 3: 1})):
        offset = (high - low) * (0.08 + 0.13 * layer)
        for y in (middle - offset, middle + offset):
            builder.add_line(start + stile, y, end - stile, y)
    for y in (low, high) if style.get_bool("rails", 0.8) else ():
        builder.add_line(start + stile, y, end - stile, y)
