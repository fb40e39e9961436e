import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from sheet_sketches import SheetBuilder, make_box, make_door

from planspot import Result
from planspot.analysis import Takeoff, symbol_types
from planspot.analysis.symbols.size_notation import parse_block_name
from planspot.core import TEXT, Overrides, References, Strokes, SymbolOverride, make_transform

PITCH_MM = 4000


def make_sheet(name, widths, texts=()):
    """Return a row of doors or windows, with one of `texts` centred below each."""
    sheet = SheetBuilder()
    for index, width in enumerate(widths):
        sheet.add_strokes(make_door(width) if name == "door" else make_box(width, 200), name, index * PITCH_MM)
    for index, text in enumerate(texts):
        sheet.add_text(text, index * PITCH_MM + widths[index] / 2 - 60 * len(text), -450, 150)
    return sheet


def add_table(sheet, rows, y=-20_000, column_width=2200, is_centred=False):
    for row_index, row in enumerate(rows):
        for column_index, text in enumerate(row):
            x = column_index * column_width - is_centred * 60 * len(text)
            sheet.add_text(text, x, y - 400 * row_index, 150)


def add_walls(sheet, gaps):
    """Add a room whose lower wall has the `gaps`, each a pair of x coordinates."""
    edges = [-2000, *np.ravel(gaps), gaps[-1][1] + 2000]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        sheet.add_strokes(make_box(end - start, 200), "wall", start, -200)
    sheet.add_strokes(make_box(edges[-1] + 2000, 200), "wall", -2000, 4000)
    for x in (-2000, edges[-1] - 200):
        sheet.add_strokes(make_box(200, 4000), "wall", x)


def get_values(spotting, *names):
    spotting = spotting.build_spotting() if isinstance(spotting, SheetBuilder) else spotting
    symbols = spotting.symbols if isinstance(spotting, Result | Takeoff) else Takeoff(spotting).symbols
    rows = [tuple(getattr(symbol, name) for name in names) for symbol in symbols if symbol.width_mm]
    return rows if len(names) > 1 else [row[0] for row in rows]


@pytest.mark.parametrize(
    ("name", "drawn_width", "text", "expected"),
    [
        ("door", 900, "D1", ("D1", 900, None)),
        ("door", 900, "101A", ("101A", 900, None)),
        ("door", 900, "ДВ-1", ("ДВ-1", 900, None)),
        ("door", 878, "M0921", ("M0921", 900, 2100)),
        ("door", 975, "FM乙1022", ("FM乙1022", 1000, 2200)),
        ("door", 870, "ДГ 21-9", ("ДГ 21-9", 900, 2100)),
        ("door", 760, "2668", ("2668", 762, 2032)),
        ("door", 860, "21068", ("21068", 864, 2032)),
        ("door", 900, "3'-0\" x 6'-8\"", ("3'-0\" x 6'-8\"", 914, 2032)),
        ("door", 780, "P1 80x210", ("P1", 800, 2100)),
        ("door", 880, "0,90/2,10", ("0,90/2,10", 900, 2100)),
        ("door", 755, "1981x762", ("1981x762", 762, 1981)),
        ("door", 600, "M1521", ("M1521", 600, None)),
        ("window", 1500, "C1518", ("C1518", 1500, 1800)),
        ("window", 1400, "FC甲1433", ("FC甲1433", 1400, 3300)),
        ("window", 1000, "JV 2", ("JV 2", 1000, None)),
        ("window", 1520, "5040 XO", ("5040 XO", 1524, 1219)),
        ("window", 1200, "J1 1.20x1.00/1.10", ("J1", 1200, 1000)),
        ("window", 915, "3030", ("3030", 914, 914)),
        ("window", 3000, "3030", ("3030", 3000, 3000)),
    ],
)
def test_takeoff_reads_tag_and_size(name, drawn_width, text, expected):
    assert get_values(make_sheet(name, [drawn_width], [text]), "tag", "width_mm", "height_mm") == [expected]


@pytest.mark.parametrize("text", ["W1", "900", "2400", "-0.050", "3.60", "12", "UP", "Bedroom 2", "3.00x4.20", '1/2"'])
def test_takeoff_other_text_beside_doors_is_no_tag(text):
    assert get_values(make_sheet("door", [900] * 4, [text] * 4), "tag", "height_mm") == [(None, None)] * 4


@pytest.mark.parametrize("angle", [0, np.pi / 2, 2.5])
def test_takeoff_joins_tag_fragments_at_any_rotation(angle):
    sheet = make_sheet("door", [1000, 800, 800])
    for text, x, y in [("FM", 0, -400), ("乙", 220, -400), ("1021", 380, -400), ("PM", 4200, -300), ("2", 4260, -520)]:
        sheet.add_text(text, x, y, 150)
    spotting = sheet.build_spotting()
    rotated = replace(spotting, drawing=spotting.drawing.apply_transform(make_transform(1e7, -3e6, angle)))
    assert get_values(rotated, "tag") == ["FM乙1021", "PM 2", None]


def test_takeoff_assigns_tags_one_to_one():
    sheet = SheetBuilder()
    for x in (0, 1000, 2000):
        sheet.add_strokes(make_box(900, 200), "window", x)
    sheet.add_text("W1", 860, -400, 150)  # slightly nearer to the second window
    sheet.add_text("W2", 1330, -400, 150)
    assert get_values(sheet, "tag") == ["W1", "W2", None]


def test_takeoff_bare_numbers_need_outline_or_opening_layer():
    sheet = make_sheet("door", [900] * 3, ["1", "2", "2"])
    assert get_values(sheet, "tag") == [None] * 3
    assert get_values(sheet.build_spotting(layers=("A-DOOR-IDEN",)), "tag") == ["1", "2", "2"]
    for index in range(3):
        sheet.add_strokes(Strokes.arcs((450, -375), 200), "label", index * PITCH_MM)
    assert get_values(sheet, "tag") == ["1", "2", "2"]


def test_takeoff_column_marks_are_no_window_tags():
    sheet = make_sheet("window", [1500] * 3)
    for index in range(3):
        sheet.add_text(f"C{index + 1}", index * PITCH_MM - 500, -400, 150)
    assert get_values(sheet, "tag") == ["C1", "C2", "C3"]
    for index in range(3):
        sheet.add_strokes(make_box(300, 300), "column", index * PITCH_MM - 500, -100)
    assert get_values(sheet, "tag") == [None] * 3


def test_takeoff_width_above_height_gives_size_without_tag():
    sheet = make_sheet("door", [790] * 3, ["80\n210"] * 3)
    assert get_values(sheet, "tag", "width_mm", "height_mm") == [(None, 800, 2100)] * 3


@pytest.mark.parametrize(
    ("block_name", "drawn_width", "expected"),
    [
        ("Single-Glass 1 - 36_ x 84_-564710-Level 2", 900, (914, 2134, "block")),
        ("Entry - 3_ 0-1_8_ x 7_ 11-1_2_-243487-Level 1", 860, (918, 2426, "block")),
        ("M_Single-Flush - 0915 x 2134mm", 900, (915, 2134, "block")),
        ("Flush 2_10x7", 850, (864, 2134, "block")),
        ("单扇门 - LM1021", 980, (1000, 2100, "block")),
        ("P-0.80", 770, (800, None, "block")),
        ("site$0$pu-90-15", 830, (900, None, "block")),
        ("DOOR-800X120", 790, (800, None, "block")),
        ("DOOR-900X240", 890, (900, None, "block")),
        ("DOOR-80X210", 790, (800, 2100, "block")),
        ("door-1000", 700, (700, None, "strokes")),
        ("Door 900x2100", 700, (700, None, "strokes")),
        ("*U90", 880, (880, None, "strokes")),
    ],
)
def test_takeoff_reads_size_from_block_name_that_agrees_with_geometry(block_name, drawn_width, expected):
    references = References(np.array(["A"], TEXT), *np.array([[0], [-1], [0]], np.int32))
    fields = {"blocks": (block_name,), "references": references, "reference": np.zeros(2, np.int32)}
    spotting = make_sheet("door", [drawn_width]).build_spotting(**fields)
    assert get_values(spotting, "width_mm", "height_mm", "width_source") == [expected]


@pytest.mark.parametrize(("leaf", "gap", "expected"), [(878, 900, (900, "opening")), (914, 1016, (914, "strokes"))])
def test_takeoff_width_is_opening_unless_leaf_is_imperial(leaf, gap, expected):
    sheet = make_sheet("door", [leaf, leaf])
    add_walls(sheet, [((leaf - gap) / 2, (leaf + gap) / 2)])  # The second door has no wall.
    assert get_values(sheet, "width_mm", "width_source") == [expected] * 2


def test_result_selection_keeps_tags_and_sizes():
    sheet = make_sheet("door", [878, 780], ["ДВ 1", "P2 80x210"])
    add_walls(sheet, [(-11, 889), (3990, 4790)])
    doors = Result.from_spotting(sheet.build_spotting()).only("door")
    assert get_values(doors, "tag", "width_mm", "height_mm") == [("ДВ 1", 900, None), ("P2", 800, 2100)]


TABLES = {
    "millimetres": [
        ["DOOR SCHEDULE"],
        ["MARK", "WIDTH", "HEIGHT", "QTY"],
        ["D1", "900", "2100", "2"],
        ["D2", "800", "2000", "3"],
    ],
    "metres": [
        ["QUADRO DE ESQUADRIAS"],
        ["CÓDIGO", "DIMENSÕES", "QUANT."],
        ["D1", "0,90 x 2,10", "02"],
        ["D2", "0,80 x 2,00", "03"],
    ],
    "centimetres": [
        ["Nr.", "Typ", "Anzahl", "Breite", "Höhe"],
        ["1", "D1", "2", "90", "210"],
        ["2", "D2", "3", "80", "200"],
    ],
    "two header rows": [
        ["设计编号", "洞口尺寸(mm)", "", "数量"],
        ["", "宽", "高", "1F", "2F", "合计"],
        ["D1", "900", "2100", "1", "1", "2"],
        ["D2", "800", "2000", "3", "", "3"],
    ],
}


@pytest.mark.parametrize("is_centred", [False, True])
@pytest.mark.parametrize("rows", TABLES.values(), ids=TABLES)
def test_takeoff_reads_schedule_and_compares_it(rows, is_centred):
    sheet = make_sheet("door", [870, 870, 780, 1200], ["D1", "D-1", "D2", "D2"])
    for y in (-20_000, -40_000):
        add_table(sheet, rows, y, column_width=1500, is_centred=is_centred)
    takeoff = Takeoff(sheet.build_spotting())

    expected = [(900, 2100, "schedule")] * 2 + [(800, 2000, "schedule"), (1200, None, "strokes")]
    assert get_values(takeoff, "width_mm", "height_mm", "width_source") == expected
    actual = [
        (check.entry.tag, check.entry.quantity, check.symbols, check.has_quantity_mismatch, check.size_mismatches)
        for check in takeoff.schedule_checks
    ]
    assert actual == [("D1", 2, (0, 1), False, ()), ("D2", 3, (2, 3), True, (3,))]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["WINDOW SCHEDULE"], ["TYPE", "WIDTH", "HEIGHT"], ["A", "3'-0\"", "4'-6\""]], [("A", "window", 914, 1372)]),
        (
            [["DOORS"], ["MARK", "SIZE"], ["01", "36 x 80"], ["02", "30 x 80"]],
            [("01", "door", 914, 2032), ("02", "door", 762, 2032)],
        ),
        ([["D1 = 3'x7'"], ["W1 = 4'x4'"]], [("D1", "door", 914, 2134), ("W1", "window", 1219, 1219)]),
        ([["COLUMN SCHEDULE"], ["MARK", "SIZE"], ["C1", "300x450"], ["C2", "450x600"]], []),
        ([["MARK", "WIDTH"]], []),
    ],
)
def test_takeoff_lists_only_schedules_of_openings(rows, expected):
    sheet = make_sheet("door", [900])
    add_table(sheet, rows)
    entries = [check.entry for check in Takeoff(sheet.build_spotting()).schedule_checks]
    assert [(entry.tag, entry.name, entry.width_mm, entry.height_mm) for entry in entries] == expected


def test_symbol_types_follow_tags_and_skip_printed_marks():
    sheet = make_sheet("door", [900, 800, 900, 900, 903, 700], ["D1", "D1", "D3"])
    assert list(symbol_types(sheet.build_spotting()).values()) == ["D1", "D1", "D3", "D2", "D2", "D4"]


def test_symbol_types_group_individually_numbered_doors_by_size():
    sheet = make_sheet("door", [900] * 6 + [800] * 3, [f"{101 + index}A" for index in range(9)])
    assert list(symbol_types(sheet.build_spotting()).values()) == ["D1"] * 6 + ["D2"] * 3


def test_takeoff_overrides_replace_tag_size_and_type():
    spotting = make_sheet("door", [880] * 3, ["D1"] * 3).build_spotting()
    overrides = {0: SymbolOverride(tag="M0921"), 1: SymbolOverride(tag="", width_mm=1000, height_mm=2400)}
    assert get_values(
        Takeoff(replace(spotting, overrides=Overrides(overrides))),
        "tag",
        "type",
        "width_mm",
        "height_mm",
        "width_source",
    ) == [
        ("M0921", "M0921", 900, 2100, "tag"),
        (None, "D2", 1000, 2400, "person"),
        ("D1", "D1", 880, None, "strokes"),
    ]


def test_result_save_writes_tags_and_sizes(tmp_path):
    result = Result.from_spotting(make_sheet("door", [878], ["M0921"]).build_spotting())
    expected = {"tag": "M0921", "width_mm": 900, "height_mm": 2100, "width_source": "tag", "height_source": "tag"}
    (segment,) = json.loads(result.save(tmp_path / "plan.json").read_bytes())["segments"]
    (row,) = csv.DictReader(result.save(tmp_path / "plan.csv").read_text("utf-8-sig").splitlines())
    assert {key: segment[key] for key in expected} == expected
    assert {key: row[key] for key in expected} == {key: str(value) for key, value in expected.items()}


def test_takeoff_random_texts_give_only_plausible_sizes():
    rng = np.random.default_rng(0)
    parts = [*"0123456789" * 2, *"DWM x/-_.,'\"=²", "mm", "1/0", "\n", "乙", "MARK", "SIZE", "WIDTH"]
    sheet = make_sheet("door", [900] * 20)
    for _ in range(3000):
        sheet.add_text("".join(rng.choice(parts, rng.integers(1, 9))), *rng.uniform([0, -3000], [80_000, 3000]), 150)
    assert all(400 <= width <= 1250 for width in get_values(sheet, "width_mm"))


@pytest.mark.parametrize(("name", "expected"), [("WINDOW-1200X300", None), ("WINDOW-1200X600", 600)])
def test_parse_block_name_takes_no_wall_thickness_for_a_height(name, expected):
    assert next(entry.height_mm for entry in parse_block_name(name) if entry.width_mm == 1200) == expected
