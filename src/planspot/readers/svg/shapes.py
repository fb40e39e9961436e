"""Convert SVG shapes and path data to lines and cubic Béziers."""

import re
from math import ceil, pi
from xml.etree.ElementTree import Element

import svgelements

from planspot.readers.plot.paths import CONTROL, CURVE, LINE, MOVE
from planspot.readers.svg.styles import NUMBER_PATTERN, get_tag, parse_length, parse_numbers

SHAPES = frozenset(["path", "line", "polyline", "polygon", "rect", "circle", "ellipse"])
BEZIER_SWEEP = pi / 8  # Keeps the error within a few millionths of the radius.
SEGMENT_COUNTS = {"line": 1, "rect": 4, "circle": 1, "ellipse": 1}
OPERAND_COUNTS = {"m": 2, "l": 2, "h": 1, "v": 1, "c": 6, "s": 4, "q": 4, "t": 2, "a": 7}
PATH_COMMAND = re.compile(r"([mlhvcsqtaz])([^mlhvcsqtaz]*)")

Outline = tuple[list[int], list[float]]


def count_segments(element: Element) -> int:
    """Return the number of lines and curves of a shape, without constructing them."""
    tag = get_tag(element)
    if tag in SEGMENT_COUNTS:
        return SEGMENT_COUNTS[tag]
    path_data = element.get("d", "") if tag == "path" else "m" + element.get("points", "")
    segment_count = int(tag == "polygon")
    for command, operands in PATH_COMMAND.findall(path_data.lower()):
        repeat_count = ceil(len(re.findall(NUMBER_PATTERN, operands)) / OPERAND_COUNTS.get(command, 1))
        segment_count += max(repeat_count, 1) - (command == "m")
    return segment_count


def make_outline(element: Element, viewport: tuple[float, float], font_size: float) -> Outline:
    """Return the verbs and coordinates of a shape. Raises ValueError if its path data are malformed."""
    width, height = viewport

    def parse_x_lengths(*names: str) -> list[float]:
        return [parse_length(element.get(name), width, font_size=font_size) for name in names]

    def parse_y_lengths(*names: str) -> list[float]:
        return [parse_length(element.get(name), height, font_size=font_size) for name in names]

    match get_tag(element):
        case "line":
            return [MOVE, LINE], parse_x_lengths("x1") + parse_y_lengths("y1") + parse_x_lengths(
                "x2"
            ) + parse_y_lengths("y2")
        case "polyline" | "polygon" as tag:
            coordinates = parse_numbers(element.get("points"))
            coordinates = coordinates[: len(coordinates) // 2 * 2] + (coordinates[:2] if tag == "polygon" else [])
            point_count = len(coordinates) // 2
            return (
                ([MOVE] + [LINE] * (point_count - 1), coordinates)
                if point_count > 1 and len(coordinates) % 2 == 0
                else ([], [])
            )
        case "circle" | "ellipse":
            (x, r, rx), (y, ry) = parse_x_lengths("cx", "r", "rx"), parse_y_lengths("cy", "ry")
            rx, ry = r or rx or ry, r or ry or rx
            return _parse_path_data(
                f"M{x + rx} {y}A{rx} {ry} 0 0 1 {x - rx} {y}A{rx} {ry} 0 0 1 {x + rx} {y}" if rx > 0 else ""
            )
        case "rect":
            return _make_rectangle(*parse_x_lengths("x", "width", "rx"), *parse_y_lengths("y", "height", "ry"))
        case _:
            return _parse_path_data(element.get("d", ""))


def _make_rectangle(x: float, width: float, rx: float, y: float, height: float, ry: float) -> Outline:
    right, bottom = x + width, y + height
    if width <= 0 or height <= 0:
        return [], []
    if rx <= 0 and ry <= 0:
        return [MOVE, LINE, LINE, LINE, LINE], [x, y, right, y, right, bottom, x, bottom, x, y]
    rx, ry = min(rx or ry, width / 2), min(ry or rx, height / 2)
    corner = f"A{rx} {ry} 0 0 1"
    return _parse_path_data(
        f"M{x + rx} {y}H{right - rx}{corner} {right} {y + ry}V{bottom - ry}{corner} {right - rx} {bottom}"
        f"H{x + rx}{corner} {x} {bottom - ry}V{y + ry}{corner} {x + rx} {y}"
    )


def _parse_path_data(path_data: str) -> Outline:
    verbs: list[int] = []
    coordinates: list[float] = []
    try:
        for segment in svgelements.Path(path_data):
            if isinstance(segment, svgelements.Move | svgelements.Linear):
                verbs.append(LINE if verbs and isinstance(segment, svgelements.Linear) else MOVE)
                coordinates += float(segment.end.x), float(segment.end.y)
            elif not verbs:
                raise ValueError("path data must start with a move")
            else:
                for points in _convert_to_cubics(segment):
                    verbs += CONTROL, CONTROL, CURVE
                    coordinates += [float(value) for point in points for value in (point.x, point.y)]
    except (TypeError, AttributeError, IndexError, ArithmeticError) as error:  # Raised for missing numbers.
        raise ValueError("malformed path data") from error
    return verbs, coordinates


def _convert_to_cubics(segment: svgelements.PathSegment) -> list[tuple[svgelements.Point, ...]]:
    """Return the two control points and the end of each cubic Bézier that approximates `segment`."""
    start, end = segment.start, segment.end
    if isinstance(segment, svgelements.CubicBezier):
        return [(segment.control1, segment.control2, end)]
    if isinstance(segment, svgelements.QuadraticBezier):
        return [(start + (segment.control - start) * (2 / 3), end + (segment.control - end) * (2 / 3), end)]
    curves = segment.as_cubic_curves(ceil(abs(segment.sweep) / BEZIER_SWEEP))
    return [(curve.control1, curve.control2, curve.end) for curve in curves] or [
        (start, end, end)
    ]  # Radius 0 is a line.
