from collections import Counter

import numpy as np
import pytest
from archives import make_plan, write_archive

from planspot import datasets
from planspot.core import PlanspotError
from planspot.datasets.builder.projects import infer_projects
from planspot.datasets.splits import HASH_COUNT, SplitMember, assign_splits


def make_members(rng, chunk_counts, rare_count=0):
    return [
        SplitMember(
            str(index),
            rng.integers(2**32, size=HASH_COUNT),
            chunks=int(chunk_count),
            classes=("wall", "lift") if index < rare_count else ("wall",),
        )
        for index, chunk_count in enumerate(chunk_counts)
    ]


def build_splits(tmp_path, table=None):
    if table:
        (tmp_path / "splits.csv").write_text(table, encoding="utf-8")
    settings, splits = datasets.Settings(units="mm"), table and tmp_path / "splits.csv"
    report = datasets.build(tmp_path / "archive", tmp_path / "set", settings, splits=splits, workers=1)
    return {outcome.drawing: outcome.split for outcome in report.outcomes}


@pytest.mark.parametrize("seed", range(4))
def test_assign_splits_skewed_sizes_balance_chunks_and_cover_rare_class(seed):
    rng = np.random.default_rng(seed)
    members = make_members(rng, 1 + rng.lognormal(2.5, 1.2, 24), rare_count=3)
    splits = assign_splits(members, seed)
    totals = [sum(member.chunks for member in members if splits[member.name] == split) for split in datasets.SPLITS]
    assert np.divide(totals, sum(totals)) == pytest.approx([0.7, 0.1, 0.2], abs=0.031)
    assert {"train", "test"} <= {splits[name] for name in "012"}


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["elm-ground.dwg", "Elm level 2.dwg", "oak_A-101.dwg", "oak_A-102.dwg"], [0, 0, 1, 1]),
        (["house 12.dwg", "house 13.dwg", "plan1.dwg", "plan2.dwg"], [0, 1, 2, 3]),
        (["2041 kitchen.dwg", "2041-annex.dwg", "2042-annex.dwg"], [0, 0, 1]),
        (["all/elm/a.dwg", "all/elm/old/b.dwg", "all/oak/a.dwg"], [0, 0, 1]),
        ([*(f"schools/{name}.dwg" for name in "abcdefghijklm"), "other.dwg"], list(range(14))),
    ],
)
def test_infer_projects_groups_sheets_of_one_building(paths, expected):
    projects = infer_projects(paths)
    assert [list(dict.fromkeys(projects)).index(project) for project in projects] == expected


def test_build_user_splits_and_projects_apply_and_persist(tmp_path):
    write_archive(tmp_path / "archive", range(6))
    expected = build_splits(tmp_path, "Drawing;Split;Project\nplan0;val;\nplan1.dxf;Test;elm\nplan2;;Elm\nplan3;;elm\n")
    assert [expected[f"plan{index}.dxf"] for index in range(4)] == ["validation", "test", "test", "test"]
    assert build_splits(tmp_path) == expected
    assert build_splits(tmp_path, "drawing,split\nplan0,train\n") == expected | {"plan0.dxf": "train"}
    assert Counter(datasets.load(tmp_path / "set", whole=True).splits)["validation"] == 0


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("drawing,split\nplan0,dev\n", "line 2: a split must be"),
        ("drawing,split\nplan9,test\n", "line 2: the archive has no"),
        ("drawing,split\nplan0,test\nplan0,train\n", "line 3: an earlier row"),
        ("drawing,fold\nplan0,test\n", "needs the column split or project"),
    ],
)
def test_build_invalid_split_table_raises(tmp_path, table, cause):
    write_archive(tmp_path / "archive", [0])
    with pytest.raises(PlanspotError, match=cause):
        build_splits(tmp_path, table)


def test_build_split_table_matches_decomposed_file_name(tmp_path):
    make_plan(0).saveas(write_archive(tmp_path / "archive", []) / "Ku\u0308che.dxf")
    assert list(build_splits(tmp_path, "drawing,split\nK\u00fcche,test\n").values()) == ["test"]


def test_build_reports_classes_missing_from_a_split(tmp_path):
    archive, document = write_archive(tmp_path / "archive", [0]), make_plan(1)
    document.modelspace().add_circle((3000, 3500), 200, {"layer": "A-COLS"})
    document.saveas(archive / "columns.dxf")
    (tmp_path / "splits.csv").write_text("drawing,split\nplan0,test\ncolumns,train\n")
    settings = datasets.Settings(units="mm")
    report = datasets.build(archive, tmp_path / "set", settings, splits=tmp_path / "splits.csv", workers=1)
    assert report.missing_classes == {"test": ("column",)}
