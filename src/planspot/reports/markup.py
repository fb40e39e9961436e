"""HTML and SVG fragments of report pages. Text is escaped; arguments named `parts` are HTML."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from pathlib import Path

import numpy as np

from planspot.core import Array, Box, Drawing, Spotting, SymbolClass, make_transform

Cell = str | int | float | None
GRID_SIZE = 2000  # Plan coordinates are rounded to a square integer grid of this size.
GRID_MARGIN = 30
MAX_STROKES = 15_000  # per plan; the shortest are omitted
UNSCORED_COLOUR = "#e3e6ea"


@dataclass(frozen=True)
class Table:
    """A table for a page or a terminal. The first column contains the row headings."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    @property
    def cells(self) -> list[list[str]]:
        return [[format_cell(cell) for cell in row] for row in self.rows]


def format_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell.replace("_", " ")
    return "-" if cell is None else f"{cell:,}" if isinstance(cell, int) else f"{cell:,.1f}"


def render_document(title: str, subtitle: str, *parts: str) -> str:
    style = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">"
        f"<title>{escape(title)}</title><style>{style}</style>"
    )
    body = "\n".join([f"<h1>{escape(title)}</h1><p>{escape(subtitle)}</p>", *parts])
    page = f'<!doctype html><html lang="en"><head>{head}</head><body>{body}</body></html>\n'
    return page.encode(errors="replace").decode()  # A file name may contain lone surrogates.


def render_section(title: str, note: str, *parts: str) -> str:
    return f"<section><h2>{escape(title)}</h2>{f'<p>{escape(note)}</p>' if note else ''}{''.join(parts)}</section>"


def render_group(css_class: str, parts: Iterable[str]) -> str:
    return f'<div class="{css_class}">{"".join(parts)}</div>'


def render_summary(values: Mapping[str, Cell]) -> str:
    items = (f"<div><b>{format_cell(value)}</b><small>{escape(name)}</small></div>" for name, value in values.items())
    return render_group("summary", items)


def render_table(table: Table) -> str:
    header = "".join(f"<th>{escape(name)}</th>" for name in table.header)
    rows = "".join(
        f"<tr><th>{escape(name)}</th>{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>"
        for name, *cells in table.cells
    )
    return render_section(table.title, table.note, f"<table><thead><tr>{header}</tr></thead>{rows}</table>")


def render_bar_chart(title: str, values: Mapping[str, int], colours: Mapping[str, str] | None = None) -> str:
    """Return a horizontal bar chart, or an empty string if no value is positive."""
    max_value = max(values.values(), default=0)
    rows = []
    for name, value in values.items():
        background = f";background:{colours[name]}" if colours else ""
        bar = f'<i style="width:{100 * value / max_value:.1f}%{background}"></i>' if value else ""
        rows.append(f"<tr><th>{escape(format_cell(name))}</th><td>{value:,}</td><td>{bar}</td></tr>")
    return render_section(title, "", f'<table class="bars">{"".join(rows)}</table>') if max_value else ""


def render_legend(classes: Iterable[SymbolClass]) -> str:
    keys = (
        f'<span><i style="background:{entry.colour}"></i>{escape(format_cell(entry.name))}</span>' for entry in classes
    )
    return render_group("legend", keys)


def render_labelled_plan(spotting: Spotting, caption: str, with_boxes: bool = False) -> str:
    """Return a figure coloured by class. `with_boxes` adds the bounding box of each symbol."""
    colours = {entry.name: entry.colour for entry in spotting.taxonomy.classes}
    boxes = [(symbol.bbox_mm, colours[symbol.name]) for symbol in spotting.symbols] if with_boxes else []
    return render_plan(spotting.drawing, spotting.label, [*colours.values(), UNSCORED_COLOUR], caption, boxes)


def render_plan(
    drawing: Drawing, colour_index: Array, colours: list[str], caption: str, boxes: Sequence[tuple[Box, str]] = ()
) -> str:
    """Return an SVG figure of `drawing`.

    Args:
        drawing: The strokes to draw.
        colour_index: An index into `colours` per stroke, shape (n,); -1 selects the last.
        colours: CSS colours, from the top layer to the bottom layer.
        caption: Plain text.
        boxes: Boxes in millimetres to shade, each with its colour.
    """
    x0, y0, x1, y1 = drawing.extent_mm
    scale = GRID_SIZE / max(x1 - x0, y1 - y0, 1)
    left, top = ((GRID_SIZE - span * scale) / 2 for span in (x1 - x0, y1 - y0))
    rows = np.argsort(-drawing.strokes.lengths, kind="stable")[:MAX_STROKES]
    to_grid = make_transform(left - x0 * scale, top + y1 * scale, scale_x=scale, scale_y=-scale)
    shapes = []
    colour_index = colour_index[rows] % len(colours)
    for index in np.unique(colour_index)[::-1]:
        strokes = drawing.strokes[rows[colour_index == index]].apply_transform(to_grid).flattened(1, 1)
        vertices = [f"{x:.0f} {y:.0f}" for x, y in strokes.points.tolist()]
        path_data = "".join("M" + " ".join(vertices[start:end]) for start, end in pairwise(strokes.offsets.tolist()))
        shapes.append(f'<path d="{path_data}" stroke="{colours[index]}"/>')
    for (xa, ya, xb, yb), colour in boxes:
        (x, y, _), width, height = to_grid @ (xa, yb, 1), (xb - xa) * scale, (yb - ya) * scale
        attributes = f'x="{x - 6:.0f}" y="{y - 6:.0f}" width="{width + 12:.0f}" height="{height + 12:.0f}"'
        shapes.append(f'<rect {attributes} style="fill:{colour}" fill-opacity=".13"/>')
    view = f"{-GRID_MARGIN} {-GRID_MARGIN} {GRID_SIZE + 2 * GRID_MARGIN} {GRID_SIZE + 2 * GRID_MARGIN}"
    svg = f'<svg viewBox="{view}" role="img" aria-label="{escape(caption)}">{"".join(shapes)}</svg>'
    return f"<figure>{svg}<figcaption>{escape(caption)}</figcaption></figure>"
