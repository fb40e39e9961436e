"""The units in which people read quantities. Records and the JSON result are always metric."""

from enum import StrEnum
from fractions import Fraction

from planspot.core.errors import PlanspotError

MM_PER_INCH = 25.4
METRES_PER_FOOT = 0.3048
INCH_DIVISIONS = 8  # Imperial sizes are rounded to 1/8".


class Measure(StrEnum):
    """What a number measures, which implies the unit that it is stored in."""

    ID = "id"  # an integer that identifies something
    COUNT = "count"
    SIZE = "size"  # millimetres, such as the width of a door
    LENGTH = "length"  # metres, such as a run of wall
    AREA = "area"  # square metres
    SCORE = "score"  # from 0 to 1


class DisplayUnits(StrEnum):
    """A system of units, with the conversion and formatting of stored values.

    >>> DisplayUnits.IMPERIAL.format_quantity(20, Measure.AREA)
    '215 SF'
    """

    METRIC = "metric"
    IMPERIAL = "imperial"

    @classmethod
    def parse_name(cls, name: str) -> "DisplayUnits | None":
        """Return the system called `name`, or None for "auto". Raises PlanspotError for any other name."""
        normalised = str(name).strip().lower()
        if normalised not in ("auto", *cls):
            raise PlanspotError(f'`display_units` must be "auto", "metric" or "imperial", got {name!r}')
        return None if normalised == "auto" else cls(normalised)

    def get_symbol(self, measure: Measure) -> str:
        """Return the unit's symbol. It is empty for pure numbers, and for imperial sizes, which include their own."""
        if self is DisplayUnits.METRIC:
            return {Measure.SIZE: "mm", Measure.LENGTH: "m", Measure.AREA: "m²"}.get(measure, "")
        return {Measure.LENGTH: "LF", Measure.AREA: "SF"}.get(measure, "")

    def get_pricing_unit(self, measure: Measure) -> str:
        """Return the unit that a rate refers to: `get_symbol`, or that of a count."""
        return self.get_symbol(measure) or ("EA" if self is DisplayUnits.IMPERIAL else "nr")

    def get_decimals(self, measure: Measure) -> int:
        """Return the number of decimal places to show."""
        area_decimals = 1 if self is DisplayUnits.METRIC else 0
        return {Measure.LENGTH: 1, Measure.AREA: area_decimals, Measure.SCORE: 2}.get(measure, 0)

    def convert_value(self, value: float, measure: Measure) -> float:
        """Convert a stored `value` to this system, unrounded. Imperial sizes are in inches."""
        divisors = {Measure.SIZE: MM_PER_INCH, Measure.LENGTH: METRES_PER_FOOT, Measure.AREA: METRES_PER_FOOT**2}
        return value / divisors[measure] if self is DisplayUnits.IMPERIAL and measure in divisors else value

    def format_number(self, value: float, measure: Measure) -> str:
        """Format a stored `value` without `get_symbol(measure)`, as for a table cell."""
        converted = self.convert_value(value, measure)
        if measure is Measure.SIZE and self is DisplayUnits.IMPERIAL:
            return _format_feet_and_inches(converted)
        separator = "" if measure in (Measure.ID, Measure.SIZE) else ","
        return f"{converted:z{separator}.{self.get_decimals(measure)}f}"

    def format_quantity(self, value: float, measure: Measure) -> str:
        """Format a stored `value` with its unit, such as "900 mm", "12.5 m²" or "41.0 LF"."""
        return f"{self.format_number(value, measure)} {self.get_symbol(measure)}".rstrip()

    def format_size(self, *sides_mm: float | None) -> str:
        """Format the sides that are not None, such as "900 × 2100 mm"; an empty string if there are none."""
        text = " × ".join(self.format_number(side, Measure.SIZE) for side in sides_mm if side is not None)
        return text and f"{text} {self.get_symbol(Measure.SIZE)}".rstrip()


def _format_feet_and_inches(inches: float) -> str:
    divisions = round(abs(inches) * INCH_DIVISIONS)
    feet, remainder = divmod(divisions, 12 * INCH_DIVISIONS)
    whole, numerator = divmod(remainder, INCH_DIVISIONS)
    parts = [str(whole)] if feet or whole or not numerator else []
    if numerator:
        parts.append(str(Fraction(numerator, INCH_DIVISIONS)))
    sign = "-" if inches < 0 and divisions else ""
    return sign + (f"{feet}'-" if feet else "") + " ".join(parts) + '"'
