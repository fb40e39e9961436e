"""Remove what clip boundaries, wipeouts and solid fills hide from an expanded drawing."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from planspot.core import Array, Drawing, Strokes, Texts
from planspot.core.arrays import compute_group_bounds, compute_ragged_indices, factorize, split_rows_by_group
from planspot.core.geometry.boxes import BoxIndex, compute_box_sizes, contains, pad_boxes
from planspot.core.geometry.visibility import (
    clip_to_regions,
    find_covered_texts,
    find_top_masks,
    remove_covered_strokes,
)
from planspot.readers.cad.definitions import Definitions, append_indices
from planspot.readers.cad.document import is_white
from planspot.readers.cad.placements import Placements, compute_clip_regions, compute_draw_order

CLIPPED, MASKED = "clipped away", "masked"
MAX_WHITE_FRACTION = 0.25  # If more of the line work is white, white is the foreground on a dark screen.
SNAP_FRACTION = 1e-7  # of a fill's size: the grid that closes the gaps between its edges


class Sources(NamedTuple):
    """The placement and the entity that each stroke or text was expanded from, and its colour."""

    placement: Array
    entity: Array
    colour: Array


class Masks(NamedTuple):
    """Opaque areas, sorted by `order`."""

    polygons: Array
    order: Array
    is_blank: Array  # a wipeout or a white fill


def remove_hidden_content(
    drawing: Drawing, definitions: Definitions, placements: Placements, strokes: Sources, texts: Sources
) -> Drawing:
    """Return the visible part of `drawing`. The pieces of a stroke that is cut into several get ids like `2F1~0`.

    A wipeout or a white fill hides the strokes and texts below it. A fill of another colour or a wide polyline hides
    only texts, because it normally fills a wall or a column whose outline is needed.
    """
    document, skipped = definitions.document, Counter(drawing.skipped)
    is_wipeout = np.isin(strokes.entity, document.wipeouts)
    is_transparent = np.array([layer.is_transparent for layer in document.layers])
    is_opaque = ~is_transparent[drawing.layer]
    is_fill = np.isin(strokes.entity, document.opaque_fills) & is_opaque
    is_bar = np.isin(strokes.entity, document.shapes.bars) & is_opaque
    wide_rows = np.flatnonzero(np.isin(strokes.entity, list(document.shapes.widths)) & is_opaque)
    line_colours = strokes.colour[~is_wipeout & ~is_fill]
    is_white_blank = is_white(line_colours).sum() <= MAX_WHITE_FRACTION * len(line_colours)
    non_white = {text.entity: text.non_white_content for text in document.texts if text.non_white_content is not None}
    is_white_text = (is_white(texts.colour) | np.isin(texts.entity, list(non_white))) & is_white_blank
    regions, region_index = compute_clip_regions(placements, document.clips)

    rows = np.flatnonzero(~is_wipeout)
    pieces = drawing.strokes[rows] if is_wipeout.any() else drawing.strokes
    is_text_hidden = region_index[texts.placement] >= 0
    if len(regions):
        text_regions = regions[region_index[texts.placement[is_text_hidden]]]
        is_text_hidden[is_text_hidden] = ~shapely.intersects_xy(text_regions, drawing.texts.position[is_text_hidden])
        pieces, source = clip_to_regions(pieces, regions, region_index[strokes.placement[rows]])
        skipped[CLIPPED] += len(rows) - len(np.unique(source))
        rows = rows[source]

    if is_wipeout.any() or is_fill.any() or is_bar.any() or len(wide_rows):
        placement_offsets, entity_offsets = compute_draw_order(definitions, placements)
        order, text_order = (
            placement_offsets[item.placement] + entity_offsets[item.entity] for item in (strokes, texts)
        )
        is_blank = is_wipeout | (is_fill & is_white(strokes.colour) & is_white_blank)
        _send_backgrounds_back(drawing.strokes, strokes.placement, order, is_blank, placement_offsets)
        outlines = np.flatnonzero(is_wipeout | is_fill | is_bar)
        region = np.array([*regions, None], object)[region_index[strokes.placement]]
        masks = _build_masks(drawing, outlines, strokes, order, is_blank, region)

        pieces, source = remove_covered_strokes(
            pieces, order[rows], masks.polygons[masks.is_blank], masks.order[masks.is_blank]
        )
        skipped[MASKED] += len(np.unique(rows)) - len(np.unique(rows[source]))
        rows = rows[source]
        is_text_hidden |= find_covered_texts(drawing.texts, text_order, masks.polygons, masks.order)
        is_text_hidden |= _find_texts_under_polylines(drawing, wide_rows, order, text_order, region)
        # White text shows on a coloured fill.
        position = drawing.texts.position[is_white_text]
        top_mask = find_top_masks(position, np.full(len(position), -2), masks.polygons, masks.order)
        is_white_text[is_white_text] = np.append(masks.is_blank, True)[top_mask]

    result = drawing if pieces is drawing.strokes else replace(drawing[rows], strokes=pieces)
    piece_counts = np.bincount(rows)
    append_indices(result.ids, compute_ragged_indices(piece_counts)[1], piece_counts[rows] > 1, "~")
    content = drawing.texts.content.copy()
    for row in np.flatnonzero(is_white_text & ~is_white(texts.colour)):
        content[row] = non_white.get(texts.entity[row], "")
        is_white_text[row] = not content[row]
    visible_texts = replace(drawing.texts, content=content)[~is_text_hidden & ~is_white_text]
    return replace(result, texts=visible_texts, skipped=dict(+skipped))


def _find_texts_under_polylines(drawing: Drawing, rows: Array, order: Array, text_order: Array, region: Array) -> Array:
    """Return the mask of the texts covered by the wide polyline segments `rows`, within their clip `region`."""
    texts = drawing.texts
    widths = np.array([drawing.polyline_widths[stroke_id] for stroke_id in drawing.ids[rows].tolist()])
    segment, text = BoxIndex(_compute_text_boxes(texts)).query_intersecting(
        pad_boxes(drawing.strokes.bounds[rows], widths / 2)
    )
    is_hidden = np.zeros(len(texts), bool)
    # A text remains legible under a line that is narrower than its letters are high.
    is_candidate = (widths[segment] >= texts.height[text]) & (order[rows[segment]] > text_order[text])
    segment, text = segment[is_candidate], text[is_candidate]
    for members in split_rows_by_group(segment):
        index, text_rows = segment[members[0]], text[members]
        row = rows[[index]]
        line = shapely.linestrings(drawing.strokes[row].flattened(np.pi / 48).points)
        band = shapely.buffer(line, widths[index] / 2, cap_style="flat")
        mask = band if region[row[0]] is None else band & region[row[0]]
        is_hidden[text_rows] |= find_covered_texts(texts[text_rows], text_order[text_rows], [mask], order[row])
    return is_hidden


def _compute_text_boxes(texts: Texts) -> Array:
    """Return a box that contains each text at any angle."""
    return pad_boxes(np.tile(texts.position, 2), texts.height * (np.strings.str_len(texts.content) + 1))


def _send_backgrounds_back(strokes: Strokes, placement: Array, order: Array, is_blank: Array, offsets: Array) -> None:
    """Update `order` so that a mask that would hide the whole of its own block lies behind that block's strokes.

    That happens to the wipeout of a door or a piece of furniture if a converter drops the block's drawing order.
    """
    mask_boxes, content_boxes = (
        compute_group_bounds(strokes.bounds[mask], placement[mask], len(offsets)) for mask in (is_blank, ~is_blank)
    )
    last_content, first_mask = np.full(len(offsets), -1), np.full(len(offsets), order.max())
    np.maximum.at(last_content, placement[~is_blank], order[~is_blank])
    np.minimum.at(first_mask, placement[is_blank], order[is_blank])
    is_covered = (
        contains(pad_boxes(mask_boxes, 1e-6), content_boxes) & (last_content >= 0) & (last_content < first_mask)
    )
    rows = np.flatnonzero(is_blank & is_covered[placement] & (placement > 0))
    order[rows] = offsets[placement[rows]] - 1


def _build_masks(
    drawing: Drawing, outlines: Array, sources: Sources, order: Array, is_blank: Array, region: Array
) -> Masks:
    """Build a polygon from the rows `outlines` of each mask, within its clip `region` if that is not None."""
    group = factorize(np.c_[order[outlines], sources.placement[outlines], sources.entity[outlines]])
    members = split_rows_by_group(group)
    first_rows = outlines[[rows[0] for rows in members]]
    boxes = compute_group_bounds(drawing.strokes.bounds[outlines], group, len(members))

    # Building polygons is slow, and a coloured fill matters only near a text.
    is_needed = is_blank[first_rows]
    is_needed[BoxIndex(_compute_text_boxes(drawing.texts)).query_intersecting(boxes)[0]] = True

    flat = drawing.strokes[outlines].flattened(np.pi / 48)
    lines = shapely.linestrings(flat.points, indices=compute_ragged_indices(flat.counts)[0])
    grid_sizes = 10 ** np.floor(np.log10(SNAP_FRACTION * compute_box_sizes(boxes).max(1)))
    polygons = []
    for index in np.flatnonzero(is_needed):
        polygon = shapely.build_area(shapely.union_all(lines[members[index]], grid_size=grid_sizes[index]))
        clip = region[first_rows[index]]
        polygons.append(shapely.buffer(shapely.set_precision(polygon, 0) if clip is None else polygon & clip, 0))
    return Masks(np.array(polygons, object), order[first_rows[is_needed]], is_blank[first_rows[is_needed]])
