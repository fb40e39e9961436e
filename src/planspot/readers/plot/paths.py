"""Painted paths: the representation that the PDF and SVG readers share."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import shapely

from planspot.core import Array, Box

# The verb of each point. A cubic Bézier is two CONTROL points and a CURVE.
MOVE, LINE, CONTROL, CURVE = range(4)
WHITE = 0xFFFFFF
MIXED_COLOUR = 0x808081  # Stands for a pattern, a gradient or a picture.
MAX_COORDINATE = 1e15  # Larger values occur only in damaged files.


class Affine(NamedTuple):
    """The map from (x, y) to (ax + cy + e, bx + dy + f). Per object, a tuple is faster than an array."""

    a: float = 1.0
    b: float = 0.0
    c: float = 0.0
    d: float = 1.0
    e: float = 0.0
    f: float = 0.0

    def compose(self, inner: Iterable[float]) -> "Affine":
        """Return the map that applies `inner` first, then this one."""
        a, b, c, d, e, f = self
        p, q, r, s, x, y = inner
        return Affine(a * p + c * q, b * p + d * q, a * r + c * s, b * r + d * s, a * x + c * y + e, b * x + d * y + f)

    def map_point(self, x: float, y: float) -> tuple[float, float]:
        return self.a * x + self.c * y + self.e, self.b * x + self.d * y + self.f

    def map_box(self, box: Box) -> Box:
        """Return the axis-aligned bounding box of the mapped `box`."""
        xs, ys = zip(*(self.map_point(x, y) for x in box[::2] for y in box[1::2]), strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    @property
    def scale_factor(self) -> float:
        return abs(self.a * self.d - self.b * self.c) ** 0.5


class Paint(NamedTuple):
    """How a path is painted. A colour is 0xRRGGBB, or None where that part is not painted."""

    stroke: int | None = 0
    fill: int | None = None
    width_mm: float = 0.0
    is_dashed: bool = False
    layer: str = "0"
    clip: int = -1  # index into Paths.clips
    is_even_odd: bool = False  # The fill rule.
    is_opaque: bool = False  # Whether the paint hides what lies beneath it.
    solid_width: float = 0.0  # The width of an undashed stroke, in the page's units.
    is_traced: bool = True  # False for an area that gives no strokes, such as a picture.
    is_picture: bool = False

    @property
    def colour(self) -> int | None:
        return self.fill if self.stroke is None else self.stroke

    @property
    def is_fill(self) -> bool:
        """Whether the path is filled, with no outline in another colour."""
        return self.fill is not None and self.stroke in (None, self.fill)


@dataclass
class Paths:
    """The paths of one page, in the order of painting."""

    ids: list[str] = field(default_factory=list)
    clips: list[shapely.Geometry] = field(default_factory=list)
    paints: dict[Paint, int] = field(default_factory=dict)
    paint: array = field(default_factory=lambda: array("i"))
    reference: array = field(default_factory=lambda: array("i"))
    sizes: array = field(default_factory=lambda: array("i"))
    verbs: array = field(default_factory=lambda: array("B"))
    coordinates: array = field(default_factory=lambda: array("d"))
    matrices: array = field(default_factory=lambda: array("d"))

    def __len__(self) -> int:
        return len(self.ids)

    def add_path(
        self, name: str, verbs: list[int], coordinates: list[float], matrix: Affine, paint: Paint, reference: int = -1
    ) -> None:
        """Add a path that starts with a MOVE, and whose closed subpaths end with a LINE back to their start."""
        self.ids.append(name)
        self.paint.append(self.paints.setdefault(paint, len(self.paints)))
        self.reference.append(reference)
        self.sizes.append(len(verbs))
        self.verbs.extend(verbs)
        self.coordinates.extend(coordinates)
        self.matrices.extend(matrix)

    def add_polygon(self, coordinates: list[float], matrix: Affine, paint: Paint) -> None:
        """Add an area that may hide other content, but gives no strokes itself."""
        verbs = [MOVE] + [LINE] * (len(coordinates) // 2)
        paint = paint._replace(stroke=None, fill=MIXED_COLOUR, is_traced=False)
        self.add_path("", verbs, coordinates + coordinates[:2], matrix, paint)

    def intersect_clip(self, clip: int, region: shapely.Geometry) -> int:
        """Return the index in `clips` of the intersection of `region` with clip `clip` (-1 for none)."""
        if clip >= 0 and region.covers(self.clips[clip]):
            return clip
        parts = shapely.get_parts(region if clip < 0 else region.intersection(self.clips[clip]))
        self.clips.append(shapely.MultiPolygon([part for part in parts if part.area > 0]))
        return len(self.clips) - 1

    def compute_points(self) -> tuple[Array, Array, Array]:
        """Return, per point: its page position as x + iy, its path index, and whether that path is within range."""
        path = np.repeat(np.arange(len(self)), np.asarray(self.sizes))
        local = np.asarray(self.coordinates).reshape(-1, 2)
        x_axis, y_axis, origin = np.asarray(self.matrices).view(np.complex128).reshape(-1, 3).T
        with np.errstate(all="ignore"):
            points = x_axis[path] * local[:, 0] + y_axis[path] * local[:, 1] + origin[path]
            return points, path, np.bincount(path, ~(abs(points) < MAX_COORDINATE), len(self))[path] == 0
