"""Run readers in worker processes, so that a native crash or memory exhaustion fails only one file.

A worker is a new interpreter that exchanges pickles with its parent through pipes. Unlike `multiprocessing`, this does
not import the user's script again. Idle workers are reused, and concurrent threads get one each, which also makes
PDFium safe to use from threads.
"""

import atexit
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import chdir, suppress
from logging.handlers import QueueHandler
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any

from planspot.core import LimitError, ReadError

DISABLE_VARIABLE = "PLANSPOT_READ_IN_PROCESS"
MAX_IDLE_WORKERS = 2
MAX_REUSE_SECONDS = 5.0  # After a longer read the worker is stopped, which returns its memory to the system.
MAX_MEMORY_FRACTION = 0.75  # of physical memory
PACKAGE_LOGGER = logging.getLogger("planspot")


def call_isolated(function_name: str, path: Path, *arguments: Any) -> Any:
    """Return `function(path, *arguments)`, evaluated in a worker. Its exceptions and log records are forwarded.

    Args:
        function_name: An importable function as "module:function".
        path: The file that it reads.
        arguments: Picklable arguments.

    Raises:
        ReadError: The worker crashed.
        LimitError: The worker ran out of memory.
    """
    if not _is_enabled():
        return resolve_name(function_name)(path, *arguments)
    worker, start_time = _acquire_worker(), time.monotonic()
    context = Path.cwd(), dict(os.environ), PACKAGE_LOGGER.getEffectiveLevel()
    is_reusable = False
    try:
        result, error, records = worker.exchange_messages((function_name, (path, *arguments), *context))
        is_reusable = time.monotonic() - start_time < MAX_REUSE_SECONDS and not isinstance(error, MemoryError)
    except (EOFError, OSError, pickle.UnpicklingError):
        cause = f"the reader crashed ({worker.describe_exit()})"
        raise ReadError(f"{path}: {cause}; the file is damaged or needs more memory than is available") from None
    finally:
        if is_reusable and len(_idle_workers) < MAX_IDLE_WORKERS:
            _idle_workers.append(worker)
        else:
            worker.stop_process()
    for record in records:
        logging.getLogger(record.name).handle(record)
    if isinstance(error, MemoryError):
        raise LimitError(f"{path}: reading it needs more memory than is available; split the drawing")
    if error:
        raise error
    return result


def start_worker() -> None:
    """Start a worker unless one is idle, so that it imports its libraries while the caller does other work."""
    if _is_enabled():
        _idle_workers.append(_acquire_worker())


def _is_enabled() -> bool:
    # A frozen or embedded interpreter cannot start a copy of itself.
    return not (os.environ.get(DISABLE_VARIABLE) or getattr(sys, "frozen", False) or not sys.executable)


class _Worker:
    """The parent's handle on a worker process."""

    def __init__(self) -> None:
        self.stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as module; module.serve_requests()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.stderr,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def exchange_messages(self, request: tuple) -> Any:
        self.process.stdin.write(pickle.dumps(request))
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def describe_exit(self) -> str:
        """Return the signal that ended the process, or else its last line of output or its exit status."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout=2)
        self.process.kill()
        if (status := self.process.wait()) < 0:
            return signal.strsignal(-status) or f"signal {-status}"
        self.stderr.seek(0)
        return (self.stderr.read().decode(errors="replace").strip().splitlines() or [f"exit status {status}"])[-1]

    def close_files(self) -> None:
        for file in (self.process.stdin, self.process.stdout, self.stderr):
            with suppress(OSError):
                file.close()

    def stop_process(self) -> None:
        self.process.kill()
        self.process.wait()
        self.close_files()


_idle_workers: list[_Worker] = []  # `append` and `pop` are atomic, so threads need no lock.


def _acquire_worker() -> _Worker:
    with suppress(IndexError):
        while (worker := _idle_workers.pop()).process.poll() is not None:
            worker.close_files()
        return worker
    return _Worker()


@atexit.register
def _stop_workers() -> None:
    while _idle_workers:
        _idle_workers.pop().stop_process()


def _release_inherited_workers() -> None:
    while _idle_workers:
        _idle_workers.pop().close_files()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_release_inherited_workers)


def serve_requests() -> None:
    """Answer the parent's requests until it closes the pipe or exits. This is the worker's main function."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl+C and stops the worker.
    # The pipes move to private descriptors, so that a library's output cannot corrupt a message.
    request_pipe, response_pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.chdir(Path.cwd().anchor)  # Windows cannot delete the working directory of a running process.
    _limit_memory()
    requests, records = queue.SimpleQueue[tuple](), queue.SimpleQueue[logging.LogRecord]()
    PACKAGE_LOGGER.addHandler(QueueHandler(records))
    threading.Thread(target=_receive_requests, args=(request_pipe, requests), daemon=True).start()
    while True:
        outcome = _execute_request(*requests.get())
        pickle.dump((*outcome, [records.get() for _ in range(records.qsize())]), response_pipe, pickle.HIGHEST_PROTOCOL)
        response_pipe.flush()
        del outcome


def _receive_requests(pipe: IO[bytes], requests: queue.SimpleQueue) -> None:
    """Queue each request, and end the process when the parent is gone, also during a read."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _execute_request(
    function_name: str, arguments: tuple, working_directory: Path, environment: dict[str, str], log_level: int
) -> tuple[Any, Exception | None]:
    os.environ.clear()
    os.environ.update(environment)
    PACKAGE_LOGGER.setLevel(log_level)
    try:
        with chdir(working_directory):
            return resolve_name(function_name)(*arguments), None
    except MemoryError:
        return None, MemoryError()
    except Exception as error:
        PACKAGE_LOGGER.debug("%s", traceback.format_exc())
        try:
            return None, pickle.loads(pickle.dumps(error))
        except Exception:  # Some libraries' exceptions cannot be pickled.
            return None, RuntimeError(repr(error))


def _limit_memory() -> None:
    """On Linux, fail allocations before the machine swaps, and make the OOM killer select this process first."""
    if sys.platform == "linux":
        import resource

        max_bytes = int(MAX_MEMORY_FRACTION * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
        if soft_limit == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (max_bytes, hard_limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
