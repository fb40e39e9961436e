"""The network's output per chain, and the clustering of its links.

Clustering is by average linkage, so that many correct links outweigh one wrong link between two symbols.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.special import expit, softmax

from planspot.core import Array
from planspot.core.arrays import compute_group_means, label_components
from planspot.models.graph.structure import Graph

# Confident merges come first, so that uncertain ones are decided on all links between two large clusters.
MERGE_THRESHOLDS = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.5, 0.5)


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of chains with the probability that they belong to one symbol. A pair may occur repeatedly."""

    left: Array
    right: Array
    probability: Array

    def __getitem__(self, rows: Array) -> "Links":
        return Links(self.left[rows], self.right[rows], self.probability[rows])


@dataclass(frozen=True, eq=False)
class Prediction:
    classes: Array  # Probabilities, shape (chains, classes).
    kinds: Array  # Probabilities, shape (chains, kinds), or with a last column for "no kind".
    centres: Array  # The predicted centre of each chain's symbol in metres, shape (chains, 2).
    shifts: Array  # From each chain to that centre, shape (chains, 2).
    links: Links

    @staticmethod
    def from_logits(graph: Graph, classes: Array, kinds: Array, centres: Array, links: Array) -> "Prediction":
        """Pool the network's logits, which have one row per node, over each chain."""
        chain = graph.nodes.chain.astype(np.int32)
        other = chain[graph.neighbours]
        is_pair = (other != chain[:, None]) & np.isfinite(links)
        pairs = Links(np.repeat(chain, is_pair.sum(1)), other[is_pair], expit(links[is_pair]))
        classes, kinds = (softmax(compute_group_means(logits, chain), 1) for logits in (classes, kinds))
        shifts = centres - graph.compute_frames()[:, :2]
        origin = graph.nodes.middle.mean() / 1000
        centres = compute_group_means(centres, chain) + np.array([origin.real, origin.imag])
        return Prediction(classes, kinds, centres, compute_group_means(shifts, chain), pairs)


def average_links(links: Links, cluster: Array) -> Links:
    """Return both directions of each linked pair of clusters once, with the mean probability of their links."""
    left, right, cluster_count = cluster[links.left], cluster[links.right], cluster.max(initial=0) + 1
    is_external = left != right
    # The real part sums the probabilities, and the imaginary part counts them.
    sums = coo_array(
        (links.probability[is_external] + np.complex64(1j), (left[is_external], right[is_external])),
        shape=(cluster_count, cluster_count),
    ).tocsr()
    pairs = (sums + sums.T).tocoo()
    return Links(pairs.row, pairs.col, pairs.data.real / pairs.data.imag)


def select_strongest(pairs: Links) -> Links:
    """Return the most probable pair of each left cluster."""
    best = np.zeros(pairs.left.max(initial=0) + 1, pairs.probability.dtype)
    np.maximum.at(best, pairs.left, pairs.probability)
    rows = np.flatnonzero(pairs.probability == best[pairs.left])
    return pairs[rows[np.unique(pairs.left[rows], return_index=True)[1]]]


def merge_clusters(links: Links, cluster: Array, thresholds: Sequence[float] = MERGE_THRESHOLDS) -> Array:
    """Merge the initial clusters, numbered from 0, into symbols. Return the cluster of each chain."""
    for threshold in thresholds:
        links = links[cluster[links.left] != cluster[links.right]]
        pairs = average_links(links, cluster)
        chosen = select_strongest(pairs[pairs.probability > threshold])
        cluster = label_components(chosen.left, chosen.right, cluster.max(initial=0) + 1)[cluster]
    return cluster
