"""Convert the painted paths of a PDF or SVG page to the strokes that a CAD file would hold."""

from collections.abc import Sequence

import numpy as np

from planspot.core import TEXT, Array, Box, Diagnostic, Drawing, Origin, Strokes, Texts
from planspot.core.arrays import compute_ragged_indices
from planspot.core.geometry.visibility import CHARACTER_ADVANCE
from planspot.readers.plot.canvas import Canvas
from planspot.readers.plot.chords import Chords, IndexRanges, as_xy
from planspot.readers.plot.clipping import clip_chords, close_clipped_fills
from planspot.readers.plot.curves import recover_strokes
from planspot.readers.plot.dashes import join_dashes
from planspot.readers.plot.fills import outline_fills
from planspot.readers.plot.glyphs import detect_glyphs, match_text_boxes
from planspot.readers.plot.paths import MAX_COORDINATE, Paint, Paths

RESOLUTION_MM = 25.4 / 600  # One dot at 600 dpi, the grid that plotters typically round to.
CAP_HEIGHT = 0.72  # A fraction of the font size. CAD text height is the height of capitals.
MAX_LINEWEIGHT_MM = 100
MIN_COMMENT_EXTENT = 0.1  # A fraction of the size of its box.
MAX_HIDDEN_FRACTION = 0.1
LINETYPES = ("Continuous", "Dashed")

TextItem = tuple[str, float, float, float, float, str]  # Content, x, y, height, angle and layer.


def recover_drawing(
    canvas: Canvas, text_items: Sequence[TextItem], comments: Sequence[tuple[TextItem, Box]] = ()
) -> Drawing:
    """Convert what is visible on one page to a drawing in the page's units.

    Args:
        canvas: The page's paths.
        text_items: The page's visible text.
        comments: Text that the file declares to be drawn as strokes, with the box that contains them.
    """
    paths, paint, resolution = canvas.paths, canvas.paint, canvas.resolution
    paints = _remove_untraced_paint(list(paths.paints), canvas)
    is_filled = np.array([style.is_fill for style in paints], bool)[paint]
    is_visible = np.array([style.colour is not None for style in paints], bool)[paint]
    # Paths on either side of a mask in the painting order must not merge into one stroke.
    merge_key = paint + len(paints) * np.cumsum(~is_visible & canvas.get_paint_column("is_opaque", bool))

    chords = outline_fills(canvas.chords[is_visible[canvas.chords.path]], is_filled, merge_key, resolution)
    chords = close_clipped_fills(chords[chords.step != 0], is_filled, canvas)
    chords = clip_chords(chords, paths.clips, canvas.clip, resolution)
    comment_chords = match_text_boxes(chords, [box for _, box in comments])
    is_glyph = detect_glyphs(chords, paint, is_filled, resolution)
    for rows in comment_chords:
        is_glyph[rows] = True

    strokes, first_index, is_joined = _trace_strokes(chords, is_glyph, merge_key, resolution)
    label_points, label_areas = _measure_labels(text_items)
    pieces, rows = canvas.remove_masked_strokes(
        strokes, chords.path[first_index], is_glyph[first_index], label_points, label_areas
    )
    hidden_length = strokes.lengths - np.bincount(rows, pieces.lengths, len(strokes))
    hidden_by_chord = np.bincount(first_index, hidden_length, len(chords))
    text_items = [*text_items] + [
        text_item
        for (text_item, box), matched in zip(comments, comment_chords, strict=True)
        if _is_comment_shown(chords[matched], hidden_by_chord[matched].sum(), box)
    ]

    first_index, is_joined = first_index[rows], is_joined[rows]
    path = chords.path[first_index]
    stroke_layers = (paints[index].layer for index in np.unique(paint[path]))
    names = dict.fromkeys(["0", *stroke_layers, *(text_item[-1] for text_item in text_items)])
    layers = {name: index for index, name in enumerate(names)}
    origin = np.select([is_glyph[first_index], is_filled[path]], [Origin.GLYPH, Origin.FILL], Origin.PLAIN)

    def get_paint_column(values: list, dtype: type) -> Array:
        return np.array(values, dtype)[paint[path]]

    width_mm = get_paint_column([style.width_mm for style in paints], np.float64)
    return Drawing.of(
        pieces,
        ids=_make_stroke_ids(paths, path),
        layer=get_paint_column([layers.get(style.layer, 0) for style in paints], np.int32),
        colour=get_paint_column([style.colour or 0 for style in paints], np.uint32),
        linetype=(get_paint_column([style.is_dashed for style in paints], bool) | is_joined).astype(np.int32),
        lineweight=np.where((width_mm > 0) & (width_mm < MAX_LINEWEIGHT_MM), width_mm, 0).astype(np.float32),
        origin=origin.astype(np.uint8),
        reference=np.asarray(paths.reference, np.int32)[path],
        layers=tuple(layers),
        linetypes=LINETYPES,
        texts=_make_texts(text_items, layers),
    )


def report_skipped(drawing: Drawing) -> Drawing:
    """Add a diagnostic that lists `drawing.skipped`, unless that is empty."""
    summary = ", ".join(f"{item_count:,} {kind}" for kind, item_count in drawing.skipped.items())
    diagnostic = Diagnostic("skipped_entities", "Not read: {summary}.", summary=summary)
    return drawing.add_diagnostics(diagnostic) if summary else drawing


def _remove_untraced_paint(paints: list[Paint], canvas: Canvas) -> list[Paint]:
    """Remove pictures and paint in the background colour. An inverted page keeps its strokes."""
    traced = []
    for style in paints:
        if style.stroke == canvas.background and (not canvas.is_inverted or style.fill == canvas.background):
            style = style._replace(stroke=None)
        traced.append(style._replace(fill=None) if style.fill == canvas.background or not style.is_traced else style)
    return traced


def _trace_strokes(
    chords: Chords, is_glyph: Array, merge_key: Array, resolution: float
) -> tuple[Strokes, Array, Array]:
    """Return the strokes in painting order, the first chord of each, and the mask of those joined from dashes."""
    plain, glyphs = np.flatnonzero(~is_glyph), np.flatnonzero(is_glyph)
    key = merge_key[chords.path[plain]]
    strokes, first_index = recover_strokes(chords[plain], key, resolution)
    strokes, rows, is_joined = join_dashes(strokes, key[first_index], resolution)
    glyph_strokes, glyph_first_index = _make_polylines(chords[glyphs])
    first_index = np.r_[plain[first_index[rows]], glyphs[glyph_first_index]]
    order = np.argsort(first_index, kind="stable")
    is_joined = np.r_[is_joined, np.zeros(len(glyph_strokes), bool)]
    return Strokes.concatenate([strokes, glyph_strokes])[order], first_index[order], is_joined[order]


def _measure_labels(text_items: Sequence[TextItem]) -> tuple[Array, Array]:
    """Return the estimated centre and area of each text."""
    texts = _make_texts(text_items, dict.fromkeys((text_item[-1] for text_item in text_items), 0))
    character_count = np.strings.str_len(texts.content)
    offset = (CHARACTER_ADVANCE * character_count + 1j) / 2 * texts.height * np.exp(1j * texts.angle)
    return texts.position + as_xy(offset), character_count * texts.height**2


def _is_comment_shown(chords: Chords, hidden_length: float, box: Box) -> bool:
    """Return whether the `chords` of a comment's lettering span its `box`, and masks hide little of them."""
    if not len(chords):
        return False
    extent, size = np.ptp(as_xy(np.r_[chords.start, chords.end]), axis=0), np.subtract(box[2:], box[:2])
    return (
        extent.max() > MIN_COMMENT_EXTENT * size.max() and hidden_length < MAX_HIDDEN_FRACTION * abs(chords.step).sum()
    )


def _make_polylines(chords: Chords) -> tuple[Strokes, Array]:
    """Return one stroke per connected subpath, and the index of its first chord."""
    is_joined = (chords.subpath[1:] == chords.subpath[:-1]) & (chords.start[1:] == chords.end[:-1])
    ranges = IndexRanges.from_links(is_joined, len(chords))
    points, vertices = chords.get_vertices(ranges)
    return Strokes(as_xy(points), vertices.offsets, np.zeros(len(ranges))), ranges.first_index


def _make_stroke_ids(paths: Paths, path: Array) -> Array:
    ranges = IndexRanges.from_labels(path)
    ids = np.array(paths.ids, TEXT)[path]
    is_part = ranges.repeat_values(ranges.sizes > 1)
    ids[is_part] += ":" + compute_ragged_indices(ranges.sizes)[1][is_part].astype(TEXT)
    return ids


def _make_texts(text_items: Sequence[TextItem], layers: dict[str, int]) -> Texts:
    text_items = [text_item for text_item in text_items if all(abs(value) < MAX_COORDINATE for value in text_item[1:5])]
    values = np.array([text_item[1:5] for text_item in text_items], np.float64).reshape(-1, 4)
    content = np.array([text_item[0] for text_item in text_items], TEXT)
    layer = np.array([layers[text_item[-1]] for text_item in text_items], np.int32)
    return Texts(content, values[:, :2], values[:, 2], values[:, 3], layer)
