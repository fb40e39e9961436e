"""Collection of the levels, symbols, rooms and walls of one take-off."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from planspot.analysis.schedule.records import RoomItem, ScheduleDrawing, ScheduleLevel, SymbolItem, WallItem
from planspot.core import Box, Drawing
from planspot.core.geometry.boxes import compute_box_centres
from planspot.core.pages import get_scales, map_to_page
from planspot.scale import describe_scale

if TYPE_CHECKING:
    from planspot.analysis.takeoff import Takeoff

LevelsByView = Mapping[int | None, ScheduleLevel]


def describe_drawing(takeoff: "Takeoff", index: int, name: str) -> ScheduleDrawing:
    spotting = takeoff.spotting
    warnings = tuple(diagnostic.format_message() for diagnostic in takeoff.diagnostics)
    return ScheduleDrawing(index, name, len(spotting), describe_scale(spotting.drawing.scale), spotting.views, warnings)


def find_page_numbers(drawing: Drawing, boxes: list[Box]) -> list[int | None]:
    """Return the PDF page of each box, which is in drawing coordinates; None for any other format."""
    if not drawing.pages or not boxes:
        return [None] * len(boxes)
    return map_to_page(drawing, compute_box_centres(np.array(boxes)))[0].tolist()


def collect_levels(takeoff: "Takeoff", entry: ScheduleDrawing) -> LevelsByView:
    """Return a level per counted view, and one for any symbols and walls that lie in no view."""
    drawing, views = takeoff.spotting.drawing, takeoff.spotting.views
    indices: list[int | None] = [index for index, view in enumerate(views) if view.counted]
    used_indices = {symbol.view for symbol in takeoff.symbols} | {floor.view for floor in takeoff.building.floors}
    if not views or None in used_indices:
        indices.append(None)
    boxes = [drawing.extent_mm if index is None else views[index].bbox_mm for index in indices]
    scales = get_scales(drawing, compute_box_centres(np.array(boxes, float))) if boxes else []
    gross_areas = {floor.view: floor.gross_area_m2 for floor in takeoff.building.floors}
    return {
        index: ScheduleLevel(
            name=entry.name if index is None else views[index].level or f"View {index + 1}",
            drawing=entry,
            view=index,
            page=page,
            multiplier=1 if index is None else views[index].multiplier,
            scale=describe_scale(scale),
            is_scale_guessed=scale.is_guessed,
            gross_area_m2=gross_areas.get(index, 0.0),
        )
        for index, page, scale in zip(indices, find_page_numbers(drawing, boxes), scales, strict=True)
    }


def collect_symbols(takeoff: "Takeoff", levels: LevelsByView) -> list[SymbolItem]:
    """Return the symbols of `levels`. Demolished ones are named apart from their class, whose counts omit them."""
    shared = ("id", "kind", "type", "tag", "width_mm", "height_mm", "length_mm", "depth_mm", "score", "layer", "entity")
    return [
        SymbolItem(
            level=levels[symbol.view],
            name=f"{symbol.name} to demolish" if symbol.status == "demolish" else symbol.name,
            status=symbol.status,
            **{name: getattr(symbol, name) for name in shared},
        )
        for symbol in takeoff.symbols
        if symbol.view in levels and (symbol.counted or symbol.status == "demolish")
    ]


def collect_rooms(takeoff: "Takeoff", levels: LevelsByView) -> list[RoomItem]:
    shared = ("id", "name", "number", "area_m2", "perimeter_m", "net_perimeter_m", "printed_area_m2")
    return [RoomItem(levels[room.view], **{name: getattr(room, name) for name in shared}) for room in takeoff.rooms]


def collect_walls(takeoff: "Takeoff", levels: LevelsByView) -> list[WallItem]:
    opening_widths_mm = defaultdict[int | None, float](float)
    for opening in takeoff.building.openings:
        opening_widths_mm[opening.wall] += opening.width_mm
    return [
        WallItem(
            level=levels[wall.view],
            id=wall.id,
            position=f"{'curtain' if wall.is_curtain_wall else 'exterior' if wall.is_exterior else 'interior'} wall",
            thickness_mm=wall.thickness_mm,
            length_m=wall.length_mm / 1000,
            net_length_m=max(wall.length_mm - opening_widths_mm[wall.id], 0) / 1000,
        )
        for wall in takeoff.walls
    ]
