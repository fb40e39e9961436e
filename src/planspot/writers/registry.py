"""The registry of output formats. A new format is one module and one entry in FORMATS."""

import importlib
import importlib.util
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

from planspot.analysis import Takeoff
from planspot.core import PlanspotError, Spotting
from planspot.storage import OutputSet, claim_outputs, write_atomically
from planspot.writers.legacy_outputs import find_legacy_outputs


@dataclass(frozen=True)
class OutputFormat:
    """A file format. Its module is imported on first use, because libraries such as ezdxf are slow to import."""

    module: str  # in this package; defines render_takeoff(takeoff) -> str | bytes
    media_type: str
    optional_library: str | None = None  # installed by the extra that is named like `module`

    @property
    def is_available(self) -> bool:
        return self.optional_library is None or importlib.util.find_spec(self.optional_library) is not None

    def check_available(self) -> None:
        """Raise PlanspotError if the format's library is not installed."""
        if not self.is_available:
            raise PlanspotError(
                f'{self.module.upper()} needs an extra: run pip install ".[{self.module}]" in the checkout'
            )

    def import_module(self) -> ModuleType:
        self.check_available()
        return importlib.import_module(f"{__package__}.{self.module}")


# Keyed by the file suffix, without its dot.
FORMATS = {
    "json": OutputFormat("result", "application/json"),
    "html": OutputFormat("page", "text/html"),
    "csv": OutputFormat("schedule", "text/csv"),
    "xlsx": OutputFormat("workbook", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "pdf": OutputFormat("pdf", "application/pdf"),
    "svg": OutputFormat("svg", "image/svg+xml"),
    "png": OutputFormat("png", "image/png"),
    "dxf": OutputFormat("dxf", "image/vnd.dxf"),
    "ifc": OutputFormat("ifc", "application/x-step", "ifcopenshell"),
}


def select_formats(formats: Iterable[str]) -> list[str]:
    """Return "json", "html" and the suffixes in `formats`, which may include "all". Raises PlanspotError."""
    names = [name.strip().lower().removeprefix(".") for name in formats if name.strip()]
    if unknown := [name for name in names if name not in (*FORMATS, "all")]:
        raise PlanspotError(f"`formats` {unknown[0]} is not known; the formats are {', '.join(FORMATS)}")
    for name in names:
        if name != "all":
            FORMATS[name].check_available()
    available = [name for name, output_format in FORMATS.items() if output_format.is_available]
    return [name for name in available if name in ("json", "html", *names) or "all" in names]


def render_output(result: Takeoff | Spotting, suffix: str) -> str | bytes:
    """Return the file content for `suffix`, a key of FORMATS. Pass a Takeoff to measure once for several formats."""
    module = FORMATS[suffix].import_module()
    return module.render_takeoff(result if isinstance(result, Takeoff) else Takeoff(result))


def write_output(result: Takeoff | Spotting, path: Path | str) -> Path:
    """Write `result` to `path` atomically, in the format of the suffix, and return the path.

    Raises:
        PlanspotError: The suffix is not in FORMATS, or `path` is the source file of the drawing.
    """
    path = Path(path)
    source = (result.spotting if isinstance(result, Takeoff) else result).drawing.source
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise PlanspotError(f"{path}: cannot write the format {suffix!r}; the formats are {', '.join(FORMATS)}")
    if source and source.exists() and path.exists() and path.samefile(source):
        raise PlanspotError(f"{path}: this is the source drawing; choose another directory or name")
    write_atomically(path, render_output(result, suffix))
    return path


def save_outputs(
    takeoff: Takeoff, source: Path, output_directory: Path, stem: str, suffixes: Sequence[str]
) -> OutputSet:
    """Write the result for the drawing `source` in the formats `suffixes`, under names that `claim_outputs` selects."""
    find_legacy = partial(find_legacy_outputs, output_directory, drawing=takeoff.spotting.drawing)
    outputs = claim_outputs(output_directory, stem, suffixes, source, find_legacy_outputs=find_legacy)
    outputs.write_files(partial(render_output, takeoff))
    return outputs
