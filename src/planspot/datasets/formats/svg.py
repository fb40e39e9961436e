"""Labelled SVG: FloorPlanCAD's two variants, and ArchCAD's."""

import cmath
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

import svgelements

from planspot.core import Spotting
from planspot.datasets.dataset import Sample, is_dashed
from planspot.datasets.formats.canvas import Canvas, Ellipse, LineStyle, Primitive, iter_shapes
from planspot.datasets.formats.classes import PublicTaxonomy
from planspot.readers.svg import SvgDocument, get_tag, parse_numbers, resolve_colour


@dataclass(frozen=True)
class Variant:
    dataset: str
    ids: int  # which of the dataset's lists of ids
    semantic: str
    instance: str
    mm_per_unit: float
    side: float  # of the default canvas
    stroke_width: float


ARCHCAD_SVG = Variant("archcad", 0, "semantic", "instance", 14_000 / 980, 980, 1)
VARIANTS = {
    "floorplancad": Variant("floorplancad", 0, "semanticId", "instanceId", 100, 140, 0.1),
    "floorplancad-original": Variant("floorplancad", 1, "semantic-id", "instance-id", 100, 100, 0.1),
    "archcad-svg": ARCHCAD_SVG,
}
PLOT_SCALE = 100  # A stroke's width on the canvas is its line weight times this.
DASH_MM = 150
_STYLE_ATTRIBUTES = ("stroke", "stroke-width", "stroke-dasharray")
_LINE = re.compile(r"\s*M\s*([-+.\de]+)[ ,]+([-+.\de]+)\s*L\s*([-+.\de]+)[ ,]+([-+.\de]+)\s*")
_LAYER_NAME = "{http://www.inkscape.org/namespaces/inkscape}label"
_SHAPES = ("path", "line", "circle", "ellipse", "polyline", "polygon")


def detect_variant(document: SvgDocument) -> Variant | None:
    attributes = {name for element in document.root.iter() for name in element.attrib}
    return next((variant for variant in VARIANTS.values() if variant.semantic in attributes), None)


def read_labels(path: Path, native: bool) -> tuple[Spotting, tuple[float, float]]:
    """Return the labels and the canvas size in mm. Strokes have the ids that `planspot.read` assigns."""
    document = SvgDocument(path)
    # A tile with only background has no labels; only ArchCAD's canvas has another unit.
    is_archcad = _parse_view_box(document.root)[2:] == [ARCHCAD_SVG.side] * 2
    variant = detect_variant(document) or (ARCHCAD_SVG if is_archcad else VARIANTS["floorplancad"])
    x, y, width, height = _parse_view_box(document.root) or (0, 0, variant.side, variant.side)
    canvas = Canvas()
    layers: dict[str, int] = {}
    for element, layer, matrix in _iter_elements(document, document.root, "0", None):
        primitives = _parse_element(element)
        for part, primitive in enumerate(primitives):
            if matrix:
                primitive = Primitive(
                    [complex(*matrix.point_in_matrix_space((p.real, p.imag))) for p in primitive.points],
                    primitive.sweep,
                )
            name = document.get_name(element) + (f":{part}" if len(primitives) > 1 else "")
            labels = element.get(variant.semantic), element.get(variant.instance)
            canvas.add_primitive(
                primitive,
                name,
                layers.setdefault(layer, len(layers)),
                _parse_line_style(variant.mm_per_unit, *map(element.get, _STYLE_ATTRIBUTES)),
                *labels,
            )
    mm_per_unit = variant.mm_per_unit
    drawing = canvas.make_drawing(path, tuple(layers) or ("0",), complex(x, y), height, mm_per_unit)
    classes = PublicTaxonomy.load(variant.dataset)
    return classes.decode_labels(drawing, canvas.semantics, canvas.instances, variant.ids, native), (
        width * mm_per_unit,
        height * mm_per_unit,
    )


def format_sample(sample: Sample, variant: Variant, losses: Counter[str]) -> str:
    drawing = sample.spotting.drawing
    ids, instances = PublicTaxonomy.load(variant.dataset).encode_labels(sample.spotting, variant.ids, losses)
    has_layers = variant.dataset == "floorplancad"
    groups: dict[int, list[str]] = {}
    layers, colours = drawing.layer.tolist(), drawing.colour.tolist()
    widths, dashed = (drawing.lineweight * PLOT_SCALE / variant.mm_per_unit).tolist(), is_dashed(drawing).tolist()
    for row, shape in iter_shapes(sample, variant.mm_per_unit):
        stroke_colour = "rgb({},{},{})".format(*colours[row].to_bytes(3))
        labels = "" if has_layers else f' {variant.semantic}="100"'
        if ids[row] is not None:
            labels = f' {variant.semantic}="{ids[row]}"'
            labels += f' {variant.instance}="{instances[row]}"' if has_layers or instances[row] > 0 else ""
        style = f'fill="none" stroke="{stroke_colour}" stroke-width="{widths[row] or variant.stroke_width:.4g}"'
        style += f' stroke-dasharray="{DASH_MM / variant.mm_per_unit:.4g}"' if dashed[row] else ""
        element = f"<{_format_geometry(shape)} {style}{labels}/>"
        groups.setdefault(layers[row] if has_layers else 0, []).append(element)
    width, height = (round(side / variant.mm_per_unit, 6) for side in sample.size_mm)
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" version="1.1" viewBox="0 0 {width} {height}">']
    for group in groups.values():
        lines += ["<g>", *group, "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def _parse_view_box(root: Element) -> list[float]:
    return parse_numbers(root.get("viewBox"))


def _iter_elements(
    document: SvgDocument, group: Element, layer: str, parent_matrix: svgelements.Matrix | None
) -> Iterator[tuple[Element, str, svgelements.Matrix | None]]:
    for element in group:
        matrix = parent_matrix
        if transform := element.get("transform"):
            matrix = svgelements.Matrix(transform) * (parent_matrix or svgelements.Matrix())
        if get_tag(element) == "g":
            yield from _iter_elements(document, element, element.get(_LAYER_NAME) or document.get_name(element), matrix)
        # The datasets' primitives have no fill; a filled one is a third-party overlay.
        elif get_tag(element) in _SHAPES and element.get("fill", "none") == "none":
            yield element, layer, matrix


def _parse_element(element: Element) -> list[Primitive]:
    def get_point(x: str, y: str) -> complex:
        return complex(float(element.get(x, 0)), float(element.get(y, 0)))

    match get_tag(element):
        case "line":
            return [Primitive([get_point("x1", "y1"), get_point("x2", "y2")])]
        case "circle" | "ellipse":
            radii = get_point("r", "r") or get_point("rx", "ry")
            return [Primitive.from_conic(get_point("cx", "cy"), radii.real, radii.imag * 1j)]
        case "polyline" | "polygon" as tag:
            data = f"M {element.get('points', '')}{' Z' if tag == 'polygon' else ''}"
        case _:
            data = element.get("d", "")
    if line := _LINE.fullmatch(data):  # nearly every primitive, and ten times faster than a general parser
        x0, y0, x1, y1 = map(float, line.groups())
        return [Primitive([complex(x0, y0), complex(x1, y1)])]
    return [_parse_segment(segment) for segment in svgelements.Path(data) if not isinstance(segment, svgelements.Move)]


def _parse_segment(segment: svgelements.PathSegment) -> Primitive:
    if isinstance(segment, svgelements.Linear) or (isinstance(segment, svgelements.Arc) and not segment.sweep):
        return Primitive([complex(*segment.start), complex(*segment.end)])
    if not isinstance(segment, svgelements.Arc):
        return Primitive([complex(*segment.point(step / 16)) for step in range(17)])
    centre, u, v = (complex(*point) for point in (segment.center, segment.prx, segment.pry))
    u, v, start = u - centre, v - centre, complex(*segment.start) - centre
    angle = math.atan2((start / v).real, (start / u).real)
    return Primitive.from_conic(centre, u, v, angle, segment.sweep)


@cache
def _parse_line_style(mm_per_unit: float, stroke: str | None, width: str | None, dashes: str | None) -> LineStyle:
    colour = resolve_colour({"stroke": stroke or "black"}, "stroke", "black") or 0
    return LineStyle(colour, sum(parse_numbers(width)[:1]) * mm_per_unit / PLOT_SCALE, any(parse_numbers(dashes)))


def _format_geometry(shape: Ellipse | tuple[complex, complex]) -> str:
    def format_point(point: complex) -> str:
        return f"{point.real:.9f},{point.imag:.9f}"

    if not isinstance(shape, Ellipse):
        return f'path d="M {format_point(shape[0])} L {format_point(shape[1])}"'
    rx, ry, rotation = abs(shape.major), abs(shape.major) * shape.ratio, math.degrees(cmath.phase(shape.major))
    centre = f'cx="{shape.centre.real:.9f}" cy="{shape.centre.imag:.9f}"'
    if shape.is_closed and shape.ratio == 1:
        return f'circle {centre} r="{rx:.9f}"'
    if shape.is_closed:
        transform = f"rotate({rotation:.9f},{format_point(shape.centre)})"
        return f'ellipse {centre} rx="{rx:.9f}" ry="{ry:.9f}" transform="{transform}"'
    arc = f"{rx:.9f},{ry:.9f} {rotation:.9f} {int(abs(shape.sweep) > math.pi)},{int(shape.sweep > 0)}"
    start, end = (format_point(shape.evaluate_point(angle)) for angle in (shape.start, shape.start + shape.sweep))
    return f'path d="M {start} A {arc} {end}"'
