"""The measurements of the corrected labels, as JSON for the editor. Geometry is in drawing coordinates."""

import threading
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from planspot.analysis import Building, Takeoff
from planspot.core import Diagnostic, Measure, Overrides, Spotting, View
from planspot.core.overrides import get_marker_name
from planspot.core.pages import get_scales
from planspot.scale import describe_scale

WALL_ANCHOR_FRACTIONS = (0.3, 0.7)


class TakeoffCache:
    """Builds take-offs of successive corrections, and reuses the walls and rooms while the labels are unchanged."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._key: object = None
        self._building = Building()

    def build_takeoff(self, spotting: Spotting) -> Takeoff:
        """Return the take-off of `spotting`. Any thread may call this."""
        columns = (spotting.label, spotting.kind, spotting.instance, spotting.evidence)
        markers = spotting.drawing.ids[-1:].tolist()
        key = ([zlib.crc32(column.tobytes()) for column in columns], [v.counted for v in spotting.views], markers)
        with self._lock:
            if key != self._key:
                self._building = Takeoff(replace(spotting, overrides=Overrides())).building
                self._key = key
            return Takeoff(spotting, detected_building=self._building)


def serialize_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[dict[str, str]]:
    """Return the code and the message of each of `diagnostics`."""
    return [{"code": diagnostic.code, "message": diagnostic.format_message()} for diagnostic in diagnostics]


def serialize_views(spotting: Spotting, views: Sequence[View]) -> list[dict[str, Any]]:
    """Return the properties and the scale of each of `views`, which belong to the drawing of `spotting`."""
    scales = get_scales(spotting.drawing, np.reshape([view.bbox_mm for view in views], (-1, 4)))
    return [
        vars(view) | {"counted": bool(view.counted), "scale": describe_scale(scale), "isGuessed": scale.is_guessed}
        for view, scale in zip(views, scales, strict=True)
    ]


def serialize_quantities(takeoff: Takeoff) -> dict[str, Any]:
    """Return the totals, the symbols' tags and sizes, the rooms and the walls, formatted in the display units."""
    units = takeoff.display_units

    def format_size(size_mm: int | None) -> str:
        return "" if size_mm is None else units.format_quantity(size_mm, Measure.SIZE)

    return {
        "totals": format_totals([takeoff]),
        "diagnostics": serialize_diagnostics(takeoff.diagnostics),
        "symbols": {
            get_marker_name(symbol.entity) or symbol.id: [symbol.tag or "", *map(format_size, sizes)]
            for symbol in takeoff.symbols
            if any(sizes := (symbol.width_mm, symbol.height_mm)) or symbol.tag
        },
        "rooms": [
            {
                "name": room.name or "",
                "number": room.number or "",
                "view": room.view,
                "area": units.format_quantity(room.area_m2, Measure.AREA),
                "rings": [_list_points(ring) for ring in shapely.get_rings(room.polygon)],
                "anchor": _list_points(shapely.maximum_inscribed_circle(room.polygon, 50))[0],
            }
            for room in takeoff.rooms
        ],
        "walls": [
            {
                "thicknessMm": wall.thickness_mm,
                "thickness": format_size(wall.thickness_mm),
                "length": units.format_quantity(wall.length_mm / 1000, Measure.LENGTH),
                "isExterior": wall.is_exterior,
                "line": _list_points(wall.centreline),
                "anchor": _list_points(
                    shapely.line_interpolate_point(wall.centreline, WALL_ANCHOR_FRACTIONS, normalized=True)
                ),
            }
            for wall in takeoff.walls
        ],
    }


def format_totals(takeoffs: Sequence[Takeoff]) -> list[tuple[str, str]]:
    """Return the name and the text of each total of walls and rooms, with every level multiplied."""
    floors = [
        (floor, 1 if floor.view is None else takeoff.spotting.views[floor.view].multiplier)
        for takeoff in takeoffs
        for floor in takeoff.building.floors
    ]
    totals = {
        "Walls": ("wall_length_m", Measure.LENGTH),
        "Rooms": ("room_count", Measure.COUNT),
        "Net area": ("net_area_m2", Measure.AREA),
        "Gross area": ("gross_area_m2", Measure.AREA),
    }
    return [
        (name, takeoffs[0].display_units.format_quantity(sum(getattr(f, field) * n for f, n in floors), measure))
        for name, (field, measure) in totals.items()
        if floors
    ]


def _list_points(geometry: Any) -> list[list[float]]:
    return shapely.get_coordinates(geometry).round(1).tolist()
