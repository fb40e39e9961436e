"""Counts of block references, and the search for a block by name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase

import numpy as np

from planspot.analysis.matching.search import find_shape
from planspot.core import UNKNOWN, Array, Drawing, PlanspotError, Spotting, Status, Strokes
from planspot.core.arrays import compute_group_bounds, compute_group_mode, factorize
from planspot.core.geometry.boxes import compute_box_sizes

MAX_SYMBOL_SIZE_MM = 4000  # A larger block groups symbols, as a whole flat or an attached drawing does.
MAX_EXAMPLE_COUNT = 20  # shapes that are searched for among loose strokes


@dataclass(frozen=True)
class BlockCount:
    """The references to one block that have strokes, nested references included."""

    name: str
    reference_count: int  # in the whole drawing
    counted: int  # in counted views and not demolished, each view taken once
    total: int  # `counted` with each view multiplied by its number of floors
    spotted_as: str | None  # the most frequent class of its strokes


def count_blocks(spotting: Spotting) -> list[BlockCount]:
    """Return a record per block name, the most frequent first."""
    drawing = spotting.drawing
    rows, references = _list_memberships(drawing)
    used, group = np.unique(references, return_inverse=True)
    views, labels, statuses = (
        compute_group_mode(column[rows], group) for column in (spotting.view, spotting.label, drawing.status)
    )
    multipliers = np.array([view.multiplier * view.counted for view in spotting.views] + [1])[views]
    multipliers[statuses == Status.DEMOLISH] = 0
    by_name: dict[str, list[int]] = {}
    for index, block in enumerate(drawing.references.block[used].tolist()):
        by_name.setdefault(drawing.blocks[block], []).append(index)
    counts = []
    for name, indices in by_name.items():
        label = Counter(labels[indices].tolist()).most_common(1)[0][0]
        class_name = None if label == UNKNOWN else spotting.taxonomy.names[label]
        floors = multipliers[indices]
        counts.append(BlockCount(name, len(indices), int(np.count_nonzero(floors)), int(floors.sum()), class_name))
    return sorted(counts, key=lambda entry: (-entry.total, -entry.reference_count, entry.name))


def match_block_names(drawing: Drawing, pattern: str) -> Array:
    """Return a mask of `drawing.blocks`. Case and an attachment's prefix are ignored, and * and ? are wildcards."""
    expression = pattern.strip().casefold()
    names = [name.casefold() for name in drawing.blocks]
    if expression in names:  # An anonymous block's name, such as *U12, is no pattern.
        return np.array([expression in (name, name.rpartition("|")[2]) for name in names], bool)
    expression = expression.replace("[", "[[]")
    return np.array(
        [any(fnmatchcase(part, expression) for part in (name, name.rpartition("|")[2])) for name in names], bool
    )


def select_block_examples(drawings: Sequence[Drawing], pattern: str) -> list[tuple[int, Array]]:
    """Return the drawing index and stroke rows of one reference of the usual size per block that `pattern` matches.

    Raises:
        PlanspotError: No drawing has a reference to such a block with strokes.
    """
    examples: dict[str, tuple[int, Array]] = {}
    for index, drawing in enumerate(drawings):
        owner = _find_owners(drawing, match_block_names(drawing, pattern))
        lengths = np.bincount(owner + 1, drawing.strokes.lengths, len(drawing.references) + 1)[1:].round()
        for block in np.unique(drawing.references.block[lengths > 0])[:MAX_EXAMPLE_COUNT]:
            references = np.flatnonzero((drawing.references.block == block) & (lengths > 0))
            sizes = factorize(lengths[references])
            reference = references[np.argmax(sizes == np.bincount(sizes).argmax())]
            examples.setdefault(drawing.blocks[block].casefold(), (index, np.flatnonzero(owner == reference)))
    if examples:
        return list(examples.values())[:MAX_EXAMPLE_COUNT]
    names = {name.casefold(): name for drawing in drawings for name in drawing.blocks}
    similar = [names[name] for name in get_close_matches(pattern.casefold(), names) if name != pattern.casefold()]
    hint = (
        f"; similar names are {', '.join(similar)}"
        if similar
        else ""
        if names
        else "; there are no blocks, so use `box`"
    )
    subject = drawings[0].name if len(drawings) == 1 else f"{len(drawings)} drawings"
    raise PlanspotError(f"{subject}: no block with strokes is named {pattern!r}{hint}")


def find_block_copies(
    drawing: Drawing, is_selected: Array, shapes: Sequence[Strokes], *, scaled: bool
) -> tuple[Array, Array]:
    """Find all references to the blocks `is_selected`, and the exploded copies of `shapes`, as `find_copies` does.

    Strokes of other symbol blocks are not searched, so a double socket is not counted as two single ones.
    """
    owner = _find_owners(drawing, is_selected)
    copy_index = np.full(len(drawing), UNKNOWN, np.int32)
    copy_index[owner != UNKNOWN] = factorize(owner[owner != UNKNOWN])
    coverages = [np.ones(copy_index.max(initial=UNKNOWN) + 1)]
    boxes = compute_group_bounds(drawing.strokes.bounds, drawing.reference + 1, len(drawing.references) + 1)
    is_group = (compute_box_sizes(boxes).max(1) > MAX_SYMBOL_SIZE_MM)[drawing.reference + 1]
    for shape in sorted(shapes, key=lambda shape: -shape.lengths.sum()):
        rows = np.flatnonzero((copy_index == UNKNOWN) & ((drawing.reference == UNKNOWN) | is_group))
        indices, coverage = find_shape(drawing[rows], shape, scaled=scaled)
        copy_index[rows] = np.where(indices == UNKNOWN, UNKNOWN, indices + sum(map(len, coverages)))
        coverages.append(coverage)
    return copy_index, np.concatenate(coverages)


def _list_memberships(drawing: Drawing) -> tuple[Array, Array]:
    """Return every pair of a stroke row and a reference that contains it, from the innermost references outwards."""
    rows, references = np.arange(len(drawing)), drawing.reference
    levels = [(rows[:0], references[:0])]
    while (is_inside := references != UNKNOWN).any():
        rows, references = rows[is_inside], references[is_inside]
        levels.append((rows, references))
        references = drawing.references.parent[references]
    return np.concatenate([level[0] for level in levels]), np.concatenate([level[1] for level in levels])


def _find_owners(drawing: Drawing, is_selected: Array) -> Array:
    """Return for each stroke the outermost reference to a selected block that contains it, or UNKNOWN."""
    rows, references = _list_memberships(drawing)
    is_match = is_selected[drawing.references.block[references]]
    owner = np.full(len(drawing), len(drawing.references))
    np.minimum.at(owner, rows[is_match], references[is_match])  # A parent's row comes before its children's.
    return np.where(owner < len(drawing.references), owner, UNKNOWN)
