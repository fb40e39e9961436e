import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace

import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient
from review_server import make_workspace
from sample_spotting import make_apartment, make_door, make_spotting

from planspot import corrections, datasets, writers
from planspot.core import PlanspotError
from planspot.pipeline import Pipeline
from planspot.review import Workspace, create_app, serve_workspace

BASE_URL = "http://127.0.0.1:8765"
TOKEN = "a secret; of some length"
REMOVE_DOOR = {"action": "strokes", "parts": [{"name": "other", "whole": True, "rows": [4, 5]}]}


def spot_stub(path):
    """Return the sample apartment, translated by the x offset that the file contains."""
    if path.read_text() == "broken":
        raise PlanspotError(f"{path}: damaged")
    if path.read_text() == "door":
        return make_spotting([("door", "doors", make_door(0, 0), 1)], source=path)
    return make_apartment(x=float(path.read_text()), source=path)


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "plans").mkdir()
    for name in ("a.dxf", "b.dxf"):
        (tmp_path / "plans" / name).write_text("0")
    return tmp_path / "plans"


def make_client(path, token=None, url=BASE_URL):
    return TestClient(create_app(make_workspace(path, spot_stub), token), base_url=url)


def post_edit(client, request, drawing="a.dxf"):
    query = {"drawing": drawing}
    return client.post("/api/edit", params=query, json=client.get("/api/version", params=query).json() | request)


def count_doors(path):
    return corrections.apply_corrections(spot_stub(path)).counts().get("door", 0)


def test_summary_reports_status_or_error_per_drawing(directory):
    (directory / "c.dxf").write_text("broken")
    client = make_client(directory)
    post_edit(client, REMOVE_DOOR)
    post_edit(client, {"action": "finish"}, "b.dxf")
    a, b, c = (client.get("/api/summary", params={"drawing": f"{name}.dxf"}).json() for name in "abc")
    assert (a["editCount"], a["finished"], a["counts"]["door"], a["queuedSymbolCount"]) == (1, False, 2, 2)
    assert a["flagCount"] > 0
    assert (b["finished"], b["flagCount"], b["queuedSymbolCount"]) == (True, 0, 0)
    assert "c.dxf: damaged" in c["error"]


def test_finish_preserves_counts_under_another_prediction(directory):
    post_edit(make_client(directory), {"action": "finish"})
    prediction = spot_stub(directory / "a.dxf")
    label = np.full(len(prediction), prediction.taxonomy.index("door"))
    prediction = replace(prediction, label=label, instance=np.arange(len(prediction)))
    assert corrections.apply_corrections(prediction).counts() == make_apartment().counts()


def test_propagate_rule_applies_and_undoes_in_all_drawings(directory):
    client = make_client(directory)
    post_edit(client, {"action": "layer", "layer": "windows", "name": "door", "propagate": True})
    assert (count_doors(directory / "a.dxf"), count_doors(directory / "b.dxf")) == (5, 5)
    post_edit(client, {"action": "undo"})
    assert (count_doors(directory / "a.dxf"), count_doors(directory / "b.dxf")) == (3, 3)
    post_edit(client, {"action": "redo"})
    post_edit(client, REMOVE_DOOR, "b.dxf")
    assert post_edit(client, {"action": "undo"}).json()["propagation"] == {"changed": ["b.dxf"], "skipped": []}
    assert (count_doors(directory / "a.dxf"), count_doors(directory / "b.dxf")) == (3, 2)
    post_edit(client, {"action": "redo"})
    assert (count_doors(directory / "a.dxf"), count_doors(directory / "b.dxf")) == (5, 4)


def test_propagate_rule_skips_drawings_without_layer_or_once_finished(directory):
    (directory / "c.dxf").write_text("door")
    client = make_client(directory)
    post_edit(client, {"action": "finish"}, "b.dxf")
    post_edit(client, REMOVE_DOOR, "b.dxf")
    response = post_edit(client, {"action": "layer", "layer": "windows", "name": "door", "propagate": True})
    assert response.json()["propagation"] == {"changed": [], "skipped": ["b.dxf (it was finished)"]}
    assert count_doors(directory / "b.dxf") == 2
    assert not corrections.get_corrections_path(directory / "c.dxf").exists()


def test_edit_with_stale_version_returns_409(directory):
    client = make_client(directory)
    other_server = make_client(directory)
    stale = client.get("/api/version?drawing=a.dxf").json()
    post_edit(other_server, REMOVE_DOOR)
    assert client.post("/api/edit?drawing=a.dxf", json=stale | {"action": "finish"}).status_code == 409


def test_open_after_source_change_reloads_and_lists_mismatches(directory):
    client = make_client(directory)
    stale = {"version": post_edit(client, REMOVE_DOOR | {"summary": "Remove"}).json()["version"]}
    (directory / "a.dxf").write_text("500")
    assert client.post("/api/edit?drawing=a.dxf", json=stale | REMOVE_DOOR).status_code == 409
    mismatches = client.get("/api/open?drawing=a.dxf").json()["state"]["mismatches"]
    assert mismatches == ["Remove: 2 of its 2 strokes were moved or deleted"]


@pytest.mark.parametrize(
    "request_",
    [
        {"action": "undo"},
        {"action": "view", "view": 3},
        {"action": "view", "view": 0, "multiplier": 0},
        {"action": "count", "name": "Wall", "copies": [[4]]},
        {"action": "count", "name": " ", "copies": [[4]]},
        {"action": "place", "name": "wall", "corners": [[0, 0], [900, 200]]},
        {"action": "place", "name": "door", "corners": [[0, 0], [900, 0]]},
        {"action": "place", "name": "door", "id": "absent"},
        {"action": "room", "operation": "name", "points": [[-9000, 0]], "name": "Outside"},
        {"action": "room", "operation": "split", "points": [[4000, 2000], [4000, 2500], [3000, 3000]]},
        {"action": "walls", "lines": [[[3000, 0], [7000, 0]]], "thickness": "thick"},
        {"action": "scale", "scope": "drawing", "method": "length", "value": "3.6", "line": [[0, 0], [900, 0]]},
        {"action": "scale", "scope": "drawing", "method": "ratio", "value": "1:5000", "line": [[0, 0], [900, 0]]},
        {"action": "layer", "layer": "doors", "name": "gazebo"},
        {"action": "strokes", "parts": [{"name": "door", "whole": True, "rows": [-1]}]},
        {"action": "strokes", "parts": [{"name": "door", "whole": True, "rows": [10**30]}]},
        {"action": "strokes", "parts": [{"name": "door", "whole": True, "rows": []}]},
    ],
)
def test_edit_with_invalid_request_returns_422_and_stores_nothing(directory, request_):
    assert post_edit(make_client(directory), request_).status_code == 422
    assert not list(directory.glob("*.jsonl"))


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "plans.example"},
        {"Origin": "http://plans.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_access_control_cross_origin_request_returns_403(directory, headers):
    assert make_client(directory).get("/api/drawings", headers=headers).status_code == 403


def test_open_path_outside_workspace_returns_404(directory):
    outside = directory.parent / "private.dxf"
    outside.write_text("0")
    (directory / "link.dxf").symlink_to(outside)
    client = make_client(directory)
    for name in ("../private.dxf", str(outside), "link.dxf"):
        assert client.get("/api/open", params={"drawing": name}).status_code == 404
    assert client.get("/static/%2e%2e/server.py").status_code == 404
    assert client.post("/api/upload?name=new.dxf", content=b"0").status_code == 403


def test_access_control_non_loopback_host_requires_token(directory):
    with pytest.raises(PlanspotError, match="`token`"):
        serve_workspace(make_workspace(directory, spot_stub), "office.example", None, None, print)
    client = make_client(directory, TOKEN, "http://office.example")
    assert client.get("/api/drawings").status_code == client.get("/?token=wröng").status_code == 401
    assert client.get("/", params={"token": TOKEN}).status_code == client.get("/api/drawings").status_code == 200


def test_upload_stays_in_directory_and_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    client = make_client(None)
    uploads = [("../a.dxf", b"0"), ("a.dxf", b"0"), ("a.dxf", b"5"), ("a.exe", b"0")]
    responses = [client.post("/api/upload", params={"name": name}, content=content).json() for name, content in uploads]
    assert [response.get("name") for response in responses] == ["a.dxf", "a.dxf", "a (2).dxf", None]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a (2).dxf", "a.dxf", "planspot-drawings"]
    assert make_client(None).get("/api/open?drawing=a.dxf").status_code == 200  # as after a restart


def test_remove_moves_upload_and_journal_aside(tmp_path, monkeypatch, directory):
    monkeypatch.chdir(tmp_path)
    client = make_client(None)
    client.post("/api/upload?name=a.dxf", content=b"0")
    post_edit(client, REMOVE_DOOR)
    client.post("/api/remove?drawing=a.dxf")
    assert client.get("/api/drawings").json()["drawings"] == []
    removed = sorted(path.name for path in tmp_path.glob("planspot-drawings/.removed/*/*"))
    assert removed == ["a.dxf", "a.dxf.corrections.jsonl"]
    assert make_client(directory).post("/api/remove?drawing=a.dxf").status_code == 403


def test_state_follows_journal_that_is_replaced_by_one_of_equal_length(directory):
    client, path = make_client(directory), corrections.get_corrections_path(directory / "a.dxf")
    stale = {"version": post_edit(client, REMOVE_DOOR | {"summary": "first"}).json()["version"]}
    path.write_text(path.read_text().replace("first", "other"))
    assert client.get("/api/state?drawing=a.dxf").json()["undo"] == "other"
    assert client.post("/api/edit?drawing=a.dxf", json=stale | {"action": "undo"}).status_code == 409


def test_edit_of_dataset_drawing_propagates_to_chunks(tmp_path):
    source = writers.write_output(make_apartment(), tmp_path / "plans" / "flat.dxf")
    datasets.build(source.parent, tmp_path / "set", workers=1)
    client = make_client(tmp_path / "set")
    (name,) = [drawing["name"] for drawing in client.get("/api/drawings").json()["drawings"]]
    assert client.get("/api/summary", params={"drawing": name}).json()["counts"]["door"] == 3
    rows = datasets.load(tmp_path / "set", whole=True)[0].symbols[0].rows.tolist()
    post_edit(client, {"action": "strokes", "parts": [{"name": "hydrant", "whole": True, "rows": rows}]}, name)
    assert sum(chunk.counts().get("hydrant", 0) for chunk in datasets.load(tmp_path / "set")) == 1


def test_edit_when_server_is_killed_keeps_acknowledged_edits(tmp_path):
    source = writers.write_output(make_apartment(), tmp_path / "flat.dxf")
    command = [sys.executable, "-m", "planspot", "review", source, "--no-browser", "--port", "0"]
    saved = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | {"NO_COLOR": "1"}) as server:
        try:
            client = httpx.Client(base_url=server.stdout.readline().split()[-1], timeout=60, trust_env=False)
            with client, suppress(httpx.TransportError):
                for index in range(10_000):
                    if index == 20:
                        threading.Timer(0.03, server.kill).start()
                    post_edit(client, REMOVE_DOOR | {"summary": str(index)}, "flat.dxf").raise_for_status()
                    saved.append(str(index))
        finally:
            server.kill()
    stored = [entry.summary for entry in corrections.Journal(corrections.get_corrections_path(source)).done]
    assert 20 <= len(saved) < 10_000 and stored[: len(saved)] == saved

    subprocess.run([sys.executable, "-m", "planspot", "spot", source, "-o", tmp_path], check=True)
    segments = json.loads((tmp_path / "flat.json").read_bytes())["segments"]
    corrected = corrections.Journal(corrections.get_corrections_path(source)).done[0].parts[0].ids
    assert set(corrected) <= set(next(segment for segment in segments if segment["class"] == "other")["entities"])


def test_workspace_with_correcting_pipeline_can_undo_stored_edits(tmp_path):
    source = writers.write_output(make_apartment(), tmp_path / "a.dxf")
    pipeline = Pipeline(corrections=True)
    expected = pipeline.spot_file(source).counts()
    layer = make_apartment().taxonomy.classes[make_apartment().taxonomy.index("door")].layer
    edit = corrections.Edit("Remove doors", layer=corrections.LayerRule(layer, "other"))
    corrections.Journal(corrections.get_corrections_path(source)).append_edit(edit)
    client = TestClient(create_app(Workspace(source, pipeline)), BASE_URL)
    assert client.get("/api/summary?drawing=a.dxf").json()["counts"] != expected
    post_edit(client, {"action": "undo"})
    assert client.get("/api/summary?drawing=a.dxf").json()["counts"] == expected
