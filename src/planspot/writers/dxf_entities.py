"""Strokes as DXF entity records.

ezdxf builds the document, but creating and exporting one of its entity objects per stroke is far slower than
formatting the record. Each layout therefore gets POINT placeholders, which `expand_placeholders` replaces in the text.
"""

import math
import re
from collections.abc import Sequence

from ezdxf.layouts import BaseLayout

from planspot.core import Array, Shape, Strokes

MIN_AXIS_RATIO = 1e-6  # CAD programs reject flatter ellipses.
# A record runs to the next group code 0. The pattern advances by pairs of lines, so a value is never taken for a code.
PLACEHOLDER_PATTERN = re.compile(r"\n  0\nPOINT\n  5\n(\w+)(?:\n(?!  0\n).*\n.*)*")

Point = list[float]


class StrokeRecords:
    """The entity records of `strokes`, collected by placeholder."""

    def __init__(self, strokes: Strokes) -> None:
        self._strokes = strokes
        self._by_placeholder: dict[str, str] = {}

    def add_strokes(self, layout: BaseLayout, rows: Array, layer: str, origin: Sequence[float] = (0, 0)) -> None:
        """Add the strokes `rows` to `layout`, on `layer` and relative to `origin`."""
        strokes = self._strokes[rows]
        points, offsets = (strokes.points - origin).tolist(), strokes.offsets.tolist()
        database = layout.entitydb
        common_tags = f"\n330\n{layout.block_record_handle}\n100\nAcDbEntity\n  8\n{layer}\n100\n"
        records = []
        for index, (shape, sweep) in enumerate(
            zip(self._strokes.shape[rows].tolist(), strokes.sweep.tolist(), strict=True)
        ):
            vertices = points[offsets[index] : offsets[index + 1]]
            if shape == Shape.LINE:
                entity = "LINE", f"AcDbLine{_format_point(vertices[0])}{_format_point(vertices[1], 1)}"
            elif shape == Shape.CURVE:
                entity = _format_polyline(vertices)
            else:
                entity = _format_conic(vertices, sweep, shape) or _format_polyline(
                    (strokes[[index]].flattened().points - origin).tolist()
                )
            records.append(f"\n  0\n{entity[0]}\n  5\n{database.next_handle()}{common_tags}{entity[1]}")
        self._by_placeholder[layout.add_point((0, 0)).dxf.handle] = "".join(records)

    def expand_placeholders(self, text: str) -> str:
        """Return the DXF file `text` with each placeholder replaced by its strokes."""
        return PLACEHOLDER_PATTERN.sub(lambda match: self._by_placeholder[match[1]], text)


def _format_point(point: Sequence[float], index: int = 0) -> str:
    return f"\n 1{index}\n{point[0]}\n 2{index}\n{point[1]}\n 3{index}\n0.0"


def _format_polyline(vertices: list[Point]) -> tuple[str, str]:
    coordinates = "".join(f"\n 10\n{x}\n 20\n{y}" for x, y in vertices)
    return "LWPOLYLINE", f"AcDbPolyline\n 90\n{len(vertices)}\n 70\n0{coordinates}"


def _format_conic(points: list[Point], sweep: float, shape: int) -> tuple[str, str] | None:
    """Return the type and tags of a circle, arc or ellipse, or None if its axis ratio is below MIN_AXIS_RATIO."""
    centre, u_end, v_end = (complex(*point) for point in points)
    u, v = u_end - centre, v_end - centre
    product = u.conjugate() * v  # the dot product, and the cross product
    major_parameter = math.atan2(2 * product.real, abs(u) ** 2 - abs(v) ** 2) / 2
    major = u * math.cos(major_parameter) + v * math.sin(major_parameter)
    if abs(product.imag) <= MIN_AXIS_RATIO * abs(major) ** 2:
        return None
    # DXF runs anticlockwise from the major axis.
    start = -major_parameter if product.imag > 0 else major_parameter - sweep
    circle = f"AcDbCircle{_format_point(points[0])}\n 40\n{abs(u)}"
    if shape == Shape.CIRCLE:
        return "CIRCLE", circle
    if shape == Shape.ARC:
        start = math.degrees(start + math.atan2(major.imag, major.real))
        return "ARC", f"{circle}\n100\nAcDbArc\n 50\n{start % 360}\n 51\n{(start + math.degrees(sweep)) % 360}"
    low, high = (0.0, math.tau) if math.isclose(sweep, math.tau) else (start % math.tau, (start + sweep) % math.tau)
    ratio = min(abs(product.imag) / abs(major) ** 2, 1.0)
    axes = _format_point(points[0]) + _format_point((major.real, major.imag), 1)
    return "ELLIPSE", f"AcDbEllipse{axes}\n 40\n{ratio}\n 41\n{low}\n 42\n{high}"
