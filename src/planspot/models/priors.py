"""Combine a model's probabilities with layers and blocks. Names are strong evidence, but geometry can override them."""

from dataclasses import dataclass

import numpy as np

from planspot.core import UNKNOWN, Array, Drawing, Evidence
from planspot.core.arrays import compute_group_means, compute_group_mode, factorize
from planspot.models.decoding import compute_family_matrix, select_class
from planspot.rules import NameTable, allows_only, find_symbol_references, select_classes

CONFIDENCE_THRESHOLD = 0.9  # Only strokes with this model probability count as evidence against their layer's name.
NAME_WEIGHT = 0.93
OUTLIER_FRACTION = 0.002  # Of a layer's strokes that belong to any one class that its name excludes.
UNNAMED_FLOOR, COOCCURRENCE_POWER = 0.005, 2.0
MIN_UNNAMED_FRACTION = 0.15
BLOCK_NAME_ODDS, BLOCK_NAME_FLOOR = 3000.0, 0.001
# A beam or a footing is drawn as a wall is, so a layer that is named for one gives it at least this probability.
STRUCTURAL_CLASSES, STRUCTURAL_FLOOR = ("beam", "foundation", "rebar"), 0.3
FAMILY_ODDS = 0.2  # A class name also supports its family: sinks occur on furniture layers.


@dataclass(frozen=True, eq=False)
class Posterior:
    """Class probabilities and block membership per group of strokes, after priors are applied."""

    classes: Array  # Probabilities, shape (groups, classes).
    unpooled_classes: Array  # Likewise, from layers alone, without the vote within blocks.
    reference_index: Array  # Per group: the block reference that is its symbol, or UNKNOWN.
    is_named: Array  # Per group: whether that reference's block or layer name implies its family alone.
    representative_index: Array  # Per stroke: the group whose labels it takes.

    @staticmethod
    def from_priors(priors: "Priors | None", classes: Array, group_ids: Array) -> "Posterior":
        """Apply `priors`, if any. The other arguments are those of `Priors.compute_posterior`."""
        if priors:
            return priors.compute_posterior(classes, group_ids)
        group_count = len(classes)
        return Posterior(classes, classes, np.full(group_count, UNKNOWN), np.zeros(group_count, bool), group_ids)


def _normalise_rows(probabilities: Array) -> Array:
    return (probabilities / probabilities.sum(1, keepdims=True)).astype(np.float32)


class Priors:
    """The evidence in one drawing's layer names, block names and block references."""

    def __init__(self, drawing: Drawing, table: NameTable) -> None:
        self.drawing = drawing
        self.table = table
        self.taxonomy = table.taxonomy
        self.families = compute_family_matrix(table.taxonomy)
        self.layers, self.blocks = table.match_layers(drawing), table.match_blocks(drawing)
        self.reference = find_symbol_references(drawing, table)
        self.block = np.append(drawing.references.block, UNKNOWN)[self.reference]

    @property
    def stroke_priorities(self) -> Array:
        """Which of several coincident strokes represents them: a block's before a loose one, then the longest."""
        return self.drawing.strokes.weights + 100 * (self.reference != UNKNOWN)

    def _extend_to_families(self, choices: Array) -> Array:
        return np.maximum(choices, FAMILY_ODDS * (choices @ self.families > 0))

    def _compute_layer_odds(self, probabilities: Array, weight: Array) -> Array:
        """Return the likelihood ratio of each class on each layer, shape (layers, classes)."""
        layer = self.drawing.layer
        fractions = compute_group_means(probabilities, layer, weight)
        is_confident = probabilities @ self.families > CONFIDENCE_THRESHOLD
        confident = compute_group_means(probabilities * is_confident, layer, weight)
        choices = self.layers.choices[: len(fractions)]
        by_name = NAME_WEIGHT * self._extend_to_families(choices) + (1 - NAME_WEIGHT) * confident + OUTLIER_FRACTION
        # On a layer with an unknown name, favour the classes that are more frequent there than in the drawing,
        # unless those classes mostly occur on layers named for them.
        overall = np.average(probabilities, 0, weight)
        named_weight = np.bincount(layer, weight) @ (fractions * (choices @ self.families > 0))
        unnamed = np.clip(1 - named_weight / weight.sum() / (overall + 1e-9), MIN_UNNAMED_FRACTION, 1)
        lift = ((fractions + UNNAMED_FLOOR) / (overall + UNNAMED_FLOOR)) ** (COOCCURRENCE_POWER * unnamed) * unnamed
        # Co-occurrence never outweighs a name, so that a layer's only door is not lost among its walls.
        by_cooccurrence = lift / (lift * fractions).sum(1, keepdims=True).clip(1e-9) + OUTLIER_FRACTION
        return np.where(choices.any(1, keepdims=True), by_name, by_cooccurrence)

    def compute_posterior(self, classes: Array, group_ids: Array) -> Posterior:
        """Apply the priors to a model's output.

        Args:
            classes: Class probabilities per group of strokes, shape (groups, classes).
            group_ids: Group of each stroke, shape (n,).
        """
        weight = self.drawing.strokes.weights + 1e-3
        layer_odds = self._compute_layer_odds(classes[group_ids], weight)
        is_structural = allows_only(self.layers.choices, select_classes(self.taxonomy, *STRUCTURAL_CLASSES))
        floors = STRUCTURAL_FLOOR * self.layers.choices * is_structural[:, None]
        probabilities = _normalise_rows(
            (classes[group_ids] + floors[self.drawing.layer]) * layer_odds[self.drawing.layer]
        )
        unpooled_classes = compute_group_means(
            probabilities, group_ids, weight * (1 + 1000 * (self.reference != UNKNOWN))
        )
        reference_index = np.full(len(classes), UNKNOWN)
        representative_index = group_ids.copy()
        members = self._vote_in_blocks(probabilities, weight)
        member_groups = group_ids[members]
        if len(members):
            reference_index[member_groups] = self.reference[members]
            # Two references may share groups: all of them if one is a duplicate, or one side where they abut.
            symbol = factorize(self.reference[members])
            reference_group = np.zeros(len(self.drawing.references), np.int64)
            reference_group[reference_index[member_groups]] = member_groups
            dominant_reference = compute_group_mode(reference_index[member_groups], symbol, weight[members])
            representative_index[members] = reference_group[dominant_reference][symbol]
            weight[members] *= 1000
        classes = compute_group_means(probabilities, group_ids, weight)
        is_member_named = self._is_named(select_class(classes, self.families)[0][member_groups], members)
        is_named = np.bincount(member_groups, is_member_named, len(classes)) > 0
        return Posterior(classes, unpooled_classes, reference_index, is_named, representative_index)

    def _is_named(self, label: Array, rows: Array) -> Array:
        """Return whether each stroke's block or layer name implies its label's family and no other."""
        is_named = np.zeros(len(rows), bool)
        for choices in (self.blocks.choices[self.block[rows]], self.layers.choices[self.drawing.layer[rows]]):
            is_named |= choices.any(1) & ~(choices & (self.families[label] == 0)).any(1)
        return is_named

    def _vote_in_blocks(self, probabilities: Array, weight: Array) -> Array:
        """Pool `probabilities` in place over all references to a block. Return the rows of countable blocks."""
        rows = np.flatnonzero(self.reference != UNKNOWN)
        if not len(rows):
            return rows
        # One block may represent doors on one layer and windows on another.
        block_group = factorize(np.c_[self.block[rows], self.drawing.references.layer[self.reference[rows]]])
        block = compute_group_mode(self.block[rows], block_group)
        name_odds = 1 + BLOCK_NAME_ODDS * self._extend_to_families(self.blocks.choices)[block]
        # Only a layer's name may override a block's name; co-occurrence on an unnamed layer may not.
        floor = BLOCK_NAME_FLOOR * ~self.layers.choices[self.drawing.layer[rows]].any(1, keepdims=True)
        vote = _normalise_rows(compute_group_means(probabilities[rows] + floor, block_group, weight[rows]) * name_odds)
        label = select_class(vote, self.families)[0][block_group]

        # A tag or a wall section inside the block, on a separate layer, keeps its class.
        layer = self.drawing.layer[rows]
        allowed = (self.layers.choices @ self.families > 0)[layer]
        is_excluded = ~allowed[np.arange(len(rows)), label] & ((probabilities[rows] * allowed).sum(1) > 0.5)
        is_excluded &= compute_group_means(is_excluded.astype(float), block_group, weight[rows])[block_group] < 0.7
        is_member = self.taxonomy.countable[label] & ~is_excluded
        unpooled = _normalise_rows(probabilities[rows] * name_odds[block_group])
        probabilities[rows] = np.where(is_member[:, None], vote[block_group], unpooled)
        return rows[is_member]

    def get_evidence(self, label: Array) -> Array:
        """Return the `Evidence` that supports each stroke's `label`, shape (n,)."""
        by_block, by_layer = self.blocks.choices[self.block, label], self.layers.choices[self.drawing.layer, label]
        return np.select([by_block, by_layer], [Evidence.BLOCK, Evidence.LAYER], Evidence.MODEL).astype(np.uint8)

    def resolve_kinds(self, label: Array, predicted: Array) -> Array:
        """Return the kind that each stroke's block or layer name implies if it fits `label`, else `predicted`."""
        class_of_kind = np.append(self.taxonomy.class_of_kind, UNKNOWN)
        for named in (self.layers.kind[self.drawing.layer], self.blocks.kind[self.block]):
            predicted = np.where(class_of_kind[named] == label, named, predicted)
        return predicted
