"""Every command, flag, Python name and key that the user docs show, now or in an earlier release, works."""

import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest
import typer.main

import planspot
from planspot import datasets, metrics, rules
from planspot.cli.app import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PIPELINE_FLAGS = "--units --scale --pages --xref-folder --dwg-reader --priors --layers --model"
BUILD_FLAGS = "--output -o --layers --taxonomy --units --model --no-model --workers --ray"
RELEASED_FLAGS = {
    "spot": f"--output -o --format -f --region {PIPELINE_FLAGS}",
    "example": "--output -o --format -f",
    "find": f"--like --output -o --format -f {PIPELINE_FLAGS}",
    "review": f"--port --browser --no-browser --host --token {PIPELINE_FLAGS}",
    "generate": "--count -n --output -o --seed --symbols --building --area",
    "train": "--output -o --preset --config --from --steps --epochs --batch --rate --fraction --generated --symbols "
    "--hold-out --native --image-weights --workers --seed --show",
    "eval": "--model --results --output -o --split --whole --native --classes --priors",
    "dataset build": f"{BUILD_FLAGS} --max-deviation --chunk-size --overlap --seed --types --keep-names "
    "--private --redo",
    "dataset layers": f"{BUILD_FLAGS} --force",
    "dataset stats": "--output -o --native",
    "dataset import": "--output -o --native --workers",
    "dataset export": "--output -o --format -f --split --pixels",
}


def find_code_blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return {page.name: blocks for page in PAGES if (blocks := pattern.findall(page.read_text(encoding="utf-8")))}


def get_flags(arguments):
    """Return the flags of the subcommand that `arguments` start with, global flags included."""
    command = typer.main.get_command(app)
    parameters = list(command.params)
    words = (argument for argument in arguments if not argument.startswith("-"))
    while hasattr(command, "commands"):
        command = command.commands[next(words)]
    return {flag for parameter in parameters + command.params for flag in parameter.opts + parameter.secondary_opts}


@pytest.fixture
def result(tmp_path, monkeypatch):
    """Spot a small apartment, in a working directory with the files that the docs' examples name."""
    shutil.unpack_archive(Path(__file__).with_name("version1.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)
    shutil.copy("archive/flat.dxf", "level3.dwg")
    Path("layers.csv").write_text("layer,class\nA-WALL,wall\n")
    return planspot.spot("level3.dwg", priors="auto", layers="layers.csv", model=None, corrections=True, units="mm")


@pytest.mark.parametrize("command", RELEASED_FLAGS)
def test_command_keeps_released_flags(command):
    assert set(RELEASED_FLAGS[command].split()) <= get_flags(command.split())


@pytest.mark.parametrize("page", find_code_blocks("sh"))
def test_shell_examples_use_existing_commands_and_flags(page):
    script = "\n".join(find_code_blocks("sh")[page]).replace("\\\n", " ")
    for line in re.findall(r"(?:^|/bin/|-m )planspot (.+)", script, re.MULTILINE):
        arguments = shlex.split(line, comments=True)
        assert {argument for argument in arguments if re.match(r"--?[a-z]", argument)} <= get_flags(arguments), line


@pytest.mark.parametrize("page", find_code_blocks("python"))
def test_python_examples_run(page, result):
    source = "\n".join(find_code_blocks("python")[page])
    if "planspot.training" in source:
        pytest.importorskip("torch")
        source = re.sub(r"steps=[\d_]+", "steps=1", source)
    # The stored dataset has a single drawing, which is in the training split.
    source = source.replace('"set", "test"', '"set", "train"')

    exec(compile(source, page, "exec"), {"planspot": planspot, "result": result, "__name__": "__main__"})


def test_result_keeps_released_members(result):
    door = result.only("door").symbols[0]

    assert result.counts() == result.counts(0) == result.region(1).counts() == {"door": 3, "window": 4, "column": 4}
    assert (door.name, door.view, door.counted, len(door.rows), len(door.bbox_mm)) == ("door", 0, True, 5, 4)
    assert (door.kind, door.evidence.name, door.score > 0.5) == ("single_door", "LAYER", True)
    assert len(result.find(door.id).symbols) == 3
    assert len(result.segments) == len(result.symbols) + 1
    assert result.warnings == ()
    assert {len(getattr(result, name)) for name in ("label", "kind", "instance", "score", "evidence", "view")} == {107}
    assert len(result[result.label == result.taxonomy.names.index("door")]) == 15
    assert planspot.Result.load(result.save("saved.json"), result.drawing).counts() == result.counts()
    assert "<iframe" in result._repr_html_()


def test_drawing_keeps_released_members(result):
    drawing = planspot.read("level3.dwg", units="mm", scale=None, pages=None, xref_folders=[], dwg_reader="auto")

    columns = [getattr(drawing, name) for name in ("ids", "layer", "linetype", "reference", "colour", "lineweight")]
    columns += [getattr(drawing.strokes, name) for name in ("shape", "ends", "lengths", "bounds")]
    assert {len(column) for column in (*columns, drawing.origin, drawing.strokes.flattened())} == {107}
    assert ("A-DOOR" in drawing.layers, len(drawing.linetypes) > 0, len(drawing.references)) == (True, True, 11)
    assert (drawing.scale.mm_per_unit, drawing.extent_mm) == (1, (-100, -100, 9300, 7300))
    assert (len(drawing.texts), drawing.skipped, drawing.warnings) == (0, {}, ())


def test_subpackages_keep_released_names(result):
    from planspot.analysis import symbol_types
    from planspot.core import Drawing, Strokes
    from planspot.generator import SymbolLibrary, generate
    from planspot.readers import read

    table = rules.NameTable.load("layers.csv")
    chunks = datasets.load("set", "train", whole=False)
    scores = metrics.evaluate([(chunks[0], chunks[0])])
    Path("classes.toml").write_text("[sprinkler]\ncountable = true\n[other]\n")

    assert rules.label(read("level3.dwg"), table).counts() == result.counts()
    assert rules.flags(result.drawing, rules.NameTable.default()) == chunks.flags(0)[:0] == []
    assert symbol_types(result)[result.only("door").symbols[0].id] == "D1"
    assert (scores.pq, scores.wf1, scores.map) == pytest.approx((100, 100, 100))
    assert (scores.standard.classes["door"].rq, scores.published.total.pq) == pytest.approx((100, 100))
    assert all(map(callable, (metrics.Evaluation, metrics.standard_counts, metrics.published_counts, metrics.Segments)))
    assert planspot.Taxonomy.load("classes.toml").names == ("sprinkler", "other")
    assert len(generate(7, building="school", area_m2=300, standard_layers=True).only("wall")) > 0
    assert len(planspot.spot(Drawing.of(Strokes.lines([[0, 0]], [[4000, 0]])))) == 1
    assert "leave_out_repos" in SymbolLibrary.load.__annotations__


def test_json_keeps_released_keys(result):
    expected = json.loads(Path("flat.json").read_text())

    actual = json.loads(result.save("saved.json").read_text())

    assert set(expected) <= set(actual)
    assert set(expected["scale"]) <= set(actual["scale"])
    assert set(expected["views"][0]) <= set(actual["views"][0])
    for expected_segment, actual_segment in zip(expected["segments"], actual["segments"], strict=True):
        assert set(expected_segment) <= set(actual_segment)


def test_schedule_keeps_released_columns(result):
    expected = "id class kind type x_mm y_mm length_mm depth_mm angle_degrees width_mm score evidence view layer entity"

    header, *rows = csv.reader(result.save("saved.csv").read_text(encoding="utf-8-sig").splitlines())

    assert header[:15] == expected.split()
    assert len(rows) == 11


def test_dataset_keeps_released_columns(result):
    datasets.build("archive", "rebuilt", datasets.Settings(), workers=1)

    expected, actual = (pyarrow.parquet.read_table(f"{name}/chunks") for name in ("set", "rebuilt"))

    assert set(expected.column_names) <= set(actual.column_names)
    assert np.array_equal(np.sort(actual["label"][0].as_py()), np.sort(expected["label"][0].as_py()))
