"""Annotation, parking, services, site features and finishes: hard negatives for the building's classes."""

from collections.abc import Callable

import numpy as np

from planspot.generator.canvas import Canvas, Floor
from planspot.generator.clutter import facades, margins, notation, parking, services, site, surfaces
from planspot.generator.clutter.context import ClutterContext
from planspot.generator.library import SymbolLibrary
from planspot.generator.sampling import RandomSampler

__all__ = ["add_clutter"]

# The probability of each kind of clutter in a plan of density 1.
CLUTTER_PROBABILITIES: dict[Callable[[ClutterContext], None], float] = {
    facades.draw_canopies: 0.3,
    facades.draw_fins: 0.07,
    facades.draw_shrubs: 0.2,
    margins.draw_legend: 0.04,
    margins.draw_title_frame: 0.16,
    margins.draw_schedule: 0.16,
    margins.draw_scale_bar: 0.18,
    margins.draw_symbol_legend: 0.06,
    margins.draw_caption: 0.15,
    margins.draw_elevation: 0.07,
    notation.draw_room_tags: 0.2,
    notation.draw_opening_tags: 0.28,
    notation.draw_wall_tags: 0.07,
    notation.draw_construction_lines: 0.12,
    notation.draw_leaders: 0.26,
    notation.draw_section_marks: 0.25,
    notation.draw_elevation_marks: 0.08,
    notation.draw_level_marks: 0.3,
    notation.draw_centre_crosses: 0.12,
    notation.draw_arrows: 0.1,
    notation.draw_north_arrow: 0.25,
    notation.draw_revision_clouds: 0.05,
    notation.draw_callouts: 0.07,
    parking.draw_forecourt: 0.11,
    services.draw_sprinklers: 0.06,
    services.draw_mechanical_units: 0.1,
    services.draw_devices: 0.1,
    services.draw_electrics: 0.22,
    services.draw_ducts: 0.06,
    services.draw_pipes: 0.08,
    services.draw_radiators: 0.04,
    services.draw_drains: 0.12,
    services.draw_hydrants: 0.12,
    site.draw_court: 0.06,
    site.draw_manholes: 0.1,
    site.draw_kerb_ramps: 0.06,
    site.draw_wheelchair_signs: 0.06,
    site.draw_garden: 0.1,
    site.draw_trees: 0.15,
    site.draw_pot_plants: 0.22,
    site.draw_people: 0.03,
    site.draw_boundary: 0.15,
    site.draw_road: 0.08,
    site.draw_contours: 0.06,
    surfaces.draw_floor_finishes: 0.28,
    surfaces.draw_terraces: 0.15,
    surfaces.draw_ceiling_grids: 0.07,
    surfaces.draw_overhead_lines: 0.15,
    surfaces.draw_room_diagonals: 0.03,
    surfaces.draw_roof_outline: 0.1,
    surfaces.draw_joists: 0.04,
    surfaces.draw_voids: 0.12,
}
MIN_STROKE_BUDGET = 600


def add_clutter(
    canvas: Canvas, floor: Floor, numpy_rng: np.random.Generator, library: SymbolLibrary | None = None
) -> None:
    """Add a random subset of CLUTTER_PROBABILITIES to `canvas`.

    Args:
        canvas: The plan so far. Each kind of clutter has a stroke budget proportional to its stroke count.
        floor: The rooms and the footprint to draw in and around.
        numpy_rng: The source of all random choices.
        library: Plants, cars, service symbols, north arrows and scale bars to mix with the parametric ones.
    """
    rng = RandomSampler.from_numpy(numpy_rng)
    context = ClutterContext(canvas, floor, rng, library)
    stroke_count = sum(len(symbol.strokes) for symbol in canvas.symbols)
    density = rng.choose(0.15, 0.5, 1, 1, 1.8)
    selected = [draw for draw, probability in CLUTTER_PROBABILITIES.items() if rng.sample_bool(probability * density)]
    for draw in [parking.draw_parking, *[notation.draw_room_names] * rng.sample_bool(0.8), *selected]:
        context.budget = max(MIN_STROKE_BUDGET, stroke_count * rng.sample_log_uniform(0.1, 0.6))
        draw(context)
