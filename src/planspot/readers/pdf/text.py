"""Read the text of a PDF page: text objects, and the comments in which AutoCAD repeats SHX text."""

import ctypes
from cmath import rect
from collections import Counter
from contextlib import closing
from math import atan2, hypot, pi
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from pypdf.generic import create_string_object

from planspot.core import Box
from planspot.readers.pdf.unmapped_text import UnmappedLine, is_unmapped, recognise_unmapped_lines
from planspot.readers.plot.canvas import Canvas, TextPaint
from planspot.readers.plot.paths import Affine
from planspot.readers.plot.tracing import CAP_HEIGHT, TextItem

COMMENT_MARGIN = 1.5  # In points. Comment boxes are rounded to whole points.
MAX_EXTRACTIONS = 3


class TextObject(NamedTuple):
    handle: Any
    matrix: Affine
    font_size: float
    layer: str
    paint: TextPaint


class Character(NamedTuple):
    text: str
    separator: str  # The space that PDFium infers before it, or "".
    object_address: int | None
    origin: tuple[float, float]
    box: Box
    is_unmapped: bool


def get_address(pointer: Any) -> int | None:
    return ctypes.cast(pointer, ctypes.c_void_p).value


def read_mark(mark: Any) -> tuple[str, str]:
    """Return the tag of a marked-content sequence, and the name of its optional-content group or ""."""
    buffer, name, size = (ctypes.c_ushort * 32)(), (ctypes.c_ubyte * 1024)(), ctypes.c_ulong()
    raw.FPDFPageObjMark_GetName(mark, buffer, ctypes.sizeof(buffer), size)
    tag = bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")
    if tag != "OC":
        return tag, ""
    # PDFium's string getter assumes UTF-8, which corrupts non-ASCII names.
    has_name = raw.FPDFPageObjMark_GetParamBlobValue(mark, b"Name", name, len(name), size)
    return tag, str(create_string_object(bytes(name)[: size.value])) if has_name and size.value <= len(name) else ""


def read_text_items(
    page: pdfium.PdfPage, text_objects: dict[int | None, TextObject], to_page: Affine, canvas: Canvas
) -> list[TextItem]:
    """Group the visible characters into text items. `text_objects` is keyed by object address."""
    characters = _read_visible_characters(page, text_objects, to_page, canvas)
    lines: list[list[Character]] = []
    previous, previous_origin = None, (0.0, 0.0)
    for character in characters:
        object_address, origin = character.object_address, character.origin
        _, matrix, size, _, _ = text_objects[object_address]
        # A text object may hold one character or a whole row of dimensions, so group by position.
        max_advance = (2.5 if object_address == previous else 1.2) * size * matrix.scale_factor
        step = (complex(*origin) - complex(*previous_origin)) / rect(1, atan2(matrix.b, matrix.a))
        if lines and 0 <= step.real < max_advance and abs(step.imag) < max_advance / 5:
            lines[-1].append(character)
        else:
            lines.append([character])
        previous, previous_origin = object_address, origin
    items = [_make_text_item(line, text_objects[line[0].object_address]) for line in lines]
    unmapped = {
        row: UnmappedLine(items[row], [character.box for character in lines[row]])
        for row in _find_unmapped_lines(lines, text_objects)
    }
    for row, content in zip(unmapped, recognise_unmapped_lines(page, to_page, list(unmapped.values())), strict=True):
        items[row] = (content, *items[row][1:])
    return [item for item in items if item[0]]


def _make_text_item(line: list[Character], text_object: TextObject) -> TextItem:
    _, matrix, size, layer, _ = text_object
    content = "".join(character.separator + character.text for character in line)
    content = content.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()
    return content, *line[0].origin, CAP_HEIGHT * size * hypot(matrix.c, matrix.d), atan2(matrix.b, matrix.a), layer


def _find_unmapped_lines(lines: list[list[Character]], text_objects: dict[int | None, TextObject]) -> list[int]:
    """Return the lines in fonts that are mostly unmapped. PDFium does not flag codes that look right-to-left."""
    fonts = [get_address(raw.FPDFTextObj_GetFont(text_objects[line[0].object_address].handle)) for line in lines]
    margins: Counter[int | None] = Counter()
    for font, line in zip(fonts, lines, strict=True):
        margins[font] += sum(1 if character.is_unmapped else -1 for character in line)
    return [row for row, font in enumerate(fonts) if margins[font] > 0]


def place_comment(content: str, box: Box) -> tuple[TextItem, Box]:
    """Return an "AutoCAD SHX Text" comment as a text item, and the box that contains its strokes."""
    x0, y0, x1, y1 = box
    is_horizontal = len(content) < 3 or x1 - x0 >= y1 - y0
    placement = (x0, y0, y1 - y0, 0.0) if is_horizontal else (x1, y0, x1 - x0, pi / 2)
    padded = (x0 - COMMENT_MARGIN, y0 - COMMENT_MARGIN, x1 + COMMENT_MARGIN, y1 + COMMENT_MARGIN)
    return (content, *placement, "0"), padded


def _read_visible_characters(
    page: pdfium.PdfPage, text_objects: dict[int | None, TextObject], to_page: Affine, canvas: Canvas
) -> list[Character]:
    """Return the visible characters. A hidden one becomes a separator.

    PDFium omits text that repeats earlier text at the same position, so the page is read again without hidden objects.
    """
    for _ in range(MAX_EXTRACTIONS):
        characters = _read_characters(page, text_objects, to_page)
        boxes = np.array([character.box for character in characters]).reshape(-1, 4)
        paints = [text_objects[character.object_address].paint for character in characters]
        is_visible = canvas.find_visible_characters(boxes, paints)
        visible = [
            characters[index] if is_visible[max(index - 1, 0)] else characters[index]._replace(separator=" ")
            for index in np.flatnonzero(is_visible).tolist()
        ]
        hidden = {character.object_address for character in characters if character.text.strip()}
        hidden -= {character.object_address for character in visible}
        if not hidden:
            break
        for address in hidden:
            raw.FPDFPageObj_SetIsActive(text_objects[address].handle, False)
    return visible


def _read_characters(
    page: pdfium.PdfPage, text_objects: dict[int | None, TextObject], to_page: Affine
) -> list[Character]:
    characters, separator = [], ""
    x, y, left, right, bottom, top = (ctypes.c_double() for _ in range(6))
    with closing(page.get_textpage()) as text:
        for index in range(text.count_chars()):
            code = raw.FPDFText_GetUnicode(text, index)
            if raw.FPDFText_IsGenerated(text, index):
                separator = " " * (code == ord(" "))
                continue
            address = get_address(raw.FPDFText_GetTextObject(text, index))
            if address not in text_objects or not 0 < code <= 0x10FFFF:
                continue
            raw.FPDFText_GetCharOrigin(text, index, x, y)
            raw.FPDFText_GetCharBox(text, index, left, right, bottom, top)
            box = to_page.map_box((left.value, bottom.value, right.value, top.value))
            origin = to_page.map_point(x.value, y.value)
            characters.append(Character(chr(code), separator, address, origin, box, is_unmapped(text, index)))
            separator = ""
    return characters
