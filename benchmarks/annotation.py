"""Measure the label accuracy of the annotation engine on real drawings.

    python benchmarks/annotation.py RAW CASES [--table NAME] [--scales CSV] [--output DIR] [--model RUN] [--workers N]

RAW contains drawings and a SOURCES.tsv whose `cases` column names the plans cut from each. CASES contains those
plans: NAME.dxf, NAME.truth.json, and NAME.source.json with the class of each layer and block name.

The archive is built with the table that `dataset layers` proposes, with the built-in one, or with the proposed one
edited by putting the cases' own layer and block classes in front. This prints how many drawings pass, the balance of
the splits, the fraction of nearly empty chunks, and the fraction of the cases' scored length with a correct label.
Strokes that are unscored, unread, left out or in a drawing that did not pass count as wrong.
"""

import argparse
import csv
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial import KDTree

from planspot import datasets
from planspot.core import UNKNOWN, Spotting, Strokes, Taxonomy
from planspot.core.arrays import compute_ragged_indices
from planspot.models.samples import group_coarse_labels
from planspot.pipeline import Pipeline
from planspot.rules import ClassMatch, NameTable, Rule
from planspot.training.cases import read_case

MATCH_TOLERANCE_MM = 2.0
TAXONOMY = Taxonomy.default()


def estimate_shift(case: Strokes, source: Strokes) -> np.ndarray:
    """Return the translation from `case` to `source`, by a vote among pairs of strokes of equal length."""
    longest = np.argsort(-case.lengths)[:150]
    pairs = np.argwhere(abs(case.lengths[longest, None] - source.lengths) < 0.1)
    shifts = source.ends[pairs[:, 1]].mean(1) - case.ends[longest[pairs[:, 0]]].mean(1)
    _, group, votes = np.unique(shifts.round(), axis=0, return_inverse=True, return_counts=True)
    return shifts[group == votes.argmax()].mean(0)


def compare_labels(truth: Spotting, built: Spotting) -> np.ndarray:
    """Return whether each stroke of `truth` has a coincident stroke in `built` with an accepted label."""
    case, source = truth.drawing.strokes, built.drawing.strokes
    shift = estimate_shift(case, source)
    accepted = np.c_[truth.accepted, np.zeros(len(truth), bool)]
    tree = KDTree(np.c_[source.ends.mean(1), source.lengths])
    matches = tree.query_ball_point(np.c_[case.ends.mean(1) + shift, case.lengths], MATCH_TOLERANCE_MM)
    correct = np.array([accepted[row, built.label[rows]].any() for row, rows in enumerate(matches)])

    # A case has curves as chords, and strokes cut at its border.
    def make_linestrings(strokes: Strokes) -> np.ndarray:
        flattened = strokes.flattened(tolerance=0.5)
        return shapely.linestrings(flattened.points, indices=compute_ragged_indices(flattened.counts)[0])

    unmatched = np.flatnonzero([not rows for rows in matches])
    midpoints = (
        shapely.line_interpolate_point(make_linestrings(case[unmatched]), 0.5, normalized=True)
        if len(unmatched)
        else np.array([])
    )
    midpoints = shapely.points(shapely.get_coordinates(midpoints) + shift)
    matched, nearest = shapely.STRtree(make_linestrings(source)).query_nearest(
        midpoints, 10 * MATCH_TOLERANCE_MM, all_matches=False
    )
    correct[unmatched[matched]] = accepted[unmatched[matched], built.label[nearest]]
    return correct


def make_case_rules(cases: Path, cases_by_file: dict[str, list[str]]) -> list[Rule]:
    coarse = group_coarse_labels(TAXONOMY) | {"other": [TAXONOMY.background]}
    rules = []
    for file, names in cases_by_file.items():
        for name in names:
            source = json.loads((cases / f"{name}.source.json").read_bytes())
            for name_type, match in (("block", "regex"), ("layer", "name")):
                for pattern, classes in source.get(f"{name_type}s", {}).items():
                    labels = tuple(label for group in classes.split("|") for label in coarse[group])
                    rules.append(Rule(pattern, ClassMatch(labels), name_type, match, file))
    return rules


def print_chunk_statistics(chunks: datasets.Dataset) -> None:
    shares = ", ".join(f"{split} {chunks.splits.count(split) / len(chunks):.1%}" for split in datasets.SPLITS)
    sparse_fraction = np.mean([len(chunk) <= 5 for chunk in chunks])
    print(f"{len(chunks)} chunks: {shares}; {sparse_fraction:.1%} have five strokes or fewer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("raw", type=Path)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--table", choices=("proposed", "built-in", "edited"), default="proposed")
    parser.add_argument("--output", type=Path, help="keep the table and the dataset in this directory")
    parser.add_argument("--scales", type=Path, help="the units of drawings that would be held")
    parser.add_argument("--model")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    with (arguments.raw / "SOURCES.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        cases_by_file = {row["file"]: row["cases"].replace(",", " ").split() for row in rows}
    names = [name for names in cases_by_file.values() for name in names]
    truths = {name: read_case(arguments.cases / f"{name}.truth.json", TAXONOMY)[0] for name in names}
    lengths = {name: truth.drawing.strokes.lengths * (truth.label != UNKNOWN) for name, truth in truths.items()}
    pipeline = Pipeline(model=arguments.model)

    with tempfile.TemporaryDirectory() as temporary_directory:
        directory, table = arguments.output or Path(temporary_directory), NameTable.default()
        if arguments.table != "built-in":
            if not (directory / "layers.csv").exists():
                settings = datasets.Settings(pipeline=pipeline)
                datasets.survey_layers(arguments.raw, settings, workers=arguments.workers).save(
                    directory / "layers.csv"
                )
            table = NameTable.load(directory / "layers.csv")
        if arguments.table == "edited":
            table = table.prepend_rules(make_case_rules(arguments.cases, cases_by_file))
        settings = datasets.Settings(table, pipeline=pipeline)
        report = datasets.build(
            arguments.raw, directory / "set", settings, scales=arguments.scales, workers=arguments.workers
        )
        built = datasets.load(directory / "set", whole=True)
        correct = {
            name: lengths[name][compare_labels(truths[name], built[built.names.index(outcome.name)])].sum()
            for outcome in report.select_outcomes("passed")
            for name in cases_by_file[outcome.drawing]
        }
        print(dict(Counter(str(outcome.status) for outcome in report.outcomes)))
        print_chunk_statistics(datasets.load(directory / "set"))
    fractions = {name: correct[name] / lengths[name].sum() for name in correct}
    overall, within_passed = (
        sum(correct.values()) / sum(lengths[name].sum() for name in subset) for subset in (names, correct)
    )
    print(f"correct: {overall:.1%} of all scored length, {within_passed:.1%} in the drawings that pass")
    lowest = sorted(fractions, key=fractions.get)[:6]
    print("lowest: " + ", ".join(f"{name} {fractions[name]:.0%}" for name in lowest))


if __name__ == "__main__":
    main()
