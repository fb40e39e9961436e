"""Connect nodes into a graph. Every search is by distance, so the result is invariant to rotation and translation."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from planspot.core import UNKNOWN, Array, Strokes
from planspot.core.arrays import compute_ragged_indices, factorize
from planspot.models.graph.nodes import GraphNodes, find_dominant_direction, find_groups, split_chains

NEAR, FAR = 12, 12  # The sizes of the two neighbour sets.
SAMPLE_MM = 450.0
MAX_SAMPLES = 8
LONG_MM, VERY_LONG_MM = 420.0, 2600.0
# The distance that is equivalent to a right angle, and to a length ratio of e.
RIGHT_ANGLE_MM, RATIO_AS_MM = 2400.0, 1500.0
THREADED_QUERIES = 1500  # For fewer, starting threads costs more than it saves.
EXTRA_CANDIDATES = 4  # Fetched per search, to compensate for duplicates.


def _stack_coordinates(points: Array, *columns: Array) -> Array:
    return np.column_stack([points.real, points.imag, *columns])


class _NodeIndex:
    """A k-d tree of points that represent nodes."""

    def __init__(self, points: Array, node: Array) -> None:
        # A k-d tree cannot split equal points, and thousands of strokes may share one.
        jitter = np.random.default_rng(0).random(points.shape) * 1e-3
        self.tree = cKDTree(points + jitter, balanced_tree=False, compact_nodes=False)
        self.node = np.append(node, -1).astype(np.int32)

    def query_nearest(self, queries: Array, neighbour_count: int) -> Array:
        """Return the nearest nodes in order of distance, padded with -1."""
        return self.node[
            self.tree.query(queries, neighbour_count, eps=0.1, workers=-1 if len(queries) > THREADED_QUERIES else 1)[1]
        ]


def _select_neighbours(chain: Array, searches: list[tuple[Array, int]]) -> Array:
    """Take the requested count from each search's candidates, one per chain. Pad with the node itself."""
    self_index = np.arange(len(chain), dtype=np.int32)
    chain = chain.astype(np.int32)
    taken_chains, chosen = [chain], []
    for candidates, neighbour_count in searches:
        candidates = np.where(candidates < 0, self_index[:, None], candidates).T.copy()
        chains = chain[candidates]
        is_new = np.ones(chains.shape, bool)
        for earlier in taken_chains:
            is_new &= chains != earlier
        for column in range(len(chains) - 1):
            is_new[column + 1 :] &= chains[column + 1 :] != chains[column]
        rank = np.cumsum(is_new, 0, dtype=np.int8) * is_new
        for target_rank in range(1, neighbour_count + 1):
            chosen.append(self_index + ((candidates - self_index) * (rank == target_rank)).sum(0, dtype=np.int32))
            taken_chains.append(chain[chosen[-1]])
    return np.stack(chosen, 1)


def find_neighbours(nodes: GraphNodes, partners: bool = True) -> Array:
    """Return the neighbours, shape (nodes, NEAR + FAR): first adjacent nodes, then more distant context.

    Without `partners`, the searches for parallel and for equally long nodes use plain distance.
    """
    self_index = np.arange(len(nodes))
    centre, radius = nodes.fit_circles()
    start, middle, end = map(_stack_coordinates, (nodes.start, nodes.middle, nodes.end))

    # An arc's centre counts as an endpoint, because a door's leaf is hinged there.
    is_first, is_last = np.diff(nodes.chain, prepend=-1) != 0, np.diff(nodes.chain, append=-1) != 0
    hinged = np.flatnonzero((radius > 0) & is_first)
    # Endpoints are inset by a few millimetres, so that coincident ones are ordered by chain length.
    inset = _stack_coordinates(nodes.direction * np.log(nodes.chain_length))
    tip_points = np.vstack([(start + inset)[is_first], (end - inset)[is_last], _stack_coordinates(centre[hinged])])
    tips = _NodeIndex(tip_points, np.r_[self_index[is_first], self_index[is_last], hinged])

    chord = nodes.end - nodes.start
    samples = np.clip(np.round(np.abs(chord) / SAMPLE_MM), 1, MAX_SAMPLES).astype(np.int64)
    node, index = compute_ragged_indices(samples)
    along = _stack_coordinates(nodes.middle[node] + chord[node] * ((index + 0.5) / samples[node] - 0.5))
    # Long chains have separate searches, so that dense detail cannot displace them from a neighbourhood.
    is_long, is_very_long = nodes.chain_length[node] > LONG_MM, nodes.chain_length > VERY_LONG_MM
    long = _NodeIndex(along[is_long], node[is_long])
    very_long = _NodeIndex(middle[is_very_long], self_index[is_very_long])

    heading = _stack_coordinates(nodes.direction**2 * RIGHT_ANGLE_MM / 2) * partners
    parallel = _NodeIndex(np.c_[along, heading[node]][is_long], node[is_long])
    signature = np.c_[middle, np.log(nodes.chain_length) * RATIO_AS_MM * partners]

    near = [
        (tips.query_nearest(start, 3 + EXTRA_CANDIDATES), 3),
        (tips.query_nearest(end, 3 + 2 * EXTRA_CANDIDATES), 3),
        (tips.query_nearest(_stack_coordinates(centre), 2 + 3 * EXTRA_CANDIDATES), 2),
        (long.query_nearest(start, 2 + 2 * EXTRA_CANDIDATES), 2),
        (long.query_nearest(end, 2 + 3 * EXTRA_CANDIDATES), 2),
    ]
    far = [
        (parallel.query_nearest(np.c_[middle, heading], 6 + 2 * EXTRA_CANDIDATES), 6),
        (_NodeIndex(signature, self_index).query_nearest(signature, 3 + 2 * EXTRA_CANDIDATES), 3),
        (very_long.query_nearest(middle, 3 + 4 * EXTRA_CANDIDATES), 3),
    ]
    return np.hstack([_select_neighbours(nodes.chain, near), _select_neighbours(nodes.chain, far)])


@dataclass(frozen=True, eq=False)
class Graph:
    """A drawing as the network's input structure."""

    nodes: GraphNodes
    neighbours: Array
    groups: dict[str, Array]
    dominant_direction: complex
    layer: Array  # Per node; UNKNOWN throughout if the drawing has no layers.
    reference: Array  # Per node: the block reference of its symbol, or UNKNOWN.

    @staticmethod
    def from_paths(paths: Strokes, partners: bool = True) -> "Graph":
        """Build the graph of one or more chains."""
        nodes = split_chains(paths)
        groups = find_groups(nodes)
        groups |= {"layer": groups["zone"], "block": groups["contact"]}
        unknown = np.full(len(nodes), UNKNOWN)
        return Graph(nodes, find_neighbours(nodes, partners), groups, find_dominant_direction(nodes), unknown, unknown)

    def with_priors(self, layer: Array, reference: Array) -> "Graph":
        """Return a copy with the `layer` and `reference` of each node.

        They refine two geometric groups, so that a drawing without layers and blocks needs no other network: "layer"
        is one layer within a zone, and "block" is a reference or else the touching strokes of one layer.
        """
        layer_count = layer.max() + 2
        loose_group = self.groups["contact"] * layer_count + layer + 1
        groups = {
            "layer": factorize(self.groups["zone"] * layer_count + layer),
            "block": factorize(np.where(reference == UNKNOWN, loose_group, -1 - reference)),
        }
        return replace(self, groups=self.groups | groups, layer=layer, reference=reference)

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, rows: Array) -> "Graph":
        """Select nodes. A neighbour that is not selected is replaced by the node itself, as padding."""
        self_index = np.arange(len(rows), dtype=np.int32)
        new_index = np.full(len(self), -1, np.int32)
        new_index[rows] = self_index
        neighbours = new_index[self.neighbours[rows]]
        groups = {name: factorize(group[rows]) for name, group in self.groups.items()}
        neighbours = np.where(neighbours < 0, self_index[:, None], neighbours)
        return Graph(
            self.nodes[rows], neighbours, groups, self.dominant_direction, self.layer[rows], self.reference[rows]
        )

    def compute_frames(self) -> Array:
        """Return each node's position in metres from the centroid and its direction, shape (nodes, 4)."""
        index, direction = (self.nodes.middle - self.nodes.middle.mean()) / 1000, self.nodes.direction
        return np.stack([index.real, index.imag, direction.real, direction.imag], 1, dtype=np.float32)
