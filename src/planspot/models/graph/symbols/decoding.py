"""Apply the symbol model: classify the candidates, select disjoint ones, score them and label their chains."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from planspot.core import UNKNOWN, Array, Strokes, Taxonomy
from planspot.core.arrays import compute_group_bounds, factorize
from planspot.core.geometry.boxes import contains, pad_boxes
from planspot.models.decoding import compute_family_matrix
from planspot.models.graph.chains import StrokeChains
from planspot.models.graph.decoding import ChainLabels, select_uncountable_class
from planspot.models.graph.prediction import Links, Prediction, average_links, select_strongest
from planspot.models.graph.symbols.candidates import find_parts, propose_candidates, select_disjoint
from planspot.models.graph.symbols.features import CandidateFeatures
from planspot.models.graph.symbols.outcomes import Outcomes
from planspot.models.priors import Posterior, Priors
from planspot.models.symbol_model import SymbolModel, compute_logits

MIN_WHOLE_PROBABILITY = 0.01
KEEP_SCORE = 0.25
# A kind is reported from this probability within its class. Furnishing is counted by kind, the rest by class.
MIN_FURNISHING_KIND, MIN_OTHER_KIND = 0.4, 0.85
MIN_KIND_SCORE = 0.4
FRAGMENT_MARGIN_MM = 120.0
# From geometry alone, these are not shown to reach 85% precision on real plans; see the model card.
CLASSES_NEEDING_SUPPORT = ("parking_space", "escalator", "hydrant")
MAX_CANDIDATE_SCORE = 0.7  # Below LOW_SCORE_THRESHOLD, so that a candidate is listed for review.


@dataclass(frozen=True, eq=False)
class Classification:
    """The most probable symbol of each candidate."""

    outcome: Array
    probability: Array  # Of its class.
    kind_probability: Array  # Of the outcome, given its class.


def describe_candidates(
    prediction: Prediction, posterior: Posterior, chains: StrokeChains, priors: Priors | None, taxonomy: Taxonomy
) -> CandidateFeatures | None:
    """Propose the candidates of a drawing. Return None if it has none."""
    parts = find_parts(prediction, posterior, chains.paths, taxonomy)
    if parts is None:
        return None
    candidates = propose_candidates(parts, taxonomy)
    return CandidateFeatures(candidates, prediction, posterior, chains, priors, Outcomes.from_taxonomy(taxonomy))


def classify_candidates(features: CandidateFeatures, model: SymbolModel) -> Classification:
    """Choose each candidate's class and kind. The copies of a block get the same ones."""
    outcomes = features.outcomes
    logits = features.pool_block_copies(compute_logits(model.outcome, features.compute_outcome_features(model.sizes)))
    probabilities = softmax(logits, 1) * outcomes.is_size_possible(features.candidates.sizes)
    by_class = probabilities @ (outcomes.label[:, None] == outcomes.label).astype(np.float32)
    outcome = (by_class + 1e-3 * probabilities / (by_class + 1e-30))[:, :-1].argmax(1)
    rows = np.arange(len(outcome))
    probability = by_class[rows, outcome]
    return Classification(outcome, probability, probabilities[rows, outcome] / (probability + 1e-30))


def select_candidates(
    features: CandidateFeatures, classification: Classification, model: SymbolModel
) -> tuple[Array, dict[str, Array]]:
    """Select disjoint candidates of possible size, those first that are most probably exactly one symbol.

    Returns:
        The selected candidate of each part or UNKNOWN, and the features of all candidates for `model.match`.
    """
    candidates, outcome = features.candidates, classification.outcome
    columns = dict(features.compute_symbol_features(outcome, classification.probability, model.sizes))
    logits = features.pool_block_copies(compute_logits(model.whole, columns.items())[:, None])[:, 0]
    probability = expit(logits) * classification.probability
    rows = np.flatnonzero(probability > MIN_WHOLE_PROBABILITY)
    return select_disjoint(candidates, rows[np.argsort(-probability[rows], kind="stable")]), columns | {"whole": logits}


def _attach_fragments(features: CandidateFeatures, selected_candidate: Array, label: Array) -> Array:
    """Give each part without an `owner` to a linked or adjacent symbol of its family whose box contains it."""
    candidates = features.candidates
    parts = candidates.parts
    linked = average_links(parts.links, parts.part_index)
    left, right = np.c_[[linked.left, linked.right], parts.adjacent]
    pairs = Links(left, selected_candidate[right], np.r_[linked.probability, np.full(len(parts.gaps), 1e-3)])
    pairs = pairs[(selected_candidate[left] == UNKNOWN) & (pairs.right != UNKNOWN)]
    is_inside = contains(pad_boxes(candidates.boxes[pairs.right], FRAGMENT_MARGIN_MM), parts.boxes[pairs.left])
    is_related = compute_family_matrix(features.outcomes.taxonomy)[parts.label[pairs.left], label[pairs.right]] > 0
    best = select_strongest(pairs[is_inside & is_related])
    selected_candidate = selected_candidate.copy()
    selected_candidate[best.left] = best.right
    return selected_candidate


def _find_unsupported(features: CandidateFeatures, outcome: Array) -> Array:
    """Return a mask of the candidates whose class needs the support of a name or a text, and has none."""
    outcomes = features.outcomes
    is_unsupported = np.isin(outcomes.taxonomy.names, CLASSES_NEEDING_SUPPORT)[outcomes.label[outcome]]
    for name in ("block_class", "layer_class", "text_class") if features.priors else ():
        is_unsupported &= features.name_features[name][np.arange(len(outcome)), outcome] < 0.5
    return is_unsupported


def decode_symbols(
    prediction: Prediction,
    posterior: Posterior,
    chains: StrokeChains,
    priors: Priors | None,
    taxonomy: Taxonomy,
    model: SymbolModel,
) -> ChainLabels:
    """Return the class, kind, instance and score of each chain."""
    label, score = select_uncountable_class(posterior.classes, taxonomy)
    kind, instance = np.full((2, len(label)), UNKNOWN)
    labels = ChainLabels(label, kind, instance, score.astype(np.float32), np.zeros(len(label), bool))
    if not (features := describe_candidates(prediction, posterior, chains, priors, taxonomy)):
        return labels
    classification = classify_candidates(features, model)
    selected_candidate, columns = select_candidates(features, classification, model)
    match_probability = classification.probability * expit(compute_logits(model.match, columns.items()))
    symbol_label = features.outcomes.label[classification.outcome]
    selected_candidate = _attach_fragments(
        features,
        np.where(match_probability[selected_candidate] >= KEEP_SCORE, selected_candidate, UNKNOWN),
        symbol_label,
    )

    min_kind = np.array([MIN_FURNISHING_KIND if c.group == "furnishing" else MIN_OTHER_KIND for c in taxonomy.classes])
    kind = features.outcomes.kind[classification.outcome]
    kind = np.where(classification.kind_probability >= min_kind[symbol_label], kind, UNKNOWN)
    kind[match_probability * classification.kind_probability < MIN_KIND_SCORE] = UNKNOWN
    symbol_score = match_probability * np.where(kind == UNKNOWN, 1, classification.kind_probability)
    is_candidate = _find_unsupported(features, classification.outcome)
    symbol_score = np.where(is_candidate, np.minimum(symbol_score, MAX_CANDIDATE_SCORE), symbol_score)

    parts = features.candidates.parts
    is_member = selected_candidate[parts.part_index] != UNKNOWN
    rows, symbol = parts.chains[is_member], selected_candidate[parts.part_index][is_member]
    labels.label[rows] = symbol_label[symbol]
    labels.kind[rows] = kind[symbol]
    labels.instance[rows] = factorize(symbol)
    labels.score[rows] = symbol_score[symbol]
    labels.is_candidate[rows] = is_candidate[symbol]
    return labels


def label_strokes(
    labels: ChainLabels, posterior: Posterior, chains: StrokeChains, strokes: Strokes, taxonomy: Taxonomy
) -> ChainLabels:
    """Give each of `strokes` the `labels` of its chain, but never let a stroke enlarge a symbol."""
    chain, representative = chains.chain_index, posterior.representative_index
    # Where two block references abut, they share a chain, and each keeps its own copy of it.
    is_shared = posterior.reference_index[chain] != posterior.reference_index[representative]
    result = labels[np.where(is_shared, representative, chain)]
    # A long hatch outline may share a chain with the side of a column, and a tiny stroke joins the nearest chain.
    boxes = compute_group_bounds(chains.paths.bounds, labels.instance + 1, labels.instance.max() + 2)
    is_inside = contains(pad_boxes(boxes[result.instance + 1], FRAGMENT_MARGIN_MM), strokes.bounds)
    rows = np.flatnonzero((result.instance != UNKNOWN) & ~is_inside)
    result.label[rows], result.score[rows] = select_uncountable_class(posterior.classes[chain[rows]], taxonomy)
    result.kind[rows] = result.instance[rows] = UNKNOWN
    result.is_candidate[rows] = False
    return result
