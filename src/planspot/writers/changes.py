"""The outputs of a comparison: the JSON file and the workbook, and the table of all its formats."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from planspot.analysis import CHANGE_STATUSES, ChangeSet, Occurrence
from planspot.core import Box, DisplayUnits, Drawing
from planspot.core.pages import map_to_file
from planspot.writers.building import DECIMALS_M, DECIMALS_MM
from planspot.writers.overlay import render_overlay_page
from planspot.writers.workbook import render_workbook

FORMAT_VERSION = 1


def render_change_json(change_set: ChangeSet) -> bytes:
    """Return `changes.json`. Coordinates are those of each revision's JSON result."""
    old, new = change_set.old.takeoff.spotting.drawing, change_set.new.drawing
    registration = change_set.alignment.registration
    result: dict[str, Any] = {"format": FORMAT_VERSION, "old": old.name, "new": new.name}
    result |= {status: [] for status in CHANGE_STATUSES}
    for number, change in enumerate(change_set.changes, 1):
        entry = {"number": number, "class": change.name, "kind": change.latest.symbol.kind}
        entry |= {"bbox_mm": _map_box(new, change.bbox_mm), "distance_mm": round(change.distance_mm)}
        entry |= {"old": _describe_occurrence(old, change.old), "new": _describe_occurrence(new, change.new)}
        result[change.status].append(entry)
    result["quantities"] = [
        {"item": entry.item, "kind": entry.kind, "unit": DisplayUnits.METRIC.get_symbol(entry.measure)}
        | {key: round(getattr(entry, key), DECIMALS_M) for key in ("before", "after", "change", "measured")}
        for entry in change_set.quantities
    ]
    result["other_strokes_m"] = dict(
        zip(("old", "new"), np.round(change_set.measure_other_strokes(), 1).tolist(), strict=True)
    )
    result["alignment"] = {
        "angle_degrees": round(float(np.degrees(registration.angle)), 3),
        "scale": round(registration.scale, 5),
        "is_mirrored": registration.is_mirrored,
        "old_overlap": round(registration.source_overlap, 2),
        "new_overlap": round(registration.target_overlap, 2),
    }
    result["warnings"] = change_set.warnings
    return json.dumps(result, ensure_ascii=False, separators=(",", ":")).encode(errors="replace") + b"\n"


def render_change_workbook(change_set: ChangeSet) -> bytes:
    """Return the workbook of the new revision, with a sheet of the changes and one of the changed quantities."""
    tables = [change_set.build_change_table(), change_set.build_quantity_table()]
    return render_workbook(change_set.new.takeoff.schedule, tables)


# By file suffix.
CHANGE_FORMATS: dict[str, Callable[[ChangeSet], bytes]] = {
    "json": render_change_json,
    "html": render_overlay_page,
    "xlsx": render_change_workbook,
}


def _map_box(drawing: Drawing, box: Box) -> list[float]:
    return map_to_file(drawing, np.array([box]))[0].round(DECIMALS_MM).tolist()


def _describe_occurrence(drawing: Drawing, occurrence: Occurrence | None) -> dict[str, Any] | None:
    if occurrence is None:
        return None
    symbol = occurrence.symbol
    entry: dict[str, Any] = {"class": symbol.name, "kind": symbol.kind, "view": occurrence.view}
    for key in ("id", "tag", "width_mm", "height_mm", "length_mm", "depth_mm"):
        entry[key] = getattr(symbol, key) if occurrence.is_labelled else None
    return entry | {"bbox_mm": _map_box(drawing, occurrence.bbox_mm), "entities": drawing.ids[occurrence.rows].tolist()}
