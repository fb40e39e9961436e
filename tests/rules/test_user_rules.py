"""A user's table takes precedence over block names and over the model."""

import pytest
from small_flat import COUNTS, STANDARD, write_apartment

import planspot
from planspot import rules


def count_symbols(labeller, tmp_path, rows, **options):
    (tmp_path / "layers.csv").write_text(f"layer,class,applies_to\n{rows}\n")
    path = write_apartment(tmp_path / "plan.dxf", block_names=("DOOR", "B2", "B3"), **options)
    if labeller == "model":
        return planspot.spot(path, layers=tmp_path / "layers.csv").counts()
    return rules.label(planspot.read(path), rules.NameTable.load(tmp_path / "layers.csv")).counts()


@pytest.mark.parametrize("labeller", ["model", "rules"])
@pytest.mark.parametrize(
    ("rows", "blocks", "expected"),
    [
        ("A-DOOR-DEMO,other", True, {"window": 4, "column": 4}),
        ("A-DOOR-DEMO,other", False, {"window": 4, "column": 4}),
        ("A-DOOR-DEMO,hydrant", True, {"window": 4, "column": 4, "hydrant": 3}),
        ("A-DOOR-DEMO,window|door", True, COUNTS),
        ("A-DOOR-DEMO,other\nDOOR,window,block", True, {"window": 7, "column": 4}),
    ],
)
def test_user_rule_overrides_block_name_and_geometry(tmp_path, labeller, rows, blocks, expected):
    layers = STANDARD | {"door": "A-DOOR-DEMO"}
    assert count_symbols(labeller, tmp_path, rows, layers=layers, blocks=blocks) == expected


def test_user_rule_that_repeats_built_in_rule_keeps_door_blocks_on_wall_layer(tmp_path):
    assert count_symbols("rules", tmp_path, "A-WALL,wall", layers=STANDARD | {"door": "A-WALL"}) == COUNTS


def test_spot_unused_rule_adds_diagnostic(tmp_path):
    (tmp_path / "layers.csv").write_text("layer,class\nA-DOR,door\n")
    result = planspot.spot(write_apartment(tmp_path / "plan.dxf"), layers=tmp_path / "layers.csv")
    assert result.drawing.diagnostics[-1].parameters == {"listing": "'A-DOR'"}
