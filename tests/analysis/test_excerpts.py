"""The outputs of a selection contain nothing from the rest of the sheet, and load onto an unchanged drawing only."""

import ezdxf
import pytest
from small_flat import write_apartment

import planspot
from planspot.writers import render_output

SELECTIONS = {
    "region": lambda result: result.region((1000, 100, 3000, 2000)),
    "only": lambda result: result.only("door"),
    "mask": lambda result: result[result.drawing.strokes.bounds[:, 2] < 3000],
    "find": lambda result: result.find(result.only("door").symbols[0].id),
}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    path = write_apartment(tmp_path_factory.mktemp("excerpts") / "plan.dxf")
    document = ezdxf.readfile(path)
    space = document.modelspace()
    space.add_text("SECRET fee", height=100, dxfattribs={"insert": (7000, 4000), "layer": "SECRET-NOTES"})
    space.add_text("D12", height=100, dxfattribs={"insert": (1800, 600)})
    space.add_line((7000, 2000), (8000, 2500), {"layer": "SECRET-TENANT"})
    document.save()
    return planspot.spot(path)


def contains_text(result, suffix, text):
    content = render_output(result.takeoff, suffix)
    return text in (content if isinstance(content, str) else content.decode())


@pytest.mark.parametrize("name", SELECTIONS)
def test_selection_outputs_omit_other_texts_and_layers_and_keep_tags(result, name):
    selection = SELECTIONS[name](result)
    assert contains_text(result, "html", "SECRET-TENANT")
    assert not any(contains_text(selection, suffix, "SECRET") for suffix in ("html", "json", "csv", "svg", "dxf"))
    assert selection.drawing.texts.content.tolist() == ["D12"]
    assert {symbol.layer for symbol in selection.symbols if symbol.name == "door"} == {"A-DOOR"}


@pytest.mark.parametrize("name", [None, *SELECTIONS])
def test_load_accepts_same_drawing_and_raises_if_it_gained_a_door(result, tmp_path, name):
    selection = SELECTIONS[name](result) if name else result
    saved = selection.save(tmp_path / "plan.json")
    assert planspot.Result.load(saved, planspot.read(result.drawing.source)).counts() == selection.counts()
    document = ezdxf.readfile(result.drawing.source)
    document.modelspace().add_blockref("B1", (4000, 2000), {"layer": "A-DOOR"})
    document.saveas(tmp_path / "plan.dxf")
    with pytest.raises(planspot.PlanspotError, match="has changed"):
        planspot.Result.load(saved, planspot.read(tmp_path / "plan.dxf"))


def test_box_selection_omits_titles_of_other_views(tmp_path):
    document = ezdxf.readfile(write_apartment(tmp_path / "plan.dxf"))
    space = document.modelspace()
    for entity in list(space):
        space.add_entity(entity.copy().translate(20_000, 0, 0))
    for title, x in (("GROUND FLOOR PLAN", 0), ("FIRST FLOOR PLAN SECRET", 20_000)):
        space.add_text(title, height=400, dxfattribs={"insert": (x, -1500)})
    document.save()
    result = planspot.spot(tmp_path / "plan.dxf")
    selection = result.region((-1000, -2000, 10_000, 8000))
    assert "SECRET" in result.views[1].title
    assert selection.counts()["door"] == 3
    for suffix in ("html", "json", "csv", "svg", "dxf"):
        assert not contains_text(selection, suffix, "SECRET")
        assert not contains_text(selection, suffix, "First floor")
