"""The irregular layer and block structure of real files, applied to an assembled plan. Labels do not change."""

from dataclasses import replace

import numpy as np

from planspot.core import TEXT, Array, Drawing, References
from planspot.generator.sampling import StyleSampler

_LAYER_SUFFIXES = ("-1", "2", "-NEW", "-EXST", "_A", " copy", "-OTLN", "-DETL", "-HDLN")
_GENERIC_LAYERS = ("0", "0", "Layer1", "Defpoints", "TEMP", "1", "THIN", "MISC", "A-DETL", "A-GENM", "LINE", "ARQ")
_GROUP_NAMES = ("Unit", "TYP", "Group", "Core", "Plan", "Model Group", "A$C5E1", "Bloque")
_MAX_PART_COUNT = 5


def vary_layers(drawing: Drawing, symbol_index: Array, style: StyleSampler) -> Drawing:
    """Split and merge layers, and move some symbols, strokes and regions to unrelated layers.

    Args:
        drawing: A plan with one layer per class or group of classes.
        symbol_index: The placed symbol of each stroke, in ascending order.
        style: The conventions of the file.
    """
    if len(drawing.layers) == 1:
        return drawing
    rng = style.rng.spawn_numpy_rng()
    layer_count, symbol_count = len(drawing.layers), symbol_index[-1] + 1
    names = [*drawing.layers, *(name + style.rng.choice(_LAYER_SUFFIXES) for name in drawing.layers)]
    names += style.rng.sample(_GENERIC_LAYERS, 3)
    layer = drawing.layer.copy()

    def sample_symbols(fraction: float) -> Array:
        return np.asarray((rng.random(symbol_count) < fraction)[symbol_index])

    def sample_layers(fraction: float) -> Array:
        return np.asarray((rng.random(layer_count) < fraction)[drawing.layer])

    def sample_targets(count: int) -> Array:
        """Return layers that are in use, or generic ones."""
        generic = 2 * layer_count + rng.integers(3, size=count)
        return np.where(rng.random(count) < 0.55, rng.choice(np.unique(drawing.layer), count), generic)

    is_arc = drawing.strokes.sweep > 0
    is_short = drawing.strokes.lengths < style.get_log_uniform("detail length", 60, 500)
    is_split = sample_layers(style.get_optional("split by symbol", 0.4, 0.15, 0.7)) & sample_symbols(0.4)
    is_split |= sample_layers(style.get_optional("split by shape", 0.3, 0.1, 0.5)) & is_arc
    is_split |= sample_layers(style.get_optional("split by length", 0.25, 0.1, 0.5)) & is_short
    layer[is_split] += layer_count
    layer = np.where(
        sample_layers(style.get_optional("shared layers", 0.35, 0.08, 0.6)),
        sample_targets(layer_count)[drawing.layer],
        layer,
    )
    # Symbols that stand for a whole class, such as all walls, are misplaced in runs of consecutive strokes.
    is_small = np.bincount(symbol_index)[symbol_index] < 200
    run_index = np.cumsum((np.diff(symbol_index, prepend=0) > 0) | (~is_small & (rng.random(len(layer)) < 0.12)))
    run_count = run_index[-1] + 1
    is_misplaced = (rng.random(run_count) < style.get_optional("misplaced symbols", 0.6, 0.01, 0.25))[run_index]
    is_misplaced |= rng.random(len(layer)) < style.get_optional("misplaced strokes", 0.4, 0.003, 0.06)
    layer = np.where(is_misplaced, rng.choice(sample_targets(3), run_count)[run_index], layer)
    if style.get_bool("region on one layer", 0.12):
        centres = _get_symbol_centres(drawing, symbol_index, is_small)
        layer[_sample_region(centres, rng)] = sample_targets(1)[0]
    if style.get_bool("block contents on layer 0", 0.12):
        is_affected = np.r_[rng.random(len(drawing.blocks)) < 0.6][drawing.references.block]
        layer[np.r_[is_affected, False][drawing.reference]] = 2 * layer_count
    layers = tuple(dict.fromkeys(names))
    layer = np.array([layers.index(name) for name in names], np.int32)[layer]
    return replace(
        drawing, layer=layer, layers=layers, colour=rng.integers(2**24, size=len(layers), dtype=np.uint32)[layer]
    )


def vary_blocks(drawing: Drawing, symbol_index: Array, style: StyleSampler) -> Drawing:
    """Explode some references, split some into parts, and nest regions or the whole plan in blocks.

    Args:
        drawing: A plan without nested references.
        symbol_index: The placed symbol of each stroke, in ascending order.
        style: The conventions of the file.
    """
    rng = style.rng.spawn_numpy_rng()
    is_exploded = rng.random(len(drawing.references)) < style.get_optional("exploded copies", 0.35, 0.03, 0.4)
    drawing = replace(drawing, reference=np.where(np.r_[is_exploded, True][drawing.reference], -1, drawing.reference))
    if fraction := style.get_optional("blocks with parts", 0.4, 0.1, 0.7):
        drawing = _split_blocks(drawing, fraction, rng)
    is_small = np.bincount(symbol_index)[symbol_index] < 200
    centres = _get_symbol_centres(drawing, symbol_index, is_small | (drawing.reference >= 0))
    for _ in range(style.get_choice("groups", {0: 14, 1: 2, 3: 2, 6: 1})):
        is_member = (
            _sample_region(centres, rng) & (rng.random(len(drawing.layers)) < rng.choice([0.5, 1]))[drawing.layer]
        )
        name = f"{style.rng.choice(_GROUP_NAMES)} {len(drawing.blocks)}"
        drawing = _group_strokes(drawing, is_member, name, is_nested=style.rng.sample_bool(0.6))
    if style.get_bool("external reference", 0.1):
        is_member = (rng.random(len(drawing.layers)) < rng.choice([0.7, 1]))[drawing.layer]
        drawing = _group_strokes(drawing, is_member, "X-BASE", is_nested=True)
    return remove_empty_references(drawing)


def _get_symbol_centres(drawing: Drawing, symbol_index: Array, is_compact: Array) -> Array:
    """Return per stroke the centre of its symbol where `is_compact`, and otherwise its own centre."""
    bounds = drawing.strokes.bounds
    centres = (bounds[:, :2] + bounds[:, 2:]) / 2
    means = np.column_stack([np.bincount(symbol_index, column) for column in centres.T])
    return np.where(is_compact[:, None], (means / np.bincount(symbol_index)[:, None])[symbol_index], centres)


def _sample_region(centres: Array, rng: np.random.Generator) -> Array:
    """Return the mask of the `centres` in a random rectangle of the size of a room or a flat."""
    half_size = np.exp(rng.uniform(np.log(1200), np.log(6000))) * rng.uniform(0.7, 1.3, 2)
    return np.asarray((np.abs(centres - rng.choice(centres)) < half_size).all(1))


def _split_blocks(drawing: Drawing, fraction: float, rng: np.random.Generator) -> Drawing:
    """Split `fraction` of the blocks into runs of strokes that are nested blocks, separate blocks or loose strokes."""
    references, block_count = drawing.references, len(drawing.blocks)
    is_split = np.r_[(rng.random(block_count) < fraction)[references.block], False]
    rows = np.flatnonzero(is_split[drawing.reference])
    if not len(rows):
        return drawing
    parent = drawing.reference[rows]
    block = references.block[parent]
    # Runs are multiples of four strokes, so that most rectangles stay whole.
    run_length = 4 * np.ceil(np.bincount(parent)[parent] / rng.integers(2, _MAX_PART_COUNT + 1, block_count)[block] / 4)
    part = ((np.arange(len(rows)) - np.searchsorted(parent, parent)) // run_length).astype(np.int64)
    is_nested = (rng.random(block_count) < 0.55)[block]
    is_loose = (rng.random((block_count, _MAX_PART_COUNT)) < 0.3)[block, part]
    reference = drawing.reference.copy()
    reference[rows[is_loose & ~is_nested]] = -1
    rows, parent, block, part, is_nested = (column[~is_loose] for column in (rows, parent, block, part, is_nested))
    _, first, part_reference = np.unique(parent * _MAX_PART_COUNT + part, return_index=True, return_inverse=True)
    keys, part_block = np.unique((block * _MAX_PART_COUNT + part)[first], return_inverse=True)
    reference[rows] = len(references) + part_reference
    names = [f"{drawing.blocks[key // _MAX_PART_COUNT]}-Part {key % _MAX_PART_COUNT + 1}" for key in keys.tolist()]
    references = _make_references(
        np.r_[references.block, block_count + part_block],
        np.r_[references.parent, np.where(is_nested, parent, -1)[first]],
        np.r_[references.layer, references.layer[parent[first]]],
    )
    return replace(drawing, reference=reference, references=references, blocks=(*drawing.blocks, *names))


def _group_strokes(drawing: Drawing, is_member: Array, name: str, *, is_nested: bool) -> Drawing:
    """Put the strokes `is_member` in a new block. With `is_nested` their references are kept, as its children."""
    if not is_member.any():
        return drawing
    references = drawing.references
    parent = references.parent + (references.parent >= 0)  # The new reference is row 0.
    reference = drawing.reference + (drawing.reference >= 0)
    if is_nested:
        children = drawing.reference[is_member & (drawing.reference >= 0)]
        children = np.where(references.parent[children] >= 0, references.parent[children], children)
        parent[children[references.parent[children] < 0]] = 0
    reference[is_member & ((drawing.reference < 0) | (not is_nested))] = 0
    references = _make_references(
        np.r_[len(drawing.blocks), references.block],
        np.r_[-1, parent],
        np.r_[drawing.layer[is_member][0], references.layer],
    )
    return replace(drawing, reference=reference, references=references, blocks=(*drawing.blocks, name))


def remove_empty_references(drawing: Drawing) -> Drawing:
    """Remove the references that hold no stroke, directly or through a child."""
    references = drawing.references
    is_used = np.zeros(len(references), bool)
    rows = np.unique(drawing.reference)
    while len(rows := rows[rows >= 0]):
        is_used[rows] = True
        rows = np.unique(references.parent[rows])
    new_index = np.r_[np.cumsum(is_used) - 1, -1].astype(np.int32)
    kept = _make_references(references.block[is_used], new_index[references.parent[is_used]], references.layer[is_used])
    return replace(drawing, reference=new_index[drawing.reference], references=kept)


def _make_references(block: Array, parent: Array, layer: Array) -> References:
    ids = np.strings.add("R", np.arange(len(block)).astype(TEXT))
    return References(ids, block.astype(np.int32), parent.astype(np.int32), layer.astype(np.int32))
