"""`Placements`: the instances of blocks in an expanded document, with their clip regions and drawing order."""

from functools import cache
from typing import NamedTuple

import numpy as np
import shapely

from planspot.core import Array
from planspot.core.arrays import split_rows_by_group
from planspot.readers.cad.definitions import Definitions
from planspot.readers.cad.document import Clip

MAX_COORDINATE = 1e15  # larger values indicate a corrupt file


class Placements(NamedTuple):
    """Instances of blocks. Row 0 is the model or paper space, and a parent precedes its children."""

    block: Array
    parent: Array
    entity: Array
    cell: Array  # the index in its array of references
    matrix: Array  # 2 × 4: from the block's three dimensions to the plan
    style: Array  # the values that BY_BLOCK and layer 0 inherit
    origin: Array  # not PLAIN inside a dimension, leader or hatch, which is omitted from the reference table
    prefix: Array  # the id prefix of the block's strokes


def compute_clip_regions(placements: Placements, clips: dict[int, Clip]) -> tuple[Array, Array]:
    """Return the XCLIP regions in plan coordinates, and each placement's index in them or -1."""
    regions: list[shapely.Geometry] = []
    region_index = np.full(len(placements.block), -1)
    is_clipped = np.isin(placements.entity, list(clips))
    # Parents precede children, so one pass propagates each region to all descendants.
    for children in split_rows_by_group(placements.parent)[1:] if clips else ():
        parent_region = region_index[children] = region_index[placements.parent[children[0]]]
        for row in children[is_clipped[children]]:
            clip, matrix = clips[placements.entity[row]], placements.matrix[row]
            corners = np.reshape(clip.corners, (-1, 2)) @ matrix[:, :2].T + matrix[:, 3]
            if len(corners) > 2 and (np.abs(corners) < MAX_COORDINATE).all():
                area = shapely.make_valid(shapely.Polygon(corners), method="structure", keep_collapsed=False)
                region_index[row] = len(regions)
                regions.append(area if parent_region < 0 else _intersect_areas(regions[parent_region], area))
    return np.array(regions, object), region_index


def _intersect_areas(left: shapely.Geometry, right: shapely.Geometry) -> shapely.Geometry:
    return shapely.buffer(left & right, 0)  # The buffer removes the lines and points where they only touch.


def compute_draw_order(definitions: Definitions, placements: Placements) -> tuple[Array, Array]:
    """Return an offset per placement and per entity. Their sum is an expanded entity's position in the drawing order.

    A block's entities are drawn in file order or, if any has an entry in a SORTENTSTABLE, by their sort handles.
    """
    document, inserts = definitions.document, definitions.inserts
    entity_counts = np.bincount(definitions.block, minlength=len(document.blocks))
    copies = definitions.grid.prod(1)
    weights = np.ones(len(definitions.block), np.int64)

    @cache
    def compute_block_size(block: int) -> int:
        rows = inserts.rows[inserts.offsets[block] : inserts.offsets[block + 1]]
        sizes = copies[rows] * np.array([compute_block_size(child) for child in definitions.target[rows].tolist()], int)
        np.add.at(weights, inserts.entity[rows], sizes)
        return int(entity_counts[block] + sizes.sum())

    compute_block_size(int(placements.block[0]))
    order = np.lexsort((_compute_sort_keys(definitions), definitions.block))
    starts = np.cumsum(weights[order]) - weights[order]
    entity_offsets = np.empty_like(starts)
    entity_offsets[order] = starts - starts[np.searchsorted(definitions.block[order], definitions.block[order])]

    block_sizes = np.array([compute_block_size(block) for block in placements.block.tolist()])
    local_offsets = np.where(placements.parent >= 0, entity_offsets[placements.entity] + 1, 0)
    local_offsets += placements.cell * block_sizes
    offsets, ancestor = local_offsets.copy(), np.maximum(placements.parent, 0)
    while ancestor.any():
        offsets += local_offsets[ancestor]
        ancestor = np.maximum(placements.parent[ancestor], 0)
    return offsets, entity_offsets


def _compute_sort_keys(definitions: Definitions) -> Array:
    document = definitions.document
    keys = np.arange(len(definitions.block), dtype=np.float64)
    for entity in np.flatnonzero(np.isin(definitions.block, definitions.block[list(document.sort_handles)])).tolist():
        try:  # The sort handle 0 is drawn last.
            keys[entity] = int(document.sort_handles.get(entity, document.handles[entity]), 16) or np.inf
        except (ValueError, OverflowError):
            continue
    # LibreDWG writes 0 for many sort handles. A mask whose position is thus unknown must hide nothing.
    if np.isinf(keys).sum() > 1:
        masks = np.array(
            [*document.wipeouts, *document.opaque_fills, *document.shapes.bars, *document.shapes.widths], np.int64
        )
        keys[masks[np.isinf(keys[masks])]] = -np.inf
    keys[list(document.parents)] = keys[list(document.parents.values())]
    return keys
