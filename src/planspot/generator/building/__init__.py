"""The building model: rooms, walls, columns and openings, independent of how they are drawn."""

from planspot.generator.building.columns import add_columns
from planspot.generator.building.elements import Storey
from planspot.generator.building.layouts import BUILDINGS, create_wings
from planspot.generator.building.openings import add_openings
from planspot.generator.building.walls import add_freestanding_walls, create_walls, reshape_walls
from planspot.generator.sampling import StyleSampler

__all__ = ["BUILDINGS", "Storey", "design_storey"]

# Sampling weights of the building types that structural plans are based on, and of beam widths in millimetres.
_SMALL_LAYOUTS = {"house": 6, "flats": 1, "office": 2, "factory": 1.5}
_LARGE_LAYOUTS = {"flats": 4, "office": 3, "school": 2, "factory": 2.5, "car_park": 1.5, "hotel": 1}
_BEAM_WIDTHS = {140: 1, 150: 1, 200: 4, 230: 2, 250: 4, 254: 1, 300: 4, 305: 1, 350: 1, 400: 1, 500: 0.3}


def design_storey(building: str, area_m2: float, style: StyleSampler) -> Storey:
    """Sample a storey of the type `building`, with a floor area of approximately `area_m2`."""
    if building == "structure":
        return _design_structure(area_m2, style)
    storey = Storey(building, create_wings(building, area_m2 * 1e6, style))
    create_walls(storey, style)
    reshape_walls(storey, style)
    add_freestanding_walls(storey, style)
    add_columns(storey, style.get_scope("columns"))
    add_openings(storey, style)
    return storey


def _design_structure(area_m2: float, style: StyleSampler) -> Storey:
    """Sample a framed storey of another type, whose exterior walls have the width of its edge beams."""
    layout = style.get_choice("layout", _SMALL_LAYOUTS if area_m2 < 300 else _LARGE_LAYOUTS)
    storey = Storey(layout, create_wings(layout, area_m2 * 1e6, style))
    for wing in storey.wings:
        wing.jitter = 0
    create_walls(storey, style)
    if style.get_bool("reshaped structure", 0.25):
        reshape_walls(storey, style)
    beam_width = style.get_choice("beam width", _BEAM_WIDTHS)
    for wall in storey.walls:
        wall.role = "outer" if wall.is_exterior else "bearing" if wall.role == "bearing" else "partition"
        wall.thickness = min(wall.thickness, beam_width) if wall.role == "partition" else beam_width
    add_columns(storey, style.get_scope("columns"), is_structural=True)
    if style.get_bool("openings in structure", 0.4):
        add_openings(storey, style)
    storey.building = "structure"
    return storey
