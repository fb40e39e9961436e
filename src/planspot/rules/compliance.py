"""Compliance checks that flag unreliable layers and blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from planspot.core import UNKNOWN, Array, Box, Drawing, Evidence, Spotting
from planspot.core.arrays import factorize, split_rows_by_group
from planspot.core.geometry.boxes import union_boxes
from planspot.rules.blocks import compute_box_sides, find_symbol_references, get_size_limits
from planspot.rules.labelling import is_block_notation, label
from planspot.rules.table import NameTable, select_classes

CONFIDENCE_THRESHOLD = 0.8
MIN_DISAGREEMENT_FRACTION = 0.5  # of a symbol's or a layer's length
DUPLICATE_TOLERANCE_MM = 1.0


class Check(StrEnum):
    UNKNOWN_LAYER = "unknown_layer"
    AMBIGUOUS_LAYER = "ambiguous_layer"
    LAYER_ZERO = "layer_zero"
    LOOSE_SYMBOL = "loose_symbol"
    MIXED_BLOCK = "mixed_block"
    BLOCK_CONTRADICTS_LAYER = "block_contradicts_layer"
    IMPLAUSIBLE_SIZE = "implausible_size"
    DUPLICATE_REFERENCE = "duplicate_reference"
    MODEL_DISAGREES = "model_disagrees"


# The approximate probability that a flag indicates a wrong label or count.
SEVERITY = {
    Check.DUPLICATE_REFERENCE: 0.9,
    Check.MODEL_DISAGREES: 0.8,
    Check.IMPLAUSIBLE_SIZE: 0.7,
    Check.BLOCK_CONTRADICTS_LAYER: 0.5,
    Check.MIXED_BLOCK: 0.5,
    Check.UNKNOWN_LAYER: 0.4,
    Check.LAYER_ZERO: 0.4,
    Check.AMBIGUOUS_LAYER: 0.3,
    Check.LOOSE_SYMBOL: 0.2,
}


@dataclass(frozen=True, eq=False)
class Flag:
    """A failed check on the strokes in `rows`. The message quotes the drawing's layer and block names."""

    check: Check
    message: str
    bbox_mm: Box
    rows: Array = field(repr=False)

    @staticmethod
    def from_rows(drawing: Drawing, check: Check, message: str, rows: Array) -> "Flag":
        return Flag(check, message, tuple(union_boxes(drawing.strokes.bounds[rows]).tolist()), rows)

    @property
    def severity(self) -> float:
        return SEVERITY[self.check]


_Finding = tuple[Check, str, Array]


def flags(
    drawing: Drawing, table: NameTable | None = None, *, model: Spotting | None = None, labels: Spotting | None = None
) -> list[Flag]:
    """Run every check and return one flag per affected layer or symbol, in descending order of severity.

    Args:
        drawing: The drawing to check.
        table: The rules; the built-in table by default.
        model: A model's result for `drawing`, in any taxonomy, to compare with the names.
        labels: The result of `label`, if it is already computed.
    """
    table = table or NameTable.default()
    labels = label(drawing, table) if labels is None else labels
    symbol = find_symbol_references(drawing, table)
    findings = [
        *_check_layers(labels, table),
        *_check_blocks(drawing, table, symbol),
        *_check_symbols(labels, symbol),
        *(() if model is None else _check_model_agreement(labels, model)),
    ]
    return sorted((Flag.from_rows(drawing, *finding) for finding in findings), key=lambda flag: -flag.severity)


def _group_rows(key: Array, mask: Array) -> list[Array]:
    rows = np.flatnonzero(mask)
    return [rows[members] for members in split_rows_by_group(key[rows])]


def _join_names(names: tuple[str, ...], mask: Array) -> str:
    return " or ".join(names[label] for label in np.flatnonzero(mask))


def _check_layers(labels: Spotting, table: NameTable) -> Iterator[_Finding]:
    drawing, layers = labels.drawing, table.match_layers(labels.drawing)
    is_ambiguous = labels.accepted.sum(1) > 1
    for rows in _group_rows(drawing.layer, np.ones(len(drawing), bool)):
        layer = drawing.layer[rows[0]]
        name = drawing.layers[layer]
        if name == "0":
            yield Check.LAYER_ZERO, f"{len(rows)} strokes are on layer 0", rows
        elif not layers.known[layer]:
            yield Check.UNKNOWN_LAYER, f"layer {name} is not in the table", rows
        if layers.choices[layer].sum() > 1 and is_ambiguous[rows].any():
            classes = _join_names(table.taxonomy.names, layers.choices[layer])
            yield Check.AMBIGUOUS_LAYER, f"layer {name} may be {classes}", rows[is_ambiguous[rows]]


def _check_blocks(drawing: Drawing, table: NameTable, symbol: Array) -> Iterator[_Finding]:
    taxonomy, blocks = table.taxonomy, table.match_blocks(drawing)
    by_layer = table.match_layers(drawing).choices[drawing.layer]
    is_informative = by_layer.any(1) & ~is_block_notation(drawing, by_layer, symbol, taxonomy)
    seen = set()
    for rows in _group_rows(symbol, symbol != UNKNOWN):
        block = drawing.references.block[symbol[rows[0]]]
        name, allowed = drawing.blocks[block], by_layer[rows[is_informative[rows]]]
        if not allowed.all(0).any():
            classes = _join_names(taxonomy.names, allowed.sum(0)).replace(" or ", ", ")
            yield Check.MIXED_BLOCK, f"block {name} has strokes on layers for {classes}", rows
        if len(allowed) and blocks.label[block] != UNKNOWN and not (allowed & blocks.choices[block]).any():
            block_classes, layer_classes = (
                _join_names(taxonomy.names, mask) for mask in (blocks.choices[block], allowed.sum(0))
            )
            yield (
                Check.BLOCK_CONTRADICTS_LAYER,
                f"block {name} is named as {block_classes}, but its layer as {layer_classes}",
                rows,
            )
        # Stroke by stroke, because a mirrored copy may have the same bounding box.
        geometry_key = (
            block,
            np.rint(drawing.strokes.bounds[rows] / DUPLICATE_TOLERANCE_MM).astype(np.int64).tobytes(),
        )
        if geometry_key in seen:
            yield Check.DUPLICATE_REFERENCE, f"block {name} is placed twice at the same position", rows
        seen.add(geometry_key)


def _check_symbols(labels: Spotting, symbol: Array) -> Iterator[_Finding]:
    limits = get_size_limits(labels.taxonomy)
    lengths = compute_box_sides(np.array([segment.bbox_mm for segment in labels.symbols]).reshape(-1, 4))[1]
    for segment, length in zip(labels.symbols, lengths, strict=True):
        if symbol[segment.rows[0]] == UNKNOWN:
            yield (
                Check.LOOSE_SYMBOL,
                f"this {segment.name} is not a block; its strokes were grouped by contact",
                segment.rows,
            )
        min_length, max_length = limits[labels.label[segment.rows[0]]]
        if not min_length <= length <= max_length:
            yield Check.IMPLAUSIBLE_SIZE, f"this {segment.name} is {length:.0f} mm long", segment.rows


def _check_model_agreement(labels: Spotting, model: Spotting) -> Iterator[_Finding]:
    """Yield the symbols, and layers of uncountable classes, to which the model confidently assigns another class."""
    drawing, taxonomy = labels.drawing, labels.taxonomy
    predicted = model.map_taxonomy(taxonomy).label
    lengths = drawing.strokes.lengths
    is_background = select_classes(taxonomy, "other", "label", "marker")
    agrees = labels.accepted[np.arange(len(predicted)), predicted] | (
        is_background[predicted] & is_background[labels.label]
    )
    disagrees = (predicted != UNKNOWN) & ~agrees & (model.score >= CONFIDENCE_THRESHOLD)
    group = factorize(np.c_[labels.instance, np.where(labels.instance == UNKNOWN, drawing.layer, 0), labels.label])
    is_flagged = np.bincount(group, lengths * disagrees) > MIN_DISAGREEMENT_FRACTION * np.bincount(group, lengths)
    is_named = np.isin(labels.evidence, (Evidence.LAYER, Evidence.BLOCK))
    for rows in _group_rows(group, is_flagged[group] & disagrees & is_named):
        model_class = taxonomy.names[np.bincount(predicted[rows], lengths[rows]).argmax()]
        rule_class, layer = taxonomy.names[labels.label[rows[0]]], drawing.layers[drawing.layer[rows[0]]]
        yield (
            Check.MODEL_DISAGREES,
            f"names give {rule_class} on layer {layer}, but the model predicts {model_class}",
            rows,
        )
