"""Pages and separately scaled views, and the mappings between their coordinate systems.

- Page coordinates are a PDF page's unrotated user space, in which annotations are placed.
- File coordinates are what a reader returns: the file's units, with the pages upright and side by side.
- Drawing coordinates are true millimetres. They equal the file coordinates times `Drawing.scale.mm_per_unit`, unless a
  page or view has a scale of its own.

The `map_` functions take `shapes` of shape (n, 2) for points, (n, 4) for boxes or (n, k, 2) for polygons, and return
the same shape. All points of one row are mapped by the same matrix.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from planspot.core.arrays import Array, split_rows_by_group
from planspot.core.drawing import Drawing, Page, Scale, Texts
from planspot.core.geometry.boxes import compute_box_centres, compute_box_sizes, contains, pad_boxes, transform_box
from planspot.core.geometry.strokes import Strokes, make_transform, transform_points

GUTTER = 0.1  # A fraction of the wider of two neighbouring pages.
# How far a row may protrude from the view that it is located in, as a fraction of the view's longer side.
STROKE_MARGIN = 1e-7
SHAPE_MARGIN = 0.05


def get_placements(drawing: Drawing) -> tuple[Page, ...]:
    """Return `drawing.placements`. If there are none, return one `Page` per page box, or one for the whole drawing."""
    if drawing.placements:
        return drawing.placements
    matrix = _make_scaling(drawing.scale.mm_per_unit)
    boxes = drawing.pages or {1: drawing.extent_mm}
    return tuple(
        Page(page_number, transform_box(box, np.linalg.inv(matrix)), np.eye(3), matrix)
        for page_number, box in boxes.items()
    )


def locate_shapes(drawing: Drawing, shapes: Array) -> Array:
    """Return the index in `get_placements(drawing)` of the view or page that contains each row, shape (n,)."""
    placements = get_placements(drawing)
    return _locate_boxes(placements, [page.bbox_mm for page in placements], _compute_bounds(shapes), SHAPE_MARGIN)


def get_scales(drawing: Drawing, shapes: Array) -> list[Scale]:
    """Return the scale that applies to each row of `shapes`, which is in drawing coordinates."""
    scales = [page.scale or drawing.scale for page in get_placements(drawing)]
    return [scales[index] for index in locate_shapes(drawing, shapes).tolist()]


def map_to_page(drawing: Drawing, shapes: Array) -> tuple[Array, Array]:
    """Map drawing coordinates to page coordinates.

    Returns:
        The page number of each row, shape (n,), and the mapped shapes. A box is mapped as two opposite corners, which
        are not sorted on a rotated page.
    """
    placements, indices = get_placements(drawing), locate_shapes(drawing, shapes)
    matrices = [np.linalg.inv(page.matrix) for page in placements]
    return np.array([page.number for page in placements])[indices], _transform_rows(shapes, matrices, indices)


def map_to_file(drawing: Drawing, shapes: Array) -> Array:
    """Map drawing coordinates to those of the result file: file coordinates times `drawing.scale.mm_per_unit`."""
    if has_file_layout(drawing):
        return shapes
    return _transform_rows(shapes, _compute_file_matrices(drawing), locate_shapes(drawing, shapes))


def map_from_file(drawing: Drawing, shapes: Array) -> Array:
    """Map the coordinates of the result file to drawing coordinates. This is the inverse of `map_to_file`."""
    if has_file_layout(drawing):
        return shapes
    placements, bounds = drawing.placements, _compute_bounds(shapes) / drawing.scale.mm_per_unit
    indices = _locate_boxes(placements, [page.file_box for page in placements], bounds, SHAPE_MARGIN)
    return _transform_rows(shapes, np.linalg.inv(_compute_file_matrices(drawing)), indices)


def has_file_layout(drawing: Drawing) -> bool:
    """Return whether the drawing coordinates are the file coordinates times `drawing.scale.mm_per_unit`."""
    tolerance = np.array([1e-12, 1e-12, 1e-4])  # The last column is a translation in millimetres.
    return bool((abs(_compute_file_matrices(drawing) - np.eye(3)) < tolerance).all())


def restore_file_layout(drawing: Drawing) -> Drawing:
    """Return the drawing with every page and view at its position in the file, and at `drawing.scale`."""
    if has_file_layout(drawing):
        return replace(drawing, placements=_reset_placements(drawing))
    boxes = [page.bbox_mm for page in drawing.placements]
    moved = _move_content(drawing, drawing.placements, boxes, _compute_file_matrices(drawing))
    return _set_placements(moved, _reset_placements(drawing))


def arrange_pages(drawing: Drawing, placements: Sequence[Page]) -> Drawing:
    """Resize each page and view to its own scale, so that all sizes are true. Strokes and texts keep their rows.

    The first page is not shifted, and the others follow from left to right. A view that becomes smaller relative to
    its page keeps its centre. A view that becomes larger moves above its page, where it overlaps nothing.

    Args:
        drawing: The drawing in any layout.
        placements: Every page from left to right, and any views. Their `matrix` is ignored, and a `scale` of None
            stands for `drawing.scale`. A view takes the strokes that lie entirely in its `file_box`.
    """
    drawing = restore_file_layout(drawing)
    matrices = _compute_layout(placements, drawing.scale)
    to_file_units = _make_scaling(1 / drawing.scale.mm_per_unit)
    boxes = np.array([page.file_box for page in placements]) * drawing.scale.mm_per_unit
    arranged = [
        replace(page, matrix=matrix @ page.file_matrix) for page, matrix in zip(placements, matrices, strict=True)
    ]
    if has_file_layout(unmoved := _set_placements(drawing, arranged)):
        return unmoved
    return _set_placements(_move_content(drawing, placements, boxes, matrices @ to_file_units), arranged)


def concatenate_pages(pages: list[Drawing]) -> Drawing:
    """Lay out single-page drawings from left to right, which defines the file coordinates. The first is not shifted."""
    placed = pages[:1]
    for page in pages[1:]:
        (left, bottom, right, _), (x0, y0, x1, _) = *placed[-1].pages.values(), *page.pages.values()
        placed.append(
            page.apply_transform(make_transform(right + GUTTER * max(right - left, x1 - x0) - x0, bottom - y0))
        )
    names = dict.fromkeys(name for page in placed for name in page.layers)
    layers = {name: index for index, name in enumerate(names)}
    placed = [_reindex_layers(page, layers) for page in placed]
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(page, name) for page in placed]) for name in Drawing.COLUMNS
    }
    return replace(
        placed[0],
        strokes=Strokes.concatenate([page.strokes for page in placed]),
        texts=Texts.concatenate([page.texts for page in placed]),
        pages={page_number: box for page in placed for page_number, box in page.pages.items()},
        placements=tuple(
            replace(placement, file_box=placement.bbox_mm, file_matrix=placement.matrix)
            for page in placed
            for placement in page.placements
        ),
        skipped=dict(sum((Counter(page.skipped) for page in placed), Counter())),
        **columns,
    )


def split_pages(drawing: Drawing) -> list[tuple[Array, Drawing]]:
    """Return the stroke rows and the drawing of each page, with its views and with unchanged coordinates."""
    placements = get_placements(drawing)
    pages = [page for page in placements if not page.is_view]
    boxes = np.array([page.bbox_mm for page in pages])
    stroke_rows = _split_rows(_locate_pages(boxes, compute_box_centres(drawing.strokes.bounds)), len(pages))
    text_rows = _split_rows(_locate_pages(boxes, drawing.texts.position), len(pages))
    parts = []
    for page, rows, texts in zip(pages, stroke_rows, text_rows, strict=True):
        part = replace(drawing[rows], texts=drawing.texts[texts])
        parts.append((rows, _set_placements(part, [other for other in placements if other.number == page.number])))
    return parts


def _make_scaling(factor: float, stretch: float = 1) -> Array:
    return make_transform(scale_x=factor, scale_y=factor * stretch)


def _compute_file_matrices(drawing: Drawing) -> Array:
    """Return the matrix from drawing to result file coordinates for each placement, shape (placement_count, 3, 3)."""
    scaling = _make_scaling(drawing.scale.mm_per_unit)
    matrices = [scaling @ page.file_matrix @ np.linalg.inv(page.matrix) for page in drawing.placements]
    return np.reshape(matrices, (-1, 3, 3))


def _reset_placements(drawing: Drawing) -> tuple[Page, ...]:
    scaling = _make_scaling(drawing.scale.mm_per_unit)
    pages = (page for page in drawing.placements if not page.is_view)
    return tuple(replace(page, matrix=scaling @ page.file_matrix, scale=None) for page in pages)


def _set_placements(drawing: Drawing, placements: Sequence[Page]) -> Drawing:
    boxes = {page.number: page.bbox_mm for page in placements if not page.is_view and page.number in drawing.pages}
    return replace(drawing, placements=tuple(placements), pages=boxes)


def _compute_layout(placements: Sequence[Page], default_scale: Scale) -> Array:
    """Return the matrix from file to drawing coordinates for each placement, shape (placement_count, 3, 3)."""
    scales = [page.scale or default_scale for page in placements]
    matrices = np.array([_make_scaling(scale.mm_per_unit, scale.stretch) for scale in scales])
    boxes = np.array([transform_box(page.file_box, matrix) for page, matrix in zip(placements, matrices, strict=True)])
    sizes = compute_box_sizes(boxes)
    previous: tuple[float, float, float] | None = None  # The right edge, bottom edge and width of the last page.
    for page_index, view_indices in _group_views(placements).items():
        (left, bottom), (width, height) = boxes[page_index, :2], sizes[page_index]
        if previous:
            left, bottom = previous[0] + GUTTER * max(previous[2], width), previous[1]
        matrices[page_index, :2, 2] = (left, bottom) - boxes[page_index, :2]
        right, top = left + width, bottom + height
        for index in view_indices:
            on_page = np.array(transform_box(placements[index].file_box, matrices[page_index]))
            if (sizes[index] <= compute_box_sizes(on_page)).all():
                matrices[index, :2, 2] = compute_box_centres(on_page) - compute_box_centres(boxes[index])
            else:
                top += GUTTER * max(width, sizes[index, 0])
                matrices[index, :2, 2] = (left, top) - boxes[index, :2]
                right, top = max(right, left + sizes[index, 0]), top + sizes[index, 1]
        previous = right, bottom, width
    return matrices


def _group_views(placements: Sequence[Page]) -> dict[int, list[int]]:
    """Return the indices of the views of each page, by the index of the page."""
    index_by_number = {page.number: index for index, page in enumerate(placements) if not page.is_view}
    groups: dict[int, list[int]] = {index: [] for index in index_by_number.values()}
    for index, page in enumerate(placements):
        if page.is_view:
            groups[index_by_number[page.number]].append(index)
    return groups


def _locate_pages(page_boxes: Array, points: Array) -> Array:
    """Return the row in `page_boxes`, which are ordered from left to right, of each of `points`."""
    return np.searchsorted(page_boxes[1:, 0] - GUTTER / 2 * compute_box_sizes(page_boxes[1:])[:, 0], points[:, 0])


def _locate_boxes(placements: Sequence[Page], placement_boxes: Any, boxes: Array, margin: float) -> Array:
    """Return the index of the last view that contains each of `boxes`, or else that of its page."""
    placement_boxes, groups = np.array(placement_boxes), _group_views(placements)
    page_rows = _locate_pages(placement_boxes[list(groups)], compute_box_centres(boxes))
    indices = np.array(list(groups))[page_rows]
    for rows, view_indices in zip(_split_rows(page_rows, len(groups)), groups.values(), strict=True):
        for index in view_indices:
            box = placement_boxes[index]
            indices[rows[contains(pad_boxes(box, margin * compute_box_sizes(box).max()), boxes[rows])]] = index
    return indices


def _split_rows(group_ids: Array, group_count: int) -> list[Array]:
    """Return the rows of each of `group_count` groups, empty ones included."""
    order = np.argsort(group_ids, kind="stable")
    return np.split(order, np.searchsorted(group_ids[order], np.arange(1, group_count)))


def _compute_bounds(shapes: Array) -> Array:
    if not len(shapes):
        return np.zeros((0, 4))
    points = np.reshape(shapes, (len(shapes), -1, 2))
    return np.c_[points.min(1), points.max(1)]


def _transform_rows(shapes: Array, matrices: Any, indices: Array) -> Array:
    mapped = np.array(shapes, np.float64)
    for rows in split_rows_by_group(indices):
        points = transform_points(mapped[rows].reshape(-1, 2), matrices[indices[rows[0]]])
        mapped[rows] = points.reshape(-1, *mapped.shape[1:])
    return mapped


def _move_content(drawing: Drawing, placements: Sequence[Page], boxes: Any, matrices: Array) -> Drawing:
    """Map each stroke and text by the matrix of its placement. `boxes` are the placements' current boxes."""
    strokes, texts = drawing.strokes, drawing.texts
    indices = _locate_boxes(placements, boxes, strokes.bounds, STROKE_MARGIN)
    strokes = replace(strokes, points=_transform_rows(strokes.points, matrices, np.repeat(indices, strokes.counts)))
    indices = _locate_boxes(placements, boxes, _compute_bounds(texts.position), STROKE_MARGIN)
    if groups := split_rows_by_group(indices):
        moved = Texts.concatenate([texts[rows].apply_transform(matrices[indices[rows[0]]]) for rows in groups])
        texts = moved[np.argsort(np.concatenate(groups))]
    return replace(drawing, strokes=strokes, texts=texts)


def _reindex_layers(page: Drawing, layers: dict[str, int]) -> Drawing:
    layer_index = np.array([layers[name] for name in page.layers], np.int32)
    texts = replace(page.texts, layer=layer_index[page.texts.layer])
    return replace(page, layers=tuple(layers), layer=layer_index[page.layer], texts=texts)
