"""Preparation of a labelled drawing for storage: anonymisation and chunking."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from planspot.core import (
    UNKNOWN,
    Array,
    Drawing,
    LimitError,
    PlanspotError,
    References,
    Spotting,
    Strokes,
    Texts,
    make_transform,
)
from planspot.core.arrays import split_rows_by_group
from planspot.core.geometry.boxes import compute_box_sizes, contains, pad_boxes, union_boxes
from planspot.core.geometry.clipping import clip_strokes, find_intersecting_tiles
from planspot.datasets.builder import selection
from planspot.datasets.dataset import Sample, is_dashed
from planspot.rules import NameTable, find_symbol_references

MAX_GAP_MM = 140_000  # Longer empty intervals might reveal the site's coordinates.
TEXT_MARGIN_MM = 2_000
MIN_CHUNK_STROKES = 6  # unless the chunk contains part of a symbol
CHUNK_MM = 14_000.0
MAX_CHUNKS = 50_000  # ten square kilometres at the default size


def make_whole_sample(name: str, spotting: Spotting, bits: Array, table: NameTable, anonymous: bool) -> Sample:
    """Return the plan views of `spotting` translated to (0, 0), with only the block references that are symbols."""
    drawing = spotting.drawing
    is_dropped_layer, is_dropped_block = selection.find_dropped_names(drawing, table)
    rows = np.flatnonzero(~selection.select_by_names(drawing, is_dropped_layer, is_dropped_block))
    if anonymous:  # first, so that lettering on a building layer does not count as part of the building
        rows = rows[~selection.find_identifying_strokes(spotting[rows])]
    rows = rows[selection.find_plan_strokes(spotting[rows])]
    references = replace(drawing.references, parent=np.full(len(drawing.references), UNKNOWN, np.int32))
    drawing = replace(drawing, reference=find_symbol_references(drawing, table), references=references)
    spotting = replace(spotting, drawing=replace(drawing, texts=drawing.texts[~is_dropped_layer[drawing.texts.layer]]))
    spotting = spotting[rows]
    drawing = _remove_identifiers(spotting.drawing) if anonymous else _remove_distant_texts(spotting)
    corner = drawing.strokes.bounds[:, :2].min(0) if len(rows) else np.zeros(2)
    drawing = drawing.apply_transform(make_transform(*-corner))
    width, height = drawing.strokes.bounds[:, 2:].max(0, initial=0).tolist()
    return Sample(name, name, replace(spotting, drawing=drawing), (width, height), (0, 0), rows, bits[rows])


def _remove_distant_texts(spotting: Spotting) -> Drawing:
    drawing = spotting.drawing
    is_near = np.zeros(len(drawing.texts), bool)
    for rows in split_rows_by_group(spotting.view):
        is_near |= contains(
            pad_boxes(union_boxes(drawing.strokes.bounds[rows]), TEXT_MARGIN_MM), drawing.texts.position
        )
    return replace(drawing, texts=drawing.texts[is_near])


def _remove_identifiers(drawing: Drawing) -> Drawing:
    """Keep only geometry, line styles, and the grouping of strokes by layer and block."""
    strokes, bounds = drawing.strokes, drawing.strokes.bounds
    shift = np.c_[_compute_gap_shifts(bounds[:, 0], bounds[:, 2]), _compute_gap_shifts(bounds[:, 1], bounds[:, 3])]
    references = References(
        np.zeros(len(drawing.references), drawing.ids.dtype),
        drawing.references.block,
        drawing.references.parent,
        drawing.references.layer,
    )
    return Drawing.of(
        Strokes(strokes.points - np.repeat(shift, strokes.counts, 0), strokes.offsets, strokes.sweep),
        **{name: getattr(drawing, name) for name in ("layer", "colour", "lineweight", "origin", "reference")},
        linetype=is_dashed(drawing).astype(np.int32),
        layers=(),
        linetypes=("Continuous", "Dashed"),
        references=references,
        texts=Texts(),
    )


def _compute_gap_shifts(low: Array, high: Array) -> Array:
    """Return the shift of each stroke along one axis that limits empty intervals to MAX_GAP_MM."""
    order = np.argsort(low, kind="stable")
    gaps = low[order][1:] - np.maximum.accumulate(high[order])[:-1]
    shift = np.zeros(len(low))
    shift[order[1:]] = np.cumsum(np.maximum(gaps - MAX_GAP_MM, 0))
    return shift


def check_chunking(size_mm: float, overlap_mm: float) -> None:
    if not 0 <= overlap_mm < size_mm < np.inf:
        raise PlanspotError(f"expected 0 <= overlap < chunk size < inf, got {overlap_mm:g} mm and {size_mm:g} mm")


def cut_plan_chunks(whole: Sample, size_mm: float, overlap_mm: float) -> Iterator[Sample]:
    """Yield the chunks of each view of `whole`, except those that show nearly nothing.

    Each view has its own grid, which is centred on its building so that few chunks contain only a sliver of it. The
    row numbers in the names continue from one view to the next.
    """
    stride, first_row = size_mm - overlap_mm, 0
    bounds, is_building = whole.spotting.drawing.strokes.bounds, selection.is_building_stroke(whole.spotting)
    for rows in split_rows_by_group(whole.spotting.view):
        building, extent = union_boxes(bounds[rows[is_building[rows]]]), union_boxes(bounds[rows])
        span = compute_box_sizes(building)
        origin = building[:2] - (np.maximum(np.ceil((span - size_mm) / stride), 0) * stride + size_mm - span) / 2
        origin -= np.ceil((origin - extent[:2]) / stride) * stride
        spotting = whole.spotting[rows]
        spotting = replace(spotting, drawing=spotting.drawing.apply_transform(make_transform(*-origin)))
        view = replace(whole, spotting=spotting, stroke=whole.stroke[rows], flags=whole.flags[rows])
        for chunk in cut_chunks(view, size_mm, overlap_mm, first_row):
            if _is_informative(chunk.spotting):
                yield replace(chunk, corner_mm=tuple((origin + chunk.corner_mm).tolist()))
        first_row += int((extent[3] - origin[1]) // stride) + 1


def _is_informative(chunk: Spotting) -> bool:
    has_content = len(chunk) >= MIN_CHUNK_STROKES or (chunk.instance != UNKNOWN).any()
    return bool(has_content and selection.is_building_stroke(chunk).any())


def cut_chunks(whole: Sample, size_mm: float = CHUNK_MM, overlap_mm: float = 0, first_row: int = 0) -> Iterator[Sample]:
    """Yield every non-empty chunk of `whole` in row-major order. Strokes are clipped at the border.

    Raises:
        LimitError: There would be more than MAX_CHUNKS chunks.
    """
    check_chunking(size_mm, overlap_mm)
    stride = size_mm - overlap_mm
    strokes = whole.spotting.drawing.strokes
    rows, tiles = find_intersecting_tiles(strokes.bounds, size_mm, stride, whole.name)
    pieces, parent = clip_strokes(strokes[rows], np.c_[tiles * stride, tiles * stride + size_mm])
    rows, tiles = rows[parent], tiles[parent]
    pieces = Strokes(pieces.points - np.repeat(tiles * stride, pieces.counts, 0), pieces.offsets, pieces.sweep)
    order = np.argsort(rows, kind="stable")
    chunks = split_rows_by_group((tiles[:, 1] * (tiles[:, 0].max(initial=0) + 1) + tiles[:, 0])[order])
    if len(chunks) > MAX_CHUNKS:
        raise LimitError(f"{whole.name}: it would give over {MAX_CHUNKS:,} chunks; check its units")
    for members in chunks:
        piece_rows = order[members]
        (column, row), sources = tiles[piece_rows[0]].tolist(), rows[piece_rows]
        spotting = whole.spotting[sources]
        corner = np.array([column * stride, row * stride])
        texts = spotting.drawing.texts
        texts = replace(texts, position=texts.position - corner)
        texts = texts[np.flatnonzero(((texts.position >= 0) & (texts.position < size_mm)).all(1))]
        yield Sample(
            f"{whole.name}-{first_row + row:03}-{column:03}",
            whole.drawing_name,
            replace(spotting, drawing=replace(spotting.drawing, strokes=pieces[piece_rows], texts=texts)),
            (size_mm, size_mm),
            tuple(corner.tolist()),
            whole.stroke[sources],
            whole.flags[sources],
        )
