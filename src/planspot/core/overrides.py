"""`Overrides`: the measurements that a person has set, which take precedence over those of the take-off."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from planspot.core.arrays import Array
from planspot.core.drawing import TEXT, Drawing
from planspot.core.geometry.strokes import Strokes

MARKER_LAYER = "planspot-placed"
MARKER_PREFIX = "placed/"
MARKER_STROKE_COUNT = 4

RoomAction = Literal["name", "split", "join", "remove"]


@dataclass(frozen=True)
class SymbolOverride:
    """The values that a person has set for one symbol. None keeps the measured value, and `tag=""` removes the tag."""

    tag: str | None = None
    width_mm: int | None = None
    height_mm: int | None = None


@dataclass(frozen=True)
class RoomOverride:
    """An operation on rooms. `points` has one point in each room; for "split", after the ends of the dividing line."""

    action: RoomAction
    points: list[list[float]]  # in drawing coordinates
    name: str = ""
    number: str = ""


@dataclass(frozen=True)
class WallOverride:
    """The thickness of the wall whose centreline passes through both `points`."""

    points: list[list[float]]  # in drawing coordinates
    thickness_mm: int


@dataclass(frozen=True)
class Overrides:
    """The overrides of one drawing. Those of rooms and walls apply in order."""

    symbols: Mapping[int, SymbolOverride] = field(default_factory=dict)  # by symbol id
    rooms: tuple[RoomOverride, ...] = ()
    walls: tuple[WallOverride, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the non-empty fields as JSON values."""
        return {name: value for name, value in asdict(self).items() if value}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Parse the output of `to_dict`."""
        return cls(
            {int(symbol_id): SymbolOverride(**entry) for symbol_id, entry in fields.get("symbols", {}).items()},
            tuple(RoomOverride(**entry) for entry in fields.get("rooms", ())),
            tuple(WallOverride(**entry) for entry in fields.get("walls", ())),
        )


def add_markers(drawing: Drawing, names: Sequence[str], boxes: Array) -> Drawing:
    """Append a rectangle on MARKER_LAYER for each symbol that a person placed where the file has no strokes.

    Args:
        drawing: The drawing.
        names: A unique name per rectangle. Its strokes get the ids "placed/NAME:0" to "placed/NAME:3".
        boxes: The rectangles in drawing coordinates, shape (len(names), 4).
    """
    if not names:
        return drawing
    corners = boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, MARKER_STROKE_COUNT, 2)
    layers = tuple(dict.fromkeys([*drawing.layers, MARKER_LAYER]))
    ids = [f"{MARKER_PREFIX}{name}:{side}" for name in names for side in range(MARKER_STROKE_COUNT)]
    markers = Drawing.of(
        Strokes.lines(corners.reshape(-1, 2), np.roll(corners, -1, 1).reshape(-1, 2)),
        ids=np.array(ids, TEXT),
        layer=np.full(len(ids), layers.index(MARKER_LAYER), np.int32),
    )
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(drawing, name), getattr(markers, name)]) for name in Drawing.COLUMNS
    }
    return replace(drawing, strokes=Strokes.concatenate([drawing.strokes, markers.strokes]), layers=layers, **columns)


def get_marker_name(stroke_id: str) -> str | None:
    """Return the name that `add_markers` was given for the stroke `stroke_id`, or None for a stroke of the file."""
    return stroke_id.removeprefix(MARKER_PREFIX).partition(":")[0] if stroke_id.startswith(MARKER_PREFIX) else None
