"""Builders of small PDF and SVG files and of a floor plan, for the tests of plots and of scale."""

from itertools import pairwise

import numpy as np

from planspot.core import TEXT, Drawing, Strokes, Texts, make_transform

KAPPA = 0.5522847498  # The control point offset of a Bézier that approximates a unit quarter circle.
POINTS_PER_MM = 72 / 25.4


def make_pdf_stream(content, entries=""):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"


def write_pdf(path, *contents, page="", resources="", catalog="", extras=(), size=(600, 400), fonts=""):
    """Write one page per content stream. `extras` become objects 3, 4 and so on, and font /F is Helvetica."""
    first_page_id = 3 + len(extras)
    kids = " ".join(f"{first_page_id + 2 * index} 0 R" for index in range(len(contents)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(contents)} >>",
        *extras,
    ]
    font = f"/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> {fonts} >>"
    for content in contents:
        head = f"/Type /Page /Parent 2 0 R /MediaBox [0 0 {size[0]} {size[1]}] /Contents {len(objects) + 2} 0 R"
        objects += [f"<< {head} {page} /Resources << {font} {resources} >> >>", make_pdf_stream(content)]
    text, table = "%PDF-1.7\n", "0000000000 65535 f \n"
    for object_id, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{object_id} 0 obj\n{body}\nendobj\n"
    item_count = len(objects) + 1
    text += (
        f"xref\n0 {item_count}\n{table}trailer\n<< /Size {item_count} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF\n"
    )
    path.write_bytes(text.encode("latin-1"))
    return path


def write_svg(path, body, root='viewBox="0 0 600 400" width="600pt" height="400pt"'):
    names = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    names += ' xmlns:ink="http://www.inkscape.org/namespaces/inkscape"'
    path.write_text(f'<svg {names} {root} stroke="black" fill="none">{body}</svg>', "utf-8")
    return path


def format_polyline(points, paint="S"):
    return " ".join(f"{x:.4f} {y:.4f} {'l' if index else 'm'}" for index, (x, y) in enumerate(points)) + f" {paint} "


def make_arc_points(x, y, radius, start, sweep, chords):
    angles = start + np.linspace(0, sweep, chords + 1)
    return np.c_[x + radius * np.cos(angles), y + radius * np.sin(angles)]


def plot_strokes(strokes, ratio):
    """Return a content stream that draws millimetre `strokes` at 1:`ratio`, with arcs as chords."""
    flattened = strokes.flattened(max_angle=0.15).apply_transform(
        make_transform(60, 60, 0, *[POINTS_PER_MM / ratio] * 2)
    )
    return "".join(format_polyline(points) for points in np.split(flattened.points, flattened.offsets[1:-1]))


WIDTHS = (3000, 4250, 2450, 3600, 5100, 2800)
DEPTHS = (4200, 3350)


def make_floor_strokes(doors=True, door_mm=900):
    """Return two rows of rooms along a corridor, in millimetres, with 150 mm walls."""
    parts, lines = [], []
    for side, depth, widths in ((1, DEPTHS[0], WIDTHS), (-1, DEPTHS[1], WIDTHS[::-1])):
        x, near = 150, 4500 + side * 900
        far = near + side * depth
        for width in widths:
            corners = [(x + 100 + door_mm, near), (x + width, near), (x + width, far), (x, far), (x, near)]
            lines += pairwise(corners)
            lines.append(((x + 100 + door_mm, near - side * 150), (x + width + 250, near - side * 150)))
            if doors:
                lines.append(((x + 100, near), (x + 100, near + side * door_mm)))
                parts.append(Strokes.arcs([(x + 100, near)], door_mm, 0, side * np.pi / 2))
            x += width + 150
        outline = [(0, 4500), (0, far + side * 150), (x, far + side * 150), (x, 4500)]
        lines += pairwise(outline)
    return Strokes.concatenate([Strokes.lines(*zip(*lines, strict=True)), *parts])


def add_dimensions(strokes, format_length, spans=WIDTHS):
    """Return a drawing of `strokes` and a dimension chain. `format_length` converts millimetres to text."""
    boundaries = np.r_[0, np.cumsum(spans)]
    anchors = np.c_[boundaries, np.full(len(boundaries), -1000)]
    chain = [Strokes.lines(anchors[:-1], anchors[1:]), Strokes.lines(anchors + np.array([0, 700]), anchors - [0, 100])]
    contents = np.array([format_length(span) for span in spans], TEXT)
    left = (boundaries[:-1] + boundaries[1:]) / 2 - 70 * np.strings.str_len(contents)
    item_count = len(spans)
    texts = Texts(
        contents,
        np.c_[left, [-940] * item_count],
        np.full(item_count, 200.0),
        np.zeros(item_count),
        np.zeros(item_count, int),
    )
    return Drawing.of(Strokes.concatenate([strokes, *chain]), texts=texts)
