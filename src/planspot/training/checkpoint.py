"""The state of a run between two steps, stored as safetensors so that loading it executes no code."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from planspot.core import PlanspotError
from planspot.models import MODEL_FILE_NAME
from planspot.storage import check_format_version, write_atomically

CHECKPOINT_FORMAT = 1
CHECKPOINT_FILE_NAME = "checkpoint.safetensors"


@dataclass
class Progress:
    step: int = 0
    checks: list[dict[str, float]] = field(default_factory=list)  # Mean losses and scores per validation.
    losses: list[dict[str, float]] = field(default_factory=list)  # Per step since the last validation.


def save_checkpoint(run_directory: Path, tensors: dict[str, Tensor], progress: Progress, job: dict[str, Any]) -> None:
    """Write the checkpoint atomically. `job` is the `Job.record` that a resumed run must match."""
    record = json.dumps({"format": CHECKPOINT_FORMAT, "job": job, "progress": asdict(progress)})
    tensors = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    write_atomically(run_directory / CHECKPOINT_FILE_NAME, safetensors.torch.save(tensors, {"planspot": record}))


def has_checkpoint(run_directory: Path) -> bool:
    return (run_directory / CHECKPOINT_FILE_NAME).exists()


def _is_same_setting(stored: Any, expected: Any) -> bool:
    """Compare two values. A switch that a stored table lacks was added later, and was therefore off."""
    if isinstance(stored, dict) and isinstance(expected, dict):
        stored = dict.fromkeys(expected, False) | stored
    return stored == expected


def load_checkpoint(run_directory: Path, job: dict[str, Any]) -> tuple[dict[str, Tensor], Progress]:
    """Return the saved tensors and progress; no tensors for a new run.

    Raises:
        PlanspotError: The checkpoint is damaged, or `run_directory` contains the output of another job.
    """
    path = run_directory / CHECKPOINT_FILE_NAME
    if not path.exists():
        if (run_directory / MODEL_FILE_NAME).exists():
            raise PlanspotError(
                f"{run_directory}: contains a model that this run would overwrite; choose another directory"
            )
        return {}, Progress()
    try:
        with safetensors.safe_open(path, "pt") as file:
            record = json.loads((file.metadata() or {})["planspot"])
        check_format_version(path, "checkpoint", record["format"], CHECKPOINT_FORMAT)
        expected = json.loads(json.dumps(job))
        if changed := [
            name for name, value in record["job"].items() if not _is_same_setting(value, expected.get(name))
        ]:
            raise PlanspotError(
                f"{run_directory}: contains a run that differs in {', '.join(changed)}; "
                "repeat its command, or choose another directory"
            )
        return safetensors.torch.load(path.read_bytes()), Progress(**record["progress"])
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise PlanspotError(f"{path}: not a planspot checkpoint, or a damaged one") from error
