"""ArchCAD's JSON format, implemented from third-party descriptions and untested on files of the dataset itself."""

import cmath
import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from planspot.core import Spotting
from planspot.datasets.dataset import Sample, is_dashed, is_dashed_linetype
from planspot.datasets.formats.canvas import Canvas, Ellipse, LineStyle, Primitive, iter_shapes
from planspot.datasets.formats.classes import PublicTaxonomy
from planspot.datasets.formats.svg import ARCHCAD_SVG

BACKGROUND_ID = 100
SIDE, MM_PER_UNIT = ARCHCAD_SVG.side, ARCHCAD_SVG.mm_per_unit


def read_entities(path: Path) -> tuple[list[dict[str, Any]], list[float]]:
    """Return the entities and the canvas size, which only planspot's exports of non-default size state."""
    stored = json.loads(path.read_bytes())
    stored = {"entities": stored} if isinstance(stored, list) else stored
    entities = stored["entities"]
    if not isinstance(entities, list) or not all("type" in entity for entity in entities):
        raise ValueError("it has no list of entities")
    return entities, stored.get("canvas", [SIDE, SIDE])


def read_labels(path: Path, native: bool) -> tuple[Spotting, tuple[float, float]]:
    entities, (width, height) = read_entities(path)
    canvas = Canvas()
    for index, entity in enumerate(entities):
        colour = int.from_bytes(bytes(round(value) for value in (entity.get("rgb") or (0, 0, 0))[:3]))
        style = LineStyle(
            colour, float(entity.get("line_width") or 0), is_dashed_linetype(str(entity.get("linetype") or ""))
        )
        canvas.add_primitive(
            _parse_entity(entity), str(index), 0, style, entity.get("semantic"), entity.get("instance")
        )
    drawing = canvas.make_drawing(path, ("0",), 0j, height, MM_PER_UNIT)
    spotting = PublicTaxonomy.load("archcad").decode_labels(drawing, canvas.semantics, canvas.instances, 0, native)
    return spotting, (width * MM_PER_UNIT, height * MM_PER_UNIT)


def format_sample(sample: Sample, losses: Counter[str]) -> str:
    drawing = sample.spotting.drawing
    ids, instances = PublicTaxonomy.load("archcad").encode_labels(sample.spotting, 0, losses)
    colours, widths, dashed = drawing.colour.tolist(), drawing.lineweight.tolist(), is_dashed(drawing).tolist()
    entities = [
        _format_geometry(shape)
        | {
            "semantic": BACKGROUND_ID if ids[row] is None else ids[row],
            "instance": f"Instance_{instances[row]}" if instances[row] > 0 else None,
            "rgb": list(colours[row].to_bytes(3)),
            "linetype": "Dashed" if dashed[row] else "Continuous",
            "line_width": round(widths[row], 3),
        }
        for row, shape in iter_shapes(sample, MM_PER_UNIT)
    ]
    size = [round(side / MM_PER_UNIT, 6) for side in sample.size_mm]
    return json.dumps({"entities": entities} | ({} if size == [SIDE, SIDE] else {"canvas": size})) + "\n"


def _parse_entity(entity: dict[str, Any]) -> Primitive:
    def get_point(name: str) -> complex:
        return complex(*entity[name][:2])

    def compute_span(start: float, end: float, is_increasing: bool) -> tuple[float, float]:
        sign = 1 if is_increasing else -1
        return start, sign * ((sign * (end - start)) % math.tau if abs(end - start) < math.tau - 1e-6 else math.tau)

    match entity["type"].upper():
        case "LINE":
            return Primitive([get_point("start"), get_point("end")])
        case "CIRCLE":
            return Primitive.from_conic(get_point("center"), entity["radius"], entity["radius"] * 1j)
        case "ARC":
            start, end = math.radians(entity["start_angle"]), math.radians(entity["end_angle"])
            angles = compute_span(start, end, entity.get("direction") != 1)
            return Primitive.from_conic(get_point("center"), entity["radius"], entity["radius"] * 1j, *angles)
        case "ELLIPSE":
            if "major_axis" in entity:
                major, ratio = get_point("major_axis"), entity["ratio"]
            else:
                major, ratio = (
                    cmath.rect(entity["radius_a"], entity.get("theta", 0)),
                    entity["radius_b"] / entity["radius_a"],
                )
            angles = compute_span(
                entity.get("start_param", 0), entity.get("end_param", math.tau), entity.get("is_ccw", True)
            )
            return Primitive.from_conic(get_point("center"), major, major * ratio * 1j, *angles)
        case other:
            raise ValueError(f"an entity has the type {other}")


def _format_geometry(shape: Ellipse | tuple[complex, complex]) -> dict[str, Any]:
    def format_point(point: complex) -> list[float]:
        return [round(point.real, 6), round(point.imag, 6)]

    if not isinstance(shape, Ellipse):
        return {"type": "LINE", "start": format_point(shape[0]), "end": format_point(shape[1])}
    start, end = sorted((shape.start, shape.start + shape.sweep))
    if shape.ratio != 1:
        axes = {"center": format_point(shape.centre), "major_axis": format_point(shape.major), "ratio": shape.ratio}
        return {"type": "ELLIPSE", **axes, "start_param": start, "end_param": end, "is_ccw": True}
    circle = {"center": format_point(shape.centre), "radius": round(abs(shape.major), 6)}
    if shape.is_closed:
        return {"type": "CIRCLE", **circle}
    angles = {"start_angle": math.degrees(start) % 360, "end_angle": math.degrees(end) % 360, "direction": 0}
    return {"type": "ARC", **circle, **angles}
