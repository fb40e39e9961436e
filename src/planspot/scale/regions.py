"""Divide a page into the regions that may each have a scale, before any scale is known. Sizes are on paper."""

from dataclasses import dataclass, replace

import numpy as np

from planspot.core import Array, Drawing, Origin, Page, Shape, Texts, Viewport
from planspot.core.arrays import compute_group_bounds, compute_ragged_indices, factorize, label_components
from planspot.core.geometry.boxes import (
    BoxIndex,
    compute_box_areas,
    compute_box_centres,
    compute_box_gaps,
    compute_box_sizes,
    contains,
    intersect_boxes,
    pad_boxes,
    transform_box,
    union_boxes,
)
from planspot.scale.measurements import compute_text_centres, parse_length
from planspot.scale.notes import find_noted_ratios

GAPS_MM = (10, 4)  # The clearance between regions. The second applies if the first leaves two notes in one region.
MAX_GRID_CELLS = 600  # Along the longer side.
MAX_SAMPLES = 3_000_000
MIN_BORDER_SPAN = 0.8  # A fraction of the page's width or height.
MAX_MARGIN_AREA = 0.6  # A larger component with few strokes is a title block or border. A fraction of the page.
MIN_VIEW_STROKES = 20
MIN_VIEW_SIDE_MM = 15
MAX_STRIP_WIDTH_MM = 30  # A component this thin and MIN_STRIP_ASPECT times as long is a dimension chain or a bar.
MIN_STRIP_ASPECT = 4
MAX_STROKES_PER_DIMENSION = 10
MAX_CAPTION_GAP_MM = 35
MAX_TEXT_SIZE_MM = 100
MAX_REGIONS = 30
MAX_SATELLITES = 2000


@dataclass(frozen=True, eq=False)
class Region:
    box: Array  # In file coordinates. The boxes of a page's regions are disjoint.
    drawing: Drawing  # The strokes in the box, and the texts in or beside it.


def find_regions(page: Drawing, viewport_boxes: Array) -> list[Region]:
    """Return the regions of a page that is in file coordinates and has `page.scale.hints.paper_mm_per_unit`.

    Args:
        page: One page.
        viewport_boxes: The boxes of its viewports if they differ in scale, shape (n, 4). They are then the regions.
    """
    unit_mm = page.scale.hints.paper_mm_per_unit or 1
    if len(viewport_boxes) > 1 and len(_merge_overlapping(viewport_boxes)) == len(viewport_boxes):
        return _make_regions(page, viewport_boxes, MAX_CAPTION_GAP_MM / unit_mm)
    for gap_mm in GAPS_MM:
        regions = _make_regions(page, _find_view_boxes(page, gap_mm / unit_mm, unit_mm), MAX_CAPTION_GAP_MM / unit_mm)
        if all(len(find_noted_ratios(region.drawing.texts)) < 2 for region in regions):
            break
    return _attach_chains(page, regions, MAX_CAPTION_GAP_MM / unit_mm)


def select_viewports(page: Drawing, placement: Page) -> list[tuple[Array, Viewport]]:
    """Return the viewports that show a model on this page, with their boxes in file coordinates, fullest first."""
    hints = page.scale.hints
    viewports = [viewport for viewport in hints.viewports if viewport.page_number == placement.number]
    boxes = np.reshape(
        [transform_box(item.box, placement.file_matrix) if item.box else placement.file_box for item in viewports],
        (-1, 4),
    )
    centres = compute_box_centres(page.strokes.bounds)
    is_free = np.ones(len(page), bool)
    selected: list[tuple[int, Array, Viewport]] = []
    for index in np.argsort(compute_box_areas(boxes), kind="stable"):
        is_inside = is_free & contains(boxes[index], centres)
        # AutoCAD stores a viewport for the paper itself, without a unit, around those of the model.
        is_paper = len(viewports[index].mm_per_unit) > 1 and any(
            contains(pad_boxes(boxes[index], 2), box) for _, box, _ in selected
        )
        if is_inside.sum() >= min(MIN_VIEW_STROKES, len(page)) and not is_paper:
            selected.append((is_inside.sum(), boxes[index], viewports[index]))
            is_free &= ~is_inside
    return [(box, viewport) for _, box, viewport in sorted(selected, key=lambda entry: -entry[0])]


def _find_view_boxes(page: Drawing, gap: float, unit_mm: float) -> Array:
    """Return disjoint boxes around the large groups of strokes, extended over the small groups beside them."""
    page_box = np.array(next(iter(page.pages.values()), page.extent_mm))
    page_size = compute_box_sizes(page_box)
    is_border = (page.strokes.shape == Shape.LINE) & (
        compute_box_sizes(page.strokes.bounds) > MIN_BORDER_SPAN * page_size
    ).any(1)
    content = page[~is_border & ~page.outlier_mask]
    if not len(content):
        return np.zeros((0, 4))
    component = _label_strokes(content, gap)
    boxes = compute_group_bounds(content.strokes.bounds, component, component.max() + 1)
    stroke_counts = np.bincount(component, content.origin != Origin.GLYPH)
    thickness, length = np.sort(compute_box_sizes(boxes) * unit_mm).T
    is_strip = (thickness < MAX_STRIP_WIDTH_MM) & (length > MIN_STRIP_ASPECT * thickness)
    is_margin = (compute_box_areas(boxes) > MAX_MARGIN_AREA * page_size.prod()) & (stroke_counts < stroke_counts.max())
    is_view = (stroke_counts >= MIN_VIEW_STROKES) & (thickness > MIN_VIEW_SIDE_MM) & ~is_strip & ~is_margin
    views = _merge_overlapping(pad_boxes(boxes[is_view], gap / 100))
    views = views[np.argsort(-compute_box_areas(views), kind="stable")[:MAX_REGIONS]]
    if len(views) < 2:
        return views
    satellites = np.r_[boxes[~is_view & ~is_margin], _compute_text_boxes(page.texts, MAX_TEXT_SIZE_MM / unit_mm)]
    satellites = intersect_boxes(satellites[compute_box_gaps(satellites, page_box) == 0], page_box)
    return _attach_satellites(views, pad_boxes(satellites, gap / 100), MAX_CAPTION_GAP_MM / unit_mm)


def _label_strokes(content: Drawing, gap: float) -> Array:
    """Number the groups of strokes that are separated by about `gap`, on a grid."""
    from scipy import ndimage

    box = union_boxes(content.strokes.bounds)
    cell = max(gap / 3, compute_box_sizes(box).max() / MAX_GRID_CELLS)
    starts, ends, _ = content.strokes.flattened().get_chords()
    sample_counts = (abs(ends - starts).max(1) / cell).astype(np.int64) + 2
    stride = 1 + sample_counts.sum() // MAX_SAMPLES  # On a page that is dense with hatching, some chords suffice.
    starts, ends, sample_counts = starts[::stride], ends[::stride], sample_counts[::stride]
    chord, step = compute_ragged_indices(sample_counts)
    points = starts[chord] + (ends - starts)[chord] * (step / (sample_counts[chord] - 1))[:, None]
    grid = np.zeros((compute_box_sizes(box) / cell).astype(np.int64) + 2, bool)
    cells, first_cells = (
        tuple(((xy - box[:2]) / cell).astype(np.int64).T) for xy in (points, content.strokes.ends[:, 0])
    )
    grid[cells] = grid[first_cells] = True
    return factorize(ndimage.label(ndimage.maximum_filter(grid, 3))[0][first_cells])


def _merge_overlapping(boxes: Array) -> Array:
    while len(boxes):
        left, right = BoxIndex(boxes).query_intersecting(boxes)
        is_overlapping = compute_box_areas(intersect_boxes(boxes[left], boxes[right])) > 0
        group_ids = label_components(left[is_overlapping], right[is_overlapping], len(boxes))
        if group_ids.max() + 1 == len(boxes):
            break
        boxes = compute_group_bounds(boxes, group_ids, group_ids.max() + 1)
    return boxes


def _compute_text_boxes(texts: Texts, max_size: float) -> Array:
    """Return approximate boxes. A text over `max_size`, such as a paragraph read as one line, is reduced to a point."""
    centres = compute_text_centres(texts)
    far_corners = 2 * np.c_[centres.real, centres.imag] - texts.position
    is_large = abs(far_corners - texts.position).max(1) > max_size
    far_corners[is_large] = texts.position[is_large]
    return np.c_[np.minimum(texts.position, far_corners), np.maximum(texts.position, far_corners)]


def _find_nearest_views(views: Array, boxes: Array) -> tuple[Array, Array]:
    """Return the nearest view of each box, and the gap. A view below counts as farther, as captions stand below."""
    gaps = compute_box_gaps(views, boxes[:, None])
    nearest = np.argmin(gaps * np.where(boxes[:, None, 1] > views[:, 3], 2, 1), 1)
    return nearest, gaps[np.arange(len(boxes)), nearest]


def _attach_satellites(views: Array, satellites: Array, max_gap: float) -> Array:
    """Extend each view over its nearest captions, dimensions and bars, as far as it then overlaps no other view."""
    nearest, gaps = _find_nearest_views(views, satellites)
    rows = np.flatnonzero((gaps < max_gap) & ~contains(views[nearest], satellites))
    views = views.copy()
    for row in rows[np.argsort(gaps[rows], kind="stable")][:MAX_SATELLITES]:
        extended = union_boxes(np.array([views[nearest[row]], satellites[row]]))
        if np.count_nonzero(compute_box_gaps(extended, views) == 0) == 1:
            views[nearest[row]] = extended
    return views


def _attach_chains(page: Drawing, regions: list[Region], max_gap: float) -> list[Region]:
    """Merge each region that is only dimension chains into its nearest neighbour, if that then overlaps no other."""
    boxes = {region: region.box for region in regions}
    for chain in filter(_is_chain, regions):
        others = sorted(
            set(boxes) - {chain}, key=lambda other: (compute_box_gaps(boxes[chain], boxes[other]), *other.box)
        )
        if not others or compute_box_gaps(boxes[chain], boxes[others[0]]) > max_gap:
            continue
        merged = union_boxes(np.array([boxes[chain], boxes[others[0]]]))
        notes = find_noted_ratios(chain.drawing.texts) | find_noted_ratios(others[0].drawing.texts)
        if len(notes) < 2 and all(compute_box_gaps(merged, boxes[other]) > 0 for other in others[1:]):
            boxes[others[0]] = merged
            del boxes[chain]
    return regions if len(boxes) == len(regions) else _make_regions(page, np.array(list(boxes.values())), max_gap)


def _is_chain(region: Region) -> bool:
    """Return whether a region has a length written for every few strokes."""
    length_count = sum(parse_length(text) is not None for text in region.drawing.texts.content.tolist())
    return (region.drawing.origin != Origin.GLYPH).sum() <= MAX_STROKES_PER_DIMENSION * length_count


def _make_regions(page: Drawing, boxes: Array, max_caption_gap: float) -> list[Region]:
    if not len(boxes):
        return []
    nearest, gaps = _find_nearest_views(boxes, np.tile(page.texts.position, 2))
    return [
        Region(
            box,
            replace(
                page[contains(box, page.strokes.bounds)],
                texts=page.texts[(nearest == index) & (gaps < max_caption_gap)],
            ),
        )
        for index, box in enumerate(boxes)
    ]
