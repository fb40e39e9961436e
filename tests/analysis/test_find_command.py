import json

import ezdxf
import pytest
import typer
from typer.testing import CliRunner

from planspot.cli.find import register_commands


@pytest.fixture
def plan(tmp_path):
    """Write three doors: a block, its mirrored copy, and loose strokes."""
    document = ezdxf.new(units=4)
    space, block = document.modelspace(), document.blocks.new("DOOR")
    for layout in (block, space):
        layout.add_line((0, 0), (0, 900))
        layout.add_arc((0, 0), 900, 0, 90)
    handle = space.add_blockref("DOOR", (3000, 0)).dxf.handle
    space.add_blockref("DOOR", (6000, 0), {"xscale": -1, "rotation": 30})
    document.saveas(tmp_path / "plan.dxf")
    return tmp_path / "plan.dxf", handle


def run_find(*arguments):
    app = typer.Typer()
    register_commands(app)
    return CliRunner().invoke(app, ["find", *map(str, arguments), "--units", "mm"], catch_exceptions=False).output


def test_find_command_lists_and_writes_copies_of_entity_or_symbol(plan, tmp_path):
    path, handle = plan
    assert "plan.dxf: 3 of this door" in run_find(path, "--like", f"@{handle}", "-o", tmp_path / "out", "-f", "csv")
    assert {file.name for file in (tmp_path / "out").glob("p*")} == {
        f"plan.copies.{s}" for s in ("json", "html", "csv")
    }
    saved = json.loads((tmp_path / "out" / "plan.copies.json").read_text())
    assert saved["counts"] == {"door": 3}
    assert "3 of this door" in run_find(path, "--like", saved["segments"][0]["id"])
