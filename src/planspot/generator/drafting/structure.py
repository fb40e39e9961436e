"""Structural plans: the choice of plan type, and the labels, leaders and dimensions of its members."""

import cmath

import numpy as np
import shapely

from planspot.core import Origin
from planspot.generator.building.beams import convert_wall_to_beams, create_beams
from planspot.generator.building.elements import Beam, Storey
from planspot.generator.canvas import Canvas
from planspot.generator.drafting.dimensions import DimensionDrafter
from planspot.generator.drafting.foundations import Footing, draw_footings, draw_raft, draw_strip_footings
from planspot.generator.drafting.framing import (
    draw_concrete_beams,
    draw_joists,
    draw_shear_walls,
    draw_slab_openings,
    draw_steel_beams,
)
from planspot.generator.drafting.outlines import (
    Panel,
    convert_to_strokes,
    find_panels,
    get_edges,
    make_beam_polygons,
    make_column_polygons,
    merge_polygons,
    subtract_polygons,
)
from planspot.generator.drafting.reinforcement import draw_slab_bars, draw_stirrups
from planspot.generator.drafting.walls import draw_walls
from planspot.generator.geometry import ArcFrame
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_PLAN_TYPES = {
    "formwork": 29,
    "slab bars": 21,
    "steel": 6,
    "joists": 7,
    "pile caps": 19,
    "pads": 11,
    "strips": 6,
    "raft": 3,
}
_STEEL_PLAN_TYPES = {"steel": 5, "pads": 2, "strips": 2, "pile caps": 1, "joists": 1}
# Formats of the labels of beams, slabs and footings, by drafting tradition.
_LABELS = (
    ("KL{}(2) 250x500", "LB{} h=120", "CT{}"),
    ("V{} 14x40", "L{} h=12", "S{}"),
    ("B{} (230x450)", "S{}", "F{}"),
    ('GB-{} 10"x18"', "SLAB {}", "PC-{}"),
    ("VP-{} (.25x.50)", "LOSA {}", "Z-{}"),
)
_MAX_JOIST_AREA = 700e6


def draw_structure(canvas: Canvas, storey: Storey, paper_scale: float, plan_style: StyleSampler) -> None:
    """Draw a framing, reinforcement or foundation plan of `storey`, except its columns, axes and outer dimensions."""
    style = plan_style.get_scope("structure")
    is_steel = any(column.is_steel for column in storey.columns)
    plan_type = style.get_choice("type", _STEEL_PLAN_TYPES if is_steel else _PLAN_TYPES)
    if plan_type == "joists" and sum(cell.area for wing in storey.wings for cell in wing.cells) > _MAX_JOIST_AREA:
        plan_type = "steel"
    text_height = paper_scale * style.get_uniform("text height", 1.8, 3.2)
    if plan_type == "joists":
        draw_walls(canvas, storey.walls, plan_style.get_scope("walls"))
        draw_joists(canvas, storey, style.get_scope("joists"))
    elif plan_type == "raft":
        draw_raft(canvas, storey, style.get_scope("footings"))
        draw_shear_walls(canvas, storey, make_column_polygons(storey.columns), style.get_scope("shear walls"))
    elif plan_type in ("pile caps", "pads", "strips"):
        footings = _draw_foundation_plan(canvas, storey, plan_type, plan_style)
        _annotate_footings(canvas, footings, paper_scale, text_height, plan_style)
    else:
        _draw_framing_plan(canvas, storey, plan_type, text_height, style)


def draw_structural_overlay(canvas: Canvas, storey: Storey, style: StyleSampler) -> None:
    """Add footings, or the beams above open spaces, to a small fraction of architectural plans."""
    overlay = style.get_choice("overlay", {None: 93, "pads": 5, "beams": 2})
    if overlay == "pads":
        draw_footings(canvas, storey.columns, style.get_scope("footings"), has_piles=False)
    elif overlay == "beams" and storey.columns:
        # Beams above walls are hidden, so that no wall face is labelled as a beam.
        walls = [part for wall in storey.walls for part in convert_wall_to_beams(wall, 520, is_primary=True)]
        edges = get_edges(merge_polygons(make_beam_polygons(create_beams(storey, style))))
        covers = np.r_[make_beam_polygons(walls), make_column_polygons(storey.columns)]
        canvas.add_symbol("concrete_beam", convert_to_strokes(subtract_polygons(edges, covers)))


def _draw_framing_plan(canvas: Canvas, storey: Storey, plan_type: str, text_height: float, style: StyleSampler) -> None:
    beams = create_beams(storey, style.get_scope("layout"))
    columns = make_column_polygons(storey.columns)
    outlines = merge_polygons(make_beam_polygons(beams))
    slabs = draw_slab_openings(canvas, storey, find_panels(outlines), style.get_scope("openings"))
    if plan_type == "steel":
        draw_steel_beams(canvas, beams, slabs, columns, style.get_scope("steel"))
    else:
        supports = np.r_[columns, draw_shear_walls(canvas, storey, columns, style.get_scope("shear walls"))]
        draw_concrete_beams(canvas, beams, supports, style.get_scope("beams"))
        if plan_type == "formwork" and style.get_bool("stirrups", 0.4):
            draw_stirrups(canvas, beams, supports, style.get_scope("bars"))
    if overhang := style.get_optional("slab edge", 0.2, 150, 1200):
        shells = shapely.polygons(shapely.get_exterior_ring(outlines))
        canvas.add_symbol("other", convert_to_strokes(shapely.buffer(shells, overhang, join_style="mitre")))
    if plan_type == "slab bars":
        draw_slab_bars(canvas, slabs, max(beam.width for beam in beams), text_height, style.get_scope("bars"))
    else:
        _annotate_beams(canvas, beams, text_height, style)
        _annotate_slabs(canvas, slabs, text_height, style)


def _draw_foundation_plan(canvas: Canvas, storey: Storey, plan_type: str, plan_style: StyleSampler) -> list[Footing]:
    style = plan_style.get_scope("structure")
    columns = [column for column in storey.columns if plan_type != "strips" or style.get_bool("strip pads", 0.6)]
    footings = draw_footings(canvas, columns, style.get_scope("footings"), has_piles=plan_type == "pile caps")
    pads = np.array([footing.polygon for footing in footings], object)
    if plan_type == "strips":
        draw_strip_footings(
            canvas, storey, pads[: len(pads) * style.get_bool("joined", 0.6)], style.get_scope("strips")
        )
        walls = [wall for wall in storey.walls if wall.role == "outer" or style.get_bool("all walls", 0.4)]
        draw_walls(canvas, walls, plan_style.get_scope("walls"))
    elif style.get_bool("tie beams", 0.45):
        supports = pads if style.get_bool("beams end at footings", 0.4) else make_column_polygons(storey.columns)
        draw_concrete_beams(canvas, create_beams(storey, style.get_scope("layout")), supports, style.get_scope("beams"))
    return footings


def _add_label(canvas: Canvas, index: int, position: complex, height: float, angle: float, style: StyleSampler) -> None:
    """Add a label in the format `index` of the plan's entry in `_LABELS`."""
    content = style.get_choice("labels", dict.fromkeys(_LABELS, 1))[index].format(style.rng.randint(1, 24))
    canvas.add_text(content, position.real, position.imag, height, angle)


def _annotate_beams(canvas: Canvas, beams: list[Beam], text_height: float, style: StyleSampler) -> None:
    rng, leaders = style.rng, StrokeBuilder()
    for beam in beams:
        if beam.length < 1500:
            continue
        anchor = beam.start + beam.direction * complex(beam.length * rng.uniform(0.15, 0.7), beam.width / 2)
        offset = text_height / 3
        if style.sample_occurrence("beam leaders", 0.45, 0.4):
            offset = text_height * rng.uniform(3, 7)
            leaders.add_segment(anchor, anchor + beam.direction * offset * 1j)
        _add_label(canvas, 0, anchor + beam.direction * offset * 1j, text_height, cmath.phase(beam.direction), style)
    canvas.add_symbol("label", leaders.build())


def _annotate_slabs(canvas: Canvas, slabs: list[Panel], text_height: float, style: StyleSampler) -> None:
    """Label `slabs`, and draw their span arrows, tags or the hatching of sunken slabs."""
    marks, hatching = StrokeBuilder(), StrokeBuilder()
    mark = style.get_choice("slab mark", {None: 6, "arrows": 2, "circle": 1, "box": 1})
    for slab in slabs:
        if slab.width * slab.depth < 12e6 and style.sample_occurrence("sunken slabs", 0.2, 0.1, 0.4):
            spacing = style.get_log_uniform("sunken hatch", 150, 500)
            hatching.with_frame(slab.corner, slab.direction).add_hatch(0, 0, slab.width, slab.depth, spacing)
        if min(slab.width, slab.depth) < 8 * text_height:
            continue
        centre = slab.get_point(slab.width / 2, slab.depth / 2)
        local = marks.with_frame(centre, slab.direction)
        _add_label(canvas, 1, centre - text_height * (1 + 0.5j), text_height, 0, style)
        if mark == "circle":
            local.add_arc(0, text_height * 1.8)
        elif mark == "box":
            local.add_rect(-2.5 * text_height, -text_height, 2.5 * text_height, text_height)
        elif mark == "arrows":
            for direction in (1, 1j)[: style.rng.randint(1, 2)]:
                tip, barb = 3 * text_height * direction, text_height * direction * (0.8 - 0.4j)
                local.add_path(tip - barb, tip, -tip, barb - tip)
    canvas.add_symbol("marker", marks.build())
    canvas.add_symbol("other", hatching.build())


def _annotate_footings(
    canvas: Canvas, footings: list[Footing], paper_scale: float, text_height: float, plan_style: StyleSampler
) -> None:
    """Label `footings`, and in some styles dimension their sides or their piles."""
    style = plan_style.get_scope("structure")
    drafter = DimensionDrafter(canvas, paper_scale * 0.6, plan_style.get_scope("dimensions"))
    leaders = StrokeBuilder()
    for footing in footings:
        corner = complex(*footing.polygon.bounds[2:])
        if style.get_bool("footing leaders", 0.25):
            leaders.add_path(corner - 200 - 200j, corner + text_height * (1 + 1j), corner + text_height * (5 + 1j))
        _add_label(canvas, 2, corner + text_height * (1 + 1.2j), text_height, 0, style)
        if not style.sample_occurrence("footing dimensions", 0.6, 0.3, 1.5):
            continue
        points = footing.piles if footing.piles and style.get_bool("pile dimensions", 0.5) else footing.corners
        for rotation in (1, 1j):
            local = [point / rotation for point in points]
            stops = sorted({round(point.real) for point in local} | ({0} if style.get_bool("to axes", 0.6) else set()))
            extension = style.get_log_uniform("dimension offset", 250, 800)
            direction = footing.direction * rotation
            origin = footing.centre + direction * 1j * (min(point.imag for point in local) - extension)
            drafter.draw_chain(ArcFrame(origin, direction), [float(stop) for stop in stops], extension)
    canvas.add_symbol("label", leaders.build())
    canvas.add_symbol("dimension", drafter.builder.build(), origin=Origin.DIMENSION)
