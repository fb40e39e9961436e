"""The HTML result page writer. Quantities are formatted here, by the schedule, so the page's scripts compute none."""

import base64
import html
import json
from dataclasses import replace
from string import Template
from typing import Any

import numpy as np
import shapely

from planspot.analysis import Schedule, Takeoff
from planspot.core import UNKNOWN, Array, Box, DisplayUnits, Measure
from planspot.viewer import STATIC, build_scene, pack_array
from planspot.writers.result import build_summary

TABLE_NAMES = ("summary", "doors", "windows", "rooms", "walls")
ANCHOR_CANDIDATE_COUNT = 15


def render_takeoff(takeoff: Takeoff) -> str:
    """Return the page as one self-contained document, which also works as the `srcdoc` of an iframe."""
    data = _build_page_data(takeoff)
    return Template((STATIC / "page/page.html").read_text("utf-8")).substitute(
        title=html.escape(data["summary"]["source"]),
        style="".join((STATIC / name).read_text("utf-8") for name in ("style.css", "page/page.css")),
        modules=_build_import_map(),
        # Without "<", no name or text can end the script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _build_page_data(takeoff: Takeoff) -> dict[str, Any]:
    """Return what page/model.js reads."""
    spotting = takeoff.spotting
    summary = build_summary(takeoff)
    schedule = takeoff.schedule
    if spotting.drawing.unselected_count:  # The views outside a selection are no part of its page.
        selected_views = {None, *np.unique(spotting.view).tolist()}
        summary["views"] = [view if index in selected_views else None for index, view in enumerate(summary["views"])]
        schedule = replace(schedule, levels=[level for level in schedule.levels if level.view in selected_views])
    scene = build_scene(spotting)
    origin = np.array(scene["origin"])
    return {
        "summary": summary,
        "scene": scene,
        **_build_stroke_columns(takeoff),
        "symbols": _build_symbol_columns(takeoff, schedule),
        "rooms": _build_rooms(takeoff, origin),
        "walls": _build_walls(takeoff, schedule, origin),
        "levels": [
            {
                "key": f"level_{index}",
                "isScaleGuessed": level.is_scale_guessed,
                **{name: getattr(level, name) for name in ("name", "view", "page", "multiplier", "scale")},
            }
            for index, level in enumerate(schedule.levels)
        ],
        # Warnings, views that are not counted and doubtful symbols have lists of their own.
        "checks": [
            {"topic": check.topic, "message": check.message, "box": _list_coordinates(check.bbox_mm, origin)}
            for check in schedule.checks
            if check.bbox_mm and check.symbol is None and (check.view is None or spotting.views[check.view].counted)
        ],
        "units": schedule.units,
        "display": {units: _format_quantities(takeoff, replace(schedule, units=units)) for units in DisplayUnits},
    }


def _build_stroke_columns(takeoff: Takeoff) -> dict[str, Any]:
    """Return the class of each stroke, the index of its symbol, and whether it is counted."""
    spotting = takeoff.spotting
    symbol_index = np.full(len(spotting), UNKNOWN)
    is_counted = ~np.isin(spotting.view, [index for index, view in enumerate(spotting.views) if not view.counted])
    for index, symbol in enumerate(takeoff.symbols):
        symbol_index[symbol.rows] = index
        is_counted[symbol.rows] = symbol.counted
    return {
        "label": pack_array(spotting.label, "int16"),
        "symbol": pack_array(symbol_index, "int32"),
        "counted": pack_array(is_counted, "uint8"),
    }


def _build_symbol_columns(takeoff: Takeoff, schedule: Schedule) -> dict[str, list[Any]]:
    """Return the symbol table, with each symbol's schedule line and any finding about it."""
    lines_by_symbol = schedule.get_lines_by_symbol()
    lines = [lines_by_symbol.get(symbol.id) for symbol in takeoff.symbols]
    totals = {line: line.total for line in schedule.lines}
    findings = {finding.symbol: finding.message for finding in takeoff.building.findings}
    return takeoff.symbol_table | {
        "number": [line and line.number for line in lines],
        "line_total": [line and totals[line] for line in lines],
        "line_width_mm": [line and line.width_mm for line in lines],
        "finding": [findings.get(symbol.id) for symbol in takeoff.symbols],
    }


def _list_coordinates(points: Any, origin: Array) -> list[int]:
    """Return points or a box as a flat list of x, y pairs, in whole millimetres from `origin`."""
    return np.rint(np.reshape(np.asarray(points), (-1, 2)) - origin).astype(np.int64).ravel().tolist()


def _build_rooms(takeoff: Takeoff, origin: Array) -> list[dict[str, Any]]:
    boxes = {symbol.id: symbol.bbox_mm for symbol in takeoff.symbols}
    return [
        {
            **{name: getattr(room, name) for name in ("id", "view", "name", "number", "symbols")},
            "box": _list_coordinates(room.polygon.bounds, origin),
            "anchor": _list_coordinates(_find_label_anchor(room.polygon, [boxes[i] for i in room.symbols]), origin),
            "rings": [_list_coordinates(ring.coords, origin) for ring in shapely.get_rings(room.polygon)],
        }
        for room in takeoff.rooms
    ]


def _find_label_anchor(polygon: shapely.Polygon, symbol_boxes: list[Box]) -> Array:
    """Return the point on a vertical line through the middle of `polygon` that is farthest from walls and symbols."""
    centre = polygon.centroid if polygon.contains(polygon.centroid) else polygon.point_on_surface()
    ys = np.append(centre.y, np.linspace(polygon.bounds[1], polygon.bounds[3], ANCHOR_CANDIDATE_COUNT))
    points = shapely.points(np.full(len(ys), centre.x), ys)
    obstacles = shapely.GeometryCollection([polygon.boundary, *(shapely.box(*box) for box in symbol_boxes)])
    clearances = np.where(shapely.contains(polygon, points), shapely.distance(points, obstacles), -1)
    return shapely.get_coordinates(points[clearances.round().argmax()])


def _build_walls(takeoff: Takeoff, schedule: Schedule, origin: Array) -> list[dict[str, Any]]:
    return [
        {
            "id": wall.id,
            "view": wall.view,
            "position": item.position,
            "isExterior": wall.is_exterior,
            "box": _list_coordinates(wall.centreline.bounds, origin),
            "points": _list_coordinates(wall.centreline.coords, origin),
        }
        for wall, item in zip(takeoff.walls, schedule.walls, strict=True)
    ]


def _format_quantities(takeoff: Takeoff, schedule: Schedule) -> dict[str, Any]:
    """Return the tables, and the measurements of each symbol, room and wall, as text in the units of `schedule`."""
    units = schedule.units

    def format_values(measure: Measure, *values: float | None) -> list[str | None]:
        return [None if value is None else units.format_quantity(value, measure) for value in values]

    symbol_sides = (
        (symbol.length_mm, symbol.depth_mm) if symbol.width_mm is None else (symbol.width_mm, symbol.height_mm)
        for symbol in takeoff.symbols
    )
    return {
        "tables": {name: schedule.build_table(name).to_dict() for name in TABLE_NAMES},
        "sizeUnit": units.get_symbol(Measure.SIZE),
        "symbolSizes": [
            " × ".join(units.format_number(side, Measure.SIZE) for side in sides if side is not None)
            for sides in symbol_sides
        ],
        "rooms": [
            format_values(Measure.AREA, room.area_m2, room.printed_area_m2)
            + format_values(Measure.LENGTH, room.perimeter_m, room.net_perimeter_m)
            for room in schedule.rooms
        ],
        "walls": [
            format_values(Measure.SIZE, wall.thickness_mm or None)
            + format_values(Measure.LENGTH, wall.length_m, wall.net_length_m)
            for wall in schedule.walls
        ],
    }


def _build_import_map() -> str:
    """Return an import map of data URLs, so that the modules import each other as they do from the review server."""
    modules = {
        f"planspot/{path.relative_to(STATIC).as_posix()}": "data:text/javascript;base64,"
        + base64.b64encode(path.read_bytes()).decode()
        for path in sorted(STATIC.rglob("*.js"))
    }
    return json.dumps({"imports": modules})
