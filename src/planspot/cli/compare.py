"""`planspot compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planspot.cli import options
from planspot.cli.terminal import output, print_warning, sanitise_text

if TYPE_CHECKING:
    from planspot import Comparison

MAX_LISTED_CHANGES = 30
MIN_REPORTED_LENGTH_M = 0.1


def compare(
    context: typer.Context,
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier revision: a DWG, DXF, PDF or SVG file.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later revision, in any of those formats.")],
    output_directory: options.OutputDirectory = Path("results"),
    carry_corrections: Annotated[
        bool, typer.Option("--carry-corrections", help="Store the corrections of OLD for NEW.")
    ] = False,
    display_units: options.DisplayUnits = options.DisplayUnitsChoice.AUTO,
    units: options.Units = None,
    scale: options.Scale = None,
    pages: options.Pages = None,
    xref_folders: options.XrefFolders = None,
    dwg_reader: options.DwgReader = "auto",
    priors: options.Priors = options.PriorsChoice.AUTO,
    layers: options.Layers = None,
    model: options.Model = None,
) -> None:
    """Report the symbols and quantities that differ between two revisions of a drawing."""
    from planspot import comparison, corrections, storage

    pipeline = options.make_pipeline(context)
    storage.check_output_directory(output_directory)
    arguments = options.get_spot_arguments(pipeline)
    result = comparison.compare(old, new, **arguments)
    if carry_corrections and corrections.has_corrections(new):
        print_warning(f"{new} already has corrections, so none were carried over.")
    elif carry_corrections:
        transfer = result.carry_corrections()
        output.print(sanitise_text(f"Corrections carried over to {new.name}: {len(transfer.carried):,}"))
        for summary in transfer.skipped:
            print_warning(f"not carried over: {summary}")
        if transfer.carried:
            result = comparison.compare(old, new, **arguments)
    elif corrections.has_corrections(old) and not corrections.has_corrections(new):
        print_warning(f"{old.name} has corrections and {new.name} has none; `carry_corrections` copies them.")
    outputs = result.save(output_directory)
    _print_report(result)
    for warning in (*result.change_set.warnings, *(entry.format_message() for entry in outputs.diagnostics)):
        print_warning(warning)
    output.print(sanitise_text(f"Wrote {outputs.json} and {outputs.workbook}"))
    output.print(sanitise_text(f"Open {outputs.page}"))


def _print_report(result: "Comparison") -> None:
    from rich import box
    from rich.table import Column, Table

    from planspot.core import Measure

    output.print(sanitise_text(f"{result.old.drawing.name} to {result.new.drawing.name}: "), style="bold", end="")
    counts = ", ".join(f"{change_count:,} {status}" for status, change_count in result.counts().items())
    output.print(counts if result.changes else "no symbol differs")
    if result.changes:
        table = Table("no.", "status", "symbol", box=box.SIMPLE_HEAD, show_edge=False)
        for number, change in enumerate(result.changes[:MAX_LISTED_CHANGES], 1):
            table.add_row(str(number), change.status, sanitise_text(result.change_set.describe_change(change)))
        output.print(table)
    if len(result.changes) > MAX_LISTED_CHANGES:
        output.print(f" and {len(result.changes) - MAX_LISTED_CHANGES:,} more")
    if max(lengths := result.change_set.measure_other_strokes()) >= MIN_REPORTED_LENGTH_M:
        old, new = (result.change_set.units.format_quantity(length, Measure.LENGTH) for length in lengths)
        output.print(f"Other line work, shown on the page: {old} only in the old, {new} only in the new")
    if quantities := result.change_set.format_changed_quantities():
        columns = (Column(heading, justify="right") for heading in ("old", "new", "change"))
        table = Table("quantity", *columns, box=box.SIMPLE_HEAD, show_edge=False)
        for cells in quantities:
            table.add_row(*map(sanitise_text, cells))
        output.print()
        output.print(table)


def register_commands(app: typer.Typer) -> None:
    app.command()(compare)
