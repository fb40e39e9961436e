"""Scoring on labelled cases, by the method of docs/model-card.md. Shared by accuracy.py and ablation.py."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from planspot import readers
from planspot.core import UNKNOWN, Drawing, Spotting, Taxonomy
from planspot.metrics import evaluate
from planspot.models.samples import COARSE_CLASSES, group_coarse_labels
from planspot.training.cases import label_case

SYMBOL_CLASSES = ("door", "window", "column", "furnishing")
NAMES = (*COARSE_CLASSES, "other")
# Each coarse class is named after its first fine class, because `label_case` looks labels up by that name.
TAXONOMY = Taxonomy.from_dict(
    {COARSE_CLASSES.get(name, [name])[0]: {"countable": name in SYMBOL_CLASSES} for name in NAMES}
)
MIN_CLASS_WEIGHT = 20  # for a class's wF1 to be scored in a case
MIN_SYMBOL_COUNT = 3  # for its PQ to be scored


@dataclass(frozen=True)
class Case:
    name: str
    truth: Spotting
    instance_classes: list[str]  # the classes whose instances are identified by block references


def read_cases(directory: Path) -> list[Case]:
    cases = []
    for file in sorted(directory.glob("*.truth.json")):
        name = file.name.removesuffix(".truth.json")
        record = json.loads(file.read_bytes())
        truth = label_case(readers.read(directory / f"{name}.dxf", units="mm"), record["entities"], TAXONOMY)
        cases.append(Case(name, truth, record["instances"]))
    return cases


def map_to_coarse_classes(result: Spotting) -> Spotting:
    coarse = np.zeros(len(result.taxonomy), np.int32)
    for name, labels in group_coarse_labels(result.taxonomy).items():
        coarse[labels] = NAMES.index(name)
    # All curtain walling is one segment, which counts as one window.
    instance = np.where(result.instance == UNKNOWN, result.instance.max(initial=0) + 1, result.instance)
    kind = np.full(len(result), UNKNOWN)
    return replace(result, taxonomy=TAXONOMY, label=coarse[result.label], kind=kind, instance=instance, choices=None)


def score_cases(pairs: Iterable[tuple[Case, Spotting]]) -> dict[str, float]:
    """Return `line_f1`, `symbol_pq`, and the wF1 and PQ of each class, averaged over the cases."""
    metrics = defaultdict(list)
    for case, result in pairs:
        truth = case.truth
        scores = evaluate([(case.truth, map_to_coarse_classes(result))])
        for label, name in enumerate(COARSE_CLASSES):
            is_class = truth.label == label
            if truth.drawing.strokes.weights[is_class].sum() >= MIN_CLASS_WEIGHT:
                metrics[name].append(scores.classes.get(TAXONOMY.names[label], {}).get("wf1", 0))
            if name in case.instance_classes and len(set(truth.instance[is_class]) - {UNKNOWN}) >= MIN_SYMBOL_COUNT:
                metrics[f"{name}_pq"].append(scores.standard.classes[TAXONOMY.names[label]].pq)
    means = {name: float(np.mean(metrics[name])) for name in sorted(metrics)}
    qualities = [value for name, values in metrics.items() if name.endswith("_pq") for value in values]
    line_f1 = np.mean([means[name] for name in COARSE_CLASSES if name in means])
    return {"line_f1": float(line_f1), "symbol_pq": float(np.mean(qualities))} | means


def print_case_metrics(title: str, cases: list[Case], spot: Callable[[Drawing], Spotting]) -> None:
    print_metrics(title, score_cases((case, spot(case.truth.drawing)) for case in cases))


def print_metrics(title: str, metrics: dict[str, float]) -> None:
    print(f"{title:34}", "  ".join(f"{name} {value:.1f}" for name, value in metrics.items()), flush=True)
