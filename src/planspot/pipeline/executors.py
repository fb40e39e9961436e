"""Run one function over many items: in this process, in a process pool, or on a Ray cluster.

An exception or a process crash fails only the item that caused it.
"""

import logging
import math
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from planspot.core import MAX_CPUS_VARIABLE, PlanspotError, get_cpu_count, get_memory_bytes

Task = Callable[[Any], Any]
MemoryEstimate = Callable[[Any], int]
TASKS_PER_WORKER = 2  # submitted at once: keeps workers busy while bounding memory
MEMORY_FRACTION = 0.5  # of the machine's memory, for the tasks that run at once
THREADS_PER_CPU = 2  # over all workers; the surplus uses the CPUs that idle workers leave
PACKAGE_LOGGER = logging.getLogger("planspot")


@dataclass(frozen=True)
class Failure:
    reason: str


CRASHED = Failure("its process crashed or ran out of memory")


def run_tasks(
    task: Task,
    items: Sequence[Any],
    workers: int | None = None,
    ray_address: str | None = None,
    estimate_bytes: MemoryEstimate | None = None,
) -> Iterator[tuple[Any, Any]]:
    """Yield each item with `task(item)`, or with a Failure, in order of completion.

    Args:
        task: A picklable function.
        items: Its arguments.
        workers: The number of processes; one per CPU by default. With 1, tasks run in this process.
        ray_address: A Ray cluster to use instead of local processes.
        estimate_bytes: The peak memory of an item's task. Local tasks then start only while they fit in
            MEMORY_FRACTION of the memory; one always runs.

    Raises:
        PlanspotError: `workers` is below 1, or the workers or the cluster cannot be started.
    """
    if workers is not None and workers < 1:
        raise PlanspotError(f"`workers` must be at least 1, got {workers}")
    if not items:
        return iter(())
    if ray_address:
        return _run_on_ray(task, items, ray_address)
    if workers == 1:
        return ((item, _run_catching(task, item)) for item in items)
    return _run_in_processes(task, items, min(workers or get_cpu_count(), len(items)), estimate_bytes)


def _run_catching(task: Task, item: Any) -> Any:
    try:
        return task(item)
    except (PlanspotError, OSError) as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")


_worker_task: list[Task] = []


def _start_worker(task: Task, parent_pipe: Connection, is_verbose: bool) -> None:
    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent_pipe.recv()  # The parent never writes, so this returns when it closes the pipe or dies.
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl+C.
    if is_verbose:
        logging.basicConfig(format="%(name)s: %(message)s")
        PACKAGE_LOGGER.setLevel(logging.DEBUG)
    _worker_task.append(task)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _run_in_worker(item: Any) -> Any:
    return _run_catching(_worker_task[0], item)


def _run_in_processes(
    task: Task, items: Sequence[Any], workers: int, estimate_bytes: MemoryEstimate | None
) -> Iterator[tuple[Any, Any]]:
    # A task's cost is the fraction of the pool's capacity that it takes while it is submitted.
    pending = deque((item, 1 / (TASKS_PER_WORKER * workers)) for item in items)
    if estimate_bytes:
        budget_bytes = MEMORY_FRACTION * get_memory_bytes()
        pending = deque((item, max(estimate_bytes(item) / budget_bytes, 1 / workers)) for item in items)
        workers = max(round(1 / min(cost for _, cost in pending)), 1)
    while pending:
        interrupted: list[Any] = []
        yield from _run_until_crash(task, pending, workers, interrupted)
        for item in interrupted:  # retried singly to identify the item that crashed
            crashed: list[Any] = []
            yield from _run_until_crash(task, deque([(item, 1.0)]), 1, crashed)
            yield from ((item, CRASHED) for item in crashed)


def _run_until_crash(task: Task, pending: deque, workers: int, interrupted: list) -> Iterator[tuple[Any, Any]]:
    """Process the items and costs in `pending`. If a worker dies, append the items in progress to `interrupted`."""
    # Unlike those of multiprocessing, loky's workers do not import the user's script, which thus needs no guard.
    from loky import ProcessPoolExecutor

    cpu_count = min(math.ceil(THREADS_PER_CPU * get_cpu_count() / workers), get_cpu_count())
    environment = {MAX_CPUS_VARIABLE: str(cpu_count), "PYTHONSAFEPATH": "1"}
    # loky would take the 300 MB of one large drawing for a leak, and restart the worker with a warning.
    environment["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e18"
    read_end, write_end = multiprocessing.Pipe(duplex=False)
    arguments = task, read_end, PACKAGE_LOGGER.isEnabledFor(logging.DEBUG)
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=arguments, env=environment)
    running: dict[Future, tuple[Any, float]] = {}
    try:
        if error := pool.submit(int).exception():
            raise PlanspotError("the worker processes cannot start; set `workers` to 1") from error
        while pending or running:
            while pending and (not running or sum(cost for _, cost in (*running.values(), pending[0])) < 1 + 1e-9):
                future = pool.submit(_run_in_worker, pending[0][0])
                running[future] = pending.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                result = future.result()
                yield running.pop(future)[0], result
    except BrokenProcessPool:
        interrupted.extend(item for item, _ in running.values())
    finally:
        with read_end, write_end:
            pool.shutdown(kill_workers=bool(running))


def _run_on_ray(task: Task, items: Sequence[Any], address: str) -> Iterator[tuple[Any, Any]]:
    try:
        import ray
    except ImportError as error:
        raise PlanspotError("a cluster needs Ray: run pip install '.[cluster]' in the checkout") from error

    must_connect = not ray.is_initialized()
    if must_connect:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise PlanspotError(f"{address}: no Ray cluster answers there") from error
    try:
        remote, shared = ray.remote(max_retries=1)(_run_catching), ray.put(task)
        pending = deque(items)
        running: dict[Any, Any] = {}
        while pending or running:
            # One task more than the cluster can run, so that an autoscaler sees demand.
            while pending and len(running) <= TASKS_PER_WORKER * ray.cluster_resources().get("CPU", 0):
                item = pending.popleft()
                running[remote.remote(shared, item)] = item
            (done,), _ = ray.wait(list(running))
            try:
                result = ray.get(done)
            except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError):
                result = CRASHED
            yield running.pop(done), result
    finally:
        if must_connect:
            ray.shutdown()
