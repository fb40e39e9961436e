"""The JSON result writer."""

import json
from typing import Any

import numpy as np
import shapely

from planspot.analysis import Takeoff
from planspot.core import Drawing, Overrides, Scale, Taxonomy
from planspot.core.geometry.boxes import union_boxes
from planspot.core.pages import has_file_layout, map_to_file, restore_file_layout
from planspot.scale import describe_scale
from planspot.writers.building import DECIMALS_MM, build_building_keys

FORMAT_VERSION = 1  # Adding a key does not change the version.
OPTIONAL_SYMBOL_KEYS = ("tag", "status", "width_mm", "height_mm", "width_source", "height_source")


def render_takeoff(takeoff: Takeoff) -> bytes:
    """Return the JSON result in UTF-8."""
    text = json.dumps(build_result_dict(takeoff), ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace") + b"\n"


def build_summary(takeoff: Takeoff) -> dict[str, Any]:
    """Return the keys of the JSON result that describe the whole drawing. No symbol is measured.

    Boxes are in drawing coordinates, as the viewer needs them.
    """
    spotting, drawing = takeoff.spotting, takeoff.spotting.drawing
    view_counts = [spotting.counts(index) for index in range(len(spotting.views))]
    return {
        "format": FORMAT_VERSION,
        "source": drawing.name.encode(errors="replace").decode(),  # A file name need not be valid Unicode.
        "strokes": len(drawing),
        "unselected_strokes": drawing.unselected_count,
        "mm_per_unit": drawing.scale.mm_per_unit,
        "scale": _build_scale_entry(drawing.scale),
        "extent_mm": np.round(drawing.extent_mm, DECIMALS_MM).tolist(),
        "counts": spotting.counts(),
        "counts_all_floors": spotting.count_all_floors(),
        "warnings": [entry.format_message() for entry in takeoff.diagnostics],
        "diagnostics": [{"code": entry.code, "parameters": entry.parameters} for entry in takeoff.diagnostics],
        "skipped": {name: int(skipped_count) for name, skipped_count in drawing.skipped.items()},
        "views": [
            {
                "kind": view.kind,
                "title": view.title,
                "bbox_mm": np.round(view.bbox_mm, DECIMALS_MM).tolist(),
                "counted": bool(view.counted),
                "reason": view.reason,
                "level": view.level,
                "multiplier": view.multiplier,
                "is_corrected": view.is_corrected,
                **({"given_level": view.given_level} if view.given_level else {}),
                "counts": dict(counts),
            }
            for view, counts in zip(spotting.views, view_counts, strict=True)
        ],
    }


def build_result_dict(takeoff: Takeoff) -> dict[str, Any]:
    """Return the JSON result. Segments of a countable class that are not in "counts" are listed in "uncounted"."""
    spotting, table = takeoff.spotting, takeoff.symbol_table
    countable = {entry.name for entry in spotting.taxonomy.classes if entry.countable}
    symbol_keys = {
        symbol_id: {name: table[name][row] for name in ("id", "type", "view")}
        | {name: table[name][row] for name in OPTIONAL_SYMBOL_KEYS if table[name][row] is not None}
        for row, symbol_id in enumerate(table["id"])
    }
    scores = dict(zip(table["id"], table["score"], strict=True))
    ids = spotting.drawing.ids.tolist()
    result: dict[str, Any] = build_summary(takeoff) | {"segments": [], "uncounted": []}
    result["pages"] = _build_page_entries(spotting.drawing)
    statuses = spotting.drawing.layer_statuses
    result["layer_statuses"] = {
        name: statuses[name].name.lower() for name in spotting.drawing.layers if name in statuses
    }
    boxes = [segment.bbox_mm for segment in spotting.segments]
    if not has_file_layout(spotting.drawing):
        in_file = restore_file_layout(spotting.drawing)
        boxes = [tuple(union_boxes(in_file.strokes.bounds[segment.rows])) for segment in spotting.segments]
        result["extent_mm"] = np.round(in_file.extent_mm, DECIMALS_MM).tolist()
        view_boxes = map_to_file(spotting.drawing, np.array([view.bbox_mm for view in spotting.views]))
        for view_entry, box in zip(result["views"], view_boxes.round(DECIMALS_MM).tolist(), strict=True):
            view_entry["bbox_mm"] = box
    for segment, box in zip(spotting.segments, np.round(boxes, DECIMALS_MM).tolist(), strict=True):
        entry = {
            "class": segment.name,
            "kind": segment.kind,
            **symbol_keys.get(segment.id, {}),
            "score": round(segment.score, 4),
            "evidence": segment.evidence.name.lower(),
            "bbox_mm": box,
            "entities": [ids[row] for row in segment.rows.tolist()],
        }
        if (score := scores.get(segment.id, entry["score"])) != entry["score"]:
            entry |= {"score": score, "label_score": entry["score"]}
        if segment.id is None and len(spotting.views) > 1:
            entry["entity_views"] = spotting.view[segment.rows].tolist()
        result["uncounted" if segment.name in countable and not segment.counted else "segments"].append(entry)
    result |= build_building_keys(takeoff)
    if overrides := _select_overrides(takeoff).to_dict():
        result["overrides"] = overrides
    if spotting.taxonomy != Taxonomy.default():
        result["taxonomy"] = spotting.taxonomy.to_dict()
    return result


def _select_overrides(takeoff: Takeoff) -> Overrides:
    """Return the overrides that `load_result` needs. Those of a selection disclose no tag or room outside it."""
    overrides = takeoff.spotting.overrides
    if not takeoff.spotting.drawing.unselected_count:
        return overrides
    symbols = {symbol.id: overrides.symbols[symbol.id] for symbol in takeoff.symbols if symbol.id in overrides.symbols}
    polygons = [room.polygon for room in takeoff.rooms]
    rooms = (
        room
        for room in overrides.rooms
        if not (room.name or room.number) or shapely.contains_xy(polygons, *room.points[0]).any()
    )
    return Overrides(symbols, tuple(rooms), overrides.walls)


def _build_scale_entry(scale: Scale) -> dict[str, Any]:
    return {
        "decided_by": scale.decided_by,
        "rivals": list(scale.alternatives),
        "guessed": scale.is_guessed,
        "stretch": scale.stretch,
        "description": describe_scale(scale),
    }


def _build_page_entries(drawing: Drawing) -> list[dict[str, Any]]:
    """Return an entry per page and per separately scaled view. Boxes are not rounded, as they select strokes."""
    return [
        {
            "page": page.number,
            "is_view": page.is_view,
            "bbox_mm": [side * drawing.scale.mm_per_unit for side in page.file_box],
            "mm_per_unit": (page.scale or drawing.scale).mm_per_unit,
            "scale": _build_scale_entry(page.scale or drawing.scale),
        }
        for page in drawing.placements
    ]
