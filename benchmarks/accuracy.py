"""A model's accuracy on labelled real plans: unchanged, under rigid transforms, and with their layers and blocks.

python benchmarks/accuracy.py CASES [--model RUN] [--sources DIRECTORY]
"""

import argparse
import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from cases import Case, print_metrics, read_cases, score_cases
from scipy.spatial import cKDTree

import planspot
from planspot.core import UNKNOWN, Array, Drawing, Spotting, Strokes, make_transform
from planspot.core.geometry.boxes import pad_boxes, union_boxes
from planspot.models import Spotter, load_spotter
from planspot.rules import NameTable
from planspot.training.cases import read_case

TRANSFORMS = {
    "geometry alone": make_transform(),
    "rotated by 37 degrees": make_transform(angle=np.radians(37)),
    "mirrored": make_transform(scale_x=-1),
    "translated by 500 km": make_transform(5e8, 0),
}
SCORE_BINS = (0, 0.3, 0.5, 0.7, 0.9, 1)
MATCH_TOLERANCE_MM = 5
MIN_MATCHED_FRACTION = 0.85
CONTEXT_MARGIN_MM = 3000


def compute_signatures(strokes: Strokes) -> Array:
    return np.c_[strokes.ends.mean(1), strokes.lengths]


def estimate_translation(case: Strokes, source: Strokes) -> Array:
    """Return the offset from `case` to `source`: the most frequent one between strokes of similar length."""
    case_signatures, source_signatures = compute_signatures(case)[:: len(case) // 600 + 1], compute_signatures(source)
    neighbours = cKDTree(source_signatures[:, 2:]).query(case_signatures[:, 2:], 30)[1]
    differences = source_signatures[neighbours, :2] - case_signatures[:, None, :2]
    offsets, votes = np.unique(differences.reshape(-1, 2).round(), axis=0, return_counts=True)
    return offsets[votes.argmax()]


def locate_in_sources(cases: list[Case], directory: Path) -> Iterator[tuple[Case, Drawing, Array]]:
    """Yield each case, the surrounding region of its source file, and the row in that region of each case stroke."""
    with (directory / "SOURCES.tsv").open(encoding="utf-8") as table:
        files = {name: row["file"] for row in csv.DictReader(table, delimiter="\t") for name in row["cases"].split()}
    for case in (case for case in cases if case.name in files):
        source, strokes = planspot.read(directory / files[case.name]), case.truth.drawing.strokes
        strokes = strokes.apply_transform(make_transform(*estimate_translation(strokes, source.strokes)))
        low, high = pad_boxes(union_boxes(strokes.bounds), CONTEXT_MARGIN_MM).reshape(2, 2)
        source = source[(source.strokes.bounds[:, 2:] > low).all(1) & (source.strokes.bounds[:, :2] < high).all(1)]
        distance, rows = cKDTree(compute_signatures(source.strokes)).query(compute_signatures(strokes))
        is_matched = distance < MATCH_TOLERANCE_MM
        if is_matched.mean() > MIN_MATCHED_FRACTION:
            yield replace(case, truth=case.truth[is_matched]), source, rows[is_matched]


def remove_names(drawing: Drawing) -> Drawing:
    return replace(drawing, layers=("x",) * len(drawing.layers), blocks=("x",) * len(drawing.blocks))


def verify_symbols(truth: Spotting, result: Spotting) -> Iterator[tuple[float, bool]]:
    """Yield the score and correctness of each symbol of a class whose instances `truth` annotates."""
    weights = truth.drawing.strokes.weights * (truth.label != UNKNOWN)
    accepted, instance = truth.accepted, truth.instance - UNKNOWN
    true_weights = np.bincount(instance, weights)
    has_instances = accepted[instance > 0].any(0)
    for symbol in result.symbols:
        rows, label = symbol.rows, result.label[symbol.rows[0]]
        shared = np.bincount(instance[rows], weights[rows] * accepted[rows, label], len(true_weights))
        if has_instances[label] and shared[0] < weights[rows].sum() / 2:  # The IoU must exceed 0.5.
            yield symbol.score, bool((3 * shared > weights[rows].sum() + true_weights)[1:].any())


def print_calibration(spotter: Spotter, directory: Path) -> None:
    truths = (read_case(file, spotter.taxonomy)[0] for file in sorted(directory.glob("*.truth.json")))
    scores, is_correct = np.array([row for t in truths for row in verify_symbols(t, spotter.spot(t.drawing))]).T
    bins = np.digitize(scores, SCORE_BINS[1:-1])
    for bin_index in np.unique(bins):
        rows = bins == bin_index
        print(f"score from {SCORE_BINS[bin_index]}: {rows.sum()} symbols, mean {scores[rows].mean():.2f},", end=" ")
        print(f"correct {is_correct[rows].mean():.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--sources", type=Path, help="the cases' source files, with a SOURCES.tsv")
    arguments = parser.parse_args()
    cases, spotter, names = read_cases(arguments.cases), load_spotter(arguments.model), NameTable.default()
    for title, matrix in TRANSFORMS.items():
        print_metrics(
            title, score_cases((case, spotter.spot(case.truth.drawing.apply_transform(matrix))) for case in cases)
        )
    print_calibration(spotter, arguments.cases)
    if arguments.sources:
        located = list(locate_in_sources(cases, arguments.sources))
        print(f"{len(located)} cases were located in their source files")
        for title, spot in {
            "source files, priors none": spotter.spot,
            "priors auto, names removed": lambda drawing: spotter.spot(remove_names(drawing), names),
            "priors auto": lambda drawing: spotter.spot(drawing, names),
        }.items():
            print_metrics(title, score_cases((case, spot(source)[rows]) for case, source, rows in located))


if __name__ == "__main__":
    main()
