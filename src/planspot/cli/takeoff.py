"""`planspot takeoff`."""

from pathlib import Path
from typing import Annotated

import typer

from planspot.cli import options
from planspot.cli.report import print_project_report
from planspot.cli.terminal import output, print_error, print_warning, sanitise_text, show_progress


def takeoff(
    context: typer.Context,
    sources: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="DWG, DXF, PDF or SVG files, or directories.")
    ],
    output_directory: options.OutputDirectory = Path("results"),
    formats: options.Formats = None,
    display_units: options.DisplayUnits = options.DisplayUnitsChoice.AUTO,
    heights: options.Heights = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    units: options.Units = None,
    scale: options.Scale = None,
    pages: options.Pages = None,
    xref_folders: options.XrefFolders = None,
    dwg_reader: options.DwgReader = "auto",
    priors: options.Priors = options.PriorsChoice.AUTO,
    layers: options.Layers = None,
    model: options.Model = None,
) -> None:
    """Take off a set of drawings as one building, and write a workbook to price and an index page."""
    from planspot import analysis, storage
    from planspot.core import PlanspotError
    from planspot.project import Project

    suffixes = options.parse_formats(formats)
    analysis.Heights.parse_values(heights)  # An invalid value is reported before any file is read.
    pipeline = options.make_pipeline(context)
    storage.check_output_directory(output_directory)
    with show_progress("Spotting") as progress:
        project = Project(
            sources,
            workers=workers,
            ray_address=ray,
            progress=progress,
            **options.get_spot_arguments(pipeline),
        )
    for reason in project.failures.values():
        print_error(PlanspotError(reason))
    outputs = project.save(output_directory, suffixes, heights=heights)
    for reason in outputs.failures.values():
        print_error(PlanspotError(reason))
    print_project_report(project.schedule)
    for diagnostic in (*project.diagnostics, *outputs.diagnostics):
        print_warning(diagnostic.format_message())
    for path in filter(None, (outputs.workbook, outputs.ifc_model)):
        output.print(sanitise_text(f"Wrote {path}"))
    output.print(sanitise_text(f"Open {outputs.index_page}"))
    if project.failures or outputs.failures:
        raise typer.Exit(1)


def register_commands(app: typer.Typer) -> None:
    app.command()(takeoff)
