"""The `planspot` command and its subcommands."""

import gc
import io
import logging
import sys
from typing import Annotated

import typer

from planspot.cli import compare, dataset, evaluate, find, generate, review, spot, takeoff, train
from planspot.cli.terminal import print_error

app = typer.Typer(
    help="Say what every stroke of a CAD floor plan is, and which strokes form one symbol.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (spot, takeoff, compare, find, review, dataset, generate, train, evaluate):
    module.register_commands(app)


@app.callback()
def configure_logging(
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log decisions and fallbacks.")] = False,
) -> None:
    if verbose:
        logging.basicConfig(format="%(name)s: %(message)s")
        logging.getLogger("planspot").setLevel(logging.DEBUG)


def main() -> None:
    # Imports and parsers allocate many objects and few cycles: collect garbage rarely, and not at exit.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Redirected output on Windows has a legacy code page.
            stream.reconfigure(errors="backslashreplace")
    try:
        app()
    except Exception as error:
        from planspot.core import PlanspotError

        if not isinstance(error, PlanspotError | OSError):
            raise
        print_error(error)
        sys.exit(1)
    finally:
        gc.freeze()
