"""Whole training runs, through the command line where possible."""

import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from tiny_training import make_job, make_room, make_spotting, shrink_settings, write_dataset
from typer.testing import CliRunner

torch = pytest.importorskip("torch")

import safetensors.torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import planspot
from planspot import writers
from planspot.cli.app import app
from planspot.core import PlanspotError, Taxonomy, make_transform
from planspot.models import PRESETS, WEIGHTS_MEMBER, load_model
from planspot.models.model_file import SHIPPED_MODEL_PATH
from planspot.models.network import load_network
from planspot.training.config import choose_settings, format_toml
from planspot.training.job import Job
from planspot.training.run import train
from planspot.training.transfer import initialise_network

NEW_CLASSES = Taxonomy.from_dict({"other": {}, "socket": {"countable": True}, "door": {"countable": True}, "wall": {}})
QUICK = {"steps": 4, "check_every": 2, "windows": 2, "precision": "float32"}
TILED_SETTINGS = shrink_settings(
    choose_settings("dpss", recipe={"chunk_mm": 8000, "rounds": 1, "visits": [1]}), **QUICK
)
GRAPH_SETTINGS = choose_settings(recipe={"width": 32, "contexts": ["contact", "room"]}, generated_share=0, **QUICK)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return write_dataset(
        tmp_path_factory.mktemp("dataset"), train=[make_room(n) for n in range(8)], validation=[make_room(9)]
    )


def run_command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def make_arguments(settings, dataset, directory):
    (config := directory / "settings.toml").write_text(format_toml(settings))
    return ["train", dataset, "--preset", "graph" if settings is GRAPH_SETTINGS else "dpss", "--config", config, "-o"]


def read_state(run):
    return safetensors.torch.load((run / "checkpoint.safetensors").read_bytes())


def read_validations(run):
    with safetensors.safe_open(run / "checkpoint.safetensors", "pt") as file:
        return json.loads(file.metadata()["planspot"])["progress"]["checks"]


def read_scalars(run, name):
    return [(point.step, point.value) for point in EventAccumulator(str(run / "tensorboard")).Reload().Scalars(name)]


KILLED_AT_STEP_3 = """
import os, signal
from planspot.cli import main
from planspot.training.trainer import Trainer
run_step = Trainer.run_step
Trainer.run_step = lambda self, batch, n: os.kill(os.getpid(), signal.SIGKILL) if n == 3 else run_step(self, batch, n)
main()
"""


@pytest.mark.parametrize("settings", [TILED_SETTINGS, GRAPH_SETTINGS], ids=["dpss", "shipped"])
def test_train_killed_run_resumes_exactly(settings, dataset, tmp_path):
    arguments, whole, broken = make_arguments(settings, dataset, tmp_path), tmp_path / "whole", tmp_path / "broken"
    run_command(*arguments, whole)
    assert subprocess.run([sys.executable, "-c", KILLED_AT_STEP_3, *arguments, broken]).returncode == -9
    assert [check["step"] for check in read_validations(broken)] == [2]
    run_command(*arguments, broken, "--workers", 1)
    torch.testing.assert_close(read_state(broken), read_state(whole), atol=0, rtol=0)
    assert read_validations(broken) == read_validations(whole)
    assert read_scalars(broken, "rate") == read_scalars(whole, "rate")
    assert [step for step, _ in read_scalars(broken, "validation/pq")] == [2, 4]


@pytest.mark.parametrize("settings", [TILED_SETTINGS, GRAPH_SETTINGS], ids=["dpss", "shipped"])
def test_train_two_processes_match_one(settings, dataset, tmp_path, monkeypatch):
    arguments = make_arguments(settings, dataset, tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # as the launcher sets it; other thread counts round differently
    subprocess.run([sys.executable, "-m", "planspot", *arguments, tmp_path / "one"], check=True)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    open_process_group = [*launcher, "--nproc-per-node", "2", "-m", "planspot", *arguments, tmp_path / "two"]
    assert subprocess.run(open_process_group, check=True, stdout=subprocess.PIPE, text=True).stdout.count("Wrote") == 1
    torch.testing.assert_close(read_state(tmp_path / "two"), read_state(tmp_path / "one"), atol=1e-5, rtol=1e-4)
    assert read_validations(tmp_path / "two")[-1] == pytest.approx(read_validations(tmp_path / "one")[-1], rel=1e-4)


def test_train_tiled_model_spots_drawing_and_fine_tunes(dataset, tmp_path):
    run = tmp_path / "run"
    assert "Steps: 60." in run_command("train", dataset, "--preset", "gat-cadnet-small", "--epochs", 15, "-o", run)
    rooms = [(make_room(n), make_transform(7500 * (n % 3), 7500 * (n // 3))) for n in range(6)]
    parts = [
        (s.name, plan.drawing.strokes[s.rows].apply_transform(move)) for plan, move in rooms for s in plan.segments
    ]
    file = writers.write_output(make_spotting(parts), tmp_path / "floor.dxf")
    run_command("spot", file, "--model", run, "--priors", "none", "--units", "mm", "-o", tmp_path)
    assert json.loads((tmp_path / "floor.json").read_text())["counts"] == {"door": 12, "column": 12}

    run_command("train", dataset, "--from", run, "--steps", 1, "-o", tmp_path / "tuned")
    assert read_validations(tmp_path / "tuned")[0]["pq"] > 90


@pytest.mark.parametrize("keep_from, best", [(0, 2), (0.7, 3)])
def test_train_keeps_model_of_best_validation(keep_from, best, tmp_path, monkeypatch):
    scores = (SimpleNamespace(pq=pq, wf1=0) for pq in (10, 50, 40, 30))
    monkeypatch.setattr("planspot.training.validation.evaluate", lambda pairs: next(scores))
    settings = choose_settings("gat-cadnet-small", steps=4, check_every=1, keep_from=keep_from)
    model = load_model(train(make_job(settings, [make_room(0)], [make_room(1)]), tmp_path))
    assert model.training["step"] == best
    assert (model.config, model.taxonomy, model.training["rate"]) == (
        settings.recipe,
        Taxonomy.default(),
        settings.rate,
    )
    assert "head.classes.weight" in safetensors.torch.load(model.members[WEIGHTS_MEMBER])


def test_train_from_shipped_learns_new_class(tmp_path):
    rooms = [make_room(seed, NEW_CLASSES, square="socket") for seed in range(5)]
    dataset = write_dataset(tmp_path / "dataset", train=rooms[:4])
    quick = ["--steps", 25, "--batch", 1, "--rate", 4e-3, "--generated", 0]
    run_command("train", dataset, "--from", "shipped", *quick, "-o", tmp_path / "run")
    result = planspot.spot(rooms[4].drawing, model=tmp_path / "run", priors="none")
    assert result.taxonomy == NEW_CLASSES
    assert result.counts() == {"socket": 2, "door": 2}


def test_train_base_share_interpolates_saved_weights(tmp_path):
    base = load_model(train(make_job(replace(GRAPH_SETTINGS, steps=1), [make_room(0)]), tmp_path / "base"))
    jobs = (make_job(replace(GRAPH_SETTINGS, base_share=share), [make_room(0)], base=base) for share in (0, 0.25))
    models = base, *(load_model(train(job, tmp_path / str(index))) for index, job in enumerate(jobs))
    initial, tuned, actual = (load_network(model).node[0].weight for model in models)
    assert (tuned - initial).abs().max() > 5e-3
    torch.testing.assert_close(actual, 0.25 * initial + 0.75 * tuned, atol=5e-4, rtol=0)


def test_initialise_network_class_keeps_weights_by_name():
    base = load_model(SHIPPED_MODEL_PATH)
    old, new = load_network(base), initialise_network(choose_settings(start="shipped"), NEW_CLASSES, base, False)
    assert torch.equal(new.head.classes.weight[2], old.head.classes.weight[base.taxonomy.index("door")])
    assert torch.equal(new.node[0].weight, old.node[0].weight)
    with pytest.raises(PlanspotError, match="none of the weights"):
        initialise_network(PRESETS["dpss-small"], NEW_CLASSES, base, False)


@pytest.mark.parametrize("settings", [TILED_SETTINGS, GRAPH_SETTINGS], ids=["dpss", "shipped"])
def test_job_generated_plans_map_to_dataset_classes(settings, tmp_path):
    dataset = write_dataset(tmp_path, train=[make_room(0, NEW_CLASSES, square="socket")])
    batch = Job.of([dataset], replace(settings, generated_share=0.5, windows=6)).make_sampler().sample_batch(0)
    batch = [getattr(example, "targets", example) for example in batch]
    assert {example.accepted.shape[1] for example in batch} == {len(NEW_CLASSES)}
    assert max(len(example.accepted) for example in batch) > 3 * len(make_room(0))  # Only a generated plan is so large.


def test_job_fractions_are_nested_and_keep_validation(dataset):
    jobs = [Job.of([dataset], replace(TILED_SETTINGS, fraction=fraction)) for fraction in (0.25, 0.5, 1)]
    quarter, half, whole = ({plan.drafter for plan in job.plans.training} for job in jobs)
    assert [len(quarter), len(half), len(whole)] == [2, 4, 8]
    assert quarter < half
    assert [len(job.plans.validation) for job in jobs] == [1, 1, 1]


def test_train_directory_of_other_run_raises(tmp_path):
    settings = choose_settings("gat-cadnet-small", steps=1)
    before = (model := train(make_job(settings, [make_room(0)]), tmp_path)).read_bytes()
    for job, cause in (
        (make_job(replace(settings, seed=1), [make_room(0)]), "differs in seed"),
        (make_job(settings, [make_room(0)[:5]]), "differs in data"),
        (make_job(settings, [make_room(0)], base=load_model(model)), "differs in start"),
    ):
        with pytest.raises(PlanspotError, match=cause):
            train(job, tmp_path)
    (tmp_path / "checkpoint.safetensors").write_bytes(b"cut short")
    with pytest.raises(PlanspotError, match="damaged"):
        train(make_job(settings, [make_room(0)]), tmp_path)
    (tmp_path / "checkpoint.safetensors").unlink()
    with pytest.raises(PlanspotError, match="would overwrite"):
        train(make_job(settings, [make_room(0)]), tmp_path)
    assert model.read_bytes() == before


def test_train_divergence_raises(tmp_path):
    with pytest.raises(PlanspotError, match="lower rate"):
        train(make_job(choose_settings("gat-cadnet-small", steps=20, rate=1e20), [make_room(0)]), tmp_path)
