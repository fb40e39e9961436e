"""Paths flattened to straight chords, each with its source path. Points are complex numbers, x + iy."""

from dataclasses import dataclass, fields

import numpy as np

from planspot.core import Array
from planspot.core.arrays import compute_offsets, compute_ragged_indices
from planspot.readers.plot.paths import CURVE, LINE, MOVE, Paths

CHORD_ANGLE = np.radians(6)
MIN_CHORDS = 4  # Five points distinguish a circle from other curves.
STRAIGHT = -1


def as_xy(points: Array) -> Array:
    return np.stack([points.real, points.imag], -1)


def as_complex(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def compute_angle(source: Array, target: Array) -> Array:
    """Return the anticlockwise angle from each `source` direction to its `target`, within ±π."""
    return np.angle(target * source.conj())


@dataclass(frozen=True)
class IndexRanges:
    """A partition of a sequence into contiguous ranges. Range `i` is `offsets[i]:offsets[i + 1]`."""

    offsets: Array

    @staticmethod
    def from_links(is_linked: Array, item_count: int) -> "IndexRanges":
        """Partition `item_count` items, where `is_linked[i]` puts items `i` and `i + 1` in one range."""
        return IndexRanges(
            np.r_[0, np.flatnonzero(~is_linked) + 1, item_count] if item_count else np.zeros(1, np.int64)
        )

    @staticmethod
    def from_labels(labels: Array) -> "IndexRanges":
        """Partition a sequence into ranges of equal consecutive `labels`."""
        return IndexRanges.from_links(labels[1:] == labels[:-1], len(labels))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def first_index(self) -> Array:
        return self.offsets[:-1]

    @property
    def last_index(self) -> Array:
        return self.offsets[1:] - 1

    @property
    def sizes(self) -> Array:
        return np.diff(self.offsets)

    def repeat_values(self, values: Array) -> Array:
        """Repeat each range's value once per item of the range."""
        return np.repeat(values, self.sizes, axis=0)

    def sum(self, values: Array) -> Array:
        return np.add.reduceat(values, self.first_index)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.first_index)

    def min(self, values: Array) -> Array:
        return np.minimum.reduceat(values, self.first_index)


@dataclass(frozen=True)
class Chords:
    start: Array
    end: Array
    path: Array
    subpath: Array
    bezier: Array  # The index of the source Bézier, or STRAIGHT.

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Array) -> "Chords":
        return Chords(*(getattr(self, column.name)[rows] for column in fields(self)))

    @staticmethod
    def concatenate(*parts: "Chords") -> "Chords":
        return Chords(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(Chords)))

    @property
    def step(self) -> Array:
        return self.end - self.start

    def get_vertices(self, ranges: IndexRanges) -> tuple[Array, IndexRanges]:
        """Return the vertices of each range of connected chords, and the ranges of those vertices."""
        return np.insert(self.start, ranges.offsets[1:], self.end[ranges.last_index]), IndexRanges(
            compute_offsets(ranges.sizes + 1)
        )


def flatten_paths(paths: Paths) -> Chords:
    """Return one chord per line or straight Bézier, and several per curved Bézier. Damaged paths are omitted."""
    points, path, is_valid = paths.compute_points()
    verbs = np.asarray(paths.verbs)
    last_index = np.flatnonzero(((verbs == LINE) | (verbs == CURVE)) & is_valid)
    is_bezier = verbs[last_index] == CURVE
    p0, p3 = points[last_index - np.where(is_bezier, 3, 1)], points[last_index]
    p1, p2 = np.where(is_bezier, points[last_index - 2], p0), np.where(is_bezier, points[last_index - 1], p3)

    span = p3 - p0
    total_angle = np.where(p1 == p0, 0, abs(compute_angle(span, p1 - p0))) + np.where(
        p2 == p3, 0, abs(compute_angle(span, p3 - p2))
    )
    total_angle[is_bezier & (span == 0) & (p1 != p0)] = 2 * np.pi
    is_curved = total_angle > 1e-3
    counts = np.where(is_curved, np.maximum(np.ceil(total_angle / CHORD_ANGLE), MIN_CHORDS), 1).astype(np.int64)
    segment, local_index = compute_ragged_indices(counts)

    def evaluate_bezier(t: Array) -> Array:
        s = 1 - t
        return s**3 * p0[segment] + 3 * s * t * (s * p1[segment] + t * p2[segment]) + t**3 * p3[segment]

    return Chords(
        start=evaluate_bezier(local_index / counts[segment]),
        end=evaluate_bezier((local_index + 1) / counts[segment]),
        path=path[last_index][segment],
        subpath=np.cumsum(verbs == MOVE)[last_index][segment],
        bezier=np.where(is_curved[segment], segment, STRAIGHT),
    )
