"""Decode a tiled network's logits into classes and instances, each head as its paper does."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import expit, softmax

from planspot.core import UNKNOWN, Array, Taxonomy
from planspot.core.arrays import compute_group_means, factorize, label_components, split_rows_by_group
from planspot.models.tiled.config import TiledModelConfig
from planspot.models.tiled.features import ChunkInputs
from planspot.models.tiled.neighbourhoods import PADDING_INDEX

MIN_SCORE = 0.1
MIN_MASK_FRACTION = 0.8  # Of a query's mask that it must retain against the other queries.
LINK_THRESHOLD = 0.7
BANDWIDTH_M, SHIFT_ROUNDS = 0.3, 5
MAX_VOTES = 64  # Neighbours per vote in a mean-shift round.


@dataclass(frozen=True, eq=False)
class ChunkPrediction:
    """The labels of one window, one row per stroke. Every countable stroke has an instance."""

    label: Array
    instance: Array
    score: Array

    def __getitem__(self, rows: Array) -> "ChunkPrediction":
        return ChunkPrediction(self.label[rows], self.instance[rows], self.score[rows])


def _decode_queries(classes: Array, masks: Array, background: int) -> ChunkPrediction:
    probabilities, stroke_count = softmax(classes, 1), masks.shape[1]
    label, score = probabilities.argmax(1), probabilities.max(1)
    is_real = (label != background) & (score >= MIN_SCORE)
    if not is_real.any():
        return ChunkPrediction(np.full(stroke_count, background), np.full(stroke_count, UNKNOWN), np.ones(stroke_count))
    label, score, masks = label[is_real], score[is_real], expit(masks[is_real])
    winner = (score[:, None] * masks).argmax(0)
    is_kept = np.bincount(winner, minlength=len(label)) >= MIN_MASK_FRACTION * (masks >= 0.5).sum(1)
    membership = masks[winner, np.arange(stroke_count)]
    is_taken = is_kept[winner] & (membership >= 0.5)
    rest = 1 - score[winner] * membership
    return ChunkPrediction(
        np.where(is_taken, label[winner], background), winner, np.where(is_taken, score[winner], rest)
    )


def _cluster_by_mean_shift(votes: Array) -> Array:
    """Return the cluster of each vote."""
    tree, modes = cKDTree(votes), votes
    padded = np.r_[votes, [[0, 0]]]
    for _ in range(SHIFT_ROUNDS):
        rows = tree.query(modes, MAX_VOTES, distance_upper_bound=BANDWIDTH_M)[1]
        modes = padded[rows].sum(1) / np.maximum((rows < len(votes)).sum(1, keepdims=True), 1)
    cell = factorize(np.floor(modes / (BANDWIDTH_M / 4)).astype(np.int64))
    pairs = cKDTree(compute_group_means(modes, cell)).query_pairs(BANDWIDTH_M / 2, output_type="ndarray")
    return label_components(pairs[:, 0], pairs[:, 1], cell.max() + 1)[cell]


def _decode_votes(votes: Array, label: Array, countable: Array) -> Array:
    cluster = np.zeros(len(label), np.int64)
    for rows in split_rows_by_group(label):
        if countable[label[rows[0]]]:
            cluster[rows] = _cluster_by_mean_shift(votes[rows])
    return factorize(np.c_[label, cluster])


def _decode_links(links: Array, neighbours: Array, label: Array) -> Array:
    is_joined = (expit(links) > LINK_THRESHOLD) & (neighbours != PADDING_INDEX) & (label[neighbours] == label[:, None])
    return label_components(np.nonzero(is_joined)[0], neighbours[is_joined], len(label))


def decode_outputs(
    outputs: dict[str, Array], inputs: ChunkInputs, config: TiledModelConfig, taxonomy: Taxonomy
) -> ChunkPrediction:
    """Return the labels that a network's `outputs` imply for the chunk with `inputs`."""
    if config.head == "queries":
        prediction = _decode_queries(outputs["classes"], outputs["masks"], taxonomy.background)
        label, instance, score = prediction.label, prediction.instance, prediction.score
    else:
        probabilities = softmax(outputs["stroke_classes"], 1)
        label, score = probabilities.argmax(1), probabilities.max(1)
        if config.head == "votes":
            votes = inputs["centres"] * config.chunk_mm / 1000 + outputs["shifts"]
            instance = _decode_votes(votes, label, taxonomy.countable)
        else:
            instance = _decode_links(outputs["links"], inputs["neighbours0"], label)
    return ChunkPrediction(label, np.where(taxonomy.countable[label], instance, UNKNOWN), score)
