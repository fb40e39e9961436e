import json
from dataclasses import replace

import ezdxf
import numpy as np
import pytest
from floor_plans import make_two_rooms
from sample_spotting import make_box, make_door

from planspot import Result
from planspot.core import Evidence, Scale, View


def make_result(mm_per_unit=1.0):
    """Return the two rooms, with a door (id 4) in the middle of one and a toilet (id 5) outside."""
    builder = make_two_rooms(names=("Kitchen\n104", "Office"))
    builder.add_part("door", make_door(5000, 2000))
    builder.add_part("toilet", make_box(9000, 0, 9400, 700))
    spotting = builder.build_spotting()
    return Result.from_spotting(replace(spotting, drawing=replace(spotting.drawing, scale=Scale(mm_per_unit))))


def save_and_read(result, tmp_path):
    return json.loads(result.save(tmp_path / "plan.json").read_bytes())


def test_save_json_lists_walls_rooms_openings_and_floors(tmp_path):
    actual = save_and_read(make_result(), tmp_path)
    room = actual["rooms"][0]
    assert (room["name"], room["number"], room["area_m2"], room["perimeter_m"]) == ("Kitchen", "104", 13.16, 15)
    assert sorted(room["polygon_mm"][0]) == [[150, 150], [150, 4850], [2950, 150], [2950, 4850]]
    (wall,) = (wall for wall in actual["walls"] if not wall["is_exterior"])
    assert sorted(wall["centreline_mm"]) == [[3000, 0], [3000, 5000]]
    assert (wall["thickness_mm"], wall["length_mm"], wall["openings"]) == (100, 5000, [3])
    (opening,) = (opening for opening in actual["openings"] if opening["symbol"] == 3)
    assert (opening["wall"], opening["width_mm"], sorted(opening["rooms"])) == (wall["id"], 800, [0, 1])
    assert (actual["floors"][0]["gross_area_m2"], actual["floors"][0]["net_area_m2"]) == (43.99, 35.72)


def test_save_json_lowers_scores_of_symbols_that_the_building_contradicts(tmp_path):
    actual = save_and_read(make_result(), tmp_path)
    findings = {finding["symbol"]: finding["code"] for finding in actual["findings"]}
    assert findings == {4: "opening_without_wall", 5: "fixture_without_room"}
    scores = {segment["id"]: segment["score"] for segment in actual["segments"] if "id" in segment}
    assert scores == {1: 0.9, 2: 0.9, 3: 0.9, 4: 0.63, 5: 0.63}


def test_findings_omit_symbols_that_a_person_labelled():
    result = make_result()
    assert replace(result, evidence=np.full(len(result), Evidence.PERSON, np.uint8)).findings == []


def test_load_restores_building_and_scores_of_several_views(tmp_path):
    result = make_result()
    views = (View("plan", (0, 0, 9400, 5000)), View("detail", (2000, 0, 4000, 5000), counted=False))
    result = replace(result, views=views, view=np.zeros(len(result), np.int32))
    expected = save_and_read(result, tmp_path)
    assert len(expected["rooms"]) == 2
    assert save_and_read(Result.load(tmp_path / "plan.json", result.drawing), tmp_path) == expected


def test_save_dxf_has_wall_and_room_layers_in_source_units(tmp_path):
    modelspace = ezdxf.readfile(make_result(1000.0).save(tmp_path / "plan.dxf")).modelspace()
    assert len(modelspace.query('LWPOLYLINE[layer=="A-WALL-CNTR"]')) == 5
    kitchen, _ = modelspace.query('LWPOLYLINE[layer=="A-AREA"]')
    (outline,) = modelspace.query('LWPOLYLINE[layer=="A-AREA-GROS"]')
    assert kitchen.closed
    assert np.ptp(kitchen.get_points("xy"), axis=0) == pytest.approx([2.8, 4.7], abs=1e-4)
    assert np.ptp(outline.get_points("xy"), axis=0) == pytest.approx([8.3, 5.3], abs=1e-4)
    labels = [text.dxf.text for text in modelspace.query('TEXT[layer=="A-AREA-IDEN"]')]
    assert labels == ["104 Kitchen 13.16 m²", "Office 22.56 m²"]
