import numpy as np
import pytest
from sheet_sketches import SheetBuilder, make_box, make_door, sample_transform

from planspot.analysis import find_by_example
from planspot.core import TEXT, PlanspotError, References, Strokes, make_transform

ANGLES = np.linspace(0, 2 * np.pi, 41)
SHAPES = {
    "door": make_door(),
    "box": make_box(600, 400),
    "line": Strokes.lines((0, 0), (500, 0)),
    "rings": Strokes.arcs([(0, 0), (0, 0)], [200, 300]),
    "hob": Strokes.arcs([(0, 0), (300, 0), (0, 250), (300, 280)], [100, 80, 80, 60]),
    "ellipse": Strokes.ellipses((0, 0), (400, 0), (0, 200), 0, 2 * np.pi),
    "closed curve": Strokes.curves([np.c_[300 * np.cos(ANGLES), 200 * np.sin(ANGLES) + 60 * np.sin(2 * ANGLES + 1)]]),
}


def find_copy_rows(spotting, like):
    return sorted(copy.rows.tolist() for copy in find_by_example(spotting, like).symbols)


@pytest.mark.parametrize("name", SHAPES)
def test_find_by_example_rotated_and_mirrored_copies_in_clutter_match_at_equal_size(name):
    rng, sheet, shape = np.random.default_rng(1), SheetBuilder(), SHAPES[name]
    for index in range(12):
        transformed = shape.apply_transform(sample_transform(rng, 0))
        sheet.add_strokes(transformed, "other" if index else "fixture", 4e9 + 3000 * index, 0)
    sheet.add_strokes(shape.apply_transform(make_transform(scale_x=1.04, scale_y=1.04)), "fixture", 4e9, 5000)
    sheet.add_strokes(Strokes.lines(*rng.uniform((0, -900), (36_000, 900), (2, 300, 2))), "wall", 4e9)
    assert find_copy_rows(sheet.build_spotting(), 0) == np.arange(12 * len(shape)).reshape(12, -1).tolist()


def test_find_by_example_merged_or_mislabelled_copies_become_separate_symbols():
    sheet = SheetBuilder()
    sheet.add_strokes(make_box(50, 50), "column")
    sheet.add_strokes(make_door(), "door", 2000)
    sheet.add_strokes(
        Strokes.concatenate([make_door(), make_door().apply_transform(make_transform(y=2000))]), "window", 5000
    )
    copies = find_by_example(sheet.build_spotting(), 1)
    assert copies.counts() == {"door": 3}
    assert [copy.id for copy in copies.symbols] == [1, 2, 3]
    assert len(copies.drawing) == 10


def test_find_by_example_accepts_split_strokes_and_rejects_missing_parts():
    sheet = SheetBuilder()
    sheet.add_strokes(make_door(), "door")
    sheet.add_strokes(
        Strokes.concatenate([make_door()[:1], Strokes.lines(*make_door()[1:].flattened(0.2).get_chords()[:2])]), x=3000
    )
    sheet.add_strokes(Strokes.concatenate([Strokes.lines((0, 0), (0, 600)), make_door()[1:]]), x=6000)
    assert find_copy_rows(sheet.build_spotting(), 0) == [[0, 1], list(range(2, 11))]


def test_find_by_example_tolerates_coordinate_noise():
    rng, sheet = np.random.default_rng(0), SheetBuilder()
    for index in range(30):
        shape = make_box(1600, 800).apply_transform(sample_transform(rng, 0))
        noisy = Strokes(shape.points + rng.uniform(-2, 2, (8, 2)), shape.offsets, shape.sweep)
        sheet.add_strokes(noisy, "furniture", 4000 * index)
    assert find_by_example(sheet.build_spotting(), 0).counts() == {"furniture": 30}


def test_find_by_example_adjacent_boxes_keep_four_sides_each():
    sheet = SheetBuilder()
    for x, y in np.ndindex(4, 4):
        sheet.add_strokes(make_box(2500, 5000), "parking_space", 2500 * x, 5000 * y)
    copies = find_by_example(sheet.build_spotting(), 5).symbols
    assert sorted(copy.bbox_mm[:2] for copy in copies) == [(2500 * x, 5000 * y) for x, y in np.ndindex(4, 4)]
    assert {len(copy.rows) for copy in copies} == {4}


def test_find_by_example_ignores_grid_cells_and_merges_duplicates():
    sheet = SheetBuilder()
    for x in (0, 9000, 9000):
        sheet.add_strokes(make_box(600, 600), "column", x, -5000)
    for step in range(0, 3001, 600):
        sheet.add_strokes(Strokes.lines([(step, 0), (0, step)], [(step, 3000), (3000, step)]))
    assert find_copy_rows(sheet.build_spotting(), 0) == [[0, 1, 2, 3], list(range(4, 12))]


@pytest.fixture
def spotting_with_handles():
    sheet = SheetBuilder()
    for x, name in ((0, "marker"), (3000, "door"), (6000, "other")):
        sheet.add_strokes(make_door(), name, x)
    ids = np.array(["9A/5/1", "9A/5/2", "2F", "30", "9AB:0", "9AB:1"], TEXT)
    references = References(np.array(["9A", "9A/5"], TEXT), np.array([0, 1]), np.array([-1, 0]), np.zeros(2, int))
    return sheet.build_spotting(
        ids=ids, references=references, reference=np.array([1, 1, -1, -1, -1, -1]), blocks=("a", "b")
    )


@pytest.mark.parametrize(
    ("like", "name"), [("9a", "marker"), ("9A/5", "marker"), (["2F", "30"], "door"), ("30", "door"), ("9AB", "other")]
)
def test_find_by_example_accepts_entity_handles(spotting_with_handles, like, name):
    assert find_copy_rows(spotting_with_handles, like) == [[0, 1], [2, 3], [4, 5]]
    assert find_by_example(spotting_with_handles, like).counts() == {name: 3}


@pytest.mark.parametrize(("like", "cause"), [(7, "no symbol"), (-1, "no symbol"), ("9", "no entity"), ([], "at least")])
def test_find_by_example_unknown_example_raises(spotting_with_handles, like, cause):
    with pytest.raises(PlanspotError, match=cause):
        find_by_example(spotting_with_handles, like)


def test_find_by_example_zero_length_example_raises():
    sheet = SheetBuilder()
    sheet.add_strokes(Strokes.lines((1, 1), (1, 1)), "door")
    with pytest.raises(PlanspotError, match="no length"):
        find_by_example(sheet.build_spotting(), 0)
