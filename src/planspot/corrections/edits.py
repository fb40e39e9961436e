"""`Edit` and its rules. The field names of these records are the keys that the journal stores."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal, Self

import numpy as np

from planspot.core import Array, Box, Drawing, RoomAction, SymbolOverride, transform_points
from planspot.core.pages import get_placements, map_from_file, map_to_page

# Format 1 has these keys. Its readers ignore or reject any other, so an edit that has one is stored as format 2.
FORMAT_1_KEYS = {"summary", "parts", "marks", "layer", "view", "accepted", "finishes"}
FORMAT_1_VIEW_KEYS = {"box", "counted"}


@dataclass(frozen=True)
class Anchor:
    """Points in page coordinates, which depend neither on the scale nor on the pages that are read."""

    page: int
    points: list[list[float]]

    @classmethod
    def from_points(cls, drawing: Drawing, points: Array) -> Self:
        """Return the anchor of `points` in drawing coordinates, shape (n, 2), which lie in one view."""
        pages, mapped = map_to_page(drawing, points[None])
        return cls(int(pages[0]), mapped[0].tolist())

    def locate_points(self, drawing: Drawing) -> Array | None:
        """Return the points in drawing coordinates, shape (n, 2), or None if the page was not read."""
        page = next((page for page in get_placements(drawing) if page.number == self.page), None)
        if page is None:
            return None
        in_file = transform_points(np.array(self.points, np.float64), page.file_matrix) * drawing.scale.mm_per_unit
        return map_from_file(drawing, in_file[None])[0]

    def locate_box(self, drawing: Drawing) -> Box | None:
        """Return the bounding box of `locate_points`."""
        points = self.locate_points(drawing)
        return None if points is None else (*points.min(0).tolist(), *points.max(0).tolist())


@dataclass(frozen=True)
class Part:
    """A set of strokes and the class or kind `name` that is assigned to them."""

    name: str
    whole: bool  # True if the strokes are exactly one instance; otherwise they are grouped by contact.
    ids: list[str]


@dataclass(frozen=True)
class LayerRule:
    """An assignment of the class or kind `name` to a layer."""

    layer: str
    name: str
    batch: str = ""  # Identifies the copies of a rule that was propagated to all drawings.


@dataclass(frozen=True)
class ViewRule:
    """The properties of the view at `box`, in file units. A value of None is left as it is."""

    box: Box
    counted: bool
    page: int = 0  # of a PDF, from 1; 0 matches any page
    kind: str | None = None
    level: str | None = None
    multiplier: int | None = None


@dataclass(frozen=True)
class ScaleRule:
    """The scale of the whole drawing, or of the page or the view box that `anchor` gives."""

    mm_per_unit: float
    decided_by: str
    scope: Literal["drawing", "page", "view"] = "drawing"
    anchor: Anchor | None = None


@dataclass(frozen=True)
class PlacedSymbol:
    """A symbol that has no strokes in the file. It replaces any with the same `id`; an empty `name` removes that."""

    id: str
    name: str
    anchor: Anchor  # two opposite corners
    values: SymbolOverride | None = None


@dataclass(frozen=True)
class RoomRule:
    """The stored form of a `RoomOverride`."""

    action: RoomAction
    anchor: Anchor
    name: str = ""
    number: str = ""


@dataclass(frozen=True)
class WallRule:
    """The stored form of a `WallOverride`."""

    anchor: Anchor
    thickness_mm: int


@dataclass(frozen=True)
class Edit:
    """One correction. It stores only the new values, so it is independent of the model's prediction."""

    summary: str
    parts: tuple[Part, ...] = ()
    marks: str = ""  # Geometry of the strokes of all parts, from `StrokeIndex.encode_signatures`.
    layer: LayerRule | None = None
    view: ViewRule | None = None
    accepted: tuple[str, ...] = ()  # Keys of the flags that the user dismissed.
    finishes: bool = False  # True if `parts` is a snapshot of all labels, taken by the Finish command.
    new_class: str = ""  # A countable class that is added to the taxonomy, for a named count.
    values: dict[str, Any] | None = None  # Fields of `SymbolOverride` to set on each of `parts`.
    placed: PlacedSymbol | None = None
    room: RoomRule | None = None
    walls: tuple[WallRule, ...] = ()
    scale: ScaleRule | None = None
    given_scale: ScaleRule | None = None  # The value of `units` or `scale` that the drawing was reviewed with.
    revokes: str = ""  # The batch of an earlier layer rule, which no longer applies.

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that differ from their defaults, as JSON values."""
        return _encode_value(self)

    @property
    def format_version(self) -> int:
        """The earliest journal format whose readers apply this edit in full."""
        view_keys = _get_set_fields(self.view).keys() if self.view else set()
        return 1 if _get_set_fields(self).keys() <= FORMAT_1_KEYS and view_keys <= FORMAT_1_VIEW_KEYS else 2

    @classmethod
    def from_dict(cls, entry: dict[str, Any]) -> Self:
        """Parse the output of `to_dict`, ignoring other keys."""
        values = {field.name: entry[field.name] for field in fields(cls) if field.name in entry}
        for name, record_type in _RECORD_TYPES.items():
            if isinstance(values.get(name), list):
                values[name] = tuple(_decode_record(record_type, item) for item in values[name])
            elif name in values:
                values[name] = _decode_record(record_type, values[name])
        SymbolOverride(**values.get("values", {}))  # Raises TypeError for an unknown key.
        values.setdefault("summary", "")
        values["accepted"] = tuple(values.get("accepted", ()))
        return cls(**values)


_RECORD_TYPES = {
    "parts": Part,
    "layer": LayerRule,
    "view": ViewRule,
    "placed": PlacedSymbol,
    "room": RoomRule,
    "walls": WallRule,
    "scale": ScaleRule,
    "given_scale": ScaleRule,
}


def select_active_edits(edits: Sequence[Edit]) -> list[Edit]:
    """Return `edits` without the layer rules that a later edit revokes."""
    revoked = set()
    active = []
    for edit in reversed(edits):
        if edit.revokes:
            revoked.add(edit.revokes)
        if not (edit.layer and edit.layer.batch in revoked):
            active.append(edit)
    return active[::-1]


def _get_set_fields(record: Any) -> dict[str, Any]:
    return {f.name: getattr(record, f.name) for f in fields(record) if getattr(record, f.name) != f.default}


def _encode_value(value: Any) -> Any:
    if is_dataclass(value):
        return {name: _encode_value(child) for name, child in _get_set_fields(value).items()}
    return [_encode_value(item) for item in value] if isinstance(value, tuple) else value


def _decode_record(record_type: type, entry: dict[str, Any]) -> Any:
    nested_types = {"anchor": Anchor, "values": SymbolOverride}
    return record_type(**{**entry, **{key: nested_types[key](**entry[key]) for key in nested_types if key in entry}})
