"""Read with pypdf what PDFium does not expose: layers, user units, viewport scales, annotations and damage."""

import io
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pypdf
import pypdfium2 as pdfium

from planspot.core import ReadError, Viewport
from planspot.readers.pdf.annotations import Annotations, read_annotations
from planspot.readers.pdf.content import PageContents
from planspot.readers.pdf.layers import OptionalContent
from planspot.readers.pdf.viewports import read_viewports

logger = logging.getLogger(__name__)
# pypdf logs each repair that it makes; without a handler Python would print them all.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

MAX_USER_UNIT = 75_000  # As in Acrobat.


@dataclass(frozen=True)
class PageMetadata:
    user_unit: float  # Points per unit.
    annotations: Annotations


@dataclass(frozen=True)
class PdfMetadata:
    pages: dict[int, PageMetadata]  # By page number.
    viewports: tuple[Viewport, ...]
    rewritten: bytes | None  # A PDF of only these pages, which PDFium loads instead of the file.


def read_metadata(path: Path, document: pdfium.PdfDocument, page_numbers: list[int]) -> PdfMetadata:
    """Check the pages `page_numbers`, counted from 1, and read their metadata.

    Raises:
        ReadError: The file's structure or a page's content is damaged.
        LimitError: The pages expand past the limits.
    """
    # pypdf would need a cipher library for a file that has only an owner password.
    if pdfium.raw.FPDF_GetSecurityHandlerRevision(document) < 0:
        with path.open("rb") as file:
            if metadata := _parse_metadata(path, file, len(document), page_numbers):
                return metadata
    copy = io.BytesIO()
    document.save(copy, flags=pdfium.raw.FPDF_REMOVE_SECURITY)  # PDFium repairs the structure on saving.
    if metadata := _parse_metadata(path, copy, len(document), page_numbers):
        return metadata
    raise ReadError(f"{path}: the PDF's structure is damaged; ask for a new copy")


def _parse_metadata(path: Path, file: IO[bytes], page_count: int, page_numbers: list[int]) -> PdfMetadata | None:
    """Return the metadata, or None if pypdf cannot parse `file` or does not find `page_count` pages in it."""
    try:
        reader = pypdf.PdfReader(file)
        if len(reader.pages) != page_count:
            return None
        layers = OptionalContent(reader.root_object)
        contents = PageContents(path, layers)
        selected = {page_number: reader.pages[page_number - 1] for page_number in page_numbers}
        for page_number, page in selected.items():
            contents.check_page(page, page_number)
        pages: dict[int, PageMetadata] = {}
        viewports: list[Viewport] = []
        for page_number, page in selected.items():
            user_unit = float(page.user_unit) if 0 < page.user_unit <= MAX_USER_UNIT else 1.0
            viewports += read_viewports(page, page_number, user_unit)
            pages[page_number] = PageMetadata(user_unit, read_annotations(page, layers))
        return PdfMetadata(pages, tuple(viewports), contents.rewrite_pages(selected))
    except (ReadError, MemoryError):
        raise
    except Exception:  # pypdf raises many exception types on damaged files.
        logger.debug("pypdf cannot read %s", path, exc_info=True)
        return None
