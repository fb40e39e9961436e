"""Select, read and lay out the pages of a PDF."""

import re
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

import pypdfium2 as pdfium

from planspot.core import Diagnostic, Drawing, Origin, PlanspotError, ReadError, ScaleHints
from planspot.core.pages import concatenate_pages
from planspot.readers.formats import DEFAULT_READ_OPTIONS, ReadOptions
from planspot.readers.limits import check_strokes
from planspot.readers.pdf.metadata import PdfMetadata, read_metadata
from planspot.readers.pdf.page import PageReader
from planspot.readers.plot.tracing import report_skipped
from planspot.scale import MM_PER_POINT

MIN_PLAN_STROKES = 20  # A page with fewer has only a border or separator lines.


def read_pdf(path: Path, options: ReadOptions = DEFAULT_READ_OPTIONS) -> tuple[Drawing, ScaleHints]:
    """Read the pages that `options.pages` selects; by default every page with line work.

    Returns:
        The pages from left to right, in points with y up, and the scales of the file's viewports.

    Raises:
        ReadError: The file is a scan or a picture, encrypted, damaged or without geometry, or lacks a requested page.
        LimitError: The pages expand past the limits.
    """
    pages = options.pages
    try:
        with closing(pdfium.PdfDocument(path)) as document:
            page_numbers = _parse_page_numbers(pages, len(document), path)
            metadata = read_metadata(path, document, page_numbers)
            sheets = _read_pages(document, metadata)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise ReadError(f"{path}: the PDF is encrypted; save a copy without the password") from error
        raise ReadError(f"{path}: not a PDF, or a damaged or truncated one") from error

    scans = [page_number for page_number, (_, is_scan) in sheets.items() if is_scan]
    drawn = {page_number: sheet for page_number, (sheet, is_scan) in sheets.items() if len(sheet) and not is_scan}
    plans = {page_number: sheet for page_number, sheet in drawn.items() if _count_line_work(sheet) >= MIN_PLAN_STROKES}
    if scans and not plans:
        raise ReadError(f"{path}: the plan is a scan or a picture, not vector lines; ask for a vector plot from CAD")
    if not drawn:
        raise ReadError(f"{path}: no geometry on {'any page' if pages is None else _format_pages(page_numbers)}")
    if pages is None:
        drawn = plans or drawn

    drawing = replace(concatenate_pages(list(drawn.values())), source=path)
    check_strokes(path, len(drawing))
    blank = [page_number for page_number in page_numbers if page_number not in drawn and page_number not in scans]
    for code, omitted, template in (
        ("scanned_pages", scans, "{pages} left out: a scan or a picture, with no plan in vector lines."),
        ("blank_pages", blank, "{pages} left out: no plan is drawn there."),
    ):
        if omitted:
            listing = _format_pages(omitted).capitalize()
            drawing = drawing.add_diagnostics(Diagnostic(code, template, pages=listing, omitted_pages=omitted))
    return report_skipped(drawing), ScaleHints(MM_PER_POINT, True, metadata.viewports)


def _read_pages(document: pdfium.PdfDocument, metadata: PdfMetadata) -> dict[int, tuple[Drawing, bool]]:
    """Return, by page number, each page as a drawing, and whether its plan is a scan or a picture."""
    sheets = {}
    with closing(pdfium.PdfDocument(metadata.rewritten)) if metadata.rewritten else nullcontext(document) as source:
        for index, (page_number, page_metadata) in enumerate(metadata.pages.items()):
            with closing(source[index if metadata.rewritten else page_number - 1]) as page:
                sheets[page_number] = PageReader(page, page_number, page_metadata).read_drawing()
    return sheets


def _count_line_work(sheet: Drawing) -> int:
    return int((sheet.origin != Origin.GLYPH).sum())


def _parse_page_numbers(pages: Sequence[int] | str | None, page_count: int, path: Path) -> list[int]:
    if pages is None:
        return list(range(1, page_count + 1))
    page_numbers: set[int] = set()
    for part in (pages if isinstance(pages, str) else ",".join(map(str, pages))).split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:([-–])\s*(\d{1,9})?\s*)?", part)
        if not match:
            raise PlanspotError(f"`pages` {pages} is not a list of pages; write it like 1,3-5")
        first_page = int(match[1])
        last_page = int(match[3] or page_count) if match[2] else first_page
        if not 1 <= first_page <= last_page <= page_count:
            raise ReadError(f"{path}: it has no page {part.strip()}; its pages are 1 to {page_count}")
        page_numbers.update(range(first_page, last_page + 1))
    return sorted(page_numbers)


def _format_pages(page_numbers: list[int]) -> str:
    return f"page{'s' * (len(page_numbers) > 1)} {', '.join(map(str, page_numbers))}"
