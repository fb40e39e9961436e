"""A review server on a free loopback port, for tests and benchmarks."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import replace

import uvicorn

from planspot.pipeline import Pipeline
from planspot.review import Workspace, create_app
from planspot.rules import NameTable


def make_workspace(path, spot_file):
    """Return a workspace whose pipeline loads no model, and calls `spot_file(path)` instead."""

    spottings = {}

    class StubPipeline(Pipeline):
        def __post_init__(self):
            pass

        def read_file(self, path):
            spottings[path] = spot_file(path)
            return replace(spottings[path].drawing, source=path)

        def spot_drawing(self, drawing):
            return replace(spottings[drawing.source], drawing=drawing)

        @property
        def name_table(self):
            return NameTable.default()

    return Workspace(path, StubPipeline())


@contextmanager
def run_server(workspace):
    """Serve `workspace` in a thread, and yield its URL."""
    server = uvicorn.Server(uvicorn.Config(create_app(workspace), log_level="warning", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
