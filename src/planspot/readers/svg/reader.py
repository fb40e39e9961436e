"""Convert an SVG document to a drawing."""

from dataclasses import replace
from math import isclose
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from planspot.core import TEXT, Box, Drawing, ReadError, References, ScaleHints
from planspot.readers.formats import DEFAULT_READ_OPTIONS, ReadOptions
from planspot.readers.plot.canvas import Canvas
from planspot.readers.plot.paths import MAX_COORDINATE, WHITE, Affine
from planspot.readers.plot.pictures import is_picture_page
from planspot.readers.plot.tracing import RESOLUTION_MM, recover_drawing, report_skipped
from planspot.readers.svg.context import Context
from planspot.readers.svg.document import SvgDocument, compute_viewport, parse_view_box
from planspot.readers.svg.styles import LENGTH_PATTERN, MM_PER_LENGTH, parse_length, resolve_colour
from planspot.readers.svg.text import make_text_items
from planspot.readers.svg.traversal import SvgVisitor
from planspot.scale import MM_PER_PIXEL

DEFAULT_SHEET_MM = 420  # A page of unknown size, or larger than MAX_SHEET_MM, has the resolution of an A3 plot.
MAX_SHEET_MM = 2500


class PageLayout(NamedTuple):
    matrix: Affine  # From the root's user units to the drawing's.
    viewport: tuple[float, float]  # The size that percentages refer to.
    page: Box | None  # The visible area in the drawing's units.
    mm_per_unit: float | None  # A size in pixels gives none.


def read_svg(path: Path, options: ReadOptions = DEFAULT_READ_OPTIONS) -> tuple[Drawing, ScaleHints]:
    """Read an SVG file. None of the `options` applies to this format.

    Returns:
        The drawing in user units with y up, and the size of a unit on paper if the file states it.

    Raises:
        ReadError: The file is damaged or has no geometry.
        LimitError: The file expands past the limits.
    """
    document = SvgDocument(path)
    layout = _parse_layout(document.root)
    page, mm_per_unit = layout.page, layout.mm_per_unit
    left, bottom, right, top = page or (0, 0, 0, 0)
    side = max(right - left, top - bottom)
    sheet_mm_per_unit = mm_per_unit if mm_per_unit and side * mm_per_unit < MAX_SHEET_MM else 0.0

    visitor = SvgVisitor(document, sheet_mm_per_unit)
    visitor.paths.clips += [shapely.box(*page)] if page else []
    visitor.visit_element(document.root, Context(layout.matrix, layout.viewport, clip=0 if page else -1))
    visitor.skipped["CSS rule"] = document.styles.skipped_rule_count

    if sheet_mm_per_unit:
        resolution = RESOLUTION_MM / sheet_mm_per_unit
    else:
        resolution = RESOLUTION_MM / DEFAULT_SHEET_MM * (side or _compute_extent(visitor))
    background = resolve_colour(document.styles.get_declared_style(document.root), "background-color", "white")
    canvas = Canvas(visitor.paths, resolution, page, WHITE if background is None else background)
    drawing = recover_drawing(canvas, make_text_items(visitor.text_lines, canvas))
    if visitor.skipped["image"] and (not len(drawing) or is_picture_page(drawing, canvas)):
        raise ReadError(f"{path}: the plan is a scan or a picture, not vector lines; ask for a vector plot from CAD")
    if not len(drawing):
        raise ReadError(f"{path}: no geometry is drawn in it")
    drawing = replace(_add_references(drawing, visitor), source=path, skipped=dict(+visitor.skipped))
    return report_skipped(drawing), ScaleHints(mm_per_unit, on_paper=True)


def _parse_layout(root: Element) -> PageLayout:
    """Place the root's `viewBox` in its viewport, as `preserveAspectRatio` demands."""
    sides = [root.get("width", ""), root.get("height", "")]
    stated = [LENGTH_PATTERN.match(side) for side in sides]
    pixels = [parse_length(side) for side in sides]  # 0 for a percentage.
    x, y, width, height = parse_view_box(root) or [0, 0, *pixels]
    if not all(1 / MAX_COORDINATE < side < MAX_COORDINATE for side in (width, height)):
        return PageLayout(Affine(d=-1), (0, 0), None, None)
    scale_factors = [
        side / units for side, units in zip(pixels, (width, height), strict=True) if 1e-9 < side / units < 1e9
    ]
    pixels_per_unit = min(scale_factors, default=0)
    # Flip the page, so that y increases upwards from the lower edge of the `viewBox`.
    matrix, page = Affine(d=-1, f=2 * y + height), (x, y, x + width, y + height)
    if len(scale_factors) == 2 and parse_view_box(root) and not isclose(*scale_factors, rel_tol=1e-6):
        fit, _ = compute_viewport(root, *pixels)
        if pixels_per_unit := min(fit.a, fit.d):
            matrix = Affine(a=fit.a / pixels_per_unit, d=fit.d / pixels_per_unit).compose(matrix)
            page = matrix.map_box(
                (-fit.e / fit.a, -fit.f / fit.d, (pixels[0] - fit.e) / fit.a, (pixels[1] - fit.f) / fit.d)
            )
    is_physical = any(match and match[2].lower() in MM_PER_LENGTH for match in stated)
    return PageLayout(matrix, (width, height), page, pixels_per_unit * MM_PER_PIXEL * is_physical or None)


def _compute_extent(visitor: SvgVisitor) -> float:
    points, _, is_valid = visitor.paths.compute_points()
    points = points[is_valid]
    return float(max(np.ptp(points.real), np.ptp(points.imag)) if len(points) else 0) or 1.0


def _add_references(drawing: Drawing, visitor: SvgVisitor) -> Drawing:
    """Record each `use` as a block reference, whose block is named after the id of its target."""
    if not visitor.references:
        return drawing
    ids, block_names, parents, layer_names = zip(*visitor.references, strict=True)
    blocks, block = np.unique(np.array(block_names, TEXT), return_inverse=True)
    layers = {name: index for index, name in enumerate(drawing.layers)}
    layer = np.array([layers.get(name, 0) for name in layer_names], np.int32)
    references = References(np.array(ids, TEXT), block.astype(np.int32), np.array(parents, np.int32), layer)
    return replace(drawing, references=references, blocks=tuple(blocks.tolist()))
