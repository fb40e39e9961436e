"""Pictures of a drawing's layers, each highlighted over the rest of the drawing."""

from typing import TYPE_CHECKING

import numpy as np

from planspot.core import Array, Drawing, Strokes, make_transform
from planspot.core.geometry.boxes import compute_box_centres, compute_box_gaps, compute_box_sizes, pad_boxes
from planspot.datasets.formats.raster import draw_polylines, encode_png

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURE_PIXELS = 280
DETAIL_MM = 10_000
MAX_STROKES = 20_000  # per picture and colour; the shortest are omitted
PALETTE = (255, 255, 255, 200, 205, 212, 200, 30, 30)  # the paper, the other layers and the highlighted layer


def render_layer_pictures(drawing: Drawing, row_groups: list[Array]) -> list[bytes]:
    """Return a PNG per group of strokes: the whole drawing on the left, and a detail of DETAIL_MM on the right."""
    from PIL import Image

    bounds, extent = drawing.strokes.bounds, np.array(drawing.extent_mm)
    overview = Image.new("P", (PICTURE_PIXELS, PICTURE_PIXELS))
    _draw_window(overview, drawing.strokes, extent, 1)
    pictures = []
    for rows in row_groups:
        strokes = drawing.strokes[rows]
        left, right = overview.copy(), Image.new("P", overview.size)
        _draw_window(left, strokes, extent, 2)
        centres = compute_box_centres(bounds[rows])
        central_row = rows[np.hypot(*(centres - np.median(centres, 0)).T).argmin()]
        window = pad_boxes(np.tile(drawing.strokes.ends[central_row, 0], 2), DETAIL_MM / 2)
        _draw_window(right, drawing.strokes, window, 1)
        _draw_window(right, strokes, window, 2)
        picture = Image.new("P", (2 * PICTURE_PIXELS + 1, PICTURE_PIXELS), 1)
        picture.paste(left, (0, 0))
        picture.paste(right, (PICTURE_PIXELS + 1, 0))
        picture.putpalette(PALETTE)
        pictures.append(encode_png(picture))
    return pictures


def _draw_window(image: "Image", strokes: Strokes, window: Array, colour_index: int) -> None:
    """Draw the strokes that intersect the box `window`, which is fitted to `image`."""
    rows = np.flatnonzero(compute_box_gaps(window, strokes.bounds) == 0)
    if len(rows):
        rows = rows[np.argsort(-strokes.lengths[rows])[:MAX_STROKES]]
        scale_factor = 0.96 * PICTURE_PIXELS / max(compute_box_sizes(window).max(), 1)
        x, y = PICTURE_PIXELS / 2 - compute_box_centres(window) * (scale_factor, -scale_factor)
        matrix = make_transform(x, y, scale_x=scale_factor, scale_y=-scale_factor)
        draw_polylines(image, strokes[rows].apply_transform(matrix).flattened(0.5, 0.5), colour_index)
