"""CSV tables that users edit in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from planspot.core import PlanspotError
from planspot.storage.atomic import write_atomically

MAX_BYTES = 50_000_000
SEPARATORS = ",;\t|"
_FORMULA_PATTERN = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")


def read_rows(
    path: Path, headings: Mapping[str, str], required: Sequence[str], encoding: str | None = None
) -> list[tuple[int, dict[str, str]]]:
    """Return the line number and the cells of each non-empty row below the header.

    Args:
        path: A CSV file with any of SEPARATORS.
        headings: Maps each accepted heading, in lower snake case, to a column name.
        required: Column names. The header is the first row that has all of them.
        encoding: The text encoding; detected by default.

    Raises:
        PlanspotError: The file is unreadable, exceeds MAX_BYTES, is malformed or has no header.
    """
    try:
        if path.stat().st_size > MAX_BYTES:
            raise PlanspotError(f"{path}: a table may have at most {MAX_BYTES // 10**6} MB")
        text = _decode_text(path.read_bytes(), encoding)
    except OSError as error:
        raise PlanspotError(f"{path}: cannot read the table: {error.strerror}") from error
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            for header in reader:
                columns = [headings.get("_".join(cell.lower().split()), "") for cell in header]
                if set(required) <= set(columns):
                    if repeated := [name for name in columns if name and columns.count(name) > 1]:
                        raise PlanspotError(f"{path}: line {reader.line_num}: two columns give the {repeated[0]}")
                    rows = ((reader.line_num, _parse_cells(columns, row)) for row in reader if row != header)
                    return [(line, cells) for line, cells in rows if any(cells.values())]
        except csv.Error as error:
            raise PlanspotError(f"{path}: line {reader.line_num}: {error}") from error
    raise PlanspotError(f"{path}: found no header with the columns {' and '.join(required)}; save the table as CSV")


def format_csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Return a CSV file in UTF-8, with the byte order mark that Excel needs to recognise it.

    Text that a spreadsheet would evaluate as a formula is escaped with an apostrophe, which `read_rows` removes.
    """
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    for row in rows:
        writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA_PATTERN.match(cell) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig", "replace")


def write_rows(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write `format_csv(header, rows)` to `path` atomically."""
    write_atomically(path, format_csv(header, rows))


def _decode_text(data: bytes, encoding: str | None) -> str:
    import chardet

    return data.decode(encoding or chardet.detect(data, max_bytes=MAX_BYTES)["encoding"] or "utf-8", "replace")


def _parse_cells(columns: list[str], row: list[str]) -> dict[str, str]:
    cells = dict.fromkeys(filter(None, columns), "")
    for column, cell in zip(columns, map(str.strip, row), strict=False):
        if column:
            cells[column] = cell.removeprefix("'") if _FORMULA_PATTERN.match(cell) else cell
    return cells
