from collections import Counter

import numpy as np
import pytest
import shapely

from planspot.core import UNKNOWN, Origin, PlanspotError, Shape, Taxonomy
from planspot.generator import BUILDINGS, generate


@pytest.fixture(scope="module")
def plans():
    mixed = [generate(seed) for seed in range(80)]
    return mixed + [generate(seed, building=name) for name in BUILDINGS for seed in range(100, 110)]


def get_linestrings(plan, *names):
    starts, ends, _ = plan.only(*names).drawing.strokes.flattened().get_chords()
    return shapely.linestrings(np.stack([starts, ends], 1))


def test_generate_is_deterministic_per_seed():
    plan, repeated, other = generate(7), generate(7), generate(8)
    assert np.array_equal(plan.drawing.strokes.points, repeated.drawing.strokes.points)
    assert np.array_equal(plan.label, repeated.label)
    assert plan.drawing.layers == repeated.drawing.layers
    assert not np.array_equal(plan.drawing.strokes.points, other.drawing.strokes.points)


def test_generate_covers_every_class(plans):
    assert {segment.name for plan in plans for segment in plan.segments} == set(Taxonomy.default().names)


@pytest.mark.parametrize("name", ["axis", "dimension", "column", "stair", "window", "furniture"])
def test_generate_omits_optional_classes_from_some_plans(plans, name):
    assert 0.3 < np.mean([len(plan.only(name)) > 0 for plan in plans]) < 0.99


def test_generate_labels_every_stroke_consistently_per_instance(plans):
    for plan in plans:
        assert (plan.label != UNKNOWN).all()
        assert np.isfinite(plan.drawing.strokes.points).all()
        assert np.array_equal(plan.instance != UNKNOWN, plan.taxonomy.countable[plan.label])
        has_kind = plan.kind != UNKNOWN
        assert np.array_equal(plan.taxonomy.class_of_kind[plan.kind[has_kind]], plan.label[has_kind])
        symbols = np.unique(np.c_[plan.instance, plan.label, plan.kind][plan.instance != UNKNOWN], axis=0)
        assert len(symbols) == len(set(symbols[:, 0]))


def test_generate_positions_openings_in_walls():
    distances = []
    for plan in (generate(seed, building="house") for seed in range(30)):
        wall_tree = shapely.STRtree(get_linestrings(plan, "wall", "curtain_wall", "column"))
        boxes = [shapely.box(*symbol.bbox_mm) for symbol in plan.only("door", "window").symbols]
        distances += (
            wall_tree.query_nearest(boxes, return_distance=True, all_matches=False)[1].tolist() if boxes else []
        )
    assert len(distances) > 500
    assert np.mean(np.array(distances) < 100) > 0.97


def test_generate_door_swing_radii_are_realistic(plans):
    radii = []
    for plan in plans[:40]:
        for door in plan.only("single_door").symbols:
            _, _, axes, _ = plan.drawing.strokes[plan.instance == door.id].get_conics()
            radii += [np.hypot(*axes.T).max()] if len(axes) else []
    low, high = np.quantile(radii, [0.1, 0.9])
    assert 450 < low < high < 1100


def test_generate_includes_curved_and_oblique_walls(plans):
    walls = [plan.only("wall").drawing.strokes for plan in plans]
    assert sum((strokes.lengths[strokes.shape == Shape.ARC] > 3000).any() for strokes in walls) > 5
    extents = [np.abs(np.diff(strokes.ends[strokes.shape == Shape.LINE], axis=1))[:, 0] for strokes in walls]
    assert sum((extent.min(1) > 1500).any() for extent in extents) > 5


def test_generate_block_references_form_a_forest_without_empty_references(plans):
    for plan in plans:
        references = plan.drawing.references
        assert (references.parent < np.arange(len(references))).all()
        assert set(range(len(references))) == {*plan.drawing.reference.tolist(), *references.parent.tolist()} - {-1}
        assert len(set(plan.drawing.blocks)) == len(plan.drawing.blocks)


def test_generate_blocks_hold_whole_symbols_parts_or_groups(plans):
    counts = Counter()
    for plan in plans:
        door_plan = plan.only("door")
        pairs = np.unique(np.c_[door_plan.drawing.reference, door_plan.instance], axis=0)
        pairs = pairs[pairs[:, 0] >= 0]
        has_groups, has_parts = (len(set(column)) < len(pairs) for column in pairs.T)
        counts.update(groups=has_groups, parts=has_parts, whole=len(pairs) > 0 and not has_groups and not has_parts)
        counts.update(nested=(plan.drawing.references.parent >= 0).any(), exploded=not len(plan.drawing.references))
    assert all(counts[name] >= 5 for name in ("groups", "parts", "whole", "nested", "exploded"))


def test_generate_puts_doors_on_several_layers_in_some_plans(plans):
    layer_counts = [len(set(plan.only("door").drawing.layer.tolist())) for plan in plans]
    assert 0.2 < np.mean([count > 1 for count in layer_counts if count]) < 0.8


def test_generate_lift_entrances_have_no_door(plans):
    lift_count = 0
    for plan in plans:
        cars = [shapely.box(*symbol.bbox_mm).centroid for symbol in plan.only("lift").symbols]
        lift_count += len(cars)
        assert not shapely.STRtree(get_linestrings(plan, "door")).query(cars or shapely.Point(), "dwithin", 200).size
    assert lift_count > 50


def test_generate_samples_layers_unless_standard_layers_is_set(plans):
    wall_layers = {plan.drawing.layers[layer] for plan in plans for layer in plan.only("wall").drawing.layer[:1]}
    assert {"A-WALL", "WALL", "MUROS", "Стены", "0"} <= wall_layers
    plan = generate(3, standard_layers=True)
    expected = [plan.taxonomy.classes[label].layer for label in plan.label]
    assert [plan.drawing.layers[layer] for layer in plan.drawing.layer] == expected


def test_generate_sets_dimension_origin_only_on_dimensions(plans):
    labels = np.concatenate([plan.label[plan.drawing.origin == Origin.DIMENSION] for plan in plans])
    assert set(labels) == {Taxonomy.default().index("dimension")}


@pytest.mark.parametrize("building", ["flats", "office", "factory"])
@pytest.mark.parametrize("area_m2", [50, 1000, 20_000])
def test_generate_with_area_approximates_it(building, area_m2):
    hulls = []
    for seed in range(3):
        plan = generate(seed, building=building, area_m2=area_m2)
        points = plan.only("wall", "curtain_wall").drawing.strokes.ends.reshape(-1, 2)
        hulls.append(shapely.convex_hull(shapely.multipoints(points)).area / 1e6)
    assert 0.7 * area_m2 < min(hulls) < 2 * area_m2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": -1}, "seed"),
        ({"seed": 0, "building": "castle"}, "house, flats"),
        ({"seed": 0, "area_m2": 0}, "area"),
        ({"seed": 0, "area_m2": 1e9}, "area"),
        ({"seed": 0, "area_m2": float("nan")}, "area"),
    ],
)
def test_generate_with_invalid_argument_raises(arguments, message):
    with pytest.raises(PlanspotError, match=message):
        generate(**arguments)
