"""The keys of the JSON result that describe the building: walls, openings, rooms, floors and findings."""

from typing import Any

import numpy as np
import shapely

from planspot.analysis import Takeoff
from planspot.core import Array, Drawing
from planspot.core.pages import has_file_layout, map_to_file

DECIMALS_MM, DECIMALS_M = 2, 3


def map_geometries_to_file(drawing: Drawing, geometries: list[Any]) -> Array:
    """Map Shapely `geometries` from drawing coordinates to file coordinates times `drawing.scale.mm_per_unit`."""
    array = np.array(geometries, object)
    if has_file_layout(drawing):
        return array
    return np.array([shapely.transform(entry, lambda xy: map_to_file(drawing, xy[None])[0]) for entry in array], object)


def build_building_keys(takeoff: Takeoff) -> dict[str, Any]:
    """Return the keys. Coordinates are those of the result file; lengths and areas are true."""
    building, drawing = takeoff.building, takeoff.spotting.drawing

    def pair_geometries(records: list[Any], field: str) -> list[tuple[Any, Any]]:
        geometries = map_geometries_to_file(drawing, [getattr(record, field) for record in records])
        return list(zip(records, geometries, strict=True))

    boxes = map_to_file(drawing, np.reshape([finding.bbox_mm for finding in building.findings], (-1, 4)))
    return {
        "walls": [
            _get_values(wall, "id", "view", "thickness_mm", "is_exterior", "is_curtain_wall", "openings", "joins")
            | {"length_mm": round(wall.length_mm), "centreline_mm": _list_points(line)}
            for wall, line in pair_geometries(building.walls, "centreline")
        ],
        "openings": [
            _get_values(opening, "id", "view", "kind", "symbol", "wall", "width_mm", "rooms")
            | {"line_mm": _list_points(line)}
            for opening, line in pair_geometries(building.openings, "line")
        ],
        "rooms": [
            _get_values(room, "id", "view", "name", "number", "area_m2", "perimeter_m", "net_perimeter_m")
            | _get_values(room, "printed_area_m2", "score", "symbols", "openings")
            | {"polygon_mm": _list_rings(polygon)}
            for room, polygon in pair_geometries(building.rooms, "polygon")
        ],
        "floors": [
            _get_values(floor, "view", "room_count", "gross_area_m2", "net_area_m2")
            | _get_values(floor, "wall_length_m", "exterior_wall_length_m")
            | {"outline_mm": [_list_rings(polygon) for polygon in outline.geoms]}
            for floor, outline in pair_geometries(building.floors, "outline")
        ],
        "findings": [
            _get_values(finding, "code", "view", "message", "symbol", "opening", "room") | {"bbox_mm": box}
            for finding, box in zip(building.findings, boxes.round(DECIMALS_MM).tolist(), strict=True)
        ],
    }


def _get_values(record: object, *names: str) -> dict[str, Any]:
    """Return the attributes `names` of `record`, with floats rounded and tuples as lists."""
    values = {name: getattr(record, name) for name in names}
    values |= {name: round(value, DECIMALS_M) for name, value in values.items() if isinstance(value, float)}
    return values | {name: list(value) for name, value in values.items() if isinstance(value, tuple)}


def _list_points(line: shapely.LineString) -> list[list[float]]:
    return shapely.get_coordinates(line).round(DECIMALS_MM).tolist()


def _list_rings(polygon: shapely.Polygon) -> list[list[list[float]]]:
    """Return the exterior ring and then the holes, each without the repeated first point."""
    return [_list_points(ring)[:-1] for ring in shapely.get_rings(polygon)]
