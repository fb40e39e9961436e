"""The registry of file formats, and `read`, which dispatches on it."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from planspot.core import Diagnostic, Drawing, ReadError, ScaleHints
from planspot.readers.isolation import call_isolated
from planspot.readers.limits import check_file_size
from planspot.recognition import add_recognised_texts
from planspot.scale import resolve_scale

logger = logging.getLogger(__name__)

BINARY_DXF = b"AutoCAD Binary DXF"
SIGNATURE_SEARCH_BYTES = 65536


@dataclass(frozen=True)
class ReadOptions:
    """The keyword arguments of `read`."""

    units: str | None = None
    scale: str | float | None = None
    pages: Sequence[int] | str | None = None
    xref_folders: Sequence[Path | str] = ()
    dwg_reader: str = "auto"


DEFAULT_READ_OPTIONS = ReadOptions()

# A reader returns the drawing in the file's own units, and what the file states about those units.
Reader = Callable[[Path, ReadOptions], tuple[Drawing, ScaleHints]]


@dataclass(frozen=True)
class FileFormat:
    """An entry of the registry."""

    signature: bytes  # A regular expression, searched for in the first SIGNATURE_SEARCH_BYTES of a file.
    reader_name: str  # A Reader as "module:function". It is imported on first use, with its libraries.


# Signatures are tried in this order.
FORMATS = {
    "dwg": FileFormat(rb"\AAC(10\d\d|[12]\.\d)", "planspot.readers.cad.loading:read_cad"),
    "dxf": FileFormat(
        rb"\A" + BINARY_DXF + rb"|(\A(\xef\xbb\xbf)?|\n)[ \t]*0\s+SECTION\s", "planspot.readers.cad.loading:read_cad"
    ),
    "pdf": FileFormat(rb"(?s)\A.{0,1024}%PDF-", "planspot.readers.pdf:read_pdf"),
    "svg": FileFormat(rb"<(\w+:)?svg[\s>]|<!DOCTYPE svg", "planspot.readers.svg:read_svg"),
}


def detect_format(path: Path) -> str:
    """Return the key in FORMATS whose signature the file matches.

    Raises:
        ReadError: The file is missing, empty, too large or of no registered format.
    """
    if path.is_dir() and not os.access(path, os.R_OK | os.X_OK):
        raise ReadError(f"{path}: no permission to list the directory")
    if not path.is_file():
        raise ReadError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    check_file_size(path)
    with path.open("rb") as file:
        head = file.read(SIGNATURE_SEARCH_BYTES)
    if not head.strip():
        raise ReadError(f"{path}: the file is empty")
    for name, file_format in FORMATS.items():
        if re.search(file_format.signature, head):
            return name
    if path.suffix.lower() == ".svg":  # XML may be in UTF-16 or have a long prologue; the parser validates it.
        return "svg"
    raise ReadError(f"{path}: not a DXF, DWG, PDF or SVG file")


def read(
    path: Path | str,
    *,
    units: str | None = None,
    scale: str | float | None = None,
    pages: Sequence[int] | str | None = None,
    xref_folders: Sequence[Path | str] = (),
    dwg_reader: str = "auto",
) -> Drawing:
    """Read a drawing and convert it to millimetres. The format is detected from the content.

    >>> drawing = read("level3.dwg", units="mm")  # doctest: +SKIP

    Args:
        path: A DWG, DXF, PDF or SVG file.
        units: The file's unit, such as "mm" or "in". By default it is inferred from the header and the content.
        scale: The scale of a plot, such as "1:100". By default it is inferred.
        pages: The pages of a PDF, numbered from 1, as `[1, 3]` or "1,3-5". By default every page with line work.
        xref_folders: Directories to search for attached drawings, besides the file's own.
        dwg_reader: "ezdwg", "libredwg" or "oda". With "auto", a converter reads what ezdwg cannot.

    Raises:
        ReadError: The file is missing, empty, damaged, of another format or without geometry.
        LimitError: The file exceeds a limit in `planspot.readers.limits`.
        PlanspotError: `units`, `scale` or `pages` cannot be parsed.
    """
    path = Path(path)
    format_name = detect_format(path)
    options = ReadOptions(units, scale, pages, xref_folders, dwg_reader)
    drawing, hints = call_isolated(FORMATS[format_name].reader_name, path, options)
    logger.debug("Read %s as %s: %d strokes, %s", path, format_name, len(drawing), hints)
    drawing = add_recognised_texts(replace(drawing, source=path, unselected_count=0))
    drawing = resolve_scale(drawing, hints, units=units, scale=scale)
    if outlier_count := int(drawing.outlier_mask.sum()):
        subject = "1 stroke lies" if outlier_count == 1 else "{stroke_count:,} strokes lie"
        template = subject + " far from the rest, outside the extent."
        drawing = drawing.add_diagnostics(Diagnostic("outlier_strokes", template, stroke_count=outlier_count))
    return drawing
