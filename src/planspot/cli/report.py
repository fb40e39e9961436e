"""The terminal report of a schedule."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from planspot.cli.terminal import output, print_warning, sanitise_text

if TYPE_CHECKING:
    from planspot.analysis import Row, Schedule, ScheduleDrawing, Table


def print_drawing_report(schedule: "Schedule") -> None:
    """Print the totals, views and warnings of a schedule of one drawing."""
    drawing, summary = schedule.drawings[0], schedule.build_table("summary")
    _print_heading(drawing)
    _print_totals(summary)
    if len(drawing.views) > 1:
        _print_views(drawing, summary)
    _print_warnings(drawing)


def print_project_report(schedule: "Schedule") -> None:
    """Print the views and warnings of each drawing, and then the totals of all."""
    summary = schedule.build_table("summary")
    for drawing in schedule.drawings:
        _print_heading(drawing)
        _print_views(drawing, summary)
        _print_warnings(drawing)
    output.print()
    output.print(sanitise_text(schedule.title), style="bold")
    _print_totals(summary)
    for note in summary.notes:
        output.print(sanitise_text(note), style="yellow")
    if schedule.checks:
        output.print(f"To check: {len(schedule.checks):,}, listed in the workbook")


def _print_heading(drawing: "ScheduleDrawing") -> None:
    output.print(sanitise_text(drawing.name), style="bold", end="")
    output.print(f"  {drawing.stroke_count:,} strokes, {drawing.scale}")


def _print_warnings(drawing: "ScheduleDrawing") -> None:
    for warning in drawing.warnings:
        print_warning(f"{drawing.name}: {warning}")


def _label_rows(summary: "Table") -> Iterator[tuple[str, "Row", bool]]:
    """Yield the label of each row to print, the row, and whether it is a part of the preceding item."""
    for item, group in groupby(summary.rows, lambda row: str(row.cells["item"])):
        rows = list(group)
        has_total = len(rows) == 1 or rows[0].child_count
        if has_total:
            yield item, rows[0], False
        for row in rows:
            label = ", ".join(str(row.cells[key]) for key in ("kind", "status") if row.cells.get(key))
            if label and not row.child_count:
                yield (label, row, True) if has_total else (f"{label} {item}", row, False)


def _print_totals(summary: "Table") -> None:
    from rich import box
    from rich.table import Table

    levels = {column.key: column.level for column in summary.columns if column.level}
    is_multiplied = any(level.multiplier != 1 for level in levels.values())
    table = Table("item", box=box.SIMPLE_HEAD, show_edge=False)
    for heading in ("as drawn", "all floors") if is_multiplied else ("quantity",):
        table.add_column(heading, justify="right")
    for label, row, is_part in _label_rows(summary):
        values = [sum(float(row.cells.get(key) or 0) for key in levels)] * is_multiplied + [row.cells["total"]]
        quantities = (summary.units.format_quantity(float(value or 0), row.measure) for value in values)
        table.add_row("  " * is_part + sanitise_text(label), *quantities, style="dim" if is_part else None)
    output.print(table if summary.rows else "no symbols found")


def _print_views(drawing: "ScheduleDrawing", summary: "Table") -> None:
    keys = {
        column.level.view: column.key for column in summary.columns if column.level and column.level.drawing is drawing
    }
    items = [(label, row) for label, row, is_part in _label_rows(summary) if not is_part]
    for index, view in enumerate(drawing.views):
        title = f"view {index + 1}, {view.level or view.title or view.kind.replace('_', ' ')}"
        if not view.counted:
            output.print(sanitise_text(f" {title} (not counted: {view.reason})"))
            continue
        quantities = ", ".join(
            f"{summary.units.format_quantity(float(value), row.measure)} {label}"
            for label, row in items
            if (value := row.cells.get(keys[index]))
        )
        multiplier = f" (× {view.multiplier})" * (view.multiplier > 1)
        output.print(sanitise_text(f" {title}{multiplier}: {quantities or 'no symbols'}"))
