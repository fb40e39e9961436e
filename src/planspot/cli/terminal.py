"""Terminal output. Text from users' files is printed without markup or control codes."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

if TYPE_CHECKING:
    from planspot.reports import Table

output = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
errors = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


# Parameters of the Python interface whose flag is not the name with dashes.
FLAG_NAMES = {
    "area_m2": "area",
    "xref_folders": "xref-folder",
    "formats": "format",
    "ray_address": "ray",
    "start": "from",
    "generated_share": "generated",
}


def sanitise_text(text: object) -> str:
    """Return `text` with control characters replaced by spaces."""
    return "".join(character if character.isprintable() else " " for character in str(text))


def _name_flags(message: object) -> str:
    """Show each backticked parameter of a library message as its command-line flag."""
    return re.sub(
        r"`([a-z_]\w*)`", lambda match: f"--{FLAG_NAMES.get(match[1], match[1].replace('_', '-'))}", str(message)
    )


def print_warning(message: str) -> None:
    errors.print(sanitise_text(f"warning: {_name_flags(message)}"), style="yellow")


def print_error(error: Exception) -> None:
    message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
    errors.print(sanitise_text(f"error: {_name_flags(message)}"), style="red")


def make_progress_bar() -> Progress:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # While the bar is visible, rich redirects stdout to its console; that is wrong if stdout is a file.
    return Progress(
        *columns, console=errors, transient=True, disable=not errors.is_terminal, redirect_stdout=output.is_terminal
    )


@contextmanager
def show_progress(description: str) -> Iterator[Callable[[int, int], None]]:
    with make_progress_bar() as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_tables(tables: Iterable["Table"]) -> None:
    import rich.box
    import rich.table

    for table in tables:
        columns = (rich.table.Column(name, justify="right") for name in table.header[1:])
        rich_table = rich.table.Table(
            table.header[0], *columns, box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0)
        )
        for row in table.cells:
            rich_table.add_row(*map(sanitise_text, row))
        output.print(table.title, style="bold")
        output.print(rich_table)
        output.print(f"{table.note}\n" if table.note else "")
