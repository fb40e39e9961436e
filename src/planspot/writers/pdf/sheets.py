"""The pages that receive marks: those of the source PDF, or a new vector sheet per view."""

import io
import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pypdf import PageObject, PdfReader, PdfWriter

from planspot.core import UNKNOWN, Array, DisplayUnits, Drawing, ReadError, Spotting, make_transform, transform_points
from planspot.core.arrays import split_rows_by_group
from planspot.core.geometry.boxes import compute_box_centres, compute_box_sizes, contains, pad_boxes, union_boxes
from planspot.core.geometry.visibility import LINE_SPACING
from planspot.core.pages import map_to_page
from planspot.scale import MM_PER_POINT, format_scale
from planspot.writers.pdf.document import CAP_HEIGHT, Document, convert_value, format_colour, format_paths

logger = logging.getLogger(__name__)
logging.getLogger("pypdf").addHandler(logging.NullHandler())  # Or Python prints each repair that pypdf makes.

# Landscape sizes in millimetres, smallest first, and the denominators of the standard scales.
PAPER_SIZES = {
    DisplayUnits.METRIC: ((420, 297), (594, 420), (841, 594), (1189, 841)),
    DisplayUnits.IMPERIAL: ((431.8, 279.4), (609.6, 457.2), (914.4, 609.6), (1219.2, 914.4)),
}
RATIOS = {
    DisplayUnits.METRIC: (20, 50, 75, 100, 150, 200, 250, 500, 1000, 2000),
    DisplayUnits.IMPERIAL: (24, 48, 64, 96, 128, 192, 240, 384, 600, 1200),
}
MAX_PREFERRED_RATIO = 100  # The paper grows before the scale becomes smaller than this.
MARGIN = 30  # in points
LEGEND_FRACTION = 0.2  # of the paper's width
TEXT_MARGIN_MM = 1000
FLATTENING_TOLERANCE = 0.03  # in points
ELEMENT_STYLE, NOTATION_STYLE = ("#30363d", 0.35), ("#9aa1ab", 0.2)  # colour and line width
TEXT_COLOUR = "#4a525c"


@dataclass(frozen=True, eq=False)
class Sheet:
    """One page. Sheet coordinates are points, upright as a viewer shows the page."""

    page: PageObject
    title: str
    views: list[int | None]  # indices of the views that it shows; None for what lies in no view
    box: Array  # the visible area
    to_page: Array  # 3 × 3, from sheet coordinates to the page's user space
    map_points: Callable[[Array], Array]  # from the drawing coordinates of one shape, (n, 2), to sheet coordinates
    legend_area: Array  # the box in which the legend is placed
    occupied_boxes: Array  # (n, 4), which the legend should not cover


def copy_source_pages(spotting: Spotting, source: Path) -> tuple[Document, list[Sheet]]:
    """Copy the pages of `source` that were requested, and return a sheet for each one that has a plan.

    Raises:
        ReadError: `source` is no longer the PDF that was read.
    """
    drawing = spotting.drawing
    unmarked = [number for entry in drawing.diagnostics for number in entry.parameters.get("omitted_pages", ())]
    page_numbers = sorted({*drawing.pages, *unmarked})
    document = Document(_copy_pages(source, page_numbers))
    stroke_pages, stroke_boxes = map_to_page(drawing, drawing.strokes.bounds)
    texts = drawing.texts
    direction = np.c_[np.cos(texts.angle), np.sin(texts.angle)]
    ends = texts.position + direction * (0.75 * texts.height * np.strings.str_len(texts.content))[:, None]
    text_pages, text_boxes = map_to_page(drawing, np.c_[texts.position, ends])
    sheets = []
    for placement in (placement for placement in drawing.placements if not placement.is_view):

        def map_points(points: Array, matrix: Array = placement.file_matrix) -> Array:
            return transform_points(map_to_page(drawing, points[None])[1][0], matrix)

        is_on_page = stroke_pages == placement.number
        corners = np.r_[stroke_boxes[is_on_page], text_boxes[text_pages == placement.number]].reshape(-1, 2, 2)
        box = np.array(placement.file_box)
        sheet = Sheet(
            page=document.writer.pages[page_numbers.index(placement.number)],
            title=f"page {placement.number}",
            views=[None if view == UNKNOWN else view for view in np.unique(spotting.view[is_on_page]).tolist()],
            box=box,
            to_page=np.linalg.inv(placement.file_matrix),
            map_points=map_points,
            legend_area=pad_boxes(box, -0.01 * compute_box_sizes(box).min()),
            occupied_boxes=np.sort(transform_points(corners, placement.file_matrix), axis=1).reshape(-1, 4),
        )
        sheets.append(sheet)
    return document, sheets


def _copy_pages(source: Path, page_numbers: list[int]) -> PdfWriter:
    import pypdfium2 as pdfium

    try:
        return _append_pages(PdfReader(source), page_numbers)
    except Exception:  # pypdf raises many exception types on damaged files, and needs a cipher library for AES.
        logger.debug("pypdf cannot copy %s, so PDFium rewrites it first", source, exc_info=True)
    try:
        copy = io.BytesIO()
        with closing(pdfium.PdfDocument(source)) as original:
            original.save(copy, flags=pdfium.raw.FPDF_REMOVE_SECURITY)
        return _append_pages(PdfReader(copy), page_numbers)
    except Exception as error:
        raise ReadError(f"{source}: cannot copy its pages; the file is damaged or has changed") from error


def _append_pages(reader: PdfReader, page_numbers: list[int]) -> PdfWriter:
    writer = PdfWriter()
    is_subset = len(page_numbers) < len(reader.pages)
    for page_number in page_numbers if is_subset else ():
        _drop_unused_objects(reader.pages[page_number - 1])
    writer.append(reader, pages=[page_number - 1 for page_number in page_numbers], import_outline=not is_subset)
    if layers := reader.root_object.get("/OCProperties"):  # Without it, hidden layers would be shown.
        writer.root_object.update(convert_value({"OCProperties": layers.clone(writer)}))
    for index, page_number in enumerate(page_numbers if is_subset else ()):
        writer.set_page_label(index, index, prefix=str(page_number))
    writer.pdf_header = max(reader.pdf_header, "%PDF-1.7")
    return writer


def _drop_unused_objects(page: Any) -> None:
    """Keep only the forms and images that `page` paints. Pages may share a resource dictionary."""
    resources = {key[1:]: value for key, value in page.get("/Resources", convert_value({})).get_object().items()}
    if "XObject" not in resources:
        return
    objects = resources["XObject"].get_object()
    contents = page.get_contents()
    pending, used = [] if contents is None else [contents.get_data()], {}
    while pending:
        operators = pending.pop()
        for name, reference in objects.items():
            # A name with escapes has several spellings, so it is kept.
            if name[1:] not in used and (b"#" in name.renumber() or name.renumber() in operators):
                used[name[1:]] = reference
                form = reference.get_object()
                if form.get("/Subtype") == "/Form" and "/Resources" not in form:
                    pending.append(form.get_data())
    page.update(convert_value({"Resources": resources | {"XObject": used}}))


def draw_view_sheets(spotting: Spotting, units: DisplayUnits) -> tuple[Document, list[Sheet]]:
    """Plot each view at a standard scale. Title blocks are omitted, and so is line work that lies in no view."""
    document = Document(PdfWriter())
    document.writer.pdf_header = "%PDF-1.7"
    rows = np.flatnonzero(~spotting.drawing.outlier_mask)
    has_unplaced_symbol = any(symbol.view is None for symbol in spotting.symbols)
    groups: dict[int | None, Array] = {}
    for members in split_rows_by_group(spotting.view[rows]):
        view = int(spotting.view[rows[members[0]]])
        if view == UNKNOWN and has_unplaced_symbol:
            groups[None] = rows[members]
        elif view != UNKNOWN and (spotting.views[view].counted or spotting.views[view].kind != "title_block"):
            groups[view] = rows[members]
    groups = groups or {None: rows}
    return document, [_draw_sheet(document, spotting, view, members, units) for view, members in groups.items()]


def _draw_sheet(document: Document, spotting: Spotting, view: int | None, rows: Array, units: DisplayUnits) -> Sheet:
    drawing = spotting.drawing
    strokes = drawing.strokes[rows]
    extent = pad_boxes(union_boxes(strokes.bounds) if len(rows) else np.zeros(4), TEXT_MARGIN_MM)
    box, plan_area, ratio = _select_paper(compute_box_sizes(extent), units)
    scale_factor = 1 / (ratio * MM_PER_POINT)
    x, y = compute_box_centres(plan_area) - scale_factor * compute_box_centres(extent)
    matrix = make_transform(x, y, scale_x=scale_factor, scale_y=scale_factor)
    strokes = strokes.apply_transform(matrix).flattened(np.pi / 4, FLATTENING_TOLERANCE)

    is_element = np.array([entry.group not in ("notation", "other") for entry in spotting.taxonomy.classes] + [False])
    is_element = is_element[spotting.label[rows]]
    left, bottom, right, top = plan_area
    operators = [f"q {left:.2f} {bottom:.2f} {right - left:.2f} {top - bottom:.2f} re W n 1 J 1 j\n"]
    for mask, (colour, line_width) in ((~is_element, NOTATION_STYLE), (is_element, ELEMENT_STYLE)):
        if mask.any():
            paths = format_paths(strokes[mask]).replace("\n", " S\n")
            operators += [format_colour(colour), f"{line_width} w\n", paths]
    operators += [format_colour(TEXT_COLOUR), *_format_texts(document, drawing, extent, matrix), "Q\n"]
    title = "" if view is None else spotting.views[view].title or f"view {view + 1}"
    scale = format_scale(ratio * MM_PER_POINT, MM_PER_POINT)
    caption = " · ".join(filter(None, (drawing.name, title, f"scale {scale}")))
    operators += [format_colour(TEXT_COLOUR), document.format_text(caption, MARGIN, MARGIN / 2, 9)]

    page = document.writer.add_blank_page(*box[2:].tolist())
    page.update(convert_value({"Contents": document.add_stream("".join(operators)), "Resources": document.resources}))
    document.writer.add_outline_item(title=convert_value(title or drawing.name), page_number=page)
    legend_area = np.array([right + MARGIN / 2, bottom, box[2] - MARGIN / 2, top])
    return Sheet(
        page,
        title,
        [view],
        box,
        np.eye(3),
        lambda points: transform_points(points, matrix),
        legend_area,
        np.zeros((0, 4)),
    )


def _select_paper(size_mm: Array, units: DisplayUnits) -> tuple[Array, Array, float]:
    """Return the page's box and the plan's area in points, and the denominator of the scale."""
    for paper_mm in PAPER_SIZES[units]:
        box = np.r_[0, 0, paper_mm] / MM_PER_POINT
        plan_area = pad_boxes(box, -MARGIN) - [0, 0, LEGEND_FRACTION * box[2], 0]
        min_ratio = float((size_mm / (compute_box_sizes(plan_area) * MM_PER_POINT)).max())
        ratio = next((ratio for ratio in RATIOS[units] if ratio >= min_ratio), 1000 * np.ceil(min_ratio / 1000))
        if ratio <= MAX_PREFERRED_RATIO:
            break
    return box, plan_area, float(ratio)


def _format_texts(document: Document, drawing: Drawing, extent: Array, matrix: Array) -> list[str]:
    texts = drawing.texts[contains(extent, drawing.texts.position)].apply_transform(matrix)
    operators = []
    for content, position, height, angle in zip(texts.content, texts.position, texts.height, texts.angle, strict=True):
        line_step = height * LINE_SPACING * np.array([np.sin(angle), -np.cos(angle)])
        for line_index, line in enumerate(content.splitlines()):
            x, y = position + line_index * line_step
            operators.append(document.format_text(line, x, y, height / CAP_HEIGHT, angle))
    return operators
