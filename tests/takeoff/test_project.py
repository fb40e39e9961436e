import csv
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from html import unescape
from urllib.parse import unquote

import openpyxl
import pytest
from office_floors import make_floor, make_tower
from sample_spotting import MARKUP
from small_flat import COUNTS, write_apartment

import planspot
from planspot import PlanspotError, Project


def read_records(path, sheet_name):
    sheet = openpyxl.load_workbook(path, data_only=True)[sheet_name]
    headings, *rows = sheet.iter_rows(min_row=4, values_only=True)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def run_python(*arguments, cwd):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, encoding="utf-8")


@pytest.fixture(scope="module")
def takeoff_run(tmp_path_factory):
    """Run the command on two plans, a copy of one of them, and a damaged file."""
    directory = tmp_path_factory.mktemp("takeoff")
    write_apartment(directory / "tender/level 1.dxf")
    shutil.copy(directory / "tender/level 1.dxf", directory / "tender/level 1 issued.dxf")
    shutil.copy(planspot.EXAMPLE, directory / "tender/index.dxf")
    (directory / "tender/damaged.pdf").write_text("Dear Sir")
    arguments = ["-X", "utf8", "-m", "planspot", "takeoff", "tender", "-o", "out", "--format", "csv", "--workers", "2"]
    return run_python(*arguments, cwd=directory), directory / "out"


def test_takeoff_damaged_file_gets_one_line_and_is_named_in_outputs(takeoff_run):
    process, output_directory = takeoff_run

    assert process.returncode == 1
    [line] = [line for line in process.stderr.splitlines() if not line.startswith("warning: ")]
    assert re.fullmatch(r"error: tender.damaged\.pdf: .+", line)
    check = read_records(output_directory / "takeoff.xlsx", "To check")[0]
    assert (check["Topic"], check["File"]) == ("File not included", "damaged.pdf")
    assert "tender" not in check["What to check"]
    note = "Incomplete: the totals omit damaged.pdf."
    assert openpyxl.load_workbook(output_directory / "takeoff.xlsx")["Summary"]["A2"].value == note
    assert note in (output_directory / "index.html").read_text("utf-8")


def test_takeoff_terminal_json_csv_page_and_workbook_agree_on_totals(takeoff_run):
    process, output_directory = takeoff_run
    results = [json.loads(path.read_bytes()) for path in output_directory.glob("*.json")]
    symbols = [segment for result in results for segment in result["segments"] if "id" in segment]
    rooms, walls, floors = ([row for result in results for row in result[key]] for key in ("rooms", "walls", "floors"))
    counts = sum((Counter(result["counts"]) for result in results), Counter())
    kind_counts = Counter(symbol["kind"] for symbol in symbols if symbol["kind"])
    measured = {
        "room": len(rooms),
        "wall": sum(wall["length_mm"] for wall in walls) / 1000,
        "net floor area": sum(room["area_m2"] for room in rooms),
        "gross floor area": sum(floor["gross_area_m2"] for floor in floors),
    }
    expected = {name.replace("_", " "): total for name, total in {**counts, **kind_counts, **measured}.items()}

    def index_summary(rows):
        totals = {}
        for item, kind, total in rows:
            totals.setdefault(item, total)
            totals[f"{kind} {item}" if item == "floor area" else kind] = total
        return totals

    workbook = output_directory / "takeoff.xlsx"
    page = re.search("<h2>Summary.*?</table>", (output_directory / "index.html").read_text("utf-8"))[0]
    page_rows = [re.findall("<td[^>]*>([^<]*)", row) for row in page.split("<tr")[2:]]
    terminal_rows = re.findall(r"(?m)^ +([a-z ]+?)  +([\d,.]+)(?: m²?)? *$", process.stdout)
    for actual in (
        index_summary((row["Item"], row["Kind"], row["Total"]) for row in read_records(workbook, "Summary")),
        index_summary((row[1], row[2], float(row[-2].replace(",", ""))) for row in page_rows),
        {label: float(total.replace(",", "")) for label, total in terminal_rows},
    ):
        assert {name: actual.get(name) for name in expected} == pytest.approx(expected, abs=0.08)
    csv_rows = [
        row
        for path in output_directory.glob("*.csv")
        for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())
    ]
    assert Counter(row["class"] for row in csv_rows) == counts
    assert Counter(row["kind"] for row in csv_rows if row["kind"]) == kind_counts
    numbers = Counter(int(row["number"]) for row in csv_rows)
    assert Counter(row["No."] for row in read_records(workbook, "Symbols")) == numbers
    for sheet_name, name in (("Doors", "door"), ("Windows", "window")):
        *lines, footer = read_records(workbook, sheet_name)
        assert footer["Total"] == counts[name]
        assert [line["Total"] for line in lines] == [numbers[line["No."]] for line in lines]
    assert sorted((result["counts"] for result in results), key=len)[:2] == [{}, COUNTS]


def test_takeoff_index_page_links_workbook_and_every_drawing(takeoff_run):
    _, output_directory = takeoff_run
    links = [unquote(link) for link in re.findall('href="(.+?)"', (output_directory / "index.html").read_text("utf-8"))]

    assert links == ["takeoff.xlsx", "index.dxf.html", "level 1 issued.html", "level 1.html"]
    assert all((output_directory / link).is_file() for link in links)


def test_project_in_script_without_main_guard_runs_script_once(tmp_path):
    for name in ("level1", "level2"):
        write_apartment(tmp_path / f"set/{name}.dxf")
    (tmp_path / "script.py").write_text(
        "import planspot, planspot.project\n"
        "planspot.project.MIN_PARALLEL_STROKES = 0\n"
        "print('started')\n"
        "project = planspot.Project('set', workers=2, display_units='imperial')\n"
        "print(project.counts()['door'], project.save('out').workbook.name, project.schedule.units)\n"
    )

    process = run_python("script.py", cwd=tmp_path)

    assert (process.stdout.split(), process.stderr) == (["started", "6", "takeoff.xlsx", "imperial"], "")


def test_save_keeps_priced_workbook_and_links_new_one(tmp_path):
    project = Project(make_tower())
    assert project.save(tmp_path).workbook == project.save(tmp_path).workbook == tmp_path / "takeoff.xlsx"
    (tmp_path / "takeoff.xlsx").write_bytes(b"priced")

    outputs = project.save(tmp_path)

    assert (tmp_path / "takeoff.xlsx").read_bytes() == b"priced"
    assert (outputs.workbook.name, len(outputs.diagnostics)) == ("takeoff (2).xlsx", 1)
    assert 'href="takeoff%20%282%29.xlsx"' in outputs.index_page.read_text("utf-8")


def test_index_page_escapes_drawing_text(tmp_path):
    page = Project([make_floor("a&b #1.dxf", [900], MARKUP)]).save(tmp_path).index_page.read_text("utf-8")

    assert "<img" not in page
    assert MARKUP[:20] in unescape(page)
    assert 'href="a%26b%20%231.html"' in page


@pytest.mark.parametrize(
    ("sources", "options", "cause"),
    [
        ([], {}, "`sources` is empty"),
        ("absent.dwg", {}, "absent.dwg"),
        ("absent.dwg", {"workers": 0}, "`workers` must be at least 1"),
        ("absent.dwg", {"display_units": "feet"}, "`display_units`"),
    ],
)
def test_project_invalid_input_raises(sources, options, cause):
    with pytest.raises(PlanspotError, match=cause):
        Project(sources, **options)
