import json
from dataclasses import replace

import numpy as np
import pytest

from planspot.core import Drawing, PlanspotError, Spotting, Strokes, Taxonomy
from planspot.metrics import Quality, Segments, evaluate, published_counts, standard_counts

TAXONOMY = Taxonomy.default()
OTHER = TAXONOMY.background


def make_spotting(text, taxonomy=TAXONOMY):
    """Return labelled strokes of equal length from tokens such as `door:1*4`, `wall`, `door|window:2` and `?`."""
    tokens = [token.partition("*") for token in text.split()]
    tokens = [token.partition(":") for token, _, repeat_count in tokens for _ in range(int(repeat_count or 1))]
    starts = np.arange(len(tokens))[:, None] * [1000.0, 1000.0]
    names = [[] if name == "?" else name.split("|") for name, _, _ in tokens]
    choices = np.array([[name in options for name in taxonomy.names] for options in names])
    resolved = np.array([taxonomy.resolve(options[0]) if options else (-1, -1) for options in names])
    return Spotting.from_drawing(
        Drawing.of(Strokes.lines(starts, starts + 500)),
        taxonomy=taxonomy,
        label=resolved[:, 0],
        kind=resolved[:, 1],
        instance=np.array([int(instance or -1) for _, _, instance in tokens]),
        choices=choices if "|" in text else None,
    )


def score_sample(truth, prediction, **options):
    return evaluate([(make_spotting(truth), make_spotting(prediction))], **options)


def get_counts(quality):
    return quality.tp, quality.fp, quality.fn


@pytest.mark.parametrize(
    ("prediction", "published", "published_pq", "standard_pq"),
    [
        ("door:1*4 door:2*4 door:3 door:4 door:5", (2, 0, 0), 100, 57.1),
        ("door:1*4 window:2*4 other*3", (1, 1, 0), 66.7, 50),
        ("door:1*4 door:2 other*6", (1, 0, 1), 66.7, 50),
    ],
    ids=["three false positives", "wrong class", "a quarter"],
)
def test_evaluate_reference_vectors_match_published_and_standard_pq(prediction, published, published_pq, standard_pq):
    scores = score_sample("door:1*4 door:2*4 other*3", prediction)
    assert get_counts(scores.published.total) == published
    assert (scores.published.total.pq, scores.pq) == pytest.approx((published_pq, standard_pq), abs=0.05)


def test_published_counts_duplicate_prediction_counts_as_true_positive():
    def make_doors(strokes):
        return Segments(np.zeros(2, int), np.ones(2), np.repeat([0, 1], 4), np.array(strokes))

    pair = (make_doors(range(8)), make_doors([0, 1, 2, 3] * 2), np.ones(8), 1)
    published, standard = Quality.from_counts(published_counts(*pair)), Quality.from_counts(standard_counts(*pair))
    assert (get_counts(published), published.pq, standard.pq) == ((2, 0, 1), 80, 50)


def test_evaluate_iou_of_one_half_is_no_match():
    scores = score_sample("wall*4 door:1*4", "wall*3 other door:1*2 other*2").standard
    assert (scores.stuff.sq, scores.stuff.rq, get_counts(scores.thing)) == (pytest.approx(75), 100, (0, 1, 1))
    assert (scores.total.pq, scores.class_mean_pq) == pytest.approx((37.5, 37.5))


def test_evaluate_unequal_strokes_are_weighted_by_log_length():
    drawing = Drawing.of(Strokes.lines([(0, 0), (0, 0)], [(700, 0), (100, 0)]))
    truth, prediction = (replace(make_spotting(text), drawing=drawing) for text in ("wall*2", "wall other"))
    assert evaluate([(truth, prediction)]).pq == pytest.approx(100 * np.log(8) / np.log(16))


@pytest.mark.parametrize(
    ("truth", "prediction", "expected"),
    [
        ("door:1*2 ?*5", "door:1*5 window:2*2", (1, 0, 0)),
        ("door|window:1*4", "window:1*4", (1, 0, 0)),
        ("door|window:1*4", "window:1*3 door:2", (1, 1, 0)),
        ("door|window:1*4", "column:1*4", (0, 1, 1)),
        ("wall|other*2 wall", "other*2 wall", (1, 0, 0)),
        ("door*4 door:1", "door:1*2 door:2*2 door:3", (1, 0, 0)),
        ("door*4", "window:1*4", (0, 1, 0)),
    ],
    ids=["unscored", "choice", "split choice", "outside choice", "optional", "no instance", "no instance, wrong"],
)
def test_evaluate_partial_truth_gives_expected_counts(truth, prediction, expected):
    assert get_counts(score_sample(truth, prediction).standard.total) == expected


def test_evaluate_unselected_classes_count_as_background():
    scores = score_sample("wall other axis", "wall column:1 other", classes=["wall"])
    assert (scores.pq, scores.f1) == (100, 100)


def test_evaluate_other_taxonomy_is_mapped_by_name():
    fine = Taxonomy.from_dict({name: {"countable": True} for name in ("single_door", "double_door")} | {"other": {}})
    truth = make_spotting("single_door:1 double_door:2 other", fine)
    assert evaluate([(truth, make_spotting("door:1 double_door:2 axis"))]).pq == 100
    assert evaluate([(make_spotting("door:1 door:2 other"), truth)]).pq == 100


def test_evaluate_no_scored_strokes_gives_empty_scores():
    assert json.loads(json.dumps(evaluate([]).to_dict(), allow_nan=False))["map"] is None
    assert score_sample("?", "wall").standard.total.is_empty


def test_evaluate_unequal_stroke_counts_raises():
    with pytest.raises(PlanspotError, match="2 predictions for 1 strokes"):
        score_sample("wall", "wall*2")


def make_noisy_pair(seed):
    rng = np.random.default_rng(seed)
    instance = np.repeat(np.arange(30), 6)
    starts = rng.uniform(0, 4000, (30, 2))[instance] + rng.uniform(0, 900, (180, 2))
    drawing = Drawing.of(Strokes.lines(starts, starts + rng.uniform(20, 500, (180, 2))))
    classes = [TAXONOMY.index(name) for name in ("door", "window", "column", "wall", "other")]
    true_class = rng.choice(classes, 45)
    predicted_class = np.where(rng.random(45) < 0.8, true_class, rng.choice(classes, 45))
    predicted = np.where(rng.random(180) < 0.85, instance, rng.integers(25, 45, 180))
    truth = Spotting.from_drawing(drawing, label=true_class[instance], instance=instance)
    return truth, Spotting.from_drawing(
        drawing, label=predicted_class[predicted], instance=predicted, score=rng.random(45)[predicted]
    )


PAIRS = [make_noisy_pair(seed) for seed in range(6)]


def test_evaluate_f1_matches_scikit_learn():
    f1_score = pytest.importorskip("sklearn.metrics").f1_score
    true, predicted = (np.concatenate([pair[side].label for pair in PAIRS]) for side in (0, 1))
    weights = np.log(1 + np.concatenate([truth.drawing.strokes.lengths for truth, _ in PAIRS]) / 100)
    options = {"labels": [label for label in range(len(TAXONOMY)) if label != OTHER], "average": "micro"}
    scores = evaluate(PAIRS)
    assert scores.f1 == pytest.approx(100 * f1_score(true, predicted, **options))
    assert scores.wf1 == pytest.approx(100 * f1_score(true, predicted, sample_weight=weights, **options))


def test_evaluate_ap_matches_pycocotools():
    coco, cocoeval = pytest.importorskip("pycocotools.coco"), pytest.importorskip("pycocotools.cocoeval")

    def make_annotations(side):
        symbols = [(image, symbol) for image, pair in enumerate(PAIRS) for symbol in pair[side].symbols]
        for index, (image, symbol) in enumerate(symbols, 1):
            x0, y0, x1, y1 = symbol.bbox_mm
            box = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0), "iscrowd": 0}
            yield box | {
                "id": index,
                "image_id": image,
                "category_id": TAXONOMY.index(symbol.name),
                "score": symbol.score,
            }

    truth = coco.COCO()
    images, categories = ([{"id": index} for index in range(len(items))] for items in (PAIRS, TAXONOMY))
    truth.dataset = {"info": {}, "images": images, "categories": categories, "annotations": list(make_annotations(0))}
    truth.createIndex()
    reference = cocoeval.COCOeval(truth, truth.loadRes(list(make_annotations(1))), "bbox")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    scores = evaluate(PAIRS)
    assert 5 < scores.map < scores.ap50 < 95
    assert [scores.map, scores.ap50, scores.ap75] == pytest.approx(100 * reference.stats[:3])


@pytest.mark.parametrize("seed", range(5))
def test_evaluate_permuted_input_gives_equal_scores(seed):
    rng = np.random.default_rng(seed)
    rows, instance_ids = rng.permutation(180), rng.permutation(45)
    shuffled = [
        (truth[rows], replace(predicted, instance=instance_ids[predicted.instance])[rows])
        for truth, predicted in PAIRS[::-1]
    ]
    before, after = evaluate(PAIRS), evaluate(shuffled)
    for name in ("pq", "f1", "wf1", "map"):
        assert getattr(after, name) == pytest.approx(getattr(before, name))


@pytest.mark.parametrize(("truth", "predicted"), PAIRS)
def test_evaluate_false_positive_lowers_only_standard_pq(truth, predicted):
    is_changed = np.arange(180) == np.flatnonzero((truth.label == OTHER) & (predicted.label == OTHER))[0]
    with_false_positive = replace(
        predicted,
        label=np.where(is_changed, TAXONOMY.index("door"), predicted.label),
        instance=np.where(is_changed, 99, predicted.instance),
    )
    before, after = evaluate([(truth, predicted)]), evaluate([(truth, with_false_positive)])
    assert after.pq < before.pq
    assert after.published.total.pq == before.published.total.pq
    assert (evaluate([(truth, truth)]).pq, evaluate([(truth, truth)]).map) == pytest.approx((100, 100))
