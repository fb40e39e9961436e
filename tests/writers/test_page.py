"""The result page, in Chromium."""

import html
import io
import itertools
import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from chromium import count_pixels, launch_browser, open_page, to_screen_coordinates, wait_until_idle
from playwright.sync_api import expect
from sample_spotting import MARKUP, make_apartment, make_box, make_door, make_spotting, make_window

import planspot
from planspot import writers
from planspot.core import TEXT, Diagnostic, DisplayUnits, Evidence, Scale, Strokes, Texts, View, make_transform

DOOR_COLOUR = "#d55e00"
WINDOW_COLOUR = "#0072b2"
EXTERIOR_WALL_COLOUR = "#d0208c"
INTERIOR_WALL_COLOUR = "#00937a"
EAST, NORTH = 4.5e8, 5.4e9
PLAN_PITCH_MM = 10_500
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
LONG_TITLE = "General arrangement of the offices on the north side"


def make_texts(*entries):
    """Return texts from (content, x, y) entries."""
    contents, *position = zip(*entries, strict=True)
    zeros = np.zeros(len(entries))
    return Texts(np.array(contents, TEXT), np.array(position, float).T, zeros + 150, zeros, zeros.astype(int))


def make_flat():
    """Return the sample apartment at survey coordinates, with markup in every text field."""
    spotting = make_apartment(EAST, NORTH, source=Path("<b>flat$x.dxf"))
    views = (
        View("plan", (EAST, NORTH, EAST + 10_000, NORTH + 6000), MARKUP, level=MARKUP),
        View("legend", (EAST + 4500, NORTH + 2500, EAST + 5500, NORTH + 3500), counted=False, reason=MARKUP),
    )
    return replace(spotting, views=views, view=np.where(spotting.instance == 6, 1, 0))


def make_sheet(**drawing_fields):
    """Return three equal plans with one title: a ground floor, a floor that stands for four, and an uncounted copy.

    Each has rooms of 4 × 4 m and 5 × 4 m, 27 m of 200 mm wall, 4.2 m of 100 mm wall, a door tagged D1 and a window.
    """
    shell = [make_box(-200, -200, 9300, 4200), make_box(0, 0, 9100, 4000)]
    partition = [make_box(4000, 0, 4100, 500), make_box(4000, 1400, 4100, 4000)]
    plan = [
        ("wall", "walls", Strokes.concatenate(shell + partition)),
        ("single_door", "doors", make_door(4100, 500)),
        ("window", "windows", make_window(1000, 4000)),
    ]
    offsets = PLAN_PITCH_MM * np.arange(3)
    parts = [
        (name, layer, strokes.apply_transform(make_transform(x, 0)), 1)
        for x in offsets
        for name, layer, strokes in plan
    ]
    labels = [("Kitchen", 1500, 2000), ("Office", 7000, 2000), ("D1", 4300, 800)]
    texts = make_texts(*((content, x + offset, y) for offset in offsets for content, x, y in labels))
    spotting = make_spotting(parts, source=Path("sheet.dxf"), texts=texts, **drawing_fields)
    ground, typical, copy = (View("plan", (x - 200, -200, x + 9300, 4200), LONG_TITLE) for x in offsets.tolist())
    views = (
        ground.include("Ground"),
        replace(typical.include("Typical"), multiplier=4),
        copy.exclude("repeats view 1"),
    )
    view = (spotting.drawing.strokes.bounds[:, 0] + 500) // PLAN_PITCH_MM
    return replace(spotting, views=views, view=view.astype(np.int32))


def make_door_row():
    """Return 60 doors, of which only the first two have a low score, and a window on a layer that names doors."""
    parts = [
        ("single_door", "A-DOOR", make_door(3000 * index, 0, 900 if index else 800), 0.5 if index < 2 else 0.9)
        for index in range(60)
    ]
    parts.append(("window", "DOORS-WINDOWS 2", make_window(0, 3000, 800), 0.9))
    tags = [("D1", 3200, 300), ("D10", 6200, 300), ("D10", 9200, 300), ("D-2", 12_200, 300)]
    return make_spotting(parts, texts=make_texts(*tags))


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture
def open_result(browser, tmp_path):
    """Return a function that writes the page of a spotting or take-off, and opens it offline on a tab."""

    def open_result(result, tab=None, **options):
        page = stack.enter_context(open_page(browser, offline=True, **options))
        page.goto(writers.write_output(result, tmp_path / "result.html").as_uri())
        page.wait_for_function("() => window.planspot")
        if tab:
            open_tab(page, tab)
        return page

    with ExitStack() as stack:
        yield open_result


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def read_rows(page, table_name):
    """Return the text of each cell of the visible tables called `table_name`, including headings."""
    rows = page.locator(f"[data-table={table_name}]:visible tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")


def get_labels(page):
    wait_until_idle(page)
    return page.evaluate("planspot.plan.labels")


def get_pixel(page, x_mm, y_mm):
    wait_until_idle(page)
    script = """(point) => {
        const { plan } = planspot, [x, y] = plan.camera.toScreenCoordinates(...plan.toSceneCoordinates(point));
        return [...plan.context.getImageData(x, y, 1, 1).data.slice(0, 3)];
    }"""
    return page.evaluate(script, [x_mm, y_mm])


def assert_centred(page, x_mm, y_mm):
    box = page.locator("#plan").bounding_box()
    expected = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    assert to_screen_coordinates(page, x_mm, y_mm) == pytest.approx(expected, abs=1.5)


# The canvas and the legend


def test_controls_drag_pans_and_wheel_zooms_about_pointer(open_result):
    page = open_result(make_flat())
    x, y = to_screen_coordinates(page, EAST + 5000, NORTH + 3000)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 100, y - 50, steps=3)
    page.mouse.up()
    initial_distance = to_screen_coordinates(page, EAST + 6000, NORTH + 3000)[0] - (x + 100)
    with page.expect_console_message():
        page.evaluate("addEventListener('wheel', () => console.log('wheel'))")
        page.mouse.wheel(0, -160)
    assert to_screen_coordinates(page, EAST + 5000, NORTH + 3000) == pytest.approx([x + 100, y - 50], abs=1)
    assert to_screen_coordinates(page, EAST + 6000, NORTH + 3000)[0] - (x + 100) == pytest.approx(
        1.5 * initial_distance, abs=1
    )


def test_legend_taps_hide_isolate_and_show_all_classes(open_result):
    page = open_result(make_flat(), "Symbols", has_touch=True)

    def count_class_pixels():
        return [count_pixels(page, colour) for colour in (DOOR_COLOUR, WINDOW_COLOUR)]

    door_pixel_count, window_pixel_count = count_class_pixels()
    assert min(door_pixel_count, window_pixel_count) > 100
    doors = page.locator("[data-class=door]")
    doors.get_by_role("checkbox").tap()
    assert count_class_pixels() == [0, window_pixel_count]
    expect(page.locator(".row")).to_have_text([re.compile(name) for name in ("Table", "Window", "Window")])
    doors.get_by_role("button").tap()
    assert count_class_pixels() == [door_pixel_count, 0]
    page.get_by_role("button", name="Show all").tap()
    assert count_class_pixels() == [door_pixel_count, window_pixel_count]
    expect(page.locator("#legend input:not(:checked)")).to_have_count(0)


def test_select_symbol_on_canvas_or_in_list_shows_card(open_result):
    page = open_result(make_flat())
    page.mouse.click(*to_screen_coordinates(page, EAST + 1600, NORTH + 5600))
    expect(page.locator("#card")).to_contain_text("1200 mm")
    expect(page.locator(".row[aria-selected=true]")).to_contain_text("Window")
    page.locator(".row", has_text="800").filter(has_text="door").click()
    assert_centred(page, EAST + 7400, NORTH + 900)
    next_name = page.locator(".row[aria-selected=true] + .row > :nth-child(2)").inner_text()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".row[aria-selected=true]")).to_contain_text(next_name)
    expect(page.locator("#card")).not_to_contain_text("Opening800")


def test_page_markup_in_drawing_is_rendered_as_text(open_result):
    page = open_result(make_flat(), "Symbols")
    page.locator(".row", has_text="800").filter(has_text="door").click()
    for selector in ("#card", "#views"):
        expect(page.locator(selector)).to_contain_text(MARKUP)
    for tab in ("Views", "Checks"):
        open_tab(page, tab)
        expect(page.get_by_role("tabpanel")).to_contain_text(MARKUP)
    expect(page.locator("h1")).to_have_text("<b>flat$x.dxf")
    expect(page.locator("img")).to_have_count(0)


def test_page_markup_in_room_and_level_names_is_rendered_as_text(open_result):
    sheet = make_sheet()
    takeoff = planspot.Result.from_spotting(
        replace(sheet, views=(replace(sheet.views[0], level=MARKUP), *sheet.views[1:]))
    ).takeoff
    takeoff.rooms[0] = replace(takeoff.rooms[0], name=MARKUP)
    page = open_result(takeoff)
    expect(page.locator("[data-table=summary] thead")).to_contain_text(MARKUP)
    open_tab(page, "Rooms")
    page.locator("tr.link", has_text=MARKUP).click()
    expect(page.locator("#card h2")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_page_in_sandboxed_frame_uses_dark_system_theme(browser):
    with open_page(browser, color_scheme="dark") as page:
        source = html.escape(writers.render_output(make_apartment(), "html"))
        page.set_content(f'<iframe sandbox="allow-scripts" width="900" height="600" srcdoc="{source}"></iframe>')
        assert count_pixels(page.frames[1], "#11151c") > 100_000


# Rooms and walls


def test_rooms_are_shaded_and_labelled_until_switched_off(open_result):
    page = open_result(make_sheet())
    assert sorted(label["lines"] for label in get_labels(page) if len(label["lines"]) == 2) == [
        *[["Kitchen", "16.0 m²"]] * 2,
        *[["Office", "20.0 m²"]] * 2,
    ]
    white = [255, 255, 255]
    assert get_pixel(page, 500, 500) != white
    assert get_pixel(page, 2 * PLAN_PITCH_MM + 500, 500) == white
    page.get_by_role("checkbox", name="Rooms").uncheck()
    assert get_pixel(page, 500, 500) == white
    assert not any("Kitchen" in label["lines"] for label in get_labels(page))


def test_room_table_and_plan_link_to_each_other(open_result):
    page = open_result(make_sheet(), "Rooms")
    assert read_rows(page, "rooms") == [
        ["Room", "Area (m²)", "Perimeter (m)", "Total area (m²)"],
        ["1 · Ground"],
        ["Kitchen", "16.0", "16.0", "16.0"],
        ["Office", "20.0", "18.0", "20.0"],
        ["2 · Typical × 4"],
        ["Kitchen", "16.0", "16.0", "64.0"],
        ["Office", "20.0", "18.0", "80.0"],
        ["Total", "72.0", "68.0", "180.0"],
    ]
    open_tab(page, "Totals")
    page.mouse.click(*to_screen_coordinates(page, PLAN_PITCH_MM + 7500, 3000))
    expect(page.locator("tr[aria-current]")).to_have_text("Office20.018.080.0")
    page.locator("tr.link", has_text="Kitchen").first.click()
    assert_centred(page, 2000, 2000)
    expect(page.locator("#card")).to_contain_text("Less doors15.1 m")


def test_wall_centrelines_show_on_demand_and_link_to_table(open_result):
    page = open_result(make_sheet(), "Walls")

    def find_shown_walls():
        return [count_pixels(page, colour) > 0 for colour in (EXTERIOR_WALL_COLOUR, INTERIOR_WALL_COLOUR)]

    assert read_rows(page, "walls")[:3] == [
        ["Position and thickness", "Total", "", "Ground view 1", "Typical view 2 × 4"],
        ["Exterior wall, 200 mm", "135.0", "m", "27.0", "27.0"],
        ["Interior wall, 100 mm", "21.0", "m", "4.2", "4.2"],
    ]
    assert find_shown_walls() == [False, False]
    page.locator("tr.link:visible", has_text="Interior").first.click()
    assert find_shown_walls() == [False, True]
    assert_centred(page, 4050 + PLAN_PITCH_MM / 2, 2000)
    page.get_by_role("checkbox", name="Centrelines").check()
    assert find_shown_walls() == [True, True]
    page.mouse.click(*to_screen_coordinates(page, 7000, -100))
    expect(page.locator("#card")).to_contain_text("Thickness200 mmLength9.3 m")
    expect(page.locator("tr[aria-current]")).to_contain_text("Exterior wall")


# Totals


@pytest.mark.parametrize("units", DisplayUnits)
def test_totals_equal_those_of_workbook(open_result, units):
    sheet = make_sheet(display_units=units)
    page = open_result(sheet)
    workbook = openpyxl.load_workbook(io.BytesIO(writers.render_output(sheet, "xlsx")), data_only=True)
    for name in ("summary", "doors", "windows"):
        rows = list(workbook[name.capitalize()].iter_rows(values_only=True))
        start = next(index for index, row in enumerate(rows) if "Rate" in row or "Kind" in row)
        expected = [row[rows[start].index("Total")] for row in rows[start + 1 :]]
        headings, *page_rows = read_rows(page, name)
        actual = [float(row[headings.index("Total")].replace(",", "")) for row in page_rows]
        assert actual == pytest.approx([total for total in expected if total is not None], abs=0.5, rel=0)


def test_totals_multiply_levels_and_follow_selected_view(open_result):
    page = open_result(make_sheet())
    expect(page.locator("[data-class=door] .count")).to_have_text("5")
    assert read_rows(page, "doors")[:2] == [
        ["No.", "Tag", "Kind", "Width (mm)", "Total", "Ground view 1", "Typical view 2 × 4"],
        ["1", "D1", "Single door", "900", "5", "1", "1"],
    ]
    page.locator("#views").select_option(label="2 · Typical × 4")
    expect(page.locator("[data-class=door] .count")).to_have_text("1")
    assert read_rows(page, "doors")[1] == ["1", "D1", "Single door", "900", "1", "5"]
    page.locator("[data-table=doors] tr.link").click()
    assert_centred(page, PLAN_PITCH_MM + 4550, 950)
    page.keyboard.press("-")
    assert count_pixels(page, WINDOW_COLOUR) == 0
    page.keyboard.press("Escape")
    assert count_pixels(page, WINDOW_COLOUR) > 0


def test_schedule_numbers_mark_counted_symbols_on_demand(open_result):
    page = open_result(make_sheet())
    page.get_by_role("checkbox", name="Schedule numbers").check()
    assert sorted(label["lines"][0] for label in get_labels(page) if label["lines"][0].isdigit()) == list("1122")


def test_unit_switch_converts_tables_card_labels_and_scale_bar(open_result):
    page = open_result(make_sheet())
    page.mouse.click(*to_screen_coordinates(page, 1600, 4100))
    page.get_by_role("button", name="Imperial").click()
    expect(page.locator("#card")).to_contain_text("3'-11 1/4\"")
    expect(page.locator(".row[aria-selected=true]")).to_contain_text("3'-11 1/4\"")
    assert ["Kitchen", "172 SF"] in [label["lines"] for label in get_labels(page)]
    expect(page.locator(".scale-bar")).to_have_text("10 ft")
    open_tab(page, "Walls")
    assert read_rows(page, "walls")[1][:3] == ['Exterior wall, 7 7/8"', "442.9", "LF"]


@pytest.mark.parametrize("is_guessed", [False, True])
def test_guessed_scale_is_marked_beside_sizes(open_result, is_guessed):
    page = open_result(make_sheet(scale=Scale(1, "door swings", is_guessed=is_guessed)))
    page.mouse.click(*to_screen_coordinates(page, 500, 500))
    expect(page.locator("#card")).to_contain_text("Kitchen")
    actual = [
        "guessed" in page.locator(selector).inner_text().lower() for selector in ("#scale", "#card", "#rooms-panel")
    ]
    assert actual == [is_guessed] * 3


# Views and selections


def test_back_navigation_keeps_menu_and_counts_consistent(open_result):
    page = open_result(make_sheet(), "Symbols")
    page.locator("#views").select_option("1")
    page.locator("#search").fill("window")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_function("() => window.planspot")
    wait_until_idle(page)
    open_tab(page, "Symbols")
    actual = (
        *(page.locator(selector).input_value() for selector in ("#views", "#search")),
        page.locator("[data-class=door] .count").inner_text(),
        page.locator(".row").count(),
    )
    assert actual in (("", "", "5", 4), ("1", "window", "1", 1))


def test_region_page_says_it_is_partial_and_omits_other_views(open_result):
    result = planspot.Result.from_spotting(make_sheet())
    expect(open_result(result.takeoff).locator("#partial")).to_be_hidden()
    selection = result.region((-500, -500, 9800, 4500))
    page = open_result(selection.takeoff)
    expect(page.locator("#partial")).to_contain_text("Part of the drawing (23 of 69 strokes)")
    expect(page.locator("[data-class=door] .count")).to_have_text("1")
    data = page.locator("#data").text_content()
    assert not any(text in data for text in ("Typical", "repeats view", "View 2", str(2 * PLAN_PITCH_MM + 9300)))


def test_views_with_one_title_have_distinct_names_and_separate_captions(open_result):
    sheet = make_sheet()
    page = open_result(replace(sheet, views=tuple(replace(view, level=None) for view in sheet.views)))
    names = page.locator("#views option").all_text_contents()[1:]
    assert names == [f"1 · {LONG_TITLE}", f"2 · {LONG_TITLE} × 4", f"3 · {LONG_TITLE} (not counted)"]
    labels = get_labels(page)
    assert [label["lines"][0][:11] for label in labels[:3]] == [f"{number} · General" for number in (1, 2, 3)]
    for first, second in itertools.combinations([label["box"] for label in labels], 2):
        assert any(first[axis + 2] <= second[axis] or second[axis + 2] <= first[axis] for axis in (0, 1))


def test_uncounted_view_is_grey_and_shows_its_reason(open_result):
    page = open_result(make_sheet(), "Views")
    entry = page.locator(".entry", has_text="Not counted: repeats view 1.")
    entry.click()
    expect(page.locator("#view-note")).to_have_text("Not counted: repeats view 1.")
    assert count_pixels(page, DOOR_COLOUR) == 0
    page.mouse.click(*to_screen_coordinates(page, 2 * PLAN_PITCH_MM + 4400, 800))
    expect(page.locator("#card")).to_contain_text("Not counted: repeats view 1.")
    expect(page.locator("#symbol-count")).to_have_text("0 counted")
    page.locator("#views").select_option("0")
    assert count_pixels(page, DOOR_COLOUR) > 50


def test_candidate_is_listed_last_and_left_out_of_every_total(open_result):
    flat = make_apartment()
    evidence = np.where(flat.instance == 3, Evidence.CANDIDATE, flat.evidence).astype(np.uint8)
    views = (View("plan", flat.drawing.extent_mm, level="Ground", multiplier=2),)
    page = open_result(replace(flat, evidence=evidence, views=views, view=np.zeros(len(flat), np.int32)))
    assert read_rows(page, "doors")[-1][-2:] == ["4", "2"]
    page.locator("#views").select_option("0")
    expect(page.locator("[data-class=door] .count")).to_have_text("2")
    open_tab(page, "Symbols")
    page.locator(".row").last.click()
    expect(page.locator("#card")).to_contain_text("Not counted: only its shape")


# The filter


def test_filter_finds_plurals_sizes_layers_ids_and_whole_marks(open_result):
    page = open_result(make_door_row(), "Symbols")
    expected = {"doors": 60, "Single Doors": 60, "door 800": 1, "800mm": 2, "win": 1, "a-door": 60, "doubtful 800": 1}
    expected |= {"DOORS-WINDOWS 2": 1, "#60": 1, "37": 1, "D1": 1, "d10": 2, "D2": 1, "2'-7 1/2\" door": 1, "sofa": 0}
    actual = {}
    for query in expected:
        page.locator("#search").fill(query)
        actual[query] = int(page.locator("#symbol-count").inner_text().split()[0])
    assert actual == expected


def test_filter_scrolls_back_to_doubtful_rows(open_result):
    page = open_result(make_door_row(), "Symbols")
    page.locator("#symbols").evaluate("list => list.scrollTop = 600")
    expect(page.locator(".row .badge")).to_have_count(0)
    page.locator("#search").fill("door")
    expect(page.locator(".row .badge")).to_have_count(2)


@pytest.mark.parametrize(
    "exclude_symbol",
    [
        lambda page: page.locator("#search").fill("door"),
        lambda page: page.locator("#views").select_option("1"),
        lambda page: page.get_by_role("checkbox", name="Show Window").uncheck(),
    ],
    ids=["filter", "view", "class"],
)
def test_card_closes_when_its_symbol_leaves_the_list(open_result, exclude_symbol):
    page = open_result(make_sheet())
    page.mouse.click(*to_screen_coordinates(page, 1600, 4100))
    expect(page.locator("#card")).to_contain_text("Window")
    exclude_symbol(page)
    expect(page.locator("#card")).to_be_hidden()
    assert count_pixels(page, "#ffe680") == 0


# Warnings and layout


def test_warnings_appear_once_with_their_effect_and_option_names(open_result):
    xref = Diagnostic("unreadable_xref", "Give its directory as `xref_folders`.")
    diagnostics = (
        Diagnostic("outlier_strokes", "Some strokes lie far away."),
        Diagnostic("skipped_entities", "Not read: 2 3DSOLID."),
        Diagnostic("uncertain_scale", "Set `units` if that is wrong."),
        *(xref, xref),
    )
    page = open_result(make_sheet(diagnostics=diagnostics, skipped={"hidden": 2937, "3DSOLID": 2}))
    page.get_by_role("button", name="2 warnings may affect the counts").click()
    assert page.locator(".diagnostic-list li").all_inner_texts() == [
        "Counts may be affected\nGive its directory as --xref-folder.",
        "Could not be read: 2 objects (2 3DSOLID). A symbol among them is not counted.",
        "Sizes may be wrong; counts too, if the scale is far off\nSet --units if that is wrong.",
        "Counts are not affected\nSome strokes lie far away.",
        "Left out because the sheet does not show them: 2,937 objects.",
    ]
    expect(page.locator(".diagnostic-list li").last).to_be_in_viewport(ratio=1)


def test_every_diagnostic_code_has_an_effect():
    package = Path(planspot.__file__).parent
    source = "".join(path.read_text("utf-8") for path in package.rglob("*.py"))
    codes = set(re.findall(r'[Dd]iagnostic\(\s*"(\w+)"', source))
    script = (package / "viewer/static/diagnostics.js").read_text("utf-8")
    assert "uncertain_scale" in codes
    assert [code for code in sorted(codes) if f'"{code}"' not in script] == []


@pytest.mark.parametrize(
    "options", [{"viewport": {"width": 1366, "height": 650}}, {"viewport": {"width": 1024, "height": 650}}, PHONE]
)
def test_layout_small_window_shows_eight_rows_and_clips_no_control(open_result, options):
    row = make_door_row()
    diagnostics = [Diagnostic("damaged_dxf", "Fault {index}. " + "Words. " * 30, index=index) for index in range(8)]
    views = (View("plan", row.drawing.extent_mm, LONG_TITLE, multiplier=2),)
    row = replace(
        row, drawing=row.drawing.add_diagnostics(*diagnostics), views=views, view=np.zeros(len(row), np.int32)
    )
    page = open_result(row, "Symbols", **options)
    assert page.locator("#symbols").bounding_box()["height"] >= 8 * page.locator(".row").first.bounding_box()["height"]
    assert page.locator("#plan").bounding_box()["height"] > 350
    right_edges = page.locator("header *, #tabs *, #options *, .toolbar *").evaluate_all(
        "elements => elements.map(element => element.getBoundingClientRect().right)"
    )
    assert max(*right_edges, page.evaluate("document.documentElement.scrollWidth")) <= options["viewport"]["width"]
