"""The SVG writer."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from planspot.analysis import Takeoff
from planspot.core import UNKNOWN, Spotting, Strokes, Texts
from planspot.core.arrays import split_rows_by_group
from planspot.core.geometry.visibility import LINE_SPACING
from planspot.writers.image_layout import (
    BACKGROUND_COLOUR,
    FONT_SIZE,
    LEGEND_COLOUR,
    SWATCH_SIZE,
    TEXT_COLOUR,
    ImageLayout,
    compute_layout,
)

TOLERANCE = 0.02  # in pixels; small, because a vector image can be magnified
EM_PER_HEIGHT = 1.25  # CAD gives the height of a capital letter
INVALID_XML_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render_takeoff(takeoff: Takeoff) -> str:
    """Return an SVG image with one group per class and one path per symbol."""
    spotting = takeoff.spotting
    layout = compute_layout(spotting, TOLERANCE)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{layout.width}" height="{layout.height}" '
        f'viewBox="0 0 {layout.width} {layout.height}" font-family="sans-serif">',
        f"<title>{_escape_text(spotting.drawing.name)}</title>",
        f'<rect width="100%" height="100%" fill="{BACKGROUND_COLOUR}"/>',
        *render_texts(layout.texts),
        *_render_classes(layout, spotting),
        *_render_legend(layout),
        "</svg>\n",
    ]
    return "\n".join(lines)


def _escape_text(text: str) -> str:
    return html.escape(INVALID_XML_PATTERN.sub(" ", text))


def _render_classes(layout: ImageLayout, spotting: Spotting) -> Iterator[str]:
    path_data = format_path_data(layout.strokes)
    for layer in layout.layers:
        yield (
            f'<g class="{_escape_text(layer.entry.name)}" fill="none" stroke="{layer.entry.colour}" '
            f'stroke-width="{layer.line_width}" stroke-linecap="round" stroke-linejoin="round">'
        )
        instance = spotting.instance[layer.rows] if layer.entry.countable else np.full(len(layer.rows), UNKNOWN)
        for members in split_rows_by_group(instance):
            name = "" if instance[members[0]] == UNKNOWN else f' id="symbol-{instance[members[0]]}"'
            yield f'<path{name} d="{"".join(path_data[row] for row in layer.rows[members].tolist())}"/>'
        yield "</g>"


def format_path_data(strokes: Strokes) -> list[str]:
    """Return the SVG path data of each flattened stroke."""
    vertices = [f"{x:.2f},{y:.2f}" for x, y in strokes.points.tolist()]
    return ["M" + " ".join(vertices[start:end]) for start, end in pairwise(strokes.offsets.tolist())]


def render_texts(texts: Texts) -> Iterator[str]:
    yield f'<g class="texts" fill="{TEXT_COLOUR}">'
    for content, (x, y), height, angle in zip(texts.content, texts.position, texts.height, texts.angle, strict=True):
        transform = f'transform="translate({x:.2f} {y:.2f}) rotate({np.degrees(angle):.1f})"'
        font_size = height * EM_PER_HEIGHT
        for line_index, line in enumerate(content.splitlines()):
            y_offset = line_index * height * LINE_SPACING
            yield f'<text {transform} y="{y_offset:.2f}" font-size="{font_size:.2f}">{_escape_text(line)}</text>'
    yield "</g>"


def _render_legend(layout: ImageLayout) -> Iterator[str]:
    x = layout.legend_x
    yield f'<g class="legend" font-size="{FONT_SIZE}" fill="{LEGEND_COLOUR}">'
    for layer in layout.layers:
        y = layer.legend_y
        yield f'<rect x="{x}" y="{y}" width="{SWATCH_SIZE}" height="{SWATCH_SIZE}" rx="3" fill="{layer.entry.colour}"/>'
        yield f'<text x="{x + 2 * SWATCH_SIZE}" y="{y + SWATCH_SIZE - 1}">{_escape_text(layer.caption)}</text>'
    yield "</g>"
