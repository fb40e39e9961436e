"""Geometry in the canvas coordinates of the public formats: y points down, and the unit is the dataset's."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from planspot.core import TEXT, Drawing, Strokes, make_transform
from planspot.core.arrays import compute_offsets
from planspot.datasets.dataset import Sample


class LineStyle(NamedTuple):
    colour: int  # 0xRRGGBB
    lineweight: float  # on paper, in mm
    is_dashed: bool


@dataclass
class Canvas:
    """A builder for the primitives of one file. Points are complex numbers in the layout of `Strokes`."""

    points: list[complex] = field(default_factory=list)
    rows: list[tuple[int, float, str, int]] = field(default_factory=list)  # point count, sweep, id and layer
    styles: list[LineStyle] = field(default_factory=list)
    semantics: list[Any] = field(default_factory=list)
    instances: list[Any] = field(default_factory=list)

    def add_primitive(
        self, primitive: "Primitive", name: str, layer: int, style: LineStyle, semantic: Any, instance: Any
    ) -> None:
        self.points += primitive.points
        self.rows.append((len(primitive.points), primitive.sweep, name, layer))
        self.styles.append(style)
        self.semantics.append(semantic)
        self.instances.append(instance)

    def make_drawing(
        self, source: Path, layers: tuple[str, ...], top_left: complex, height: float, mm_per_unit: float
    ) -> Drawing:
        """Return the drawing in millimetres, with y upwards and the origin at the canvas's bottom left corner."""
        counts, sweep, ids, layer = zip(*self.rows, strict=True) if self.rows else ((),) * 4
        colour, lineweight, is_dashed = np.array(self.styles, np.float64).reshape(-1, 3).T
        points = (np.array(self.points, complex) - top_left).view(np.float64).reshape(-1, 2)
        if not np.isfinite(points).all() or not np.isfinite(sweep).all():
            raise ValueError("a coordinate is not a number")
        strokes = Strokes(points, compute_offsets(np.array(counts)), np.array(sweep, np.float64))
        return Drawing.of(
            strokes.apply_transform(make_transform(0, height * mm_per_unit, scale_x=mm_per_unit, scale_y=-mm_per_unit)),
            ids=np.array(ids, TEXT),
            layer=np.array(layer, np.int32),
            colour=colour.astype(np.uint32),
            lineweight=np.nan_to_num(lineweight, posinf=0).clip(0).astype(np.float32),  # DXF's "by layer" is negative.
            linetype=is_dashed.astype(np.int32),
            linetypes=("Continuous", "Dashed"),
            layers=layers,
            source=source,
        )


@dataclass(frozen=True)
class Primitive:
    points: list[complex]
    sweep: float = 0

    @staticmethod
    def from_conic(centre: complex, u: complex, v: complex, start: float = 0, sweep: float = math.tau) -> "Primitive":
        """Return `centre + u cos t + v sin t` from `t = start`; `sweep` may be negative."""
        start_axis = u * math.cos(start) + v * math.sin(start)
        quarter_axis = (v * math.cos(start) - u * math.sin(start)) * math.copysign(1, sweep)
        if not sweep:
            return Primitive([centre + start_axis] * 2)
        return Primitive([centre, centre + start_axis, centre + quarter_axis], min(abs(sweep), math.tau))


@dataclass(frozen=True)
class Ellipse:
    """A conic by its axes: `centre + major * (cos t + i ratio sin t)`, with t from `start` by a signed `sweep`."""

    centre: complex
    major: complex
    ratio: float
    start: float
    sweep: float

    @staticmethod
    def from_conic(centre: complex, u: complex, v: complex, sweep: float) -> "Ellipse":
        product = u.conjugate() * v  # the dot product, and the cross product
        major_angle = math.atan2(2 * product.real, abs(u) ** 2 - abs(v) ** 2) / 2
        major = u * math.cos(major_angle) + v * math.sin(major_angle)
        orientation, ratio = math.copysign(1, product.imag), abs(product.imag) / (abs(major) ** 2 or 1)
        if ratio > 1 - 1e-6:
            return Ellipse(centre, complex(abs(u)), 1, cmath.phase(u), orientation * sweep)
        return Ellipse(centre, major, ratio, -orientation * major_angle, orientation * sweep)

    @property
    def is_closed(self) -> bool:
        return abs(self.sweep) > math.tau - 1e-6

    def evaluate_point(self, angle: float) -> complex:
        return self.centre + self.major * complex(math.cos(angle), self.ratio * math.sin(angle))


def iter_shapes(sample: Sample, mm_per_unit: float) -> Iterator[tuple[int, Ellipse | tuple[complex, complex]]]:
    """Yield each stroke's row and shape in canvas coordinates. The formats have no curves, so those become lines."""
    strokes = sample.spotting.drawing.strokes
    strokes = strokes.apply_transform(
        make_transform(0, sample.size_mm[1] / mm_per_unit, scale_x=1 / mm_per_unit, scale_y=-1 / mm_per_unit)
    )
    points = (strokes.points @ [1, 1j]).tolist()
    for row, ((start, end), sweep) in enumerate(
        zip(pairwise(strokes.offsets.tolist()), strokes.sweep.tolist(), strict=True)
    ):
        if sweep:
            centre, u, v = points[start:end]
            yield row, Ellipse.from_conic(centre, u - centre, v - centre, sweep)
        else:
            yield from ((row, line) for line in pairwise(points[start:end]))
