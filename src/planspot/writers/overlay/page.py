"""One self-contained page: both revisions as an SVG image, beside the changes and the changed quantities."""

from collections import Counter
from collections.abc import Iterator
from html import escape
from pathlib import Path
from string import Template

import numpy as np

from planspot.analysis import CHANGE_STATUSES, Change, ChangeSet
from planspot.core import Array, Strokes, make_transform, transform_points
from planspot.core.geometry.boxes import compute_box_centres, compute_box_sizes, pad_boxes, transform_box, union_boxes
from planspot.writers.svg import format_path_data, render_texts

ASSETS = Path(__file__).parent
TOLERANCE_MM = 2
UNIT_MM = 10  # of the image
BOX_MARGIN_MM = 80


def render_overlay_page(change_set: ChangeSet) -> bytes:
    """Return the page in UTF-8."""
    old, new = change_set.old, change_set.new
    counts = Counter(change.status for change in change_set.changes)
    content = Template((ASSETS / "page.html").read_text("utf-8")).substitute(
        old_name=escape(old.drawing.name),
        new_name=escape(new.drawing.name),
        summary=" ".join(f'<span class="{status}">{counts[status]:,} {status}</span>' for status in CHANGE_STATUSES),
        warnings="".join(f'<p class="note">{escape(warning)}</p>' for warning in change_set.warnings),
        changes="".join(_render_change_rows(change_set)) or "<li>No symbol differs.",
        quantities="".join(_render_quantity_rows(change_set)) or "<tr><td colspan=4>No quantity differs.",
        image="\n".join(_render_image(change_set)),
        style=(ASSETS / "page.css").read_text("utf-8"),
        script=(ASSETS / "page.js").read_text("utf-8"),
    )
    return content.encode(errors="replace")  # A file name may contain lone surrogates.


def _render_image(change_set: ChangeSet) -> Iterator[str]:
    old, new = change_set.old, change_set.new
    boxes = np.array([new.drawing.extent_mm, *(change.bbox_mm for change in change_set.changes)], float)
    extent = union_boxes(boxes)
    matrix = make_transform(-extent[0] / UNIT_MM, extent[3] / UNIT_MM, scale_x=1 / UNIT_MM, scale_y=-1 / UNIT_MM)

    def render_strokes(name: str, strokes: Strokes) -> str:
        flat = strokes.flattened(np.pi / 4, TOLERANCE_MM).apply_transform(matrix)
        return f'<path id="{name}" d="{"".join(format_path_data(flat))}"/>'

    width, height = np.maximum(compute_box_sizes(extent) / UNIT_MM, 1)
    yield f'<svg viewBox="0 0 {width:.1f} {height:.1f}" role="img" aria-label="Both revisions, overlaid">'
    yield from render_texts(new.drawing.texts.apply_transform(matrix))
    yield render_strokes("common", new.drawing.strokes[new.residual == 0])
    yield render_strokes("old-only", old.drawing.strokes[old.residual > 0])
    yield render_strokes("new-only", new.drawing.strokes[new.residual > 0])
    yield '<g id="marks">'
    for index, change in enumerate(change_set.changes):
        yield _render_mark(change_set, change, index, matrix)
    yield "</g></svg>"


def _render_mark(change_set: ChangeSet, change: Change, index: int, matrix: Array) -> str:
    x0, y0, x1, y1 = transform_box(pad_boxes(np.array(change.bbox_mm), BOX_MARGIN_MM), matrix)
    parts = [f'<rect x="{x0:.1f}" y="{y0:.1f}" width="{x1 - x0:.1f}" height="{y1 - y0:.1f}"/>']
    if change.status == "moved" and change.old:
        x, y = transform_points(compute_box_centres(change_set.old.compute_box(change.old.rows)), matrix)
        parts.append(f'<path d="M{x:.1f},{y:.1f} {(x0 + x1) / 2:.1f},{(y0 + y1) / 2:.1f}"/>')
    parts.append(f'<text x="{x0:.1f}" y="{y0:.1f}" dy="-0.3em">{index + 1}</text>')
    return f'<g class="{change.status}" data-index="{index}">{"".join(parts)}</g>'


def _render_change_rows(change_set: ChangeSet) -> Iterator[str]:
    for index, change in enumerate(change_set.changes):
        text = change_set.describe_change(change)
        label = f'<b class="{change.status}">{index + 1} {change.status}</b>'
        yield f'<li><button data-index="{index}">{label} {escape(text)}</button>'


def _render_quantity_rows(change_set: ChangeSet) -> Iterator[str]:
    for cells in change_set.format_changed_quantities():
        yield "<tr>" + "".join(f"<td>{escape(cell)}" for cell in cells)
