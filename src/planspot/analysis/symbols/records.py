"""`Symbol` records, and their table."""

from dataclasses import dataclass
from typing import Any, Literal

from planspot.core import Segment

Table = dict[str, list[Any]]  # column name to one JSON-serialisable value per row
SizeSource = Literal["person", "schedule", "tag", "block", "opening", "strokes"]


@dataclass(frozen=True, eq=False)
class Symbol(Segment):
    """A segment that is one symbol, with its type and measurements. Sizes are in whole millimetres."""

    id: int
    type: str  # the tag, or a mark such as "D1" that symbols of one kind and size, or of one shape, share
    x_mm: float  # centre of `bbox_mm`
    y_mm: float
    length_mm: int  # long side of the oriented bounding box
    depth_mm: int  # its short side
    angle_degrees: float  # direction of the long side, in [0, 180)
    width_mm: int | None  # nominal width of a door or window; None for other classes
    layer: str  # of the longest stroke
    entity: str  # id of the longest stroke
    tag: str | None = None  # the mark that the drawing prints beside a door or window
    height_mm: int | None = None  # None unless the drawing or a person states it
    width_source: SizeSource | None = None
    height_source: SizeSource | None = None


def build_symbol_table(symbols: list[Symbol]) -> Table:
    """Return a column per field of `symbols`, in the order of the CSV schedule."""

    def get_columns(*names: str) -> Table:
        return {name: [getattr(symbol, name) for symbol in symbols] for name in names}

    return {
        **get_columns("id"),
        "class": [symbol.name for symbol in symbols],
        **get_columns("kind", "type", "x_mm", "y_mm", "length_mm", "depth_mm", "angle_degrees", "width_mm"),
        "score": [round(symbol.score, 4) for symbol in symbols],
        "evidence": [symbol.evidence.name.lower() for symbol in symbols],
        **get_columns("view", "counted", "layer", "entity"),
        **get_columns("tag", "height_mm", "status", "width_source", "height_source"),
    }
