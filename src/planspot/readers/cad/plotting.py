"""What a plot of a CAD file omits by layer: non-plotting layers, and layers that the layouts' viewports freeze."""

from typing import NamedTuple

import numpy as np

from planspot.core import Array, Diagnostic
from planspot.readers.cad.document import Document, Viewport
from planspot.readers.cad.placements import Placements

# If omitting layers would remove this fraction of at least this many strokes, they are taken to contain the plan.
PLAN_FRACTION, MIN_PLAN_STROKES = 0.8, 50
MIN_SHOWN_FRACTION = 0.5  # of model space; viewports that show less say nothing about the rest of it


class Items(NamedTuple):
    """Strokes or texts after expansion."""

    placement: Array
    layer: Array
    position: Array  # shape (n, 2)
    parent_layer: Array  # the layer of an attribute's block reference; otherwise equal to `layer`


def find_unplotted(
    document: Document, placements: Placements, strokes: Items, texts: Items, is_model_space: bool
) -> tuple[Array, Array]:
    """Return masks of the `strokes` and `texts` that no plot shows, and add diagnostics to `document`."""
    items = Items(*(np.concatenate(columns) for columns in zip(strokes, texts, strict=True)))
    is_stroke = np.arange(len(items.layer)) < len(strokes.layer)
    non_plotting = frozenset(index for index, layer in enumerate(document.layers) if not layer.plots)
    causes = {"on non-plotting layers": _find_on_layers(placements, items, non_plotting)}
    if is_model_space and any(viewport.frozen_layers for viewport in document.viewports):
        causes["on layers that the layouts' viewports freeze"] = _find_frozen(document.viewports, placements, items)

    is_omitted = np.zeros(len(is_stroke), bool)
    for cause, is_hidden in causes.items():
        hidden_count, total = (int((mask & is_stroke & ~is_omitted).sum()) for mask in (is_hidden, is_stroke))
        if hidden_count and (hidden_count == total or hidden_count >= max(PLAN_FRACTION * total, MIN_PLAN_STROKES)):
            template = "Most of the drawing is {cause}, so its strokes were read although they do not plot."
            document.diagnostics.append(Diagnostic("unplotted_plan", template, cause=cause))
            is_hidden = is_hidden & ~is_stroke
        elif hidden_count:
            template = "Left out as in a plot: {stroke_count:,} strokes {cause}."
            document.diagnostics.append(
                Diagnostic("unplotted_layers", template, stroke_count=hidden_count, cause=cause)
            )
        is_omitted |= is_hidden
    return is_omitted[is_stroke], is_omitted[~is_stroke]


def _find_on_layers(placements: Placements, items: Items, layers: frozenset[int]) -> Array:
    """Return a mask of the items that are on one of `layers`, or inside a block reference on one."""
    indices = list(layers)
    is_hidden = np.isin(placements.style[:, 0], indices) & (placements.parent >= 0)
    while (is_inherited := is_hidden[np.maximum(placements.parent, 0)] & ~is_hidden).any():
        is_hidden |= is_inherited
    return is_hidden[items.placement] | np.isin(items.layer, indices) | np.isin(items.parent_layer, indices)


def _find_frozen(viewports: list[Viewport], placements: Placements, items: Items) -> Array:
    """Return a mask of the items that every viewport over them freezes, or, outside the viewports, that all freeze."""
    is_in_window, is_shown, is_thawed = np.zeros((3, len(items.layer)), bool)
    for layers in {viewport.frozen_layers for viewport in viewports}:
        is_frozen = _find_on_layers(placements, items, layers)
        is_thawed |= ~is_frozen
        for viewport in viewports:
            if viewport.frozen_layers == layers:
                is_inside = viewport.contains_points(items.position)
                is_in_window |= is_inside
                is_shown |= is_inside & ~is_frozen
    shows_part = 0 < is_shown.sum() < MIN_SHOWN_FRACTION * is_thawed.sum()
    return np.where(is_in_window, ~is_shown, False if shows_part else ~is_thawed)
