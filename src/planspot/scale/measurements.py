"""What dimensions, scale bars and room sizes share: lengths in texts, and the lines beside a text."""

import re
from dataclasses import dataclass

import numpy as np

from planspot.core import Array, Shape, Strokes, Texts
from planspot.scale.units import parse_imperial_length, parse_units

CHARACTER_WIDTH = 0.75  # In text heights.
MAX_SKEW = 0.02  # The sine of the angle up to which lines count as parallel.
LENGTH_PATTERN = re.compile(
    r"(\d{1,3}(?:[ ,]\d{3})+|\d{1,6}(?:[.,]\d{1,4})?|\.\d{1,4})\s*(mm|cm|m|ft)?\.?", re.IGNORECASE
)


@dataclass(frozen=True)
class Measurement:
    """The ratio of written value to drawn length on which several texts agree."""

    value_per_unit: float
    typical_value: float
    vote_margin: float  # Votes for this ratio, minus votes for the runner-up.
    is_in_mm: bool  # False for bare numbers, whose unit is unknown.


def parse_length(text: str) -> tuple[float, bool] | None:
    """Return the value of a text that is a length and whether it is in millimetres, or None."""
    if (millimetres := parse_imperial_length(text)) is not None:
        return millimetres, True
    if not (match := LENGTH_PATTERN.fullmatch(text.strip())):
        return None
    # "3,600" is 3600 mm or 3.6 m; parsing it as 3.6 is right in both cases, as the unit is inferred.
    digits = match[1].replace(" ", "").replace(",", "" if match[2] == "mm" or match[1].count(",") > 1 else ".")
    return float(digits) * (parse_units(match[2]) if match[2] else 1), bool(match[2])


def compute_text_widths(texts: Texts) -> Array:
    """Return the approximate width of each text."""
    return CHARACTER_WIDTH * texts.height * np.strings.str_len(texts.content)


def compute_text_centres(texts: Texts) -> Array:
    """Return the approximate centre of each text, as a complex number."""
    half_size = (compute_text_widths(texts) + 1j * texts.height) / 2
    return texts.position @ np.array([1, 1j]) + half_size * np.exp(1j * texts.angle)


def get_line_ends(strokes: Strokes) -> Array:
    """Return the ends of the straight strokes as complex numbers, shape (n, 2)."""
    return strokes.ends[strokes.shape == Shape.LINE] @ np.array([1, 1j])


def select_verticals(ends: Array) -> Array:
    """Return the rows of complex `ends`, shape (n, 2), that are vertical lines."""
    step = ends[:, 1] - ends[:, 0]
    return ends[abs(step.real) < MAX_SKEW * abs(step)]
