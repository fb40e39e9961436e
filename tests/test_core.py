import numpy as np
import pytest

from planspot.core import Drawing, Origin, PlanspotError, Shape, Spotting, Strokes, Taxonomy, make_transform
from planspot.storage import format_csv, open_atomic_path, read_json


@pytest.mark.parametrize("seed", range(20))
def test_apply_transform_arc_matches_transformed_samples(seed):
    rng = np.random.default_rng(seed)
    centre, radius, start, sweep = rng.normal(0, 100, 2), rng.uniform(1, 50), rng.uniform(-7, 7), rng.uniform(-6, 6)
    matrix = make_transform(*rng.normal(0, 1000, 2), rng.uniform(0, 7), *rng.choice([-2, -1, 1, 3], 2))
    angles = start + np.linspace(0, sweep, 5000)
    points = np.c_[centre + radius * np.c_[np.cos(angles), np.sin(angles)], np.ones(5000)] @ matrix[:2].T

    arc = Strokes.arcs(centre, radius, start, sweep).apply_transform(matrix)

    assert arc.bounds[0] == pytest.approx([*points.min(0), *points.max(0)], abs=1e-3)
    assert arc.lengths[0] == pytest.approx(np.hypot(*np.diff(points, axis=0).T).sum(), rel=1e-3)
    assert arc.ends[0] == pytest.approx(points[[0, -1]])


def test_shape_distinguishes_stretched_from_mirrored_circle():
    circle = Strokes.arcs([0, 0], 10)

    assert circle.apply_transform(make_transform(scale_x=2)).shape[0] == Shape.ELLIPSE
    assert circle.apply_transform(make_transform(scale_x=-1, angle=1)).shape[0] == Shape.CIRCLE


def test_spotting_counts_and_filters():
    taxonomy = Taxonomy.default()
    label, kind = np.array([taxonomy.resolve(name) for name in ("wall", "wall", "door", "door", "door", "toilet")]).T
    drawing = Drawing.of(Strokes.lines(np.zeros((6, 2)), np.c_[np.arange(1, 7), np.ones(6)]))
    spotting = Spotting.from_drawing(drawing, label=label, kind=kind, instance=np.array([-1, -1, 0, 0, 1, 2]))

    assert spotting.counts() == {"door": 2, "fixture": 1}
    assert spotting.only("toilet").counts() == {"fixture": 1}
    assert [segment.bbox_mm[2] for segment in spotting.segments] == [2, 4, 5, 6]
    assert spotting[:0].counts() == {}
    with pytest.raises(ValueError, match="read-only"):
        spotting.label[2] = 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[door]", "no class named other"),
        ('[other]\ncolour = "red"', "#1a2b3c"),
        ('[other]\ncountable = "yes"', "must be a bool"),
        ("[other]\ncolor = 1", "unknown key color"),
        ('[other]\nkinds = ["other"]', "named twice"),
        ("other,door", "not a taxonomy"),
    ],
)
def test_load_taxonomy_invalid_file_raises_with_cause(tmp_path, text, cause):
    (tmp_path / "classes.toml").write_text(text)

    with pytest.raises(PlanspotError, match=cause):
        Taxonomy.load(tmp_path / "classes.toml")


def test_open_atomic_path_on_error_keeps_only_previous_file(tmp_path):
    target = tmp_path / "result.json"
    target.write_text("old")

    with pytest.raises(RuntimeError), open_atomic_path(target) as temporary_path:
        temporary_path.write_text("half")
        raise RuntimeError

    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("result.json", "old")]


def test_map_taxonomy_matches_kinds_before_classes():
    source = Taxonomy.default()
    target = Taxonomy.from_dict({"toilet": {}, "fixture": {}, "single_door": {}, "other": {}})
    label, kind = np.array([source.resolve(name) for name in ("toilet", "sink", "door", "wall")]).T
    spotting = Spotting.from_drawing(Drawing.of(Strokes.arcs(np.zeros((4, 2)), [1] * 4)), label=label, kind=kind)

    assert spotting.map_taxonomy(target).label.tolist() == [0, 1, -1, -1]
    assert spotting.map_taxonomy(target, guess_kinds=True).label.tolist() == [0, 1, 2, -1]


@pytest.mark.parametrize("text", ["=1+1", " =1+1", "\t@SUM(A1)", "-2+3", "'=1"])
def test_format_csv_escapes_formulas(text):
    assert format_csv(["name"], [[text], [-2]]).decode("utf-8-sig").split("\r\n") == ["name", f"'{text}", "-2", ""]


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"format": 2}', "format 2 is newer than 1"), ("[]", "not a planspot"), (None, "cannot read")],
)
def test_read_json_invalid_file_raises_with_cause(tmp_path, content, cause):
    if content:
        (tmp_path / "result.json").write_text(content)

    with pytest.raises(PlanspotError, match=cause):
        read_json(tmp_path / "result.json", "result", 1)


@pytest.mark.parametrize(
    ("stray_count", "distance", "origin", "is_outlier"),
    [
        (2, 150_000, Origin.PLAIN, True),
        (100, 13e6, Origin.PLAIN, True),
        (900, 1e6, Origin.DIMENSION, True),
        (100, 150_000, Origin.PLAIN, False),
    ],
)
def test_extent_leaves_out_distant_stray_strokes(stray_count, distance, origin, is_outlier):
    starts = np.r_[np.linspace((0, 0), (99_000, 50_000), 2000), np.full((stray_count, 2), (100_000 + distance, 0))]
    origins = np.repeat([Origin.PLAIN, origin], [2000, stray_count])
    drawing = Drawing.of(Strokes.lines(starts, starts + np.array([1000, 0])), origin=origins)
    assert drawing.extent_mm[2] == (100_000 if is_outlier else 101_000 + distance)
