"""The parser of the door and window schedules that a sheet prints, as tables or as lists of "D1 = 900x2100"."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

import numpy as np

from planspot.analysis.symbols.lettering import Line, get_centres
from planspot.analysis.symbols.marks import OPENING_CLASSES, Mark, Specificity, normalise_mark, parse_mark
from planspot.analysis.symbols.size_notation import SizeReading, combine_lengths, parse_size, parse_width
from planspot.analysis.views.text_patterns import fold_text
from planspot.core import Array
from planspot.rules import match_words

# Distances are multiples of the text height.
HEADER_HEIGHT = 3.2
TITLE_HEIGHT = 9
MAX_TABLE_WIDTH = 70  # on either side of the size column
MAX_ROW_PITCH = 9
ROW_TOLERANCE = 0.75
MAX_LIST_PITCH = 3

TYPICAL_WIDTH_MM = 1000
IMPERIAL_PENALTY = 0.3  # on the logarithm of the width, as imperial sizes normally have foot and inch marks
TITLE_WORDS = (
    "@door, @window, @opening, esquadria*, vano*, carpinter*, menuiser*, serrament*, infiss*, stolark*, joinery"
)

_HEADINGS = {
    column: re.compile(fold_text(pattern))
    for column, pattern in {
        "mark": "(door |window |type )?(mark|tag|number|id|ref)|(door|window) no|sign|sym(bol)?|code|c[oó]d(igo|ice)?"
        "|clave|marca|s[ií]mbolo|sigla|rep[eè]re|(tür|fenster)-?n(umme)?r|merk|kod|oznaczenie|марка|маркировка"
        "|(设计|门窗|門窗)?(编号|編號)|门窗名称|符号|記号|기호|부호",
        "type": "(door |window )?type?|tipo|name|nome|nombre|vano|designation|item|no|nr|pos|поз|позиция|тип|名称|型号",
        "size": "((door|window|opening|nominal|leaf|unit) )?sizes?|dimens(ions?|ão|ões|iones|ioni)|medidas?|tamanho"
        "|abmessung(en)?|größe|maße|afmeting(en)?|wymiary?|размеры?( проема)?"
        "|(洞口|门窗)?尺寸|寸法|규격|[wbl] ?x ?[ha]|宽 ?[x×*] ?高",
        "width": "((door|window|opening|nominal|leaf|unit) )?width|wd?|larg(ura|eur|hezza)?|ancho|breite"
        "|breedte|bredde?|szerokość|genişlik|ширина|(洞口)?[宽寬]度?|幅|폭",
        "height": "((door|window|opening|nominal|leaf|unit) )?height|h|hg?t|alt(ura|o|ezza)?|hauteur|höhe|hoogte|höjd"
        "|wysokość|yükseklik|высота|(洞口)?高度?|高さ|높이",
        "total": "total|totale|gesamt|всего|итого|合计|总计|总数|合計",
        "quantity": "qty|quantity|count|nos|quant(idade|ité|ità)?|qtde?|qté|cant(idad)?|anzahl|stück|stk|aantal|antall?"
        "|ilość|adet|кол(-во|ичество)?|数量|數量|樘数|수량",
    }.items()
}


@dataclass(frozen=True)
class ScheduleEntry:
    """One row of a door or window schedule that the sheet prints."""

    tag: str
    name: str | None  # "door" or "window"; None if the table does not tell
    width_mm: int | None
    height_mm: int | None
    quantity: int | None  # None if the table has no such column, or the cell is empty
    x_mm: float  # the centre of the row's mark
    y_mm: float


class _Cell(NamedTuple):
    """A line in the frame of a table, whose origin is the size heading and whose unit is its text height."""

    line: Line
    left: float
    x: float  # of the centre
    y: float


class _Row(NamedTuple):
    line: Line  # of the mark
    mark: Mark
    readings: tuple[SizeReading, ...]
    quantity: int | None = None


def parse_schedules(lines: list[Line]) -> tuple[list[ScheduleEntry], set[Line]]:
    """Return the distinct rows of all schedules among `lines`, and the lines that the rows consist of."""
    headings = {line: column for line in lines if (column := _classify_heading(line.content))}
    centres = get_centres(lines) @ [1, 1j]
    mark_centres = np.array([line.centre for line, column in headings.items() if column in ("mark", "type")], complex)
    entries, cells = [], set[Line]()
    for anchor in (line for line, column in headings.items() if column in ("width", "size")):
        axis = anchor.direction * anchor.height
        if not (abs(((mark_centres - anchor.centre) / axis).imag) < HEADER_HEIGHT).any():
            continue
        table = _Table(anchor, lines, (centres - anchor.centre) / axis, headings)
        rows, row_lines = table.parse_rows()
        if table_entries := _build_entries(rows, table.get_titles() + row_lines if rows else []):
            entries += table_entries
            cells.update(row_lines)
    for rows in _find_lists(lines):
        entries += (list_entries := _build_entries(rows, []))
        cells.update(row.line for row in rows if list_entries)
    # A set of sheets often repeats one table.
    distinct: dict[ScheduleEntry, ScheduleEntry] = {}
    for entry in entries:
        distinct.setdefault(replace(entry, tag=normalise_mark(entry.tag), x_mm=0, y_mm=0), entry)
    return list(distinct.values()), cells


def _classify_heading(text: str) -> str | None:
    text = re.sub(r"\(.*\)|\[.*\]|[,.:#]|\b(?:[cm]?m|мм|шт)\b", "", fold_text(text)).strip()
    text = text if text.isascii() or " " not in text or text[0] < "\u2e80" else text.replace(" ", "")
    return next((column for column, pattern in _HEADINGS.items() if pattern.fullmatch(text)), None)


class _Table:
    """The cells around a width or size heading."""

    def __init__(self, anchor: Line, lines: list[Line], offsets: Array, headings: dict[Line, str]) -> None:
        rows = np.flatnonzero(abs(offsets.real) < MAX_TABLE_WIDTH)
        self._lines = [lines[row] for row in rows]
        self._offsets = offsets[rows]
        self._anchor = anchor
        self._header = self._get_cells(-HEADER_HEIGHT, HEADER_HEIGHT)
        self._headings = headings
        self._columns = self._find_columns()

    def get_titles(self) -> list[Line]:
        """Return the lines of the header, and those above it."""
        left = self._columns["mark"].left - HEADER_HEIGHT
        return [cell.line for cell in self._get_cells(0, TITLE_HEIGHT) if left < cell.x < -left + 15]

    def parse_rows(self) -> tuple[list[_Row], list[Line]]:
        """Return the rows from the header down to the first large gap or further header, and the lines in them."""
        if not self._columns:
            return [], []
        rows: list[_Row] = []
        lines: list[Line] = []
        previous_y = bottom = min(cell.y for cell in self._columns.values())
        header = [cell for cell in self._header if cell.y > bottom - ROW_TOLERANCE]
        while True:
            below = self._get_cells(previous_y - MAX_ROW_PITCH, previous_y - ROW_TOLERANCE)
            for cell in sorted(below, key=lambda cell: -cell.y):
                if not _is_in_column(cell, self._columns["mark"], header):
                    continue
                if self._headings.get(cell.line) in ("mark", "type"):
                    return rows, lines
                cells = self._get_cells(cell.y - ROW_TOLERANCE, cell.y + ROW_TOLERANCE)
                if row := self._parse_row(cell, cells, header):
                    rows.append(row)
                    lines += [
                        other.line
                        for other in cells
                        if cell.left <= other.x <= max(c.x for c in self._columns.values()) + 3
                    ]
                    previous_y = cell.y
                    break
            else:
                return rows, lines

    def _get_cells(self, min_y: float, max_y: float) -> list[_Cell]:
        x, y = self._offsets.real, self._offsets.imag
        rows = np.flatnonzero((y > min_y) & (y < max_y)).tolist()
        return [
            _Cell(line, x.item(row) - line.width / self._anchor.height / 2, x.item(row), y.item(row))
            for row in rows
            if abs((line := self._lines[row]).direction - self._anchor.direction) < 0.1
        ]

    def _find_columns(self) -> dict[str, _Cell]:
        """Return the heading of each known column; nothing if the anchor is not the first size heading of a table."""
        known = sorted((cell for cell in self._header if cell.line in self._headings), key=lambda cell: cell.x)
        column_of = {cell: self._headings[cell.line] for cell in known}
        anchor = next(cell for cell in known if cell.line is self._anchor)
        subheadings = {column_of[cell] for cell in known if abs(cell.x) < 12 and cell.y < -1}
        if column_of[anchor] == "size" and subheadings >= {"width", "height"}:
            return {}  # This heading spans a width and a height column.
        left = [cell for cell in known if cell.x < -1]
        earlier_sizes = [cell.x for cell in left if column_of[cell] == column_of[anchor] and abs(cell.y) < 1]
        left = [cell for cell in left if cell.x > max(earlier_sizes, default=-np.inf)]
        marks = [cell for name in ("mark", "type") for cell in left if column_of[cell] == name]
        if not marks:
            return {}
        # Of "No." and "Type", the one nearer to the sizes is the mark, and the other numbers the rows.
        mark = marks[0] if column_of[marks[0]] == "mark" else marks[-1]
        end = min((cell.x for cell in known if cell.x > 1 and cell.line.content == mark.line.content), default=np.inf)
        columns = {"mark": mark, column_of[anchor]: anchor}
        for cell in sorted(known, key=lambda cell: abs(cell.x)):
            if mark.x - 8 < cell.x < end and column_of[cell] in ("height", "total", "quantity"):
                columns.setdefault(column_of[cell], cell)
        return columns

    def _parse_row(self, mark_cell: _Cell, cells: list[_Cell], header: list[_Cell]) -> _Row | None:
        mark = parse_mark(mark_cell.line.content)
        if not mark or mark.is_size_label:
            return None
        values = {
            name: " ".join(
                cell.line.content
                for cell in sorted(cells, key=lambda cell: cell.x)
                if _is_in_column(cell, heading, header)
            )
            for name, heading in self._columns.items()
        }
        width = values.get("width", "")
        readings = (
            parse_size(values.get("size", width))
            or combine_lengths(width, values.get("height", ""))
            or parse_width(width)
        )
        readings = tuple(reading for reading in readings if not reading.is_swapped)
        count_match = re.fullmatch(r"(\d{1,5})(?: ?[^\W\d]+\.?)?", values.get("total") or values.get("quantity", ""))
        quantity = int(count_match[1]) if count_match else None
        return _Row(mark_cell.line, mark, readings, quantity) if readings or quantity is not None else None


def _is_in_column(cell: _Cell, heading: _Cell, header: list[_Cell]) -> bool:
    """Return whether `heading` is the one of `header` that aligns best with `cell`, by left edge or by centre."""

    def measure_offset(other: _Cell) -> float:
        return min(abs(cell.x - other.x), abs(cell.left - other.left))

    offset = measure_offset(heading)
    # A heading on another line may span several columns, or continue this one.
    rivals = (other for other in header if other.y < heading.y + ROW_TOLERANCE and abs(other.x - heading.x) > 1)
    return offset < max(heading.x - heading.left, 2) + 2 and all(offset <= measure_offset(other) for other in rivals)


def _find_lists(lines: list[Line]) -> Iterator[list[_Row]]:
    """Yield each run of left-aligned lines that consist of a mark and a size."""
    rows = [
        _Row(line, mark, mark.readings) for line in lines if (mark := parse_mark(line.content)) and mark.has_size_suffix
    ]
    runs: dict[tuple[float, int], list[list[_Row]]] = {}
    for row in sorted(rows, key=lambda row: -(row.line.start / row.line.direction).imag):
        line = row.line
        column = runs.setdefault((round(line.height), round((line.start / line.direction).real / line.height)), [])
        if not column or abs(column[-1][-1].line.start - line.start) > MAX_LIST_PITCH * line.height:
            column.append([])
        column[-1].append(row._replace(readings=tuple(reading for reading in row.readings if not reading.is_swapped)))
    return (run for column in runs.values() for run in column if len(run) > 1)


def _build_entries(rows: list[_Row], context: list[Line]) -> list[ScheduleEntry]:
    """Return the entries of one table, or none if neither its marks nor the `context` lines indicate openings."""
    texts = [line.content for line in context]
    has_specific_marks = any(row.mark.specificity == Specificity.SPECIFIC and row.mark.pattern != "W#" for row in rows)
    if not rows or not (has_specific_marks or match_words(texts, TITLE_WORDS).any()):
        return []
    names = [name for name in OPENING_CLASSES if match_words(texts, f"@{name}").any()]
    unit = _select_unit(rows)
    entries = []
    for row in rows:
        size = next((reading for reading in row.readings if reading.unit in (unit, "stated")), None)
        name = row.mark.name or (names[0] if len(names) == 1 else None)
        width, height = size[:2] if size else (None, None)
        centre = row.line.centre
        entries.append(
            ScheduleEntry(
                row.mark.text, name, width, height, row.quantity, round(centre.real, 1), round(centre.imag, 1)
            )
        )
    return entries


def _select_unit(rows: list[_Row]) -> str | None:
    """Return the unit in which most rows have a plausible size, and of several, the most typical widths."""
    widths: dict[str, list[int]] = {}
    for row in rows:
        for unit, width in {reading.unit: reading.width_mm for reading in reversed(row.readings)}.items():
            widths.setdefault(unit, []).append(width)
    widths.pop("stated", None)

    def rank_unit(unit: str) -> tuple[int, float]:
        deviation = abs(math.log(median(widths[unit]) / TYPICAL_WIDTH_MM))
        return -len(widths[unit]), deviation + IMPERIAL_PENALTY * (unit in ("in", "ft"))

    return min(widths, key=rank_unit, default=None)
