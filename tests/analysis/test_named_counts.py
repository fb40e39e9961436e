import json

import ezdxf
import openpyxl
import pytest
from small_flat import write_apartment
from typer.testing import CliRunner

import planspot
from planspot.cli.app import app


def draw_socket(layout, x=0, y=0, size=1):
    layout.add_arc((x, y), 120 * size, 0, 180)
    layout.add_line((x - 120 * size, y), (x + 120 * size, y))
    layout.add_line((x, y + 120 * size), (x + 40 * size, y + 310 * size))


def write_plan(path, has_blocks=True):
    """Write four references to Socket (one nested, one enlarged), a double socket, and two exploded sockets."""
    document = ezdxf.readfile(write_apartment(path))
    space = document.modelspace()
    draw_socket(space, 7000, 1500)
    draw_socket(space, 8000, 1500, size=1.37)
    if has_blocks:
        draw_socket(document.blocks.new("Socket"))
        document.blocks.new("Desk").add_blockref("Socket", (0, 0))
        double = document.blocks.new("Double socket")
        draw_socket(double)
        draw_socket(double, 400)
        space.add_blockref("Socket", (3000, 1500))
        space.add_blockref("Socket", (4000, 1500), {"rotation": 90, "xscale": -1})
        space.add_blockref("Socket", (5000, 1500), {"xscale": 2, "yscale": 2})
        space.add_blockref("Desk", (5000, 5000))
        space.add_blockref("Double socket", (7000, 5500))
    document.save()
    return path


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return planspot.spot(write_plan(tmp_path_factory.mktemp("plan") / "plan.dxf"))


def run_cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_count_blocks_includes_nested_references(result):
    actual = {entry.name: entry.total for entry in result.count_blocks()}

    assert actual == {"B1": 3, "B2": 4, "B3": 4, "Socket": 4, "Desk": 1, "Double socket": 1}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"block": "SOCKET"}, 5),
        ({"block": "socket", "scaled": True}, 6),
        ({"block": "*socket"}, 6),
        ({"box": (6800, 1400, 7200, 1900)}, 6),
        ({"box": (7200, 1900, 6800, 1400), "scaled": True}, 8),
    ],
)
def test_find_block_or_box_counts_copies_under_name(result, query, expected):
    assert result.find(**query, name="power socket").counts() == {"power socket": expected}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({}, "exactly one of"),
        ({"like": 1, "block": "Socket"}, "exactly one of"),
        ({"like": "Socket"}, "for a block name, use `block`"),
        ({"block": "Sockte"}, "similar names are Socket"),
        ({"box": (0, -900, 10, -800)}, "no stroke lies wholly in"),
        ({"box": (0, 0, 1)}, "four numbers"),
        ({"block": "Socket", "name": " "}, "not blank"),
        ({"block": "Socket", "name": "Wall"}, "uncounted class"),
    ],
)
def test_find_invalid_query_raises(result, query, message):
    with pytest.raises(planspot.PlanspotError, match=message):
        result.find(**query)


def test_find_command_name_becomes_line_of_project_schedule(tmp_path):
    write_plan(tmp_path / "set" / "level 1.dxf", has_blocks=False)
    source = write_plan(tmp_path / "set" / "level 2.dxf")
    content = source.read_bytes()

    outputs = [
        run_cli("find", source.parent, "--block", "socket", "--name", "socket", "--workers", 1) for _ in range(2)
    ]
    run_cli("takeoff", source.parent, "-o", tmp_path / "out", "--workers", 1)

    assert all("Total on all floors: 6" in text for text in outputs)
    assert json.loads((tmp_path / "out" / "level 2.json").read_bytes())["counts"]["socket"] == 5
    rows = openpyxl.load_workbook(tmp_path / "out" / "takeoff.xlsx", data_only=True)["Summary"].values
    assert next(row for row in rows if row[1] == "socket")[3:6] == (1, 5, 6)
    assert len(source.with_name("level 2.dxf.corrections.jsonl").read_text().splitlines()) == 1
    assert source.read_bytes() == content


def test_blocks_command_lists_names_with_counts(result):
    rows = [line.split() for line in run_cli("blocks", result.drawing.source).splitlines()]

    assert ["B1", "3", "3", "3", "door"] in rows
