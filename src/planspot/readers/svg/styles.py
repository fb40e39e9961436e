"""Resolve the properties of SVG elements from attributes and style sheets, and parse their values."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
import svgelements
import tinycss2

from planspot.readers.plot.canvas import MIN_OPACITY
from planspot.readers.plot.paths import MIXED_COLOUR, Affine
from planspot.scale import MM_PER_PIXEL, MM_PER_POINT

INHERITED = (
    *("color", "fill", "fill-opacity", "fill-rule", "clip-rule", "font-size", "text-anchor", "visibility"),
    *("stroke", "stroke-opacity", "stroke-width", "stroke-dasharray"),
)
PROPERTIES = frozenset(
    [
        *INHERITED,
        *("background-color", "clip-path", "display", "filter", "mask", "mask-type", "mix-blend-mode", "opacity"),
        *("overflow", "transform", "transform-box", "transform-origin"),
    ]
)
DEFAULT_FONT_SIZE = 16.0
EM_PER_LENGTH = {"em": 1.0, "ex": 0.5, "ch": 0.5}
SCREEN_QUERY = re.compile(r"(only\s+)?(all|screen|)|not\s+(?!all|screen)\w+")
MM_PER_LENGTH = {"mm": 1.0, "cm": 10.0, "in": 25.4, "pt": MM_PER_POINT, "pc": 12 * MM_PER_POINT}
NUMBER_PATTERN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
LENGTH_PATTERN = re.compile(rf"\s*({NUMBER_PATTERN})\s*([a-z%]*)", re.IGNORECASE)

Style = dict[str, str]


def get_tag(element: Element) -> str:
    """Return the element's tag without its namespace."""
    return element.tag.rpartition("}")[2]


class StyleSheet:
    """The file's CSS rules, as a browser applies them on screen."""

    def __init__(self, root: Element) -> None:
        self.skipped_rule_count = 0
        self._matcher = cssselect2.Matcher()
        self._wrappers: dict[Element, cssselect2.ElementWrapper] = {}
        sheets = [item for item in root.iter() if get_tag(item) == "style" and _is_screen(item.get("media", ""))]
        for sheet in sheets:
            for rule in self._iter_rules(tinycss2.parse_stylesheet(sheet.text or "")):
                self._add_rule(rule)
        if sheets:
            self._wrappers = {
                item.etree_element: item for item in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree()
            }

    def get_declared_style(self, element: Element) -> Style:
        """Return the properties that the cascade assigns to `element` itself."""
        style = {name: value.strip() for name, value in element.attrib.items() if name in PROPERTIES}
        blocks = [match[-1] for match in self._matcher.match(self._wrappers[element])] if self._wrappers else []
        blocks.append(_parse_declarations(element.get("style", "")))
        for declarations in (*(normal for normal, _ in blocks), *(important for _, important in blocks)):
            style |= declarations
        return {name: value for name, value in style.items() if value != "inherit"}

    def _iter_rules(self, nodes: list[Any]) -> Iterator[Any]:
        pending = nodes[::-1]
        while pending:
            node = pending.pop()
            if node.type == "qualified-rule":
                yield node
            elif node.type == "at-rule" and node.lower_at_keyword in ("media", "supports", "layer") and node.content:
                condition = tinycss2.serialize(node.prelude)
                if "(" in condition:  # It depends on the size or the features of the browser.
                    self.skipped_rule_count += 1
                elif node.lower_at_keyword == "layer" or _is_screen(condition):
                    pending += tinycss2.parse_rule_list(node.content)[::-1]

    def _add_rule(self, rule: Any) -> None:
        block = _parse_declarations(tinycss2.serialize(rule.content))
        try:
            for selector in cssselect2.compile_selector_list(rule.prelude):
                if selector.pseudo_element is None:
                    self._matcher.add_selector(selector, block)
        except cssselect2.SelectorError:
            self.skipped_rule_count += any(block)


def _is_screen(media_queries: str) -> bool:
    return any(SCREEN_QUERY.fullmatch(query.strip().lower()) for query in media_queries.split(","))


@lru_cache(maxsize=4096)
def _parse_declarations(css: str) -> tuple[Style, Style]:
    """Return the normal and the important declarations of a block."""
    block: tuple[Style, Style] = {}, {}
    for node in tinycss2.parse_blocks_contents(css, skip_comments=True):
        if node.type == "declaration" and node.lower_name in PROPERTIES:
            block[node.important][node.lower_name] = tinycss2.serialize(node.value).strip()
    return block


def inherit_style(parent: Style, declared: Style) -> Style:
    """Return the inherited properties of an element, with its font size in user units."""
    style = parent | {name: value for name, value in declared.items() if name in INHERITED}
    if "font-size" in declared:
        size = get_font_size(parent)
        style["font-size"] = str(parse_length(declared["font-size"], size, size, size))
    return style


def get_font_size(style: Style) -> float:
    return float(style.get("font-size", DEFAULT_FONT_SIZE))


def parse_opacity(style: Style, name: str) -> float:
    return parse_length(style[name], 1, default=1) if name in style else 1.0


def is_displayed(declared: Style) -> bool:
    return declared.get("display", "").lower() != "none" and parse_opacity(declared, "opacity") >= MIN_OPACITY


def is_visible(style: Style) -> bool:
    return style.get("visibility", "").lower() not in ("hidden", "collapse")


def parse_length(
    text: str | None, reference_length: float = 0.0, default: float = 0.0, font_size: float = DEFAULT_FONT_SIZE
) -> float:
    """Return a length in user units, or `default`. A percentage is relative to `reference_length`."""
    match = LENGTH_PATTERN.match(text or "")
    if not match:
        return default
    value, unit = float(match[1]), match[2].lower()
    if unit == "%":
        return value * reference_length / 100
    if unit in EM_PER_LENGTH:
        return value * EM_PER_LENGTH[unit] * font_size
    return value * DEFAULT_FONT_SIZE if unit == "rem" else value * MM_PER_LENGTH.get(unit, MM_PER_PIXEL) / MM_PER_PIXEL


def parse_numbers(text: str | None) -> list[float]:
    """Return every number in an attribute value."""
    return [float(match) for match in re.findall(NUMBER_PATTERN, text or "")]


def resolve_colour(style: Style, part: str, default: str) -> int | None:
    """Return property `part` ("fill", "stroke" or "background-color") as 0xRRGGBB, or None if not painted."""
    colour, opacity = resolve_paint(style, part, default)
    return colour if opacity >= MIN_OPACITY else None


def resolve_paint(style: Style, part: str, default: str) -> tuple[int | None, float]:
    """Return the colour of property `part`, or None, and its opacity from 0 to 1."""
    paint = style.get(part, default)
    colour, alpha = _parse_colour(style.get("color", "black") if paint.lower() == "currentcolor" else paint)
    return colour, alpha * parse_opacity(style, f"{part}-opacity")


@lru_cache(maxsize=1024)
def _parse_colour(paint: str) -> tuple[int | None, float]:
    if paint.startswith("url("):  # A gradient or pattern may have gaps, so it counts as translucent.
        return MIXED_COLOUR, 0.5
    parsed = svgelements.Color(paint.lower())
    return (parsed.rgb, parsed.alpha / 255) if parsed.value is not None else (None, 0.0)


@lru_cache(maxsize=1024)
def parse_transform(text: str) -> Affine:
    matrix = svgelements.Matrix(text).render(ppi=96, width=0, height=0)
    return Affine(*map(float, (matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f)))
