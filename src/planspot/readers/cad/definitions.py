"""A document's block definitions as arrays, and the size of their expansion."""

from dataclasses import dataclass

import numpy as np

from planspot.core import TEXT, Array, Origin, ReadError
from planspot.core.arrays import compute_offsets, compute_ragged_indices
from planspot.readers import limits
from planspot.readers.cad.document import Document, Insert, Text
from planspot.readers.cad.shapes import Z_AXIS, compute_plane_axes


@dataclass(frozen=True)
class Members:
    """An index from each block to its rows in a table of strokes, texts or inserts."""

    entity: Array  # the entity index per table row
    rows: Array  # table rows sorted by block, then by entity
    offsets: Array

    @property
    def counts(self) -> Array:
        return np.diff(self.offsets)

    def select_rows(self, blocks: Array) -> tuple[Array, Array]:
        """Return the index in `blocks` and the table row of every member of each of `blocks`."""
        block_index, local_index = compute_ragged_indices(self.counts[blocks])
        return block_index, self.rows[self.offsets[blocks][block_index] + local_index]


class Definitions:
    """The content of every block in block coordinates, excluding entities on frozen layers."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.block, style, self.origin = np.array(document.entities).reshape(-1, 3).T
        self.style = np.array(list(document.styles), np.int32).reshape(-1, 4)[style]
        self.handles = np.array(document.handles, TEXT)
        layer = self.style[:, 0]
        # Layer 0 inherits the layer of the reference, so its visibility is resolved during expansion.
        self.is_frozen = np.array([entry.frozen for entry in document.layers])[layer] & (layer != 0)
        self._plane = np.zeros(len(layer), np.int32)
        self._plane[list(document.normals)] = np.arange(1, len(document.normals) + 1)
        self._axes = compute_plane_axes(np.array([Z_AXIS, *document.normals.values()]))
        self._collect_strokes()
        self._collect_texts()
        self._collect_inserts()

    def _index_members(self, entity: Array) -> Members:
        rows = np.flatnonzero(~self.is_frozen[entity])
        block = self.block[entity[rows]]
        counts = np.bincount(block, minlength=len(self.document.blocks))
        return Members(entity, rows[np.lexsort((entity[rows], block))], compute_offsets(counts))

    def _transform_to_block(self, entity: Array, vectors: Array) -> Array:
        """Transform `vectors`, shape (n, 3), from object to block coordinates, in place."""
        tilted = np.flatnonzero(self._plane[entity])
        vectors[tilted] = np.einsum("nij,nj->ni", self._axes[self._plane[entity[tilted]]], vectors[tilted])
        return vectors

    def _collect_strokes(self) -> None:
        self.parts = parts = self.document.shapes.build_parts()
        self.points = self._transform_to_block(np.repeat(parts.entity, parts.counts), parts.points)
        self.point_offsets = compute_offsets(parts.counts)[:-1]
        self.strokes = self._index_members(parts.entity)
        part_counts = np.bincount(parts.entity, minlength=len(self.handles))
        part_index = np.empty(len(parts.entity), np.int64)
        part_index[np.argsort(parts.entity, kind="stable")] = compute_ragged_indices(part_counts)[1]
        self.stroke_ids = append_indices(self.handles[parts.entity], part_index, part_counts[parts.entity] > 1)

    def _collect_texts(self) -> None:
        text = _transpose_rows([text for text in self.document.texts if text.content], Text._fields)
        entity, angle = np.array(text["entity"], np.int64), np.array(text["angle"], np.float64)
        self.texts = self._index_members(entity)
        self.text_content = np.array(text["content"], TEXT)
        self.text_position = self._transform_to_block(entity, np.array(text["position"], np.float64).reshape(-1, 3))
        self.text_baseline = self._transform_to_block(entity, np.c_[np.cos(angle), np.sin(angle), np.zeros(len(angle))])
        self.text_height = np.abs(np.array(text["height"], np.float64))

    def _collect_inserts(self) -> None:
        insert = _transpose_rows(self.document.inserts, Insert._fields)
        entity, self.target = np.array(insert["entity"], np.int64), np.array(insert["block"], np.int64)
        position, scale = (np.array(insert[name], np.float64).reshape(-1, 3, 1) for name in ("position", "scale"))
        spacing, grid = (np.array(insert[name], np.float64).reshape(-1, 2) for name in ("spacing", "grid"))
        self.inserts = self._index_members(entity)
        # Before R14 a hatch was saved as a block of its lines.
        is_hatch = np.array([block.name.upper().startswith("*X") for block in self.document.blocks])
        self.origin[entity[is_hatch[self.target]]] = Origin.HATCH
        self.grid = np.where(spacing != 0, np.clip(grid, 1, 2**31), 1).astype(np.int64)

        rotation = np.tile(np.eye(3), (len(entity), 1, 1))
        rotation[:, 0, 0] = rotation[:, 1, 1] = np.cos(insert["angle"])
        rotation[:, 1, 0] = np.sin(insert["angle"])
        rotation[:, 0, 1] = -rotation[:, 1, 0]
        axes = self._axes[self._plane[entity]]
        rotated_axes = axes @ rotation
        linear = rotated_axes * np.where(scale == 0, 1, scale).transpose(0, 2, 1)
        base = np.array([block.base for block in self.document.blocks], np.float64)[self.target, :, None]
        self.matrix = np.concatenate([linear, axes @ position - linear @ base], 2)  # 3 × 4 each
        self.matrix[np.array(insert["is_grid_only"], bool)] = np.eye(3, 4)
        self.grid_steps = rotated_axes[:, :, :2] * spacing[:, None]

    def count_strokes(self, root: int) -> float:
        """Return the number of strokes that block `root` expands to, without expanding it.

        Raises:
            ReadError: A block contains itself.
            LimitError: The expansion would exceed a limit of size or depth.
        """
        path, blocks = self.document.path, self.document.blocks
        rows = self.strokes.rows
        points = np.bincount(self.block[self.strokes.entity[rows]], self.parts.counts[rows], len(blocks))
        rows = self.texts.rows
        lengths = np.strings.str_len(self.text_content[rows])
        characters = np.bincount(self.block[self.texts.entity[rows]], lengths, len(blocks))
        totals = np.c_[self.strokes.counts, points, self.texts.counts, characters, np.ones(len(blocks))]
        copies = self.grid.prod(1, dtype=np.float64)
        depths = dict.fromkeys(np.flatnonzero(self.inserts.counts == 0).tolist(), 0)

        def accumulate_totals(block: int, ancestors: tuple[int, ...]) -> int:
            if block in ancestors:
                raise ReadError(f"{path}: block {blocks[block].name!r} contains itself; repair it with AUDIT")
            limits.check_depth(path, len(ancestors) + depths.get(block, 0))
            if block not in depths:
                inserts = self.inserts.rows[self.inserts.offsets[block] : self.inserts.offsets[block + 1]]
                children = self.target[inserts].tolist()
                depths[block] = 1 + max(accumulate_totals(child, (*ancestors, block)) for child in set(children))
                totals[block] = np.minimum(totals[block] + copies[inserts] @ totals[children], 1e30)
            return depths[block]

        accumulate_totals(root, ())
        stroke_count, point_count, text_count, character_count, placed_count = totals[root].tolist()
        limits.check_strokes(path, stroke_count)
        limits.check_points(path, point_count)
        limits.check_strokes(path, text_count, "texts")
        limits.check_characters(path, character_count)
        limits.check_strokes(path, placed_count - 1, "block references")
        return stroke_count


def append_indices(ids: Array, indices: Array, mask: Array, separator: str = ":") -> Array:
    """Append `separator` and `indices` to the `ids` selected by `mask`, in place, and return `ids`."""
    if mask.any():
        suffixes = np.array([f"{separator}{value}" for value in range(indices[mask].max() + 1)], TEXT)
        ids[mask] += suffixes[indices[mask]]
    return ids


def _transpose_rows(rows: list, names: tuple[str, ...]) -> dict[str, list]:
    return {name: [row[column] for row in rows] for column, name in enumerate(names)}
