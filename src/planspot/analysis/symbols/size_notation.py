"""The parser of door and window sizes in tags, block names and table cells.

Most notations omit the unit, so each function returns every plausible reading, and the caller selects one.
"""

import re
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from planspot.rules import strip_name_affixes
from planspot.scale import MM_PER_UNIT, parse_imperial_length

INCH_MM, FOOT_MM = MM_PER_UNIT["inches"], MM_PER_UNIT["feet"]
METRIC_UNITS = {"mm": 1, "cm": 10, "m": 1000}
# A label may mix metres with another unit, as in "88,5/2,01". In "800x120", 120 is a wall thickness and not 120 cm.
COMPATIBLE_UNITS = {"mm": ("m",), "cm": ("m",), "m": ("mm", "cm")}
WIDTH_RANGE_MM = (200, 20_000)
HEIGHT_RANGE_MM = (250, 9000)
MAX_WALL_THICKNESS_MM = 400
MIN_DOOR_HEIGHT_MM = 1150  # of an access door
MAX_BLOCK_CODE_HEIGHT_MM = 5000  # A number in a block name that implies more is not a size code.
MAX_TEXT_LENGTH = 200

# Block names cannot contain quotes or slashes, so exporters replace both with underscores.
_LENGTH = r"""\d{1,5}(?:(?:[.,/ -]|['_](?: ?- ?| )?)\d{1,4}){0,3}"""
_UNIT = r"""(?:['"_]{1,2}| ?[cm]?m(?![a-wyz]))?"""
_SIZE = re.compile(rf"(?<!\d)({_LENGTH}{_UNIT}) ?[wb]? ?[x×х*] ?h?({_LENGTH}{_UNIT})", re.IGNORECASE)
_METRIC_LENGTH = r"[1-9]\d{1,3}(?:[.,]5)?|\d[.,]\d{1,3}"
_SLASHED_SIZE = re.compile(rf"(?<![\d/.,])({_METRIC_LENGTH}) ?/ ?({_METRIC_LENGTH})(?![\d\"])")
_WIDTH_AND_THICKNESS = re.compile(r"(?<![\d.,])([3-9]\d\d|[1-9]\d{3}) ?[xX×х] ?\d{2,3}(?![\d.,])")
_DIGIT_CODE = re.compile(r"(?<![\d.,])\d{4,6}(?![\d.,]?\d)")
_US_LENGTH = re.compile(r"([1-9]\d?)(\d)"), re.compile(r"([1-9]\d?)(1[01])")
_GOST_CODE = re.compile(r"[А-Я] ?(\d\d?)-(\d\d?(?:[.,]5)?)(?!\d)")


class SizeReading(NamedTuple):
    """One interpretation of a printed size."""

    width_mm: int
    height_mm: int | None
    unit: str  # of the width: a key of METRIC_UNITS, "dm", "in", "ft", or "stated" if the text gives it
    is_swapped: bool = False  # the height comes first, which is the rarer order


def normalise_quotes(text: str) -> str:
    """Replace typographic foot and inch marks with ASCII quotes."""
    return re.sub("''|′′|[″“”]", '"', text).translate(str.maketrans("′‘’", "'''"))


@lru_cache(1 << 12)
def parse_size(text: str) -> tuple[SizeReading, ...]:
    """Return the readings of a pair of lengths in `text`, such as `80x210`, `0,90/2,10` or `3'-0" x 6'-8"`."""
    text = re.sub(r"(?<![\w.,])(?=[.,]\d)", "0", text[:MAX_TEXT_LENGTH])
    readings = []
    for match in [*_SIZE.finditer(text)] or _SLASHED_SIZE.finditer(text):
        # The pattern may include a neighbouring number, as in "P1 80x210/110".
        starts = [number.start() for number in re.finditer(r"(?<![\d.,/'])\d", match[1])]
        is_exact = "'" in match[1] or '"' in match[1]
        ends = [len(match[2]), *(number.end() for number in reversed([*re.finditer(r"\d(?=[/ _-])", match[2])]))]
        for start, end in product(starts, ends):
            if pairs := combine_lengths(match[1][start:], match[2][:end]):
                readings += pairs
                if is_exact:
                    break
    # Of the readings with one width, the first has the longest height.
    return tuple({reading._replace(height_mm=None): reading for reading in reversed(readings)}.values())[::-1]


def combine_lengths(width_text: str, height_text: str) -> list[SizeReading]:
    """Return the plausible readings of a width and a height, in either order."""
    widths, heights = _parse_length(width_text), _parse_length(height_text)
    readings = []
    for firsts, seconds, is_swapped in ((widths, heights, False), (heights, widths, True)):
        for unit, width in firsts:
            units = (unit, "stated", *COMPATIBLE_UNITS.get(unit, ()))
            values = [value for other in units for second_unit, value in seconds if second_unit == other]
            values += [value for _, value in seconds if unit == "stated"]
            if height := next((value for value in values if _is_in_range(value, HEIGHT_RANGE_MM)), None):
                readings.append(SizeReading(round(width), round(height), unit, is_swapped))
    return [reading for reading in readings if _is_in_range(reading.width_mm, WIDTH_RANGE_MM)]


def parse_width(text: str) -> list[SizeReading]:
    """Return the plausible readings of `text` as a width alone."""
    lengths = _parse_length(text)
    return [SizeReading(round(value), None, unit) for unit, value in lengths if _is_in_range(value, WIDTH_RANGE_MM)]


@lru_cache(1 << 12)
def parse_size_code(text: str) -> tuple[SizeReading, ...]:
    """Return the readings of a size code in `text`.

    The codes are decimetres (`M0921`; height first in Australia and in `ДГ 21-9`), feet and inches (`2668`, `21080`),
    and inches (`2436`).
    """
    sizes: list[tuple[float, float, str, bool]] = []
    for digits in _DIGIT_CODE.findall(text):
        if len(digits) == 4:
            first, second = int(digits[:2]), int(digits[2:])
            sizes += [(100 * first, 100 * second, "dm", False), (100 * second, 100 * first, "dm", True)]
            sizes.append((INCH_MM * first, INCH_MM * second, "in", False))
        elif len(digits) == 5:
            sizes.append((100 * int(digits[:3]), 100 * int(digits[3:]), "dm", False))
        for split in (2, 3):
            widths, heights = _parse_us_digits(digits[:split]), _parse_us_digits(digits[split:])
            sizes += [(width, height, "ft", False) for width, height in product(widths, heights)]
    for height, width in _GOST_CODE.findall(text):
        sizes.append((100 * float(width.replace(",", ".")), 100 * int(height), "dm", False))
    return tuple(
        SizeReading(round(width), round(height), unit, is_swapped)
        for width, height, unit, is_swapped in sizes
        if _is_in_range(width, WIDTH_RANGE_MM) and _is_in_range(height, HEIGHT_RANGE_MM)
    )


@lru_cache(1 << 12)
def parse_block_name(name: str) -> tuple[SizeReading, ...]:
    """Return the readings of a block name: a pair of lengths, or else size codes and single widths."""
    name = normalise_quotes(strip_name_affixes(name))[:MAX_TEXT_LENGTH]
    if re.search(r"^\*|[$#@]", name):  # Generated names have arbitrary digits.
        return ()
    if readings := parse_size(name):
        # In "WINDOW-1200X300", 300 may be the wall's thickness.
        readings = tuple(entry for entry in readings if not entry.height_mm or entry.height_mm > MAX_WALL_THICKNESS_MM)
        return (*readings, *(SizeReading(int(width), None, "mm") for width in _WIDTH_AND_THICKNESS.findall(name)))
    numbers = re.findall(r"(?<![\d.,])(?:\d[.,]\d\d?|\d{2,4})(?![\d.,])", name)
    codes = (reading for reading in parse_size_code(name) if (reading.height_mm or 0) <= MAX_BLOCK_CODE_HEIGHT_MM)
    return (*(reading for number in numbers for reading in parse_width(number)), *codes)


def _parse_length(text: str) -> list[tuple[str, float]]:
    """Return the unit and the value in millimetres of each reading of one length."""
    text = text.strip().lower()
    if "'" in text or '"' in text:
        # The inch mark is often omitted, as in 2'-6.
        value = parse_imperial_length(text) or parse_imperial_length(text + '"')
        return [("stated", value)] if value else []
    lengths: list[tuple[str, float]] = []
    if match := re.fullmatch(r"(\d{0,5}[.,]?\d{1,5})(_*| ?[cm]?m)", text):
        number, unit = float(match[1].replace(",", ".")), match[2].strip()
        if unit in METRIC_UNITS:
            return [(unit, number * METRIC_UNITS[unit])]
        lengths += [(name, number * factor) for name, factor in METRIC_UNITS.items() if not unit]
        is_metric = re.search(r"[.,]\d\d$", text) and not text.endswith(("25", "75"))
        return lengths if is_metric else [*lengths, ("in", number * INCH_MM), ("ft", number * FOOT_MM)]
    if not re.fullmatch(r"\d[\d_/ -]*", text):
        return []
    numbers = [int(digits) for digits in re.findall(r"\d{1,5}", text)]
    if re.fullmatch(r"\d_\d\d", text):
        lengths.append(("m", 1000 * numbers[0] + 10 * numbers[1]))
    fraction = 0.0
    if len(numbers) > 2 and numbers[-1] in (2, 4, 8, 16, 32) and numbers[-2] < numbers[-1]:
        *numbers, numerator, denominator = numbers
        fraction = numerator / denominator
    if len(numbers) == 1:
        lengths.append(("in", (numbers[0] + fraction) * INCH_MM))
    elif len(numbers) == 2 and numbers[1] < 12:
        lengths.append(("ft", numbers[0] * FOOT_MM + (numbers[1] + fraction) * INCH_MM))
    return lengths


def _parse_us_digits(digits: str) -> list[float]:
    matches = (pattern.fullmatch(digits) for pattern in _US_LENGTH)
    return [int(match[1]) * FOOT_MM + int(match[2]) * INCH_MM for match in matches if match]


def _is_in_range(value: float, limits: tuple[int, int]) -> bool:
    return limits[0] <= value <= limits[1]
