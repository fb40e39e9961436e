"""The symbol-level stage, through the shipped model where a whole drawing shows the behaviour."""

from dataclasses import replace

import ezdxf
import numpy as np
import pytest
from small_flat import COUNTS, make_rectangle, write_apartment

import planspot
from planspot.core import LOW_SCORE_THRESHOLD, UNKNOWN, Evidence, Strokes, make_transform
from planspot.generator import generate
from planspot.metrics import evaluate
from planspot.models import get_architecture, load_model
from planspot.models.graph.inference import GraphSpotter
from planspot.models.graph.symbols import decoding, fitting
from planspot.models.graph.symbols.candidates import compute_extents, measure_extents
from planspot.rules import NameTable


@pytest.fixture
def document(tmp_path):
    return ezdxf.readfile(write_apartment(tmp_path / "flat.dxf"))


def spot_document(document, **options):
    document.save()
    return planspot.spot(document.filename, **options)


def get_longer_sides(symbols):
    return [max(x1 - x0, y1 - y0) for x0, y0, x1, y1 in (symbol.bbox_mm for symbol in symbols)]


def test_spot_long_hatch_outline_along_columns_does_not_enlarge_them(document):
    hatch = document.modelspace().add_hatch(dxfattribs={"layer": "A-WALL-PATT"})
    hatch.paths.add_polyline_path(make_rectangle(-4000, -100, 4200, 0))
    document.modelspace().add_line((-4000, -100), (-100, -100), dxfattribs={"layer": "A-WALL"})
    document.modelspace().add_line((300, -100), (4200, -100), dxfattribs={"layer": "A-WALL"})

    assert get_longer_sides(spot_document(document).only("column").symbols) == pytest.approx([400] * 4)


def test_spot_named_block_of_impossible_size_is_not_that_kind(document):
    document.blocks.new("Toilet").add_lwpolyline(make_rectangle(0, 0, 3000, 1500), close=True)
    document.modelspace().add_blockref("Toilet", (4000, 1000))

    assert spot_document(document).only("toilet").symbols == []


@pytest.mark.parametrize("name, expected", [("Bathtub", ["bathtub"]), ("Bathtub Grab Bar", [])])
def test_spot_block_name_decides_whether_outline_is_fixture(document, name, expected):
    document.blocks.new(name).add_lwpolyline(make_rectangle(0, 0, 1700, 750), close=True)
    document.modelspace().add_blockref(name, (4000, 1000))

    assert [symbol.kind for symbol in spot_document(document).only("fixture").symbols] == expected


def test_spot_copies_of_block_have_one_kind():
    truth = generate(3, building="flats", standard_layers=True)
    drawing = replace(truth.drawing, blocks=tuple(f"B{index}" for index in range(len(truth.drawing.blocks))))
    kinds_by_block = {}

    for symbol in planspot.spot(drawing).symbols:
        reference = drawing.reference[symbol.rows[0]]
        if reference != UNKNOWN and np.array_equal(symbol.rows, np.flatnonzero(drawing.reference == reference)):
            kinds_by_block.setdefault(drawing.references.block[reference], []).append((symbol.name, symbol.kind))

    assert sum(len(kinds) > 1 for kinds in kinds_by_block.values()) > 5
    assert {len(set(kinds)) for kinds in kinds_by_block.values()} == {1}


def test_spot_class_that_needs_support_is_counted_only_with_name(document, monkeypatch):
    monkeypatch.setattr(decoding, "CLASSES_NEEDING_SUPPORT", ("column",))

    named, bare = (spot_document(document, priors=priors) for priors in ("auto", "none"))

    assert named.counts() == COUNTS
    assert bare.counts() == bare.counts(0) == {"door": 3, "window": 4}
    candidates = bare.only("column").symbols
    assert [(symbol.evidence, symbol.counted) for symbol in candidates] == [(Evidence.CANDIDATE, False)] * 4
    assert max(symbol.score for symbol in candidates) < LOW_SCORE_THRESHOLD


def test_spot_layer_named_beam_makes_parallel_lines_beams(document):
    for y in (1500, 1750):
        document.modelspace().add_line((200, y), (9000, y), dxfattribs={"layer": "BEAM"})

    assert spot_document(document).only("beam").drawing.strokes.lengths.tolist() == [8800, 8800]


@pytest.mark.parametrize("angle", [0, 0.4, 2])
def test_measure_extents_rotated_rectangle_has_its_sides(angle):
    corners = np.array(make_rectangle(0, 0, 1500, 200))
    paths = Strokes.lines(corners, np.roll(corners, 1, 0)).apply_transform(make_transform(5e6, 0, angle))

    np.testing.assert_allclose(measure_extents(compute_extents(paths, np.zeros(4, int))), [[1500, 200]], atol=1e-3)


def test_fit_symbol_model_few_plans_give_usable_stored_model(tmp_path, monkeypatch):
    shipped = load_model()
    truths = [generate(seed, building="house", area_m2=70) for seed in range(7)]
    fit = get_architecture(shipped.config).fit_symbol_model
    assert fit(shipped, truths[:1]) is None
    monkeypatch.setattr(fitting, "MIN_SYMBOLS", 50)

    fitted = fit(shipped, truths[1:])
    replace(shipped, symbol_model=fitted).save(tmp_path / "model.zip")

    model = load_model(tmp_path / "model.zip")
    assert model.symbol_model == fitted
    assert 700 < np.exp(fitted.sizes["single_door"][0]) < 1300
    actual = GraphSpotter(model).spot(truths[0].drawing, NameTable.default())
    doors = evaluate([(truths[0], actual)]).standard.classes["door"]
    assert doors.tp == truths[0].counts()["door"] > doors.fp
