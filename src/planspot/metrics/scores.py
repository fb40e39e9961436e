"""`Scores`: the metrics of an evaluation, in percent."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from planspot.core import Array, Taxonomy
from planspot.metrics.matching import IOU_THRESHOLDS

FORMAT = 1
AP50_INDEX, AP75_INDEX = 0, 5  # into IOU_THRESHOLDS
RECALL_LEVELS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Quality:
    """Segment counts and the PQ, SQ and RQ derived from them. Each percentage is 0 if `tp` is 0."""

    tp: int
    fp: int
    fn: int
    iou_sum: float

    @staticmethod
    def from_counts(counts: Array) -> "Quality":
        """Sum rows of TP, FP, FN and total IoU, shape (..., 4)."""
        tp, fp, fn, iou_sum = counts.reshape(-1, 4).sum(0).tolist()
        return Quality(round(tp), round(fp), round(fn), iou_sum)

    @property
    def is_empty(self) -> bool:
        return not (self.tp or self.fp or self.fn)

    @property
    def sq(self) -> float:
        return 100 * self.iou_sum / self.tp if self.tp else 0.0

    @property
    def rq(self) -> float:
        return 100 * self.tp / (self.tp + self.fp / 2 + self.fn / 2) if self.tp else 0.0

    @property
    def pq(self) -> float:
        return self.sq * self.rq / 100

    def to_dict(self) -> dict[str, float | None]:
        metrics = {name: None if self.is_empty else getattr(self, name) for name in ("pq", "sq", "rq")}
        return metrics | {"tp": self.tp, "fp": self.fp, "fn": self.fn}


@dataclass(frozen=True)
class Panoptic:
    """Quality pooled over all, the countable and the uncountable classes, and that of each class that occurs."""

    total: Quality
    thing: Quality
    stuff: Quality
    classes: dict[str, Quality]

    @staticmethod
    def from_counts(counts: Array, taxonomy: Taxonomy) -> "Panoptic":
        classes = {
            name: Quality.from_counts(row) for name, row in zip(taxonomy.names, counts, strict=True) if row.any()
        }
        is_thing = taxonomy.countable
        return Panoptic(
            Quality.from_counts(counts),
            Quality.from_counts(counts[is_thing]),
            Quality.from_counts(counts[~is_thing]),
            classes,
        )

    @property
    def class_mean_pq(self) -> float:
        """The mean of the classes' PQ, which is how COCO reports it."""
        return sum(quality.pq for quality in self.classes.values()) / max(len(self.classes), 1)

    def to_dict(self) -> dict[str, Any]:
        pooled = {name: getattr(self, name).to_dict() for name in ("total", "thing", "stuff")}
        classes = {name: quality.to_dict() for name, quality in self.classes.items()}
        return pooled | {"class_mean_pq": self.class_mean_pq, "classes": classes}


@dataclass(frozen=True, eq=False)
class Detections:
    """The predicted symbols, one per row, and the number of true symbols per class."""

    label: Array
    score: Array
    is_match: Array  # shape (symbol_count, len(IOU_THRESHOLDS))
    true_counts: Array

    def compute_average_precision(self, label: int) -> Array:
        """Return COCO's AP of one class at each of IOU_THRESHOLDS, in percent."""
        rows = self.label == label
        tp = np.cumsum(self.is_match[rows][np.argsort(-self.score[rows], kind="stable")], axis=0)
        precision = tp / np.arange(1, len(tp) + 1)[:, None]
        envelope = np.vstack([np.maximum.accumulate(precision[::-1])[::-1], np.zeros(len(IOU_THRESHOLDS))])
        ranks = np.stack([np.searchsorted(recall, RECALL_LEVELS) for recall in (tp / self.true_counts[label]).T], 1)
        return 100 * np.take_along_axis(envelope, ranks, 0).mean(0)


@dataclass(frozen=True, eq=False)
class Scores:
    """The metrics of an evaluation, in percent. docs/metrics.md defines them."""

    taxonomy: Taxonomy
    samples: int
    standard: Panoptic
    published: Panoptic  # ignores predictions that overlap no true segment; only for comparison with papers
    confusion: Array  # stroke counts, indexed by true class and predicted class
    weighted_confusion: Array
    detections: Detections

    @property
    def pq(self) -> float:
        """Standard PQ, pooled over all classes."""
        return self.standard.total.pq

    @property
    def f1(self) -> float:
        return self._compute_f1(self.confusion, self._foreground_labels)

    @property
    def wf1(self) -> float:
        return self._compute_f1(self.weighted_confusion, self._foreground_labels)

    @property
    def ap50(self) -> float | None:
        """Box AP at an IoU of 0.5, averaged over classes; None if the truth has no instances."""
        return self._compute_mean_ap(AP50_INDEX)

    @property
    def ap75(self) -> float | None:
        return self._compute_mean_ap(AP75_INDEX)

    @property
    def map(self) -> float | None:
        return self._compute_mean_ap(slice(len(IOU_THRESHOLDS)))

    @cached_property
    def classes(self) -> dict[str, dict[str, float | None]]:
        """The stroke count, F1, wF1 and AP of each class in the truth or the prediction."""
        metrics = {}
        for label in self._foreground_labels:
            if self.confusion[label].any() or self.confusion[:, label].any():
                ap = self._ap_by_label.get(label)
                metrics[self.taxonomy.names[label]] = {
                    "strokes": int(self.confusion[label].sum()),
                    "f1": self._compute_f1(self.confusion, [label]),
                    "wf1": self._compute_f1(self.weighted_confusion, [label]),
                    "ap50": None if ap is None else float(ap[AP50_INDEX]),
                    "ap75": None if ap is None else float(ap[AP75_INDEX]),
                    "map": None if ap is None else float(ap.mean()),
                }
        return metrics

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "samples": self.samples,
            **{name: getattr(self, name) for name in ("pq", "f1", "wf1", "ap50", "ap75", "map")},
            "standard": self.standard.to_dict(),
            "published": self.published.to_dict(),
            "classes": self.classes,
            "confusion": {"classes": list(self.taxonomy.names), "strokes": self.confusion.tolist()},
        }

    def __repr__(self) -> str:
        return f"<Scores of {self.samples} samples: PQ {self.pq:.1f}, F1 {self.f1:.1f}, wF1 {self.wf1:.1f}>"

    @property
    def _foreground_labels(self) -> list[int]:
        return [label for label in range(len(self.taxonomy)) if label != self.taxonomy.background]

    @staticmethod
    def _compute_f1(confusion: Array, labels: list[int]) -> float:
        denominator = confusion[labels].sum() + confusion[:, labels].sum()
        return float(200 * confusion[labels, labels].sum() / denominator) if denominator else 0.0

    @cached_property
    def _ap_by_label(self) -> dict[int, Array]:
        labels = np.flatnonzero(self.detections.true_counts).tolist()
        return {label: self.detections.compute_average_precision(label) for label in labels}

    def _compute_mean_ap(self, thresholds: int | slice) -> float | None:
        return float(np.mean([ap[thresholds] for ap in self._ap_by_label.values()])) if self._ap_by_label else None
