"""Copy-paste augmentation: generated furniture on the empty floor of a real plan."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from planspot.core import (
    TEXT,
    UNKNOWN,
    Array,
    Drawing,
    Evidence,
    References,
    Spotting,
    Strokes,
    make_transform,
    transform_points,
)
from planspot.generator.canvas import Canvas, PlacedSymbol
from planspot.generator.furnishing import sets, washrooms
from planspot.generator.furnishing.layout import Group
from planspot.generator.furnishing.rooms import GroupSource
from planspot.generator.furnishing.symbol_cache import SymbolCache
from planspot.generator.library import SymbolLibrary
from planspot.generator.sampling import RandomSampler

GROUP_SOURCES: tuple[GroupSource, ...] = (
    sets.make_bed_set, sets.make_single_bed_set, sets.make_lounge, sets.make_dining_set, sets.make_meeting_set,
    sets.make_workstation, sets.make_desk_bank, sets.make_chair_pair, sets.make_storage_row, sets.make_seat_row,
    washrooms.make_vanity, washrooms.make_vanity_row, washrooms.make_urinal_row, washrooms.make_accessible_toilet,
    "sofa", "armchair", "wardrobe", "cabinet", "tv_cabinet", "toilet", "toilet",
    "squat_toilet", "urinal", "basin", "kitchen_sink", "bathtub", "shower", "stove", "refrigerator", "washing_machine",
)  # fmt: skip
OVERLAY_CLASSES = ("axis", "dimension", "label", "marker")  # These are not obstacles.
MIN_WALL_LENGTH_MM = 700
MAX_ROOM_EXTENT_MM = 15_000  # A position is indoors if rays this long hit strokes on all three open sides.
MAX_ATTEMPTS = 300
ATTEMPTS_PER_GROUP = 20  # A single attempt would favour small groups.


def paste_symbols(spotting: Spotting, rng: np.random.Generator, library: SymbolLibrary | None = None) -> Spotting:
    """Return `spotting` with labelled symbols along its walls, at empty indoor positions.

    Each symbol is a block reference on one new layer. A plan without walls is returned unchanged.
    """
    strokes = spotting.drawing.strokes
    names = np.array([*spotting.taxonomy.names, ""])
    sampler = RandomSampler.from_numpy(rng)
    is_wall = (names[spotting.label] == "wall") & (strokes.counts == 2) & (strokes.lengths > MIN_WALL_LENGTH_MM)
    if not is_wall.any():
        return spotting
    starts, ends, _ = strokes[~np.isin(names[spotting.label], OVERLAY_CLASSES)].flattened(0.5).get_chords()
    obstacles = shapely.STRtree(shapely.linestrings(np.stack([starts, ends], 1)))
    walls, lengths = strokes.ends[is_wall], strokes.lengths[is_wall]
    symbols, canvas = SymbolCache(sampler, library), Canvas()
    footprints: list[shapely.Polygon] = []
    sources = sampler.sample(GROUP_SOURCES, sampler.randint(4, 12))
    budget = max(600, len(strokes) * sampler.uniform(0.1, 0.6))
    remaining_attempts = 0
    for start, end in walls[
        rng.choice(len(walls), min(MAX_ATTEMPTS, ATTEMPTS_PER_GROUP * len(walls)), p=lengths / lengths.sum())
    ]:
        if not remaining_attempts:
            group, remaining_attempts = symbols[sampler.choice(sources)], ATTEMPTS_PER_GROUP
        remaining_attempts -= 1
        start, end = (start, end)[:: sampler.sample_sign()]
        x, y = start + (end - start) * sampler.uniform(0.1, 0.9)
        matrix = make_transform(x, y, np.arctan2(*(end - start)[::-1]))
        matrix = matrix @ make_transform(
            0, sampler.choose(0, sampler.uniform(5, 80), sampler.uniform(300, 2000)), 0, sampler.sample_sign()
        )
        footprint = _make_footprint(group, matrix)
        if len(obstacles.query(footprint, "intersects")) or shapely.intersects(footprint, footprints).any():
            continue
        if _is_indoors(obstacles, matrix):
            footprints.append(footprint)
            remaining_attempts = 0
            group.add_to_canvas(canvas, matrix)
            budget -= group.stroke_count
            if budget <= 0:
                break
    return _append_symbols(spotting, canvas.symbols) if canvas.symbols else spotting


def _make_footprint(group: Group, matrix: Array) -> shapely.Polygon:
    """Return the transformed box of `group`, inset by 3 mm so that it may touch a wall."""
    x0, y0, x1, y1 = np.add(group.box, (3, 3, -3, -3))
    return shapely.polygons(transform_points(np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]), matrix))


def _is_indoors(obstacles: shapely.STRtree, matrix: Array) -> bool:
    rays = np.array([[(0, 0), direction] for direction in ((1, 0), (0, 1), (-1, 0))]) * MAX_ROOM_EXTENT_MM + (0, 100)
    return len(set(obstacles.query(shapely.linestrings(transform_points(rays, matrix)), "intersects")[0])) == 3


def _append_symbols(spotting: Spotting, placed: list[PlacedSymbol]) -> Spotting:
    old, taxonomy, old_references = spotting.drawing, spotting.taxonomy, spotting.drawing.references
    strokes = Strokes.concatenate([symbol.strokes.apply_transform(symbol.matrix) for symbol in placed])
    symbol_index = np.repeat(np.arange(len(placed)), [len(symbol.strokes) for symbol in placed])
    label, kind = np.array([taxonomy.resolve(symbol.class_name) for symbol in placed])[symbol_index].T
    definitions, block = np.unique([_find_block_definition(placed, symbol) for symbol in placed], return_inverse=True)
    reference_ids = "pasted" + (len(old_references) + np.arange(len(placed))).astype(TEXT)
    references = References(
        np.concatenate([old_references.ids, reference_ids]),
        _concatenate_arrays(old_references.block, len(old.blocks) + block),
        _concatenate_arrays(old_references.parent, np.full(len(placed), -1)),
        _concatenate_arrays(old_references.layer, np.full(len(placed), len(old.layers))),
    )
    new = Drawing.of(
        strokes,
        ids=reference_ids[symbol_index] + "/" + np.arange(len(symbol_index)).astype(TEXT),
        layer=np.full(len(symbol_index), len(old.layers)),
        reference=len(old_references) + symbol_index,
    )
    drawing = replace(
        old,
        strokes=Strokes.concatenate([old.strokes, strokes]),
        layers=(*old.layers, f"pasted{len(old.layers)}"),
        blocks=(*old.blocks, *(f"pasted{len(old.blocks) + index}" for index in range(len(definitions)))),
        references=references,
        **_concatenate_columns(old, new),
    )
    instance = np.where(taxonomy.countable[label], spotting.instance.max(initial=UNKNOWN) + 1 + symbol_index, UNKNOWN)
    evidence = np.full(len(symbol_index), Evidence.GENERATOR)
    added = Spotting.from_drawing(new, label=label, kind=kind, instance=instance, evidence=evidence, taxonomy=taxonomy)
    choices = None if spotting.choices is None else np.vstack([spotting.choices, added.accepted])
    return replace(spotting, drawing=drawing, choices=choices, **_concatenate_columns(spotting, added))


def _find_block_definition(placed: list[PlacedSymbol], symbol: PlacedSymbol) -> int:
    return next(index for index, other in enumerate(placed) if other.strokes is symbol.strokes)


def _concatenate_columns(old: Drawing | Spotting, new: Drawing | Spotting) -> dict[str, Any]:
    return {name: _concatenate_arrays(getattr(old, name), getattr(new, name)) for name in old.COLUMNS}


def _concatenate_arrays(old: Array, new: Array) -> Array:
    return np.concatenate([old, new.astype(old.dtype)])
