"""Rasterisation of a sample for the image formats: its picture, the hull of each symbol and masks of strokes."""

import io
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from planspot.core import Array, Segment, Strokes, make_transform
from planspot.datasets.dataset import Sample

if TYPE_CHECKING:
    from PIL.Image import Image

PIXELS = 980  # along the longer side
OVERSAMPLING = 2
MASK_STROKE_PIXELS = 3
MIN_HULL_PIXELS = 1.0  # A thinner symbol is padded by this much, so that its box and its polygon have an area.


def draw_polylines(image: "Image", strokes: Strokes, colour: Any, width: int = 1) -> None:
    """Draw flattened `strokes`, whose coordinates are pixels, onto `image`."""
    from PIL import ImageDraw

    draw, coordinates = ImageDraw.Draw(image), strokes.points.ravel().tolist()
    for start, end in pairwise((2 * strokes.offsets).tolist()):
        draw.line(coordinates[start:end], colour, width)


def encode_png(image: "Image") -> bytes:
    stream = io.BytesIO()
    image.save(stream, "PNG", compress_level=3)
    return stream.getvalue()


class RasterSample:
    """A sample in pixel coordinates, with `pixels` along its longer side and y downwards."""

    def __init__(self, sample: Sample, pixels: int) -> None:
        scale_factor = pixels / max(*sample.size_mm, 1)
        matrix = make_transform(0, sample.size_mm[1] * scale_factor, 0, scale_factor, -scale_factor)
        self.name = sample.name
        self.spotting = sample.spotting
        self.strokes = sample.spotting.drawing.strokes.apply_transform(matrix).flattened(tolerance=0.1)
        self.width, self.height = (max(round(side * scale_factor), 1) for side in sample.size_mm)

    def render_png(self) -> bytes:
        """Render black strokes on white, because the drawing's colours would leak its layers."""
        from PIL import Image

        image = Image.new("L", (self.width * OVERSAMPLING, self.height * OVERSAMPLING), "white")
        enlarged = self.strokes.apply_transform(make_transform(scale_x=OVERSAMPLING, scale_y=OVERSAMPLING))
        draw_polylines(image, enlarged, "black", OVERSAMPLING)
        return encode_png(image.reduce(OVERSAMPLING))

    def render_indices(self, groups: list[Array]) -> Array:
        """Return the number from 1 of the last of `groups` with a stroke on each pixel, or 0, shape (height, width)."""
        from PIL import Image

        image = Image.new("I", (self.width, self.height))
        for number, rows in enumerate(groups, 1):
            draw_polylines(image, self.strokes[rows], number, MASK_STROKE_PIXELS)
        return np.asarray(image)

    def compute_hull(self, symbol: Segment) -> Any:
        """Return the part of the symbol's convex hull that is in the image, as a Shapely polygon that may be empty."""
        import shapely

        hull = shapely.multipoints(self.strokes[symbol.rows].points).convex_hull
        frame = shapely.box(0, 0, self.width, self.height)
        if 2 * (visible := hull.intersection(frame)).area <= MIN_HULL_PIXELS * visible.length or not visible.area:
            visible = hull.buffer(MIN_HULL_PIXELS, cap_style="square", join_style="bevel").intersection(frame)
        return visible if visible.area >= MIN_HULL_PIXELS / 2 else shapely.Polygon()
