"""Classification of block references as symbols, containers of symbols, or parts of a symbol."""

from functools import cached_property

import numpy as np

from planspot.core import UNKNOWN, Array, Drawing, Taxonomy
from planspot.core.arrays import compute_group_bounds, split_rows_by_group
from planspot.core.geometry.boxes import compute_box_sizes
from planspot.rules.table import NameTable, allows_only, select_classes
from planspot.rules.words import match_words

UNCLASSIFIED_MAX_MM = 4_500  # the longest symbol of no known class...
THIN_MM, THIN_MAX_MM = 600, 12_000  # ...unless it is as thin as a window
STANDALONE_MIN_MM = 280  # the minimum shorter side of a nested block that may be a symbol
PAIR_MAX_MM = 2_700  # the longest symbol made of two identical halves, such as a double door
ROOM_MIN_MM = 1_200
ROOM_WALL_MM = 5_000  # more wall than the jambs of a door or window

# The minimum and maximum longer side of a symbol's axis-aligned bounding box, which rotation enlarges.
LONGER_SIDE_MM = {
    "door": (400, 8_000),
    "window": (200, 15_000),
    "column": (60, 3_500),
    "stair": (500, 20_000),
    "escalator": (2_000, 35_000),
    "lift": (800, 8_000),
    "furniture": (150, 8_000),
    "fixture": (100, 4_000),
    "appliance": (100, 4_000),
    "hole": (50, 30_000),
    "pile": (150, 4_000),
    "parking_space": (1_500, 15_000),
    "hydrant": (100, 2_500),
}
DEFAULT_SIZE_LIMITS_MM = (0, 10_000)


def get_size_limits(taxonomy: Taxonomy) -> Array:
    """Return the minimum and maximum longer side of each class's symbols in mm, shape (class_count, 2)."""
    return np.array([LONGER_SIDE_MM.get(name, DEFAULT_SIZE_LIMITS_MM) for name in taxonomy.names], np.float64)


def compute_box_sides(boxes: Array) -> tuple[Array, Array]:
    """Return the shorter and the longer side of each box; 0 for an empty box."""
    sizes = np.maximum(compute_box_sizes(boxes), 0)
    return sizes.min(1), sizes.max(1)


def find_symbol_references(drawing: Drawing, table: NameTable | None = None) -> Array:
    """Return the row in `drawing.references` of each stroke's symbol, or UNKNOWN, shape (n,).

    A symbol is the outermost reference that is not a container, such as a floor, an apartment or a dining set.
    """
    if not len(drawing.references):
        return np.full(len(drawing), UNKNOWN, np.int32)
    tree = _ReferenceTree(drawing, table or NameTable.default())
    is_container = tree.reduce_subtrees(tree.is_too_large() | tree.is_mixed() | tree.contains_symbols(), np.logical_or)
    symbol = np.full(tree.reference_count + 1, UNKNOWN, np.int32)
    for level in tree.levels:
        inherited = symbol[tree.parent[level]]
        symbol[level] = np.where((inherited != UNKNOWN) | is_container[level], inherited, level)
    return symbol[drawing.reference]


class _ReferenceTree:
    """Aggregates over each block reference and its nested references."""

    def __init__(self, drawing: Drawing, table: NameTable) -> None:
        self.drawing, self.taxonomy = drawing, table.taxonomy
        self.parent, self.block = drawing.references.parent, drawing.references.block
        self.reference_count = len(self.parent)
        self.layers, blocks = table.match_layers(drawing), table.match_blocks(drawing)
        self.block_classes = blocks.choices[self.block] & self.taxonomy.countable
        self.kind = blocks.kind[self.block]
        # Tags and dimensions inside a block do not count towards its size.
        is_notation = allows_only(self.layers.choices, select_classes(self.taxonomy, "notation"))
        self.rows = np.flatnonzero((drawing.reference != UNKNOWN) & ~is_notation[drawing.layer])
        self.reference, self.layer = drawing.reference[self.rows], drawing.layer[self.rows]
        self.short_side, self.long_side = self._compute_sides(self.rows)

    @cached_property
    def levels(self) -> list[Array]:
        """The references at each depth, outermost first."""
        depth, ancestor = np.zeros(self.reference_count, np.int64), self.parent
        while (nested := ancestor != UNKNOWN).any():
            depth += nested
            ancestor = np.where(nested, self.parent[ancestor], UNKNOWN)
        return split_rows_by_group(depth)

    def reduce_subtrees(self, values: Array, operation: np.ufunc) -> Array:
        """Reduce the value of each reference and those of its descendants with `operation`."""
        values = values.copy()
        for level in reversed(self.levels[1:]):
            operation.at(values, self.parent[level], values[level])
        return values

    def _compute_sides(self, rows: Array) -> tuple[Array, Array]:
        boxes = compute_group_bounds(
            self.drawing.strokes.bounds[rows], self.drawing.reference[rows], self.reference_count
        )
        return compute_box_sides(
            np.c_[self.reduce_subtrees(boxes[:, :2], np.minimum), self.reduce_subtrees(boxes[:, 2:], np.maximum)]
        )

    def _count_children(self, mask: Array) -> Array:
        return np.bincount(self.parent[mask & (self.parent != UNKNOWN)], minlength=self.reference_count)

    @cached_property
    def layer_classes(self) -> tuple[Array, Array]:
        """The countable classes that any, and that all, of a reference's layers with countable classes allow."""
        countable = self.layers.choices & self.taxonomy.countable
        is_informative = (countable.sum(1) > 0)[self.layer]
        pairs = np.unique(self.reference[is_informative].astype(np.int64) * len(countable) + self.layer[is_informative])
        reference, layer = np.divmod(pairs, len(countable))
        allowed_by_any, allowed_by_all = np.zeros_like(self.block_classes), np.ones_like(self.block_classes)
        np.logical_or.at(allowed_by_any, reference, countable[layer])
        np.logical_and.at(allowed_by_all, reference, countable[layer])
        return self.reduce_subtrees(allowed_by_any, np.logical_or), self.reduce_subtrees(allowed_by_all, np.logical_and)

    @cached_property
    def classes(self) -> Array:
        return np.where(self.block_classes.sum(1, keepdims=True) > 0, self.block_classes, self.layer_classes[0])

    def is_too_large(self) -> Array:
        limit = (self.classes * get_size_limits(self.taxonomy)[:, 1]).max(1)
        too_large = self.long_side > np.where(
            limit > 0, limit, np.where(self.short_side < THIN_MM, THIN_MAX_MM, UNCLASSIFIED_MAX_MM)
        )
        # A window is long on one axis only; a block that is large on both contains all windows of a room.
        is_opening = self._is_only("opening")
        too_large |= is_opening & ~self.block_classes.any(1) & (self.short_side > UNCLASSIFIED_MAX_MM)
        full_length = self._compute_sides(np.flatnonzero(self.drawing.reference != UNKNOWN))[1]
        return too_large | ((self.long_side == 0) & (full_length > UNCLASSIFIED_MAX_MM))

    def is_mixed(self) -> Array:
        """Return a mask of references that contain a room's walls, or strokes on layers of different classes."""
        is_wall = allows_only(self.layers.choices, select_classes(self.taxonomy, "wall"))
        allowed_by_any, allowed_by_all = self.layer_classes
        wall_length = np.bincount(
            self.reference, self.drawing.strokes.lengths[self.rows] * is_wall[self.layer], self.reference_count
        )
        # A block on layer 0 inherits its reference's layer, so a door placed on the wall layer is all "wall".
        is_room = (
            allowed_by_any.any(1)
            & (self.reduce_subtrees(wall_length, np.add) > ROOM_WALL_MM)
            & (self.short_side > ROOM_MIN_MM)
        )
        is_room &= ~(self.block_classes & select_classes(self.taxonomy, "opening", "circulation")).any(1)
        return is_room | (
            ~allowed_by_all.any(1)
            & ~self.block_classes.any(1)
            & ~self._is_only("opening")
            & (self.long_side > ROOM_MIN_MM)
        )

    def contains_symbols(self) -> Array:
        """Return a mask of references whose children are standalone symbols, by name or else by size."""
        is_part = match_words(self.drawing.blocks, "@part")[self.block]
        is_named = self.block_classes.any(1)
        min_length = np.where(self.block_classes, get_size_limits(self.taxonomy)[:, 0], np.inf).min(1)
        is_symbol = is_named & ~is_part & (self.long_side >= min_length)
        is_standalone = is_symbol | (~is_named & ~is_part & (self.short_side >= STANDALONE_MIN_MM))
        symbol_count, standalone_count = self._count_children(is_symbol), self._count_children(is_standalone)

        child_blocks = np.unique(np.c_[self.parent, self.block][is_standalone & (self.parent != UNKNOWN)], axis=0)
        is_pair = (standalone_count == 2) & (np.bincount(child_blocks[:, 0], minlength=self.reference_count) == 1)
        is_door = self._is_only("door")
        is_pair &= (self.long_side <= PAIR_MAX_MM) & (self._count_children(is_symbol & ~is_door) == 0)
        has_symbols = (
            (symbol_count > 0) | (standalone_count > 1) | ((standalone_count == 1) & (self.short_side > PAIR_MAX_MM))
        )
        is_unnamed_container = (
            ~is_named & has_symbols & ~is_pair & ~(self._is_only("circulation") & (symbol_count == 0))
        )

        differs = ~(self.block_classes & self.block_classes[self.parent]).any(1) | (
            (self.kind != self.kind[self.parent]) & self._is_only("furnishing")
        )
        differs &= ~self._is_only("opening")[self.parent]  # a door's glazing is part of the door
        is_empty = np.bincount(self.reference, minlength=self.reference_count) == 0
        is_group = (
            (symbol_count > np.where(is_door, 2, 1))
            & is_empty
            & ((self.short_side > THIN_MM) | ~self._is_only("window"))
        )
        is_named_container = is_named & ((self._count_children(is_symbol & differs) > 0) | is_group)
        is_named_container &= ~self._is_only("circulation")
        return is_unnamed_container | is_named_container

    def _is_only(self, name: str) -> Array:
        return allows_only(self.classes, select_classes(self.taxonomy, name))
