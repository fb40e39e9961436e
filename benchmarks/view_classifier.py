"""Fit the view classifier on generated sets, and on any real floor plans, and write it into the package.

python benchmarks/view_classifier.py [PLAN...]    # each PLAN is a file in millimetres with one floor plan

The spotting model does not run on the generated views. Their true labels are corrupted at random instead, in the ways
that layers and models corrupt them, so that the classifier does not depend on one model. Needs scikit-learn.
"""

import argparse
import warnings
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import planspot
from planspot.analysis.views.classifier import DEFAULT_PATH, ViewClassifier, standardise_features
from planspot.analysis.views.features import compute_features
from planspot.analysis.views.kinds import ANNOTATION_KINDS, FLOOR_KINDS
from planspot.analysis.views.stroke_masks import FABRIC_CLASSES, get_class_mask
from planspot.core import UNKNOWN, Drawing, Spotting, Strokes, make_transform
from planspot.core.arrays import factorize
from planspot.core.geometry.boxes import compute_box_centres, compute_box_sizes, contains, pad_boxes, union_boxes
from planspot.generator import generate_set

SHEETS_PER_SET = 4
VARIANT_COUNTS = {"plan": 2, "elevation": 2, "section": 2}  # samples per generated view; 1 for other kinds
REAL_VARIANTS = 10
VALIDATION_FRACTION = 0.15
ENSEMBLE_SIZE, HIDDEN_COUNT = 4, 32
INPUT_NOISE = 0.35  # in standard deviations
INPUT_DROPOUT = 0.1
NOISY_COPIES = 4
FALSE_CLASSES = ("window", "window", "door", "furniture", "furniture", "fixture", "stair", "column", "curtain_wall")


def remove_content(view, rng):
    """Return a plan without some classes or without its interior, as in a basement, a shell or a sketch."""
    is_kept = np.ones(len(view), bool)
    for names, probability in (
        (("door",), 0.2),
        (("window", "curtain_wall"), 0.15),
        (("furniture", "fixture", "appliance"), 0.55),
        (("other", "railing", "hydrant", "drain", "hole"), 0.6),
        (("column",), 0.3),
        (("stair", "lift"), 0.15),
    ):
        if rng.random() < probability:
            is_kept &= ~get_class_mask(view, names)
    is_fabric = get_class_mask(view, FABRIC_CLASSES)
    if is_fabric.any() and rng.random() < 0.25:
        bounds = view.drawing.strokes.bounds
        box = union_boxes(bounds[is_fabric])
        hall = box + np.tile(compute_box_sizes(box), 2) * rng.uniform(0.04, 0.2, 4) * [1, 1, -1, -1]
        is_kept &= ~contains(hall, compute_box_centres(bounds)) | get_class_mask(view, ("column", "stair", "lift"))
    return view[is_kept] if is_kept.sum() > 20 else view


def corrupt_labels(view, kind, rng):
    """Return `view` with missed classes and false symbols."""
    index, strokes = view.taxonomy.index, view.drawing.strokes
    label, instance = view.label.copy(), view.instance.copy()
    symbol = factorize(np.where(instance == UNKNOWN, -1 - np.arange(len(view)), instance))
    miss_probability = 0.12 if kind in FLOOR_KINDS else 0.45
    for value in np.unique(label):
        if rng.random() < miss_probability:
            is_missed = (view.label == value) & (rng.random(len(view))[symbol] < rng.choice([0.5, 1]))
            is_wall = kind not in FLOOR_KINDS and rng.random() < 0.15
            label[is_missed], instance[is_missed] = index("wall" if is_wall else "other"), UNKNOWN
    if rng.random() < 0.4:
        label[(label == index("other")) & (rng.random(len(view)) < rng.random() ** 2) & (strokes.lengths > 1000)] = (
            index("wall")
        )
    centres = compute_box_centres(strokes.bounds)
    for number in range(rng.choice([0, 0, 1, 3, 10])):
        size = rng.uniform(100, 1300, 2)
        box = np.tile(rng.choice(centres), 2) + np.r_[-size, size]
        is_false = contains(box, strokes.bounds) & (label != index("door"))
        label[is_false], instance[is_false] = index(rng.choice(FALSE_CLASSES)), 10**6 + number
    return replace(view, label=label, instance=instance)


def sample_clutter(view, sheets, rng):
    """Yield classes and strokes that make `view` as busy as a plan: symbols from `sheets`, and doubled lines.

    Real side views have as many small strokes as real plans do, and so detail must not tell generated ones apart.
    """
    strokes, source = view.drawing.strokes, sheets.drawing.strokes
    rows = np.flatnonzero(get_class_mask(sheets, ("furniture", "fixture", "appliance", "column")))
    for _ in range(rng.choice([0, 1, 2, 4]) if len(rows) else 0):
        symbol = source[sheets.instance == sheets.instance[rng.choice(rows)]][:150]
        shifts = rng.choice(compute_box_centres(strokes.bounds), rng.integers(1, 10)) - symbol.points[0]
        name = rng.choice(["other", "other", "other", "furniture", "fixture", "column"])
        yield from ((name, symbol.apply_transform(make_transform(*shift))) for shift in shifts)
    for _ in range(rng.choice([0, 0, 1, 2])):
        lines = strokes[(strokes.lengths > 1_000) & (rng.random(len(strokes)) < rng.random())]
        yield rng.choice(["wall", "other"]), lines.apply_transform(make_transform(*rng.uniform(-90, 90, 2)))


def add_distractors(view, clutter, rng):
    """Return `view` with `clutter`, and with some of: a border, stray lines, arcs like door swings."""
    box = union_boxes(view.drawing.strokes.bounds)
    size, parts = compute_box_sizes(box), list(clutter)
    if rng.random() < 0.12:
        corners = (box + np.tile(size, 2) * rng.uniform(0.02, 1, 4) * [-1, -1, 1, 1])[[[0, 1], [2, 1], [2, 3], [0, 3]]]
        parts.append(("other", Strokes.lines(corners, np.roll(corners, 1, 0))))
    if rng.random() < 0.25:
        starts = box[:2] + size * rng.random((rng.integers(1, 8), 2))
        runs = np.eye(2)[rng.integers(2, size=len(starts))] * size * rng.uniform(-1, 1, (len(starts), 1))
        parts.append(("other", Strokes.lines(starts, starts + runs)))
    for name, probability, max_count in (("door", 0.06, 2), ("other", 0.15, 12)):
        if rng.random() < probability:
            centres = box[:2] + size * rng.random((rng.integers(1, max_count + 1), 2))
            parts.append((name, Strokes.arcs(centres, np.full(len(centres), 800), 0, np.pi / 2)))
    strokes = Strokes.concatenate([view.drawing.strokes, *(part for _, part in parts)])
    added_count = len(strokes) - len(view)
    labels = [view.taxonomy.index(name) for name, part in parts for _ in range(len(part))]
    return Spotting.from_drawing(
        Drawing.of(strokes, origin=np.pad(view.drawing.origin, (0, added_count)), texts=view.drawing.texts),
        label=np.r_[view.label, np.array(labels, np.int32)],
        instance=np.r_[
            view.instance, 2 * 10**6 + np.repeat(np.arange(len(parts)), [len(part) for _, part in parts] or 0)
        ],
    )


def sample_features(view, kind, sheets, rng):
    """Return the features of a random variant of `view`, which is one of the views of `sheets`."""
    view = corrupt_labels(remove_content(view, rng) if kind == "plan" else view, kind, rng)
    is_bare = kind in (*FLOOR_KINDS, *ANNOTATION_KINDS) or rng.random() < 0.3
    view = add_distractors(view, () if is_bare else sample_clutter(view, sheets, rng), rng)
    scale = np.exp(rng.normal(0, rng.choice([0.03, 0.5], p=[0.85, 0.15])))
    is_upright = not kind.endswith("plan")
    angle = 0 if is_upright else rng.choice([*np.arange(4) * np.pi / 2, rng.uniform(0, 7)], p=[0.235] * 4 + [0.06])
    strokes = view.drawing.strokes.apply_transform(make_transform(0, 0, angle, scale * rng.choice([-1, 1]), scale))
    texts = view.drawing.texts
    texts = texts[rng.random(len(texts)) < rng.choice([0, 0.4, 1], p=[0.2, 0.2, 0.6])]
    return compute_features(replace(view, drawing=replace(view.drawing, strokes=strokes)), np.arange(len(view)), texts)


def collect_generated(seeds):
    """Yield the seed, kind and features of each sample from the generated sets with `seeds`."""
    for seed in seeds:
        rng, sheets = np.random.default_rng(seed), generate_set(seed, SHEETS_PER_SET)
        for index, truth in enumerate(sheets.views):
            view, texts = sheets[sheets.view == index], sheets.drawing.texts
            texts = texts[contains(pad_boxes(np.array(truth.bbox_mm), 500), texts.position)]
            view = replace(view, drawing=replace(view.drawing, texts=texts))
            for _ in range(VARIANT_COUNTS.get(truth.kind, 1) if truth.counted or truth.kind != "plan" else 1):
                yield seed, truth.kind, sample_features(view, truth.kind, sheets, rng)


def collect_real(plans):
    """Yield the same for the spotted `plans`, with the seed -1, which is never held out."""
    rng = np.random.default_rng(0)
    for plan in plans:
        for _ in range(REAL_VARIANTS):
            yield -1, "plan", sample_features(plan, "plan", plan, rng)


def fit_network(inputs, kinds, seed):
    rng = np.random.default_rng(seed)
    noisy = np.where(rng.random(inputs.shape) < INPUT_DROPOUT, rng.permutation(inputs), inputs)
    noisy += rng.normal(0, INPUT_NOISE, inputs.shape)
    network = MLPClassifier([HIDDEN_COUNT], alpha=0.03, learning_rate_init=0.002, max_iter=25, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(noisy.astype(np.float32), kinds)


def fit_classifier(samples):
    """Fit an ensemble on noisy copies of `samples`, and merge it into one network that averages the logits."""
    names = list(samples[0][2])
    values = np.array([list(features.values()) for _, _, features in samples])
    mean, deviation = values.mean(0), values.std(0) + 0.01
    inputs = np.tile(standardise_features(values, mean, deviation), (NOISY_COPIES, 1))
    kinds = [kind for _, kind, _ in samples] * NOISY_COPIES
    networks = list(map(partial(fit_network, inputs, kinds), range(ENSEMBLE_SIZE)))
    return ViewClassifier(
        networks[0].classes_.tolist(),
        names,
        mean,
        deviation,
        np.hstack([network.coefs_[0] for network in networks], dtype=float),
        np.hstack([network.intercepts_[0] for network in networks], dtype=float),
        np.vstack([network.coefs_[1] for network in networks], dtype=float) / ENSEMBLE_SIZE,
        np.mean([network.intercepts_[1] for network in networks], 0, dtype=float),
    )


def print_accuracy(classifier, samples):
    expected = np.array([kind for _, kind, _ in samples])
    probabilities = [classifier.predict_probabilities(features) for _, _, features in samples]
    actual = np.array([max(entry, key=entry.get) for entry in probabilities])
    for kind in classifier.kinds:
        predicted = actual[expected == kind]
        print(f"{kind:16} {len(predicted):5} views, {np.mean(predicted == kind):6.1%} right", end=", ")
        print(f"{np.isin(predicted, FLOOR_KINDS).mean():6.1%} taken for a plan of a floor")
    print(f"all              {len(actual):5} views, {np.mean(actual == expected):6.1%} right")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("plans", nargs="*", metavar="PLAN")
    parser.add_argument("--sets", type=int, default=400, help="the number of generated sets")
    arguments = parser.parse_args()
    plans = (planspot.spot(path, units="mm", corrections=False) for path in arguments.plans)
    samples = [*collect_generated(range(arguments.sets)), *collect_real(plans)]
    first_held_out = arguments.sets * (1 - VALIDATION_FRACTION)
    classifier = fit_classifier([sample for sample in samples if sample[0] < first_held_out])
    print_accuracy(classifier, [sample for sample in samples if sample[0] >= first_held_out])
    DEFAULT_PATH.write_text(classifier.format_json(), encoding="utf-8")


if __name__ == "__main__":
    main()
