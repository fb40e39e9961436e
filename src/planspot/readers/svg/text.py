"""Lay out SVG text with estimated character widths, and keep what is visible. Fonts are not loaded."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import atan2, hypot
from xml.etree.ElementTree import Element

import numpy as np

from planspot.core import Array
from planspot.readers.limits import check_depth
from planspot.readers.plot.canvas import NO_COLOUR, Canvas, TextPaint
from planspot.readers.plot.tracing import CAP_HEIGHT, TextItem
from planspot.readers.svg.context import Context
from planspot.readers.svg.document import SvgDocument
from planspot.readers.svg.styles import get_font_size, get_tag, inherit_style, is_displayed, is_visible, parse_opacity

SPAN_TAGS = frozenset(["tspan", "a", "textPath"])
ANCHORS = {"middle": 0.5, "end": 1.0}
NARROW_CHARACTERS = frozenset(" !'(),-./:;I[]fijlrt|")
MAX_HIDDEN_FRACTION = 1 / 3  # Of a word's characters. Their positions are estimates, so the rest may be hidden too.


@dataclass
class TextLine:
    """Characters on one baseline. The lists have one item per character."""

    context: Context
    x: float
    y: float
    characters: list[str] = field(default_factory=list)
    offsets: list[float] = field(default_factory=list)  # Of each right edge from `x`.
    sizes: list[float] = field(default_factory=list)
    paints: list[TextPaint] = field(default_factory=list)

    @property
    def width(self) -> float:
        return self.offsets[-1] if self.offsets else 0.0

    @property
    def left(self) -> float:
        return self.x - ANCHORS.get(self.context.style.get("text-anchor", ""), 0) * self.width

    @property
    def boxes(self) -> Array:
        """The box of each character on the page, shape (n, 4)."""
        with np.errstate(all="ignore"):
            edges = self.left + np.array([0, *self.offsets])
            baseline = np.full(len(self.sizes), self.y)
            x = np.array([edges[:-1], edges[1:]] * 2)
            y = np.repeat([baseline, baseline - CAP_HEIGHT * np.array(self.sizes)], 2, axis=0)
            a, b, c, d, e, f = self.context.matrix
            corners = np.stack([a * x + c * y + e, b * x + d * y + f], -1)
        return np.c_[corners.min(0), corners.max(0)]


def lay_out_text(element: Element, context: Context, document: SvgDocument, path_count: int) -> list[TextLine]:
    """Return the lines of a `text` element that is painted after `path_count` paths."""
    lines = [TextLine(context, 0, 0)]
    for span, content, span_context in _iter_runs(element, context, document):
        line, size = lines[-1], get_font_size(span_context.style)
        if span is not None:
            parse = span_context.parse_length
            x = parse(span.get("x"), 0, line.x + line.width) + parse(span.get("dx"), 0)
            y = parse(span.get("y"), 1, line.y) + parse(span.get("dy"), 1)
            is_moved = abs(y - line.y) > size / 2 or abs(x - line.x - line.width) > size
            if is_moved or "y" in span.attrib or not line.characters:
                lines.append(line := TextLine(span_context, x, y))
        (stroke, _), (fill, _) = span_context.resolve_paints()
        colours = (
            colour if colour is not None and is_visible(span_context.style) else NO_COLOUR for colour in (fill, stroke)
        )
        paint = TextPaint(path_count, context.clip, *colours)
        for character in re.sub(r"\s+", " ", content):
            if character != " " or line.characters[-1:] not in ([], [" "]):
                line.offsets.append(line.width + size * _estimate_advance(character))
                line.characters.append(character)
                line.sizes.append(size)
                line.paints.append(paint)
    return [line for line in lines if line.characters]


def make_text_items(lines: list[TextLine], canvas: Canvas) -> list[TextItem]:
    """Return one text item per line, without the characters that `canvas` hides."""
    boxes = np.concatenate([np.zeros((0, 4)), *(line.boxes for line in lines)])
    are_visible = iter(canvas.find_visible_characters(boxes, [paint for line in lines for paint in line.paints]))
    text_items = []
    for line in lines:
        shown = [character if next(are_visible) else " " for character in line.characters]
        for word in re.finditer(r"\S+", "".join(line.characters)):
            if shown[word.start() : word.end()].count(" ") > MAX_HIDDEN_FRACTION * len(word[0]):
                shown[word.start() : word.end()] = " " * len(word[0])
        if content := " ".join("".join(shown).split()):
            first_index, matrix = shown.index(content[0]), line.context.matrix
            position = matrix.map_point(line.left + [0, *line.offsets][first_index], line.y)
            height = CAP_HEIGHT * line.sizes[first_index] * hypot(matrix.c, matrix.d)
            text_items.append((content, *position, height, atan2(matrix.b, matrix.a), line.context.layer or "0"))
    return text_items


def _iter_runs(
    element: Element, context: Context, document: SvgDocument
) -> Iterator[tuple[Element | None, str, Context]]:
    """Yield each run of characters, with the element that it starts, if any, and its context."""
    check_depth(document.path, context.depth, "groups")
    yield element, element.text or "", context
    for child in element:
        declared = document.styles.get_declared_style(child)
        if get_tag(child) in SPAN_TAGS and is_displayed(declared):
            style, opacity = (
                inherit_style(context.style, declared),
                context.opacity * parse_opacity(declared, "opacity"),
            )
            yield from _iter_runs(
                child, replace(context, style=style, opacity=opacity, depth=context.depth + 1), document
            )
        yield None, child.tail or "", context


def _estimate_advance(character: str) -> float:
    """Return a character's width in a typical sans-serif font, as a fraction of the font size."""
    if character in NARROW_CHARACTERS:
        return 0.29
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.69 if character.isupper() else 0.55
