"""`Sketch`: the canvas and drafting conventions of one view, with the annotations that all kinds of view share."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import shapely

from planspot.core import Box, Origin, Strokes, make_transform
from planspot.generator.canvas import Canvas
from planspot.generator.drafting.outlines import convert_to_strokes
from planspot.generator.furnishing.patterns import make_hatch
from planspot.generator.glyphs import Font
from planspot.generator.sampling import RandomSampler, StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

MAX_HATCH_LINES = 150
WORDS = (
    "CONCRETE",
    "PAINTED RENDER",
    "200 BLOCK",
    "INSULATION",
    "TIMBER",
    "STEEL PLATE",
    "GLASS",
    "TYP.",
    "D1",
    "W3",
    "12",
)


class Sketch:
    """An accumulator of one view. `sketch["wall"]` is the builder of the loose strokes of that class."""

    def __init__(self, rng: RandomSampler) -> None:
        self.rng = rng
        self.style = StyleSampler(rng)
        self.text_height = rng.sample_log_uniform(110, 320)
        self._canvas = Canvas()
        self._builders = defaultdict[str, StrokeBuilder](StrokeBuilder)
        self._font = Font.from_rng(rng.spawn_numpy_rng()) if rng.sample_bool(0.1) else None

    def __getitem__(self, class_name: str) -> StrokeBuilder:
        return self._builders[class_name]

    def build(self) -> Canvas:
        """Return the canvas with all strokes. Call it once."""
        for class_name, builder in self._builders.items():
            self._canvas.add_symbol(class_name, builder.build())
        return self._canvas

    def add_symbol(self, class_name: str, strokes: Strokes, x: float = 0, y: float = 0) -> None:
        self._canvas.add_symbol(class_name, strokes, make_transform(x, y))

    def add_text(self, content: str, x: float, y: float, height: float | None = None) -> None:
        """Add a line of text, which some sketches draw as strokes."""
        height = height or self.text_height
        if self._font:
            strokes = self._font.render_text(content, height)
            self._canvas.add_symbol("label", strokes, make_transform(x, y), Origin.GLYPH)
        else:
            self._canvas.add_text(content, x, y, height)

    def add_outline(self, class_name: str, geometry: shapely.Geometry) -> None:
        """Add the edges of a polygon or line string, or of a collection of either."""
        if not geometry.is_empty:
            self.add_symbol(class_name, convert_to_strokes(np.array([geometry])))

    def add_hatch(self, region: shapely.Geometry, spacing: float, *angles: float) -> None:
        """Fill `region` with parallel lines at each of `angles`, in radians."""
        if region.is_empty:
            return
        x0, y0, x1, y1 = region.bounds
        for angle in angles:
            lines = make_hatch(region.bounds, max(spacing, max(x1 - x0, y1 - y0) / MAX_HATCH_LINES), angle)
            if len(lines):
                self.add_outline("other", shapely.multilinestrings(shapely.linestrings(lines.ends)) & region)

    def add_dimensions(self, stops: Sequence[float], offset: float, *, is_vertical: bool) -> None:
        """Add a chain of dimensions between `stops`, on the line at `offset` on the other axis."""
        builder = self["dimension"].with_frame(0, 1j if is_vertical else 1, mirrored=is_vertical)
        tick = self.text_height / 2
        for low, high in pairwise(stops):
            builder.add_line(low, offset, high, offset)
            middle = (low + high) / 2
            self.add_text(f"{high - low:.0f}", *((offset, middle) if is_vertical else (middle, offset)))
        for stop in stops:
            builder.add_line(stop, offset - 3 * tick, stop, offset + 3 * tick)
            builder.add_line(stop - tick, offset - tick, stop + tick, offset + tick)

    def add_leaders(self, box: Box, leader_count: int) -> None:
        """Add notes beside `box`, each with a leader to a point in it."""
        x0, y0, x1, y1 = box
        for _ in range(leader_count):
            x, y, end = self.rng.uniform(x0, x1), self.rng.uniform(y0, y1), x1 + 3 * self.text_height
            elbow = y + self.rng.choose(0, 2, -2) * self.text_height
            self["label"].add_path((x, y), (end, elbow), (end + self.text_height, elbow))
            self.add_text(self.rng.choice(WORDS), end + 2 * self.text_height, elbow)

    def add_foliage(self, x: float, y: float, radius: float) -> None:
        """Add the crown of a tree, which looks the same from above and from the side."""
        rng, builder = self.rng, self["other"]
        form = self.style.get_choice("foliage", {"circle": 1, "rays": 1, "scribble": 2})
        if form == "scribble":
            angles = np.linspace(0, math.tau, 40, endpoint=False).tolist()
            builder.add_loop(*(complex(x, y) + radius * rng.uniform(0.7, 1) * np.exp(1j * angle) for angle in angles))
        else:
            builder.add_circle(x, y, radius)
            builder.add_rays(x, y, radius / 8, radius, 14 if form == "rays" else 3)
