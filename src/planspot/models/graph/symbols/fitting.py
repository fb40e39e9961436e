"""Fit the symbol model on labelled plans."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from planspot.core import UNKNOWN, Array, Spotting, make_transform
from planspot.core.arrays import compute_group_means, factorize
from planspot.models.graph.chains import StrokeChains, find_drawing_chains
from planspot.models.graph.inference import GraphSpotter
from planspot.models.graph.prediction import Prediction
from planspot.models.graph.symbols.candidates import compute_extents, measure_extents
from planspot.models.graph.symbols.decoding import classify_candidates, describe_candidates, select_candidates
from planspot.models.graph.symbols.features import COPY_TOLERANCE_MM, CandidateFeatures
from planspot.models.graph.symbols.outcomes import SIZE_FLOOR_MM
from planspot.models.priors import Posterior, Priors
from planspot.models.symbol_model import SymbolModel, Weights
from planspot.rules import NameTable

MIN_SYMBOLS = 500
MIN_SIZE_SAMPLES = 5
MIN_SIZE_DEVIATION = 0.15
MAX_PLAN_WEIGHT = 60  # The cap on a plan's total weight, so that one large plan does not dominate.
MAX_OUTCOME_ROWS = 150  # Per plan.
RIDGE, CLASS_RIDGE = 0.3, 3.0
WHOLE_IOU, MATCH_IOU = 0.8, 0.5
WHOLE_SIZE_TOLERANCE = 0.2
PRIORS_PROBABILITY = 0.7
GROUP_CELL_MM, GROUP_FRACTION = 1800.0, 0.1
CLASS_CONFUSION_FRACTION, KIND_CONFUSION_FRACTION = 0.06, 0.06
LOG_SCALE_STD, LOG_STRETCH_STD = 0.22, 0.1


def _merge_references(truth: Spotting, rng: np.random.Generator) -> Spotting:
    """Return `truth` with the block references of some grid cells joined, as drafters group adjacent symbols."""
    drawing = truth.drawing
    references, first_rows = np.unique(drawing.reference, return_index=True)
    cell = factorize((drawing.strokes.ends[first_rows, 0] // GROUP_CELL_MM).astype(np.int64))
    is_joined = (rng.random(len(cell)) < GROUP_FRACTION)[cell] & (references != UNKNOWN)
    last_reference = np.full(len(cell), UNKNOWN)
    np.maximum.at(last_reference, cell, references)
    merged = np.where(is_joined, last_reference[cell], references)[np.searchsorted(references, drawing.reference)]
    return replace(truth, drawing=replace(drawing, reference=merged.astype(np.int32)))


@dataclass(frozen=True, eq=False)
class Observation:
    """A labelled plan with the network's prediction for it."""

    truth: Spotting
    chains: StrokeChains
    priors: Priors | None
    prediction: Prediction

    @staticmethod
    def from_truth(spotter: GraphSpotter, truth: Spotting, rng: np.random.Generator) -> "Observation | None":
        """Run the network on a distorted copy of the plan. Return None if the plan has no chains.

        The network is nearly faultless on plans like those that it was trained on. Distortion makes it err as it does
        on an unfamiliar drafter's symbols, so that the fit learns what names, sizes and copies are worth.
        """
        truth = _merge_references(truth, rng)
        chains = find_drawing_chains(truth.drawing)
        if not len(chains.paths):
            return None
        priors = Priors(truth.drawing, NameTable.default(truth.taxonomy)) if rng.random() < PRIORS_PROBABILITY else None
        scales = np.exp(rng.normal(0, LOG_SCALE_STD) + rng.normal(0, LOG_STRETCH_STD, 2))
        distorted = replace(chains, paths=chains.paths.apply_transform(make_transform(0, 0, 0, *scales)))
        prediction = spotter.predict(distorted, priors)
        prediction = replace(prediction, centres=prediction.centres / scales, shifts=prediction.shifts / scales)
        return Observation(truth, chains, priors, prediction)

    def add_confusions(self, rng: np.random.Generator) -> "Observation":
        """Return a copy in which the network confidently mistakes all copies of some symbols for a runner-up."""
        truth, paths = self.truth, self.chains.paths
        strokes = self.chains.find_main_strokes(truth.drawing.strokes.weights)
        instance, reference = truth.instance[strokes], truth.drawing.reference[strokes]
        is_object = (instance != UNKNOWN) | (reference != UNKNOWN)
        objects = factorize(np.where(instance != UNKNOWN, instance, -2 - reference))
        total_length = np.round(np.bincount(objects, paths.lengths) / COPY_TOLERANCE_MM)[objects]
        shape = factorize(np.c_[truth.label[strokes], truth.kind[strokes], total_length * is_object])

        def confuse(probabilities: Array, fraction: float) -> Array:
            means = compute_group_means(probabilities, shape)
            priorities = 2 * np.log(means + 1e-9) + rng.gumbel(size=means.shape)
            priorities[np.arange(len(means)), means.argmax(1)] = -np.inf
            strength = (1 - 10 ** rng.uniform(-3, -0.3, len(means))) * (rng.random(len(means)) < fraction)
            strength = (strength[shape] * is_object)[:, None]
            runner_up = np.eye(means.shape[1])[priorities.argmax(1)][shape]
            return ((1 - strength) * probabilities + strength * runner_up).astype(np.float32)

        classes = confuse(self.prediction.classes, CLASS_CONFUSION_FRACTION)
        kinds = confuse(self.prediction.kinds, KIND_CONFUSION_FRACTION)
        return replace(self, prediction=replace(self.prediction, classes=classes, kinds=kinds))


class _LabelledCandidates:
    """The candidates of one plan, compared with its truth."""

    def __init__(self, features: CandidateFeatures, observation: Observation) -> None:
        self.features = features
        truth, chains = observation.truth, observation.chains
        candidates, outcomes = features.candidates, features.outcomes
        rows = candidates.parts.chains
        strokes = chains.find_main_strokes(truth.drawing.strokes.weights)
        weight = chains.paths.weights
        accepted = truth.accepted[strokes]
        is_exact = (accepted.sum(1) == 1)[:, None]
        kind = truth.kind[strokes, None]
        # A label of several classes, or a real plan's class without a kind, accepts every kind.
        has_kinds = (truth.kind != UNKNOWN).any() & is_exact
        is_accepted = (accepted @ outcomes.class_matrix > 0) & (
            ~has_kinds | (kind == outcomes.kind) | ~outcomes.is_symbol
        )
        scored_weight = candidates.sum_chains((weight * accepted.any(1))[rows])
        self.votes = candidates.sum_chains((is_accepted * weight[:, None])[rows]) / (scored_weight[:, None] + 1e-9)
        self.class_votes = candidates.sum_chains((accepted * weight[:, None])[rows]) / (scored_weight[:, None] + 1e-9)
        self.is_scored = scored_weight > candidates.weight / 2

        is_countable = (truth.label != UNKNOWN) & truth.taxonomy.countable[truth.label]
        instance = np.where(is_countable, truth.instance, UNKNOWN)[strokes]
        symbol = factorize(np.r_[UNKNOWN, instance])[1:]  # 0 is no symbol.
        shape = len(candidates.parts), symbol.max() + 1
        shared = candidates.members @ csr_array(
            ((weight * (symbol > 0))[rows], (candidates.parts.part_index, symbol[rows])), shape
        )
        match = shared.argmax(1)
        overlap = shared.max(1).toarray().ravel()
        self.iou = overlap / (scored_weight + np.bincount(symbol, weight)[match] - overlap + 1e-9)
        with np.errstate(invalid="ignore"):
            true_sizes = measure_extents(compute_extents(chains.paths, symbol))
        self.has_true_size = (
            np.abs(np.log((candidates.sizes + 300) / (np.abs(true_sizes[match]) + 300))) < WHOLE_SIZE_TOLERANCE
        ).all(1)
        # Without annotated instances, only the wrong candidates of a class are verifiable, which would bias the fit.
        is_loose = is_countable[strokes] & (symbol == 0)
        self.is_verifiable = self.is_scored & (
            candidates.sum_chains((weight * is_loose)[rows]) < 0.2 * candidates.weight
        )
        self.has_instances = accepted[symbol > 0].any(0) | ~accepted[is_loose].any(0)

        first_chain = np.unique(symbol, return_index=True)[1][int(symbol.min() == 0) :]
        names = np.where(kind[:, 0] == UNKNOWN, truth.label[strokes], len(truth.taxonomy) + kind[:, 0])[first_chain]
        all_names = truth.taxonomy.names + truth.taxonomy.kinds
        self.symbol_sizes = [
            (all_names[n], size) for n, size in zip(names, true_sizes[symbol[first_chain]], strict=True)
        ]

    def compute_weights(self, rows: Array) -> Array:
        """Return the weight of the candidates `rows`, in which copies count for less than distinct shapes."""
        copy_group = self.features.copy_group[rows]
        weights = np.bincount(copy_group)[copy_group] ** -0.7
        return weights * MAX_PLAN_WEIGHT / max(weights.sum(), MAX_PLAN_WEIGHT)


def fit_symbol_model(observations: Iterable[Observation]) -> SymbolModel | None:
    """Fit the sizes and the three linear models in turn. Return None for fewer than MIN_SYMBOLS true symbols."""
    plans = []
    rng = np.random.default_rng(0)
    for observation in observations:
        truth, chains, priors, prediction = vars(
            observation.add_confusions(rng) if observation.priors else observation
        ).values()
        posterior = Posterior.from_priors(priors, prediction.classes, chains.chain_index)
        if features := describe_candidates(prediction, posterior, chains, priors, truth.taxonomy):
            plans.append(_LabelledCandidates(features, observation))
    if sum(len(plan.symbol_sizes) for plan in plans) < MIN_SYMBOLS:
        return None
    model = SymbolModel(_fit_sizes(plans), {}, {}, {})
    model = replace(model, outcome=_fit_outcomes(plans, model))
    model = replace(model, whole=_fit_logistic([_list_examples(plan, model, False) for plan in plans]))
    return replace(model, match=_fit_logistic([_list_examples(plan, model, True) for plan in plans]))


def _fit_sizes(plans: Sequence[_LabelledCandidates]) -> dict[str, tuple[float, ...]]:
    samples = defaultdict(list)
    for plan in plans:
        for name, *size in {(name, *size.round(-1)) for name, size in plan.symbol_sizes}:
            samples[name].append(np.log(np.add(size, SIZE_FLOOR_MM)))
    return {
        name: tuple(np.r_[np.mean(rows, 0), np.maximum(np.std(rows, 0), MIN_SIZE_DEVIATION)].round(3).tolist())
        for name, rows in sorted(samples.items())
        if len(rows) >= MIN_SIZE_SAMPLES
    }


def _fit_outcomes(plans: Sequence[_LabelledCandidates], model: SymbolModel) -> Weights:
    rng = np.random.default_rng(0)
    tables, targets, weights = [], [], []
    for plan in plans:
        # Fragments of symbols are never selected, so their classes do not matter.
        is_relevant = (plan.iou > MATCH_IOU) | (plan.votes[:, -1] > 0.7)
        rows = np.flatnonzero(plan.is_scored & is_relevant & (plan.votes.max(1) > 0.7))
        rows = rng.permutation(rows[np.unique(plan.features.copy_group[rows], return_index=True)[1]])[:MAX_OUTCOME_ROWS]
        columns = plan.features.compute_outcome_features(model.sizes)
        tables.append({name: np.broadcast_to(values, plan.votes.shape)[rows] for name, values in columns})
        targets.append(plan.votes[rows] > 0.7)
        weights.append(plan.compute_weights(rows))
    names, design = _stack_tables(tables)
    is_target, weight = np.concatenate(targets), np.concatenate(weights)
    flat_design = design.reshape(-1, len(names))

    def compute_loss(coefficients: Array) -> tuple[float, Array]:
        probabilities = softmax((flat_design @ coefficients.astype(np.float32)).reshape(is_target.shape), 1) + 1e-30
        likelihood = (probabilities * is_target).sum(1, keepdims=True)
        residuals = (probabilities - probabilities * is_target / likelihood) * weight[:, None]
        return -weight @ np.log(likelihood[:, 0]), residuals.ravel().astype(np.float32) @ flat_design

    return _minimise_loss(compute_loss, names)


def _list_examples(
    plan: _LabelledCandidates, model: SymbolModel, is_match: bool
) -> tuple[dict[str, Array], Array, Array]:
    """Return the features, targets and weights for `model.match` if `is_match`, else for `model.whole`."""
    features = plan.features
    classification = classify_candidates(features, model)
    label = features.outcomes.label[classification.outcome]
    selected_candidate, columns = select_candidates(features, classification, model)
    is_used = plan.is_verifiable & plan.has_instances[label]
    is_used &= plan.class_votes[np.arange(len(label)), label] > 0.5
    if is_match:
        is_used &= np.isin(np.arange(len(label)), selected_candidate)
        is_correct = plan.iou > MATCH_IOU
    else:
        del columns["whole"]
        is_correct = (plan.iou > WHOLE_IOU) & plan.has_true_size
    rows = np.flatnonzero(is_used)
    return {name: values[rows] for name, values in columns.items()}, is_correct[rows], plan.compute_weights(rows)


def _fit_logistic(examples: Sequence[tuple[dict[str, Array], Array, Array]]) -> Weights:
    tables, targets, weights = zip(*examples, strict=True)
    names, design = _stack_tables(tables)
    is_correct, weight = np.concatenate(targets), np.concatenate(weights)

    def compute_loss(coefficients: Array) -> tuple[float, Array]:
        logits = (design @ coefficients.astype(np.float32)).astype(np.float64)
        loss = weight @ (np.logaddexp(0, logits) - is_correct * logits)
        return loss, (weight * (expit(logits) - is_correct)).astype(np.float32) @ design

    return _minimise_loss(compute_loss, names)


def _stack_tables(tables: Sequence[dict[str, Array]]) -> tuple[list[str], Array]:
    """Return the names of all features, and their values along the last axis; 0 where a table lacks one."""
    names = list({name: None for table in tables for name in table})
    blocks = []
    for table in tables:
        zeros = np.zeros(next(iter(table.values())).shape)
        blocks.append(np.stack([table.get(name, zeros) for name in names], -1, dtype=np.float32))
    return names, np.concatenate(blocks)


def _minimise_loss(compute_loss: Callable[[Array], tuple[float, Array]], names: list[str]) -> Weights:
    """Return the weights that minimise a loss with a ridge penalty, which is larger for those of one class."""
    ridge = np.array([CLASS_RIDGE if ":" in name else RIDGE for name in names])

    def compute_objective(coefficients: Array) -> tuple[float, Array]:
        loss, gradient = compute_loss(coefficients)
        return loss + ridge @ np.square(coefficients) / 2, gradient + ridge * coefficients

    result = minimize(compute_objective, np.zeros(len(names)), jac=True, method="L-BFGS-B", options={"maxiter": 300})
    return dict(zip(names, result.x.round(4).tolist(), strict=True))
