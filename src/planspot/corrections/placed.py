"""The symbols that a person placed where the file has no strokes for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from planspot.core import UNKNOWN, Box, Evidence, Spotting, View
from planspot.core.geometry.boxes import compute_box_areas, compute_box_centres, compute_box_gaps
from planspot.core.overrides import MARKER_STROKE_COUNT, add_markers
from planspot.corrections.edits import PlacedSymbol

SpottingT = TypeVar("SpottingT", bound=Spotting)


@dataclass(frozen=True)
class LocatedSymbol:
    """A placed symbol in the current drawing."""

    stored: PlacedSymbol
    bbox_mm: Box
    view: int  # UNKNOWN if the drawing has no views


def find_view(views: Sequence[View], box: Box) -> int:
    """Return the index of the smallest view that contains the centre of `box`, or else of the nearest view."""
    boxes = np.reshape([view.bbox_mm for view in views], (-1, 4))
    gaps = compute_box_gaps(np.tile(compute_box_centres(np.array(box)), 2), boxes)
    is_overlap = np.array([view.kind == "overlap" for view in views])
    return int(np.lexsort((compute_box_areas(boxes), gaps, is_overlap))[0]) if views else UNKNOWN


def append_symbols(spotting: SpottingT, symbols: Sequence[LocatedSymbol]) -> SpottingT:
    """Return `spotting` with a rectangle of new strokes for each of `symbols`, so that all outputs include them."""
    if not symbols:
        return spotting
    boxes = np.array([symbol.bbox_mm for symbol in symbols])
    drawing = add_markers(spotting.drawing, [symbol.stored.id for symbol in symbols], boxes)
    label, kind = np.array([spotting.taxonomy.resolve(symbol.stored.name) for symbol in symbols]).T
    instance = spotting.instance.max(initial=UNKNOWN) + 1 + np.arange(len(symbols))
    added: dict[str, Any] = {"label": label, "kind": kind, "instance": instance, "score": 1}
    added |= {"evidence": Evidence.PERSON, "view": [symbol.view for symbol in symbols]}
    columns: dict[str, Any] = {}
    for name, values in added.items():
        column = getattr(spotting, name)
        per_symbol = np.broadcast_to(values, len(symbols)).astype(column.dtype)
        columns[name] = np.r_[column, np.repeat(per_symbol, MARKER_STROKE_COUNT)]
    if spotting.choices is not None:
        added_choices = np.repeat(label, MARKER_STROKE_COUNT)[:, None] == np.arange(len(spotting.taxonomy))
        columns["choices"] = np.r_[spotting.choices, added_choices]
    values = {int(i): symbol.stored.values for i, symbol in zip(instance, symbols, strict=True) if symbol.stored.values}
    overrides = replace(spotting.overrides, symbols={**spotting.overrides.symbols, **values})
    return replace(spotting, drawing=drawing, overrides=overrides, **columns)
