"""Accumulation of the metrics over pairs of ground truth and prediction."""

from collections.abc import Iterable

import numpy as np

from planspot.core import UNKNOWN, Array, PlanspotError, Spotting, Taxonomy
from planspot.core.arrays import factorize
from planspot.metrics.matching import IOU_THRESHOLDS, Segments, match_boxes, published_counts, standard_counts
from planspot.metrics.scores import Detections, Panoptic, Quality, Scores


class Evaluation:
    """An accumulator: call `add` per sample, then `compute_scores`. It keeps a few bytes per predicted symbol.

    Args:
        taxonomy: The classes of the ground truth; the built-in ones by default.
        classes: The classes to score. All others count as background, in the truth and in the prediction.
    """

    def __init__(self, taxonomy: Taxonomy | None = None, classes: Iterable[str] | None = None) -> None:
        self.taxonomy = taxonomy or Taxonomy.default()
        class_count = len(self.taxonomy)
        scored = list(range(class_count)) if classes is None else [self.taxonomy.index(name) for name in classes]
        self._label_map = np.full(class_count, self.taxonomy.background)
        self._label_map[scored] = scored
        self._sample_count = 0
        self._standard, self._published = np.zeros((2, class_count, 4))
        self._confusion = np.zeros((class_count, class_count), np.int64)
        self._weighted_confusion = np.zeros((class_count, class_count))
        self._true_counts = np.zeros(class_count, np.int64)
        self._detections = [(np.zeros(0, np.int64), np.zeros(0), np.zeros((0, len(IOU_THRESHOLDS)), bool))]

    def add(self, truth: Spotting, prediction: Spotting) -> Quality:
        """Accumulate one sample and return its standard panoptic quality.

        Args:
            truth: Ground truth in the taxonomy of this evaluation.
            prediction: Labels of the same strokes in the same order. Another taxonomy is mapped by name.

        Raises:
            PlanspotError: The stroke counts differ, or `truth` has other classes.
        """
        if len(truth) != len(prediction):
            raise PlanspotError(f"{truth.drawing.name}: {len(prediction)} predictions for {len(truth)} strokes")
        if truth.taxonomy.names != self.taxonomy.names:
            raise PlanspotError(f"{truth.drawing.name}: its classes differ from those of the evaluation")
        class_count, background, countable = len(self.taxonomy), self.taxonomy.background, self.taxonomy.countable
        weights = truth.drawing.strokes.weights
        is_scored = truth.label != UNKNOWN
        mapped_label = prediction.map_taxonomy(self.taxonomy, guess_kinds=True).label
        predicted_label = self._label_map[np.where(mapped_label == UNKNOWN, background, mapped_label)]
        stroke_label, symbol_label = self._resolve_choices(truth, predicted_label)
        true_label = self._label_map[symbol_label]

        cell = (self._label_map[stroke_label] * class_count + predicted_label)[is_scored]
        self._confusion += np.bincount(cell, minlength=class_count**2).reshape(class_count, -1)
        self._weighted_confusion += np.bincount(cell, weights[is_scored], class_count**2).reshape(class_count, -1)

        # As in COCO, strokes without an instance form a crowd: a prediction of their class is neither TP nor FP.
        is_crowd = countable[true_label] & (truth.instance == UNKNOWN)
        is_true = is_scored & (true_label != background) & ~is_crowd
        is_predicted = is_scored & (predicted_label != background) & ~(is_crowd & (predicted_label == true_label))
        true = Segments.from_spotting(truth, true_label, is_true, countable)
        predicted = Segments.from_spotting(prediction, predicted_label, is_predicted, countable)
        counts = standard_counts(true, predicted, weights, class_count)
        self._standard += counts
        self._published += published_counts(true, predicted, weights, class_count)

        is_thing = countable[predicted.label]
        is_match = match_boxes(true, predicted, truth.drawing.strokes.bounds)
        self._detections.append((predicted.label[is_thing], predicted.score[is_thing], is_match[is_thing]))
        self._true_counts += np.bincount(true.label, minlength=class_count) * countable
        self._sample_count += 1
        return Quality.from_counts(counts)

    def compute_scores(self) -> Scores:
        """Return the metrics of the samples added so far."""
        label, score, is_match = map(np.concatenate, zip(*self._detections, strict=True))
        return Scores(
            self.taxonomy,
            self._sample_count,
            Panoptic.from_counts(self._standard, self.taxonomy),
            Panoptic.from_counts(self._published, self.taxonomy),
            self._confusion.copy(),
            self._weighted_confusion.copy(),
            Detections(label, score, is_match, self._true_counts.copy()),
        )

    def _resolve_choices(self, truth: Spotting, predicted_label: Array) -> tuple[Array, Array]:
        """Select one true class for each stroke that accepts several.

        Returns:
            Two label arrays of shape (n,). In the first, a stroke has the predicted class if it accepts that class.
            In the second, all strokes of a symbol have the class with the largest weight in the first.
        """
        if truth.choices is None:
            return truth.label, truth.label
        is_accepted = truth.choices & (self._label_map == predicted_label[:, None])
        stroke_label = np.where(is_accepted.any(1), is_accepted.argmax(1), truth.label)
        rows = np.flatnonzero((truth.instance != UNKNOWN) & (truth.choices.sum(1) > 1))
        symbol = factorize(truth.instance[rows])
        votes = np.zeros((symbol.max(initial=0) + 1, len(truth.taxonomy)))
        np.add.at(votes, (symbol, stroke_label[rows]), truth.drawing.strokes.weights[rows] + 1e-12)
        symbol_label = stroke_label.copy()
        symbol_label[rows] = (votes[symbol] * truth.choices[rows]).argmax(1)
        return stroke_label, symbol_label


def evaluate(pairs: Iterable[tuple[Spotting, Spotting]], classes: Iterable[str] | None = None) -> Scores:
    """Score predictions, as in `evaluate((truth, spot(truth.drawing)) for truth in samples).pq`.

    Args:
        pairs: The ground truth and the prediction of each sample, with the same strokes in the same order.
        classes: The classes to score; all by default. The others count as background.

    Raises:
        PlanspotError: The stroke counts of a pair differ, or the truths have different classes.
    """
    evaluation = None
    for truth, prediction in pairs:
        evaluation = evaluation or Evaluation(truth.taxonomy, classes)
        evaluation.add(truth, prediction)
    return (evaluation or Evaluation()).compute_scores()
