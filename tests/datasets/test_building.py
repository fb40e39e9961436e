import csv
import json
import pickle
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import ezdxf
import numpy as np
import pytest
from archives import make_plan, read_files, write_archive

from planspot import corrections, datasets, readers, rules
from planspot.core import Evidence, PlanspotError, Spotting, Taxonomy
from planspot.datasets.splits import HASH_COUNT, SplitMember, assign_splits
from planspot.pipeline import Pipeline, run_tasks
from planspot.pipeline.executors import CRASHED
from planspot.rules import ClassMatch, NameTable, Rule

SETTINGS = datasets.Settings(units="mm")
get_label = Taxonomy.default().index


def run_build(archive, directory, settings=SETTINGS, workers=1, **options):
    return datasets.build(archive, directory, settings, workers=workers, **options)


def get_splits(report):
    return {outcome.drawing: outcome.split for outcome in report.select_outcomes("passed")}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return write_archive(tmp_path_factory.mktemp("archive"), range(10))


@pytest.fixture(scope="module")
def built(archive, tmp_path_factory):
    directory = tmp_path_factory.mktemp("built") / "set"
    run_build(archive, directory)
    return directory


def test_build_ten_drawings_split_seven_one_two(built):
    whole = datasets.load(built, whole=True)
    assert Counter(whole.splits) == {"train": 7, "validation": 1, "test": 2}
    assert [plan.counts() for plan in whole] == [{"door": 3}] * 10
    chunks = pickle.loads(pickle.dumps(datasets.load(built, "test")))
    assert {name.partition("-")[0] for name in chunks.names} == set(datasets.load(built, "test", whole=True).names)
    assert [chunk.drawing.name for chunk in chunks[-2:]] == chunks.names[-2:]
    assert datasets.is_dataset(built)


def test_build_output_opens_in_pandas_and_duckdb(built):
    pandas, duckdb = pytest.importorskip("pandas"), pytest.importorskip("duckdb")
    assert sorted(pandas.read_parquet(built / "chunks").name) == sorted(datasets.load(built).names)
    query = f"select count(*) from (select unnest(label) as class from '{built}/drawings/*/*.parquet') where class = ?"
    assert duckdb.execute(query, [get_label("wall")]).fetchone() == (400,)


def test_build_reports_rejected_and_failed_drawings_and_continues(tmp_path):
    archive = write_archive(tmp_path / "archive", [0])
    plan = make_plan(1)
    plan.modelspace().add_line((0, 0), (5, 5), {"layer": "+Q7"})
    plan.layers.add("EMPTY")
    plan.saveas(archive / "odd.dxf")
    (archive / "cut.dwg").write_bytes(b"nothing")
    run_build(archive, tmp_path / "set")
    with (tmp_path / "set.private/report.csv").open(encoding="utf-8-sig") as file:
        rows = [
            (row["drawing"], row["status"], row["deviation"], row["unknown_layers"]) for row in csv.DictReader(file)
        ]
    assert rows == [
        ("cut.dwg", "failed", "0", ""),
        ("odd.dxf", "rejected", "0.3333", "'+Q7"),
        ("plan0.dxf", "passed", "0.0", ""),
    ]

    assert (
        len(run_build(archive, tmp_path / "set", replace(SETTINGS, max_deviation=0.34)).select_outcomes("passed")) == 2
    )
    whole = datasets.load(tmp_path / "set", whole=True)
    assert sorted(flag.check for index in (0, 1) for flag in whole.flags(index)) == ["unknown_layer"]


def test_build_reprocesses_only_changed_drawings(tmp_path):
    archive = write_archive(tmp_path / "archive", range(3))
    plan = make_plan(7)
    plan.modelspace().add_line((0, 0), (5, 5), {"layer": "A-COLS"})
    plan.saveas(archive / "columns.dxf")
    run_build(archive, tmp_path / "set")
    assert run_build(archive, tmp_path / "set").reused == 4
    make_plan(9).saveas(archive / "plan0.dxf")
    (archive / "plan1.dxf").unlink()
    assert run_build(archive, tmp_path / "set", prune=True).reused == 2
    assert len(list((tmp_path / "set").rglob("*.parquet"))) == 6
    table = SETTINGS.table.prepend_rules(
        [Rule("A-COLS", ClassMatch((get_label("pile"),))), Rule("A-TYPO", ClassMatch(()))]
    )
    report = run_build(archive, tmp_path / "set", replace(SETTINGS, table=table))
    assert (report.reused, report.unused_rows) == (2, ("A-TYPO",))
    assert run_build(archive, tmp_path / "set", replace(SETTINGS, table=table, overlap_mm=2000)).reused == 0


def test_build_near_duplicates_get_same_split_and_splits_are_stable(archive, tmp_path):
    shutil.copytree(archive, tmp_path / "archive")
    before = get_splits(run_build(tmp_path / "archive", tmp_path / "set"))
    for seed in range(10):
        revision = make_plan(seed, origin=(50_000, -9000), extra_walls=5)
        for entity in revision.modelspace():
            entity.transform(ezdxf.math.Matrix44.z_rotate(0.5) @ ezdxf.math.Matrix44.scale(-1, 1, 1))
        revision.saveas(tmp_path / f"archive/revised{seed}.dxf")
    write_archive(tmp_path / "archive", range(10, 14))
    after = get_splits(run_build(tmp_path / "archive", tmp_path / "set"))
    fresh = get_splits(run_build(tmp_path / "archive", tmp_path / "fresh", seed=1))
    assert before.items() <= after.items()
    for splits in (after, fresh):
        assert [splits[f"revised{seed}.dxf"] for seed in range(10)] == [splits[f"plan{seed}.dxf"] for seed in range(10)]
        assert set(splits.values()) == set(datasets.SPLITS)


def test_assign_splits_member_similar_to_two_splits_gets_none():
    left, right = np.arange(HASH_COUNT), np.arange(HASH_COUNT) + 1000
    both = np.where(left < HASH_COUNT // 2, left, right)
    members = [SplitMember("a", left, "train"), SplitMember("b", right, "test"), SplitMember("c", both)]
    assert assign_splits(members, 0) == {"a": "train", "b": "test", "c": None}


@pytest.mark.parametrize("completed_count", [1, 7])
def test_build_killed_in_progress_resumes_to_identical_bytes(archive, built, tmp_path, completed_count):
    # The progress callback blocks, so the build cannot finish before it is killed.
    script = f"""
import sys
from planspot import datasets

def block_when_reached(done, total):
    if done == {completed_count}:
        print(done, total, flush=True)
        sys.stdin.read()

datasets.build(*sys.argv[1:], datasets.Settings(units="mm"), workers=2, progress=block_when_reached)
"""
    directory = tmp_path / "set"
    command = [sys.executable, "-c", script, archive, directory]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == f"{completed_count} 10\n"
            assert process.poll() is None
        finally:
            process.kill()
            process.wait()
    with pytest.raises(PlanspotError, match="did not finish"):
        datasets.load(directory)
    assert run_build(archive, directory).reused == completed_count
    assert read_files(directory) == read_files(built)


class InterruptedBuild(BaseException):
    pass


def test_build_interrupted_at_any_write_resumes_to_identical_bytes(tmp_path, monkeypatch):
    archive = write_archive(tmp_path / "archive", range(2))
    moves, limit, move = [], [None], Path.replace

    def replace_or_interrupt(path, target):
        moves.append(target)
        if len(moves) == limit[0]:
            raise InterruptedBuild
        return move(path, target)

    monkeypatch.setattr(Path, "replace", replace_or_interrupt)
    run_build(archive, tmp_path / "uninterrupted")
    for stop in range(1, len(moves) + 1):
        moves.clear()
        limit[0] = stop
        with pytest.raises(InterruptedBuild):
            run_build(archive, tmp_path / f"set{stop}")
        run_build(archive, tmp_path / f"set{stop}")
        assert read_files(tmp_path / f"set{stop}") == read_files(tmp_path / "uninterrupted")


def test_build_on_ray_gives_identical_bytes(archive, built, tmp_path, monkeypatch):
    # Keep the cluster on loopback.
    # Without a cluster file in its home directory, Ray asks cloud metadata services where it runs.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    local = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_ADDRESS": ""}
    for name, value in (local | {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    ray = pytest.importorskip("ray")
    cluster = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=100 << 20)
    try:
        assert cluster.address_info["node_ip_address"] == "127.0.0.1"
        run_build(archive, tmp_path / "set", ray_address=cluster.address_info["address"])
    finally:
        ray.shutdown()
    assert read_files(tmp_path / "set") == read_files(built)


def test_run_tasks_process_crash_fails_only_its_item():
    items = ["1 + 1", "__import__('os')._exit(1)", "2 + 2", "1 / 0"]
    results = dict(run_tasks(eval, items, workers=2))
    assert [results[item] for item in items[:3]] == [2, CRASHED, 4]
    assert "ZeroDivisionError" in results["1 / 0"].reason


class StubPipeline(Pipeline):
    """Predicts `block_name`, a class or kind, for strokes in blocks, and wall for all others."""

    block_name = "window"

    def spot_drawing(self, drawing):
        assert (self.priors, self.corrections) == ("none", False)
        label, kind = Taxonomy.default().resolve(self.block_name)
        in_block = drawing.reference >= 0
        return Spotting.from_drawing(
            drawing, label=np.where(in_block, label, get_label("wall")), kind=np.where(in_block, kind, -1)
        )


class SlidingDoorPipeline(StubPipeline):
    block_name = "sliding_door"


def test_build_and_survey_taxonomy_with_kinds_as_classes_keep_model_vote(tmp_path):
    countable = {"countable": True}
    taxonomy = Taxonomy.from_dict({"wall": {}, "single_door": countable, "sliding_door": countable, "other": {}})
    archive = write_archive(tmp_path / "archive", [0])
    settings = replace(SETTINGS, table=NameTable((), taxonomy), pipeline=SlidingDoorPipeline())
    survey = datasets.survey_layers(archive, settings, workers=1)
    assert {row.layer: row.proposed for row in survey.rows} == {"A-WALL": "wall", "A-DOOR": "sliding_door"}

    table = NameTable((Rule("A-WALL", ClassMatch((0,))), Rule("A-DOOR", ClassMatch((1, 2)))), taxonomy)
    run_build(archive, tmp_path / "set", replace(settings, table=table))
    assert datasets.load(tmp_path / "set", whole=True)[0].counts() == {"sliding_door": 3}


def test_build_disagreeing_model_flags_without_overriding(tmp_path):
    report = run_build(
        write_archive(tmp_path / "archive", [0]),
        tmp_path / "set",
        replace(SETTINGS, pipeline=StubPipeline(), cross_check=True),
    )
    assert report.flags == {"model_disagrees": 3}
    assert datasets.load(tmp_path / "set", whole=True)[0].counts() == {"door": 3}


def test_survey_layers_proposed_table_labels_unknown_layers(tmp_path):
    archive = write_archive(tmp_path / "archive", [0])
    for seed, layer_of in ((1, {"LINE": "Q1", "INSERT": "Q2"}), (2, {"LINE": "q2", "INSERT": "A-DOOR"})):
        plan = make_plan(seed)
        plan.blocks.rename_block("DOOR", "B1")
        for entity in plan.modelspace():
            entity.dxf.layer = layer_of[entity.dxftype()]
        for entity in plan.modelspace().query("INSERT"):
            entity.dxf.name = "B1"
        plan.saveas(archive / f"office[{seed}].dxf")
    survey = datasets.survey_layers(archive, replace(SETTINGS, pipeline=StubPipeline()), workers=1)
    assert [(row.layer, row.proposed, row.drawing, row.strokes, row.proposed_by) for row in survey.rows] == [
        ("Q2", "window", "office[1].dxf", 6, "model"),
        ("Q2", "wall", "", 46, "model"),
        ("A-WALL", "wall", "", 40, "name"),
        ("Q1", "wall", "", 40, "model"),
        ("A-DOOR", "door", "", 12, "name"),
    ]
    survey.save(tmp_path / "layers.csv")
    run_build(archive, tmp_path / "set", replace(SETTINGS, table=NameTable.load(tmp_path / "layers.csv")))
    counts = sum((Counter(plan.counts()) for plan in datasets.load(tmp_path / "set", whole=True)), Counter())
    assert counts == {"door": 6, "window": 3}


def save_correction(spotting, path, name, rows):
    corrections.Journal(path).append_edit(
        corrections.Corrector(spotting).make_stroke_edit("Set", [(name, True, np.array(rows))])
    )


def test_build_applies_source_corrections(tmp_path):
    archive = write_archive(tmp_path / "archive", [0])
    run_build(archive, tmp_path / "set")
    labels = rules.label(readers.read(archive / "plan0.dxf", units="mm"))
    save_correction(labels, corrections.get_corrections_path(archive / "plan0.dxf"), "window", labels.symbols[0].rows)
    assert run_build(archive, tmp_path / "set").reused == 0
    (whole,) = datasets.load(tmp_path / "set", whole=True)
    assert (whole.counts(), whole.symbols[-1].evidence) == ({"door": 2, "window": 1}, Evidence.PERSON)


def test_load_chunks_inherit_drawing_corrections(tmp_path):
    run_build(write_archive(tmp_path / "archive", [0]), tmp_path / "set")
    stored = datasets.load(tmp_path / "set", whole=True)
    save_correction(stored[0], stored.get_corrections_path(stored.names[0]), "window", stored[0].symbols[0].rows)
    for corrected, expected in ((True, {"door": 2, "window": 1}), (False, {"door": 3})):
        chunks = datasets.load(tmp_path / "set", corrected=corrected)
        assert sum((Counter(chunk.counts()) for chunk in chunks), Counter()) == expected


def test_build_changed_attachment_reprocesses_drawing(tmp_path):
    archive, sheet = write_archive(tmp_path / "archive", [0]), make_plan(1)
    sheet.add_xref_def("plan0.dxf", "base")
    sheet.modelspace().add_blockref("base", (40_000, 0))
    sheet.saveas(archive / "sheet.dxf")
    run_build(archive, tmp_path / "set")
    make_plan(2).saveas(archive / "plan0.dxf")
    assert run_build(archive, tmp_path / "set").reused == 0


def test_build_unrelated_directory_raises_without_writing(archive, built, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(PlanspotError, match="not empty"):
        run_build(archive, tmp_path)
    with pytest.raises(PlanspotError, match="no records"):
        run_build(archive, built, private=tmp_path / "elsewhere")
    with pytest.raises(PlanspotError, match="outside the dataset"):
        run_build(archive, tmp_path / "set", private=tmp_path / "set/private")
    assert list(tmp_path.iterdir()) == [tmp_path / "notes.txt"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format": 99}, "newer"), ({"is_finished": False}, "did not finish"), ({"parts": 1}, "not a")],
)
def test_load_invalid_manifest_raises(built, tmp_path, change, cause):
    (tmp_path / "dataset.json").write_text(json.dumps(json.loads((built / "dataset.json").read_bytes()) | change))
    with pytest.raises(PlanspotError, match=cause):
        datasets.load(tmp_path)
