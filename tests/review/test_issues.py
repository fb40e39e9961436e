"""The flags of the queue, through the HTTP interface."""

import base64
from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from review_server import make_workspace
from sample_spotting import make_apartment, make_box, make_door, make_spotting
from two_rooms import make_two_rooms

from planspot import writers
from planspot.analysis import Takeoff
from planspot.core import PlanspotError, Status, Strokes
from planspot.pipeline import Pipeline
from planspot.review import Workspace, create_app
from planspot.review.issues import find_building_issues
from planspot.review.lengths import parse_length

QUERY = {"drawing": "plan.dxf"}


def make_client(workspace):
    return TestClient(create_app(workspace), "http://127.0.0.1:8765")


def post_edit(client, **request):
    response = client.post("/api/edit", params=QUERY, json=client.get("/api/version", params=QUERY).json() | request)
    return response.raise_for_status()


def get_flags(client, route="flags"):
    """Return the rows of each flag by its key."""
    content = client.get(f"/api/{route}", params=QUERY).json()
    rows, offsets = (np.frombuffer(base64.b64decode(content[name]["base64"]), "<i4") for name in ("rows", "offsets"))
    return {flag["key"]: rows[offsets[i] : offsets[i + 1]].tolist() for i, flag in enumerate(content["flags"])}


def test_flags_describe_symbols_of_result_and_follow_edits(source):
    door_with_jamb = Strokes.concatenate([make_door(0, 0), Strokes.lines([1000, -100], [1070, -100])])
    parts = [("door", "A-DOOR", door_with_jamb, 1), ("door", "A-DOOR", Strokes.lines([5000, 0], [5070, 0]), 1)]
    parts.append(("other", "A-DOOR", make_door(8000, 0), 0.1))
    client = make_client(make_workspace(source, lambda path: make_spotting(parts, source=path)))
    assert get_flags(client) == {"implausible_size 3": [3], "uncounted_candidate 4": [4, 5]}
    post_edit(client, action="strokes", parts=[{"name": "other", "whole": True, "rows": [3]}])
    assert get_flags(client) == {"uncounted_candidate 4": [4, 5]}


def test_flags_include_missed_opening_with_its_strokes(source):
    def spot_without_door(path):
        plan = make_two_rooms(path)
        label = np.where(plan.instance >= 0, plan.taxonomy.background, plan.label)
        return replace(plan, label=label, instance=np.full(len(plan), -1), kind=np.full(len(plan), -1))

    client = make_client(make_workspace(source, spot_without_door))
    ((key, rows),) = get_flags(client, "quantities").items()
    assert (key.split()[0], rows) == ("missed_opening", [16, 17])
    post_edit(client, action="accept", accepted=[key])
    assert get_flags(client, "quantities") == {}


def test_flags_accepted_with_keys_of_first_release_are_closed(source):
    parts = [("other", "0", make_box(0, 0, 5000, 5000), 1), ("other", "Qwerty", make_box(100, 100, 4000, 4000), 1)]
    parts.append(("door", "DOOR_WINDOW", make_door(0, 0), 1))
    client = make_client(make_workspace(source, lambda path: make_spotting(parts, source=path)))
    assert set(get_flags(client)) == {"layer_zero 0", "unknown_layer Qwerty", "ambiguous_layer DOOR_WINDOW"}
    keys = ["4 strokes are on layer 0", "layer Qwerty is not in the table", "layer DOOR_WINDOW may be door or window"]
    post_edit(client, action="accept", accepted=keys)
    assert get_flags(client) == {}


def test_flags_use_layers_table_and_unused_rows_are_reported(tmp_path):
    source = writers.write_output(make_apartment(), tmp_path / "plan.dxf")
    source.write_bytes(source.read_bytes().replace(b"A-WALL", b"Qwerty"))
    (tmp_path / "layers.csv").write_text("layer,class\nQwerty,wall\nAbsent,door\n")
    assert "unknown_layer Qwerty" in get_flags(make_client(Workspace(source, Pipeline())))
    client = make_client(Workspace(source, Pipeline(layers=tmp_path / "layers.csv")))
    assert "unknown_layer Qwerty" not in get_flags(client)
    diagnostics = client.get("/api/open").json()["diagnostics"]
    (warning,) = [entry["message"] for entry in diagnostics if entry["code"] == "unused_name_rules"]
    assert "Absent" in warning and "Qwerty" not in warning


@pytest.mark.parametrize(
    ("text", "expected"),
    [("900", 900), ("3,6 m", 3600), ("3,600 m", 3600), ("3,600mm", 3600), (" 90 CM", 900), ("2'-6 1/2\"", 774.7)],
)
def test_parse_length_accepts_metric_and_imperial_forms(text, expected):
    assert parse_length(text, "mm") == pytest.approx(expected)


@pytest.mark.parametrize("text", ["", "900", "-1 m", "1,2,3 m", "3 parsecs", "nan m"])
def test_parse_length_without_number_or_unit_raises(text):
    with pytest.raises(PlanspotError, match="is not a length"):
        parse_length(text)


def test_find_building_issues_gap_with_demolished_door_is_not_flagged(source):
    plan = make_two_rooms(source)
    without_door = plan[np.flatnonzero(plan.label != plan.taxonomy.index("door"))]
    assert [issue.key.split()[0] for issue in find_building_issues(Takeoff(without_door))] == ["missed_opening"]
    demolished = replace(plan, drawing=replace(plan.drawing, layer_statuses={"A-DOOR": Status.DEMOLISH}))
    assert find_building_issues(Takeoff(demolished)) == []
