"""Detection of the system of units that a drawing is drafted in."""

import re
from math import isclose

from planspot.core import DisplayUnits, Drawing
from planspot.scale.units import MM_PER_UNIT

# From 1" = 1'-0" to 1/32" = 1'-0", and the engineering scales that no metric series has.
IMPERIAL_RATIOS = (12, 16, 24, 32, 48, 64, 96, 128, 192, 384, 120, 240, 360, 480)
# Feet and inches, other than the minutes and seconds of a bearing, or an area in square feet.
IMPERIAL_TEXT = re.compile(
    r"""(?<![°º\d])(?<![°º] )\d+\s*['′’]\s*-?\s*\d[\d ./]*["″”']|\d\s*(?:SF|sq\.? ?ft)\b""", re.IGNORECASE
)
MIN_IMPERIAL_TEXTS = 3


def detect_display_units(drawing: Drawing) -> DisplayUnits:
    """Return `drawing.display_units` if set. Otherwise infer the system from the unit, plot scale and texts."""
    if drawing.display_units:
        return drawing.display_units
    scale = drawing.scale
    if paper_unit := scale.hints.paper_mm_per_unit:
        ratio = scale.mm_per_unit / paper_unit
        is_imperial = not scale.is_guessed and any(isclose(ratio, other, rel_tol=1e-3) for other in IMPERIAL_RATIOS)
    else:
        is_imperial = any(isclose(scale.mm_per_unit, MM_PER_UNIT[name], rel_tol=1e-3) for name in ("inches", "feet"))
    text_count = sum(bool(IMPERIAL_TEXT.search(content[:200])) for content in drawing.texts.content.tolist())
    return DisplayUnits.IMPERIAL if is_imperial or text_count >= MIN_IMPERIAL_TEXTS else DisplayUnits.METRIC
