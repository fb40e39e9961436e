"""Construct the strokes of parametric entities: multilines, hatch edges and dimensions without a geometry block."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from planspot.readers.cad.document import DocumentBuilder
from planspot.readers.cad.shapes import Z_AXIS, Point, Shapes
from planspot.readers.cad.text import make_mtext

MLINE_CLOSED, MLINE_NO_START_CAP, MLINE_NO_END_CAP = 2, 4, 8
STYLE_START_CAP, STYLE_END_CAP = 16, 256
POLYLINE_PATH, TEXT_BOX = 2, 8  # flags of a hatch path; a text box is the gap that the hatch leaves around a text
LINE_EDGE, ARC_EDGE, ELLIPSE_EDGE, SPLINE_EDGE = 1, 2, 3, 4
SPLINE_FRAME = 16  # flags a polyline's vertex as a spline control point
DIMENSION_TEXT_HEIGHT = 0.05  # as a fraction of the measured length


class Joint(NamedTuple):
    """A multiline vertex. Each element is an offset along `mitre`, then alternating start and stop distances."""

    position: Point
    direction: Point
    mitre: Point
    elements: Sequence[Sequence[float]]


def add_multiline(shapes: Shapes, entity: int, joints: Sequence[Joint], flags: int, style_flags: int) -> None:
    """Add a multiline's parallel lines, with their gaps, and its square caps."""
    corners = [[move_point(joint.position, joint.mitre, element[0]) for element in joint.elements] for joint in joints]
    closed = flags & MLINE_CLOSED
    for joint, (starts, ends) in zip(joints, pairwise(corners + corners[:1] if closed else corners), strict=False):
        for element, start, end in zip(joint.elements, starts, ends, strict=True):
            stops = [move_point(start, joint.direction, distance) for distance in element[1:]] or [start]
            for dash_start, dash_end in zip(stops[::2], [*stops[1::2], end], strict=False):
                shapes.add_line(entity, dash_start, dash_end)
    for index, enabled, suppressed in ((0, STYLE_START_CAP, MLINE_NO_START_CAP), (-1, STYLE_END_CAP, MLINE_NO_END_CAP)):
        if style_flags & enabled and not closed and not flags & suppressed:
            shapes.add_line(entity, min(corners[index]), max(corners[index]))


def add_conic_edge(
    shapes: Shapes, entity: int, centre: Point, major: Point, ratio: float, span: Sequence[float], anticlockwise: bool
) -> None:
    """Add an arc or ellipse of a hatch boundary. The parameters in `span` are measured in the edge's direction."""
    start, end = span if anticlockwise else (-span[1], -span[0])
    shapes.add_ellipse(entity, centre, major, Z_AXIS, ratio, start, end)


def add_linear_dimension(
    builder: DocumentBuilder, entity: int, ends: Sequence[Point], on_line: Point, angle: float | None, label: str
) -> None:
    """Add the extension lines, dimension line and text. If `angle` is None, the dimension is aligned with `ends`."""
    (x0, y0, _), (x1, y1, _) = ends
    if angle is None:
        angle = math.atan2(y1 - y0, x1 - x0)
    direction = (math.cos(angle), math.sin(angle), 0.0)
    start, end = (move_point(on_line, direction, float(np.subtract(point, on_line) @ direction)) for point in ends)
    builder.shapes.add_path(entity, [ends[0], start, end, ends[1]])
    length = math.dist(start, end)
    content = (label or "<>").replace("<>", f"{round(length, 2):.10g}")
    middle = move_point(start, np.subtract(end, start).tolist(), 0.5)
    builder.document.texts.append(make_mtext(entity, content, middle, DIMENSION_TEXT_HEIGHT * length, angle, 8))


def move_point(point: Point, direction: Point, distance: float) -> tuple[float, ...]:
    return tuple(value + step * distance for value, step in zip(point, direction, strict=True))
