"""The PNG writer."""

import io

from PIL import Image, ImageDraw, ImageFont

from planspot.analysis import Takeoff
from planspot.writers.image_layout import BACKGROUND_COLOUR, FONT_SIZE, LEGEND_COLOUR, SWATCH_SIZE, compute_layout

PIXEL_RATIO = 2  # image pixels per layout pixel
OVERSAMPLING = 2  # Pillow does not antialias lines, so the image is drawn larger and downsampled.


def render_takeoff(takeoff: Takeoff) -> bytes:
    """Return a PNG image of the strokes coloured by class, with a legend."""
    scale_factor = PIXEL_RATIO * OVERSAMPLING
    layout = compute_layout(takeoff.spotting, tolerance=0.5 / scale_factor)
    image = Image.new("RGB", (layout.width * scale_factor, layout.height * scale_factor), BACKGROUND_COLOUR)
    canvas, font = ImageDraw.Draw(image), ImageFont.load_default(FONT_SIZE * scale_factor)
    coordinates = (layout.strokes.points * scale_factor).ravel().tolist()
    offsets = (2 * layout.strokes.offsets).tolist()
    for layer in layout.layers:
        line_width = int(layer.line_width * scale_factor)
        for row in layer.rows.tolist():
            canvas.line(coordinates[offsets[row] : offsets[row + 1]], layer.entry.colour, line_width)
        x, y, side = layout.legend_x * scale_factor, layer.legend_y * scale_factor, SWATCH_SIZE * scale_factor
        canvas.rounded_rectangle((x, y, x + side, y + side), side // 5, layer.entry.colour)
        canvas.text((x + 2 * side, y + side / 2), layer.caption, LEGEND_COLOUR, font, anchor="lm")
    stream = io.BytesIO()
    image.reduce(OVERSAMPLING).save(stream, "PNG", compress_level=3)
    return stream.getvalue()
