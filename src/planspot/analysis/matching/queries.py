"""Searches as users state them: by symbol, entity, block name or box, in one drawing or several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mode

import numpy as np

from planspot.analysis.matching.blocks import find_block_copies, match_block_names, select_block_examples
from planspot.analysis.matching.search import SpottingT, find_copies, find_shape
from planspot.analysis.symbols.symbol_types import get_symbol_mask
from planspot.core import UNKNOWN, Array, Box, Drawing, Evidence, PlanspotError, Spotting, SymbolClass, Taxonomy
from planspot.core.arrays import split_rows_by_group
from planspot.core.geometry.boxes import contains
from planspot.core.pages import restore_file_layout

NAMED_CLASS_COLOUR = "#b5179e"


@dataclass(frozen=True)
class Query:
    """What to search for. Exactly one of `like`, `block` and `box` gives the example.

    Attributes:
        like: A symbol id, or the ids of entities or block references. A single stroke selects its whole symbol.
        block: A block name in any case, in which * and ? are wildcards.
        box: The strokes that lie wholly in (x0, y0, x1, y1), in the millimetres of the JSON result.
        scaled: Whether enlarged and reduced copies match.
        name: The class of the copies, which need not exist. By default they have that of the example.

    Raises:
        PlanspotError: No example or several are given, or `name` is blank.
    """

    like: int | str | Sequence[str] | None = None
    block: str | None = None
    box: Box | None = None
    scaled: bool = False
    name: str | None = None

    def __post_init__(self) -> None:
        if sum(value is not None for value in (self.like, self.block, self.box)) != 1:
            raise PlanspotError("give the example with exactly one of `like`, `block` and `box`")
        if self.name is not None and not (self.name.strip() and self.name.isprintable()):
            raise PlanspotError(f"`name` must be printable and not blank, got {self.name!r}")


def find_by_example(spotting: SpottingT, like: int | str | Sequence[str]) -> SpottingT:
    """Return `search_drawings` for one drawing and `Query(like)`."""
    return search_drawings([spotting], Query(like))[0]


def search_drawings(spottings: Sequence[SpottingT], query: Query) -> dict[int, SpottingT]:
    """Return, by index, labels for each drawing that has copies. Each copy is one symbol, the example included.

    Matching ignores the existing labels, and all other strokes become unscored. A copy keeps its previous symbol id,
    and its score is the fraction of the example's stroke length that it covers. The example is in the first drawing,
    or for `query.block` in the first one that has the block.

    Raises:
        PlanspotError: The example does not exist or has zero length.
    """
    drawings = [spotting.drawing for spotting in spottings]
    if query.block is not None:
        examples = select_block_examples(drawings, query.block)
        shapes = [drawings[index].strokes[rows] for index, rows in examples]
        source_index, example = examples[0]
        matches = [
            find_block_copies(drawing, match_block_names(drawing, query.block), shapes, scaled=query.scaled)
            for drawing in drawings
        ]
    else:
        source_index, example = 0, _find_example_rows(spottings[0], query)
        shape = drawings[0].strokes[example]
        matches = [find_copies(drawings[0], example, scaled=query.scaled)]
        matches += [find_shape(drawing, shape, scaled=query.scaled) for drawing in drawings[1:]]
    source = spottings[source_index]
    name = source.taxonomy.resolve_count_name(query.name) if query.name else _find_example_name(source, example)
    evidence = _compute_mode(source.evidence[example], Evidence.NONE)
    return {
        index: _label_copies(spotting, copy_index, coverages, name, evidence)
        for index, (spotting, (copy_index, coverages)) in enumerate(zip(spottings, matches, strict=True))
        if len(coverages)
    }


def _find_example_name(spotting: Spotting, example: Array) -> str:
    """Return the most frequent kind or class of the strokes `example`."""
    label = _compute_mode(spotting.label[example], spotting.taxonomy.background)
    kind = _compute_mode(spotting.kind[example[spotting.label[example] == label]], UNKNOWN)
    return spotting.taxonomy.names[label] if kind == UNKNOWN else spotting.taxonomy.kinds[kind]


def _label_copies(spotting: SpottingT, copy_index: Array, coverages: Array, name: str, evidence: int) -> SpottingT:
    taxonomy = _make_countable(spotting.taxonomy, name)
    label, kind = taxonomy.resolve(name)
    is_copy = copy_index != UNKNOWN
    return replace(
        spotting,
        taxonomy=taxonomy,
        label=np.where(is_copy, label, UNKNOWN).astype(np.int32),
        kind=np.where(is_copy, kind, UNKNOWN).astype(np.int32),
        instance=_assign_instance_ids(spotting, copy_index),
        score=np.where(is_copy, coverages[copy_index], 0).astype(np.float32),
        evidence=np.where(is_copy, evidence, Evidence.NONE).astype(np.uint8),
        choices=None,
    )


def _find_example_rows(spotting: Spotting, query: Query) -> Array:
    rows = _find_box_rows(spotting.drawing, query.box) if query.like is None else _find_like_rows(spotting, query.like)
    if not spotting.drawing.strokes.lengths[rows].any():
        raise PlanspotError(f"{spotting.drawing.name}: the example has no length, so it cannot be matched")
    return rows


def _find_box_rows(drawing: Drawing, box: Box | None) -> Array:
    corners = np.array(box, float)
    if corners.shape != (4,) or not np.isfinite(corners).all():
        raise PlanspotError(f"`box` needs four numbers, x0,y0,x1,y1 in mm, got {box}")
    drawing = restore_file_layout(drawing)
    rows = np.flatnonzero(contains(np.sort(corners.reshape(2, 2), axis=0).ravel(), drawing.strokes.bounds))
    if not len(rows):
        extent = ",".join(f"{side:.0f}" for side in drawing.extent_mm)
        raise PlanspotError(f"{drawing.name}: no stroke lies wholly in `box`; the drawing spans {extent} in mm")
    return rows


def _find_like_rows(spotting: Spotting, like: int | str | Sequence[str]) -> Array:
    drawing, in_symbol = spotting.drawing, get_symbol_mask(spotting)
    if isinstance(like, int | np.integer):
        rows = np.flatnonzero(in_symbol & (spotting.instance == like))
        if not len(rows):
            raise PlanspotError(f"{drawing.name}: no symbol has the id {like}; the ids are listed in the result")
        return rows
    names = [like] if isinstance(like, str) else list(like)
    if not names:
        raise PlanspotError(f"{drawing.name}: `like` must contain at least one entity id")
    rows = np.unique(np.concatenate([_find_entity_rows(drawing, name) for name in names]))
    is_one_stroke = len(rows) == 1 and in_symbol[rows[0]]
    return _find_like_rows(spotting, int(spotting.instance[rows[0]])) if is_one_stroke else rows


def _find_entity_rows(drawing: Drawing, name: str) -> Array:
    """Return the stroke rows of the entity or block reference with the id `name`, nested references included."""
    for spelling in dict.fromkeys([name.strip(), name.strip().upper()]):  # AutoCAD lists handles in lower case
        ids = drawing.ids
        is_part = np.strings.startswith(ids, f"{spelling}/") | np.strings.startswith(ids, f"{spelling}:")
        is_selected = np.append(drawing.references.ids == spelling, False)
        while (is_child := is_selected[drawing.references.parent] & ~is_selected[:-1]).any():
            is_selected[:-1] |= is_child
        rows = np.flatnonzero((ids == spelling) | is_part | is_selected[drawing.reference])
        if len(rows):
            return rows
    hint = "; for a block name, use `block`" if match_block_names(drawing, name).any() else ""
    raise PlanspotError(f"{drawing.name}: no entity or block reference with strokes has the id {name!r}{hint}")


def _assign_instance_ids(spotting: Spotting, copy_index: Array) -> Array:
    """Give each copy the most frequent previous id of its strokes, or a new id if that is absent or already used."""
    previous = np.where(get_symbol_mask(spotting), spotting.instance, UNKNOWN)
    instance = np.full(len(copy_index), UNKNOWN, np.int32)
    rows = np.flatnonzero(copy_index != UNKNOWN)
    used_ids = {UNKNOWN}
    max_id = int(spotting.instance.max())
    for members in split_rows_by_group(copy_index[rows]):
        instance_id = _compute_mode(previous[rows[members]], UNKNOWN)
        if instance_id in used_ids:
            instance_id = max_id = max_id + 1
        used_ids.add(instance_id)
        instance[rows[members]] = instance_id
    return instance


def _compute_mode(values: Array, default: int) -> int:
    return mode([value for value in values.tolist() if value != UNKNOWN] or [default])


def _make_countable(taxonomy: Taxonomy, name: str) -> Taxonomy:
    """Return `taxonomy` with `name` as a countable class or a kind of one, so that copies of anything are counted."""
    classes = list(taxonomy.classes)
    if name in taxonomy.names + taxonomy.kinds:
        classes[taxonomy.index(name)] = replace(classes[taxonomy.index(name)], countable=True)
    else:
        classes.append(SymbolClass(name, "furnishing", True, NAMED_CLASS_COLOUR, "COUNT"))
    return Taxonomy(tuple(classes))
