import json
from dataclasses import replace

import numpy as np
import pytest
from sample_spotting import MARKUP, make_apartment

from planspot import Result, writers
from planspot.analysis import Takeoff
from planspot.core import Diagnostic, Drawing, PlanspotError, Scale, Spotting, Strokes, View


def make_spotting_with_legend():
    spotting = make_apartment()
    views = (View("plan", (0, 0, 6500, 6000), "Level 1"), View("legend", (6500, 0, 10_000, 2000), counted=False))
    return replace(spotting, views=views, view=np.where(spotting.instance == 3, 1, 0))


def test_write_json_contains_counts_scale_and_symbols(tmp_path):
    saved = json.loads(writers.write_output(make_apartment(mm_per_unit=25.4), tmp_path / "flat.JSON").read_bytes())
    assert saved["counts"] == {"door": 3, "window": 2, "column": 1, "furniture": 1}
    assert (saved["format"], saved["mm_per_unit"], saved["extent_mm"]) == (1, 25.4, [0, 0, 10_000, 6000])
    assert (saved["scale"]["decided_by"], saved["skipped"]) == ("door swings", {"IMAGE": 2})
    door = saved["segments"][1]
    assert (door["class"], door["kind"], door["evidence"], door["score"]) == ("door", "single_door", "model", 0.98)
    assert (door["bbox_mm"], door["width_mm"], door["entities"]) == ([1000, 500, 1900, 1400], 900, ["4", "5"])


def test_build_result_dict_lists_legend_symbols_as_uncounted():
    saved = writers.build_result_dict(Takeoff(make_spotting_with_legend()))
    assert saved["counts"]["door"] == sum(segment["class"] == "door" for segment in saved["segments"]) == 2
    assert [segment["id"] for segment in saved["uncounted"]] == [3]
    assert saved["views"][1]["counts"] == {"door": 1}


def test_load_result_restores_labels_at_saved_scale(tmp_path):
    spotting = make_spotting_with_legend()
    path = writers.write_output(spotting, tmp_path / "flat.json")
    loaded = writers.load_result(path, spotting.drawing.apply_scale(Scale(1000)))
    assert writers.build_result_dict(Takeoff(loaded)) == writers.build_result_dict(Takeoff(spotting))


@pytest.mark.parametrize(
    ("content", "drawing", "cause"),
    [
        pytest.param(None, make_apartment(x=50).drawing, "has changed", id="moved"),
        pytest.param(None, make_apartment().drawing[:5], "has changed", id="missing strokes"),
        pytest.param('{"format": 2}', make_apartment().drawing, "newer", id="newer"),
        pytest.param("[1, 2", make_apartment().drawing, "not a planspot result", id="truncated"),
        pytest.param('{"format": 1}', make_apartment().drawing, "not a planspot result", id="no segments"),
        pytest.param('{"segments": []}', make_apartment().drawing, "not a planspot result", id="no scale"),
    ],
)
def test_load_result_mismatched_or_invalid_file_raises(tmp_path, content, drawing, cause):
    path = writers.write_output(make_apartment(), tmp_path / "flat.json")
    if content:
        path.write_text(content)
    with pytest.raises(PlanspotError, match=f"flat.json.*{cause}"):
        writers.load_result(path, drawing)


def test_write_output_to_source_path_raises(tmp_path):
    source = tmp_path / "flat.dxf"
    source.write_text("original")
    with pytest.raises(PlanspotError, match="source drawing"):
        writers.write_output(make_apartment(source=source), tmp_path / "." / "flat.dxf")
    assert source.read_text() == "original"


def test_write_output_unknown_suffix_raises(tmp_path):
    with pytest.raises(PlanspotError, match="json, html"):
        writers.write_output(make_apartment(), tmp_path / "flat.xls")


@pytest.mark.parametrize("suffix", writers.FORMATS)
@pytest.mark.parametrize("strokes", [Strokes.empty(), Strokes.lines([1, 1], [1, 1])], ids=["nothing", "a dot"])
def test_write_output_accepts_unlabelled_drawing_without_extent(tmp_path, suffix, strokes):
    assert (
        writers.write_output(Spotting.from_drawing(Drawing.of(strokes)), tmp_path / f"empty.{suffix}").stat().st_size
        > 0
    )


def test_load_result_missing_file_raises(tmp_path):
    with pytest.raises(PlanspotError, match=r"absent\.json: cannot read the result"):
        Result.load(tmp_path / "absent.json", make_apartment().drawing)


def test_load_result_restores_diagnostics_once(tmp_path):
    drawing = make_apartment().drawing.add_diagnostics(
        Diagnostic("unread", "{count:,} in {name}", count=1200, name="{0}")
    )
    path = writers.write_output(Spotting.from_drawing(drawing), tmp_path / "flat.json")

    assert json.loads(path.read_bytes())["diagnostics"][1] == {
        "code": "unread",
        "parameters": {"count": 1200, "name": "{0}"},
    }
    for target in (drawing, replace(drawing, diagnostics=())):
        actual = writers.load_result(path, target).drawing
        assert actual.diagnostics == drawing.diagnostics
        assert actual.warnings == (f"layer {MARKUP} is odd", "1,200 in {0}")


def test_load_result_without_diagnostics_key_restores_warnings(tmp_path):
    record = writers.build_result_dict(Takeoff(make_apartment())) | {"warnings": ["Layer {x} is empty."]}
    del record["diagnostics"]
    (tmp_path / "flat.json").write_text(json.dumps(record))

    assert Result.load(tmp_path / "flat.json", make_apartment().drawing).warnings == ("Layer {x} is empty.",)


@pytest.mark.parametrize("change", [{"view": 5}, {"evidence": "?"}, {"bbox_mm": None}, {"entities": []}, {"id": 2**70}])
def test_load_result_invalid_segment_raises(tmp_path, change):
    record = writers.build_result_dict(Takeoff(make_spotting_with_legend()))
    record["segments"][1] |= change
    (tmp_path / "flat.json").write_text(json.dumps(record))

    with pytest.raises(PlanspotError, match="not a planspot result"):
        writers.load_result(tmp_path / "flat.json", make_apartment().drawing)


def test_read_result_requires_only_class_and_entities(tmp_path):
    (tmp_path / "other.json").write_text('{"segments": [{"class": "pump", "entities": [3, "4"]}]}')

    actual = writers.read_result(tmp_path / "other.json")

    assert [(segment.name, segment.entities, segment.score) for segment in actual.segments] == [("pump", ["3", "4"], 1)]
    assert (actual.taxonomy, actual.scale) == (None, None)
