"""Foundations: pile caps, piles, pad footings, strip footings and rafts."""

import cmath
import math
from dataclasses import dataclass

import numpy as np
import shapely

from planspot.core import Array, Strokes
from planspot.generator.building.beams import convert_wall_to_beams, merge_beams
from planspot.generator.building.elements import Column, Storey
from planspot.generator.canvas import Canvas
from planspot.generator.drafting.outlines import (
    Panel,
    apply_dashes,
    convert_to_strokes,
    get_edges,
    make_beam_polygons,
    merge_polygons,
    subtract_polygons,
)
from planspot.generator.drafting.reinforcement import draw_mesh_bars
from planspot.generator.geometry import make_frame_matrix
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_SINE_60 = math.sqrt(3) / 2
_PILE_COUNTS = {1: 2, 2: 4, 3: 4, 4: 4, 5: 2, 6: 1.5, 7: 0.5, 8: 0.5, 9: 0.7}
_PILE_MARKS = {None: 5, "cross": 4, "ring": 1.2, "quadrants": 1, "diagonals": 1, "hatch": 0.7}
_MIN_CLEARANCE = 100  # Between footings, in styles where they do not overlap.


@dataclass(frozen=True, eq=False)
class Footing:
    """A pad or pile cap. `corners` and `piles` are relative to `centre` and `direction`."""

    centre: complex
    direction: complex
    corners: list[complex]
    piles: list[complex]
    polygon: shapely.Polygon  # In plan coordinates.


def get_pile_positions(pile_count: int) -> list[complex]:
    """Return the centres of a standard group of 1 to 9 piles, in units of the pile spacing."""
    if pile_count == 3:
        return [cmath.rect(0.5 / _SINE_60, math.pi / 2 + math.tau * index / 3) for index in range(3)]
    if pile_count == 5:
        return [0j, *(point * math.sqrt(2) for point in get_pile_positions(4))]
    rows = {1: [1], 2: [2], 4: [2, 2], 6: [3, 3], 7: [2, 3, 2], 8: [3, 2, 3], 9: [3, 3, 3]}[pile_count]
    row_spacing = _SINE_60 if len(set(rows)) > 1 else 1
    return [
        complex(index - (count - 1) / 2, (row - (len(rows) - 1) / 2) * row_spacing)
        for row, count in enumerate(rows)
        for index in range(count)
    ]


def draw_footings(canvas: Canvas, columns: list[Column], style: StyleSampler, *, has_piles: bool) -> list[Footing]:
    """Draw a pad or a pile cap under each column that has room for one, and return them."""
    footings = _create_footings(columns, style, has_piles)
    has_outlines = not has_piles or style.get_bool("caps", 0.88)
    for footing, column in footings:
        matrix = make_frame_matrix(footing.centre, footing.direction)
        key = "footing", *footing.corners, column.width, column.depth
        if has_outlines:
            canvas.add_symbol("foundation", style.get_or_create(key, _draw_footing, footing, column, style), matrix)
        for position in footing.piles:
            pile_matrix = make_frame_matrix(footing.centre + position * footing.direction, footing.direction)
            canvas.add_symbol("pile", style.get_or_create("pile symbol", _draw_pile, style), pile_matrix)
        if not has_piles and style.sample_occurrence("reinforced", 0.12):
            canvas.add_symbol("rebar", _draw_footing_mesh(footing, style), matrix)
    return [footing for footing, _ in footings]


def _get_pile_diameter(style: StyleSampler) -> float:
    return round(style.get_log_uniform("pile diameter", 250, 800), -1)


def _create_footings(columns: list[Column], style: StyleSampler, has_piles: bool) -> list[tuple[Footing, Column]]:
    if not columns:
        return []
    centres = np.array([column.centre for column in columns])
    points = shapely.points(centres.real, centres.imag)
    (indices, _), distances = shapely.STRtree(points).query_nearest(
        points, return_distance=True, exclusive=True, all_matches=False
    )
    clearances = np.full(len(columns), np.inf)
    clearances[indices] = distances
    footings = []
    for column, clearance in zip(columns, clearances.tolist(), strict=True):
        model = style.get_scope(style.rng.randrange(style.get_choice("models", {1: 1, 2: 2, 4: 4, 7: 3})))
        max_size = clearance * style.get_choice("overlap", {1: 4, 1.3: 1}) - _MIN_CLEARANCE
        corners, piles = (
            _design_cap(column, max_size, model, style) if has_piles else _design_pad(column, max_size, model, style)
        )
        direction = column.direction * 1j ** style.rng.randrange(4 if has_piles else 1)
        centre = column.centre
        if not has_piles and style.sample_occurrence("eccentric", 0.3, 0.1, 0.4):
            centre += direction * style.rng.sample_sign() * (corners[2].real - column.width / 2)
        ring = centre + direction * np.array(corners)
        polygon = shapely.Polygon(np.c_[ring.real, ring.imag])
        footings.append((Footing(centre, direction, corners, piles, polygon), column))
    return footings


def _get_rect_corners(x: float, y: float) -> list[complex]:
    return [complex(-x, -y), complex(x, -y), complex(x, y), complex(-x, y)]


def _design_pad(
    column: Column, max_size: float, model: StyleSampler, style: StyleSampler
) -> tuple[list[complex], list[complex]]:
    size = min(max_size, style.get_log_uniform("pad size", 900, 2800) * model.get_uniform("scale", 0.7, 1.35))
    aspect = model.get_uniform("aspect", 0.65, 1) if style.get_bool("oblong pads", 0.5) else 1
    width, depth = max(size * aspect, column.width + 300), max(size, column.depth + 300)
    return _get_rect_corners(round(width / 2, -1), round(depth / 2, -1)), []


def _design_cap(
    column: Column, max_size: float, model: StyleSampler, style: StyleSampler
) -> tuple[list[complex], list[complex]]:
    """Return the corners and the piles of a cap, with fewer piles than `model` has if it would exceed `max_size`."""
    diameter = _get_pile_diameter(style)
    spacing = diameter * style.get_uniform("pile spacing", 2.2, 3.5)
    edge = diameter * style.get_uniform("edge distance", 0.7, 1.2)
    for pile_count in range(model.get_choice("pile count", _PILE_COUNTS), 0, -1):
        piles = [position * spacing for position in get_pile_positions(pile_count)]
        x, y = max(pile.real for pile in piles) + edge, max(pile.imag for pile in piles) + edge
        if 2 * max(x, y) < max_size:
            break
    if pile_count == 3 and style.get_bool("square shoulders", 0.5):
        base = piles[1].imag
        right = [complex(x, base - edge), complex(x, base + edge * 0.6), complex(edge * 0.8, y)]
        return [*right, *(-point.conjugate() for point in reversed(right))], piles
    if pile_count == 3:
        return [
            pile + pile / abs(pile) * edge * complex(1, side / math.sqrt(3)) for pile in piles for side in (-1, 1)
        ], piles
    if pile_count == 7:
        return [cmath.rect(spacing + edge / _SINE_60, math.tau * index / 6) for index in range(6)], piles
    min_half_size = column.depth / 2 + 75
    return _get_rect_corners(max(x, min_half_size), max(y, min_half_size)), piles


def _draw_footing(footing: Footing, column: Column, style: StyleSampler) -> Strokes:
    builder, corner = StrokeBuilder(), footing.corners[2]
    builder.add_loop(*footing.corners)
    if len(footing.corners) == 4 and (blinding := style.get_optional("blinding", 0.2, 50, 150)):
        builder.add_rect(-corner.real, -corner.imag, corner.real, corner.imag, inset=-blinding)
    if not footing.piles and footing.centre == column.centre:
        profile = style.get_choice("profile", {"flat": 5, "stepped": 2.5, "sloped": 2.5})
        top = complex(column.width / 2 + 50, column.depth / 2 + 50)
        if profile == "sloped":
            builder.add_loop(*_get_rect_corners(top.real, top.imag))
            for inner, outer in zip(_get_rect_corners(top.real, top.imag), footing.corners, strict=True):
                builder.add_segment(inner, outer)
        elif profile == "stepped":
            step_count = style.get_choice("steps", {2: 3, 3: 1})
            for step in range(1, step_count):
                inner = top + (corner - top) * step / step_count
                builder.add_loop(*_get_rect_corners(inner.real, inner.imag))
    return apply_dashes(builder.build(), style, 0.1)


def _draw_footing_mesh(footing: Footing, style: StyleSampler) -> Strokes:
    builder, size = StrokeBuilder(), 2 * footing.corners[2]
    panel = Panel(footing.corners[0], 1, size.real, size.imag)
    for oriented in (panel, panel.rotate()):
        draw_mesh_bars(builder.with_frame(oriented.corner, oriented.direction), oriented, -50, style)
    return builder.build()


def _draw_pile(style: StyleSampler) -> Strokes:
    builder, radius = StrokeBuilder(), _get_pile_diameter(style) / 2
    mark = style.get_choice("pile mark", _PILE_MARKS)
    is_square = radius < 260 and style.get_bool("square piles", 0.25)
    if is_square:
        builder.add_rect(-radius, -radius, radius, radius)
    else:
        arc_count, fraction = style.get_choice("pile arcs", {(1, 1): 12, (2, 1): 1, (8, 0.65): 1})
        for index in range(arc_count):
            builder.add_arc(0, radius, math.tau * index / arc_count, math.tau * fraction / arc_count)
    if mark in ("cross", "quadrants", "diagonals"):
        extent = radius * (style.get_uniform("cross size", 0.5, 1.6) if mark == "cross" else 1)
        diagonal = (1 + 1j) / (1 if is_square else math.sqrt(2))
        for direction in (diagonal, diagonal * 1j) if mark == "diagonals" else (1, 1j):
            builder.add_segment(-extent * direction, extent * direction)
    if mark == "quadrants":
        for start in (0, math.pi):
            builder.add_arc(0, radius, start, math.pi / 2)
    elif mark == "ring":
        builder.add_arc(0, radius * style.get_choice("ring", {0.6: 2, 0.8: 1, 1.5: 1}))
    elif mark == "hatch":
        half_side = radius * 0.7
        builder.add_hatch(-half_side, -half_side, half_side, half_side, radius / 2.5)
    return builder.build()


def draw_raft(canvas: Canvas, storey: Storey, style: StyleSampler) -> None:
    """Draw the edge of a raft under `storey`, in most styles on a regular or staggered grid of piles."""
    parts = [part for wall in storey.walls for part in convert_wall_to_beams(wall, wall.thickness, is_primary=True)]
    shells = shapely.polygons(shapely.get_exterior_ring(merge_polygons(make_beam_polygons(parts))))
    raft = shapely.union_all(shapely.buffer(shells, style.get_log_uniform("projection", 400, 1500), join_style="mitre"))
    canvas.add_symbol("foundation", convert_to_strokes(np.array([raft])))
    if not style.get_bool("piled", 0.85):
        return
    diameter = _get_pile_diameter(style)
    spacing = max(1500, diameter * style.get_uniform("grid spacing", 3, 6))
    x0, y0, x1, y1 = raft.bounds
    x, y = np.meshgrid(np.arange(x0 + 1.1 * diameter, x1, spacing), np.arange(y0 + 1.1 * diameter, y1, spacing))
    x[1::2] += spacing / 2 * style.get_bool("staggered", 0.3)
    pile = _draw_pile(style)
    for centre in (x + 1j * y)[shapely.contains_xy(raft.buffer(-0.7 * diameter), x, y)].tolist():
        canvas.add_symbol("pile", pile, make_frame_matrix(centre, 1))


def draw_strip_footings(canvas: Canvas, storey: Storey, pads: Array, style: StyleSampler) -> None:
    """Draw the edges of strip footings under the exterior walls, and in some styles under all walls."""
    projection = style.get_log_uniform("projection", 120, 550)
    roles = style.get_choice("roles", {("outer",): 2, ("outer", "bearing"): 2, ("outer", "bearing", "partition"): 3})
    step_count = style.get_choice("strip steps", {1: 6, 2: 2, 3: 1})
    for step in range(1, step_count + 1):
        strips = [
            strip
            for wall in storey.walls
            if wall.role in roles
            for strip in convert_wall_to_beams(
                wall, wall.thickness + 2 * projection * step / step_count, is_primary=True
            )
        ]
        edges = get_edges(merge_polygons(make_beam_polygons(merge_beams(strips))))
        canvas.add_symbol("foundation", apply_dashes(convert_to_strokes(subtract_polygons(edges, pads)), style, 0.1))
