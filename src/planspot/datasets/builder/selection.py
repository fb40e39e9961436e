"""Selection of the strokes that enter a dataset: those of plan views, without anything that identifies the source."""

from dataclasses import replace

import numpy as np

from planspot import analysis
from planspot.core import UNKNOWN, Array, Drawing, Evidence, Origin, Spotting, Taxonomy
from planspot.core.arrays import compute_group_bounds, factorize, split_rows_by_group
from planspot.core.geometry.boxes import compute_box_gaps, compute_box_sizes, contains, union_boxes
from planspot.recognition import find_lettering
from planspot.rules import NameTable, match_words, select_classes

# Site and roof plans are omitted: they show the surroundings, and few of the classes.
DATASET_VIEW_KINDS = (*analysis.FLOOR_KINDS, *analysis.STRUCTURAL_KINDS, "overlap")
MAX_NOTATION_DISTANCE_MM = 10_000  # from the building's box, for grid lines and dimensions
MAX_BACKGROUND_DISTANCE_MM = 2_000  # for all other strokes
CLUSTER_CELL_MM = 1_000
MAX_GRID_CELLS = 1_000  # per axis
# A detached cluster extends the building's box if its stroke length reaches either of these.
MIN_CLUSTER_FRACTION = 0.1  # of the largest cluster's
MIN_WING_LENGTH_MM = 100_000
MAX_STROKE_MM = 2_000_000  # A line from the origin to the site would reveal the site's coordinates.
MAX_GLYPH_MM = 2_000
# Exploded text: more short strokes in one cell of a text layer than a tag's frame and leader have.
LETTER_CELL_MM = 600
MAX_CELL_STROKES = 16
# Bold lettering and logos on any layer, which a plotter fills with many small triangles.
MAX_FRAGMENT_MM = 200
MAX_CELL_FRAGMENTS = 150
# Handwriting: an open curve that is this much longer than its box.
MIN_HANDWRITING_RATIO = 2.5
MIN_HANDWRITING_POINTS = 20
MAX_HANDWRITING_MM = 6_000


def assign_plan_views(labels: Spotting, predicted: Spotting | None) -> Spotting:
    """Return `labels` with the detected views. Any labels in `predicted` stand in for those of unscored strokes."""
    evidence = labels.map_taxonomy(Taxonomy.default())
    label, instance = evidence.label, evidence.instance
    if predicted is not None:
        first_instance = instance.max() + 1
        predicted_instance = np.where(predicted.instance == UNKNOWN, UNKNOWN, first_instance + predicted.instance)
        instance = np.where(label == UNKNOWN, predicted_instance, instance)
        label = np.where(label == UNKNOWN, predicted.map_taxonomy(evidence.taxonomy).label, label)
    label = np.where(label == UNKNOWN, evidence.taxonomy.background, label)
    detected = analysis.detect_views(replace(evidence, label=label, instance=instance, choices=None))
    return replace(labels, views=detected.views, view=detected.view)


def find_plan_strokes(spotting: Spotting) -> Array:
    """Return a mask of the strokes that are in a plan view and near its building, shape (n,)."""
    drawing, view = spotting.drawing, spotting.view
    bounds = drawing.strokes.bounds
    is_plan = [entry.counted if entry.is_corrected else entry.kind in DATASET_VIEW_KINDS for entry in spotting.views]
    is_kept = np.array([*is_plan, False])[view] & ~drawing.outlier_mask
    is_kept &= compute_box_sizes(bounds).max(1) <= MAX_STROKE_MM
    is_building = is_kept & is_building_stroke(spotting)
    for entry in spotting.views:
        if entry.kind == "title_block":
            is_kept &= is_building | ~contains(np.array(entry.bbox_mm), bounds)
    is_anchor = _has_class(spotting, "opening", "circulation", "column", "pile", "foundation", "beam", "parking_space")
    for rows in split_rows_by_group(view):
        if len(rows := rows[is_building[rows]]):
            is_building[rows] = is_anchor[rows] | _find_major_clusters(bounds[rows], drawing.strokes.lengths[rows])
    view_count = len(spotting.views) + 1
    is_kept &= np.bincount(view[is_building], minlength=view_count)[view] > 0
    rows = np.flatnonzero(is_kept)
    boxes = compute_group_bounds(bounds[is_building], view[is_building], view_count)[view[rows]]
    is_notation = _has_class(spotting, "axis", "dimension")[rows]
    max_distance = np.where(is_notation, MAX_NOTATION_DISTANCE_MM, MAX_BACKGROUND_DISTANCE_MM)
    is_border = contains(bounds[rows], boxes) & ~is_building[rows]
    is_kept[rows] = (compute_box_gaps(boxes, bounds[rows]) <= max_distance) & ~is_border
    return is_kept


def _find_major_clusters(bounds: Array, lengths: Array) -> Array:
    """Return a mask of the strokes whose cluster of neighbours is not far smaller than the largest, as a logo is."""
    from scipy import ndimage

    extent = union_boxes(bounds)
    cell_mm = max(CLUSTER_CELL_MM, compute_box_sizes(extent).max() / MAX_GRID_CELLS)
    x0, y0, x1, y1 = ((bounds - np.tile(extent[:2], 2)) // cell_mm).astype(np.int64).T
    differences = np.zeros((x1.max() + 2, y1.max() + 2), np.int64)
    for x, y, sign in ((x0, y0, 1), (x1 + 1, y0, -1), (x0, y1 + 1, -1), (x1 + 1, y1 + 1, 1)):
        np.add.at(differences, (x, y), sign)
    cluster = ndimage.label(differences.cumsum(0).cumsum(1), np.ones((3, 3)))[0][x0, y0]
    cluster_lengths = np.bincount(cluster, lengths)
    return (cluster_lengths >= min(MIN_CLUSTER_FRACTION * cluster_lengths.max(), MIN_WING_LENGTH_MM))[cluster]


def is_building_stroke(spotting: Spotting) -> Array:
    """Return whether each stroke has a class other than notation and background, shape (n,)."""
    is_notation = _has_class(spotting, "notation", "axis", "dimension", "label", "marker")
    return ~np.isin(spotting.label, (UNKNOWN, spotting.taxonomy.background)) & ~is_notation


def find_dropped_names(drawing: Drawing, table: NameTable) -> tuple[Array, Array]:
    """Return whether `table` gives each layer, and each block, the class `drop`."""
    layers = [table.match_layer(name, drawing.source) for name in drawing.layers]
    blocks = [table.match_block(name, drawing.source) for name in drawing.blocks]
    is_dropped = np.array([bool(match and match.is_dropped) for match in layers + blocks], bool)
    return is_dropped[: len(layers)], is_dropped[len(layers) :]


def select_by_names(drawing: Drawing, layer_mask: Array, block_mask: Array) -> Array:
    """Return a mask of the strokes on the masked layers, or at any depth in a reference to or on them, shape (n,)."""
    references = drawing.references
    is_selected = np.append(block_mask[references.block] | layer_mask[references.layer], False)
    for row, parent in enumerate(references.parent.tolist() if is_selected.any() else ()):
        is_selected[row] |= is_selected[parent]
    return layer_mask[drawing.layer] | is_selected[drawing.reference]


def find_identifying_strokes(spotting: Spotting) -> Array:
    """Return a mask of title blocks, logos, signatures and lettering on any layer, shape (n,)."""
    drawing = spotting.drawing
    is_title = select_by_names(
        drawing, *(match_words(names, "@title_block") for names in (drawing.layers, drawing.blocks))
    )
    is_building = is_building_stroke(spotting)
    size = compute_box_sizes(drawing.strokes.bounds).max(1)
    is_exempt = (is_building & (spotting.evidence == Evidence.PERSON)) | (drawing.origin == Origin.DIMENSION)
    rows = np.flatnonzero((size < MAX_GLYPH_MM) & ~is_exempt & ~is_title)
    is_label = _has_class(spotting, "label") & (size < LETTER_CELL_MM) & (drawing.origin != Origin.LEADER)
    is_fragment = (size < MAX_FRAGMENT_MM) & (spotting.instance == UNKNOWN) & (drawing.origin != Origin.HATCH)
    is_lettering = _find_crowded_strokes(drawing, is_label, MAX_CELL_STROKES) | (drawing.origin == Origin.GLYPH)
    is_lettering |= _find_crowded_strokes(drawing, is_fragment, MAX_CELL_FRAGMENTS)
    is_lettering[rows] |= find_lettering(drawing[rows], must_be_legible=is_building[rows])
    return is_title | (~is_exempt & (is_lettering | (_find_handwriting(drawing, size) & ~is_building)))


def _has_class(spotting: Spotting, *names: str) -> Array:
    return np.append(select_classes(spotting.taxonomy, *names), False)[spotting.label]


def _find_crowded_strokes(drawing: Drawing, is_candidate: Array, max_count: int) -> Array:
    """Return a mask of the candidates in or beside a cell that has over `max_count` of them, in any order."""
    cells = drawing.strokes.bounds[:, :2] // LETTER_CELL_MM
    cell_index = factorize(cells[is_candidate])
    dense_cells = np.unique(cells[is_candidate][np.bincount(cell_index)[cell_index] > max_count] @ [1, 1j])
    # A word's first and last letters may extend into sparse cells.
    neighbour_cells = dense_cells[:, None] + [x + 1j * y for x in (-1, 0, 1) for y in (-1, 0, 1)]
    return is_candidate & np.isin(cells @ [1, 1j], neighbour_cells)


def _find_handwriting(drawing: Drawing, size: Array) -> Array:
    strokes = drawing.strokes
    is_open = abs(strokes.ends[:, 0] - strokes.ends[:, 1]).max(1) > 0.01 * size
    is_winding = (strokes.counts >= MIN_HANDWRITING_POINTS) & (strokes.lengths > MIN_HANDWRITING_RATIO * size)
    return is_open & is_winding & (size < MAX_HANDWRITING_MM)
