"""One table as a worksheet, with totals as formulas that also store their values."""

import textwrap
from dataclasses import replace
from typing import Any

from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name, xl_range, xl_range_abs, xl_rowcol_to_cell

from planspot.analysis import Cell, Column, Row, ScheduleLevel, Table, order_columns
from planspot.core import DisplayUnits, Measure

TITLE_ROW, NOTE_ROW, MULTIPLIER_ROW, HEADER_ROW, FIRST_ROW = range(5)
MAX_CELL_CHARACTERS = 32_767  # Excel's limit
MAX_COLUMN_WIDTH = 64  # in characters; longer text wraps
HEADING_WIDTH = 9  # A longer heading wraps between its words.
MAX_PORTRAIT_WIDTH = 125
LANDSCAPE_WIDTH = 210  # A wider sheet prints on several pages side by side.
WIDE_PRINT_PERCENT = 62
MONEY_WIDTH = 13
RATE, AMOUNT = Column("rate", "Rate", Measure.COUNT), Column("amount", "Amount", Measure.COUNT)
LINE_HEIGHT = 15  # points
FILTER_BUTTON_HEIGHT = 12
MAX_HEADING_LINES = 6
A4, LETTER = 9, 1  # Excel's paper codes

STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "note": {"font_color": "#B3261E", "bold": True},
    "muted": {"font_color": "#5F6B7A", "italic": True},
    "header": {"bold": True, "font_color": "#FFFFFF", "bg_color": "#26384F", "text_wrap": True, "valign": "top"},
    "body": {"bottom": 1, "bottom_color": "#DDE1E7", "valign": "top"},
    "subtotal": {"bottom": 1, "bottom_color": "#DDE1E7", "valign": "top", "bold": True, "bg_color": "#EEF2F6"},
    "footer": {"top": 1, "bold": True},
}
INPUT_STYLE = {"bg_color": "#FFF9DB", "font_color": "#0B57D0"}


def make_multiplier_lookups(level_table: Table) -> dict[ScheduleLevel | None, str]:
    """Return per level a formula for its multiplier. It matches the level's number, so the sheet can be sorted."""
    keys = [column.key for column in level_table.columns]
    last_row = FIRST_ROW + max(len(level_table.rows) - 1, 0)
    numbers, multipliers = (
        f"'{level_table.title}'!{xl_range_abs(FIRST_ROW, index, last_row, index)}"
        for index in map(keys.index, ("number", "multiplier"))
    )
    return {row.level: f"SUMIF({numbers},{row.cells['number']},{multipliers})" for row in level_table.rows}


def clean_text(text: str) -> str:
    return text.encode(errors="replace").decode()[:MAX_CELL_CHARACTERS]  # A file name may contain lone surrogates.


def _measure_text(text: str) -> float:
    """Return the approximate width of `text` in digits. Capitals and ideographs are wider than other characters."""
    return cell_len(text) + 0.25 * sum(map(str.isupper, text))


def _add_price_columns(table: Table) -> Table:
    """Return `table` with a rate and an amount if it has the column "total"."""
    if not any(column.key == "total" for column in table.columns):
        return table
    return replace(table, columns=order_columns([*table.columns, RATE, AMOUNT]))


class SheetWriter:
    """Writes one table. A table with the column "total" gains a rate to fill in, and the amount."""

    def __init__(self, workbook: Workbook, table: Table, multiplier_lookups: dict[ScheduleLevel | None, str]) -> None:
        self.workbook = workbook
        self.table = table = _add_price_columns(table)
        self.multiplier_lookups = multiplier_lookups  # empty on the sheet where the multipliers are entered
        self.sheet = workbook.add_worksheet(table.title)
        self.indices = {column.key: index for index, column in enumerate(table.columns)}
        self.level_indices = [index for index, column in enumerate(table.columns) if column.level]
        self.headings = table.headings
        self.last_row = FIRST_ROW + len(table.rows) - 1
        self.widths = self._measure_columns()
        self.formats: dict[tuple, Any] = {}

    def write_sheet(self, subject: str) -> None:
        self._write_header(subject)
        for row_index, row in enumerate(self.table.rows, FIRST_ROW):
            style = "subtotal" if row.child_count else "body"
            for index, column in enumerate(self.table.columns):
                self._write_cell(row_index, index, row, style, self._make_formula(row_index, row, column))
        if self.table.rows:
            self._write_footer()
        else:
            self._write_text(FIRST_ROW, 0, "None", self._get_format("muted"))
        self._set_up_page()

    def _measure_columns(self) -> list[float]:
        """Return the width of each column in characters."""
        rows = [*self.table.rows, *filter(None, [self.table.footer])]
        texts = zip(*map(self.table.format_row, rows), strict=True) if rows else [[""]] * len(self.table.columns)
        widths = []
        for column, cells, heading in zip(self.table.columns, texts, self.headings, strict=True):
            heading_lines = textwrap.wrap(heading, HEADING_WIDTH, break_long_words=False)
            heading_width = min(max(map(_measure_text, heading_lines), default=0), 2 * HEADING_WIDTH) + 4
            content_width = MONEY_WIDTH if column in (RATE, AMOUNT) else max(map(_measure_text, set(cells))) + 3
            widths.append(min(max(content_width, heading_width), MAX_COLUMN_WIDTH))
        return widths

    def _get_format(self, style: str, **properties: Any) -> Any:
        key = style, *properties.items()
        if key not in self.formats:
            self.formats[key] = self.workbook.add_format(STYLES[style] | properties)
        return self.formats[key]

    def _get_alignment(self, column: Column, digits: str) -> dict[str, Any]:
        """Return the format properties that align the cells of `column`, whose numbers have the format `digits`."""
        if not self.table.is_numeric(column):
            return {"align": "left"}
        # The margin is part of the number format, because LibreOffice draws an indent in only some rows.
        return {"align": "right", "num_format": f"{digits}_0;-{digits}_0;{digits}_0;@_0"}

    def _write_text(self, row_index: int, index: int, text: str, cell_format: Any) -> None:
        """Write `text` as a string, which is never evaluated as a formula or turned into a link."""
        text = clean_text(text)
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would insert this as XML, unescaped.
            self.sheet.write_rich_string(row_index, index, text[0], text[1], text[2:], cell_format)
        else:
            self.sheet.write_string(row_index, index, text, cell_format)

    def _write_header(self, subject: str) -> None:
        self._write_text(TITLE_ROW, 0, f"{self.table.title}: {subject}", self._get_format("title"))
        if self.table.notes:
            note_format = self._get_format("note", text_wrap=True, valign="top")
            self.sheet.merge_range(NOTE_ROW, 0, NOTE_ROW, max(len(self.headings) - 1, 1), "", note_format)
            self._write_text(NOTE_ROW, 0, "\n".join(self.table.notes), note_format)
            line_count = sum(_measure_text(note) // sum(self.widths) + 1 for note in self.table.notes)
            self.sheet.set_row(NOTE_ROW, LINE_HEIGHT * line_count)
        if self.level_indices:
            muted = self._get_format("muted", align="right", num_format='"× "0_0')
            self._write_text(MULTIPLIER_ROW, self.level_indices[0] - 1, "Floors", muted)
            for index, column in enumerate(self.table.columns):
                if level := column.level:
                    formula = f"={self.multiplier_lookups[level]}"
                    self.sheet.write_formula(MULTIPLIER_ROW, index, formula, muted, level.multiplier)
        line_count = 1
        for index, (heading, width) in enumerate(zip(self.headings, self.widths, strict=True)):
            alignment = {"align": "right", "indent": 1} if self.table.is_numeric(self.table.columns[index]) else {}
            self._write_text(HEADER_ROW, index, heading, self._get_format("header", **alignment))
            self.sheet.set_column(index, index, width)
            line_count = max(line_count, len(textwrap.wrap(heading, int(width) + 1)))
        self.sheet.set_row(HEADER_ROW, LINE_HEIGHT * min(line_count, MAX_HEADING_LINES) + FILTER_BUTTON_HEIGHT)

    def _make_formula(self, row_index: int, row: Row, column: Column) -> str | None:
        """Return the formula of a cell that is derived from other cells, or None."""
        index = self.indices[column.key]
        if column.level and row.child_count:
            return f"SUM({xl_range(row_index + 1, index, row_index + row.child_count, index)})"
        if column.key == "total" and self.level_indices:
            first, last = self.level_indices[0], self.level_indices[-1]
            multipliers = xl_range_abs(MULTIPLIER_ROW, first, MULTIPLIER_ROW, last)
            return f"SUMPRODUCT({xl_range(row_index, first, row_index, last)},{multipliers})"
        if column is AMOUNT:
            total, rate = (xl_rowcol_to_cell(row_index, self.indices[key]) for key in ("total", RATE.key))
            return f'IF({rate}="","",{total}*{rate})'
        if column.factor_key:
            factors = (self.indices[key] for key in (column.factor_key, "multiplier"))
            return "*".join(xl_rowcol_to_cell(row_index, factor_index) for factor_index in factors)
        return self.multiplier_lookups.get(row.level) if column.key == "multiplier" else None

    def _write_cell(self, row_index: int, index: int, row: Row, style: str, formula: str | None) -> None:
        column, units = self.table.columns[index], self.table.units
        value: Cell = row.cells.get(column.key)
        measure = column.measure or row.measure
        if value is not None and not isinstance(value, str):
            if measure is Measure.SIZE and units is DisplayUnits.IMPERIAL:
                value = units.format_number(value, measure)
            else:
                value = units.convert_value(value, measure)
        decimals = 2 if column in (RATE, AMOUNT) else units.get_decimals(measure)
        digits = "0" if measure in (Measure.ID, Measure.SIZE) else f"#,##0.{'0' * decimals}".rstrip(".")
        properties = self._get_alignment(column, digits)
        if column.key in ("multiplier", RATE.key) and style != "footer" and not formula:
            properties |= INPUT_STYLE
        if isinstance(value, str) and self.widths[index] >= MAX_COLUMN_WIDTH:
            properties["text_wrap"] = True
        cell_format = self._get_format(style, **properties)
        if formula:
            cached_value = "" if column is AMOUNT and style != "footer" else value or 0
            self.sheet.write_formula(row_index, index, f"={formula}", cell_format, cached_value)
        elif value is None:
            self.sheet.write_blank(row_index, index, None, cell_format)
        elif isinstance(value, str):
            self._write_text(row_index, index, value, cell_format)
        else:
            self.sheet.write_number(row_index, index, value, cell_format)

    def _write_footer(self) -> None:
        footer = self.table.footer or Row({self.table.columns[0].key: "Total"})
        summed = [column for column in self.table.columns if column.is_summed or column is AMOUNT]
        for index, column in enumerate(self.table.columns if summed else ()):
            formula = f"SUBTOTAL(9,{xl_range(FIRST_ROW, index, self.last_row, index)})"  # a sum that follows the filter
            self._write_cell(self.last_row + 1, index, footer, "footer", formula if column in summed else None)

    def _set_up_page(self) -> None:
        sheet, width = self.sheet, sum(self.widths)
        label_count = min(self.level_indices[0], self.indices["total"]) if self.level_indices else 0
        sheet.autofilter(HEADER_ROW, 0, max(self.last_row, FIRST_ROW), len(self.headings) - 1)
        sheet.freeze_panes(FIRST_ROW, label_count)
        sheet.hide_gridlines(2)
        sheet.ignore_errors({"number_stored_as_text": f"A:{xl_col_to_name(len(self.headings))}"})  # such as tags
        sheet.set_paper(LETTER if self.table.units is DisplayUnits.IMPERIAL else A4)
        if width > MAX_PORTRAIT_WIDTH:
            sheet.set_landscape()
        if width > LANDSCAPE_WIDTH and label_count:
            sheet.set_print_scale(WIDE_PRINT_PERCENT)
            sheet.repeat_columns(0, label_count - 1)
        else:
            sheet.fit_to_pages(1, 0)
        sheet.repeat_rows(MULTIPLIER_ROW, HEADER_ROW)
        sheet.set_margins(left=0.5, right=0.5, top=0.6, bottom=0.7)
        sheet.set_footer("&L&F&C&A&RPage &P of &N")
