from collections import Counter
from itertools import combinations
from typing import get_args

import numpy as np
import pytest
import shapely

from planspot.core import Strokes, Taxonomy, make_transform
from planspot.generator.assembly import assemble_plan
from planspot.generator.canvas import Canvas, Floor, Room, Use
from planspot.generator.clutter import add_clutter
from planspot.generator.furnishing import add_furnishing
from planspot.generator.furnishing.layout import Group
from planspot.generator.furnishing.patterns import make_hatch, split_into_dashes, subtract_box
from planspot.generator.furnishing.symbol_cache import SymbolCache
from planspot.generator.furnishing.symbol_specs import OPEN_DOOR_PROBABILITIES, SYMBOL_SPECS
from planspot.generator.furnishing.washrooms import make_vanity
from planspot.generator.sampling import RandomSampler, StyleSampler
from planspot.generator.stroke_builder import SymbolBuilder
from planspot.generator.subjects import sample_block_name


def make_single_room_floor(use, width, depth, obstacles=()):
    return Floor("house", [Room(use, width, depth, np.eye(3), list(obstacles))], (0, 0, width, depth), 100)


def make_random_floor(seed):
    """Return one room per use, with sides from 0.5 m to 25 m."""
    sizes = np.exp(np.random.default_rng(seed).uniform(np.log(500), np.log(25_000), (len(get_args(Use)), 2)))
    rooms = [
        Room(use, *size, make_transform(26_000 * index), [(0, 0, 900, 900)])
        for index, (use, size) in enumerate(zip(get_args(Use), sizes.tolist(), strict=True))
    ]
    return Floor("office", rooms, (0, 0, 30_000, 20_000), 100)


def run_stage(stage, floor, seed):
    canvas = Canvas()
    stage(canvas, floor, np.random.default_rng(seed), None)
    return canvas.symbols


def compute_box(symbol):
    bounds = symbol.strokes.apply_transform(symbol.matrix).bounds
    return np.r_[bounds[:, :2].min(0), bounds[:, 2:].max(0)]


@pytest.mark.parametrize(
    ("stage", "classes"),
    [
        (add_furnishing, {"furniture", "other", "fixture", "appliance", "wall", "door", "label"}),
        (add_clutter, {"other", "label", "marker", "hole", "parking_space", "hydrant", "drain"}),
    ],
)
def test_stage_any_room_size_gives_finite_strokes_of_expected_classes(stage, classes):
    taxonomy = Taxonomy.default()
    symbols = [symbol for seed in range(120) for symbol in run_stage(stage, make_random_floor(seed), seed)]
    assert all(np.isfinite(symbol.strokes.points).all() and np.isfinite(symbol.matrix).all() for symbol in symbols)
    names = {symbol.class_name for symbol in symbols}
    assert {taxonomy.names[taxonomy.index(name)] for name in names} == classes
    assert names >= {kind for entry in taxonomy.classes if entry.name in classes - {"door"} for kind in entry.kinds}


@pytest.mark.parametrize("stage", [add_furnishing, add_clutter])
def test_stage_same_seed_gives_same_strokes(stage):
    def compute_boxes(seeds):
        return [
            compute_box(symbol).tolist() for seed in seeds for symbol in run_stage(stage, make_random_floor(0), seed)
        ]

    assert compute_boxes([1, 2]) == compute_boxes([1, 2]) != compute_boxes([3, 4])


@pytest.mark.parametrize("item", SYMBOL_SPECS)
def test_create_symbol_strokes_stay_near_footprint(item):
    for seed in range(25):
        symbol = SymbolCache(RandomSampler(seed), None).create_symbol(item)
        bounds = symbol.to_strokes().bounds
        assert (bounds[:, :2].min(0) > np.array(symbol.box[:2]) - 450).all()
        assert (
            bounds[:, 2:].max(0)
            < np.array(symbol.box[2:]) + np.array([450, 750 if item in OPEN_DOOR_PROBABILITIES else 450])
        ).all()


def test_add_furnishing_beds_stay_inside_room_and_avoid_obstacles():
    floor = make_single_room_floor("bedroom", 3600, 4200, [(0, 0, 1200, 1200)])
    beds = np.array(
        [
            compute_box(symbol)
            for seed in range(60)
            for symbol in run_stage(add_furnishing, floor, seed)
            if symbol.class_name == "bed"
        ]
    )
    assert len(beds) > 25
    assert (beds[:, :2] > -150).all() and (beds[:, 2:] < [3750, 4350]).all()
    assert (beds[:, :2].max(1) > 1050).all()


def test_add_furnishing_copies_reuse_one_strokes_object():
    symbols = max(
        (run_stage(add_furnishing, make_single_room_floor("classroom", 9000, 8000), seed) for seed in range(8)), key=len
    )
    assert len(symbols) > 20
    assert len({id(symbol.strokes) for symbol in symbols}) < len(symbols) / 2


def test_add_furnishing_large_room_respects_stroke_budget():
    floor = make_single_room_floor("open_office", 300_000, 300_000)
    assert (
        500
        < max(sum(len(symbol.strokes) for symbol in run_stage(add_furnishing, floor, seed)) for seed in range(10))
        < 12_000
    )


def test_add_clutter_parking_bays_avoid_each_other_and_columns():
    column = (5000, 2000, 5600, 2600)
    floor = make_single_room_floor("car_park", 30_000, 18_500, [column])
    for seed in range(12):
        outlines = [
            shapely.MultiPoint(symbol.strokes.apply_transform(symbol.matrix).ends.reshape(-1, 2)).convex_hull
            for symbol in run_stage(add_clutter, floor, seed)
            if symbol.class_name == "parking_space"
        ]
        assert len(outlines) >= 8
        # Painted lines are centred on the boundary, so they extend up to 200 mm beyond it.
        interiors = shapely.buffer(outlines, -201)
        assert not any(a.intersects(b) for a, b in combinations([*interiors, shapely.box(*column)], 2))


def test_add_furnishing_toilet_block_has_kinds_and_separate_stall_doors():
    floor = make_single_room_floor("toilet_block", 6000, 5000)
    plans = [Counter(symbol.class_name for symbol in run_stage(add_furnishing, floor, seed)) for seed in range(60)]
    assert not any(counts["fixture"] for counts in plans)
    assert sum(counts["urinal"] > 0 for counts in plans) > 30
    assert sum(counts["sink"] > 0 for counts in plans) > 45
    stall_counts = [counts["toilet"] + counts["squat_toilet"] + counts["shower"] for counts in plans]
    assert sum(counts["single_door"] == expected > 0 for counts, expected in zip(plans, stall_counts, strict=True)) > 40


def test_make_vanity_keeps_basins_separate_from_counter():
    for seed in range(20):
        vanity = make_vanity(SymbolCache(RandomSampler(seed), None), basin_count=2)
        assert [part.name for part in vanity.parts] == ["vanity", "sink", "sink"]


def test_group_stroke_count_follows_added_parts():
    line = Group.from_strokes("table", Strokes.lines([(0, 0)], [(100, 100)]))
    group = Group().add(line)
    assert group.stroke_count == 1
    assert group.add(line, 200).stroke_count == 2


def test_assemble_plan_shared_block_keeps_instances_separate():
    canvas, line = Canvas(), Strokes.lines([(0, 0)], [(100, 0)])
    canvas.add_symbol("vanity", line)
    canvas.add_symbol("sink", line, make_transform(0, 100), shares_block=True)
    canvas.add_symbol("toilet", line, make_transform(0, 200))
    plans = [assemble_plan(canvas, StyleSampler(RandomSampler(seed)), standard_layers=False) for seed in range(20)]
    for plan in plans:
        assert [plan.taxonomy.kinds[kind] for kind in plan.kind] == ["cabinet", "sink", "toilet"]
        assert plan.instance.tolist() == [0, 1, 2]
        assert plan.drawing.reference[0] == plan.drawing.reference[1]
    assert [0, 0, 1] in [plan.drawing.reference.tolist() for plan in plans]


def test_sample_block_name_mixes_meaningful_and_anonymous_names():
    names = [sample_block_name("urinal", StyleSampler(RandomSampler(seed))) for seed in range(200)]
    assert 20 < sum("urin" in name.lower() for name in names) < 100
    assert any(name.startswith("A$C") for name in names)


def test_add_rect_with_radius_has_exact_perimeter():
    builder = SymbolBuilder(RandomSampler(0))
    builder.add_rect(0, 0, 400, 300, radius=50)
    assert builder.build().lengths.sum() == pytest.approx(2 * (300 + 200) + 2 * np.pi * 50)


def test_split_into_dashes_follows_pattern():
    parts, rows = split_into_dashes(Strokes.lines([(0, 0)], [(300, 0)]), (60, 40))
    assert parts.ends[:, :, 0] == pytest.approx(np.array([[0, 60], [100, 160], [200, 260]]))
    assert rows.tolist() == [0, 0, 0]


def test_subtract_box_splits_crossing_line():
    actual = subtract_box(Strokes.lines([(0, 5)], [(100, 5)]), (30, 0, 70, 10))
    assert actual.ends[:, :, 0] == pytest.approx(np.array([[0, 30], [70, 100]]))


def test_make_hatch_length_equals_area_over_spacing():
    assert make_hatch((0, 0, 4000, 3000), 50, 0.6).lengths.sum() == pytest.approx(4000 * 3000 / 50, rel=0.01)


def test_create_symbol_wardrobe_includes_swings_narrower_than_room_door():
    swing_depths = []
    for seed in range(60):
        wardrobe = SymbolCache(RandomSampler(seed), None).create_symbol("wardrobe")
        assert [part.name for part in wardrobe.parts] == ["wardrobe"]
        swing_depths.append(wardrobe.to_strokes().bounds[:, 3].max() - wardrobe.depth)
    assert min(swing_depths) < 1 and 400 < max(swing_depths) < 750
