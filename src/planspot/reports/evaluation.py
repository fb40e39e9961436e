"""An evaluation's scores, as tables and as a page with the confusion matrix and the worst samples."""

import heapq
from dataclasses import dataclass, field, replace
from html import escape

import numpy as np

from planspot.core import UNKNOWN, Spotting, SymbolClass
from planspot.metrics import Panoptic, Quality, Scores
from planspot.reports import markup
from planspot.reports.markup import Table

COMPARISON_COLOURS = ["#d7191c", "#b4b9c0", markup.UNSCORED_COLOUR]  # incorrect, correct, unscored
METRIC_KEYS = ("f1", "wf1", "ap50", "ap75", "map")
PUBLISHED_NOTE = "The papers' evaluators ignore predictions that overlap no truth. Use only to compare with papers."


@dataclass(order=True)
class _Sample:
    loss: float
    quality: Quality = field(compare=False)
    truth: Spotting = field(compare=False)
    prediction: Spotting = field(compare=False)


class WorstSamples:
    """The `max_count` samples that lower the pooled PQ most.

    Ranking by each sample's PQ instead would select uninformative chunks of one misclassified stroke.
    """

    def __init__(self, max_count: int = 8) -> None:
        self._max_count = max_count
        self._heap: list[_Sample] = []

    def add(self, truth: Spotting, prediction: Spotting, quality: Quality) -> None:
        loss = quality.tp - quality.iou_sum + (quality.fp + quality.fn) / 2
        if loss > 1e-6:
            push = heapq.heappush if len(self._heap) < self._max_count else heapq.heappushpop
            push(self._heap, _Sample(loss, quality, truth, prediction))

    def get_ranked_samples(self) -> list[_Sample]:
        return sorted(self._heap, reverse=True)


def make_evaluation_tables(scores: Scores) -> list[Table]:
    """Return the tables of per-class metrics, standard PQ and PQ as published."""

    def make_pooled_table(title: str, panoptic: Panoptic, note: str) -> Table:
        rows = [(name, *getattr(panoptic, name).to_dict().values()) for name in ("total", "thing", "stuff")]
        return Table(title, ("", "PQ", "SQ", "RQ", "TP", "FP", "FN"), rows, note)

    rows = []
    for name, metrics in scores.classes.items():
        quality = scores.standard.classes.get(name, Quality(0, 0, 0, 0)).to_dict()
        rows.append((name, *(quality[key] for key in ("pq", "sq", "rq")), *(metrics[key] for key in METRIC_KEYS)))
    overall = scores.standard.total
    rows.append(("all", overall.pq, overall.sq, overall.rq, *(getattr(scores, key) for key in METRIC_KEYS)))
    return [
        Table("Classes", ("class", "PQ", "SQ", "RQ", "F1", "wF1", "AP50", "AP75", "mAP"), rows),
        make_pooled_table("Standard PQ", scores.standard, f"Mean per class: {scores.standard.class_mean_pq:.1f}."),
        make_pooled_table("PQ as published", scores.published, PUBLISHED_NOTE),
    ]


def render_evaluation_page(title: str, subtitle: str, scores: Scores, worst_samples: WorstSamples) -> str:
    """Return a self-contained HTML page with the tables, the confusion matrix and the worst samples."""
    summary = {"standard PQ": scores.pq, "F1": scores.f1, "wF1": scores.wf1, "AP50": scores.ap50, "mAP": scores.map}
    classes, *pooled = map(markup.render_table, make_evaluation_tables(scores))
    tables = markup.render_group("columns", (classes, markup.render_group("", pooled)))
    details = _render_confusion_matrix(scores), _render_worst_samples(worst_samples)
    return markup.render_document(title, subtitle, markup.render_summary(summary), tables, *details)


def _render_confusion_matrix(scores: Scores) -> str:
    counts = scores.confusion
    present = np.flatnonzero(counts.any(0) | counts.any(1)).tolist()
    names = {label: escape(markup.format_cell(scores.taxonomy.names[label])) for label in present}
    rows = [f"<thead><tr><th>true</th>{''.join(f'<th>{name}</th>' for name in names.values())}</tr></thead>"]
    for true in filter(lambda label: counts[label].any(), present):
        cells = []
        for predicted in present:
            fraction = counts[true, predicted] / counts[true].sum()
            hue = "0 114 178" if true == predicted else "213 94 0"
            tooltip = f"{counts[true, predicted]:,} {names[true]} strokes as {names[predicted]}"
            text = f"{100 * fraction:.0f}" if fraction >= 0.005 else ""
            cells.append(f'<td style="background:rgb({hue}/{0.7 * fraction**0.5:.2f})" title="{tooltip}">{text}</td>')
        rows.append(f"<tr><th>{names[true]}</th>{''.join(cells)}</tr>")
    note = "Percent of each true class's strokes (rows) by predicted class (columns)."
    return markup.render_section("Confusion matrix", note, f'<table class="matrix">{"".join(rows)}</table>')


def _render_worst_samples(worst_samples: WorstSamples) -> str:
    rows = []
    classes: dict[str, SymbolClass] = {}
    for sample in worst_samples.get_ranked_samples():
        truth, prediction, quality = sample.truth, sample.prediction, sample.quality
        if prediction.taxonomy.names == truth.taxonomy.names:  # Draw both in the truth's colours.
            prediction = replace(prediction, taxonomy=truth.taxonomy, kind=np.full(len(truth), UNKNOWN))
        label = prediction.map_taxonomy(truth.taxonomy, guess_kinds=True).label
        is_correct = truth.accepted[np.arange(len(truth)), np.where(label == UNKNOWN, truth.taxonomy.background, label)]
        colour_index = np.where(truth.label == UNKNOWN, UNKNOWN, is_correct)
        caption = f"PQ {quality.pq:.0f}, {quality.fn} missed, {quality.fp} false"
        plans = (
            markup.render_labelled_plan(truth, f"Truth of {truth.drawing.name}", with_boxes=True),
            markup.render_labelled_plan(prediction, f"Prediction: {caption}", with_boxes=True),
            markup.render_plan(truth.drawing, colour_index, COMPARISON_COLOURS, "Misclassified strokes, in red"),
        )
        rows.append(markup.render_group("comparison", plans))
        for spotting in (truth, prediction):
            used = (spotting.taxonomy.classes[label] for label in np.unique(spotting.label[spotting.label != UNKNOWN]))
            classes |= {entry.name: entry for entry in used}
    note = "The largest losses of PQ. Each shaded box is one symbol." if rows else "No sample has an error."
    return markup.render_section("Worst samples", note, markup.render_legend(classes.values()), *rows)
