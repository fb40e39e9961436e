from dataclasses import dataclass

import numpy as np
import pytest
from sheet_sketches import SheetBuilder, make_box, make_door

from planspot.analysis import detect_views, select_region
from planspot.analysis.views.captions import classify_title
from planspot.analysis.views.classifier import ViewClassifier
from planspot.core import PlanspotError, Spotting, Strokes
from planspot.generator import generate, generate_set

ONE_PLAN = {"door": 3, "furniture": 3}


def add_elevation(sheet, x, y, with_door=False):
    sheet.add_strokes(make_box(12_000, 6000), "wall", x, y)
    sheet.add_strokes(Strokes.lines((0, 3000), (12_000, 3000)), "wall", x, y)
    for left in range(x + 1500, x + 10_000, 2500):
        sheet.add_strokes(make_box(1200, 1200), "window", left, y + 4000)
    if with_door:
        sheet.add_strokes(make_box(900, 2100), "door", x + 5000, y)


def add_legend(sheet, x, y, heading="LEGEND"):
    """Add four captioned samples, which fill 5 m by 8 m below (x, y)."""
    sheet.add_text(heading, x + 300, y - 600, 400)
    samples = (
        (make_door(), "door"),
        (make_door(700), "door"),
        (make_box(1200, 200), "window"),
        (make_box(500, 500), "column"),
    )
    for row, (shape, name) in enumerate(samples, 1):
        sheet.add_strokes(shape, name, x + 300, y - 700 - 1700 * row)
        sheet.add_text(name, x + 2200, y - 650 - 1700 * row, 250)


def add_title_block(sheet, x, y, texts=("Project", "Scale 1:100", "Date", "Drawn by")):
    """Add rows 6 m wide, with a logo that is mislabelled as a column."""
    for height in (1000, 1700, 3000, 5000):
        sheet.add_strokes(Strokes.lines((0, height), (6000, height)), "other", x, y)
    sheet.add_strokes(make_box(400, 400), "column", x + 4000, y + 3800)
    for text, height in zip(texts, (300, 1200, 2000, 3300), strict=False):
        sheet.add_text(text, x + 200, y + height, 200)


def describe_views(spotting):
    return [(view.kind, view.title, view.counted) for view in spotting.views]


@pytest.fixture
def sheet():
    sheet = SheetBuilder()
    sheet.add_plan()
    return sheet


@pytest.fixture
def three_views(sheet):
    sheet.add_text("Ground floor plan", 0, -1500)
    sheet.add_plan(16_000, 0, door_count=2)
    sheet.add_text("Plan du 1er étage", 16_000, -1500)
    add_elevation(sheet, 0, 13_000)
    sheet.add_text("South elevation", 0, 12_000)
    return sheet


def test_detect_views_single_plan_includes_distant_symbols(sheet):
    sheet.add_strokes(make_box(800, 800), "furniture", 30_000, 0)
    sheet.add_strokes(make_box(800, 800), "furniture", 4e12, 0)
    result = detect_views(sheet.build_spotting())
    assert describe_views(result) == [("plan", "", True)]
    assert (result.view == 0).all()
    assert result.counts() == {"door": 3, "furniture": 5}


def test_detect_views_reports_title_box_and_counts(three_views):
    result = detect_views(three_views.build_spotting())
    assert describe_views(result) == [
        ("plan", "Ground floor plan", True),
        ("plan", "Plan du 1er étage", True),
        ("elevation", "South elevation", False),
    ]
    assert result.views[1].bbox_mm == (16_000, 0, 24_000, 8000)
    assert [result.counts(view) for view in range(3)] == [ONE_PLAN, {"door": 2, "furniture": 2}, {"window": 4}]
    assert result.counts() == {"door": 5, "furniture": 5}


@pytest.mark.parametrize("is_split", [False, True])
def test_detect_views_border_does_not_merge_touching_views(three_views, is_split):
    starts, ends = make_box(40_000, 28_000).ends.transpose(1, 0, 2)
    middles = (starts + ends) / 2
    border = Strokes.lines([starts, middles], [middles, ends]) if is_split else Strokes.lines(starts, ends)
    three_views.add_strokes(border, "wall", -5000, -4000)
    three_views.add_strokes(Strokes.lines([(-5000, 100), (-5000, 13_000)], [(0, 100), (0, 13_000)]), "axis")
    assert [view.kind for view in detect_views(three_views.build_spotting()).views] == ["plan", "plan", "elevation"]


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("E L E V A T I O N", "elevation"),
        ("Ansicht Süd", "elevation"),
        ("Plan de façade", "elevation"),
        ("ELEVAÇÃO 2", "elevation"),
        ("Фасад 1-7", "elevation"),
        ("①-⑦立面图", "elevation"),
        ("정면 입면도", "elevation"),
        ("CORTE A-A'", "section"),
        ("Разрез 1-1", "section"),
        ("Detail 4", "detail"),
        ("План на отм. +3.300", "plan"),
        ("Plan and section", "plan"),
        ("二层平面图", "plan"),
        ("Front Elevation Plan", "elevation"),
        ("COBERTURA", "roof_plan"),
        ("屋顶平面图", "roof_plan"),
        ("Plan de masse", "site_plan"),
        ("Ground floor and site plan", "plan"),
        ("2. ELECT. PLAN", "services_plan"),
        ("Planta de cimentación", "foundation_plan"),
        ("Roof framing plan", "framing_plan"),
        ("Level 2", "storey"),
        ("See roof plan", "note"),
    ],
)
def test_classify_title_knows_many_languages(title, kind):
    assert classify_title(title) == kind


@pytest.mark.parametrize(
    "texts",
    [
        [("See elevation 3", 0, -1000)],
        [("ELEVATION +3.20", 0, -1000)],
        [("Intersection", 0, -1000)],
        [("SECTION A", 4000, 3200)],
        [("SECTION A", 4000, -1000), ("SECTION A", 4000, 6500)],
        [("SECTION A", 4000, 6500), ("Upper floor plan", 0, -1000)],
    ],
    ids=["note", "height", "longer word", "in the middle", "both ends of a cut", "has a plan's title"],
)
def test_detect_views_side_view_mention_leaves_plan_counted(sheet, texts):
    sheet.add_plan(20_000, door_count=2, room_width=4700)
    for text, x, y in texts:
        sheet.add_text(text, 20_000 + x, y)
    assert detect_views(sheet.build_spotting()).counts() == {"door": 5, "furniture": 5}


def test_detect_views_door_swings_override_elevation_title(sheet):
    sheet.add_plan(20_000, room_width=4500)
    sheet.add_text("NORTH ELEVATION", 20_000, -1000)
    assert describe_views(detect_views(sheet.build_spotting())) == [("plan", "", True)] * 2


def test_detect_views_untitled_face_on_openings_give_elevation(sheet):
    add_elevation(sheet, 20_000, 0, with_door=True)
    assert describe_views(detect_views(sheet.build_spotting())) == [("plan", "", True), ("elevation", "", False)]


@pytest.mark.parametrize(
    ("title", "counts", "code"), [("Elevation", {}, "no_plan"), ("", {"window": 8}, "no_plan_counted")]
)
def test_detect_views_only_elevations_are_counted_unless_titled(title, counts, code):
    sheet = SheetBuilder()
    for x in (0, 20_000):
        add_elevation(sheet, x, 0)
        sheet.add_text(title, x, -1000)
    result = detect_views(sheet.build_spotting())
    assert result.counts() == counts
    assert [diagnostic.code for diagnostic in result.drawing.diagnostics] == [code]


@pytest.mark.parametrize("name", ["axis", "other"])
def test_detect_views_separates_elevation_joined_by_projection_lines(sheet, name):
    add_elevation(sheet, 0, 10_000, with_door=True)
    for x in (0, 4000, 8000, 12_000):
        sheet.add_strokes(Strokes.lines((x, -1000), (x, 17_000)), name)
    result = detect_views(sheet.build_spotting())
    assert describe_views(result) == [("plan", "", True), ("elevation", "", False)]
    assert result.counts() == ONE_PLAN


def test_detect_views_keeps_columns_on_grid_lines_beside_plan(sheet):
    for y in range(0, 9000, 2000):
        sheet.add_strokes(Strokes.lines((-1000, y), (19_000, y)), "axis")
        sheet.add_strokes(Strokes.arcs((19_400, y), 400), "axis")
        for x in (14_000, 16_000):
            sheet.add_strokes(make_box(300, 300), "column", x, y - 150)
    assert detect_views(sheet.build_spotting()).counts() == ONE_PLAN | {"column": 10}


def test_detect_views_separates_titled_floors_on_shared_grid_lines(sheet):
    sheet.add_plan(15_000, room_width=4500)
    sheet.add_strokes(Strokes.lines([(-1000, 0), (-1000, 8000)], [(30_000, 0), (30_000, 8000)]), "axis")
    sheet.add_text("Ground floor plan", 0, -1000)
    sheet.add_text("First floor plan", 15_000, -1000)
    assert [view.level for view in detect_views(sheet.build_spotting()).views] == [
        "Ground floor plan",
        "First floor plan",
    ]


@pytest.mark.parametrize("style", ["bare", "boxed", "wide box", "ruled"])
@pytest.mark.parametrize(("heading", "kind"), [("Legend:", "legend"), ("门窗表", "schedule")])
def test_detect_views_excludes_samples_below_heading(sheet, style, heading, kind):
    add_legend(sheet, 13_500, 8000, heading)
    if style != "bare":
        sheet.add_strokes(make_box(7000 if style == "wide box" else 4500, 8000), "wall", 13_500, 0)
    for y in range(300, 8000, 1700) if style == "ruled" else ():
        sheet.add_strokes(Strokes.lines((0, y), (4500, y)), "wall", 13_500)
    result = detect_views(sheet.build_spotting())
    assert describe_views(result) == [("plan", "", True), (kind, heading, False)]
    assert result.counts() == ONE_PLAN


@pytest.mark.parametrize("position", [(1500, 6500), (0, 8400)], ids=["in a room", "over the plan"])
def test_detect_views_heading_in_plan_excludes_no_symbol(sheet, position):
    sheet.add_plan(20_000, room_width=4500)
    sheet.add_text("KEYS", *position, 400)
    for x in (1500, 5500, 9500):
        sheet.add_text("desk", x, 3500)
    assert detect_views(sheet.build_spotting()).counts() == {"door": 6, "furniture": 6}


@pytest.mark.parametrize("heading", ["LEGEND", ""])
def test_detect_views_excludes_identical_sample_doors(sheet, heading):
    sheet.add_text(heading, 16_000, 8000, 400)
    for y, caption in ((1000, "New"), (3600, "Existing"), (6200, "Removed")):
        sheet.add_strokes(make_door(), "door", 16_000, y)
        sheet.add_text(caption, 18_000, y)
    result = detect_views(sheet.build_spotting())
    assert describe_views(result) == [("plan", "", True), ("legend", heading, False)]
    assert result.counts() == ONE_PLAN


def test_detect_views_separates_furniture_layout_from_legend():
    sheet = SheetBuilder()
    for x, y in np.ndindex(5, 5):
        sheet.add_strokes(make_box(1600, 800), "furniture", 4000 * x, 3000 * y)
        sheet.add_text("desk", 4000 * x, 3000 * y + 200)
    sheet.add_text("Key", 0, 13_500, 400)
    add_legend(sheet, 30_000, 8000)
    result = detect_views(sheet.build_spotting())
    assert [view.kind for view in result.views] == ["plan", "legend"]
    assert result.counts() == {"furniture": 25}


def test_detect_views_title_block_is_excluded_and_titles_only_view(sheet):
    sheet.add_strokes(make_box(30_000, 21_000), "other", -11_500, -5000)
    sheet.add_strokes(Strokes.lines((12_500, -5000), (12_500, 16_000)))
    add_title_block(sheet, 12_500, -5000)
    sheet.add_text("Second floor plan", 13_000, 2000)
    result = detect_views(sheet.build_spotting())
    assert describe_views(result) == [("plan", "Second floor plan", True), ("title_block", "", False)]
    assert result.counts() == ONE_PLAN


def test_detect_views_paper_outline_is_not_part_of_doorless_plan(sheet):
    sheet.add_text("Ground floor plan", 0, -1500)
    sheet.add_strokes(make_box(15_750, 22_275), "other", 20_000, 0)
    sheet.add_strokes(make_box(13_350, 21_225), "other", 21_875, 525)
    sheet.add_strokes(make_box(8000, 5400), "wall", 25_000, 8000)
    sheet.add_strokes(make_box(7600, 5000), "wall", 25_200, 8200)
    sheet.add_strokes(Strokes.lines((28_000, 8200), (28_000, 13_200)), "wall")
    sheet.add_strokes(Strokes.lines((28_150, 8200), (28_150, 13_200)), "wall")
    sheet.add_strokes(make_box(200, 1200), "window", 25_000, 9000)
    sheet.add_strokes(Strokes.lines((21_000, 11_000), (35_500, 11_000)), "marker")
    actual = detect_views(sheet.build_spotting())
    assert len(actual.views) == 2
    assert actual.views[1].bbox_mm[1::2] == (8000, 13_400)


@pytest.mark.parametrize(("has_dimensions", "expected"), [(True, "plan"), (False, "title_block")])
def test_detect_views_dimensioned_walls_are_no_title_block(sheet, monkeypatch, has_dimensions, expected):
    probabilities = dict.fromkeys(ViewClassifier.default().kinds, 0.0) | {"title_block": 1.0}
    monkeypatch.setattr(ViewClassifier, "predict_probabilities", lambda *_: probabilities)
    sheet.add_strokes(make_box(8000, 5400), "wall", 25_000, 0)
    sheet.add_strokes(make_box(7600, 5000), "wall", 25_200, 200)
    sheet.add_strokes(make_box(150, 5000), "wall", 28_000, 200)
    sheet.add_strokes(make_box(200, 1200), "window", 25_000, 1000)
    if has_dimensions:
        sheet.add_strokes(make_box(8000, 600), "dimension", 25_000, 5500)
    assert detect_views(sheet.build_spotting()).views[1].kind == expected


def test_detect_views_excludes_title_block_without_frame(sheet):
    sheet.add_strokes(make_box(6000, 5000), "other", 20_000, 0)
    add_title_block(sheet, 20_000, 0)
    assert detect_views(sheet.build_spotting()).counts() == ONE_PLAN


@pytest.mark.parametrize(("pages", "columns"), [({1: (-8500, -5500, 22_500, 16_500)}, None), ({}, 1)])
def test_detect_views_textless_strip_is_title_block_only_on_page(sheet, pages, columns):
    sheet.add_strokes(make_box(30_000, 21_000), "other", -8000, -5000)
    sheet.add_strokes(Strokes.lines((16_000, -5000), (16_000, 16_000)))
    add_title_block(sheet, 16_000, -5000, texts=())
    assert detect_views(sheet.build_spotting(pages=pages)).counts().get("column") == columns


def test_detect_views_page_margin_is_no_view(sheet):
    add_elevation(sheet, 20_000, 0)
    sheet.add_strokes(make_box(96_000, 68_000), "other", -8000, -5000)
    for y in range(-4000, 60_000, 1000):
        sheet.add_strokes(make_box(1500, 900), "beam", -11_000, y)
    actual = detect_views(sheet.build_spotting(pages={1: (-12_000, -7500, 90_000, 65_500)}))
    assert [view.kind for view in actual.views] == ["plan", "elevation"]
    assert (actual.view[actual.drawing.strokes.bounds[:, 2] < -8000] == -1).all()


def test_detect_views_orders_pages_and_keeps_plan_without_walls(sheet):
    sheet.add_strokes(make_box(800, 800), "furniture", 25_000, 12_000)
    result = detect_views(
        sheet.build_spotting(pages={2: (-1000, -1000, 20_000, 15_000), 5: (22_000, -1000, 43_000, 15_000)})
    )
    assert [result.counts(view) for view in range(len(result.views))] == [ONE_PLAN, {"furniture": 1}]


def test_detect_views_assigns_symbol_to_one_view(three_views):
    three_views.add_strokes(
        Strokes.lines([(500, 500), (500, 600), (17_000, 500)], [(900, 500), (900, 600), (17_400, 500)]), "stair"
    )
    assert detect_views(three_views.build_spotting()).view[-3:].tolist() == [0, 0, 0]


def test_detect_views_preserves_subclass_and_accepts_empty_drawing(three_views):
    @dataclass(frozen=True, eq=False)
    class Subclass(Spotting):
        pass

    plain = three_views.build_spotting()
    assert type(select_region(detect_views(Subclass.from_drawing(plain.drawing, label=plain.label)), 1)) is Subclass
    assert detect_views(SheetBuilder().build_spotting()).views == ()


@pytest.mark.parametrize(
    ("region", "counts"),
    [
        (1, ONE_PLAN),
        (" 2", {"door": 2, "furniture": 2}),
        ("GROUND", ONE_PLAN),
        ("etage", {"door": 2, "furniture": 2}),
        ("south", {"window": 4}),
        ("-100,-100,5200,3000", {"door": 2}),
        ("(5200, 3e3, -100, -100)", {"door": 2}),
        ((0, 3000, 2100, 20_000), {"furniture": 1}),
    ],
)
def test_select_region_accepts_number_title_or_box(three_views, region, counts):
    selected = select_region(detect_views(three_views.build_spotting()), region)
    assert selected.counts() == counts
    assert all(len(symbol.rows) == (2 if symbol.name == "door" else 4) for symbol in selected.symbols)


@pytest.mark.parametrize(
    ("region", "message"),
    [
        (0, "no view '0'.*1 Ground floor plan; 2 Plan du 1er étage; 3 South elevation$"),
        ("roof", "no view 'roof'"),
        ("1,2,3", "x0,y0,x1,y1"),
        ("plan", "several views.*1 Ground floor plan; 2 Plan du 1er étage$"),
        ((1, 2, 3), "four numbers"),
        ("-9,-9,-5,-5", "nothing is drawn.*0,0,24000,19000"),
    ],
)
def test_select_region_unmatched_or_ambiguous_region_raises(three_views, region, message):
    with pytest.raises(PlanspotError, match=message):
        select_region(detect_views(three_views.build_spotting()), region)


@pytest.mark.parametrize("seed", range(6))
def test_detect_views_generated_plan_counts_all_interior_symbols(seed):
    plan = generate(seed, building=("house", "office")[seed % 2])
    result = detect_views(plan)
    walls = plan.only("wall").drawing.strokes.bounds
    low, high = np.quantile(walls[:, :2], 0.1, axis=0), np.quantile(walls[:, 2:], 0.9, axis=0)
    inside = [s for s in result.symbols if (low <= s.bbox_mm[:2]).all() and (s.bbox_mm[2:] <= high).all()]
    assert inside
    assert all(symbol.counted for symbol in inside)


def test_detect_views_random_layout_gives_consistent_views():
    words = ["LEGEND", "Section A", "Plan", "Scale", "Date", "Project", "Door schedule", "x", ""]
    for seed in range(150):
        rng, sheet = np.random.default_rng(seed), SheetBuilder()
        for _ in range(rng.integers(1, 25)):
            size = rng.choice([0, 600, 2000, 6000, 12_000, 30_000], 2)
            name = rng.choice(["wall", "door", "window", "other"])
            sheet.add_strokes(make_door() if name == "door" else make_box(*size), name, *rng.integers(0, 12, 2) * 2000)
            sheet.add_text(rng.choice(words), *rng.uniform(0, 24_000, 2), rng.choice([0, 300, 900]))
        result = detect_views(sheet.build_spotting(pages={1: (0, 0, 40_000, 40_000)} if seed % 2 else {}))
        assert bool(result.counts()) == bool(result.symbols) or not all(view.counted for view in result.views), seed
        assert all(bool(view.reason) != view.counted == bool(view.level) for view in result.views), seed
        assert all(len(set(result.view[symbol.rows])) == 1 for symbol in result.symbols), seed
        assert all(np.isfinite(view.bbox_mm).all() for view in result.views), seed


@pytest.mark.parametrize("title_probability", [0, 1])
@pytest.mark.parametrize("seed", [1001, 1002])
def test_detect_views_generated_set_counts_each_floor_once(seed, title_probability):
    expected = generate_set(seed, 6, title_probability=title_probability)
    actual = detect_views(expected)
    assert actual.counts()["door"] == expected.counts()["door"]
    assert actual.count_all_floors()["door"] == expected.count_all_floors()["door"]


def test_detect_views_furniture_without_building_is_one_plan():
    sheet = SheetBuilder()
    for group_index in range(4):
        sheet.add_strokes(make_box(6000, 5000), "furniture", 15_000 * group_index)
        for index in range(2 + 3 * group_index):
            sheet.add_strokes(make_box(400, 400), "furniture", 15_000 * group_index + 200 + 500 * index, 1000)
    spotting = sheet.build_spotting()

    actual = detect_views(spotting)

    assert [(view.kind, view.counted) for view in actual.views] == [("plan", True)]
    assert actual.counts() == {"furniture": 4 + 2 + 5 + 8 + 11}
