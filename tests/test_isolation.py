"""A crash or memory exhaustion in a reader fails only its file."""

import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from plotted_files import make_floor_strokes, plot_strokes, write_pdf
from small_flat import write_apartment
from typer.testing import CliRunner

import planspot
from planspot.cli.app import app
from planspot.core import LimitError, ReadError
from planspot.readers import formats
from planspot.readers.isolation import call_isolated


def read_with_fault(path, options):
    """Stand in for a PDF reader with a native fault. The worker imports this module."""
    if path.stem == "abort":
        os.abort()
    return bytearray(2**46)


def get_process_id(path):
    print("output of a library")
    logging.getLogger("planspot.readers").info("read %s", path)
    return os.getpid()


@pytest.mark.parametrize(("name", "error", "cause"), [("abort", ReadError, "crashed"), ("huge", LimitError, "memory")])
def test_read_native_fault_raises_and_next_file_is_read(tmp_path, monkeypatch, name, error, cause):
    monkeypatch.setitem(formats.FORMATS, "pdf", formats.FileFormat(b"%PDF", "test_isolation:read_with_fault"))
    with pytest.raises(error, match=rf"\A\S+{name}\.pdf: .*{cause}.*\Z"):
        planspot.read(write_pdf(tmp_path / f"{name}.pdf", ""))
    assert "A-DOOR" in planspot.read(write_apartment(tmp_path / "plan.dxf")).layers


def test_spot_continues_after_native_crash(tmp_path, monkeypatch):
    monkeypatch.setitem(formats.FORMATS, "pdf", formats.FileFormat(b"%PDF", "test_isolation:read_with_fault"))
    files = write_pdf(tmp_path / "abort.pdf", ""), write_apartment(tmp_path / "plan.dxf")
    outcome = CliRunner().invoke(app, ["spot", *map(str, files), "-o", str(tmp_path)])
    assert (outcome.exit_code, [path.name for path in tmp_path.glob("*.json")]) == (1, ["plan.json"])


def test_call_isolated_reuses_worker_and_forwards_log_records(caplog):
    caplog.set_level(logging.INFO, "planspot")
    first, second = (call_isolated("test_isolation:get_process_id", name) for name in "ab")
    assert first == second != os.getpid()
    assert caplog.messages == ["read a", "read b"]


def test_read_pdfs_from_several_threads_matches_sequential_read(tmp_path):
    path = write_pdf(tmp_path / "plan.pdf", plot_strokes(make_floor_strokes(), 100))
    with ThreadPoolExecutor(3) as executor:
        actual = list(executor.map(lambda _: planspot.read(path, scale="1:100").extent_mm, range(9)))
    assert actual == [planspot.read(path, scale="1:100").extent_mm] * 9


def test_read_in_script_without_main_guard_runs_it_once_and_follows_working_directory(tmp_path):
    write_apartment(tmp_path / "job/plan.dxf")
    lines = ["import os, planspot", "print('start')", "planspot.read('job/plan.dxf')", "os.chdir('job')"]
    (tmp_path / "script.py").write_text("\n".join([*lines, "print(planspot.read('plan.dxf').name)"]))
    process = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (process.stdout.split(), process.stderr) == (["start", "plan.dxf"], "")
