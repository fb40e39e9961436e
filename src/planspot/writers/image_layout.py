"""The layout that the SVG and PNG images share: the plan, with a legend to its right."""

from dataclasses import dataclass

import numpy as np

from planspot.core import UNKNOWN, Array, Spotting, Strokes, SymbolClass, Texts, make_transform

PLAN_SIZE = 1400
MARGIN = 40
LEGEND_WIDTH = 220
LEGEND_ROW_HEIGHT = 26
FONT_SIZE = 16
SWATCH_SIZE = 14
LEGEND_COLOUR = "#1c2430"
BACKGROUND_COLOUR = "#ffffff"
TEXT_COLOUR = "#8a93a0"
UNLABELLED = SymbolClass("unlabelled", "other", False, "#c9cdd3", "0")


@dataclass(frozen=True, eq=False)
class ClassLayer:
    """The strokes of one class, and its row in the legend."""

    entry: SymbolClass
    rows: Array
    line_width: float
    caption: str
    legend_y: int


@dataclass(frozen=True, eq=False)
class ImageLayout:
    """The content of an image in pixels, with y increasing downwards."""

    width: int
    height: int
    legend_x: int
    strokes: Strokes  # flattened
    texts: Texts
    layers: list[ClassLayer]  # in drawing order


def compute_layout(spotting: Spotting, tolerance: float) -> ImageLayout:
    """Fit the drawing to PLAN_SIZE pixels, and flatten its curves with an error of at most `tolerance` pixels."""
    drawing, counts = spotting.drawing, spotting.counts()
    x0, y0, x1, y1 = drawing.extent_mm
    scale_factor = PLAN_SIZE / max(x1 - x0, y1 - y0, 1)
    to_pixels = make_transform(
        MARGIN - x0 * scale_factor, MARGIN + y1 * scale_factor, scale_x=scale_factor, scale_y=-scale_factor
    )
    labels = np.unique(spotting.label).tolist()
    entries = {label: UNLABELLED if label == UNKNOWN else spotting.taxonomy.classes[label] for label in labels}
    layers = []
    for index, label in enumerate(sorted(labels, key=lambda label: -_get_z_order(entries[label]))):
        entry = entries[label]
        caption = entry.name.replace("_", " ") + (f"  {counts.get(entry.name, 0):,}" if entry.countable else "")
        rows = np.flatnonzero((spotting.label == label) & ~drawing.outlier_mask)
        line_width = (0.5, 1.0, 1.2)[_get_z_order(entry)]
        layers.append(ClassLayer(entry, rows, line_width, caption, MARGIN + index * LEGEND_ROW_HEIGHT))
    legend_x = round((x1 - x0) * scale_factor) + 2 * MARGIN
    height = max(round((y1 - y0) * scale_factor), len(layers) * LEGEND_ROW_HEIGHT) + 2 * MARGIN
    strokes = drawing.strokes.apply_transform(to_pixels).flattened(np.pi / 4, tolerance)
    texts = drawing.texts.apply_transform(to_pixels)
    return ImageLayout(legend_x + LEGEND_WIDTH, height, legend_x, strokes, texts, layers[::-1])


def _get_z_order(entry: SymbolClass) -> int:
    """Return 2 for symbols, 1 for other building elements and 0 for notation. Higher values are drawn on top."""
    return 2 if entry.countable else 0 if entry.group in ("notation", "other") else 1
