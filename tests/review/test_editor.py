"""Browser tests of the editor's stages, using mouse and keyboard events."""

import json

import pytest
from chromium import count_pixels, open_page, to_screen_coordinates, wait_until_idle
from editor_actions import drag_mouse, expect_count, press_keys, wait_for_quantities
from playwright.sync_api import expect
from review_server import make_workspace, run_server
from sample_spotting import MARKUP, make_box, make_door, make_spotting, make_window

from planspot import corrections
from planspot.core import Strokes, make_transform

WINDOW_COLOUR = "#0072b2"


def spot_with_errors(path):
    """Return a result with one error of each type. The ground truth is 8 doors, 2 windows and no column."""
    parts = [
        ("wall", "A-WALL", make_box(0, 0, 14_000, 9000), 1),
        ("door", "A-DOOR", make_door(1000, 1000), 0.7),
        (
            "door",
            "A-DOOR",
            Strokes.concatenate([make_door(3000, 1000), make_door(4500, 1000)]),
            1,
        ),  # Two doors in one instance.
        ("door", "A-DOOR", make_door(7000, 1000)[:1], 1),  # One door in two instances.
        ("door", "A-DOOR", make_door(7000, 1000)[1:], 1),
        ("door", "A-DOOR", Strokes.arcs([10_000, 1500], 400), 0.3),  # False positive.
        *[
            ("other", "A-MISC", make_door(0, 0, 700).apply_transform(make_transform(2000 + 2500 * n, 4500, n)), 1)
            for n in range(4)
        ],
        ("wall", MARKUP, Strokes.concatenate([make_window(1000, 7500), make_window(5000, 7500)]), 1),
        ("wall", "A-WALL", Strokes.lines([9000, 7500], [12_000, 7500]), 1),
        ("axis", "S-GRID", Strokes.lines([9000, 7500], [12_000, 7500]), 1),  # Coincides with the previous stroke.
    ]
    return make_spotting(parts, source=path)


@pytest.fixture
def page(browser, source):
    with run_server(make_workspace(source, spot_with_errors)) as url, open_page(browser) as page:
        page.goto(url)
        wait_until_idle(page)
        yield page


def load_corrected(source):
    return corrections.apply_corrections(spot_with_errors(source))


def test_layer_stage_layer_rule_and_stroke_edits_are_stored(page, source):
    page.locator("#classes-list .row", has_text=MARKUP).click()
    assert count_pixels(page, WINDOW_COLOUR) == 0
    press_keys(page, "n")
    expect_count(page, "window", 2)
    expect(page.locator("#status")).to_have_text("Saved")
    assert count_pixels(page, WINDOW_COLOUR) > 100

    press_keys(page, "Escape", "f")
    overlap_position = to_screen_coordinates(page, 10_000, 7500)
    page.mouse.click(*overlap_position)
    expect(page.locator("#selection")).to_contain_text("1 stroke: Wall")
    page.mouse.click(*overlap_position)
    expect(page.locator("#selection")).to_contain_text("1 stroke: Axis")
    press_keys(page, "Shift+D")
    press_keys(page, "q")
    drag_mouse(page, (9000, 600), (11_500, 600), (10_000, 3300))
    press_keys(page, "c")

    result = load_corrected(source)
    assert [result.taxonomy.names[label] for label in result.label[-2:]] == ["wall", "drain"]
    assert result.counts() == {"door": 4, "window": 2, "column": 1}
    expect(page.locator("img")).to_have_count(0)


def test_symbol_stage_split_merge_remove_and_add_update_counts(page, source):
    press_keys(page, "2")
    expect_count(page, "door", 5)
    drag_mouse(page, (4200, 700), (5700, 2200))
    press_keys(page, "s")
    expect_count(page, "door", 6)
    page.mouse.click(*to_screen_coordinates(page, 7000, 1300))
    page.keyboard.down("Shift")
    page.mouse.click(*to_screen_coordinates(page, 7636, 1636))
    page.keyboard.up("Shift")
    press_keys(page, "m")
    expect_count(page, "door", 5)
    page.mouse.click(*to_screen_coordinates(page, 10_000, 1500))
    press_keys(page, "Delete")
    expect_count(page, "door", 4)
    page.mouse.dblclick(*to_screen_coordinates(page, 2000, 4800))
    press_keys(page, "i")
    expect(page.locator("#selection")).to_contain_text("4 identical")
    press_keys(page, "a")
    expect_count(page, "door", 8)

    assert [len(symbol.rows) for symbol in load_corrected(source).symbols] == [2] * 8
    with page.expect_download() as download:
        page.locator("#export").select_option("json")
    assert json.loads(download.value.path().read_bytes())["counts"] == {"door": 8}


def test_symbol_stage_keyboard_edit_advances_to_next_symbol(page, source):
    press_keys(page, "2", "ArrowDown", "Delete", "Enter", "Enter", "m", "m")
    expect_count(page, "door", 3)
    assert [len(symbol.rows) for symbol in load_corrected(source).symbols] == [2, 4, 2]
    expect(page.locator("#symbols-list .checked")).to_have_count(3)


def test_queue_stage_edits_can_be_undone_after_restart(page, source):
    wait_for_quantities(page)
    press_keys(page, "3")
    page.locator("#class-filter").select_option(label="Door (5)")
    page.locator("#queue-list .row", has_text="30%").click()
    press_keys(page, "Delete")
    while page.locator("#queue-list .row").count():
        press_keys(page, "Enter")
    expect(page.locator("#queue-empty")).to_be_visible()
    assert [symbol.score for symbol in load_corrected(source).symbols] == [1] * 4

    edit_count = len(corrections.Journal(corrections.get_corrections_path(source)).done)
    with run_server(make_workspace(source, spot_with_errors)) as url:
        page.goto(url)
        wait_until_idle(page)
        expect_count(page, "door", 4)
        press_keys(page, *["Control+z"] * edit_count)
        expect_count(page, "door", 5)
        press_keys(page, "Control+Shift+Z", "?")
        expect_count(page, "door", 4)
        expect(page.locator("#help-overlay")).to_be_visible()
        page.goto("about:blank")  # The page would poll the stopped server.


def test_save_edit_from_stale_tab_is_rejected_and_tab_syncs(page, browser, source):
    page.evaluate("Object.defineProperty(document, 'hidden', { value: true })")  # A background tab does not poll.
    wait_for_quantities(page)
    with open_page(browser) as other_page:
        other_page.goto(page.url)
        drag_mouse(other_page, (9000, 600), (11_000, 2400))
        press_keys(other_page, "c")
    drag_mouse(page, (9000, 600), (11_000, 2400))
    press_keys(page, "x")
    expect(page.locator("#status")).to_have_text("Not saved")
    expect(page.locator("#toast")).to_contain_text("changed elsewhere")
    expect_count(page, "column", 1)
    assert "fixture" not in load_corrected(source).counts()
    assert "409" in page.errors.pop()


def test_workspace_page_dropped_file_is_spotted_and_listed(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with run_server(make_workspace(None, spot_with_errors)) as url, open_page(browser) as page:
        page.goto(url)
        files = page.evaluate_handle(
            "() => { const data = new DataTransfer(); data.items.add(new File(['0'], 'Étage #2.DXF')); return data }"
        )
        page.dispatch_event("#drop-zone", "drop", {"dataTransfer": files})
        expect(page.locator(".drawing")).to_contain_text("door 5")
        page.get_by_role("link", name="Étage #2.DXF").click()
        expect_count(page, "door", 5)
