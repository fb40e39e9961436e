import json
import zipfile

import ezdxf
import numpy as np
import pytest
from small_flat import COUNTS, DOOR_HINGES, STANDARD, write_apartment

import planspot
from planspot.core import Drawing, Evidence, Scale, Strokes, make_transform
from planspot.generator import generate
from planspot.metrics import evaluate
from planspot.models import load_spotter
from planspot.models.graph import inference
from planspot.models.graph.inference import GraphSpotter
from planspot.models.model_file import SHIPPED_MODEL_PATH

ON_LAYER_0 = dict.fromkeys(STANDARD, "0")


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    return planspot.read(write_apartment(tmp_path_factory.mktemp("flat") / "flat.dxf", ON_LAYER_0, blocks=False))


@pytest.mark.parametrize("blocks", [True, False], ids=["blocks", "exploded"])
@pytest.mark.parametrize(
    "layers",
    [STANDARD, ON_LAYER_0, dict(zip(STANDARD, "abcd", strict=True)), STANDARD | {"door": "A-WALL"}],
    ids=["standard", "layer 0", "meaningless", "doors on the wall layer"],
)
def test_spot_any_layers_and_blocks_give_same_counts(tmp_path, layers, blocks):
    assert planspot.spot(write_apartment(tmp_path / "flat.dxf", layers, blocks)).counts() == COUNTS


@pytest.mark.parametrize("blocks", [True, False], ids=["blocks", "exploded"])
def test_spot_duplicated_plan_counts_once(tmp_path, blocks):
    assert planspot.spot(write_apartment(tmp_path / "flat.dxf", blocks=blocks, copies=2)).counts() == COUNTS


def test_spot_door_boxes_match_drawing(flat):
    boxes = sorted(door.bbox_mm for door in planspot.spot(flat).only("door").symbols)

    np.testing.assert_allclose(boxes, [(x, y + 200, x + 900, y + 1100) for x, y in DOOR_HINGES], atol=1)


def test_spot_block_name_decides_only_with_priors(tmp_path):
    document = ezdxf.readfile(write_apartment(tmp_path / "flat.dxf"))
    document.blocks.new("Refrigerator").add_lwpolyline([(0, 0), (600, 0), (600, 600), (0, 600)], close=True)
    document.modelspace().add_blockref("Refrigerator", (4000, 1500))
    document.save()

    named, bare = (planspot.spot(tmp_path / "flat.dxf", priors=priors) for priors in ("auto", "none"))

    [refrigerator] = named.only("appliance").symbols
    assert (refrigerator.kind, refrigerator.evidence) == ("refrigerator", Evidence.BLOCK)
    assert set(bare.evidence) == {Evidence.MODEL}


def test_spot_dimension_entity_overrides_layer(tmp_path):
    document = ezdxf.readfile(write_apartment(tmp_path / "flat.dxf"))
    document.modelspace().add_linear_dim((0, -1500), (0, 0), (9200, 0), dxfattribs={"layer": "A-WALL"}).render()
    document.save()

    dimension = planspot.spot(tmp_path / "flat.dxf").only("dimension")

    assert set(dimension.evidence) == {Evidence.ENTITY}
    assert dimension.drawing.extent_mm[1] == pytest.approx(-1500, abs=10)


@pytest.mark.parametrize(
    "matrix",
    [make_transform(angle=np.radians(37)), make_transform(scale_x=-1), make_transform(5e8, 5e8)],
    ids=["turned", "mirrored", "moved"],
)
def test_spot_rigid_transform_preserves_result(flat, matrix):
    result = planspot.spot(flat.apply_transform(matrix))

    assert result.counts() == COUNTS
    assert evaluate([(planspot.spot(flat), result)]).wf1 > 97  # A jamb is both wall and window, so it may flip.


def test_spot_generated_plans_without_priors_are_accurate():
    truths = [generate(seed, building=kind) for seed, kind in enumerate(("house", "flats", "office", "school"))]

    scores = evaluate((truth, planspot.spot(truth.drawing, priors="none")) for truth in truths)

    assert scores.wf1 > 88
    assert scores.standard.classes["door"].pq > 80


def test_spot_slice_size_does_not_change_result(monkeypatch):
    drawing, spotter = generate(1, building="house").drawing, load_spotter()
    sliced = spotter.spot(drawing)
    monkeypatch.setattr(inference, "CPU_SLICE", 10**6)

    whole = GraphSpotter(spotter.model).spot(drawing)

    assert (whole.label == sliced.label).all()
    np.testing.assert_allclose(whole.score, sliced.score, atol=1e-3)


def test_spot_partitions_match_single_pass(monkeypatch):
    drawing = generate(2, building="school", area_m2=2500).drawing
    whole = planspot.spot(drawing)
    monkeypatch.setattr(inference, "PARTITION_CHAINS", len(drawing) // 4)

    scores = evaluate([(whole, planspot.spot(drawing))])

    assert scores.wf1 > 98
    assert scores.standard.classes["door"].pq > 97


def test_spot_alternative_scales_selects_true_one(flat):
    result = planspot.spot(flat.apply_scale(Scale(0.25, "wall gaps", alternatives=(1.0, 4.0))))

    assert (result.drawing.scale.mm_per_unit, result.counts()) == (1.0, COUNTS)


@pytest.mark.parametrize(
    "strokes",
    [Strokes.empty(), Strokes.lines([0, 0], [0, 0]), Strokes.lines([0, 0], [1e9, 0]), Strokes.arcs([0, 0], 1e7)],
    ids=["nothing", "a point", "a 1000 km line", "a huge circle"],
)
def test_spot_degenerate_drawing_labels_every_stroke(strokes):
    result = planspot.spot(Drawing.of(strokes))

    assert (result.label >= 0).sum() == len(strokes)
    assert np.isfinite(result.score).all()


def test_load_model_newer_damaged_or_missing_raises(tmp_path, flat):
    with zipfile.ZipFile(SHIPPED_MODEL_PATH) as shipped, zipfile.ZipFile(tmp_path / "later.zip", "w") as later:
        later.writestr("model.json", json.dumps(json.loads(shipped.read("model.json")) | {"format": 99}))
    (tmp_path / "cut.zip").write_bytes(SHIPPED_MODEL_PATH.read_bytes()[:5000])

    for name, cause in (("later.zip", "upgrade planspot"), ("cut.zip", "damaged"), ("absent", "No such file")):
        with pytest.raises(planspot.PlanspotError, match=cause):
            planspot.spot(flat, model=tmp_path / name)


def test_result_save_and_load_preserves_counts(tmp_path, flat):
    result = planspot.spot(flat)

    loaded = planspot.Result.load(result.only("door", "column").save(tmp_path / "some.json"), flat)

    assert loaded.counts() == {"door": 3, "column": 4}
    assert result._repr_html_().startswith('<iframe srcdoc="&lt;!')
