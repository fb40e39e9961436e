"""Simulate untidy layers and blocks, so that the network learns to weigh them against the geometry."""

import numpy as np

from planspot.core import UNKNOWN, Array
from planspot.core.arrays import factorize
from planspot.models.graph.structure import Graph

BARE_PROBABILITY = 0.42  # Of a window with neither layers nor blocks.
LAYERS_PROBABILITY = 0.9  # Of the other windows.
BLOCKS_PROBABILITY = 0.75


def sample_priors(graph: Graph, instance: Array, rng: np.random.Generator) -> Graph:
    """Return `graph` with its layers and block references randomly perturbed or removed.

    Args:
        graph: A graph with priors.
        instance: The true symbol of each node, or UNKNOWN.
        rng: The source of randomness.
    """
    layer = reference = np.full(len(graph), UNKNOWN)
    if rng.random() > BARE_PROBABILITY:
        # An object is a symbol, or else the touching strokes of one layer or reference.
        objects = factorize(np.where(instance == UNKNOWN, graph.groups["block"], -1 - instance))
        if rng.random() < LAYERS_PROBABILITY:
            layer = _perturb_layers(graph, objects, rng)
        if rng.random() < BLOCKS_PROBABILITY:
            reference = _perturb_references(graph, objects, rng)
    return graph.with_priors(layer, reference)


def _sample_groups(group_ids: Array, probability: float, rng: np.random.Generator) -> Array:
    """Return a mask of the rows of randomly selected groups. UNKNOWN counts as a group."""
    return (rng.random(group_ids.max() + 2) < probability)[group_ids]


def _perturb_layers(graph: Graph, objects: Array, rng: np.random.Generator) -> Array:
    layer = factorize(graph.layer)
    # Objects, the equal parts of all copies of a symbol, and single chains.
    units = objects, graph.groups["twins"], graph.groups["run"]
    for unit, probability in zip(units, (0.5, 0.5, 0.1), strict=True):
        if rng.random() < probability:
            is_split = _sample_groups(layer, rng.uniform(0.1, 0.7), rng) & _sample_groups(
                unit, rng.uniform(0.1, 0.5), rng
            )
            layer = factorize(2 * layer + is_split)
    if rng.random() < 0.5:
        layer_count = layer.max() + 1
        targets = rng.choice(rng.integers(layer_count, size=rng.integers(1, 4)), layer_count)
        layer = np.where(_sample_groups(layer, rng.random(), rng), targets[layer], layer)
    for unit, max_fraction in zip(units, (0.25, 0.1, 0.08), strict=True):
        is_misplaced = _sample_groups(unit, max_fraction * rng.random() ** 3, rng)
        layer = np.where(is_misplaced, rng.choice(layer, unit.max() + 1)[unit], layer)
    return layer


def _perturb_references(graph: Graph, objects: Array, rng: np.random.Generator) -> Array:
    reference = graph.reference
    first_node = np.unique(objects, return_index=True)[1][objects]

    def regroup(mask: Array, keys: Array) -> Array:
        return np.where(mask, reference.max() + 1 + factorize(keys), reference)

    def sample_layers(probability: float) -> Array:
        """Return a mask of some objects on some layers, since one drafter treats one class alike."""
        is_affected = _sample_groups(graph.layer, probability, rng)[first_node]
        return is_affected & _sample_groups(objects, rng.uniform(0.2, 1.3), rng)

    middle = graph.nodes.middle
    centre = (np.bincount(objects, middle.real) + 1j * np.bincount(objects, middle.imag)) / np.bincount(objects)
    offset = (graph.nodes.chain_start + graph.nodes.chain_end) / 2 - centre[objects]
    is_compact = (np.bincount(objects, np.abs(offset) > 2500) == 0)[objects]
    # Any small object may be a block.
    reference = regroup(sample_layers(0.15) & is_compact & (reference == UNKNOWN), objects)
    # One symbol is two blocks, as the leaves of a double door are.
    side = (offset * graph.dominant_direction.conjugate() * rng.choice([1, 1j])).real > 1
    reference = regroup(sample_layers(0.08) & side & (reference != UNKNOWN), objects)
    # Adjacent symbols are one block, as a counter and its sinks are.
    cell = graph.groups["room" if rng.random() < 0.4 else "cell"][first_node]
    reference = regroup(sample_layers(0.12) & is_compact, cell)
    # Some blocks are exploded, and some parts are drawn outside their block.
    is_part = sample_layers(0.15) & _sample_groups(graph.groups["twins"], rng.uniform(0.05, 0.5), rng)
    return np.where(sample_layers(0.15) | is_part, UNKNOWN, reference)
