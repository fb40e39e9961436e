"""Commands replace only their own unmodified output for the same source."""

import errno
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from small_flat import COUNTS, write_apartment

from planspot import cli, storage
from planspot.models.model_file import SHIPPED_MODEL_PATH


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    """Return a function that runs planspot in `tmp_path`, beside plan.dxf, and returns its status and stderr."""
    monkeypatch.chdir(tmp_path)
    write_apartment(tmp_path / "plan.dxf")

    def run_main(command_line):
        monkeypatch.setattr(sys, "argv", ["planspot", *command_line.split()])
        with pytest.raises(SystemExit) as exit_info:
            cli.main()
        return exit_info.value.code, capsys.readouterr().err

    return run_main


def read_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir() if path.is_file()}


@pytest.mark.parametrize("suffix", ["json", "html", "csv", "png"])
def test_spot_foreign_file_is_kept_and_output_is_renamed(run_command, suffix):
    Path(f"plan.{suffix}").write_text("mine")
    for _ in range(2):
        status, errors = run_command("spot plan.dxf -o . -f csv,png")
        assert (status, f"plan.{suffix}" in errors, "plan (2)" in errors) == (0, True, True)
    assert Path(f"plan.{suffix}").read_text() == "mine"
    assert json.loads(Path("plan (2).json").read_bytes())["counts"] == COUNTS
    assert len(read_files(".")) == 6


@pytest.mark.parametrize("flags", ["", "-f csv"])
def test_spot_edited_schedule_keeps_all_files_of_its_stem(run_command, flags):
    run_command("spot plan.dxf -f csv")
    Path("results/plan.csv").write_bytes(Path("results/plan.csv").read_bytes() + b"total,4200\n")
    expected = read_files("results")
    run_command(f"spot plan.dxf --region 0,0,3000,3000 {flags}")
    assert expected.items() < read_files("results").items()


def test_spot_other_drawing_with_same_name_keeps_first_results(run_command):
    run_command("spot plan.dxf")
    expected = read_files("results")
    write_apartment(Path("west/plan.dxf"), blocks=False)
    run_command("spot west/plan.dxf")
    assert expected.items() < read_files("results").items()


def test_spot_rerun_replaces_own_results_and_refreshes_unrequested_formats(run_command):
    run_command("spot plan.dxf -f csv")
    assert run_command("spot plan.dxf --region 1000,100,3000,2000") == (0, "")
    assert set(read_files("results")) == {"plan.json", "plan.html", "plan.csv"}
    assert json.loads(Path("results/plan.json").read_bytes())["counts"] == {"door": 1}
    assert len(Path("results/plan.csv").read_bytes().splitlines()) == 2


@pytest.mark.parametrize("schedule", [None, "id,class,price\n"])
def test_spot_replaces_release_1_result_unless_its_schedule_was_edited(run_command, schedule):
    with zipfile.ZipFile(Path(__file__).parents[1] / "compatibility/version1.zip") as archive:
        Path("flat.dxf").write_bytes(archive.read("archive/flat.dxf"))
        before = Path(archive.extract("flat.json")).read_bytes()
    if schedule:
        Path("flat.csv").write_text(schedule)
    run_command("spot flat.dxf -o .")
    assert (Path("flat.json").read_bytes() == before) == Path("flat (2).json").exists() == bool(schedule)


def test_spot_and_generate_keep_ground_truth_and_edited_plan(run_command):
    run_command("generate --building house --area 60")
    Path("plans/plan-000000.dxf").write_bytes(Path("plan.dxf").read_bytes())
    expected = read_files("plans")
    run_command("spot plans -o plans")
    run_command("generate --building house --area 60")
    assert expected.items() < read_files("plans").items()
    assert json.loads(Path("plans/plan-000000 (3).json").read_bytes())["source"] == "plan-000000 (3).dxf"


@pytest.mark.parametrize(
    ("command_line", "name"),
    [
        ("find plan.dxf --like 0 -o .", "plan.copies.json"),
        ("dataset stats set -o .", "set.stats.html"),
        ("eval set -o .", "set.eval.json"),
    ],
)
def test_other_commands_keep_foreign_file(run_command, command_line, name):
    with zipfile.ZipFile(Path(__file__).parents[1] / "compatibility/version1.zip") as archive:
        archive.extractall(members=[member for member in archive.namelist() if member.startswith("set/")])
    Path(name).write_text("mine")
    assert run_command(command_line)[0] == 0
    assert Path(name).read_text() == "mine"
    assert Path(name).with_stem(f"{Path(name).stem} (2)").exists()


def test_spot_full_disk_names_file_and_keeps_previous_results(run_command, monkeypatch):
    run_command("spot plan.dxf")
    expected = read_files("results")
    write_bytes = Path.write_bytes

    def fail_for_page(path, data):
        if data.startswith(b"<!"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write_bytes(path, data)

    monkeypatch.setattr(Path, "write_bytes", fail_for_page)
    status, errors = run_command("spot plan.dxf --region 0,0,3000,3000")
    assert (status, errors) == (1, f"error: {Path('results/plan.html')}: {os.strerror(errno.ENOSPC)}\n")
    assert read_files("results") == expected


def test_spot_read_only_output_directory_prints_one_line(run_command, monkeypatch):
    def deny_access(**_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", deny_access)  # File modes do not restrict root.
    expected = "error: out: cannot write to the output directory: Permission denied\n"
    assert run_command("spot plan.dxf plan.dxf -o out") == (1, expected)


@pytest.mark.parametrize("damage", ["truncated", "compression method", "missing graph", "invalid graph"])
def test_spot_damaged_model_names_it(run_command, damage):
    with zipfile.ZipFile(SHIPPED_MODEL_PATH) as shipped, zipfile.ZipFile("bad.zip", "w") as copy:
        for name in shipped.namelist():
            if name.endswith(".json") or damage != "missing graph":
                copy.writestr(name, shipped.read(name) if name.endswith(".json") else b"garbage")
    content = bytearray(Path("bad.zip").read_bytes())
    if damage == "compression method":
        content[content.index(b"PK\x01\x02") + 10] = 8
    Path("bad.zip").write_bytes(content[: 500 if damage == "truncated" else None])
    status, errors = run_command("spot plan.dxf --model bad.zip")
    assert status == 1
    assert re.fullmatch(r"error: \S*bad\.zip: .+\n", errors)


def test_spot_chinese_file_name_with_cp1252_output_succeeds(tmp_path):
    write_apartment(tmp_path / "平面.dxf")
    command = [sys.executable, "-m", "planspot", "spot", "."]
    process = subprocess.run(
        command, cwd=tmp_path, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert (process.returncode, process.stderr) == (0, b"")
    assert rb"\u5e73\u9762.html" in process.stdout


def test_spot_reports_layer_rows_that_match_nothing_in_the_batch(run_command):
    write_apartment(Path("other.dxf"), layers={"wall": "MUR", "door": "D", "window": "W", "column": "C"})
    Path("layers.csv").write_text("layer,class\nMUR,wall\nA-DOR,door\nZZ*,other\nA-GL*,window\n")
    status, errors = run_command("spot plan.dxf other.dxf --layers layers.csv")
    assert (status, re.findall(r"'(.+?)'", errors)) == (0, ["A-DOR", "ZZ*"])


def test_find_drawings_follows_links_once_and_lists_unreadable_directories(tmp_path, monkeypatch):
    for name in ("job/a.dxf", "job/locked/b.dxf", "elsewhere/c.dxf"):
        storage.write_atomically(tmp_path / name, "")
    for name, target in (("linked", "elsewhere"), ("cycle", "job"), ("parent", "."), ("unmounted", "absent")):
        (tmp_path / "job" / name).symlink_to(tmp_path / target)
    list_directory = Path.iterdir

    def deny_locked(path):
        if path.name == "locked":
            raise PermissionError
        return list_directory(path)

    monkeypatch.setattr(Path, "iterdir", deny_locked)
    actual = [path.relative_to(tmp_path / "job").as_posix() for path in storage.find_drawings([tmp_path / "job"])]
    assert actual == ["a.dxf", "linked/c.dxf", "locked", "unmounted"]
