"""The editor's requests, and their translation into the edits that the journal stores. Points are in millimetres."""

import uuid
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, StringConstraints

from planspot import scale
from planspot.core import Array, DisplayUnits, Drawing, Evidence, PlanspotError, Spotting, SymbolOverride, View
from planspot.core.geometry.boxes import compute_box_sizes, pad_boxes
from planspot.core.pages import get_placements, get_scales, locate_shapes, map_to_file
from planspot.corrections import (
    Anchor,
    Corrector,
    Edit,
    LayerRule,
    PlacedSymbol,
    RoomRule,
    ScaleRule,
    ViewRule,
    WallRule,
    find_view,
)
from planspot.review.lengths import parse_length

MAX_SIZE_MM = 100_000
MAX_MULTIPLIER = 500
SCALED_EXTENT_MM = (200, 5_000_000)  # Beyond this range a scale is a typing error, and labelling could exhaust memory.
VIEW_MARGIN_MM = 1

Point = tuple[FiniteFloat, FiniteFloat]
Line = tuple[Point, Point]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=120, pattern=r"^[^\p{Cc}]*$")]


class Request(BaseModel):
    """A request that is rejected unless `version` equals the session's version."""

    version: str


class SearchRequest(Request):
    rows: list[int]


class HistoryRequest(Request):
    action: Literal["undo", "redo"]


class EditRequest(Request):
    """A request for a new edit, which also accepts the flags with the keys `accepted`."""

    summary: str = ""
    accepted: list[str] = []

    def make_edit(self, corrector: Corrector[Spotting]) -> Edit:
        """Return the edit, without `summary` and `accepted`. Raises PlanspotError for an invalid value."""
        raise NotImplementedError


class FinishRequest(EditRequest):
    action: Literal["finish"]
    summary: str = "Finish the drawing"

    def make_edit(self, corrector: Corrector[Spotting]) -> Edit:
        # A snapshot of all labels prevents a later model from changing the approved counts.
        segments = corrector.build_spotting()[: len(corrector.base)].segments
        # A stored symbol is counted, so a candidate that was not accepted is stored as background.
        background = corrector.taxonomy.names[corrector.taxonomy.background]
        parts = [
            (background, False, segment.rows)
            if segment.id is not None and segment.evidence == Evidence.CANDIDATE
            else (segment.kind or segment.name, segment.id is not None, segment.rows)
            for segment in segments
        ]
        return replace(corrector.make_stroke_edit("", parts), finishes=True)


class PartRequest(BaseModel):
    name: Text
    whole: bool
    rows: list[int]


class ValuesRequest(BaseModel):
    """The values to set on symbols. An omitted one is unchanged, and an empty size restores the measured one."""

    tag: Text | None = None
    width: Text | None = None
    height: Text | None = None

    def parse_values(self, drawing: Drawing) -> dict[str, Any]:
        """Return the fields of `SymbolOverride` that are set."""
        sizes = {"width_mm": self.width, "height_mm": self.height}
        values = {name: parse_size(text, drawing) if text else None for name, text in sizes.items() if text is not None}
        return values if self.tag is None else values | {"tag": self.tag}


class StrokesRequest(EditRequest):
    action: Literal["strokes", "accept"]
    parts: list[PartRequest] = []
    values: ValuesRequest | None = None

    def make_edit(self, corrector: Corrector[Spotting]) -> Edit:
        for part in self.parts:
            corrector.taxonomy.resolve(part.name)
        parts = [(part.name, part.whole, validate_rows(part.rows, corrector)) for part in self.parts]
        values = self.values.parse_values(corrector.base.drawing) if self.values else None
        return replace(corrector.make_stroke_edit("", parts), values=values)


class CountRequest(EditRequest):
    """Make each of `copies` a symbol of the class `name`, which is created if it does not exist."""

    action: Literal["count"]
    name: Text
    copies: list[list[int]] = Field(min_length=1)

    def make_edit(self, corrector: Corrector[Spotting]) -> Edit:
        taxonomy = corrector.taxonomy
        name = taxonomy.resolve_count_name(self.name)
        parts = [(name, True, validate_rows(rows, corrector)) for rows in self.copies]
        is_built_in = name in corrector.base.taxonomy.names + taxonomy.kinds
        return replace(corrector.make_stroke_edit("", parts), new_class="" if is_built_in else name)


class LayerRequest(EditRequest):
    action: Literal["layer"]
    layer: str
    name: str
    propagate: bool = False

    def make_edit(self, corrector: Corrector[Spotting]) -> Edit:
        is_named_count = corrector.taxonomy.index(self.name) >= len(corrector.base.taxonomy)
        rule = LayerRule(self.layer, self.name, uuid.uuid4().hex if self.propagate else "")
        return Edit("", layer=rule, new_class=self.name if is_named_count else "")


class ViewRequest(EditRequest):
    """Set the properties of the view with the index `view`. An omitted one is unchanged."""

    action: Literal["view"]
    view: int
    counted: bool | None = None
    kind: Annotated[str, StringConstraints(pattern=r"^[a-z_]{1,40}$")] | None = None
    level: Text | None = None
    multiplier: int | None = Field(None, ge=1, le=MAX_MULTIPLIER)

    def make_edit(self, corrector: Corrector[Spotting]) -> Edit:
        view, drawing = _get_view(corrector, self.view), corrector.base.drawing
        other_levels = {other.level.casefold() for other in corrector.views if other is not view and other.level}
        if self.level and self.level.casefold() in other_levels:
            raise PlanspotError(f"another view has the level {self.level!r}; each counted view needs its own")
        x0, y0, x1, y1 = (map_to_file(drawing, np.array([view.bbox_mm]))[0] / drawing.scale.mm_per_unit).tolist()
        counted = bool(view.counted) if self.counted is None else self.counted
        page = corrector.get_view_page(self.view)
        return Edit("", view=ViewRule((x0, y0, x1, y1), counted, page, self.kind, self.level or None, self.multiplier))


class ScaleRequest(EditRequest):
    """Set the scale around `line` from its true length, or from a ratio or unit. `value` holds either."""

    action: Literal["scale"]
    scope: Literal["drawing", "page", "view"]
    method: Literal["length", "ratio"]
    value: Text
    line: Line
    view: int | None = None  # By default, the view around `line`.

    def make_edit(self, corrector: Corrector[Spotting]) -> Edit:
        drawing, points = corrector.base.drawing, np.array(self.line)
        current = get_scales(drawing, points[None])[0].mm_per_unit
        mm_per_unit = self._parse_value(drawing, current)
        box, anchor = np.array(drawing.extent_mm), None
        if self.scope == "view":
            index = find_view(corrector.views, (*self.line[0], *self.line[1])) if self.view is None else self.view
            box = pad_boxes(np.array(_get_view(corrector, index).bbox_mm), VIEW_MARGIN_MM)
            anchor = Anchor.from_points(drawing, box.reshape(2, 2))
        elif self.scope == "page":
            box = np.array(get_placements(drawing)[locate_shapes(drawing, points[None])[0]].bbox_mm)
            anchor = Anchor.from_points(drawing, points)
        extent = compute_box_sizes(box).max() * mm_per_unit / current
        if not SCALED_EXTENT_MM[0] <= extent <= SCALED_EXTENT_MM[1]:
            raise PlanspotError(f"with {self.value} the {self.scope} would be {extent / 1000:,.2f} m across")
        return Edit("", scale=ScaleRule(mm_per_unit, str(scale.Source.MEASUREMENT), self.scope, anchor))

    def _parse_value(self, drawing: Drawing, current_mm_per_unit: float) -> float:
        if self.method == "length":
            measured = float(np.hypot(*np.subtract(*self.line)))
            if not measured:
                raise PlanspotError("the measured line has no length")
            return current_mm_per_unit * parse_length(self.value) / measured
        hints = drawing.scale.hints
        try:
            if self.value.isalpha() and not drawing.pages:
                return scale.parse_units(self.value)
            default_unit = scale.MM_PER_PIXEL if hints.on_paper else 1.0
            return (hints.header_mm_per_unit or default_unit) * scale.parse_scale(self.value)
        except PlanspotError:
            units = "" if drawing.pages else ", or a unit such as mm, m or in"
            raise PlanspotError(f"""{self.value!r} is not a scale; give 1:100 or 1/4"=1'-0"{units}""") from None


class PlaceRequest(EditRequest):
    """Place a new symbol between `corners`, or else modify the placed symbol `id`. An empty `name` removes it."""

    action: Literal["place"]
    name: Text
    corners: Line | None = None
    id: str = ""
    values: ValuesRequest = ValuesRequest()

    def make_edit(self, corrector: Corrector[Spotting]) -> Edit:
        drawing, taxonomy = corrector.base.drawing, corrector.taxonomy
        if self.name and not taxonomy.countable[taxonomy.index(self.name)]:
            raise PlanspotError(f"{self.name} is not a counted class")
        if self.corners:
            if not 1 <= np.ptp(self.corners, axis=0).min() <= np.ptp(self.corners, axis=0).max() <= MAX_SIZE_MM:
                raise PlanspotError(f"the sides of a symbol must be from 1 to {MAX_SIZE_MM:,} mm")
            symbol = PlacedSymbol(uuid.uuid4().hex[:12], "", Anchor.from_points(drawing, np.array(self.corners)))
        elif matches := [entry.stored for entry in corrector.state.placed if entry.stored.id == self.id]:
            symbol = matches[0]
        else:
            raise PlanspotError(f"no placed symbol has the id {self.id!r}")
        values = replace(symbol.values or SymbolOverride(), **self.values.parse_values(drawing))
        return Edit("", placed=replace(symbol, name=self.name, values=None if values == SymbolOverride() else values))


class RoomRequest(EditRequest):
    """See `RoomOverride`."""

    action: Literal["room"]
    operation: Literal["name", "split", "join", "remove"]
    points: list[Point] = Field(min_length=1)
    name: Text = ""
    number: Text = ""

    def make_edit(self, corrector: Corrector[Spotting]) -> Edit:
        if self.operation == "split" and len(self.points) != 3:
            raise PlanspotError(f"a split needs the 2 ends of a line and 1 point in the room, got {len(self.points)}")
        drawing, points = corrector.base.drawing, np.array(self.points)
        if np.ptp(locate_shapes(drawing, points)):
            raise PlanspotError("the rooms must be on one page, and at one scale")
        return Edit("", room=RoomRule(self.operation, Anchor.from_points(drawing, points), self.name, self.number))


class WallsRequest(EditRequest):
    """Set the thickness of the walls whose centrelines pass through the points of `lines`."""

    action: Literal["walls"]
    lines: list[Line] = Field(min_length=1)
    thickness: Text

    def make_edit(self, corrector: Corrector[Spotting]) -> Edit:
        drawing = corrector.base.drawing
        thickness = parse_size(self.thickness, drawing)
        rules = (WallRule(Anchor.from_points(drawing, np.array(line)), thickness) for line in self.lines)
        return Edit("", walls=tuple(rules))


AnyRequest = Annotated[
    HistoryRequest
    | FinishRequest
    | StrokesRequest
    | CountRequest
    | LayerRequest
    | ViewRequest
    | ScaleRequest
    | PlaceRequest
    | RoomRequest
    | WallsRequest,
    Field(discriminator="action"),
]


def validate_rows(rows: list[int], corrector: Corrector[Spotting]) -> Array:
    """Return `rows` sorted and deduplicated. Raises PlanspotError if it is empty or out of range."""
    if not rows or min(rows) < 0 or max(rows) >= len(corrector.base):
        raise PlanspotError(f"expected at least one stroke index, all from 0 to {len(corrector.base) - 1}")
    return np.unique(rows)


def parse_size(text: str, drawing: Drawing) -> int:
    """Return a size in whole millimetres. A number without a unit is in inches if `drawing` is imperial."""
    is_imperial = scale.detect_display_units(drawing) is DisplayUnits.IMPERIAL
    size = parse_length(text, "in" if is_imperial else "mm")
    if not 5 <= size <= MAX_SIZE_MM:
        raise PlanspotError(f"a size must be from 5 to {MAX_SIZE_MM:,} mm, got {size:,g} mm")
    return round(size)


def _get_view(corrector: Corrector[Spotting], index: int) -> View:
    if not 0 <= index < len(corrector.views):
        raise PlanspotError(f"view index {index} is out of range for {len(corrector.views)} views")
    return corrector.views[index]
