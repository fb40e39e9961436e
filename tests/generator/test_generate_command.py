import json
from collections import Counter

import ezdxf
from typer.testing import CliRunner

from planspot.cli.app import app
from planspot.core import PlanspotError
from planspot.generator import generate


def run_generate(*arguments):
    return CliRunner().invoke(app, ["generate", *map(str, arguments)])


def test_generate_command_writes_dxf_and_labels_that_refer_to_its_entities(tmp_path):
    assert run_generate("-n", 2, "-o", tmp_path, "--seed", 5, "--building", "house", "--area", 90).exit_code == 0
    names = ["plan-000005.dxf", "plan-000005.json", "plan-000006.dxf", "plan-000006.json"]
    assert sorted(path.name for path in tmp_path.glob("plan*")) == names

    plan = generate(6, building="house", area_m2=90, standard_layers=True)
    segments = json.loads((tmp_path / names[3]).read_text())["segments"]
    assert Counter((s["class"], s.get("kind")) for s in segments) == Counter((s.name, s.kind) for s in plan.segments)
    entities = ezdxf.readfile(tmp_path / names[2]).entitydb
    for segment in segments:
        handles = {entity.split(":")[0].split("/")[0] for entity in segment["entities"]}
        layer = plan.taxonomy.classes[plan.taxonomy.index(segment["class"])].layer
        assert {entities[handle].dxf.layer for handle in handles} == {layer}
        if segment["class"] == "door":
            assert [entities[handle].dxftype() for handle in handles] == ["INSERT"]


def test_generate_command_with_unknown_building_writes_nothing(tmp_path):
    assert isinstance(run_generate("-o", tmp_path / "plans", "--building", "castle").exception, PlanspotError)
    assert not list(tmp_path.iterdir())
