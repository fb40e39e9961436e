import json
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
import typer
from plotted_files import make_floor_strokes, plot_strokes, write_pdf
from sample_spotting import MARKUP, make_box, make_door, make_spotting, make_window
from small_flat import write_apartment
from typer.testing import CliRunner

import planspot
from planspot import corrections
from planspot.cli.compare import register_commands
from planspot.core import TEXT, Origin, Scale, ScaleHints, Status, Strokes, Texts, View, make_transform


def make_basin(x, y):
    return Strokes.concatenate([make_box(x, y, x + 600, y + 450), Strokes.arcs([x + 250, y + 200], 150)])


SYMBOLS = {
    "door": ("single_door", make_door(250, 5400)),
    "window": ("window", make_window(4000, 9600, depth=150)),
    "basin": ("sink", make_basin(1000, 8000)),
    "table": ("table", make_box(5000, 7000, 6400, 7800)),
    "column": ("column", Strokes.arcs([12_000, 7500], 200)),
}
EDITS = {
    "door": ("single_door", make_door(250, 5400, 750)),
    "table": ("table", make_box(5300, 7400, 6700, 8200)),
    "column": None,
    "second basin": ("sink", make_basin(15_000, 2000)),
}
EXPECTED = [("added", "fixture"), ("removed", "column"), ("moved", "furniture"), ("changed", "door")]
TRANSFORMS = [np.eye(3), make_transform(4e5, -7e4), make_transform(900, 50, 2.1), make_transform(0, 0, 1, scale_x=-1)]


def make_plan(edits=(), matrix=TRANSFORMS[0], walls=None, **drawing_fields):
    symbols = filter(None, (SYMBOLS | dict(edits)).values())
    parts = [("wall", walls or make_floor_strokes(doors=False)), *symbols]
    return make_spotting(
        [(name, name, strokes.apply_transform(matrix), 0.95) for name, strokes in parts], **drawing_fields
    )


def list_changes(comparison):
    return [(change.status, change.name) for change in comparison.changes]


def get_quantity_changes(comparison):
    return {(entry.item, entry.kind): entry.change for entry in comparison.quantities if entry.change}


def make_sheet(floors, multiplier=1):
    """Return the plans `floors`, each a list of parts with its x offset, as one view each."""
    parts = [
        (name, name, strokes.apply_transform(make_transform(x)), 0.95) for floor, x in floors for name, strokes in floor
    ]
    spotting = make_spotting(parts)
    views = tuple(
        View("plan", (x, 0, x + 22_500, 9800), f"Level {index}", level=f"Level {index}", multiplier=multiplier)
        for index, (_, x) in enumerate(floors)
    )
    view = np.repeat(np.arange(len(floors)), [sum(len(strokes) for _, strokes in floor) for floor, _ in floors])
    return replace(spotting, views=views, view=view)


@pytest.mark.parametrize("matrix", TRANSFORMS, ids=["same", "shifted", "rotated", "mirrored"])
def test_compare_transformed_revision_reports_exactly_the_edits(matrix):
    comparison = planspot.compare(make_plan(), make_plan(EDITS, matrix))

    assert list_changes(comparison) == EXPECTED
    assert comparison.moved[0].distance_mm == pytest.approx(500, abs=1)
    expected_centre = (matrix @ [12_000, 7500, 1])[:2]
    np.testing.assert_allclose(np.reshape(comparison.removed[0].bbox_mm, (2, 2)).mean(0), expected_centre, atol=1)
    counts = {key: change for key, change in get_quantity_changes(comparison).items() if key[0] != "wall"}
    assert counts == {("column", None): -1, ("fixture", "sink"): 1}


def test_compare_equal_geometry_with_other_labels_reports_nothing():
    labels = {"door": "other", "table": "wall", "basin": "stove", "window": "sliding_door"}
    relabelled = {key: (name, SYMBOLS[key][1]) for key, name in labels.items()}

    comparison = planspot.compare(make_plan(), make_plan(relabelled, TRANSFORMS[2]))

    assert comparison.changes == []
    assert get_quantity_changes(comparison) == {}


def test_compare_edited_symbols_without_labels_are_found_by_shape():
    unlabelled = {key: entry and ("other", entry[1]) for key, entry in EDITS.items()}

    assert list_changes(planspot.compare(make_plan(), make_plan(unlabelled))) == EXPECTED


def test_compare_symbols_that_neither_revision_labels_are_reported_as_other():
    old, new = (
        {key: entry and ("other", entry[1]) for key, entry in symbols.items()} for symbols in (SYMBOLS, SYMBOLS | EDITS)
    )
    new["door"] = old["door"]
    old["column"] = "other", make_box(12_000, 7500, 12_400, 7900)

    comparison = planspot.compare(make_plan(old), make_plan(new))

    assert comparison.counts() == {"added": 1, "removed": 1, "moved": 1, "changed": 0}
    assert {change.name for change in comparison.changes} == {"other"}
    assert get_quantity_changes(comparison) == {}


def test_compare_plotted_hatch_pattern_is_no_change():
    outline, xs = make_box(9000, 7000, 9600, 7600), np.arange(9050, 9500, 50)
    pattern = Strokes.lines(np.c_[xs, np.full(len(xs), 7100)], np.c_[xs + 80, np.full(len(xs), 7500)])
    old = make_plan({"hatch": ("other", outline)})
    is_hatch = np.arange(len(old)) >= len(old) - len(outline)
    ids = np.where(is_hatch, np.strings.add("A1:", old.drawing.ids), old.drawing.ids)
    old = replace(old, drawing=replace(old.drawing, origin=is_hatch * np.uint8(Origin.HATCH), ids=ids))
    scale = Scale(35.28, hints=ScaleHints(0.3528, on_paper=True))
    new = make_plan({"hatch": ("other", outline), "pattern": ("column", pattern)}, scale=scale)

    assert planspot.compare(old, new).changes == []
    assert list_changes(planspot.compare(make_plan({"hatch": ("other", outline)}), new)) == [("added", "column")]


def test_compare_second_door_leaf_is_a_change():
    mirrored = make_door(0, 0).apply_transform(make_transform(2050, 5400, scale_x=-1))
    edits = {"door": ("double_door", Strokes.concatenate([SYMBOLS["door"][1], mirrored]))}

    assert list_changes(planspot.compare(make_plan(), make_plan(edits))) == [("changed", "door")]
    assert list_changes(planspot.compare(make_plan(edits), make_plan())) == [("changed", "door")]


def test_compare_new_tag_is_a_change():
    def make_tagged_plan(tag):
        position = np.array([[500.0, 5650]])
        return make_plan(texts=Texts(np.array([tag], TEXT), position, np.array([150.0]), np.zeros(1), np.zeros(1, int)))

    (change,) = planspot.compare(make_tagged_plan("D1"), make_tagged_plan("D2")).changes

    assert (change.status, change.old.symbol.tag, change.new.symbol.tag) == ("changed", "D1", "D2")


def test_compare_demolished_symbol_is_removed():
    comparison = planspot.compare(make_plan(), make_plan(layer_statuses={"table": Status.DEMOLISH}))

    assert list_changes(comparison) == [("removed", "furniture")]


def test_compare_new_partition_changes_walls_and_rooms():
    def make_walls(*rooms):
        return Strokes.concatenate([make_box(0, 0, 12_400, 6400), *(make_box(x0, 200, x1, 6200) for x0, x1 in rooms)])

    def make_floor(walls):
        furniture = [("sink", "0", make_basin(500 + 830 * index, 500 + 410 * index), 0.9) for index in range(4)]
        return make_spotting([("wall", "0", walls, 0.9), *furniture])

    old = make_floor(make_walls((200, 5000), (5100, 12_200)))
    new = make_floor(make_walls((200, 5000), (5100, 8000), (8100, 12_200)))

    actual = get_quantity_changes(planspot.compare(old, new))

    assert actual == {
        ("wall", "interior"): pytest.approx(6.2, abs=0.1),
        ("wall", "all, less openings"): pytest.approx(6.2, abs=0.1),
        ("room", None): 1,
        ("floor area", "net"): pytest.approx(-0.6),
    }


def test_compare_rearranged_views_are_matched_one_to_one():
    walls = ("wall", make_floor_strokes(doors=False))
    ground = [walls, *SYMBOLS.values()]
    upper = [walls, *(("sink", make_basin(700 * index + 8000, 1000 + 90 * index)) for index in range(8))]
    old = make_sheet([(ground, 0), (upper, 40_000)])

    assert planspot.compare(old, make_sheet([(upper, 0), (ground, 70_000)])).changes == []
    assert planspot.compare(old, make_sheet([(upper, 0)])).counts()["removed"] == len(SYMBOLS)


def test_compare_new_multiplier_changes_quantities():
    floor = [(("wall", make_floor_strokes(doors=False)), *SYMBOLS.values()), 0]

    comparison = planspot.compare(make_sheet([floor], 3), make_sheet([floor], 5))

    assert comparison.changes == []
    assert get_quantity_changes(comparison)["door", "single_door"] == 2


def test_compare_unrelated_drawings_raises():
    rng = np.random.default_rng(0)
    other = make_spotting([("wall", "0", make_box(*corners), 1) for corners in rng.uniform(0, 2e4, (40, 4))])

    with pytest.raises(planspot.PlanspotError, match="are not revisions of one plan"):
        planspot.compare(make_plan(), other)


def test_compare_plot_at_wrong_scale_is_resized_and_equal(tmp_path):
    plan = make_plan()
    plot = planspot.read(write_pdf(tmp_path / "plot.pdf", plot_strokes(plan.drawing.strokes, 150)), scale="1:100")

    comparison = planspot.compare(plan, plot)

    assert comparison.changes == []
    assert get_quantity_changes(comparison) == {}
    assert comparison.diagnostics[0].parameters["factor"] == pytest.approx(1.5, abs=0.001)


def test_save_writes_json_page_and_workbook_that_agree(tmp_path):
    new = make_plan(EDITS, source=tmp_path / f"{MARKUP.replace('/', '')}.dxf", scale=Scale(25.4))

    outputs = planspot.compare(make_plan(), new).save(tmp_path)

    saved = json.loads(outputs.json.read_bytes())
    statuses = ("added", "removed", "moved", "changed")
    assert [(status, entry["class"]) for status in statuses for entry in saved[status]] == EXPECTED
    assert saved["added"][0]["bbox_mm"] == [15_000, 2000, 15_600, 2450]
    assert [saved["changed"][0][side]["bbox_mm"][2] for side in ("old", "new")] == [250 + 900, 250 + 750]
    rows = openpyxl.load_workbook(outputs.workbook)["Changes"].iter_rows(min_row=5, values_only=True)
    assert [row[1:3] for row in rows] == EXPECTED
    page = outputs.page.read_text()
    assert page.count("<button data-index") == len(EXPECTED)
    assert "<img" not in page


def test_carry_corrections_follows_kept_and_moved_symbols(tmp_path):
    old = make_plan(source=tmp_path / "old.dxf")
    new = make_plan(EDITS, TRANSFORMS[2], source=tmp_path / "new.dxf")
    journal, corrector = (
        corrections.Journal(corrections.get_corrections_path(old.drawing.source)),
        corrections.Corrector(old),
    )
    for current, corrected in (("sink", "urinal"), ("table", "bed"), ("column", "pile")):
        rows = np.flatnonzero(old.drawing.layer == old.drawing.layers.index(current))
        journal.append_edit(corrector.make_stroke_edit(corrected, [(corrected, True, rows)]))
    anchor = corrections.Anchor.from_points(old.drawing, np.array([[9000.0, 2000], [9400, 2400]]))
    journal.append_edit(corrections.Edit("hydrant", placed=corrections.PlacedSymbol("1", "hydrant", anchor)))
    comparison = planspot.compare(corrections.apply_corrections(old), new)

    transfer = comparison.carry_corrections()

    assert (transfer.carried, transfer.skipped) == (["urinal", "bed", "hydrant"], ["pile"])
    symbols = {symbol.kind or symbol.name: symbol for symbol in corrections.apply_corrections(new).symbols}
    assert symbols.keys() == {"single_door", "window", "urinal", "sink", "bed", "hydrant"}
    actual_centre = np.reshape(symbols["hydrant"].bbox_mm, (2, 2)).mean(0)
    np.testing.assert_allclose(actual_centre, (TRANSFORMS[2] @ [9200, 2200, 1])[:2], atol=1)
    with pytest.raises(planspot.PlanspotError, match="already has corrections"):
        comparison.carry_corrections()


def test_compare_command_reports_deleted_door_of_exploded_copy(tmp_path):
    import ezdxf

    new = write_apartment(tmp_path / "new.dxf")
    document = ezdxf.readfile(new)
    document.modelspace().delete_entity(document.modelspace().query("INSERT[layer=='A-DOOR']")[1])
    document.save()
    app = typer.Typer()
    register_commands(app)
    arguments = [write_apartment(tmp_path / "old.dxf", blocks=False), new, "-o", tmp_path / "out"]

    actual = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output

    assert "old.dxf to new.dxf: 0 added, 1 removed, 0 moved, 0 changed" in actual
    assert {file.name for file in (tmp_path / "out").glob("c*")} == {"changes.json", "changes.html", "changes.xlsx"}
