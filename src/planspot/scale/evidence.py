"""Evidence for a scale, from the content of a drawing.

Each item scores any value of mm_per_unit as a log-likelihood in nats. Scores are bounded, so that one wrong
measurement cannot outweigh all the others.
"""

from dataclasses import dataclass

import numpy as np

from planspot.core import Array, Drawing, Origin, Strokes, Texts
from planspot.core.arrays import sample_row_indices
from planspot.scale.bars import measure_scale_bars
from planspot.scale.dimensions import measure_dimensions
from planspot.scale.length_quantization import compute_quantization_score
from planspot.scale.measurements import Measurement
from planspot.scale.room_sizes import measure_room_sizes
from planspot.scale.sections import measure_sections
from planspot.scale.sources import Source
from planspot.scale.swings import find_swing_radii
from planspot.scale.units import MM_PER_UNIT

SIZE_STEP = 0.02  # The histogram's bin width, in ln(size).
# The log-likelihood per vote, and its limit. Written room sizes are often nominal.
MEASUREMENT_NATS = {Source.DIMENSION_TEXTS: (3.5, 18), Source.SCALE_BAR: (2.5, 9), Source.ROOM_SIZE_TEXTS: (1.5, 7)}
MAX_BAR_SCALES = 2
MIN_BAR_SEPARATION = 0.1  # In ln(mm_per_unit).
EQUALITY_TOLERANCE = 0.015  # In ln(mm_per_unit).
MAX_STROKES = 300_000  # Bounds the work on very large drawings.
PATCH_COUNT = 4


@dataclass(frozen=True)
class SizePrior:
    """The distribution of one kind of size in buildings."""

    source: Source
    sizes_mm: tuple[tuple[float, float, float], ...]  # A log-normal mixture: (median, sigma, peak height).
    outlier_rate: float  # How often the measured shape is of another kind.
    half_weight_count: float  # The sample count that gives half of `weight`.
    weight: float = 1  # The weight of the evidence, in the limit of many samples.

    def compute_density(self, log_mm: Array) -> Array:
        return sum(peak * np.exp(-0.5 * ((log_mm - np.log(mm)) / sigma) ** 2) for mm, sigma, peak in self.sizes_mm)  # type: ignore[return-value]


DOOR_PRIOR = SizePrior(Source.DOOR_SWINGS, ((850, 0.12, 0.85), (820, 0.35, 0.15)), 0.01, 2, weight=1.8)
LEAFLESS_SWING_PRIOR = SizePrior(Source.DOOR_SWINGS, ((850, 0.2, 1),), 0.15, 6)
TREAD_PRIOR = SizePrior(Source.STAIR_TREADS, ((270, 0.08, 0.85), (270, 0.25, 0.15)), 0.08, 8)
WALL_PRIOR = SizePrior(Source.WALL_GAPS, ((170, 0.5, 0.9), (120, 1.2, 0.1)), 0.01, 5)
ROOM_PRIOR = SizePrior(Source.ROOM_SIZES, ((3400, 0.55, 0.9), (3000, 1.3, 0.1)), 0.01, 8)
TEXT_HEIGHT_PRIOR = SizePrior(Source.TEXT_HEIGHTS, ((220, 0.7, 1),), 0.1, 5)
EXTENT_PRIOR = SizePrior(Source.EXTENT, ((15_000, 1.2, 0.7), (15_000, 2.2, 0.3)), 1e-4, 40)


@dataclass(frozen=True)
class SizeEvidence:
    """A histogram of measured sizes in the file's units, to compare with `prior`."""

    prior: SizePrior
    log_size: Array
    fraction: Array
    sample_count: int

    @staticmethod
    def from_sizes(prior: SizePrior, sizes: Array, sample_count: int | None = None) -> "SizeEvidence":
        """Bin `sizes`, weighted by size up to a cap, since small shapes of the same proportions are common."""
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        if not len(sizes):
            return SizeEvidence(prior, sizes, sizes, 0)
        weight = np.minimum(sizes, np.quantile(sizes, 0.8, method="higher"))
        bin_index = np.unique(np.round(np.log(sizes / sizes.max()) / SIZE_STEP), return_inverse=True)[1]
        total = np.bincount(bin_index, weight)
        log_size = np.bincount(bin_index, weight * np.log(sizes)) / total
        return SizeEvidence(prior, log_size, total / total.sum(), len(sizes) if sample_count is None else sample_count)

    @property
    def source(self) -> Source:
        return self.prior.source

    def compute_log_likelihood(self, mm_per_unit: Array) -> Array:
        density = self.prior.compute_density(np.log(mm_per_unit)[:, None] + self.log_size) @ self.fraction
        weight = self.prior.weight * self.sample_count / (self.sample_count + self.prior.half_weight_count)
        return weight * np.log1p(density / self.prior.outlier_rate)


@dataclass(frozen=True)
class ExplicitScaleEvidence:
    """Exact values of mm_per_unit, and the log-likelihood of each."""

    source: Source
    values: Array
    nats: Array

    def compute_log_likelihood(self, mm_per_unit: Array) -> Array:
        return (self.nats * (abs(np.log(mm_per_unit[:, None] / self.values)) < EQUALITY_TOLERANCE)).max(1, initial=0)


ScaleEvidence = SizeEvidence | ExplicitScaleEvidence


def select_building_strokes(drawing: Drawing) -> Strokes:
    """Return the strokes that are not annotation; of a very large drawing, only those in a few patches."""
    rows = np.flatnonzero(~np.isin(drawing.origin, [Origin.DIMENSION, Origin.LEADER, Origin.GLYPH]))
    return drawing.strokes[rows[sample_patches(drawing.strokes.points[drawing.strokes.offsets[rows]])]]


def sample_patches(points: Array) -> Array:
    """Return a mask of at most MAX_STROKES of `points`, shape (n, 2): the nearest to PATCH_COUNT seed points."""
    is_kept = np.full(len(points), len(points) <= MAX_STROKES)
    if len(points) > MAX_STROKES:
        positions = points @ np.array([1, 1j])
        patch_size = MAX_STROKES // PATCH_COUNT
        for seed in positions[len(points) // (2 * PATCH_COUNT) :: len(points) // PATCH_COUNT]:
            is_kept[np.argpartition(abs(positions - seed), patch_size)[:patch_size]] = True
    return is_kept


def collect_size_evidence(strokes: Strokes, texts: Texts) -> list[SizeEvidence]:
    """Measure doors, treads, walls, rooms, text heights and the extent. Kinds with no sample are omitted."""
    radii, has_leaf = find_swing_radii(strokes)
    sections = measure_sections(strokes)
    evidence = [
        SizeEvidence.from_sizes(DOOR_PRIOR, radii[has_leaf]),
        SizeEvidence.from_sizes(LEAFLESS_SWING_PRIOR, radii[~has_leaf]),
        SizeEvidence.from_sizes(TREAD_PRIOR, sections.treads),
        SizeEvidence.from_sizes(WALL_PRIOR, sections.walls, _count_distinct_sizes(sections.rooms)),
        SizeEvidence.from_sizes(ROOM_PRIOR, sections.rooms, _count_distinct_sizes(sections.rooms)),
        SizeEvidence.from_sizes(TEXT_HEIGHT_PRIOR, texts.height),
        SizeEvidence.from_sizes(EXTENT_PRIOR, _compute_median_distance(strokes), len(strokes)),
    ]
    return [item for item in evidence if item.sample_count and len(item.fraction)]


def _count_distinct_sizes(sizes: Array) -> int:
    """Count distinct sizes, since the many sections through one room are a single sample."""
    return int((np.diff(np.log(np.sort(sizes)), prepend=-np.inf) > SIZE_STEP / 4).sum())


def _compute_median_distance(strokes: Strokes) -> Array:
    """Return the median distance between strokes, which is invariant to rotation and robust to outliers."""
    points = strokes[sample_row_indices(len(strokes), 300)].ends[:, 0] @ np.array([1, 1j])
    return np.median(abs(points[:, None] - points)).reshape(1) if len(points) else np.zeros(0)


def collect_measured_evidence(drawing: Drawing) -> list[ExplicitScaleEvidence]:
    """Return the scales at which dimensions, and on paper scale bars and room sizes, agree with what is drawn."""
    if not len(drawing.texts):
        return []
    rows = np.flatnonzero(drawing.origin == Origin.DIMENSION)
    if len(drawing) <= MAX_STROKES or not len(rows):
        rows = np.flatnonzero(drawing.origin != Origin.GLYPH)
    # A contiguous range rather than a strided sample, so that each dimension keeps all its lines.
    strokes, texts = drawing.strokes[rows[-MAX_STROKES:]], drawing.texts
    evidence = [_make_measured_evidence(Source.DIMENSION_TEXTS, item) for item in measure_dimensions(strokes, texts)]
    if drawing.scale.hints.on_paper:
        bars = measure_scale_bars(strokes, texts)
        # Some borders print a bar for each standard scale, which tells nothing.
        if len({round(np.log(bar.value_per_unit) / MIN_BAR_SEPARATION) for bar in bars}) <= MAX_BAR_SCALES:
            evidence += [_make_measured_evidence(Source.SCALE_BAR, bar) for bar in bars[:MAX_BAR_SCALES]]
        rooms = measure_room_sizes(strokes, texts)
        evidence += [_make_measured_evidence(Source.ROOM_SIZE_TEXTS, item) for item in rooms if item.vote_margin > 1]
    return evidence


def _make_measured_evidence(source: Source, measurement: Measurement) -> ExplicitScaleEvidence:
    nats_per_vote, max_nats = MEASUREMENT_NATS[source]
    nats = min(nats_per_vote * measurement.vote_margin, max_nats)
    if measurement.is_in_mm:
        return ExplicitScaleEvidence(source, np.array([measurement.value_per_unit]), np.array([nats]))
    units = np.array(list(MM_PER_UNIT.values()))
    is_imperial = np.isin(units, [MM_PER_UNIT["inches"], MM_PER_UNIT["feet"]])  # Rarely without ' or ".
    penalty = 0.5 * (np.log(measurement.typical_value * units / 2000) / 1.1) ** 2 + 1.0 * is_imperial
    nats_by_unit = np.maximum(nats - (penalty - penalty.min()), 0)
    return ExplicitScaleEvidence(source, measurement.value_per_unit * units, nats_by_unit)


def collect_round_length_evidence(strokes: Strokes, candidates: Array) -> ExplicitScaleEvidence:
    """Score each of a plot's `candidates` for mm_per_unit by how many line lengths it makes round."""
    z_scores = np.array([compute_quantization_score(strokes, candidate) for candidate in candidates])
    # Round lengths stay round when doubled, so each candidate is compared only with nearby ones.
    best_nearby = (z_scores * (abs(np.log(candidates[:, None] / candidates)) < np.log(1.6))).max(1)
    nats = np.clip(z_scores - 3, 0, 4) * (z_scores > 0.6 * best_nearby)
    return ExplicitScaleEvidence(Source.ROUND_LENGTHS, candidates, nats)
