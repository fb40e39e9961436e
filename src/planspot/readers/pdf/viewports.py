"""Read the measuring scales that a PDF page stores in its viewports."""

import logging
from typing import Any

from planspot.core import PlanspotError, Viewport
from planspot.readers.pdf.streams import get_items
from planspot.scale import MM_PER_UNIT, parse_units

logger = logging.getLogger(__name__)

MAX_VIEWPORTS = 200  # Per page.


def read_viewports(page: Any, page_number: int, user_unit: float) -> list[Viewport]:
    """Return the viewports of a pypdf page that have a scale, in millimetres of building per point."""
    viewports = []
    for entry in get_items(page, "/VP")[:MAX_VIEWPORTS]:
        try:
            viewports.append(_parse_viewport(entry, page_number, user_unit))
        except (LookupError, TypeError, ValueError):
            logger.debug("A viewport on page %d has no rectilinear scale", page_number)
    return viewports


def _parse_viewport(entry: Any, page_number: int, user_unit: float) -> Viewport:
    number_format = entry["/Measure"]["/X"][0].get_object()
    factor = float(number_format["/C"]) / user_unit
    if not 1e-9 < factor < 1e9:
        raise ValueError(f"conversion factor {factor} is out of range")
    try:
        units = [parse_units(number_format["/U"])]
    except (PlanspotError, KeyError):  # AutoCAD leaves the model's unit blank.
        units = list(MM_PER_UNIT.values())
    box = None
    if "/BBox" in entry:
        x0, y0, x1, y1 = (float(side.get_object()) for side in entry["/BBox"])
        box = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
    return Viewport(page_number, box, tuple(factor * unit for unit in units))
