"""Window symbols.

A window spans x from 0 to `width`. The wall's centre line is y = 0, its faces are y = ±`half`, and -y is outdoors.
"""

import math
from itertools import pairwise

from planspot.generator.drafting.joinery import draw_architraves, draw_framed_panel, draw_moulding
from planspot.generator.geometry import subdivide_interval
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_FAMILIES = {"ruled": 42, "framed": 27, "sliding": 11, "profiled": 9, "boxed": 8, "panelled": 7, "timber": 9}
_LINE_PATTERNS = {"four": 40, "three": 20, "close pair": 22, "two": 5, "one": 2, "five": 5, "six": 3, "uneven": 9}


def draw_window(kind: str, width: float, thickness: float, style: StyleSampler) -> StrokeBuilder:
    builder, half = StrokeBuilder(), thickness / 2
    if kind == "bay_window":
        _draw_bay(builder, width, half, style)
    elif kind == "blind_window":
        builder.add_rect(0, -half, width, half)
        builder.add_hatch(0, -half / 2, width, half / 2, style.get_uniform("slats", 70, 160))
    else:
        draw_plain_window(builder, width, half, style)
    return builder


def draw_plain_window(builder: StrokeBuilder, width: float, half: float, style: StyleSampler) -> None:
    """Draw a window in the plane of its wall. All its panes share one outer frame."""
    family, thickness = style.get_choice("family", _FAMILIES), 2 * half
    if family == "ruled":
        _draw_ruled(builder, width, half, style)
    elif family == "timber":
        _draw_timber(builder, width, half, style)
    elif family == "panelled":
        _draw_panelled(builder, width, half, style)
    else:
        depth = min(thickness, style.get_log_uniform("frame depth", 45, 160))
        if style.get_bool("frame fills wall", 0.2) and thickness < 260:
            depth = thickness
        random_alignment = style.get_uniform("any alignment", -0.9, 0.6)
        alignment = style.get_choice("alignment", {0.0: 5, -1.0: 2, 1.0: 0.7, random_alignment: 3})
        middle = alignment * (half - depth / 2)
        draw = {"framed": _draw_framed, "sliding": _draw_sliding, "profiled": _draw_profiled}.get(family, _draw_boxed)
        draw(builder.with_frame(middle * 1j), width, depth / 2, style)
        _draw_reveal(builder, width, half, (middle - depth / 2, middle + depth / 2), style)
    _draw_sills(builder, width, half, 0.14 if family == "ruled" else 0.4, style)
    if style.get_bool("casements", 0.04):
        _draw_casements(builder, width, half, style)


def _get_pane_edges(width: float, style: StyleSampler, margin: float = 0) -> list[float]:
    division = style.get_choice("division", {"none": 4, "halves": 2.5, "even": 4})
    spacing = {"none": max(width, 1) if width < 4000 else 1500, "halves": min(width / 2, 1800)}.get(division)
    return subdivide_interval(margin, width - margin, spacing or style.get_log_uniform("pane", 480, 1300))


def _draw_ruled(builder: StrokeBuilder, width: float, half: float, style: StyleSampler) -> None:
    """Draw a window as parallel lines between the jambs."""
    pair_offset = min(0.6, style.get_log_uniform("pair", 8, 45) / half)
    shift = style.get_uniform("shift", -0.45, 0.45) * style.get_bool("shifted", 0.2)
    third = style.get_choice("third", {1 / 3: 3, 0.2: 1, 0.25: 1})
    inner = {
        "one": [shift],
        "two": [],
        "three": [shift],
        "four": [-third, third],
        "close pair": [shift * (1 - pair_offset) - pair_offset, shift * (1 - pair_offset) + pair_offset],
        "five": [-third * 1.5, 0, third * 1.5],
        "six": [-0.6, -0.2, 0.2, 0.6],
        "uneven": sorted(
            style.get_uniform(f"line {index}", -0.85, 0.85) for index in range(style.get_choice("n", {2: 2, 3: 1}))
        ),
    }[style.get_choice("pattern", _LINE_PATTERNS)]
    has_faces = style.get_choice("pattern", _LINE_PATTERNS) != "one" and (not inner or style.get_bool("faces", 0.84))
    faces = [-1, 1] if has_faces else []
    lines = sorted(half * fraction for fraction in inner + faces)
    for y in lines:
        builder.add_line(0, y, width, y)
    ends = style.get_choice("ends", {"open": 4, "closed": 5, "stacked": 1})
    for x in (0, width) if ends != "open" else ():
        for low, high in pairwise(lines) if ends == "stacked" else [(lines[0], lines[-1])]:
            builder.add_line(x, low, x, high)
    if jamb := style.get_optional("end blocks", 0.15, 30, 90):
        for x in (jamb, width - jamb):
            builder.add_line(x, lines[0], x, lines[-1])
    if style.get_bool("divided", 0.25):
        is_short = len(inner) > 1 and style.get_bool("short", 0.6)
        low, high = (inner[0] * half, inner[-1] * half) if is_short else (-half, half)
        for x in _get_pane_edges(width, style)[1:-1]:
            builder.add_line(x, low, x, high)


def _draw_timber(builder: StrokeBuilder, width: float, half: float, style: StyleSampler) -> None:
    """Draw a lining across the full wall thickness, with shouldered jambs and a thin sash near the exterior face."""
    jamb, sash = style.get_log_uniform("jamb", 18, 55), style.get_log_uniform("sash", 22, 50)
    outer = -half - style.get_optional("proud", 0.6, 10, 40)
    low = -half * style.get_uniform("sash alignment", 0.1, 0.95)
    shoulder = jamb + style.get_uniform("shoulder", 10, 45)
    for side in (builder, builder.with_frame(width, -1, mirrored=True)):
        if style.get_bool("moulded", 0.4):
            draw_moulding(side, 0, outer, shoulder, half, style.get_scope("jamb"))
        else:
            knee = min(half, low + sash + 20)
            side.add_loop((0, outer), (shoulder, outer), (shoulder, knee), (jamb, knee), (jamb, half), (0, half))
        if style.get_bool("trimmed", 0.5):
            draw_architraves(side, jamb * 0.7, half, style.get_scope("architrave"))
    for y, x in ((outer, shoulder), (half, jamb)):
        builder.add_line(x, y, width - x, y)
    for start, end in pairwise(_get_pane_edges(width, style, shoulder)):
        if style.get_bool("fine sashes", 0.5):
            draw_framed_panel(builder, start, end, low, low + sash, style.get_scope("sash"))
        else:
            builder.add_rect(start, low, end, low + sash)
            draw_glass(builder.with_frame((low + sash / 2) * 1j), start, end, sash / 2, style)


def draw_rooflight(width: float, depth: float, style: StyleSampler) -> StrokeBuilder:
    builder, step = StrokeBuilder(), style.get_log_uniform("frame", 20, 70)
    for ring in range(style.get_choice("rings", {2: 3, 3: 2, 4: 1})):
        builder.add_rect(ring * step, ring * step, width - ring * step, depth - ring * step)
    return builder


def _draw_panelled(builder: StrokeBuilder, width: float, half: float, style: StyleSampler) -> None:
    """Draw a window as adjacent or nested rectangles."""
    builder.add_rect(0, -half, width, half)
    variant = style.get_choice("strips", {"middle": 4, "nested": 2, "half": 2, "crossed": 0.5})
    fraction = style.get_uniform("strip", 0.12, 0.5)
    if variant == "middle":
        builder.add_rect(0, -half * fraction, width, half * fraction)
    elif variant == "nested":
        inset = min(half * (1 - fraction), width / 4)
        builder.add_rect(inset, inset - half, width - inset, half - inset)
    elif variant == "crossed":
        builder.add_cross(0, -half, width, half)
    else:
        builder.add_rect(0, 0, width * 0.55, half * fraction * 1.6)
        builder.add_rect(width * 0.45, -half * fraction * 1.6, width, 0)


def get_glass_line_count(style: StyleSampler) -> int:
    return style.get_choice("glass lines", {1: 4, 2: 5, 3: 0.7, 0: 0.8})


def draw_glass(builder: StrokeBuilder, start: float, end: float, half_depth: float, style: StyleSampler) -> None:
    gap = min(half_depth * 0.6, style.get_log_uniform("glass", 3, 16))
    line_count = get_glass_line_count(style)
    if line_count == 2 and style.get_bool("glass box", 0.4):
        builder.add_rect(start, -gap, end, gap)
        return
    for y in ([], [0], [-gap, gap], [-gap, 0, gap])[line_count]:
        builder.add_line(start, y, end, y)


def _draw_framed(builder: StrokeBuilder, width: float, half_depth: float, style: StyleSampler) -> None:
    """Draw jambs and mullions as rectangles, with glass between them."""
    jamb = style.get_log_uniform("jamb", 25, 100)
    stops = _get_pane_edges(width, style, jamb / 2)
    rails = style.get_choice("rails", {"through": 4, "between": 4, "none": 1.5})
    if rails == "through":
        builder.add_rect(0, -half_depth, width, half_depth)
    for x in stops:
        if rails == "through" and style.get_bool("bare mullions", 0.6):
            for edge in (x - jamb / 2, x + jamb / 2):
                if 1 < edge < width - 1:
                    builder.add_line(edge, -half_depth, edge, half_depth)
        else:
            builder.add_rect(x - jamb / 2, -half_depth, x + jamb / 2, half_depth)
    rail = half_depth * (style.get_uniform("thin rail", 0.4, 0.9) if style.get_bool("thin rails", 0.3) else 1)
    for start, end in pairwise(stops):
        start, end = start + jamb / 2, end - jamb / 2
        for y in (-rail, rail) if rails == "between" else ():
            builder.add_line(start, y, end, y)
        if sash := style.get_optional("sash", 0.3, 25, 60):
            builder.add_rect(start, -half_depth * 0.6, start + sash, half_depth * 0.6)
            builder.add_rect(end - sash, -half_depth * 0.6, end, half_depth * 0.6)
        draw_glass(builder, start + sash, end - sash, half_depth, style)
        if rails == "none" and not get_glass_line_count(style):
            builder.add_line(start, 0, end, 0)


def _draw_boxed(builder: StrokeBuilder, width: float, half_depth: float, style: StyleSampler) -> None:
    """Draw one rectangle per pane, inside a common frame."""
    inset = min(half_depth * 0.6, style.get_optional("inset", 0.4, 12, 40))
    builder.add_rect(0, -half_depth, width, half_depth)
    for start, end in pairwise(_get_pane_edges(width, style)):
        if inset:
            builder.add_rect(start + inset, inset - half_depth, end - inset, half_depth - inset)
            continue
        if start:
            builder.add_line(start, -half_depth, start, half_depth)
        if style.get_bool("glass", 0.6):
            builder.add_line(start, 0, end, 0)


def draw_sashes(
    builder: StrokeBuilder, start: float, end: float, sash_count: int, depth: float, style: StyleSampler
) -> None:
    """Draw overlapping panels on two tracks, one on each side of y = 0."""
    overlap, stile = style.get_log_uniform("lap", 15, 110), style.get_optional("stile", 0.4, 30, 70)
    for index, (left, right) in enumerate(pairwise(subdivide_interval(start, end, (end - start) / sash_count))):
        is_inner = index in (1, 2) if sash_count == 4 else index % 2
        y = depth if is_inner else -depth
        left, right = max(start, left - overlap), min(end, right + overlap)
        if style.get_bool("line sashes", 0.15):
            builder.add_line(left, y / 2, right, y / 2)
            continue
        builder.add_rect(left, 0, right, y)
        if stile:
            builder.add_line(left + stile, 0, left + stile, y)
            builder.add_line(right - stile, 0, right - stile, y)
            builder.add_line(left + stile, y / 2, right - stile, y / 2)


def _draw_sliding(builder: StrokeBuilder, width: float, half_depth: float, style: StyleSampler) -> None:
    jamb = style.get_optional("jamb", 0.65, 25, 70)
    if style.get_bool("track", 0.7):
        builder.add_rect(0, -half_depth, width, half_depth)
    for x in (0, width - jamb) if jamb else ():
        builder.add_rect(x, -half_depth, x + jamb, half_depth)
    sash_count = 2 if width < 1900 else style.get_choice("sashes", {2: 1, 3: 1, 4: 2})
    draw_sashes(builder, jamb, width - jamb, sash_count, min(half_depth, style.get_log_uniform("sash", 18, 50)), style)


def _draw_profiled(builder: StrokeBuilder, width: float, half_depth: float, style: StyleSampler) -> None:
    """Draw detailed frame sections, as BIM programs export them."""
    jamb, sash = style.get_log_uniform("jamb", 25, 70), style.get_log_uniform("sash", 30, 70)
    steps = style.get_choice("steps", {2: 3, 3: 2, 5: 1})
    levels = subdivide_interval(-half_depth, half_depth, 2 * half_depth / steps)
    profile = [complex(0, -half_depth)]
    for index, (low, high) in enumerate(pairwise(levels)):
        x = jamb * style.get_uniform(f"step {index}", 0.45, 1.25)
        profile += [complex(x, low), complex(x, high)]
    leaf = half_depth * style.get_uniform("leaf", 0.3, 0.7)
    edges = _get_pane_edges(width, style)
    for start, end in pairwise(edges):
        for edge, side in ((start, builder.with_frame(start)), (end, builder.with_frame(end, -1, mirrored=True))):
            # Two open profiles form one mullion. Closed ones would be the frames of two windows.
            side.add_path(*profile, complex(0, half_depth), closed=edge in (edges[0], edges[-1]))
            side.add_rect(jamb, -leaf, jamb + sash, leaf)
            for index in range(style.get_choice("gaskets", {0: 3, 2: 1, 5: 1})):
                x = style.get_uniform(f"gasket x {index}", 0, jamb + sash)
                y = style.get_uniform(f"gasket y {index}", -1, 0.8) * half_depth
                side.add_rect(x, y, x + style.get_log_uniform(f"gasket {index}", 3, 25), y + 9)
            if style.get_bool("beads", 0.5):
                side.add_path((jamb + sash, leaf), (jamb + sash + 12, leaf / 2), (jamb + sash, leaf / 3))
            if style.get_bool("chambers", 0.3):
                side.add_rect(5, 5 - half_depth, jamb * 0.4, half_depth - 5)
        frame_edges = (-half_depth, profile[1].real), (half_depth, profile[-1].real)
        for y, x in (*frame_edges, (-leaf, jamb + sash), (leaf, jamb + sash)):
            builder.add_line(start + x, y, end - x, y)
        draw_glass(builder, start + jamb + sash, end - jamb - sash, leaf, style)


def _draw_reveal(
    builder: StrokeBuilder, width: float, half: float, frame_span: tuple[float, float], style: StyleSampler
) -> None:
    """Draw the edges of the wall below the window, and the trim on its faces."""
    variant = style.get_choice("reveal", {"both": 4, "box": 3, "outer": 1, "inner": 0.7, "none": 2})
    if variant == "box":
        builder.add_rect(0, -half, width, half)
    for face, y, edge in (("outer", -half, frame_span[0]), ("inner", half, frame_span[1])):
        if variant in ("both", face) and abs(y - edge) > 1:
            builder.add_line(0, y, width, y)
    if trim := style.get_optional("trim", 0.15, 50, 110):
        for y in (half, -half - 18):
            builder.add_rect(-trim, y, 8, y + 18)
            builder.add_rect(width - 8, y, width + trim, y + 18)


def _draw_sills(builder: StrokeBuilder, width: float, half: float, probability: float, style: StyleSampler) -> None:
    for side, side_probability in ((-1, probability), (1, probability * 0.45)):
        if projection := style.get_optional(f"sill {side}", side_probability, 20, 130):
            horn = style.get_optional(f"horns {side}", 0.7, 20, 120)
            face, edge = side * half, side * (half + projection)
            corners = (-horn, face), (-horn, edge), (width + horn, edge), (width + horn, face)
            builder.add_path(*corners, closed=style.get_bool("closed sills", 0.5))


def _draw_casements(builder: StrokeBuilder, width: float, half: float, style: StyleSampler) -> None:
    side = style.get_choice("casement side", {1: 1, -1: 1})
    angle = math.radians(style.get_choice("casement angle", {30: 3, 45: 2, 90: 0.6, 20: 1.5}))
    for index, (start, end) in enumerate(pairwise(subdivide_interval(0, width, min(550, width)))):
        is_odd = index % 2 == 1
        hinge = complex(end if is_odd else start, side * half)
        leaf = builder.with_frame(hinge, -1 if is_odd else 1, mirrored=is_odd == (side > 0))
        leaf.add_segment(0, (end - start) * complex(math.cos(angle), math.sin(angle)))
        if style.get_bool("casement arcs", 0.8):
            leaf.add_arc(0, end - start, 0, angle)


def _draw_bay(builder: StrokeBuilder, width: float, half: float, style: StyleSampler) -> None:
    projection = half + style.get_uniform("bay projection", 350, 750)
    splay = min(width / 4, projection * style.get_uniform("splay", 0.5, 1)) * style.get_bool("splayed", 0.3)
    gap = style.get_uniform("bay lines", 25, 70)
    for index in range(style.get_choice("bay line count", {2: 1, 3: 2, 4: 2})):
        offset = index * gap
        left = complex(-offset, -half), complex(splay - offset * (0.5 if splay else 1), -projection - offset)
        builder.add_path(*left, *(width - point.conjugate() for point in reversed(left)))
    if style.get_bool("bay seat", 0.7):
        builder.add_line(0, half, width, half)
