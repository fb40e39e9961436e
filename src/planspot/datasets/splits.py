"""The 7:1:2 split of the chunks. Projects and near-duplicates share a split, which is stable across builds."""

import hashlib
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from planspot.core import UNKNOWN, Array, Spotting
from planspot.core.arrays import label_components, split_rows_by_group
from planspot.datasets.dataset import SPLITS
from planspot.rules import select_classes

SPLIT_FRACTIONS = dict(zip(SPLITS, (0.7, 0.1, 0.2), strict=True))
HASH_COUNT = 96
MIN_SIMILARITY = 0.3  # the Jaccard similarity of near-duplicates
MAX_COMPARED = 12  # comparisons per member and hash pair, which keeps time linear with many copies
MIN_STROKES = 12
MIN_LENGTH_MM = 800
BIN_SIZE_MM = 10
NEIGHBOUR_COUNT = 4
# The cost of an assignment. Within FRACTION_TOLERANCE of the targets, covering the classes matters most.
FRACTION_TOLERANCE = 0.03
IMBALANCE_COST = 10
EMPTY_SPLIT_COSTS = np.array([100, 5, 10])  # in the order of SPLITS
MISSING_CLASS_COSTS = np.array([0.05, 0.005, 0.02])
SEARCH_BUDGET = 2_000  # restarts times groups
MAX_RESTARTS = 50
MAX_SWEEPS = 4


@dataclass(frozen=True, eq=False)
class SplitMember:
    name: str
    signature: Array
    split: str | None = None  # assigned by an earlier build or by the user
    project: str = ""
    chunks: int = 0
    classes: tuple[str, ...] = ()


def compute_signature(spotting: Spotting) -> Array:
    """Return a MinHash of the layout, shape (HASH_COUNT,), invariant to translation, rotation and reflection.

    A feature is the lengths and distance of two neighbouring long strokes, which are walls if there are enough.
    """
    from scipy.spatial import KDTree

    strokes = spotting.drawing.strokes
    is_long = strokes.lengths >= MIN_LENGTH_MM
    is_wall = is_long & (spotting.label != UNKNOWN) & select_classes(spotting.taxonomy, "wall")[spotting.label]
    selection = next((mask for mask in (is_wall, is_long) if mask.sum() >= MIN_STROKES), slice(None))
    lengths, midpoints = strokes.lengths[selection], strokes.ends[selection].mean(1)
    distance, neighbours = KDTree(midpoints).query(
        midpoints, list(range(1, min(NEIGHBOUR_COUNT, len(midpoints) - 1) + 2))
    )
    measures = np.stack(np.broadcast_arrays(lengths[:, None], lengths[neighbours], distance))
    if distance.shape[1] > 1:
        measures = measures[..., 1:]  # the nearest is the stroke itself
    # The offset keeps round dimensions away from bin edges.
    bins = (measures / BIN_SIZE_MM + 0.37).astype(np.uint64)
    features = np.unique(_hash_integers(_hash_integers(_hash_integers(bins[0]) + bins[1]) + bins[2]))
    salts = _hash_integers(np.arange(1, HASH_COUNT + 1, dtype=np.uint64))
    return np.array([_hash_integers(features ^ salt).min() for salt in salts]).astype(np.uint32)


def assign_splits(members: Sequence[SplitMember], seed: int) -> dict[str, str | None]:
    """Return each member's split; None for a new drawing that is similar to drawings of two different splits.

    Members that have a split keep it, and new ones follow their near-duplicates and then their project. The remaining
    groups are distributed so that the chunks approach SPLIT_FRACTIONS and each split has as many classes as possible.
    """
    if not members:
        return {}
    links = _link_similar(members)
    splits = _propagate_splits(members, links)
    first_by_project: dict[str, int] = {}
    edges = [(index, other) for index, others in enumerate(links) for other in others]
    edges += [
        (index, first_by_project.setdefault(member.project, index) if member.project else index)
        for index, member in enumerate(members)
    ]
    left, right = np.transpose(edges)
    free_groups = []
    for group in map(np.ndarray.tolist, split_rows_by_group(label_components(left, right, len(members)))):
        if votes := Counter(filter(None, map(splits.get, group))):
            splits |= {index: votes.most_common(1)[0][0] for index in group if index not in splits}
        else:
            free_groups.append(group)
    free_groups.sort(key=lambda group: min(members[index].name for index in group))

    classes = sorted({name for member in members for name in member.classes})
    totals = np.array([[member.chunks, *(name in member.classes for name in classes)] for member in members], float)
    fixed = np.array([totals[[index for index in splits if splits[index] == split]].sum(0) for split in SPLITS])
    choices = _balance_groups([totals[group].sum(0) for group in free_groups], fixed, seed)
    splits |= {index: SPLITS[choice] for group, choice in zip(free_groups, choices, strict=True) for index in group}
    return {member.name: splits[index] for index, member in enumerate(members)}


def _propagate_splits(members: Sequence[SplitMember], links: list[set[int]]) -> dict[int, str | None]:
    """Return the splits of the members that have one and, transitively, of their near-duplicates."""
    splits: dict[int, str | None] = {index: member.split for index, member in enumerate(members) if member.split}
    queue = deque(splits)
    while queue:
        for index in sorted(other for other in links[queue.popleft()] if other not in splits):
            neighbour_splits = set(filter(None, map(splits.get, links[index])))
            splits[index] = neighbour_splits.pop() if len(neighbour_splits) == 1 else None
            if splits[index]:
                queue.append(index)
    return splits


def _balance_groups(groups: list[Array], fixed: Array, seed: int) -> list[int]:
    """Return the index of each group's split, by local search from random assignments.

    Args:
        groups: Each group's chunk count followed by its drawing count per class, shape (1 + class_count,).
        fixed: The same totals of the drawings that are already in each split, shape (3, 1 + class_count).
        seed: Selects the initial assignments.
    """
    if not groups:
        return []
    rng, identity = np.random.default_rng(abs(seed)), np.eye(len(SPLITS))
    results = []
    for _ in range(np.clip(SEARCH_BUDGET // len(groups), 1, MAX_RESTARTS)):
        choices = rng.choice(len(SPLITS), len(groups), p=list(SPLIT_FRACTIONS.values()))
        totals = fixed + identity[choices].T @ groups
        for _ in range(MAX_SWEEPS):
            previous_choices = choices.copy()
            for index in rng.permutation(len(groups)):
                candidates = totals + (identity - identity[choices[index]])[:, :, None] * groups[index]
                choices[index] = _compute_costs(candidates).argmin()
                totals = candidates[choices[index]]
            if (choices == previous_choices).all():
                break
        results.append((_compute_costs(totals[None])[0], choices.tolist()))
    return min(results, key=lambda result: result[0])[1]


def _compute_costs(totals: Array) -> Array:
    """Return the cost of each assignment in `totals`, which has shape (n, 3, 1 + class_count)."""
    chunks = totals[..., 0]
    error = abs(chunks / np.maximum(chunks.sum(1, keepdims=True), 1) - list(SPLIT_FRACTIONS.values()))
    imbalance = (error**2 + IMBALANCE_COST * np.maximum(error - FRACTION_TOLERANCE, 0)).sum(1)
    return imbalance + (chunks == 0) @ EMPTY_SPLIT_COSTS + (totals[..., 1:] == 0).sum(2) @ MISSING_CLASS_COSTS


def compute_shuffle_key(seed: int, name: str) -> float:
    """Return a deterministic pseudo-random number from 0 to 1."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode(errors="replace")).digest()[:6]) / 2**48


def split_by_name(name: str, seed: int = 0) -> str:
    """Return the split of a public drawing that has no official one."""
    return SPLITS[np.searchsorted(np.cumsum(list(SPLIT_FRACTIONS.values()))[:-1], compute_shuffle_key(seed, name))]


def _link_similar(members: Sequence[SplitMember]) -> list[set[int]]:
    """Return each member's near-duplicates. Only members with an equal pair of hashes are compared."""
    links: list[set[int]] = [set() for _ in members]
    signatures = np.array([member.signature for member in members]).reshape(-1, HASH_COUNT)
    for keys in signatures.astype(np.uint32).view(np.uint64).T:
        order = np.argsort(keys, kind="stable")
        for step in range(1, MAX_COMPARED + 1):
            is_candidate = keys[order[step:]] == keys[order[:-step]]
            left, right = order[step:][is_candidate], order[:-step][is_candidate]
            is_similar = (signatures[left] == signatures[right]).mean(1) >= MIN_SIMILARITY
            for index, other in zip(left[is_similar].tolist(), right[is_similar].tolist(), strict=True):
                links[index].add(other)
                links[other].add(index)
    return links


def _hash_integers(values: Array) -> Array:
    """Apply the SplitMix64 finaliser."""
    values = (values ^ (values >> 30)) * 0xBF58476D1CE4E5B9
    values = (values ^ (values >> 27)) * 0x94D049BB133111EB
    return values ^ (values >> 31)
