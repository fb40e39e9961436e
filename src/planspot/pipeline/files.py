"""Run one task per drawing file, in parallel within a memory budget. A failure is one line that names the file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from planspot.core import PlanspotError
from planspot.pipeline.executors import Failure, run_tasks

# An upper estimate of the peak memory of a worker and its reader, from the size of the file.
BASE_BYTES = 500 * 2**20
MAX_BYTES = 4 * 2**30
EXPANSION_BY_SUFFIX = {".dxf": 30, ".svg": 30}
COMPRESSED_EXPANSION = 200  # DWG and PDF


def run_file_tasks(
    task: Callable[[Any], Any],
    items: Sequence[tuple[Path, Any]],
    workers: int | None = None,
    ray_address: str | None = None,
) -> Iterator[Any]:
    """Yield `task(argument)` or a Failure for each (file, argument) of `items`, in their order.

    A single item runs in this process, unless `ray_address` is set. See `run_tasks` for the other arguments.
    """
    numbered = [(index, *item) for index, item in enumerate(items)]
    results = run_tasks(
        partial(_run_file_task, task),
        numbered,
        1 if len(items) == 1 and workers != 0 else workers,
        ray_address,
        estimate_bytes=lambda item: _estimate_bytes(item[1]),
    )
    finished = {}
    next_index = 0
    for (index, file, _), result in results:
        # `_run_file_task` returns its result in a tuple, so a bare Failure comes from the executor.
        finished[index] = Failure(f"{file}: {result.reason}") if isinstance(result, Failure) else result[0]
        while next_index in finished:
            yield finished.pop(next_index)
            next_index += 1


def _run_file_task(task: Callable[[Any], Any], item: tuple[int, Path, Any]) -> tuple[Any]:
    _, file, argument = item
    try:
        return (task(argument),)
    except (PlanspotError, OSError) as error:
        reason = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    except MemoryError:
        reason = f"{file}: not enough memory; split the drawing"
    except Exception as error:  # A bug that one file triggers must not abort the others.
        reason = f"{file}: planspot failed on this file, which is a bug: {error!r}"
    return (Failure(reason),)


def _estimate_bytes(file: Path) -> int:
    with suppress(OSError):
        expansion = EXPANSION_BY_SUFFIX.get(file.suffix.lower(), COMPRESSED_EXPANSION)
        return min(BASE_BYTES + expansion * file.stat().st_size, MAX_BYTES)
    return BASE_BYTES
