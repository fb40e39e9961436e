"""The CSV schedule writer."""

from itertools import compress

import numpy as np

from planspot.analysis import Takeoff
from planspot.core.pages import get_scales, map_to_file
from planspot.scale import describe_scale
from planspot.storage import format_csv


def _build_display_columns(takeoff: Takeoff) -> dict[str, list]:
    """Return each symbol's schedule number, and its size in the display units."""
    lines, units = takeoff.schedule.get_lines_by_symbol(), takeoff.display_units
    sides = (
        (symbol.length_mm, symbol.depth_mm) if symbol.width_mm is None else (symbol.width_mm, symbol.height_mm)
        for symbol in takeoff.symbols
    )
    return {
        "number": [lines[symbol.id].number if symbol.id in lines else None for symbol in takeoff.symbols],
        "size": [units.format_size(*symbol_sides) for symbol_sides in sides],
    }


def render_takeoff(takeoff: Takeoff) -> bytes:
    """Return a CSV file with one row per counted symbol."""
    table = takeoff.symbol_table | _build_display_columns(takeoff)
    is_counted = table.pop("counted")
    views = takeoff.spotting.views
    multipliers = [1 if view is None else views[view].multiplier for view in table["view"]]
    view_names = [view.level or view.title or f"{view.kind} {index + 1}" for index, view in enumerate(views)]
    table["view"] = [None if view is None else view_names[view] for view in table["view"]]
    drawing, centres = takeoff.spotting.drawing, np.c_[table["x_mm"], table["y_mm"]]
    table["x_mm"], table["y_mm"] = map_to_file(drawing, centres).round(1).T.tolist()
    table["scale"] = [describe_scale(scale) for scale in get_scales(drawing, centres)]
    table["multiplier"] = multipliers
    return format_csv(table, compress(zip(*table.values(), strict=True), is_counted))
