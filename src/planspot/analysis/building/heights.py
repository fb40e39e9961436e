"""The vertical dimensions that a plan does not show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

from planspot.core import PlanspotError
from planspot.scale import parse_imperial_length

MM_PER_UNIT = {"": 1, "mm": 1, "cm": 10, "m": 1000, "in": 25.4, "ft": 304.8}
MIN_HEIGHT_MM, MAX_HEIGHT_MM = 20, 50_000


@dataclass(frozen=True)
class Heights:
    """Default heights in millimetres, used wherever the drawing states none."""

    storey: float = 3000  # floor to floor
    slab: float = 200
    door: float = 2100
    window: float = 1200
    sill: float = 900

    @property
    def wall(self) -> float:
        return self.storey - self.slab

    @classmethod
    def parse_values(cls, values: Mapping[str, float | str] | str | None) -> Self:
        """Return the defaults overridden by `values`, such as `{"storey": 3200}` or "storey=3.2m,door=7ft".

        Raises:
            PlanspotError: A name, number or unit is invalid, or the slab is as thick as the storey.
        """
        if isinstance(values, str):
            values = dict(part.partition("=")[::2] for part in re.split(r"[,;](?=\s*[a-zA-Z])", values))
        names = [field.name for field in fields(cls)]
        parsed = {}
        for key, value in (values or {}).items():
            name = key.strip().lower()
            if name not in names:
                raise PlanspotError(f"`heights` has the unknown name {key!r}; the names are {', '.join(names)}")
            match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*", str(value).lower())
            height = parse_imperial_length(str(value))
            if match and match[2] in MM_PER_UNIT:
                height = float(match[1]) * MM_PER_UNIT[match[2]]
            if height is None:
                raise PlanspotError(f"`heights`: {name} is {value!r}; expected a length such as 3200, 3.2m or 10.5ft")
            parsed[name] = height
            if not MIN_HEIGHT_MM <= height <= MAX_HEIGHT_MM and (name, height) != ("sill", 0):
                expected = f"{MIN_HEIGHT_MM} to {MAX_HEIGHT_MM:,} mm"
                raise PlanspotError(f"`heights`: {name} is {height:g} mm; expected {expected}, or a unit as in 3.2m")
        heights = cls(**parsed)
        if heights.wall <= 0:
            raise PlanspotError(
                f"`heights`: slab ({heights.slab:g} mm) must be less than storey ({heights.storey:g} mm)"
            )
        return heights
