"""The named features of candidate symbols, which the symbol model weighs."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from planspot.core import UNKNOWN, Array, Strokes
from planspot.core.arrays import compute_group_means, factorize
from planspot.core.geometry.boxes import BoxIndex, pad_boxes
from planspot.models.decoding import compute_family_matrix
from planspot.models.graph.chains import StrokeChains
from planspot.models.graph.prediction import Prediction
from planspot.models.graph.symbols.candidates import NEAR_MM, TOUCHING_MM, Candidates
from planspot.models.graph.symbols.outcomes import Outcomes
from planspot.models.priors import Posterior, Priors
from planspot.rules import ClassMatches

PROBABILITY_FLOOR = 0.003
MAX_TEXT_LENGTH = 20
TEXT_DISTANCE_MM = 150.0
COPY_TOLERANCE_MM = 12.0
SHAPE_EVIDENCE = ("bias", "few_chains", "cohesion", "spread", "off_centre", "loose")  # For or against any symbol.
# These features also get one weight per class.
CLASS_SPECIFIC = ("bias", "class", "few_chains", "touching", "near")


def _log(probabilities: Array) -> Array:
    return np.log(probabilities + np.float32(PROBABILITY_FLOOR))


def _logit(probabilities: Array) -> Array:
    return logit(np.clip(probabilities, 0.01, 0.99))


class CandidateFeatures:
    """Describes the candidates of one drawing."""

    def __init__(
        self,
        candidates: Candidates,
        prediction: Prediction,
        posterior: Posterior,
        chains: StrokeChains,
        priors: Priors | None,
        outcomes: Outcomes,
    ) -> None:
        self.candidates = candidates
        self.prediction = prediction
        self.priors = priors
        self.outcomes = outcomes
        self.rows = candidates.parts.chains
        self.paths: Strokes = chains.paths[self.rows]
        self.classes = self._average_chains(prediction.classes[self.rows])
        self.posterior_classes = self._average_chains(posterior.unpooled_classes[self.rows])
        self.families = compute_family_matrix(outcomes.taxonomy)
        if priors:
            self.strokes = chains.find_main_strokes(priors.stroke_priorities)[self.rows]

    def _average_chains(self, values: Array) -> Array:
        weights = self.paths.weights
        return (self.candidates.sum_chains((values.T * weights).T).T / self.candidates.weight).T.astype(np.float32)

    @cached_property
    def reference(self) -> Array:
        """The block reference that contains each candidate, or UNKNOWN."""
        low, high = (self.candidates.reduce_parts(self.candidates.parts.reference, f) for f in (np.minimum, np.maximum))
        return np.where(low == high, low, UNKNOWN)

    @cached_property
    def copy_group(self) -> Array:
        """Numbers the candidates so that equal parts of one block on one layer, or equal loose shapes, agree."""
        candidates = self.candidates
        totals = candidates.sum_chains(np.c_[np.ones(len(self.rows)), self.paths.lengths / COPY_TOLERANCE_MM])
        keys = np.round(totals + 0.13).astype(np.int64)
        if self.priors:
            references = self.priors.drawing.references
            block, layer = (
                np.append(column, UNKNOWN)[self.reference] for column in (references.block, references.layer)
            )
            # Rotation changes how a block's strokes form chains, so whole references agree whatever their chains.
            keys = np.c_[keys * ~self.is_whole_block[:, None], block, layer]
        return factorize(keys)

    @cached_property
    def block_coverage(self) -> Array:
        """The fraction of its block reference that each candidate covers; 0 if it is not within one."""
        parts = self.candidates.parts
        totals = np.bincount(parts.reference + 1, parts.weight)
        return self.candidates.weight / np.maximum(totals[self.reference + 1], 1e-9) * (self.reference != UNKNOWN)

    @property
    def is_whole_block(self) -> Array:
        return self.block_coverage > 0.9999

    def _average_copies(self, values: Array) -> Array:
        return compute_group_means(values, self.copy_group)[self.copy_group]

    def pool_block_copies(self, values: Array) -> Array:
        """Return `values`, shape (candidates, n), with the rows of a block's copies replaced by their mean."""
        return np.where((self.reference != UNKNOWN)[:, None], self._average_copies(values), values)

    def _match_names(self, matches: ClassMatches) -> dict[str, Array]:
        """Return how each name relates to each outcome, as arrays of shape (names, outcomes)."""
        outcomes = self.outcomes
        allows = matches.choices @ outcomes.class_matrix > 0
        is_related = (matches.choices @ (self.families * outcomes.taxonomy.countable)) @ outcomes.class_matrix > 0
        has_kind = (matches.kind != UNKNOWN)[:, None]
        return {
            "class": allows,
            "only_class": allows & (matches.choices.sum(1) == 1)[:, None],
            "family": allows | is_related,
            "kind": has_kind & (matches.kind[:, None] == outcomes.kind),
        }

    @cached_property
    def name_features(self) -> dict[str, Array]:
        """How the block names, layer names and texts of each candidate relate to each outcome."""
        if not (priors := self.priors):
            return {}
        features: dict[str, Array] = {}
        for source, matches, index in (
            ("block", priors.blocks, priors.block[self.strokes]),
            ("layer", priors.layers, priors.drawing.layer[self.strokes]),
        ):
            weights = csr_array(
                (self.paths.weights, (self.candidates.parts.part_index, index % len(matches.kind))),
                shape=(len(self.candidates.parts), len(matches.kind)),
            )
            fractions = (self.candidates.members @ weights / self.candidates.weight[:, None]).astype(np.float32)
            features |= {f"{source}_{name}": fractions @ mask for name, mask in self._match_names(matches).items()}
        # A block's name describes the whole block, and says less about one part of it.
        for name in ("family", "kind"):
            features[f"part_{name}"] = features[f"block_{name}"] * (1 - self.block_coverage[:, None]).astype(np.float32)
        return features | self._match_texts(priors)

    def _match_texts(self, priors: Priors) -> dict[str, Array]:
        texts = priors.drawing.texts
        texts = texts[np.strings.str_len(texts.content) <= MAX_TEXT_LENGTH]
        advance = np.c_[np.cos(texts.angle), np.sin(texts.angle)] * (0.35 * np.strings.str_len(texts.content))[:, None]
        centres = texts.position + advance * texts.height[:, None]
        boxes = pad_boxes(self.candidates.boxes, TEXT_DISTANCE_MM)
        candidate, text = BoxIndex(np.c_[centres, centres]).query_intersecting(boxes)
        contents, content_index = np.unique(texts.content[text], return_inverse=True)
        matches = priors.table.match_texts(contents.tolist())
        pairs = csr_array((np.ones(len(text), np.float32), (candidate, content_index)), (len(boxes), len(matches.kind)))
        masks = self._match_names(matches)
        return {f"text_{name}": pairs @ (masks[name] & self.outcomes.is_symbol) > 0 for name in ("class", "kind")}

    def compute_outcome_features(self, sizes: dict[str, tuple[float, ...]]) -> Iterator[tuple[str, Array]]:
        """Yield the features of each candidate and outcome, shape (candidates, outcomes) or (outcomes,)."""
        outcomes = self.outcomes
        class_matrix = outcomes.class_matrix
        family_matrix = (self.families @ class_matrix > 0).astype(np.float32)
        has_kind = outcomes.kind != UNKNOWN
        by_class = self.classes @ class_matrix
        kinds = self._average_chains(self.prediction.kinds[self.rows])
        by_kind = kinds[:, outcomes.kind] * has_kind
        # What a class's kinds leave of its probability is the probability of that class without a kind.
        kind_totals = by_kind @ (outcomes.label[:, None] == outcomes.label).astype(np.float32)
        by_kind = np.where(has_kind, by_kind, np.maximum(by_class - kind_totals, 0.02 * by_class))
        within_class = by_kind / (by_kind @ (outcomes.label[:, None] == outcomes.label).astype(np.float32) + 1e-12)
        for name, values in (("class", by_class), ("family", self.classes @ family_matrix), ("kind", within_class)):
            yield name, _log(values)
            yield f"copies_{name}", _log(self._average_copies(values))
        yield "posterior", _log(self.posterior_classes @ family_matrix)
        yield "size", outcomes.compute_size_deviations(self.candidates.sizes, sizes)
        yield "certainty", by_class
        yield from (
            (f"no_symbol_{name}", np.outer(self.shape_features[name], ~outcomes.is_symbol)) for name in SHAPE_EVIDENCE
        )
        for label in np.unique(outcomes.label):
            yield f"bias:{outcomes.taxonomy.names[label]}", outcomes.label == label
        yield "no_kind", ~has_kind & np.isin(outcomes.label, outcomes.label[has_kind])
        yield from self.name_features.items()

    @cached_property
    def shape_features(self) -> dict[str, Array]:
        """The features that do not depend on the outcome, each of shape (candidates,)."""
        candidates = self.candidates
        parts, members = candidates.parts, candidates.members
        links = self.prediction.links
        part_of_chain = np.full(len(self.prediction.classes), len(parts), np.int32)
        part_of_chain[self.rows] = parts.part_index
        left, right = part_of_chain[links.left], part_of_chain[links.right]

        def sum_links(values: Array) -> tuple[Array, Array]:
            """Return each candidate's total over its internal links, and over those that leave it."""
            matrix = csr_array((values, (left, right)), (len(parts) + 1,) * 2)[:-1]
            inside = (members @ matrix[:, :-1] * members).sum(1)
            return inside, np.maximum(members @ matrix.sum(1) - inside, 0)

        def compute_neighbour_ratio(max_gap: float) -> Array:
            pairs = parts.adjacent[:, parts.gaps < max_gap]
            reached = members @ csr_array((np.ones(pairs.shape[1], np.float32), pairs), (len(parts),) * 2) + members
            return 1 - candidates.weight / ((reached > 0) @ parts.weight)

        inside, outside = sum_links(links.probability)
        inside_count, outside_count = sum_links(np.ones_like(links.probability))
        strong_count = sum_links((links.probability > 0.5).astype(np.float32))[1]
        centres = self.prediction.centres[self.rows]
        centres = centres - centres.mean(0)
        weights = self.paths.weights
        mean = (
            candidates.sum_chains(np.c_[centres, np.square(centres).sum(1)] * weights[:, None])
            / candidates.weight[:, None]
        )
        spread = np.sqrt(np.maximum(mean[:, 2] - np.square(mean[:, :2]).sum(1), 0))
        shift = np.hypot(*(candidates.sum_chains(self.prediction.shifts[self.rows] * self.paths.lengths[:, None]).T))
        shift /= candidates.sum_chains(self.paths.lengths)
        length = candidates.sizes[:, 0] / 1000 + 0.2
        chain_counts = candidates.sum_chains(np.ones(len(self.rows)))
        in_blocks = members @ (parts.weight * (parts.reference != UNKNOWN)) / candidates.weight
        return {
            "bias": np.ones(len(candidates)),
            "chains": np.log(np.minimum(chain_counts, 60)),
            "few_chains": 1 / chain_counts,
            "cohesion": _logit((inside + 0.5) / (inside_count + 1)),
            "attachment": np.log(outside / (outside_count + 1) + 0.01),
            "strong_links": np.log(strong_count / chain_counts + 0.05),
            "spread": np.log(spread / length + 0.02),
            "off_centre": np.log(shift / length + 0.02),
            "touching": compute_neighbour_ratio(TOUCHING_MM),
            "near": compute_neighbour_ratio(NEAR_MM),
            "several_parts": np.diff(members.indptr) > 1,
            "copies": np.log(np.minimum(np.bincount(self.copy_group)[self.copy_group], 8)),
            "whole_block": self.is_whole_block,
            "block_part": (self.reference != UNKNOWN) * (1 - self.block_coverage),
            "beyond_block": (self.reference == UNKNOWN) & (in_blocks > 0),
            "loose": in_blocks == 0,
        }

    def compute_symbol_features(
        self, outcome: Array, probability: Array, sizes: dict[str, tuple[float, ...]]
    ) -> Iterator[tuple[str, Array]]:
        """Yield the features of the candidates, given each one's `outcome` and the `probability` of its class."""
        outcomes, parts = self.outcomes, self.candidates.parts
        rows = np.arange(len(outcome))
        label = outcomes.label[outcome]
        class_count = len(outcomes.taxonomy)
        # A class that is inserted as blocks is rarely also drawn as loose strokes.
        in_blocks = np.bincount(parts.label, parts.weight * (parts.reference != UNKNOWN), class_count)
        block_fraction = in_blocks / (np.bincount(parts.label, parts.weight, class_count) + 20)
        features = self.shape_features | {
            "class": _logit(probability),
            "network_family": _logit((self.classes * self.families[label]).sum(1)),
            "size": outcomes.compute_size_deviations(self.candidates.sizes, sizes)[rows, outcome],
            "loose_among_blocks": self.shape_features["loose"] * block_fraction[label],
        }
        for name in ("block_family", "layer_family", "text_class"):
            features[name] = self.name_features[name][rows, outcome] if self.priors else np.zeros(len(rows))
        features["named_whole_block"] = features["block_family"] * self.is_whole_block
        yield from features.items()
        for index in np.flatnonzero(outcomes.taxonomy.countable):
            is_class = label == index
            yield from (
                (f"{name}:{outcomes.taxonomy.names[index]}", features[name] * is_class) for name in CLASS_SPECIFIC
            )
