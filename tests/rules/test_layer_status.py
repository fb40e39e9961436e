import json
from dataclasses import replace

import ezdxf
import numpy as np
import pytest
from sheet_sketches import make_door

import planspot
from planspot.core import TEXT, Drawing, PlanspotError, References, Status
from planspot.rules import NameTable, assign_layer_statuses

LAYERS = {
    Status.DEMOLISH: [
        "A-DOOR-DEMO",
        "A-WALL-FULL-D",
        "Türen_Abbruch",
        "Muros a demoler",
        "拆除墙体",
        "Демонтаж",
        "Existing to be removed",
    ],
    Status.NEW: ["A-DOOR-NEWW", "A-DOOR-N", "Puertas nuevas", "Wand Neubau"],
    Status.EXISTING: ["A-GLAZ-EXST", "Bestand Fenster", "Murs existants", "原有门窗"],
    Status.NONE: ["A-DOOR", "DOOR-D", "Newel", "Demountable partitions", "demo plan|A-DOOR", "0"],
}


def load_table(tmp_path, text):
    path = tmp_path / "layers.csv"
    path.write_text(text, encoding="utf-8")
    return NameTable.load(path)


def get_status(layer, table):
    return assign_layer_statuses(Drawing.of(make_door(), layers=(layer,)), table).status[0]


@pytest.mark.parametrize(("layer", "expected"), [(name, status) for status in LAYERS for name in LAYERS[status]])
def test_assign_layer_statuses_reads_layer_name(layer, expected):
    assert get_status(layer, NameTable.default()) == expected


@pytest.mark.parametrize(
    ("row", "layer", "expected"),
    [
        ("A-DOOR-DEMO,door,", "A-DOOR-DEMO", Status.NONE),
        ("A-DOOR*,door,", "A-DOOR-DEMO", Status.DEMOLISH),
        ("A-DOOR-EXST,door,", "A-DOOR-EXST", Status.EXISTING),
        ("PHASE0*,door,Demolish", "PHASE0-DOORS", Status.DEMOLISH),
        ("*DEMO,door,none", "A-DOOR-DEMO", Status.NONE),
    ],
)
def test_assign_layer_statuses_prefers_user_table(tmp_path, row, layer, expected):
    assert get_status(layer, load_table(tmp_path, f"layer,class,layer_status\n{row}\n")) == expected


def test_name_table_load_invalid_status_raises(tmp_path):
    with pytest.raises(PlanspotError, match="line 2: layer_status is 'old'"):
        load_table(tmp_path, "layer,class,layer_status\nA,door,old\n")


def test_drawing_status_comes_from_enclosing_reference():
    references = References(np.array(["A", "B"], TEXT), *np.array([[0, 0], [-1, 0], [1, 0]], np.int32))
    drawing = Drawing.of(make_door(), layers=("A-DOOR", "A-DOOR-DEMO"), blocks=("door",), references=references)
    drawing = replace(drawing, reference=np.array([1, -1], np.int32))
    assert assign_layer_statuses(drawing, NameTable.default()).status.tolist() == [Status.DEMOLISH, Status.NONE]


def test_spot_leaves_demolished_symbols_out_of_totals(tmp_path):
    document = ezdxf.new(units=4)
    space = document.modelspace()
    for index, layer in enumerate(["A-DOOR-NEWW", "A-DOOR-EXST", "A-DOOR-DEMO"]):
        x = 3000 * index
        space.add_line((x, 0), (x, 900), {"layer": layer})
        space.add_arc((x, 0), 900, 0, 90, dxfattribs={"layer": layer})
    for x0, y0, x1, y1 in [
        (-2100, -200, 0, 0),
        *((x, -200, x + 2100, 0) for x in (900, 3900, 6900)),
        (-2100, 4000, 9000, 4200),
        (-2300, -200, -2100, 4200),
        (9000, -200, 9200, 4200),
    ]:
        space.add_lwpolyline([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], close=True, dxfattribs={"layer": "A-WALL"})
    document.saveas(path := tmp_path / "plan.dxf")

    result = planspot.spot(path)
    saved = json.loads(result.save(tmp_path / "plan.json").read_bytes())
    loaded = planspot.Result.load(tmp_path / "plan.json", planspot.read(path))

    assert result.counts() == result.counts(0) == saved["counts"] == saved["views"][0]["counts"] == {"door": 2}
    assert {entry["status"] for entry in saved["segments"] if "id" in entry} == {"new", "existing"}
    assert [entry["status"] for entry in saved["uncounted"]] == ["demolish"]
    assert "demolished_symbols" in [entry["code"] for entry in saved["diagnostics"]]
    assert len(result.save(tmp_path / "plan.csv").read_bytes().splitlines()) == 3
    assert (loaded.counts(), loaded.warnings) == (result.counts(), result.warnings)
    assert planspot.spot(path, layers=load_table(tmp_path, "layer,class\nA-DOOR-DEMO,door\n")).counts() == {"door": 3}
