"""The index page of a project: its totals, and links to the workbook and to each drawing's page."""

import os
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from urllib.parse import quote

from planspot.analysis import Schedule, ScheduleDrawing, Table

TABLE_NAMES = ("summary", "doors", "windows", "fixtures", "walls", "checks")
MAX_ROWS = 200  # per table; the workbook has all


def render_index_page(schedule: Schedule, workbook_name: str, page_names: Mapping[int, str]) -> bytes:
    """Return a page without scripts.

    Args:
        schedule: The project's schedule.
        workbook_name: The file name of the workbook, which lies beside the page.
        page_names: The file name of each drawing's page, by drawing index.
    """
    tables = [schedule.build_table(name) for name in TABLE_NAMES]
    floor_count = sum(level.multiplier for level in schedule.levels)
    facts = ", ".join(
        f"{count:,} {noun}{'s' * (count != 1)}"
        for count, noun in ((len(schedule.drawings), "drawing"), (floor_count, "floor"))
    )
    drawing_rows = (_render_drawing(entry, page_names.get(entry.index)) for entry in schedule.drawings)
    style = Path(__file__).with_suffix(".css").read_text("utf-8")
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">",
        f"<title>Take-off: {escape(schedule.title)}</title><style>{style}</style>",
        f"<header><div><h1>{escape(schedule.title)}</h1><p>Take-off of {facts}</p></div>",
        f"{_render_link(workbook_name, f'Open {workbook_name}')}</header>",
        *(f'<p class="note">{escape(note)}</p>' for note in tables[0].notes),
        _render_section("Drawings", "<th>File<th>Scale<th>Counted<th>Not counted", drawing_rows),
        *(_render_table(table) for table in tables if table.rows),
    ]
    return "\n".join(parts).encode(errors="replace")  # A file name may contain lone surrogates.


def _render_link(file_name: str, text: str) -> str:
    return f'<a href="{quote(os.fsencode(file_name))}">{escape(text)}</a>'


def _render_section(title: str, header: str, rows: Iterable[str]) -> str:
    return f"<section><h2>{escape(title)}</h2><table><thead><tr>{header}<tbody>{''.join(rows)}</table></section>"


def _render_drawing(entry: ScheduleDrawing, page_name: str | None) -> str:
    levels = [f"{view.level}{f' × {view.multiplier}' * (view.multiplier > 1)}" for view in entry.views if view.counted]
    excluded = [
        f"{view.title or f'View {index}'}: {view.reason}"
        for index, view in enumerate(entry.views, 1)
        if not view.counted and view.kind != "title_block"
    ]
    cells = [
        _render_link(page_name, entry.name) if page_name else escape(entry.name),
        *("<br>".join(map(escape, lines)) for lines in ([entry.scale], levels, excluded)),
    ]
    return "<tr>" + "".join(f"<td class=prose>{cell}" for cell in cells)


def _render_table(table: Table) -> str:
    attributes = [
        " class=number" if table.is_numeric(column) else " class=prose" if column.key == "message" else ""
        for column in table.columns
    ]

    def render_cells(tag: str, texts: list[str]) -> str:
        return "".join(f"<{tag}{attribute}>{escape(text)}" for attribute, text in zip(attributes, texts, strict=True))

    rows = [
        f"<tr{' class=total' * bool(row.child_count)}>{render_cells('td', table.format_row(row))}"
        for row in table.rows[:MAX_ROWS]
    ]
    if len(table.rows) > MAX_ROWS:
        rows.append(f"<tr><td colspan={len(table.columns)}>{len(table.rows) - MAX_ROWS:,} more in the workbook")
    if footer := table.footer:
        rows.append(f"<tr class=total>{render_cells('td', table.format_row(footer))}")
    headings = [
        f"{heading} (× {column.level.multiplier})" if column.level and column.level.multiplier > 1 else heading
        for column, heading in zip(table.columns, table.headings, strict=True)
    ]
    return _render_section(table.title, render_cells("th", headings), rows)
