"""Floor framing: concrete beams, shear walls, steel members, timber joists and slab openings."""

from itertools import pairwise

import numpy as np
import shapely

from planspot.core import Array, Origin
from planspot.generator.building.beams import CORE_USES, convert_wall_to_beams
from planspot.generator.building.elements import Beam, Storey
from planspot.generator.canvas import Canvas
from planspot.generator.drafting.circulation import draw_floor_opening
from planspot.generator.drafting.outlines import (
    Panel,
    apply_dashes,
    convert_to_strokes,
    get_beam_corners,
    get_edges,
    make_beam_polygons,
    make_lines,
    make_polygons,
    merge_polygons,
    subtract_polygons,
)
from planspot.generator.drafting.stairs import draw_stair
from planspot.generator.geometry import make_frame_matrix, subdivide_interval
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_JUNCTIONS = {"merged": 45, "butted": 22, "crossing": 18, "boxes": 15}


def draw_concrete_beams(canvas: Canvas, beams: list[Beam], supports: Array, style: StyleSampler) -> None:
    """Draw the faces of `beams`. In most styles they end at the polygons `supports`."""
    junctions = style.get_choice("junctions", _JUNCTIONS)
    supports = supports if style.get_bool("stops at supports", 0.75) else supports[:0]
    primary = [beam for beam in beams if beam.is_primary]
    secondary = [beam for beam in beams if not beam.is_primary]
    if junctions == "merged":
        lines = subtract_polygons(get_edges(merge_polygons(make_beam_polygons(beams))), supports)
    elif junctions == "butted":
        primary_polygons = make_beam_polygons(primary)
        secondary_edges = get_edges(merge_polygons(make_beam_polygons(secondary)))
        edges = np.r_[get_edges(merge_polygons(primary_polygons)), subtract_polygons(secondary_edges, primary_polygons)]
        lines = subtract_polygons(edges, supports)
    elif junctions == "crossing":
        corners = [get_beam_corners(beam, is_extended=style.get_bool("extended", 0.5)) for beam in beams]
        lines = subtract_polygons(make_lines([face for ring in corners for face in (ring[:2], ring[2:])]), supports)
    else:
        primary_polygons = make_beam_polygons(primary)
        boxes = np.r_[primary_polygons, subtract_polygons(make_beam_polygons(secondary), primary_polygons)]
        lines = shapely.simplify(subtract_polygons(boxes, supports), 1)
    canvas.add_symbol("concrete_beam", apply_dashes(convert_to_strokes(lines), style, 0.12))
    if style.get_bool("centre lines", 0.12):
        canvas.add_symbol("axis", convert_to_strokes(make_lines([(beam.start, beam.end) for beam in beams])))


def draw_shear_walls(canvas: Canvas, storey: Storey, columns: Array, style: StyleSampler) -> Array:
    """Draw closed outlines of the concrete walls of cores and at some junctions, and return their polygons."""
    core_uses = style.get_choice("cores", {(): 5, ("lift",): 3, CORE_USES: 1.5})
    limb = style.get_optional("limbs", 0.2, 700, 2200)
    junction_fraction = style.get_uniform("junction fraction", 0.2, 0.6)
    parts = []
    for wall in storey.walls:
        width = max(wall.thickness, 200)
        if any(cell.use in core_uses for cell in wall.cells) and style.rng.sample_bool(0.8):
            parts += convert_wall_to_beams(wall, width, is_primary=True)
        elif limb and not wall.is_curved:
            for end, inward in ((wall.start, wall.frame.direction), (wall.end, -wall.frame.direction)):
                if style.get_bool(f"junction {end:.0f}", junction_fraction) and style.rng.sample_bool(0.8):
                    length = min(wall.length, limb * style.rng.uniform(0.3, 1.3))
                    parts.append(Beam(end, end + inward * length, width, True))
    polygons = merge_polygons(make_beam_polygons(parts))
    strokes = convert_to_strokes(subtract_polygons(get_edges(polygons), columns))
    canvas.add_symbol("wall", strokes)
    if style.get_bool("filled", 0.35):
        canvas.add_symbol("wall", convert_to_strokes(polygons), origin=Origin.HATCH)
    return polygons


def draw_steel_beams(
    canvas: Canvas, beams: list[Beam], panels: list[Panel], columns: Array, style: StyleSampler
) -> None:
    """Draw `beams` as single lines or flanges, with infill members and bracing in `panels`."""
    builder = StrokeBuilder()
    flange = style.get_optional("flange", 0.4, 100, 260)
    setback = style.get_optional("setback", 0.65, 20, 250)
    offsets = [-flange / 2, flange / 2, *[0] * style.get_bool("web", 0.35)] if flange else [0]
    segments = [
        (beam.start + beam.direction * complex(inset, offset), beam.end + beam.direction * complex(-inset, offset))
        for beam in beams
        for inset in [0 if beam.is_primary else setback + flange / 2]
        for offset in offsets
    ]
    lines = subtract_polygons(make_lines(segments), columns, 1 + setback)
    spacing = style.get_optional("infill", 0.75, 900, 2800)
    overrun = min(beam.width for beam in beams) / 2 - setback - flange / 2
    for panel in panels:
        oriented = panel.rotate() if style.get_bool("across", 0.5) else panel
        local = builder.with_frame(oriented.corner, oriented.direction)
        for x in subdivide_interval(0, oriented.width, spacing)[1:-1] if spacing else ():
            for offset in offsets:
                local.add_line(x + offset * 0.6, -overrun, x + offset * 0.6, oriented.depth + overrun)
        if style.sample_occurrence("bracing", 0.3, 0.08, 0.3):
            local.add_cross(0, 0, oriented.width, oriented.depth)
    canvas.add_symbol("steel_beam", convert_to_strokes(lines))
    canvas.add_symbol("steel_beam", builder.build())


def draw_joists(canvas: Canvas, storey: Storey, style: StyleSampler) -> None:
    """Draw timber joists over groups of rooms, with rim boards, built-up beams and blocking."""
    rng, builder = style.rng, StrokeBuilder()
    spacing = style.get_choice("spacing", {305: 1, 406: 4, 450: 1, 488: 1, 610: 3, 900: 0.5, 1220: 0.5})
    width = style.get_choice("width", {0: 3, 38: 4, 45: 1, 64: 1.5, 89: 2})
    for wing in storey.wings:
        is_vertical = rng.sample_bool(0.5)
        if style.get_bool("per room", 0.4):
            boxes = [(cell.x0, cell.y0, cell.x1, cell.y1) for cell in wing.cells if cell.use not in CORE_USES]
        else:
            xs, ys = ([wing.xs[0], wing.xs[-1]], wing.ys) if is_vertical else (wing.xs, [wing.ys[0], wing.ys[-1]])
            xs, ys = ([stops[0], *stops[2:-1:2], stops[-1]] for stops in (xs, ys))
            boxes = [(x0, y0, x1, y1) for x0, x1 in pairwise(xs) for y0, y1 in pairwise(ys)]
        for x0, y0, x1, y1 in boxes:
            panel = Panel(wing.get_point(x0, y0), wing.frame.get_tangent(x0), x1 - x0, y1 - y0)
            if is_vertical == style.sample_occurrence("rotated", 0.5, 0.1, 0.4):
                panel = panel.rotate()
            _draw_joist_panel(builder.with_frame(panel.corner, panel.direction), panel, spacing, width, style)
    canvas.add_symbol("beam", builder.build())


def _draw_joist_panel(builder: StrokeBuilder, panel: Panel, spacing: float, width: float, style: StyleSampler) -> None:
    inset = style.get_optional("bearing", 0.6, 20, 120)
    stops = np.arange(style.rng.uniform(0.3, 1) * spacing, panel.width - width, spacing).tolist()
    for x in stops:
        if width and style.get_bool("closed ends", 0.5):
            builder.add_rect(x, inset, x + width, panel.depth - inset)
            continue
        for offset in {0, width}:
            builder.add_line(x + offset, inset, x + offset, panel.depth - inset)
    if style.get_bool("rim", 0.6):
        builder.add_rect(0, 0, panel.width, panel.depth)
        builder.add_rect(0, 0, panel.width, panel.depth, inset=max(inset, 38))
    if style.sample_occurrence("girders", 0.6):
        for ply in range(style.rng.randint(2, 4)):
            builder.add_line(0, -45 * ply, panel.width, -45 * ply)
    if style.sample_occurrence("blocking", 0.3):
        for index, (start, end) in enumerate(pairwise(stops)):
            for offset in {0, width}:
                y = panel.depth / 2 + offset + index % 2 * width
                builder.add_line(start + width, y, end, y)


def draw_slab_openings(canvas: Canvas, storey: Storey, panels: list[Panel], style: StyleSampler) -> list[Panel]:
    """Draw openings, stairs and ducts in `panels`, and return the panels that have a slab."""
    rng = style.rng
    cores = [
        [wing.get_point(x, y) for x, y in ((c.x0, c.y0), (c.x1, c.y0), (c.x1, c.y1), (c.x0, c.y1))]
        for wing in storey.wings
        for c in wing.cells
        if c.use in CORE_USES
    ]
    centres = np.array([panel.get_point(panel.width / 2, panel.depth / 2) for panel in panels], np.complex128)
    tree = shapely.STRtree(make_polygons(cores))
    core_indices = set(tree.query(shapely.points(centres.real, centres.imag), "within")[0].tolist())
    slabs = []
    for index, panel in enumerate(panels):
        is_small = panel.width * panel.depth < 25e6
        if index in core_indices or (is_small and style.sample_occurrence("voids", 0.6, 0.03, 0.2)):
            upright = panel.rotate() if panel.width > panel.depth else panel
            if upright.width > 1900 and upright.depth > 3000 and style.sample_occurrence("stairs", 0.3, 0.7):
                stair = draw_stair(upright.width, upright.depth, style.get_scope("stair"))
                canvas.add_symbol("stair", stair.build(), make_frame_matrix(upright.corner, upright.direction))
            else:
                hole = draw_floor_opening(panel.width, panel.depth, style.get_scope(rng.sample_bool(0.25)))
                canvas.add_symbol("hole", hole.build(), make_frame_matrix(panel.corner, panel.direction))
            continue
        slabs.append(panel)
        if min(panel.width, panel.depth) > 1200 and style.sample_occurrence("ducts", 0.55, 0.05, 0.35):
            rotated = rng.choose(panel, panel.rotate(), panel.rotate().rotate(), panel.rotate().rotate().rotate())
            width, depth = (rng.sample_log_uniform(250, min(1800, size / 2)) for size in (rotated.width, rotated.depth))
            x = (rotated.width - width) * rng.choose(0, 0, rng.random())
            y = (rotated.depth - depth) * rng.choose(0, 0, 0, rng.random())
            hole = draw_floor_opening(width, depth, style.get_scope("duct"), is_edged=True)
            canvas.add_symbol("hole", hole.build(), make_frame_matrix(rotated.get_point(x, y), rotated.direction))
    return slabs
