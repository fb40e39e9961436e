"""Convert a file's units to millimetres, by weighing its header against its content. See docs/scale.md."""

from planspot.scale.diagnostics import report_scales
from planspot.scale.display import detect_display_units
from planspot.scale.resolution import resolve_scale, select_scales, set_view_scale
from planspot.scale.sources import STATED_SOURCES, Source, describe_scale
from planspot.scale.units import (
    MM_PER_PIXEL,
    MM_PER_POINT,
    MM_PER_UNIT,
    format_scale,
    parse_imperial_length,
    parse_scale,
    parse_units,
)

__all__ = [
    "MM_PER_PIXEL",
    "MM_PER_POINT",
    "MM_PER_UNIT",
    "STATED_SOURCES",
    "Source",
    "describe_scale",
    "detect_display_units",
    "format_scale",
    "parse_imperial_length",
    "parse_scale",
    "parse_units",
    "report_scales",
    "resolve_scale",
    "select_scales",
    "set_view_scale",
]
