"""Decode a prediction by fixed thresholds: cluster chains into proposals, score each, and merge or drop weak ones.

This serves models without a `SymbolModel`: those of format 1, and those trained with too few plans to fit one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from planspot.core import UNKNOWN, Array, Strokes, Taxonomy
from planspot.core.arrays import compute_group_means, factorize
from planspot.models.decoding import ScoreCalibrator, compute_family_matrix, select_class
from planspot.models.graph.prediction import Links, Prediction, average_links, merge_clusters, select_strongest
from planspot.models.priors import Posterior

MIN_COUNTABLE_PROBABILITY = 0.3  # A chain may join a symbol if its countable classes have this total probability.
KEEP_SCORE = 0.3
MIN_MERGE_PROBABILITY = 0.1
# Odds factors for a loose proposal among blocks, for a block, and for a block with a matching name.
MIN_LOOSE_ODDS, BLOCK_ODDS, NAMED_ODDS = 0.2, 2.0, 30.0
MIN_FALLBACK_PROBABILITY = 0.01
MIN_KIND_PROBABILITY = 0.6
PROPOSAL_FEATURES = ("class", "size", "runs", "few_runs", "cohesion", "attachment", "spread", "off_centre")


@dataclass(frozen=True, eq=False)
class Proposals:
    """Candidate symbols and single chains. All fields but `cluster` have one row per cluster."""

    cluster: Array  # Of each chain.
    label: Array
    probability: Array  # Of that label.
    is_block: Array
    is_named: Array
    features: Array


@dataclass(frozen=True, eq=False)
class ChainLabels:
    """The final labels, one row per chain, or per stroke after indexing."""

    label: Array
    kind: Array
    instance: Array
    score: Array
    is_candidate: Array  # Whether the symbol needs support before it is counted.

    def __getitem__(self, rows: Array) -> "ChainLabels":
        return ChainLabels(**{name: values[rows] for name, values in vars(self).items()})


def propose_symbols(prediction: Prediction, posterior: Posterior, paths: Strokes, taxonomy: Taxonomy) -> Proposals:
    """Cluster the chains into candidate symbols. Each block reference in `posterior` is one cluster."""
    reference, links, families = posterior.reference_index, prediction.links, compute_family_matrix(taxonomy)
    is_free = (posterior.classes @ taxonomy.countable.astype(np.float32) > MIN_COUNTABLE_PROBABILITY) & (
        reference == UNKNOWN
    )
    cluster = factorize(np.where(reference == UNKNOWN, np.arange(len(reference)), -1 - reference))
    cluster = merge_clusters(links[is_free[links.left] & is_free[links.right]], cluster)
    label, probability = select_class(compute_group_means(posterior.classes, cluster, paths.weights), families)
    # A layer's name indicates the class of an isolated line, but not that the line is a whole symbol.
    model_probability = (compute_group_means(prediction.classes, cluster, paths.weights) * families[label]).sum(1)
    features = compute_proposal_features(prediction, paths, cluster, (probability + model_probability) / 2)
    is_block, is_named = (np.bincount(cluster, mask) > 0 for mask in (reference != UNKNOWN, posterior.is_named))
    return Proposals(cluster, label, probability, is_block, is_named, features)


def _score_proposals(proposals: Proposals, calibrator: ScoreCalibrator, classes: int) -> Array:
    label, is_block = proposals.label, proposals.is_block
    score = calibrator.compute_scores(proposals.features, label)
    # A class that is inserted as blocks is rarely also drawn as loose strokes.
    blocks, loose = (np.bincount(label, score * mask, classes) for mask in (is_block, ~is_block))
    odds = np.clip(2 * (loose + 2) / (loose + blocks + 2), MIN_LOOSE_ODDS, 1)[label]
    odds = np.select([proposals.is_named, is_block], [NAMED_ODDS, BLOCK_ODDS], odds)
    return score * odds / (score * odds + 1 - score)


def _assign_instances(proposals: Proposals, score: Array, links: Links, taxonomy: Taxonomy) -> Array:
    """Return the proposal that each one merges into: itself if accepted, UNKNOWN if discarded."""
    cluster, label, is_block = proposals.cluster, proposals.label, proposals.is_block
    is_symbol = taxonomy.countable[label]
    is_accepted = is_symbol & (score >= KEEP_SCORE)
    is_loose = is_symbol & ~(is_block & is_accepted)
    pairs = average_links(links[is_loose[cluster[links.left]] | is_loose[cluster[links.right]]], cluster)
    # A fragment merges into the symbol with the strongest link, and a block absorbs strokes added to it.
    is_attached = (is_block & is_accepted)[pairs.right] & (pairs.probability > 0.5)
    can_merge = is_attached | (
        ~is_accepted[pairs.left] & is_accepted[pairs.right] & (pairs.probability > MIN_MERGE_PROBABILITY)
    )
    is_same_family = compute_family_matrix(taxonomy)[label[pairs.left], label[pairs.right]] > 0
    merges = select_strongest(pairs[is_loose[pairs.left] & can_merge & is_same_family])
    assigned = np.where(is_accepted, np.arange(len(label)), UNKNOWN)
    assigned[merges.left] = merges.right
    return np.where(assigned == UNKNOWN, UNKNOWN, assigned[assigned])


def select_uncountable_class(classes: Array, taxonomy: Taxonomy) -> tuple[Array, Array]:
    """Return the class and its probability for each chain, given that it belongs to no symbol."""
    is_allowed = ~taxonomy.countable
    label, probability = select_class(classes * is_allowed, compute_family_matrix(taxonomy) * is_allowed)
    # A discarded fragment may have no plausible uncountable class.
    return np.where(probability < MIN_FALLBACK_PROBABILITY, taxonomy.background, label), probability


def decode_prediction(
    prediction: Prediction, posterior: Posterior, paths: Strokes, taxonomy: Taxonomy, calibrator: ScoreCalibrator
) -> ChainLabels:
    """Return the class, kind, instance and score of each chain in `paths`."""
    proposals = propose_symbols(prediction, posterior, paths, taxonomy)
    weight = paths.weights
    cluster, label, score = proposals.cluster, proposals.label, _score_proposals(proposals, calibrator, len(taxonomy))
    symbol = _assign_instances(proposals, score, prediction.links, taxonomy)[cluster]
    is_member = symbol != UNKNOWN

    fallback_label, fallback_probability = select_uncountable_class(posterior.classes, taxonomy)
    kinds = compute_group_means(prediction.kinds, cluster, weight)[:, : len(taxonomy.kinds)]
    kinds = np.c_[np.full(len(label), MIN_KIND_PROBABILITY), kinds * (taxonomy.class_of_kind == label[:, None])]
    instance = np.full(len(cluster), UNKNOWN)
    instance[is_member] = factorize(symbol[is_member])
    return ChainLabels(
        label=np.where(is_member, label[symbol], fallback_label),
        kind=np.where(is_member, kinds.argmax(1)[symbol] - 1, UNKNOWN),
        instance=instance,
        score=np.where(is_member, score[symbol], fallback_probability).astype(np.float32),
        is_candidate=np.zeros(len(cluster), bool),
    )


def compute_proposal_features(prediction: Prediction, paths: Strokes, cluster: Array, probability: Array) -> Array:
    """Return the calibrator's input, shape (clusters, len(PROPOSAL_FEATURES)).

    A fragment is small, is strongly linked to its neighbours and predicts a centre outside itself.
    """
    cluster_count, links, lengths = len(probability), prediction.links, paths.lengths
    left = cluster[links.left]
    is_inside = left == cluster[links.right]

    def average_link(rows: Array, default: float) -> Array:
        return (np.bincount(left[rows], links.probability[rows], cluster_count) + default) / (
            np.bincount(left[rows], None, cluster_count) + 1
        )

    claimed = compute_group_means(prediction.centres, cluster, lengths)
    spread = compute_group_means(np.hypot(*(prediction.centres - claimed[cluster]).T), cluster, lengths)
    off_centre = np.hypot(*compute_group_means(prediction.shifts, cluster, lengths).T)
    chain_counts = np.bincount(cluster)
    features = [
        logit(np.clip(probability, 0.02, 0.98)),
        np.log(np.bincount(cluster, lengths) / 1000),
        np.log(chain_counts),
        1 / chain_counts,
        logit(np.clip(average_link(is_inside, 0.5), 0.02, 0.98)),
        np.log(average_link(~is_inside, 0) + 0.01),
        np.log(spread + 0.02),
        np.log(off_centre + 0.02),
    ]
    return np.stack(features, 1)
