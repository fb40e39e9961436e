"""Recognise text whose font has no Unicode map, from an image of each line."""

import unicodedata
from math import cos, sin
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from planspot.core import Array, Box
from planspot.readers.plot.paths import Affine
from planspot.readers.plot.tracing import TextItem
from planspot.recognition import IMAGE_HEIGHT, IMAGE_MARGIN, MAX_ASPECT_RATIO, MIN_CONFIDENCE, recognise_lines

UNPRINTABLE_CATEGORIES = ("Cc", "Co", "Cn")  # Control, private use and unassigned.


class UnmappedLine(NamedTuple):
    item: TextItem  # Its content is the character codes.
    character_boxes: list[Box]


def is_unmapped(text: pdfium.PdfTextPage, index: int) -> bool:
    """Return whether the character at `index` has no meaningful Unicode value."""
    category = unicodedata.category(chr(raw.FPDFText_GetUnicode(text, index)))
    return category in UNPRINTABLE_CATEGORIES or raw.FPDFText_HasUnicodeMapError(text, index) == 1


def recognise_unmapped_lines(page: pdfium.PdfPage, to_page: Affine, lines: list[UnmappedLine]) -> list[str]:
    """Return the content of each line; "" if it is illegible. `to_page` maps user space to the lines' coordinates."""
    frames: dict[str, tuple[Affine, int]] = {}  # By character codes, so that a repeated text is rendered once.
    for line in sorted(lines, key=lambda line: -line.item[3]):
        if line.item[0] not in frames and (frame := _compute_image_frame(page, to_page, line)):
            frames[line.item[0]] = frame
    images = (_render_image(page, *frame) for frame in frames.values())
    contents = {
        codes: content
        for codes, (content, confidence) in zip(frames, recognise_lines(images), strict=False)
        if confidence >= MIN_CONFIDENCE
    }
    # The character codes of a simple font are usually ASCII, and so correct.
    return [contents.get(codes, codes * (codes.isascii() and codes.isprintable())) for (codes, *_), _ in lines]


def _compute_image_frame(page: pdfium.PdfPage, to_page: Affine, line: UnmappedLine) -> tuple[Affine, int] | None:
    """Return the map from PDFium's display coordinates to the line's image, and the image's width; None if unfit."""
    _, _, _, cap_height, angle, _ = line.item
    to_line = Affine(cos(angle), -sin(angle), sin(angle), cos(angle))
    boxes = np.array([to_line.map_box(box) for box in line.character_boxes])
    (left, bottom), (right, top) = boxes[:, :2].min(0), boxes[:, 2:].max(0)
    height = max(top - bottom, cap_height)
    if not 0 < right - left < MAX_ASPECT_RATIO * height < np.inf:
        return None
    factor = (IMAGE_HEIGHT - 2 * IMAGE_MARGIN) / height
    to_image = Affine(factor, 0, 0, -factor, IMAGE_MARGIN - factor * left, (IMAGE_HEIGHT + factor * (top + bottom)) / 2)
    # Display coordinates start at the top left corner of the upright page, with y down.
    page_left, _, _, page_top = to_page.map_box(page.get_bbox())
    from_display = Affine(to_page.scale_factor, 0, 0, -to_page.scale_factor, page_left, page_top)
    return to_image.compose(to_line).compose(from_display), round(factor * (right - left)) + 2 * IMAGE_MARGIN


def _render_image(page: pdfium.PdfPage, matrix: Affine, width: int) -> Array:
    bitmap = pdfium.PdfBitmap.new_native(width, IMAGE_HEIGHT, raw.FPDFBitmap_BGRx)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, IMAGE_HEIGHT)
    clip = raw.FS_RECTF(0, 0, width, IMAGE_HEIGHT)
    raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, raw.FS_MATRIX(*matrix), clip, 0)
    return bitmap.to_numpy()[..., :3].min(2)  # The darkest channel keeps coloured text legible.
