"""Labelling from names: classes from layers and blocks, instances from block references."""

from dataclasses import replace
from typing import Any

import numpy as np

from planspot.core import CLASS_OF_ORIGIN, UNKNOWN, Array, Drawing, Evidence, Origin, Spotting, Taxonomy
from planspot.core.arrays import factorize
from planspot.core.geometry.contact import group_by_contact
from planspot.rules.blocks import find_symbol_references
from planspot.rules.table import ClassMatches, NameTable, allows_only, select_classes

CONTACT_MM = 10
# The lines of a window and the treads of a stair need not touch.
WIDER_CONTACT_MM = {"window": 130, "stair": 360, "escalator": 450, "door": 30}
ENCLOSING_MAX_MM = 2_500


def label(drawing: Drawing, table: NameTable | None = None, model: Spotting | None = None) -> Spotting:
    """Label a drawing by its layer and block names. Strokes that match no rule are unscored.

    Args:
        drawing: The drawing to label.
        table: The rules; the built-in table by default.
        model: A model's result for `drawing`, in any taxonomy. It selects among the classes that a name allows.

    Returns:
        Labels in the table's taxonomy. Where names allow several classes, `choices` lists them and the label is the
        most probable one. The score is 1 divided by the number of choices.
    """
    table = table or NameTable.default()
    taxonomy, layers, blocks = table.taxonomy, table.match_layers(drawing), table.match_blocks(drawing)
    symbol = find_symbol_references(drawing, table)
    block = np.append(drawing.references.block, UNKNOWN)[symbol]
    labels, kind, choices = layers.label[drawing.layer], layers.kind[drawing.layer], layers.choices[drawing.layer]
    evidence = np.where(labels == UNKNOWN, Evidence.NONE, Evidence.LAYER).astype(np.uint8)

    rows = np.flatnonzero((blocks.label[block] != UNKNOWN) & ~is_block_notation(drawing, choices, symbol, taxonomy))
    block_index = block[rows]
    common_choices = choices[rows] & blocks.choices[block_index]
    choices[rows] = np.where(common_choices.any(1)[:, None], common_choices, blocks.choices[block_index])
    labels[rows] = np.where(
        choices[rows, blocks.label[block_index]], blocks.label[block_index], choices[rows].argmax(1)
    )
    kind[rows] = np.where(blocks.kind[block_index] == UNKNOWN, kind[rows], blocks.kind[block_index])
    evidence[rows] = Evidence.BLOCK

    user_layer = _find_overriding_layers(drawing, layers, blocks, symbol)
    rows = np.flatnonzero(user_layer != UNKNOWN)
    common_choices = choices[rows] & layers.choices[user_layer[rows]]
    choices[rows] = np.where(common_choices.any(1, keepdims=True), common_choices, layers.choices[user_layer[rows]])
    rows = rows[(labels[rows] == UNKNOWN) | ~choices[rows, labels[rows]]]
    labels[rows], kind[rows] = choices[rows].argmax(1), layers.kind[user_layer[rows]]
    evidence[rows] = Evidence.LAYER

    origin_labels = classify_by_origin(drawing, taxonomy)
    rows = np.flatnonzero(origin_labels != UNKNOWN)
    labels[rows] = origin_labels[rows]
    evidence[rows] = Evidence.ENTITY
    choices[rows] = origin_labels[rows, None] == np.arange(len(taxonomy))

    if model is not None:
        _apply_model_votes(labels, choices, symbol, model.map_taxonomy(taxonomy).label)
    kind[np.append(taxonomy.class_of_kind, UNKNOWN)[kind] != labels] = UNKNOWN
    choice_count = choices.sum(1)
    return Spotting.from_drawing(
        drawing,
        taxonomy=taxonomy,
        label=labels,
        kind=kind,
        instance=_assign_instances(drawing, labels, symbol, taxonomy),
        score=((choice_count > 0) / np.maximum(choice_count, 1)).astype(np.float32),
        evidence=evidence,
        choices=choices if (choice_count > 1).any() else None,
    )


def apply_user_rules(spotting: Spotting, table: NameTable) -> Spotting:
    """Relabel the strokes of a model's result whose class contradicts a rule that the user added to `table`."""
    drawing = spotting.drawing
    layers, blocks = table.match_layers(drawing), table.match_blocks(drawing)
    if not (layers.is_override.any() or blocks.is_override.any()):
        return spotting
    symbol = find_symbol_references(drawing, table)
    named = label(drawing, table, spotting).map_taxonomy(spotting.taxonomy)
    block = np.append(drawing.references.block, UNKNOWN)[symbol]
    is_ruled = blocks.is_override[block] & (named.evidence == Evidence.BLOCK)
    is_ruled |= _find_overriding_layers(drawing, layers, blocks, symbol) != UNKNOWN
    is_ruled &= (named.evidence != Evidence.ENTITY) & (named.label != UNKNOWN)
    is_changed = is_ruled & ~named.accepted[np.arange(len(drawing)), spotting.label]

    # A relabelled stroke joins a symbol that the model found in its group. Otherwise the group is a new symbol.
    group_instance = np.append(spotting.instance.max() + 1 + np.arange(named.instance.max() + 1), UNKNOWN)
    is_found = ~is_changed & (named.instance != UNKNOWN) & (spotting.instance != UNKNOWN)
    is_found &= spotting.label == named.label
    group_instance[named.instance[is_found]] = spotting.instance[is_found]
    values = {name: getattr(named, name) for name in ("label", "kind", "score", "evidence")}
    values["instance"] = group_instance[named.instance].astype(spotting.instance.dtype)
    columns: dict[str, Any] = {
        name: np.where(is_changed, value, getattr(spotting, name)) for name, value in values.items()
    }
    return replace(spotting, **columns)


def _find_overriding_layers(drawing: Drawing, layers: ClassMatches, blocks: ClassMatches, symbol: Array) -> Array:
    """Return the layer whose user-defined rule decides each stroke's class, or UNKNOWN, shape (n,).

    That is the stroke's own layer, or else that of its symbol's reference. A user's block rule ranks higher.
    """
    reference_layer = np.append(drawing.references.layer, UNKNOWN)[symbol]
    layer = np.where(layers.is_override[drawing.layer], drawing.layer, reference_layer)
    has_block_rule = blocks.is_override[np.append(drawing.references.block, UNKNOWN)[symbol]]
    return np.where(layers.is_override[layer] & ~has_block_rule, layer, UNKNOWN)


def classify_by_origin(drawing: Drawing, taxonomy: Taxonomy) -> Array:
    """Return the label that each stroke's entity type implies on any layer, or UNKNOWN, shape (n,).

    Dimensions, leaders and glyphs imply a class. If `taxonomy` lacks that class, they are background.
    """
    labels = np.full(len(Origin), UNKNOWN)
    for origin, name in CLASS_OF_ORIGIN.items():
        labels[origin] = taxonomy.index(name) if name in taxonomy.names else taxonomy.background
    return labels[drawing.origin]


def is_block_notation(drawing: Drawing, choices: Array, symbol: Array, taxonomy: Taxonomy) -> Array:
    """Return a mask of a block's strokes on a separate notation layer, such as the tag inside a door block."""
    reference_layer = np.append(drawing.references.layer, UNKNOWN)[symbol]
    is_notation = allows_only(choices, select_classes(taxonomy, "notation", "other"))
    return is_notation & choices[:, select_classes(taxonomy, "notation")].any(1) & (drawing.layer != reference_layer)


def _apply_model_votes(labels: Array, choices: Array, symbol: Array, predicted: Array) -> None:
    """Set ambiguous `labels` in place to the allowed class with the most predictions in the stroke's symbol."""
    rows = np.flatnonzero(choices.sum(1) > 1)
    if not len(rows):
        return
    vote_group = factorize(np.where(symbol[rows] == UNKNOWN, -1 - rows, symbol[rows]))
    votes = np.zeros((vote_group.max() + 1, choices.shape[1]), np.int32)
    has_prediction = predicted[rows] != UNKNOWN
    np.add.at(votes, (vote_group[has_prediction], predicted[rows][has_prediction]), 1)
    allowed = votes[vote_group] * choices[rows]
    labels[rows] = np.where(allowed.any(1), allowed.argmax(1), labels[rows])


def _assign_instances(drawing: Drawing, labels: Array, symbol: Array, taxonomy: Taxonomy) -> Array:
    is_countable = (labels != UNKNOWN) & taxonomy.countable[labels]
    is_loose = is_countable & (symbol == UNKNOWN)
    group = symbol.astype(np.int64)
    for loose_label in np.unique(labels[is_loose]):
        rows = np.flatnonzero(is_loose & (labels == loose_label))
        gap_mm = WIDER_CONTACT_MM.get(taxonomy.names[loose_label], CONTACT_MM)
        group[rows] = len(drawing.references) + group_by_contact(drawing.strokes[rows], gap_mm, ENCLOSING_MAX_MM)
    instance = np.full(len(drawing), UNKNOWN, np.int32)
    instance[is_countable] = factorize(group[is_countable] * len(taxonomy) + labels[is_countable])
    return instance
