"""Corrections never apply to the wrong strokes, and never vanish without a message."""

import json
from dataclasses import replace

import numpy as np
import pytest
from plotted_files import make_floor_strokes, plot_strokes, write_pdf
from sample_spotting import make_door, make_spotting

import planspot
from planspot.core import Evidence, PlanspotError, Spotting, View
from planspot.corrections import Corrector, Edit, Journal, ViewRule


@pytest.fixture
def read_pages(tmp_path):
    path = write_pdf(tmp_path / "set.pdf", *[plot_strokes(make_floor_strokes(), 100)] * 2)
    return lambda pages: Corrector(Spotting.from_drawing(planspot.read(path, scale="1:100", pages=pages)))


@pytest.mark.parametrize("edited_page", [1, 2])
@pytest.mark.parametrize("is_edited_alone", [False, True])
@pytest.mark.parametrize("pages", [[1], [2], [1, 2]])
def test_apply_edit_applies_to_its_own_page_in_any_selection(read_pages, edited_page, is_edited_alone, pages):
    editor, reader = read_pages([edited_page] if is_edited_alone else [1, 2]), read_pages(pages)
    rows = np.flatnonzero(np.strings.startswith(editor.base.drawing.ids, f"p{edited_page}/"))[:3]
    reader.apply_edit(editor.make_stroke_edit("edit", [("column", True, rows)]))
    expected = editor.base.drawing.ids[rows].tolist() if edited_page in pages else []
    assert reader.base.drawing.ids[reader.evidence == Evidence.PERSON].tolist() == expected
    assert bool(reader.mismatches) == (not expected)


@pytest.mark.parametrize("page", [1, 2])
def test_view_rule_applies_to_its_own_page_only(read_pages, page):
    base = read_pages([page]).base
    view = View("plan", base.drawing.extent_mm)
    corrector = Corrector(replace(base, views=(view,), view=np.zeros(len(base), int)))
    box = tuple(side / base.drawing.scale.mm_per_unit for side in view.bbox_mm)
    corrector.apply_edit(Edit("exclude", view=ViewRule(box, counted=False, page=1)))
    assert corrector.views[0].counted == (page == 2)


@pytest.mark.parametrize(("hinges", "expected"), [([0, 3000], True), ([0, 3000, 6000], False), ([500, 3500], False)])
def test_is_finished_only_while_drawing_is_unchanged(hinges, expected):
    before, after = (
        Corrector(make_spotting([("door", "D", make_door(x, 0), 1) for x in xs])) for xs in ([0, 3000], hinges)
    )
    parts = [(segment.name, True, segment.rows) for segment in before.base.segments]
    after.apply_edit(replace(before.make_stroke_edit("Finish", parts), finishes=True))
    assert (after.is_finished, not after.mismatches) == (expected, expected)


def write_lines(path, *summaries):
    for summary in summaries:
        Journal(path).append_edit(Edit(summary))
    return path.read_bytes().splitlines(keepends=True)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda first, ours, theirs: bytes(len(first + ours)), "zero bytes"),
        (lambda first, ours, theirs: first + bytes(len(ours)), "zero bytes"),
        (lambda first, ours, theirs: first + ours.replace(b'"edit"', b'"edit'), "last line"),
        (lambda first, ours, theirs: first + b"x" + ours[1:-1], "not an entry"),
        (lambda first, ours, theirs: first + b"<<<<<<< a\n" + ours + b"=======\n" + theirs + b">>>>>>> b\n", "merge"),
        (lambda first, ours, theirs: first + ours + theirs, "merge"),
    ],
)
def test_journal_damaged_or_merged_file_raises(tmp_path, damage, cause):
    path = tmp_path / "a.jsonl"
    path.write_bytes(damage(*write_lines(path, "one", "ours"), write_lines(tmp_path / "b.jsonl", "one", "theirs")[1]))
    with pytest.raises(PlanspotError, match=rf"a\.jsonl: .*{cause}"):
        Journal(path)


def test_journal_skips_line_that_lost_a_race_between_unlocked_writers(tmp_path):
    entries = [
        {
            "format": 1,
            "revision": revision,
            "time": f"2026-01-01T10:00:0{second}+00:00",
            "action": "edit",
            "summary": name,
        }
        for second, (revision, name) in enumerate([(1, "won"), (1, "lost"), (2, "next")])
    ]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(entry) + "\r\n\r\n" for entry in entries))
    assert [edit.summary for edit in Journal(tmp_path / "a.jsonl").done] == ["won", "next"]
