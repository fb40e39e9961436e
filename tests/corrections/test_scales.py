"""Stored scales, and the format versions of edits."""

import json
from dataclasses import replace

import numpy as np
import pytest
from plotted_files import make_floor_strokes, plot_strokes, write_pdf
from sample_spotting import make_apartment

import planspot
from planspot import corrections, writers
from planspot.core import SymbolOverride
from planspot.core.geometry.boxes import pad_boxes, union_boxes
from planspot.corrections import Anchor, Edit, Journal, LayerRule, PlacedSymbol, RoomRule, ScaleRule, ViewRule, WallRule
from planspot.pipeline import Pipeline, ReadOptions
from planspot.review import Workspace
from planspot.review.requests import FinishRequest, ScaleRequest

ANCHOR = Anchor(1, [[0.0, 0.0], [900.0, 200.0]])


def get_door_widths(drawing):
    """Return the radius of the first swing on each page of `write_set`."""
    return np.hypot(*drawing.strokes.get_conics()[2].T)[::12].round().tolist()


def write_set(path):
    """Write two pages at 1:100 with doors of 900 mm."""
    content = plot_strokes(make_floor_strokes(), 100) + "BT /F 10 Tf 60 30 Td (SCALE 1:100) Tj ET"
    return write_pdf(path, content, content, size=(1400, 1000))


@pytest.mark.parametrize(("scope", "expected"), [("drawing", [450, 450]), ("page", [900, 450]), ("view", [900, 450])])
def test_apply_stored_scales_resizes_only_its_scope_whatever_pages_are_read(tmp_path, scope, expected):
    source = write_set(tmp_path / "set.pdf")
    drawing = planspot.read(source)
    box = pad_boxes(union_boxes(drawing.strokes.bounds[len(drawing) // 2 :]), 1)
    anchor = None if scope == "drawing" else Anchor.from_points(drawing, box.reshape(2, 2))
    rule = ScaleRule(drawing.scale.mm_per_unit / 2, "measurement", scope, anchor)
    Journal(corrections.get_corrections_path(source)).append_edit(Edit("Scale", scale=rule))
    assert get_door_widths(corrections.apply_stored_scales(drawing)) == expected
    for page_number in (1, 2):
        page = corrections.apply_stored_scales(planspot.read(source, pages=[page_number]))
        assert get_door_widths(page) == [expected[page_number - 1]]


def test_spot_uses_scale_of_review_unless_another_is_given(tmp_path):
    source = writers.write_output(make_apartment(), tmp_path / "flat.dxf")
    session = Workspace(source, Pipeline(ReadOptions(units="2"))).open_session("flat.dxf")
    session.execute_request(FinishRequest(version=session.version, action="finish"))
    assert planspot.spot(source).drawing.scale.mm_per_unit == 2

    fields = {"action": "scale", "scope": "drawing", "method": "length", "value": "3 m", "line": [(0, 0), (2000, 0)]}
    session.execute_request(ScaleRequest(version=session.version, **fields))
    scales = [planspot.spot(source, **options).drawing.scale.mm_per_unit for options in ({}, {"units": "2"})]
    assert [session.base.drawing.scale.mm_per_unit, *scales] == [3, 3, 3]
    overridden = planspot.spot(source, units="mm").drawing
    assert overridden.scale.mm_per_unit == 1
    assert "overridden_scale" in [diagnostic.code for diagnostic in overridden.diagnostics]
    assert planspot.spot(source, corrections=False).drawing.scale.mm_per_unit == 1


@pytest.mark.parametrize(
    ("fields", "expected_format"),
    [
        ({"layer": LayerRule("doors", "wall", "batch"), "accepted": ("key",)}, 1),
        ({"view": ViewRule([0, 0, 1, 1], False)}, 1),
        ({"view": ViewRule([0, 0, 1, 1], True, multiplier=3)}, 2),
        ({"new_class": "socket"}, 2),
        ({"values": {"tag": "", "width_mm": None}}, 2),
        ({"placed": PlacedSymbol("a", "door", ANCHOR, SymbolOverride(tag=""))}, 2),
        ({"room": RoomRule("name", ANCHOR, "Hall")}, 2),
        ({"walls": (WallRule(ANCHOR, 125),)}, 2),
        ({"scale": ScaleRule(2.0, "measurement", "view", ANCHOR)}, 2),
        ({"given_scale": ScaleRule(2.0, "--units")}, 2),
        ({"revokes": "batch"}, 2),
    ],
)
def test_append_edit_stores_earliest_format_and_reads_back(tmp_path, fields, expected_format):
    path = tmp_path / "a.jsonl"
    Journal(path).append_edit(Edit("summary", **fields))
    assert json.loads(path.read_bytes())["format"] == expected_format
    assert Journal(path).done == [Edit("summary", **fields)]


def test_apply_corrections_labels_only_omits_placed_symbols_and_named_counts(tmp_path):
    plan = make_apartment(source=tmp_path / "flat.dxf")
    journal = Journal(corrections.get_corrections_path(plan.drawing.source))
    count = corrections.Corrector(plan).make_stroke_edit("Count", [("gate", True, np.array([4, 5]))])
    journal.append_edit(replace(count, new_class="gate"))
    journal.append_edit(Edit("Place", placed=PlacedSymbol("a", "window", ANCHOR)))
    result = corrections.apply_corrections(plan)
    assert result.counts() == {"door": 2, "window": 3, "column": 1, "furniture": 1, "gate": 1}
    labels = corrections.apply_corrections(plan, labels_only=True)
    assert (len(labels), labels.taxonomy) == (len(plan), plan.taxonomy)
    assert labels.counts() == {"door": 2, "window": 2, "column": 1, "furniture": 1}
