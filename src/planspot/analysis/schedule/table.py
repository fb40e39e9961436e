"""`Table`: the one tabular form that the terminal, the pages and the workbook show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from planspot.analysis.schedule.records import ScheduleLevel, SymbolItem, WallItem
from planspot.core import DisplayUnits, Measure

Cell = str | int | float | None  # Numbers are in the stored unit of their `Measure`.
MAX_LEADING_LEVELS = 8


@dataclass(frozen=True)
class Column:
    """A column. Its numbers have `measure`, or else that of their row.

    Attributes:
        key: The key of its cells in `Row.cells`. These have a fixed meaning: "total" is the quantity on all floors,
            which a workbook computes and prices, and "multiplier" is that of `Row.level`.
        level: The level whose quantities it holds. "total" is then the sum of such cells times their multipliers.
        factor_key: The key of the cell that gives this one when multiplied by "multiplier".
        is_summed: Whether the table's footer has its sum.
    """

    key: str
    heading: str
    measure: Measure | None = None
    level: ScheduleLevel | None = None
    factor_key: str | None = None
    is_summed: bool = False


def order_columns(columns: Sequence[Column]) -> list[Column]:
    """Move the level columns to the end if there are more than MAX_LEADING_LEVELS, so that the total stays in view."""
    has_many_levels = sum(bool(column.level) for column in columns) > MAX_LEADING_LEVELS
    return sorted(columns, key=lambda column: has_many_levels and bool(column.level))


@dataclass(frozen=True)
class Row:
    """A row.

    Attributes:
        cells: The values by column key. An absent key is an empty cell.
        measure: That of the numbers in the columns without a measure.
        level: The level of a row that belongs to one.
        child_count: In a subtotal, the number of rows after it that it sums; otherwise 0.
        symbols: The symbols that the row counts or refers to.
        walls: The walls that the row measures.
    """

    cells: Mapping[str, Cell]
    measure: Measure = Measure.COUNT
    level: ScheduleLevel | None = None
    child_count: int = 0
    symbols: Sequence[SymbolItem] = field(default=(), repr=False)
    walls: Sequence[WallItem] = field(default=(), repr=False)


@dataclass(frozen=True)
class Table:
    """Rows and columns, with the units to show them in. In a workbook, a table is the sheet named `title`."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    units: DisplayUnits = DisplayUnits.METRIC
    notes: Sequence[str] = ()

    @property
    def headings(self) -> list[str]:
        """The heading of each column, with its unit."""
        symbols = (column.measure and self.units.get_symbol(column.measure) for column in self.columns)
        return [
            f"{column.heading} ({symbol})" if symbol else column.heading
            for column, symbol in zip(self.columns, symbols, strict=True)
        ]

    @property
    def footer(self) -> Row | None:
        """The sums of the columns with `is_summed`, or None if there are none."""
        sums: dict[str, Cell] = {
            column.key: sum(float(row.cells.get(column.key) or 0) for row in self.rows if not row.child_count)
            for column in self.columns
            if column.is_summed
        }
        return Row({self.columns[0].key: "Total"} | sums) if sums else None

    def format_row(self, row: Row) -> list[str]:
        """Return the text of each cell of `row`, in the table's units."""
        values = ((row.cells.get(column.key), column.measure or row.measure) for column in self.columns)
        return [
            "" if value is None else value if isinstance(value, str) else self.units.format_number(value, measure)
            for value, measure in values
        ]

    def is_numeric(self, column: Column) -> bool:
        """Return whether `column` holds numbers, which are aligned to the right."""
        return bool(column.measure or column.level) or column.key == "total"

    def to_dict(self) -> dict[str, Any]:
        """Return the formatted table as JSON for a page. "symbols" and "walls" list the ids of a row's items."""
        return {
            "title": self.title,
            "notes": list(self.notes),
            "columns": [
                {"key": column.key, "heading": heading, "isNumeric": self.is_numeric(column)}
                for column, heading in zip(self.columns, self.headings, strict=True)
            ],
            "rows": [
                {
                    "cells": self.format_row(row),
                    "childCount": row.child_count,
                    "symbols": [item.id for item in row.symbols if not item.is_named],
                    "walls": [item.id for item in row.walls],
                }
                for row in self.rows
            ],
            "footer": self.format_row(footer) if (footer := self.footer) else None,
        }
