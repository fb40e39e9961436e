"""The flat arrays that a graph network trains on. Several windows form one graph, so that nothing is padded."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from planspot.core import Array
from planspot.models.graph.config import GraphModelConfig
from planspot.models.graph.features import FeatureExtractor, NodeTable, render_tiles
from planspot.models.graph.structure import Graph


def _concatenate_indices(parts: Sequence[Array], sizes: Sequence[int]) -> Array:
    starts = np.cumsum([0, *sizes[:-1]]).tolist()
    return np.concatenate([part + start for part, start in zip(parts, starts, strict=True)], dtype=np.int32)


def _concatenate_columns(records: Sequence[tuple[Array, ...]]) -> list[Array]:
    return [np.concatenate(parts) for parts in zip(*records, strict=True)]


def map_arrays(record: Any, function: Callable[[Any], Any]) -> Any:
    """Return a copy of the nested named tuple `record` with `function` applied to each array."""
    if isinstance(record, tuple):
        return type(record)(*(map_arrays(value, function) for value in record))
    return function(record) if hasattr(record, "shape") else record


class GraphInputs(NamedTuple):
    """The network's input, as NumPy arrays or torch tensors. The network computes the edge features from `table`."""

    nodes: Any
    table: NodeTable
    frames: Any
    neighbours: Any
    groups: Any  # Shape (nodes, 1 + blocks): the chain, then the group that each block pools over.
    images: Any = None  # With `tile` and `position`, the fields of `Tiles`, if there is an image pathway.
    tile: Any = None
    position: Any = None

    @staticmethod
    def from_graph(graph: Graph, config: GraphModelConfig) -> "GraphInputs":
        extractor = FeatureExtractor(graph, config.priors)
        return GraphInputs(
            extractor.compute_node_features(),
            extractor.table,
            graph.compute_frames(),
            graph.neighbours,
            np.stack([graph.groups[name] for name in ("run", *config.contexts)], 1, dtype=np.int32),
            **(vars(render_tiles(graph)) if config.image else {}),
        )

    @staticmethod
    def concatenate(parts: Sequence["GraphInputs"]) -> "GraphInputs":
        """Join graphs into one whose components share no edge and no group."""
        sizes = [len(part.nodes) for part in parts]
        inputs = GraphInputs(
            np.concatenate([part.nodes for part in parts]),
            NodeTable(*_concatenate_columns([part.table for part in parts])),
            np.concatenate([part.frames for part in parts]),
            _concatenate_indices([part.neighbours for part in parts], sizes),
            _concatenate_indices([part.groups for part in parts], sizes),
        )
        if parts[0].images is None:
            return inputs
        return inputs._replace(
            images=np.concatenate([part.images for part in parts]),
            tile=_concatenate_indices([part.tile for part in parts], [len(part.images) for part in parts]),
            position=np.concatenate([part.position for part in parts]),
        )


class GraphTargets(NamedTuple):
    """The targets and loss weights, one row per node. Weights are normalised within each window."""

    accepted: Any  # Shape (nodes, classes); all false for an unscored node.
    in_family: Any  # Likewise, with the families of the accepted classes.
    kind: Any  # The number of kinds for a node that has none, or UNKNOWN.
    instance: Any
    is_loose: Any  # Countable, but without an annotated instance.
    to_centre: Any  # From the node's midpoint to its symbol's centre in metres, shape (nodes, 2).
    class_weight: Any
    kind_weight: Any
    symbol_weight: Any


class Batch(NamedTuple):
    """One or more windows."""

    inputs: GraphInputs
    targets: GraphTargets
    window_count: int = 1

    @staticmethod
    def concatenate(parts: Sequence["Batch"]) -> "Batch":
        return Batch(
            GraphInputs.concatenate([part.inputs for part in parts]),
            GraphTargets(*_concatenate_columns([part.targets for part in parts])),
            sum(part.window_count for part in parts),
        )
