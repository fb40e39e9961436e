"""The XLSX writer: one sheet per table of a schedule."""

import io
from collections.abc import Sequence

from planspot.analysis import Schedule, Table, Takeoff

REQUIRED_TABLES = ("summary", "levels", "checks")  # The others are omitted when empty.


def render_takeoff(takeoff: Takeoff) -> bytes:
    """Return the workbook of one drawing."""
    return render_workbook(takeoff.schedule)


def render_workbook(schedule: Schedule, extra_tables: Sequence[Table] = ()) -> bytes:
    """Return the workbook of `schedule`. Each of `extra_tables`, such as a list of changes, is one more sheet."""
    from xlsxwriter import Workbook

    from planspot.writers.worksheet import SheetWriter, clean_text, make_multiplier_lookups

    tables = schedule.build_tables()
    level_table = tables["levels"]
    included = [table for name, table in tables.items() if table.rows or name in REQUIRED_TABLES]
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as workbook:
        workbook.set_properties({"title": clean_text(schedule.title)})
        lookups = make_multiplier_lookups(level_table)
        for table in (*included, *extra_tables):
            SheetWriter(workbook, table, {} if table is level_table else lookups).write_sheet(schedule.title)
    return content.getvalue()
