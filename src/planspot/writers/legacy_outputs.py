"""Recognition of the outputs of release 0.1.0, which wrote no manifest."""

import csv
import html
import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from planspot.core import Drawing
from planspot.storage import make_result_path

SCHEDULE_HEADER = (
    "id,class,kind,type,x_mm,y_mm,length_mm,depth_mm,angle_degrees,width_mm,score,evidence,view,layer,entity"
)
PNG_WIDTH, PNG_HEIGHT = 3400, 2960  # The longer side of the plan determines one of them.
EXTENT_TOLERANCE = 0.01  # as a fraction of the extent's longer side


def find_legacy_outputs(output_directory: Path, stem: str, drawing: Drawing) -> dict[str, bool]:
    """Return the suffixes that release 0.1.0 wrote for `drawing` under `stem`, and whether each file is unmodified.

    The JSON result identifies its drawing by file name and extent. The other files are compared with that result.
    """
    try:
        content = make_result_path(output_directory, stem, "json").read_bytes()
        record = json.loads(content)
        if not _is_result_of(record, drawing):
            return {}
    except (OSError, ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
        return {}
    states = {"json": content.strip() == json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode()}
    for suffix, is_unmodified in _CHECKS.items():
        path = make_result_path(output_directory, stem, suffix)
        try:
            states[suffix] = is_unmodified(path.read_bytes(), record)
        except FileNotFoundError:
            continue
        except (OSError, ValueError, LookupError, csv.Error):
            states[suffix] = False
    return states


def _is_result_of(record: dict[str, Any], drawing: Drawing) -> bool:
    if record["source"] != drawing.name or "diagnostics" in record:
        return False
    if any(segment["evidence"] == "generator" for segment in record["segments"]):
        return False
    saved = np.divide(record["extent_mm"], record["mm_per_unit"])
    current = np.divide(drawing.extent_mm, drawing.scale.mm_per_unit)
    return bool(abs(saved - current).max() <= EXTENT_TOLERANCE * (current[2:] - current[:2]).max())


def _check_page(content: bytes, record: dict[str, Any]) -> bool:
    counts = json.dumps(record["counts"], separators=(",", ":"))
    return f'"counts":{counts}'.encode() in content and content.rstrip().endswith(b"</html>")


def _check_schedule(content: bytes, record: dict[str, Any]) -> bool:
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    if header != SCHEDULE_HEADER.split(",") or any(len(row) != len(header) for row in rows):
        return False
    columns = ("id", "class", "kind", "type", "width_mm", "evidence")
    expected = [[str(entry.get(name) or "") for name in columns] for entry in record["segments"] if "id" in entry]
    actual = [[row[header.index(name)] for name in columns] for row in rows]
    return sorted(actual) == sorted([entry[0] or "0", *entry[1:]] for entry in expected)


def _check_svg(content: bytes, record: dict[str, Any]) -> bool:
    return content.startswith(b"<svg xmlns=") and f"<title>{html.escape(record['source'])}</title>".encode() in content


def _check_png(content: bytes, _: dict[str, Any]) -> bool:
    # Image editors insert metadata chunks between the header and the first data chunk.
    width, height = int.from_bytes(content[16:20]), int.from_bytes(content[20:24])
    return content[37:41] == b"IDAT" and (width == PNG_WIDTH or height == PNG_HEIGHT)


def _check_dxf(content: bytes, _: dict[str, Any]) -> bool:
    return b"$LASTSAVEDBY\n  1\nezdxf\n" in content


_CHECKS: dict[str, Callable[[bytes, dict[str, Any]], bool]] = {
    "html": _check_page,
    "csv": _check_schedule,
    "svg": _check_svg,
    "png": _check_png,
    "dxf": _check_dxf,
}
