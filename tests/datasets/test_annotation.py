"""Which strokes a build keeps, at which scale, and how it uses the model."""

from dataclasses import replace

import ezdxf
import numpy as np
import pytest
from archives import make_plan

from planspot import datasets
from planspot.core import Spotting, Taxonomy
from planspot.pipeline import Pipeline
from planspot.rules import NameTable

SETTINGS = datasets.Settings(units="mm")


def build_document(tmp_path, document, settings=SETTINGS, **options):
    document.saveas(tmp_path / "plan.dxf")
    return datasets.build(tmp_path / "plan.dxf", tmp_path / "set", settings, workers=1, **options)


def add_rectangle(model, x, y, width, height, layer):
    corners = [(x - width / 2, y - height / 2), (x + width / 2, y - height / 2), (x + width / 2, y + height / 2)]
    model.add_lwpolyline([*corners, (x - width / 2, y + height / 2)], close=True, dxfattribs={"layer": layer})


def make_foundation_plan(cap_layer="S-FNDN"):
    document = ezdxf.new(units=ezdxf.units.MM)
    model = document.modelspace()
    for x, y in np.mgrid[0:24_000:6000, 0:24_000:6000].reshape(2, -1).T.tolist():
        add_rectangle(model, x, y, 400, 400, "S-COLS")
        add_rectangle(model, x, y, 1800, 1800, cap_layer)
        for offset in (-125, 125):
            model.add_line((x + 900, y + offset), (x + 5100, y + offset), {"layer": "S-BEAM"})
    return document


def make_stub_pipeline(class_by_layer, stroke_counts):
    """Return a pipeline that predicts a class per layer, or wall, and records the size of each input."""

    class StubPipeline(Pipeline):
        def spot_drawing(self, drawing):
            stroke_counts.append(len(drawing))
            labels = [Taxonomy.default().index(class_by_layer.get(name, "wall")) for name in drawing.layers]
            return Spotting.from_drawing(drawing, label=np.array(labels)[drawing.layer])

    return StubPipeline()


def test_build_structural_plan_is_chunked(tmp_path):
    build_document(tmp_path, make_foundation_plan())
    assert datasets.load(tmp_path / "set", whole=True)[0].counts() == {"column": 16}


def test_build_section_and_stray_curves_are_omitted(tmp_path):
    document = make_plan(0)
    model = document.modelspace()
    for storey in range(5):
        add_rectangle(model, 80_000, 3000 * storey, 20_000, 250, "A-WALL")
    for x in (70_000, 80_000, 90_000):
        add_rectangle(model, x, 6000, 250, 12_000, "A-WALL")
    model.add_text("SECTION A-A", height=500, dxfattribs={"insert": (78_000, -2000)})
    model.add_arc((10_000, -40_000), 9000, 0, 120, dxfattribs={"layer": "A-MISC"})
    build_document(tmp_path, document)
    assert len(datasets.load(tmp_path / "set", whole=True)[0]) == 40 + 6
    assert all(len(chunk) > 5 or chunk.symbols for chunk in datasets.load(tmp_path / "set"))


def test_build_guessed_scale_holds_drawing_until_it_is_set(tmp_path):
    document = make_plan(0)
    document.units = 0
    for entity in document.modelspace():
        entity.scale_uniform(0.1)
    (outcome,) = build_document(tmp_path, document, datasets.Settings()).outcomes
    assert (outcome.status, len(datasets.load(tmp_path / "set"))) == ("held", 0)

    (tmp_path / "scales.csv").write_text("drawing,units\nplan,cm\n")
    for scales in (tmp_path / "scales.csv", None):
        assert build_document(tmp_path, document, datasets.Settings(), scales=scales).select_outcomes("passed")
        x0, _, x1, _ = datasets.load(tmp_path / "set", whole=True)[0].symbols[0].bbox_mm
        assert x1 - x0 == pytest.approx(900)


def test_build_runs_model_only_near_ambiguous_names(tmp_path):
    stroke_counts, document = [], make_plan(0)
    settings = replace(SETTINGS, pipeline=make_stub_pipeline({"A-OPENING": "window"}, stroke_counts))
    build_document(tmp_path, document, settings)
    assert stroke_counts == []
    add_rectangle(document.modelspace(), 12_000, 12_000, 1200, 200, "A-OPENING")
    build_document(tmp_path, document, settings)
    assert len(stroke_counts) == 1 and 4 <= stroke_counts[0] < 20
    assert datasets.load(tmp_path / "set", whole=True)[0].counts() == {"door": 3, "window": 1}


def test_survey_layers_context_corrects_pile_caps_and_voids(tmp_path):
    document = make_foundation_plan(cap_layer="Q1")
    add_rectangle(document.modelspace(), 3000, 3000, 800, 300, "Q2")
    add_rectangle(document.modelspace(), 9000, 3000, 400, 400, "Q3")
    document.saveas(tmp_path / "plan.dxf")
    pipeline = make_stub_pipeline({"Q1": "column", "Q2": "hydrant", "Q3": "column"}, [])
    survey = datasets.survey_layers(tmp_path / "plan.dxf", replace(SETTINGS, pipeline=pipeline), workers=1)
    actual = {row.layer: row.proposed for row in survey.rows if row.proposed_by == "model"}
    assert actual == {"Q1": "foundation", "Q2": "hole", "Q3": "column"}


@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        *((name, "hole") for name in ("板洞", "FURO", "Vão", "SLAB CUT OUT")),
        *((name, "rebar") for name in ("REIN", "S-BEAM-REINF", "梁箍筋")),
        *((name, "foundation") for name in ("BLOCO", "PILE CAP", "承台")),
        ("签字", "other"),
        ("REINFORCED CONCRETE COLUMN", "concrete_column"),
        ("PAREDE BLOCO", "wall"),
    ],
)
def test_match_layer_structural_words(layer, expected):
    table = NameTable.default()
    assert table.match_layer(layer).format_classes(table.taxonomy) == expected
