import hashlib
import json
import os
from dataclasses import replace

import numpy as np
import pytest
from sample_spotting import make_apartment, make_box, make_door, make_spotting

from planspot import corrections
from planspot.core import TEXT, Evidence, PlanspotError, Scale, Strokes, View, make_transform
from planspot.corrections import ConflictError, Corrector, Edit, Journal, LayerRule, ViewRule

FIRST_DOOR = [4, 5]
SECOND_DOOR = [6, 7]
FIRST_WINDOW = [10, 11, 12, 13, 14]


@pytest.fixture
def plan(tmp_path):
    return make_apartment(source=tmp_path / "flat.dxf")


def open_journal(plan):
    return Journal(corrections.get_corrections_path(plan.drawing.source))


def store_edit(plan, *parts):
    parts = [(name, whole, np.array(rows)) for name, whole, rows in parts]
    open_journal(plan).append_edit(Corrector(plan).make_stroke_edit("the edit", parts))


def replace_drawing(plan, **changes):
    return replace(plan, drawing=replace(plan.drawing, **changes))


def test_apply_corrections_without_journal_returns_input_and_creates_no_file(plan, tmp_path):
    assert corrections.apply_corrections(plan) is plan
    assert not corrections.has_corrections(plan.drawing.source)
    assert list(tmp_path.iterdir()) == []


def test_apply_corrections_sets_score_and_evidence_of_edited_strokes_only(plan):
    store_edit(plan, ("sliding_door", True, FIRST_WINDOW))
    result = corrections.apply_corrections(replace(plan, choices=np.ones((len(plan), len(plan.taxonomy)), bool)))
    assert result.counts() == {"door": 4, "window": 1, "column": 1, "furniture": 1}
    (sliding_door,) = result.only("sliding_door").symbols
    assert (sliding_door.id, sliding_door.score, sliding_door.evidence) == (4, 1, Evidence.PERSON)
    assert np.flatnonzero(result.accepted.sum(1) == 1).tolist() == FIRST_WINDOW
    assert plan.counts()["door"] == 3


def test_apply_corrections_symbol_remainder_is_not_counted(plan):
    store_edit(plan, ("window", True, FIRST_WINDOW[:4]))
    assert corrections.apply_corrections(plan).counts()["window"] == 2


def test_apply_corrections_relabelling_some_strokes_keeps_symbol(plan):
    store_edit(plan, ("wall", False, FIRST_WINDOW[:3]))
    assert corrections.apply_corrections(plan).counts()["window"] == 2


@pytest.mark.parametrize("change", ["ids", "order", "scale", "layers", "rounding"])
def test_apply_corrections_resaved_drawing_matches_strokes(plan, change):
    store_edit(plan, ("double_door", True, FIRST_DOOR + SECOND_DOOR))
    changed = {
        "ids": replace_drawing(plan, ids=np.arange(len(plan))[::-1].astype(TEXT)),
        "order": plan[np.arange(len(plan))[::-1]],
        "scale": replace(plan, drawing=plan.drawing.apply_scale(Scale(25.4))),
        "layers": replace_drawing(plan, layers=tuple(f"new {name}" for name in plan.drawing.layers)),
        "rounding": replace(plan, drawing=plan.drawing.apply_transform(make_transform(0.01, -0.01))),
    }[change]
    result = corrections.apply_corrections(changed)
    assert (result.counts()["door"], len(result.only("double_door"))) == (2, 4)
    assert result.drawing.warnings == plan.drawing.warnings


def test_apply_corrections_moved_strokes_warns_and_applies_other_edits(plan):
    store_edit(plan, ("other", True, FIRST_DOOR))
    store_edit(plan, ("door", True, FIRST_WINDOW))
    strokes = plan.drawing.strokes
    moved = Strokes.concatenate([strokes[:11], strokes[11:15].apply_transform(make_transform(300)), strokes[15:]])
    result = corrections.apply_corrections(replace_drawing(plan, strokes=moved))
    assert (result.counts()["door"], result.counts()["window"]) == (2, 2)
    assert "1 of 2 corrections no longer fit" in result.drawing.warnings[-1]
    assert "4 of its 5 strokes" in result.drawing.warnings[-1]
    assert result.drawing.diagnostics[-1].code == "mismatched_corrections"


def test_layer_rule_groups_strokes_and_skips_pinned_strokes(tmp_path):
    leaf, swing = make_door(0, 0)[:1], make_door(0, 0)[1:]
    parts = [
        ("door", "D", swing, 1),
        ("other", "D", leaf, 1),  # Merges with its swing.
        ("window", "D", make_door(5000, 0), 1),  # Becomes the second door.
        ("other", "D", make_door(9000, 0), 1),  # Pinned below.
    ]
    plan = make_spotting(parts, source=tmp_path / "a.dxf")
    store_edit(plan, ("wall", False, [4, 5]))
    open_journal(plan).append_edit(Edit("layer", layer=LayerRule("d", "door")))
    assert [symbol.rows.tolist() for symbol in corrections.apply_corrections(plan).symbols] == [[0, 1], [2, 3]]

    frame, neighbour = ("other", "D", make_box(-50, -100, 0, 0), 1), ("other", "D", make_door(900, 0), 1)
    extended = make_spotting([*parts, frame, neighbour], source=tmp_path / "a.dxf")
    assert [len(symbol.rows) for symbol in corrections.apply_corrections(extended).symbols] == [6, 2, 2]


def test_view_rule_includes_view_in_counts(plan):
    plan = replace(plan, views=(View("elevation", (0, 0, 10_000, 6000), counted=False),), view=np.zeros(len(plan), int))
    open_journal(plan).append_edit(Edit("count it", view=ViewRule((0, 0, 9900, 6100), True)))
    assert (plan.counts(), corrections.apply_corrections(plan).counts()["door"]) == ({}, 3)


def test_undo_edit_after_random_edits_restores_each_state(plan):
    rng = np.random.default_rng(0)
    corrector = Corrector(plan)
    states = []
    for _ in range(60):
        states.append({name: column.tolist() for name, column in corrector.columns.items()})
        rows = rng.choice(len(plan), rng.integers(1, 8), replace=False)
        name = str(rng.choice(["door", "wall", "toilet", "window"]))
        corrector.apply_edit(corrector.make_stroke_edit("", [(name, bool(rng.integers(2)), rows)]))
        result = corrector.build_spotting()
        assert (result.label[rows] == plan.taxonomy.index(name)).all()
        assert len({symbol.id for symbol in result.symbols}) == len(result.symbols)
        assert ((result.instance >= 0) == plan.taxonomy.countable[result.label]).all()
    for state in reversed(states):
        corrector.undo_edit()
        assert {name: column.tolist() for name, column in corrector.columns.items()} == state


def test_journal_undo_and_redo_persist(plan):
    store_edit(plan, ("other", True, FIRST_DOOR))
    open_journal(plan).append_undo()
    assert not corrections.has_corrections(plan.drawing.source)
    open_journal(plan).append_redo()
    assert corrections.apply_corrections(plan).counts()["door"] == 2


def test_journal_truncated_file_keeps_complete_lines_and_accepts_appends(tmp_path):
    path = tmp_path / "a.jsonl"
    Journal(path).append_edit(Edit("one"))
    first_line_length = len(path.read_bytes())
    Journal(path).append_edit(Edit("two"))
    content = path.read_bytes()
    for length in [*range(first_line_length - 1, len(content) - 1, 7), len(content) - 2]:
        path.write_bytes(content[:length])
        Journal(path).append_edit(Edit("three"))
        assert [edit.summary for edit in Journal(path).done] == ["one", "three"]


def test_append_edit_by_stale_writer_raises_conflict(tmp_path):
    first_writer = Journal(tmp_path / "a.jsonl")
    second_writer = Journal(tmp_path / "a.jsonl")
    first_writer.append_edit(Edit("first"))
    with pytest.raises(ConflictError):
        second_writer.append_edit(Edit("too late"))
    second_writer.append_edit(Edit("second"))
    assert [edit.summary for edit in Journal(tmp_path / "a.jsonl").done] == ["first", "second"]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [({"format": 3}, "newer"), ({"format": 1, "revision": 2}, "line is missing"), ([], "damaged")],
)
def test_apply_corrections_newer_or_damaged_journal_raises(plan, entry, cause):
    corrections.get_corrections_path(plan.drawing.source).write_text(json.dumps(entry))
    with pytest.raises(PlanspotError, match=f"flat.dxf.corrections.jsonl.*{cause}"):
        corrections.apply_corrections(plan)


def test_get_corrections_path_read_only_directory_uses_user_data_directory(plan, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    with monkeypatch.context() as read_only:
        access = os.access
        read_only.setattr(os, "access", lambda path, mode: mode != os.W_OK and access(path, mode))
        store_edit(plan, ("other", True, FIRST_DOOR))
    assert [path.name for path in tmp_path.iterdir()] == ["data"]
    assert corrections.apply_corrections(plan).counts()["door"] == 2


def test_get_corrections_path_finds_xdg_journal_where_platform_directory_differs(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg"))
    monkeypatch.setattr("planspot.corrections.journal.user_data_path", lambda *_, **__: tmp_path / "Library")
    digest = hashlib.sha256(bytes(tmp_path.resolve())).hexdigest()[:16]
    expected = tmp_path / "xdg" / "planspot" / digest / "a.dxf.corrections.jsonl"
    Journal(expected).append_edit(Edit("stored"))
    assert corrections.get_corrections_path(tmp_path / "a.dxf") == expected


def test_view_rule_applies_to_parts_of_view_that_is_now_cut(plan):
    boxes = ((0, 0, 4000, 6000), (6000, 0, 10_000, 6000), (20_000, 0, 30_000, 6000))
    plan = replace(plan, views=tuple(View("plan", box) for box in boxes), view=np.zeros(len(plan), int))
    open_journal(plan).append_edit(Edit("exclude it", view=ViewRule((0, 0, 10_000, 6000), False)))
    assert [view.reason for view in corrections.apply_corrections(plan).views] == ["excluded by a correction"] * 2 + [
        None
    ]
