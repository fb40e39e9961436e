"""Run the DWG decoders as subprocesses: ezdwg, and any installed DWG-to-DXF converter."""

import marshal
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from planspot.readers import limits

ODA_INSTALLS = (
    ("C:/Program Files/ODA", "*/ODAFileConverter.exe"),
    ("/Applications", "ODAFileConverter*.app/Contents/MacOS/ODAFileConverter"),
)


class DecoderError(Exception):
    """A decoder produced no result. The message is a short clause that states the cause."""


def run_ezdwg(dwg: Path) -> dict[str, Any]:
    """Return the tables of `worker.decode_tables`, or raise DecoderError."""
    worker = Path(__file__).with_name("worker.py")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    process = _run_decoder([sys.executable, "-P", "-S", str(worker), str(dwg)], dwg, environment)
    if process.returncode == 1:
        raise DecoderError((process.stderr.decode(errors="replace").strip().splitlines() or ["it failed"])[-1])
    if process.returncode:
        raise DecoderError("it crashed")
    return marshal.loads(process.stdout)


def find_converters() -> dict[str, str]:
    """Return the executable of each installed converter, keyed by its `dwg_reader` name."""
    installs = (str(path) for directory, pattern in ODA_INSTALLS for path in sorted(Path(directory).glob(pattern)))
    executables = {"libredwg": shutil.which("dwg2dxf"), "oda": shutil.which("ODAFileConverter") or next(installs, None)}
    return {name: program for name, program in executables.items() if program}


def convert_to_dxf(name: str, program: str, dwg: Path) -> Path:
    """Convert `dwg`, which is in a temporary directory, and return the path of the DXF, or raise DecoderError."""
    dxf = dwg.parent / name / dwg.with_suffix(".dxf").name
    dxf.parent.mkdir()
    if name == "libredwg":
        command = [program, "-y", "-o", str(dxf), str(dwg)]
    else:  # input and output directories, version, format, recursion, audit, file filter
        command = [program, str(dwg.parent), str(dxf.parent), "ACAD2018", "DXF", "0", "0", dwg.name]
        if not os.environ.get("DISPLAY") and shutil.which("xvfb-run"):  # the converter requires a display
            command = ["xvfb-run", "-a", *command]
    process = _run_decoder(command, dwg)
    if process.returncode < 0 or not dxf.is_file():
        raise DecoderError("it crashed" if process.returncode < 0 else "it wrote no DXF")
    limits.check_file_size(dxf)
    return dxf


def _run_decoder(command: list[str], dwg: Path, environment: dict | None = None) -> subprocess.CompletedProcess:
    timeout = limits.DWG_TIMEOUT_SECONDS + limits.DWG_TIMEOUT_SECONDS_PER_MB * dwg.stat().st_size / 1e6
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired:
        raise DecoderError(f"timed out after {timeout:.0f} s") from None
    except OSError as error:
        raise DecoderError(f"it did not start: {error.strerror}") from error
