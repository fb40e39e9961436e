"""Training examples for tiled networks: augmented chunks of labelled plans, with their targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from planspot.core import UNKNOWN, Array, PlanspotError, Spotting, make_transform
from planspot.core.arrays import compute_group_bounds, compute_group_sums, factorize
from planspot.core.geometry.clipping import clip_strokes
from planspot.generator.restyle import restyle
from planspot.models.samples import Augmenter, SampleSource
from planspot.models.settings import Augmentation, Settings
from planspot.models.tiled.config import TiledModelConfig
from planspot.models.tiled.features import ChunkInputs, compute_chunk_inputs, select_longest_strokes
from planspot.models.tiled.neighbourhoods import interpolate_strokes
from planspot.models.tiled.tiling import find_single_window

MAX_JITTER = 0.5  # The largest random scaling or shift, as a fraction of the size.
CHUNKS_PER_GENERATED_PLAN, GENERATED_POOL_SIZE = 8, 50
CACHED_PLANS = 400
MAX_ATTEMPTS = 100


def sample_chunk(truth: Spotting, size_mm: float, augmentation: Augmentation, rng: np.random.Generator) -> Spotting:
    """Return the plan if it fits one chunk, else the chunk around a random scored stroke. It may be empty."""
    strokes = truth.drawing.strokes
    if (corner := find_single_window(strokes.bounds, size_mm)) is not None:
        middle = corner + size_mm / 2
    else:
        weights = (strokes.weights + 1e-6) * (truth.label != UNKNOWN)
        chosen = strokes[[rng.choice(len(weights), p=weights / weights.sum())]]
        middle = interpolate_strokes(chosen, np.zeros(1, int), rng.random(1))[0] + rng.uniform(-0.4, 0.4, 2) * size_mm

    flips = np.where(rng.random(2) < augmentation.flip, -1, 1)
    angle = rng.uniform(0, 2 * np.pi) * (rng.random() < augmentation.turn)
    scale_factor = 1 + rng.uniform(-MAX_JITTER, MAX_JITTER) * (rng.random() < augmentation.scale)
    x, y = size_mm * (0.5 + rng.uniform(-MAX_JITTER, MAX_JITTER, 2) * (rng.random() < augmentation.shift))
    radius = 2 * size_mm / scale_factor
    near = np.flatnonzero(
        ((strokes.bounds[:, :2] < middle + radius) & (strokes.bounds[:, 2:] > middle - radius)).all(1)
    )
    moved = strokes[near].apply_transform(make_transform(x, y, angle, *scale_factor * flips) @ make_transform(*-middle))
    pieces, source = clip_strokes(moved, np.tile([0, 0, size_mm, size_mm], (len(moved), 1)))
    chunk = truth[near[source]]
    return replace(chunk, drawing=replace(chunk.drawing, strokes=pieces))


@dataclass(frozen=True, eq=False)
class ChunkExample:
    """Inputs and targets. A segment is one symbol, or all strokes of an uncountable foreground class."""

    inputs: ChunkInputs
    accepted: Array  # Shape (strokes, classes); all false for an unscored stroke.
    segment: Array  # of each stroke, or UNKNOWN
    is_unannotated: Array  # Per stroke: unscored, or countable without an annotated instance.
    is_thing: Array  # Per stroke: part of an annotated instance.
    segment_accepted: Array  # (segments, classes)
    boxes: Array  # (segments, 4), in chunk sides
    seed: int  # Seeds dropout, so that the result is independent of the process and the order.

    @staticmethod
    def from_spotting(
        truth: Spotting, config: TiledModelConfig, priors: bool, rng: np.random.Generator
    ) -> "ChunkExample":
        truth = truth[select_longest_strokes(truth.drawing.strokes, config.most_strokes)]
        taxonomy, accepted, inputs = truth.taxonomy, truth.accepted, compute_chunk_inputs(truth.drawing, config, priors)
        is_countable = taxonomy.countable[truth.label]
        is_unannotated = (truth.label == UNKNOWN) | (is_countable & (truth.instance == UNKNOWN))
        rows = np.flatnonzero(~is_unannotated & (truth.label != taxonomy.background))
        segment = np.full(len(truth), UNKNOWN)
        segment[rows] = factorize(np.c_[truth.label, np.where(is_countable, truth.instance, UNKNOWN)][rows])
        segment_count = segment.max() + 1
        votes = compute_group_sums(accepted[rows].astype(np.float32), segment[rows], segment_count)
        boxes = compute_group_bounds(truth.drawing.strokes.bounds[rows], segment[rows], segment_count) / config.chunk_mm
        if config.head == "queries" and config.guides:
            positions = boxes[:, :2] + rng.random((segment_count, 2)) * (boxes[:, 2:] - boxes[:, :2])
            inputs |= {"guide_classes": votes.argmax(1), "guide_positions": positions.astype(np.float32)}
        best, seed = votes == votes.max(1, keepdims=True), int(rng.integers(1 << 62))
        return ChunkExample(
            inputs, accepted, segment, is_unannotated, is_countable & ~is_unannotated, best, boxes, seed
        )


class ChunkSampler:
    """Each epoch visits the plans in a new order: a dataset's chunk once, and a drawing according to its size."""

    def __init__(
        self, plans: Sequence[SampleSource], augmenter: Augmenter, settings: Settings[TiledModelConfig]
    ) -> None:
        self.plans, self.augmenter, self.settings = plans, augmenter, settings
        self.visits = np.repeat(np.arange(len(plans)), [plan.visits for plan in plans])
        self._order, self._generated = lru_cache(2)(self._shuffle_visits), lru_cache(CACHED_PLANS)(self._generate_plan)

    def sample_batch(self, step: int, rank: int = 0, world_size: int = 1) -> list[ChunkExample]:
        """Return the chunks of `step` that belong to process `rank`."""
        size = self.settings.windows
        return [self._sample_example(step * size + slot) for slot in range(rank, size, world_size)]

    def _sample_example(self, index: int) -> ChunkExample:
        config, augmentation = self.settings.recipe, self.settings.augmentation
        rng = np.random.default_rng([self.settings.seed, 0, index])
        for attempt in range(MAX_ATTEMPTS):
            truth = self._sample_plan(index + attempt, rng)
            if not (truth.label != UNKNOWN).any():
                continue
            chunk = sample_chunk(truth, config.chunk_mm, augmentation, rng)
            chunk = restyle(chunk, rng) if rng.random() < augmentation.restyle else chunk
            if (chunk.label != UNKNOWN).any():
                return ChunkExample.from_spotting(chunk, config, rng.random() >= augmentation.drop_priors, rng)
        raise PlanspotError("the training plans hold no labelled strokes")

    def _sample_plan(self, index: int, rng: np.random.Generator) -> Spotting:
        fraction, pool = self.settings.generated_share, self.settings.generated_plans
        if rng.random() < fraction:
            fresh = int(index * fraction / CHUNKS_PER_GENERATED_PLAN + rng.integers(GENERATED_POOL_SIZE))
            return self._generated(int(rng.integers(pool)) if pool else fresh)
        epoch, position = divmod(index, len(self.visits))
        return self.plans[self._order(epoch)[position]].load()

    def _shuffle_visits(self, epoch: int) -> np.ndarray:
        return np.random.default_rng([self.settings.seed, 2, epoch]).permutation(self.visits)

    def _generate_plan(self, index: int) -> Spotting:
        return self.augmenter.generate_plan(np.random.default_rng([self.settings.seed, 1, index]))
