"""Browser tests of the corrections to views, scales, symbols, rooms and walls, and of the list of drawings."""

import json

import openpyxl
import pytest
from chromium import open_page
from editor_actions import (
    click_point,
    drag_mouse,
    expect_count,
    open_editor,
    press_keys,
    submit_form,
    wait_for_quantities,
)
from playwright.sync_api import expect
from review_server import make_workspace, run_server
from sample_spotting import FORMULA, MARKUP, make_apartment
from two_rooms import make_two_rooms

from planspot import Project, Result, corrections, writers
from planspot.core import PlanspotError


@pytest.fixture
def page(browser, source):
    with open_editor(browser, make_workspace(source, make_two_rooms), viewport={"width": 1024, "height": 700}) as page:
        yield page


def load_corrected(source):
    return Result.from_spotting(corrections.apply_corrections(make_two_rooms(source)))


def download_output(page, suffix):
    with page.expect_download() as download:
        page.locator("#export").select_option(suffix)
    return download.value.path().read_bytes()


def expect_total(page, name, expected):
    expect(page.locator("#totals .total", has_text=name).locator("b")).to_have_text(expected)


def test_symbol_values_placed_symbol_and_named_count_reach_every_output(page, source, tmp_path):
    press_keys(page, "2")
    click_point(page, 4736, 1136)
    press_keys(page, "y")
    submit_form(page, tag=FORMULA, width="2 cubits")
    expect(page.locator("#form-dialog [role=alert]")).to_contain_text("is not a length")
    assert "422" in page.errors.pop()
    submit_form(page, width="0.85 m", height="2100")
    press_keys(page, "n", "*")
    drag_mouse(page, (6000, 3950), (7200, 4250))
    expect_count(page, "window", 1)
    press_keys(page, "Escape")
    click_point(page, 6600, 4100)
    press_keys(page, "y")
    submit_form(page, tag="W7", width="1200")
    press_keys(page, "1")
    drag_mouse(page, (700, 2700), (1300, 3500))
    press_keys(page, "#")
    expect(page.locator("#form-dialog h2")).to_have_text("Count 3 copies")
    submit_form(page, name="socket")
    expect_count(page, "socket", 3)
    press_keys(page, "Control+Enter")

    result = load_corrected(source)
    assert result.counts() == {"door": 1, "window": 1, "socket": 3}
    values = [(symbol.tag, symbol.width_mm, symbol.height_mm) for symbol in result.symbols[:2]]
    assert values == [(FORMULA, 850, 2100), ("W7", 1200, None)]
    outputs = {suffix: download_output(page, suffix) for suffix in writers.select_formats(["all"])}
    assert all(outputs.values()) and b"socket" in outputs["csv"] and b"W7" in outputs["csv"]
    (tmp_path / "saved.json").write_bytes(outputs["json"])
    loaded = Result.load(tmp_path / "saved.json", make_two_rooms(source).drawing)
    assert json.loads(writers.render_output(loaded.takeoff, "json")) == json.loads(outputs["json"])
    project = Project([make_apartment(), result], workers=1)
    assert sum(len(line.items) for line in project.schedule.lines) == 7 + 5
    assert project.save(tmp_path / "results").failures == {}


def test_room_and_wall_edits_update_quantities(page, source):
    expect_total(page, "Net area", "36.0 m²")
    press_keys(page, "5")
    click_point(page, 8000, 1000)
    press_keys(page, "s")
    drag_mouse(page, (7100, 0), (7100, 4000))
    expect_total(page, "Rooms", "3")
    click_point(page, 5500, 2500)
    press_keys(page, "y")
    submit_form(page, name=MARKUP, number="102")
    expect(page.locator("#rooms-list")).to_contain_text(f"102 {MARKUP}")
    actual = {room.name: room.area_m2 for room in load_corrected(source).rooms}
    assert actual == pytest.approx({"Kitchen": 16, MARKUP: 12, "Office": 8}, abs=0.1)

    click_point(page, 5500, 2500)
    click_point(page, 2000, 1000, "Shift")
    press_keys(page, "m")
    expect_total(page, "Rooms", "2")
    expect_total(page, "Net area", "36.1 m²")  # The doorway of 0.9 × 0.1 m is now floor.
    press_keys(page, "6")
    click_point(page, 4050, 3000)
    press_keys(page, "y")
    submit_form(page, thickness="125")
    expect(page.locator("#walls-list")).to_contain_text("125 mm thick")
    result = json.loads(download_output(page, "json"))
    assert sorted(wall["thickness_mm"] for wall in result["walls"]) == [125, 200, 200, 200, 200]
    assert [room["name"] for room in result["rooms"]] == [f"Kitchen / {MARKUP}", "Office"]


def test_view_level_and_multiplier_reach_project(page, source):
    press_keys(page, "4", "y")
    submit_form(page, level="Typical", multiplier="4")
    expect_total(page, "Rooms", "8")
    project = Project([load_corrected(source)], workers=1)
    assert (project.count_all_floors(), project.results[0].views[0].level) == ({"door": 4}, "Typical")
    press_keys(page, "y")
    submit_form(page, kind="elevation")
    expect_count(page, "door", 0)
    assert [(view.kind, view.counted) for view in load_corrected(source).views] == [("elevation", False)]


def test_measured_length_sets_scale_and_undo_restores_it(page, source):
    press_keys(page, "/")
    drag_mouse(page, (20, 20), (9080, -20))  # Both ends snap to corners.
    expect(page.locator("#selection b")).to_have_text("9,100 mm")
    press_keys(page, "Enter")
    with page.expect_navigation():
        submit_form(page, value="18.2 m")
    wait_for_quantities(page)
    expect(page.locator("#drawing-info")).to_contain_text("2 mm per unit, as set in review")
    assert corrections.apply_stored_scales(make_two_rooms(source).drawing).scale.mm_per_unit == pytest.approx(2)
    with page.expect_navigation():
        page.keyboard.press("Control+z")
    expect_total(page, "Net area", "36.0 m²")


def test_controls_fit_window_of_1024_pixels(page):
    press_keys(page, "2", "ArrowDown", "Enter", "ArrowDown")
    edges = page.locator("header > *, nav > *, #selection .actions > *, .tools > *").evaluate_all(
        "nodes => nodes.map((node) => [node.getBoundingClientRect().right, node.scrollWidth - node.clientWidth])"
    )
    expect(page.get_by_label("Kind")).to_be_visible()
    assert all(right <= 1024 and overflow <= 0 for right, overflow in edges)


def test_export_failure_is_shown_and_restored_journal_is_applied(page, source, monkeypatch):
    def fail_to_render(*_):
        raise PlanspotError("the disk is full")

    monkeypatch.setattr(writers, "render_output", fail_to_render)
    page.locator("#export").select_option("csv")
    expect(page.locator("#toast")).to_have_text("Not downloaded: the disk is full.")
    assert "422" in page.errors.pop()

    backup = source.with_name("backup.jsonl")
    corrections.Journal(backup).append_edit(corrections.Edit("Set", layer=corrections.LayerRule("A-DOOR", "window")))
    press_keys(page, "2", "ArrowDown", "Delete")
    backup.replace(corrections.get_corrections_path(source))
    expect_count(page, "window", 1)


def test_workspace_page_leads_from_dropped_set_to_workbook(browser, tmp_path, monkeypatch):
    def spot_file(path):
        if not path.read_text():
            raise PlanspotError(f"{path.name}: the file is empty")
        return make_two_rooms(path)

    monkeypatch.chdir(tmp_path)
    files = {"notes.txt": b"0", "empty.dxf": b"", "level1.dxf": b"0", "level2.dxf": b"0"}
    with run_server(make_workspace(None, spot_file)) as url, open_page(browser) as page:
        page.goto(url)
        page.set_input_files("#file", [{"name": n, "mimeType": "", "buffer": content} for n, content in files.items()])
        expect(page.locator("#errors")).to_contain_text("notes.txt: not a drawing")
        expect(page.locator("#project-warnings")).to_have_text("The totals omit 1 unreadable file.")
        page.get_by_role("link", name="empty.dxf").click()
        expect(page.locator("#loading")).to_contain_text("the file is empty")
        page.get_by_role("button", name="Remove this file").click()
        expect(page.locator(".drawing")).to_have_count(2)

        page.get_by_role("link", name="Views and scales").last.click()
        wait_for_quantities(page)
        press_keys(page, "y")
        submit_form(page, level="Upper floors", multiplier="3")
        expect(page.locator("#status")).to_have_text("Saved")
        page.go_back()
        expect(page.locator("#totals div", has_text="Door").locator("dd")).to_have_text("4")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the workbook").click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
        assert len(page.errors) == 2 and all("422" in page.errors.pop() for _ in range(2))
    workbook = openpyxl.load_workbook(tmp_path / "takeoff.xlsx", data_only=True)
    assert any("Upper floors" in str(row) for sheet in workbook for row in sheet.values)
