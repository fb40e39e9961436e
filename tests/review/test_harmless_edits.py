"""Browser tests of the rule that an edit changes only what the editor shows as selected."""

from dataclasses import replace

import numpy as np
import pytest
from editor_actions import click_point, drag_mouse, expect_count, get_counts, open_editor, press_keys
from playwright.sync_api import expect
from review_server import make_workspace
from sample_spotting import make_box, make_door, make_spotting, make_window

from planspot import corrections
from planspot.core import Evidence, Status, Strokes, View, make_transform

STEP_COUNT = 30
COMMAND_KEYS = ["Delete", "Enter", "a", "m", "s", "d", "n", "u", "w"]


def spot_plan(path):
    """Return symbols that resemble parts of other symbols, with a demolished door and an uncounted view."""
    right_leaf = make_door(0, 0).apply_transform(make_transform(8800, 1000, scale_x=-1))
    chair = make_box(7200, 4900, 7600, 5300)
    parts = [
        ("wall", "A-WALL", make_box(0, 0, 14_000, 9000), 1),
        ("single_door", "A-DOOR", make_door(1000, 1000), 0.9),  # Rows 4 and 5.
        ("single_door", "A-DOOR", make_door(4000, 1000), 0.6),
        ("double_door", "A-DOOR", Strokes.concatenate([make_door(7000, 1000), right_leaf]), 1),
        ("other", "A-DOOR", make_door(11_000, 1000), 1),
        ("table", "Qwerty", make_box(1000, 4000, 1800, 4800), 1),
        ("table", "Qwerty", make_box(4000, 4000, 4800, 4800), 1),
        ("table", "Qwerty", Strokes.concatenate([make_box(7000, 4000, 7800, 4800), chair]), 1),
        ("chair", "Qwerty", make_box(4200, 4800, 4600, 5200), 1),  # Its front edge lies on that of the second table.
        ("column", "S-COLS", make_box(11_000, 4000, 11_800, 4800), 1),
        ("sliding_door", "A-DOOR", make_box(1000, 7000, 1900, 7040), 1),
        ("sliding_door", "A-DOOR", make_box(1950, 7050, 2850, 7090), 1),
        ("single_door", "A-DOOR", make_door(1000, 7100, 700), 1),  # Nearer to the first leaf than the second leaf is.
        ("window", "A-GLAZ", make_window(5000, 7500), 1),
        ("other", "A-GLAZ", Strokes.lines([5100, 7550], [6100, 7550]), 1),  # Lies within the window.
        ("single_door", "A-DEMO", make_door(9000, 7000, 600), 1),
        ("window", "A-GLAZ", make_window(16_000, 1000), 1),
    ]
    plan = make_spotting(parts, source=path, layer_statuses={"A-DEMO": Status.DEMOLISH})
    views = (View("plan", (0, 0, 14_000, 9000)), View("legend", (15_500, 500, 17_500, 1500), counted=False))
    return replace(plan, views=views, view=(plan.drawing.strokes.bounds[:, 0] > 15_000).astype(np.int32))


@pytest.fixture
def page(browser, source):
    with open_editor(browser, make_workspace(source, spot_plan)) as page:
        yield page


def load_corrected(source):
    return corrections.apply_corrections(spot_plan(source))


def count_edits(source):
    return len(corrections.Journal(corrections.get_corrections_path(source)).done)


def list_symbols(spotting):
    return {(frozenset(symbol.rows.tolist()), symbol.name, symbol.kind, symbol.score) for symbol in spotting.symbols}


def list_columns(spotting):
    return [getattr(spotting, name).tolist() for name in spotting.COLUMNS]


def select_randomly(page, rng, spotting):
    """Select symbols, a part of one, arbitrary strokes or a queue entry, and sometimes their copies."""
    symbols = [symbol.rows for symbol in spotting.symbols]
    method = rng.integers(4)
    if method == 0:
        press_keys(page, "3", *["ArrowDown"] * rng.integers(4))
    else:
        rows = np.concatenate([symbols[i] for i in rng.choice(len(symbols), rng.integers(1, 3), replace=False)])
        rows = [rows, rng.choice(rows, rng.integers(1, len(rows) + 1), replace=False), rng.choice(len(spotting), 3)]
        press_keys(page, "2" if rng.random() < 0.3 else "1")
        page.evaluate("rows => planspot.editor.setSelection(rows)", np.unique(rows[method - 1]).tolist())
    if rng.random() < 0.3:
        press_keys(page, "i")


@pytest.mark.parametrize("seed", [0, 1])
def test_random_edits_change_only_selection_match_spot_and_undo_exactly(page, source, seed):
    rng = np.random.default_rng(seed)
    before = load_corrected(source)
    history = []
    for _ in range(STEP_COUNT):
        select_randomly(page, rng, before)
        for key in [str(rng.choice(COMMAND_KEYS))] * rng.integers(1, 3):
            selected, screen = page.evaluate("[planspot.editor.rows, Array.from(planspot.editor.labels.instance)]")
            press_keys(page, key)
            after = load_corrected(source)
            unselected = {symbol for symbol in list_symbols(before) if symbol[0].isdisjoint(selected)}
            assert unselected <= list_symbols(after)
            is_touched = np.isin(np.arange(len(before)), selected)
            if key != "Delete":  # The rest of a symbol may be dissolved or split off.
                is_touched |= np.isin(before.instance, before.instance[selected]) & (before.instance >= 0)
            assert (after.label == before.label)[: len(screen)][~is_touched[: len(screen)]].all()
            assert get_counts(page) == after.counts()
            if count_edits(source) > len(history):
                history.append((list_columns(before), screen))
            before = after
    assert len(history) > STEP_COUNT // 2
    for expected_columns, expected_screen in reversed(history):
        press_keys(page, "Control+z")
        assert list_columns(load_corrected(source)) == expected_columns
        assert page.evaluate("Array.from(planspot.editor.labels.instance)") == expected_screen


def test_candidate_is_queued_and_counted_only_after_acceptance(browser, source):
    def spot_candidates(path):
        parts = [("single_door", "A-DOOR", make_door(x, 1000), 0.9) for x in (1000, 4000, 7000)]
        plan = make_spotting(parts, source=path)
        is_candidate = plan.drawing.strokes.bounds[:, 0] > 2500
        return replace(plan, evidence=np.where(is_candidate, Evidence.CANDIDATE, plan.evidence).astype(np.uint8))

    with open_editor(browser, make_workspace(source, spot_candidates)) as page:
        expect_count(page, "door", 1)
        press_keys(page, "3")
        expect(page.get_by_text("? (not counted)")).to_have_count(2)
        page.get_by_text("? (not counted)").first.click()
        press_keys(page, "Enter")
        expect_count(page, "door", 2)
        page.locator("#finish").click()
        expect(page.locator("#finish")).to_have_text("Finished ✓")
        assert get_counts(page) == corrections.apply_corrections(spot_candidates(source)).counts() == {"door": 2}


def test_identical_selects_whole_symbols_of_same_class_then_other_copies(page):
    press_keys(page, "2")
    click_point(page, 1000, 1400)
    press_keys(page, "i")
    expect(page.locator("#selection")).to_contain_text("2 identical")
    page.get_by_label("Kind").select_option("folding_door")
    expect(page.locator("#toast")).to_have_text("Set 2 symbols to folding door")
    press_keys(page, "f")
    click_point(page, 1000, 1400)
    press_keys(page, "i", "i", "a")
    expect_count(page, "door", 7)  # The missed door is added, and the double door stays one.

    press_keys(page, "u", "f")
    click_point(page, 1000, 4400)
    press_keys(page, "i", "Delete")
    assert (get_counts(page)["furniture"], get_counts(page)["column"]) == (2, 1)


def test_merge_shows_target_of_same_kind_first_and_keeps_kind(page, source):
    press_keys(page, "2")
    drag_mouse(page, (900, 6900), (2000, 7070))
    press_keys(page, "m")
    expect(page.locator("#selection")).to_contain_text("2 symbols")
    assert count_edits(source) == 0
    press_keys(page, "m")
    assert [len(symbol.rows) for symbol in load_corrected(source).only("sliding_door").symbols] == [8]


def test_commands_on_part_of_symbol_or_layer_flag_store_nothing(page, source):
    click_point(page, 1000, 1400, "Alt")
    press_keys(page, "Delete")
    assert page.evaluate("planspot.editor.rows") == [4, 5]
    drag_mouse(page, (800, 800), (5200, 2200))
    press_keys(page, "m")
    expect(page.locator("#toast")).to_contain_text("too far apart")
    page.evaluate("planspot.editor.setSelection([planspot.editor.labels.label.length - 8])")
    press_keys(page, "n")
    expect(page.locator("#toast")).to_contain_text("would join")
    press_keys(page, "3")
    page.locator("#queue-list .row", has_text="Qwerty").click()
    expect(page.locator("#selection")).to_contain_text("4 symbols")
    press_keys(page, "m", "Delete", "a")
    assert count_edits(source) == 0


def test_class_key_pressed_twice_leaves_layer_unchanged(page, source):
    page.locator("#classes-list .row", has_text="A-DOOR").click()
    drag_mouse(page, (900, 950), (2200, 2200))
    press_keys(page, "o", "o")
    expect_count(page, "door", 5)
    assert count_edits(source) == 1


def test_enter_on_finished_drawing_keeps_it_finished(page, source):
    press_keys(page, "Control+Enter", "2", "ArrowDown", "Enter", "Enter")
    expect(page.locator("#finish")).to_have_text("Finished ✓")
    assert count_edits(source) == 1
