"""The bases of a scale, and its description for users."""

from enum import StrEnum

from planspot.core import Scale
from planspot.scale.units import format_scale


class Source(StrEnum):
    """The possible bases of a scale, with the names that `Scale.decided_by` shows."""

    DEFAULT = "default"
    UNITS_OPTION = "--units"
    SCALE_OPTION = "--scale"
    MEASUREMENT = "measurement"
    HEADER = "header"
    PAGE_SIZE = "page size"
    VIEWPORT = "viewport"
    SCALE_NOTE = "scale note"
    DIMENSION_TEXTS = "dimension texts"
    SCALE_BAR = "scale bar"
    ROOM_SIZE_TEXTS = "room size texts"
    OTHER_PAGE = "another page"
    ROUND_LENGTHS = "round lengths"
    DOOR_SWINGS = "door swings"
    STAIR_TREADS = "stair treads"
    WALL_GAPS = "wall gaps"
    ROOM_SIZES = "room sizes"
    TEXT_HEIGHTS = "text heights"
    EXTENT = "extent"


# The sources that state a scale, as `describe_scale` words them. A scale from any other source is a guess.
STATED_SOURCES: dict[str, str] = {
    Source.UNITS_OPTION: "as given",
    Source.SCALE_OPTION: "as given",
    Source.MEASUREMENT: "as set in review",
    Source.HEADER: "from the file's header",
    Source.VIEWPORT: "from the scale stored in the PDF",
    Source.SCALE_NOTE: "from the scale note",
    Source.DIMENSION_TEXTS: "from the dimensions",
    Source.SCALE_BAR: "from the scale bar",
    Source.ROOM_SIZE_TEXTS: "from the sizes written in the rooms",
}


def describe_scale(scale: Scale) -> str:
    """Return a scale and its basis in words, as all outputs show it.

    Examples are "1:165, from the scale stored in the PDF" and "inches, guessed from door swings".
    """
    paper_unit = scale.hints.paper_mm_per_unit
    value = format_scale(scale.mm_per_unit, paper_unit)
    if scale.stretch != 1:
        value += f" horizontally and {format_scale(scale.mm_per_unit * scale.stretch, paper_unit)} vertically"
    basis = "by default" if scale.decided_by == Source.DEFAULT else f"from {scale.decided_by}"
    return f"{value}, {'guessed ' * scale.is_guessed}{STATED_SOURCES.get(scale.decided_by, basis)}"
