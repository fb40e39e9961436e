"""Matching of predicted to true segments: by stroke IoU for panoptic quality, and by box IoU for average precision."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from planspot.core import UNKNOWN, Array, Spotting
from planspot.core.arrays import compute_group_bounds, factorize
from planspot.core.geometry.boxes import BoxIndex, compute_box_areas, intersect_boxes

MATCH_IOU = 0.5
PUBLISHED_MIN_SCORE = 0.1
PUBLISHED_WEIGHT_DECIMALS = 3
IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
MIN_BOX_SIDE_MM = 1.0  # Gives a symbol of one axis-aligned line an area, so that it can match.


@dataclass(frozen=True, eq=False)
class Segments:
    """Sets of strokes, which may overlap: the stroke `stroke[i]` belongs to the segment `segment[i]`."""

    label: Array  # shape (segment_count,)
    score: Array  # shape (segment_count,)
    segment: Array
    stroke: Array

    def __len__(self) -> int:
        return len(self.label)

    @classmethod
    def from_spotting(cls, spotting: Spotting, label: Array, mask: Array, countable: Array) -> Self:
        """Return one segment per symbol and one per uncountable class.

        Args:
            spotting: The source of instances and scores.
            label: The class of each stroke, shape (n,); it overrides `spotting.label`.
            mask: True for the strokes to include, shape (n,).
            countable: True for each countable class, shape (class_count,).
        """
        rows = np.flatnonzero(mask)
        segment = factorize(np.c_[label[rows], np.where(countable[label[rows]], spotting.instance[rows], UNKNOWN)])
        first_rows = rows[np.unique(segment, return_index=True)[1]]
        return cls(label[first_rows], np.bincount(segment, spotting.score[rows]) / np.bincount(segment), segment, rows)


def standard_counts(truth: Segments, prediction: Segments, weights: Array, classes: int) -> Array:
    """Count matches for standard PQ, in which every unmatched prediction is a false positive.

    Args:
        truth: Disjoint segments.
        prediction: Segments of the same strokes, which may overlap.
        weights: The weight of each stroke, shape (n,).
        classes: The number of classes.

    Returns:
        TP, FP, FN and the sum of IoU per class, shape (classes, 4).
    """
    true, predicted, iou = _find_overlaps(truth, prediction, weights)
    candidates = np.flatnonzero(truth.label[true] == prediction.label[predicted])
    candidates = candidates[np.argsort(-iou[candidates], kind="stable")]
    matches = candidates[np.unique(true[candidates], return_index=True)[1]]
    label = truth.label[true[matches]]
    tp = np.bincount(label, minlength=classes)
    fp, fn = (np.bincount(segments.label, minlength=classes) - tp for segments in (prediction, truth))
    return np.c_[tp, fp, fn, np.bincount(label, iou[matches], classes)]


def published_counts(truth: Segments, prediction: Segments, weights: Array, classes: int) -> Array:
    """Count matches as the SymPoint and DPSS evaluators do: a prediction that overlaps no true segment is ignored.

    The arguments and the result are those of `standard_counts`.
    """
    true, predicted, iou = _find_overlaps(truth, prediction, weights.round(PUBLISHED_WEIGHT_DECIMALS))
    is_kept = prediction.score[predicted] >= PUBLISHED_MIN_SCORE
    true, label, iou = true[is_kept], prediction.label[predicted[is_kept]], iou[is_kept]
    is_match = truth.label[true] == label
    missed = np.delete(truth.label, true)
    tp, fp, fn = (np.bincount(labels, minlength=classes) for labels in (label[is_match], label[~is_match], missed))
    return np.c_[tp, fp, fn, np.bincount(label[is_match], iou[is_match], classes)]


def match_boxes(truth: Segments, prediction: Segments, stroke_bounds: Array) -> Array:
    """Match bounding boxes of equal class greedily, in descending order of score, as COCO does.

    Returns:
        Whether each prediction is matched at each threshold, shape (len(prediction), len(IOU_THRESHOLDS)).
    """
    true_boxes, predicted_boxes = (_compute_segment_boxes(segments, stroke_bounds) for segments in (truth, prediction))
    predicted, true = BoxIndex(true_boxes).query_intersecting(predicted_boxes)
    intersection = compute_box_areas(intersect_boxes(predicted_boxes[predicted], true_boxes[true]))
    union = compute_box_areas(predicted_boxes[predicted]) + compute_box_areas(true_boxes[true]) - intersection
    iou = intersection / union * (prediction.label[predicted] == truth.label[true])
    order = np.lexsort((-true, -iou, predicted, -prediction.score[predicted]))

    is_match = np.zeros((len(prediction), len(IOU_THRESHOLDS)), bool)
    for column, threshold in enumerate(IOU_THRESHOLDS):
        pairs = order[iou[order] >= threshold]
        matched_truths = set()
        for predicted_index, true_index in zip(predicted[pairs].tolist(), true[pairs].tolist(), strict=True):
            if not is_match[predicted_index, column] and true_index not in matched_truths:
                is_match[predicted_index, column] = True
                matched_truths.add(true_index)
    return is_match


def _find_overlaps(truth: Segments, prediction: Segments, weights: Array) -> tuple[Array, Array, Array]:
    """Return the true index, the predicted index and the IoU of each pair of segments with an IoU above MATCH_IOU."""
    true_segment = np.full(len(weights), -1)
    true_segment[truth.stroke] = truth.segment
    is_shared = true_segment[prediction.stroke] >= 0
    strokes = prediction.stroke[is_shared]
    keys, pair = np.unique(true_segment[strokes] * len(prediction) + prediction.segment[is_shared], return_inverse=True)
    true, predicted = np.divmod(keys, max(len(prediction), 1))
    intersection = np.bincount(pair, weights[strokes], len(keys))
    true_weight, predicted_weight = (np.bincount(s.segment, weights[s.stroke], len(s)) for s in (truth, prediction))
    iou = intersection / np.maximum(true_weight[true] + predicted_weight[predicted] - intersection, 1e-300)
    is_overlap = iou > MATCH_IOU + 1e-9  # The tolerance keeps a rounding error from matching an IoU of exactly 0.5.
    return true[is_overlap], predicted[is_overlap], iou[is_overlap]


def _compute_segment_boxes(segments: Segments, stroke_bounds: Array) -> Array:
    boxes = compute_group_bounds(stroke_bounds[segments.stroke], segments.segment, len(segments))
    return np.c_[boxes[:, :2], np.maximum(boxes[:, 2:], boxes[:, :2] + MIN_BOX_SIDE_MM)]
