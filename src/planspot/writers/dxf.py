"""The DXF writer."""

import cmath
import io
import math
import re

import ezdxf
import numpy as np
import shapely
from ezdxf.document import Drawing as Document
from ezdxf.enums import InsertUnits, TextEntityAlignment

from planspot.analysis import Takeoff
from planspot.core import UNKNOWN, Texts, make_transform
from planspot.core.geometry.visibility import CHARACTER_ADVANCE, LINE_SPACING
from planspot.writers.dxf_entities import StrokeRecords

TEXT_LAYER = "A-ANNO-TEXT"
CENTRELINE_LAYER, ROOM_LAYER, ROOM_LABEL_LAYER, FLOOR_LAYER = "A-WALL-CNTR", "A-AREA", "A-AREA-IDEN", "A-AREA-GROS"
ROOM_LABEL_HEIGHT_MM = 150
MAX_TEXT_CHARACTERS = 500  # A DXF string has at most 2,049 bytes, and an escaped character at most 4 on average.
UNIT_CODES = {
    1.0: InsertUnits.Millimeters,
    10.0: InsertUnits.Centimeters,
    100.0: InsertUnits.Decimeters,
    1000.0: InsertUnits.Meters,
    25.4: InsertUnits.Inches,
    304.8: InsertUnits.Feet,
    914.4: InsertUnits.Yards,
}


def render_takeoff(takeoff: Takeoff) -> bytes:
    """Return a DXF with standard layers and one block per symbol, in the coordinates and units of the source."""
    spotting = takeoff.spotting
    drawing, taxonomy = spotting.drawing, spotting.taxonomy
    scale_factor = 1 / drawing.scale.mm_per_unit
    document = ezdxf.new("R2013", units=UNIT_CODES.get(round(drawing.scale.mm_per_unit, 6), InsertUnits.Unitless))
    modelspace = document.modelspace()
    to_file_units = make_transform(scale_x=scale_factor, scale_y=scale_factor)
    strokes = drawing.strokes.apply_transform(to_file_units)
    records = StrokeRecords(strokes)
    for segment in spotting.segments:
        entry = taxonomy.classes[taxonomy.index(segment.name)]
        layer = _ensure_layer(document, entry.layer, entry.colour)
        if segment.id is None:
            records.add_strokes(modelspace, segment.rows, layer)
            continue
        name = _sanitise_name(f"{segment.kind or segment.name}_{segment.id}").upper()
        centre = (np.reshape(segment.bbox_mm, (2, 2)).mean(0) * scale_factor).tolist()
        records.add_strokes(document.blocks.new(name), segment.rows, layer, centre)
        modelspace.add_blockref(name, centre, {"layer": layer})
    records.add_strokes(modelspace, np.flatnonzero(spotting.label == UNKNOWN), "0")
    _add_texts(document, drawing.texts.apply_transform(to_file_units))
    _add_building(document, takeoff, scale_factor)

    x0, y0, x1, y1 = (side * scale_factor for side in drawing.extent_mm)
    modelspace.reset_extents((x0, y0, 0), (x1, y1, 0))
    document.set_modelspace_vport(1.1 * max(x1 - x0, y1 - y0) or 1, ((x0 + x1) / 2, (y0 + y1) / 2))
    stream = io.StringIO()
    document.write(stream)
    return document.encode(records.expand_placeholders(stream.getvalue()))


def _sanitise_name(name: str) -> str:
    return re.sub(r'[<>/\\":;?*|,=`\x00-\x1f]', "_", name)[:255] or "_"


def _ensure_layer(document: Document, name: str, colour: str, *, is_plotted: bool = True) -> str:
    name = _sanitise_name(name)
    if name not in document.layers:
        document.layers.add(name, true_color=int(colour[1:], 16), plot=is_plotted)
    return name


def _add_texts(document: Document, texts: Texts) -> None:
    for content, (x, y), height, angle in zip(texts.content, texts.position, texts.height, texts.angle, strict=True):
        for line_index, line in enumerate(content.splitlines()):
            for start in range(0, len(line), MAX_TEXT_CHARACTERS):
                offset = height * complex(start * CHARACTER_ADVANCE, -line_index * LINE_SPACING)
                position = complex(x, y) + offset * cmath.rect(1, angle)
                attributes = {
                    "layer": _ensure_layer(document, TEXT_LAYER, "#808080"),
                    "insert": (position.real, position.imag),
                }
                text = _escape_text(line[start : start + MAX_TEXT_CHARACTERS])
                document.modelspace().add_text(
                    text, height=height or 1, rotation=math.degrees(angle), dxfattribs=attributes
                )


def _add_building(document: Document, takeoff: Takeoff, scale_factor: float) -> None:
    """Add a polyline per wall centreline, room boundary and floor outline, and a label per room.

    Their layers do not plot, so that neither a print nor a later reading takes them for part of the drawing.
    """
    modelspace = document.modelspace()
    outlines = shapely.get_parts(np.array([floor.outline for floor in takeoff.building.floors], object))
    for name, colour, lines in (
        (CENTRELINE_LAYER, "#e31a1c", [wall.centreline for wall in takeoff.walls]),
        (ROOM_LAYER, "#009e73", shapely.get_rings(np.array([room.polygon for room in takeoff.rooms], object))),
        (FLOOR_LAYER, "#5b4bb0", shapely.get_rings(outlines)),
    ):
        for line in lines:
            points = shapely.get_coordinates(line)[: -1 if line.is_closed else None] * scale_factor
            attributes = {"layer": _ensure_layer(document, name, colour, is_plotted=False)}
            modelspace.add_lwpolyline(points, "xy", close=line.is_closed, dxfattribs=attributes)
    for room in takeoff.rooms:
        content = _escape_text(" ".join(filter(None, (room.number, room.name, f"{room.area_m2:.2f} m²"))))
        attributes = {"layer": _ensure_layer(document, ROOM_LABEL_LAYER, "#009e73", is_plotted=False)}
        text = modelspace.add_text(content, height=ROOM_LABEL_HEIGHT_MM * scale_factor, dxfattribs=attributes)
        position = shapely.get_coordinates(room.polygon.representative_point())[0] * scale_factor
        text.set_placement(position.tolist(), align=TextEntityAlignment.MIDDLE_CENTER)


def _escape_text(line: str) -> str:
    """Escape the control codes of a TEXT entity: `%%c`, `^J` and `\\U+00B0`."""
    line = re.sub("%{2,}", lambda run: "%%%" * len(run[0]), re.sub(r"[\x00-\x1f]", " ", line))
    return re.sub(r"\\(?=[UM]\+)", r"\\U+005C", line.replace("^", "^ "))
