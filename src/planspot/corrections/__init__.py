"""Manual corrections, stored separately from the drawing and applicable to any result for it."""

from planspot.corrections.corrector import Corrector, apply_corrections
from planspot.corrections.counts import store_count
from planspot.corrections.edits import (
    Anchor,
    Edit,
    LayerRule,
    PlacedSymbol,
    RoomRule,
    ScaleRule,
    ViewRule,
    WallRule,
    select_active_edits,
)
from planspot.corrections.grouping import find_connected_strokes
from planspot.corrections.journal import ConflictError, Journal, get_corrections_path, has_corrections
from planspot.corrections.placed import find_view
from planspot.corrections.scales import apply_scale_rules, apply_stored_scales, attach_given_scale, select_scale_rules

__all__ = [
    "Anchor",
    "ConflictError",
    "Corrector",
    "Edit",
    "Journal",
    "LayerRule",
    "PlacedSymbol",
    "RoomRule",
    "ScaleRule",
    "ViewRule",
    "WallRule",
    "apply_corrections",
    "apply_scale_rules",
    "apply_stored_scales",
    "attach_given_scale",
    "find_connected_strokes",
    "find_view",
    "get_corrections_path",
    "has_corrections",
    "select_active_edits",
    "select_scale_rules",
    "store_count",
]
