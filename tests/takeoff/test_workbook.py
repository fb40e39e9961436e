import io
import re
import shutil
import subprocess
from dataclasses import replace

import openpyxl
import pytest
from office_floors import make_floor, make_tower
from sample_spotting import FORMULA, MARKUP

from planspot import Project, Result
from planspot.analysis import Column, Row, Table
from planspot.core import Measure
from planspot.writers import render_output, render_workbook

HEADER_ROW = 4


def load_workbook(content, data_only=True):
    return openpyxl.load_workbook(io.BytesIO(content), data_only=data_only)


def read_records(sheet):
    headings, *rows = sheet.iter_rows(min_row=HEADER_ROW, values_only=True)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def find_cell(sheet, heading, row_index):
    return sheet.cell(HEADER_ROW + 1 + row_index, [cell.value for cell in sheet[HEADER_ROW]].index(heading) + 1)


@pytest.fixture(scope="module")
def tower_workbook():
    return render_workbook(Project(make_tower()).schedule)


def test_workbook_has_frozen_filterable_sheets_with_formulas_and_cached_values(tower_workbook):
    values, formulas = load_workbook(tower_workbook), load_workbook(tower_workbook, data_only=False)

    expected_names = ["Summary", "Doors", "Windows", "Fixtures", "Rooms", "Walls", "Levels", "Symbols", "To check"]
    assert values.sheetnames == expected_names
    for sheet in values:
        assert re.fullmatch(r"[A-Z]5", sheet.freeze_panes)
        assert sheet.auto_filter.ref.startswith("A4:")
    doors = [(row["Width (mm)"], row["Total"], row["Rate"]) for row in read_records(values["Doors"])]
    assert doors == [(800, 4, None), (900, 9, None), (1000, 1, None), (None, 14, None)]
    assert find_cell(formulas["Doors"], "Total", 0).value == "=SUMPRODUCT(D5:E5,$D$3:$E$3)"
    assert (formulas["Doors"]["E3"].value, values["Doors"]["E3"].value) == (
        "=SUMIF('Levels'!$A$5:$A$6,2,'Levels'!$C$5:$C$6)",
        4,
    )
    assert read_records(values["Rooms"])[-1]["Total area (m²)"] == pytest.approx(300, rel=0.005)
    assert sum(row["Floors"] for row in read_records(values["Symbols"])) == 3 * 14


def test_workbook_imperial_converts_sizes_lengths_and_areas():
    workbook = load_workbook(render_workbook(Project([make_floor("a.dxf", [914])], display_units="imperial").schedule))

    assert read_records(workbook["Doors"])[0]["Width"] == "3'-0\""
    assert read_records(workbook["Rooms"])[0]["Area (SF)"] == pytest.approx(215.3, abs=1)
    wall = next(row for row in read_records(workbook["Summary"]) if row["Item"] == "wall")
    assert (wall["Total"], wall["Unit"]) == (pytest.approx(61.7, abs=0.3), "LF")


@pytest.mark.parametrize("text", [FORMULA, "{=1+1}", "https://example.com", MARKUP, "<r><t>a</t></r>", "<r>&</r>"])
def test_workbook_keeps_drawing_text_as_text(text):
    floor = make_floor("plan.dxf", [900], text, layers=(text,))
    floor = replace(floor, views=(replace(floor.views[0], level=text),))

    workbook = load_workbook(render_output(floor, "xlsx"), data_only=False)

    cells = find_cell(workbook["Symbols"], "Layer", 0), find_cell(workbook["Levels"], "Level", 0)
    for cell in (*cells, find_cell(workbook["Summary"], text, -1)):
        assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)


def test_workbook_without_symbols_has_required_sheets():
    floor = make_floor("plan.dxf", [900])
    result = Result.from_spotting(replace(floor, label=floor.label * 0 + floor.taxonomy.background))
    assert load_workbook(render_output(result.takeoff, "xlsx")).sheetnames == ["Summary", "Levels", "To check"]


def test_workbook_with_many_levels_puts_price_before_them():
    schedule = Project([make_floor(f"level{index}.dxf", [900]) for index in range(1, 11)]).schedule
    door = read_records(load_workbook(render_workbook(schedule))["Summary"])[0]
    assert list(door)[3:8] == ["Total", "Unit", "Rate", "Amount", "level1"]
    assert door["Total"] == 10


def test_render_workbook_appends_extra_table():
    columns = [Column("item", "Item"), Column("change", "Change", Measure.LENGTH)]
    changes = Table("Changes", columns, [Row({"item": "wall", "change": -2.5})])
    workbook = load_workbook(render_workbook(Project([make_floor("a.dxf", [900])]).schedule, [changes]))
    assert read_records(workbook["Changes"]) == [{"Item": "wall", "Change (m)": -2.5}]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_reproduces_cached_values_and_follows_edits(tower_workbook, tmp_path):
    workbook = load_workbook(tower_workbook, data_only=False)
    workbook.save(tmp_path / "same.xlsx")  # openpyxl drops the cached values, which forces a recalculation.
    find_cell(workbook["Levels"], "Floors", 1).value = 10
    find_cell(workbook["Doors"], "Rate", 1).value = 250
    workbook.save(tmp_path / "edited.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", "same.xlsx", "edited.xlsx"]

    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    same, edited = (load_workbook((tmp_path / "out" / name).read_bytes()) for name in ("same.xlsx", "edited.xlsx"))
    for sheet in load_workbook(tower_workbook):
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value not in (None, "")):
            assert same[sheet.title][cell.coordinate].value == pytest.approx(cell.value), (sheet.title, cell.coordinate)
    assert read_records(edited["Summary"])[0]["Total"] == 2 + 10 * 3
    assert read_records(edited["Doors"])[-1]["Amount"] == 250 * (1 + 10 * 2)
    assert read_records(edited["Rooms"])[-1]["Total area (m²)"] == pytest.approx(660, rel=0.005)
