"""Removal of the rest of the sheet's texts and names from a selection, so that its outputs can be shared."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from planspot.analysis.matching.search import SpottingT
from planspot.core import UNKNOWN, Array, Origin, Spotting, View
from planspot.core.geometry.boxes import BoxIndex, pad_boxes

TAG_PATTERN = re.compile(r"(?=.*\d)[\w.-]{1,10}")  # such as D12 or M0921
TAG_DISTANCE_MM = 600


def make_excerpt(selection: SpottingT, keep_texts: bool = False) -> SpottingT:
    """Remove the texts, layer names and view titles that do not belong to the strokes of `selection`.

    Args:
        selection: Some strokes of a labelled drawing.
        keep_texts: Whether the texts are already limited to a region. Otherwise only the symbols' tags remain.
    """
    drawing = replace(selection.drawing, is_excerpt=True)
    if not keep_texts:
        drawing = replace(drawing, texts=drawing.texts[_find_tag_rows(selection)])
    is_selected = np.isin(np.arange(len(selection.views)), selection.view)
    views = tuple(
        view if selected else View(view.kind, view.bbox_mm, counted=view.counted, multiplier=view.multiplier)
        for view, selected in zip(selection.views, is_selected, strict=True)
    )
    return replace(selection, drawing=drawing.drop_unused_layers(), views=views)


def make_search_excerpt(copies: SpottingT) -> SpottingT:
    """Return the labelled strokes of `copies`, with the line work of their views as context on an unnamed layer."""
    is_copy = copies.label != UNKNOWN
    is_context = np.isin(copies.view, copies.view[is_copy]) & (copies.drawing.origin != Origin.GLYPH)
    rows = is_copy | is_context
    selection = Spotting.__getitem__(copies, rows)
    drawing, is_copy = selection.drawing, is_copy[rows]
    columns: dict[str, Any] = {
        "layer": np.where(is_copy, drawing.layer, len(drawing.layers)).astype(np.int32),
        "reference": np.where(is_copy, drawing.reference, UNKNOWN).astype(np.int32),
    }
    return make_excerpt(replace(selection, drawing=replace(drawing, layers=(*drawing.layers, ""), **columns)))


def _find_tag_rows(selection: Spotting) -> Array:
    texts = selection.drawing.texts
    rows = np.flatnonzero([bool(TAG_PATTERN.fullmatch(content)) for content in texts.content.tolist()])
    boxes = np.array([segment.bbox_mm for segment in selection.segments if segment.id is not None])
    if not len(rows) or not len(boxes):
        return rows[:0]
    index = BoxIndex(pad_boxes(boxes, TAG_DISTANCE_MM))
    return rows[np.unique(index.query_intersecting(np.tile(texts.position[rows], 2))[0])]
