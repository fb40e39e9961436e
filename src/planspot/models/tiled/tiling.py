"""Split a drawing into overlapping windows, and merge their predictions.

Windows are half a chunk apart, so a symbol of up to half a chunk is whole in one of them. Windows vote on classes,
and each symbol is taken from the window in which it is furthest from a border.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from planspot.core import UNKNOWN, Array, Drawing, Strokes, Taxonomy, make_transform
from planspot.core.arrays import factorize, label_components, split_rows_by_group
from planspot.core.geometry.clipping import clip_strokes, find_intersecting_tiles
from planspot.models.tiled.decoding import ChunkPrediction

OVERHANG = 0.02  # Of a chunk's side: strokes in the public datasets slightly exceed their frames.
BORDER_WEIGHT = 0.1  # The weight of a stroke at a window's border, against 1.1 for one in its interior.
MIN_CLEARANCE = 0.2  # A symbol with less clearance may continue outside its window, even after a gap as between treads.
DUPLICATE_FRACTION = 0.5  # A detection is a duplicate if this fraction of it is already assigned.
JOIN_FRACTION = 0.15  # The overlap at which two truncated detections are parts of one symbol.


@dataclass(frozen=True, eq=False)
class Window:
    drawing: Drawing  # Clipped, with the window's corner at the origin.
    rows: Array  # Of each clipped stroke in the whole drawing.
    clearance: Array  # Of each stroke from the nearest interior border: 0 to 1, in quarter windows.


def find_single_window(bounds: Array, size_mm: float) -> Array | None:
    """Return the corner of a window that contains all strokes, or None. A dataset's chunk keeps its frame."""
    low, high, tolerance = bounds[:, :2].min(0), bounds[:, 2:].max(0), OVERHANG * size_mm
    if (low > -tolerance).all() and (high < size_mm + tolerance).all():
        return np.zeros(2)
    return (low + high - size_mm) / 2 if (high - low < size_mm + 2 * tolerance).all() else None


def iterate_windows(drawing: Drawing, size_mm: float) -> Iterator[Window]:
    """Yield the windows of side `size_mm` that contain a stroke."""
    whole = Drawing(drawing.strokes, *(getattr(drawing, name) for name in Drawing.COLUMNS))  # without its texts
    bounds, stride = whole.strokes.bounds, size_mm / 2
    if (corner := find_single_window(bounds, size_mm)) is not None:
        yield Window(whole.apply_transform(make_transform(*-corner)), np.arange(len(whole)), np.ones(len(whole)))
        return
    low, high = bounds[:, :2].min(0), bounds[:, 2:].max(0)
    last = np.maximum((high - low - size_mm) // stride + 1, 0)
    whole = whole.apply_transform(make_transform(*(last * stride + size_mm - low - high) / 2))
    rows, tiles = find_intersecting_tiles(whole.strokes.bounds, size_mm, stride, drawing.name)
    for members in split_rows_by_group(factorize(tiles)):
        tile = tiles[members[0]]
        near = whole[rows[members]].apply_transform(make_transform(*-tile * stride))
        strokes, source = clip_strokes(near.strokes, np.tile([0, 0, size_mm, size_mm], (len(near), 1)))
        if len(source):
            gaps = np.c_[strokes.bounds[:, :2], size_mm - strokes.bounds[:, 2:]]
            clearance = gaps.min(1, where=np.r_[tile > 0, tile < last], initial=size_mm) / (size_mm / 4)
            yield Window(replace(near[source], strokes=strokes), rows[members][source], clearance.clip(0, 1))


@dataclass(frozen=True, eq=False)
class Detection:
    rows: Array
    label: int
    is_truncated: bool
    confidence: float


class WindowMerger:
    """Accumulates the predictions of overlapping windows."""

    def __init__(self, strokes: Strokes, taxonomy: Taxonomy) -> None:
        self.weights, self.background = strokes.weights + 1e-6, taxonomy.background
        self.votes = np.zeros((len(strokes), len(taxonomy)), np.float32)
        self.total_weight = np.zeros(len(strokes), np.float32)
        self.detections: list[Detection] = []

    def add_window(self, sample_window: Window, prediction: ChunkPrediction) -> None:
        vote_weight = (sample_window.drawing.strokes.lengths + 1) * (BORDER_WEIGHT + sample_window.clearance)
        np.add.at(self.votes, (sample_window.rows, prediction.label), vote_weight * np.maximum(prediction.score, 1e-3))
        np.add.at(self.total_weight, sample_window.rows, vote_weight)
        things = np.flatnonzero(prediction.instance != UNKNOWN)
        for members in split_rows_by_group(prediction.instance[things]):
            rows = things[members]
            clearance = sample_window.clearance[rows].min()
            confidence = prediction.score[rows].mean() * (BORDER_WEIGHT + clearance)
            self.detections.append(
                Detection(
                    np.unique(sample_window.rows[rows]),
                    prediction.label[rows[0]],
                    clearance < MIN_CLEARANCE,
                    confidence,
                )
            )

    def compute_probabilities(self) -> Array:
        """Return the mean score, shape (strokes, classes). A stroke in no window is background."""
        probabilities = self.votes / np.maximum(self.total_weight, 1e-9)[:, None]
        probabilities[self.total_weight == 0, self.background] = 1
        return probabilities

    def assign_instances(self, label: Array) -> Array:
        """Return the instance of each stroke that was detected with its `label`, else UNKNOWN."""
        ranked = sorted(self.detections, key=lambda detection: (detection.is_truncated, -detection.confidence))
        assigned, fallback, joined = np.full(len(label), UNKNOWN), np.full(len(label), UNKNOWN), []
        for index, detection in enumerate(ranked):
            rows = detection.rows[label[detection.rows] == detection.label]
            if not len(rows):
                continue
            is_free, fractions = assigned[rows] == UNKNOWN, self.weights[rows] / self.weights[rows].sum()
            overlapping, overlap_index = np.unique(assigned[rows[~is_free]], return_inverse=True)
            overlap = np.bincount(overlap_index, fractions[~is_free])
            # No window contains all of a long stair, so truncated detections are joined where they overlap.
            parts = [other for other in overlapping[overlap >= JOIN_FRACTION] if ranked[other].is_truncated]
            joined += [(index, other) for other in parts]
            if parts or overlap.sum() < DUPLICATE_FRACTION:
                assigned[rows[is_free]] = index
            else:
                fallback[rows[fallback[rows] == UNKNOWN]] = overlapping[overlap.argmax()]
        left, right = np.array(joined, np.int64).reshape(-1, 2).T
        return np.append(label_components(left, right, len(ranked)), UNKNOWN)[
            np.where(assigned == UNKNOWN, fallback, assigned)
        ]
