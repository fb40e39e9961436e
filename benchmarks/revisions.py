"""Measure `planspot.compare` on generated plans with seeded edits.

    python benchmarks/revisions.py [--plans N] [--first-seed N]

Each plan's revision has one symbol added, one removed, one moved and one enlarged. It is then translated, rotated,
exploded onto one layer or plotted to a PDF file, by its seed.

A second revision in the same form has no edit. A pair is exact if every edit is reported with its status at its
position, and nothing else is. Edits are drawn from the true symbols, whether or not the model finds them. The row
"true labels" repeats the comparison with the generator's labels in place of the model's.
"""

import argparse
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.spatial import KDTree

import planspot
from planspot import analysis
from planspot.core import Array, Drawing, PlanspotError, Spotting, Strokes, make_transform
from planspot.core.geometry.boxes import (
    compute_box_areas,
    compute_box_centres,
    compute_box_gaps,
    compute_box_sizes,
    intersect_boxes,
    pad_boxes,
    union_boxes,
)
from planspot.core.pages import map_to_page
from planspot.generator import generate

FORMS = ("shifted", "rotated", "exploded", "plotted")
BUILDINGS = ("house", "flats", "office")
AREA_M2 = 70
EDITED_CLASSES = ("door", "window", "furniture", "fixture", "appliance", "column")
FREE_STANDING_CLASSES = ("furniture", "fixture", "appliance")
EDIT_SPACING_MM = 600
ENLARGEMENT = 1.2
POINTS_PER_MM = 72 / 25.4 / 100  # at 1:100
MIN_OVERLAP = 0.5  # of the smaller of the reported and the true box

Edit = tuple[str, str, Strokes]  # status, class, and the strokes at the position where it is reported


def apply_edits(plan: Spotting, rng: np.random.Generator) -> tuple[Spotting, list[Edit]]:
    """Return the revised plan and its edits. Symbols are put only where they cross no wall or symbol."""
    strokes = plan.drawing.strokes
    is_obstacle = plan.taxonomy.countable[plan.label] | (plan.label == plan.taxonomy.index("wall"))
    symbols = [symbol for symbol in plan.symbols if symbol.name in EDITED_CLASSES]
    used_boxes, edits = [], []
    rows, points, copied = np.arange(len(plan)), strokes.points.copy(), None
    used_shapes = []

    def find_free_offset(symbol, min_mm: float, max_mm: float) -> Array | None:
        box = np.array(symbol.bbox_mm)
        obstacles = shapely.STRtree(shapely.box(*np.r_[strokes.bounds[is_obstacle], np.reshape(used_boxes, (-1, 4))].T))
        inside = shapely.multipoints(strokes[is_obstacle].ends.reshape(-1, 2)).convex_hull
        for _ in range(40):
            angle = rng.uniform(0, 2 * np.pi)
            offset = rng.uniform(min_mm, max_mm) * np.array([np.cos(angle), np.sin(angle)])
            target = shapely.box(*pad_boxes(box + np.tile(offset, 2), 50))
            if inside.contains(target) and not len(obstacles.query(target)):
                return offset
        return None

    for status in ("added", "moved", "removed", "changed"):
        for symbol in (symbols[index] for index in rng.permutation(len(symbols))):
            box, own = np.array(symbol.bbox_mm), strokes[symbol.rows]
            if any(compute_box_gaps(box, used) < EDIT_SPACING_MM for used in used_boxes):
                continue
            # Removing one symbol and adding an equal one would be a move.
            if any(abs(own.lengths.sum() / length - 1) < 0.01 for length in used_shapes):
                continue
            matrix = np.eye(3)
            if status in ("added", "moved"):
                limits = (1500, 6000) if status == "added" else (400, 2500)
                if symbol.name not in FREE_STANDING_CLASSES or (offset := find_free_offset(symbol, *limits)) is None:
                    continue
                matrix = make_transform(*offset)
            elif status == "changed":
                matrix = make_transform(*compute_box_centres(box) * (1 - ENLARGEMENT), 0, ENLARGEMENT, ENLARGEMENT)
            edited = own.apply_transform(matrix)
            if status == "added":
                copied = symbol.rows, edited
            elif status == "removed":
                rows = np.setdiff1d(rows, symbol.rows)
            else:
                points[np.repeat(np.isin(np.arange(len(plan)), symbol.rows), strokes.counts)] = edited.points
            used_boxes += [box, union_boxes(edited.bounds)]
            used_shapes.append(own.lengths.sum())
            edits.append((status, symbol.name, edited))
            break

    copied_rows, copied_strokes = copied or (rows[:0], Strokes.empty())
    revised = plan[np.r_[rows, copied_rows]]
    is_copy = np.arange(len(revised)) >= len(rows)
    drawing = replace(
        revised.drawing,
        strokes=Strokes.concatenate([replace(strokes, points=points)[rows], copied_strokes]),
        reference=np.where(is_copy, -1, revised.drawing.reference),
    )
    return replace(
        revised, drawing=drawing, instance=np.where(is_copy, plan.instance.max() + 1, revised.instance)
    ), edits


def write_pdf(drawing: Drawing, path: Path) -> Array:
    """Plot the strokes at 1:100 without any note of the scale, and return the matrix to page coordinates."""
    box = pad_boxes(union_boxes(drawing.strokes.bounds), 1500)
    figure = Figure(figsize=compute_box_sizes(box) * POINTS_PER_MM / 72)
    axes = figure.add_axes((0, 0, 1, 1), xlim=box[::2], ylim=box[1::2])
    flat = drawing.strokes.flattened(0.15)
    axes.add_collection(LineCollection(np.split(flat.points, flat.offsets[1:-1]), colors="black", linewidths=0.3))
    axes.set_axis_off()
    figure.savefig(path)
    return make_transform(*-box[:2] * POINTS_PER_MM, 0, POINTS_PER_MM, POINTS_PER_MM)


def convert_revision(drawing: Drawing, form: str, path: Path, rng: np.random.Generator) -> tuple[Drawing | Path, Array]:
    """Return the input for `compare`, and the matrix from the plan's coordinates to those of its page."""
    if form == "plotted":
        return path, write_pdf(drawing, path)
    matrix = make_transform(*rng.uniform(-1e5, 1e5, 2), rng.uniform(0, 2 * np.pi) * (form == "rotated"))
    drawing = drawing.apply_transform(matrix)
    if form == "exploded":
        texts = replace(drawing.texts, layer=np.zeros_like(drawing.texts.layer))
        drawing = Drawing.of(drawing.strokes[rng.permutation(len(drawing))], texts=texts)
    return drawing, matrix


def list_errors(changes: list[analysis.Change], drawing: Drawing, edits: list[Edit], to_page: Array) -> list[str]:
    """Return a phrase per edit that is not reported, and per change that is no edit."""
    boxes = map_to_page(drawing, np.reshape([change.bbox_mm for change in changes], (-1, 4)))[1]
    unmatched, errors = dict(enumerate(changes)), []
    for status, name, strokes in edits:
        expected = union_boxes(strokes.apply_transform(to_page).bounds)
        shared = compute_box_areas(intersect_boxes(boxes, expected))
        overlap = shared / (np.minimum(compute_box_areas(boxes), compute_box_areas(expected)) + 1e-9)
        matches = [
            index for index, change in unmatched.items() if change.status == status and overlap[index] >= MIN_OVERLAP
        ]
        if matches:
            del unmatched[matches[0]]
        else:
            errors.append(f"missed {status} {name}")
    return errors + [f"false {change.status} {change.name}" for change in unmatched.values()]


def label_with_truth(plan: Spotting, drawing: Drawing, to_page: Array) -> Spotting:
    """Return the labels of `plan` on `drawing`, which was read from its file."""
    to_drawing = (drawing.placements[0].matrix if drawing.placements else np.eye(3)) @ to_page
    strokes = plan.drawing.strokes.apply_transform(to_drawing)
    distances, rows = KDTree(strokes.bounds).query(drawing.strokes.bounds)
    # A plot's reader joins and splits some strokes, which take the label of the stroke at their middle.
    middles = shapely.line_interpolate_point(make_lines(drawing.strokes), 0.5, normalized=True)
    rows = np.where(distances < 10, rows, shapely.STRtree(make_lines(strokes)).nearest(middles))
    return Spotting.from_drawing(drawing, label=plan.label[rows], kind=plan.kind[rows], instance=plan.instance[rows])


def make_lines(strokes: Strokes) -> Array:
    flat = strokes.flattened()
    return shapely.linestrings(flat.points, indices=np.repeat(np.arange(len(flat)), flat.counts))


def main(seeds: range, directory: Path) -> None:
    totals, exact = Counter[tuple[str, str]](), Counter[tuple[str, str]]()

    def record(test: str, form: str, errors: list[str]) -> None:
        totals.update([(test, form), (test, "all")])
        exact.update([(test, form), (test, "all")] * (not errors))
        if errors:
            print(f"seed {seed}, {form}, {test}: {', '.join(errors)}", flush=True)

    previous = None
    for seed in seeds:
        rng, form = np.random.default_rng(seed), FORMS[seed % len(FORMS)]
        plan = generate(seed, building=BUILDINGS[seed % len(BUILDINGS)], area_m2=AREA_M2)
        old = planspot.spot(plan.drawing)
        revised, edits = apply_edits(plan, rng)
        for test, revision, expected in (("edited", revised, edits), ("no edit", plan, [])):
            source, to_page = convert_revision(revision.drawing, form, directory / f"{seed} {test}.pdf", rng)
            comparison = planspot.compare(old, source)
            errors = list_errors(comparison.changes, comparison.new.drawing, expected, to_page)
            if not expected:
                errors += [f"false change in {entry.item}" for entry in comparison.quantities if entry.change]
            record(test, form, errors)
            if expected:
                drawing = comparison.new.drawing
                pair = plan, label_with_truth(revised, drawing, to_page)
                record("true labels", form, list_errors(planspot.compare(*pair).changes, drawing, edits, to_page))
        if previous:
            try:
                analysis.align_revisions(previous, old)
                record("unrelated", form, ["compared"])
            except PlanspotError:
                record("unrelated", form, [])
        previous = old
    print(f"{'':12}", *(f"{form:>9}" for form in (*FORMS, "all")))
    for test in ("edited", "true labels", "no edit", "unrelated"):
        print(f"{test:12}", *(f"{exact[test, form]}/{totals[test, form]}".rjust(9) for form in (*FORMS, "all")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plans", type=int, default=24)
    parser.add_argument("--first-seed", type=int, default=9100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(range(options.first_seed, options.first_seed + options.plans), Path(temporary_directory))
