import json
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from planspot import datasets, metrics
from planspot.core import PlanspotError, Shape

BENCHMARK = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 140.0 140.0"><g/>
<g><path d="M 10,20 L 50,20" fill="none" stroke="rgb(1,2,3)" semanticId="33" instanceId="-1"/>
   <path d="M 10,29 A 9,9 0.0 0,0 19,20" fill="none" semanticId="1" instanceId="1"/>
   <path d="M 10,20 L 10,29" fill="none" semanticId="1" instanceId="1"/></g>
<g><circle cx="70" cy="70" r="2" fill="none" semanticId="18" instanceId="2"/>
   <ellipse cx="30" cy="90" rx="3" ry="1" transform="rotate(90,30,90)" fill="none" semanticId="19" instanceId="3"/>
   <path d="M 100,100 A 4,2 30 1,1 103,103" fill="none" semanticId="32" instanceId="-1"/>
   <path d="M 0,0 L 1e1,0" fill="none"/><circle cx="1" cy="1" r="1" fill="rgb(0,9,0)"/></g></svg>"""
ENTITIES = [
    {"type": "LINE", "start": [0, 980], "end": [70, 980], "semantic": 0, "rgb": [255, 0, 0]},
    {
        "type": "ARC",
        "center": [70, 70],
        "radius": 70,
        "start_angle": 0,
        "end_angle": 270,
        "direction": 1,
        "semantic": 1,
        "instance": "a",
    },
    {"type": "CIRCLE", "center": [490, 490], "radius": 14, "semantic": "Concrete Column", "instance": "b"},
    {
        "type": "ELLIPSE",
        "center": [700, 700],
        "major_axis": [0, 28],
        "ratio": 0.5,
        "start_param": 0,
        "end_param": np.pi,
        "is_ccw": True,
        "semantic": 7,
        "instance": None,
    },
    {"type": "LINE", "start": [0, 0], "end": [7, 7], "semantic": 19},
    {"type": "LINE", "start": [0, 0], "end": [7, 0], "semantic": 100},
]


def write_file(directory, name, text):
    (directory / name).parent.mkdir(parents=True, exist_ok=True)
    (directory / name).write_text(text)
    return directory


def get_class_names(spotting):
    taxonomy = spotting.taxonomy
    return [
        taxonomy.kinds[kind] if kind >= 0 else taxonomy.names[label]
        for label, kind in zip(spotting.label, spotting.kind, strict=True)
    ]


def count_attributes(path, *attributes):
    return Counter(
        tuple(map(element.get, attributes)) for element in ElementTree.parse(path).iter() if element.get(attributes[0])
    )


def test_load_floorplancad_gives_millimetres_with_y_up(tmp_path):
    dataset = datasets.load(write_file(tmp_path, "val/svg_gt/0001-0002.svg", BENCHMARK), "validation")
    (tile,) = dataset
    assert get_class_names(tile) == ["wall", "single_door", "single_door", "stove", "sink", "parking_space", "other"]
    assert tile.instance.tolist() == [-1, 0, 0, 1, 2, -1, -1]
    expected = [(1000, 12000, 5000, 12000), (1000, 11100, 1900, 12000), (2900, 4700, 3100, 5300)]
    assert tile.drawing.strokes.bounds[[0, 1, 4]] == pytest.approx(np.array(expected))
    assert tile.drawing.strokes.shape[:5].tolist() == [Shape.LINE, Shape.ARC, Shape.LINE, Shape.CIRCLE, Shape.ELLIPSE]
    assert (tile.drawing.colour[0], dataset.read_sample(0).drawing_name) == (0x010203, "0001")
    assert tile.accepted[-1, [tile.taxonomy.index(name) for name in ("column", "wall")]].tolist() == [True, False]


def test_load_original_variant_uses_its_class_ids(tmp_path):
    original = BENCHMARK.replace("semanticId", "semantic-id").replace("instanceId", "instance-id")
    (tile,) = datasets.load(write_file(tmp_path, "a.svg", original))
    assert get_class_names(tile) == ["railing", "wall", "wall", "wardrobe", "cabinet", "escalator", "other"]


def test_load_native_keeps_published_classes(tmp_path):
    (native,) = datasets.load(write_file(tmp_path, "a.svg", BENCHMARK), native=True)
    assert (len(native.taxonomy), native.taxonomy.countable.sum()) == (36, 30)
    assert native.label.tolist() == [32, 0, 0, 17, 18, 31, 35]
    assert metrics.evaluate([(native, datasets.load(tmp_path)[0])]).standard.total.tp == 5


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize(
    ("file_format", "semantic", "instance"),
    [("floorplancad", "semanticId", "instanceId"), ("floorplancad-original", "semantic-id", "instance-id")],
)
def test_import_and_export_preserve_every_label(tmp_path, file_format, semantic, instance, native):
    stuff = (31, 32, 33, 34, 35) if file_format == "floorplancad" else (1, 2, 33, 34, 35)
    things = [class_id for class_id in range(1, 36) if class_id not in stuff]
    lines = "".join(
        f'<path d="M 1,{n} L 9,{n}" {semantic}="{n}" {instance}="{100 - 2 * n if n in things else -1}"/>'
        for n in range(1, 36)
    )
    write_file(tmp_path / "in", "test/a.svg", f'<svg viewBox="0 0 100 100"><g>{lines}</g></svg>')
    datasets.import_dataset(tmp_path / "in", tmp_path / "set", native=native)
    assert not datasets.export_dataset(datasets.load(tmp_path / "set"), tmp_path / "out", file_format).losses
    before, after = (count_attributes(tmp_path / side / "test/a.svg", semantic, instance) for side in ("in", "out"))
    assert after == before and len(after) == 35


@pytest.mark.parametrize("file_format", datasets.EXPORT_FORMATS[:4])
def test_export_dataset_vector_formats_preserve_geometry(tmp_path, file_format):
    dataset = datasets.load(write_file(tmp_path / "in", "a.svg", BENCHMARK))
    report = datasets.export_dataset(dataset, tmp_path / "out", file_format)
    before, after = dataset[0].drawing.strokes, datasets.load(tmp_path / "out")[0].drawing.strokes
    assert after.bounds == pytest.approx(before.bounds, abs=0.01)
    assert after.shape.tolist() == before.shape.tolist()
    assert not report.losses


@pytest.mark.parametrize("saved", [ENTITIES, {"entities": ENTITIES}], ids=["bare list", "object"])
def test_load_and_export_archcad_preserve_labels_and_geometry(tmp_path, saved):
    write_file(tmp_path / "in", "json/u1.json", json.dumps(saved))
    write_file(tmp_path / "in", "caption/u1.json", '{"question": "?"}')
    write_file(tmp_path / "in", "svg/u1.svg", '<svg viewBox="0 0 980 980"><line x2="1" semantic="0"/></svg>')
    dataset = datasets.load(tmp_path / "in")
    (chunk,) = dataset
    assert get_class_names(chunk) == ["axis", "single_door", "concrete_column", "sink", "window", "other"]
    assert chunk.instance.tolist() == [-1, 0, 1, -1, -1, -1]
    expected = [(0, 0, 1000, 0), (1000, 13000, 2000, 14000), (6800, 6800, 7200, 7200), (9800, 3600, 10000, 4400)]
    assert chunk.drawing.strokes.bounds[:4] == pytest.approx(np.array(expected), abs=1e-6)
    datasets.export_dataset(dataset, tmp_path / "out", "archcad")
    written = json.loads(next((tmp_path / "out").rglob("u1.json")).read_bytes())["entities"]
    assert [entity["semantic"] for entity in written] == [0, 1, 21, 7, 19, 100]


def test_export_dataset_coco_boxes_align_with_image(tmp_path):
    coco = pytest.importorskip("pycocotools.coco")
    datasets.export_dataset(
        datasets.load(write_file(tmp_path / "in", "train/a.svg", BENCHMARK)), tmp_path / "out", "coco"
    )
    saved = coco.COCO(tmp_path / "out/annotations/train.json")
    (door,) = saved.loadAnns(saved.getAnnIds(catIds=saved.getCatIds(["door"])))
    assert door["bbox"] == pytest.approx([70, 140, 63, 63], abs=0.2)
    assert saved.annToMask(door).sum() == pytest.approx(np.pi / 4 * 63**2, rel=0.03)
    is_dark = np.array(Image.open(tmp_path / "out/train/a.png")) < 200
    assert is_dark.shape == (980, 980) and is_dark[139:142, 70:350].any(0).all() and not is_dark[300:400].any()


def test_import_dataset_invalid_files_are_reported_and_skipped(tmp_path):
    write_file(tmp_path / "in", "a.svg", BENCHMARK)
    write_file(tmp_path / "in", "b.svg", BENCHMARK[:200])
    write_file(tmp_path / "in", "c.svg", BENCHMARK.replace('"33"', '"77"'))
    report = datasets.import_dataset(tmp_path / "in", tmp_path / "set")
    assert (report.samples, len(report.failures)) == (1, 2)
    assert any("c.svg" in failure and "'77' is not one of its classes" in failure for failure in report.failures)


def test_load_unlabelled_drawings_raises(tmp_path):
    write_file(tmp_path, "plot.svg", '<svg viewBox="0 0 100 100"><path d="M 0,0 L 1,1"/></svg>')
    assert not datasets.is_dataset(tmp_path)
    with pytest.raises(PlanspotError, match="neither a built dataset"):
        datasets.load(tmp_path)


FLAT_SYMBOLS = BENCHMARK.replace(
    "</svg>",
    """<path d="M 60,0 L 69,0" semanticId="7" instanceId="8"/>
    <path d="M 60,50 L 69,50.00001" semanticId="7" instanceId="9"/>
    <path d="M 69,50.00001 L 65,50" semanticId="7" instanceId="9"/></svg>""",
)


def export_tile(tmp_path, file_format):
    dataset = datasets.load(write_file(tmp_path / "in", "train/a.svg", FLAT_SYMBOLS))
    return datasets.export_dataset(dataset, tmp_path / "out", file_format)


def test_export_dataset_coco_has_uncountable_classes_and_no_empty_box(tmp_path):
    coco = pytest.importorskip("pycocotools.coco")
    export_tile(tmp_path, "coco")
    saved = coco.COCO(tmp_path / "out/annotations/train.json")
    (wall,) = saved.loadAnns(saved.getAnnIds(catIds=saved.getCatIds(["wall"])))
    rows, columns = np.nonzero(saved.annToMask(wall))
    assert (rows.mean(), columns.min(), columns.max(), len(rows)) == pytest.approx((140, 70, 350, wall["area"]), abs=1)
    assert len(saved.getAnnIds(catIds=saved.getCatIds(["window"]))) == 2
    for annotation in saved.anns.values():
        x, y, width, height = annotation["bbox"]
        assert min(width, height) >= 1 and min(x, y) >= 0 and saved.annToMask(annotation).any()


def test_export_dataset_coco_panoptic_segments_match_their_pixels(tmp_path):
    export_tile(tmp_path, "coco-panoptic")
    saved = json.loads((tmp_path / "out/annotations/panoptic_train.json").read_bytes())
    (annotation,) = saved["annotations"]
    ids = np.array(Image.open(tmp_path / "out/annotations/panoptic_train" / annotation["file_name"])) @ [1, 256, 65536]
    names = {category["id"]: category["name"] for category in saved["categories"]}
    name_by_id = {segment["id"]: names[segment["category_id"]] for segment in annotation["segments_info"]}
    assert [name_by_id[ids[row, column]] for row, column in ((140, 200), (170, 70), (900, 900))] == [
        "wall",
        "door",
        "other",
    ]
    assert {segment["id"]: segment["area"] for segment in annotation["segments_info"]} == Counter(ids.ravel().tolist())


def test_export_dataset_yolo_writes_boxes_and_reports_uncountable_classes(tmp_path):
    report = export_tile(tmp_path, "yolo")
    split_line, names_line = (tmp_path / "out/data.yaml").read_text().splitlines()
    names, rows = json.loads(names_line.removeprefix("names: ")), np.loadtxt(tmp_path / "out/labels/train/a.txt")
    assert [names[int(label)] for label in rows[:, 0]] == ["door", "window", "window", "fixture", "appliance"]
    assert rows[0, 1:] == pytest.approx(np.array([14.5, 24.5, 9, 9]) / 140, abs=1e-3) and rows[:, 3:].min() > 0
    assert (split_line, report.losses["wall as background"]) == ("train: images/train", 1)
    assert (tmp_path / "out/images/train/a.png").exists()


@pytest.mark.parametrize("file_format", datasets.EXPORT_FORMATS[:4])
def test_import_and_export_preserve_line_width_and_type(tmp_path, file_format):
    styles = [{"line_width": 0.5, "linetype": "CENTER"}, {"line_width": 0.25, "linetype": "Continuous"}]
    write_file(tmp_path / "in", "a.json", json.dumps([ENTITIES[4] | style for style in styles]))
    datasets.import_dataset(tmp_path / "in", tmp_path / "set")
    datasets.export_dataset(datasets.load(tmp_path / "set"), tmp_path / "out", file_format)
    for directory in ("in", "set", "out"):
        drawing = datasets.load(tmp_path / directory)[0].drawing
        assert drawing.lineweight == pytest.approx([0.5, 0.25])
        assert [drawing.linetypes[index] for index in drawing.linetype] == ["Dashed", "Continuous"]


def test_import_dataset_card_has_licence_classes_and_counts(tmp_path):
    datasets.import_dataset(write_file(tmp_path / "in", "test/a.svg", BENCHMARK), tmp_path / "set")
    lines = (tmp_path / "set/README.md").read_text().splitlines()
    assert {'license: "cc-by-nc-4.0"', "| chunks | 0 | 0 | 1 |", "| 1 | door | yes | 0 | 0 | 2 |"} <= set(lines)
