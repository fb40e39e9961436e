from dataclasses import replace

import numpy as np
import pytest

from planspot.core import UNKNOWN, Drawing, Shape, Spotting, Strokes, Taxonomy
from planspot.generator import generate
from planspot.generator.restyle import (
    STYLE_AUGMENTATIONS,
    drop_symbol_strokes,
    drop_walls,
    duplicate_class,
    merge_collinear,
    paste_symbols,
    restyle,
    split_lines,
    stretch_plan,
)

WALL, WINDOW = (Taxonomy.default().index(name) for name in ("wall", "window"))


def make_line_plan(ends, label):
    ends = np.reshape(ends, (-1, 2, 2))
    return Spotting.from_drawing(Drawing.of(Strokes.lines(ends[:, 0], ends[:, 1])), label=np.array(label))


def make_empty_room():
    return make_line_plan([(0, 0, 7000, 0), (7000, 0, 7000, 6000), (7000, 6000, 0, 6000), (0, 6000, 0, 0)], [WALL] * 4)


@pytest.fixture(scope="module")
def partly_labelled():
    """Return a plan in which some labels are UNKNOWN and window strokes also accept the wall class."""
    plan = generate(3, building="house")
    label = np.where(np.arange(len(plan)) % 7 == 0, UNKNOWN, plan.label)
    choices = replace(plan, label=label).accepted
    choices[label == WINDOW, WALL] = True
    return replace(plan, label=label, choices=choices)


def get_attributes(spotting):
    drawing = spotting.drawing
    columns = [spotting.label, spotting.kind, spotting.instance, drawing.layer, drawing.reference, spotting.choices]
    return np.column_stack(columns)


def compute_bounds_by_attributes(spotting):
    keys, group = np.unique(get_attributes(spotting), axis=0, return_inverse=True)
    parts = [spotting.drawing.strokes.bounds[group == index] for index in range(len(keys))]
    return keys, np.array([np.r_[part[:, :2].min(0), part[:, 2:].max(0)] for part in parts])


@pytest.mark.parametrize("augmentation", STYLE_AUGMENTATIONS, ids=lambda function: function.__name__)
def test_style_augmentation_preserves_bounds_of_each_label(partly_labelled, augmentation):
    keys, boxes = compute_bounds_by_attributes(partly_labelled)
    for seed in range(4):
        result = augmentation(partly_labelled, np.ones(len(partly_labelled), bool), np.random.default_rng(seed))
        new_keys, new_boxes = compute_bounds_by_attributes(result)
        assert np.array_equal(new_keys, keys)
        assert np.abs(new_boxes - boxes).max() < 400
        assert len(set(result.drawing.ids.tolist())) == len(result)


def test_restyle_varies_by_seed_and_does_not_mutate_input(partly_labelled):
    points, ids = partly_labelled.drawing.strokes.points.copy(), partly_labelled.drawing.ids.copy()
    sizes = [len(restyle(partly_labelled, np.random.default_rng(seed))) for seed in range(40)]
    assert len(set(sizes)) > 10 and sizes.count(len(partly_labelled)) > 5
    assert np.array_equal(partly_labelled.drawing.strokes.points, points)
    assert np.array_equal(partly_labelled.drawing.ids, ids)


@pytest.mark.parametrize("stroke_count", [0, 1, 4])
def test_restyle_with_few_strokes_preserves_class(stroke_count):
    for seed in range(60):
        result = restyle(make_empty_room()[:stroke_count], np.random.default_rng(seed))
        assert set(result.label.tolist()) == ({WALL} if stroke_count else set())


def test_merge_collinear_merges_only_contiguous_lines_of_one_class():
    plan = make_line_plan(
        [(0, 0, 10, 0), (30, 0, 10, 0), (5, 0, 8, 0), (30, 0, 50, 0), (60, 0, 70, 0), (0, 9, 10, 9)],
        [WALL, WALL, WALL, WINDOW, WALL, WALL],
    )
    result = merge_collinear(plan, np.ones(6, bool), np.random.default_rng(0))
    assert result.drawing.strokes.bounds.tolist() == [[0, 0, 30, 0], [30, 0, 50, 0], [60, 0, 70, 0], [0, 9, 10, 9]]
    assert result.label.tolist() == [WALL, WINDOW, WALL, WALL]


def test_split_lines_preserves_total_length(partly_labelled):
    result = split_lines(partly_labelled, np.ones(len(partly_labelled), bool), np.random.default_rng(0))
    assert len(result) > len(partly_labelled)
    assert result.drawing.strokes.lengths.sum() == pytest.approx(partly_labelled.drawing.strokes.lengths.sum(), 1e-4)


def test_paste_symbols_adds_labelled_blocks_inside_room():
    room = make_empty_room()
    for seed in range(10):
        result = paste_symbols(replace(room, choices=room.accepted), np.random.default_rng(seed), None)
        assert result.label[:4].tolist() == [WALL] * 4
        assert np.array_equal(result.choices.argmax(1), result.label)
        is_countable = result.taxonomy.countable[result.label]
        assert result.symbols and len(result.symbols) == len(set(result.drawing.reference[is_countable]))
        assert (result.instance[~is_countable] == -1).all()
        for symbol in result.symbols:
            x0, y0, x1, y1 = symbol.bbox_mm
            assert symbol.name in ("furniture", "fixture", "appliance")
            assert 0 < (x0 + x1) / 2 < 7000 and 0 < (y0 + y1) / 2 < 6000
            assert len(set(result.drawing.reference[symbol.rows].tolist())) == 1


def test_paste_symbols_without_enclosure_adds_nothing():
    assert len(paste_symbols(make_empty_room()[:1], np.random.default_rng(0), None)) == 1


def apply_with_seeds(augmentation, plan, seed_count=8):
    return [augmentation(plan, np.ones(len(plan), bool), np.random.default_rng(seed)) for seed in range(seed_count)]


def test_drop_symbol_strokes_limits_removed_length():
    def get_symbol_lengths(plan):
        return np.array([plan.drawing.strokes.lengths[symbol.rows].sum() for symbol in plan.symbols])

    plan = generate(3, building="house")
    fractions = np.array(
        [
            get_symbol_lengths(result) / get_symbol_lengths(plan)
            for result in apply_with_seeds(drop_symbol_strokes, plan)
        ]
    )
    assert 0.6 <= fractions.min() < 0.95


def test_drop_walls_removes_limited_fraction_of_walls_only(partly_labelled):
    is_wall = partly_labelled.label == WALL
    results = apply_with_seeds(drop_walls, partly_labelled)
    assert all((result.label != WALL).sum() == (~is_wall).sum() for result in results)
    assert 0.6 < min((result.label == WALL).sum() for result in results) / is_wall.sum() < 1


def test_duplicate_class_doubles_one_class_without_new_instances(partly_labelled):
    counts = np.unique(partly_labelled.label, return_counts=True)[1]
    for result in apply_with_seeds(duplicate_class, partly_labelled):
        assert sorted(np.unique(result.label, return_counts=True)[1] / counts)[-2:] == [1, 2]
        assert result.counts() == partly_labelled.counts()


def test_stretch_plan_keeps_swing_connected_to_leaf():
    door = Strokes.concatenate([Strokes.lines([(0, 0)], [(0, 900)]), Strokes.arcs([(0, 0)], [900], 0, np.pi / 2)])
    results = [
        result.drawing.strokes for result in apply_with_seeds(stretch_plan, Spotting.from_drawing(Drawing.of(door)))
    ]
    for strokes in results:
        assert strokes.ends[1, 1] == pytest.approx(strokes.ends[0, 1], abs=1e-6)
        assert 765 <= strokes.lengths[0] <= 1035
    assert {strokes.shape[1] == Shape.ARC for strokes in results} == {True, False}
