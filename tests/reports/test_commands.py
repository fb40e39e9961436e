"""`planspot dataset` and `planspot eval`, and the pages that they write."""

import json

import pytest
from archives import write_archive
from typer.testing import CliRunner

from planspot import datasets, writers
from planspot.cli.app import app
from planspot.core import PlanspotError


def run_cli(*arguments):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    write_archive(root / "archive/schools", range(3))
    write_archive(root / "archive", [3, 4])
    (root / "types.csv").write_text("File;Building type\nschools;<b>school\nPLAN3;house\n")
    options = ["--units", "mm", "--workers", "1", "--no-model", "--types", root / "types.csv"]
    assert "5 passed, 0 rejected" in run_cli("dataset", "build", root / "archive", "-o", root / "set", *options)
    return root


def test_dataset_stats_writes_counts_and_escaped_page(root, tmp_path):
    run_cli("dataset", "stats", root / "set", "-o", tmp_path)
    stats = json.loads((tmp_path / "set.stats.json").read_bytes())
    assert (sum(stats["drawings"].values()), stats["area_m2"]["drawings"]["100 to 1,000"]) == (5, 5)
    door = {"primitives": 30, "instances": 15, "length_m": pytest.approx(15 * 0.9 * (1 + 3.14159 / 2), rel=1e-4)}
    assert (stats["classes"]["door"], stats["groups"]["structure"]["primitives"]) == (door, 200)
    assert stats["building_types"] == {"<b>school": 3, "house": 1}
    page = (tmp_path / "set.stats.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;school" in page and "<b>school" not in page and page.count("<svg") == 9


def test_dataset_layers_existing_table_raises(root, tmp_path):
    command = ["dataset", "layers", root / "archive", "-o", tmp_path / "t.csv", "--units", "mm", "--workers", "1"]
    assert "2 layer names in 5 drawings: 2 known by name" in run_cli(*command)
    page = (tmp_path / "t.html").read_text(encoding="utf-8")
    assert page.count("data:image/png;base64,iVBOR") == 2 and "<b>A-DOOR</b> <code>door</code>" in page
    with pytest.raises(PlanspotError, match="may contain your edits"):
        run_cli(*command)


def test_dataset_export_and_import_preserve_splits(root, tmp_path):
    assert "door of unknown kind as single_door" in run_cli(
        "dataset", "export", root / "set", "-o", tmp_path / "svg", "-f", "floorplancad"
    )
    run_cli("dataset", "import", tmp_path / "svg", "-o", tmp_path / "imported")
    before, after = datasets.load(root / "set"), datasets.load(tmp_path / "imported")
    assert sorted(zip(after.names, after.splits, strict=True)) == sorted(zip(before.names, before.splits, strict=True))


def test_eval_missing_result_counts_as_false_negatives(root, tmp_path):
    plans = datasets.load(root / "set", whole=True)
    for plan in plans[1:]:
        writers.write_output(plan, tmp_path / f"saved/{plan.drawing.name}.json")
    stdout = run_cli("eval", root / "set", "--whole", "--split", "all", "--results", tmp_path / "saved", "-o", tmp_path)
    scores = json.loads((tmp_path / "set.eval.json").read_bytes())
    assert (scores["standard"]["total"]["tp"], scores["standard"]["total"]["fn"], scores["no_result"]) == (16, 4, 1)
    assert scores["pq"] == pytest.approx(100 * 16 / 18) and "88.9" in stdout
    page = (tmp_path / "set.eval.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 3 and f"Truth of {plans.names[0]}" in page


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[", "not a planspot result"),
        ('{"format": 9}', "newer"),
        ('{"segments": [{"class": "wall", "entities": ["x"]}]}', "not strokes of"),
    ],
)
def test_eval_invalid_result_raises(root, tmp_path, text, cause):
    (tmp_path / f"{datasets.load(root / 'set', 'test').names[0]}.json").write_text(text)
    with pytest.raises(PlanspotError, match=cause):
        run_cli("eval", root / "set", "--results", tmp_path, "-o", tmp_path)


def test_eval_by_default_scores_shipped_model_on_test_split(root, tmp_path):
    run_cli("eval", root / "set", "-o", tmp_path)
    scores, chunks = json.loads((tmp_path / "set.eval.json").read_bytes()), datasets.load(root / "set", "test")
    assert (scores["samples"], sum(map(sum, scores["confusion"]["strokes"]))) == (len(chunks), sum(map(len, chunks)))
