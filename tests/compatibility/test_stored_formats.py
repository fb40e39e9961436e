"""Files that commit 5dc99f1 wrote, at format version 1, open unchanged.

version1.zip holds a synthetic apartment (3 doors, 4 windows, 4 columns) and, made from it by that commit:

- flat.json, its result;
- edited.dxf with corrections: a door removed, a window made a sliding door, the column layer made piles, and a second
  window removed and restored by undo;
- finished.dxf with corrections: a door made a toilet, then Finish;
- set/ and set.private/, a dataset;
- graph/ and tiled/, runs of graph.toml and tiled.toml stopped at step 60 of 62;
- model_outputs.json, the outputs of those two models.

Never regenerate the archive. A new format version gets an archive of its own.
"""

import json
import shutil
from pathlib import Path

import ezdxf
import pytest

import planspot
from planspot import corrections, datasets

EXPECTED_COUNTS = {"door": 3, "window": 4, "column": 4}


@pytest.fixture(autouse=True)
def stored_files(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("version1.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def test_load_result_restores_every_segment():
    stored = json.loads(Path("flat.json").read_text())

    result = planspot.Result.load("flat.json", planspot.read("archive/flat.dxf"))

    actual = [(segment.name, result.drawing.ids[segment.rows].tolist()) for segment in result.segments]
    assert actual == [(segment["class"], segment["entities"]) for segment in stored["segments"]]
    assert result.counts() == EXPECTED_COUNTS


def test_spot_applies_stored_edits_and_undo():
    result = planspot.spot("edited.dxf")

    assert result.counts() == {"door": 3, "window": 3, "pile": 4}
    assert len(result.only("sliding_door").symbols) == 1


def test_spot_applies_finished_corrections():
    result = planspot.spot("finished.dxf")

    assert result.counts() == {"door": 2, "window": 4, "column": 4, "fixture": 1}
    assert (result.score == 1).all()


@pytest.mark.parametrize("whole", [False, True])
def test_load_dataset_returns_stored_labels(whole):
    [sample] = datasets.load("set", "train", whole=whole)

    assert (len(sample), sample.counts()) == (107, EXPECTED_COUNTS)


def test_build_dataset_keeps_stored_name_and_split():
    expected = datasets.load("set", "train").names

    datasets.build("archive", "set", datasets.Settings(), workers=1)

    assert datasets.load("set", "train").names == expected


@pytest.mark.parametrize("change", ["none", "move", "save"])
def test_build_dataset_keeps_stored_name_split_and_edits(change):
    stored = datasets.load("set", "train", whole=True)
    door = next(symbol for symbol in stored[0].symbols if symbol.name == "door")
    edit = corrections.Corrector(stored[0]).make_stroke_edit("Set", [("toilet", True, door.rows)])
    corrections.Journal(stored.get_corrections_path(stored.names[0])).append_edit(edit)
    if change == "move":
        Path("archive/flat.dxf").rename("archive/renamed.dxf")
    elif change == "save":
        ezdxf.readfile("archive/flat.dxf").save()

    datasets.build("archive", "set", datasets.Settings(), workers=1)

    rebuilt = datasets.load("set", whole=True)
    assert (rebuilt.names, rebuilt.splits) == (stored.names, ["train"])
    assert rebuilt[0].counts() == EXPECTED_COUNTS | {"door": 2, "fixture": 1}


@pytest.mark.parametrize("run", ["graph", "tiled"])
def test_stored_model_reproduces_its_outputs(run):
    expected = json.loads(Path("model_outputs.json").read_text())[run]

    result = planspot.spot("archive/flat.dxf", model=run, priors="none")

    assert [result.taxonomy.names[label] for label in result.label] == expected["classes"]
    assert result.score == pytest.approx(expected["scores"], abs=2e-3)


@pytest.mark.parametrize("run", ["graph", "tiled"])
def test_train_resumes_stored_checkpoint(run):
    pytest.importorskip("torch")
    from planspot.training.config import choose_settings
    from planspot.training.job import Job
    from planspot.training.run import train

    steps = []
    job = Job.of([Path("set")], choose_settings(None, Path(f"{run}.toml")))

    model = train(job, Path(run), 0, lambda progress: steps.append(progress.step))

    assert steps == [61, 62]
    assert "wall" in [segment.name for segment in planspot.spot("archive/flat.dxf", model=model).segments]
