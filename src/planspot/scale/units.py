"""Parse and format units and scales."""

import re
from fractions import Fraction
from math import isclose

from planspot.core import PlanspotError

MM_PER_UNIT = {"millimetres": 1.0, "centimetres": 10.0, "metres": 1000.0, "inches": 25.4, "feet": 304.8}
MM_PER_POINT, MM_PER_PIXEL = 25.4 / 72, 25.4 / 96
UNIT_PATTERNS = {
    "millimetres": "mm|millimet(re|er)s?",
    "centimetres": "cm|centimet(re|er)s?",
    "metres": "m|met(re|er)s?",
    "inches": "in|inch(es)?",
    "feet": "ft|foot|feet",
}
_INCHES = r"(?:\d{1,3}[ -])?\d{1,3}/[1-9]\d{0,2}|\d{1,3}(?:\.\d+)?"
FEET_AND_INCHES = re.compile(rf"""(?:(\d{{1,4}})\s*')?[\s-]*(?:({_INCHES})\s*")?""")
RATIO = re.compile(r"(?<![\d.:/])1\s*[:：∶]\s*([1-9]\d{0,3})(?![\d:]|\.\d)")
IMPERIAL_RATIO = re.compile(rf"""(?<![\d./])((?:{_INCHES})\s*")\s*=\s*(\d{{1,3}}\s*'(?:[\s-]*0\s*")?)""")


def _normalise_quotes(text: str) -> str:
    return re.sub("''|[″“”]", '"', re.sub("[′‘’]", "'", text))


def parse_imperial_length(text: str) -> float | None:
    """Return the millimetres in a length such as `3'-6 1/2"`, or None for any other text."""
    match = FEET_AND_INCHES.fullmatch(_normalise_quotes(text).strip())
    if not match or not any(match.groups()):
        return None
    inches = sum(map(Fraction, re.split("[ -]", match[2] or "0")))
    return float(12 * int(match[1] or 0) + inches) * MM_PER_UNIT["inches"]


def find_ratio(text: str) -> float | None:
    """Return the ratio that `text` contains, or None: 100 for `1:100`, and 48 for `1/4" = 1'-0"`."""
    if match := IMPERIAL_RATIO.search(_normalise_quotes(text)):
        paper, real = parse_imperial_length(match[1]), parse_imperial_length(match[2])
        return round(real / paper, 9) if paper and real else None
    return float(match[1]) if (match := RATIO.search(text)) else None


def parse_units(units: str | float) -> float:
    """Return the millimetres per unit for a unit name or a number. Raises PlanspotError for anything else."""
    for name, pattern in UNIT_PATTERNS.items():
        if re.fullmatch(pattern, str(units).strip(), re.IGNORECASE):
            return MM_PER_UNIT[name]
    if value := _parse_positive_number(str(units)):
        return value
    raise PlanspotError(f"`units` {units} is not a unit; give mm, cm, m, in, ft or the millimetres in one unit")


def parse_scale(scale: str | float) -> float:
    """Return the ratio of building to drawing: 100 for `1:100`, `1/100` and `100`. Raises PlanspotError."""
    text = str(scale).strip()
    sides = [_parse_positive_number(side) for side in re.split("[:：/]", text)]
    if len(sides) == 1 and sides[0]:
        return sides[0]
    if len(sides) == 2 and sides[0] and sides[1]:
        return sides[1] / sides[0]
    if "=" in text and (ratio := find_ratio(text)):
        return ratio
    raise PlanspotError(f"""`scale` {scale} is not a scale; write it like 1:100 or 1/4"=1'-0\"""")


def format_scale(mm_per_unit: float, paper_mm_per_unit: float | None = None) -> str:
    """Format a scale: as `1:100` given `paper_mm_per_unit`, and otherwise as `inches` or `250 mm per unit`."""
    if paper_mm_per_unit:
        return f"1:{float(f'{mm_per_unit / paper_mm_per_unit:.3g}'):g}"
    names = (name for name, size in MM_PER_UNIT.items() if isclose(size, mm_per_unit, rel_tol=1e-6))
    return next(names, f"{mm_per_unit:.4g} mm per unit")


def _parse_positive_number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if 1e-9 < value < 1e9 else None
