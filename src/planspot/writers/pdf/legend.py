"""The legend of a sheet: its rows, its position and its appearance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from planspot.core import Array
from planspot.core.geometry.boxes import compute_box_sizes
from planspot.writers.image_layout import BACKGROUND_COLOUR, LEGEND_COLOUR
from planspot.writers.pdf.document import Document, format_colour, measure_text

LINE_HEIGHT = 1.45  # Like the other lengths here, a multiple of the font size.
PADDING = 0.8
NUMBER_WIDTH = 2.6
MAX_DESCRIPTION_LENGTH = 52  # in characters
SIZE_FACTORS = (1, 0.8, 0.65)  # tried in turn until the legend covers nothing
GRID_SIZE = 120


class LegendRow(NamedTuple):
    """A row. One without a colour is a heading or a note."""

    description: str
    quantity: str = ""
    number: str = ""
    colour: str | None = None


def place_legend(
    rows: Sequence[LegendRow], font_size: float, area: Array, occupied_boxes: Array
) -> tuple[Array, float]:
    """Return the box in `area` that covers least of `occupied_boxes`, top right first, and the font size."""
    widths = (measure_text(f"{_shorten_text(row.description)}  {row.quantity}") for row in rows)
    unit_size = np.array([NUMBER_WIDTH + max(widths), LINE_HEIGHT * len(rows)]) + 2 * PADDING
    cell_size = compute_box_sizes(area) / GRID_SIZE
    font_size = min(font_size, *(compute_box_sizes(area) / unit_size))
    sums = np.pad(_rasterise_boxes((occupied_boxes - np.tile(area[:2], 2)) / np.tile(cell_size, 2)), (1, 0))
    sums = sums.cumsum(0).cumsum(1)
    candidates = []
    for size in font_size * np.array(SIZE_FACTORS):
        width, height = np.ceil(size * unit_size / cell_size).astype(int).clip(1, GRID_SIZE)
        covered = sums[width:, height:] - sums[:-width, height:] - sums[width:, :-height] + sums[:-width, :-height]
        cell = np.unravel_index(covered.size - 1 - covered.ravel()[::-1].argmin(), covered.shape)
        corner = area[:2] + np.add(cell, (width, height)) * cell_size
        candidates.append((covered.min(), np.r_[corner - size * unit_size, corner], float(size)))
    return min(candidates, key=lambda candidate: candidate[0])[1:]


def format_legend(document: Document, rows: Sequence[LegendRow], box: Array, font_size: float) -> str:
    """Return the operators that draw the legend in `box`."""
    left, bottom, right, top = box
    frame = f"{left:.2f} {bottom:.2f} {right - left:.2f} {top - bottom:.2f} re"
    operators = [format_colour(BACKGROUND_COLOUR), f"{frame} f\n", format_colour(LEGEND_COLOUR), f"0.5 w {frame} S\n"]
    left, right = left + PADDING * font_size, right - PADDING * font_size
    for index, row in enumerate(rows):
        y = top - (PADDING + 1.05 + index * LINE_HEIGHT) * font_size
        if row.colour:
            operators.append(
                format_badge(document, row.number, left + font_size, y + 0.36 * font_size, font_size, row.colour)
            )
        operators += [
            format_colour(LEGEND_COLOUR),
            document.format_text(
                _shorten_text(row.description), left + bool(row.colour) * NUMBER_WIDTH * font_size, y, font_size
            ),
            document.format_text(row.quantity, right - measure_text(row.quantity) * font_size, y, font_size),
        ]
    return "".join(operators)


def format_badge(document: Document, text: str, x: float, y: float, font_size: float, colour: str) -> str:
    """Return the operators that draw `text` in white on a rounded bar of `colour`, centred on (x, y)."""
    half_width = measure_text(text) * font_size / 2
    half_length = max(half_width - 0.35 * font_size, 0.01)
    bar = f"1 J {1.25 * font_size:.2f} w {x - half_length:.2f} {y:.2f} m {x + half_length:.2f} {y:.2f} l S\n"
    label = document.format_text(text, x - half_width, y - 0.36 * font_size, font_size)
    return f"q {format_colour(colour)}{bar}{format_colour(BACKGROUND_COLOUR)}{label}Q\n"


def _shorten_text(text: str) -> str:
    return text if len(text) <= MAX_DESCRIPTION_LENGTH else text[: MAX_DESCRIPTION_LENGTH - 1] + "…"


def _rasterise_boxes(boxes: Array) -> Array:
    """Return which cells, indexed by x and y, are touched by `boxes`, which are in units of cells."""
    x0, y0, x1, y1 = (np.floor(boxes).astype(int) + np.array([0, 0, 1, 1])).clip(0, GRID_SIZE).T
    steps = np.zeros((GRID_SIZE + 1, GRID_SIZE + 1), int)
    for x, y, sign in ((x0, y0, 1), (x1, y0, -1), (x0, y1, -1), (x1, y1, 1)):
        np.add.at(steps, (x, y), sign)
    return steps.cumsum(0).cumsum(1)[:-1, :-1] > 0
