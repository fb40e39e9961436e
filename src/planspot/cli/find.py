"""`planspot find` and `planspot blocks`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planspot.cli import options
from planspot.cli.outputs import write_result
from planspot.cli.terminal import output, print_error, print_warning, sanitise_text, show_progress

if TYPE_CHECKING:
    from planspot import Project, Spotting
    from planspot.core import Box

HANDLE_PREFIX = "@"
LIKE_HELP = "A symbol's id from `planspot spot`, or entity handles such as 2F1,2F2. Write @120 for a handle of digits."


Sources = Annotated[list[Path], typer.Argument(metavar="PATH...", help="DWG, DXF, PDF or SVG files, or directories.")]


def find(
    context: typer.Context,
    sources: Sources,
    like: Annotated[list[str] | None, typer.Option(metavar="ID", help=LIKE_HELP)] = None,
    block: Annotated[
        str | None, typer.Option(metavar="NAME", help="A block name from `planspot blocks`; * and ? are wildcards.")
    ] = None,
    box: Annotated[
        str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="A box around the example, in mm, in the first file.")
    ] = None,
    scaled: Annotated[bool, typer.Option("--scaled", help="Also match enlarged and reduced copies.")] = False,
    name: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Store the copies as a correction, and so as a line of the schedule."),
    ] = None,
    output_directory: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write the copies here, as JSON and a page.")
    ] = None,
    formats: options.Formats = None,
    display_units: options.DisplayUnits = options.DisplayUnitsChoice.AUTO,
    workers: options.Workers = None,
    units: options.Units = None,
    scale: options.Scale = None,
    pages: options.Pages = None,
    xref_folders: options.XrefFolders = None,
    dwg_reader: options.DwgReader = "auto",
    priors: options.Priors = options.PriorsChoice.AUTO,
    layers: options.Layers = None,
    model: options.Model = None,
) -> None:
    """List every copy of a symbol or block, rotated, mirrored or exploded."""
    from planspot import analysis, corrections, storage

    query = analysis.Query(_parse_example(like) if like else None, block, _parse_box(box), scaled, name)
    suffixes = options.parse_formats(formats)
    output_directory = output_directory or (Path("results") if formats else None)
    if output_directory:
        storage.check_output_directory(output_directory)
    project = _load_project(context, sources, workers)
    if project.failures and block is None and storage.find_drawings(sources)[0] in project.failures:
        raise typer.Exit(1)  # The example is in the first file.
    matches = project.find(**vars(query))
    files = [result.drawing.source or Path(result.drawing.name) for result in project.results]
    stems = storage.make_result_stems(files)
    for index, copies in matches.items():
        _print_report(copies, project.results[index])
        if output_directory:
            for path in write_result(
                copies, files[index], output_directory, f"{stems[index]}.copies", suffixes
            ).values():
                output.print(sanitise_text(f"Wrote {path}"))
        if name:
            corrections.store_count(copies)
            output.print(sanitise_text(f"Stored in {corrections.get_corrections_path(files[index])}"))
    total = sum(sum(copies.count_all_floors().values()) for copies in matches.values())
    if len(files) > 1 or any(level.multiplier > 1 for level in project.schedule.levels):
        output.print(f"Total on all floors: {total:,}", style="bold")
    if project.failures:
        raise typer.Exit(1)


def blocks(
    context: typer.Context,
    sources: Sources,
    workers: options.Workers = None,
    units: options.Units = None,
    xref_folders: options.XrefFolders = None,
    dwg_reader: options.DwgReader = "auto",
    layers: options.Layers = None,
    model: options.Model = None,
) -> None:
    """List the blocks of drawings, with the number of references to each."""
    from rich import box
    from rich.table import Column, Table

    project = _load_project(context, sources, workers)
    for result in project.results:
        counts = result.count_blocks()
        output.print(sanitise_text(result.drawing.name), style="bold")
        numbers = (Column(heading, justify="right") for heading in ("in the file", "counted", "all floors"))
        table = Table(Column("block", overflow="fold"), *numbers, "spotted as", box=box.SIMPLE_HEAD, show_edge=False)
        for entry in counts:
            cells = entry.name, entry.reference_count, entry.counted, entry.total, entry.spotted_as or ""
            table.add_row(*map(sanitise_text, cells))
        output.print(table if counts else "no blocks")
    if project.failures:
        raise typer.Exit(1)


def _load_project(context: typer.Context, sources: list[Path], workers: int | None) -> "Project":
    from planspot.core import PlanspotError
    from planspot.project import Project

    pipeline = options.make_pipeline(context)
    with show_progress("Spotting") as progress:
        project = Project(sources, workers=workers, progress=progress, **options.get_spot_arguments(pipeline))
    for reason in project.failures.values():
        print_error(PlanspotError(reason))
    for diagnostic in project.diagnostics:
        print_warning(diagnostic.format_message())
    return project


def _parse_box(text: str | None) -> "Box | None":
    from planspot.core import PlanspotError

    if text is None:
        return None
    try:
        x0, y0, x1, y1 = map(float, text.strip("()[] ").replace(",", " ").split())
    except ValueError:
        raise PlanspotError(f"`box` needs four numbers, x0,y0,x1,y1 in mm, got {text!r}") from None
    return x0, y0, x1, y1


def _parse_example(like: list[str]) -> int | list[str]:
    """Return a symbol id for a single plain number, and entity handles otherwise."""
    names = [name for text in like for name in text.replace(",", " ").split()]
    if len(names) == 1 and names[0].removeprefix("#").isdecimal():
        return int(names[0].removeprefix("#"))
    return [name.removeprefix(HANDLE_PREFIX) for name in names]


def _print_report(copies: "Spotting", spotted: "Spotting") -> None:
    from rich import box
    from rich.table import Table

    from planspot.core import UNKNOWN

    table = Table("id", "x mm", "y mm", "entity", "spotted as", "view", box=box.SIMPLE_HEAD, show_edge=False)
    for column in table.columns[:3]:
        column.justify = "right"
    symbols = copies.symbols
    label_by_id = dict(zip(spotted.drawing.ids.tolist(), spotted.label.tolist(), strict=True))
    for copy in symbols:
        x0, y0, x1, y1 = copy.bbox_mm
        labels = sorted({label_by_id[stroke_id] for stroke_id in copies.drawing.ids[copy.rows].tolist()} - {UNKNOWN})
        class_names = ", ".join(spotted.taxonomy.names[label] for label in labels)
        view = "" if copy.view is None else f"{copy.view + 1}{'' if copy.counted else ' (not counted)'}"
        cells = copy.id, round((x0 + x1) / 2), round((y0 + y1) / 2), copies.drawing.ids[copy.rows[0]], class_names, view
        table.add_row(*map(sanitise_text, cells))
    output.print(table)
    uncounted_count = sum(not copy.counted for copy in symbols)
    summary = (
        f"{copies.drawing.name}: {len(symbols):,} of this {symbols[0].name.replace('_', ' ')}, the example included"
    )
    output.print(
        sanitise_text(summary + (f"; {uncounted_count:,} in views that are not counted" if uncounted_count else ""))
    )
    for warning in copies.drawing.warnings:
        print_warning(f"{copies.drawing.name}: {warning}")


def register_commands(app: typer.Typer) -> None:
    app.command()(find)
    app.command()(blocks)
