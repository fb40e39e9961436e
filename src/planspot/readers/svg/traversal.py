"""Traverse the rendered elements of an SVG document in painting order."""

from collections import Counter
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from planspot.core import Box
from planspot.readers.limits import check_depth, check_points
from planspot.readers.plot.canvas import MIN_OPACITY
from planspot.readers.plot.chords import as_xy, flatten_paths
from planspot.readers.plot.paths import LINE, MOVE, Affine, Paint, Paths
from planspot.readers.plot.regions import make_clip_region
from planspot.readers.svg.context import Context
from planspot.readers.svg.document import GRAPHICS, SvgDocument, compute_viewport, get_link, inspect_embedded_image
from planspot.readers.svg.masks import make_clip_path_region, make_mask_region
from planspot.readers.svg.shapes import SHAPES, Outline, make_outline
from planspot.readers.svg.styles import (
    Style,
    get_font_size,
    get_tag,
    inherit_style,
    is_displayed,
    is_visible,
    parse_length,
    parse_numbers,
    parse_opacity,
    parse_transform,
)
from planspot.readers.svg.text import TextLine, lay_out_text

INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"
ORIGIN_KEYWORDS = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}
BLENDING = ("filter", "mask", "mix-blend-mode")  # With any of these, paint may not hide what lies beneath it.
CONTENT_UNITS = {"clipPath": "clipPathUnits", "mask": "maskContentUnits"}


class SvgVisitor:
    """Collect the paths, texts and block references of `document`.

    Args:
        document: The file.
        mm_per_unit: The factor for line widths.
        definitions: The clip paths, masks and measured elements that enclose what is visited.
    """

    def __init__(self, document: SvgDocument, mm_per_unit: float = 0, definitions: tuple[Element, ...] = ()) -> None:
        self.document = document
        self.mm_per_unit = mm_per_unit
        self.definitions = definitions
        self.paths = Paths()
        self.text_lines: list[TextLine] = []
        self.references: list[tuple[str, str, int, str]] = []  # id, block, parent and layer of each `use`
        self.skipped: Counter[str] = Counter()
        self._outlines: dict[tuple[Element, tuple[float, float], float], Outline] = {}
        self._clips: dict[tuple[Element, Affine, int], int] = {}

    def visit_element(self, element: Element, parent: Context, use: Element | None = None) -> None:
        tag = get_tag(element)
        if tag in GRAPHICS or (tag == "symbol" and use is not None):
            try:
                if (context := self._make_context(element, parent)) is None:
                    return
                if not context.is_measuring or "transform" not in element.attrib or use is not None:
                    self._read_element(element, tag, context, use)
                else:  # Browsers transform the box of a child, not its geometry.
                    left, top, right, bottom = self._measure_element(element, context)
                    self.paths.add_polygon(
                        [left, top, right, top, right, bottom, left, bottom], context.matrix, Paint()
                    )
            except (ValueError, IndexError, ArithmeticError):  # A malformed number, transform or path.
                self.skipped[f"damaged {tag}"] += 1

    def _make_context(self, element: Element, parent: Context) -> Context | None:
        declared = self.document.styles.get_declared_style(element)
        opacity = parent.opacity * min(parse_opacity(declared, "opacity"), 1)
        if not is_displayed(declared) or opacity < MIN_OPACITY:
            return None
        context = Context(
            parent.matrix,
            parent.viewport,
            inherit_style(parent.style, declared),
            parent.layer,
            parent.clip,
            parent.reference,
            parent.depth + 1,
            opacity,
            parent.is_blended or any(declared.get(name, "none") not in ("none", "normal") for name in BLENDING),
            parent.is_measuring,
            parent.is_clip_path,
        )
        if declared.get("transform", "none") != "none":
            context.matrix = context.matrix.compose(self._parse_transform(element, declared, context))
        if get_tag(element) == "use":
            context.matrix = context.matrix.compose(context.parse_offset(element))
        for name in ("clip-path", "mask"):
            if name in declared and not context.is_measuring:
                context.clip = self._apply_definition(self.document.resolve_link(declared[name]), element, context)
        return context

    def _parse_transform(self, element: Element, declared: Style, context: Context) -> Affine:
        """Return the element's transform about its `transform-origin`."""
        transform = parse_transform(declared["transform"])
        left, top, right, bottom = 0.0, 0.0, *context.viewport
        if declared.get("transform-box", "view-box") != "view-box":
            left, top, right, bottom = self._measure_element(element, context)
        words = [*declared.get("transform-origin", "0 0").lower().split(), "center", "center"][:2]
        if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
            words.reverse()
        x = left + parse_length(ORIGIN_KEYWORDS.get(words[0], words[0]), right - left)
        y = top + parse_length(ORIGIN_KEYWORDS.get(words[1], words[1]), bottom - top)
        return Affine(e=x, f=y).compose(transform).compose(Affine(e=-x, f=-y))

    def _measure_element(self, element: Element, context: Context) -> Box:
        """Return the bounding box of an element's geometry in its own user space."""
        self.document.check_expansion(element)
        visitor = SvgVisitor(self.document, definitions=self.definitions)
        local = Context(Affine(), context.viewport, context.style, depth=context.depth, is_measuring=True)
        visitor._read_element(element, get_tag(element), local, None)
        chords = flatten_paths(visitor.paths)
        corners = [line.boxes.reshape(-1, 2) for line in visitor.text_lines]
        points = np.concatenate([as_xy(chords.start), as_xy(chords.end), *corners])
        return (*points.min(0).tolist(), *points.max(0).tolist()) if len(points) else (0, 0, 0, 0)

    def _read_element(self, element: Element, tag: str, context: Context, use: Element | None) -> None:
        check_depth(self.document.path, context.depth, "groups")
        if tag == "use":
            self._read_use(element, context)
        elif tag == "text":
            self.text_lines += lay_out_text(element, context, self.document, len(self.paths))
        elif tag in SHAPES:
            if is_visible(context.style) or context.is_measuring:
                self._read_shape(element, context)
        elif tag in ("image", "foreignObject"):
            self.skipped[tag] += 1
            if tag == "image" and is_visible(context.style):
                self._read_image(element, context)
        else:
            if tag in ("svg", "symbol") and element is not self.document.root:
                context = self._enter_viewport(element, use, context)
            context = replace(context, layer=self._get_layer(element, context))
            for child in self.document.get_rendered_children(element):
                self.visit_element(child, context)

    def _get_layer(self, group: Element, context: Context) -> str:
        """Return the Inkscape layer or, in files from other programs, the outermost named group."""
        if group.get(f"{INKSCAPE}groupmode") == "layer":
            return group.get(f"{INKSCAPE}label") or group.get("id", "")
        if context.layer or context.reference >= 0 or get_tag(group) != "g":
            return context.layer
        return group.get("data-name") or group.get("id", "")

    def _read_use(self, element: Element, context: Context) -> None:
        target = self.document.get_use_target(element)
        if target is None:
            self.skipped["use of an outside or missing element"] += 1
            return
        reference = len(self.references)
        reference_id = self._make_id(element, context)
        self.references.append((reference_id, target.get("id", ""), context.reference, context.layer or "0"))
        self.visit_element(target, replace(context, reference=reference), element)

    def _make_id(self, element: Element, context: Context) -> str:
        name = self.document.get_name(element)
        return f"{self.references[context.reference][0]}/{name}" if context.reference >= 0 else name

    def _read_shape(self, element: Element, context: Context) -> None:
        style = context.style
        key = (element, context.viewport, get_font_size(style))
        outline = self._outlines.get(key) or make_outline(*key)
        if context.reference >= 0:
            self._outlines[key] = outline
        (stroke, stroke_opacity), (fill, fill_opacity) = context.resolve_paints()
        fill = fill if len(outline[0]) > 2 else None
        width = context.parse_length(style.get("stroke-width"), 0, 1) * context.matrix.scale_factor
        width = 0 if stroke is None else width
        is_dashed = any(parse_numbers(style.get("stroke-dasharray")))
        paint = Paint(
            stroke=stroke,
            fill=fill,
            width_mm=round(width * self.mm_per_unit, 2),
            is_dashed=is_dashed,
            layer=context.layer or "0",
            clip=context.clip,
            is_even_odd=style.get("clip-rule" if context.is_clip_path else "fill-rule") == "evenodd",
            is_opaque=not context.is_blended and (stroke_opacity if fill is None else fill_opacity) >= 1,
            solid_width=0 if is_dashed or stroke_opacity < 1 else float(f"{width:.2g}"),
        )
        self.paths.add_path(self._make_id(element, context), *outline, context.matrix, paint, context.reference)
        check_points(self.document.path, len(self.paths.verbs))

    def _read_image(self, element: Element, context: Context) -> None:
        """Add the area of a picture, fitted into its box if its size is known."""
        pixel_size, is_opaque = inspect_embedded_image(get_link(element))
        width = context.parse_length(element.get("width"), 0, pixel_size[0])
        height = context.parse_length(element.get("height"), 1, pixel_size[1])
        matrix = context.matrix.compose(context.parse_offset(element))
        fit = element.get("preserveAspectRatio", "")
        if all(pixel_size) and width > 0 and height > 0 and "slice" not in fit:
            frame = Element("svg", element.attrib | {"viewBox": "0 0 {} {}".format(*pixel_size)})
            to_box, (width, height) = compute_viewport(frame, width, height)
            matrix = matrix.compose(to_box)
        is_opaque &= not context.is_blended and context.opacity >= 1
        paint = Paint(clip=context.clip, is_opaque=is_opaque, is_picture=True)
        self.paths.add_polygon([0, 0, width, 0, width, height, 0, height], matrix, paint)

    def _enter_viewport(self, element: Element, use: Element | None, context: Context) -> Context:
        attributes = element.attrib | (use.attrib if use is not None else {})
        width = context.parse_length(attributes.get("width"), 0, default=context.viewport[0])
        height = context.parse_length(attributes.get("height"), 1, default=context.viewport[1])
        fit, viewport = compute_viewport(element, width, height)
        matrix, clip = context.matrix.compose(context.parse_offset(element)), context.clip
        overflow = self.document.styles.get_declared_style(element).get("overflow")
        if overflow not in ("visible", "auto") and (any(context.viewport) or (width and height)):
            clip = self.paths.intersect_clip(clip, _make_box_region(width, height, matrix))
        return replace(context, matrix=matrix.compose(fit), viewport=viewport, clip=clip)

    def _apply_definition(self, definition: Element | None, element: Element, context: Context) -> int:
        """Return the index of the context's clip, intersected with a `clipPath` or `mask` of `element`."""
        if definition is None or get_tag(definition) not in CONTENT_UNITS or definition in self.definitions:
            return context.clip
        matrix = context.matrix.compose(parse_transform(definition.get("transform", "")))
        if definition.get(CONTENT_UNITS[get_tag(definition)]) == "objectBoundingBox":
            left, top, right, bottom = self._measure_element(element, context)
            matrix = matrix.compose((right - left, 0, 0, bottom - top, left, top))
        key = (definition, matrix, context.clip)
        if key not in self._clips:
            self._clips[key] = self.paths.intersect_clip(
                context.clip, self._make_region(definition, element, matrix, context)
            )
        return self._clips[key]

    def _make_region(self, definition: Element, element: Element, matrix: Affine, context: Context) -> shapely.Geometry:
        """Return the area that a `clipPath` or `mask` leaves visible."""
        self.document.check_expansion(definition)
        declared, is_clip_path = self.document.styles.get_declared_style(definition), get_tag(definition) == "clipPath"
        visitor = SvgVisitor(self.document, definitions=(*self.definitions, definition))
        inner = Context(context.matrix, context.viewport, inherit_style({}, declared), depth=context.depth + 1)
        check_depth(self.document.path, inner.depth, "groups")
        clip = visitor._apply_definition(self.document.resolve_link(declared.get("clip-path")), element, inner)
        if definition.get("maskUnits") == "userSpaceOnUse" and {"x", "y", "width", "height"} <= set(definition.attrib):
            width = inner.parse_length(definition.get("width"), 0)
            height = inner.parse_length(definition.get("height"), 1)
            clip = visitor.paths.intersect_clip(
                clip, _make_box_region(width, height, inner.matrix.compose(inner.parse_offset(definition)))
            )
        inner = replace(inner, matrix=matrix, clip=clip, is_clip_path=is_clip_path)
        for child in self.document.get_rendered_children(definition):
            visitor.visit_element(child, inner)
        if is_clip_path:
            return make_clip_path_region(visitor.paths)
        return make_mask_region(visitor.paths, uses_alpha=declared.get("mask-type") == "alpha")


def _make_box_region(width: float, height: float, matrix: Affine) -> shapely.Geometry:
    return make_clip_region([MOVE] + [LINE] * 4, [0, 0, width, 0, width, height, 0, height, 0, 0], matrix, False)
