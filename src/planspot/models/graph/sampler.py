"""Training examples for the graph network: windows of labelled graphs, drawn from real and generated plans."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from planspot.core import UNKNOWN, Array, Evidence, PlanspotError, Spotting, Taxonomy
from planspot.core.arrays import compute_group_means, compute_group_sums, factorize
from planspot.models.decoding import compute_family_matrix
from planspot.models.graph.batches import Batch, GraphInputs, GraphTargets
from planspot.models.graph.chains import find_chains
from planspot.models.graph.config import GraphModelConfig
from planspot.models.graph.prior_augmentation import sample_priors
from planspot.models.graph.structure import Graph
from planspot.models.samples import COARSE_CLASSES, Augmenter, SampleSource
from planspot.models.settings import Settings
from planspot.rules import find_symbol_references

LOG_SCALE_STD = 0.11
AGREEMENT = 0.6  # A class is accepted for a chain if it has this fraction of the leading class's weight.
POOL_SIZE = 72  # The plans of one stream that windows are drawn from at one step.
BALANCE_FLOOR = 30  # Classes and kinds with less weight than this in a window are not upweighted further.
MAX_ATTEMPTS = 100


def _balance_weights(weight: Array, group_ids: Array) -> Array:
    """Return `weight` scaled so that each group's total grows with its square root, and the sum is below 1."""
    weight = weight / np.sqrt(np.bincount(group_ids, weight) + BALANCE_FLOOR)[group_ids]
    return (weight / (weight.sum() + 2)).astype(np.float32)


def _complete_kinds(truth: Spotting) -> Array:
    """Return the kind of each stroke, with the number of kinds for a stroke that is known to have none."""
    taxonomy = truth.taxonomy
    has_kinds = np.isin(np.arange(len(taxonomy)), taxonomy.class_of_kind)
    is_complete = (truth.evidence == Evidence.GENERATOR) | ~truth.accepted[:, has_kinds & taxonomy.countable].any(1)
    has_none = is_complete & (truth.kind == UNKNOWN) & (truth.label != UNKNOWN)
    return np.where(has_none, len(taxonomy.kinds), truth.kind)


@dataclass(frozen=True, eq=False)
class Example:
    """A graph with targets, one row per node."""

    graph: Graph
    accepted: Array  # Shape (nodes, classes); all false for an unscored node.
    kind: Array  # As in `GraphTargets`.
    instance: Array
    weight: Array  # The node's fraction of its strokes' weight in the metrics.
    to_centre: Array  # From the node's midpoint to its symbol's centre, as a complex number.

    @staticmethod
    def from_spotting(truth: Spotting, config: GraphModelConfig) -> "Example | None":
        """Build the example of a plan. Return None if it has no chains or no labels."""
        chains = find_chains(truth.drawing.strokes)
        if not len(chains.paths) or (truth.label == UNKNOWN).all():
            return None
        graph, weight = Graph.from_paths(chains.paths, config.partners), truth.drawing.strokes.weights
        chain, middle = graph.nodes.chain, graph.nodes.middle
        votes = compute_group_sums(truth.accepted.astype(np.float32), chains.chain_index, weights=weight)
        accepted = (votes > 0) & (votes >= AGREEMENT * votes.max(1, keepdims=True))
        heaviest = chains.find_main_strokes(weight)[chain]
        is_symbol = truth.taxonomy.countable[truth.label] & (truth.instance != UNKNOWN)
        instance = np.where(is_symbol, truth.instance, UNKNOWN)[heaviest]
        symbol, length = factorize(instance), graph.nodes.chain_length / np.bincount(chain)[chain]
        centre = compute_group_means(np.c_[middle.real, middle.imag], symbol, length)[symbol] @ [1, 1j]
        # Cap the weight of duplicate strokes.
        chain_weight = np.minimum(np.bincount(chains.chain_index, weight), 2 * chains.paths.weights)
        fraction = (chain_weight + 0.1) / np.bincount(chain)
        if config.priors:
            drawing = truth.drawing
            if np.ptp(drawing.layer) or len(drawing.references):
                graph = graph.with_priors(drawing.layer[heaviest], find_symbol_references(drawing)[heaviest])
            else:  # The labels of a bare plan stand in for the layers and blocks that they came from.
                graph = graph.with_priors(truth.label[heaviest] + 1, instance)
        kind = _complete_kinds(truth) if config.optional_kinds else truth.kind
        return Example(graph, accepted[chain], kind[heaviest], instance, fraction[chain], centre - middle)

    def to_batch(self, config: GraphModelConfig, taxonomy: Taxonomy) -> Batch:
        """Return the network's inputs and targets, with rare classes and kinds upweighted."""
        label = self.accepted.argmax(1)
        class_weight = _balance_weights(self.weight * self.accepted.any(1), label)
        kind_weight = _balance_weights(self.weight * (self.kind != UNKNOWN), self.kind + 1)
        symbol_weight = class_weight * (self.instance != UNKNOWN)
        targets = GraphTargets(
            accepted=self.accepted,
            in_family=self.accepted.astype(np.float32) @ compute_family_matrix(taxonomy) > 0,
            kind=self.kind.astype(np.int64),
            instance=self.instance.astype(np.int32),
            is_loose=taxonomy.countable[label] & (self.instance == UNKNOWN),
            to_centre=np.stack([self.to_centre.real, self.to_centre.imag], 1, dtype=np.float32) / 1000,
            class_weight=class_weight,
            kind_weight=kind_weight,
            symbol_weight=symbol_weight / (symbol_weight.sum() + 0.1),
        )
        return Batch(GraphInputs.from_graph(self.graph, config), targets)

    def sample_window(self, size: int, rng: np.random.Generator, class_weights: Array) -> "Example":
        """Return the `size` nodes around one of a random class, randomly mirrored and scaled."""
        middle = self.graph.nodes.middle
        fractions = self.accepted / np.maximum(self.accepted.sum(1, keepdims=True), 1)
        probabilities = self.weight * (fractions @ (class_weights / (self.weight @ fractions + 20)))
        distance = np.abs(middle - middle[rng.choice(len(probabilities), p=probabilities / probabilities.sum())])
        rows = np.sort(np.argpartition(distance, min(size, len(distance)) - 1)[:size])
        graph, scale_factor, is_mirrored = self.graph[rows], np.exp(rng.normal(0, LOG_SCALE_STD)), rng.random() < 0.5

        def transform_points(points: Array) -> Array:
            return (points.conj() if is_mirrored else points) * scale_factor

        old, chain = graph.nodes, graph.groups["run"]
        is_reversed = (rng.random(chain.max() + 1) < 0.5)[chain]
        nodes = replace(
            old,
            start=transform_points(np.where(is_reversed, old.end, old.start)),
            middle=transform_points(old.middle),
            end=transform_points(np.where(is_reversed, old.start, old.end)),
            chain_start=transform_points(np.where(is_reversed, old.chain_end, old.chain_start)),
            chain_end=transform_points(np.where(is_reversed, old.chain_start, old.chain_end)),
            position=np.where(is_reversed, -old.position, old.position),
            chain_length=old.chain_length * scale_factor,
        )
        graph = replace(
            graph,
            nodes=nodes,
            dominant_direction=graph.dominant_direction.conjugate() if is_mirrored else graph.dominant_direction,
        )
        targets = (self.accepted, self.kind, self.instance, self.weight)
        return Example(graph, *(column[rows] for column in targets), transform_points(self.to_centre[rows]))  # type: ignore[call-arg]


class WindowSampler:
    """The `Sampler` of the graph architecture."""

    def __init__(self, plans: Sequence[SampleSource], augmenter: Augmenter, settings: Settings) -> None:
        self.plans, self.augmenter, self.settings = plans, augmenter, settings
        # An additional drafter is more informative than an additional plan by the same drafter.
        plan_counts = Counter(plan.drafter for plan in plans)
        probabilities = np.array([plan_counts[plan.drafter] ** -0.4 * min(plan.strokes, 4000) ** 0.3 for plan in plans])
        self.probabilities = probabilities / max(probabilities.sum(), 1e-9)
        # Windows are centred more often on the classes that users count.
        main = {name for names in COARSE_CLASSES.values() for name in names[:2]} - {"escalator"}
        self.class_weights = np.array([1 if name in main else 0.5 for name in augmenter.taxonomy.names])
        self.slot_pool_size = max(POOL_SIZE // settings.windows, 1)
        cache_size = 2 * (self.slot_pool_size + 1) * settings.windows * settings.streams
        self._get_example = lru_cache(cache_size)(self._build_example)

    def sample_batch(self, step: int, rank: int = 0, world_size: int = 1) -> list[Batch]:
        """Return the windows of `step` that belong to process `rank`."""
        return [self._sample_window(step, slot) for slot in range(rank, self.settings.windows, world_size)]

    def _sample_window(self, step: int, slot: int) -> Batch:
        """Draw a window from a sliding pool of plans.

        Each slot of a batch and each stream has its own pool, so that no two processes build the same graph.
        """
        settings = self.settings
        rng = np.random.default_rng([settings.seed, 0, step, slot])
        stream_step, stream = divmod(step, settings.streams)
        position = int(stream_step / settings.windows_per_plan + slot / settings.windows)
        position += int(rng.integers(self.slot_pool_size))
        example = self._get_example((position * settings.windows + slot) * settings.streams + stream)
        window = example.sample_window(settings.window_pieces, rng, self.class_weights)
        if settings.recipe.priors:
            window = replace(window, graph=sample_priors(window.graph, window.instance, rng))
        return window.to_batch(settings.recipe, self.augmenter.taxonomy)

    def _build_example(self, index: int) -> Example:
        settings = self.settings
        rng = np.random.default_rng([settings.seed, 1, index])
        for _ in range(MAX_ATTEMPTS):
            if rng.random() >= settings.generated_share:
                source = self.plans[rng.choice(len(self.plans), p=self.probabilities)]
                truth = self.augmenter.augment_plan(source.load(), rng)
            elif settings.generated_plans:
                plan_index = int(rng.integers(settings.generated_plans))
                truth = self.augmenter.generate_plan(np.random.default_rng([settings.seed, 2, plan_index]))
            else:
                truth = self.augmenter.generate_plan(rng)
            if example := Example.from_spotting(truth, settings.recipe):
                return example
        raise PlanspotError("the training plans hold no labelled strokes")
