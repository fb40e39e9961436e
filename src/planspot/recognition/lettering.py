"""Add the text of lettering that is drawn as strokes to a drawing."""

import logging
from dataclasses import replace
from itertools import chain

import numpy as np

from planspot.core import TEXT, Array, Drawing, Origin, Strokes, Texts
from planspot.core.arrays import compute_group_means, factorize, split_rows_by_group
from planspot.core.geometry.boxes import compute_box_centres, compute_box_sizes
from planspot.core.pages import split_pages
from planspot.recognition.lines import TextLines, find_text_lines
from planspot.recognition.recogniser import (
    IMAGE_HEIGHT,
    IMAGE_MARGIN,
    MAX_ASPECT_RATIO,
    MIN_CONFIDENCE,
    recognise_lines,
)

logger = logging.getLogger(__name__)

MIN_REAL_TEXTS = 20  # With this many, lettering is sought only on a page where the reader detected some.
MAX_STROKES = 300_000  # On a larger page, only the strokes that the reader marked as glyphs are searched.
MAX_GLYPH_SIZE = 0.05  # A fraction of the longer side of the page's strokes.
LONG_ASPECT_RATIO = 16  # Longer lines are read last, unless they are large.
MIN_UNMARKED_CONFIDENCE = 0.9  # For strokes that the reader did not mark as glyphs.
MAX_FAILURE_SURPLUS = 12  # Reading stops when failures outnumber successes by this many.
CHARACTER_WIDTH = 0.9  # In text heights; an upper estimate.
MIN_NAME_GLYPHS = 3
SUPERSAMPLING = 3
PEN_WIDTH = 2.7  # In pixels.


def add_recognised_texts(drawing: Drawing) -> Drawing:
    """Return `drawing` with a text appended per legible line of strokes that no real text covers.

    Each page has a fixed budget, which goes to large lettering and short lines first. Strokes are not changed.
    """
    if not (drawing.origin == Origin.GLYPH).any() and not drawing.pages and len(drawing.texts) >= MIN_REAL_TEXTS:
        return drawing
    pages = [page for _, page in split_pages(drawing)] if len(drawing.pages) > 1 else [drawing]
    with np.errstate(all="ignore"):  # Sizes in a damaged file overflow; they form no line.
        recognised = [_recognise_page(page) for page in pages]
    logger.debug("Recognised %d lines of lettering in %s", sum(map(len, recognised)), drawing.name)
    return replace(drawing, texts=Texts.concatenate([drawing.texts, *recognised]))


def find_lettering(drawing: Drawing, must_be_legible: Array) -> Array:
    """Return a mask of the strokes that form lines of lettering, shape (n,). There is no budget.

    Args:
        drawing: The strokes to search, in the file's order.
        must_be_legible: Marks the strokes that are probably not lettering, shape (n,). A line of mostly such strokes
            counts only if it is read as text; for any other, the shapes suffice.
    """
    if not len(drawing):
        return np.zeros(0, bool)
    strokes, style = drawing.strokes.flattened(), factorize(np.c_[drawing.layer, drawing.colour, drawing.lineweight])
    with np.errstate(all="ignore"):
        lines = find_text_lines(strokes, style, drawing.origin == Origin.GLYPH)
    width, height = compute_box_sizes(lines.box).T
    is_lettering = lines.is_text_like.copy()
    is_doubtful = (compute_group_means(must_be_legible * 1.0, lines.line_index) > 0.5) & (
        width < MAX_ASPECT_RATIO * height
    )
    is_lettering[is_doubtful & (lines.tall_count < MIN_NAME_GLYPHS)] = False
    indices, rows = np.flatnonzero(is_lettering & is_doubtful), split_rows_by_group(lines.line_index)
    images = (
        _render_line(strokes[rows[index]], lines.direction[index], lines.box[index], drawing.lineweight[rows[index][0]])
        for index in indices
    )
    for index, (content, confidence) in zip(indices, recognise_lines(images), strict=False):
        is_lettering[index] = _is_legible(content, confidence, is_marked=False)
    return is_lettering[lines.line_index]


def _recognise_page(page: Drawing) -> Texts:
    page = page[_select_candidates(page)]
    if not len(page):
        return Texts()
    strokes = page.strokes.flattened()
    is_glyph = page.origin == Origin.GLYPH
    lines = find_text_lines(strokes, factorize(np.c_[page.layer, page.colour, page.lineweight]), is_glyph)
    is_marked = compute_group_means(is_glyph * 1.0, lines.line_index, strokes.lengths) > 0.5
    line_indices = _rank_lines(lines, is_marked, page.texts)
    if not len(line_indices):
        return Texts()
    is_selected = np.isin(lines.line_index, line_indices)
    groups = split_rows_by_group(lines.line_index[is_selected])
    selected_rows = np.flatnonzero(is_selected)
    rows = {index: selected_rows[group] for index, group in zip(sorted(line_indices), groups, strict=True)}
    images = (
        _render_line(strokes[rows[index]], lines.direction[index], lines.box[index], page.lineweight[rows[index][0]])
        for index in line_indices
    )
    contents: dict[int, str] = {}
    failure_count = 0
    for index, (content, confidence) in zip(line_indices, recognise_lines(images), strict=False):
        if _is_legible(content, confidence, is_marked[index]):
            contents[index] = content
        elif (failure_count := failure_count + 1) >= len(contents) + MAX_FAILURE_SURPLUS:
            break
    indices = sorted(contents)
    position = (lines.box[indices, 0] + 1j * lines.baseline[indices]) * lines.direction[indices]
    return Texts(
        np.array([contents[index] for index in indices], TEXT),
        np.c_[position.real, position.imag],
        lines.box[indices, 3] - lines.baseline[indices],
        np.angle(lines.direction[indices]),
        page.layer[[rows[index][0] for index in indices]],
    )


def _select_candidates(page: Drawing) -> Array:
    """Return the mask of the strokes that may be lettering."""
    is_glyph = page.origin == Origin.GLYPH
    if not 0 < len(page) <= MAX_STROKES or (len(page.texts) >= MIN_REAL_TEXTS and not is_glyph.any()):
        return is_glyph
    max_size = MAX_GLYPH_SIZE * compute_box_sizes(np.array(page.extent_mm)).max()
    return is_glyph | (compute_box_sizes(page.strokes.bounds).max(1) < max_size)


def _rank_lines(lines: TextLines, is_marked: Array, texts: Texts) -> Array:
    """Return the indices of the lines to read, most important first."""
    width, height = compute_box_sizes(lines.box).T
    is_candidate = (lines.is_text_like | is_marked & (width > height)) & (width < MAX_ASPECT_RATIO * height)
    indices = np.flatnonzero(is_candidate)
    # Bold lettering is often painted twice, as a fill and as an outline.
    keys = np.round(lines.box[indices] / (np.median(height[indices]) / 4 if len(indices) else 1))
    indices = indices[np.unique(factorize(keys), return_index=True)[1]]
    centres = (compute_box_centres(lines.box[indices]) @ np.array([1, 1j])) * lines.direction[indices]
    indices = indices[~_find_covered(centres, texts)]
    is_doubtful = ~is_marked & (lines.tall_count < 3)
    if is_doubtful[indices].all() or (len(texts) >= MIN_REAL_TEXTS and not is_marked[indices].any()):
        return indices[:0]
    is_note = (width > LONG_ASPECT_RATIO * height) & (height < 1.3 * np.median(height[indices]))
    return indices[np.lexsort((-height[indices], is_note[indices], is_doubtful[indices]))]


def _find_covered(points: Array, texts: Texts) -> Array:
    """Return whether each complex point lies in the approximate outline of one of `texts`."""
    import shapely

    length = CHARACTER_WIDTH * np.strings.str_len(texts.content)[:, None]
    corners = length * [0, 1, 1, 0] + np.array([-0.2j, -0.2j, 1.2j, 1.2j])
    corners = (texts.position @ np.array([[1], [1j]])) + corners * (texts.height * np.exp(1j * texts.angle))[:, None]
    outlines = shapely.polygons(np.stack([corners.real, corners.imag], -1)[np.isfinite(corners).all(1)])
    covered = shapely.STRtree(outlines).query(shapely.points(points.real, points.imag), "intersects")[0]
    return np.isin(np.arange(len(points)), covered)


def _is_legible(content: str, confidence: float, is_marked: bool) -> bool:
    if sum(map(str.isalnum, content)) < 2:
        return False
    if is_marked:
        return confidence >= MIN_CONFIDENCE
    # Squares, circles and bars in a row read as these characters.
    return confidence >= MIN_UNMARKED_CONFIDENCE and any(map(str.isalnum, set(content) - set("0OoCDU1Il口日回一二三")))


def _render_line(strokes: Strokes, direction: complex, box: Array, lineweight: float) -> Array:
    """Return the image of one line. Closed outlines without a line weight are filled by the even-odd rule."""
    from PIL import Image, ImageChops, ImageDraw

    pixel_size = (box[3] - box[1]) / (IMAGE_HEIGHT - 2 * IMAGE_MARGIN)
    width = round((box[2] - box[0]) / pixel_size) + 2 * IMAGE_MARGIN
    local = (strokes.points @ np.array([1, 1j])) / direction - complex(box[0], box[3])
    # Rounding gives equal words equal images, whatever their position.
    pixels = (SUPERSAMPLING * (np.c_[local.real, -local.imag] / pixel_size + IMAGE_MARGIN) + 1e-3).round()
    polylines = [list(chain(*points.tolist())) for points in np.split(pixels, strokes.offsets[1:-1])]
    is_closed = np.isclose(strokes.ends[:, 0], strokes.ends[:, 1], rtol=0, atol=pixel_size / 10).all(1)
    is_filled = not lineweight and strokes.lengths[is_closed].sum() > 0.9 * strokes.lengths.sum()

    image = Image.new("1", (SUPERSAMPLING * width, SUPERSAMPLING * IMAGE_HEIGHT))
    for polyline in polylines if is_filled else ():
        left, right = int(min(polyline[::2])), int(max(polyline[::2])) + 1
        region = image.crop((left, 0, right, image.height))
        fill = Image.new("1", region.size)
        ImageDraw.Draw(fill).polygon((np.reshape(polyline, (-1, 2)) - (left, 0)).ravel().tolist(), fill=1)
        image.paste(ImageChops.logical_xor(region, fill), (left, 0))
    canvas = ImageDraw.Draw(image)
    for polyline in polylines:
        canvas.line(polyline, fill=1, width=2 if is_filled else round(SUPERSAMPLING * PEN_WIDTH), joint="curve")
    return 255 - np.asarray(image.convert("L").reduce(SUPERSAMPLING))
