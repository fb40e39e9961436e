"""The parser of the lengths that a user types."""

import re

from planspot.core import PlanspotError
from planspot.scale import parse_imperial_length, parse_units

LENGTH_PATTERN = re.compile(r"(\d[\d,]*\.?\d*|\.\d+)\s*([^\W\d]*)")
GROUPED_NUMBER_PATTERN = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def parse_length(text: str, default_unit: str | None = None) -> float:
    """Return the millimetres in a length such as `900`, `3,6 m`, `3,600 mm` or `3'-6 1/2"`.

    Args:
        text: The length.
        default_unit: The unit of a number without one. With None, a unit is required.

    Raises:
        PlanspotError: `text` is not a length.
    """
    if (length := parse_imperial_length(text)) is not None:
        return length
    match = LENGTH_PATTERN.fullmatch(text.strip())
    unit = match and (match[2] or default_unit)
    try:
        if match and unit:
            mm_per_unit = parse_units(unit)
            # No plan has a length of 1,000 m, so "3,600 m" has a decimal comma.
            is_grouped = GROUPED_NUMBER_PATTERN.fullmatch(match[1]) and mm_per_unit < 1000
            return float(match[1].replace(",", "" if is_grouped else ".")) * mm_per_unit
    except (PlanspotError, ValueError):
        pass
    raise PlanspotError(f"""{text!r} is not a length with a unit; write it like 3600 mm, 3.6 m or 11'-10\"""")
