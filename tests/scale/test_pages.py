import json

import numpy as np
import pytest
from plotted_files import POINTS_PER_MM, make_floor_strokes, plot_strokes, write_pdf

from planspot import Result, read
from planspot.core import Drawing, Scale, ScaleHints, Shape, Spotting, Strokes, View, make_transform
from planspot.core.geometry.boxes import compute_box_gaps, pad_boxes, union_boxes
from planspot.core.pages import get_scales, map_from_file, map_to_file, map_to_page, restore_file_layout
from planspot.corrections.stroke_index import StrokeIndex
from planspot.scale import describe_scale, set_view_scale

SHEET = (1400, 1000)
RATIOS = (100, 50, 200)
PAPER = ScaleHints(1 / POINTS_PER_MM, on_paper=True)


def write_set(path, page=""):
    note = "BT /F 10 Tf 60 30 Td (SCALE 1:{}) Tj ET"
    contents = [plot_strokes(make_floor_strokes(), ratio) + note.format(ratio) for ratio in RATIOS]
    return write_pdf(path, *contents, size=SHEET, page=page)


def label_doors(drawing):
    """Return a result in which each arc is a door, with one view per page."""
    is_arc = drawing.strokes.shape == Shape.ARC
    spotting = Spotting.from_drawing(drawing)
    columns = {
        "label": np.where(is_arc, spotting.taxonomy.index("door"), spotting.taxonomy.index("wall")),
        "instance": np.where(is_arc, np.arange(len(drawing)), -1),
        "views": tuple(View("plan", box) for box in drawing.pages.values()),
    }
    return Result.from_spotting(Spotting.from_drawing(drawing, **columns))


@pytest.mark.parametrize("page", ["", "/Rotate 90", "/Rotate 270 /CropBox [20 10 1390 900]", "/Rotate 180"])
def test_map_to_page_rotated_cropped_and_rescaled_pages_give_user_space(tmp_path, page):
    drawing = read(write_set(tmp_path / "set.pdf", page))
    hinges = drawing.strokes.get_conics()[1]
    page_numbers, actual = map_to_page(drawing, hinges)
    assert page_numbers.tolist() == [1] * 12 + [2] * 12 + [3] * 12
    expected = np.concatenate([60 + make_floor_strokes().get_conics()[1] * POINTS_PER_MM / ratio for ratio in RATIOS])
    assert actual == pytest.approx(expected, abs=0.05)


def test_save_mixed_page_scales_gives_file_coordinates_and_true_sizes(tmp_path):
    result = label_doors(read(write_set(tmp_path / "set.pdf")))
    saved = json.loads(result.save(tmp_path / "set.json").read_text())
    doors = [segment for segment in saved["segments"] if segment["class"] == "door"]
    # The first hinge is at x = 250 mm, and page 2 starts at 1.1 page widths.
    expected = (1540 + 60 + 250 * POINTS_PER_MM / 50) * saved["mm_per_unit"]
    assert doors[12]["bbox_mm"][0] == pytest.approx(expected, abs=2)
    assert [door["width_mm"] for door in doors] == pytest.approx([900] * 36, abs=3)
    assert [page["scale"]["description"] for page in saved["pages"]] == [f"1:{n}, from the scale note" for n in RATIOS]


@pytest.mark.parametrize("options", [{}, {"scale": "1:75"}])
@pytest.mark.parametrize("has_pages_key", [True, False])
def test_load_mixed_page_scales_restores_layout(tmp_path, options, has_pages_key):
    expected = label_doors(read(write_set(tmp_path / "set.pdf")))
    path = expected.save(tmp_path / "set.json")
    if not has_pages_key:  # Version 0.1.0 stored the boxes of the resized pages.
        saved = json.loads(path.read_text())
        del saved["pages"]
        for key, records in (("segments", expected.segments), ("views", expected.views)):
            for entry, record in zip(saved[key], records, strict=True):
                entry["bbox_mm"] = np.round(record.bbox_mm, 2).tolist()
        path.write_text(json.dumps(saved))
    actual = Result.load(path, read(tmp_path / "set.pdf", **options))
    assert actual.drawing.strokes.points == pytest.approx(expected.drawing.strokes.points, abs=0.2)
    assert actual.views[2].bbox_mm == pytest.approx(expected.views[2].bbox_mm, abs=0.2)
    assert actual.counts() == {"door": 36}


def test_region_box_on_resized_page_is_in_result_file_coordinates(tmp_path):
    result = label_doors(read(write_set(tmp_path / "set.pdf")))
    saved = json.loads(result.save(tmp_path / "set.json").read_text())
    expected = [segment for segment in saved["segments"] if segment["class"] == "door"][30]
    assert [symbol.id for symbol in result.region(expected["bbox_mm"]).symbols] == [expected["id"]]


def test_find_strokes_other_page_scales_match_current_and_resized_signatures(tmp_path):
    drawing = read(write_set(tmp_path / "set.pdf"))
    rows, index = np.arange(len(drawing)), StrokeIndex(read(tmp_path / "set.pdf", scale="1:75"))
    resized = Drawing.of(drawing.strokes, ids=drawing.ids, scale=drawing.scale)
    for stored in (drawing, resized):
        _, actual = index.find_strokes(drawing.ids.tolist(), StrokeIndex(stored).encode_signatures(rows))
        assert actual.tolist() == rows.tolist()


@pytest.mark.parametrize("factor", [0.25, 4])
def test_set_view_scale_resizes_one_view_without_overlap_and_reversibly(factor):
    plan = make_floor_strokes()
    drawing = Drawing.of(Strokes.concatenate([plan, plan.apply_transform(make_transform(25_000))]))
    box = pad_boxes(union_boxes(drawing.strokes.bounds[len(plan) :]), 1)
    actual = set_view_scale(drawing, tuple(box), factor)
    assert actual.strokes.lengths == pytest.approx(np.r_[plan.lengths, factor * plan.lengths])
    assert compute_box_gaps(*(union_boxes(half) for half in np.split(actual.strokes.bounds, 2))) > 0
    assert [scale.mm_per_unit for scale in get_scales(actual, actual.strokes.bounds[[0, -1]])] == [1, factor]
    assert restore_file_layout(actual).strokes.points == pytest.approx(drawing.strokes.points, abs=1e-6)
    assert map_to_file(actual, actual.strokes.ends) == pytest.approx(drawing.strokes.ends, abs=1e-6)
    assert map_from_file(actual, drawing.strokes.bounds) == pytest.approx(actual.strokes.bounds, abs=1e-6)


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        (Scale(58.12, "viewport", hints=PAPER), "1:165, from the scale stored in the PDF"),
        (Scale(25.4, "door swings", is_guessed=True), "inches, guessed from door swings"),
        (Scale(1000, "header"), "metres, from the file's header"),
        (Scale(35.278, "--scale", hints=PAPER, stretch=1.2), "1:100 horizontally and 1:120 vertically, as given"),
    ],
)
def test_describe_scale_names_value_and_basis(scale, expected):
    assert describe_scale(scale) == expected
