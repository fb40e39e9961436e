"""The records that every other package shares."""

from planspot.core.arrays import Array
from planspot.core.diagnostics import Diagnostic
from planspot.core.drawing import (
    CLASS_OF_ORIGIN,
    TEXT,
    Box,
    Drawing,
    Origin,
    Page,
    References,
    Scale,
    ScaleHints,
    Status,
    Texts,
    Viewport,
)
from planspot.core.errors import LimitError, PlanspotError, ReadError
from planspot.core.geometry.strokes import Shape, Strokes, make_transform, transform_points
from planspot.core.overrides import Overrides, RoomAction, RoomOverride, SymbolOverride, WallOverride
from planspot.core.resources import MAX_CPUS_VARIABLE, get_cpu_count, get_memory_bytes
from planspot.core.spotting import LOW_SCORE_THRESHOLD, UNKNOWN, Evidence, Segment, Spotting, View
from planspot.core.taxonomy import BACKGROUND, SymbolClass, Taxonomy
from planspot.core.units import DisplayUnits, Measure

__all__ = [
    "BACKGROUND",
    "CLASS_OF_ORIGIN",
    "LOW_SCORE_THRESHOLD",
    "MAX_CPUS_VARIABLE",
    "TEXT",
    "UNKNOWN",
    "Array",
    "Box",
    "Diagnostic",
    "DisplayUnits",
    "Drawing",
    "Evidence",
    "LimitError",
    "Measure",
    "Origin",
    "Overrides",
    "Page",
    "PlanspotError",
    "ReadError",
    "References",
    "RoomAction",
    "RoomOverride",
    "Scale",
    "ScaleHints",
    "Segment",
    "Shape",
    "Spotting",
    "Status",
    "Strokes",
    "SymbolClass",
    "SymbolOverride",
    "Taxonomy",
    "Texts",
    "View",
    "Viewport",
    "WallOverride",
    "get_cpu_count",
    "get_memory_bytes",
    "make_transform",
    "transform_points",
]
