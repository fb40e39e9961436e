from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sheet_sketches import SheetBuilder, make_box, make_door

from planspot import Result
from planspot.analysis import detect_views, resolve_views
from planspot.core import Strokes, make_transform
from planspot.core.geometry.clipping import clip_strokes

ROOM_WIDTHS = (3100, 4300, 2700, 5200, 3600, 4700)
OTHER_WIDTHS = (4500, 2900, 5600, 3300, 4100, 3200)
WHOLE = (-1e3, -1e3, 1e5, 1e5)


def add_floor(sheet, x, title="", *, widths=ROOM_WIDTHS, matrix=None, box=WHOLE):
    """Add a row of rooms, 23.6 m by 7 m, with a door each. It is clipped to `box`, then transformed by `matrix`."""
    parts = [(make_box(sum(widths) + 200, 7000), "wall")]
    for left, width in zip(np.cumsum([200, *widths]), widths, strict=False):
        parts.append((make_box(width - 200, 6600).apply_transform(make_transform(left, 200)), "wall"))
        parts.append((make_door().apply_transform(make_transform(left + 600, 200)), "door"))
        parts.append((make_box(width / 3, 200).apply_transform(make_transform(left + 500, 6800)), "window"))
    for strokes, name in parts:
        if len(strokes := clip_strokes(strokes, np.tile(box, (len(strokes), 1)))[0]):
            sheet.add_strokes(strokes if matrix is None else strokes.apply_transform(matrix), name, x)
    if title:
        sheet.add_text(title, x + max(box[0], 0) * (matrix is None), -1200)


def detect_floors(*floors, **drawing_fields):
    """Detect the views of floors 100 m apart, each given as a title or as the keywords of `add_floor`."""
    sheet = SheetBuilder()
    for index, floor in enumerate(floors):
        add_floor(sheet, 100_000 * index, **(floor if isinstance(floor, dict) else {"title": floor}))
    return detect_views(sheet.build_spotting(**drawing_fields))


def get_reasons(spotting):
    return [view.reason for view in spotting.views]


def get_codes(spotting):
    return [diagnostic.code for diagnostic in spotting.drawing.diagnostics]


@pytest.mark.parametrize(
    ("title", "kind", "reason"),
    [
        ("Level 1 furniture plan", "plan", "repeats view 1"),
        ("Electrical plan", "services_plan", "a services plan of a floor that view 1 shows"),
        ("Level 1 reflected ceiling plan", "ceiling_plan", "a ceiling plan of a floor that view 1 shows"),
        ("Demolition plan", "demolition_plan", "a demolition plan of a floor that view 1 shows"),
        ("Site plan", "site_plan", "a site plan of a floor that view 1 shows"),
    ],
)
def test_detect_views_floor_repeated_for_another_trade_counts_once(title, kind, reason):
    actual = detect_floors("Level 1 plan", title)
    assert [view.kind for view in actual.views] == ["plan", kind]
    assert get_reasons(actual) == [None, reason]
    assert actual.counts() == {"door": 6, "window": 6}
    assert not get_codes(actual)


def test_detect_views_prefers_floor_plan_to_earlier_services_plan():
    assert [view.counted for view in detect_floors("Lighting plan", "Floor plan").views] == [False, True]


def test_detect_views_only_plan_of_floor_counts_whatever_its_trade():
    actual = detect_floors("Level 1 plan", {"title": "Level 2 lighting plan", "widths": OTHER_WIDTHS})
    assert actual.counts()["door"] == 12


@pytest.mark.parametrize("matrix", [make_transform(), make_transform(angle=0.6), make_transform(scale_x=-1)])
def test_detect_views_untitled_copy_counts_once_with_warning(matrix):
    actual = detect_floors("Floor plan", {"matrix": matrix})
    assert actual.counts()["door"] == 6
    assert [view.title for view in actual.views if view.counted] == ["Floor plan"]
    assert get_codes(actual) == ["ambiguous_repeat"]


@pytest.mark.parametrize("titles", [("Ground floor plan", "First floor plan"), ("Block A plan", "Block B plan")])
def test_detect_views_identical_plans_with_different_levels_both_count(titles):
    assert detect_floors(*titles).counts()["door"] == 12


def test_detect_views_services_plan_of_one_identical_floor_repeats_that_floor():
    actual = detect_floors(*(f"Level {number} plan" for number in range(1, 13)), "Level 11 power plan")
    assert actual.counts()["door"] == 72
    assert actual.views[-1].reason.endswith("view 11 shows")


@pytest.mark.parametrize(
    "other", [{"widths": OTHER_WIDTHS}, {"widths": (3100, 4300, 16_200)}], ids=["other rooms", "open floor"]
)
def test_detect_views_untitled_floors_with_same_outer_walls_both_count(other):
    assert get_reasons(detect_floors({}, other)) == [None, None]


@pytest.mark.parametrize("is_first", [False, True])
def test_detect_views_enlarged_part_is_not_counted(is_first):
    part = {"title": "Enlarged plan", "box": (-1, -1, 10_400, 8000), "matrix": make_transform(0, 0, 0, 1.3, 1.3)}
    actual = detect_floors(*([part, "Floor plan"] if is_first else ["Floor plan", part]))
    assert actual.counts() == {"door": 6, "window": 6}
    assert f"enlarges a part of view {1 + is_first}" in get_reasons(actual)


def test_detect_views_overlapping_tiles_count_each_symbol_once(tmp_path):
    # The fourth door spans x = 10,900 to 11,800, and so the left tile cuts it.
    detected = detect_floors({"box": (-1, -1, 11_400, 8000)}, {"box": (6000, -1, 30_000, 8000)})
    result = Result.from_spotting(detected)
    assert result.counts()["door"] == 6
    counted_doors = [symbol for symbol in result.symbols if symbol.name == "door" and symbol.counted]
    assert [symbol.bbox_mm[2] - symbol.bbox_mm[0] for symbol in counted_doors] == pytest.approx([900] * 6)
    assert {result.views[symbol.view].kind for symbol in result.symbols if not symbol.counted} == {"overlap"}
    assert Result.load(result.save(tmp_path / "result.json"), result.drawing).counts() == result.counts()


def test_detect_views_names_levels_distinctly_and_multiplies_typical_floor(tmp_path):
    sheet = SheetBuilder()
    for index, widths in enumerate((ROOM_WIDTHS, OTHER_WIDTHS, (6000, 2500, 7000, 8100))):
        add_floor(sheet, 50_000 * index, "PLANTA BAIXA ESC. 1:50", widths=widths)
    sheet.add_text("1º ao 6º andar", 100_000, -1700, 250)
    result = Result.from_spotting(detect_views(sheet.build_spotting()))
    expected = [("PLANTA BAIXA", 1), ("PLANTA BAIXA (2)", 1), ("PLANTA BAIXA – 1º ao 6º andar", 6)]
    assert [(view.level, view.multiplier) for view in result.views] == expected
    assert (result.counts()["door"], result.count_all_floors()["door"]) == (16, 36)
    assert Result.load(result.save(tmp_path / "result.json"), result.drawing).views == result.views


def test_resolve_views_counts_floor_once_across_drawings():
    drawings = [
        detect_floors("Level 1 lighting plan", source=Path("E-101.pdf")),
        detect_floors("Level 1 plan", source=Path("A-101.pdf")),
        detect_floors({"title": "Floor plan", "widths": OTHER_WIDTHS}),
        detect_floors({"title": "Floor plan", "widths": (6000, 2500, 7000, 8100)}),
    ]
    assert all(drawing.counts() for drawing in drawings)
    actual = resolve_views(drawings)
    assert get_reasons(actual[0]) == ["a services plan of a floor that view 1 of A-101.pdf shows"]
    assert [drawing.views[0].level for drawing in actual] == [None, "Level 1 plan", "Floor plan", "Floor plan (2)"]
    assert [drawing.views for drawing in resolve_views(actual)] == [drawing.views for drawing in actual]


def test_resolve_views_keeps_corrected_views():
    drawings = [detect_floors("Floor plan") for _ in range(2)]
    drawings = [replace(drawing, views=(replace(drawing.views[0], is_corrected=True),)) for drawing in drawings]
    assert [drawing.counts()["door"] for drawing in resolve_views(drawings)] == [6, 6]


def test_resolve_views_accepts_drawings_without_fabric():
    sheet = SheetBuilder()
    sheet.add_strokes(make_box(800, 800), "furniture")
    sheet.add_strokes(Strokes.lines((0, 0), (0, 0)), "wall")
    drawings = [detect_views(sheet.build_spotting())] * 2 + [detect_views(SheetBuilder().build_spotting())]
    assert [drawing.counts() for drawing in resolve_views(drawings)] == [{"furniture": 1}, {"furniture": 1}, {}]
