"""Generation of one labelled plan from a seed."""

import math
from dataclasses import replace

import numpy as np

from planspot.core import PlanspotError, Spotting, make_transform
from planspot.generator.assembly import assemble_plan, transform_symbols
from planspot.generator.building import BUILDINGS, Storey, design_storey
from planspot.generator.building.elements import Cell, Wing
from planspot.generator.canvas import Canvas, Floor, Room
from planspot.generator.clutter import add_clutter
from planspot.generator.drafting.axes import draw_axes
from planspot.generator.drafting.circulation import draw_circulation
from planspot.generator.drafting.columns import draw_columns
from planspot.generator.drafting.dimensions import draw_dimensions
from planspot.generator.drafting.facades import draw_boundary, draw_curtain_walls, draw_railings, draw_surroundings
from planspot.generator.drafting.openings import draw_openings, draw_rooflights
from planspot.generator.drafting.structure import draw_structural_overlay, draw_structure
from planspot.generator.drafting.walls import draw_walls
from planspot.generator.exporters import apply_exporter_profile
from planspot.generator.furnishing import add_furnishing
from planspot.generator.geometry import make_frame_matrix
from planspot.generator.glyphs import Font
from planspot.generator.library import SymbolLibrary
from planspot.generator.sampling import RandomSampler, StyleSampler
from planspot.generator.truth import BuildingTruth, build_truth

AREA_LIMITS_M2 = (30, 200_000)


def generate(
    seed: int,
    *,
    building: str | None = None,
    area_m2: float | None = None,
    library: SymbolLibrary | None = None,
    standard_layers: bool = False,
) -> Spotting:
    """Generate one floor with the exact class, kind and instance of every stroke. Equal arguments give equal plans.

    Args:
        seed: Non-negative random seed.
        building: A key of `BUILDINGS`. By default it is sampled.
        area_m2: Approximate floor area, within `AREA_LIMITS_M2`. By default it is sampled.
        library: Symbols that replace some of the parametric ones.
        standard_layers: Put each class on its taxonomy layer and make each symbol a block. By default, layers and
            blocks are sampled.

    Raises:
        PlanspotError: `seed`, `building` or `area_m2` is invalid, or a library file is unreadable.
    """
    return _generate_plan(seed, building, area_m2, library, standard_layers)[0]


def generate_with_truth(
    seed: int, *, building: str | None = None, area_m2: float | None = None
) -> tuple[Spotting, BuildingTruth]:
    """Return the plan that `generate` gives for these arguments, and the walls and rooms that it was drawn from."""
    spotting, storeys = _generate_plan(seed, building, area_m2, None, False)
    return spotting, build_truth(storeys)


def _generate_plan(
    seed: int, building: str | None, area_m2: float | None, library: SymbolLibrary | None, standard_layers: bool
) -> tuple[Spotting, list[tuple[Storey, float]]]:
    """Return the plan, and each of its storeys with its translation along x."""
    _validate_arguments(seed, building, area_m2)
    rng, numpy_rng = RandomSampler(seed), np.random.default_rng(seed)
    design_style, style = StyleSampler(rng), StyleSampler(rng)
    apply_exporter_profile(style)
    building = building or rng.sample_weighted({name: entry.weight for name, entry in BUILDINGS.items()})
    # The minimum of two samples favours small floors: style variety benefits training more than floor size.
    area = area_m2 or min(rng.sample_log_uniform(*BUILDINGS[building].area_m2) for _ in range(2))
    storeys = [(design_storey(building, area, design_style), 0.0)]
    canvas = _draw_storey(storeys[0][0], area, style, numpy_rng, library)
    if area_m2 is None and area < 250 and rng.sample_bool(0.15):
        second_storey = design_storey(building, area, design_style)
        shift = _append_beside(canvas, _draw_storey(second_storey, area, style, numpy_rng, library), rng)
        storeys.append((second_storey, shift))
    return assemble_plan(canvas, style.get_scope("file"), standard_layers=standard_layers), storeys


def _validate_arguments(seed: int, building: str | None, area_m2: float | None) -> None:
    if seed < 0:
        raise PlanspotError(f"`seed` must be at least 0, got {seed}")
    if building is not None and building not in BUILDINGS:
        raise PlanspotError(f"`building` must be one of {', '.join(BUILDINGS)}, got {building!r}")
    if area_m2 is not None and not AREA_LIMITS_M2[0] <= area_m2 <= AREA_LIMITS_M2[1]:
        raise PlanspotError(f"`area_m2` must be from {AREA_LIMITS_M2[0]} to {AREA_LIMITS_M2[1]:,} m², got {area_m2:g}")


def _draw_storey(
    storey: Storey, area_m2: float, style: StyleSampler, numpy_rng: np.random.Generator, library: SymbolLibrary | None
) -> Canvas:
    canvas = Canvas()
    scale_weights = {50: 4, 75: 1, 100: 5} if area_m2 < 400 else {50: 1, 100: 6, 150: 2, 200: 1}
    paper_scale = style.get_choice("scale", scale_weights)
    rooms = []
    draw_columns(canvas, storey.columns, style.get_scope("columns"))
    if storey.building == "structure":
        draw_structure(canvas, storey, paper_scale, style)
    else:
        has_steel = any(column.is_steel and column.walls for column in storey.columns)
        draw_walls(canvas, storey.walls, style.get_scope("walls"), has_steel=has_steel)
        draw_railings(canvas, storey.walls, style.get_scope("railings"))
        draw_surroundings(canvas, storey.walls, style.get_scope("surroundings"))
        draw_curtain_walls(canvas, storey.walls, style)
        draw_openings(canvas, storey.walls, style, library)
        draw_circulation(canvas, storey, style, library)
        for wing in storey.wings:
            draw_rooflights(canvas, wing, style.get_scope("rooflights"))
        draw_structural_overlay(canvas, storey, style.get_scope("structure"))
        rooms = [_create_room(wing, cell) for wing in storey.wings for cell in wing.cells]
    has_axes = style.get_bool("axes", 0.85 if storey.building == "structure" else 0.62 if storey.columns else 0.3)
    margins = draw_dimensions(canvas, storey, paper_scale, style.get_scope("dimensions"), has_axes=has_axes)
    if has_axes:
        draw_axes(canvas, storey.walls, margins, paper_scale, style.get_scope("axes"))
    corners = np.array([wall.start for wall in storey.walls])
    footprint = corners.real.min(), corners.imag.min(), corners.real.max(), corners.imag.max()
    rooms = [room for room in rooms if min(room.width, room.depth) > 500]
    floor = Floor(storey.building, rooms, footprint, paper_scale)
    if area_m2 < 500 and style.get_bool("lettering as strokes", 0.04):
        _explode_texts(canvas, Font.from_rng(numpy_rng))
    if storey.building == "house" and style.get_bool("garden wall", 0.1):
        draw_boundary(canvas, footprint, style.get_scope("boundary"))
    add_furnishing(canvas, floor, numpy_rng, library)
    add_clutter(canvas, floor, numpy_rng, library)
    return canvas


def _explode_texts(canvas: Canvas, font: Font) -> None:
    """Replace the texts of `canvas` with strokes."""
    for text in canvas.texts:
        strokes = font.render_text(text.content, text.height)
        canvas.add_symbol(text.class_name, strokes, make_transform(text.x, text.y, text.angle))
    canvas.texts.clear()


def _create_room(wing: Wing, cell: Cell) -> Room:
    corner, direction, width, depth = wing.get_clear_rect(cell)
    room = Room(cell.use, width, depth, make_frame_matrix(corner, direction))
    for obstacle in cell.obstacles:
        a, b = ((point - corner) / direction for point in obstacle)
        room.obstacles.append((min(a.real, b.real), min(a.imag, b.imag), max(a.real, b.real), max(a.imag, b.imag)))
    return room


def _append_beside(canvas: Canvas, other: Canvas, rng: RandomSampler) -> int:
    """Append the contents of `other` to `canvas`, translated to its right. Return the translation."""
    right = transform_symbols(canvas.symbols).bounds[:, 2].max()
    shift = math.ceil(right - transform_symbols(other.symbols).bounds[:, 0].min() + rng.sample_log_uniform(500, 6000))
    canvas.symbols += [replace(symbol, matrix=make_transform(shift) @ symbol.matrix) for symbol in other.symbols]
    canvas.texts += [replace(text, x=text.x + shift) for text in other.texts]
    return shift
