"""Read the objects of one PDF page, with forms expanded, as paths and texts in points with y up."""

from collections import Counter
from ctypes import c_float, c_int, c_uint
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
import shapely

from planspot.core import Drawing, Page
from planspot.readers.pdf.content import HIDDEN_TAG, TRANSLUCENT_TAG
from planspot.readers.pdf.metadata import PageMetadata
from planspot.readers.pdf.text import TextObject, get_address, place_comment, read_mark, read_text_items
from planspot.readers.plot.canvas import MIN_OPACITY, NO_COLOUR, Canvas, TextPaint
from planspot.readers.plot.paths import CONTROL, CURVE, LINE, MIXED_COLOUR, MOVE, Affine, Paint, Paths
from planspot.readers.plot.pictures import is_picture_page
from planspot.readers.plot.regions import make_clip_region
from planspot.readers.plot.tracing import RESOLUTION_MM, recover_drawing
from planspot.scale import MM_PER_POINT

PAGE_ROTATIONS = {0: Affine(), 90: Affine(0, -1, 1, 0), 180: Affine(-1, 0, 0, -1), 270: Affine(0, 1, -1, 0)}
UNIT_SQUARE = [0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]
FILLED_TEXT_MODES = (0, 2, 4, 6)  # Values of the operator Tr. Modes 3 and 7 paint nothing.
STROKED_TEXT_MODES = (1, 2, 5, 6)


class Context(NamedTuple):
    """The state that an object inherits from the forms that contain it."""

    matrix: Affine
    layer: str = "0"
    clip: int = 0
    is_opaque: bool = True


class PageReader:
    """Collect the visible paths and texts of one page."""

    def __init__(self, page: pdfium.PdfPage, page_number: int, metadata: PageMetadata) -> None:
        self.page = page
        self.page_number = page_number
        self.annotations = metadata.annotations
        user_unit = metadata.user_unit
        # Apply the page's rotation, and keep the position of its lower left corner.
        rotation = Affine(user_unit, 0, 0, user_unit).compose(PAGE_ROTATIONS[page.get_rotation()])
        source_box = page.get_bbox()
        rotated_box = rotation.map_box(source_box)
        self.to_page = rotation._replace(
            e=source_box[0] * user_unit - rotated_box[0], f=source_box[1] * user_unit - rotated_box[1]
        )
        self.box = self.to_page.map_box(source_box)
        self.paths = Paths(clips=[shapely.box(*self.box)])
        self.skipped: Counter[str] = Counter()
        self._texts: dict[int | None, TextObject] = {}
        self._clips: dict[tuple, int] = {}
        self._marks: dict[int | None, tuple[str, str]] = {}
        self._matrix, self._x, self._y = raw.FS_MATRIX(), c_float(), c_float()
        self._rgba, self._modes = [c_uint() for _ in range(4)], (c_int(), c_int())

    def read_drawing(self) -> tuple[Drawing, bool]:
        """Return the page as a drawing, and whether its plan is a scan or a picture."""
        context = Context(self.to_page)
        for index in range(raw.FPDFPage_CountObjects(self.page)):
            self._visit_object(raw.FPDFPage_GetObject(self.page, index), f"p{self.page_number}/{index}", context)
        for coordinates in self.annotations.covers:
            self.paths.add_polygon(coordinates, self.to_page, Paint(clip=0, is_opaque=True))
        canvas = Canvas(self.paths, RESOLUTION_MM / MM_PER_POINT, self.box)
        comments = [place_comment(content, self.to_page.map_box(box)) for content, box in self.annotations.comments]
        text_items = read_text_items(self.page, self._texts, self.to_page, canvas) if self._texts else []
        drawing = recover_drawing(canvas, text_items, comments)
        self.skipped["annotation"] = self.annotations.skipped_count
        matrix = np.r_[np.reshape(self.to_page, (3, 2)).T, [[0, 0, 1]]]
        drawing = replace(drawing, placements=(Page(self.page_number, self.box, matrix, matrix),))
        drawing = replace(drawing, pages={self.page_number: self.box}, skipped=dict(+self.skipped))
        return drawing, is_picture_page(drawing, canvas)

    def _visit_object(self, item: Any, name: str, parent: Context) -> None:
        matrix, layer, clip, is_opaque = parent
        for index in range(raw.FPDFPageObj_CountMarks(item)):
            tag, layer_name = self._get_mark(raw.FPDFPageObj_GetMark(item, index))
            if tag == HIDDEN_TAG:
                raw.FPDFPageObj_SetIsActive(item, False)  # Or its text would suppress a visible duplicate.
                return
            layer = layer_name or layer
            is_opaque &= tag != TRANSLUCENT_TAG
        kind, local = raw.FPDFPageObj_GetType(item), self._matrix
        if raw.FPDFPageObj_GetMatrix(item, local):
            matrix = matrix.compose((local.a, local.b, local.c, local.d, local.e, local.f))
        clip = self._apply_clip_paths(item, parent.matrix, clip)
        context = Context(matrix, layer, clip, is_opaque and not raw.FPDFPageObj_HasTransparency(item))
        if kind == raw.FPDF_PAGEOBJ_PATH:
            verbs, coordinates = self._read_segments(
                partial(raw.FPDFPath_GetPathSegment, item), raw.FPDFPath_CountSegments(item)
            )
            self.paths.add_path(name, verbs, coordinates, matrix, self._read_paint(item, context))
        elif kind == raw.FPDF_PAGEOBJ_TEXT:
            self._read_text_object(item, context)
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            self.skipped["image"] += 1
            self.paths.add_polygon(UNIT_SQUARE, matrix, Paint(clip=clip, is_opaque=context.is_opaque, is_picture=True))
        elif kind == raw.FPDF_PAGEOBJ_SHADING:
            self.skipped["shading"] += 1
            x0, y0, x1, y1 = self.box  # A shading paints at most its whole clip.
            self.paths.add_polygon([x0, y0, x1, y0, x1, y1, x0, y1], Affine(), Paint(clip=clip))
        elif kind == raw.FPDF_PAGEOBJ_FORM and self._read_colour(raw.FPDFPageObj_GetFillColor, item) is not None:
            for index in range(raw.FPDFFormObj_CountObjects(item)):
                self._visit_object(raw.FPDFFormObj_GetObject(item, index), f"{name}/{index}", context)

    def _get_mark(self, mark: Any) -> tuple[str, str]:
        key = get_address(mark)
        if key not in self._marks:
            self._marks[key] = read_mark(mark)
        return self._marks[key]

    def _read_text_object(self, item: Any, context: Context) -> None:
        mode = raw.FPDFTextObj_GetTextRenderMode(item)
        fill = self._read_colour(raw.FPDFPageObj_GetFillColor, item) if mode in FILLED_TEXT_MODES else None
        stroke = self._read_colour(raw.FPDFPageObj_GetStrokeColor, item) if mode in STROKED_TEXT_MODES else None
        paint = TextPaint(
            len(self.paths), context.clip, *(NO_COLOUR if value is None else value for value in (fill, stroke))
        )
        raw.FPDFTextObj_GetFontSize(item, self._x)
        self._texts[get_address(item)] = TextObject(item, context.matrix, abs(self._x.value), context.layer, paint)

    def _apply_clip_paths(self, item: Any, parent_matrix: Affine, clip: int) -> int:
        """Return the index of the intersection of clip `clip` with the clipping paths of `item`."""
        stack = raw.FPDFPageObj_GetClipPath(item)
        for path_index in range(raw.FPDFClipPath_CountPaths(stack)):
            get_segment = partial(raw.FPDFClipPath_GetPathSegment, stack, path_index)
            address_key = (clip, parent_matrix, get_address(get_segment(0)))  # One clip has one address.
            if address_key not in self._clips:
                verbs, coordinates = self._read_segments(
                    get_segment, raw.FPDFClipPath_CountPathSegments(stack, path_index)
                )
                geometry_key = (clip, parent_matrix, *coordinates)  # Some plotters repeat it for every object.
                if geometry_key not in self._clips:
                    is_even_odd = len(verbs) > 4 and coordinates[-8:] == coordinates[-2:] * 4  # EVEN_ODD_SUFFIX
                    if is_even_odd:
                        del verbs[-4:], coordinates[-8:]
                    region = make_clip_region(verbs, coordinates, parent_matrix, is_even_odd)
                    self._clips[geometry_key] = self.paths.intersect_clip(clip, region)
                self._clips[address_key] = self._clips[geometry_key]
            clip = self._clips[address_key]
        return clip

    def _read_segments(self, get_segment: Any, segment_count: int) -> tuple[list[int], list[float]]:
        """Return the verbs and coordinates of a path. PDFium ends each closed subpath with a line to its start."""
        verbs: list[int] = []
        coordinates: list[float] = []
        x, y, control_count = self._x, self._y, 0
        for index in range(segment_count):
            segment = get_segment(index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            coordinates += x.value, y.value
            kind = raw.FPDFPathSegment_GetType(segment) if index else raw.FPDF_SEGMENT_MOVETO
            if kind == raw.FPDF_SEGMENT_BEZIERTO:
                control_count = (control_count + 1) % 3
                verbs.append(CONTROL if control_count else CURVE)
            else:
                verbs.append(MOVE if kind == raw.FPDF_SEGMENT_MOVETO else LINE)
        return verbs, coordinates

    def _read_paint(self, item: Any, context: Context) -> Paint:
        matrix, layer, clip, is_opaque = context
        fill_mode, is_stroked = self._modes
        raw.FPDFPath_GetDrawMode(item, fill_mode, is_stroked)
        fill = self._read_colour(raw.FPDFPageObj_GetFillColor, item) if fill_mode.value else None
        stroke, width, is_dashed = None, 0.0, False
        if is_stroked.value:
            stroke = self._read_colour(raw.FPDFPageObj_GetStrokeColor, item)
            raw.FPDFPageObj_GetStrokeWidth(item, self._x)
            width, is_dashed = self._x.value * matrix.scale_factor, raw.FPDFPageObj_GetDashCount(item) > 0
        width_mm = round(width * MM_PER_POINT, 2)
        is_even_odd = fill_mode.value == raw.FPDF_FILLMODE_ALTERNATE
        is_opaque &= MIXED_COLOUR not in (fill, stroke)  # A pattern may have gaps.
        solid_width = 0.0 if is_dashed else width_mm / MM_PER_POINT
        return Paint(stroke, fill, width_mm, is_dashed, layer, clip, is_even_odd, is_opaque, solid_width)

    def _read_colour(self, getter: Any, item: Any) -> int | None:
        red, green, blue, alpha = self._rgba
        if not getter(item, red, green, blue, alpha):
            return 0
        return red.value << 16 | green.value << 8 | blue.value if alpha.value >= 255 * MIN_OPACITY else None
