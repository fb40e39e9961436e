"""Expand a document's block references, one nesting level at a time, into a `Drawing`."""

from collections import Counter

import numpy as np

from planspot.core import TEXT, Array, Diagnostic, Drawing, Origin, References, Strokes, Texts
from planspot.core.arrays import compute_offsets, compute_ragged_indices
from planspot.readers.cad.definitions import Definitions, append_indices
from planspot.readers.cad.document import BY_BLOCK, BY_LAYER, HIDDEN, Document
from planspot.readers.cad.masking import Sources, remove_hidden_content
from planspot.readers.cad.placements import MAX_COORDINATE, Placements
from planspot.readers.cad.plotting import Items, find_unplotted

ZERO_LENGTH, DAMAGED = "zero length in plan", "damaged geometry"
# The most strokes in model space that are strays beside a plan in a layout, with and without a viewport on them.
MAX_VIEWED_OUTLIERS, MAX_OUTLIERS = 8, 200
MIN_LAYOUT_STROKES, MIN_LAYOUT_RATIO = 30, 5


def expand_blocks(document: Document, model_space: int) -> Drawing:
    """Return the visible strokes and texts of model space or, if that holds no plan, of the largest layout."""
    definitions = Definitions(document)
    root = _select_space(definitions, model_space)
    return _Expansion(definitions, root).build_drawing(is_model_space=root == model_space)


def _select_space(definitions: Definitions, model_space: int) -> int:
    document, model_count = definitions.document, int(definitions.count_strokes(model_space))
    if model_count > MAX_OUTLIERS:
        return model_space
    sizes = {row: definitions.count_strokes(row) for row, block in enumerate(document.blocks) if block.is_layout}
    layout = max(sizes, key=sizes.__getitem__, default=model_space)
    min_count = max(MIN_LAYOUT_STROKES, MIN_LAYOUT_RATIO * model_count) if model_count else 1
    has_viewport = any(viewport.block == layout for viewport in document.viewports)
    if sizes.get(layout, 0) < min_count or (has_viewport and model_count > MAX_VIEWED_OUTLIERS):
        return model_space
    state = "has too few strokes for a plan ({stroke_count})" if model_count else "is empty"
    template = "Model space " + state + ", so the paper-space layout with the most strokes was read."
    document.diagnostics.append(Diagnostic("empty_model_space", template, stroke_count=model_count))
    return layout


class _Expansion:
    def __init__(self, definitions: Definitions, root: int) -> None:
        self.definitions, self.document = definitions, definitions.document
        layers = self.document.layers
        self.layer_style = np.array([(0, e.colour, e.linetype, e.lineweight) for e in layers], np.int32)
        self.is_hidden = np.array([layer.off or layer.frozen for layer in layers])
        self.skipped: Counter[str] = Counter()
        self.placements = self._build_placements(root)

    def _build_placements(self, root: int) -> Placements:
        no_index, zeros = np.array([-1]), np.zeros((1, 4), np.int32)
        identity = np.eye(2, 4)[None]
        zero = zeros[0, :1]
        level = Placements(np.array([root]), no_index, no_index, zero, identity, zeros, zero, np.array([""], TEXT))
        levels, start_index = [], 0
        while len(level.block):
            levels.append(level)
            level, start_index = self._expand_level(level, start_index), start_index + len(level.block)
        return Placements(*(np.concatenate(column) for column in zip(*levels, strict=True)))

    def _expand_level(self, level: Placements, start_index: int) -> Placements:
        definitions = self.definitions
        parent, insert = definitions.inserts.select_rows(level.block)
        if self.document.layers[0].frozen:
            is_shown = self._resolve_style(level, parent, definitions.inserts.entity[insert])[0][:, 0] != 0
            parent, insert = parent[is_shown], insert[is_shown]
        cells = definitions.grid[insert].prod(1)
        insert_index, cell = compute_ragged_indices(cells)
        parent, insert = parent[insert_index], insert[insert_index]
        entity = definitions.inserts.entity[insert]
        row, column = np.divmod(cell, definitions.grid[insert, 0])
        local = definitions.matrix[insert]
        local[:, :, 3] += np.einsum("nij,nj->ni", definitions.grid_steps[insert], np.c_[column, row])
        matrix = level.matrix[parent, :, :3] @ local
        matrix[:, :, 3] += level.matrix[parent, :, 3]
        prefix = level.prefix[parent] + append_indices(definitions.handles[entity], cell, cells[insert_index] > 1) + "/"
        style, origin = self._resolve_style(level, parent, entity)
        return Placements(definitions.target[insert], start_index + parent, entity, cell, matrix, style, origin, prefix)

    def _resolve_style(self, placements: Placements, placement: Array, entity: Array) -> tuple[Array, Array]:
        """Return the style and origin of each entity after inheritance from its placement."""
        style, parent_style = self.definitions.style[entity], placements.style[placement]
        style[:, 0] = np.where(style[:, 0] == 0, parent_style[:, 0], style[:, 0])
        style = np.select([style == BY_LAYER, style == BY_BLOCK], [self.layer_style[style[:, 0]], parent_style], style)
        origin = placements.origin[placement]
        return style, np.where(origin == Origin.PLAIN, self.definitions.origin[entity], origin)

    def build_drawing(self, is_model_space: bool) -> Drawing:
        definitions, placements = self.definitions, self.placements
        placement, part = definitions.strokes.select_rows(placements.block)
        style, origin = self._resolve_style(placements, placement, definitions.strokes.entity[part])
        strokes = self._build_strokes(placement, part)
        keep = self._filter_strokes(strokes, style[:, 0])
        texts, text_sources, parent_layer = self._build_texts()
        layer, centres = (
            style[keep, 0],
            (strokes.points[strokes.offsets[:-1]] + strokes.points[strokes.offsets[1:] - 1]) / 2,
        )
        is_unplotted, is_text_unplotted = find_unplotted(
            self.document,
            placements,
            Items(placement[keep], layer, centres[keep], layer),
            Items(text_sources.placement, texts.layer, texts.position, parent_layer),
            is_model_space,
        )
        self.skipped[HIDDEN] += int(is_unplotted.sum())
        keep[keep] = ~is_unplotted
        if not keep.all():
            strokes = strokes[keep]
            placement, part, style, origin = (column[keep] for column in (placement, part, style, origin))
        references, blocks, reference_index = self._build_references()
        self._count_skipped()
        ids = definitions.stroke_ids[part]
        drawing = Drawing(
            strokes,
            ids=placements.prefix[placement] + ids if len(placements.block) > 1 else ids,
            layer=style[:, 0].copy(),
            colour=style[:, 1].astype(np.uint32),
            linetype=style[:, 2].copy(),
            lineweight=(style[:, 3] / 100).astype(np.float32),
            origin=origin.astype(np.uint8),
            reference=reference_index[placement],
            layers=tuple(layer.name for layer in self.document.layers),
            linetypes=tuple(self.document.linetypes),
            blocks=blocks,
            references=references,
            texts=texts[~is_text_unplotted],
            source=self.document.path,
            skipped=dict((+self.skipped).most_common()),
            diagnostics=tuple(self.document.diagnostics),
        )
        drawing.polyline_widths.update(self._build_widths(drawing.ids, placement, definitions.strokes.entity[part]))
        sources = Sources(placement, definitions.strokes.entity[part], style[:, 1])
        text_sources = Sources(*(column[~is_text_unplotted] for column in text_sources))
        return remove_hidden_content(drawing, definitions, placements, sources, text_sources).drop_unused_layers()

    def _build_widths(self, ids: Array, placement: Array, entity: Array) -> dict[str, float]:
        """Return the width in the plan of each stroke of a wide polyline, by id."""
        widths = self.document.shapes.widths
        rows = np.flatnonzero(np.isin(entity, list(widths)))
        scale_factors = np.sqrt(abs(np.linalg.det(self.placements.matrix[placement[rows], :, :2])))
        values = scale_factors * [widths[index] for index in entity[rows].tolist()]
        return dict(zip(ids[rows].tolist(), values.tolist(), strict=True))

    def _build_strokes(self, placement: Array, part: Array) -> Strokes:
        definitions = self.definitions
        counts = definitions.parts.counts[part]
        stroke, local_index = compute_ragged_indices(counts)
        point_rows = definitions.point_offsets[part][stroke] + local_index
        points = self._transform_to_plan(placement[stroke], definitions.points[point_rows])
        return Strokes(points, compute_offsets(counts), definitions.parts.sweep[part])

    def _transform_to_plan(self, placement: Array, points: Array, is_direction: bool = False) -> Array:
        """Transform block coordinates to the plan, one axis at a time to avoid a matrix per point."""
        matrix = self.placements.matrix
        result = np.zeros((len(placement), 2)) if is_direction else matrix[:, :, 3][placement]
        for axis in range(3):
            if matrix[:, :, axis].any():
                result += matrix[:, :, axis][placement] * points[:, axis, None]
        return result

    def _filter_strokes(self, strokes: Strokes, layer: Array) -> Array:
        """Return a mask of the visible, finite strokes of non-zero length, and count the others as skipped."""
        if not len(strokes):
            return np.zeros(0, bool)
        low, high = (extreme.reduceat(strokes.points, strokes.offsets[:-1]) for extreme in (np.minimum, np.maximum))
        magnitude = np.maximum(-low, high).max(1)
        keep = np.ones(len(strokes), bool)
        for reason, is_valid in (
            (HIDDEN, ~self.is_hidden[layer]),
            (DAMAGED, (magnitude < MAX_COORDINATE) & np.isfinite(strokes.sweep)),
            (ZERO_LENGTH, (high - low).max(1) > 1e-12 * magnitude),
        ):
            self.skipped[reason] += int((keep & ~is_valid).sum())
            keep &= is_valid
        return keep

    def _build_references(self) -> tuple[References, tuple[str, ...], Array]:
        """Return the reference table, the block names, and the innermost reference of each placement."""
        placements = self.placements
        is_reference = (placements.origin == Origin.PLAIN) & (placements.parent >= 0)
        rows = np.flatnonzero(is_reference)
        innermost = np.where(is_reference, np.cumsum(is_reference) - 1, -1).astype(np.int32)
        ancestor = np.where(is_reference, np.arange(len(innermost)), np.maximum(placements.parent, 0))
        while (ancestor != ancestor[ancestor]).any():
            ancestor = ancestor[ancestor]
        innermost = innermost[ancestor]
        used, block = np.unique(placements.block[rows], return_inverse=True)
        ids = np.strings.rstrip(placements.prefix[rows], "/")
        parent = innermost[placements.parent[rows]]
        references = References(ids, block.astype(np.int32), parent, placements.style[rows, 0])
        return references, tuple(self.document.blocks[row].name for row in used), innermost

    def _build_texts(self) -> tuple[Texts, Sources, Array]:
        """Return the texts on visible layers, their sources, and the layer of each attribute's block reference."""
        definitions = self.definitions
        placement, row = definitions.texts.select_rows(self.placements.block)
        entity, parents = definitions.texts.entity[row], np.arange(len(definitions.block))
        parents[list(self.document.parents)] = list(self.document.parents.values())
        layer, colour = self._resolve_style(self.placements, placement, entity)[0][:, :2].T
        parent_layer = self._resolve_style(self.placements, placement, parents[entity])[0][:, 0]
        position = self._transform_to_plan(placement, definitions.text_position[row])
        baseline = self._transform_to_plan(placement, definitions.text_baseline[row], is_direction=True)
        scale_factor = np.sqrt(np.abs(np.linalg.det(self.placements.matrix[:, :, :2])))
        height = definitions.text_height[row] * scale_factor[placement]
        angle = np.arctan2(baseline[:, 1], baseline[:, 0])
        keep = ~self.is_hidden[layer] & (np.abs(np.c_[position, height, angle]) < MAX_COORDINATE).all(1)
        texts = Texts(definitions.text_content[row], position, height, angle, layer)[keep]
        return texts, Sources(placement[keep], entity[keep], colour[keep]), parent_layer[keep]

    def _count_skipped(self) -> None:
        definitions, blocks = self.definitions, self.document.blocks
        copies = np.bincount(self.placements.block, minlength=len(blocks))
        self.skipped[HIDDEN] += int(copies[definitions.block[definitions.is_frozen]].sum())
        for row in np.flatnonzero(copies):
            block, copy_count = blocks[row], int(copies[row])
            self.skipped.update({reason: skipped_count * copy_count for reason, skipped_count in block.skipped.items()})
            if block.diagnostic:
                self.document.diagnostics.append(block.diagnostic)
            if not block.defined:
                self.skipped["reference to a missing block"] += copy_count
