"""Labelled floors with known quantities: a row of rooms, each with a door, a window and a toilet."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from sheet_sketches import SheetBuilder, make_box, make_door

from planspot.analysis import resolve_views
from planspot.core import Strokes, View

WALL_MM = 200
ROOM_DEPTH_MM = 5000


def draw_floor(door_widths, room_width=4000):
    """Return a builder with a room per door. Doors are in the bottom wall, and 1,200 mm windows in the top wall."""
    sheet = SheetBuilder()
    pitch, top = room_width + WALL_MM, ROOM_DEPTH_MM + WALL_MM
    for index, width in enumerate(door_widths):
        left = index * pitch + WALL_MM
        sheet.add_strokes(make_box(WALL_MM, top + WALL_MM), "wall", left - WALL_MM, 0)
        for y, gap in ((0, width), (top, 1200)):
            sheet.add_strokes(make_box(600, WALL_MM), "wall", left, y)
            sheet.add_strokes(make_box(room_width - 600 - gap, WALL_MM), "wall", left + 600 + gap, y)
        sheet.add_strokes(make_door(width), "door", left + 600, WALL_MM)
        glass = Strokes.lines((0, WALL_MM / 2), (1200, WALL_MM / 2))
        sheet.add_strokes(Strokes.concatenate([make_box(1200, WALL_MM), glass]), "window", left + 600, top)
        sheet.add_strokes(make_box(400, 700), "fixture", left + 2500, 4000)
    sheet.add_strokes(make_box(WALL_MM, top + WALL_MM), "wall", len(door_widths) * pitch, 0)
    return sheet


def finish_floor(sheet, name, title="", **drawing_fields):
    """Return the sheet as one plan called `title`, in the file `name`."""
    spotting = sheet.build_spotting(source=Path(name), **drawing_fields)
    taxonomy = spotting.taxonomy
    kind = np.where(spotting.label == taxonomy.index("fixture"), taxonomy.kinds.index("toilet"), -1)
    views = (View("plan", spotting.drawing.extent_mm, title),)
    return resolve_views([replace(spotting, kind=kind, views=views, view=np.zeros(len(spotting), np.int32))])[0]


def make_floor(name, door_widths, title="", room_width=4000, **drawing_fields):
    return finish_floor(draw_floor(door_widths, room_width), name, title, **drawing_fields)


def make_tower():
    """Return a ground floor with 2 rooms, and a plan with 3 rooms that stands for 4 floors."""
    return [
        make_floor("a101.dxf", [1000, 900], "Ground floor plan", room_width=6000),
        make_floor("a102.dxf", [900, 900, 800], "Typical floor (2 to 5)"),
    ]
