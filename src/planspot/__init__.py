"""Say what every stroke of a CAD floor plan is, and which strokes form one symbol.

>>> import planspot
>>> result = planspot.spot(planspot.EXAMPLE)
>>> result.counts()["door"] > 0
True
"""

import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from planspot.api import Result, read, spot
    from planspot.comparison import Comparison, compare
    from planspot.core import Drawing, PlanspotError, Spotting, Taxonomy
    from planspot.project import Project

__all__ = [
    "EXAMPLE",
    "Comparison",
    "Drawing",
    "PlanspotError",
    "Project",
    "Result",
    "Spotting",
    "Taxonomy",
    "compare",
    "read",
    "spot",
]

# onnxruntime's official builds send telemetry unless this is set before they are imported. Subprocesses inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # Training can download pretrained weights.

EXAMPLE = Path(__file__).with_name("example.dxf")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `planspot --help` does not load NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'planspot' has no attribute {name!r}")
    modules = {"Project": "project", "Comparison": "comparison", "compare": "comparison"}
    module = modules.get(name, "api" if name in ("Result", "read", "spot") else "core")
    return getattr(importlib.import_module(f"planspot.{module}"), name)
