import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from small_flat import COUNTS, write_apartment

ROOT = Path(__file__).parents[2]


def run_planspot(*arguments, cwd):
    return subprocess.run([sys.executable, "-m", "planspot", *arguments], cwd=cwd, capture_output=True, text=True)


def get_imported_modules(code, cwd):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], cwd=cwd, capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_readme_command_spots_example_and_prints_page_path(tmp_path):
    command = re.search(r"\.venv/bin/planspot (.+)", (ROOT / "README.md").read_text(encoding="utf-8"))[1]

    process = run_planspot(*shlex.split(command), cwd=tmp_path)

    assert (process.returncode, process.stderr) == (0, "")
    assert (tmp_path / re.search(r"Open (.+)", process.stdout)[1]).read_text(encoding="utf-8").startswith("<!")
    assert re.search(r"door +\d+", process.stdout)


def test_spot_continues_after_invalid_files_and_disambiguates_stems(tmp_path):
    content = write_apartment(tmp_path / "in/east/plan.dxf").read_bytes()
    write_apartment(tmp_path / "in/west/Plan.DXF")
    (tmp_path / "in/cut.dxf").write_bytes(content[: len(content) // 2])
    (tmp_path / "in/empty.dwg").touch()
    (tmp_path / "in/letter.pdf").write_text("Dear Sir")
    (tmp_path / "in/notes.txt").write_text("not a drawing, and not asked for")

    process = run_planspot("spot", "in", "absent.dwg", "-o", "out", cwd=tmp_path)

    assert process.returncode == 1
    reported_files = [re.match(r"error: \S*?(\w+\.\w+): .+", line)[1] for line in process.stderr.splitlines()]
    assert reported_files == ["cut.dxf", "empty.dwg", "letter.pdf", "absent.dwg"]
    results = {file.name: json.loads(file.read_bytes())["counts"] for file in (tmp_path / "out").glob("*.json")}
    assert results == {"east-plan.dxf.json": COUNTS, "west-Plan.DXF.json": COUNTS}


def test_spot_into_source_directory_preserves_input_and_skips_results(tmp_path):
    before = write_apartment(tmp_path / "plan.dxf").read_bytes()

    processes = [run_planspot("spot", ".", "-o", ".", "--format", "all", cwd=tmp_path) for _ in range(2)]

    assert [process.returncode for process in processes] == [0, 0]
    assert (tmp_path / "plan.dxf").read_bytes() == before
    written = {
        "plan.json",
        "plan.html",
        "plan.csv",
        "plan.xlsx",
        "plan.png",
        "plan.spotted.pdf",
        "plan.spotted.svg",
        "plan.spotted.dxf",
    }
    assert {file.name for file in tmp_path.iterdir()} - {"plan.ifc"} == {"plan.dxf", ".planspot", *written}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--format", "docx"], "--format docx is not known"),
        (["--units", "furlong"], "furlong"),
        (["--layers", "absent.csv"], "absent.csv"),
        (["-o", "plan.dxf"], "plan.dxf"),
    ],
)
def test_spot_invalid_option_prints_one_line(tmp_path, flags, cause):
    write_apartment(tmp_path / "plan.dxf")

    process = run_planspot("spot", "plan.dxf", *flags, cwd=tmp_path)

    assert process.returncode == 1
    [line] = process.stderr.splitlines()
    assert cause in line


def test_help_and_spot_avoid_heavy_imports(tmp_path):
    write_apartment(tmp_path / "plan.dxf")

    for_help = get_imported_modules("sys.argv[1:] = ['--help']; import planspot.cli; planspot.cli.main()", tmp_path)
    for_spotting = get_imported_modules("import planspot; planspot.spot('plan.dxf').save('plan.html')", tmp_path)

    assert not for_help & {"numpy", "scipy", "ezdxf", "onnxruntime"}
    assert "onnxruntime" in for_spotting
    assert "torch" not in for_spotting
