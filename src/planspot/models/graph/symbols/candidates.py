"""Propose overlapping candidate symbols: linked chains, block references, and unions of adjacent ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.spatial import cKDTree

from planspot.core import UNKNOWN, Array, Strokes, Taxonomy
from planspot.core.arrays import (
    compute_group_bounds,
    compute_group_means,
    factorize,
    label_components,
)
from planspot.core.geometry.boxes import compute_box_centres, compute_box_gaps
from planspot.models.decoding import compute_family_matrix, select_class
from planspot.models.graph.decoding import MIN_COUNTABLE_PROBABILITY
from planspot.models.graph.prediction import Links, Prediction, average_links, merge_clusters, select_strongest
from planspot.models.priors import Posterior

WEAK_LINK_THRESHOLDS = (0.25, 0.08)
DIRECTION_COUNT = 12  # Extents are measured along this many directions, so that sizes do not depend on rotation.
ADJACENT_COUNT = 8
TOUCHING_MM = 40.0
NEAR_MM = 600.0
FLIGHT_GAP_MM = 1500.0  # Between the flights of one stair.
CLASS_SPACING_MM = 1e9  # Separates the classes in a spatial index.


@dataclass(frozen=True, eq=False)
class Parts:
    """The smallest units of symbols: strongly linked chains of one block reference, or of none.

    Attributes:
        chains: The rows of the chains that may belong to a symbol.
        part_index: The part of each of those chains.
        links: The links among those chains, as indices into `chains`.
        extents: Per part, the negated minima and then the maxima of its points along DIRECTION_COUNT directions.
        adjacent: Pairs of parts of one class, shape (2, pairs).
        gaps: The distance between the boxes of each pair.
    """

    chains: Array
    part_index: Array
    links: Links
    label: Array
    reference: Array
    weight: Array
    boxes: Array
    extents: Array
    adjacent: Array
    gaps: Array

    def __len__(self) -> int:
        return len(self.label)


@dataclass(frozen=True, eq=False)
class Candidates:
    """Sets of parts. `members` has one row per candidate, one column per part, and 1 for a member."""

    parts: Parts
    members: csr_array

    def __len__(self) -> int:
        return int(self.members.shape[0])

    def sum_chains(self, values: Array) -> Array:
        """Return each candidate's total of `values`, which has one row per chain of `parts.chains`."""
        return np.asarray(self.members @ (make_membership(self.parts.part_index) @ values))

    def reduce_parts(self, values: Array, operation: np.ufunc) -> Array:
        """Reduce `values`, which has one row per part, over each candidate's members."""
        return operation.reduceat(values[self.members.indices], self.members.indptr[:-1])

    @cached_property
    def weight(self) -> Array:
        return self.members @ self.parts.weight

    @cached_property
    def boxes(self) -> Array:
        boxes = self.parts.boxes
        return np.c_[self.reduce_parts(boxes[:, :2], np.minimum), self.reduce_parts(boxes[:, 2:], np.maximum)]

    @cached_property
    def sizes(self) -> Array:
        """The length and depth of each candidate's oriented box in millimetres, shape (candidates, 2)."""
        return measure_extents(self.reduce_parts(self.parts.extents, np.maximum))


def make_membership(group_ids: Array) -> csr_array:
    """Return the matrix, shape (groups, n), that sums rows by group."""
    return csr_array((np.ones(len(group_ids), np.float32), (group_ids, np.arange(len(group_ids)))))


def compute_extents(paths: Strokes, group_ids: Array) -> Array:
    """Return the extents of each group of flattened `paths`, as in `Parts.extents`."""
    starts, ends, _ = paths.get_chords()
    chords = (ends - starts) @ [1, 1j]
    angles = np.angle((np.abs(chords) * np.exp(4j * np.angle(chords))).sum()) / 4
    angles = angles + np.arange(DIRECTION_COUNT) * np.pi / DIRECTION_COUNT
    point_group = np.repeat(group_ids, paths.counts)
    extents = np.full((2, DIRECTION_COUNT, group_ids.max() + 1), -np.inf)
    for index, angle in enumerate(angles):
        along = paths.points @ [np.cos(angle), np.sin(angle)]
        np.maximum.at(extents[0, index], point_group, -along)
        np.maximum.at(extents[1, index], point_group, along)
    return extents.reshape(2 * DIRECTION_COUNT, -1).T


def measure_extents(extents: Array) -> Array:
    """Return the length and depth of the box with the least perimeter, shape (n, 2)."""
    sides = (extents[:, :DIRECTION_COUNT] + extents[:, DIRECTION_COUNT:]).reshape(-1, 2, DIRECTION_COUNT // 2)
    return -np.sort(-sides[np.arange(len(sides)), :, sides.sum(1).argmin(1)], 1)


def find_parts(prediction: Prediction, posterior: Posterior, paths: Strokes, taxonomy: Taxonomy) -> Parts | None:
    """Cluster the chains that may be countable into parts. Return None if there are no such chains."""
    countable = taxonomy.countable.astype(np.float32)
    is_countable = prediction.classes @ countable > MIN_COUNTABLE_PROBABILITY
    chains = np.flatnonzero(is_countable | (posterior.classes @ countable > MIN_COUNTABLE_PROBABILITY))
    if not len(chains):
        return None
    new_index = np.full(len(paths), UNKNOWN, np.int32)
    new_index[chains] = np.arange(len(chains))
    links = Links(new_index[prediction.links.left], new_index[prediction.links.right], prediction.links.probability)
    links = links[(links.left != UNKNOWN) & (links.right != UNKNOWN)]
    paths, reference = paths[chains], posterior.reference_index[chains]

    # What the network takes for no symbol in a block, such as a stall's partitions, is one part.
    is_remainder = ~is_countable[chains] & (reference != UNKNOWN)
    is_within = (
        (reference[links.left] == reference[links.right]) & ~is_remainder[links.left] & ~is_remainder[links.right]
    )
    part_index = merge_clusters(
        links[is_within], factorize(np.where(is_remainder, -1 - reference, np.arange(len(chains))))
    )
    classes = compute_group_means((prediction.classes + posterior.classes / 4)[chains], part_index, paths.weights)
    label = select_class(classes * countable, compute_family_matrix(taxonomy))[0]
    part_reference = np.empty(len(label), np.int64)
    part_reference[part_index] = reference
    boxes = compute_group_bounds(paths.bounds, part_index, len(label))
    return Parts(
        chains,
        part_index,
        links,
        label,
        part_reference,
        np.bincount(part_index, paths.weights),
        boxes,
        compute_extents(paths, part_index),
        *_find_adjacent_parts(boxes, label),
    )


def _find_adjacent_parts(boxes: Array, label: Array) -> tuple[Array, Array]:
    points = np.c_[compute_box_centres(boxes), label * CLASS_SPACING_MM]
    nearest = cKDTree(points).query(points, ADJACENT_COUNT + 1, distance_upper_bound=CLASS_SPACING_MM / 2)[1]
    pairs = np.stack([np.repeat(np.arange(len(points)), ADJACENT_COUNT + 1), nearest.ravel()])
    pairs = pairs[:, (pairs[1] < len(points)) & (pairs[0] != pairs[1])]
    pairs = np.c_[pairs, pairs[::-1]]
    gaps = compute_box_gaps(*boxes[pairs])
    return pairs[:, gaps < FLIGHT_GAP_MM], gaps[gaps < FLIGHT_GAP_MM]


def propose_candidates(parts: Parts, taxonomy: Taxonomy) -> Candidates:
    """Return the distinct groups of several partitions of `parts`, and pairs of adjacent groups."""
    single = np.arange(len(parts))
    is_loose = parts.reference == UNKNOWN
    blocks = factorize(np.where(is_loose, single, -1 - parts.reference))
    links = Links(parts.part_index[parts.links.left], parts.part_index[parts.links.right], parts.links.probability)
    links = links[links.left != links.right]
    linked = merge_clusters(links, blocks)
    partitions = [single, blocks, factorize(np.c_[blocks, parts.label]), merge_clusters(links, single), linked]

    links = links[compute_family_matrix(taxonomy)[parts.label[links.left], parts.label[links.right]] > 0]
    for threshold in WEAK_LINK_THRESHOLDS:
        partitions.append(merge_clusters(links, partitions[-1], (threshold, threshold)))
    is_stair = np.array(taxonomy.names)[parts.label[parts.adjacent[0]]] == "stair"
    for max_gap in (TOUCHING_MM, NEAR_MM, FLIGHT_GAP_MM):
        left, right = linked[parts.adjacent[:, parts.gaps < np.where(is_stair, max_gap, TOUCHING_MM)]]
        partitions.append(label_components(left, right, linked.max() + 1)[linked])

    groups = [make_membership(partition) for partition in partitions]
    left, right = parts.adjacent[:, parts.gaps < TOUCHING_MM]
    centres = compute_box_centres(parts.boxes)
    distance = np.hypot(*(centres[left] - centres[right]).T)
    for affinities in (links, Links(left, right, 1 / (distance + 1))):
        best = select_strongest(average_links(affinities, blocks))
        groups.append(groups[1][best.left] + groups[1][best.right])
    members = vstack(groups, format="csr")
    keys = members @ np.random.default_rng(0).integers(1 << 30, size=(len(parts), 2)).astype(np.float64)
    return Candidates(parts, members[np.sort(np.unique(factorize(keys), return_index=True)[1])])


def select_disjoint(candidates: Candidates, order: Array) -> Array:
    """Take the candidates of `order` one by one, skipping each that shares a part with an earlier one.

    Returns:
        The selected candidate of each part, or UNKNOWN.
    """
    selected_candidate = [UNKNOWN] * len(candidates.parts)
    indices, offsets = candidates.members.indices.tolist(), candidates.members.indptr.tolist()
    for candidate in order.tolist():
        members = indices[offsets[candidate] : offsets[candidate + 1]]
        if all(selected_candidate[part] == UNKNOWN for part in members):
            for part in members:
                selected_candidate[part] = candidate
    return np.array(selected_candidate)
